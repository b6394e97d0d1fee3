"""Gaps as lists of points, so that many are worked on at once."""

from typing import NamedTuple

import numpy as np

from ..._compile.jit import kernel

#: The values of the curves that are predicted at once.
_BATCH = 40_000


class Batch(NamedTuple):
    """Some curves' gaps, as lists of points that are padded to one length."""

    rows: np.ndarray
    points: np.ndarray
    sizes: np.ndarray
    real: np.ndarray

    @classmethod
    def split(cls, gaps: np.ndarray) -> list["Batch"]:
        """The curves that have gaps, those of like size together."""
        sizes, step = gaps.sum(1), int(np.clip(_BATCH // gaps.shape[1], 1, 256))
        order, found = np.argsort(sizes, kind="stable")[(sizes == 0).sum() :], []
        for start in range(0, len(order), step):
            rows = order[start : start + step]
            real = np.arange(sizes[rows[-1]]) < sizes[rows, None]
            points = np.zeros(real.shape, int)
            points[real] = gaps[rows].nonzero()[1]
            found.append(cls(rows, points, sizes[rows], real))
        return found

    def take(self, table: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """The table's ``rows`` (curve, row) in each curve's gap."""
        found = np.zeros((*rows.shape, self.points.shape[1]))
        table = np.ascontiguousarray(table, float)
        _take(table, np.ascontiguousarray(rows), self.points, self.sizes, found)
        return found

    def add(self, table: np.ndarray, values: np.ndarray) -> None:
        table[self.rows.repeat(self.sizes), self.points[self.real]] += values[self.real]


@kernel
def _take(
    table: np.ndarray, rows: np.ndarray, points: np.ndarray, sizes: np.ndarray, found: np.ndarray
) -> None:
    for k in range(len(rows)):
        gap = points[k, : sizes[k]]
        for r in range(rows.shape[1]):
            source, target = table[rows[k, r]], found[k, r]
            for i in range(len(gap)):
                target[i] = source[np.uint64(gap[i])]
