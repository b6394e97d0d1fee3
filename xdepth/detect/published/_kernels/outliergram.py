"""The mean and variance of a curve's normalised ranks, as it is and moved into the sample.

Tiles are (problem, point, row). A value with b of m others below it and a above has the *height*
``(a + tie × (m - a - b)) / m - 1/2``: mid-ranks with ``tie`` 1/2, strict ones with 0.
"""

import numpy as np

from ...._compile.jit import inner, kernel


@inner
def _height(b: float, a: float, m: float, tie: float) -> float:
    return (a + tie * (m - a - b)) / m - 0.5


@kernel
def moments(
    counts: np.ndarray, m: np.ndarray, weights: np.ndarray, tie: float, sums: np.ndarray
) -> None:
    """Add to ``sums`` (3, problem, row) the weights, and weighted heights and their squares."""
    for p in range(counts.shape[0]):
        seen, first, second = sums[0, p], sums[1, p], sums[2, p]
        for c in range(counts.shape[1]):
            size, weight = np.float64(m[p, c]), weights[p, c]
            if weight > 0:
                for i in range(counts.shape[2]):
                    b, a = np.int32(counts[p, c, i]), np.int32(counts[p, c, i] >> 32)
                    height = _height(np.float64(b), np.float64(a), size, tie)
                    used = weight if b >= 0 else 0.0
                    seen[i] += used
                    first[i] += used * height
                    second[i] += used * height * height


@kernel
def protrusion(
    values: np.ndarray, sample: np.ndarray, weights: np.ndarray, found: np.ndarray
) -> None:
    """Raise ``found`` (2, problem, row) to how far each curve passes over and under all others.

    Where the sample's extreme is the curve's own value, the next one counts.
    """
    for p in range(values.shape[0]):
        over, under = found[0, p], found[1, p]
        for c in range(values.shape[1]):
            top, second, bottom, penultimate = -np.inf, -np.inf, np.inf, np.inf
            for x in sample[p, c]:
                if x > second:
                    top, second = max(x, top), min(x, top)
                if x < penultimate:
                    bottom, penultimate = min(x, bottom), max(x, bottom)
            if weights[p, c] > 0 and second > -np.inf:
                for i in range(values.shape[2]):
                    x = values[p, c, i]
                    if x >= top:
                        over[i] = max(over[i], x - (second if x == top else top))
                    if x <= bottom:
                        under[i] = max(under[i], (penultimate if x == bottom else bottom) - x)


@inner
def _below(ordered: np.ndarray, m: int, x: float) -> int:
    low = 0
    while m > 0:
        half = max(m // 2, 1)
        low += half * (ordered[np.uint64(low + half - 1)] < x)
        m -= half
    return low


@kernel
def shifted_moments(
    values: np.ndarray,
    ordered: np.ndarray,
    m: np.ndarray,
    shifts: np.ndarray,
    weights: np.ndarray,
    tie: float,
    eps: float,
    inside: bool,
    sums: np.ndarray,
) -> None:
    """``moments`` of the curves with a shift, each alone moved within the sorted sample."""
    for p in range(values.shape[0]):
        moving = np.nonzero(shifts[p])[0]
        for c in range(values.shape[1]):
            column, size, weight = ordered[p, c], m[p, c], weights[p, c]
            for i in moving:
                x = values[p, c, i]
                if not (weight > 0 and x == x):
                    continue
                # The moved curve touches another, which rounding must not undo.
                slack = eps * (abs(x) + abs(shifts[p, i])) + 1e-300
                low, high = x + shifts[p, i] - slack, x + shifts[p, i] + slack
                b = upto = _below(column, size, low)
                if b < size and column[b] < high:
                    upto = _below(column, size, high)
                a = size - upto
                if inside or column[min(_below(column, size, x), size - 1)] == x:
                    b, a = b - (x < low), a - (x >= high)
                height = _height(float(b), float(a), float(size), tie)
                sums[0, p, i] += weight
                sums[1, p, i] += weight * height
                sums[2, p, i] += weight * height * height
