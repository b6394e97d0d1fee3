"""A number for each curve as a cell of a calendar or of a table."""

import math
from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from .._frame.align import index_of
from ._abscissa import Abscissa
from ._scales import calendar_of, called, compass, month_ticks
from ._style import CROWD, axis_label, label_text, pyplot

#: The most cells down and across. Beyond, a cell shows the oddest of several curves.
_CELLS = 300, 700
#: The most years that a calendar shows by weekday, and the most rows that all get their name.
WEEKLY, LISTED = 10, 64


def is_time(labels: xr.DataArray) -> int:
    """0 for names, 1 for years, and 2 for finer times."""
    if called(labels, ".*year") and not called(labels, ".*of.*"):
        return 1
    return 2 * (
        calendar_of(labels) is not None
        or labels.dtype.kind == "m"
        or called(labels, "time|date|day.*|week|month.*|hour.*")
    )


def days_of(shown: xr.DataArray, dim: Hashable) -> np.ndarray | None:
    """For daily labels: the year, the day in it from 0, the weekday and the year's length."""
    index = index_of(shown, dim)
    index = index.to_timestamp() if isinstance(index, pd.PeriodIndex) else index
    if not isinstance(index, pd.DatetimeIndex | xr.CFTimeIndex) or index.hasnans or len(index) < 28:
        return None
    if isinstance(index, pd.DatetimeIndex):
        year, day, weekday = np.array([index.year, index.day_of_year - 1, index.day_of_week])
    else:
        year, day, weekday = np.array([(d.year, d.dayofyr - 1, d.dayofwk) for d in index]).T
    steps = np.diff(np.sort(366 * year + day))
    if not steps.all() or np.mean(steps == 1) < 0.3:
        return None
    length = {"360_day": 360, "noleap": 365}.get(getattr(index, "calendar", ""), 366)
    return np.array([year, day, weekday, np.full(len(day), length)], int)


def draw_calendar(
    days: np.ndarray, style: dict[str, Any], ax: Any, shown: xr.DataArray, table: xr.Dataset
) -> dict[str, Any]:
    """A block of weeks by weekdays for each year, or, of many years, a row of days."""
    year, day, weekday, length = days
    years = np.arange(year.min(), year.max() + 1)
    month_ticks(ax.xaxis, int(length[0]), 0.5)
    if len(years) > WEEKLY:
        left, width, row = day, 1, year.astype(float)
        ax.yaxis.set_major_locator(pyplot().MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))
        cells = np.full((len(years), length[0]), np.nan)
        cells[year - years[0], day] = shown.values
        edges = np.arange(length[0] + 1), np.r_[years, years[-1] + 1] - 0.5
        mesh = ax.pcolormesh(*edges, cells, rasterized=True, **style)
    else:
        left, width, row = day - weekday, 7, 8.0 * (year - years[0]) + weekday
        mesh = _tiles(ax, left, row, shown.values, style)
        rows = np.add.outer(8 * np.arange(len(years)), [0, 2, 4, 6]).ravel()
        ax.set_yticks(rows, ["Mon", "Wed", "Fri", "Sun"] * len(years), size="x-small")
        for k, number in enumerate(years):
            at = {"xycoords": ("axes fraction", "data"), "textcoords": "offset points"}
            ax.annotate(
                str(number), (0, 8 * k + 3), (-28, 0), rotation=90, ha="right", va="center", **at
            )
        ax.spines[:].set_visible(False)
        ax.tick_params(axis="y", length=0)
    ax.set(xlim=(left.min(), left.max() + width), ylim=(row.max() + 0.5, row.min() - 0.5))
    flagged = table["flag"].values
    return _finish(ax, mesh, shown, (left + width / 2)[flagged], row[flagged], flagged.sum())


def _tiles(ax: Any, left: np.ndarray, row: np.ndarray, values: np.ndarray, style: Any) -> Any:
    from matplotlib.collections import PolyCollection

    corners = np.c_[left, row][:, None] + [(0, -0.5), (7, -0.5), (7, 0.5), (0, 0.5)]
    tiles = PolyCollection(corners, array=values, cmap=style["cmap"], edgecolors="w", lw=0.4)
    tiles.set_clim(style["vmin"], style["vmax"])
    return ax.add_collection(tiles, autolim=False)


