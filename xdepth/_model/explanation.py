"""The model for a call's labelled curves, eager or lazy."""

import math
from functools import cached_property, partial
from typing import Any

import numpy as np

from .._engine import Field, Output, is_lazy, sweep
from .._frame import Frame
from .._frame.order import ascending
from .._frame.vocabulary import Context, Given
from .._frame.weighting import grid_weights
from . import thinned
from .covariates import at_labels, covariates
from .dates import Dates, dates_of
from .terms import KINDS, Terms
from .tiles import Fits, Setting, explain_new, explain_tile, fit_part, from_part, medians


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
        if known is not None and new is not None:
            self._terms = frame.keep(partial(Terms.of, known), "terms")
        else:
            self._terms = Terms()
            known, new = Dates.unknown(frame.size), Dates.unknown(frame.curves)
        self._dates, self._new_dates = known, new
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
        if self.trivial and frame.reference is None and self._large and not frame.extra:
            outputs = [Output("value")]
            (found,) = sweep(
                medians, [frame.data], outputs, frame.axes, whole="sample", name="median"
            )
            return found
        return self._run("expected")

    @cached_property
    def contextual(self) -> Field:
        """``expected``, but NaN in the problems where nothing helps, which saves their medians."""
        return self._run("contextual")

    @cached_property
    def spread(self) -> Field:
        """The expected size of each residual, relative to the usual one at its point."""
        return self._run("spread")

    def parts(self, baseline: bool = False) -> list[Field]:
        """``expected``, its part that the calendar alone gives, and ``spread``.

        Where nothing helps, they are 0, 0 and 1. They must not be written to.
        """
        if self.trivial:
            like = (self._frame.sample_field if baseline else self._frame.data).array
            if is_lazy(like):
                return [Field(np.full_like(like, k, dtype=float), "value") for k in (0, 0, 1)]
            return [Field(np.broadcast_to(k, like.shape), "value") for k in (0.0, 0.0, 1.0)]
        fitted = self._run("fitted", baseline)
        usual = self._run("calendar", baseline) if self._covariates else fitted
        return [fitted, usual, self._run("spread", baseline)]

    @property
    def days(self) -> tuple[np.ndarray, np.ndarray]:
        """When the baseline's curves were, and the data's. NaN unless the context is used."""
        return self._dates.days, self._new_dates.days

    @property
    def order(self) -> np.ndarray:
        """The stored points, in the order in which a curve passes them."""
        return self._setting.order

    @property
    def key(self) -> tuple[Any, ...]:
        """What a fit depends on beside the baseline, for ``Frame.keep``."""
        known = [field.array for field in self._known]
        return len(self._terms.terms), self._setting.kinds, known, self._counted.array

    @property
    def attrs(self) -> dict[str, Any]:
        """The options, the context that the labels allow, and what any problem uses, if known."""
        used: Any = ()
        if self._terms.terms:
            if self._used is None:
                self.data  # noqa: B018
            flags: Any = self._used and self._used.array
            used = None if is_lazy(flags) else flags.reshape(-1, len(KINDS)).any(0)
        names = None if used is None else [k for k, on in zip(KINDS, used, strict=False) if on]
        allowed = [KINDS[k] for k in sorted({term.kind for term in self._terms.terms})]
        return {
            "context": self._context or "none",
            "context_allowed": allowed or "none",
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
    def _setting(self) -> Setting:
        frame = self._frame
        stored = np.arange(frame.points).reshape([frame.source.sizes[k] for k in frame.grid])
        for axis, name in enumerate(frame.grid):
            stored = stored[(*[slice(None)] * axis, ascending(frame.source[name]))]
        order = stored.transpose(np.argsort([str(name) for name in frame.grid])).flatten()
        kinds = tuple(
            (count, not set(array.dims).isdisjoint(frame.grid))
            for array, count in self._covariates.values()
        )
        return Setting(self._terms, self._dates, order, kinds, bool(frame.extra))

    @cached_property
    def _counted(self) -> Field:
        """Positive at the points that take part in the fit."""
        frame = self._frame
        if frame.options.weights is None or isinstance(frame.options.weights, str):
            return Field(np.ones((1,) * frame.axes.ndim), "point")
        return grid_weights(frame, masked=False)

    @cached_property
    def _fits(self) -> Fits:
        return self._frame.keep(dict, "models", *self.key)

    @property
    def _large(self) -> bool:
        return self._frame.size * self._frame.points > thinned.MOST

    @cached_property
    def _thinned(self) -> tuple[thinned.Part, Field]:
        """The part of a large baseline that is fitted, and each problem's ``_Fit``."""
        frame, axes = self._frame, self._frame.axes
        shape = frame.sample_field.array.shape[axes.batch : axes.batch + axes.rows]
        part = thinned.Part.of(shape, frame.points, self._dates)
        setting = self._setting._replace(dates=Dates(*(d[part.numbers] for d in self._dates)))
        fields = [part.take(field, axes) for field in (frame.sample_field, *self._known)]
        build = partial(thinned.fit, partial(fit_part, setting), [self._counted, *fields], axes)
        return part, frame.keep(build, "thinned", *self.key)

    def _run_large(self, wanted: str, baseline: bool) -> Field:
        frame, axes, (part, fits) = self._frame, self._frame.axes, self._thinned
        own = baseline or frame.reference is None
        values, given = (frame.sample_field, self._known) if own else (frame.data, self._given)
        dates, shape = self._dates if own else self._new_dates, values.array.shape
        rows = np.full(len(dates.days), -1.0)
        if own:
            rows[part.numbers] = np.arange(len(part.numbers))
        like = [n if axis in axes.groups()[1] else 1 for axis, n in enumerate(shape[: axes.ndim])]
        labels = Field(np.stack([*dates, rows], -1).reshape(*like, 3), "curve")
        found, self._used = sweep(
            partial(from_part, self._setting._replace(dates=Dates.unknown(0)), wanted),
            [fits, labels, values, *(Field(each.array, "value") for each in given)],
            [
                Output("value", shape[axes.ndim :]),
                Output("problem", (len(KINDS),), bool, np.maximum),
            ],
            axes,
            whole="curve",
            name=wanted,
        )
        return found

    def _run(self, wanted: str, baseline: bool = False) -> Field:
        if self._large:
            return self._run_large(wanted, baseline)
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
        explain: Any = explain_tile
        if frame.fitted and new is not None and fits is not None:
            explain = partial(explain_new, frame.keep(dict, "baselines", *self.key))
            fields = [field._replace(raw=field.per == "reference") for field in fields]
        found, self._used = sweep(
            partial(explain, self._setting, new, wanted, fits),
            [Field(numbers, "problem", raw=True), *fields],
            [Output("value", extra), Output("problem", (len(KINDS),), bool)],
            frame.axes,
            whole="problem",
            name=wanted,
            tile_size=1 << 20,  # A fit makes many calls, so small tiles would be slow.
        )
        return found
