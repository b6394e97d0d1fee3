"""The model on bare arrays (problem, curve, point): calendar, covariates and spread."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .calendar import Calendar, Plan, choose
from .dates import Dates
from .regression import Categories, Spline, regress
from .robust import curve_means, point_means, root_mean_squares, trust
from .terms import Terms

#: A spread that follows the calendar takes this many curves, and is at least this multiple.
_FOR_SPREAD, _NARROWEST = 60, 0.3


class Covariate(NamedTuple):
    """Numbers, or the codes of so many ``categories``. The points' axis may have length 1."""

    values: np.ndarray
    categories: int


class Prediction(NamedTuple):
    """What curves should be, and how widely they vary there, relative to the usual at the point."""

    expected: np.ndarray
    spread: np.ndarray
    #: The part of ``expected`` that owes nothing to covariates.
    calendar: np.ndarray


class Effects(NamedTuple):
    """What covariates add to the calendar.

    Each column of their bases is first predicted from the calendar, as the curves are, and what is
    left of one explains what is left of the other (Frisch and Waugh 1933). So a missing covariate
    counts as usual for its date.
    """

    bases: list[Spline | Categories]
    calendars: list[Calendar]
    coefficients: np.ndarray

    def predict(self, dates: Dates, given: Sequence[Covariate]) -> np.ndarray:
        columns = _columns(self.bases, _with_means(given))[0]
        return sum(  # type: ignore[return-value]
            np.nan_to_num(column - calendar.predict(dates)) * self.coefficients[:, None, :, k]
            for k, (column, calendar) in enumerate(zip(columns, self.calendars, strict=True))
        )


class Model(NamedTuple):
    """The fit of those ``problems`` in which context or covariates help."""

    problems: np.ndarray
    #: For every problem, booleans for the kinds of context.
    used: np.ndarray
    calendar: Calendar
    effects: Effects | None
    scatter: Calendar | None
    #: The lowest and highest value that a point can have.
    bounds: tuple[np.ndarray, np.ndarray]
    #: The sample's curves, each from the others.
    held_out: Prediction

    @classmethod
    def fit(
        cls,
        terms: Terms,
        dates: Dates,
        values: np.ndarray,
        given: Sequence[Covariate],
        order: np.ndarray,
    ) -> "Model | None":
        """The model of finite or NaN values, or None if they are exchangeable in every problem."""
        plan = choose(terms, dates, values, order)
        effects, gain = None, None
        helped = np.zeros(len(values), bool)
        if given:
            plan, effects, gain = _with_covariates(terms, plan, dates, values, given, order)
            helped |= effects.coefficients.any((1, 2))
        used = plan.used(terms)
        problems = np.flatnonzero(used.any(1) | helped)
        if not len(problems):
            return None
        if len(problems) < len(values):
            plan, values = plan.of(problems), values[problems]
        calendar, expected = Calendar.fit(terms, plan, dates, values)
        usual = expected
        if gain is not None:
            expected = expected + gain[problems]
        seen = values == values
        bounds = _bounds(values, seen)
        np.clip(expected, *bounds, out=expected)
        if (alone := seen.sum(1, keepdims=True) == 1).any():
            expected[alone & seen] = np.nan

        scatter, spread = None, np.ones((len(values), 1, 1))
        enough = (plan.weights > 0).sum(1) >= _FOR_SPREAD
        if terms.terms and enough.any():
            steady, sizes = terms._replace(windows=()), abs(values - expected)
            varying = choose(steady, dates, sizes, order)
            varying.level[~enough, 1:] = varying.shape[~enough, 1:] = False
            if varying.level[:, 1:].any():
                scatter, typical = Calendar.fit(steady, varying, dates, sizes)
                spread = _relative_spread(scatter, typical)
        held_out = Prediction(expected, spread, usual)
        return cls(problems, used, calendar, effects, scatter, bounds, held_out)

    def predict(self, dates: Dates, given: Sequence[Covariate]) -> Prediction:
        """Curves outside the sample, for the model's ``problems``."""
        expected = usual = self.calendar.predict(dates)
        if self.effects is not None:
            expected = expected + self.effects.predict(dates, given)[self.problems]
        spread = np.ones((len(expected), 1, 1))
        if self.scatter is not None:
            spread = _relative_spread(self.scatter, self.scatter.predict(dates))
        return Prediction(expected.clip(*self.bounds, out=expected), spread, usual)


