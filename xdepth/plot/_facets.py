"""``ax=`` and ``col=``: one panel, or one for each label, and what a plot returns."""

import math
from collections.abc import Callable, Hashable
from typing import Any, NamedTuple

import numpy as np
import xarray as xr

from .._frame import Frame
from .._frame.dims import as_dims, disjoint, existing
from .._frame.vocabulary import Dims
from ._lines import label_text
from ._style import axes, pyplot, text

#: More panels than this cannot be read, and take minutes to lay out.
MOST = 64


class Drawing(NamedTuple):
    """What a plot drew."""

    figure: Any
    #: The axes, or a flat array of them where there are several panels.
    ax: Any
    #: matplotlib's artists by role, or a list of such dicts with ``col``.
    artists: Any
    #: The numbers behind the picture.
    result: Any


def panel_sample(
    data: xr.DataArray,
    dim: Dims,
    col: Hashable | None,
    sample: Dims | None,
    reference: xr.DataArray | None,
) -> Dims | None:
    """Check ``col``, and give the ``sample`` under which each panel is a problem of its own."""
    if col is None:
        return sample
    disjoint(dim=as_dims(dim), col=existing([col], "col", data))
    if data.sizes[col] > MOST:
        raise ValueError(
            f"col={col!r} would draw {data.sizes[col]} panels, and {MOST} is the most. Select some."
        )
    if sample is not None:
        return sample
    baseline = reference if isinstance(reference, xr.DataArray) else data
    return [name for name in baseline.dims if name not in (col, *as_dims(dim))]


def facets(
    draw: Callable[[Any, xr.DataArray, Any], dict[str, Any]],
    data: xr.DataArray,
    result: Any,
    ax: Any,
    col: Hashable | None,
    col_wrap: int | None,
) -> Drawing:
    """Call ``draw(ax, data, result)`` once, or for each label of ``col`` with their parts."""
    if col is None:
        ax = axes(ax)
        return Drawing(ax.figure, ax, draw(ax, data, result), result)
    count = data.sizes[col]
    row, artists = panels(ax, count, col_wrap or (2 if count == 4 else 3)), []
    for i, label in enumerate(data[col].to_index()):
        part = result.isel({col: i}, missing_dims="ignore")
        artists.append(draw(row[i], data.isel({col: i}), part))
        row[i].set_title(f"{text(col)} = {label_text(label)}")
    return Drawing(row[0].figure, row, artists, result)


def panels(ax: Any, count: int, across: int, size: tuple[float, float] = (5.2, 3.4)) -> np.ndarray:
    """This many of the user's axes, or those of a new figure with panels of ``size`` inches."""
    if ax is None:
        if not isinstance(across, int) or across < 1:
            raise ValueError(f"col_wrap is the number of panels in a row, not {across!r}.")
        across = min(count, across)
        down = math.ceil(count / across)
        figure = pyplot().figure(figsize=(size[0] * across, size[1] * down), layout="constrained")
        ax = [figure.add_subplot(down, across, i + 1) for i in range(count)]
    if np.size(ax) < count:
        raise ValueError(f"This plot has {count} panels, but ax holds {np.size(ax)} axes.")
    return np.ravel(ax)[:count]


def require_panels(frame: Frame, col: Hashable | None) -> None:
    """Refuse independent problems that would share a panel."""
    left = [name for name in frame.batch if name != col]
    if left:
        raise ValueError(
            f"One panel shows one sample, but there is one for each label of {left}. Select one, "
            f"or draw a panel for each with col={left[0]!r}."
        )
