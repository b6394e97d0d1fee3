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
#: A smaller change in log spread may come from the coming and going of neighbours.
_WIDER = np.log(1.25)
#: So may a smaller step in level, in standard errors of a value's prediction.
_HIGHER = 0.16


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
        #: The breaks in level, and in the logarithm of the spread.
        self.steps = self.spreads = Steps(np.zeros(shape[:2]), np.ones(shape[:2]))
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
            self._pass(level / 5, rough=True)
        self._pass(level)

    def _pass(self, level: float, rough: bool = False) -> None:
        sizes, means = np.empty_like(self.residuals), np.empty_like(self.coverage)

        def measure(part: slice) -> None:
            self._relate(part, rough)
            found = self._predict(part)
            residuals = self.residuals[part] = self.anomalies[part] - found[:, 0]
            means[part] = curve_means(residuals)
            if self.linked:
                sizes[part] = expected_sizes(residuals - self.offsets[part], found, self.known)

        _each(measure, self.parts)
        before = self.steps.heights
        if self.timeline.times is not None:
            means -= [self.links.passed(member, before) for member in range(len(means))]
            weights = self.coverage / self.variance
            error = np.sqrt(self.coverage.sum(1) / weights.sum(1))
            smallest = _HIGHER * error * self.links.shares.any((1, 2))
            self.steps = self._steps(means, weights, self.links, level, smallest)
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

    def shape_steps(self, level: float) -> tuple[list[Steps], np.ndarray]:
        """The breaks in the first harmonic of the residuals, and the residuals' means.

        They are sought in members without good neighbours, whose level is too unsteady to show
        such changes as solar panels make. To be called before ``finish``.
        """
        points = self.anomalies.shape[2]
        turns = 2 * np.pi * (np.arange(points) + 0.5) / points
        found = np.empty((3, *self.coverage.shape))

        def job(part: slice) -> None:
            left = self.residuals[part] - self.offsets[part]
            found[0, part] = curve_means(left)
            left -= found[0, part, :, None]
            found[1:, part] = [curve_means(left * wave(turns)) for wave in (np.cos, np.sin)]

        _each(job, self.parts)
        weights = self.coverage**2 * ~self.explained[:, None]
        return [self._steps(x, weights, self.links, level / 2, 0) for x in found[1:]], found[0]

    def finish(self, level: float) -> tuple[np.ndarray, np.ndarray]:
        """What neighbours and breaks add to the centre, and the relative spread.

        The first is in the data's units. Both take the place of what was learnt. The breaks in
        spread, at this level, are then known too.
        """
        logs = np.empty_like(self.coverage)

        def job(part: slice) -> None:
            found = self._predict(part)
            self.offsets[part] += found[:, 0]
            residuals = self.anomalies[part] - self.offsets[part]
            sizes = expected_sizes(residuals, found, self.known)
            seen = (residuals == residuals)[:, : self.known]
            usual = sizes[:, : self.known].sum((1, 2), where=seen) / seen.sum((1, 2))
            helped = self.links.shares[part].any((1, 2), keepdims=True)
            self.residuals[part] = np.where(helped, sizes / usual[:, None, None], 1)
            self.offsets[part] *= np.nan_to_num(self.unit[part])[:, None, None]
            logs[part] = log_spreads(residuals / self.residuals[part], self.known)

        _each(job, self.parts)
        if self.timeline.times is not None:
            # A neighbour's noise adds to a member's residuals, by the square of its weight.
            links = self.links._replace(shares=-np.minimum(2 * self.links.shares**2, 0.8))
            self.spreads = self._steps(logs, self.coverage, links, level, _WIDER)
            self.residuals *= np.exp(self.spreads.heights)[..., None]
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

    def _steps(
        self, values: np.ndarray, weights: np.ndarray, links: Links, level: float, smallest: Any
    ) -> Steps:
        """The steps in one number per curve. Later curves keep the regime of their time."""
        known, line = self.known, self.timeline
        assert line.times is not None
        values, weights = (
            np.nan_to_num(values[:, :known]),
            (weights * (values == values))[:, :known],
        )
        drifting = ~self.explained & line.drift
        smallest = np.broadcast_to(smallest, len(values))
        series = Series(values, weights, line.cycles, line.times, drifting, smallest)
        heights, chances = network_steps(
            series, links._replace(shares=links.shares[:, :known]), level
        )
        return Steps(heights[:, self._latest], chances)

    @property
    def _latest(self) -> np.ndarray:
        """For each curve, the last known one that is not after it."""
        times, latest = self.timeline.times, np.arange(self.anomalies.shape[1])
        later = 0 if times is None else np.searchsorted(times[: self.known], times, "right") - 1
        return np.where(latest < self.known, latest, np.maximum(later, 0))

    def _relate(self, part: slice, rough: bool) -> None:
        for member, found in enumerate(self.links.candidates[part], part.start):
            if len(found := found[found != member]):
                own = Relations.of(self.predictors, self.known, member, found, rough)
                self.relations[member], self.alone[member] = own, own.covariances[:, 0, 0].mean()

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

    with threads.one_blas_thread():  # The matrices are small.
        threads.run(quietly, items, lambda item, result: None)
