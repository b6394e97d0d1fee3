"""Each curve as a point: the outliergram and the magnitude-shape plot."""

from collections.abc import Hashable
from functools import partial
from typing import Any

import numpy as np
import xarray as xr

from .. import detect
from .._frame import Dims, Frame, needs_one_variable
from .._frame.dims import as_dims
from .._kernels.geometry.mcd import mcd
from ._facets import Col, Drawing, column, facets, panel_sample, per_panel, require_panels
from ._lines import NAMED, flat, legend, name_points, names, worst_first
from ._style import COLOURS, CROWD, GREY

__all__ = ["magnitude_shape", "outliergram"]


@needs_one_variable
def outliergram(
    data: xr.DataArray,
    dim: Dims,
    *,
    sample: Dims | None = None,
    reference: xr.DataArray | None = None,
    col: Col = None,
    col_wrap: int | None = None,
    ax: Any = None,
    **options: Any,
) -> Drawing:
    """Draw the outliergram: curves of odd shape fall far below the parabola.

    The axes are the epigraph index and the band depth in their mid-rank forms, which keep the
    parabola with ties and gaps. A curve that only the second stage flags is also shown where its
    shift takes it. A hollow point is a fragment that is beyond the limit but within its own wider
    one. Chunked data is computed.

    Parameters
    ----------
    {shared}
    col, col_wrap, ax
        As in ``rainbow``.
    **options
        Passed to ``xdepth.outliergram``: ``factor``, ``weights`` and so on.

    Returns
    -------
    Drawing
        The ``figure``, ``ax``, ``artists`` by role, and the detector's Dataset as ``result``.

    Examples
    --------
    >>> x = np.arange(12.0)[:, None] + np.zeros(20)
    >>> x[5] = np.linspace(-1, 12, 20)
    >>> drawn = xr.DataArray(x, dims=("curve", "t")).depth.plot.outliergram("t")
    >>> [note.get_text() for note in drawn.artists["names"]]
    ['curve 5']
    """
    if options.get("component") is not None:
        raise ValueError("An outliergram shows one component. Use col= for a panel of each.")
    col = column(data, dim, col)
    sample = panel_sample(data, dim, col, sample, reference)
    require_panels(Frame(data, dim, sample=sample, reference=reference), col)
    found = per_panel(
        col, detect.outliergram, data, dim, sample=sample, reference=reference, **options
    )
    return facets(_outliergram, data, found, ax, col, col_wrap)


