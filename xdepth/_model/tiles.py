"""Fit and apply the model on tiles (problem, curve, point)."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from .._kernels.clean import clean
from .._reference.identity import Known
from .dates import Dates
from .model import Covariate, Model, Prediction
from .robust import others_median
from .terms import KINDS, Terms

#: The models of tiles, by their problems.
Fits = dict[bytes, Model | None]


class Setting(NamedTuple):
    """What every tile needs beside its values."""

    terms: Terms
    dates: Dates
    order: np.ndarray
    #: Per covariate, its categories and whether it varies along the curves.
    kinds: tuple[tuple[int, bool], ...]
    joint: bool


def medians(values: np.ndarray) -> np.ndarray:
    return others_median(_finite(values).swapaxes(1, 2))[0].swapaxes(1, 2)


class _Baseline:
    """A tile's sample, with components as problems, and what is learnt from it."""

    def __init__(self, values: np.ndarray, model: Model | None) -> None:
        self.values, self.model, self.known = values, model, Known(values)
        self.plain = np.ones(len(values), bool)
        if model is not None:
            self.plain[model.problems] = False

    @classmethod
    def of(
        cls, setting: Setting, fits: Fits, key: bytes, counted: np.ndarray, *tiles: np.ndarray
    ) -> "_Baseline":
        sample, given = _finite(tiles[0]), tiles[1:]
        if key not in fits and (setting.terms.terms or setting.kinds):
            with np.errstate(all="ignore"):
                fits[key] = _fit(setting, counted, sample, given)
        return cls(sample, fits.get(key))

    @cached_property
    def medians(self) -> tuple[np.ndarray, np.ndarray]:
        """Of the other curves and of all, in the problems that have no model."""
        return others_median(self.values if self.plain.all() else self.values[self.plain])


