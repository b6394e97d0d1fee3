"""The bag of Rousseeuw, Ruts and Tukey (1999): the central half of a cloud in the plane."""

from bisect import bisect_left
from collections.abc import Callable
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from ..._compile.interrupt import checkpoint
from ..._compile.jit import kernel
from ..._kernels.geometry import whitening
from ..._kernels.geometry.tukey_region import SLACK, area, centroid, measure, region

#: Closer corners and directions are the same: cutting a polygon leaves such pairs by rounding.
_SAME = 1e-6


class Bag(NamedTuple):
    """A bag that reaches ``share`` of the way from ``inner`` to ``outer``, seen from ``centre``.

    The polygons are in the coordinates of ``space``, measured from the centre. Points on a line
    have two ends in place of corners, and points in one place have none.
    """

    space: whitening.Sphere
    centre: np.ndarray
    inner: np.ndarray
    outer: np.ndarray
    share: float

    def distance(self, points: np.ndarray) -> np.ndarray:
        """By what factor the bag must grow about its centre to reach each point."""
        distance = self._distance(self.space.apply(points) - self.centre)
        return np.where(self.space.spans(points), distance, np.inf)

    def outline(self, count: int) -> np.ndarray:
        """``count`` points around the edge, among them its corners if there are no more."""
        if self.space.rank < 2:
            return self.space.undo(self.centre + self.outer[np.arange(count) * 2 // count])
        corners = np.concatenate([_corners(self.outer), _corners(self.inner)])
        angles = np.arctan2(corners[:, 1], corners[:, 0])
        angles = np.sort(np.where(angles > np.pi - _SAME, angles - 2 * np.pi, angles))
        angles = angles[np.diff(angles, prepend=-np.inf) > _SAME]
        if len(angles) > count:
            angles = angles[:0]
        filling = np.linspace(-np.pi, np.pi, count - len(angles), endpoint=False)
        angles = np.sort(np.concatenate([angles, filling]))
        rays = np.stack([np.cos(angles), np.sin(angles)], axis=1)
        return self.space.undo(self.centre + rays / self._distance(rays)[:, None])

    def _distance(self, spokes: np.ndarray) -> np.ndarray:
        if self.space.rank < 2:
            return (spokes / self.outer.T).max(axis=1, initial=0) if spokes.size else spokes.sum(1)
        if self.share in (0, 1):
            return _gauge(spokes, self.outer if self.share else self.inner)
        outer, inner = _gauge(spokes, self.outer), _gauge(spokes, self.inner)
        with np.errstate(divide="ignore"):
            return 1 / (self.share / outer + (1 - self.share) / inner)


def fit(sample: np.ndarray, space: whitening.Sphere, depth: np.ndarray | None = None) -> Bag:
    """The bag of the halfspace depth, or the hull of the deeper half by ``depth``."""
    points = space.apply(sample)
    if space.rank < 2:
        return _on_line(space, points)
    centre, inner, outer, share = _tukey(points) if depth is None else _hull(points, depth)
    if not _surrounds(outer, centre):  # A fence must have some width on every side.
        centre = centroid(outer)
    if not _surrounds(inner, centre):
        inner, share = outer, 1.0
    return Bag(space, centre, inner - centre, outer - centre, share)


def _tukey(points: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, float]:
    n, at = len(points), cache(partial(region, points))

    @cache
    def held(k: int) -> int:
        return n if k == 1 else int(_within(points, at(k)).sum()) if len(at(k)) else 0

    def width(k: int) -> float:
        return np.sqrt(area(at(k))) + SLACK if len(at(k)) else -np.inf

    # Some point has depth n/3, and the deepest region is the last that is not empty. The searches
    # start near where they end for a normal sample.
    deepest = _first_negative(width, max(n // 3, 1), n + 1, 0.42 * n, 0.46 * n) - 1
    k = _first_negative(lambda k: held(k) - n // 2 - 0.5, 2, deepest + 1, 0.11 * n, 0.13 * n)
    centre = centroid(at(deepest))
    if k <= deepest and area(at(k - 1)):
        return centre, at(k), at(k - 1), (n // 2 - held(k)) / (held(k - 1) - held(k))
    k = bisect_left(range(k), True, lo=2, key=lambda k: not area(at(k))) - 1
    return centre, at(k), at(k), 1.0


def _first_negative(falling: Callable[[int], float], low: int, high: int, *guesses: float) -> int:
    """The first k from ``low`` on where the function is negative, or else ``high``.

    A few secant steps, which suit a smooth function, come before bisection.
    """
    known: list[tuple[int, float]] = []
    tries, steps = list(guesses), 8
    while low < high:
        k = min(max(round(tries.pop(0)), low), high - 1) if tries else (low + high) // 2
        value, steps = falling(k), steps - 1
        low, high = (low, k) if value < 0 else (k + 1, high)
        if value > -np.inf:
            known.append((k, value))
            if len(known) > 1 and steps > 0 and known[-2][1] != value:
                before, was = known[-2]
                tries = [k - value * (k - before) / (value - was)]
    return low


def _hull(
    points: np.ndarray, depth: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray, float]:
    levels = np.sort(depth)[::-1]

    def spans(place: int) -> bool:
        return whitening.fit(points[depth >= levels[place]], False).rank == 2

    place = bisect_left(range(len(levels) - 1), True, lo=(len(levels) - 1) // 2, key=spans)
    hull = region(points[depth >= levels[place]], 1)
    return points[depth == levels[0]].mean(axis=0), hull, hull, 1.0


def _on_line(space: whitening.Sphere, points: np.ndarray) -> Bag:
    centre = np.median(points, axis=0) if space.rank else np.empty(0)
    ends = np.empty((2, 0))
    if space.rank:
        spokes = points - centre
        sides = spokes[spokes < -SLACK], spokes[spokes > SLACK]
        ends = np.array([[np.median(s) if s.size else 2.0 * i - 1] for i, s in enumerate(sides)])
    return Bag(space, centre, ends, ends, 1.0)


def _corners(polygon: np.ndarray) -> np.ndarray:
    """The vertices at which the edge really turns."""
    edges = polygon - np.roll(polygon, 1, axis=0)
    lengths = np.hypot(*edges.T)
    real = lengths > _SAME
    headings = edges[real] / lengths[real, None]
    return polygon[real][np.hypot(*(np.roll(headings, -1, axis=0) - headings).T) > _SAME]


def _surrounds(polygon: np.ndarray, point: np.ndarray) -> bool:
    margin = 1e-5 * min(np.abs(polygon - point).max(initial=0), 1)
    return bool(area(polygon) and (_sides(polygon - point)[:, 2] > margin).all())


def _within(points: np.ndarray, polygon: np.ndarray) -> np.ndarray:
    size, middle = measure(polygon)
    if size:
        return _gauge(points - middle, polygon - middle) <= 1 + SLACK
    spokes, half = points - middle, max(polygon - middle, key=np.linalg.norm)
    nearest = (spokes @ half / max(half @ half, SLACK**2)).clip(-1, 1)[:, None] * half
    return np.hypot(*(spokes - nearest).T) <= 100 * SLACK


def _gauge(spokes: np.ndarray, polygon: np.ndarray) -> np.ndarray:
    """The factor that brings the edge of a polygon around the origin to each point."""
    x, y = np.array(spokes.T, order="C")
    return _largest_product(x, y, _sides(polygon))


@kernel
def _sides(polygon: np.ndarray) -> np.ndarray:
    """Each edge's unit normal and its distance from the origin. Too short a one has no direction.

    That is judged by the cloud's spread of 1, since a gross error can be a corner.
    """
    sides, count, size = np.empty((len(polygon), 3)), 0, 0.0
    for x in polygon.flat:
        size = max(size, abs(x))
    for e in range(len(polygon)):
        a, b = polygon[e, 1] - polygon[e - 1, 1], polygon[e - 1, 0] - polygon[e, 0]
        length = np.hypot(a, b)
        if length > 1e-6 * min(size, 1.0) + 1e-13 * size:
            a, b = a / length, b / length
            sides[count, 0], sides[count, 1] = a, b
            sides[count, 2] = a * polygon[e, 0] + b * polygon[e, 1]
            count += 1
    return sides[:count]


@kernel
def _largest_product(x: np.ndarray, y: np.ndarray, sides: np.ndarray) -> np.ndarray:
    out = np.zeros(len(x))
    for e in range(len(sides)):
        checkpoint()
        a, b = sides[e, 0] / sides[e, 2], sides[e, 1] / sides[e, 2]
        for i in range(len(out)):
            out[i] = max(out[i], a * x[i] + b * y[i])
    return out
