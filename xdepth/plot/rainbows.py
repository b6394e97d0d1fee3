"""Every curve, coloured by its depth or by a coordinate."""

from collections.abc import Hashable
from functools import partial
from typing import Any

import numpy as np
import xarray as xr

from .._frame import Dims, Frame, Phi, Weights, needs_one_variable
from .._frame.values import numeric
from .._scoring.method import Method
from .._scoring.ordering import depths_of
from ._facets import (
    Col,
    Drawing,
    column,
    facets,
    panel_sample,
    per_panel,
)
from ._hue import Hue
from ._lines import flat, rows_of
from ._panel import Panel
from ._style import pyplot, text

__all__ = ["rainbow"]


@needs_one_variable
def rainbow(
    data: xr.DataArray,
    dim: Dims,
    *,
    method: Method = "mbd",
    sample: Dims | None = None,
    reference: xr.DataArray | None = None,
    weights: Weights = None,
    phi: Phi = None,
    min_coverage: float | None = None,
    hue: Col = None,
    cmap: Any = None,
    colorbar: bool = True,
    col: Col = None,
    col_wrap: int | None = None,
    ax: Any = None,
) -> Drawing:
    """Draw every curve, coloured by its place in the order of depth, with the deepest on top.

    Gaps stay gaps. A large sample is drawn as one image. Chunked data is computed.

    Parameters
    ----------
    {shared}
    hue : str or DataArray, optional
        Colour by this instead: a coordinate such as the date, a part of the curves' dates
        ("weekday", "month", "season", "year" or "decade"), or an array of labels.
    cmap : str or Colormap, optional
        The colours; by default "viridis_r", from the least deep curve to the deepest.
    colorbar : bool, default True
        Whether to add a colour bar, which reads in depths, or the key to ``hue``.
    col : str or DataArray, optional
        Draw a panel for each label of this dimension, which is a sample of its own unless
        ``sample`` says otherwise. Anything that ``hue`` takes splits the curves into groups, each
        a sample of its own.
    col_wrap : int, optional
        Panels in a row.
    ax : Axes, or an array of them with ``col``, optional
        Where to draw; by default in a new figure.

    Returns
    -------
    Drawing
        The ``figure``, ``ax``, ``artists`` by role, and the depths as ``result``.

    References
    ----------
    Hyndman and Shang (2010).

    Examples
    --------
    >>> da = xr.DataArray(np.random.default_rng(0).normal(size=(30, 9)), dims=("curve", "t"))
    >>> sorted(da.depth.plot.rainbow("t").artists)
    ['colorbar', 'curves']
    """
    col = column(data, dim, col)
    sample, data = panel_sample(data, dim, col, sample, reference), numeric(data).compute()
    frame = Frame.of(locals())
    if len(frame.grid) > 1:
        raise ValueError(f"rainbow draws along one dimension, not {frame.grid}. For maps: boxplot.")
    options = {"sample": sample, "reference": reference, "method": method}
    depth = per_panel(col, partial(_depths, frame), data, dim, **options)
    if hue is None:
        draw = partial(_rainbow, frame.grid[0], "viridis_r" if cmap is None else cmap, colorbar)
        return facets(draw, frame.source, depth, ax, col, col_wrap)
    scale = Hue(data, hue, frame.grid, cmap)
    draw = partial(_by_hue, frame.grid[0], scale)
    drawing = facets(draw, frame.source, depth, ax, col, col_wrap, scale.shades)
    return scale.explain(drawing) if colorbar else drawing


def _depths(whole: Frame, data: xr.DataArray, dim: Dims, method: Method, **roles: Any) -> Any:
    frame = Frame(data, dim, **roles).using(whole.options._asdict())
    name = method.name if isinstance(method, xr.DataArray) else method
    name = name if isinstance(name, str) else "curve_depth"
    return frame.label(depths_of(frame, method, data=True), name, {})


def _deepest_last(depth: np.ndarray) -> np.ndarray:
    return np.argsort(depth, kind="stable")[: np.count_nonzero(~np.isnan(depth))]


def _by_hue(
    dim: Hashable, hue: Hue, ax: Any, data: xr.DataArray, depth: xr.DataArray, shades: xr.DataArray
) -> dict[str, Any]:
    panel, (rows, values) = Panel(ax, data, dim), rows_of(data, dim)
    colours, order = hue.colours(flat(shades, rows)), _deepest_last(flat(depth, rows))
    return {"curves": panel.curves(panel.arrange(values), colours, order=order)}


def _rainbow(
    dim: Hashable, cmap: Any, colorbar: bool, ax: Any, data: xr.DataArray, result: xr.DataArray
) -> dict[str, Any]:
    panel, (rows, values) = Panel(ax, data, dim), rows_of(data, dim)
    depth = flat(result, rows)
    order = _deepest_last(depth)
    ranked = depth[order]
    # Depths crowd at the top, so colours follow their order and the bar's labels give the values.
    place = np.searchsorted(ranked, depth) + np.searchsorted(ranked, depth, "right") - 1
    colours = pyplot().cm.ScalarMappable(pyplot().Normalize(0, 1), cmap)
    rgba = colours.to_rgba(place / max(2 * len(order) - 2, 1))
    artists = {"curves": panel.curves(panel.arrange(values), rgba, order=order)}
    if colorbar and len(order):
        name = text(result.name).replace("_", " ")
        bar = artists["colorbar"] = ax.figure.colorbar(colours, ax=ax, label=f"{name}, by rank")
        ticks = np.linspace(0, 1, 5)
        bar.set_ticks(ticks, labels=[f"{value:.3g}" for value in np.quantile(ranked, ticks)])
    return artists
