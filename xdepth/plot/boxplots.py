"""The functional boxplot."""

from collections.abc import Hashable
from functools import partial
from typing import Any

import numpy as np
import xarray as xr

from .. import detect
from .._frame import Dims, Frame, needs_one_variable
from .._frame.values import numeric
from .._kernels.clean import NETCDF_FILL
from ._abscissa import spanned
from ._facets import (
    Col,
    Drawing,
    column,
    component_panels,
    facets,
    panel_baselines,
    panel_sample,
    per_panel,
    require_panels,
)
from ._lines import NAMED, flat, isolated, joined, key, legend, names, rows_of, worst_first
from ._maps import deepest_label, surface_boxplot
from ._panel import Panel
from ._style import pyplot

__all__ = ["boxplot"]

_OTHERS = "#DCE8F2"


@needs_one_variable
def boxplot(
    data: xr.DataArray,
    dim: Dims,
    *,
    sample: Dims | None = None,
    reference: xr.DataArray | None = None,
    component: Hashable | None = None,
    col: Col = None,
    col_wrap: int | None = None,
    ax: Any = None,
    **options: Any,
) -> Drawing:
    """Draw the functional boxplot: deepest curve, central region, range, fences and outliers.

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
    col = column(data, dim, component_panels(col, component))
    sample, data = panel_sample(data, dim, col, sample, reference), numeric(data).compute()
    frame = Frame.of(locals())
    require_panels(frame, col)
    if len(frame.grid) > 2 or (len(frame.grid) == 2 and col is not None):
        raise ValueError("boxplot draws curves, or maps without col= or component=. Select first.")
    roles: dict[str, Any] = {"sample": sample, "reference": reference, "component": component}
    if len(frame.grid) == 2:
        box = detect.boxplot(data, dim, **roles, **options).compute()
        return surface_boxplot(frame, box, ax, col_wrap)
    box = per_panel(col, _box, data, dim, **roles, **options)
    shared: list[Any] | None = [] if ax is None and col is not None else None
    draw, size = partial(_boxplot, frame.grid[0], shared), None if col is None else (4.4, 3.2)
    drawing = facets(draw, data, box, ax, col, col_wrap, panel_baselines(col, frame), size=size)
    if shared:
        style = {"ncols": len(shared), "fontsize": 8, "frameon": False}
        drawing.figure.legend(handles=shared, loc="outside lower center", **style)
    return drawing


def _box(data: xr.DataArray, dim: Dims, **options: Any) -> xr.Dataset:
    frame = Frame.of({"data": data, "dim": dim} | options)
    box = detect.boxplot(data, dim, **options).compute()
    seen = frame.baseline.notnull() & (frame.baseline != NETCDF_FILL)
    ever = seen.any(frame.grid).sum(frame.sample)
    share = (seen.sum(frame.sample) / ever.where(ever > 0)).variable.compute()
    box["observed_share"] = share.dims, share.values, {"long_name": "observed share of the sample"}
    return box


def _boxplot(
    dim: Hashable,
    shared: list[Any] | None,
    ax: Any,
    data: xr.DataArray,
    box: xr.Dataset,
    baseline: xr.DataArray,
) -> dict[str, Any]:
    """One panel. Among several, the keys that they have in common go into ``shared``."""
    from matplotlib.patches import Patch

    panel, (rows, values) = Panel(ax, data, dim), rows_of(data, dim)
    x, share = panel.x, panel.arrange(box["observed_share"])
    edges = panel.arrange(
        [box[f"{a}_{b}"] for a in ("central", "fence") for b in ("lower", "upper")]
    )
    if (share < 1).any():
        share, edges = _across_steps(x, panel.arrange(rows_of(baseline, dim)[1]), share, edges)
    lower, upper, *fences = edges
    artists: dict[str, Any] = {"central": _shade(panel, lower, upper, share)}
    thin = 1 if len(x) < 250 else 0.6
    artists["fences"] = [
        panel.line(fence, color="#777777", lw=0.7 * thin**2, label="fences") for fence in fences
    ]
    typical, label = panel.arrange(box["deepest"]), deepest_label(data, box["deepest"])
    artists["deepest"] = panel.line(typical, color="k", lw=1.5 * thin, zorder=5, label=label)
    flagged = np.flatnonzero(flat(box["outlier"], rows))
    artists["others"] = _others(panel, data, rows, values, flagged)
    # All components' panels rank the outliers alike, so that each keeps its colour.
    joint = "component" in box.attrs
    if not joint or "curve_depth" in box:
        oddness = flat(-box["curve_depth"] if joint else box["excess"], rows)
        flagged = worst_first(flat(box["outlier"], rows), oddness)
    odd = panel.arrange(values[flagged])
    artists["outliers"] = panel.named(odd, names(data, rows, flagged[:NAMED]))
    for line, curve in zip(artists["outliers"], odd[:NAMED], strict=False):
        line.set_linewidth(1.1 * thin)
        beyond = np.nan_to_num(np.fmax(fences[0] - curve, curve - fences[1]), posinf=0)
        if beyond.max() > 0:
            at = beyond.argmax()
            ax.plot(*panel.xy(x[at], curve[at]), "o", mfc="none", mec=line.get_color(), zorder=6)
    region = Patch(color=_grey(1.0), label=f"central {100 * box.attrs['fraction']:g}%")
    handles = [artists["deepest"], region, *artists["others"], artists["fences"][0]]
    if shared is not None:
        others = Patch(color=_OTHERS, label="not flagged")
        shared[:] = key("deepest", color="k"), region, others, artists["fences"][0]
        ax.annotate(label, (0.01, 0.99), xycoords="axes fraction", va="top", size=7, zorder=7)
        handles = [each for each in artists["others"] if hasattr(each, "get_xydata")]
    handles += artists["outliers"]
    artists["legend"] = legend(ax, handles) if handles else None
    _zoom(panel, fences, values, lower, upper)
    if np.mean(share < 0.95) > 0.01:  # Not for a leap day, or a few stray gaps.
        artists["coverage"] = _strip(panel, share)
    return artists


def _others(
    panel: Panel, data: xr.DataArray, rows: Any, values: np.ndarray, flagged: np.ndarray
) -> list[Any]:
    """The range of the curves that are no outliers; or these themselves, if they are few."""
    rest = np.setdiff1d(np.flatnonzero(~np.isnan(values).all(axis=1)), flagged)
    curves = panel.arrange(values[rest])
    if len(rest) < 3:
        style = {"color": "#00558C", "lw": 1.4, "zorder": 4}
        return [
            panel.line(curve, ls=dashes, label=f"{name}: not flagged", **style)
            for curve, name, dashes in zip(
                curves, names(data, rows, rest), ("-", "--"), strict=False
            )
        ]
    curves = joined(panel.x, curves)
    edges = np.fmin.reduce(curves), np.fmax.reduce(curves)
    return [panel.band(*edges, fc=_OTHERS, zorder=0.5, label=f"{len(rest):,} not flagged")]


def _across_steps(
    x: np.ndarray, sample: np.ndarray, share: np.ndarray, edges: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The share and the edges (lower, upper, lower, upper) where some curves have a coarser step.

    Between its points, the edges would come from the few other curves alone, and show teeth.
    """
    seen = ~np.isnan(sample)
    skipped = (~np.isnan(joined(x, sample)) & ~seen).sum(axis=0)
    if not skipped.any():
        return share, edges
    share = (seen.sum(axis=0) + skipped) / seen.any(axis=1).sum()
    if (common := skipped <= 0.1 * seen.sum(axis=0)).any():
        lines = np.array([np.interp(x, x[common], edge[common], np.nan, np.nan) for edge in edges])
        outwards = np.array([[-1], [1], [-1], [1]])
        edges = outwards * np.fmax(outwards * edges, outwards * lines)
    return share, edges


