"""Gaps that are made in the sample, to find out what predicts them."""

from typing import NamedTuple

import numpy as np

from .precision import Grid

#: The share of a curve's values that each kind of trial hides: single points, then stretches.
SHARES = 0.1, 0.08, 0.3
_GOLDEN = (5**0.5 - 1) / 2


class Trials(NamedTuple):
    """For each trial, its curve, its kind, and the observed values that it hides."""

    rows: np.ndarray
    kinds: np.ndarray
    hidden: np.ndarray
    #: For each kind, the logarithm of the usual ``Grid.runs``.
    lengths: np.ndarray

    @classmethod
    def of(cls, seen: np.ndarray, grid: Grid, count: int) -> "Trials":
        """The first few of them are spread over the curves and the grid as evenly as all."""
        rng, number = np.random.default_rng(0), np.arange(count)
        kinds = number % len(SHARES)
        able = np.flatnonzero(seen.sum(1) > 1)
        able = able if len(able) else np.arange(len(seen))
        rows = able[(number // 3 + kinds * (len(able) // 3)) % len(able)]
        own = seen[rows].reshape(count, -1, grid.parts)
        counted = own.any(2).cumsum(1)
        centres = (counted > (number * _GOLDEN % 1 * counted[:, -1])[:, None]).argmax(1)
        away = sum(abs(along - along[centres, None] + 1e-3) ** 2 for along in grid.places.T)
        away = np.where(kinds[:, None] == 0, rng.random(own.shape[:2]), away)
        # Every other trial hides one component, and leaves the others.
        part = number[:, None] // 6 % grid.parts == np.arange(grid.parts)
        own &= (part | (number[:, None] // 3 % 2 == 0))[:, None]
        away[~own.any(2)] = np.inf
        size = (np.array(SHARES)[kinds] * own.any(2).sum(1)).astype(int)
        hidden = own & (away <= np.sort(away)[number, size, None])[..., None]
        hidden = hidden.reshape(count, -1)
        lengths = np.bincount(kinds, np.log(grid.runs(hidden))) / np.bincount(kinds)
        return cls(rows, kinds, hidden, lengths)

    def some(self, numbers: np.ndarray) -> "Trials":
        return Trials(self.rows[numbers], self.kinds[numbers], self.hidden[numbers], self.lengths)


def kind_of(runs: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """The kind of trial that is most like gaps with these ``Grid.runs``."""
    return abs(np.log(runs)[:, None] - lengths - 1e-9).argmin(1)
