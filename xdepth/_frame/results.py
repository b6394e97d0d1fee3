"""Put results and the data's coordinates together.

xarray's constructors align, copy and check their parts, which takes several times as long as the
work on a small sample. Ours fit by construction, so this module, and no other, takes xarray's
unchecked roads. ``tests/test_results.py`` holds them to the usual ones.
"""

from collections.abc import Callable, Collection, Hashable, Mapping
from copy import copy
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import xarray as xr


class Labels(NamedTuple):
    """Coordinates that a result may own, and their indexes."""

    coords: dict[Any, xr.Variable]
    indexes: dict[Any, xr.Index]

    @classmethod
    def of(cls, data: xr.DataArray | xr.Dataset, dims: Collection[Hashable]) -> "Labels":
        """The data's coordinates that lie along these dimensions."""
        within = set(dims).issuperset
        coords = {name: _copied(c) for name, c in coords_of(data).items() if within(c.dims)}
        every = indexes_of(data) if coords else {}
        indexes = {name: every[name] for name in coords if name in every}
        # An index over several dimensions, such as a raster's, cannot outlive one of them.
        broken = {id(every[name]) for name in every if name not in coords}
        loose = [name for name, index in indexes.items() if id(index) in broken]
        if not loose:
            return cls(coords, indexes)
        whole = cls(coords, {name: index for name, index in indexes.items() if name not in loose})
        return whole.adding({name: coords[name].to_base_variable().compute() for name in loose})

    def adding(self, new: Mapping[Any, xr.Variable]) -> "Labels":
        """With more coordinates. Those named after their dimension get an index."""
        coords, indexes = {**self.coords, **new}, dict(self.indexes)
        for name, variable in new.items():
            if variable.dims == (name,):
                labels = pd.Index(variable.data, name=name, copy=False)
                indexes[name] = xr.indexes.PandasIndex(labels, name, variable.dtype, fastpath=True)
                coords |= indexes[name].create_variables({name: variable})
        return Labels(coords, indexes)

    def array(self, variable: xr.Variable, name: Hashable) -> xr.DataArray:
        """One result."""
        return xr.DataArray(variable, self.coords, name=name, indexes=self.indexes, fastpath=True)

    def dataset(self, variables: Mapping[Any, xr.Variable], attrs: Mapping[str, Any]) -> xr.Dataset:
        """Several results, whose names must differ from the coordinates'."""
        contents = {**variables, **self.coords}
        sizes: dict[Hashable, int] = {}
        for variable in contents.values():
            sizes.update(zip(variable.dims, variable.shape, strict=True))
        return xr.Dataset._construct_direct(
            contents, set(self.coords), sizes, storable(attrs), self.indexes
        )


def coords_of(data: xr.DataArray | xr.Dataset) -> Mapping[Hashable, xr.Variable]:
    """``data.coords.variables``."""
    return data._coords if isinstance(data, xr.DataArray) else data.coords.variables


def indexes_of(data: xr.DataArray | xr.Dataset) -> Mapping[Hashable, xr.Index]:
    """``data.xindexes``, as a plain mapping."""
    return data._indexes


def _copied(variable: xr.Variable) -> xr.Variable:
    """``variable.copy(deep=False)``."""
    own = _assembled(type(variable), variable._dims, variable._data, variable._attrs)
    own._encoding = copy(variable._encoding)
    return own


def new_variable(dims: Collection[Hashable], array: Any, attrs: Mapping[str, Any]) -> xr.Variable:
    """A numpy or dask array with its axes named. It keeps a copy of ``attrs``."""
    if type(array) is np.ndarray and array.ndim == len(dims):
        return _assembled(xr.Variable, tuple(dims), array, attrs)
    return xr.Variable(dims, array, attrs)


def _assembled(kind: type[xr.Variable], dims: Any, data: Any, attrs: Any) -> xr.Variable:
    own = object.__new__(kind)
    own._dims, own._data = dims, data
    own._attrs, own._encoding = dict(attrs) if attrs else None, None
    return own


def storable(attrs: Mapping[str, Any]) -> dict[str, Any]:
    """Attributes as the strings and numbers that netCDF and Zarr store, without any None."""
    return {k: v if type(v) is str else _plain(v) for k, v in attrs.items() if v is not None}


def _plain(value: Any) -> str | int | float:
    if isinstance(value, (tuple, list)):
        return ", ".join(map(str, value))
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, int) and not -(2**63) <= value < 2**63:
        return str(value)
    if isinstance(value, (int, float, str)):
        return int(value) if isinstance(value, bool) else value
    if isinstance(value, xr.DataArray):
        return str(value.name or "given")
    if isinstance(value, Callable):  # type: ignore[arg-type]
        return getattr(getattr(value, "func", value), "__name__", "callable")
    return "given"
