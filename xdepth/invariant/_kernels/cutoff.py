"""Choose invariant coordinates, and simulate their distances in normal samples."""

import numpy as np

from .ics import Scatter, diagonalise


def choose(scores: np.ndarray, level: float) -> tuple[np.ndarray, np.ndarray]:
    """D'Agostino's p-values, and which leading coordinates are not normal, the j-th at level / j.

    Outliers on both sides cancel in the skewness. So a coordinate also counts if its studentised
    range exceeds what a normal sample reaches in any direction: the Bonferroni bound on the
    Mahalanobis distances between pairs of points, whose squares are 2(n - 1) times beta variables.
    """
    from scipy import special

    n, p = scores.shape
    pvalue = 2 * special.ndtr(-np.abs(_skewness_z(scores)))
    levels = level / np.arange(1, p + 1)
    reach = np.ptp(scores, axis=0) ** 2 / scores.var(0, ddof=1) / (2 * (n - 1))
    bound = special.betainccinv(p / 2, (n - p - 1) / 2, levels / (n * (n - 1) / 2))
    return pvalue, np.logical_and.accumulate((pvalue <= levels) | (reach > bound))


def _skewness_z(scores: np.ndarray) -> np.ndarray:
    """D'Agostino's (1970) normal deviate. scipy's skewtest takes longer than a whole small ICS."""
    n, centred = len(scores), scores - scores.mean(axis=0)
    squares = centred * centred
    skewness = (squares * centred).mean(axis=0) / squares.mean(axis=0) ** 1.5
    y = skewness * np.sqrt((n + 1) * (n + 3) / (6 * (n - 2)))
    kurtosis = (
        3 * (n * n + 27 * n - 70) * (n + 1) * (n + 3) / ((n - 2) * (n + 5) * (n + 7) * (n + 9))
    )
    w2 = np.sqrt(2 * (kurtosis - 1)) - 1
    return np.arcsinh(y * np.sqrt((w2 - 1) / 2)) / np.sqrt(np.log(w2) / 2)


def simulate(
    n: int,
    chosen: np.ndarray,
    scatters: tuple[Scatter, Scatter],
    count: int,
    seed: list[int],
    fresh: bool = False,
) -> np.ndarray:
    """The squared distances (count, n) on the ``chosen`` coordinates, in normal samples.

    With ``fresh``, those of n more points follow, which have no part in the coordinates.
    """
    rng = np.random.Generator(np.random.SFC64(seed))
    points = rng.standard_normal((count, len(chosen), n * (1 + fresh)))
    own = points[..., :n]
    points -= own.mean(-1, keepdims=True)
    white = np.linalg.inv(np.linalg.cholesky(own @ own.mT / (n - 1))) @ points
    if scatters == ("cov", "cov4"):
        own = white[..., :n]
        weighted = own * np.sqrt(np.einsum("sjn,sjn->sn", own, own))[:, None]
        turns = np.linalg.eigh(weighted @ weighted.mT)[1][..., ::-1]
        scores = turns[..., chosen].mT @ white
    else:
        scores = np.empty((count, chosen.sum(), white.shape[2]))
        for out, sample in zip(scores, np.ascontiguousarray(white.mT), strict=True):
            _, turn, centre = diagonalise(sample[:n], scatters)
            out[:] = ((sample if centre is None else sample - centre) @ turn[:, chosen]).T
    return np.einsum("sjn,sjn->sn", scores, scores)
