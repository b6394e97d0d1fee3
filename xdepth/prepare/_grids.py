"""The grid of ``to_grid``, given or chosen, and abscissae of any kind as numbers."""

import datetime as dt
import math
from collections.abc import Iterable
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from .._engine import is_lazy
from .._kernels.clean import clean
from ._gridder import STATISTICS
from ._reach import reaches, reaching, unreached

#: Curves whose spacing decides the default step.
_LOOKED_AT = 256
#: A default grid may be long as long as the result has fewer cells than this.
_CELLS = 3 * 10**7
#: Round steps of time below a day, in microseconds.
_TIME_STEPS = 1e6 * np.array(
    [1, 2, 5, 10, 30, 60, 120, 300, 600, 900, 1800, 3600, 10800, 21600, 43200]
)
_DAY = 86400e6


def as_numbers(values: Any) -> Any:
    """Numbers as they are; dates and durations as microseconds, with NaN for NaT."""
    kind = values.dtype.kind
    if kind not in "mM":
        return values
    return (values.astype(f"{kind}8[us]") - np.zeros((), f"{kind}8[us]")) / np.timedelta64(1, "us")


def gap_as_number(max_gap: Any, kind: str) -> float:
    """``max_gap`` in the units of ``as_numbers``."""
    if max_gap is None:
        return math.inf
    timed = isinstance(max_gap, str | dt.timedelta | np.timedelta64)
    if timed != (kind in "mM") or not (timed or isinstance(max_gap, Real)):
        wanted = "a duration, such as '3h'" if kind in "mM" else "a number, in the units of x"
        raise TypeError(f"max_gap must be {wanted}, not {max_gap!r}.")
    gap = pd.Timedelta(max_gap) / pd.Timedelta(1, "us") if timed else float(max_gap)
    if not gap >= 0:
        raise ValueError(f"max_gap must be zero or more, not {max_gap!r}.")
    return gap


def zone_of(x: xr.DataArray, grid: Any) -> Any:
    """The time zone of the result: that of x or else the grid's, and a local one before UTC."""
    if x.dtype.kind != "M":
        return None
    if isinstance(grid, list | tuple) and grid:
        grid = grid[0]
    holders = (getattr(times, "dtype", times) for times in (x, grid))
    kinds = [getattr(holder, "pyarrow_dtype", holder) for holder in holders]
    zones = [getattr(kind, "tz", None) or getattr(kind, "tzinfo", None) for kind in kinds]
    return min(filter(None, zones), key=lambda zone: str(zone) == "UTC", default=None)


def grid_labels(
    grid: Any, x: xr.DataArray, axis: int, how: str, max_gap: float, gappy: Iterable[np.ndarray]
) -> np.ndarray:
    """The grid's points. A default grid serves every x, and every row of x in ``gappy``."""
    kind = x.dtype.kind
    if grid is not None and not isinstance(grid, Integral):
        return _given(grid, kind)
    if is_lazy(x.data):
        raise ValueError(
            "The range of a chunked x is not known before computing, so pass the points as grid=, "
            "such as numpy.arange(0, 2001, 10), or load x first."
        )
    if grid is not None and grid < 2:
        raise ValueError(f"grid={grid} is a number of points, so it must be at least 2.")
    values = clean(np.moveaxis(as_numbers(x.data), axis, -1)).reshape(-1, x.shape[axis])
    low, high = np.fmin.reduce(values, None), np.fmax.reduce(values, None)
    if not np.isfinite([low, high]).all():
        raise ValueError(
            f"x runs from {low} to {high}, but needs finite values. NaN is unobserved."
        )
    if grid is None:
        points, step = _default(values, low, high, kind in "mM")
        if step and how in STATISTICS:
            points = _multiples(round(low / step), round(high / step), step)
        elif step:
            rows = [values, *map(clean, gappy)]
            points = _refined(rows, low, high, step, kind in "mM", how, max_gap)
    else:
        points = np.unique(np.linspace(low, high, int(grid)))
    if kind in "mM":
        unit = "ns" if np.datetime_data(x.dtype)[0] == "ns" else "us"
        return (
            np.unique(points.round())
            .astype(np.int64)
            .view(f"{kind}8[us]")
            .astype(f"{kind}8[{unit}]")
        )
    if x.dtype == np.float32 and (points.astype(np.float32) == points).all():
        return points.astype(np.float32).astype(str).astype(float)  # So that sel(x=0.1) finds one.
    return points


