"""The exact regions of the halfspace depth in the plane, as convex polygons.

The region of depth k lies, in every direction, at or behind the k-th farthest point. As the
direction turns, that point changes only where it draws level with another, so those directions
alone cut the polygon. Few points can be the k-th within a narrow sector, so sectors are halved,
dropping the others, which takes O(n log n) in all. Points should be centred, with a spread near 1.
"""

import numpy as np

from ..._compile.interrupt import checkpoint
from ..._compile.jit import inner, kernel

#: Lengths and angles below this are rounding.
SLACK = 1e-9
#: A sector with no more points is not halved.
_FEW = 24


def region(sample: np.ndarray, k: int) -> np.ndarray:
    """The corners, anticlockwise, of the set with at least ``k`` points in every closed halfplane.

    There are none if it is empty. A segment or a point comes out ``SLACK`` wide.
    """
    return _region(sample[:, 0].copy(), sample[:, 1].copy(), k - 1)


@kernel
def measure(polygon: np.ndarray) -> tuple[float, np.ndarray]:
    """The area and the centre of gravity of an anticlockwise polygon, a segment or a point.

    The area is 0 if the polygon is only as wide as rounding.
    """
    size, moment, low, high = 0.0, np.zeros(2), np.full(2, np.inf), np.full(2, -np.inf)
    for i in range(len(polygon)):
        x, y = polygon[i, 0] - polygon[0, 0], polygon[i, 1] - polygon[0, 1]
        twice = (polygon[i - 1, 0] - polygon[0, 0]) * y - (polygon[i - 1, 1] - polygon[0, 1]) * x
        size += twice / 2
        for c in range(2):
            moment[c] += twice * (polygon[i, c] + polygon[i - 1, c] - 2 * polygon[0, c]) / 6
            low[c], high[c] = min(low[c], polygon[i, c]), max(high[c], polygon[i, c])
    real = size > 100 * SLACK * abs(high[0] - low[0] + high[1] - low[1])
    for c in range(2):
        moment[c] = polygon[0, c] + moment[c] / size if real else (low[c] + high[c]) / 2
    return size if real else 0.0, moment


def area(polygon: np.ndarray) -> float:
    return measure(polygon)[0]


def centroid(polygon: np.ndarray) -> np.ndarray:
    return measure(polygon)[1]


@kernel
def _region(x: np.ndarray, y: np.ndarray, place: int) -> np.ndarray:
    """A sector's points are the first m of ``x`` and ``y``, which are reordered."""
    n, height, polygon = len(x), np.empty(len(x)), np.empty((4, 2))
    for side in range(4):  # The box: to the right, up, to the left, down.
        sign, column = 1 - side // 2 * 2, y if side % 2 else x
        for i in range(n):
            height[i] = sign * column[i]
        _select(x, y, height, n, place)
        polygon[side, side % 2] = polygon[side - 1, side % 2] = sign * (height[place] + SLACK)
    if polygon[0, 0] < polygon[2, 0] or polygon[0, 1] < polygon[2, 1]:
        return polygon[:0]
    sectors = [(s * np.pi / 4, (s + 1) * np.pi / 4, n, place) for s in (7, 3, 5, 1, 6, 2, 4, 0)]
    while sectors and len(polygon):
        checkpoint()
        angle, end, m, place = sectors.pop()
        m, place = _narrow(x, y, height, m, place, angle, end, polygon)
        while m and angle < end and len(polygon):
            cos, sin = np.cos(angle + SLACK), np.sin(angle + SLACK)
            for i in range(m):
                height[i] = cos * x[i] + sin * y[i]
            _select(x, y, height, m, place)
            slope = 1.0  # The tangent of the turn that brings the next point level with it.
            for i in range(m):
                dx, dy = x[i] - x[place], y[i] - y[place]
                rise, run = cos * dx + sin * dy, sin * dx - cos * dy
                if (abs(run) > SLACK * 1e-3) & (rise / run >= 0) & (rise / run < slope):
                    slope = rise / run
            angle = min(angle + SLACK + np.arctan(slope), end)
            cos, sin = np.cos(angle), np.sin(angle)
            polygon = _cut(polygon, cos, sin, cos * x[place] + sin * y[place] + SLACK)
            if m > _FEW and angle < end:
                sectors.append(((angle + end) / 2, end, m, place))
                sectors.append((angle, (angle + end) / 2, m, place))
                break
    return polygon


