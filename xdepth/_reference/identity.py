"""Recognise a curve of a training set or a baseline when it comes back to be scored."""

from functools import lru_cache

import numpy as np

from ._kernels.comparisons import find_fragments

#: Up to so many members, comparing a curve with each is quicker than a table.
_FEW = 100
#: Among more members than this, one adds so little to its own depth that only copies are sought.
_SEARCHED = 1000


class Known:
    """Finds clean curves (problem, curve, ...) among the members of their problems.

    Values that recur among the members may recur in new data too, so they identify nothing.
    """

    def __init__(self, members: np.ndarray) -> None:
        self.members = members.reshape(*members.shape[:2], -1)
        self._tables: dict[type, tuple[np.ndarray, np.ndarray]] = {}

    def copies(self, values: np.ndarray, kind: type = np.float64) -> np.ndarray:
        """The one member that has each curve's values and gaps at this precision, or -1."""
        if kind not in self._tables:
            keys = _digests(_as(self.members, kind))
            keys, rows, counts = np.unique(keys, return_index=True, return_counts=True)
            self._tables[kind] = keys, np.where(counts == 1, rows % self.members.shape[1], -1)
        values = _as(values.reshape(*values.shape[:2], -1), kind)
        (keys, rows), digests = self._tables[kind], _digests(values)
        at = np.searchsorted(keys[:-1], digests)
        found = np.where(keys[at] == digests, rows[at], -1)
        p, i = np.nonzero(found >= 0)
        if len(p):
            equal = same(values[p, i, None], _as(self.members[p, found[p, i], None], kind))
            found[p[~equal], i[~equal]] = -1
        return found

    def twins(self, values: np.ndarray) -> np.ndarray:
        """The member that each curve is, or -1.

        Either may have been through float32, have gaps that the other lacks, or a few other values.
        """
        values, size = values.reshape(*values.shape[:2], -1), self.members.shape[1]
        rows = np.full(values.shape[:2], -1)
        for kind in (np.float64, np.float32) if size > _FEW else ():
            rows = np.where(rows < 0, self.copies(values, kind), rows)
        return find_fragments(values, self.members, rows) if size <= _SEARCHED else rows


def same(these: np.ndarray, those: np.ndarray) -> np.ndarray:
    """Which curves have equal values and equal gaps."""
    return ((these == those) | (np.isnan(these) & np.isnan(those))).all(axis=(1, 2))


def near(ours: np.ndarray, theirs: np.ndarray) -> np.ndarray:
    """Which values are equal, or would be had one gone through float32."""
    return (ours == theirs) | (_as(ours, np.float32) == theirs) | (_as(theirs, np.float32) == ours)


def equal_rows(table: np.ndarray) -> list[list[int]]:
    """The numbers of the rows, with equal rows together."""
    found: dict[bytes, list[int]] = {}
    for i, row in enumerate(table):
        found.setdefault(row.tobytes(), []).append(i)
    return list(found.values())


def _as(values: np.ndarray, kind: type) -> np.ndarray:
    with np.errstate(over="ignore"):
        return values.astype(kind, copy=False)


def _digests(values: np.ndarray) -> np.ndarray:
    """A number for each curve (problem, curve, ...), and another in another problem."""
    flat = np.add(values, 0.0, dtype=np.float64).reshape(*values.shape[:2], -1)  # -0.0 becomes 0.
    bits = flat.view(np.uint64)
    problems = np.arange(len(values), dtype=np.uint64)[:, None]
    return (bits ^ bits >> 32) @ _factors(bits.shape[2]) + problems


@lru_cache(4)
def _factors(size: int) -> np.ndarray:
    return np.random.default_rng(0).integers(1 << 63, size=size, dtype=np.uint64) | 1
