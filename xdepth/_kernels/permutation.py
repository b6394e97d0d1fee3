"""Kruskal and Wallis's statistic over many columns, its permutation test, and matched gaps."""

from collections.abc import Iterator

import numpy as np

from .ranks import rank


def midranks(columns: np.ndarray) -> np.ndarray:
    """The mid-rank of each value (column, row) less the middle rank, NaN where unobserved."""
    counts = rank(np.array(columns, order="C"))[0].view(np.int32)
    below, above = counts[:, 0::2], counts[:, 1::2]
    return np.where(below < 0, np.nan, (below - above) / 2)


class KruskalWallis:
    """The weighted mean over columns of the tie-corrected H, for any labelling of the rows."""

    def __init__(self, ranks: np.ndarray, weights: np.ndarray) -> None:
        seen, scores = ~np.isnan(ranks), np.nan_to_num(ranks)
        m, squares = seen.sum(axis=1), np.square(scores).sum(axis=1)
        weights = weights * m * (squares > 0)
        weights = weights * (m - 1) / np.where(squares > 0, squares * weights.sum(), 1).clip(1e-300)
        self.scores = (scores * np.sqrt(weights)[:, None]).T
        self.seen = None if seen.all() else seen.T.astype(np.float32)

    def __call__(self, labels: np.ndarray, groups: np.ndarray) -> np.ndarray:
        """The statistic for each row of ``labels``."""
        total = np.zeros(len(labels))
        for group in groups:
            member = labels == group
            sums = np.square(member.astype(np.float64) @ self.scores)
            if self.seen is None:
                total += sums.sum(axis=1) / member[0].sum()
            else:
                total += (sums / np.maximum(member.astype(np.float32) @ self.seen, 1)).sum(axis=1)
        return total


def shuffles(labels: np.ndarray, count: int, columns: int, seed: int) -> Iterator[np.ndarray]:
    """``count`` permutations of the labels, as the rows of blocks of bounded size."""
    rng, step = np.random.default_rng(seed), max((1 << 21) // max(len(labels), columns), 1)
    for start in range(0, count, step):
        yield rng.permuted(np.tile(labels, (min(step, count - start), 1)), axis=1)


def gaps_differ(seen: np.ndarray, labels: np.ndarray) -> bool:
    """Whether there is any sign that groups of rows differ in how much they lack, or how often."""
    from scipy.special import chdtrc

    groups = np.unique(labels)
    features = seen.sum(axis=1), (seen[:, 1:] != seen[:, :-1]).sum(axis=1)
    statistics = [
        KruskalWallis(midranks(feature[None].astype(float)), np.ones(1))(labels[None], groups)[0]
        for feature in features
    ]
    return len(groups) > 1 and chdtrc(len(groups) - 1, max(statistics)) < 0.1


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
