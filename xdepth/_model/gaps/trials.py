"""Gaps that are made in the sample, to find out what predicts them."""

from typing import NamedTuple

import numpy as np

from .precision import Grid

#: The share of a curve's values that each kind of trial hides: single points, then stretches.
_SHARES = np.array([0.1, 0.08, 0.3, 0.65, 1])
#: So many kinds judge a process. The longer ones only weigh its corrections.
SHORT, WHOLE = 3, 4
_GOLDEN = (5**0.5 - 1) / 2


class Trials(NamedTuple):
    """For each trial, its curve, its kind, and the observed values that it hides."""

    rows: np.ndarray
    kinds: np.ndarray
    hidden: np.ndarray

    @classmethod
    def of(cls, seen: np.ndarray, grid: Grid, count: int, kinds: list[int]) -> "Trials":
        """So many of each kind. The first few are spread over curves and grid as evenly as all."""
        rng, number = np.random.default_rng(0), np.arange(count * len(kinds))
        turn, kind = number // len(kinds), np.tile(kinds, count)
        able = np.flatnonzero(seen.sum(1) > 1)
        able = able if len(able) else np.arange(len(seen))
        rows = able[(turn + kind * (len(able) // SHORT)) % len(able)]
        own = seen[rows].reshape(len(rows), -1, grid.parts)
        counted = own.any(2).cumsum(1)
        centres = (counted > (number * _GOLDEN % 1 * counted[:, -1])[:, None]).argmax(1)
        away = sum(abs(along - along[centres, None] + 1e-3) ** 2 for along in grid.places.T)
        away = np.where(kind[:, None] == 0, rng.random(own.shape[:2]), away)
        # Every other trial hides one component, and leaves the others.
        part = turn[:, None] // 2 % grid.parts == np.arange(grid.parts)
        own &= (part | ((turn % 2 == 0) | (kind == WHOLE))[:, None])[:, None]
        away[~own.any(2)] = np.inf
        size = (_SHARES[kind] * own.any(2).sum(1)).astype(int).clip(0, own.shape[1] - 1)
        hidden = own & (away <= np.sort(away)[number, size, None])[..., None]
        return cls(rows, kind, hidden.reshape(len(rows), -1))

    def some(self, numbers: np.ndarray) -> "Trials":
        return Trials(*(each[numbers] for each in self))

    def lengths(self, grid: Grid) -> np.ndarray:
        """From the short kinds, the logarithm of the usual ``Grid.runs`` of all but the whole."""
        found = np.bincount(self.kinds, np.log(grid.runs(self.hidden))) / np.bincount(self.kinds)
        return np.r_[found, found[-1] + np.log(_SHARES[SHORT] / _SHARES[SHORT - 1])]


def kind_of(runs: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """The kind of trial that is most like gaps with these ``Grid.runs``."""
    return abs(np.log(runs)[:, None] - lengths - 1e-9).argmin(1)
