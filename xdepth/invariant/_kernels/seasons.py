"""Whether a sample's gaps leave a season under-represented."""

import numpy as np

from ..._compile.jit import kernel


@kernel
def balanced(samples: np.ndarray, balance: float) -> np.ndarray:
    """Per row: whether no cyclic window of 1/12, 1/4 or 1/2 of it is short of values.

    A window is short if it holds less than ``balance`` of its due, and by more than the 3.5
    standard deviations that values lost at random could explain.
    """
    rows, size = samples.shape
    out = np.ones(rows, np.bool_)
    before = np.zeros(2 * size + 1, np.int64)
    for row in range(rows):
        seen = 0
        for t in range(size):
            seen += samples[row, t] == samples[row, t]
            before[t + 1] = seen
        if size - seen <= (1 - balance) * (size // 12):
            continue
        for t in range(size):
            before[size + t + 1] = seen + before[t + 1]
        share = seen / size
        for parts in (12, 4, 2):
            width = size // parts
            fewest = width
            for t in range(size):
                fewest = min(fewest, before[t + width] - before[t])
            due = share * width
            chance = 3.5 * np.sqrt(due * (1 - share) * (1 - 1 / parts))
            if fewest < min(balance * due, due - chance):
                out[row] = False
    return out
