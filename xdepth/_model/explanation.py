"""The model for a call's labelled curves, eager or lazy."""

import math
import warnings
from collections.abc import Sequence
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np

from .._engine import Field, Output, is_lazy, sweep
from .._frame import Frame
from .._frame.order import ascending
from .._frame.vocabulary import Context, Given
from .._frame.weighting import grid_weights
from .._reference.identity import twins
from .covariates import at_labels, covariates
from .dates import Dates, dates_of
from .model import Covariate, Model, Prediction
from .robust import others_median
from .terms import KINDS, Terms


class _Setting(NamedTuple):
    """What every tile needs beside its values."""

    terms: Terms
    dates: Dates
    order: np.ndarray
    #: Per covariate, its categories and whether it varies along the curves.
    kinds: tuple[tuple[int, bool], ...]
    joint: bool


class Explanation:
    """What the other curves, the calendar and the covariates say about each curve.

    The fields are laid out like ``frame.data``, and computed when first asked for.

    Attributes
    ----------
    trivial
        Whether the labels alone show that there is nothing to allow for.
    """

    def __init__(self, frame: Frame, context: Context, given: Given) -> None:
        if context is not None and not (isinstance(context, str) and context == "auto"):
            raise ValueError(
                f"context is 'auto' or None, not {context!r}. Covariates go in given=."
            )
        self._frame, self._context = frame, context
        self._covariates = covariates(given)
        self._used: Field | None = None
        known = new = None
        if context is not None:
            name, known = frame.keep(partial(dates_of, frame.baseline, frame.sample), "dates")
            if known is not None:
                alone = frame.reference is None
                new = known if alone else dates_of(frame.source, frame.rows, name)[1]
        dated = known is not None and new is not None
        if dated and given is None and _too_large(frame):
            warnings.warn(
                "The calendar is not allowed for, since the chunked sample does not fit in "
                "xdepth.memory. Raise that setting, load the data, or pass context=None.",
                stacklevel=2,
            )
            dated, self._context = False, None
        self._terms = frame.keep(partial(Terms.of, known), "terms") if dated else Terms()
        self._dates = known if dated else Dates.unknown(frame.size)
        self._new_dates = new if dated else Dates.unknown(frame.curves)
        self.trivial = not self._terms.terms and not self._covariates
        self._given = self._fields(baseline=False)
        self._known = self._given if frame.reference is None else self._fields(baseline=True)

    @cached_property
    def data(self) -> Field:
        """The curves made exchangeable: a common centre, plus residuals over their spread.

        In a problem where nothing helps, they are the values themselves.
        """
        return self._frame.data if self.trivial else self._run("adjusted")

    @cached_property
    def sample(self) -> Field:
        """The same for the baseline's curves, as ``frame.sample_field``."""
        if self._frame.reference is None:
            return self.data
        return self._frame.sample_field if self.trivial else self._run("adjusted", baseline=True)

    @cached_property
    def expected(self) -> Field:
        """Each curve as the others predict it, also within its gaps."""
        frame = self._frame
        if self.trivial and frame.reference is None and _too_large(frame) and not frame.extra:
            outputs = [Output("value")]
            return sweep(
                _medians, [frame.data], outputs, frame.axes, whole="sample", name="median"
            )[0]
        return self._run("expected")

    @cached_property
    def spread(self) -> Field:
        """The expected size of each residual, relative to the usual one at its point."""
        return self._run("spread")

    @property
    def attrs(self) -> dict[str, Any]:
        """The options, and the context that any problem uses, unless that is yet to be computed."""
        used: Any = ()
        if self._terms.terms:
            if self._used is None:
                self.data  # noqa: B018
            flags: Any = self._used and self._used.array
            used = None if is_lazy(flags) else flags.reshape(-1, len(KINDS)).any(0)
        names = None if used is None else [k for k, on in zip(KINDS, used, strict=False) if on]
        return {
            "context": self._context or "none",
            "context_used": None if names is None else names or "none",
            "given": list(self._covariates) or None,
        }

    def _fields(self, baseline: bool) -> list[Field]:
        frame = self._frame
        return [
            frame.field(
                at_labels(frame, name, array, baseline),
                "reference" if baseline else "value",
                f"covariate {name!r}",
                frame.extra,
            )
            for name, (array, _) in self._covariates.items()
        ]

    @cached_property
    def _setting(self) -> _Setting:
        frame = self._frame
        stored = np.arange(frame.points).reshape([frame.source.sizes[k] for k in frame.grid])
        for axis, name in enumerate(frame.grid):
            stored = stored[(*[slice(None)] * axis, ascending(frame.source[name]))]
        order = stored.transpose(np.argsort([str(name) for name in frame.grid])).flatten()
        kinds = tuple(
            (count, not set(array.dims).isdisjoint(frame.grid))
            for array, count in self._covariates.values()
        )
        return _Setting(self._terms, self._dates, order, kinds, bool(frame.extra))

    @cached_property
    def _counted(self) -> Field:
        """Positive at the points that take part in the fit."""
        frame = self._frame
        if frame.options.weights is None or isinstance(frame.options.weights, str):
            return Field(np.ones((1,) * frame.axes.ndim), "point")
        return grid_weights(frame, masked=False)

    @cached_property
    def _fits(self) -> dict[bytes, Model | None]:
        """The models of the tiles, by their problems."""
        known = [field.array for field in self._known]
        return self._frame.keep(
            dict, "models", len(self._terms.terms), self._setting.kinds, known, self._counted.array
        )

    def _run(self, wanted: str, baseline: bool = False) -> Field:
        frame = self._frame
        new = None if baseline or frame.reference is None else self._new_dates
        if new is None:
            fields = [frame.sample_field, *(Field(each.array, "value") for each in self._known)]
        else:
            fields = [frame.reference, *self._known, frame.data, *self._given]
        fields.insert(0, self._counted)
        shape = frame.data.array.shape
        batch, extra = shape[: frame.axes.batch], shape[frame.axes.ndim :]
        numbers = np.arange(math.prod(batch)).reshape(batch + (1,) * (frame.axes.ndim - len(batch)))
        fits = None if any(is_lazy(field.array) for field in fields) else self._fits
        found, self._used = sweep(
            partial(_tile, self._setting, new, wanted, fits),
            [Field(numbers, "problem", raw=True), *fields],
            [Output("value", extra), Output("problem", (len(KINDS),), bool)],
            frame.axes,
            whole="problem",
            name=wanted,
        )
        return found


