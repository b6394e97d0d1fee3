"""Where curves are compared, and the sweep that compares each with a whole sample."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
import xarray as xr

from ..._engine import Field, Output, each_problem, is_lazy, sweep, sweep_ranks
from ..._frame import Frame, Weighting
from ..._frame.presence import is_observed
from ..._frame.steps import Course, courses, cover
from ..._frame.weighting import Rule, average_components
from ..._kernels.clean import clean, gapless
from ..._scoring.record import DEPTHS

#: The most values of a chunked sample that are gathered in case it turns out to have gaps.
_GATHERED = 1 << 25
_ANY = Output("curve", (), bool, np.logical_or)


class Domain:
    """The grid points of a call that count, and how much.

    Attributes
    ----------
    weights
        ``weights × phi(q)`` per point, and 0 where fewer than two sample curves are observed.
        A depth that needs ``complete`` curves also loses the points that a coarser step skips.
    """

    def __init__(self, frame: Frame, complete: bool = False) -> None:
        self.frame = frame
        weighting = Weighting(frame)
        self.attrs = weighting.attrs
        point = [Output("point")]
        m, ever = self.scan(_census, frame.sample_field, [], [*point, _ANY])
        fields = [m, weighting.fields[0]]
        if len(weighting.fields) > 1:
            rows = tuple(frame.axes.groups()[1])
            fields.append(Field(ever.array.sum(axis=rows, keepdims=True), "problem"))
        (self.weights,) = self.sweep(partial(_weights, weighting.rule), fields, point)
        if complete:
            find, output = (
                partial(_skipped, courses(frame)),
                [Output("point", (), bool, np.logical_or)],
            )

            def skipped(values: Field) -> Field:
                tiles = [values._replace(raw=True), self.weights]
                return self.sweep(find, tiles, output, "curve", 1 << 20)[0]

            (self.weights,) = self.sweep(
                _coarsest, [self.weights, *self.both(skipped)], point, "curve"
            )

    def sweep(
        self,
        func: Callable[..., Any],
        fields: Sequence[Field],
        outputs: Sequence[Output],
        whole: Any = None,
        tile_size: int | None = None,
    ) -> list[Field]:
        """The engine's ``sweep``, named after ``func``."""
        name = getattr(func, "func", func).__name__.strip("_")
        axes = self.frame.axes
        return sweep(func, fields, outputs, axes, whole=whole, name=name, tile_size=tile_size)

    def scan(
        self, func: Callable[..., Any], values: Field, fields: list[Field], outputs: list[Output]
    ) -> list[Field]:
        """A sweep that only looks for gaps, and so needs no copy of values that have none."""
        return self.sweep(func, [values._replace(raw=True), *fields], outputs, None, 1 << 20)

    def both(self, step: Callable[[Field], Any]) -> tuple[Any, Any]:
        """What ``step`` makes of the data and of the sample, once if they are the same."""
        data = step(self.frame.data)
        return data, data if self.frame.reference is None else step(self.frame.sample_field)

    def ranked(self, func: Callable[..., np.ndarray], dtype: Any) -> tuple[Field, Field]:
        """``func(ranks, weights)`` of the data's and the sample's values, ranked in the sample."""

        def step(values: Field) -> Field:
            among = self.frame.ranked_against if values is self.frame.data else None
            output, axes = [Output("value", dtype=dtype)], self.frame.axes
            (field,) = sweep_ranks(func, values, among, [self.weights], output, axes, name="levels")
            return field._replace(raw=True)

        return self.both(step)

    def against(
        self,
        func: Callable[..., np.ndarray],
        own: Sequence[Field],
        sample: Sequence[Field],
        shared: Sequence[Field] = (),
        rows: int = 128,
    ) -> Field:
        """``func(*own, *sample, weights, *shared)`` for about ``rows`` curves of one problem."""
        whole = [field._replace(per="reference") for field in sample]
        fields = [*own, *whole, self.weights, *shared]
        line = self.frame.points * math.prod(own[0].array.shape[self.frame.axes.ndim :])
        size = max(min(rows * line, 1 << 22), line)
        name = getattr(func, "func", func).__name__.strip("_")
        return sweep(
            partial(each_problem, func), fields, [Output("curve")], self.frame.axes,
            whole="curve", name=name, tile_size=size,
        )[0]  # fmt: skip

    def by_gaps(
        self,
        plain: Callable[[], Field],
        pairwise: Callable[[Field], Field],
        refusal: str,
    ) -> Field:
        """``plain()``, but ``pairwise(needed)`` for the curves that have gaps or meet some.

        Only the second holds a whole sample at once. Given a ``refusal``, gaps are an error.
        """
        frame = self.frame
        own, theirs = self.both(lambda values: self.scan(_gaps, values, [self.weights], [_ANY] * 2))
        met = theirs[0].array & theirs[1].array
        met = met.any(axis=tuple(frame.axes.groups()[1]), keepdims=True)
        needed = Field(own[0].array & (own[1].array | met), "curve", raw=True)
        lazy = is_lazy(needed.array)
        large = is_lazy(frame.sample_field.array) and frame.size * frame.points > _GATHERED
        if large and not refusal:
            refusal = (
                "With gaps, this depth holds a whole sample in memory, and this chunked one is "
                "large. Call .load() on it first, pass min_coverage=1, or use mbd."
            )
        if refusal:
            output = [Output("curve", dtype=bool)]
            (needed,) = self.sweep(partial(_refuse, refusal), [needed], output)
            return Field(np.where(needed.array, np.nan, plain().array), "curve")
        if not lazy and not needed.array.any():
            return plain()
        if not lazy and (needed.array == own[0].array).all():
            return pairwise(needed)
        return Field(np.where(needed.array, pairwise(needed).array, plain().array), "curve")

    def result(self, depth: Field, name: str, attrs: dict[str, Any]) -> xr.DataArray:
        """The labelled depth, averaged over components unless they are joint."""
        frame = self.frame
        if not frame.extra:
            depth = average_components(frame, depth)
        attrs = attrs | frame.describe() | self.attrs
        attrs["component_weights"] = frame.options.component_weights
        return frame.label(depth, name, attrs, without=frame.component)


