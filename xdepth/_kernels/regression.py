"""Weighted straight-line fits of curves (problem, row, point) on one guide curve per problem."""

import numpy as np

from .jit import kernel


@kernel
def fit(
    values: np.ndarray, guide: np.ndarray, weights: np.ndarray, origin: np.ndarray, out: np.ndarray
) -> None:
    """Fill ``out`` (5, problem, row) from ``value = origin + level + slope × guide``.

    It gets the level, the slope, the residual variance, the observed weight, and the guide's
    weighted sum of squares there. A curve with fewer than three points has no level.
    """
    for p in range(values.shape[0]):
        for i in range(values.shape[1]):
            row = values[p, i]
            count, weight, x, g = 0, 0.0, 0.0, 0.0
            for t in range(row.size):
                w = weights[p, t] if row[t] == row[t] else 0.0
                count += w > 0
                weight += w
                x += w * (row[t] - origin[p]) if w > 0 else 0.0
                g += w * guide[p, t]
            x, g = x / weight, g / weight
            xx, xg, gg = 0.0, 0.0, 0.0
            for t in range(row.size):
                w = weights[p, t] if row[t] == row[t] else 0.0
                dx, dg = row[t] - origin[p] - x if w > 0 else 0.0, guide[p, t] - g
                xx += w * dx * dx
                xg += w * dx * dg
                gg += w * dg * dg
            gg = gg if gg > 1e-24 * weight * g * g else 0.0
            slope = xg / gg if gg > 0 else 0.0
            out[0, p, i] = x - slope * g if count >= 3 else np.nan
            out[1, p, i], out[2, p, i] = slope, max(xx - slope * xg, 0.0) / weight
            out[3, p, i], out[4, p, i] = weight, gg


@kernel
def residuals(
    values: np.ndarray, guide: np.ndarray, origin: np.ndarray, level: np.ndarray, slope: np.ndarray
) -> None:
    """Replace the values by their residuals, and by 0 where there is none."""
    for p in range(values.shape[0]):
        for i in range(values.shape[1]):
            row, start, a, b = values[p, i], origin[p], level[p, i], slope[p, i]
            for t in range(row.size):
                residual = row[t] - start - a - b * guide[p, t]
                row[t] = residual if residual == residual else 0.0
