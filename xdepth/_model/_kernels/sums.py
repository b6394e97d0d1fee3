"""Weighted sums over curves (problem, curve, point) that leave out NaN."""

import numpy as np

from ..._compile.jit import kernel


@kernel
def point_means(values: np.ndarray, weights: np.ndarray, means: np.ndarray) -> None:
    """The weighted mean at each point, or NaN."""
    for p in range(values.shape[0]):
        sums, total = np.zeros(values.shape[2]), np.zeros(values.shape[2])
        for i in range(values.shape[1]):
            row, weight = values[p, i], weights[p, i]
            for t in range(row.size):
                seen = row[t] == row[t]
                sums[t] += weight * row[t] if seen else 0.0
                total[t] += weight if seen else 0.0
        for t in range(sums.size):
            means[p, t] = sums[t] / total[t]


@kernel
def block_means(
    values: np.ndarray,
    centre: np.ndarray,
    order: np.ndarray,
    means: np.ndarray,
    coverage: np.ndarray,
    peak: np.ndarray,
) -> None:
    """Each curve's mean departure in equal blocks of the points that have a centre.

    A block that the curve lacks gets the mean of its others. ``peak`` is the largest departure.
    """
    blocks = means.shape[2]
    points = np.empty(order.size, np.uint64)
    for p in range(values.shape[0]):
        middle, size = centre[p], 0
        for t in order:
            points[size] = t
            size += middle[t] == middle[t]
        for i in range(values.shape[1]):
            row, out = values[p, i], means[p, i]
            level, filled, observed, most = 0.0, 0, 0, 0.0
            for b in range(blocks):
                start = b * size // blocks
                total, count = 0.0, 0
                for k in range(start, min(max((b + 1) * size // blocks, start + 1), size)):
                    apart = row[points[k]] - middle[points[k]]
                    count += apart == apart
                    apart = apart if apart == apart else 0.0
                    total += apart
                    most = max(most, abs(apart))
                out[b] = total / count
                if count:
                    level, filled, observed = level + out[b], filled + 1, observed + count
            if filled < blocks:
                for b in range(blocks):
                    if out[b] != out[b]:
                        out[b] = level / max(filled, 1)
            coverage[p, i], peak[p, i] = observed / max(size, blocks), most


@kernel
def spread_to_knots(
    values: np.ndarray, weights: np.ndarray, knots: np.ndarray, shares: np.ndarray, sums: np.ndarray
) -> None:
    """Add each curve's share to its two knots: to ``sums[p, knot]``, its values and its weight."""
    for p in range(values.shape[0]):
        for i in range(values.shape[1]):
            row = values[p, i]
            for side in range(2):
                weight = weights[p, i] * shares[i, side]
                above, below = sums[p, knots[i, side], 0], sums[p, knots[i, side], 1]
                for t in range(row.size):
                    seen = row[t] == row[t]
                    above[t] += weight * row[t] if seen else 0.0
                    below[t] += weight if seen else 0.0


@kernel
def read_from_knots(
    values: np.ndarray,
    weights: np.ndarray,
    knots: np.ndarray,
    shares: np.ndarray,
    sums: np.ndarray,
    means: np.ndarray,
) -> None:
    """The local mean at each curve, without its own part, and with one more curve of zeros."""
    for p in range(values.shape[0]):
        for i in range(values.shape[1]):
            row, out, a, b = values[p, i], means[p, i], shares[i, 0], shares[i, 1]
            first, second = sums[p, knots[i, 0]], sums[p, knots[i, 1]]
            own = weights[p, i] * (a * a + b * b)
            for t in range(row.size):
                seen = row[t] == row[t]
                above = a * first[0, t] + b * second[0, t] - (own * row[t] if seen else 0.0)
                below = a * first[1, t] + b * second[1, t] - (own if seen else 0.0)
                out[t] = above / (below + 1.0)
