"""Vencálek's ratio of the weights on the two sides of a point, least over a set of axes."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ...._compile.interrupt import checkpoint
from ...._compile.jit import inner, kernel

BAND, CONE, RIDGE, NORMAL = range(4)

#: A built-in weight function, or the user's of (across, along) in units of the width.
Shape = int | Callable[[np.ndarray, np.ndarray], np.ndarray]

#: Lengths that differ by less than this share are equal: 0.1 is not exact in binary.
SLACK = 1e-9


@inner
def weight(shape: int, across: Any, radius: Any, width: float) -> Any:
    """The weight at these squared distances from the axis and from the point."""
    if shape == BAND:
        return 1.0 * (across < width * width * (1 - SLACK))
    if shape == CONE:  # ``width`` is the squared sine of the angle.
        return 1.0 * (across <= radius * (width + SLACK))
    if shape == RIDGE:
        return np.maximum(1 - np.sqrt(np.abs(across)) * (1 / width), 0.0)
    return _decay(np.abs(across) * (0.5 / (width * width)))


@inner
def _decay(x: Any) -> Any:
    """exp(-x) to 12 digits, by a series and squarings: unlike ``exp``, it is vectorised."""
    y = np.minimum(x, 600.0) * (-1 / 4096)
    series = 1 + y * (1 / 10)
    for term in (1 / 9, 1 / 8, 1 / 7, 1 / 6, 1 / 5, 1 / 4, 1 / 3, 1 / 2, 1.0):
        series = 1 + y * term * series
    for _ in range(12):
        series = series * series
    return series * (x < 600.0)


def on_axes(
    points: np.ndarray,
    sample: np.ndarray,
    axes: np.ndarray,
    shape: Shape,
    width: float,
    tie: float,
) -> np.ndarray:
    """The least ratio over ``axes``, in O(kn) a point. Lengths up to ``tie`` are zero."""
    depth = np.ones(len(points))
    for start in range(0, len(axes), 128):  # The projections of so many stay in the cache.
        block = axes[start : start + 128].T
        at, projected = points @ block, sample @ block
        if not callable(shape):
            _least_ratio(points, sample, at, projected, shape, width, tie, depth)
            continue
        for i, point in enumerate(points):
            checkpoint()
            along = (projected - at[i]).T
            across = np.square(sample - point).sum(axis=1) - along * along
            depth[i] = min(depth[i], _ratios(along, across, shape, width, tie).min())
    return depth


def toward_origin(
    points: np.ndarray, sample: np.ndarray, shape: Shape, width: float, tie: float
) -> np.ndarray:
    """The ratio on each point's axis through the origin, or 1 at the origin itself."""
    depth = np.ones(len(points))
    length = np.linalg.norm(points, axis=1)
    away = np.flatnonzero(length > tie)
    step = max((1 << 16) // sample.size, 1)
    for start in range(0, len(away), step):
        checkpoint()
        rows = away[start : start + step]
        axes = points[rows] / length[rows, None]
        along, across = axes @ sample.T, np.zeros((len(rows), len(sample)))
        for c in range(sample.shape[1]):  # Unlike Pythagoras, this is accurate for far points.
            across += np.square(sample[:, c] - along * axes[:, c, None])
        along -= length[rows, None]
        depth[rows] = _ratios(along, across, shape, width, tie + 1e-14 * length[rows, None])
    return depth


def _ratios(
    along: np.ndarray, across: np.ndarray, shape: Shape, width: float, tie: Any
) -> np.ndarray:
    """One ratio per row, from signed distances along an axis and squared distances from it."""
    if callable(shape):
        given = shape(np.sqrt(across.clip(0)) / width, np.abs(along) / width)
        weights = np.broadcast_to(np.asarray(given, np.float64), along.shape)
        if not (np.isfinite(weights) & (weights >= 0)).all():
            raise ValueError("kernel(across, along) must return finite, non-negative weights.")
    else:
        radius = across + along * along
        weights = weight(shape, np.where(radius <= tie * tie, 0, across), radius, width)
    ahead, behind = (weights * (along >= -tie)).sum(-1), (weights * (along <= tie)).sum(-1)
    most = np.maximum(ahead, behind)
    return np.divide(np.minimum(ahead, behind), most, out=np.ones_like(most), where=most > 0)


@kernel
def _least_ratio(
    points: np.ndarray,
    sample: np.ndarray,
    at: np.ndarray,
    projected: np.ndarray,
    shape: int,
    width: float,
    tie: float,
    depth: np.ndarray,
) -> None:
    ahead, behind = np.empty(at.shape[1]), np.empty(at.shape[1])
    for i in range(len(points)):
        checkpoint()
        ahead[:] = 0
        behind[:] = 0
        here, same = at[i], 0
        for p in range(len(sample)):
            radius = 0.0
            for c in range(sample.shape[1]):
                radius += (sample[p, c] - points[i, c]) ** 2
            there = projected[p]
            # A loop per shape: as one shared function, they are not vectorised and 6x slower.
            if radius <= tie * tie:
                same += 1
            elif shape == BAND:
                for j in range(len(here)):
                    along = there[j] - here[j]
                    w = weight(BAND, radius - along * along, radius, width)
                    ahead[j] += w if along >= -tie else 0.0
                    behind[j] += w if along <= tie else 0.0
            elif shape == CONE:
                for j in range(len(here)):
                    along = there[j] - here[j]
                    w = weight(CONE, radius - along * along, radius, width)
                    ahead[j] += w if along >= -tie else 0.0
                    behind[j] += w if along <= tie else 0.0
            elif shape == RIDGE:
                for j in range(len(here)):
                    along = there[j] - here[j]
                    w = weight(RIDGE, radius - along * along, radius, width)
                    ahead[j] += w if along >= -tie else 0.0
                    behind[j] += w if along <= tie else 0.0
            else:
                for j in range(len(here)):
                    along = there[j] - here[j]
                    w = weight(NORMAL, radius - along * along, radius, width)
                    ahead[j] += w if along >= -tie else 0.0
                    behind[j] += w if along <= tie else 0.0
        for j in range(len(here)):
            most = max(ahead[j], behind[j]) + same
            if most > 0:
                depth[i] = min(depth[i], (min(ahead[j], behind[j]) + same) / most)
