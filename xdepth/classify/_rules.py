"""Rules that divide the DD-plot. Each has ``support(depths)``, a score per curve and class."""

from itertools import combinations
from numbers import Integral, Real
from typing import Any

import numpy as np
from scipy.special import ndtr
from sklearn.base import clone

from .._kernels.robust import NORMAL

RULES = ("line", "polynomial", "lda", "qda")

#: Polynomials tried for each pair of classes and each choice of the horizontal axis.
_TRIALS = 500
#: The slopes that a smoothed line chooses from.
_SLOPES = 256
#: Added to each variance, as a share of the depth's own: a class may have constant depth.
_RIDGE = 1e-6


def fit_rule(
    rule: Any,
    degree: int,
    smoothing: float,
    depths: np.ndarray,
    codes: np.ndarray,
    priors: np.ndarray,
) -> Any:
    """The rule of this name, or a clone of this classifier, fitted to depths (curve, class)."""
    if not isinstance(rule, str) and hasattr(rule, "fit") and hasattr(rule, "predict"):
        return Foreign(clone(rule).fit(depths, codes), priors / np.bincount(codes))
    if not isinstance(rule, str) or rule not in RULES:
        raise ValueError(f"rule must be one of {RULES} or a scikit-learn classifier, not {rule!r}.")
    if rule in ("lda", "qda"):
        return Normal(depths, codes[:, None] == np.arange(len(priors)), priors, rule == "lda")
    if not isinstance(degree, Integral) or not 1 <= degree <= 10:
        raise ValueError(f"degree must be an integer from 1 to 10, not {degree!r}.")
    if not isinstance(smoothing, Real) or not 0 <= smoothing < np.inf:
        raise ValueError(f"smoothing must be a number from 0, not {smoothing!r}.")
    return Separators(depths, codes, priors, 1 if rule == "line" else int(degree), float(smoothing))


class Normal:
    """Linear or quadratic discriminant analysis, for many DD-plots at once.

    ``depths`` and ``member`` have the shape (..., curve, class). Unlike scikit-learn's, it takes
    the singular covariance of a class that lies along an axis, as well separated classes do.
    """

    def __init__(
        self, depths: np.ndarray, member: np.ndarray, priors: np.ndarray, pooled: bool
    ) -> None:
        classes = depths.shape[-1]
        weight = member.swapaxes(-1, -2).astype(np.float64)
        sizes = weight.sum(axis=-1)[..., None]
        self.means = weight @ depths / sizes
        centred = (depths[..., None, :, :] - self.means[..., None, :]) * weight[..., None]
        scatter = centred.swapaxes(-1, -2) @ centred
        total = sizes.sum(axis=-2, keepdims=True)[..., None]
        within = scatter.sum(axis=-3, keepdims=True) / total
        between = self.means.var(axis=-2)[..., None, None, :]
        ridge = np.eye(classes) * (_RIDGE * (within + between) + 1e-24)
        covariance = within if pooled else scatter / np.maximum(sizes[..., None] - 1, 1)
        root = np.linalg.cholesky(covariance + ridge)
        self.whiten = np.linalg.inv(root).swapaxes(-1, -2)
        self.offset = np.log(priors) - np.log(root.diagonal(axis1=-2, axis2=-1)).sum(axis=-1)

    def support(self, depths: np.ndarray) -> np.ndarray:
        white = (depths[..., None, :, :] - self.means[..., None, :]) @ self.whiten
        logs = self.offset[..., None] - 0.5 * (white * white).sum(axis=-1)
        return np.exp(logs - logs.max(axis=-2, keepdims=True)).swapaxes(-1, -2)


class Foreign:
    """A fitted scikit-learn classifier, its probabilities moved to the priors by Bayes' rule."""

    def __init__(self, model: Any, factors: np.ndarray) -> None:
        self.model, self.factors = model, factors / factors.max()
        if not hasattr(model, "predict_proba") and not np.allclose(self.factors, 1):
            raise ValueError(
                f"priors needs a rule with predict_proba, which {type(model).__name__} lacks. "
                "Set that classifier's own class_weight instead."
            )

    def support(self, depths: np.ndarray) -> np.ndarray:
        if hasattr(self.model, "predict_proba"):
            return self.model.predict_proba(depths) * self.factors
        return np.eye(len(self.factors))[self.model.predict(depths)]


