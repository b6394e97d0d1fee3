"""The labels of an array, kept beside a scikit-fda object so that they can be put back."""

import itertools
import math
from collections.abc import Hashable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from .._frame import Dims, Frame, results
from .._frame.align import index_of
from .._frame.dims import as_dims
from .._frame.units import units_of
from .._frame.values import numeric
from .._kernels.clean import clean
from ._axis import Axis

_ATTRIBUTE = "_xdepth_labels"


class Labels:
    """Everything about an array of curves but its values."""

    def __init__(self, data: xr.DataArray, dim: Dims, component: Hashable | None) -> None:
        frame = Frame(data, dim, component=component, least=1)
        self.name, self.attrs, self.sizes = data.name, dict(frame.source.attrs), dict(data.sizes)
        self.own = results.Labels.of(data, data.dims)
        self._indexes = {name: _labels(data, name) for name in data.dims}
        self.rows, self.component = frame.rows, component
        self._components = () if component is None else (component,)
        self.grid = as_dims(dim)
        self.axes = [Axis(name, self._indexes[name], self._attrs(name)) for name in self.grid]

    @classmethod
    def of(
        cls, fdata: Any, like: xr.DataArray | None, dim: Dims | None, component: Hashable | None
    ) -> "Labels | None":
        """Those of ``like``, in the roles that ``fdata`` implies; else those that it carries."""
        if like is None:
            return getattr(fdata, _ATTRIBUTE, None)
        if not isinstance(like, xr.DataArray):
            raise TypeError(f"like must be a DataArray, not {type(like).__name__}.")
        by_text = {str(name): name for name in like.dims}
        if component is None and fdata.dim_codomain > 1:
            free = [d for d in like.dims if str(d) not in (*fdata.argument_names, *as_dims(dim))]
            fitting = [d for d in free if like.sizes[d] == fdata.dim_codomain]
            named = [d for d in fitting if _texts(_labels(like, d)) == list(fdata.coordinate_names)]
            if len(named or fitting) != 1:
                raise ValueError(
                    f"The curves have {fdata.dim_codomain} components. Pass component=, the one "
                    f"among like's dimensions {dict(like.sizes)} that holds them."
                )
            (component,) = named or fitting
        if dim is None and set(fdata.argument_names) <= set(by_text):
            dim = [by_text[name] for name in fdata.argument_names]
        elif dim is None:
            dim = _grid_by_size(fdata, like, component)
        if len(as_dims(dim)) != fdata.dim_domain:
            raise ValueError(f"dim={dim!r} must name the curves' {fdata.dim_domain} argument(s).")
        if component is not None and like.sizes.get(component) != fdata.dim_codomain:
            raise ValueError(
                f"The curves have {fdata.dim_codomain} components, which component={component!r} "
                f"does not match: like has the sizes {dict(like.sizes)}."
            )
        return cls(like, dim, component)

    def matrix(self, data: xr.DataArray) -> np.ndarray:
        """The values as scikit-fda holds them: curves, ascending grid axes, components."""
        dims = (*self.rows, *self.grid, *self._components)
        values = numeric(data).to_numpy().transpose(data.get_axis_num(dims))
        for number, axis in enumerate(self.axes, len(self.rows)):
            if (np.diff(axis.order) < 0).any():
                values = values.take(axis.order, number)
        curves = math.prod(self.sizes[name] for name in self.rows)
        return clean(values).reshape(curves, *(self.sizes[name] for name in self.grid), -1)

    @cached_property
    def samples(self) -> list[Any]:
        """A name for each curve: its label, or its labels joined by commas."""
        indexes = [self._indexes[name] for name in self.rows]
        if len(indexes) == 1 and indexes[0].dtype.kind in "iuf":
            return indexes[0].tolist()
        return [", ".join(parts) for parts in itertools.product(*map(_texts, indexes))]

    def names(self) -> dict[str, Any]:
        """The keywords that name the parts of a scikit-fda object."""
        name = None if self.name is None else str(self.name)
        return {
            "dataset_name": name,
            "argument_names": [str(name) for name in self.grid],
            "coordinate_names": [name]
            if self.component is None
            else _texts(self._indexes[self.component]),
            "sample_names": self.samples if self.rows else None,
        }

    def attach(self, fdata: Any) -> Any:
        """Let the object carry these labels, until scikit-fda makes another from it."""
        setattr(fdata, _ATTRIBUTE, self)
        return fdata

    def restore(
        self, values: np.ndarray, points: Sequence[np.ndarray], names: Sequence[Any]
    ) -> xr.DataArray:
        """A matrix on these points, for the curves of these names, with every label that fits."""
        coords, fresh = self.own.dataset({}, {}), {}
        for number, (axis, along) in enumerate(zip(self.axes, points, strict=True), 1):
            at = axis.locate(along)
            if at is None:
                old = self._attrs(axis.name)
                fresh[axis.name] = xr.Variable((axis.name,), axis.labels(along), old)
                coords = coords.drop_dims([axis.name], errors="ignore")
            elif len(at) < len(axis.points) or not np.array_equal(along, axis.points):
                if axis.name in coords.dims:
                    coords = coords.isel({axis.name: at})
                if axis.name not in coords:
                    fresh[axis.name] = xr.Variable((axis.name,), at)
            elif (np.diff(at) < 0).any():
                values = values.take(np.argsort(at), number)
        rows, coords = self._select(coords, names)
        dims = (*rows, *self.grid, *self._components)
        values = values.reshape((*rows.values(), *values.shape[1:])[: len(dims)])
        order = [name for name in dims if name not in self.sizes]
        order += [name for name in self.sizes if name in dims]
        variable = xr.Variable(order, values.transpose([*map(dims.index, order)]), self.attrs)
        kept = coords.assign_coords(fresh) if fresh else coords
        return results.Labels.of(kept, dims).array(variable, self.name)

    def _select(
        self, coords: xr.Dataset, names: Sequence[Any]
    ) -> tuple[dict[Hashable, int], xr.Dataset]:
        """The sizes and coordinates of the sample dimensions, for the curves of these names."""
        sizes = {name: self.sizes[name] for name in self.rows}
        nameless = all(name is None for name in names)
        if len(names) == len(self.samples) and (nameless or list(names) == self.samples):
            return sizes, coords
        known = pd.Index(list(map(str, self.samples)))
        found = known.get_indexer(list(map(str, names))) if known.is_unique else np.array([-1])
        new = "sample"
        while new in self.sizes or new in coords:
            new += "_"
        if (found < 0).any():
            coords = coords.drop_dims(self.rows, errors="ignore")
            return {new: len(names)}, coords if nameless else coords.assign_coords(
                {new: list(names)}
            )
        coords = coords.assign_coords({n: np.arange(sizes[n]) for n in sizes if n not in coords})
        if len(sizes) == 1:
            return {self.rows[0]: len(names)}, coords.isel({self.rows[0]: found})
        places = zip(sizes, np.unravel_index(found, tuple(sizes.values())), strict=True)
        return {new: len(names)}, coords.isel({name: xr.Variable(new, at) for name, at in places})

    def _attrs(self, name: Hashable) -> dict[Hashable, Any]:
        if name not in self.own.coords:
            return {}
        labels = self.own.coords[name]
        return labels.attrs | ({"units": units} if (units := units_of(labels)) else {})


def _labels(data: xr.DataArray, dim: Hashable) -> pd.Index:
    index = index_of(data, dim)
    return pd.RangeIndex(data.sizes[dim]) if index is None else index


def _texts(index: pd.Index) -> list[str]:
    if isinstance(index, pd.DatetimeIndex):
        return [text.removesuffix(" 00:00:00") for text in index.astype(str)]
    return [str(label) for label in index.tolist()]


def _grid_by_size(fdata: Any, like: xr.DataArray, component: Hashable | None) -> list[Hashable]:
    """The dimensions of ``like`` that nameless arguments stand for, if only one choice fits."""
    dims = [name for name in like.dims if name != component]
    lengths = [len(points) for points in getattr(fdata, "grid_points", ())]
    choices = [
        list(chosen)
        for chosen in itertools.combinations(dims, fdata.dim_domain)
        if math.prod(like.sizes[name] for name in dims if name not in chosen) == len(fdata)
    ]
    choices = [c for c in choices if [like.sizes[name] for name in c] == lengths] or choices
    if len(choices) != 1:
        raise ValueError(
            f"The curves' arguments {fdata.argument_names} are not among like's dimensions "
            f"{like.dims}. Pass dim= to say which they are."
        )
    return choices[0]
