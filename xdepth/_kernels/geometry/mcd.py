"""The minimum covariance determinant estimate of location and scatter."""

from typing import NamedTuple

import numpy as np

from .mcd_search import tightest
from .span import Span, robust_span, span


class Scatter(NamedTuple):
    """The mean and the covariance of some of a sample's points."""

    location: np.ndarray
    #: Scaled to be consistent at the normal distribution. It may be singular.
    covariance: np.ndarray
    #: Which of the sample's rows were used.
    support: np.ndarray
    #: The factor by which their plain covariance, with divisor h, was multiplied.
    consistency: float
    whitening: Span

    def squared_distance(self, points: np.ndarray) -> np.ndarray:
        """Squared robust distances of (n, K) points: infinite off the flat of a singular fit."""
        return self.whitening.squared_distance(points[None])[0]


def mcd(sample: np.ndarray, *, fraction: float | None = None, reweight: bool = True) -> Scatter:
    """Fit an (m, K) sample, leaving out rows with NaN. At least one row must be complete.

    The subset holds ``fraction`` of the points, by default (m + K + 1) / 2 of them. ``reweight``
    refits to all points within the 97.5% ellipsoid of that raw fit (Rousseeuw and Van Driessen,
    1999). The result is the same on every call, and for any order of the rows.
    """
    from scipy.special import chdtri

    rows = np.flatnonzero(~np.isnan(sample).any(axis=1))
    rows = rows[np.lexsort(sample[rows].T)]
    flat = robust_span(sample[None, rows])
    m, rank = len(rows), int(flat.rank[0])
    size = min(max((m + rank + 2) // 2, int((fraction or 0) * m)), m)
    support = np.zeros(len(sample), bool)
    if rank and size < m:
        placed = flat.place(sample[None, rows])[0][0, :, :rank]
        # The search fails on singular subsets, which ties make common, and on huge outliers.
        placed *= 1e3 / np.maximum(np.abs(placed).max(axis=1, keepdims=True), 1e3)
        placed += 1e-5 * np.random.default_rng(0).standard_normal(placed.shape)
        rows = rows[tightest(placed, size)]
    support[rows] = True
    raw = _scatter(sample, support, len(rows) / m)
    if not reweight or len(rows) == m:
        return raw
    limit = chdtri(max(raw.whitening.rank[0], 1), 0.025)
    return _scatter(sample, raw.squared_distance(sample) < limit, 0.975)


def _scatter(sample: np.ndarray, support: np.ndarray, share: float) -> Scatter:
    from scipy.special import chdtr, chdtri

    kept = sample[support]
    fit = span(kept[None])
    h, rank = len(kept), max(int(fit.rank[0]), 1)
    consistency = float(share / chdtr(rank + 2, chdtri(rank, 1 - share)))
    centred = kept - fit.centre
    shrink = np.sqrt(h / max(h - 1, 1) / consistency)
    whitening = fit._replace(matrix=fit.matrix * shrink, noise=fit.noise * shrink)
    covariance = centred.T @ centred * (consistency / h)
    return Scatter(fit.centre[0], covariance, support, consistency, whitening)