def draw_table(
    dims: list[Hashable], style: dict[str, Any], ax: Any, shown: xr.DataArray, table: xr.Dataset
) -> dict[str, Any]:
    # Stations that are numbered are still a list, with a row for each.
    down, listed = shown[dims[0]], not (is_time(shown[dims[0]]) or compass(shown[dims[0]]))
    labels = np.array(list(map(label_text, down.to_index())))
    up = Abscissa(
        ax, shown.drop_vars(dims[:1], errors="ignore") if listed else shown, dims[0], True
    )
    across = Abscissa(ax, shown, dims[1])
    if listed:
        ax.yaxis.set_major_formatter(lambda y, _: labels[round(y)] if 0 <= y < len(labels) else "")
        if len(labels) <= LISTED:
            ax.set_yticks(up.x)
            ax.tick_params(axis="y", labelsize="x-small", length=0)
    ax.yaxis.set_inverted(not compass(down))

    values, odd, flags = (
        up.arrange(across.arrange(each.transpose(*dims)).T).T
        for each in (shown, table["odd"], table["flag"])
    )
    edges = [cell_edges(up.x), cell_edges(across.x)]
    odd, flags = np.nan_to_num(odd, nan=-np.inf), flags == 1
    j, i = np.nonzero(flags)
    for axis, most in enumerate(_CELLS):
        if (step := math.ceil(odd.shape[axis] / most)) > 1:
            edges[axis] = np.r_[edges[axis][:-1:step], edges[axis][-1]]
            values, odd = _oddest(values, odd, axis, step)
    mesh = ax.pcolormesh(*edges[::-1], values, rasterized=values.size > CROWD, **style)
    artists = _finish(ax, mesh, shown, across.x[i], up.x[j], len(i))
    if listed and len(labels) > LISTED and len(j):  # Name the rows with the most flags.
        counts = flags.sum(axis=1)
        rows: list[int] = []
        for row in np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)][:200]:
            rows += [row] * all(abs(row - other) > len(labels) / 45 for other in rows)
        ax.set_yticks(sorted(rows))
        ax.tick_params(axis="y", labelsize="x-small")
        ax.set_ylabel(f"{ax.get_ylabel()} ({len(labels):,}; the most flagged are named)")
    return artists


def cell_edges(x: np.ndarray, lone: float = 1) -> np.ndarray:
    """Cells reach half a step to each side, and a hole in the grid gets the rest."""
    if len(x) == 1:
        return np.r_[x - lone / 2, x + lone / 2]
    steps = np.diff(x)
    before, after = np.r_[steps[0], steps], np.r_[steps, steps[-1]]
    hole = (np.r_[np.inf, before[:-1]] * 3 < before) & (np.r_[after[1:], np.inf] * 3 < after)
    edges, at = np.r_[x - before / 2, x[-1] + after[-1] / 2], np.flatnonzero(hole)
    edges[at], edges[at + 1] = x[at - 1] + before[at - 1] / 2, x[at + 1] - after[at + 1] / 2
    return edges


def _oddest(values: np.ndarray, odd: np.ndarray, axis: int, step: int) -> list[np.ndarray]:
    """Of every ``step`` cells along an axis, keep the one that is most ``odd``."""
    size = odd.shape[axis]
    at = np.minimum(np.arange(size + -size % step), size - 1).reshape(-1, step)
    runs = [each.take(at, axis) for each in (values, odd)]
    best = runs[1].argmax(axis + 1, keepdims=True)
    return [np.take_along_axis(each, best, axis + 1).squeeze(axis + 1) for each in runs]


def _finish(
    ax: Any, cells: Any, shown: xr.DataArray, x: np.ndarray, y: np.ndarray, count: int
) -> dict[str, Any]:
    """Add the colour bar, and a dot on each outlier."""
    low, high = cells.get_clim()
    beyond = int((shown.values < low).any()) + 2 * int((shown.values > high).any())
    extend = ("neither", "min", "max", "both")[beyond]
    tall = ax.bbox.height > 3 * ax.figure.dpi
    style = {
        "extend": extend,
        "pad": 0.015,
        "aspect": 30 if tall else 15,
        "shrink": 0.7 if tall else 1,
    }
    bar = ax.figure.colorbar(cells, ax=ax, **style)
    bar.set_label(axis_label(shown, 40 if tall else 29), size="medium" if tall else "small")
    size = float(np.clip(3000 / max(count, 1), 2, 14))
    dots = ax.scatter(x, y, size, "k", edgecolors="w", lw=size / 25, rasterized=count > CROWD)
    artists = {"cells": cells, "colorbar": bar, "outliers": dots}
    if count:
        said = f"{count:,} of {np.count_nonzero(~np.isnan(shown.values)):,} flagged"
        place = {"loc": "lower right", "bbox_to_anchor": (1, 1), "borderaxespad": 0}
        artists["legend"] = ax.legend(
            [dots], [said], fontsize=8, frameon=False, handletextpad=0, **place
        )
    return artists
