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
    return spacing_of(index_of(data, dim), data.sizes[dim], dim, trapezoid)


def spacing_of(index: Any, size: int, dim: Hashable, trapezoid: bool) -> np.ndarray | None:
    """``spacing`` from the dimension's index, which may be None, and its length."""
    if size == 1 or (isinstance(index, pd.RangeIndex) and not trapezoid):
        return None
    order, gaps = _gaps(index, dim)
    if gaps is None and not trapezoid:
        return None
    weights = np.empty(size)
    weights[order] = _widths(np.ones(size - 1) if gaps is None else gaps, trapezoid)
    return weights / weights.max()


def spacing_among(index: Any, present: np.ndarray, trapezoid: bool = False) -> np.ndarray:
    """``spacing`` of the labels that are ``present`` (problem, point), and 0 at the others."""
    weights, used = present.astype(np.float64), np.flatnonzero(present.any(axis=0))
    if len(used) < 2 or not (trapezoid or has_distances(index)):
        return weights
    order, gaps = _gaps(None if index is None else index[used], None)
    used = used[order]
    problem, point = np.nonzero(present[:, used])
    if gaps is None and not has_distances(index):
        gaps = np.ones(len(point) - 1)
    else:
        gaps = np.diff(point if gaps is None else np.append(0, np.cumsum(gaps))[point])
    # The problems stand end to end, with no interval between one and the next.
    weights[problem, used[point]] = _widths(np.where(np.diff(problem), np.nan, gaps), trapezoid)
    return weights / weights.max(axis=1, keepdims=True).clip(np.finfo(float).tiny)


def has_distances(index: Any) -> bool:
    """Whether labels are numbers or times."""
    return index is not None and (index.dtype.kind in "iuf" or _places(index) is not None)


def distances(index: Any) -> np.ndarray | None:
    """How far each label is from the first, going through them in their order.

    The jump where labels wrap around counts as the shortest step. None unless all steps are known.
    """
    places = _places(index)
    if places is None or len(places) < 2 or index.hasnans:
        return None
    places = places.astype(np.float64)
    steps = places[1:] - places[:-1]
    if steps.min() > 0 and places[-1] - places[0] < np.inf:
        return places - places[0]
    if not (np.isfinite(steps).all() and steps.all() and (steps > 0).any()):
        return None
    return np.append(0, np.cumsum(np.where(steps > 0, steps, steps[steps > 0].min())))


def _widths(gaps: np.ndarray, trapezoid: bool) -> np.ndarray:
    """The weights of points from the intervals between them, which are NaN between two grids."""
    after, before = np.append(gaps, np.nan), np.append(np.nan, gaps)
    if trapezoid:
        widths = np.nan_to_num(after) + np.nan_to_num(before)
        return np.where(widths > 0, widths, 1)
    nearest = np.fmin(after, before)
    beside = np.fmax(np.roll(nearest, -1) + 0 * after, np.roll(nearest, 1) + 0 * before)
    return np.nan_to_num(np.minimum(nearest, beside), nan=1)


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
    shortest = gaps[gaps.argmin()]  # On a short grid, that is several times as fast as min.
    if shortest == 0:
        raise ValueError(
            f"{dim!r} has duplicate labels ({some(index[index.duplicated()].unique())}), so its "
            "spacing is unknown. Use drop_duplicates, or pass weights='equal'."
        )
    if gaps[gaps.argmax()] - shortest <= min(noise, shortest / 100):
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
