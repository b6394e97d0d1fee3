"""The integrated depths by enumeration, straight from their definitions."""

from itertools import combinations

import numpy as np

METHODS = ["mbd", "integrated", "fraiman_muniz", "total_variation", "mei", "mhi"]


def at_point(x, sample, method, estimator="count", order=2):
    sample = [v for v in sample if v == v]
    if x != x or not sample:
        return np.nan
    below, above = np.mean([v <= x for v in sample]), np.mean([v >= x for v in sample])
    if method == "mbd" and estimator == "ecdf":
        return sum(1 - below**j - (1 - below) ** j for j in range(2, order + 1))
    if method == "mbd":
        if len(sample) < order:
            return np.nan
        bands = [list(combinations(sample, j)) for j in range(2, order + 1)]
        return sum(np.mean([min(band) <= x <= max(band) for band in some]) for some in bands)
    ecdf = estimator == "ecdf"
    return {
        "integrated": min(below, above),
        "fraiman_muniz": 1 - abs(0.5 - below),
        "total_variation": below * (1 - below),
        "mei": 1 - below if ecdf else above,
        "mhi": max(below - 1 / len(sample), 0) if ecdf else below,
    }[method]


def pointwise(x, reference, method, **options):
    return np.array(
        [[at_point(v, reference[:, t], method, **options) for t, v in enumerate(row)] for row in x]
    )


def depth(x, reference=None, method="mbd", weights=1.0, phi=lambda q: q, **options):
    reference = x if reference is None else reference
    if method == "modified_half_region":
        sides = [depth(x, reference, side, weights, phi, **options) for side in ("mei", "mhi")]
        return np.minimum(*sides)
    seen = reference == reference
    if seen.sum(axis=0).max() < 2:
        return np.full(len(x), np.nan)
    q = seen.sum(axis=0) / seen.any(axis=1).sum()
    values = pointwise(x, reference, method, **options)
    weight = weights * np.array([phi(share) for share in q]) * ~np.isnan(values)
    with np.errstate(invalid="ignore"):
        return np.nansum(values * weight, axis=1) / weight.sum(axis=1)
