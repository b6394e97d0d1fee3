"""Weighted fits across curves (problem, curve, point) that predict each from the others."""

from typing import NamedTuple

import numpy as np

from ._kernels import sums


def least_squares(
    design: np.ndarray, penalty: np.ndarray, weights: np.ndarray, values: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """A ridge regression at each point, on the curves that are observed there.

    ``design`` is (problem, curve, column) and ``penalty`` (column,). Returns the coefficients
    (problem, column, point) and the leave-one-out predictions (Allen 1974), also within gaps.
    """
    weighted = design * weights[..., None]
    missing = values != values
    gaps = missing.any()
    if gaps:
        values = np.where(missing, 0, values)
        count = (~missing).sum(1)
        missing &= (weights > 0)[..., None]
        gaps = (missing.any(1) & (count > 0)).any()
    products = weighted.swapaxes(1, 2) @ values
    if gaps:
        row, column = np.triu_indices(len(penalty))
        pairs = weighted[..., row] * design[..., column]
        present = (~missing).astype(float)
        gram = np.empty((*count.shape, len(penalty), len(penalty)))
        gram[..., row, column] = gram[..., column, row] = present.swapaxes(1, 2) @ pairs
        # A point that few of the curves have cannot carry all the columns.
        needed = np.minimum(3 * design.any(1).sum(-1), (weights > 0).sum(1))[:, None]
        scarce = np.maximum(needed / count.clip(1), 1) ** 4
        inverse = np.linalg.inv(gram + scarce[..., None, None] * np.diag(penalty))
        coefficients = np.einsum("ptjk,pkt->pjt", inverse, products)
        leverage = pairs @ (inverse[..., row, column] * (2 - (row == column))).swapaxes(1, 2)
        leverage *= present
    else:
        inverse = np.linalg.inv(weighted.swapaxes(1, 2) @ design + np.diag(penalty))
        coefficients = inverse @ products
        leverage = np.einsum("pnk,pnk->pn", design @ inverse, weighted)[..., None]
    held_out = design @ coefficients
    held_out -= leverage * values
    held_out /= np.maximum(1 - leverage, 1e-9)
    return coefficients, held_out


class Window(NamedTuple):
    """Local means in time, through evenly spaced knots, so that they take linear time."""

    #: The days between knots. A curve counts up to twice as far away.
    spacing: float
    same_weekday: bool

    def fit(
        self, days: np.ndarray, weekday: np.ndarray, weights: np.ndarray, values: np.ndarray
    ) -> tuple["LocalMeans", np.ndarray]:
        """The fit, and each curve's local mean without itself."""
        keys, shares = self.place(days, weekday)
        known, knots = np.unique(keys, return_inverse=True)
        knots = knots.reshape(keys.shape)
        totals = np.zeros((len(values), len(known), 2, values.shape[2]))
        sums.spread_to_knots(values, weights, knots, shares, totals)
        means = np.empty_like(values)
        sums.read_from_knots(values, weights, knots, shares, totals, means)
        return LocalMeans(self, known, totals), means

    def place(self, days: np.ndarray, weekday: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The two knots around each date, and their shares of it: none, without a date."""
        knot, past = np.divmod(days[:, None] / self.spacing, 1)
        keys = 7 * (knot + np.arange(2)) + (weekday[:, None] if self.same_weekday else 0)
        shares = np.where(keys == keys, np.hstack([1 - past, past]), 0)
        return np.nan_to_num(keys), shares


class LocalMeans(NamedTuple):
    """A fitted ``Window``."""

    window: Window
    keys: np.ndarray
    totals: np.ndarray

    def predict(self, days: np.ndarray, weekday: np.ndarray) -> np.ndarray:
        """The means at other dates. They fade to 0 away from the curves."""
        keys, shares = self.window.place(days, weekday)
        knots = np.searchsorted(self.keys[:-1], keys)
        shares *= self.keys[knots] == keys
        means = np.zeros((len(self.totals), len(days), self.totals.shape[-1]))
        sums.read_from_knots(means, np.zeros(means.shape[:2]), knots, shares, self.totals, means)
        return means
