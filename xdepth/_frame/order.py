"""The order in which a curve passes its grid points."""

from typing import Any

import numpy as np
import xarray as xr

from .align import index_of


def ascending(labels: xr.DataArray) -> np.ndarray | slice:
    """The positions of a dimension's labels from first to last.

    Names stay as they are, and so do integers and times of day that wrap around once, as the days
    of a year that starts in July do.
    """
    return order_of(index_of(labels, labels.dims[0]))


def order_of(index: Any) -> np.ndarray | slice:
    """``ascending`` from the dimension's index, which may be None."""
    if index is None:
        return slice(None)
    ordered = index.dtype.kind in "iufmM" or isinstance(index, xr.CFTimeIndex)
    if not ordered or index.is_monotonic_increasing:
        return slice(None)
    if index.is_monotonic_decreasing:
        return slice(None, None, -1)
    values = index.values
    if (
        index.dtype.kind in "ium"
        and (values[1:] < values[:-1]).sum() == 1
        and values[-1] < values[0]
    ):
        return slice(None)
    return np.argsort(values, kind="stable")
