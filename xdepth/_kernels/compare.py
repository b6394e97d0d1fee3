"""Counts against a small reference, by comparing every pair: SIMD beats sorting it."""

import numpy as np

from .jit import kernel
from .ranks import UNOBSERVED

#: The most reference rows for which this is faster than a ladder.
FEW = 128


def count(values: np.ndarray, sample: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """What ``ranks.rank`` returns, for clean values against a sample, both (column, row)."""
    counts, observed = np.empty(values.shape, np.int64), np.empty(len(values), np.int64)
    # Whole vectors, so that no loop ends in slow single steps.
    lanes = -(-values.shape[1] // 8) * 8
    _compare(
        values, sample, counts, observed, np.zeros(lanes, values.dtype), np.empty(lanes, np.int64)
    )
    return counts, observed


@kernel
def _compare(
    values: np.ndarray,
    sample: np.ndarray,
    counts: np.ndarray,
    observed: np.ndarray,
    x: np.ndarray,
    sums: np.ndarray,
) -> None:
    rows = sample.shape[1]
    for c in range(values.shape[0]):
        y = sample[c]
        for i in range(values.shape[1]):
            x[i] = values[c, i]
            sums[i] = 0 if values[c, i] == values[c, i] else UNOBSERVED
        # Five at a time, so that the sums stay in registers. NaN is on neither side.
        for j in range(rows // 5):
            p, q, r, s, t = y[5 * j], y[5 * j + 1], y[5 * j + 2], y[5 * j + 3], y[5 * j + 4]
            for i in range(x.size):
                v = x[i]
                below = (p < v) + (q < v) + (r < v) + (s < v) + (t < v)
                above = (p > v) + (q > v) + (r > v) + (s > v) + (t > v)
                sums[i] += below + (above << 32)
        for j in range(rows - rows % 5, rows):
            p = y[j]
            for i in range(x.size):
                sums[i] += (p < x[i]) + ((p > x[i]) << 32)
        for i in range(values.shape[1]):
            counts[c, i] = sums[i]
        m = 0
        for j in range(rows):
            m += y[j] == y[j]
        observed[c] = m
