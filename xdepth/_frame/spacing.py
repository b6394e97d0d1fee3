"""The weights that a dimension's labels imply."""

import math
from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from .align import index_of, some


def spacing(data: xr.DataArray, dim: Hashable, trapezoid: bool = False) -> np.ndarray | None:
    """Relative weights along ``dim``, or None if they are equal.

    A point's weight is the distance to its nearest neighbour, capped at the larger of its two
    neighbours' own so that an isolated point does not dominate.
    """
    size = data.shape[data.dims.index(dim)]
    if size == 1:
        return None
    order, gaps = _gaps(index_of(data, dim), dim)
    if trapezoid:
        gaps = np.ones(size - 1) if gaps is None else gaps
        ordered = np.append(gaps, 0) + np.append(0, gaps)
    elif gaps is None:
        return None
    else:
        nearest = np.minimum(np.append(gaps, np.inf), np.append(np.inf, gaps))
        ordered = np.minimum(
            nearest, np.maximum(np.append(nearest[1:], 0), np.append(0, nearest[:-1]))
        )
    weights = np.empty(size)
    weights[order] = ordered / ordered.max()
    return weights


def _gaps(index: Any, dim: Hashable) -> tuple[np.ndarray | slice, np.ndarray | None]:
    """The order that sorts the labels, and the steps between them: None if even or unknown."""
    places = _places(index)
    if places is None:
        return slice(None), None
    order: np.ndarray | slice = slice(None)
    if not index.is_monotonic_increasing:
        order = np.argsort(places, kind="stable")
        places = places[order]
    extent = max(abs(float(places[0])), abs(float(places[-1])))
    if index.hasnans or extent == math.inf:
        raise ValueError(
            f"{dim!r} has missing (NaN, NaT) or infinite labels, so its spacing is unknown. "
            "Drop those points, or pass weights='equal'."
        )
    if places.dtype.kind == "f":
        noise = 4 * float(np.spacing(places.dtype.type(extent)))
        places = places.astype(np.float64, copy=False)
    else:  # Unsigned differences cannot overflow, as nanoseconds do after 292 years.
        places, noise = places.astype(np.int64, copy=False).view(np.uint64), 0.0
    gaps = places[1:] - places[:-1]
    shortest = gaps.min()
    if shortest == 0:
        raise ValueError(
            f"{dim!r} has duplicate labels ({some(index[index.duplicated()].unique())}), so its "
            "spacing is unknown. Use drop_duplicates, or pass weights='equal'."
        )
    if gaps.max() - shortest <= min(noise, shortest / 100):
        return order, None
    if isinstance(index, pd.DatetimeIndex | xr.CFTimeIndex) and _monthly(index[order]):
        gaps = np.diff(_months(index[order]))
    return order, gaps.astype(np.float64, copy=False)


def _places(index: Any) -> np.ndarray | None:
    """Labels as numbers, if they have distances."""
    if index is None or isinstance(index, pd.MultiIndex):
        return None
    if index.dtype.kind in "iuf":
        return index.to_numpy()
    if isinstance(index, pd.DatetimeIndex | pd.TimedeltaIndex | pd.PeriodIndex | xr.CFTimeIndex):
        return index.asi8
    if isinstance(index, pd.IntervalIndex):
        return _places(index.mid)
    if index.dtype == object:
        index = pd.DatetimeIndex(index) if index.inferred_type == "date" else index.infer_objects()
        return None if index.dtype == object else _places(index)
    return None


def _months(index: Any) -> np.ndarray:
    return 12 * np.asarray(index.year, np.int64) + np.asarray(index.month)


def _monthly(index: Any) -> bool:
    """Whether sorted dates stand for whole months: all at their start, middle or end."""
    return bool(np.ptp(np.asarray(index.day)) <= 3 and np.diff(_months(index)).all())
