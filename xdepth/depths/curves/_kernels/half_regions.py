"""Half-region depth of complete curves.

Each curve keeps two bit sets of sample curves: those that have been at or above it so far, and
those at or below. A grid point's order updates all sets in one pass. Most curves cross within a
few scattered points, and the pairs that remain are then checked directly.
"""

import numpy as np

from ...._compile.jit import kernel
from ...._kernels.ranks.ranking import rank
from ..._kernels.bits import ones, trailing_zeros
from .bands import scattered

_WORDS = 16
#: Sample curves in one bit set.
BLOCK = 64 * _WORDS


def half_region(curves: np.ndarray, sample: np.ndarray) -> np.ndarray:
    """The smaller share of ``sample`` (n, point) wholly ≥ or wholly ≤ each curve (q, point).

    Both are C-ordered and of one dtype that ``rank`` takes.
    """
    counts, points = np.zeros((2, len(curves)), np.int64), scattered(curves.shape[1])
    for start in range(0, len(sample), BLOCK):
        block = sample[start : start + BLOCK]
        both = [block] if curves is sample and len(sample) <= BLOCK else [curves, block]
        members = np.packbits(np.arange(BLOCK) < len(block), bitorder="little").view(np.int64)
        sets = np.tile(members, (len(curves), 2, 1))
        done, left = 0, 2 * len(curves) * len(block)
        while done < len(points) and left > 16 * (len(curves) + len(block)):
            some = points[done : done + min(max(done, 12), 64)]
            columns = np.ascontiguousarray(np.concatenate([part[:, some] for part in both]).T)
            left = _narrow(rank(columns)[0], len(block), sets)
            done += len(some)
        _count(curves, block, sets, done == len(points), counts)
    return counts.min(axis=0) / len(sample)


@kernel
def _narrow(ranks: np.ndarray, n: int, sets: np.ndarray) -> int:
    """Apply packed ranks (point, row): the curves are the first rows, the sample the last n."""
    u = np.uint64
    # The width is read from the array: with a constant, the loops are unrolled, not vectorised.
    q, rows, words = sets.shape[0], ranks.shape[1], sets.shape[2]
    first, flat = rows - n, sets.reshape(-1)
    lower = np.zeros((rows + 1) * words, np.int64)  # Set k: the sample among the k lowest rows.
    order, taken = np.empty(rows, np.int32), np.empty(rows, np.int32)
    running = np.empty(words, np.int64)
    for t in range(ranks.shape[0]):
        taken[:], running[:] = 0, 0
        for i in range(rows):
            below = u(np.int32(ranks[t, i]))
            order[below + u(taken[below])] = i - first
            taken[below] += 1
        for k in range(rows):
            j = np.int64(order[k])
            word, bit, at = j >> 6, 1 << (j & 63), u((k + 1) * words)
            for w in range(words):
                running[w] |= bit if w == word else 0
                lower[at + u(w)] = running[w]
        for i in range(q):
            under = u(np.int32(ranks[t, i]) * words)
            upto = u((rows - np.int32(ranks[t, i] >> 32)) * words)
            above, beneath = u(2 * i * words), u((2 * i + 1) * words)
            for w in range(words):
                flat[above + u(w)] &= ~lower[under + u(w)]
            for w in range(words):
                flat[beneath + u(w)] &= lower[upto + u(w)]
    left = 0
    for k in range(flat.size):
        left += ones(flat[k])
    return left


@kernel
def _count(
    curves: np.ndarray, sample: np.ndarray, sets: np.ndarray, settled: bool, counts: np.ndarray
) -> None:
    points = curves.shape[1]
    for i in range(sets.shape[0]):
        for w in range(_WORDS):
            if settled:
                counts[0, i] += ones(sets[i, 0, w])
                counts[1, i] += ones(sets[i, 1, w])
                continue
            word = sets[i, 0, w] | sets[i, 1, w]
            while word:
                j = 64 * w + trailing_zeros(word)
                word &= word - 1
                under = over = 0
                for start in range(0, points, 128):
                    x, y = curves[i, start : start + 128], sample[j, start : start + 128]
                    for t in range(x.size):
                        under += y[t] < x[t]
                        over += y[t] > x[t]
                    if under and over:
                        break
                counts[0, i] += under == 0
                counts[1, i] += over == 0
