"""The Hill plot."""

from typing import Any, Literal

import numpy as np
import xarray as xr

from .. import depths
from .._frame import Dims, Phi, Weights, needs_one_variable
from ._facets import Col, Drawing, column, facets, panel_sample, per_panel
from ._lines import legend, names
from ._style import COLOURS, GREY

__all__ = ["hill"]


@needs_one_variable
def hill(
    data: xr.DataArray,
    dim: Dims | None = None,
    *,
    side: Literal["both", "low", "high"] = "both",
    center: float | Literal["median"] | None = None,
    sample: Dims | None = None,
    weights: Weights = None,
    phi: Phi = None,
    min_coverage: float | None = None,
    ax: Any = None,
    col: Col = None,
    col_wrap: int | None = None,
) -> Drawing:
    """Plot Hill's estimate against the number κ of tail points, to choose ``tail=``.

    A good κ lies where the line is level. A dot marks the automatic choice. A single problem
    gets an approximate 95% band; several get a line each. Chunked data is computed.

    Parameters
    ----------
    dim : str or sequence of str, optional
        As in ``xdepth.hill``: leave it out for plain numbers.
    side, center
        As in ``xdepth.hill``.
    {shared}
    ax : Axes, optional
        Where to draw; by default a new figure.
    col : str, optional
        Draw a panel for each label of this dimension, ``col_wrap`` of them to a row.
    col_wrap : int, optional

    Returns
    -------
    Drawing
        The figure, the axes, the artists and the result of ``xdepth.hill``.

    Examples
    --------
    >>> xdepth.datasets.brown_resnick(200, 20).depth.plot.hill("t").ax.get_xlabel()
    'number of tail points κ'
    """
    options: dict[str, Any] = {"weights": weights, "phi": phi, "min_coverage": min_coverage}
    col = column(data, dim, col)
    sample = panel_sample(data, dim, col, sample, None)
    result = per_panel(
        col, depths.hill, data, dim, side=side, center=center, sample=sample, **options
    )
    return facets(_draw, data, result, ax, col, col_wrap)


def _draw(ax: Any, data: xr.DataArray, result: xr.Dataset) -> dict[str, Any]:
    problems = result.auto_kappa
    few, lines = problems.size <= len(COLOURS), []
    labels = names(problems, problems.dims, range(problems.size)) if problems.dims else [""]
    for number, at in enumerate(np.ndindex(problems.shape)):
        where = dict(zip(problems.dims, at, strict=True))
        style = (
            {"color": COLOURS[(number + 1) % len(COLOURS)], "label": labels[number]}
            if few
            else {"color": GREY}
        )
        lines += ax.plot(result.kappa, result.gamma.isel(where), **style)
    label = "automatic κ" + (f" = {problems.item()}" if problems.size == 1 else "")
    dots = ax.scatter(problems, result.auto_gamma, color="black", zorder=3, label=label)
    artists = {"estimates": lines, "automatic": dots}
    if problems.size == 1:
        gamma = result.gamma.values.ravel()
        fitted = result.gamma.attrs.get("center") is None
        error = 1.96 * (1 + gamma.clip(0) if fitted else gamma) / np.sqrt(result.kappa.values)
        artists["band"] = ax.fill_between(
            result.kappa,
            gamma - error,
            gamma + error,
            color=COLOURS[1],
            alpha=0.2,
            label="95% band",
        )
    # The first few estimates are mostly noise, and must not set the scale.
    shown = result.gamma.isel(kappa=slice(min(9, result.sizes["kappa"] // 4), None)).fillna(0)
    limits = 1.3 * min(float(shown.min()), 0) - 0.1, 1.3 * max(float(shown.max()), 0) + 0.1
    ax.set(xlabel="number of tail points κ", ylabel="Hill estimate of γ", ylim=limits)
    legend(ax, ax.get_legend_handles_labels()[0])
    return artists