def for_gaps() -> str:
    """The remedies that every refusal of gaps offers."""
    names = [name for name, record in DEPTHS.items() if record.kind == "curves" and record.gaps]
    return (
        "Pass min_coverage=1 to use only the points that all sample curves have, or use a depth "
        f"that accepts gaps: mbd, {', '.join(sorted(set(names) - {'mbd'}))}"
    )


def pairs(frame: Frame) -> int:
    """How many pairs of a curve and a sample curve each problem has."""
    return frame.size * frame.curves


def same(curves: np.ndarray, sample: np.ndarray) -> bool:
    """Whether a raw tile of curves is the whole sample itself."""
    return curves.__array_interface__ == sample.__array_interface__


def _seen(values: np.ndarray) -> np.ndarray:
    seen = ~np.isnan(clean(values, np.result_type(values.dtype, np.float32)))
    return seen.all(axis=3) if values.ndim == 4 else seen


def _census(values: np.ndarray) -> tuple[np.ndarray, Any]:
    problems, points, rows = values.shape[:3]
    if gapless(values):
        return np.full((problems, points), float(rows)), np.ones((problems, rows), bool)
    seen = _seen(values)
    return seen.sum(axis=2, dtype=np.float64), seen.any(axis=1)


def _weights(rule: Rule, m: np.ndarray, *tiles: np.ndarray) -> np.ndarray:
    return rule(m, *tiles) * (m >= 2)


def _skipped(grid: list[Course], values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The points that lie between the observations of some curve on a regular, coarser step."""
    if gapless(values):
        return np.zeros(weights.shape, bool)
    seen = is_observed(values, 3)
    return (cover(grid, seen, weights > 0) & ~seen).any(axis=1)


def _coarsest(weights: np.ndarray, own: np.ndarray, theirs: np.ndarray) -> np.ndarray:
    """Steps that never meet stay gaps, to be refused."""
    left = np.where(np.logical_or(own, theirs), 0, weights)
    return np.where(left.any(axis=1, keepdims=True), left, weights)


def _gaps(values: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Whether each curve is observed at some point that counts, and missing at some."""
    counts = (weights > 0)[..., None]
    if gapless(values):
        some = counts.any(axis=1).repeat(values.shape[2], axis=1)
        return some, np.zeros_like(some)
    seen = _seen(values)
    return (seen & counts).any(axis=1), (~seen & counts).any(axis=1)


def _refuse(message: str, needed: np.ndarray) -> np.ndarray:
    if needed.any():
        raise ValueError(message)
    return needed.copy()