@needs_one_variable
def magnitude_shape(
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
    """Draw the magnitude-shape plot: odd levels lie to the sides, and odd shapes high up.

    For joint curves the horizontal axis is the length of the mean outlyingness. Otherwise, and
    without a reference, an ellipse shows the cutoff. A hollow point is a fragment that is beyond
    the cutoff but within its own wider one. Chunked data is computed.

    Parameters
    ----------
    {shared}
    col, col_wrap, ax
        As in ``rainbow``.
    **options
        Passed to ``xdepth.magnitude_shape``: ``cutoff``, ``weights`` and so on.

    Returns
    -------
    Drawing
        The ``figure``, ``ax``, ``artists`` by role, and the detector's Dataset as ``result``.

    Examples
    --------
    >>> x = np.random.default_rng(0).normal(size=(40, 30))
    >>> x[5] += 4
    >>> drawn = xr.DataArray(x, dims=("curve", "t")).depth.plot.magnitude_shape("t")
    >>> [note.get_text() for note in drawn.artists["names"]]
    ['curve 5']
    """
    along = dim if component is None else (*as_dims(dim), component)
    col = column(data, along, col)
    sample = panel_sample(data, along, col, sample, reference)
    roles: dict[str, Any] = {"sample": sample, "reference": reference, "component": component}
    frame = Frame(data, dim, joint=True, **roles)
    require_panels(frame, col)
    found = per_panel(col, detect.magnitude_shape, data, dim, **roles, **options)
    own = component is None and reference is None and col not in frame.sample
    return facets(partial(_magnitude_shape, component, own), data, found, ax, col, col_wrap)


def _outliergram(ax: Any, data: xr.DataArray, found: xr.Dataset) -> dict[str, Any]:
    values = partial(_column, found)
    x, grid = values("mean_rank"), np.linspace(0, 1, 201)
    y, limit = 2 * x * (1 - x) - values("distance"), float(found["limit"])
    parabola = 2 * grid * (1 - grid)
    artists = {
        "parabola": ax.plot(grid, parabola, color="k", lw=1, label="constant rank")[0],
        "limit": ax.plot(grid, parabola - limit, color="k", lw=1, ls=":", label="limit")[0],
    }
    moved = values("shifted")
    if moved.any():
        to = values("shifted_mean_rank")[moved]
        down = 2 * to * (1 - to) - values("shifted_distance")[moved]
        ax.plot([x[moved], to], [y[moved], down], color=COLOURS[0], lw=0.4, alpha=0.6)
        artists["shifted"] = ax.scatter(to, down, 18, COLOURS[0], marker="x", lw=1, label="shifted")
    ax.set(xlim=(-0.03, 1.03), ylim=(-0.015, 0.53))
    ax.set(xlabel="modified epigraph index", ylabel="modified band depth")
    severity = np.fmax(values("distance"), values("shifted_distance"))
    artists |= _points(ax, data, found, x, y, severity, values("distance") > limit)
    artists["legend"] = ax.legend(fontsize=7, frameon=False, loc="upper right")
    return artists


def _magnitude_shape(
    component: Hashable | None, own: bool, ax: Any, data: xr.DataArray, found: xr.Dataset
) -> dict[str, Any]:
    values, label = partial(_column, found), "mean outlyingness (magnitude)"
    if component is None:
        x = values("mean_outlyingness")
    else:
        square = (found["mean_outlyingness"] ** 2).sum([component], skipna=False)
        x, label = np.sqrt(flat(square, found["outlier"].dims)), f"length of the {label}"
    y, cutoff = values("var_outlyingness"), float(found["cutoff"])
    ax.set(xlabel=label, ylabel="variance of outlyingness (shape)")
    artists = {}
    if own and cutoff > 0:
        fit, angle = mcd(np.c_[x, y]), np.linspace(0, 2 * np.pi, 361)
        variances, directions = np.linalg.eigh(fit.covariance)
        radii = np.sqrt(cutoff * np.maximum(variances, 0))
        ring = fit.location + (np.c_[np.cos(angle), np.sin(angle)] * radii) @ directions.T
        ring[ring[:, 1] < 0] = np.nan
        artists["limit"] = ax.plot(*ring.T, color="k", lw=1, ls=":", label="cutoff")[0]
    artists |= _points(ax, data, found, x, y, values("distance"), values("distance") > cutoff)
    artists["legend"] = legend(ax, ax.get_legend_handles_labels()[0])
    return artists


def _column(found: xr.Dataset, name: str) -> np.ndarray:
    return flat(found[name], found["outlier"].dims)


def _points(
    ax: Any,
    data: xr.DataArray,
    found: xr.Dataset,
    x: np.ndarray,
    y: np.ndarray,
    severity: np.ndarray,
    beyond: np.ndarray,
) -> dict[str, Any]:
    """Ordinary curves, excused fragments, and outliers, of which the worst are named."""
    outlier, size = _column(found, "outlier"), 14 if len(x) < 2000 else 4
    excused = beyond & ~outlier
    plain = ~outlier & ~excused
    dots = ax.scatter(
        x[plain], y[plain], size, GREY, lw=0, label="curves", rasterized=len(x) > CROWD
    )
    artists = {"points": dots}
    if excused.any():
        style = {"facecolors": "none", "edgecolors": GREY, "lw": 0.7, "label": "fragments"}
        artists["fragments"] = ax.scatter(x[excused], y[excused], size, **style)
    worst = worst_first(outlier, severity)
    label = f"outliers ({len(worst):,})"
    artists["outliers"] = ax.scatter(x[worst], y[worst], 1.6 * size, COLOURS[0], lw=0, label=label)
    worst = worst[:NAMED]
    ax.margins(0.08)
    artists["names"] = name_points(
        ax, x[worst], y[worst], names(data, found["outlier"].dims, worst)
    )
    return artists
