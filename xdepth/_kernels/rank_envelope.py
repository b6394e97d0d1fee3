"""The global envelope test by extreme rank length, for one curve among an ensemble."""

import numpy as np

from .jit import kernel
from .permutation import midranks


def judge(
    curves: np.ndarray, ensemble: np.ndarray, side: int, alpha: float
) -> tuple[np.ndarray, ...]:
    """Each curve's extreme rank, p-value and number of rivals, and its envelope's two edges.

    ``side`` is 1 if only high values are extreme, -1 if only low ones, and 0 if both.
    """
    statistic, pvalue = np.full((2, len(curves)), np.nan)
    rivals = np.zeros(len(curves), np.int64)
    lower, upper = np.full((2, *curves.shape), np.nan)
    centred, m = midranks(ensemble.T).T, (~np.isnan(ensemble)).sum(axis=0)
    for i, curve in enumerate(curves):
        points = ~np.isnan(curve) & (m > 0)
        if not points.any():
            continue
        # The curve joins the ensemble: every member moves by half a rank, away from it.
        shift = (ensemble > curve) * 0.5 - (ensemble < curve) * 0.5
        pooled = np.vstack([-shift.sum(axis=0), centred + shift])[:, points]
        rows = ~np.isnan(pooled).all(axis=1)
        outward = side * pooled[rows] if side else np.abs(pooled[rows])
        ranks = (m[points] + 2) / 2 - outward
        extremes = np.ascontiguousarray((ranks - 0.5) / (m[points] + 1))
        rivals[i], statistic[i] = len(extremes) - 1, ranks[0].min()
        pvalue[i] = _as_extreme(extremes, np.argsort(extremes[0]), np.sort(extremes)) / rows.sum()

        rejected = pvalue[i] <= alpha
        members = ensemble[rows[1:]]
        dropped = _most_extreme(extremes, int(alpha * rows.sum() + 1e-9), rejected)
        kept = np.vstack([members[~dropped[1:]], *([] if rejected else [curve])])
        lower[i], upper[i] = np.fmin.reduce(kept), np.fmax.reduce(kept)
        lower[i, m == 0] = upper[i, m == 0] = np.nan
    if side:
        (lower if side > 0 else upper)[:] = -side * np.inf
    return statistic, pvalue, rivals, lower, upper


def _most_extreme(extremes: np.ndarray, count: int, rejected: bool) -> np.ndarray:
    """Up to ``count`` rows, without splitting a tie. A rejected first row is among them."""
    keys = np.sort(np.nan_to_num(extremes, nan=np.inf))
    if rejected:
        keys[0] = -1
    # Big-endian bytes of non-negative floats sort as the rows do, lexicographically.
    words = (keys + 1).astype(">f8").view(f"V{8 * keys.shape[1]}").ravel()
    _, where, ties = np.unique(words, return_inverse=True, return_counts=True)
    return ties.cumsum()[where] <= count


@kernel
def _as_extreme(extremes: np.ndarray, order: np.ndarray, ordered: np.ndarray) -> int:
    """The rows that are at least as extreme as the first, on the points that both have."""
    total = 0
    for j in range(len(extremes)):
        place, beaten = 0, False
        for t in order:
            if extremes[j, t] == extremes[j, t]:
                if ordered[j, place] != extremes[0, t]:
                    beaten = ordered[j, place] > extremes[0, t]
                    break
                place += 1
        total += not beaten
    return total
