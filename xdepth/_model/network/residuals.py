"""How large residuals (member, curve, point) should be, and the stretches that are larger."""

import numpy as np

from ..robust import curve_means, quantiles
from .anomalies import high_quantile, pooled, spaced, usual_curve


def regime_offsets(residuals: np.ndarray, regimes: np.ndarray, known: int) -> np.ndarray:
    """For one member, each curve's regime's usual residual, since a break has a shape too."""
    offsets = np.empty((regimes.max() + 1, residuals.shape[1]), np.float32)
    for regime in range(len(offsets)):
        own = residuals[:known][regimes[:known] == regime]
        own = own[(own == own).any(1)]
        middle = quantiles(own.T, [0.5]).T
        limit = 3 * high_quantile(abs(own - middle)[None], 0.8)[0]
        level = quantiles(middle, [0.5])
        shape = usual_curve(own.clip(middle - limit, middle + limit)[None] - level)
        offsets[regime] = level + np.nan_to_num(shape)
    return offsets[regimes]


def expected_sizes(residuals: np.ndarray, found: np.ndarray, known: int) -> np.ndarray:
    """The mean absolute residual to expect at each value, apart from the point's own factor.

    It follows the prediction's standard error, and grows where the neighbours disagree or, as
    with rain, where they are high.
    """
    guess, error, discord = found.swapaxes(0, 1)
    terms = [error, np.sqrt(discord.clip(0)), guess.clip(0)]
    some = spaced(known * residuals.shape[2], 4096)
    sizes, *columns = (each.reshape(len(each), -1)[:, some] for each in (abs(residuals), *terms))
    design = np.stack(columns, 1, dtype=float) * (sizes == sizes)[:, None]
    sizes = np.nan_to_num(np.minimum(sizes, quantiles(sizes, [0.99])))
    gram, products = design @ design.swapaxes(1, 2), (design @ sizes[..., None])[..., 0]
    # Least squares by coordinates, with no negative share, and some for the standard error.
    shares = np.zeros_like(products)
    least = np.nan_to_num(products / gram[:, 0, :1]) * [0.25, 0, 0] + [1e-6, 0, 0]
    for k in [0, 1, 2] * 12:
        step = (products[:, k] - (gram[:, k] * shares).sum(1)) / gram[:, k, k].clip(1e-30)
        shares[:, k] = np.maximum(shares[:, k] + step, least[:, k])
    factors = shares.T.astype(np.float32)[..., None, None]
    return factors[0] * terms[0] + factors[1] * terms[1] + factors[2] * terms[2]


def point_sizes(values: np.ndarray) -> np.ndarray:
    """The usual absolute value (member, 1, point): smooth, robust, and nowhere near 0."""
    seen, sizes = values == values, abs(values)
    limit = high_quantile(sizes, 0.95).astype(sizes.dtype)
    usual = pooled(np.fmin(sizes, limit).sum(1, where=seen), seen.sum(1), 1 / 10)
    return np.fmax(usual, 0.3 * curve_means(usual)[:, None]).astype(sizes.dtype)[:, None]


def log_spreads(scores: np.ndarray, known: int) -> np.ndarray:
    """Per curve, the mean logarithm of the size of its scores and of their differences."""
    both = [scores, np.diff(scores)][: scores.shape[2]]
    sizes = [curve_means(np.minimum(abs(x) / point_sizes(x[:, :known]), 8)) for x in both]
    return curve_means(np.log(np.stack(sizes, -1) + 0.03))


def suspects(scores: np.ndarray, known: int) -> np.ndarray:
    """Values in a window whose mean or size is far beyond the member's other windows."""
    points = scores.shape[2]
    seen = scores == scores
    scores = np.where(seen, scores / point_sizes(scores[:, :known]), 0)
    sizes = abs(scores)
    limit = np.maximum(1.6 * high_quantile(np.where(seen, sizes, np.nan)[:, :known], 0.99), 5)
    limit = limit.astype(np.float32)

    edges = np.arange(0, points, max(points // 45, 1))
    parts = (seen, scores.clip(-limit, limit), np.minimum(sizes, limit))
    totals = np.zeros((3, *scores.shape[:2], len(edges) + 1), np.float32)
    for total, part in zip(totals, parts, strict=True):
        np.add.reduceat(part, edges, 2, np.float32).cumsum(2, out=total[..., 1:])
    odd = np.zeros((*scores.shape[:2], len(edges)), bool)
    for width in {-(-len(edges) // share) for share in (1, 4, 12)}:
        starts = np.unique(np.linspace(0, len(edges) - width, 2 * len(edges) // width).astype(int))
        count, total, size = totals[..., starts + width] - totals[..., starts]
        far = np.zeros(count.shape, bool)
        for each in abs(total) / np.sqrt(count), (size - count) / np.sqrt(count):
            far |= each > 3.2 * high_quantile(abs(each[:, :known]), 0.75)
        blocks = np.arange(len(edges))
        odd |= far @ ((blocks >= starts[:, None]) & (blocks < starts[:, None] + width))
    return (sizes > limit) | np.repeat(odd, np.diff(edges, append=points), 2)
