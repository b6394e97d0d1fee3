"""The grid that densities and curves are integrated over, and checks that their options share."""

from collections.abc import Hashable
from functools import reduce
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from .._frame import Frame
from .._frame.align import index_of
from .._frame.spacing import spacing


def places(data: xr.DataArray, dim: Hashable) -> np.ndarray:
    """The labels as numbers: the middles of intervals, days for times, else positions."""
    index = index_of(data, dim)
    if isinstance(index, pd.IntervalIndex):
        index = index.mid
    if isinstance(index, pd.DatetimeIndex | pd.TimedeltaIndex):
        return np.where(index.isna(), np.nan, index.as_unit("ms").asi8 / 86400e3)
    if isinstance(index, xr.CFTimeIndex):
        return index.asi8 / 86400e6
    if index is None or index.dtype.kind not in "iuf":
        return np.arange(data.sizes[dim], dtype=np.float64)
    return index.to_numpy(np.float64)


def quadrature(frame: Frame) -> np.ndarray:
    """The trapezoid rule's weights for the flattened grid, in the labels' own units."""
    factors = []
    for dim in frame.grid:
        relative = spacing(frame.source, dim, trapezoid=True)
        if relative is None:
            raise ValueError(f"{dim!r} has one point, so nothing can be integrated along it.")
        factors.append(relative * np.ptp(places(frame.source, dim)) / relative.sum())
    return reduce(np.multiply.outer, factors).ravel()


def vacant(data: xr.DataArray, name: str, frame: Frame) -> None:
    """Refuse to add a dimension whose name the result would hold already."""
    if name in (*data.dims, *data.coords) and not set(data[name].dims) & set(frame.grid):
        raise ValueError(
            f"The result gets a dimension {name!r}, but the data has that name. Rename it first."
        )


def whole_number(value: Any, name: str, least: int) -> int:
    """An option that counts something."""
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise ValueError(f"{name} must be a whole number of at least {least}, not {value!r}.")
    return int(value)


def increasing(values: Any, name: str) -> np.ndarray:
    """An option that lists places."""
    array = np.array(values, np.float64)
    if array.ndim != 1 or not np.isfinite(array).all() or (np.diff(array) <= 0).any():
        raise ValueError(f"{name} must be finite numbers in increasing order, not {values!r}.")
    return array
