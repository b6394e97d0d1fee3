"""The picture of the default detector: the odd curves, named, in front of the rest."""

from collections.abc import Hashable
from functools import partial
from typing import Any

import numpy as np
import xarray as xr

from .. import detect
from .._frame import Dims, Frame, needs_one_variable
from .._frame.values import numeric
from ._abscissa import Abscissa
from ._facets import Drawing, facets, panel_sample, require_panels
from ._lines import NAMED, draw_curves, draw_named, flat, legend, names, rows_of
from ._maps import departures
from ._style import axis_label

__all__ = ["outliers"]

_PALE = "#CFCFCF"


@needs_one_variable
def outliers(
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
    """Draw the curves that ``outliers`` flags, with their names and kinds, over the others in grey.

    The twelve highest scores are named, in order. Maps, with two dimensions in ``dim``, get a
    panel for the median of the sample and for the five worst outliers' departures from it.
    Chunked data is computed.

    Parameters
    ----------
    {shared}
    component : str, optional
        The dimension that holds the components of joint curves. Each gets a panel.
    col, col_wrap, ax
        As in ``rainbow``. Maps need several axes, and take no ``col``.
    **options
        Passed to ``xdepth.outliers``: ``level`` and ``weights``.

    Returns
    -------
    Drawing
        The ``figure``, ``ax``, ``artists`` by role, and the detector's Dataset as ``result``.

    Examples
    --------
    >>> da = xr.DataArray(np.random.default_rng(0).normal(size=(30, 50)), dims=("curve", "t"))
    >>> da[7] += 9
    >>> [line.get_label() for line in da.depth.plot.outliers("t").artists["outliers"]]
    ['curve 7: magnitude']
    """
    if component is not None and col not in (None, component):
        raise ValueError(f"The components take the panels, so select one label of {col!r}.")
    col = col if component is None else component
    sample, data = panel_sample(data, dim, col, sample, reference), numeric(data).compute()
    roles: dict[str, Any] = {"sample": sample, "reference": reference, "component": component}
    frame = Frame(data, dim, **roles)
    if len(frame.grid) > 2 or (len(frame.grid) == 2 and col is not None):
        raise ValueError("outliers draws curves, or maps without col= or component=. Select first.")
    if len(frame.grid) == 2:
        require_panels(frame, None)
    found = detect.outliers(data, dim, **roles, **options).compute()
    if len(frame.grid) == 2:
        return departures(frame, found, *_worst_first(data, frame.rows, found), ax, col_wrap)
    return facets(partial(_curves, frame.grid[0]), data, found, ax, col, col_wrap)


def _worst_first(data: xr.DataArray, rows: Any, found: xr.Dataset) -> tuple[np.ndarray, list[str]]:
    """The outliers' flat positions, and labels for those that are named."""
    flagged = np.flatnonzero(flat(found["outlier"], rows))
    flagged = flagged[np.argsort(-flat(found["score"], rows)[flagged], kind="stable")]
    named = flagged[:NAMED]
    kinds = flat(found["kind"], rows)[named]
    labels = names(data, rows, named) if rows else ["outlier"] * len(named)
    return flagged, [f"{label}: {kind}" for label, kind in zip(labels, kinds, strict=True)]


def _curves(dim: Hashable, ax: Any, data: xr.DataArray, found: xr.Dataset) -> dict[str, Any]:
    along, (rows, values) = Abscissa(ax, data, dim), rows_of(data, dim)
    values = along.arrange(values)
    flagged, labels = _worst_first(data, rows, found)
    others = np.flatnonzero(~flat(found["outlier"], rows) & ~np.isnan(values).all(axis=1))
    artists = {"curves": draw_curves(ax, along.x, values, _PALE, order=others)}
    artists["outliers"] = draw_named(ax, along.x, values[flagged], labels)
    rest = f"{len(others):,} not flagged" if len(flagged) else f"no outlier in {len(others):,}"
    key = ax.plot([], [], color=_PALE, label=rest)
    artists["legend"] = legend(ax, [*artists["outliers"], *key])
    ax.set_ylabel(axis_label(data))
    return artists
