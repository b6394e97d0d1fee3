"""Each column's empirical distribution function: its distinct values, with cumulative counts.

``knots[c, k]`` is the k-th distinct value of column c and ``totals[c, k]`` the number of
observed values at or below it. Spare places at the end repeat the last knot and total.
"""

import numpy as np

from ..._compile.jit import inner, kernel
from .counts import UNOBSERVED
from .search import fill_guide, locate

#: Values that are searched for together.
_LANES = 256


def build(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The knots and totals of clean values (column, row), which it overwrites."""
    values.sort()
    totals = np.empty(values.shape, np.int32)
    _merge_ties(values, totals)
    return values, totals


def look_up(
    values: np.ndarray, knots: np.ndarray, totals: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """What ``ranks.rank`` returns, for clean values (column, row) against an ECDF."""
    counts = np.empty(values.shape, np.int64)
    # A guide takes a pass over the knots, which pays only if they are searched often enough.
    rows, size = values.shape[1], knots.shape[1]
    guide = np.empty(
        1 + (min(3 * size, rows) if size >= 128 and 2 * rows >= size else 1), np.uint32
    )
    _search(values, knots, totals, counts, guide, np.empty(_LANES, np.uint32))
    return counts, totals[:, -1].astype(np.int64)


@kernel
def _merge_ties(values: np.ndarray, totals: np.ndarray) -> None:
    for c in range(values.shape[0]):
        k, m, last = 0, 0, values[c, 0]
        for j in range(values.shape[1]):
            x = values[c, j]
            if x != x:
                break
            k += x != last
            last, m = x, j + 1
            values[c, np.uint64(k)], totals[c, np.uint64(k)] = x, m
        for j in range(k, values.shape[1]):
            values[c, np.uint64(j)], totals[c, np.uint64(j)] = last, m


@inner
def length(totals: np.ndarray) -> int:
    """Knots in use in one column: none if nothing was observed."""
    low, high = 0, totals.size - 1
    while low < high:
        middle = (low + high) >> 1
        low, high = (low, middle) if totals[middle] == totals[high] else (middle + 1, high)
    return low + 1 if totals[0] > 0 else 0


@kernel
def _search(
    values: np.ndarray,
    knots: np.ndarray,
    totals: np.ndarray,
    counts: np.ndarray,
    guide: np.ndarray,
    at: np.ndarray,
) -> None:
    u = np.uint32
    for c in range(values.shape[0]):
        total = totals[c]
        m, steps = total[total.size - 1], knots[c, : max(length(total), 1)]
        scale = fill_guide(steps, guide)
        for first in range(0, values.shape[1], at.size):
            x = values[c, first : first + at.size]
            out = counts[c, first : first + at.size]
            locate(steps, guide, scale, x, at)
            for i in range(x.size):
                k = at[i]
                upto = np.int64(total[k]) * (steps[k] <= x[i])
                before = np.int64(total[u(k - (k > 0))]) * (k > 0)
                below = upto - (upto - before) * (steps[k] == x[i])
                out[i] = (below | (m - upto) << 32) | UNOBSERVED * (x[i] != x[i])
