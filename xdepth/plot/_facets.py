"""``ax=`` and ``col=``: one panel, or one for each label, and what a plot returns."""

import math
from collections.abc import Callable, Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np
import xarray as xr

from .._frame import Frame
from .._frame.dims import as_dims, disjoint
from .._frame.vocabulary import Dims
from ._groups import Groups
from ._style import axes, directions_kept, label_text, pyplot, text

#: A dimension, a label of each curve such as "weekday", or an array of labels.
Col = Hashable | xr.DataArray | None
#: More panels than this cannot be read, and take minutes to lay out.
MOST = 64
_PANEL = (5.2, 3.4)


class Drawing(NamedTuple):
    """What a plot drew."""

    figure: Any
    #: The axes, or a flat array of them where there are several panels.
    ax: Any
    #: matplotlib's artists by role, or a list of such dicts with ``col``.
    artists: Any
    #: The numbers behind the picture.
    result: Any


def column(data: xr.DataArray, dim: Dims | None, col: Col) -> Any:
    """``col``, checked: None, a dimension, or the ``Groups`` that it makes of the curves."""
    if col is None or isinstance(col, Groups):
        return col
    if isinstance(col, Hashable) and col in data.dims:
        disjoint(dim=as_dims(dim), col=(col,))
        name, count = col, data.sizes[col]
    else:
        col = Groups(data, col, as_dims(dim))
        name, count = col.name, len(col.labels)
    if count > MOST:
        raise ValueError(
            f"col={name!r} would draw {count} panels, and {MOST} is the most. Select some."
        )
    return col


def panel_sample(
    data: xr.DataArray,
    dim: Dims,
    col: Col,
    sample: Dims | None,
    reference: xr.DataArray | None,
) -> Dims | None:
    """Check ``col``, and give the ``sample`` under which each panel is a problem of its own."""
    col = column(data, dim, col)
    if col is None or isinstance(col, Groups) or sample is not None:
        return sample
    baseline = reference if isinstance(reference, xr.DataArray) else data
    return [name for name in baseline.dims if name not in (col, *as_dims(dim))]


def per_panel(col: Any, func: Any, data: xr.DataArray, dim: Dims | None, **options: Any) -> Any:
    """The computed ``func(data, dim, **options)``, in which each group is a sample of its own."""
    if not isinstance(col := column(data, dim, col), Groups):
        return func(data, dim, **options).compute()
    results, baselines = [], col.baselines(options.get("reference"))
    for label, members, baseline in zip(col.labels, col.members, baselines, strict=True):
        own = options if baseline is None else options | {"reference": baseline}
        try:
            results.append(func(data.isel({col.dim: members}), dim, **own).compute())
        except ValueError as error:
            error.add_note(f"This concerns the panel {col.name} = {label}.")
            raise
    return col.joined(results)


def panel_baselines(col: Any, frame: Frame) -> list[xr.DataArray]:
    """The curves that each panel is judged by. ``col`` is a ``column``."""
    baseline = frame.baseline
    if isinstance(col, Groups):
        own = (baseline.isel({col.dim: members}) for members in col.members)
        return list(own) if frame.reference is None else col.baselines(baseline)
    count = 1 if col is None else frame.source.sizes[col]
    apart = col in (*frame.batch, frame.component) and col in baseline.dims
    return [baseline.isel({col: i}) if apart else baseline for i in range(count)]


def component_panels(col: Col, component: Hashable | None) -> Col:
    """``col``, or ``component`` in its place."""
    if component is None:
        return col
    if col is not None and not (isinstance(col, Hashable) and col == component):
        name = getattr(col, "name", col)
        raise ValueError(f"The components take the panels, so select one label of {name!r}.")
    return component


def facets(
    draw: Callable[..., dict[str, Any]],
    data: xr.DataArray,
    result: Any,
    ax: Any,
    col: Col,
    col_wrap: int | None,
    *more: Any,
    size: tuple[float, float] | None = None,
) -> Drawing:
    """Call ``draw(ax, data, result, *more)`` once, or for each panel of ``col`` with their parts.

    Each of ``more`` is an array along the data's curves, or a list with an entry for each panel.
    """
    if (col := column(data, None, col)) is None:
        with directions_kept(ax := axes(ax, size)):
            parts = (each[0] if isinstance(each, list) else each for each in more)
            return Drawing(ax.figure, ax, draw(ax, data, result, *parts), result)
    grouped = isinstance(col, Groups)
    name, labels = (col.name, col.labels) if grouped else (col, data[col].to_index())
    row, artists = panels(ax, len(labels), col_wrap, size or _PANEL), []
    for i, label in enumerate(labels):
        where = own = {name: i}
        if grouped:
            where = {col.dim: col.members[i]}
            # A result has no place for the curves that are in no group.
            kept = np.sort(np.concatenate(col.members))
            whole = result.sizes.get(col.dim) == data.sizes[col.dim]
            own = own | (where if whole else {col.dim: np.searchsorted(kept, col.members[i])})
        extra = (each[i] if isinstance(each, list) else each.isel(where) for each in more)
        with directions_kept(row[i]):
            part = result.isel(own, missing_dims="ignore")
            artists.append(draw(row[i], data.isel(where), part, *extra))
        plain = grouped and isinstance(label, str) and name in ("weekday", "month", "season")
        row[i].set_title(text(label) if plain else f"{text(name)} = {label_text(label)}", y=1)
    if ax is None:
        outer_labels(row)
        if grouped:
            same_limits(row)
    return Drawing(row[0].figure, row, artists, result)


def outer_labels(row: Sequence[Any] | np.ndarray) -> None:
    """In a grid of panels, write an axis's label only where the next one out has another."""
    across = row[0].get_subplotspec().get_gridspec().ncols
    for k, ax in enumerate(row):
        if k % across and ax.get_ylabel() == row[k - 1].get_ylabel():
            ax.yaxis.label.set_visible(False)
        if k + across < len(row) and ax.get_xlabel() == row[k + across].get_xlabel():
            ax.xaxis.label.set_visible(False)


def same_limits(row: np.ndarray) -> None:
    """Groups of one sample are there to be compared."""
    for get, put in ("get_xbound", "set_xbound"), ("get_ybound", "set_ybound"):
        bounds = [getattr(ax, get)() for ax in row if ax.has_data()] or [0, 1]
        for ax in row:
            getattr(ax, put)(np.min(bounds), np.max(bounds))


def panels(
    ax: Any,
    count: int,
    across: int | None,
    size: tuple[float, float] = _PANEL,
    layout: str = "constrained",
) -> np.ndarray:
    """This many of the user's axes, or those of a new figure with panels of ``size`` inches."""
    if ax is None:
        across = (2 if count == 4 else 3) if across is None else across
        if not isinstance(across, int) or across < 1:
            raise ValueError(f"col_wrap is the number of panels in a row, not {across!r}.")
        across = min(count, across)
        down = math.ceil(count / across)
        figure = pyplot().figure(figsize=(size[0] * across, size[1] * down), layout=layout)
        ax = [figure.add_subplot(down, across, i + 1) for i in range(count)]
    if np.size(ax) < count:
        raise ValueError(f"This plot has {count} panels, but ax holds {np.size(ax)} axes.")
    return np.ravel(ax)[:count]


def require_panels(frame: Frame, col: Col) -> None:
    """Refuse independent problems that would share a panel."""
    left = [name for name in frame.batch if not isinstance(col, Hashable) or name != col]
    if left:
        raise ValueError(
            f"One panel shows one sample, but there is one for each label of {left}. Select one, "
            f"or draw a panel for each with col={left[0]!r}."
        )
