"""The roles of a call's dimensions, and the passage between labels and the engine's layout."""

import copy
import math
from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import cached_property, lru_cache, partial
from numbers import Real
from typing import Any, TypeVar

import numpy as np
import pandas as pd
import xarray as xr

from .._engine import Axes, Ecdf, Field, is_lazy, prepare_reference, tokenize
from .._engine.fields import Per
from .align import align, index_of, positions
from .checks import vacant
from .dims import Names, as_dims, disjoint, existing
from .fitted import fitted
from .presence import present
from .results import Labels, new_variable, storable
from .units import same_units
from .values import no_finer, numeric
from .vocabulary import Dims, Options

T = TypeVar("T")


class Frame:
    """Checked, aligned input.

    Parameters
    ----------
    joint
        Keep ``component`` as a last, extra axis. Otherwise it is the last batch axis, so that
        each component is a problem of its own.
    least
        The fewest curves that a sample may have.
    neighbours
        A dimension that is left out of the default sample.

    Attributes
    ----------
    source, baseline
        The data and the sample it is compared with (the same, without a reference), labelled.
        Floats of different precision are both at the coarser one.
    data, reference
        The same as fields; ``reference`` is None without one.
    options
        The call's weights and their relatives, if it is made by ``of``.
    batch, rows, grid
        The data's dimensions that index problems, curves and grid points.
    sample, size
        The baseline's dimensions that index curves, and how many curves that makes.
    """

    def __init__(
        self,
        data: xr.DataArray,
        dim: Dims,
        *,
        sample: Dims | None = None,
        reference: xr.DataArray | None = None,
        component: Hashable | None = None,
        joint: bool = False,
        least: int = 2,
        neighbours: Hashable | None = None,
    ) -> None:
        self._given = data = numeric(data)
        named = existing(dim, "dim", data)
        self.grid = tuple(name for name in data.dims if name in named)
        components = () if component is None else existing([component], "component", data)
        self.component = component
        owner = "data" if reference is None else "reference"
        baseline = (
            data
            if reference is None or reference is data
            else _check_reference(reference, data, named, component)
        )

        others = tuple(name for name in baseline.dims if name not in (*named, *components))
        if sample is None:
            apart = neighbours if isinstance(neighbours, Hashable) else None
            chosen = tuple(name for name in others if name != apart)
        else:
            chosen = existing(sample, "sample", baseline, owner)
        disjoint(dim=named, sample=chosen, component=components)
        self.sample = tuple(name for name in others if name in chosen)
        problems = [name for name in others if name not in chosen]
        self.options = Options()
        self._kept: dict[Any, Any] | None = None
        if reference is not None:
            matched = (*problems, *named, *components)
            if keeper := fitted(reference):
                rows = max(len(set(data.dims) - set(matched)), len(self.sample))
                self._kept = keeper.store(data, matched, (self.sample, component, joint, rows))
            baseline = self.keep(partial(_matched, baseline, data, problems, matched), "baseline")
            problems = [name for name in data.dims if name in problems]
            data = no_finer(data, baseline.dtype)
        self.source, self.baseline = data, baseline
        self.rows = tuple(
            name for name in data.dims if name not in (*problems, *named, *components)
        )
        self.extra = components if joint else ()
        self.batch = tuple(problems) if joint else (*problems, *components)
        self.axes = Axes(len(self.batch), max(len(self.rows), len(self.sample), 1), len(self.grid))
        self._slots = _slots(self.batch, self.rows, self.sample, self.grid)

        self.size = math.prod(map(baseline.sizes.__getitem__, self.sample))
        if self.size < least:
            raise ValueError(
                f"The sample has only {self.size} curve{'s' * (self.size > 1)}, and at least "
                f"{least} are needed: the {owner} has sizes {dict(baseline.sizes)}, with dim="
                f"{self.grid} and sample={self.sample}. Pass more curves, or a reference=. "
                "fold cuts one long time series into curves."
            )
        if self.size >= 2**31:
            raise ValueError(f"A sample has fewer than 2**31 curves, not {self.size}. Use sample=.")
        self.data = self._lay_out(data, "value", self.extra)
        self.reference: Any = None
        if reference is not None:
            self.reference = self._lay_out(baseline, "reference", self.extra)

    @classmethod
    def of(cls, arguments: Mapping[str, Any], joint: bool = False, least: int = 2) -> "Frame":
        """The frame and the options of a public function's call, from its ``locals()``."""
        keys = "sample", "reference", "component", "neighbours"
        roles: Any = {key: arguments.get(key) for key in keys}
        frame = cls(arguments["data"], arguments["dim"], **roles, joint=joint, least=least)
        frame.options = Options._make(map(arguments.get, Options._fields))
        return frame

    def using(self, options: Mapping[str, Any]) -> "Frame":
        """The frame with other values for those of its options that are in the mapping."""
        frame = copy.copy(self)
        frame.options = Options._make(map(options.get, Options._fields, self.options))
        return frame

    def holding(self, values: np.ndarray) -> "Frame":
        """The frame with other curves as ``data``, laid out already. ``source`` stays."""
        frame = copy.copy(self)
        frame.data = self.data.holding(values)
        return frame

    @property
    def fitted(self) -> bool:
        """Whether the baseline is that of a ``Reference``, so that preparing it pays."""
        return self._kept is not None

    def keep(self, build: Callable[[], T], *key: Any) -> T:
        """What ``build`` prepares from the baseline alone. A ``Reference`` keeps it under the key.

        The key must hold every option that matters. The result must be picklable, and not changed.
        """
        if self._kept is None:
            return build()
        name = tuple(
            part if isinstance(part, str | Real | None) else tokenize(part) for part in key
        )
        if name not in self._kept:
            self._kept[name] = build()
        return self._kept[name]

    @cached_property
    def present(self) -> Field:
        """Whether any curve of the baseline is observed at each point."""
        return self.keep(partial(present, self.sample_field, self.axes), "present")

    @property
    def ranked_against(self) -> Field | Ecdf | None:
        """The reference as ``sweep_ranks`` takes it: sorted already, if it is fitted."""
        if self.reference is None or not self.fitted:
            return self.reference
        return self.keep(partial(prepare_reference, self.reference, self.axes), "sorted")

    @property
    def given(self) -> Field:
        """``data`` with all its digits, for results that return curves and do not compare them."""
        return self._lay_out(self._given, "value", self.extra)

    @property
    def sample_field(self) -> Field:
        """The baseline as the data of a sweep of its own, with the same ``axes``."""
        return self.data if self.reference is None else Field(self.reference.array, "value")

    @property
    def curves(self) -> int:
        """The data's curves in one problem."""
        return math.prod(self.source.sizes[name] for name in self.rows)

    @property
    def points(self) -> int:
        """Grid points in a curve."""
        return math.prod(self.source.sizes[name] for name in self.grid)

    def dims(self, per: Per) -> Names:
        """The dimensions of a field of this kind."""
        return tuple(name for name in self._slots[per] if name is not None)

    def field(self, array: xr.DataArray, per: Per, owner: str, extra: Dims | None = None) -> Field:
        """Another array, such as weights or depths, matched by label and laid out like the data."""
        allowed = (*self.dims(per), *as_dims(extra))
        unknown = [name for name in array.dims if name not in allowed]
        if unknown:
            raise ValueError(
                f"The {owner} may vary along {allowed}, but not along {unknown}. "
                "Select or reduce those dimensions."
            )
        like = self.baseline if per == "reference" else self.source
        array = align(array, like, [name for name in array.dims if name in like.dims], owner)
        return self._lay_out(array, per, as_dims(extra))

    def label(
        self,
        field: Field,
        name: Hashable,
        attrs: Mapping[str, Any],
        extra: Dims | None = None,
        without: Dims | None = None,
    ) -> xr.DataArray:
        """A result, with the data's coordinates. The arguments are those of ``variable``."""
        variable = self.variable(field, attrs, extra, without)
        return Labels.of(self.source, variable.dims).array(variable, name)

    def dataset(self, variables: Mapping[str, Any], attrs: Mapping[str, Any]) -> xr.Dataset:
        """Results of ``label`` or ``variable`` as one Dataset, which records the roles too."""
        source = self.source
        vacant(source, *variables)
        bare = {k: v if type(v) is xr.Variable else v.variable for k, v in variables.items()}
        labels = Labels.of(source, {name for v in bare.values() for name in v.dims})
        return labels.dataset(bare, {**attrs, **self.describe()})

    def variable(
        self,
        field: Field,
        attrs: Mapping[str, Any],
        extra: Dims | None = None,
        without: Dims | None = None,
    ) -> xr.Variable:
        """A field with its dimensions named, in the data's order.

        ``extra`` names the field's extra axes, and ``without`` dimensions that were reduced to
        length 1. ``attrs`` become strings and numbers; those that are None are left out.
        """
        slots = (*self._slots[field.per], *as_dims(extra))
        dims, index, order = _naming(slots, as_dims(without), self.source.dims)
        return new_variable(dims, field.array[index].transpose(order), storable(attrs))

    def describe(self) -> dict[str, Any]:
        """The attributes that record these roles."""
        return {
            "dim": self.grid,
            "sample": self.sample,
            "reference": None if self.reference is None else self.baseline.name or "given",
            "component": self.component,
        }

    def _lay_out(self, array: xr.DataArray, per: Per, extra: Names) -> Field:
        values = array.data
        values = values if type(values) is np.ndarray or is_lazy(values) else array.to_numpy()
        order, index = _placing((*self._slots[per], *extra), array.dims)
        return Field(values.transpose(order)[index], per)


