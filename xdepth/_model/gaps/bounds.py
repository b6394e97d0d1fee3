"""The limits that filled values (curve, point, part) keep."""

from typing import NamedTuple

import numpy as np

#: A pile of zeros is a limit though this share of the curves pass it, as a reversed meter does.
_STRAYS = 0.01


class Bounds(NamedTuple):
    """The lowest and highest value (point, part) that a sample allows.

    An extreme is a limit if values pile up at it: in the whole sample, as dry days do, or at one
    point, as the output of a night does. So is zero, if no value is on its other side.
    """

    low: np.ndarray
    high: np.ndarray

    @classmethod
    def of(cls, values: np.ndarray) -> "Bounds":
        return cls(_floor(values), -_floor(-values))

    def clip(self, estimates: np.ndarray, values: np.ndarray) -> None:
        """In place. A curve is not held to a limit of the whole sample that its ``values`` pass."""
        below = (values < self.low.min(0)).any(1, keepdims=True)
        above = (values > self.high.max(0)).any(1, keepdims=True)
        np.maximum(estimates, self.low, out=estimates, where=~below)
        np.minimum(estimates, self.high, out=estimates, where=~above)


def _floor(values: np.ndarray) -> np.ndarray:
    counts = (values == values).sum(0)
    lowest = np.fmin.reduce(values)
    ties = (values == lowest).sum(0)
    least, many = np.fmin.reduce(lowest), np.maximum(0.002 * counts.sum(0), 3)
    floor = np.where(least >= 0, 0, -np.inf)
    if (least < 0).any():
        few = (values < 0).any(1).sum(0) <= _STRAYS * counts.max(0)
        floor[few & ((values == 0).sum((0, 1)) >= many)] = 0
    floor = np.where((ties * (lowest == least)).sum(0) >= many, least, floor)
    return np.where(ties >= np.maximum(counts / 2, 3), lowest, floor)
