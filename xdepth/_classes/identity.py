"""Recognise a training curve when it comes back to be classified."""

from collections.abc import Sequence

import numpy as np

from .scoring import Class


class Known:
    """The training curves whose values no other training curve has.

    Values that recur in the training set may recur in new data too, so they identify nothing.
    """

    def __init__(self, groups: Sequence[Class], codes: np.ndarray) -> None:
        self.groups, self.codes = groups, codes
        size = groups[0].members[0].size
        self.factors = np.random.default_rng(0).integers(1 << 63, size=size, dtype=np.uint64) | 1
        digests, self.places = np.empty(len(codes), np.uint64), np.empty(len(codes), np.intp)
        for k, group in enumerate(groups):
            digests[codes == k] = self._digests(group.members)
            self.places[codes == k] = np.arange(len(group.members))
        self.digests, rows, counts = np.unique(digests, return_index=True, return_counts=True)
        self.rows = np.where(counts == 1, rows, -1)

    def find(self, values: np.ndarray) -> np.ndarray:
        """The training row that each of these clean curves is, or -1."""
        digests = self._digests(values)
        at = np.searchsorted(self.digests[:-1], digests)
        rows = np.where(self.digests[at] == digests, self.rows[at], -1)
        if rows.max() >= 0:
            for k, group in enumerate(self.groups):
                here = np.flatnonzero((rows >= 0) & (self.codes[rows] == k))
                rows[here[~same(values[here], group.members[self.places[rows[here]]])]] = -1
        return rows

    def _digests(self, values: np.ndarray) -> np.ndarray:
        bits = (values + 0.0).reshape(len(values), -1).view(np.uint64)  # Zero loses its sign.
        return (bits ^ bits >> 32) @ self.factors


def same(these: np.ndarray, those: np.ndarray) -> np.ndarray:
    """Which curves have equal values and equal gaps."""
    return ((these == those) | (np.isnan(these) & np.isnan(those))).all(axis=(1, 2))
