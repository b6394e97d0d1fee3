"""A member's departures from its own usual curve. Arrays are (member, curve, point)."""

from functools import lru_cache

import numpy as np

from ..robust import nearest_quantiles, quantiles

#: Means at neighbouring points are pooled over one of these shares of the curve, or not at all.
_WIDTHS = (1 / 64, 1 / 24, 1 / 10, 1 / 2)


@lru_cache(64)
def spaced(count: int, most: int) -> np.ndarray:
    """Up to ``most`` positions among ``count``, evenly spread but in step with no cycle.

    The result must not be written to.
    """
    if count <= most:
        return np.arange(count)
    edges = np.arange(most + 1) * count // most
    return edges[:-1] + (_scattered(most) * (edges[1:] - edges[:-1])).astype(int)


@lru_cache(16)
def _scattered(count: int) -> np.ndarray:
    return np.arange(count) * 0.6180339887 % 1


def pooled(sums: np.ndarray, counts: np.ndarray, share: float) -> np.ndarray:
    """Means with triangular weights that reach over this share of the last axis, or NaN."""
    from scipy.ndimage import uniform_filter1d

    both = np.stack([sums, counts], dtype=float)
    for _ in range(2):
        both = uniform_filter1d(both, 2 * int(share * sums.shape[-1] / 2) + 1, mode="reflect")
    return np.where(both[1] > 1e-9, both[0] / both[1], np.nan)


def usual_curve(values: np.ndarray) -> np.ndarray:
    """The mean (member, point), smoothed as far as half of the curves predict the others best."""
    seen = values == values
    known = np.where(seen, values, 0)
    sums = np.stack([known[:, k::2].sum(1, dtype=float) for k in range(2)])
    counts = np.stack([seen[:, k::2].sum(1) for k in range(2)])
    best, least = np.zeros(sums.shape[1:]), np.full(len(values), np.inf)
    for share in 0, *_WIDTHS:
        other = np.nan_to_num(pooled(sums, counts, share)[::-1])
        error = (other * (counts * other - 2 * sums)).sum((0, 2))
        wins = error < least
        best[wins], least[wins] = pooled(sums.sum(0), counts.sum(0), share)[wins], error[wins]
    return best


def high_quantile(sizes: np.ndarray, share: float) -> np.ndarray:
    """A quantile (member, 1, 1) of the sizes, from a few thousand of them."""
    flat = sizes.reshape(len(sizes), -1)
    return nearest_quantiles(flat.take(spaced(flat.shape[1], 4096), 1), [share])[..., None]


def standardised(values: np.ndarray, known: int) -> tuple[np.ndarray, ...]:
    """Anomalies of about unit size, which of them are wild, the usual curve, and the unit.

    Only the first ``known`` curves are learnt from.
    """
    values[np.isinf(values)] = np.nan
    middle = quantiles(values[:, :known].swapaxes(1, 2), [0.5])[..., 0]
    sizes = abs(values - middle[:, None])
    sizes[sizes == 0] = np.nan  # Dry days say nothing about the size of rain.
    wild = sizes > 12 * high_quantile(sizes[:, :known], 0.75)
    level = np.nan_to_num(quantiles(middle, [0.5]))
    values -= level[..., None]
    centre = usual_curve(np.where(wild, np.nan, values)[:, :known])
    values -= centre[:, None]
    seen = (values == values) & ~wild
    squares, counts = np.square(values).sum(-1, where=seen), seen.sum(-1)
    typical = quantiles((squares / counts)[:, :known], [0.75])
    tame = ~(squares > 9 * typical * counts) | (values.shape[2] < 100)
    unit = np.sqrt((squares * tame)[:, :known].sum(1) / (counts * tame)[:, :known].sum(1))
    # A member that never varies, or has hardly begun, takes no part.
    unit[~(unit > 1e-12 * np.fmax.reduce(abs(middle), 1))] = np.nan
    unit[seen[:, :known].any(-1).sum(1) < 3] = np.nan
    values /= unit[:, None, None]
    return values.clip(-1e6, 1e6), wild | ~tame[..., None], centre + level, unit
