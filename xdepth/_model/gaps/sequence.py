"""Which curves come before and after each other."""

from typing import NamedTuple

import numpy as np
from scipy.ndimage import uniform_filter1d

#: So many curves are around a date.
_AROUND = 21


class Sequence(NamedTuple):
    """The days from one curve to the next, and the numbers of steps at which curves are alike."""

    step: float = 1.0
    lags: tuple[int, ...] = ()
    #: How many points of the curves before and after continue each curve.
    margin: int = 0

    @classmethod
    def of(cls, values: np.ndarray, days: np.ndarray, line: bool) -> "Sequence":
        """From centred values (curve, point, part), which may run along a ``line``."""
        steps = np.diff(np.sort(days[days == days]))
        if len(steps) < 8 or (steps == 0).mean() > 0.1:
            return cls()
        plain = cls(float(np.median(steps)))
        cycle = {1: 7, 24: 24}.get(round(1 / plain.step))
        signs, found = np.sign(np.nan_to_num(values)), []

        def agree(these: np.ndarray, those: np.ndarray, lag: int) -> tuple[float, int]:
            rows = plain.find(days, days, (lag,))[:, 0]
            products = (these * those[rows])[rows >= 0].reshape(-1, these[0].size)
            return products.sum() / max(abs(products).sum(), 1), products.any(1).sum()

        for lag in (1, 2, cycle) if cycle else (1, 2):
            share, pairs = agree(signs, signs, lag)
            if share > 0.04 and share**2 * pairs > 1:
                found += [-lag, lag]
        share, pairs = agree(signs[:, -1], signs[:, 0], 1)
        joined = line and share > 0.3 and share**2 * pairs > 6
        return cls(plain.step, tuple(found), int(np.clip(signs.shape[1] // 8, 2, 6)) * joined)

    def find(self, days: np.ndarray, among: np.ndarray, lags: tuple[int, ...]) -> np.ndarray:
        """The rows (curve, lag) of the curves so many steps away, or -1. The first of equals."""
        order = np.argsort(among, kind="stable")
        wanted = days[:, None] + self.step * np.array(lags)
        rows = order[np.searchsorted(among[order][:-1], wanted - 0.3 * self.step)]
        return np.where(abs(among[rows] - wanted) <= 0.3 * self.step, rows, -1)

    def extended(self, values: np.ndarray, days: np.ndarray) -> np.ndarray:
        """The curves (curve, point, part) with their margins."""
        if not self.margin:
            return values
        before, after = self.find(days, days, (-1, 1)).T
        end = np.where(before[:, None, None] < 0, np.nan, values[before, -self.margin :])
        start = np.where(after[:, None, None] < 0, np.nan, values[after, : self.margin])
        return np.hstack([end, values, start])


class Support(NamedTuple):
    """Where a calendar that was fitted point by point has curves of about the date to go by.

    Elsewhere it rests on other curves than at the next point, and so it jumps.
    """

    days: np.ndarray
    #: For each of those days, the points (point, part) that many of the curves around it have.
    enough: np.ndarray

    @classmethod
    def of(cls, seen: np.ndarray, days: np.ndarray) -> "Support":
        order = np.argsort(days, kind="stable")
        shares = uniform_filter1d(seen[order], _AROUND, 0, np.float32)
        return cls(days[order], shares > 0.49 * shares.max(1, keepdims=True))

    def at(self, days: np.ndarray) -> np.ndarray:
        return self.enough[np.searchsorted(self.days[:-1], days)]
