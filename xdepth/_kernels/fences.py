"""Hold curves against a pair of fences."""

import numpy as np

from .jit import kernel


@kernel
def judge(
    values: np.ndarray,
    lower: np.ndarray,
    upper: np.ndarray,
    count: np.ndarray,
    weights: np.ndarray,
    eps: float,
    sums: np.ndarray,
) -> None:
    """Fill ``sums`` (5, problem, row) from values (problem, point, row).

    They are the weight of the points that are judged, outside, without a fence, and without a
    central curve, and the largest excess. A value within rounding, ``eps``, of a fence is on it.
    """
    for p in range(values.shape[0]):
        judged, outside, unjudged, alone = sums[0, p], sums[1, p], sums[2, p], sums[3, p]
        excess = sums[4, p]
        for t in range(values.shape[1]):
            column, weight, low, high = values[p, t], weights[p, t], lower[p, t], upper[p, t]
            if not weight > 0:
                continue
            if low == low:
                slack = 4 * eps * max(abs(low), abs(high))
                for i in range(column.size):
                    x = column[i]
                    beyond = x - high if x > high else low - x
                    beyond = beyond if beyond > slack else 0.0
                    judged[i] += weight if x == x else 0.0
                    outside[i] += weight if beyond > 0 else 0.0
                    excess[i] = beyond if beyond > excess[i] else excess[i]
            else:
                for i in range(column.size):
                    if column[i] == column[i]:
                        unjudged[i] += weight
                        alone[i] += weight * (count[p, t] == 0)