def _too_large(frame: Frame) -> bool:
    """Whether a problem of a chunked baseline cannot be held at once."""
    if not is_lazy(frame.sample_field.array):
        return False
    from .._engine.problems import too_large

    return too_large(frame.size * frame.points)


def _medians(values: np.ndarray) -> np.ndarray:
    return others_median(_finite(values).swapaxes(1, 2))[0].swapaxes(1, 2)


def _tile(
    setting: _Setting,
    new: Dates | None,
    wanted: str,
    fits: dict[bytes, Model | None] | None,
    numbers: np.ndarray,
    counted: np.ndarray,
    *tiles: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """``tiles`` are the sample and its covariates, then any new curves and theirs."""
    if setting.joint:  # Each component is a problem.
        parts = tiles[0].shape[-1]
        spread = (np.broadcast_to(tile, (*tile.shape[:3], parts)) for tile in tiles)
        tiles = tuple(np.concatenate(np.moveaxis(tile, -1, 0)) for tile in spread)
        counted = np.tile(counted, (parts, 1))
    count = len(setting.kinds) + 1
    sample, values = _finite(tiles[0]), tiles[-count]
    with np.errstate(all="ignore"):
        fits, key = {} if fits is None else fits, numbers.tobytes()
        if key not in fits and (setting.terms.terms or setting.kinds):
            given = _given(setting, tiles[1:count])
            known = sample if counted.all() else np.where(counted[:, None] > 0, sample, np.nan)
            fits[key] = Model.fit(setting.terms, setting.dates, known, given, setting.order)
        model = fits.get(key)
        plain = np.ones(len(sample), bool)
        if model is not None:
            plain[model.problems] = False

        found = values if wanted == "adjusted" else np.ones_like(values)
        if wanted == "expected" and plain.any():
            some = slice(None) if plain.all() else plain
            others, median = others_median(sample[some])
            if new is not None:
                others = _or_held_out(median, others, twins(values[some], sample[some]))
            found[some] = others
        if model is not None:
            some = model.problems if plain.any() else slice(None)
            expected, scale = model.held_out
            if new is not None:
                given = _given(setting, tiles[count + 1 :])
                rows = twins(values[some], sample[some])
                rows[abs(setting.dates.days[rows] - new.days) > 0] = -1
                expected, scale = _predict(model, new, given, rows)
            if wanted == "adjusted":
                adjusted = (values[some] - expected) / scale + model.calendar.centre
                found[some] = np.where(expected == expected, adjusted, values[some])
            else:
                found[some] = expected if wanted == "expected" else scale
    used = np.zeros((len(sample), len(KINDS)), bool) if model is None else model.used
    if setting.joint:
        found = np.stack(np.split(found, parts), -1)
        used = np.any(np.split(used, parts), 0)
    return found, used


def _finite(values: np.ndarray) -> np.ndarray:
    infinite = np.isinf(values)
    return np.where(infinite, np.nan, values) if infinite.any() else values


def _given(setting: _Setting, tiles: Sequence[np.ndarray]) -> list[Covariate]:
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
