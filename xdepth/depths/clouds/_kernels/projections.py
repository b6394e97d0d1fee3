"""Depths from one-dimensional projections of a sample in standard position."""

import math
from collections.abc import Callable, Iterator
from functools import lru_cache

import numpy as np

from ...._compile.jit import inner, kernel
from ...._kernels.geometry.span import transform
from ...._kernels.robust import sorted_median, sorted_median_mad
from ..._kernels.tails import Center, Tail, choose, common_index, hill, tail_depth
from .flat import TOUCHING
from .line import count_below
from .medcouple import sorted_medcouple
from .simplices import hyperplanes

#: Projected values at a time, which stay in the cache.
_BLOCK = 1 << 15


@lru_cache(maxsize=8)
def unit_vectors(count: int, size: int, seed: int) -> np.ndarray:
    """Directions (count, size), uniform on the sphere. In the plane they are evenly spaced."""
    rng = np.random.default_rng(seed)
    if size == 1:
        return np.ones((1, 1))
    if size == 2:
        angles = (np.arange(count) + rng.random()) * (np.pi / count)
        return np.stack([np.cos(angles), np.sin(angles)], axis=1)
    vectors = rng.standard_normal((count, size))
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def random_halfspace(
    points: np.ndarray, sample: np.ndarray, count: int, seed: int, mean: bool
) -> np.ndarray:
    """The least, or the mean, of the halfspace depths of the projections."""
    directions = unit_vectors(count, sample.shape[1], seed)
    out = np.full(len(points), 0 if mean else len(sample), np.int64)
    for values, ordered in _project(points, sample, directions):
        _count(values, ordered, mean, TOUCHING / 100, out)
    return out / (len(sample) * (len(directions) if mean else 1))


def corrected_halfspace(
    points: np.ndarray,
    sample: np.ndarray,
    count: int,
    seed: int,
    mean: bool,
    tail: Tail,
    center: Center,
) -> np.ndarray:
    """The same with Pareto tails. If ``center`` is a number, the last point is that centre.

    The least of many noisy tails would be too light, so they lean towards that of the radii.
    """
    directions = unit_vectors(count, sample.shape[1], seed)
    radii, common = _radii(points, sample, center), np.nan
    if center is not None:
        tail = _tail_size(radii, tail, center)
    elif sample.shape[1] > 1:
        common, tail = common_index(radii[0], tail)
    out = np.full(len(points), 0.0 if mean else 1.0)
    for values, ordered in _project(points, sample, directions, _exact_product):
        about = center if center in (None, "median") else values[:, -1]
        depths = tail_depth(values, ordered, tail, about, radii, common)
        out = out + depths.sum(axis=0) if mean else np.minimum(out, depths.min(axis=0))
    return out / len(directions) if mean else out


def tail_share(points: np.ndarray, sample: np.ndarray, tail: Tail, center: Center) -> np.ndarray:
    """The share of the sample in each tail, at which the correction starts."""
    kappa = _tail_size(_radii(points, sample, center), tail, center)
    return np.full(len(points), kappa / len(sample))


def projection_directions(sample: np.ndarray, count: int, seed: int, skew: bool) -> np.ndarray:
    """Random directions, or with ``skew`` the normals of all hyperplanes if there are no more."""
    m, size = sample.shape
    if skew and math.comb(m, size) <= count:
        return np.concatenate([normals for normals, _, _ in hyperplanes(sample, TOUCHING)])
    return unit_vectors(count, size, seed)


def projection_depth(
    points: np.ndarray, sample: np.ndarray, skew: bool | str, directions: np.ndarray
) -> np.ndarray:
    """One over one plus the largest outlyingness of a projection."""
    out = np.zeros(len(points))
    for values, ordered in _project(points, sample, directions):
        scales = np.empty((len(ordered), 3))
        if skew:
            _whiskers(ordered, TOUCHING, skew == "fence", scales)
        else:
            _deviations(ordered, TOUCHING, scales)
        _outlyingness(values, scales, TOUCHING / 100, out)
    return 1 / (1 + out)


