"""The picture of the default detector: each finding against what was expected of it."""

import math
from collections.abc import Hashable
from functools import partial
from typing import Any

import numpy as np
import xarray as xr

from .. import detect
from .._frame import Dims, Frame, checks, needs_one_variable
from .._frame.dims import as_dims
from .._frame.values import numeric
from .._frame.vocabulary import Context, Given
from ._facets import (
    Col,
    Drawing,
    column,
    component_panels,
    facets,
    outer_labels,
    panel_baselines,
    panel_sample,
    require_panels,
)
from ._findings import Findings, named_findings
from ._groups import Groups
from ._lines import NAMED, relabelled
from ._maps import departures
from ._results import completed, matching, recorded
from ._style import axes, directions_kept, pyplot

__all__ = ["outliers"]


@needs_one_variable
def outliers(
    data: xr.DataArray,
    dim: Dims,
    *,
    sample: Dims | None = None,
    reference: xr.DataArray | None = None,
    context: Context = "auto",
    given: Given = None,
    neighbours: Hashable | None = None,
    component: Hashable | None = None,
    result: xr.Dataset | None = None,
    label: Hashable | None = None,
    findings: int | None = None,
    col: Col = None,
    col_wrap: int | None = None,
    ax: Any = None,
    **options: Any,
) -> Drawing:
    """Draw what ``outliers`` finds: each curve against its expected one, with the odd stretch.

    The first panel has the sample, or the reference, in grey. It names the twelve highest scores,
    and draws their odd stretches in bold as far as these stay readable. Below it, the worst
    findings get a panel each. Maps, with two dimensions in ``dim``, get a panel for the median of
    the sample, and one for each finding less its expected map. Chunked data is computed.

    Parameters
    ----------
    {shared}
    component : str, optional
        The dimension that holds the components of joint curves. Each gets a panel.
    result : Dataset, optional
        What ``xdepth.outliers`` returned, to draw without judging the curves again. With
        ``detail=True`` in that call, the data may be any selection of its curves. Otherwise the
        expected curves are computed, which takes that call's ``reference`` and ``given``.
    label : str, optional
        A coordinate that names the curves, if their own labels are codes.
    findings : int, optional
        The most findings that get a panel of their own, up to 12; by default six curves or five
        maps. With ``col``, ``component`` or a single ``ax``, none does.
    col, col_wrap
        As in ``rainbow``, but groups, such as weekdays, are judged together, since the detector
        allows for the calendar itself. Maps take no ``col``.
    ax : Axes, or an array of them, optional
        Without ``col``, the axes after the first take the findings.
    **options
        Passed to ``xdepth.outliers``: ``level``, ``weights`` and so on.

    Returns
    -------
    Drawing
        The ``figure``, the first panel as ``ax``, ``artists`` by role, and the detector's Dataset,
        in detail, as ``result``. ``artists["findings"]`` has a dict for each finding's panel.

    Examples
    --------
    >>> da = xr.DataArray(np.random.default_rng(0).normal(size=(30, 50)), dims=("curve", "t"))
    >>> da[7] += 9
    >>> [line.get_label() for line in da.depth.plot.outliers("t").artists["outliers"]]
    ['curve 7: magnitude']
    """
    findings = 7 - len(as_dims(dim)) if findings is None else findings
    findings = min(checks.count(findings, "findings", 0), NAMED)
    col = column(data, dim, component_panels(col, component))
    data = numeric(data).compute()
    roles: dict[str, Any] = {"sample": sample, "reference": reference, "component": component}
    model: dict[str, Any] = {"context": context, "given": given, "neighbours": neighbours}
    if result is None:
        apart = (*as_dims(dim), *(name for name in as_dims(neighbours) if name != col))
        roles["sample"] = panel_sample(data, apart, col, sample, reference)
    else:
        found = completed(result, matching(result, data, "outliers", "kind"), data, roles, model)
        known = (data if reference is None else reference).dims
        roles["sample"] = [name for name in recorded(result, "sample") if name in known] or sample
    frame = Frame(data, dim, **roles, least=1, neighbours=neighbours if result is None else None)
    if len(frame.grid) > 2 or (len(frame.grid) == 2 and col is not None):
        raise ValueError("outliers draws curves, or maps without col= or component=. Select first.")
    if len(frame.grid) == 2:
        require_panels(frame, None)
    if result is None:
        options["detail"] = True
        found = detect.outliers(data, dim, **roles, **model, **options).compute()
    elif options:
        raise ValueError(f"result= is drawn as it is, so {list(options)} would have no effect.")
    data = relabelled(data, label)
    if len(frame.grid) == 2:
        flagged, labels = named_findings(data, frame.rows, found)
        return departures(frame, found, flagged, labels, findings, ax, col_wrap)
    if col is not None:
        grouped = isinstance(col, Groups)
        baselines = [frame.baseline] * len(col.labels) if grouped else panel_baselines(col, frame)
        return facets(partial(_panel, frame), data, found, ax, col, col_wrap, baselines)

    shown = Findings(frame, data, found, frame.baseline)
    count = min(len(shown.labels), findings if ax is None else np.size(ax) - 1)
    if own := ax is None:
        count *= len(shown.labels) > 1  # A lone finding has the first panel to itself.
        ax = _figure(shown, count, col_wrap)
    first, *others = np.ravel(ax)[: count + 1]
    details = [shown.alone(each, k) for k, each in enumerate(others)]
    if own and others:
        outer_labels(others)
        for each in others:
            pyplot().setp([each.xaxis.label, each.yaxis.label], size="small")
    with directions_kept(first):
        artists = shown.together(first, details[0] if details else {}) | {"findings": details}
    return Drawing(first.figure, first, artists, found)


def _panel(frame: Frame, ax: Any, *parts: Any) -> dict[str, Any]:
    return Findings(frame, *parts).together(ax, {})


def _figure(shown: Findings, count: int, col_wrap: int | None) -> list[Any]:
    """A wide panel above ``count`` small ones. Fixed margins draw twice as fast as a layout."""
    plt = pyplot()
    if not count:
        return [axes()]
    across = min(count, checks.count(col_wrap or (2 if count == 4 else 3), "col_wrap"))
    down, em = math.ceil(count / across), plt.rcParams["font.size"] / 72
    row, gap = (20 * em, 8.5 * em) if shown.upright else (13 * em, 5.5 * em)
    lower = 26.5 * em + gap
    width, height = max(72, 24 * across) * em, lower + down * (row + gap)
    figure = plt.figure(figsize=(width, height), layout="none")
    key = (6 + 0.5 * max(22, *map(len, shown.labels))) * em
    left, right = 7.5 * em / width, 1 - 2 * em / width
    box = {"bottom": 1 - 26 * em / height, "top": 1 - 3 * em / height}
    above = figure.add_gridspec(left=left, right=max(1 - key / width, 0.5), **box)
    box = {"bottom": (gap - em) / height, "top": 1 - (lower + 2 * em) / height, "hspace": gap / row}
    below = figure.add_gridspec(down, across, left=left, right=right, wspace=0.3, **box)
    return [figure.add_subplot(place) for place in (above[0], *(below[k] for k in range(count)))]
