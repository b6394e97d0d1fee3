"""Choose invariant coordinates, and simulate their distances in normal samples."""

import numpy as np

from .invariant import Scatter, diagonalise


def choose(scores: np.ndarray, level: float) -> tuple[np.ndarray, np.ndarray]:
    """D'Agostino's p-values, and which leading coordinates are not normal, the j-th at level / j.

    Outliers on both sides cancel in the skewness. So a coordinate also counts if its studentised
    range exceeds what a normal sample reaches in any direction: the Bonferroni bound on the
    Mahalanobis distances between pairs of points, whose squares are 2(n - 1) times beta variables.
    """
    from scipy import special, stats

    n, p = scores.shape
    pvalue = stats.skewtest(scores).pvalue
    levels = level / np.arange(1, p + 1)
    reach = np.ptp(scores, axis=0) ** 2 / scores.var(0, ddof=1) / (2 * (n - 1))
    bound = special.betainccinv(p / 2, (n - p - 1) / 2, levels / (n * (n - 1) / 2))
    return pvalue, np.logical_and.accumulate((pvalue <= levels) | (reach > bound))


def simulate(
    n: int, chosen: np.ndarray, scatters: tuple[Scatter, Scatter], count: int, seed: list[int]
) -> np.ndarray:
    """The squared distances (count, n) on the ``chosen`` coordinates, in normal samples."""
    p = len(chosen)
    rng = np.random.Generator(np.random.SFC64(seed))
    points = rng.standard_normal((count, p, n))
    points -= points.mean(-1, keepdims=True)
    white = np.linalg.inv(np.linalg.cholesky(points @ points.mT / (n - 1))) @ points
    if scatters == ("cov", "cov4"):
        weighted = white * np.sqrt(np.einsum("sjn,sjn->sn", white, white))[:, None]
        turns = np.linalg.eigh(weighted @ weighted.mT)[1][..., ::-1]
        scores = turns[..., chosen].mT @ white
    else:
        scores = np.empty((count, chosen.sum(), n))
        for out, sample in zip(scores, np.ascontiguousarray(white.mT), strict=True):
            _, turn, centre = diagonalise(sample, scatters)
            out[:] = ((sample if centre is None else sample - centre) @ turn[:, chosen]).T
    return np.einsum("sjn,sjn->sn", scores, scores)
