"""How curves lie against fences. It reads the user's own values, as (problem, row, point)."""

import numpy as np

from ...._compile.jit import kernel, summing
from ...._kernels.clean import NETCDF_FILL, readable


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


def reach(values: np.ndarray, middle: np.ndarray, inverse: np.ndarray) -> list[np.ndarray]:
    """Each curve's ``abs(value - middle) * inverse``: the two largest, the sum and the number."""
    out = np.empty((4, *values.shape[:2]))
    _reach(readable(values), middle, inverse, out)
    return [np.moveaxis(out[:2], 0, -1), out[2], out[3]]


def two_largest(these: np.ndarray, those: np.ndarray) -> np.ndarray:
    """Of two falling pairs along the last axis."""
    return np.sort(np.concatenate([these, those], axis=-1))[..., :1:-1]


@summing
def _reach(values: np.ndarray, middle: np.ndarray, inverse: np.ndarray, out: np.ndarray) -> None:
    far = np.empty(values.shape[2])
    bits = far.view(np.int64)  # Ordered as the distances are, and their maximum is vectorised.
    for p in range(values.shape[0]):
        centre, scale = middle[p], inverse[p]
        for i in range(values.shape[1]):
            row, total, seen, most = values[p, i], 0.0, 0, 0
            for t in range(row.size):
                x = np.float64(row[t])
                apart = abs(x - centre[t]) * scale[t]
                known = (apart == apart) & (x != NETCDF_FILL)
                far[t] = apart if known else 0.0
                seen += known
            for t in range(row.size):
                most = max(most, bits[t])
            second, ties = 0, 0
            for t in range(row.size):
                second = max(second, bits[t] if bits[t] < most else 0)
                ties += bits[t] == most
            for t in range(row.size):
                total += far[t]
            out[0, p, i] = np.int64(most).view(np.float64)
            out[1, p, i] = np.int64(most if ties > 1 else second).view(np.float64)
            out[2, p, i], out[3, p, i] = total, seen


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
