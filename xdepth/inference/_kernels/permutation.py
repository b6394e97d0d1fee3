"""Kruskal and Wallis's statistic over many columns, its permutation test, and matched gaps."""

from collections.abc import Iterator
from itertools import product
from typing import Any

import numpy as np

from ..._compile.interrupt import checkpoint
from ..._kernels.ranks.ranking import rank


def midranks(columns: np.ndarray) -> np.ndarray:
    """The mid-rank of each value (..., row) less the middle rank, NaN where unobserved."""
    ranks = np.array(columns, np.result_type(columns, np.float32), order="C")
    flat, step = ranks.reshape(-1, ranks.shape[-1]), max((1 << 20) // ranks.shape[-1], 1)
    for start in range(0, len(flat), step):
        counts = rank(flat[start : start + step])[0].view(np.int32)
        below, above = counts[:, 0::2], counts[:, 1::2]
        flat[start : start + step] = np.where(below < 0, np.nan, (below - above) / 2)
    return ranks.astype(np.float64, copy=False)


def membership(labels: np.ndarray, size: int) -> Any:
    """The matrix (row, group) that sums over each group."""
    from scipy.sparse import csr_array

    if size < 16:
        return labels[:, None] == np.arange(size)
    rows = np.arange(len(labels) + 1)
    return csr_array((np.ones(len(labels)), labels, rows), (len(labels), size))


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
        if self.seen is None and self.shape[1] == 1 and len(groups) > 20 * len(total):
            checkpoint()
            sizes = np.bincount(labels[0]).clip(1)
            for (p, scores), (i, row) in product(enumerate(self.scores), enumerate(labels)):
                total[p, i] = np.square(np.bincount(row, scores)) @ (1 / sizes)
            return total
        for group in groups:
            checkpoint()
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
    step = min(step, max((1 << 32) // (len(labels) * columns), 1))  # Products ignore Ctrl-C.
    for start in range(0, count, step):
        yield rng.permuted(np.tile(labels, (min(step, count - start), 1)), axis=1)


def gaps_differ(seen: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """For each problem, any sign that groups of rows differ in how much they lack, or how often."""
    from scipy.special import chdtrc

    groups = np.unique(labels)
    # Along the points that the problem has: each other one repeats the one before.
    had = seen.any(axis=1)
    if not had.all():
        at = np.maximum.accumulate(np.where(had, np.arange(had.shape[1]), 0), axis=1)
        along = np.take_along_axis(seen, np.maximum(at, had.argmax(axis=1)[:, None])[:, None], 2)
    else:
        along = seen
    features = seen.sum(axis=2), (along[..., 1:] != along[..., :-1]).sum(axis=2)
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
    for size in np.unique([len(rows) for rows in members]):
        quantile, shared = (np.arange(size) + 0.5) / size, np.ones((size, seen.shape[1]), bool)
        for donors in members:
            checkpoint()
            shared &= seen[donors[(quantile * len(donors)).astype(int)]]
        kept[np.array([rows for rows in members if len(rows) == size])] &= shared
    return kept
