"""A chunked call with many independent problems, as eager calls on blocks of whole problems.

The function is first called on lazy arrays of one chunk. That *outline* is never computed: it
raises the errors in the options, and gives the result's labels, shapes, types and attributes.
"""

import copy
import importlib
import math
from collections.abc import Callable, Hashable, Iterator, Mapping
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import xarray as xr

from .._engine import is_lazy, settings
from .align import align
from .dims import Names, as_dims
from .finish import rebuilt, variables_of
from .results import Labels
from .values import unwrapped

Labelled = xr.DataArray | xr.Dataset
#: The keywords that name the dimensions within a problem, and leave the others independent.
_POOLING = ("sample", "along")
#: Our undecorated functions, which pickle cannot find under their names.
_FUNCTIONS: dict[tuple[str, ...], Callable[..., Any]] = {}


def register(func: Callable[..., Any]) -> None:
    """Let workers find a function that is being published."""
    if func.__module__.startswith("xdepth."):
        _FUNCTIONS[_key(func)] = func


def by_blocks(func: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    """``func(*args, **kwargs)``, whose first argument is the data; by blocks where that applies."""
    if all(kwargs.get(key) is None for key in _POOLING) or settings.outline.get() is not None:
        return func(*args, **kwargs)
    arrays = [each for each in _leaves((args, kwargs)) if isinstance(each, Labelled)]
    if not any(is_lazy(v._data) for each in arrays for v in _values(each).values()):
        return func(*args, **kwargs)
    from .._engine import problems

    data, batch = args[0], _independent(args, kwargs)
    labelled = any(
        kind in str(func.__annotations__.get("return")) for kind in ("DataArray", "Dataset")
    )
    if not labelled or _unsuited(arrays, batch):
        return func(*args, **kwargs)

    # The outline draws from the caller's generators, as an eager call would.
    call = _mapped(_copied, (args, kwargs))
    whole = {"data": data, "reference": kwargs.get("reference")}
    whole = {
        key: array.copy(deep=False, data=problems.as_one_chunk(_bare(array.variable)))
        for key, given in whole.items()
        if isinstance(given, xr.DataArray)
        for array in [unwrapped(given)]
    }
    sources = [array.data for array in whole.values()]
    with problems.outline() as tiles:
        outline = func(whole.pop("data"), *args[1:], **kwargs | whole)
    found = variables_of(outline)
    sources += [v._data for each in arrays for v in _values(each).values() if is_lazy(v._data)]
    labels = {c.data.name for c in data.coords.variables.values() if is_lazy(c._data)}
    wanted = {
        name: variable
        for name, variable in found.items()
        if problems.follows(variable._data, sources) and variable.data.name not in labels
    }
    if not wanted:
        return outline
    batch = {
        dim: n for dim, n in batch.items() if all(v.sizes.get(dim) == n for v in wanted.values())
    }
    if _unsuited(arrays, batch):
        return func(*call[0], **call[1])

    inputs: list[xr.Variable] = []
    call = _mapped(partial(_taken_apart, data, batch, inputs), call)
    kinds = {name: (v.dims, v.shape, v.dtype) for name, v in wanted.items()}
    computed = problems.in_blocks(
        partial(_block, _Call(func), call, kinds),
        [problems.Named(_bare(v), v.dims) for v in inputs],
        [problems.Named(v.data, v.dims) for v in wanted.values()],
        batch,
        func.__name__,
        min(tiles, default=None),
    )
    for (name, variable), array in zip(wanted.items(), computed, strict=True):
        wanted[name] = variable.copy(deep=False, data=array)
    return rebuilt(outline, {**found, **wanted})


def _independent(args: tuple[Any, ...], kwargs: dict[str, Any]) -> dict[Hashable, int]:
    """The dimensions that the data and its reference share, and that no argument names."""
    data, reference = args[0], kwargs.get("reference")
    named: set[Hashable] = set()
    for value in _leaves((args[1:], kwargs)):
        if isinstance(value, str) and value in data.coords:
            named.update(data.coords.variables[value].dims)
        elif isinstance(value, str):
            named.add(value)
    for value in *args[1:2], *map(kwargs.get, ("dim", "component", *_POOLING)):
        named.update(as_dims(value))
    shared = reference.dims if isinstance(reference, xr.DataArray) else data.dims
    return {dim: n for dim, n in data.sizes.items() if dim in shared and dim not in named}


def _unsuited(arrays: list[Labelled], batch: Mapping[Hashable, int]) -> bool:
    """Whether there is only one problem, or each is too large for a block."""
    from .._engine import problems

    sizes = [v.sizes for each in arrays for v in _values(each).values()]
    values = sum(math.prod(n for dim, n in own.items() if dim not in batch) for own in sizes)
    return not math.prod(batch.values()) > 1 or problems.too_large(values)


class _Call:
    """A function that travels by name if it is registered."""

    def __init__(self, func: Callable[..., Any]) -> None:
        self.func = func

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self.func(*args, **kwargs)

    def __reduce__(self) -> Any:
        key = _key(self.func)
        return (_registered, key) if _FUNCTIONS.get(key) is self.func else (_Call, (self.func,))


def _key(func: Callable[..., Any]) -> tuple[str, ...]:
    return func.__module__, func.__name__, func.__code__.co_qualname


def _registered(*key: str) -> _Call:
    importlib.import_module(key[0])
    return _Call(_FUNCTIONS[key])


class _Parts:
    """A labelled argument without the arrays that the graph carries."""

    def __init__(self, given: Labelled, inputs: list[xr.Variable]) -> None:
        self.name = given.name if isinstance(given, xr.DataArray) else None
        self.attrs, self.values = given.attrs, list(_values(given))
        self.carried: dict[Hashable, _Carried] = {}
        for name, variable in variables_of(given).items():
            if name in self.values or is_lazy(variable._data):
                self.carried[name] = _Carried(len(inputs), variable.dims, variable.attrs)
                inputs.append(variable)
        self.labels = given.coords.to_dataset().drop_vars(list(self.carried), errors="ignore")

    def joined(self, box: Mapping[Hashable, slice], blocks: tuple[np.ndarray, ...]) -> Labelled:
        labels = self.labels.isel(box, missing_dims="ignore")
        found = {k: xr.Variable(c.dims, blocks[c.number], c.attrs) for k, c in self.carried.items()}
        values = {name: found.pop(name) for name in self.values}
        own = Labels({**labels.variables, **found}, dict(labels.xindexes))
        if None in values:
            return own.array(values[None], self.name)
        return xr.Dataset(values, own.dataset({}, {}).coords, self.attrs)


class _Carried(NamedTuple):
    number: int
    dims: Names
    attrs: Mapping[Any, Any]


def _taken_apart(
    data: xr.DataArray, batch: Mapping[Hashable, int], inputs: list[xr.Variable], value: Any
) -> Any:
    if not isinstance(value, Labelled):
        return value
    given: Any = unwrapped(value) if isinstance(value, xr.DataArray) else value
    return _Parts(
        align(given, data, [dim for dim in batch if dim in given.dims], "argument"), inputs
    )


def _block(
    func: Callable[..., Any],
    call: Any,
    kinds: Mapping[Hashable, tuple[Names, tuple[int, ...], np.dtype]],
    box: Mapping[Hashable, slice],
    *blocks: np.ndarray,
) -> list[np.ndarray]:
    args, kwargs = _mapped(
        lambda value: value.joined(box, blocks) if isinstance(value, _Parts) else _copied(value),
        call,
    )
    found = variables_of(func(*args, **kwargs))
    results = []
    for name, (dims, shape, dtype) in kinds.items():
        values = found[name].transpose(*dims).to_numpy().astype(dtype, copy=False)
        due = [
            box[d].stop - box[d].start if d in box else n for d, n in zip(dims, shape, strict=True)
        ]
        if list(values.shape) != due:
            raise RuntimeError(f"The function gave {name!r} the shape {values.shape}, not {due}.")
        results.append(values)
    return results


def _values(given: Labelled) -> Mapping[Hashable, xr.Variable]:
    return {None: given.variable} if isinstance(given, xr.DataArray) else given.data_vars.variables


def _bare(variable: xr.Variable) -> Any:
    return variable.data if is_lazy(variable._data) else variable.to_numpy()


def _copied(value: Any) -> Any:
    stateful = np.random.Generator | np.random.BitGenerator | np.random.RandomState
    return copy.deepcopy(value) if isinstance(value, stateful) else value


def _leaves(value: Any) -> Iterator[Any]:
    found: list[Any] = []
    _mapped(found.append, value)
    return iter(found)


def _mapped(change: Callable[[Any], Any], value: Any) -> Any:
    """The value with ``change`` applied to it, or to all that it holds."""
    if type(value) in (tuple, list):
        return type(value)(_mapped(change, each) for each in value)
    if type(value) is dict:
        return {key: _mapped(change, each) for key, each in value.items()}
    if type(value) is partial:
        return partial(value.func, *_mapped(change, value.args), **_mapped(change, value.keywords))
    return change(value)
