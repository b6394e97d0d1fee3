"""Choose what the calendar explains, and fit it. Arrays are (problem, curve, point).

A term may move whole curves up and down (their level), or each point in its own way (their
shape). The first takes far fewer curves to learn, so the two are chosen apart.
"""

from typing import NamedTuple

import numpy as np

from .dates import Dates
from .robust import Sketch, curve_means, point_means, quantiles, relative, trust, unit
from .smoothers import LocalMeans, least_squares
from .terms import DRIFT, KINDS, WEEKDAY, Terms

#: A term must lower the held-out squared error by this many curves' worth, and by this share.
_CURVES, _SHARE = 4.0, 0.004
#: Terms are chosen on about this many curves at most.
_ENOUGH = 2000


def better(error: np.ndarray, than: np.ndarray, curves: np.ndarray) -> np.ndarray:
    """Whether a held-out squared error is lower by more than chance, for each problem."""
    return error * (1 + np.maximum(_CURVES / curves.clip(1), _SHARE)) < than


class Plan(NamedTuple):
    """Each problem's choice. With it, the fit is linear in the values."""

    #: The first and last day with a curve, and each curve's weight.
    period: np.ndarray
    weights: np.ndarray
    #: Whether the constant and each term act on the level, and on the shape.
    level: np.ndarray
    shape: np.ndarray
    #: How much of each window's local mean is taken, (problem, window, level and shape).
    shares: np.ndarray

    def of(self, problems: np.ndarray) -> "Plan":
        return Plan(*(each[problems] for each in self))

    def used(self, terms: Terms) -> np.ndarray:
        """Booleans (problem, kind of context)."""
        kinds = [t.kind for t in terms.terms]
        kinds += [WEEKDAY if window.same_weekday else DRIFT for window in terms.windows]
        on = np.hstack([self.level[:, 1:], self.shares.any(-1)])
        return on @ (np.array(kinds)[:, None] == np.arange(len(KINDS)))


def choose(terms: Terms, dates: Dates, values: np.ndarray, order: np.ndarray) -> Plan:
    """Weigh the curves under every term that they can carry, then drop those that do not help."""
    sketch = Sketch.of(values, point_means(values, np.ones(values.shape[:2])), order)
    # Around a plain mean, one wild value would show in every curve.
    calm = trust(sketch.peak, sketch.coverage, 2.0)
    if (calm < 0.01).any() or ((sketch.coverage > 0) & (sketch.coverage < 1)).any():
        careful = np.where((calm < 0.01).any(1, keepdims=True), calm, 1.0)
        sketch = Sketch.of(values, point_means(values, careful), order)
    blocks, coverage, peak = sketch
    blocks = (blocks / unit(peak)).clip(-1e100, 1e100)
    days = np.where(coverage > 0, dates.days, np.nan)
    period = np.stack([np.fmin.reduce(days, 1), np.fmax.reduce(days, 1)], 1)
    design, owners, penalty = terms.design(dates, period), terms.owners, terms.penalty
    curves = (coverage > 0).sum(1)
    allowed, long_enough = terms.allowed(period)
    able = np.insert(allowed, 0, True, axis=1)
    able &= 2 * (able * np.bincount(owners)).cumsum(1) + 4 <= curves[:, None]
    able[:, 0] = True

    def residuals(on: np.ndarray, weights: np.ndarray, of: np.ndarray, rows: slice) -> np.ndarray:
        columns, kept = _columns(design[:, rows], on[:, owners])
        return of[:, rows] - least_squares(columns, penalty[kept], weights[:, rows], of[:, rows])[1]

    # The first weights only bound a curve's pull, since weekends are as far out as faults.
    every = slice(None)
    middle = _means(blocks)[..., 0]
    middle -= quantiles(np.where(coverage > 0, middle, np.nan), [0.5])
    weights = coverage / np.maximum(relative(abs(middle) + _sizes(_shapes(blocks)), coverage), 1)
    for _ in range(2):
        weights = coverage * trust(_sizes(residuals(able, weights, blocks, every)), coverage)

    some = slice(None, None, _stride(values.shape[1]))
    counted = (coverage[:, some] > 0).sum(1)
    floor = 1e-12 * _error(weights, blocks)

    def prune(of: np.ndarray, fixed: np.ndarray) -> np.ndarray:
        on = able.copy()
        least = _error(weights[:, some], residuals(on, weights, of, some))
        for term in range(len(terms.terms), 0, -1):
            if (on & ~fixed)[:, term].any():
                fewer = on & (fixed | (np.arange(on.shape[1]) != term))
                error = _error(weights[:, some], residuals(fewer, weights, of, some))
                drop = ~better(least + floor, error, counted)
                on[drop], least[drop] = fewer[drop], error[drop]
        return on

    shape = prune(_shapes(blocks), np.zeros_like(able))
    level = prune(_means(blocks), shape)
    left = residuals(shape, weights, _shapes(blocks), every)
    left += residuals(level, weights, _means(blocks), every)

    shares = np.zeros((len(values), len(terms.windows), 2))
    weights = coverage * trust(_sizes(left), coverage)
    for k, window in enumerate(terms.windows):
        local = window.fit(dates.days, terms.weekday(dates), weights, left)[1]
        for j, part in enumerate([_means, _shapes]):
            seen, guess = part(left), part(local)
            slope = _error(weights, seen, guess) / _error(weights, guess)
            slope = np.nan_to_num(slope).clip(0, 1) * long_enough[:, k]
            error = _error(weights, seen - slope[:, None, None] * guess)
            shares[:, k, j] = slope * better(error + floor, _error(weights, seen), curves)
        left -= _mix(local, _means(local), shares[:, k])
        weights = coverage * trust(_sizes(left), coverage)
    weights = np.where(coverage > 0, trust(_sizes(left), coverage) * trust(peak, coverage), 0)
    return Plan(period, weights, level, shape, shares)


