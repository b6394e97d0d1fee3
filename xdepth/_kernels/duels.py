"""Rank curves against part of a baseline, and compare them with the part that was held out."""

import numpy as np

from .jit import inner, kernel
from .robust import sorted_median_mad

#: Pairs at a time, which stay in the cache.
_PAIRS = 1 << 17
#: A larger difference of mean depths is no rounding error.
_CLEAR = 1e-11


@kernel
def hold_out(
    ordered: np.ndarray, observed: np.ndarray, counts: np.ndarray, n: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Take the rows from n on out of a sorted baseline, and out of the ``counts`` (column, row).

    Returns the number, the median and the MAD of the values that remain in each column.
    """
    left, median, mad = observed.copy(), np.zeros(len(counts)), np.zeros(len(counts))
    gone, rest = np.empty(ordered.shape[1] + 1, np.int64), np.empty(ordered.shape[1])
    for c in range(len(counts)):
        m, k, owed = observed[c], 0, 0
        gone[:] = 0
        for packed in counts[c, n:]:
            gone[np.int32(packed) + 1] += packed >= 0
        for j in range(m):  # Afterwards, gone[j] of the j lowest values are held out.
            owed += gone[j + 1]
            gone[j + 1] += gone[j]
            rest[k] = ordered[c, j]
            k, owed = k + (owed == 0), max(owed - 1, 0)
        for i in range(counts.shape[1]):
            packed = counts[c, i]
            if packed >= 0:
                below, upto = np.uint32(packed), np.uint32(m - (packed >> 32))
                counts[c, i] = packed - (gone[below] | (m - k - gone[upto]) << 32)
        left[c] = k
        if k:
            median[c], mad[c] = sorted_median_mad(rest, k)
    return left, median, mad


def tally(depths: np.ndarray, far: np.ndarray, weights: np.ndarray, n: int) -> np.ndarray:
    """How many of the later curves are less deep than each of the first n, as deep, and comparable.

    ``depths`` and ``far`` are (problem, component, point, curve), and ``weights`` lack the last
    axis. Of two equally deep curves, the less far one counts as deeper. One matrix product decides
    all pairs but the close ones.
    """
    problems, components, points, size = depths.shape
    total = weights.sum(axis=2, keepdims=True)
    weights = weights / np.where(total > 0, total, 1)
    ours, theirs = (np.empty((problems, components, 2 * points, k)) for k in (n, size - n))
    _operands(depths, weights, ours, theirs)
    counts, step = np.zeros((3, problems, n)), max(_PAIRS // (problems * (size - n)), 64)
    for start in range(0, n, step):
        some = ours[..., start : start + step].mT
        lead = some @ theirs
        if components > 1:
            overlap = some[..., points:] @ theirs[:, :, :points]
            lead = (lead / np.where(overlap > 0, overlap, np.inf)).sum(axis=1, keepdims=True)
        _count(lead, start, depths, far, weights, counts)
    return counts


@kernel
def _operands(
    depths: np.ndarray, weights: np.ndarray, ours: np.ndarray, theirs: np.ndarray
) -> None:
    points, n = depths.shape[2], ours.shape[3]
    for p, c, t in np.ndindex(weights.shape):
        first, second, weight = depths[p, c, t, :n], depths[p, c, t, n:], weights[p, c, t]
        for i in range(n):
            x = first[i]
            ours[p, c, t, i] = weight * x if x == x else 0.0
            ours[p, c, points + t, i] = weight if x == x else 0.0
        for j in range(len(second)):
            x = second[j]
            theirs[p, c, t, j] = 1.0 if x == x else 0.0
            theirs[p, c, points + t, j] = -x if x == x else 0.0


@kernel
def _count(
    lead: np.ndarray,
    start: int,
    depths: np.ndarray,
    far: np.ndarray,
    weights: np.ndarray,
    counts: np.ndarray,
) -> None:
    n = counts.shape[2]
    for p in range(len(lead)):
        for i in range(start, start + lead.shape[2]):
            row, less, equal, compared = lead[p, 0, i - start], 0, 0, 0
            for j in range(len(row)):
                less += row[j] > _CLEAR
                compared += abs(row[j]) > _CLEAR
            for j in range(len(row) if compared < len(row) else 0):
                if abs(row[j]) <= _CLEAR:
                    ahead = _lead(depths[p], depths[p], weights[p], i, n + j)
                    if ahead == 0:
                        ahead = -_lead(far[p], depths[p], weights[p], i, n + j)
                    less += ahead > 0
                    equal += ahead == 0
                    compared += ahead == ahead
            counts[0, p, i], counts[1, p, i], counts[2, p, i] = less, equal, compared


@inner
def _lead(values: np.ndarray, depths: np.ndarray, weights: np.ndarray, i: int, j: int) -> float:
    """Curve i's mean less curve j's, where both have depths. Rounding gives 0, and no point NaN."""
    first = second = 0.0
    met = False
    for c in range(values.shape[0]):
        ours = theirs = overlap = 0.0
        for t in range(values.shape[1]):
            if depths[c, t, i] + depths[c, t, j] >= 0:
                ours += weights[c, t] * values[c, t, i]
                theirs += weights[c, t] * values[c, t, j]
                overlap += weights[c, t]
        if overlap > 0:
            first, second, met = first + ours / overlap, second + theirs / overlap, True
    if not met:
        return np.nan
    return first - second if abs(first - second) > 1e-12 * (first + second) else 0.0
