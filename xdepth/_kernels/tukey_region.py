"""The exact regions of the halfspace depth in the plane, as convex polygons.

The region of depth k lies, in every direction, at or behind the k-th farthest point. As the
direction turns, that point changes only where it draws level with another, so those directions
alone cut the polygon. Points should be centred, with a spread near 1 in all directions.
"""

import numpy as np

from .jit import inner, kernel

#: Lengths and angles below this are rounding.
SLACK = 1e-9


def region(sample: np.ndarray, k: int) -> np.ndarray:
    """The corners, anticlockwise, of the set with at least ``k`` points in every closed halfplane.

    There are none if it is empty. A segment or a point comes out ``SLACK`` wide.
    """
    n = len(sample)
    sectors = 4 * max(int(np.sqrt(n)), 2)
    ordered = np.sort(sample, axis=0)
    (left, bottom), (right, top) = ordered[k - 1] - SLACK, ordered[n - k] + SLACK
    if left > right or bottom > top:
        return np.empty((0, 2))
    polygon = np.array([[left, bottom], [right, bottom], [right, top], [left, top]])
    step = 2 * np.pi / sectors
    drift = np.hypot(*sample.T) * (step / 2) + SLACK
    block = max((1 << 17) // n, 1)
    for first in range(0, sectors, block):
        starts = np.arange(first, min(first + block, sectors)) * step
        middle = np.stack([np.cos(starts + step / 2), np.sin(starts + step / 2)], 1) @ sample.T
        # Within a sector, few points can be the k-th: the others stay ahead of it, or behind.
        low, high = middle - drift, middle + drift
        ahead = low > np.partition(high, n - k)[:, n - k, None]
        near = ~ahead & (high >= np.partition(low, n - k)[:, n - k, None])
        polygon = _turn(polygon, sample, near, k - ahead.sum(axis=1), starts, step)
    return polygon


def area(polygon: np.ndarray) -> float:
    """The area of an anticlockwise polygon, 0 if it is only as wide as rounding."""
    if len(polygon) < 3:
        return 0.0
    x, y = (polygon - polygon[0]).T
    size = float(x[:-1] @ y[1:] - x[1:] @ y[:-1]) / 2
    return size if size > 100 * SLACK * (np.ptp(x) + np.ptp(y)) else 0.0


def centroid(polygon: np.ndarray) -> np.ndarray:
    """The centre of gravity of a polygon, a segment or a point."""
    if not area(polygon):
        return (polygon.min(axis=0) + polygon.max(axis=0)) / 2
    spokes = polygon - polygon[0]
    sizes = spokes[:-1, 0] * spokes[1:, 1] - spokes[1:, 0] * spokes[:-1, 1]
    return polygon[0] + sizes @ (spokes[:-1] + spokes[1:]) / (3 * sizes.sum())


@kernel
def _turn(
    polygon: np.ndarray,
    sample: np.ndarray,
    near: np.ndarray,
    places: np.ndarray,
    starts: np.ndarray,
    step: float,
) -> np.ndarray:
    x, y, height = np.empty(len(sample)), np.empty(len(sample)), np.empty(len(sample))
    for s in range(len(starts)):
        m = 0
        for i in range(len(sample)):
            if near[s, i]:
                x[m], y[m] = sample[i, 0], sample[i, 1]
                m += 1
        angle, end = starts[s], starts[s] + step
        while angle < end and len(polygon):
            cos, sin = np.cos(angle + SLACK), np.sin(angle + SLACK)
            for i in range(m):
                height[i] = cos * x[i] + sin * y[i]
            pivot = _select(x, y, height, m, places[s] - 1)
            slope = 1.0  # The tangent of the turn that brings the next point level with it.
            for i in range(m):
                dx, dy = x[i] - x[pivot], y[i] - y[pivot]
                rise, run = cos * dx + sin * dy, sin * dx - cos * dy
                if abs(run) > SLACK * 1e-3 and 0 <= rise / run < slope:
                    slope = rise / run
            angle = min(angle + SLACK + np.arctan(slope), end)
            cos, sin = np.cos(angle), np.sin(angle)
            polygon = _cut(polygon, cos, sin, cos * x[pivot] + sin * y[pivot] + SLACK)
    return polygon


@inner
def _select(x: np.ndarray, y: np.ndarray, height: np.ndarray, m: int, place: int) -> int:
    """Reorder the first ``m`` points so that ``place`` of them are higher than the one there."""
    low, high = 0, m - 1
    while low < high:
        bar, i, j = height[place], low, high
        while i <= j:
            while height[i] > bar:
                i += 1
            while height[j] < bar:
                j -= 1
            if i <= j:
                x[i], x[j], y[i], y[j] = x[j], x[i], y[j], y[i]
                height[i], height[j] = height[j], height[i]
                i, j = i + 1, j - 1
        low, high = (i if j < place else low), (j if place < i else high)
    return place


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
