"""The span of some curves, and how others lie against fences.

Both take far less time than a copy of their input would. So they read the user's own values,
as (problem, row, point), and tell for themselves what is unobserved.
"""

import numpy as np

from .clean import NETCDF_FILL, readable
from .jit import kernel


def span(values: np.ndarray, chosen: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The least and greatest observed value of the chosen rows, and how many, at each point."""
    shape = values.shape[0], values.shape[2]
    lower, upper, count = np.full(shape, np.inf), np.full(shape, -np.inf), np.zeros(shape, np.int64)
    _span(readable(values), chosen > 0, lower, upper, count)
    lower[count == 0] = upper[count == 0] = np.nan
    return lower, upper, count


def judge(
    eps: float,
    values: np.ndarray,
    lower: np.ndarray,
    upper: np.ndarray,
    count: np.ndarray,
    weights: np.ndarray,
) -> list[np.ndarray]:
    """Each curve's observed weight: all, outside, unfenced and where ``count`` is 0; its excess.

    A value within rounding, ``eps``, of a fence is on it. Without fences the excess is -inf.
    """
    slack = np.where(weights > 0, 4 * eps * np.maximum(abs(lower), abs(upper)), np.nan)
    sums = np.zeros((5, *values.shape[:2]))
    _judge(readable(values), lower, upper, slack, count, weights, sums)
    return list(sums)


@kernel
def _span(
    values: np.ndarray, chosen: np.ndarray, lower: np.ndarray, upper: np.ndarray, count: np.ndarray
) -> None:
    for p in range(values.shape[0]):
        low, high, seen = lower[p], upper[p], count[p]
        for i in range(values.shape[1]):
            if chosen[p, i]:
                row = values[p, i]
                for t in range(row.size):
                    x = np.float64(row[t] if row[t] != NETCDF_FILL else np.nan)
                    low[t] = x if x < low[t] else low[t]
                    high[t] = x if x > high[t] else high[t]
                    seen[t] += x == x


@kernel
def _judge(
    values: np.ndarray,
    lower: np.ndarray,
    upper: np.ndarray,
    slack: np.ndarray,
    count: np.ndarray,
    weights: np.ndarray,
    sums: np.ndarray,
) -> None:
    for p in range(values.shape[0]):
        low, high, weight, room, whole = lower[p], upper[p], weights[p], slack[p], 0.0
        for t in range(weight.size):
            whole += weight[t]
        for i in range(values.shape[1]):
            row, inside = values[p, i], 0
            for t in range(row.size):
                inside += (low[t] <= row[t]) & (row[t] <= high[t])
            if inside == row.size and whole > 0:
                sums[0, p, i] = whole
                continue
            seen, outside, unfenced, alone, excess = 0.0, 0.0, 0.0, 0.0, -np.inf
            for t in range(row.size):
                x = np.float64(row[t])
                w = weight[t] if (x == x) & (x != NETCDF_FILL) else 0.0
                seen += w
                beyond = x - high[t] if x > high[t] else low[t] - x
                if not room[t] >= 0:
                    unfenced += w
                    alone += w * (count[p, t] == 0)
                elif (beyond > room[t]) & (w > 0):
                    outside, excess = outside + w, max(excess, beyond)
            sums[0, p, i], sums[1, p, i], sums[2, p, i] = seen, outside, unfenced
            sums[3, p, i], sums[4, p, i] = alone, max(excess, 0.0) if seen > unfenced else excess
