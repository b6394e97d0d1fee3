"""The model with ``neighbours=``, for a call's labelled curves."""

from collections.abc import Hashable
from functools import cached_property, partial
from typing import Any

import numpy as np

from ..._engine import Axes, Field, Output, sweep
from ..._frame import Frame
from ..._frame.vocabulary import Context, Given
from ..dates import YEAR, Dates
from ..explanation import Explanation
from ..model import _bounds
from ..terms import DRIFT, KINDS, SEASON, Terms
from ..tiles import Setting, explain_tile
from .arrangement import Result, Task, member_axis, over_networks
from .fitting import Network, Timeline

#: The level at which a member's breaks are allowed for, and the share of it for those in spread.
_LEVEL, SPREAD = 0.05, 0.2
_PREDICTED = (
    Result("value", np.float32, 0),
    Result("value", np.float32, 1),
    Result("curve", np.int64, 0),
    Result("point", np.float64, np.nan),
    Result("problem", bool, False),
)


class Networked(Explanation):
    """An ``Explanation`` in which the members along a batch dimension explain each other.

    Neighbours explain what is left by the cycles of the calendar and by the covariates. Drift is
    left to them, or a break would pass for it. The plain model then takes what they leave.
    """

    def __init__(
        self, frame: Frame, context: Context, given: Given, neighbours: Hashable | None
    ) -> None:
        self._name = neighbours
        self._axis = None if neighbours is None else member_axis(frame, neighbours)
        super().__init__(frame, context, given)
        steady = Terms(tuple(t for t in self._terms.terms if t.kind != DRIFT), (), self._terms.dawn)
        self._steady = Explanation(frame, context, given)
        self._steady._terms = steady
        self._direct = not steady.terms and not self._covariates
        self.trivial = False

    @property
    def neighbours(self) -> Field:
        """Per curve, how many members have a part in its prediction."""
        return self._learnt[False][2]

    @property
    def explained(self) -> Field:
        """Per problem, whether its neighbours explain much of it."""
        return self._learnt[True][4]

    @property
    def baseline_expected(self) -> Field:
        """``expected`` for the baseline's own curves."""
        return self._run("expected", baseline=True)

    def scales(self, baseline: bool = False) -> Field:
        """``spread``, at no cost. It may lack a factor in members that are not ``explained``."""
        return self._learnt[baseline][1] if self._direct else self._run("spread", baseline)

    @property
    def attrs(self) -> dict[str, Any]:
        return super().attrs | {"neighbours": self._name}

    @property
    def options(self) -> dict[str, Any]:
        """The attributes that take no computing."""
        given = list(self._covariates) or None
        return {"context": self._context or "none", "given": given, "neighbours": self._name}

    def parts(self, baseline: bool = False) -> list[Field]:
        return [self._run(wanted, baseline) for wanted in ("expected", "calendar", "spread")]

    @property
    def key(self) -> tuple[Any, ...]:
        return *super().key, self._name

    def anomalies(self) -> tuple[Any, Any]:
        """The baseline and the data, less what the calendar's cycles and the covariates explain."""
        frame = self._frame
        if self._direct:
            return frame.sample_field.array, frame.data.array
        own = self._steady
        known = frame.sample_field.array - own._run("expected", baseline=True).array
        return known, known if frame.reference is None else frame.data.array - own._run(
            "expected"
        ).array

    def timeline(self, days: np.ndarray | None) -> Timeline:
        """Of the baseline's curves and then any others, at these times."""
        seasonal = any(term.kind == SEASON for term in self._terms.terms)
        turns = self._dates.days / YEAR % 1
        waves = np.exp(2j * np.pi * turns)[:, None] ** np.arange(1, 4 if seasonal else 1)
        cycles = np.nan_to_num(waves.view(float).T)
        return Timeline(self._frame.size, days, cycles, self._context is not None)

    def run(self, task: Task, array: Any, axes: Axes) -> list[Field]:
        """A task on each network of the array, or without neighbours on each problem."""
        return over_networks(task, array, axes, self._axis)

    @cached_property
    def _learnt(self) -> dict[bool, list[Field]]:
        """The ``_PREDICTED`` fields, by whether they are the baseline's."""
        frame, axes, days = self._frame, self._frame.axes, self._dates.days
        known, new = self.anomalies()
        if frame.reference is None:
            found = self.run(Task(_predict, _PREDICTED, self.timeline(days), self.order), new, axes)
            return {False: found, True: found}

        batch, rows = slice(axes.batch), slice(axes.batch, axes.batch + axes.rows)
        flat = [a.reshape(*a.shape[batch], -1, *a.shape[rows.stop :]) for a in (known, new)]
        timeline = self.timeline(np.append(days, self._new_dates.days))
        found = self.run(
            Task(_predict, _PREDICTED, timeline, self.order),
            np.concatenate(flat, axes.batch),
            axes._replace(rows=1),
        )

        def part(field: Field, like: Any, curves: slice) -> Field:
            array, sizes = field.array, (1,) * axes.rows
            if field.per in ("value", "curve"):
                array, sizes = array[(*[slice(None)] * axes.batch, curves)], like.shape[rows]
            return field.holding(
                array.reshape(*like.shape[batch], *sizes, *array.shape[batch.stop + 1 :])
            )

        return {
            True: [part(field, known, slice(frame.size)) for field in found],
            False: [part(field, new, slice(frame.size, None)) for field in found],
        }

    def _run(self, wanted: str, baseline: bool = False) -> Field:
        frame = self._frame
        new = None if baseline or frame.reference is None else self._new_dates
        gain, scale, _, centre, explained = self._learnt[new is None]
        fields = [frame.sample_field, *(Field(each.array, "value") for each in self._known)]
        if new is not None:
            before = Field(self._learnt[True][0].array, "reference")
            fields = [before, frame.reference, *self._known, frame.data, *self._given]
        extra = frame.data.array.shape[frame.axes.ndim :]
        found, self._used = sweep(
            partial(_finish, self._setting, new, wanted, self._direct),
            [self._counted, explained._replace(raw=True), centre, gain, scale, *fields],
            [Output("value", extra), Output("problem", (len(KINDS),), bool)],
            frame.axes,
            whole="problem",
            name=wanted,
        )
        return found


