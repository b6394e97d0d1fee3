"""The prediction band, with the curves that it rests on or that it judges."""

from collections.abc import Hashable
from functools import partial
from typing import Any

import numpy as np
import xarray as xr

from .. import predict
from .._frame import Dims, Frame, needs_one_variable
from .._frame.values import numeric
from ._facets import Col, Drawing, component_panels, facets, panel_sample, per_panel, require_panels
from ._lines import NAMED, legend, names, rows_of
from ._panel import Panel
from ._style import GREY

__all__ = ["prediction_band"]


@needs_one_variable
def prediction_band(
    data: xr.DataArray,
    dim: Hashable,
    *,
    confidence: float = 0.9,
    pointwise: bool = False,
    sample: Dims | None = None,
    reference: xr.DataArray | None = None,
    component: Hashable | None = None,
    col: Col = None,
    col_wrap: int | None = None,
    ax: Any = None,
) -> Drawing:
    """Draw the band that holds a new curve, and the data's curves. Chunked data is computed.

    With a reference, the band is that of the reference, and the curves that leave it are named,
    the furthest first.

    Parameters
    ----------
    {shared}
    dim : str
        The dimension that a curve runs along.
    confidence, pointwise
        As in ``xdepth.prediction_band``.
    component : str, optional
        The dimension that holds the components of a multivariate curve. Each gets a panel.
    col, col_wrap, ax
        As in ``rainbow``.

    Returns
    -------
    Drawing
        ``figure``, ``ax``, ``artists``, and as ``result`` the Dataset of the band.

    Examples
    --------
    >>> days = xr.DataArray(np.random.default_rng(0).normal(size=(50, 24)), dims=("day", "hour"))
    >>> days.depth.plot.prediction_band("hour").artists["band"].get_label()
    '90% of whole curves'
    """
    col = component_panels(col, component)
    sample, data = panel_sample(data, dim, col, sample, reference), numeric(data).compute()
    roles: Any = {"sample": sample, "reference": reference, "component": component}
    frame = Frame(data, dim, **roles, least=1)
    if len(frame.grid) > 1:
        raise ValueError(
            f"This plot draws curves along one dimension, not {frame.grid}. For maps, draw the "
            "lower and upper of depth.prediction_band with xarray."
        )
    require_panels(frame, col)
    options = {"confidence": confidence, "pointwise": pointwise, **roles}
    result = per_panel(col, predict.prediction_band, data, dim, **options)
    return facets(partial(_draw, frame.grid[0]), data, result, ax, col, col_wrap)


def _draw(dim: Hashable, ax: Any, data: xr.DataArray, found: xr.Dataset) -> dict[str, Any]:
    panel = Panel(ax, data, dim)
    rows, values = rows_of(data, dim)
    values, lower, upper = map(panel.arrange, (values, found["lower"], found["upper"]))
    held = "values at each point" if found.attrs["pointwise"] else "whole curves"
    label = f"{100 * found.attrs['confidence']:g}% of {held}"
    band = panel.band(lower, upper, fc="#C9DFF0", lw=0, zorder=0.5, label=label)
    limits = [panel.line(each, color="#6FA8D2", lw=1, zorder=3.5) for each in (lower, upper)]

    judged = "outside" in found
    beyond = np.fmax(lower - values, values - upper)
    furthest = np.fmax.reduce(beyond, axis=1)
    leaving = np.flatnonzero(furthest > 0) if judged else np.empty(0, int)
    leaving = leaving[np.argsort(-furthest[leaving], kind="stable")]
    rest = np.delete(values, leaving, axis=0)
    few = len(values) <= 3
    colour = "black" if few else (GREY, float(np.clip(30 / len(values), 0.35, 0.8)))
    artists, keys = {"band": band, "limits": limits}, [band]
    if len(rest):
        artists["curves"] = panel.curves(rest, colour, width=1.1 if few else 0.5)
        count = f"{len(rest):,} {'inside' if judged else 'curves'}"
        keys += ax.plot([], [], color="black" if few else GREY, lw=1, label=count)
    artists["outside"] = panel.named(values[leaving], names(data, rows, leaving[:NAMED]))
    artists["legend"] = legend(ax, keys + artists["outside"])
    return artists
