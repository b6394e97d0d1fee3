"""The medcouple, a robust skewness (Brys, Hubert and Struyf, 2004), in O(m log m).

It is the median of (u - l) / (u + l) over the distances u above and l below the median. That rises
with u / l, and those ratios form a matrix sorted both ways, in which an order statistic is found
without forming it.
"""

import numpy as np

from ...._compile.jit import inner
from ...._kernels.robust import sorted_median


@inner
def sorted_medcouple(line: np.ndarray, slack: float) -> float:
    """The medcouple of sorted values. Those within ``slack`` of the median are tied with it."""
    m = line.size
    centre = sorted_median(line, m)
    under = over = 0
    for x in line:
        under += x < centre - slack
        over += x > centre + slack
    lower, upper, tied = np.empty(under), np.empty(over), m - under - over
    for j in range(under):
        lower[j] = 1 / (centre - line[j])
    for i in range(over):
        upper[i] = line[m - over + i] - centre
    # In ascending order: ties worth -1, ratios below 1, ties worth 0, the other ratios, ties at 1.
    lowest = tied * under + tied * (tied - 1) // 2
    edge = np.empty(over, np.int64)
    negative = _count(upper, lower, 1.0, edge)
    pairs = (under + tied) * (over + tied)
    total, ratio, found = 0.0, 0.0, -2
    for middle in range((pairs - 1) // 2, pairs // 2 + 1):
        k = middle - lowest
        if k < 0 or k >= under * over + tied:
            total += -1.0 if k < 0 else 1.0
        elif not negative <= k < negative + tied:
            k -= tied if k >= negative else 0
            ratio = (
                _next(upper, lower, k, ratio, edge) if found == k - 1 else _select(upper, lower, k)
            )
            total += 1 - 2 / (ratio + 1)
            found = k
    return total / (2 - pairs % 2)


@inner
def _count(upper: np.ndarray, lower: np.ndarray, limit: float, edge: np.ndarray) -> int:
    """How many products are below ``limit``, in all and, in ``edge``, in each row."""
    i, j, total = 0, lower.size, 0
    while i < upper.size and j > 0:
        edge[i] = j
        below = upper[i] * lower[j - 1] < limit
        total += j * below
        i += below
        j -= 1 - below
    for rest in range(i, upper.size):
        edge[rest] = 0
    return total


@inner
def _select(upper: np.ndarray, lower: np.ndarray, k: int) -> float:
    """The product of rank ``k``, from 0. Each row's candidates run from ``start`` to ``stop``."""
    rows = upper.size
    start, stop, edge = np.empty(rows, np.int64), np.empty(rows, np.int64), np.empty(rows, np.int64)
    for i in range(rows):
        start[i], stop[i] = 0, lower.size
    before, after, share = 0, rows * lower.size, 0.5
    while True:
        share = (share + 0.6180339887498949) % 1
        at, i = int(share * (after - before)), 0
        while at >= stop[i] - start[i]:
            at -= stop[i] - start[i]
            i += 1
        trial = upper[i] * lower[start[i] + at]
        below = _count(upper, lower, trial, edge)
        if k < below:
            stop, edge, after = edge, stop, below
            continue
        for i in range(rows):
            while edge[i] < stop[i] and upper[i] * lower[edge[i]] == trial:
                edge[i] += 1
                below += 1
        if k < below:
            return trial
        start, edge, before = edge, start, below


@inner
def _next(upper: np.ndarray, lower: np.ndarray, k: int, last: float, edge: np.ndarray) -> float:
    """The product of rank ``k``, given the one before it."""
    if _count(upper, lower, np.nextafter(last, np.inf), edge) > k:
        return last
    least = np.inf
    for i in range(upper.size):
        if edge[i] < lower.size:
            least = min(least, upper[i] * lower[edge[i]])
    return least
