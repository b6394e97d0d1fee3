"""The horizontal axis of a plot of curves: numbers, dates, times of day or names."""

from collections.abc import Hashable
from datetime import timedelta
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from .._frame.align import index_of
from .._frame.order import ascending
from ._style import axis_label, text

#: A step this many times the steps beside it is a hole in the grid, which no line crosses.
_HOLE = 6


class Abscissa:
    """Label the x axis, or the y axis, of ``ax`` for a dimension of ``data``.

    Plot ``arrange(values)`` against ``x``: the points are then in order, and holes in the grid,
    such as the summer of a winter subset, stay open.
    """

    def __init__(
        self, ax: Any, data: xr.DataArray | xr.Dataset, dim: Hashable, vertical: bool = False
    ) -> None:
        labels = data[dim]
        self._order = np.arange(labels.size)[ascending(labels)]
        axis = ax.yaxis if vertical else ax.xaxis
        axis.set_label_text(axis_label(labels))
        x = _positions(axis, labels[self._order])
        steps = np.diff(x)
        beside = np.fmax(np.r_[np.nan, steps][:-1], np.r_[steps, np.nan][1:])
        self._holes = np.flatnonzero((steps > _HOLE * beside) & (beside > 0)) + 1
        self.x = np.insert(x, self._holes, (x[self._holes - 1] + x[self._holes]) / 2)

    def arrange(self, values: Any) -> np.ndarray:
        """Values, with this dimension last, as floats that pair with ``x``."""
        values = np.asarray(values, np.float64)
        if (np.diff(self._order) != 1).any():
            values = values[..., self._order]
        return np.insert(values, self._holes, np.nan, axis=-1) if self._holes.size else values


def _positions(axis: Any, labels: xr.DataArray) -> np.ndarray:
    from matplotlib import dates, ticker

    index = index_of(labels, labels.dims[0])
    index = pd.RangeIndex(labels.size) if index is None else index
    if isinstance(index, pd.PeriodIndex):
        index = index.to_timestamp()
    if isinstance(index, pd.DatetimeIndex):
        axis.axis_date(index.tz)
        locator = dates.AutoDateLocator(index.tz, minticks=3, maxticks=8)
        locator.maxticks[dates.YEARLY] = 6  # Four digits each, in a narrow panel.
        axis.set_major_locator(locator)
        axis.set_major_formatter(dates.ConciseDateFormatter(locator, index.tz))
        return dates.date2num(index.values)
    if isinstance(index, xr.CFTimeIndex):
        first = index[0]
        days = np.array([(date - first) / timedelta(days=1) for date in index])
        if days[-1] > 1800:  # Years as numbers, so that the ticks fall on round ones.
            start = first.replace(month=1, day=1, hour=0, minute=0, second=0)
            year = (start.replace(year=start.year + 400) - start) / timedelta(days=400)
            axis.set_major_locator(ticker.MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))
            return first.year + (days + (first - start) / timedelta(days=1)) / year
        form = "%Y-%m-%d" if days[-1] > 5 else "%m-%d %H:%M"
        axis.set_major_locator(ticker.MaxNLocator(5))
        axis.set_major_formatter(lambda x, _: (first + timedelta(days=x)).strftime(form))
        return days
    if isinstance(index, pd.TimedeltaIndex):
        hours = np.asarray(index / pd.Timedelta(hours=1))
        unit, size = ("hours", 1) if np.ptp(hours) <= 48 else ("days", 24)
        axis.set_label_text(f"{axis_label(labels)} [{unit}]")
        axis.set_major_locator(ticker.MaxNLocator(9, steps=[1, 2, 3, 6, 10]))
        return hours / size
    if index.dtype.kind in "iuf" and index.is_monotonic_increasing:
        if index.dtype.kind != "f":
            axis.set_major_locator(ticker.MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))
        return np.asarray(index, np.float64)
    # Names, or days that wrap around the new year.
    axis.set_major_locator(ticker.MaxNLocator(8, integer=True))
    axis.set_major_formatter(
        lambda x, _: text(index[round(x)]) if 0 <= round(x) < len(index) else ""
    )
    return np.arange(len(index), dtype=np.float64)
