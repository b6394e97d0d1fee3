"""The limits that filled values (curve, point, part) keep."""

import numpy as np


def bounds_of(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The lowest and highest value (point, part) that a sample allows.

    An extreme is a limit if values pile up at it: in the whole sample, as dry days do, or at one
    point, as the output of a night does. So is zero, if no value is on its other side.
    """
    return _floor(values), -_floor(-values)


def _floor(values: np.ndarray) -> np.ndarray:
    counts = (values == values).sum(0)
    lowest = np.fmin.reduce(values)
    ties = (values == lowest).sum(0)
    least = np.fmin.reduce(lowest)
    piled = (ties * (lowest == least)).sum(0) >= np.maximum(0.002 * counts.sum(0), 3)
    floor = np.where(piled, least, np.where(least >= 0, 0, -np.inf))
    return np.where(ties >= np.maximum(counts / 2, 3), lowest, floor)