def explain_tile(
    setting: Setting,
    new: Dates | None,
    wanted: str,
    fits: Fits | None,
    numbers: np.ndarray,
    counted: np.ndarray,
    *tiles: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """``tiles`` are the sample and its covariates, then any new curves and theirs."""
    count, fits = len(setting.kinds) + 1, {} if fits is None else fits
    parts, split = _by_component(setting, tiles)
    baseline = _Baseline.of(setting, fits, numbers.tobytes(), counted, *split[:count])
    return _explain(setting, new, wanted, baseline, parts, split[-count:])


def explain_new(
    kept: dict[bytes, _Baseline],
    setting: Setting,
    new: Dates,
    wanted: str,
    fits: Fits,
    numbers: np.ndarray,
    counted: np.ndarray,
    *tiles: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """``explain_tile`` for a fitted reference, whose raw tiles are read only the first time."""
    count, key = len(setting.kinds) + 1, numbers.tobytes()
    if key not in kept:
        split = _by_component(setting, [clean(tile) for tile in tiles[:count]])[1]
        kept[key] = _Baseline.of(setting, fits, key, counted, *split)
    return _explain(setting, new, wanted, kept[key], *_by_component(setting, tiles[count:]))


@np.errstate(all="ignore")
def _explain(
    setting: Setting,
    new: Dates | None,
    wanted: str,
    baseline: _Baseline,
    parts: int,
    tiles: Sequence[np.ndarray],
) -> tuple[np.ndarray, np.ndarray]:
    values, *given = tiles
    model, plain, found = baseline.model, baseline.plain, _unexplained(wanted, values)
    if wanted == "expected" and plain.any():
        others, median = baseline.medians
        if new is not None:
            others = _or_held_out(median, others, baseline.known.twins(values)[plain])
        found[slice(None) if plain.all() else plain] = others
    if model is not None:
        some = model.problems if plain.any() else slice(None)
        prediction = model.held_out
        if new is not None:
            rows = baseline.known.twins(values)[some]
            rows[abs(setting.dates.days[rows] - new.days) > 0] = -1
            prediction = _predict(model, new, _given(setting, given), rows)
        found[some] = _wanted(wanted, model, values[some], prediction)
    return _joined(setting, parts, found, model)


class _Fit(NamedTuple):
    """Of a part of one problem: its model, and the medians for components that have none."""

    model: Model | None
    others: np.ndarray
    median: np.ndarray


def fit_part(setting: Setting, counted: np.ndarray, *tiles: np.ndarray) -> _Fit:
    sample, *given = _by_component(setting, tiles)[1]
    sample, model = _finite(sample), None
    with np.errstate(all="ignore"):
        if setting.terms.terms or setting.kinds:
            model = _fit(setting, counted, sample, given)
        others, median = others_median(sample)
    return _Fit(model, median if model and model.used.any(1).all() else others, median)


def from_part(
    setting: Setting, wanted: str, fits: np.ndarray, labels: np.ndarray, *tiles: np.ndarray
) -> list[np.ndarray]:
    """``labels`` are each curve's two dates, and its row in the fitted part."""
    results = []
    for (model, others, median), label, *own in zip(fits, labels, *tiles, strict=True):
        parts, (values, *given) = _by_component(setting, [tile[None] for tile in own])
        rows = np.tile(label[:, 2].astype(int), (parts, 1))
        found = _unexplained(wanted, values)
        if wanted == "expected":
            found[:] = _or_held_out(median, others, rows)
        if model is not None:
            some, dates = model.problems, Dates(*label.T[:2].copy())
            with np.errstate(all="ignore"):
                prediction = _predict(model, dates, _given(setting, given), rows[some])
                found[some] = _wanted(wanted, model, values[some], prediction)
        results.append(_joined(setting, parts, found, model))
    return [np.concatenate(each) for each in zip(*results, strict=True)]


def _fit(
    setting: Setting, counted: np.ndarray, sample: np.ndarray, given: Sequence[np.ndarray]
) -> Model | None:
    if setting.joint or not counted.all():  # A point needs every component.
        parts = sample.reshape(-1, len(counted), *sample.shape[1:])
        kept = (counted[:, None] > 0) & (parts == parts).all(axis=0)
        sample = np.where(kept, parts, np.nan).reshape(sample.shape)
    return Model.fit(setting.terms, setting.dates, sample, _given(setting, given), setting.order)


def _unexplained(wanted: str, values: np.ndarray) -> np.ndarray:
    """What is wanted, for problems in which nothing helps."""
    if wanted == "adjusted":
        return values
    return np.full_like(values, {"spread": 1, "contextual": np.nan}.get(wanted, 0))


def _wanted(wanted: str, model: Model, values: np.ndarray, prediction: Prediction) -> np.ndarray:
    expected, scale, usual = prediction
    if wanted != "adjusted":
        return {"spread": scale, "calendar": usual}.get(wanted, expected)
    adjusted = (values - expected) / scale + model.calendar.centre
    return np.where(expected == expected, adjusted, values)


def _by_component(
    setting: Setting, tiles: Sequence[np.ndarray]
) -> tuple[int, Sequence[np.ndarray]]:
    """The number of joint components, and the tiles with each as a problem."""
    if not setting.joint:
        return 1, tiles
    parts = tiles[0].shape[-1]
    spread = (np.broadcast_to(tile, (*tile.shape[:3], parts)) for tile in tiles)
    return parts, [np.concatenate(np.moveaxis(tile, -1, 0)) for tile in spread]


def _joined(
    setting: Setting, parts: int, found: np.ndarray, model: Model | None
) -> tuple[np.ndarray, np.ndarray]:
    """The result and the context that is used, with joint components together again."""
    used = np.zeros((len(found), len(KINDS)), bool) if model is None else model.used
    if setting.joint:
        return np.stack(np.split(found, parts), -1), np.any(np.split(used, parts), 0)
    return found, used


def _finite(values: np.ndarray) -> np.ndarray:
    infinite = np.isinf(values)
    return np.where(infinite, np.nan, values) if infinite.any() else values


def _given(setting: Setting, tiles: Sequence[np.ndarray]) -> list[Covariate]:
    return [
        Covariate(_finite(tile if varies else tile[..., :1]), categories)
        for tile, (categories, varies) in zip(tiles, setting.kinds, strict=True)
    ]


def _predict(model: Model, dates: Dates, given: list[Covariate], rows: np.ndarray) -> Prediction:
    pairs = zip(model.predict(dates, given), model.held_out, strict=True)
    return Prediction(*(_or_held_out(new, held_out, rows) for new, held_out in pairs))


def _or_held_out(new: np.ndarray, held_out: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """A curve that is the member ``rows`` of its baseline gets that member's prediction."""
    if rows.max() < 0 or held_out.shape[1] == 1:
        return new
    return np.where(rows[..., None] < 0, new, np.take_along_axis(held_out, rows[..., None], 1))
