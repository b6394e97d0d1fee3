"""A result for thousands of curves at a glance: as a table of cells, a calendar or a map."""

import math
from collections.abc import Hashable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from .._frame.align import index_of
from .._frame.values import numeric
from ._abscissa import Abscissa
from ._facets import Drawing, column, facets
from ._lines import NAMED, legend, name_points, names, relabelled
from ._maps import stretch
from ._scales import around, calendar_of, called, compass, degree_ticks, month_ticks
from ._style import COLOURS, CROWD, GREY, axes, axis_label, centred, label_text, pyplot

__all__ = ["outlier_map", "overview"]

#: What a detector's result calls its score, in order of preference.
_SCORES = ("score", "distance", "anomaly", "excess", "curve_depth", "outlier")
#: The most cells down and across. Beyond, a cell shows the oddest of several curves.
_CELLS = 300, 700
#: The most years that a calendar shows by weekday, and the most rows that all get their name.
_WEEKLY, _LISTED = 10, 64


def overview(
    data: xr.Dataset | xr.DataArray,
    *,
    variable: Hashable | None = None,
    label: Hashable | None = None,
    col: Hashable | None = None,
    col_wrap: int | None = None,
    ax: Any = None,
) -> Drawing:
    """Draw every curve's score as a cell, and mark the outliers. Chunked data is computed.

    Days make a calendar, and two dimensions, such as station and year, a table with time to the
    right. Curves along any other single dimension are dots. Where there are more curves than
    cells, a cell shows the oddest of its curves. Curves without a score stay blank.

    Parameters
    ----------
    data : Dataset or DataArray
        The result of ``outliers`` or another detector, or any number per curve, such as a depth.
    variable : str, optional
        What to show of a Dataset; by default its score. Signed values, such as ``"excess"``, get
        diverging colours.
    label : str, optional
        A coordinate that names the curves, if their own labels are codes.
    col, col_wrap, ax
        A dimension with a panel for each label, the panels in a row, and the axes to draw on.

    Returns
    -------
    Drawing
        The ``figure``, ``ax``, ``artists`` by role, and the numbers shown as ``result``.

    Examples
    --------
    >>> found = xdepth.datasets.station_network(4, 20).depth.outliers("day", sample="year")
    >>> found.depth.plot.overview().artists["cells"].get_array().shape
    (4, 20)
    """
    shown, flags = _scores(data, variable)
    if col is not None and col not in shown.dims:
        raise ValueError(f"col={col!r} must be one of the dimensions {shown.dims}.")
    dims = [name for name in shown.dims if name != column(shown, None, col)]
    if len(dims) not in (1, 2) or not shown.size:
        raise ValueError(
            f"overview shows a number for each curve along one or two dimensions, not "
            f"{dict(shown.sizes)}. Pass a detector's result or a depth, and select or use col=."
        )
    result, shown = shown, relabelled(shown, label)
    style, odd = _colours(shown)
    table = xr.Dataset({"odd": odd.variable, "flag": flags.variable})
    draw: Any
    if len(dims) == 2:
        dims.sort(key=lambda name: _is_time(shown[name]))
        rows = shown.sizes[dims[0]]
        draw, height = partial(_table, dims, style), 1.6 + 0.13 * rows if rows <= _LISTED else 6
    elif (days := _days(shown, dims[0])) is not None:
        years = int(np.ptp(days[0])) + 1
        draw = partial(_calendar, days, style)
        height = 0.9 + 1.05 * years if years <= _WEEKLY else min(1.6 + 0.13 * years, 8)
    else:
        draw, height = _dots, 4
    drawing = facets(draw, shown, table, ax, col, col_wrap or 1, size=(9.5, max(height, 2.4)))
    return drawing._replace(result=result)


