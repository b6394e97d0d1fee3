"""A baseline that keeps what is prepared from it, from one call to the next."""

import threading
from collections.abc import Hashable
from typing import Any
from weakref import WeakValueDictionary

import xarray as xr

from .align import index_of
from .dims import Names, as_dims, disjoint, existing
from .values import numeric, unwrapped
from .vocabulary import Dims

#: The selections of a baseline, such as parts of its grid, whose preparations are kept.
_SELECTIONS = 4
#: Functions are handed the plain array, so that a user's own depth can take it too.
_BY_ARRAY: "WeakValueDictionary[int, Fitted]" = WeakValueDictionary()
_lock = threading.Lock()


class Fitted:
    """The state behind ``xdepth.Reference``: a private copy of a baseline, with its roles."""

    def __init__(
        self,
        baseline: xr.DataArray,
        dim: Dims,
        sample: Dims | None = None,
        component: Hashable | None = None,
    ) -> None:
        if not isinstance(baseline, xr.DataArray):
            raise TypeError(f"A baseline is one DataArray, not {type(baseline).__name__}.")
        array = numeric(unwrapped(baseline), "reference")
        self.dim, self.component = existing(dim, "dim", array, "reference"), component
        self.sample = None if sample is None else existing(sample, "sample", array, "reference")
        parts = () if component is None else existing([component], "component", array, "reference")
        disjoint(dim=self.dim, sample=self.sample or (), component=parts)
        self.array = array.copy() if array.chunks is None else array.compute()
        self._selections: dict[Any, dict[Any, Any]] = {}
        self.__setstate__({})

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        self.array.data.flags.writeable = False
        _BY_ARRAY[id(self.array)] = self

    def fill_in(self, dim: Dims | None, keywords: dict[str, Any], accepted: Any) -> dict[str, Any]:
        """A call's keywords with the plain array as ``reference``, and with this one's roles."""
        keywords = keywords | {"reference": self.array}
        given = {"dim": dim} | keywords
        for role in "dim", "sample", "component":
            own, theirs = getattr(self, role), given.get(role)
            if theirs is None and role in accepted:
                keywords[role] = self.dim[0] if role == "dim" and len(self.dim) == 1 else own
            elif set(as_dims(own)) != set(as_dims(theirs)) and (role != "sample" or own):
                raise ValueError(
                    f"The Reference was fitted with {role}={own!r}, but the call has {role}="
                    f"{theirs!r}. Give both the same, or pass the baseline itself."
                )
        return keywords

    def store(self, data: xr.DataArray, matched: Names, roles: Hashable) -> dict[Any, Any]:
        """The preparations for data of this type, with these labels along ``matched``."""
        order = tuple(name for name in data.dims if name in matched)
        key = (roles, order, data.dtype, *(_labels(data, name) for name in matched))
        with _lock:
            found = self._selections[key] = self._selections.pop(key, {})
            if len(self._selections) > _SELECTIONS:
                del self._selections[next(iter(self._selections))]
        return found


def fitted(array: Any) -> Fitted | None:
    """The owner of this very array, if it has one."""
    return _BY_ARRAY.get(id(array))


def _labels(data: xr.DataArray, name: Hashable) -> Hashable:
    if name not in data.dims:
        return data.coords.variables[name].to_numpy().item() if name in data.coords else None
    index = index_of(data, name)
    if index is None:
        return data.sizes[name]
    values = index.values
    return (index.dtype, values.tobytes()) if values.dtype.kind in "iufmM" else tuple(index)
