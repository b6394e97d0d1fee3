"""Random directions for curves, projections on them, and the depths of the projections."""

from collections.abc import Callable, Sequence

import numpy as np

from ...._compile.jit import kernel
from ...._kernels.ranks.ranking import rank, rank_against
from ..._kernels.distances import centre_and_spread
from ..._kernels.tails import LEAST_SIZE, Tail, common_index

#: ``tails.tail_depth`` with its options bound.
Corrected = Callable[[np.ndarray, np.ndarray], np.ndarray]

#: The correlation length of a direction, as a share of the grid's extent.
_MEMORY = 0.2
#: Directions are whole numbers, this many to a standard deviation.
_STEPS = 256
_BLOCK = 256


def directions(
    places: Sequence[np.ndarray | int], count: int, rng: np.random.Generator
) -> np.ndarray:
    """Ornstein-Uhlenbeck processes (*grid, count), rounded to whole numbers.

    Each grid axis is given by its ascending places, or by its length if its points have no
    distances. The covariance is the product over axes of ``exp(-|s - t| / (0.2 extent))``.
    """
    shape = [axis if isinstance(axis, int) else len(axis) for axis in places]
    field = rng.standard_normal((*shape, count), np.float32)
    for number, axis in enumerate(places):
        if not isinstance(axis, int) and axis[-1] > axis[0]:
            keep = np.exp(-np.diff(axis) / (_MEMORY * (axis[-1] - axis[0])))
            _smooth(field.reshape(int(np.prod(shape[:number])), len(axis), -1), keep)
    field *= _STEPS
    return np.rint(field, out=field).astype(np.int16)


@kernel
def _smooth(field: np.ndarray, keep: np.ndarray) -> None:
    for outer in range(field.shape[0]):
        for t in range(keep.size):
            old, new = keep[t], np.sqrt(1 - keep[t] ** 2)
            before, here = field[outer, t], field[outer, t + 1]
            for k in range(here.size):
                here[k] = old * before[k] + new * here[k]