def outlier_map(data: xr.Dataset, *, label: Hashable | None = None, ax: Any = None) -> Drawing:
    """Draw the stations where they stand, and name the flagged ones. Chunked data is computed.

    A station with several curves, such as one for each year, is flagged if any is. Its mark then
    grows with their number. A station without a score is hollow.

    Parameters
    ----------
    data : Dataset
        The result of any detector, with coordinates of longitude and latitude along one dimension.
    label : str, optional
        A coordinate that names the stations, if their own labels are codes.
    ax : Axes, optional
        It may hold a background in degrees, such as borders.

    Returns
    -------
    Drawing
        The ``figure``, ``ax``, ``artists`` by role, and each station's flags as ``result``.

    References
    ----------
    Mondon (2025), Figure 14.

    Examples
    --------
    >>> place = {"lon": ("site", [11.1, 11.4]), "lat": ("site", [46.0, 46.2]), "site": ["A", "B"]}
    >>> found = xr.Dataset({"outlier": ("site", [False, True]), "score": ("site", [0.2, 3])}, place)
    >>> [name.get_text() for name in found.depth.plot.outlier_map().artists["names"]]
    ['B']
    """
    if not isinstance(data, xr.Dataset) or "outlier" not in data:
        raise TypeError("outlier_map takes the Dataset that a detector, such as outliers, returns.")
    score, flags = _scores(data, None)
    place = {compass(v): v for v in score.coords.values() if v.ndim == 1}
    if not {"east", "north"} <= set(place) or place["east"].dims != place["north"].dims:
        raise ValueError(
            f"outlier_map needs coordinates lon and lat along one of {score.dims}, but there are "
            f"only {list(score.coords)}. Add them with assign_coords."
        )
    x, y = around(place["east"].to_numpy().astype(float)), place["north"].to_numpy().astype(float)
    rows = place["east"].dims
    others = [name for name in score.dims if name not in rows]
    result = flags.astype(int).sum(others).rename("flagged")
    count, judged = result.values, score.notnull().any(others).values
    worst = np.lexsort((-_colours(score)[1].fillna(-np.inf).max(others).values, -count))
    worst = worst[(count > 0)[worst] & ~np.isnan(x + y)[worst]]

    ax = axes(ax)
    degree_ticks(ax.xaxis, "east")
    degree_ticks(ax.yaxis, "north")
    ax.set(xlabel="longitude", ylabel="latitude", aspect=stretch(y))
    ax.margins(0.1)
    size, plain = float(np.clip(6000 / len(x), 3, 22)), judged & (count == 0)
    crowd = {"lw": 0, "rasterized": len(x) > CROWD}
    sizes = 1.6 * size * np.sqrt(count[worst])
    artists = {
        "outliers": ax.scatter(
            x[worst],
            y[worst],
            sizes,
            COLOURS[0],
            zorder=3,
            label=f"flagged ({len(worst):,})",
            **crowd,
        ),
        "points": ax.scatter(x[plain], y[plain], size, GREY, label="not flagged", **crowd),
    }
    if not judged.all():
        hollow = {"facecolors": "none", "edgecolors": GREY, "lw": 0.6, "label": "no score"}
        artists["unscored"] = ax.scatter(x[~judged], y[~judged], size, **hollow)
    artists["legend"] = legend(ax, list(artists.values()))
    named = worst[:NAMED]
    labels = names(relabelled(result, label), rows, named)
    if others:
        labels = [f"{name} ({n})" for name, n in zip(labels, count[named], strict=True)]
    artists["names"] = name_points(ax, x[named], y[named], labels)
    return Drawing(ax.figure, ax, artists, result)


def _scores(data: Any, variable: Hashable | None) -> tuple[xr.DataArray, xr.DataArray]:
    """The numbers to show, and which of their curves are flagged."""
    flags = None
    if isinstance(data, xr.Dataset):
        flags = data.get("outlier")
        variable = variable or next((name for name in _SCORES if name in data), None)
        if variable not in data.data_vars:
            raise ValueError(f"Name what to show as variable=, one of {list(data.data_vars)}.")
        data = data[variable]
    elif not isinstance(data, xr.DataArray):
        raise TypeError(f"This plot takes a Dataset or a DataArray, not {type(data).__name__}.")
    if flags is None or not set(flags.dims) <= set(data.dims):
        flags = xr.zeros_like(data, bool)
    both = xr.Dataset({"_shown": numeric(data), "_flags": flags.broadcast_like(data)}).compute()
    return both["_shown"].astype(float).rename(data.name), both["_flags"] == 1


def _colours(shown: xr.DataArray) -> tuple[dict[str, Any], xr.DataArray]:
    """The colour scale, on which odd is dark, and a number that grows with oddness."""
    finite = shown.values[np.isfinite(shown.values)]
    low, high = np.quantile(finite, [0.005, 0.995]) if finite.size else (0, 1)
    style = centred(low, high, shown)
    if low < 0 < high and (shown.name == "excess" or "cmap" in style):
        return centred(-max(-low, high), max(-low, high), shown), abs(shown)
    if called(shown, ".*(depth|probability|p.?value).*"):
        return {"vmin": low, "vmax": high, "cmap": "YlOrRd_r"}, -shown
    if shown.name == "score":  # Quiet up to the fence at 1, and warm beyond.
        from matplotlib.colors import ListedColormap

        halves = ("PuBu", 0.04, 0.5), ("YlOrRd", 0.45, 1)
        shades = [pyplot().get_cmap(name)(np.linspace(a, b, 64)) for name, a, b in halves]
        return {"vmin": 0, "vmax": 2, "cmap": ListedColormap(np.vstack(shades))}, shown
    return {"vmin": low, "vmax": high, "cmap": "YlOrRd"}, shown


