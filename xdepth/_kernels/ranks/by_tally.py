"""Ranks of rounded values, by counting: two passes and no sort.

A column's range is cut into equal cells. If no cell gets two different values, the cells' tallies
give every count. Columns that are rounded too finely for that are left to the sort.
"""

import numpy as np

from ..._compile.jit import inner, kernel
from .counts import UNOBSERVED

#: More cells would leave the cache.
_MOST_CELLS = 1 << 15
#: Values between two checks for a shared cell.
_BLOCK = 256


def rank(values: np.ndarray, counts: np.ndarray, observed: np.ndarray) -> np.ndarray:
    """Fill in the columns of clean values that allow it, and return which those are."""
    columns, rows = values.shape
    low, high = (end.reduce(values, axis=1).astype(np.float64) for end in (np.fmin, np.fmax))
    at, held = np.empty(rows, np.uint16), np.empty(min(3 * rows, _MOST_CELLS) + 1, values.dtype)
    done = np.zeros(columns, np.bool_)
    _tally(values, low, high, counts, observed, done, at, held, np.empty(held.size, np.int64))
    return done


@inner
def _fill(
    column: np.ndarray, low: float, high: float, at: np.ndarray, held: np.ndarray, size: np.ndarray
) -> bool:
    """Note each value's cell and each cell's size; NaN goes in the last. False if one is shared."""
    gap = size.size - 1
    scale = gap / (high - low) if high - low > 1e-300 else 0.0
    for k in range(size.size):
        size[k] = 0
    for start in range(0, column.size, _BLOCK):
        x, cell = column[start : start + _BLOCK], at[start : start + _BLOCK]
        for i in range(x.size):
            place: float = (np.float64(x[i]) - low) * scale
            place = place if place > 0 else 0.0
            place = place if place < gap - 1.0 else gap - 1.0
            cell[i] = np.int32(place if x[i] == x[i] else np.float64(gap))
        shared = False
        for i in range(x.size):
            k, value = cell[i], x[i]
            shared |= (size[k] > 0) & ((held[k] < value) | (held[k] > value))
            held[k] = value
            size[k] += 1
        if shared:
            return False
    return True


@kernel
def _tally(
    values: np.ndarray,
    low: np.ndarray,
    high: np.ndarray,
    counts: np.ndarray,
    observed: np.ndarray,
    done: np.ndarray,
    at: np.ndarray,
    held: np.ndarray,
    size: np.ndarray,
) -> None:
    """Cells cost time too, so each column starts with as many as the one before needed."""
    most, failed = size.size - 1, 0
    cells = min(most, 64)
    for c in range(values.shape[0]):
        while True:
            done[c] = _fill(values[c], low[c], high[c], at, held, size[: cells + 1])
            if done[c] or cells == most:
                break
            cells = min(2 * cells, most)
        if not done[c]:
            failed += 1
            if failed > 2 + c // 2:  # The other columns will be no better.
                return
            continue
        m = observed[c] = values.shape[1] - size[cells]
        below = 0
        for k in range(cells):
            upto = below + size[k]
            size[k], below = below | (m - upto) << 32, upto
        size[cells] = UNOBSERVED
        for i in range(values.shape[1]):
            counts[c, i] = size[at[i]]
