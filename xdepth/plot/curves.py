"""Curves coloured by depth, and the functional boxplot."""

from collections.abc import Hashable
from functools import partial
from typing import Any

import numpy as np
import xarray as xr

from .. import detect
from .._frame import Dims, Frame, Phi, Weights, needs_one_variable
from .._frame.values import numeric
from .._kernels.clean import NETCDF_FILL
from .._scoring.method import Method
from .._scoring.ordering import depths_of
from ._abscissa import Abscissa
from ._facets import Drawing, facets, panel_sample, require_panels
from ._lines import (
    NAMED,
    draw_curves,
    draw_line,
    draw_named,
    flat,
    isolated,
    legend,
    names,
    rows_of,
)
from ._maps import deepest_label, surface_boxplot
from ._style import axis_label, pyplot, text

__all__ = ["boxplot", "rainbow"]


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
    cmap: Any = "viridis_r",
    colorbar: bool = True,
    col: Hashable | None = None,
    col_wrap: int | None = None,
    ax: Any = None,
) -> Drawing:
    """Draw every curve, coloured by its place in the order of depth, with the deepest on top.

    Gaps stay gaps. A large sample is drawn as one image. Chunked data is computed.

    Parameters
    ----------
    {shared}
    cmap : str or Colormap, default "viridis_r"
        The colours, from the least deep curve to the deepest.
    colorbar : bool, default True
        Whether to add a colour bar, which reads in depths.
    col : str, optional
        Draw a panel for each label of this dimension. Unless ``sample`` says otherwise, each is a
        sample of its own.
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
    sample, data = panel_sample(data, dim, col, sample, reference), numeric(data).compute()
    frame = Frame.of(locals())
    if len(frame.grid) > 1:
        raise ValueError(f"rainbow draws along one dimension, not {frame.grid}. For maps: boxplot.")
    name = method.name if isinstance(method, xr.DataArray) else method
    name = name if isinstance(name, str) else "curve_depth"
    depth = frame.label(depths_of(frame, method, data=True), name, {}).compute()
    draw = partial(_rainbow, frame.grid[0], cmap, colorbar)
    return facets(draw, frame.source, depth, ax, col, col_wrap)


@needs_one_variable
def boxplot(
    data: xr.DataArray,
    dim: Dims,
    *,
    sample: Dims | None = None,
    reference: xr.DataArray | None = None,
    component: Hashable | None = None,
    col: Hashable | None = None,
    col_wrap: int | None = None,
    ax: Any = None,
    **options: Any,
) -> Drawing:
    """Draw the functional boxplot: deepest curve, central region, fences and named outliers.

    A ring marks each outlier's largest excess. With gaps, the region is paler where less of the
    sample is observed, and a strip below shows that share. Maps, with two dimensions in ``dim``,
    get a panel each for the deepest map, the edges and width of the central region, and the worst
    outliers. Chunked data is computed.

    Parameters
    ----------
    {shared}
    component : str, optional
        The dimension that holds the components of joint curves. Each gets a panel.
    col, col_wrap, ax
        As in ``rainbow``. Maps need several axes, and take no ``col``.
    **options
        Passed to ``xdepth.boxplot``: ``factor``, ``fraction``, ``method``, ``weights`` and so on.

    Returns
    -------
    Drawing
        The ``figure``, ``ax``, ``artists`` by role, and the detector's Dataset as ``result``.

    References
    ----------
    Sun and Genton (2011); Elías, Jiménez, Paganoni and Sangalli (2022), Figure 4;
    Genton, Johnson, Potter, Stenchikov and Sun (2014) for maps.

    Examples
    --------
    >>> da = xr.DataArray(np.random.default_rng(0).normal(size=(30, 9)), dims=("curve", "t"))
    >>> da[7] += 9
    >>> [line.get_label() for line in da.depth.plot.boxplot("t").artists["outliers"]]
    ['curve 7']
    """
    if component is not None and col not in (None, component):
        raise ValueError(f"The components take the panels, so select one label of {col!r}.")
    col = col if component is None else component
    sample, data = panel_sample(data, dim, col, sample, reference), numeric(data).compute()
    frame = Frame.of(locals())
    require_panels(frame, col)
    if len(frame.grid) > 2 or (len(frame.grid) == 2 and col is not None):
        raise ValueError("boxplot draws curves, or maps without col= or component=. Select first.")
    box = detect.boxplot(
        data, dim, sample=sample, reference=reference, component=component, **options
    ).compute()
    if len(frame.grid) == 2:
        return surface_boxplot(frame, box, ax, col_wrap)
    seen = frame.baseline.notnull() & (frame.baseline != NETCDF_FILL)
    ever = seen.any(frame.grid).sum(frame.sample)
    share = (seen.sum(frame.sample) / ever.where(ever > 0)).variable.compute()
    about = {"long_name": "observed share of the sample"}
    box["observed_share"] = share.dims, share.values, about
    return facets(partial(_boxplot, frame.grid[0]), data, box, ax, col, col_wrap)


def _rainbow(
    dim: Hashable, cmap: Any, colorbar: bool, ax: Any, data: xr.DataArray, result: xr.DataArray
) -> dict[str, Any]:
    along, (rows, values) = Abscissa(ax, data, dim), rows_of(data, dim)
    depth = flat(result, rows)
    order = np.argsort(depth, kind="stable")[: np.count_nonzero(~np.isnan(depth))]
    ranked = depth[order]
    # Depths crowd at the top, so colours follow their order and the bar's labels give the values.
    place = np.searchsorted(ranked, depth) + np.searchsorted(ranked, depth, "right") - 1
    colours = pyplot().cm.ScalarMappable(pyplot().Normalize(0, 1), cmap)
    rgba = colours.to_rgba(place / max(2 * len(order) - 2, 1))
    artists = {"curves": draw_curves(ax, along.x, along.arrange(values), rgba, order=order)}
    ax.set_ylabel(axis_label(data))
    if colorbar and len(order):
        name = text(result.name).replace("_", " ")
        bar = artists["colorbar"] = ax.figure.colorbar(colours, ax=ax, label=f"{name}, by rank")
        ticks = np.linspace(0, 1, 5)
        bar.set_ticks(ticks, labels=[f"{value:.3g}" for value in np.quantile(ranked, ticks)])
    return artists


def _boxplot(dim: Hashable, ax: Any, data: xr.DataArray, box: xr.Dataset) -> dict[str, Any]:
    from matplotlib.patches import Patch

    along, (rows, values) = Abscissa(ax, data, dim), rows_of(data, dim)
    x, share = along.x, along.arrange(box["observed_share"])
    lower, upper = along.arrange(box["central_lower"]), along.arrange(box["central_upper"])
    artists: dict[str, Any] = {"central": _shade(ax, x, lower, upper, share)}
    thin = 1 if len(x) < 250 else 0.6
    fences = along.arrange(box["fence_lower"]), along.arrange(box["fence_upper"])
    artists["fences"] = [
        draw_line(ax, x, fence, color="#555555", lw=0.7 * thin, label="fences") for fence in fences
    ]
    typical, label = along.arrange(box["deepest"]), deepest_label(data, box["deepest"])
    artists["deepest"] = draw_line(ax, x, typical, color="k", lw=1.5 * thin, zorder=5, label=label)
    flagged = np.flatnonzero(flat(box["outlier"], rows))
    # All components' panels rank the outliers alike, so that each keeps its colour.
    joint = "component" in box.attrs
    if not joint or "curve_depth" in box:
        key = flat(box["curve_depth"] if joint else -box["excess"], rows)
        flagged = flagged[np.argsort(key[flagged], kind="stable")]
    labels = names(data, rows, flagged[:NAMED])
    odd = along.arrange(values[flagged])
    artists["outliers"] = draw_named(ax, x, odd, labels)
    for line, curve in zip(artists["outliers"], odd[:NAMED], strict=False):
        line.set_linewidth(1.1 * thin)
        beyond = np.nan_to_num(np.fmax(fences[0] - curve, curve - fences[1]), posinf=0)
        if beyond.max() > 0:
            at, colour = beyond.argmax(), line.get_color()
            ax.scatter(x[at], curve[at], 30, "none", edgecolors=colour, zorder=6)
    region = Patch(color=_grey(1.0), label=f"central {100 * box.attrs['fraction']:g}%")
    handles = [artists["deepest"], region, artists["fences"][0], *artists["outliers"]]
    artists["legend"] = legend(ax, handles)
    ax.set_ylabel(axis_label(data))
    _zoom(ax, values, lower, upper)
    if (share < 1).any():
        artists["coverage"] = _strip(ax, x, share)
    return artists


def _zoom(ax: Any, *shown: np.ndarray) -> None:
    """Let fences that lie far from every curve run off the axes."""
    ax.autoscale_view()
    low = min(part.min(initial=np.inf, where=np.isfinite(part)) for part in shown)
    high = max(part.max(initial=-np.inf, where=np.isfinite(part)) for part in shown)
    if high > low and ax.get_autoscaley_on():
        bottom, top = ax.get_ylim()
        ax.set_ylim(max(bottom, low - (high - low) / 4), min(top, high + (high - low) / 4))


def _grey(share: Any) -> Any:
    return pyplot().get_cmap("Greys")(0.12 + 0.4 * np.asarray(share))


def _shade(ax: Any, x: np.ndarray, lower: np.ndarray, upper: np.ndarray, share: np.ndarray) -> Any:
    """The central region: a cell for each step, as dark as the sample is observed there."""
    from matplotlib.collections import PolyCollection

    corners = np.stack([np.c_[x, lower], np.c_[x, upper]], axis=1)
    cells = np.concatenate([corners[:-1], corners[1:, ::-1]], axis=1)
    drawn = ~np.isnan(cells).any(axis=(1, 2))
    colours = _grey((share[:-1] + share[1:])[drawn] / 2)
    region = PolyCollection(cells[drawn], facecolors=colours, edgecolors=colours, linewidths=0.4)
    alone = isolated(lower)
    ax.vlines(x[alone], lower[alone], upper[alone], _grey(share[alone]), zorder=1)
    return ax.add_collection(region)


def _strip(ax: Any, x: np.ndarray, share: np.ndarray) -> Any:
    """Make room under the curves, and draw the observed share there."""
    low, high = ax.get_ylim()
    ax.set_ylim(low - 0.13 * (high - low), high)
    ticks = ax.get_yticks()
    ax.set_yticks(ticks[(ticks >= low + 0.02 * (high - low)) & (ticks <= high)])
    strip = ax.inset_axes([0, 0, 1, 0.1], sharex=ax)
    seen = share > 0
    inside = np.maximum.accumulate(seen) & np.maximum.accumulate(seen[::-1])[::-1]
    strip.fill_between(x, share, where=inside, step="mid", color=_grey(1.0), lw=0)
    strip.set_ylim(0, 1)
    strip.set_yticks([])
    strip.set_ylabel("observed\n0–100%", fontsize=7, rotation=0, ha="right", va="center")
    strip.tick_params(bottom=False, labelbottom=False)
    strip.xaxis.get_offset_text().set_visible(False)
    return strip
