"""Draw many curves quickly, and name the few that matter."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
import xarray as xr

from .._frame.align import index_of
from .._kernels.cadence import covered
from .._kernels.clean import clean
from ._paint import paint
from ._scales import calendar_of, compass, degrees
from ._style import COLOURS, GREY, directions_kept, label_text, text

#: Beyond this many values, curves are painted into one image of about this many pixels.
_VECTOR, _PIXELS = 150_000, (1100, 800)
#: Flagged curves that get a colour and a name of their own.
NAMED = 12
_MORE = "#C4A08C"
_DASHES = ("solid", (0, (4, 1.5)))


def rows_of(data: xr.DataArray, dim: Hashable) -> tuple[tuple[Hashable, ...], np.ndarray]:
    """The other dimensions, and the values (curve, point) with those flattened in that order."""
    rows = tuple(name for name in data.dims if name != dim)
    values = data.transpose(*rows, dim).to_numpy()
    return rows, clean(values.reshape(-1, data.sizes[dim]))


def flat(array: xr.DataArray, rows: Sequence[Hashable]) -> np.ndarray:
    """A result per curve, in the order of ``rows_of``."""
    return array.transpose(*rows).to_numpy().ravel()


def worst_first(flags: np.ndarray, oddness: np.ndarray) -> np.ndarray:
    """The positions of the flagged curves, from the oddest on."""
    flagged = np.flatnonzero(flags)
    return flagged[np.argsort(-1.0 * oddness[flagged], kind="stable")]


def names(data: xr.DataArray, rows: Sequence[Hashable], positions: Any) -> list[str]:
    """What to call the curves at these flat positions, such as "Canberra, 2019"."""
    if not rows:
        return [date_left(data) or text(data.name or "the curve")] * len(positions)
    where = np.unravel_index(np.asarray(positions, int), [data.sizes[name] for name in rows])
    parts = [_written(data, name, at) for name, at in zip(rows, where, strict=True)]
    return [", ".join(labels) for labels in zip(*parts, strict=True)]


def full_names(data: xr.DataArray, rows: Sequence[Hashable], positions: Any) -> list[str]:
    """``names``, in which a bare number gets its dimension, as in "member 7"."""
    labels = names(data, rows, positions)
    return [f"{text(rows[0])} {name}" if rows and name.isdigit() else name for name in labels]


def date_left(data: xr.DataArray) -> str | None:
    """A single curve's date or year, if selecting it has left one."""
    for name, label in data.coords.items():
        if not label.ndim and (name == "year" or calendar_of(label)):
            return _written(data.expand_dims([name]), name, np.zeros(1, int))[0]
    return None


def _written(data: xr.DataArray, dim: Hashable, at: np.ndarray) -> list[str]:
    if (index := index_of(data, dim)) is None:
        return [text(f"{dim} {position}") for position in at]
    if dim == "year" and index.dtype.kind in "iu" and _straddles(data):
        return [f"{year}/{(year + 1) % 100:02}" for year in index[at]]
    if dim == "week" and "time_of_week" in data.dims:
        return [f"week of {label_text(label)}" for label in index[at]]
    way = compass(data[dim])
    return [degrees(way, round(label, 2)) if way else label_text(label) for label in index[at]]


def _straddles(data: xr.DataArray) -> bool:
    """Whether folded years run through New Year: their days or months ascend but for one fall."""
    for dim in {"day", "month"} & set(data.dims):
        index = index_of(data, dim)
        if index is not None and index.dtype.kind in "iu" and len(index) > 2:
            return index[-1] < index[0] and np.count_nonzero(np.diff(index) < 0) == 1
    return False


def relabelled(data: xr.DataArray, label: Hashable | None) -> xr.DataArray:
    """The data with the coordinate ``label``, if any, as the labels of its dimension."""
    if label is None or (label in data.coords and not data[label].ndim):
        return data
    if label not in data.coords or data[label].ndim != 1:
        raise ValueError(f"label={label!r} must be a coordinate along one of {data.dims}.")
    return data.assign_coords({data[label].dims[0]: data[label].values})


def draw_curves(
    ax: Any,
    x: np.ndarray,
    values: np.ndarray,
    colours: Any = GREY,
    *,
    order: np.ndarray | None = None,
    width: float = 0.7,
    zorder: float = 1,
    upright: bool = False,
) -> Any:
    """Draw values (curve, point) in one colour or one each, those last in ``order`` on top.

    Gaps stay gaps, and a value between two gaps is a dot. Returns a LineCollection, or an image
    for large samples on linear axes. ``upright`` puts ``x`` on the y axis, here and below.
    """
    from matplotlib.collections import LineCollection
    from matplotlib.colors import to_rgba_array

    values = joined(x, values)
    rgba = np.broadcast_to(to_rgba_array(colours), (len(values), 4))
    order = np.arange(len(values)) if order is None else order
    linear = ax.get_xscale() == ax.get_yscale() == "linear"
    if len(order) * len(x) > _VECTOR and linear and np.isfinite(values).any():
        with directions_kept(ax):
            return _draw_image(ax, x, values, rgba, order, zorder, upright)
    values, rgba = values[order], rgba[order]
    values = np.where(np.isfinite(values), values, np.nan)
    points = np.stack(np.broadcast_arrays(x, values)[:: -1 if upright else 1], axis=-1)
    lines = LineCollection(list(points), colors=rgba, linewidths=width, zorder=zorder)
    ax.add_collection(lines, autolim=False)
    ax.update_datalim(points[~np.isnan(values)])
    curve, point = np.nonzero(isolated(values))
    if curve.size:
        ax.scatter(*points[curve, point].T, 5 * width, rgba[curve], lw=0, zorder=zorder)
    ax.autoscale_view()
    return lines


