"""Fill one problem's residuals (curve, point, part), in any units and any order of curves."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from .blend import Blend
from .climatology import Climatology
from .errors import Calibration
from .precision import Grid
from .predictor import Curves, Predictor
from .process import bounded
from .sequence import Sequence, Support

#: The process is fitted to at most so many curves, or values.
_CURVES, _VALUES = 2000, 4e5


class Filler:
    """What a sample says about gaps. ``places`` (point, axis) are in order."""

    def __init__(
        self,
        values: np.ndarray,
        usual: np.ndarray | None,
        days: np.ndarray,
        places: np.ndarray,
        local: bool,
    ) -> None:
        seen = values == values
        self.known = seen.any(0)
        self.points = np.flatnonzero(self.known.any(1))
        rows = np.flatnonzero(seen.any((1, 2)))
        values, places = values[np.ix_(rows, self.points)], places[self.points]
        most = int(np.clip(_VALUES / values[0].size, 200, _CURVES))
        self.centre, self.unit = _centre_and_unit(values)
        values = (values - self.centre) / self.unit
        usual = None if usual is None else self._scaled(usual[rows])
        if usual is not None:
            self._support = Support.of(values == values, days[rows])
        self.sequence = Sequence.of(
            values if usual is None else values - usual,
            days[rows],
            places.shape[1] == 1 < len(places),
        )

        # An order that follows from the values, the fuller curves first if not all are taken.
        key = np.nan_to_num(values).reshape(len(rows), -1) @ np.cos(np.arange(values[0].size) ** 2)
        order = np.argsort(abs(key).round(9) * 1e3 % 1, kind="stable")
        if len(rows) > most:
            coverage = seen.mean((1, 2))[rows[order]]
            order = order[np.argsort(coverage < 0.5 * np.median(coverage), kind="stable")]
        self.rows, self.values, self.days = rows[order], values[order], days[rows[order]]
        self.usual = None if usual is None else usual[order]
        self.members = np.full(len(seen) + 1, -1)
        self.members[self.rows[:most]] = np.arange(len(rows))[:most]

        if margin := self.sequence.margin:
            steps = np.median(np.diff(places[:, 0])) * np.arange(1, margin + 1)[:, None]
            places = np.vstack([places[0] - steps[::-1], places, places[-1] + steps])
        flat = self._flat(self.values, self.days)
        grid, members = Grid.of(places, values.shape[2]), self.members[self.rows]
        self.predictor = Predictor.fit(flat[:most], grid)
        self._climatology = Climatology.of(self.predictor, self.centre / self.unit, margin)
        # Only guides and members need more in their gaps than just any value.
        completed = np.nan_to_num(flat - self.predictor.process.mean)
        some = slice(None if self.sequence.lags else most)
        completed[some] = self.predictor.completed(flat[some], members[some])
        self.sample = self._linked(completed, flat, self.usual, self.days, members)
        self.blend = Blend(self.predictor, self.sample, self.wanted(), local)

    @cached_property
    def calibration(self) -> Calibration:
        return Calibration.of(self.blend, self._climatology is not None)

    def targets(
        self,
        values: np.ndarray,
        usual: np.ndarray | None,
        days: np.ndarray,
        twins: np.ndarray | None,
    ) -> "Targets":
        """The sample's own curves, or others and which of the sample's they are, or -1."""
        rows, seen = np.arange(len(values)), (values == values).any((1, 2))
        if twins is None:
            if seen.all():
                return Targets(self.sample, self.rows)
            rows, old, named = rows[~seen], np.arange(len(self.rows)), self.rows
            members = np.full(len(rows), -1)
        else:
            lags = (*self.sequence.lags, *((-1, 1) if self.sequence.margin else ()))
            old = np.setdiff1d(self.sequence.find(days, self.days, lags), [-1])
            old = old[~np.isin(self.days[old], days[seen])]
            named, members = np.full(len(old), -1), self.members[twins]
        days = np.r_[self.days[old], days[rows]]
        flat = self._flat(np.vstack([self.values[old], self._scaled(values[rows])]), days)
        if usual is not None and self.usual is not None:
            usual = np.vstack([self.usual[old], self._scaled(usual[rows])])
        completed = self.predictor.completed(flat[len(old) :], members)
        completed = np.vstack([self.sample.values[old], completed])
        members = np.r_[self.sample.members[old], members]
        return Targets(self._linked(completed, flat, usual, days, members), np.r_[named, rows])

    def _scaled(self, values: np.ndarray) -> np.ndarray:
        return (values[:, self.points] - self.centre) / self.unit

    def _flat(self, values: np.ndarray, days: np.ndarray) -> np.ndarray:
        return self.sequence.extended(values, days).reshape(len(days), -1)

    def _linked(
        self,
        completed: np.ndarray,
        flat: np.ndarray,
        usual: np.ndarray | None,
        days: np.ndarray,
        members: np.ndarray,
    ) -> Curves:
        gaps = flat != flat
        empty = (gaps | ~self.wanted()).all(1)
        adjacent = self.sequence.find(days, np.where(empty, np.nan, days), self.sequence.lags)
        if usual is not None:
            usual = self._flat(np.where(self._support.at(days), usual, np.nan), days)
        if self._climatology is not None:
            usual = self._climatology.guides(usual, members)
        return self.predictor.linked(completed, usual, gaps, members, empty, adjacent)

    def wanted(self) -> np.ndarray:
        """Which values of a curve with margins are its own, and known to the sample."""
        return np.pad(self.known[self.points], [(self.sequence.margin,) * 2, (0, 0)]).ravel()

    def restored(self, flat: np.ndarray) -> np.ndarray:
        """Curves with margins (..., value), as (..., point, part) in their units."""
        margin, lead = self.sequence.margin, flat.shape[:-1]
        found = flat.reshape(*lead, len(self.points) + 2 * margin, self.known.shape[1])
        found = found[..., margin : -margin or None, :]
        found *= self.unit
        found += self.centre
        if not self.known.all():
            inner, found = found, np.full((*lead, *self.known.shape), np.nan)
            found[..., self.points, :] = np.where(self.known[self.points], inner, np.nan)
        return found


class Targets(NamedTuple):
    """Completed curves, and the row of the input that each one is, or -1."""

    curves: Curves
    rows: np.ndarray


def _centre_and_unit(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A mean at each point and a spread for each part, to which far curves add little."""
    seen = values == values
    ordered = np.sort(values.T)
    count = seen.sum(0).T[..., None]
    pair = np.take_along_axis(ordered, np.dstack([(count - 1) // 2, count // 2]), -1)
    middle = np.nan_to_num(pair.mean(-1).T)
    apart = np.where(seen, values - middle, 0)
    centre, unit = middle.copy(), np.ones(values.shape[2])
    for part, (own, has) in enumerate(zip(apart.T, seen.T, strict=True)):
        rows, top = has.any(0), abs(own).max()
        if top > 0:
            own, has = own[:, rows] / top, has[:, rows]
            squares = np.einsum("tn,tn->n", own, own) / has.sum(0)
            weights = bounded(squares)
            centre[:, part] += top * (own @ weights) / np.maximum(has @ weights, 1e-300)
            unit[part] = top * np.sqrt(weights @ squares / weights.sum())
    return centre, unit