def _is_time(labels: xr.DataArray) -> int:
    """0 for names, 1 for years, and 2 for finer times."""
    if called(labels, ".*year") and not called(labels, ".*of.*"):
        return 1
    return 2 * (
        calendar_of(labels) is not None
        or labels.dtype.kind == "m"
        or called(labels, "time|date|day.*|week|month.*|hour.*")
    )


def _days(shown: xr.DataArray, dim: Hashable) -> np.ndarray | None:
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


def _calendar(
    days: np.ndarray, style: dict[str, Any], ax: Any, shown: xr.DataArray, table: xr.Dataset
) -> dict[str, Any]:
    """A block of weeks by weekdays for each year, or, of many years, a row of days."""
    year, day, weekday, length = days
    years = np.arange(year.min(), year.max() + 1)
    month_ticks(ax.xaxis, int(length[0]), 0.5)
    if len(years) > _WEEKLY:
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


def _table(
    dims: list[Hashable], style: dict[str, Any], ax: Any, shown: xr.DataArray, table: xr.Dataset
) -> dict[str, Any]:
    # Stations that are numbered are still a list, with a row for each.
    down, listed = shown[dims[0]], not (_is_time(shown[dims[0]]) or compass(shown[dims[0]]))
    labels = np.array(list(map(label_text, down.to_index())))
    up = Abscissa(
        ax, shown.drop_vars(dims[:1], errors="ignore") if listed else shown, dims[0], True
    )
    across = Abscissa(ax, shown, dims[1])
    if listed:
        ax.yaxis.set_major_formatter(lambda y, _: labels[round(y)] if 0 <= y < len(labels) else "")
        if len(labels) <= _LISTED:
            ax.set_yticks(up.x)
            ax.tick_params(axis="y", labelsize="x-small", length=0)
    ax.yaxis.set_inverted(not compass(down))

    values, odd, flags = (
        up.arrange(across.arrange(each.transpose(*dims)).T).T
        for each in (shown, table["odd"], table["flag"])
    )
    edges = [_edges(up.x), _edges(across.x)]
    odd, flags = np.nan_to_num(odd, nan=-np.inf), flags == 1
    j, i = np.nonzero(flags)
    for axis, most in enumerate(_CELLS):
        if (step := math.ceil(odd.shape[axis] / most)) > 1:
            edges[axis] = np.r_[edges[axis][:-1:step], edges[axis][-1]]
            values, odd = _oddest(values, odd, axis, step)
    mesh = ax.pcolormesh(*edges[::-1], values, rasterized=values.size > CROWD, **style)
    artists = _finish(ax, mesh, shown, across.x[i], up.x[j], len(i))
    if listed and len(labels) > _LISTED and len(j):  # Name the rows with the most flags.
        counts = flags.sum(axis=1)
        rows: list[int] = []
        for row in np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)][:200]:
            rows += [row] * all(abs(row - other) > len(labels) / 45 for other in rows)
        ax.set_yticks(sorted(rows))
        ax.tick_params(axis="y", labelsize="x-small")
        ax.set_ylabel(f"{ax.get_ylabel()} ({len(labels):,}; the most flagged are named)")
    return artists


def _edges(x: np.ndarray) -> np.ndarray:
    """Cells reach half a step to each side, and a hole in the grid gets the rest."""
    if len(x) == 1:
        return np.r_[x - 0.5, x + 0.5]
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
    bar = ax.figure.colorbar(cells, ax=ax, label=axis_label(shown), **style)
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


def _dots(ax: Any, shown: xr.DataArray, table: xr.Dataset) -> dict[str, Any]:
    along = Abscissa(ax, shown, shown.dims[0])
    x, y, flagged = along.x, along.arrange(shown), along.arrange(table["flag"]) == 1
    ax.set_ylabel(axis_label(shown))
    ax.margins(0.04, 0.08)
    size, crowd = 14 if len(x) < 2000 else 4, len(x) > CROWD
    order = np.argsort(-along.arrange(table["odd"]), kind="stable")
    worst = order[flagged[order]]
    named = worst[:NAMED] if len(worst) else order[: min(3, np.count_nonzero(~np.isnan(y)))]
    labels = names(shown, shown.dims, along.arrange(np.arange(shown.size))[named])
    return {
        "points": ax.scatter(x[~flagged], y[~flagged], size, GREY, lw=0, rasterized=crowd),
        "outliers": ax.scatter(x[worst], y[worst], 1.6 * size, COLOURS[0], lw=0),
        "names": name_points(ax, x[named], y[named], labels),
    }
