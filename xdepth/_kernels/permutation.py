"""Kruskal and Wallis's statistic over many columns, its permutation test, and matched gaps."""

from collections.abc import Iterator

import numpy as np

from .ranks import rank


def midranks(columns: np.ndarray) -> np.ndarray:
    """The mid-rank of each value (..., row) less the middle rank, NaN where unobserved."""
    counts = rank(np.array(columns, order="C").reshape(-1, columns.shape[-1]))[0].view(np.int32)
    below, above = counts[:, 0::2], counts[:, 1::2]
    return np.where(below < 0, np.nan, (below - above) / 2).reshape(columns.shape)


class KruskalWallis:
    """The weighted mean over columns of the tie-corrected H, for any labelling of the rows.

    ``ranks`` are (problem, column, row), and ``weights`` broadcast to (problem, column).
    """

    def __init__(self, ranks: np.ndarray, weights: np.ndarray | float = 1.0) -> None:
        seen = ~np.isnan(ranks)
        scores = np.where(seen, ranks, 0)
        m, squares = seen.sum(axis=2), np.square(scores).sum(axis=2)
        share = weights * m * (squares > 0)
        total = squares * share.sum(axis=1, keepdims=True)
        share = share * (m - 1) / np.where(squares > 0, total, 1).clip(1e-300)
        self.shape, flat = m.shape, (-1, ranks.shape[2])
        self.scores = (scores * np.sqrt(share)[..., None]).reshape(flat)
        self.seen = None if seen.all() else seen.reshape(flat).astype(np.float32)

    def __call__(self, labels: np.ndarray, groups: np.ndarray) -> np.ndarray:
        """The statistic (problem, labelling) for the rows of ``labels``."""
        total = np.zeros((self.shape[0], len(labels)))
        for group in groups:
            member = group == labels.T
            sums = np.square(self.scores @ member.astype(np.float64))
            if self.seen is None:
                sums *= 1 / member[:, 0].sum()
            else:
                sums /= np.maximum(self.seen @ member.astype(np.float32), 1)
            total += sums.reshape(*self.shape, -1).sum(axis=1)
        return total


def shuffles(labels: np.ndarray, count: int, columns: int, seed: int) -> Iterator[np.ndarray]:
    """``count`` permutations of the labels, as the rows of blocks of bounded size."""
    rng, step = np.random.default_rng(seed), max((1 << 21) // max(len(labels), columns), 1)
    for start in range(0, count, step):
        yield rng.permuted(np.tile(labels, (min(step, count - start), 1)), axis=1)


def gaps_differ(seen: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """For each problem, any sign that groups of rows differ in how much they lack, or how often."""
    from scipy.special import chdtrc

    groups = np.unique(labels)
    features = seen.sum(axis=2), (seen[..., 1:] != seen[..., :-1]).sum(axis=2)
    ranks = midranks(np.concatenate(features, dtype=float)[:, None])
    statistic = KruskalWallis(ranks)(labels[None], groups).reshape(2, -1).max(axis=0)
    return (len(groups) > 1) & (chdtrc(len(groups) - 1, statistic) < 0.1)


def matched(seen: np.ndarray, labels: np.ndarray, seed: int) -> np.ndarray:
    """What each row keeps when it also takes the gaps of one row from every other group.

    Those rows stand at the same quantile of their group's coverage, so complete rows meet
    complete ones, and every group ends with the same patterns.
    """
    order = np.lexsort((np.random.default_rng(seed).random(len(seen)), seen.sum(axis=1)))
    members = [order[labels[order] == group] for group in np.unique(labels)]
    kept = seen.copy()
    for rows in members:
        quantile = (np.arange(len(rows)) + 0.5) / len(rows)
        for donors in members:
            kept[rows] &= seen[donors[(quantile * len(donors)).astype(int)]]
    return kept
