"""Densities on a grid, along the last axis: their logarithms and their quantiles."""

import numpy as np

from ..._compile.jit import kernel

#: The smallest log-ratio to the mode that a density keeps, so that it never underflows to zero.
_FLOOR = -650.0


def checked(densities: np.ndarray) -> np.ndarray:
    """The densities, with those that are zero throughout made NaN in place."""
    least, most = densities.min(-1), densities.max(-1)
    if (least < 0).any() or np.isinf(most).any():
        raise ValueError(
            f"Densities must be finite and not negative, but these run from {np.nanmin(least)} to "
            f"{np.nanmax(most)}. Use clip(min=0) if that is rounding, and densities() for samples."
        )
    if not np.isnan(densities[np.isnan(least)]).all():
        raise ValueError(
            "A density is NaN at some grid points but not at all. Use fillna(0) if it has no mass "
            "there, or select the range that all densities share."
        )
    densities[most == 0] = np.nan
    return densities


def log_ratio(densities: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The centred log-ratio, in place. Zeros become half their density's least positive value."""
    zero = checked(densities) == 0
    if zero.any():
        least = np.where(zero, np.inf, densities).min(-1, keepdims=True)
        np.copyto(densities, np.maximum(least / 2, 5e-324), where=zero)
    logs = np.log(densities, out=densities)
    logs -= (logs @ (weights / weights.sum()))[..., None]
    return logs


def exponential(logs: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The densities with these logarithms, up to constants, in place."""
    logs -= logs.max(-1, keepdims=True)
    densities = np.exp(np.maximum(logs, _FLOOR, out=logs), out=logs)
    densities /= (densities @ weights)[..., None]
    return densities


@kernel
def quantiles(densities: np.ndarray, x: np.ndarray, levels: np.ndarray) -> np.ndarray:
    """For piecewise linear densities: the quantiles, and the normalised densities at them."""
    out = np.full((2, len(densities), len(levels)), np.nan)
    below = np.zeros(len(x))
    for row, f in enumerate(densities):
        for t in range(1, len(x)):
            below[t] = below[t - 1] + (f[t - 1] + f[t]) / 2 * (x[t] - x[t - 1])
        total, t = below[-1], 0
        if not total > 0:
            continue
        for k, level in enumerate(levels):
            while t < len(x) - 2 and (below[t + 1] < level * total or below[t + 1] == 0):
                t += 1
            rest, left = max(level - below[t] / total, 0.0), f[t] / total
            slope = (f[t + 1] - f[t]) / total / (x[t + 1] - x[t])
            height = np.sqrt(max(left * left + 2 * slope * rest, 0.0))
            step = 2 * rest / (left + height) if rest > 0 else 0.0
            out[0, row, k], out[1, row, k] = min(x[t] + step, x[t + 1]), height
    return out
