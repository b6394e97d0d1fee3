"""MUOD's two passes over raw values (problem, row, point).

Each curve is written as ``origin + level + slope × guide + residual`` where it is observed. The
guide has mean 0, and the weights sum to 1.
"""

import numpy as np

from ...._compile.jit import inner, summing
from ...._kernels.clean import NETCDF_FILL

#: What ``fit`` finds for a curve. ``SEEN`` is its share of the weight or of the guide's variance.
LEVEL, SLOPE, VARIANCE, WEIGHT, SEEN = range(5)
#: A spread that is this share of the values' size is rounding noise.
_FLAT = 1e-13


@inner
def _read(value: float, origin: float) -> tuple[float, float]:
    """A raw value's distance from the origin and 1, or two zeros if it is unobserved."""
    known = (value == value) & (value != NETCDF_FILL)
    return np.float64(value) - origin if known else 0.0, 1.0 if known else 0.0


@summing
def fit(
    values: np.ndarray,
    guide: np.ndarray,
    weights: np.ndarray,
    origin: np.ndarray,
    fits: np.ndarray,
    residuals: np.ndarray,
    slopes: np.ndarray,
) -> bool:
    """Fill ``fits`` (problem, row, 5), and add up the mean curves. False at an infinite value.

    A curve with fewer than three points has no level. One that sees little of the guide vary has
    its slope drawn towards 1: a tenth of the unseen variation counts as evidence for that.

    The mean curves are those of the centred curves times 1/sd, 1/variance and level/variance.
    ``residuals`` (problem, 4, point) gets the sums of their residual parts, ``slopes`` (problem, 4)
    those of their multiples of the guide, and each, last, the sum of the weights. A curve
    that is flat wherever it is observed adds nothing: only the slope drawn for its gaps varies.
    """
    points = values.shape[2]
    for p in range(values.shape[0]):
        line, weight, start, whole = guide[p], weights[p], origin[p], 0.0
        first, second = residuals[p, 0], residuals[p, 1]
        third, shares = residuals[p, 2], residuals[p, 3]
        for t in range(points):
            whole += weight[t] * line[t] * line[t]
        for i in range(values.shape[1]):
            count, infinite, total, mean, centre = 0, 0, 0.0, 0.0, 0.0
            for t in range(points):
                x, seen = _read(values[p, i, t], start)
                w = weight[t] * seen
                infinite, count = infinite + (abs(values[p, i, t]) == np.inf), count + (w > 0)
                total, mean, centre = total + w, mean + w * x, centre + w * line[t]
            if infinite:
                return False
            mean, centre = mean / total, centre / total
            xx, xg, gg = 0.0, 0.0, 0.0
            for t in range(points):
                x, seen = _read(values[p, i, t], start)
                w, dx, dg = weight[t] * seen, x - mean, line[t] - centre
                xx, xg, gg = xx + w * dx * dx, xg + w * dx * dg, gg + w * dg * dg

            prior = max(whole - gg, 0.0) / 10
            slope = (xg + prior) / (gg + prior) if whole > 0 else 0.0
            level = mean - slope * centre if count >= 3 else np.nan
            variance = slope * slope * whole + max(xx - slope * (2 * xg - slope * gg), 0.0) / total
            noise = (_FLAT * (abs(level) + abs(start))) ** 2  # Both were subtracted.
            variance *= variance > noise
            share = 0.0 if count < 3 else min(total, gg / whole) if whole > 0 else total
            out = fits[p, i]
            out[LEVEL], out[SLOPE], out[VARIANCE] = level, slope, variance
            out[WEIGHT], out[SEEN] = total, share
            if not (variance > 0 and share > 0 and xx / total > noise):
                continue

            a, b, c = share / np.sqrt(variance), share / variance, share * level / variance
            for k, term in enumerate((a * slope, b * slope, c * slope, share)):
                slopes[p, k] += term
            for t in range(points):
                x, seen = _read(values[p, i, t], start)
                residual = (x - level - slope * line[t]) * seen
                first[t] += a * residual
                second[t] += b * residual
                third[t] += c * residual
                shares[t] += share * seen
    return True


@summing
def project(
    values: np.ndarray,
    guide: np.ndarray,
    origin: np.ndarray,
    fits: np.ndarray,
    lines: np.ndarray,
    along: np.ndarray,
    out: np.ndarray,
) -> None:
    """Fill in the indices (problem, 3, row), from each curve's products with the mean curves.

    Those are ``lines`` (problem, 3, point), and ``along`` (problem, 3) for the guide's part.
    """
    for p in range(values.shape[0]):
        line, first, second, third = guide[p], lines[p, 0], lines[p, 1], lines[p, 2]
        for i in range(values.shape[1]):
            level, slope = origin[p] + fits[p, i, LEVEL], fits[p, i, SLOPE]
            a, b, c = 0.0, 0.0, 0.0
            for t in range(line.size):
                value = np.float64(values[p, i, t])
                known = (value == value) & (value != NETCDF_FILL)
                x = value - level - slope * line[t]
                x = x if known else 0.0
                a, b, c = a + x * first[t], b + x * second[t], c + x * third[t]
            scale = 1 / fits[p, i, WEIGHT] if fits[p, i, SEEN] > 0 else np.nan
            variance, gain = fits[p, i, VARIANCE], b * scale + slope * along[p, 1]
            spread = np.sqrt(variance) if variance > 0 else np.inf
            offset = fits[p, i, LEVEL] - (c * scale + slope * along[p, 2])
            out[p, 0, i] = abs((a * scale + slope * along[p, 0]) / spread - 1)
            out[p, 1, i], out[p, 2, i] = abs(gain - 1), abs(offset + origin[p] * (1 - gain))