@inner
def _narrow(
    x: np.ndarray,
    y: np.ndarray,
    height: np.ndarray,
    m: int,
    place: int,
    start: float,
    end: float,
    polygon: np.ndarray,
) -> tuple[int, int]:
    """Move the points that can take ``place`` in a sector to the front: how many, and that place.

    Up to a common factor, each height in the sector lies between those at its two ends. No point
    is kept if the polygon stays behind them all.
    """
    a, b, c, d = np.cos(start), np.sin(start), np.cos(end + SLACK), np.sin(end + SLACK)
    for sign in (1.0, -1.0):  # Drop the points that stay behind, then those that stay ahead.
        for i in range(m):
            height[i] = min(sign * (a * x[i] + b * y[i]), sign * (c * x[i] + d * y[i]))
        _select(x, y, height, m, place)
        bar, kept = height[place] - SLACK, place + 1
        reached = sign < 0
        for i in range(0 if reached else len(polygon)):
            u, v = polygon[i, 0], polygon[i, 1]
            reached |= max(a * u + b * v, c * u + d * v) > bar
        if not reached:
            return 0, 0
        for i in range(place + 1, m):
            u, v = x[i], y[i]
            x[i], y[i], x[kept], y[kept] = x[kept], y[kept], u, v
            kept += max(sign * (a * u + b * v), sign * (c * u + d * v)) >= bar
        m, place = kept, kept - 1 - place
    return m, place


@inner
def _select(x: np.ndarray, y: np.ndarray, height: np.ndarray, m: int, place: int) -> None:
    """Reorder the first ``m`` points so that ``place`` of them are higher than the one there."""
    low, high = 0, m
    while high - low > 1:
        a, b, c = height[low], height[place], height[high - 1]
        bar = max(min(a, b), min(max(a, b), c))
        middle = _gather(x, y, height, low, high, bar)
        if place < middle:
            high = middle
        elif middle > low:
            low = middle
        else:  # The bar is the highest, so set its ties aside.
            low = _gather(x, y, height, low, high, np.nextafter(bar, -np.inf))
            if place < low or low == middle:
                return


@inner
def _gather(
    x: np.ndarray, y: np.ndarray, height: np.ndarray, low: int, high: int, bar: float
) -> int:
    """Move the points above ``bar`` to the front of a range, without a branch to mispredict."""
    k = np.uint64(low)
    for i in range(np.uint64(low), np.uint64(high)):
        level = height[i]
        x[i], x[k], y[i], y[k] = x[k], x[i], y[k], y[i]
        height[i], height[k] = height[k], level
        k += np.uint64(level > bar)
    return np.int64(k)  # type: ignore[return-value]


@inner
def _cut(polygon: np.ndarray, cos: float, sin: float, bound: float) -> np.ndarray:
    """The part of the polygon where ``cos x + sin y <= bound``."""
    beyond = 0
    for i in range(len(polygon)):
        beyond += cos * polygon[i, 0] + sin * polygon[i, 1] > bound + SLACK * 1e-3
    if not beyond:
        return polygon
    kept, m = np.empty((2 * len(polygon), 2)), 0
    for i in range(len(polygon)):
        before = cos * polygon[i - 1, 0] + sin * polygon[i - 1, 1] - bound
        now = cos * polygon[i, 0] + sin * polygon[i, 1] - bound
        if (before > 0) != (now > 0):
            for c in range(2):
                kept[m, c] = polygon[i, c] + (polygon[i - 1, c] - polygon[i, c]) * now / (
                    now - before
                )
            m += 1
        if now <= 0:
            kept[m, 0], kept[m, 1] = polygon[i, 0], polygon[i, 1]
            m += 1
    return kept[:m]
