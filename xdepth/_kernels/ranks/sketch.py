"""An ECDF thinned to a bounded size, with a guaranteed error, that can be merged with others.

Thinning moves the values of dropped knots to a neighbouring knot. Between two knots that are
kept, at most ``share × m`` values move up and at most as many move down, so no count changes by
more than that. Merging adds counts and so adds their errors, which keeps the share. An ECDF
with few knots is never thinned, and the outer knots always keep their exact counts.
"""

import math
from collections.abc import Sequence

import numpy as np

from ..._compile.jit import inner, kernel
from .ecdf import length

Sketch = tuple[np.ndarray, np.ndarray]

#: ECDFs with up to this many knots stay exact.
EXACT = 2048
#: This many knots at each end stay exact.
ENDS = 64


def width(share: float) -> int:
    """Places that hold any ECDF thinned to this share. Most need only half."""
    return max(EXACT, math.ceil(1 / share) + 2 * ENDS + 4)


def thin(knots: np.ndarray, totals: np.ndarray, share: float, places: int) -> Sketch:
    """ECDFs (column, knot) in ``places`` places: ``width(share)``, or as many as they have."""
    out = np.empty((len(knots), places), knots.dtype), np.empty((len(knots), places), np.int32)
    _thin_all(knots, totals, share, *out)
    return out


def merge(parts: Sequence[Sketch], share: float) -> Sketch:
    """The sketch of several samples together. Knots run along the last axis."""
    shape, places = parts[0][0].shape[:-1], width(share)
    columns = math.prod(shape)
    flat = [[array.reshape(columns, -1) for array in part] for part in parts]
    knots = np.empty((columns, places), parts[0][0].dtype)
    totals = np.empty((columns, places), np.int32)
    for start in range(0, columns, 8):
        some = slice(start, start + 8)
        queue = [(part[0][some], part[1][some]) for part in flat]
        while len(queue) > 1:
            (a, below_a), (b, below_b), *queue = queue
            size = len(a), a.shape[1] + b.shape[1]
            queue.append((np.empty(size, a.dtype), np.empty(size, np.int32)))
            _merge_two(a, below_a, b, below_b, *queue[-1])
        _thin_all(*queue[0], share, knots[some], totals[some])
    return trim(knots.reshape(*shape, places), totals.reshape(*shape, places))


def trim(knots: np.ndarray, totals: np.ndarray) -> Sketch:
    """Drop the spare places that no column uses."""
    used = int(totals.argmax(axis=-1).max()) + 1
    return knots[..., :used].copy(), totals[..., :used].copy()


@inner
def _pad(knots: np.ndarray, totals: np.ndarray, used: int) -> None:
    for k in range(used, knots.size):
        knots[k] = knots[used - 1] if used else 0
        totals[k] = totals[used - 1] if used else 0


@kernel
def _thin_all(
    knots: np.ndarray, totals: np.ndarray, share: float, kept: np.ndarray, sums: np.ndarray
) -> None:
    u = np.uint64
    for c in range(knots.shape[0]):
        total, size = totals[c], length(totals[c])
        slack = np.int64(share * total[total.size - 1]) if size > EXACT else 0
        used, j = 0, 0
        while j < size:
            at = j
            if ENDS <= j < size - ENDS:
                # Knots from j to `at` move up to `at`, and those after it down.
                limit, last = total[u(j - 1)] + slack, size - ENDS - 1
                while at < last and total[u(at)] <= limit:
                    at += 1
                j, limit = at, total[u(at)] + slack
                while j < last and total[u(j + 1)] <= limit:
                    j += 1
            kept[c, u(used)], sums[c, u(used)] = knots[c, u(at)], total[u(j)]
            used, j = used + 1, j + 1
        _pad(kept[c], sums[c], used)


@kernel
def _merge_two(
    a: np.ndarray,
    totals_a: np.ndarray,
    b: np.ndarray,
    totals_b: np.ndarray,
    knots: np.ndarray,
    totals: np.ndarray,
) -> None:
    u = np.uint64
    for c in range(a.shape[0]):
        size_a, size_b = length(totals_a[c]), length(totals_b[c])
        i = j = used = below_a = below_b = 0
        while i < size_a and j < size_b:
            x, y = a[c, u(i)], b[c, u(j)]
            # Totals only grow, so a maximum takes the place of a branch.
            below_a = max(below_a, totals_a[c, u(i)] * (x <= y))
            below_b = max(below_b, totals_b[c, u(j)] * (y <= x))
            knots[c, u(used)], totals[c, u(used)] = min(x, y), below_a + below_b
            i, j, used = i + (x <= y), j + (y <= x), used + 1
        for k in range(i, size_a):
            knots[c, u(used)], totals[c, u(used)] = a[c, u(k)], totals_a[c, u(k)] + below_b
            used += 1
        for k in range(j, size_b):
            knots[c, u(used)], totals[c, u(used)] = b[c, u(k)], totals_b[c, u(k)] + below_a
            used += 1
        _pad(knots[c], totals[c], used)
