"""The grid of a training set, and the passage to bare values (curve, point, component)."""

import math
from collections.abc import Callable, Hashable
from functools import partial
from typing import Any

import numpy as np
import xarray as xr

from .._engine import Field, Output, sweep
from .._frame import Dims, Frame
from .._frame.align import index_of, positions, some
from .._frame.dims import disjoint, existing
from .._frame.finish import finished
from .._frame.results import Labels, new_variable
from .._frame.units import same_units, units_of
from .._frame.values import finer, no_finer, numeric
from .._kernels.clean import clean, rounded
from .._scoring.method import Bound

#: The dimension of the curves in the arrays that depth functions get.
ROW = "_member"


class Grid:
    """The dimensions, labels, units and precision of the training set, for new curves to meet."""

    def __init__(self, data: xr.DataArray, dim: Dims, component: Hashable | None) -> None:
        self.dim = existing(dim, "dim", data)
        self.component = component
        components = () if component is None else existing([component], "component", data)
        disjoint(dim=self.dim, component=components)
        self.dims = (*self.dim, *components)
        self.shape = tuple(data.sizes[name] for name in self.dims)
        self.points = math.prod(self.shape[: len(self.dim)])
        self.components = math.prod(self.shape[len(self.dim) :])
        others = [name for name, c in data.coords.variables.items() if not self._keeps(c)]
        along = Labels.of(data, self.dims).dataset({}, {})
        self.coords = along.drop_vars(others, errors="ignore").compute().coords
        indexes = {name: index_of(data, name) for name in self.dims}
        self.indexes = {name: index for name, index in indexes.items() if index is not None}
        self.precision = numeric(data).dtype
        units = {"units": units_of(data)} if units_of(data) else {}
        self.template = xr.DataArray(
            np.broadcast_to(0.0, self.shape), self.coords, self.dims, attrs=units
        )

    def _keeps(self, coordinate: xr.Variable) -> bool:
        return bool(coordinate.dims) and set(coordinate.dims) <= set(self.dims)

    def rows(self, data: xr.DataArray) -> tuple[Hashable, ...]:
        """The dimensions that index the curves."""
        return tuple(name for name in data.dims if name not in self.dims)

    def values(self, data: xr.DataArray) -> np.ndarray:
        """A clean copy of data on this grid. It computes chunked data."""
        return self.flat(numeric(data).variable.transpose(..., *self.dims).to_numpy())

    def flat(self, values: np.ndarray) -> np.ndarray:
        """A clean copy of bare values whose last axes are this grid."""
        if finer(values.dtype, self.precision):
            values = rounded(values, self.precision)
        return clean(values.reshape(-1, self.points, self.components))

    def labelled(self, values: np.ndarray) -> xr.DataArray:
        """Bare values as the DataArray that a depth function takes."""
        variable = new_variable((ROW, *self.dims), values.reshape(-1, *self.shape), {})
        return Labels.of(self.template, self.dims).array(variable, None)

    def frame(self, values: np.ndarray) -> Frame:
        """Bare values as a sample."""
        return Frame(self.labelled(values), self.dim, component=self.component)

    def depths(
        self, bound: Bound, values: np.ndarray, reference: xr.DataArray | None = None
    ) -> np.ndarray:
        """A depth function on bare values."""
        dim = self.dim[0] if len(self.dim) == 1 else self.dim
        found = bound(self.labelled(values), dim, reference=reference, component=self.component)
        return np.array(found, np.float64)

    def per_curve(
        self,
        data: xr.DataArray,
        result: np.ndarray,
        name: str,
        attrs: dict[str, Any],
        extra: Hashable | None = None,
    ) -> xr.DataArray:
        """A result for each curve of ``values(data)``, with the data's labels."""
        frame = Frame(data, self.dim, component=self.component, joint=True, least=1)
        shape = *(data.sizes[row] for row in frame.rows), *(1,) * len(self.dim), *result.shape[1:]
        return finished(
            frame.label(Field(result.reshape(shape), "curve"), name, attrs, extra), data
        )

    def match(self, data: xr.DataArray) -> xr.DataArray:
        """New data in the order of the training grid; an error if its grid is another."""
        existing(self.dims, "dim", data)
        same_units(data, self.template, "The values")
        for name, size in zip(self.dims, self.shape, strict=True):
            ours, theirs = self.indexes.get(name), index_of(data, name)
            if ours is not None and theirs is not None:
                labels: list[Any] = [data.coords.variables[name], self.coords.variables[name]]
                same_units(labels[0], labels[1], f"The labels of {name!r}")
                if ours.equals(theirs):
                    continue
                new, lost = theirs[~theirs.isin(ours)], ours[~ours.isin(theirs)]
                if len(new) or len(lost):
                    what = f"has {some(new)}, which" if len(new) else f"lacks {some(lost)}, which"
                    raise _other_grid(
                        name, f"it {what} the training set {'lacks' if len(new) else 'has'}"
                    )
                data = data.isel({name: positions(ours, theirs, name, "data")})
            elif data.sizes[name] != size:
                raise _other_grid(name, f"it has {data.sizes[name]} places, not {size}")
        return data

    def apply(
        self,
        func: Callable[[np.ndarray], np.ndarray],
        data: xr.DataArray,
        output: Output,
        name: str,
        attrs: dict[str, Any],
        extra: Hashable | None = None,
    ) -> xr.DataArray:
        """``func`` of the bare values of new data, labelled per curve; lazy on dask."""
        data = no_finer(numeric(self.match(data)), self.precision)
        if data.dims[data.ndim - len(self.dims) :] != self.dims:
            data = data.transpose(..., *self.dims)
        frame = Frame(data, self.dim, component=self.component, joint=True, least=1)
        (result,) = sweep(
            partial(_on_tile, func), [frame.data], [output], frame.axes,
            whole="curve", name=name, tile_size=1 << 22,
        )  # fmt: skip
        return finished(frame.label(result, name, attrs, extra), data)


def _on_tile(func: Callable[[np.ndarray], np.ndarray], tile: np.ndarray) -> np.ndarray:
    return func(tile.reshape(*tile.shape[1:3], -1))[None]


def _other_grid(name: Hashable, how: str) -> ValueError:
    return ValueError(
        f"The data is on another grid than the training set: along {name!r} {how}. Bring it to "
        "that grid with reindex, which leaves the missing places unobserved, or with interp."
    )
