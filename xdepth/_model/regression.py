"""Explain residuals (problem, curve, point) by predictors, which have one more axis."""

from typing import NamedTuple

import numpy as np

from .calendar import better
from .robust import quantiles, unit

#: Each point's coefficients are drawn to the common ones, as by this many curves.
_PULLS = 40.0, 4.0
#: Where a spline bends, as quantiles of its covariate.
_KNOTS = [0.02, 0.25, 0.5, 0.75, 0.98]


class Spline(NamedTuple):
    """A natural cubic spline for each problem (Hastie, Tibshirani and Friedman 2009, 5.2.1)."""

    knots: np.ndarray

    @classmethod
    def of(cls, numbers: np.ndarray) -> "Spline":
        found = quantiles(numbers.reshape(len(numbers), -1), [0, *_KNOTS, 1])
        knots, tied = found[:, 1:-1], found[:, 1] == found[:, -2]
        knots[tied, 0], knots[tied, -1] = found[tied, 0], found[tied, -1]
        return cls(knots)

    def columns(self, numbers: np.ndarray) -> list[np.ndarray]:
        """The number itself, then the bends. Far beyond the knots it has no further effect."""
        knots = self.knots.T[..., None, None]
        reach = np.where(knots[-1] > knots[0], knots[-1] - knots[0], np.inf)
        x, at = ((numbers - knots[0]) / reach).clip(-1, 2), (knots[:-1] - knots[0]) / reach

        def cube(of: np.ndarray) -> np.ndarray:
            of = of.clip(0)
            return of * of * of

        end = cube(x - 1)
        bends = [(cube(x - knot) - end) / np.maximum(1 - knot, 1e-6) for knot in at]
        return [x, *(bend - bends[-1] for bend in bends[:-1])]


class Categories(NamedTuple):
    """Which codes (problem, code) enough curves have, so that none of them explains itself."""

    common: np.ndarray

    @classmethod
    def of(cls, codes: np.ndarray, count: int) -> "Categories":
        return cls(np.stack([(codes == k).any(-1).sum(-1) > 2 for k in range(count)], 1))

    def columns(self, codes: np.ndarray) -> list[np.ndarray]:
        """An indicator for each code."""
        return [
            np.where(codes == codes, (codes == k) & common[:, None, None], np.nan)
            for k, common in enumerate(self.common.T)
        ]


def regress(
    residuals: np.ndarray, predictors: np.ndarray, weights: np.ndarray, plain: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Coefficients (problem, point, predictor), and each curve's prediction from the others.

    Predictors are of about unit size, and 0 where unknown. Each problem takes what predicts
    held-out curves best: none, the ``plain`` ones or all, alike at every point or not.
    """
    seen = residuals == residuals
    target = np.where(seen, residuals, 0)
    size = unit(abs(target).max(-1))
    target = (target / size).clip(-1e100, 1e100)
    weight = weights[..., None] * seen
    curves = seen.any(-1).sum(-1)
    coefficients = np.zeros((len(target), *predictors.shape[2:]))
    held_out = np.zeros_like(target)
    least = (weight * target**2).sum((1, 2))
    for columns in [plain] if plain.all() else [plain, np.ones_like(plain)]:
        for found, guess in _candidates(target, predictors[..., columns], weight):
            error = (weight * (target - guess) ** 2).sum((1, 2))
            wins = better(error, least, 2 * curves)
            least[wins], held_out[wins] = error[wins], guess[wins]
            coefficients[np.ix_(wins, np.arange(target.shape[2]), columns)] = found[wins]
    return coefficients * size, held_out * size


def _candidates(
    target: np.ndarray, predictors: np.ndarray, weight: np.ndarray
) -> list[tuple[np.ndarray, np.ndarray]]:
    weighted = predictors * weight[..., None]
    grams = weighted.swapaxes(2, 3) @ predictors
    products = weighted.swapaxes(2, 3) @ target[..., None]
    gram, product = grams.sum(1, keepdims=True), products.sum(1, keepdims=True)
    usual = gram / weight.sum((1, 2)).clip(1e-300)[:, None, None, None]
    eye = np.eye(predictors.shape[-1])
    usual += 1e-6 * usual * eye + 1e-9 * eye
    ridge = (
        1e-5 * gram * eye + 1e-3 * usual + 1e-7 * weight.sum(2).max(1)[:, None, None, None] * eye
    )
    common = np.linalg.solve(gram + ridge, product)[..., 0]
    guess = (predictors @ np.linalg.solve(gram - grams + ridge, product - products))[..., 0]
    found = [(common, guess)]

    left = (target - guess).swapaxes(1, 2)[..., None]
    predictors, weighted = predictors.swapaxes(1, 2), weighted.swapaxes(1, 2)
    grams, products = weighted.swapaxes(2, 3) @ predictors, weighted.swapaxes(2, 3) @ left
    for pull in _PULLS:
        inverse = np.linalg.inv(grams + pull * usual)
        own = inverse @ products
        leverage = np.einsum("ptnk,ptnk->ptn", predictors @ inverse, weighted)[..., None]
        more = (predictors @ own - leverage * left) / np.maximum(1 - leverage, 1e-9)
        found.append((common + own[..., 0], guess + more[..., 0].swapaxes(1, 2)))
    return found
