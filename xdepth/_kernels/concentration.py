"""The search for the subset with the least covariance determinant.

This is FAST-MCD (Rousseeuw and Van Driessen, 1999), with all its starts advanced together as
stacked matrices. One start at a time, as scikit-learn runs it, takes a hundred times as long.
"""

import numpy as np

_STARTS = 500
#: Each stage's most points, its concentration steps, and the fits that it passes on.
_STAGES = ((300, 2, 10), (1500, 50, 2), (np.inf, 100, 1))


def tightest(points: np.ndarray, size: int) -> np.ndarray:
    """The rows of the best ``size`` of the points (n, K), which should be standardised."""
    n, dimensions = points.shape
    rng = np.random.default_rng(0)
    shuffled = rng.permutation(n)
    columns = np.ascontiguousarray(points[shuffled].T)
    subsets = rng.integers(n, size=(_STARTS, dimensions + 1))
    centre, factor, _ = _fit(columns, subsets)
    for most, steps, kept in _STAGES:
        part = columns[:, : int(min(n, max(most, 10 * dimensions)))]
        h = -(-size * part.shape[1] // n)
        volume = np.full(1, np.inf)
        for _ in range(steps):
            z = np.linalg.inv(factor) @ (part - centre)
            subsets = np.argpartition(np.einsum("skn,skn->sn", z, z), h - 1)[:, :h]
            before = volume
            centre, factor, volume = _fit(part, subsets)
            if (volume > before - 1e-9).all():
                break
        best = np.unique(np.round(volume, 9), return_index=True)[1][:kept]
        centre, factor, subsets = centre[best], factor[best], subsets[best]
    return np.sort(shuffled[subsets[0]])


def _fit(columns: np.ndarray, subsets: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each subset's mean, the Cholesky factor of its scatter, and half its log determinant."""
    chosen = np.take(columns, subsets, axis=1).transpose(1, 0, 2)
    centre = chosen.mean(axis=2, keepdims=True)
    chosen -= centre
    scatter = np.einsum("sjh,skh->sjk", chosen, chosen)
    ridge = 1e-13 * np.einsum("skk->s", scatter) + 1e-20  # Singular subsets are the best ones.
    factor = np.linalg.cholesky(scatter + ridge[:, None, None] * np.eye(len(columns)))
    return centre, factor, np.log(np.einsum("skk->sk", factor)).sum(axis=1)
