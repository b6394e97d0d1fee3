"""Plots of the tests and charts: control charts, scale curves and envelopes."""

from collections.abc import Hashable
from functools import partial
from typing import Any

import numpy as np
import xarray as xr

from .. import inference
from .._frame import Dims, needs_one_variable
from .._frame.dims import as_dims
from .._frame.values import numeric
from ._abscissa import Abscissa
from ._facets import Col, Drawing, column, facets, panel_sample, per_panel
from ._lines import legend, names, rows_of
from ._panel import Panel
from ._style import COLOURS, axis_label, text

__all__ = ["control_chart", "envelope_test", "scale_curve"]


@needs_one_variable
def control_chart(
    data: xr.DataArray,
    dim: Dims,
    *,
    reference: xr.DataArray,
    sample: Dims | None = None,
    ax: Any = None,
    col: Col = None,
    col_wrap: int | None = None,
    **options: Any,
) -> Drawing:
    """Draw a control chart with its limit and its signals. Chunked data is computed.

    Parameters
    ----------
    {shared}
    ax, col, col_wrap : optional
        The axes to draw on; a dimension with a panel for each label; the panels in a row.
    **options
        ``chart``, ``level``, ``method`` and the other keywords of ``xdepth.control_chart``.

    Returns
    -------
    Drawing
        ``figure``, ``ax``, ``artists``, and as ``result`` the Dataset of ``xdepth.control_chart``.

    Examples
    --------
    >>> cloud = xdepth.datasets.point_cloud("normal", 120)
    >>> options = {"reference": cloud[:100], "method": "halfspace"}
    >>> drawn = cloud[100:].depth.plot.control_chart("axis", **options)
    >>> drawn.ax.get_ylabel()
    'depth rank'
    """
    col = column(data, dim, col)
    sample = _sample(data, dim, col, sample, reference, options)
    result = per_panel(
        col, inference.control_chart, data, dim, reference=reference, sample=sample, **options
    )
    along = _one_dimension(result["statistic"], col)
    return facets(partial(_draw_chart, along), data, result, ax, col, col_wrap)


@needs_one_variable
def scale_curve(
    data: xr.DataArray,
    dim: Dims,
    *,
    sample: Dims | None = None,
    ax: Any = None,
    col: Col = None,
    col_wrap: int | None = None,
    **options: Any,
) -> Drawing:
    """Draw a scale curve for each group or independent problem. Chunked data is computed.

    Parameters
    ----------
    {shared}
    ax, col, col_wrap : optional
        The axes to draw on; a dimension with a panel for each label; the panels in a row.
    **options
        ``group``, ``method`` and the other keywords of ``xdepth.scale_curve``.

    Returns
    -------
    Drawing
        ``figure``, ``ax``, ``artists``, and as ``result`` the DataArray of ``xdepth.scale_curve``.

    Examples
    --------
    >>> cloud = xdepth.datasets.point_cloud("normal", 100)
    >>> drawn = cloud.depth.plot.scale_curve("axis", method="halfspace", group=cloud.point < 50)
    >>> len(drawn.artists["curves"])
    2
    """
    col = column(data, dim, col)
    sample = _sample(data, dim, col, sample, None, options)
    result = per_panel(col, inference.scale_curve, data, dim, sample=sample, **options)
    return facets(_draw_scales, data, result, ax, col, col_wrap)


@needs_one_variable
def envelope_test(
    data: xr.DataArray,
    dim: Hashable,
    *,
    reference: xr.DataArray,
    sample: Dims | None = None,
    ax: Any = None,
    col: Col = None,
    col_wrap: int | None = None,
    **options: Any,
) -> Drawing:
    """Draw a curve in an ensemble's global envelope, and where it leaves. Chunked data is computed.

    Parameters
    ----------
    {shared}
    ax, col, col_wrap : optional
        The axes to draw on; a dimension with a panel for each label; the panels in a row.
    **options
        ``level`` and the other keywords of ``xdepth.envelope_test``.

    Returns
    -------
    Drawing
        ``figure``, ``ax``, ``artists``, and as ``result`` the Dataset of ``xdepth.envelope_test``.

    Examples
    --------
    >>> ensemble = xr.DataArray(np.random.default_rng(0).normal(size=(99, 5)), dims=("run", "t"))
    >>> observed = xr.DataArray([0, 0, 6, 6, 0], dims="t")
    >>> observed.depth.plot.envelope_test("t", reference=ensemble).result.reject.item()
    True
    """
    col = column(data, dim, col)
    sample = _sample(data, dim, col, sample, reference, options)
    result = inference.envelope_test(data, dim, reference=reference, sample=sample, **options)
    along = _one_dimension(data, col)
    return facets(
        partial(_draw_envelope, along), numeric(data), result.compute(), ax, col, col_wrap
    )