def _tail_size(radii: np.ndarray, tail: Tail, center: Center) -> int:
    m = radii.size
    if center is None:
        return common_index(radii[0], tail)[1]
    if tail == "auto":
        tail = choose(hill(radii, max(m // 4, 1)), np.array([m]))[0]
    return min(int(tail), max(m // 2 - 1, 1))


def _radii(points: np.ndarray, sample: np.ndarray, center: Center) -> np.ndarray:
    middle = np.median(sample, axis=0) if center in (None, "median") else points[-1]
    return np.linalg.norm(sample - middle, axis=1)[None]


def _exact_product(directions: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """The matrix product, in which equal points tie exactly."""
    return transform(directions[None], np.zeros((1, len(columns))), columns[None])[0]


def _project(
    points: np.ndarray,
    sample: np.ndarray,
    directions: np.ndarray,
    product: Callable[[np.ndarray, np.ndarray], np.ndarray] = np.matmul,
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """The projected points and the sorted projected sample, for a few directions at a time."""
    step = max(_BLOCK // max(len(points), len(sample)), 1)
    across, columns = points.T.copy(), sample.T.copy()
    for start in range(0, len(directions), step):
        some = directions[start : start + step]
        ordered = product(some, columns)
        values = ordered.copy() if points is sample else product(some, across)
        ordered.sort()
        yield values, ordered


@kernel
def _count(
    values: np.ndarray, ordered: np.ndarray, mean: bool, slack: float, out: np.ndarray
) -> None:
    m = ordered.shape[1]
    for d in range(values.shape[0]):
        line = ordered[d]
        for i in range(values.shape[1]):
            low, high, least = values[d, i] - slack, values[d, i] + slack, out[i]
            if not mean and (least == 0 or (line[least - 1] <= high and line[m - least] >= low)):
                continue
            below = upto = count_below(line, m, low, False)
            if upto < m and line[upto] <= high:
                upto += 1
                if upto < m and line[upto] <= high:
                    upto = count_below(line, m, high, True)
            out[i] = min(upto, m - below) + (least if mean else 0)


@kernel
def _deviations(ordered: np.ndarray, slack: float, scales: np.ndarray) -> None:
    m = ordered.shape[1]
    for d in range(len(ordered)):
        centre, mad = sorted_median_mad(ordered[d], m)
        scales[d, 0] = centre
        scales[d, 1] = scales[d, 2] = mad if mad > slack else 0.0


@inner
def _quantile(line: np.ndarray, share: float) -> float:
    at = share * (line.size - 1)
    low = int(at)
    return line[low] + (at - low) * (line[min(low + 1, line.size - 1)] - line[low])


@kernel
def _whiskers(ordered: np.ndarray, slack: float, fences: bool, scales: np.ndarray) -> None:
    """The median, and its distances to the whiskers or fences of the adjusted boxplot."""
    m = ordered.shape[1]
    for d in range(len(ordered)):
        line = ordered[d]
        centre, skew = sorted_median(line, m), sorted_medcouple(line, slack)
        first, third = _quantile(line, 0.25), _quantile(line, 0.75)
        low = first - 1.5 * np.exp((-4 if skew >= 0 else -3) * skew) * (third - first)
        high = third + 1.5 * np.exp((3 if skew >= 0 else 4) * skew) * (third - first)
        # The fence stands in for a whisker that does not leave the median.
        left = centre - line[count_below(line, m, low - slack, False)]
        right = line[count_below(line, m, high + slack, True) - 1] - centre
        left, right = (
            left if left > slack and not fences else centre - low,
            right if right > slack and not fences else high - centre,
        )
        scales[d, 0] = centre
        scales[d, 1], scales[d, 2] = left if left > slack else 0.0, right if right > slack else 0.0


@kernel
def _outlyingness(values: np.ndarray, scales: np.ndarray, slack: float, out: np.ndarray) -> None:
    for d in range(values.shape[0]):
        centre, left, right, line = scales[d, 0], -1 / scales[d, 1], 1 / scales[d, 2], values[d]
        for i in range(line.size):
            away = line[i] - centre
            far = away * (right if away > 0 else left) if abs(away) > slack else 0.0
            out[i] = far if far > out[i] else out[i]
