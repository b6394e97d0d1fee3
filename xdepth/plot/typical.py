"""The representative curves, each among those that it stands for."""

from collections.abc import Hashable
from typing import Any

import numpy as np
import xarray as xr

from .. import summaries
from .._frame import Frame, needs_one_variable
from .._frame.values import numeric
from ._facets import MOST, Drawing, outer_labels, panels, same_limits
from ._lines import flat, full_names, relabelled, rows_of
from ._panel import Panel
from ._results import matching, recorded
from ._style import COLOURS, axes, directions_kept

__all__ = ["representatives"]


@needs_one_variable
def representatives(
    data: xr.DataArray,
    dim: Hashable,
    *,
    result: xr.Dataset | None = None,
    label: Hashable | None = None,
    col_wrap: int | None = None,
    ax: Any = None,
    **options: Any,
) -> Drawing:
    """Draw each representative curve over those that it stands for. Chunked data is computed.

    Parameters
    ----------
    {shared}
    dim : str
        The dimension that a curve runs along.
    result : Dataset, optional
        What ``xdepth.representatives`` returned, to draw without choosing again. The data may be
        one of its problems, or one of its components.
    label : str, optional
        A coordinate that names the curves, if their own labels are codes.
    col_wrap : int, optional
        Panels in a row.
    ax : Axes, or an array of them, optional
        One for each representative.
    **options
        Passed to ``xdepth.representatives``: ``n``, ``keep`` and so on.

    Returns
    -------
    Drawing
        The ``figure``, ``ax`` and ``artists`` with an entry for each group, and the Dataset of
        ``xdepth.representatives`` as ``result``.

    Examples
    --------
    >>> da = xr.DataArray([[0, 1], [1, 2], [2, 3], [8, 9]], dims=("day", "hour"))
    >>> da.depth.plot.representatives("hour", n=2).ax[0].get_title()
    'day 1 stands for 3 curves'
    """
    data = numeric(data).compute()
    grid = Frame(data, dim, least=1).grid
    if len(grid) > 1:
        raise ValueError(f"representatives draws curves along one dimension, not {grid}.")
    if result is None:
        result = summaries.representatives(data, dim, **options)
    elif options:
        raise ValueError(f"result= is drawn as it is, so {list(options)} would have no effect.")
    found, (rows, values) = (
        matching(result, data, "representatives", "weight"),
        rows_of(data, grid[0]),
    )
    sample = recorded(found, "sample") or list(map(str, rows))
    if left := [name for name in rows if str(name) not in sample]:
        raise ValueError(
            f"One figure shows one choice of curves, so select a label of {left} in the data. To "
            "choose for all at once, call xdepth.representatives and pass its Dataset as result=."
        )
    group, weight = flat(found["group"], rows), flat(found["weight"], rows)
    chosen = np.flatnonzero(weight > 0)
    chosen = chosen[np.argsort(group[chosen])]
    if not 0 < len(chosen) <= MOST:
        raise ValueError(f"There are {len(chosen)} representatives, and 1 to {MOST} can be drawn.")

    lone = axes() if ax is None and len(chosen) == 1 else ax
    row, artists = panels(lone, len(chosen), col_wrap, (3.4, 2.7)), []
    bounds = []
    for own, at, name in zip(
        row, chosen, full_names(relabelled(data, label), rows, chosen), strict=True
    ):
        with directions_kept(own):
            panel = Panel(own, data, grid[0])
            crowd, leader = panel.arrange(values[group == group[at]]), panel.arrange(values[at])
            members = panel.curves(panel.focus(crowd, crowd, leader), "#CFCFCF", width=0.5)
            curve = panel.line(leader, color=COLOURS[1], lw=1.6, zorder=3)
        artists.append({"curves": members, "representative": curve})
        count = "itself" if weight[at] == 1 else f"{round(weight[at], 1):,g} curves"
        gap = " " if len(name) <= 10 else "\n"
        own.set_title(f"{name}{gap}stands for {count}", size="medium", y=1)
        bounds.append(sorted(panel.value_axis.get_view_interval()))
    if ax is None:
        outer_labels(row)
        if np.ptp(bounds) < 4 * np.median(np.ptp(bounds, axis=1)):  # Else most would be flat.
            same_limits(row)
    return Drawing(row[0].figure, row, artists, found)
