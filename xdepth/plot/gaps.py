"""Curves with their gaps filled, and how far off that may be."""

from collections.abc import Hashable
from typing import Any

import numpy as np
import xarray as xr

from .. import predict
from .._frame import Dims, Frame, needs_one_variable
from .._frame.dims import as_dims
from .._frame.values import numeric
from .._frame.vocabulary import Context, Given
from ._facets import MOST, Drawing, panels
from ._lines import full_names, legend, rows_of
from ._panel import Panel
from ._style import COLOURS, directions_kept

__all__ = ["fill"]

#: Unless curves are selected, those with the most missing values are drawn.
_DRAWN = 6


@needs_one_variable
def fill(
    data: xr.DataArray,
    dim: Hashable,
    *,
    select: dict[Hashable, Any] | None = None,
    confidence: float = 0.9,
    pointwise: bool = False,
    context: Context = "auto",
    given: Given = None,
    neighbours: Hashable | None = None,
    sample: Dims | None = None,
    reference: xr.DataArray | None = None,
    component: Hashable | None = None,
    col_wrap: int | None = None,
    ax: Any = None,
) -> Drawing:
    """Draw curves with gaps, a panel each: what is observed, the prediction and its band.

    Chunked data is computed.

    Parameters
    ----------
    {shared}
    dim : str
        The dimension that a curve runs along.
    select : dict, optional
        The curves to draw, as for ``sel``. All curves inform them. By default the six with the
        most filled values are drawn, counting at most two for each observed one.
    confidence, pointwise
        As in ``xdepth.fill_band``.
    component : str, optional
        The dimension that holds the components of a multivariate curve. Each gets a panel.
    col_wrap : int, optional
        The number of panels in a row.
    ax : Axes or array of Axes, optional
        Where to draw. Without ``select``, as many curves are drawn as there are axes.

    Returns
    -------
    Drawing
        ``figure``, ``ax``, ``artists``, and as ``result`` the Dataset of ``fill_band``. With
        several panels, ``ax`` and ``artists`` have an entry for each.

    Examples
    --------
    >>> walks = np.random.default_rng(0).normal(size=(50, 24)).cumsum(axis=1)
    >>> days = xr.DataArray(walks, dims=("day", "hour"))
    >>> days[-1, 10:] = np.nan
    >>> days.depth.plot.fill("hour").artists["band"].get_label()
    '90% band for all missing values'
    """
    data = numeric(data).compute()
    roles: Any = {"sample": sample, "reference": reference, "component": component}
    if len(grid := Frame(data, dim, **roles).grid) > 1:
        raise ValueError(
            f"This plot draws curves along one dimension, not {as_dims(dim)}. For maps, draw the "
            "result of depth.fill_band with xarray."
        )
    options: Any = {"context": context, "given": given, "neighbours": neighbours, **roles}
    result = predict.fill_band(data, dim, confidence=confidence, pointwise=pointwise, **options)
    result = result.compute()
    data, found = data.sel(select), result.sel(select)
    rows, values = rows_of(data, grid[0])
    estimates = np.stack([rows_of(found[k], grid[0])[1] for k in ("filled", "lower", "upper")], 1)
    chosen = np.arange(len(values))
    if select is None:
        chosen = _most_filled(values, estimates[:, 0], _DRAWN if ax is None else np.size(ax))
    if not 0 < len(chosen) <= MOST:
        raise ValueError(f"select gives {len(chosen)} curves, and 1 to {MOST} can be drawn.")

    held = "each missing value" if pointwise else "all missing values"
    label = f"{100 * confidence:g}% band for {held}"
    size = (7.5, 4.0) if len(chosen) == 1 else (5.2, 3.4)
    row, artists = panels(ax, len(chosen), col_wrap, size), []
    for own, k, title in zip(row, chosen, full_names(data, rows, chosen), strict=True):
        with directions_kept(own):
            artists.append(_draw(Panel(own, data, grid[0]), values[k], estimates[k], label))
        own.set_title(title)
    corner = int(np.argmax([own.get_position().x1 + own.get_position().y1 for own in row]))
    artists[corner]["legend"] = legend(row[corner], list(artists[corner].values()))
    if len(row) == 1:
        return Drawing(row[0].figure, row[0], artists[0], result)
    return Drawing(row[0].figure, row, artists, result)


def _most_filled(values: np.ndarray, filled: np.ndarray, count: int) -> np.ndarray:
    """Their positions in order, or the first curve if nothing is filled."""
    gaps = np.isnan(values)
    counts = (gaps & ~np.isnan(filled)).sum(1)
    order = np.lexsort([-counts, -np.minimum(counts, 2 * (~gaps).sum(1))])
    return np.sort(order[: np.clip(np.count_nonzero(counts), 1, count)])


def _draw(panel: Panel, values: np.ndarray, estimates: np.ndarray, label: str) -> dict[str, Any]:
    values, estimates = panel.arrange(values), panel.arrange(estimates)
    # The prediction starts from the observed values beside it.
    gaps = np.pad(np.isnan(values) & ~np.isnan(estimates[0]), 1)
    filled, lower, upper = np.where(gaps[:-2] | gaps[1:-1] | gaps[2:], estimates, np.nan)
    return {
        "observed": panel.line(values, color="black", lw=1.1, zorder=3, label="observed"),
        "filled": panel.line(filled, color=COLOURS[1], lw=1.4, zorder=2, label="predicted"),
        "band": panel.band(lower, upper, fc="#C9DFF0", zorder=0.5, label=label),
    }
