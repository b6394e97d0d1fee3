"""Recognise a curve of a training set or a baseline when it comes back to be scored."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from ._kernels.comparisons import find_fragments
from .held_out import Class

#: Among more members than this, one adds so little to its own depth that only copies are sought.
_SEARCHED = 1000


class Known:
    """The training curves whose values no other training curve has."""

    def __init__(self, groups: Sequence[Class], codes: np.ndarray) -> None:
        self.groups, self.codes = groups, codes
        digests, self.places = np.empty(len(codes), np.uint64), np.empty(len(codes), np.intp)
        for k, group in enumerate(groups):
            digests[codes == k] = _digests(group.members[None])[0]
            self.places[codes == k] = np.arange(len(group.members))
        self.table = _Table(digests)

    def find(self, values: np.ndarray) -> np.ndarray:
        """The training row that each of these clean curves is, or -1."""
        rows = self.table.find(_digests(values[None])[0])
        if rows.max() >= 0:
            for k, group in enumerate(self.groups):
                here = np.flatnonzero((rows >= 0) & (self.codes[rows] == k))
                rows[here[~same(values[here], group.members[self.places[rows[here]]])]] = -1
        return rows


def twins(values: np.ndarray, members: np.ndarray) -> np.ndarray:
    """The member of its problem that each clean curve (problem, curve, ...) is, or -1.

    Either may have been through float32, have gaps that the other lacks, or a few other values.
    """
    values, members = (each.reshape(*each.shape[:2], -1) for each in (values, members))
    if members.shape[1] <= 100:
        return find_fragments(values, members, np.full(values.shape[:2], -1))
    rows = np.full(values.shape[:2], -1)
    for kind in np.float64, np.float32:
        with np.errstate(over="ignore"):
            ours, theirs = values.astype(kind, copy=False), members.astype(kind, copy=False)
        found = _Table(_digests(theirs)).find(_digests(ours))
        p, i = np.nonzero((found >= 0) & (rows < 0))
        j = found[p, i] % members.shape[1]
        rows[p, i] = np.where(same(ours[p, i, None], theirs[p, j, None]), j, -1)
    return find_fragments(values, members, rows) if members.shape[1] <= _SEARCHED else rows


def same(these: np.ndarray, those: np.ndarray) -> np.ndarray:
    """Which curves have equal values and equal gaps."""
    return ((these == those) | (np.isnan(these) & np.isnan(those))).all(axis=(1, 2))


class _Table:
    """Values that recur among the members may recur in new data too, so they identify nothing."""

    def __init__(self, digests: np.ndarray) -> None:
        self.digests, rows, counts = np.unique(digests, return_index=True, return_counts=True)
        self.rows = np.where(counts == 1, rows, -1)

    def find(self, digests: np.ndarray) -> np.ndarray:
        at = np.searchsorted(self.digests[:-1], digests)
        return np.where(self.digests[at] == digests, self.rows[at], -1)


def _digests(values: np.ndarray) -> np.ndarray:
    """A number for each curve (problem, curve, ...), and another in another problem."""
    flat = np.add(values, 0.0, dtype=np.float64).reshape(*values.shape[:2], -1)  # -0.0 becomes 0.
    bits = flat.view(np.uint64)
    problems = np.arange(len(values), dtype=np.uint64)[:, None]
    return (bits ^ bits >> 32) @ _factors(bits.shape[2]) + problems


@lru_cache(4)
def _factors(size: int) -> np.ndarray:
    return np.random.default_rng(0).integers(1 << 63, size=size, dtype=np.uint64) | 1
