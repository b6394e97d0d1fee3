"""Which curves are on a coarser step than the others, as hourly days among 15-minute ones."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np

from .._engine import Axes, Field, Output, is_lazy, sweep
from .._frame import Frame
from .._frame.presence import is_observed
from .._frame.steps import Course, courses
from .._kernels.clean import gapless

#: A curve on a coarser step covers at least this many times the points that it has.
_COARSE = 1.4
#: The coarser step has the points with more than this share of the most curves on it.
_COMMON = 0.1
#: Fewer curves than this, if a minority, are no sample of their own on the finer step.
_ENOUGH = 30


class Coarser(NamedTuple):
    """Its pairs are arrays per curve: of the data, and of the sample."""

    coarse: tuple[Any, Any]
    #: How many points each curve covers, counting those within its step.
    covered: tuple[Any, Any]
    #: The points of the coarser step: none in a problem that has no such curve.
    points: Field
    #: Per problem, whether too few curves of the sample are on the finer step.
    few: Any

    def coverage(self, seen: Any, side: int) -> Any:
        """A detector's own measure of coverage, unless that would make fragments of some."""
        mixed = self.points.array.any(axis=-1, keepdims=True)
        return np.where(mixed, self.covered[side] * (seen > 0), seen)

    def with_coverage(self, columns: Any, side: int) -> Any:
        """Columns per curve, with ``coverage`` of the last in its place."""
        last = self.coverage(columns[..., -1], side)
        return np.concatenate([columns[..., :-1], last[..., None]], axis=-1)

    def narrow(self, weights: Field) -> Field:
        """Weights of 0 at the points that only those few have."""
        return weights.holding(weights.array * (self.points.array | ~self.few))


def coarser(frame: Frame) -> Coarser | None:
    """``among`` the points that a frame's sample has."""
    sides = [frame.data] if frame.reference is None else [frame.data, frame.sample_field]
    return among(sides, frame.present, courses(frame), frame.axes)


def among(sides: list[Field], live: Field, grid: list[Course], axes: Axes) -> Coarser | None:
    """From the data, then the sample if that differs. None if there is known to be one step."""
    if len(grid) > 1 or all(not is_lazy(side.array) and gapless(side.array) for side in sides):
        return None
    outputs = [Output("curve", dtype=bool), Output("curve"), Output("point")]
    find = partial(sweep, partial(_find, grid[0]), whole="curve", name="coarser", tile_size=1 << 20)
    coarse, covered, counts = zip(
        *(find([side._replace(raw=True), live], outputs, axes) for side in sides), strict=True
    )
    if not any(is_lazy(flags.array) or flags.array.any() for flags in coarse):
        return None
    outputs = [Output("point", dtype=bool)]
    (points,) = sweep(_points, counts, outputs, axes, whole="problem", name="coarser-points")
    rows = tuple(axes.groups()[1])
    some, seen = (f.sum(rows, keepdims=True) for f in (coarse[-1].array, covered[-1].array > 0))
    pairs = [(pair[0].array, pair[-1].array) for pair in (coarse, covered)]
    return Coarser(pairs[0], pairs[1], points, seen - some < np.minimum(some, _ENOUGH))


def _find(course: Course, values: np.ndarray, live: np.ndarray) -> tuple[np.ndarray, ...]:
    points = live.sum(axis=1, keepdims=True)
    if gapless(values):
        return np.zeros(values.shape[:2], bool), points.repeat(values.shape[1], 1), 0 * live
    seen = is_observed(values, 3) & (live > 0)[:, None]
    count = np.count_nonzero(seen, axis=2)
    coarse, covered = np.zeros(count.shape, bool), count.astype(np.float64)
    problem, row = np.nonzero((count > 0) & (_COARSE * count <= points))
    counts = np.zeros(live.shape)
    if problem.size:
        seen = seen[problem, row]
        within = np.count_nonzero(course.cover(seen[:, None], live[problem] > 0)[:, 0], axis=1)
        coarse[problem, row] = found = within >= _COARSE * count[problem, row]
        covered[problem, row] = within
        np.add.at(counts, problem[found], seen[found])
    return coarse, covered, counts


def _points(*counts: np.ndarray) -> np.ndarray:
    count = np.where(counts[-1].any(axis=1, keepdims=True), counts[-1], counts[0])
    return count > _COMMON * count.max(axis=1, keepdims=True)
