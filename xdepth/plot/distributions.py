"""Plots of densities and of their trends."""

from collections.abc import Hashable
from typing import Any

import numpy as np
import xarray as xr

from .._frame import needs_one_variable
from .._frame.align import align
from .._frame.dims import existing
from .._frame.values import numeric
from ..invariant import bayes_mean
from ._facets import Col, Drawing, column, facets
from ._hue import Hue
from ._lines import NAMED, flat, key, legend, names, relabelled, rows_of, worst_first
from ._panel import Panel
from ._style import GREY, axes

__all__ = ["densities", "slope_densities"]


@needs_one_variable
def densities(
    data: xr.DataArray,
    dim: Hashable = "value",
    *,
    hue: Col = None,
    col: Col = None,
    col_wrap: int | None = None,
    cmap: Any = None,
    ax: Any = None,
) -> Drawing:
    """Draw densities, coloured by year or by another coordinate. Chunked data is computed.

    Parameters
    ----------
    data : DataArray
        Densities on a grid, such as one station's from :func:`xdepth.densities`.
    dim : str, default "value"
        The dimension that a density runs along.
    hue : str or DataArray, optional
        What to colour by, as in ``rainbow``; by default "year" if there is one.
    col, col_wrap : optional
        A dimension or a grouping, such as "decade", with a panel for each label; and the number of
        panels in a row.
    cmap : str or Colormap, optional
        By default "viridis", or distinct colours for a few names.
    ax : Axes, optional

    Examples
    --------
    >>> density = xdepth.datasets.warming_network(3, 10).depth.densities("day")
    >>> len(density.depth.plot.densities(col="station").ax)
    3
    """
    col = column(data, existing([dim], "dim", data), col)
    if hue is None and "year" in data.dims and "year" not in (dim, col):
        hue = "year"
    data = numeric(data).compute()
    scale = None if hue is None else Hue(data, hue, (dim,), cmap)

    def draw(ax: Any, part: xr.DataArray, shades: xr.DataArray) -> dict[str, Any]:
        panel, (rows, values) = Panel(ax, part, dim, upright=False), rows_of(part, dim)
        colours = GREY if scale is None else scale.colours(flat(shades, rows))
        return {"curves": panel.curves(panel.arrange(values), colours)}

    drawing = facets(draw, data, data if scale is None else scale.shades, ax, col, col_wrap)
    return (drawing if scale is None else scale.explain(drawing))._replace(result=data)


@needs_one_variable
def slope_densities(
    data: xr.DataArray,
    dim: Hashable = "value",
    *,
    outliers: xr.Dataset | None = None,
    label: Hashable | None = None,
    ax: Any = None,
) -> Drawing:
    """Draw slope densities and their mean against the line of no change. Chunked data is computed.

    Values at which a slope lies above the line gain on those at which it lies below. Thin vertical
    lines show where the mean crosses it.

    Parameters
    ----------
    data : DataArray
        The result of :func:`xdepth.density_trend`, or its :func:`xdepth.bayes_mean`.
    dim : str, default "value"
        The dimension that a density runs along.
    outliers : Dataset, optional
        The result of :func:`xdepth.ics_outliers`, or of another detector, for these slopes. The
        flagged ones are coloured, and the twelve farthest are named.
    label : str, optional
        A coordinate that names the slopes, if their own labels are codes.
    ax : Axes, optional

    Returns
    -------
    Drawing
        The ``figure``, ``ax``, ``artists`` by role, and the Bayes mean as ``result``.

    References
    ----------
    Mondon (2025), Figures 4, 5 and 13.

    Examples
    --------
    >>> density = xdepth.datasets.warming_network(20, 10).depth.densities("day")
    >>> density.depth.density_trend("year").depth.plot.slope_densities().artists["mean"].get_label()
    'mean of 20'
    """
    existing([dim], "dim", data)
    data = numeric(data).compute()
    rows, values = rows_of(data, dim)
    flagged = np.zeros(0, int)
    if outliers is not None:
        if not isinstance(outliers, xr.Dataset) or "outlier" not in outliers:
            raise TypeError(
                "outliers must be the Dataset that ics_outliers returns for the slopes."
            )
        if set(outliers["outlier"].dims) != set(rows):
            raise ValueError(f"outliers runs along {outliers['outlier'].dims}, the slopes {rows}.")
        size = next(name for name in ("distance", "score", "outlier") if name in outliers)
        flag, far = (
            flat(align(outliers[k], data, rows, "outliers"), rows) for k in ("outlier", size)
        )
        flagged = worst_first(flag, far)

    mean, panel = bayes_mean(data, dim), Panel(ax := axes(ax), data, dim, upright=False)
    x, values, centre = panel.x, panel.arrange(values), panel.arrange(mean)
    # The slopes need not have integral 1 on this grid, if it is a part of theirs.
    values = values / np.trapezoid(values, x)[:, None]
    seen, level = np.flatnonzero(~np.isnan(values).any(axis=1)), 1 / np.ptp(x)
    others = np.setdiff1d(seen, flagged) if rows else seen[:0]
    title = f"mean of {len(seen):,}" if rows else "slope"
    at = np.flatnonzero(np.diff(centre > level))
    crossings = x[at] + np.diff(x)[at] * (level - centre[at]) / np.diff(centre)[at]
    artists = {
        "curves": panel.curves(values, "#CFCFCF", order=others),
        "mean": panel.line(centre, color="k", lw=2, zorder=5, label=title),
        "no_change": ax.axhline(level, color="k", lw=0.9, ls="--", zorder=4, label="no change"),
        "crossings": [ax.axvline(place, color=GREY, lw=0.6, zorder=0) for place in crossings[:6]],
        "outliers": panel.named(
            values[flagged], names(relabelled(data, label), rows, flagged[:NAMED])
        ),
    }
    keys = [artists["mean"], artists["no_change"], *artists["outliers"]]
    if len(others):
        rest = "slopes" if outliers is None else "not flagged"
        keys.append(key(f"{len(others):,} {rest}", color="#CFCFCF"))
    artists["legend"] = legend(ax, keys)
    return Drawing(ax.figure, ax, artists, mean)
