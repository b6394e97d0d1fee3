"""Counts of many values in a small sample, by comparing every pair: vectors beat searching it."""

import numpy as np

from ..._compile.jit import kernel
from ..lanes import LANES, load, spread, store, where
from .counts import UNOBSERVED


def count(values: np.ndarray, sample: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The counts and the number observed of clean values, ``LANES`` or more to a column."""
    counts = np.empty(values.shape, np.int64)
    _compare(np.ascontiguousarray(values), np.ascontiguousarray(sample), counts)
    return counts, (sample == sample).sum(axis=1)


@kernel
def _compare(values: np.ndarray, sample: np.ndarray, counts: np.ndarray) -> None:
    rows = values.shape[1]
    for c in range(values.shape[0]):
        for start in range(0, rows, LANES):
            at = min(start, rows - LANES)
            x = load(values[c], at)
            below = above = spread(np.int64(0))
            for j in range(sample.shape[1]):
                below = where(x > sample[c, j], below + 1, below)
                above = where(x < sample[c, j], above + 1, above)
            store(counts[c], at, where(x == x, below | above << 32, UNOBSERVED))