@lru_cache(256)
def _slots(batch: Names, rows: Names, sample: Names, grid: Names) -> dict[Per, Names]:
    """For each kind of field, the dimension at each of the engine's axes, or None for length 1."""
    no_rows, no_grid = (None,) * max(len(rows), len(sample), 1), (None,) * len(grid)
    rows, sample = rows + no_rows[len(rows) :], sample + no_rows[len(sample) :]
    return {
        "value": batch + rows + grid,
        "reference": batch + sample + grid,
        "curve": batch + rows + no_grid,
        "point": batch + no_rows + grid,
        "problem": batch + no_rows + no_grid,
    }


@lru_cache(1024)
def _placing(slots: Names, dims: Names) -> tuple[tuple[int, ...], tuple[Any, ...]]:
    """The transposition and the index that put an array's dimensions into these slots."""
    order = tuple(dims.index(name) for name in slots if name in dims)
    return order, tuple(slice(None) if name in dims else None for name in slots)


@lru_cache(1024)
def _naming(slots: Names, dropped: Names, like: Names) -> tuple[Names, Any, tuple[int, ...]]:
    """The dimensions in the slots, ordered as ``like``, and the index and transposition to them."""
    names = [name for name in slots if name is not None and name not in dropped]
    dims = (*(n for n in like if n in names), *(n for n in names if n not in like))
    index = (*(slice(None) if name in names else 0 for name in slots), ...)
    return dims, index, tuple(map(names.index, dims))