def draw_line(
    ax: Any, x: np.ndarray, values: np.ndarray, upright: bool = False, **style: Any
) -> Any:
    """One curve, with a dot for each value between two gaps."""
    values = joined(x, values[None])[0]
    alone = isolated(values)
    dots = {"marker": ".", "markersize": 3, "markevery": alone} if alone.any() else {}
    return ax.plot(*((values, x) if upright else (x, values)), **dots | style)[0]


def draw_band(
    ax: Any,
    x: np.ndarray,
    lower: np.ndarray,
    upper: np.ndarray,
    upright: bool = False,
    **style: Any,
) -> Any:
    """The area between two curves, with a bar for each point between two gaps."""
    lower, upper = joined(x, np.stack([lower, upper]))
    fill, bars = (ax.fill_betweenx, ax.hlines) if upright else (ax.fill_between, ax.vlines)
    band = fill(x, lower, upper, **{"lw": 0} | style)
    if (alone := isolated(upper - lower)).any():
        bars(x[alone], lower[alone], upper[alone], band.get_facecolor(), zorder=band.get_zorder())
    return band


def draw_named(
    ax: Any, x: np.ndarray, values: np.ndarray, labels: Sequence[str], upright: bool = False
) -> list[Any]:
    """Draw flagged curves, the most important first, and return their handles for ``legend``.

    Only the first ``NAMED`` need labels. The rest share one colour and one entry.
    """
    handles = [
        draw_line(ax, x, curve, upright, lw=1.1, zorder=4, label=label, **named_style(i))
        for i, (curve, label) in enumerate(zip(values[:NAMED], labels, strict=False))
    ]
    if len(values) > NAMED:
        draw_curves(ax, x, values[NAMED:], _MORE, width=0.5, zorder=3, upright=upright)
        handles += ax.plot([], [], color=_MORE, lw=0.5, label=f"{len(values) - NAMED:,} more")
    return handles


def named_style(rank: int) -> dict[str, Any]:
    """The colour and dashes of one of the ``NAMED`` curves."""
    return {"color": COLOURS[rank % 6], "ls": _DASHES[rank // 6]}


def name_points(ax: Any, x: np.ndarray, y: np.ndarray, labels: Sequence[str]) -> list[Any]:
    """Write each label beside its point, where it covers no earlier label."""
    from ._notes import Notes

    return Notes(ax, np.c_[x, y], labels).notes


def legend(ax: Any, handles: Sequence[Any]) -> Any:
    """A legend beside the axes, where it hides no curve."""
    style = {"loc": "upper left", "bbox_to_anchor": (1, 1), "fontsize": 8, "frameon": False}
    made = ax.legend(handles, [""] * len(handles), **style)
    # Before 3.10, matplotlib leaves out a name that begins with an underscore.
    for entry, handle in zip(made.get_texts(), handles, strict=True):
        entry.set_text(handle.get_label())
    return made


def key(label: str, **style: Any) -> Any:
    """A line for the legend alone."""
    from matplotlib.lines import Line2D

    return Line2D([], [], label=label, **style)


def joined(x: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Values (curve, point) with straight lines between those of a curve on a coarser step."""
    seen = ~np.isnan(values)
    if seen.all() or not (np.diff(x) > 0).all():
        return values
    between = covered(seen[None], x[None])[0] & ~seen
    values = values.copy()
    for row in np.flatnonzero(between.any(axis=1)):
        known, holes = seen[row], np.cumsum(~seen[row] & ~between[row])
        unbroken = np.interp(x, x[known], holes[known]) == holes
        line = np.interp(x, x[known], values[row, known], np.nan, np.nan)
        values[row] = np.where(between[row] & unbroken, line, values[row])
    return values


def isolated(values: np.ndarray) -> np.ndarray:
    """The observed values whose neighbours along the last axis are both missing."""
    seen = np.isfinite(values)
    alone = seen.copy()
    alone[..., 1:] &= ~seen[..., :-1]
    alone[..., :-1] &= ~seen[..., 1:]
    return alone


def _draw_image(
    ax: Any,
    x: np.ndarray,
    values: np.ndarray,
    rgba: np.ndarray,
    order: np.ndarray,
    zorder: float,
    upright: bool,
) -> Any:
    finite = np.isfinite(values)
    low, high = values.min(initial=np.inf, where=finite), values.max(initial=-np.inf, where=finite)
    low, high = (low, high) if high > low else (low - 0.5, high + 0.5)
    left, right = (x[0], x[-1]) if x[-1] > x[0] else (x[0] - 0.5, x[0] + 0.5)
    top = np.full(_PIXELS, -1, np.int32)
    columns = (x - left) / (right - left) * _PIXELS[0]
    scale = (_PIXELS[1] - 1) / (high - low)
    paint(columns, np.ascontiguousarray(values), np.ascontiguousarray(order), low, scale, top)
    palette = (255 * np.vstack([rgba, np.zeros(4)])).round().astype(np.uint8)
    scaling = ax.get_autoscalex_on(), ax.get_autoscaley_on()
    image = ax.imshow(
        palette.take(top if upright else top.T, axis=0),
        extent=(low, high, left, right) if upright else (left, right, low, high),
        origin="lower",
        aspect="auto",
        zorder=zorder,
    )
    image.sticky_edges.x.clear()
    image.sticky_edges.y.clear()
    ax.autoscale(scaling[0] or None, "x")
    ax.autoscale(scaling[1] or None, "y")
    return image