def _zoom(panel: Panel, fences: Any, *shown: np.ndarray) -> None:
    """Let fences that lie far from every curve run off the axes."""
    panel.ax.autoscale_view()
    low = min(part.min(initial=np.inf, where=np.isfinite(part)) for part in shown)
    high = max(part.max(initial=-np.inf, where=np.isfinite(part)) for part in shown)
    name = panel.value_axis.axis_name
    if high > low and getattr(panel.ax, f"get_autoscale{name}_on")():
        bottom, top = sorted(panel.value_axis.get_view_interval())
        # A fence is shown whole or hardly at all: scraps of it would pass for curves.
        beyond = np.array([low - fences[0], fences[1] - high]) / (high - low)
        room = np.where(np.mean(beyond > 0.6, axis=1) < 0.1, 0.6, 0.05)
        bounds = max(bottom, low - room[0] * (high - low)), min(top, high + room[1] * (high - low))
        panel.ax.set(**{f"{name}bound": bounds, f"autoscale{name}_on": False})


def _grey(share: Any) -> Any:
    return pyplot().get_cmap("Greys")(0.12 + 0.4 * np.asarray(share))


def _shade(panel: Panel, lower: np.ndarray, upper: np.ndarray, share: np.ndarray) -> Any:
    """The central region: a cell for each step, as dark as the sample is observed there."""
    from matplotlib.collections import PolyCollection

    x, ax = panel.x, panel.ax
    corners = np.stack([np.c_[panel.xy(x, lower)], np.c_[panel.xy(x, upper)]], axis=1)
    cells = np.concatenate([corners[:-1], corners[1:, ::-1]], axis=1)
    drawn = ~np.isnan(cells).any(axis=(1, 2))
    colours = _grey((share[:-1] + share[1:])[drawn] / 2)
    region = PolyCollection(cells[drawn], facecolors=colours, edgecolors=colours, linewidths=0.8)
    alone, bars = isolated(lower), ax.hlines if panel.upright else ax.vlines
    bars(x[alone], lower[alone], upper[alone], _grey(share[alone]), zorder=1)
    return ax.add_collection(region)


def _strip(panel: Panel, share: np.ndarray) -> Any:
    """Make room at the start of the value axis, and draw the observed share there."""
    from ._ticks import AboveStrip

    ax, (along, across) = panel.ax, panel.xy("x", "y")
    start, stop = panel.value_axis.get_view_interval()
    ax.set(**{f"{across}lim": (start - 0.13 * (stop - start), stop)})
    if panel.value_axis.get_scale() == "linear":
        panel.value_axis.set_major_locator(AboveStrip())
    strip = ax.inset_axes([0, 0, *panel.xy(1, 0.1)], **{f"share{along}": ax})
    strip.margins(*ax.margins())
    fill = strip.fill_betweenx if panel.upright else strip.fill_between
    fill(panel.x, share, where=spanned(share > 0), step="mid", color=_grey(1.0), lw=0)
    strip.set(**{f"{across}lim": (0, 1), f"{across}ticks": []})
    place = {"va": "top"} if panel.upright else {"rotation": 0, "ha": "right", "va": "center"}
    getattr(strip, f"set_{across}label")("observed\n0–100%", fontsize=7, **place)
    getattr(strip, f"{along}axis").set_visible(False)
    return strip
