"""Counts of a sample on either side of points on a line."""

import numpy as np

from ...._compile.jit import inner, kernel
from ...._kernels.robust import count_observed


def sides(points: np.ndarray, sample: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The sample values strictly below and strictly above each point, and their number.

    ``points`` are (problems, n) and ``sample`` is (problems, m).
    """
    below, above = np.empty((2, *points.shape))
    _sides(np.array(points, order="C"), np.ascontiguousarray(np.sort(sample)), below, above)
    return below, above, (~np.isnan(sample)).sum(axis=1, keepdims=True).astype(float)


@inner
def count_below(ordered: np.ndarray, m: int, value: float, closed: bool) -> int:
    """How many of the first ``m`` sorted values are below ``value``, or equal if ``closed``."""
    low = 0
    while m > 0:
        half = (m + 1) >> 1
        x = ordered[np.uint64(low + half - 1)]
        low += half * ((x < value) | (closed & (x == value)))
        m -= half
    return low


@kernel
def _sides(points: np.ndarray, ordered: np.ndarray, below: np.ndarray, above: np.ndarray) -> None:
    for p in range(points.shape[0]):
        column = ordered[p]
        m = count_observed(column)
        for i in range(points.shape[1]):
            below[p, i] = count_below(column, m, points[p, i], False)
            above[p, i] = m - count_below(column, m, points[p, i], True)