def _check_reference(
    reference: xr.DataArray, data: xr.DataArray, grid: Names, component: Hashable | None
) -> xr.DataArray:
    if not isinstance(reference, xr.DataArray):
        raise TypeError(
            f"The reference of a DataArray must be a DataArray, not {type(reference).__name__}."
        )
    reference = numeric(reference, "reference")
    existing(grid, "dim", reference, "reference")
    if component is not None:
        existing([component], "component", reference, "reference")
    same_units(data, reference, "The values")
    for name in grid:
        ours, theirs = data.coords.variables.get(name), reference.coords.variables.get(name)
        if ours is not None and theirs is not None:
            same_units(ours, theirs, f"The labels of {name!r}")
    return reference


def _matched(
    reference: xr.DataArray, data: xr.DataArray, problems: Sequence[Hashable], dims: Names
) -> xr.DataArray:
    if reference is data:
        return reference
    reference = _select_problems(reference, data, problems)
    reference = align(reference, data, [name for name in dims if name in data.dims], "reference")
    return no_finer(reference, data.dtype)


def _select_problems(
    reference: xr.DataArray, data: xr.DataArray, problems: Sequence[Hashable]
) -> xr.DataArray:
    """Data selected at one station is scored against that station's part of the reference."""
    for name in problems:
        if name in data.dims:
            continue
        index = index_of(reference, name)
        if name not in data.coords or data[name].ndim or index is None:
            raise ValueError(
                f"The reference has independent problems along {name!r}, which the data lacks. Add "
                f"{name!r} to sample= to pool them, or give the data that dimension (expand_dims)."
            )
        label = pd.Index(data[name].to_numpy()[None])
        at = positions(label, index, name, "reference")
        reference = reference.isel({name: at}).squeeze(name)
    return reference
