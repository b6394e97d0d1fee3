"""A result for thousands of curves at a glance."""

from collections.abc import Hashable
from functools import partial
from typing import Any

import numpy as np
import xarray as xr

from ._abscissa import Abscissa
from ._cells import LISTED, WEEKLY, days_of, draw_calendar, draw_table, is_time
from ._facets import Drawing, column, facets
from ._lines import NAMED, name_points, names, relabelled
from ._oddness import colours_of, scores_of
from ._style import COLOURS, CROWD, GREY, axis_label

__all__ = ["overview"]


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
    shown, flags = scores_of(data, variable)
    if col is not None and col not in shown.dims:
        raise ValueError(f"col={col!r} must be one of the dimensions {shown.dims}.")
    dims = [name for name in shown.dims if name != column(shown, None, col)]
    if len(dims) not in (1, 2) or not shown.size:
        raise ValueError(
            f"overview shows a number for each curve along one or two dimensions, not "
            f"{dict(shown.sizes)}. Pass a detector's result or a depth, and select or use col=."
        )
    result, shown = shown, relabelled(shown, label)
    style, odd = colours_of(shown)
    table = xr.Dataset({"odd": odd.variable, "flag": flags.variable})
    draw: Any
    if len(dims) == 2:
        dims.sort(key=lambda name: is_time(shown[name]))
        rows = shown.sizes[dims[0]]
        draw, height = partial(draw_table, dims, style), 1.6 + 0.13 * rows if rows <= LISTED else 6
    elif (days := days_of(shown, dims[0])) is not None:
        years = int(np.ptp(days[0])) + 1
        draw = partial(draw_calendar, days, style)
        height = 0.9 + 1.05 * years if years <= WEEKLY else min(1.6 + 0.13 * years, 8)
    else:
        draw, height = _dots, 4
    drawing = facets(draw, shown, table, ax, col, col_wrap or 1, size=(9.5, max(height, 2.4)))
    return drawing._replace(result=result)


def _dots(ax: Any, shown: xr.DataArray, table: xr.Dataset) -> dict[str, Any]:
    along = Abscissa(ax, shown, shown.dims[0])
    x, y, flagged = along.x, along.arrange(shown), along.arrange(table["flag"]) == 1
    ax.set_ylabel(axis_label(shown))
    ax.margins(0.04, 0.08)
    if shown.name == "score" and (y > 20).any():  # Or the fence at 1 could not be told from 0.
        ax.set_yscale("symlog", linthresh=1)
        ax.yaxis.set_major_formatter("{x:,g}")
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
