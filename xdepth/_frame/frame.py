"""The roles of a call's dimensions, and the passage between labels and the engine's layout."""

import math
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from .._engine import Axes, Field, is_lazy
from .._engine.fields import Per
from .align import align, positions
from .dims import Names, as_dims, disjoint, existing
from .values import numeric, same_units
from .vocabulary import Dims


class Frame:
    """Checked, aligned input.

    Parameters
    ----------
    joint
        Keep ``component`` as a last, extra axis. Otherwise it is the last batch axis, so that
        each component is a problem of its own.
    least
        The fewest curves that a sample may have.

    Attributes
    ----------
    source, baseline
        The data and the sample it is compared with (the same, without a reference), labelled.
    data, reference
        The same as fields; ``reference`` is None without one.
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
    ) -> None:
        self.source = data = numeric(data)
        named = existing(dim, "dim", data)
        self.grid = tuple(name for name in data.dims if name in named)
        components = () if component is None else existing([component], "component", data)
        self.component = component
        owner = "data" if reference is None else "reference"
        baseline = (
            data if reference is None else _check_reference(reference, data, named, component)
        )

        others = tuple(name for name in baseline.dims if name not in (*named, *components))
        chosen = others if sample is None else existing(sample, "sample", baseline, owner)
        disjoint(dim=named, sample=chosen, component=components)
        self.sample = tuple(name for name in others if name in chosen)
        problems = [name for name in others if name not in chosen]
        if reference is not None:
            baseline = _select_problems(baseline, data, problems)
            problems = [name for name in data.dims if name in problems]
            baseline = align(baseline, data, [*problems, *named, *components], owner)
        self.baseline = baseline
        self.rows = tuple(
            name for name in data.dims if name not in (*problems, *named, *components)
        )
        self.extra = components if joint else ()
        self.batch = tuple(problems) if joint else (*problems, *components)
        self.axes = Axes(len(self.batch), max(len(self.rows), len(self.sample), 1), len(self.grid))

        self.size = math.prod(baseline.sizes[name] for name in self.sample)
        if self.size < least:
            raise ValueError(
                f"The sample has only {self.size} curve{'s' * (self.size > 1)}, and at least "
                f"{least} are needed: the {owner} has sizes {dict(baseline.sizes)}, with dim="
                f"{self.grid} and sample={self.sample}. Pass more curves, or a reference=."
            )
        if self.size >= 2**31:
            raise ValueError(f"A sample has fewer than 2**31 curves, not {self.size}. Use sample=.")
        self.data = self._lay_out(data, "value", self.extra)
        self.reference: Any = None
        if reference is not None:
            self.reference = self._lay_out(baseline, "reference", self.extra)

    @property
    def sample_field(self) -> Field:
        """The baseline as the data of a sweep of its own, with the same ``axes``."""
        return self.data if self.reference is None else Field(self.reference.array, "value")

    @property
    def points(self) -> int:
        """Grid points in a curve."""
        return math.prod(self.source.sizes[name] for name in self.grid)

    def dims(self, per: Per) -> Names:
        """The dimensions of a field of this kind."""
        return tuple(name for name in self._slots(per) if name is not None)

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
        coords = {
            key: coordinate.copy(deep=False)
            for key, coordinate in self.source.coords.variables.items()
            if set(coordinate.dims) <= set(variable.dims)
        }
        indexes = {key: index for key, index in self.source.xindexes.items() if key in coords}
        # The usual constructor copies and checks the indexes, which doubles a small call's time.
        return xr.DataArray(variable, coords, name=name, indexes=indexes, fastpath=True)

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
        dropped = as_dims(without)
        slots = [None if n in dropped else n for n in (*self._slots(field.per), *as_dims(extra))]
        names = [n for n in slots if n is not None]
        dims = [n for n in self.source.dims if n in names]
        dims += [n for n in names if n not in dims]
        array = field.array[(*(0 if n is None else slice(None) for n in slots), ...)]
        array = array.transpose([names.index(n) for n in dims])
        described = {key: _plain(value) for key, value in attrs.items() if value is not None}
        return xr.Variable(dims, array, described, fastpath=type(array) is np.ndarray)

    def describe(self) -> dict[str, Any]:
        """The attributes that record these roles."""
        return {
            "dim": self.grid,
            "sample": self.sample,
            "reference": None if self.reference is None else self.baseline.name or "given",
            "component": self.component,
        }

    def _slots(self, per: Per) -> list[Hashable | None]:
        """The dimension at each of the engine's axes, or None where the length is 1."""
        rows = {"value": self.rows, "curve": self.rows, "reference": self.sample}.get(per, ())
        grid = self.grid if per in ("value", "reference", "point") else [None] * len(self.grid)
        return [*self.batch, *rows, *[None] * (self.axes.rows - len(rows)), *grid]

    def _lay_out(self, array: xr.DataArray, per: Per, extra: Names) -> Field:
        dims = array.dims
        slots = [name if name in dims else None for name in (*self._slots(per), *extra)]
        values = array.data
        values = values if is_lazy(values) or type(values) is np.ndarray else array.to_numpy()
        values = values.transpose([dims.index(name) for name in slots if name is not None])
        return Field(values[tuple(None if name is None else slice(None) for name in slots)], per)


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
        if name in data.coords and name in reference.coords:
            same_units(data[name], reference[name], f"The labels of {name!r}")
    return reference


def _select_problems(
    reference: xr.DataArray, data: xr.DataArray, problems: Sequence[Hashable]
) -> xr.DataArray:
    """Data selected at one station is scored against that station's part of the reference."""
    for name in problems:
        if name in data.dims:
            continue
        if name not in data.coords or data[name].ndim or name not in reference.indexes:
            raise ValueError(
                f"The reference has independent problems along {name!r}, which the data lacks. Add "
                f"{name!r} to sample= to pool them, or give the data that dimension (expand_dims)."
            )
        label = pd.Index(data[name].values[None])
        at = positions(label, reference.indexes[name], name, "reference")
        reference = reference.isel({name: at}).squeeze(name)
    return reference


def _plain(value: Any) -> str | int | float:
    """What netCDF and Zarr can store as an attribute."""
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, int | float | str):
        return int(value) if isinstance(value, bool) else value
    if isinstance(value, xr.DataArray):
        return str(value.name or "given")
    if isinstance(value, Callable):  # type: ignore[arg-type]
        return getattr(getattr(value, "func", value), "__name__", "callable")
    if isinstance(value, tuple | list):
        return ", ".join(map(str, value))
    return "given"
