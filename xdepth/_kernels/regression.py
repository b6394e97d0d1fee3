"""Weighted moments of curves about one guide curve per problem, and fits on it."""

import numpy as np

from .jit import kernel


@kernel
def fit(
    values: np.ndarray, guide: np.ndarray, weights: np.ndarray, origin: np.ndarray, out: np.ndarray
) -> None:
    """Fit ``origin + level + slope × guide`` to values (problem, row, point).

    ``out`` (5, problem, row) gets the level, the slope, the residual variance, the observed
    weight, and the guide's weighted sum of squares there. The guide has mean 0. A curve with fewer
    than three points has no level. One that sees little of the guide vary has its slope drawn
    towards 1: a tenth of the unseen variation counts as evidence for that.
    """
    for p in range(values.shape[0]):
        whole = 0.0
        for t in range(guide.shape[1]):
            whole += weights[p, t] * guide[p, t] * guide[p, t]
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
            prior = max(whole - gg, 0.0) / 10
            slope = (xg + prior) / (gg + prior) if whole > 0 else 0.0
            out[0, p, i] = x - slope * g if count >= 3 else np.nan
            out[1, p, i], out[2, p, i] = (
                slope,
                max(xx - slope * (2 * xg - slope * gg), 0.0) / weight,
            )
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


@kernel
def standard_sums(
    values: np.ndarray, centre: np.ndarray, scale: np.ndarray, weights: np.ndarray, sums: np.ndarray
) -> None:
    """Add w z, w z², w and w² to ``sums`` (4, problem, row), for values (problem, point, row)."""
    for p in range(values.shape[0]):
        first, second, seen, squares = sums[0, p], sums[1, p], sums[2, p], sums[3, p]
        for t in range(values.shape[1]):
            weight, origin, inverse = weights[p, t], centre[p, t], 1 / scale[p, t]
            if weight > 0:
                for i in range(values.shape[2]):
                    z = (values[p, t, i] - origin) * inverse
                    w, z = weight if z == z else 0.0, z if z == z else 0.0
                    first[i] += w * z
                    second[i] += w * z * z
                    seen[i] += w
                    squares[i] += w * w