def _predict(network: Network) -> list[np.ndarray]:
    network.learn(_LEVEL * (1 - SPREAD))
    return [*network.finish(_LEVEL * SPREAD), network.neighbours, network.centre, network.explained]


def _finish(
    setting: Setting,
    new: Dates | None,
    wanted: str,
    direct: bool,
    counted: np.ndarray,
    *tiles: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Add the neighbours' part to the plain model of what they leave."""
    if setting.joint:
        parts = [
            _finish(
                setting._replace(joint=False),
                *(new, wanted, direct, counted),
                *(tile[..., k % tile.shape[-1]].copy() for tile in tiles),
            )
            for k in range(tiles[0].shape[-1])
        ]
        return np.stack([p[0] for p in parts], -1), np.any([p[1] for p in parts], 0)
    explained, centre, gain, scale, *own = tiles
    before = gain if new is None else own.pop(0)
    sample, values = own[0], own[-len(setting.kinds) - 1]
    used = np.zeros((len(values), len(KINDS)), bool)
    some = np.flatnonzero(~(explained & direct))
    left = [each[some] for each in own]
    left[0] -= before[some]
    if new is not None:
        left[-len(setting.kinds) - 1] -= gain[some]
    fits: dict[bytes, Any] = {}

    def plain(name: str, otherwise: Any) -> np.ndarray:
        """The plain model's answer, for the members that need it."""
        found = np.broadcast_to(otherwise, values.shape).astype(float)
        if len(some):
            copies = [each.copy() for each in left]
            found[some], used[some] = explain_tile(
                setting, new, name, fits, some, counted[some], *copies
            )
        return found

    if wanted == "calendar":
        return plain(wanted, 0), used
    spread = plain("spread", 1)
    if wanted == "spread":
        return spread * scale, used
    with np.errstate(all="ignore"):
        free = plain("expected", centre[:, None]) + gain
        expected = free.clip(*_bounds(sample, sample == sample))
        if wanted == "expected":
            return expected, used
        found = plain(wanted, values - gain)
        found += ((values - expected) / scale - (values - free)) / spread
        return np.where(found == found, found, values), used
