"""``ax=`` and ``col=``: one panel, or one for each label, and what a plot returns."""

import math
from collections.abc import Callable, Hashable
from typing import Any, NamedTuple

import numpy as np
import xarray as xr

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
    if ax is None:
        if col_wrap is not None and (not isinstance(col_wrap, int) or col_wrap < 1):
            raise ValueError(f"col_wrap is the number of panels in a row, not {col_wrap!r}.")
        across = min(count, col_wrap or (2 if count == 4 else 3))
        down = math.ceil(count / across)
        figure = pyplot().figure(figsize=(5.2 * across, 3.4 * down), layout="constrained")
        ax = [figure.add_subplot(down, across, i + 1) for i in range(count)]
    panels = np.ravel(ax)
    if len(panels) < count:
        raise ValueError(f"col={col!r} needs {count} axes, but ax has {len(panels)}.")
    artists = []
    for i, label in enumerate(data[col].to_index()):
        part = result.isel({col: i}, missing_dims="ignore")
        artists.append(draw(panels[i], data.isel({col: i}), part))
        panels[i].set_title(f"{text(col)} = {label_text(label)}")
    return Drawing(panels[0].figure, panels[:count], artists, result)