class Separators:
    """For each pair of classes, the polynomial through the origin with the least error.

    Each pair gives its winner a vote, and depth orders equal votes.
    """

    def __init__(
        self,
        depths: np.ndarray,
        codes: np.ndarray,
        priors: np.ndarray,
        degree: int,
        smoothing: float,
    ) -> None:
        cost = (priors / np.bincount(codes))[codes]
        self.pairs: list[tuple[int, int, np.ndarray]] = []
        for i, j in combinations(range(len(priors)), 2):
            inside = ((codes == i) | (codes == j)) & (depths[:, i] + depths[:, j] > 0)
            x, y = depths[inside, i], depths[inside, j]
            signed = np.where(codes == j, cost, -cost)[inside]
            line = _smooth_line(x, y, signed, smoothing)
            best = i, j, line
            if degree > 1 and len(x) > degree:
                gain = signed @ (y > line * x) + 1e-12
                for across, up, found in (
                    (i, j, _polynomial(x, y, signed, line, degree)),
                    (j, i, _polynomial(y, x, -signed, 1 / line, degree)),
                ):
                    above = depths[inside, up] > _height(found, depths[inside, across])
                    if (new := signed @ (above == (up == j))) > gain:
                        best, gain = (across, up, found), new + 1e-12
            self.pairs.append(best)

    def support(self, depths: np.ndarray) -> np.ndarray:
        votes = 0.25 * depths / (1 + depths)
        for across, up, coefficients in self.pairs:
            side = np.sign(depths[:, up] - _height(coefficients, depths[:, across])) / 2
            votes[:, up] += 0.5 + side
            votes[:, across] += 0.5 - side
        return votes


def _height(coefficients: np.ndarray, x: np.ndarray) -> np.ndarray:
    height = coefficients[-1] * x
    for coefficient in coefficients[-2::-1]:
        height = (height + coefficient) * x
    return height


def _line(x: np.ndarray, y: np.ndarray, signed: np.ndarray) -> np.ndarray:
    """The slope that puts the most signed cost above it, midway in the widest such gap."""
    angles = np.arctan2(y, x)
    order = np.argsort(angles)
    edges = np.concatenate([[0], angles[order], [np.pi / 2]])
    gaps = edges[1:] - edges[:-1]
    below = np.where(gaps > 1e-12, np.concatenate([[0], signed[order].cumsum()]), np.inf)
    best = np.argmax(gaps * (below < below.min() + 1e-12))
    return np.tan(edges[best : best + 1] + gaps[best] / 2)


def _smooth_line(x: np.ndarray, y: np.ndarray, signed: np.ndarray, smoothing: float) -> np.ndarray:
    """The same, with each curve's cost spread by a normal kernel in the logarithm of y / x.

    Curves on an axis are on one side of every line, so they have no say.
    """
    off_axis = (x > 0) & (y > 0)
    logs, cost = np.log(y[off_axis]) - np.log(x[off_axis]), signed[off_axis]
    sides = [logs[cost < 0], logs[cost > 0]]
    if not smoothing or min(map(len, sides)) < 2:
        return _line(x, y, signed)
    first, second = map(_median, sides)
    spread = NORMAL * _median(abs(logs - np.where(cost < 0, first, second)))
    if spread < 1e-9:
        return _line(x, y, signed)
    width = smoothing * 1.06 * spread * len(logs) ** -0.2
    low = max(logs.min(), min(first, second) - 20 * spread) - 4 * width
    high = min(logs.max(), max(first, second) + 20 * spread) + 4 * width
    step = (high - low) / (_SLOPES - 1)
    bins = np.minimum(np.maximum((logs - low) / step + 0.5, 0), _SLOPES - 1).astype(np.intp)
    passed = ndtr(np.arange(1 - _SLOPES, _SLOPES) * (step / width))
    below = np.convolve(passed, np.bincount(bins, cost, _SLOPES), "valid")
    best = np.flatnonzero(below < below.min() + 1e-12)
    return np.exp([min(max(low + step * best[len(best) // 2], -600), 600)])


def _median(values: np.ndarray) -> float:
    """Many times faster than numpy's on a few values, and selection fits thousands of lines."""
    ordered = np.sort(values)
    return float(ordered[(len(values) - 1) // 2] + ordered[len(values) // 2]) / 2


def _polynomial(
    x: np.ndarray, y: np.ndarray, signed: np.ndarray, slope: np.ndarray, degree: int
) -> np.ndarray:
    """The mean of the ten best of many polynomials, each through the origin and ``degree`` curves.

    Curves near the best line, of this slope, are drawn most often. A polynomial passes just beside
    its curves, on the side that gets them right.
    """
    order = np.lexsort((signed, y, x, abs(y - slope * x)))
    x, y, signed = x[order], y[order], signed[order]
    drawn = (len(x) * np.random.default_rng(0).random((_TRIALS, degree)) ** 3).astype(int)
    powers = np.arange(1, degree + 1)
    at, to = x[drawn], y[drawn] - 1e-6 * y.max() * np.sign(signed[drawn])
    system = at[..., None] ** powers
    regular = abs(np.linalg.det(system)) > 1e-12 * abs(system).max(axis=1).prod(axis=1)
    if not regular.any():
        return np.ones(1)
    trials = np.linalg.solve(system[regular], to[regular, :, None])[..., 0]
    gains = np.zeros(len(trials))
    for start in range(0, len(x), 2048):
        part = slice(start, start + 2048)
        gains += (y[part] > trials @ (x[part] ** powers[:, None])) @ signed[part]
    return trials[gains > np.sort(gains)[-10:][0] - 1e-12].mean(axis=0)