def refuse_narrow_gap(x: xr.DataArray, axis: int, max_gap: float) -> None:
    """Stop at a ``max_gap`` that joins next to none of the points, as one in other units does."""
    if is_lazy(x.data) or not 0 < max_gap < math.inf:
        return
    values = np.moveaxis(x.data, axis, -1).reshape(-1, x.shape[axis])
    some = np.sort(clean(as_numbers(values[:: -(-len(values) // _LOOKED_AT)])))
    gaps = np.diff(some)
    gaps = gaps[gaps > 0]
    if len(gaps) < 100 or np.mean(gaps <= 1.001 * max_gap) > 0.05:
        return
    if len(pd.unique(some[some == some])) <= 1.5 * some.shape[1]:
        return  # Curves that share their x stay comparable on it.
    usual = np.median(gaps)
    shown = pd.Timedelta(usual, "us") if x.dtype.kind in "mM" else f"{usual:.3g}"
    raise ValueError(
        f"max_gap is in the units of x, whose points are usually {shown} apart, so it would leave "
        "the curves almost empty. Give a wider one, or max_gap=0 to bridge nothing."
    )


def _given(grid: Any, kind: str) -> np.ndarray:
    points = np.asarray(grid)
    if points.ndim != 1 or not points.size:
        raise ValueError(
            "grid must be a number of points or a sequence of points, such as "
            f"numpy.arange(0, 2001, 10), not {grid!r}."
        )
    if kind in "mM" and points.dtype.kind in "OU":
        index = (
            pd.to_timedelta(points)
            if kind == "m"
            else pd.to_datetime(points, utc=True, format="ISO8601").tz_convert(None)
        )
        points = index.to_numpy()
    if points.dtype.kind not in (kind if kind in "mM" else "iuf"):
        wanted = {"M": "dates", "m": "durations"}.get(kind, "numbers")
        raise TypeError(f"x holds {wanted}, so grid must too, not values of dtype {points.dtype}.")
    steps = np.diff(numbers := as_numbers(points).astype(np.float64))
    if not (np.isfinite(numbers).all() and ((steps > 0).all() or (steps < 0).all())):
        raise ValueError("The points of grid must be finite, distinct and sorted, up or down.")
    return points.copy()


def _default(values: np.ndarray, low: float, high: float, timed: bool) -> tuple[np.ndarray, float]:
    """The curves' own x if they mostly share them, or else a round step near their usual one."""
    if not (seen := ~np.isnan(values).all(axis=1)).all():
        values = values[seen]
    some = np.sort(values[:: -(-len(values) // _LOOKED_AT)])
    most = 1.5 * np.count_nonzero(some == some, axis=1).max()
    if len(pd.unique(some[some == some])) <= most:
        levels = np.sort(pd.unique(values[values == values]))
        if len(levels) <= most:
            return levels, 0
    gaps = np.diff(some)
    usual = np.median(gaps[gaps > 0]) if (gaps > 0).any() else math.inf
    span = high - low
    step = min(max(usual * 1.001, span / max(2 * most, 200)), span / 20)
    return np.empty(0), _round_step(step, timed)


def _multiples(first: int, last: int, step: float) -> np.ndarray:
    return np.round(np.arange(first, last + 1) * step, 1 - math.floor(math.log10(step)))


def _refined(
    rows: list[np.ndarray],
    low: float,
    high: float,
    step: float,
    timed: bool,
    how: str,
    max_gap: float,
) -> np.ndarray:
    """This round step or a finer one if that reaches every x, else this one with points added."""
    starts, ends = np.concatenate([reaches(x, how, max_gap) for x in rows], axis=1)
    tried = []
    for _ in range(4):
        points = _multiples(math.ceil(low / step - 1e-6), math.floor(high / step + 1e-6), step)
        missed = unreached(points, starts, ends)
        if not missed.any():
            return points
        tried.append((points, missed))
        step = _round_step(0.9 * step, timed)
    points, missed = tried[0]
    most = max(_CELLS // len(rows[0]), 20 * rows[0].shape[1])
    added = reaching(starts[missed], ends[missed], most)
    if len(added) >= most:
        raise ValueError(
            f"The values of x are so scattered that a grid would need over {most} points for each "
            "to count. Bin them with how='mean', or choose the points with grid=."
        )
    return np.union1d(points, added)


def _round_step(step: float, timed: bool) -> float:
    """The largest round step that is no longer than this one."""
    if timed and step >= _DAY:
        return _round_step(step / _DAY, False) * _DAY
    if timed and step >= _TIME_STEPS[0]:
        return _TIME_STEPS[step >= _TIME_STEPS][-1]
    power = 10.0 ** math.floor(math.log10(step))
    return power * (5 if step >= 5 * power else 2 if step >= 2 * power else 1)
