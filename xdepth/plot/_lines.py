"""Draw many curves quickly, and name the few that matter."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from .._frame.align import index_of
from .._kernels.cadence import covered
from .._kernels.clean import clean
from ._paint import paint
from ._style import COLOURS, GREY, text

#: Beyond this many values, curves are painted into one image of about this many pixels.
_VECTOR, _PIXELS = 150_000, (1100, 800)
#: Flagged curves that get a colour and a name of their own.
NAMED = 12
_DASHES = ("solid", (0, (4, 1.5)))


def rows_of(data: xr.DataArray, dim: Hashable) -> tuple[tuple[Hashable, ...], np.ndarray]:
    """The other dimensions, and the values (curve, point) with those flattened in that order."""
    rows = tuple(name for name in data.dims if name != dim)
    values = data.transpose(*rows, dim).to_numpy()
    return rows, clean(values.reshape(-1, data.sizes[dim]))


def flat(array: xr.DataArray, rows: Sequence[Hashable]) -> np.ndarray:
    """A result per curve, in the order of ``rows_of``."""
    return array.transpose(*rows).to_numpy().ravel()


def names(data: xr.DataArray, rows: Sequence[Hashable], positions: Any) -> list[str]:
    """What to call the curves at these flat positions, such as "Canberra, 2019"."""
    if not rows:
        return [text(data.name or "the curve")] * len(positions)
    where = np.unravel_index(np.asarray(positions, int), [data.sizes[name] for name in rows])
    parts = [
        [
            text(f"{name} {label}") if index is None else label_text(label)
            for label in (at if index is None else index[at])
        ]
        for name, at in zip(rows, where, strict=True)
        for index in [index_of(data, name)]
    ]
    return [", ".join(labels) for labels in zip(*parts, strict=True)]


def label_text(label: Any) -> str:
    """A coordinate's value as a reader would write it."""
    if isinstance(label, tuple):
        return ", ".join(map(label_text, label))
    if isinstance(label, np.datetime64):
        label = pd.Timestamp(label)
    if hasattr(label, "strftime") and hasattr(label, "hour") and label is not pd.NaT:
        return label.strftime("%Y-%m-%d %H:%M" if label.hour or label.minute else "%Y-%m-%d")
    if isinstance(label, float | np.floating):
        return f"{label:.7g}"
    return text(label.decode(errors="replace") if isinstance(label, bytes) else label)


def draw_curves(
    ax: Any,
    x: np.ndarray,
    values: np.ndarray,
    colours: Any = GREY,
    *,
    order: np.ndarray | None = None,
    width: float = 0.7,
    zorder: float = 1,
) -> Any:
    """Draw values (curve, point) in one colour or one each, those last in ``order`` on top.

    Gaps stay gaps, and a value between two gaps is a dot. Returns a LineCollection, or an image
    for large samples on linear axes.
    """
    from matplotlib.collections import LineCollection
    from matplotlib.colors import to_rgba_array

    values = joined(x, values)
    rgba = np.broadcast_to(to_rgba_array(colours), (len(values), 4))
    order = np.arange(len(values)) if order is None else order
    linear = ax.get_xscale() == ax.get_yscale() == "linear"
    if len(order) * len(x) > _VECTOR and linear and np.isfinite(values).any():
        return _draw_image(ax, x, values, rgba, order, zorder)
    values, rgba = values[order], rgba[order]
    values = np.where(np.isfinite(values), values, np.nan)
    points = np.stack(np.broadcast_arrays(x, values), axis=-1)
    lines = LineCollection(list(points), colors=rgba, linewidths=width, zorder=zorder)
    ax.add_collection(lines, autolim=False)
    ax.update_datalim(points[~np.isnan(values)])
    curve, point = np.nonzero(isolated(values))
    if curve.size:
        ax.scatter(x[point], values[curve, point], 5 * width, rgba[curve], lw=0, zorder=zorder)
    ax.autoscale_view()
    return lines


def draw_line(ax: Any, x: np.ndarray, values: np.ndarray, **style: Any) -> Any:
    """One curve, with a dot for each value between two gaps."""
    values = joined(x, values[None])[0]
    alone = isolated(values)
    dots = {"marker": ".", "markersize": 3, "markevery": alone} if alone.any() else {}
    return ax.plot(x, values, **dots, **style)[0]


def draw_named(ax: Any, x: np.ndarray, values: np.ndarray, labels: Sequence[str]) -> list[Any]:
    """Draw flagged curves, the most important first, and return their handles for ``legend``.

    Only the first ``NAMED`` need labels. The rest share one colour and one entry.
    """
    handles = [
        draw_line(
            ax, x, curve, color=COLOURS[i % 6], ls=_DASHES[i // 6], lw=1.1, zorder=4, label=label
        )
        for i, (curve, label) in enumerate(zip(values[:NAMED], labels, strict=False))
    ]
    if len(values) > NAMED:
        draw_curves(ax, x, values[NAMED:], "#7A4B3A", width=0.5, zorder=3)
        handles += ax.plot([], [], color="#7A4B3A", lw=0.5, label=f"{len(values) - NAMED:,} more")
    return handles


def name_points(ax: Any, x: np.ndarray, y: np.ndarray, labels: Sequence[str]) -> list[Any]:
    """Write each label beside its point, where it covers no earlier label. Set the limits first."""
    from matplotlib.transforms import Bbox

    ax.autoscale_view()
    unit = ax.figure.dpi / 72
    taken = [Bbox([p - 3 * unit, p + 3 * unit]) for p in ax.transData.transform(np.c_[x, y])]
    notes = []
    for point, label in zip(np.c_[x, y], labels, strict=False):
        at, size = ax.transData.transform(point), np.array([4.4 * len(label), 8])
        offsets = [
            np.array([dx, dy - 4])
            for dy in (0, 9, -9, 18, -18, 27, -27, 36, -36, 45, -45)
            for dx in (6, -6 - size[0])
        ]
        boxes = [Bbox([at + unit * offset, at + unit * (offset + size)]) for offset in offsets]
        faults = [
            box.count_overlaps(taken) + 2 * (4 - ax.bbox.count_contains(box.corners()))
            for box in boxes
        ]
        best = int(np.argmin(faults))
        taken.append(boxes[best])
        right, dy = offsets[best][0] > 0, offsets[best][1] + 4
        leader = {"arrowstyle": "-", "lw": 0.4, "color": GREY, "shrinkA": 0, "shrinkB": 2}
        note = ax.annotate(
            label, point, (6 if right else -6, dy), textcoords="offset points", fontsize=7,
            ha="left" if right else "right", va="center", in_layout=False,
            arrowprops=leader | {"relpos": (int(not right), 0.5)} if dy else None,
        )  # fmt: skip
        notes.append(note)
    return notes


def legend(ax: Any, handles: Sequence[Any]) -> Any:
    """A legend beside the axes, where it hides no curve."""
    labels = [handle.get_label() for handle in handles]
    return ax.legend(
        handles, labels, loc="upper left", bbox_to_anchor=(1, 1), fontsize=8, frameon=False
    )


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
    ax: Any, x: np.ndarray, values: np.ndarray, rgba: np.ndarray, order: np.ndarray, zorder: float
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
        palette[top.T],
        extent=(left, right, low, high),
        origin="lower",
        aspect="auto",
        zorder=zorder,
    )
    image.sticky_edges.x.clear()
    image.sticky_edges.y.clear()
    ax.autoscale(scaling[0] or None, "x")
    ax.autoscale(scaling[1] or None, "y")
    return image
