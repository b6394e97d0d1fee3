"""Exact ranks within each column of a sample, by whichever way is the fastest."""

import numpy as np

from . import by_pairs, by_sorting, by_tally, ecdf, masses

#: The most bytes in a column for which pairs beat the sort: without ties, and with them.
_PAIRS, _TIED_PAIRS = 256, 640
#: The most bytes in a reference's column for which pairs beat an ECDF.
_REFERENCE_PAIRS = 1024
#: With fewer rows, rounded values seldom have a cell each.
_TALLIED_ROWS = 80


def rank(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The counts and the number observed, as ``counts`` describes, of clean values."""
    counts, observed = np.empty(values.shape, np.int64), np.empty(len(values), np.int64)
    rows = values.shape[1]
    size = rows * values.itemsize
    if size <= _PAIRS or (size <= _TIED_PAIRS and _tied(values)):
        by_pairs.rank(values, counts, observed)
    elif rows < _TALLIED_ROWS or not _tied(values):
        by_sorting.rank(values, counts, observed)
    else:
        rest = np.flatnonzero(~by_tally.rank(values, counts, observed))
        if rest.size == len(values):
            by_sorting.rank(values, counts, observed)
        elif rest.size:
            again, seen = counts[rest], observed[rest]
            by_sorting.rank(values[rest], again, seen)
            counts[rest], observed[rest] = again, seen
    return counts, observed


def rank_against(values: np.ndarray, sample: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The same for clean values among a sample of their dtype, which it may overwrite."""
    if sample.shape[1] * sample.itemsize <= _REFERENCE_PAIRS:
        return by_pairs.count(values, sample)
    return ecdf.look_up(values, *ecdf.build(sample))


def rank_beside(
    values: np.ndarray, sample: np.ndarray, own: np.ndarray, m: np.ndarray
) -> np.ndarray:
    """The counts of ``rank_against``, without another sort of a sample that ``rank`` has ranked."""
    if sample.shape[1] * sample.itemsize <= _REFERENCE_PAIRS:
        return by_pairs.count(values, sample)[0]
    masses.in_order(own, m, sample)
    return ecdf.look_up(values, *ecdf.of_sorted(sample))[0]


def _tied(values: np.ndarray) -> bool:
    """Whether a glance at a few columns finds equal values. It only chooses the way."""
    some = np.sort(values[len(values) // 6 :: len(values) // 3 + 1, :1024])
    return bool((some[:, 1:] == some[:, :-1]).any())