def project(curves: np.ndarray, directions: np.ndarray) -> np.ndarray:
    """The products (row, count) of finite curves (row, point) and directions (point, count).

    A matrix product rounds differently from row to row and from one shape to another, which would
    part equal curves. So each curve is first rounded to as many bits as keep every sum exact:
    33 for a year of days. ``curves`` is overwritten.
    """
    bits = 53 - (8 * _STEPS * curves.shape[1]).bit_length()
    largest = np.maximum(curves.max(axis=1), -curves.min(axis=1))
    unit = np.ldexp(1.0, np.maximum(np.frexp(largest)[1] - bits, -1000))[:, None]
    curves /= unit
    np.rint(curves, out=curves)
    curves *= unit
    step = max((1 << 20) // directions.shape[1], 1)
    out = curves[:, :step] @ directions[:step].astype(np.float64)
    for start in range(step, len(directions), step):
        out += curves[:, start : start + step] @ directions[start : start + step].astype(np.float64)
    return out


def mixtures(components: int, rng: np.random.Generator) -> np.ndarray:
    """Directions (count, component) among components: the axes, and random ones between them."""
    between = rng.standard_normal((min(16 * (components - 1), 64), components))
    return np.concatenate([np.eye(components), between])


def counts(values: np.ndarray, sample: np.ndarray, tail: Corrected | None) -> np.ndarray:
    """The halfspace depth (line, q) of values in a sample (line, n), which it overwrites.

    Without a tail, the depths come as whole numbers, times m, so that their sums are exact.
    """
    if tail is not None:
        return tail(values, sample)
    if values is sample:
        packed, m = rank(values)
    else:
        packed, m = rank_against(values, sample)
    out = np.empty(values.shape)
    _smaller_side(packed, m, out)
    return out


@kernel
def _smaller_side(packed: np.ndarray, m: np.ndarray, out: np.ndarray) -> None:
    for line in range(packed.shape[0]):
        for i in range(packed.shape[1]):
            b, a = np.int32(packed[line, i]), np.int32(packed[line, i] >> 32)
            out[line, i] = np.float64(np.int32(m[line] - max(a, b))) if b >= 0 else np.nan


def joint_counts(
    values: np.ndarray, sample: np.ndarray, tail: Corrected | None, mixtures: np.ndarray
) -> np.ndarray:
    """The least ``counts`` of points (line, q, component) over mixtures of their components."""
    scale = _scales(sample)
    least = np.full(values.shape[:2], np.inf)
    for mixture in mixtures:
        theirs = _mix(sample, mixture / scale)
        own = theirs if values is sample else _mix(values, mixture / scale)
        np.minimum(least, counts(own, theirs, tail), out=least)
    return least


def shared_index(tail: Tail, places: np.ndarray) -> float:
    """γ of the sizes of the curves, from a few of their projections (direction, n, ...)."""
    places = places.reshape(*places.shape[:2], -1)
    places = places[:, (places == places).all(axis=(0, 2))]
    if places.shape[1] < LEAST_SIZE:
        return np.nan
    places = (places - np.median(places, axis=1, keepdims=True)) / _scales(places)[:, None]
    return common_index(np.hypot.reduce(np.hypot.reduce(places, axis=2), axis=0), tail)[0]


def _scales(points: np.ndarray) -> np.ndarray:
    """The spread (line, component) of points (line, n, component), to rid them of their units."""
    _, spread = centre_and_spread(np.ascontiguousarray(points.transpose(0, 2, 1), np.float64))
    return np.where(spread > 0, spread, 1)


def _mix(points: np.ndarray, factors: np.ndarray) -> np.ndarray:
    out = points[..., 0] * factors[:, :1]
    for c in range(1, points.shape[2]):
        out += points[..., c] * factors[:, c, None]
    return out


def pairwise(
    curve: np.ndarray,
    sample: np.ndarray,
    weights: np.ndarray,
    directions: np.ndarray,
    mixtures: np.ndarray,
) -> np.ndarray:
    """The depth (count,) in each direction of a curve (point, component), with gaps.

    Each sample curve (n, point, component) is placed by the projection of its difference from the
    curve on their common points, and counts by the weight of those points.
    """
    components = curve.shape[1]
    points = np.flatnonzero((curve == curve).all(axis=1) & (weights > 0))
    steps = np.empty((components, len(sample), points.size), np.float32)
    overlap, units = np.empty(len(sample)), np.empty((components, len(sample)))
    _differences(curve, sample, weights, points, steps, units, overlap)
    if not overlap.any():
        return np.full(directions.shape[1], np.nan)
    met = np.flatnonzero(overlap)
    directions = directions[points] if points.size < len(directions) else directions
    sides = np.zeros((2, len(mixtures), directions.shape[1]))
    if components == 1:
        for start in range(0, met.size, _BLOCK):
            rows = met[start : start + _BLOCK]
            _tally(steps[0, rows] @ directions, overlap[rows], sides[0, 0], sides[1, 0])
    else:
        places = (steps[:, met] @ directions) * units[:, met, None]
        places /= _scales(places.T).T[:, None]
        for mixture, over, under in zip(mixtures, *sides, strict=True):
            _tally(np.tensordot(mixture, places, 1), overlap[met], over, under)
    return sides.min(axis=(0, 1)) / overlap.sum()


@kernel
def _differences(
    curve: np.ndarray,
    sample: np.ndarray,
    weights: np.ndarray,
    points: np.ndarray,
    steps: np.ndarray,
    units: np.ndarray,
    overlap: np.ndarray,
) -> None:
    """Weighted differences, 0 in the gaps, each in a unit of its own that float32 can hold."""
    line, common = np.empty(points.size), np.empty(points.size)
    for j in range(sample.shape[0]):
        total = 0.0
        for k in range(points.size):
            t, seen = np.uint64(points[k]), True
            for c in range(sample.shape[2]):
                seen &= sample[j, t, c] == sample[j, t, c]
            common[k] = weights[t] if seen else 0.0
            total += common[k]
        overlap[j] = total
        for c in range(sample.shape[2]):
            unit = 1e-300
            for k in range(points.size):
                t = np.uint64(points[k])
                line[k] = (sample[j, t, c] - curve[t, c]) * common[k] if common[k] else 0.0
                unit = max(unit, abs(line[k]))
            units[c, j] = unit
            for k in range(points.size):
                steps[c, j, k] = line[k] / unit


@kernel
def _tally(places: np.ndarray, votes: np.ndarray, over: np.ndarray, under: np.ndarray) -> None:
    for j in range(places.shape[0]):
        vote = votes[j]
        for k in range(places.shape[1]):
            over[k] += vote if places[j, k] >= 0 else 0.0
            under[k] += vote if places[j, k] <= 0 else 0.0
