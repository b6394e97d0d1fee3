"""What each curve covers: its observations, and the points between them on a coarser step."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np

from .._engine import Field, Output, is_lazy, sweep
from .._kernels.cadence import covered
from .._kernels.clean import clean, gapless
from .._kernels.row_sums import observed
from .align import index_of
from .frame import Frame
from .order import order_of
from .presence import is_observed
from .spacing import distances


class Course(NamedTuple):
    """How curves pass along one dimension of the grid."""

    size: int
    #: The points from first to last, and how far each is from the first if the labels tell.
    order: Any
    places: np.ndarray | None

    def cover(self, seen: np.ndarray, counts: np.ndarray) -> np.ndarray:
        """What is covered (problem, line, point), given which points count (problem, point)."""
        counts = counts[:, self.order]
        places = np.cumsum(counts, axis=1) if self.places is None else self.places
        ordered = seen[..., self.order]
        within = covered(ordered, np.where(counts, places, np.nan))
        if within is ordered:
            return seen
        out = np.empty(seen.shape, bool)
        out[..., self.order] = within
        return out


def courses(frame: Frame) -> list[Course]:
    """One for each dimension of the grid."""
    found = []
    for dim in frame.grid:
        index = index_of(frame.source, dim)
        order = order_of(index)
        in_order = index is None or index.is_monotonic_increasing
        places = distances(index if in_order else index[order])
        found.append(Course(frame.source.sizes[dim], order, places))
    return found


def cover(grid: list[Course], seen: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """The points of a tile (problem, row, point) that each curve covers along any dimension."""
    shape = [course.size for course in grid]
    out, counts = seen.reshape(*seen.shape[:2], *shape), counts.reshape(-1, *shape)
    for axis, course in enumerate(grid):
        along: Any = counts.any(tuple(i + 1 for i in range(len(grid)) if i != axis))
        lines = np.moveaxis(out, axis + 2, -1)
        done = course.cover(lines.reshape(len(lines), -1, course.size), along)
        out = np.moveaxis(done.reshape(lines.shape), -1, axis + 2)
    return out.reshape(seen.shape)


def covered_weight(frame: Frame, values: Field, weights: Field) -> list[Field]:
    """The weight of the points that each curve covers, and of the others."""
    fields, sums = [values._replace(raw=True), weights], [Output("curve")] * 2
    add = partial(_weights, courses(frame))
    return sweep(add, fields, sums, frame.axes, whole="curve", name="coverage", tile_size=1 << 20)


def bridged(frame: Frame, values: Field) -> Field:
    """The curves, with those on a coarser step interpolated linearly at the points they cover."""
    lazy = is_lazy(values.array)
    if len(frame.grid) > 1 or (not lazy and gapless(values.array)):
        return values
    grid, fields = courses(frame), [values._replace(raw=True), frame.present]
    run = partial(sweep, fields=fields, axes=frame.axes, whole="curve", tile_size=1 << 20)
    if not lazy:  # Most gappy data has one step, and needs no copy.
        (some,) = run(partial(_any_skipped, grid[0]), outputs=[Output("curve")], name="steps")
        if not is_lazy(some.array) and not some.array.any():
            return values
    return run(partial(_bridge, grid[0]), outputs=[Output("value")], name="bridge")[0]


def _skipped(course: Course, values: np.ndarray, counts: np.ndarray) -> np.ndarray:
    seen = is_observed(values, 3)
    return course.cover(seen, counts > 0) ^ seen


def _any_skipped(course: Course, values: np.ndarray, counts: np.ndarray) -> Any:
    return _skipped(course, values, counts).any(axis=2)


def _bridge(course: Course, values: np.ndarray, counts: np.ndarray) -> np.ndarray:
    if gapless(values):
        return values
    skipped, out = _skipped(course, values, counts), np.array(clean(values), np.float64)
    points = np.arange(course.size)[course.order]
    places = np.arange(course.size) if course.places is None else course.places
    for p, i in zip(*np.nonzero(skipped.any(axis=2)), strict=True):
        curve, wanted = out[p, i, points], skipped[p, i, points]
        seen = ~np.isnan(curve)
        out[p, i, points[wanted]] = np.interp(places[wanted], places[seen], curve[seen])
    return out


def _weights(grid: list[Course], values: np.ndarray, weights: np.ndarray) -> list[np.ndarray]:
    seen, unseen = observed(values, weights)
    rows = ((seen > 0) & (unseen > 0)).any(axis=0)
    if rows.any():
        have = is_observed(values if rows.all() else values[:, rows], 3)
        within = cover(grid, have, weights > 0)
        bridged = np.flatnonzero((within != have).any(axis=(0, 2)))
        if bridged.size:
            at = np.flatnonzero(rows)[bridged]
            seen[:, at], unseen[:, at] = observed(
                np.where(within[:, bridged], 0.0, np.nan), weights
            )
    return [seen, unseen]
