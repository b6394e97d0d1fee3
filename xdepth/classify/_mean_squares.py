"""Distances between curves with gaps, over the points that both have."""

import numpy as np

from .._compile.interrupt import checkpoint
from .._compile.jit import kernel


@kernel
def mean_squares(values: np.ndarray, columns: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Weighted mean squared differences (row, other) of ``values`` and ``columns`` (point, other).

    NaN where two curves share no point of positive weight.
    """
    out = np.zeros((values.shape[0], columns.shape[1]))
    seen = np.empty(columns.shape[1])
    for i in range(values.shape[0]):
        if i % 16 == 15:
            checkpoint()
        total = out[i]
        for j in range(seen.size):
            seen[j] = 0.0
        for t in range(values.shape[1]):
            x, weight, column = values[i, t], weights[t], columns[t]
            if x == x and weight > 0:
                for j in range(column.size):
                    step = x - column[j]
                    total[j] += weight * step * step if step == step else 0.0
                    seen[j] += weight if step == step else 0.0
        for j in range(seen.size):
            total[j] /= seen[j]
    return out
