"""A reference prepared for scoring: each column's distinct values with cumulative counts.

``rungs[c, k]`` is the k-th distinct value of column c and ``totals[c, k]`` the number of
observed values at or below it. Spare places at the end repeat the last rung and total.
"""

import numpy as np

from .jit import kernel
from .ranks import UNOBSERVED

#: Searches advance in step, this many at a time, so that their memory reads overlap.
_LANES = 64


def build(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The rungs and totals of clean values (column, row), which it overwrites."""
    values.sort()
    totals = np.empty(values.shape, np.int32)
    _merge_ties(values, totals)
    return values, totals


def look_up(
    values: np.ndarray, rungs: np.ndarray, totals: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """What ``ranks.rank`` returns, for clean values (column, row) against a ladder."""
    counts = np.empty(values.shape, np.int64)
    _search(values, rungs, totals, counts, np.empty(_LANES, np.uint32))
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


@kernel
def _search(
    values: np.ndarray, rungs: np.ndarray, totals: np.ndarray, counts: np.ndarray, at: np.ndarray
) -> None:
    u = np.uint64
    rows = values.shape[1]
    for c in range(values.shape[0]):
        steps, total = rungs[c], totals[c]
        m = total[total.size - 1]
        low, last = 0, total.size - 1
        while low < last:
            middle = (low + last) >> 1
            low, last = (low, middle) if total[middle] == m else (middle + 1, last)

        for first in range(0, rows, at.size):
            x = values[c, first : first + at.size]
            out = counts[c, first : first + at.size]
            for i in range(x.size):
                at[i] = 0
            # Afterwards at[i] is the last rung at or below x[i], or 0 if there is none.
            size = last + 1
            while size > 1:
                half = np.uint32(size >> 1)
                for i in range(x.size):
                    at[i] += half * (steps[u(at[i] + half)] <= x[i])
                size -= size >> 1
            for i in range(x.size):
                k = at[i]
                upto = np.int64(total[k]) * (steps[k] <= x[i])
                before = np.int64(total[u(k - (k > 0))]) * (k > 0)
                below = upto - (upto - before) * (steps[k] == x[i])
                out[i] = (below | (m - upto) << 32) | UNOBSERVED * (x[i] != x[i])
