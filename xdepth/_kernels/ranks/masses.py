"""From counts to weights: what the sample's lowest and highest k values amount to, for every k."""

import numpy as np

from ..._compile.jit import inner, summing
from ..lanes import inlined


@inlined
def arrange(
    counts: np.ndarray, m: int, source: np.ndarray, taken: np.ndarray, out: np.ndarray
) -> None:
    """Put something of each row in the order of the rows' values. ``out[m]`` is overwritten."""
    for k in range(m + 1):
        taken[k] = 0
    for i in range(counts.size):
        below = np.int32(counts[i])
        seen = below >= 0
        first = np.uint64(below if seen else m)
        out[first + np.uint64(taken[first])] = source[i]
        taken[first] += seen


@inlined
def masses(ordered: np.ndarray, m: int, band: bool, low: np.ndarray, high: np.ndarray) -> float:
    """Fill in ``low`` and ``high`` from the m weights in order, and return the whole sample's.

    They hold weights or, with ``band``, the weights of the bands of two distinct curves that lie
    there: the products of their curves' weights. No sum has a negative term, so a dominant
    weight costs no precision.
    """
    below = above = pairs_below = pairs_above = 0.0
    low[0] = high[0] = 0.0
    for k in range(m):
        first, last = ordered[k], ordered[np.uint64(m - 1 - k)]
        pairs_below, pairs_above = pairs_below + below * first, pairs_above + above * last
        below, above = below + first, above + last
        low[k + 1], high[k + 1] = (pairs_below, pairs_above) if band else (below, above)
    return pairs_below if band else below


@inner
def add_bands(weights: np.ndarray, size: int, whole: float, shares: np.ndarray) -> None:
    """Add the bands of this size, scaled so that all of them weigh ``whole``."""
    sums, running = np.zeros(size + 1), np.empty(weights.size)
    sums[0] = 1
    for k in range(weights.size):
        for j in range(size, 0, -1):
            sums[j] += sums[j - 1] * weights[k]
        running[k] = sums[size]
    for k in range(weights.size):
        shares[k + 1] += running[k] * (whole / sums[size])


@summing
def observed_mass(counts: np.ndarray, sample_weights: np.ndarray) -> np.ndarray:
    """The weight of the curves observed at each (problem, point), and how many have any."""
    out = np.zeros((2, counts.shape[0], counts.shape[1]))
    for p in range(counts.shape[0]):
        for c in range(counts.shape[1]):
            total, count = 0.0, 0
            for i in range(counts.shape[2]):
                weight = sample_weights[p, i] * (counts[p, c, i] >= 0)
                total, count = total + weight, count + (weight > 0)
            out[0, p, c], out[1, p, c] = total, count
    return out
