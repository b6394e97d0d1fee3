"""Squared differences between curves with gaps, as matrix products."""

from typing import NamedTuple

import numpy as np


class Curves(NamedTuple):
    """Values (curve, point) that are 0 in their gaps. Centre them, to keep their digits."""

    values: np.ndarray
    squares: np.ndarray
    #: 1 where there is a value, or None if there always is.
    seen: np.ndarray | None

    @classmethod
    def of(cls, values: np.ndarray, seen: np.ndarray) -> "Curves":
        whole = seen.all()
        values = values if whole else np.where(seen, values, 0.0)
        return cls(values, values * values, None if whole else seen.astype(float))


def square_sums(a: Curves, b: Curves, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each pair (a, b), weighted sums over the shared points: of squared differences, and of 1.

    The second has length 1 along a side without gaps.
    """

    def over_b(terms: np.ndarray) -> np.ndarray:
        return terms.sum(axis=1, keepdims=True) if b.seen is None else terms @ b.seen.T

    own = weights[None] if a.seen is None else a.seen * weights
    sums = (-2 * weights * a.values) @ b.values.T
    sums += over_b(a.squares * weights)
    sums += own @ b.squares.T
    return sums, over_b(own)
