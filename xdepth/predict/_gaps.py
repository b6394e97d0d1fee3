"""From a call's labelled curves to ``Filler``s of their residuals, and back."""

import math
from collections.abc import Callable, Hashable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from .._engine import Field, Output, is_lazy, sweep
from .._engine.threads import one_blas_thread
from .._frame import Frame
from .._frame.align import index_of
from .._frame.order import ascending
from .._frame.spacing import distances
from .._frame.vocabulary import Context, Given
from .._model import Explanation, explain
from .._model.gaps.bounds import Bounds
from .._model.gaps.context import Steady
from .._model.gaps.filler import Filler, Targets
from .._reference.identity import Known

#: Among so few curves, each has a noticeable part in the fit of the others.
_FEW = 60
#: Gives estimates (estimate, curve, value) for some rows of the targets.
Estimator = Callable[[Filler, Targets, np.ndarray], np.ndarray]


class _Setting(NamedTuple):
    """What every tile needs beside its values."""

    estimator: Estimator
    copies: int
    #: The points in order, and where they are.
    order: np.ndarray
    places: np.ndarray
    #: The dates of the sample, and of any other curves.
    days: np.ndarray
    new_days: np.ndarray | None
    networked: bool


class _Fit(NamedTuple):
    """What is prepared from one problem's sample."""

    filler: Filler
    bounds: Bounds
    known: Known


def model_of(
    frame: Frame, context: Context, given: Given, neighbours: Hashable | None
) -> Explanation:
    """The model for a call's keywords, which it checks."""
    if neighbours is None:
        return Steady(frame, context, given)
    return explain(frame, context, given, neighbours)


def estimate(
    frame: Frame, model: Explanation, neighbours: Hashable | None, estimator: Estimator, count: int
) -> list[Field]:
    """``count`` copies of the data with estimates in the gaps."""
    alone = frame.reference is None
    fits: dict[int, Any] | None = None
    fields = [frame.given, *(each._replace(raw=True) for each in model.parts())]
    if not alone:
        # What neighbours say about the baseline depends on the data too, so it is not kept.
        parts = partial(model.parts, True)
        kept = frame.keep(parts, "parts", *model.key) if neighbours is None else parts()
        fields += [frame.reference, *(Field(each.array, "reference", True) for each in kept)]
        if frame.fitted and neighbours is None and not any(is_lazy(f.array) for f in fields):
            fits = frame.keep(dict, "fillers", *model.key)
    days, new_days = model.days
    places = frame.keep(partial(_places, frame), "places")
    dates = days, None if alone else new_days
    setting = _Setting(estimator, count, model.order, places, *dates, neighbours is not None)
    shape, axes = frame.data.array.shape, frame.axes
    batch = shape[: axes.batch] + (1,) * (axes.ndim - axes.batch)
    numbers = Field(np.arange(math.prod(batch)).reshape(batch), "problem", raw=True)
    outputs = [
        Output("value", shape[axes.ndim :], np.result_type(frame.given.array.dtype, np.float32))
    ] * count
    tile = partial(_tile, setting, fits)
    return sweep(tile, [numbers, *fields], outputs, axes, whole="problem", name="fill")


def _places(frame: Frame) -> np.ndarray:
    """Where the points are (point, axis), in the model's order."""
    axes = []
    for name in sorted(frame.grid, key=str):
        order, index = ascending(frame.source[name]), index_of(frame.source, name)
        found = None if index is None else distances(index[order])
        axes.append(np.arange(frame.source.sizes[name], dtype=float) if found is None else found)
    return np.stack(np.meshgrid(*axes, indexing="ij"), -1).reshape(frame.points, -1)


def _tile(
    setting: _Setting, fits: dict[int, Any] | None, numbers: np.ndarray, *tiles: np.ndarray
) -> list[np.ndarray]:
    """``tiles`` are the values, their expectation and spread, and then any reference's."""
    found = np.repeat(tiles[0][None], setting.copies, 0)
    order = slice(None) if (np.diff(setting.order) == 1).all() else setting.order
    with np.errstate(all="ignore"), one_blas_thread():
        for p, number in enumerate(numbers):
            if not np.isnan(tiles[0][p]).any():
                continue
            parts = [each[p][:, order].reshape(*each.shape[1:3], -1) for each in tiles]
            kept = {} if fits is None else fits
            if number not in kept:
                kept[number] = _fit(setting, *parts[-4:])
            if kept[number] is not None:
                rows, estimates = _estimates(setting, kept[number], *parts[:4])
                at: Any = (
                    np.s_[:, rows] if isinstance(order, slice) else np.s_[:, rows[:, None], order]
                )
                found[:, p][at] = estimates.reshape(*estimates.shape[:2], *found.shape[3:])
    return list(found)


def _split(
    dated: bool, values: np.ndarray, expected: np.ndarray, usual: np.ndarray, spread: np.ndarray
) -> tuple[np.ndarray, np.ndarray | None, np.ndarray, np.ndarray]:
    """Residuals, what the calendar expects of them, and the offset and factor that undo them.

    The calendar only guides. Were it subtracted, a holiday would no longer resemble a Sunday, and
    each residual would hold a little of the other curves, so that none could be held out.
    """
    if dated:
        expected, spread = np.nan_to_num(expected - usual), np.ones_like(spread[:, :1])
    residuals = (values - expected) / spread
    residuals[np.isinf(residuals)] = np.nan
    return residuals, usual if dated else None, expected, spread


def _fit(setting: _Setting, values: np.ndarray, *expectation: np.ndarray) -> _Fit | None:
    residuals, usual, *_ = _split(bool((abs(expectation[1]) > 0).any()), values, *expectation)
    if (curves := (residuals == residuals).any((1, 2)).sum()) < 2:
        return None
    # What neighbours leave of a curve holds a little of the others, which flatters similar ones.
    local = not setting.networked or curves > _FEW
    filler = Filler(residuals, usual, setting.days, setting.places, local)
    bounds = Bounds.of(np.where(np.isinf(values), np.nan, values))
    return _Fit(filler, bounds, Known(values[None]))


def _estimates(
    setting: _Setting, fit: _Fit, values: np.ndarray, *expectation: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The rows that have gaps, and those rows with each estimate in them."""
    residuals, usual, expected, spread = _split(fit.filler.usual is not None, values, *expectation)
    filler, gaps = fit.filler, values != values
    if setting.new_days is None:
        days, twins = setting.days, None
    else:
        days, twins = setting.new_days, fit.known.twins(values[None])[0]
        twins[abs(setting.days[twins] - days) > 0] = -1
    targets = filler.targets(residuals, usual, days, twins)
    # A curve without values has only its context to go by.
    informed = ~gaps.all((1, 2)) | (abs(expected) > 0).any((1, 2))
    if usual is not None:
        # Before a meter's first reading, or after its last, there may have been nothing to read.
        beyond = (days < np.fmin.reduce(filler.days)) | (days > np.fmax.reduce(filler.days))
        informed |= ~beyond | (twins is not None)
    informed |= (filler.sequence.find(days, filler.days, filler.sequence.lags) >= 0).any(1)
    wanted = np.r_[informed & (gaps & filler.known).any((1, 2)), False]
    some = np.flatnonzero(wanted[targets.rows])
    rows = targets.rows[some]
    estimates = filler.restored(setting.estimator(filler, targets, some))
    estimates *= spread[rows]
    estimates += expected[rows]
    fit.bounds.clip(estimates, values[rows])
    np.copyto(estimates, values[rows], where=~gaps[rows])
    return rows, estimates
