"""Summaries that take far less time than a copy of their input would.

So they read the user's own values, as (problem, row, point), and tell for themselves what is
unobserved.
"""

import numpy as np

from .._compile.jit import kernel, summing
from .clean import NETCDF_FILL, readable


def span(values: np.ndarray, chosen: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The least and greatest observed value of the chosen rows, and how many, at each point."""
    shape = values.shape[0], values.shape[2]
    lower, upper, count = np.full(shape, np.inf), np.full(shape, -np.inf), np.zeros(shape, np.int64)
    _span(readable(values), chosen > 0, lower, upper, count)
    lower[count == 0] = upper[count == 0] = np.nan
    return lower, upper, count


def sum_rows(values: np.ndarray, chosen: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The sum of the observed values times their rows' weights, and of those, at each point."""
    shape = values.shape[0], values.shape[2]
    sums, count = np.zeros(shape), np.zeros(shape)
    _sum_rows(readable(values), chosen, sums, count)
    return sums, count


def observed(values: np.ndarray, weights: np.ndarray) -> list[np.ndarray]:
    """The weight of the points that each row has, and lacks: either is 0 exactly if it is empty."""
    out = np.empty((2, *values.shape[:2]))
    _observed(readable(values), weights, out)
    return list(out)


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
def _sum_rows(values: np.ndarray, chosen: np.ndarray, sums: np.ndarray, count: np.ndarray) -> None:
    for p in range(values.shape[0]):
        for i in range(values.shape[1]):
            weight = chosen[p, i]
            for t in range(values.shape[2] if weight > 0 else 0):
                x = np.float64(values[p, i, t])
                known = (x == x) & (x != NETCDF_FILL)
                sums[p, t] += weight * x if known else 0.0
                count[p, t] += weight if known else 0.0


@summing
def _observed(values: np.ndarray, weights: np.ndarray, out: np.ndarray) -> None:
    for p in range(values.shape[0]):
        for i in range(values.shape[1]):
            seen, unseen = 0.0, 0.0
            for t in range(values.shape[2]):
                x, weight = np.float64(values[p, i, t]), weights[p, t]
                known = (x == x) & (x != NETCDF_FILL)
                seen += weight if known else 0.0
                unseen += 0.0 if known else weight
            out[0, p, i], out[1, p, i] = seen, unseen