def _with_covariates(
    terms: Terms,
    plan: Plan,
    dates: Dates,
    values: np.ndarray,
    given: Sequence[Covariate],
    order: np.ndarray,
) -> tuple[Plan, Effects, np.ndarray]:
    """Fit the covariates, choose calendar and weights anew without their effect, and refit."""
    seen = values == values
    given = _with_means([c._replace(values=_where_seen(c.values, seen)) for c in given])
    bases: list[Spline | Categories] = [
        Categories.of(numbers, count) if count else Spline.of(numbers) for numbers, count in given
    ]
    columns, plain = _columns(bases, given)
    columns = [np.ascontiguousarray(np.broadcast_to(each, values.shape)) for each in columns]
    predictors = np.empty((*values.shape, len(columns)))
    coverage = seen.mean(-1)
    # A rare category, or a hot day, is far out until its covariate has had a say.
    plan = plan._replace(weights=np.maximum(plan.weights, trust(_rms(values, plan), coverage, 8)))
    plan.weights[coverage == 0] = 0
    for last in False, True:
        residuals = values - Calendar.fit(terms, plan, dates, values)[1]
        calendars = []
        for k, column in enumerate(columns):
            calendar, usual = Calendar.fit(terms, plan, dates, column)
            calendars.append(calendar)
            predictors[..., k] = np.nan_to_num(column - usual, copy=False)
        coefficients, gain = regress(residuals, predictors, plan.weights, plain)
        weights = trust(root_mean_squares(residuals - gain), coverage) * (coverage > 0)
        coefficients, gain = regress(residuals, predictors, weights, plain)
        if not last:
            rest = values.copy()
            for k, (column, calendar) in enumerate(zip(columns, calendars, strict=True)):
                known = np.where(column == column, column, calendar.predict(dates))
                rest -= np.nan_to_num(known - calendar.centre) * coefficients[:, None, :, k]
            plan = choose(terms, dates, rest, order)
    return plan, Effects(bases, calendars, coefficients), gain


def _rms(values: np.ndarray, plan: Plan) -> np.ndarray:
    return root_mean_squares(values - point_means(values, plan.weights)[:, None])


def _where_seen(covariate: np.ndarray, seen: np.ndarray) -> np.ndarray:
    """Without the curves and the points that are never observed."""
    known = seen.any(2, keepdims=True)
    if covariate.shape[2] > 1:
        known = known & seen.any(1, keepdims=True)
    return np.where(known, covariate, np.nan)


def _with_means(given: Sequence[Covariate]) -> list[Covariate]:
    """A number per value also acts through its curve's mean, as a hot day does on its evening."""
    means = [
        Covariate(curve_means(numbers)[..., None], 0)
        for numbers, categories in given
        if numbers.shape[2] > 1 and not categories
    ]
    return [*given, *means]


def _columns(
    bases: Sequence[Spline | Categories], given: Sequence[Covariate]
) -> tuple[list[np.ndarray], np.ndarray]:
    """The bases' columns, and which of them are not bends."""
    columns, plain = [], []
    for basis, covariate in zip(bases, given, strict=True):
        own = basis.columns(covariate.values)
        columns += own
        plain += [k == 0 or covariate.categories > 0 for k in range(len(own))]
    return columns, np.array(plain)


def _bounds(values: np.ndarray, seen: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """An extreme that many curves come to, such as no output at night, cannot be passed."""
    many = np.maximum(0.05 * seen.sum(1, keepdims=True), 3)
    low, high = (f.reduce(values, 1, keepdims=True) for f in (np.fmin, np.fmax))
    near = 0.002 * (high - low)
    return (
        np.where((values <= low + near).sum(1, keepdims=True) >= many, low, -np.inf),
        np.where((values >= high - near).sum(1, keepdims=True) >= many, high, np.inf),
    )


def _relative_spread(scatter: Calendar, typical: np.ndarray) -> np.ndarray:
    """Where residuals are always small, their ratios mean little, so all get a common part."""
    common = 0.1 * curve_means(scatter.centre)[..., None]
    typical += common
    typical /= scatter.centre + common
    typical[~scatter.plan.level[:, 1:].any(1)] = 1
    return np.fmax(typical, _NARROWEST, out=typical)