def _sample(
    data: xr.DataArray,
    dim: Dims,
    col: Hashable | None,
    sample: Dims | None,
    reference: xr.DataArray | None,
    options: dict[str, Any],
) -> Dims | None:
    component = [name for name in as_dims(options.get("component")) if name != col]
    return panel_sample(data, (*as_dims(dim), *component), col, sample, reference) or None


def _one_dimension(array: xr.DataArray, col: Hashable | None) -> Hashable:
    dims = [name for name in array.dims if name != col]
    if len(dims) != 1:
        raise ValueError(
            f"A panel shows one line, but this one would have the dimensions {dims}. Select "
            "along the others, or name one as col=."
        )
    return dims[0]


def _draw_chart(along: Hashable, ax: Any, _: xr.DataArray, result: xr.Dataset) -> dict[str, Any]:
    axis = Abscissa(ax, result, along)
    values, signal = axis.arrange(result["statistic"]), axis.arrange(result["signal"]) == 1
    ax.set_ylabel(axis_label(result["statistic"]))
    ax.axhline(0 if result.attrs["chart"].lower() == "s" else 0.5, color="#CCCCCC", lw=0.8)
    style = {"color": COLOURS[1], "lw": 0.7, "marker": ".", "ms": 4}
    if len(values) > 1000 and result.attrs["chart"].lower() != "s":  # Lines would fill the axes.
        style |= {"ls": "none", "ms": 2}
    limit = {"color": COLOURS[0], "ls": "--", "lw": 1, "drawstyle": "steps-mid"}
    marks = {"lw": 0, "zorder": 3, "label": f"signals ({signal.sum():,})"}
    artists = {
        "statistic": ax.plot(axis.x, values, **style)[0],
        "limit": ax.plot(axis.x, axis.arrange(result["limit"]), label="limit", **limit)[0],
        "signals": ax.scatter(axis.x[signal], values[signal], 22, COLOURS[0], **marks),
    }
    return artists | {"legend": legend(ax, [artists["limit"], artists["signals"]])}


def _draw_scales(ax: Any, _: xr.DataArray, result: xr.DataArray) -> dict[str, Any]:
    result = result.sortby("fraction")
    rows, values = rows_of(result, "fraction")
    lines = []
    for i, label in enumerate(names(result, rows, range(len(values)))):
        style = {"color": COLOURS[i % 7], "ls": ("-", "--", ":")[i // 7 % 3]}
        lines += ax.plot(result["fraction"], values[i], label=label, **style)
    ax.set(xlabel="central fraction", ylabel=axis_label(result))
    ax.set_ylim(bottom=0)
    if 1 < len(lines) <= 21:
        legend(ax, lines).set_title(text(", ".join(map(str, rows))), {"size": 9})
    return {"curves": lines}


def _draw_envelope(
    along: Hashable, ax: Any, data: xr.DataArray, result: xr.Dataset
) -> dict[str, Any]:
    axis = Panel(ax, data, along)
    curve = axis.arrange(rows_of(data, along)[1][0])
    lower, upper, outside = (axis.arrange(result[name]) for name in ("lower", "upper", "outside"))
    # A one-sided envelope is drawn as far as anything else reaches.
    drawn = np.concatenate([curve, lower, upper])
    drawn = drawn[np.isfinite(drawn)]
    if drawn.size:
        lower, upper = lower.clip(min=drawn.min()), upper.clip(max=drawn.max())
    level, members = float(result["attained_level"]), int(result["members"])
    name = f"{100 * (1 - level):.4g}% global envelope" if members else "no members"
    if level == 0:
        name = (
            f"range of all curves:\n{members} members\ncannot reject below {1 / (members + 1):.1%}"
        )
    verdict = f"{text(data.name or 'curve')}, p = {float(result['pvalue']):.3g}"
    left = outside == 1
    artists = {
        "envelope": axis.band(lower, upper, fc="#C9DFF0", label=name),
        "curve": axis.line(curve, color="black", lw=1, label=verdict),
        "outside": axis.dots(curve, left, 14, COLOURS[0], zorder=3, label="outside"),
    }
    legend(ax, list(artists.values()))
    return artists
