"""The passes that learn a network, on bare arrays (member, curve, point).

A member's faults and breaks show in the residuals of those that it explains. So each pass takes
the breaks and the suspect values that it finds out of the predictors of the next.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from ..._engine import threads
from ..robust import curve_means
from .anomalies import standardised
from .breaks import Links, Series, Steps, network_steps
from .candidates import CANDIDATES, Sketch
from .relations import Relations
from .residuals import expected_sizes, log_spreads, regime_offsets, suspects

#: Values in one job.
_JOB = 1 << 18
#: Neighbours explain much of a member if they leave less than this share of its variance.
_LEFT = 0.6


class Timeline(NamedTuple):
    """When the curves were. The first ``known`` are in order of time, and are learnt from."""

    known: int
    #: None if the curves have no order, and so no breaks.
    times: np.ndarray | None
    #: Columns (column, known curve) that may move a curve's level, and whether time may.
    cycles: np.ndarray
    drift: bool


class Network:
    """Members' anomalies, in units of their own, and what has been learnt about them.

    ``read`` gives a fresh float64 copy of a slice of the members. Unless ``linked``, they are
    independent.
    """

    def __init__(
        self,
        read: Callable[[slice], np.ndarray],
        shape: tuple[int, ...],
        timeline: Timeline,
        linked: bool,
    ) -> None:
        members, curves, points = shape
        self.timeline, self.linked, self.known = timeline, linked, timeline.known
        step = max(_JOB // (curves * points), 1)
        self.parts = [slice(k, min(k + step, members)) for k in range(0, members, step)]
        self.anomalies, self.predictors, self.residuals = (
            np.empty(shape, np.float32) for _ in range(3)
        )
        self.centre, self.unit = np.empty((members, points)), np.empty(members)
        self.wild, self.suspect = np.empty(shape, bool), np.ones(shape, bool)
        self.steps = Steps(np.zeros(shape[:2]), np.ones(shape[:2]))
        self.offsets = np.zeros(shape, np.float32)
        self.relations: dict[int, Relations] = {}
        width = CANDIDATES * linked
        self.links = Links(
            np.repeat(np.arange(members)[:, None], width, 1),
            np.zeros((members, curves, width), np.float32),
        )
        #: The mean variance of each curve's prediction, and the share of its points that it has.
        self.variance, self.coverage = np.ones((2, members, curves))
        #: Each member's variance without neighbours.
        self.alone = np.ones(members)

        def prepare(part: slice) -> None:
            found = standardised(read(part), self.known)
            self.anomalies[part], self.wild[part], self.centre[part], self.unit[part] = found
            self.predictors[part] = np.where(self.wild[part], np.nan, self.anomalies[part])
            self.coverage[part] = (found[0] == found[0]).mean(-1)

        _each(prepare, self.parts)
        if linked:
            sketch = Sketch.of(self.predictors, self.known)

            def look(district: tuple[np.ndarray, np.ndarray]) -> None:
                for member, found in zip(district[0], sketch.candidates(*district), strict=True):
                    self.links.candidates[member, : len(found)] = found

            _each(look, sketch.districts())

    def learn(self, level: float) -> None:
        """Find the relations, the breaks in level and the suspect values."""
        if self.linked:
            self._pass(level / 5)
        self._pass(level)

    def _pass(self, level: float) -> None:
        sizes = np.empty_like(self.residuals)

        def measure(part: slice) -> None:
            self._relate(part)
            found = self._predict(part)
            residuals = self.residuals[part] = self.anomalies[part] - found[:, 0]
            if self.linked:
                sizes[part] = expected_sizes(residuals - self.offsets[part], found, self.known)

        _each(measure, self.parts)
        before = self.steps.heights
        if self.timeline.times is not None:
            means, coverage = self._per_curve(lambda part: curve_means(self.residuals[part]))
            self.steps = self._steps(means, before, coverage / self.variance, level)
        moved, latest = self.steps.heights - before, self._latest

        def clean(part: slice) -> None:
            residuals = self.residuals[part]
            for member, own in enumerate(residuals, part.start):
                own += self.links.passed(member, moved)[:, None]
                regimes = (self.steps.chances[member] < 1).cumsum()[latest]
                broken = regimes.any()
                self.offsets[member] = regime_offsets(own, regimes, self.known) if broken else 0
            if self.linked:
                scores = (residuals - self.offsets[part]) / sizes[part]
                self.suspect[part] &= suspects(scores, self.known)
                even = self.anomalies[part] - self.offsets[part]
                self.predictors[part] = np.where(self.suspect[part] | self.wild[part], np.nan, even)

        _each(clean, self.parts)

    def spread_steps(self, level: float) -> Steps:
        """The breaks in the logarithm of the spread, once those in level are learnt."""
        logs, coverage = self._per_curve(
            lambda part: log_spreads(self.anomalies[part] - self.offsets[part])
        )
        logs -= ((logs * coverage).sum(1) / coverage.sum(1).clip(1e-9))[:, None] * (coverage > 0)
        # The neighbours' spreads are those of whole curves, which a fragment's says little about.
        return self._steps(logs, logs, coverage**2, level)

    def finish(self) -> tuple[np.ndarray, np.ndarray]:
        """What neighbours and breaks add to the centre, and the relative spread.

        The first is in the data's units. Both take the place of what was learnt.
        """

        def job(part: slice) -> None:
            found = self._predict(part)
            self.offsets[part] += found[:, 0]
            residuals = self.anomalies[part] - self.offsets[part]
            sizes = expected_sizes(residuals, found, self.known)
            seen = (residuals == residuals)[:, : self.known]
            usual = sizes[:, : self.known].sum((1, 2), where=seen) / seen.sum((1, 2))
            helped = self.links.shares[part].any((1, 2))[:, None, None]
            self.residuals[part] = np.where(helped, sizes / usual[:, None, None], 1)
            self.offsets[part] *= np.nan_to_num(self.unit[part])[:, None, None]

        _each(job, self.parts)
        return self.offsets, self.residuals

    @property
    def neighbours(self) -> np.ndarray:
        """How many members have a part in each curve's prediction."""
        return (self.links.shares != 0).sum(-1)

    @property
    def explained(self) -> np.ndarray:
        """Whether neighbours explain much of a member. They then share its trend, too."""
        seen = self.coverage[:, : self.known] > 0
        left = (self.variance[:, : self.known] * seen).sum(1) / seen.sum(1).clip(1)
        return (left < _LEFT * self.alone) & self.links.shares.any((1, 2))

    def _per_curve(self, measure: Callable[[slice], np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
        """A number for each curve, or 0, and the share of its points that it stands on."""
        found = np.empty_like(self.coverage)
        _each(lambda part: np.copyto(found[part], measure(part)), self.parts)
        return np.nan_to_num(found), self.coverage * (found == found)

    def _steps(
        self, values: np.ndarray, others: np.ndarray, weights: np.ndarray, level: float
    ) -> Steps:
        """The steps in ``values``, less what the neighbours pass on of ``others``."""
        known, line = self.known, self.timeline
        assert line.times is not None
        left = np.array([own - self.links.passed(k, others) for k, own in enumerate(values)])
        drifting = ~self.explained & line.drift
        series = Series(left[:, :known], weights[:, :known], line.cycles, line.times, drifting)
        links = self.links._replace(shares=self.links.shares[:, :known])
        heights, chances = network_steps(series, links, level)
        return Steps(heights[:, self._latest], chances)

    @property
    def _latest(self) -> np.ndarray:
        """For each curve, the last known one that is not after it."""
        times, latest = self.timeline.times, np.arange(self.anomalies.shape[1])
        later = 0 if times is None else np.searchsorted(times[: self.known], times, "right") - 1
        return np.where(latest < self.known, latest, np.maximum(later, 0))

    def _relate(self, part: slice) -> None:
        for member, found in enumerate(self.links.candidates[part], part.start):
            if len(found := found[found != member]):
                self.relations[member] = Relations.of(self.predictors, self.known, member, found)
                self.alone[member] = self.relations[member].covariances[:, 0, 0].mean()

    def _predict(self, part: slice) -> np.ndarray:
        found = np.zeros((part.stop - part.start, 3, *self.anomalies.shape[1:]), np.float32)
        found[:, 1] = 1
        for member, own in enumerate(found, part.start):
            if member in self.relations:
                self.links.shares[member] = self.relations[member].predict(self.predictors, own)
        self.variance[part] = np.square(found[:, 1]).mean(-1)
        return found


def _each(job: Callable[[Any], None], items: Sequence[Any]) -> None:
    def quietly(item: Any) -> None:
        with np.errstate(all="ignore"):
            job(item)

    threads.run(quietly, items, lambda item, result: None)