class Calendar(NamedTuple):
    """A fitted ``Plan``."""

    terms: Terms
    plan: Plan
    centre: np.ndarray
    coefficients: np.ndarray
    local: list[tuple[LocalMeans, np.ndarray]]

    @classmethod
    def fit(
        cls, terms: Terms, plan: Plan, dates: Dates, values: np.ndarray
    ) -> tuple["Calendar", np.ndarray]:
        """The fit, and each curve as the others predict it."""
        weights, owners, penalty = plan.weights, terms.owners, terms.penalty
        centre = point_means(values, weights)[:, None]
        apart = values - centre
        design = terms.design(dates, plan.period)
        shaping, kept = _columns(design, plan.shape[:, owners])
        coefficients = np.zeros((len(values), len(owners), values.shape[2]))
        if (plan.level == plan.shape).all():
            coefficients[:, kept], held_out = least_squares(shaping, penalty[kept], weights, apart)
        else:
            # What acts on the level alone is taken out first, or gaps would bias the points' fits.
            level = curve_means(apart)[..., None]
            sure = weights * (apart == apart).mean(-1)
            sure /= sure.max(1, keepdims=True).clip(1e-300)
            whole, lift = least_squares(design * plan.level[:, None, owners], penalty, sure, level)
            whole[:, kept] -= least_squares(shaping, penalty[kept], sure, level)[0]
            moved = design @ whole
            lift -= least_squares(shaping, penalty[kept], sure, level - moved)[1]
            found, held_out = least_squares(shaping, penalty[kept], weights, apart - moved)
            held_out += lift
            coefficients[:, kept] = found
            coefficients += whole
        local = []
        for window, share in zip(terms.windows, plan.shares.swapaxes(0, 1), strict=True):
            if share.any():
                fitted, means = window.fit(
                    dates.days, terms.weekday(dates), weights, apart - held_out
                )
                held_out += _mix(means, _level(means, centre), share)
                local.append((fitted, share))
        held_out += centre
        return cls(terms, plan, centre, coefficients, local), held_out

    def predict(self, dates: Dates) -> np.ndarray:
        """Curves at other dates."""
        curves = self.centre + self.terms.design(dates, self.plan.period) @ self.coefficients
        for fitted, share in self.local:
            means = fitted.predict(dates.days, self.terms.weekday(dates))
            curves += _mix(means, _level(means, self.centre), share)
        return curves


def _columns(design: np.ndarray, on: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The columns that any problem uses, with zeros in the others, and which those are."""
    kept = np.asarray(on.any(0))
    design = design if kept.all() else design[..., kept]
    return (design if on[:, kept].all() else design * on[:, None, kept]), kept


def _stride(curves: int) -> int:
    """A step through the curves that shares no factor with a day's hours, a week or a year."""
    if curves < 4 * _ENOUGH:
        return 1
    return next(k for k in range(curves // _ENOUGH, curves) if np.gcd(k, 2 * 3 * 5 * 7 * 73) == 1)


def _means(blocks: np.ndarray) -> np.ndarray:
    return blocks @ np.full((blocks.shape[-1], 1), 1 / blocks.shape[-1])


def _shapes(blocks: np.ndarray) -> np.ndarray:
    return blocks - _means(blocks)


def _sizes(blocks: np.ndarray) -> np.ndarray:
    return np.sqrt(np.einsum("pnb,pnb->pn", blocks, blocks) / blocks.shape[-1])


def _error(weights: np.ndarray, these: np.ndarray, those: np.ndarray | None = None) -> np.ndarray:
    products = np.einsum("pnb,pnb->pn", these, these if those is None else those)
    return (weights * products).sum(1)


def _level(means: np.ndarray, centre: np.ndarray) -> np.ndarray:
    """The mean over the points that the sample has. ``means`` are 0 at the others."""
    return means.sum(-1, keepdims=True) / (centre == centre).sum(-1, keepdims=True)


def _mix(means: np.ndarray, level: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """Scale the level and the shape of ``means`` by their shares, in place."""
    of_level, of_shape = shares.T[..., None, None]
    means *= of_shape
    means += (of_level - of_shape) * level
    return means
