"""What is ordinary in a sample, and how far curves (problem, row, point) lie from it."""

from typing import NamedTuple

import numpy as np

from ..._kernels.robust import median_mad
from . import fences, measures, peers
from ._kernels import departures as col
from ._kernels import stretches
from .lattice import Lattice

#: Distances are taken to at most this many curves.
_PEERS = 256
#: Every point's variance has this share of the mean one added, as where all curves start from 0.
_FLOOR = 0.04
#: A centre has an amplitude if its variation is this many times its sampling variance.
_CLEAR = 15
#: How many curves the share of repeated values at all points is worth.
_POOLED = 10
_HUGE = 1e60


class Curves(NamedTuple):
    """Curves with their context taken out, and as they were observed."""

    values: np.ndarray
    raw: np.ndarray


class Judged(NamedTuple):
    """Curves as a ``Norm`` sees them."""

    #: Each curve's row among those that the norm was fitted to, or -1.
    own: np.ndarray
    #: The results of ``departures.summarise``, with the columns first.
    z: np.ndarray
    columns: np.ndarray
    #: The results of ``stretches.classify`` and ``stretches.runs``.
    codes: np.ndarray
    runs: np.ndarray
    #: The measures (problem, measure, curve) as multiples of their fences.
    ratios: np.ndarray = np.empty(0)
    score: np.ndarray = np.empty(0)


class Norm:
    """The centre, the pointwise moments, the regimes and the fences of each problem's sample.

    Its *members* are the curves with near peers. They give the moments, which unlike medians let
    a member be measured against the others alone, on the same terms as a new curve.
    """

    def __init__(self, lattice: Lattice, weights: np.ndarray) -> None:
        self.lattice, self.weights, self.offsets = lattice, weights, lattice.offsets()

    def fit(self, sample: Curves, level: float, size: np.ndarray) -> Judged:
        """Learn from curves that stand for ``size`` others, and judge each of them held out."""
        self.centre, self.low, self.high, self.pull = _middle(sample.values)
        self.unit = _unit(sample.values, self.centre)
        residuals = self._residuals(sample.values)
        key = peers.fingerprint(residuals)
        own = np.where(np.isnan(key), -1, np.arange(key.shape[1]))
        seen = np.einsum("pit,pt->pi", ~np.isnan(residuals), self.weights)
        self.coverage = _usual(seen)
        ample = (seen >= 0.499 * self.coverage) & (seen > 0)

        rows = peers.evenly(np.where(ample, key, np.nan), min(key.shape[1], _PEERS))
        self.peers = peers.Peers.of(residuals, rows, self.weights)
        squares = self.peers.squares(residuals, own)
        among = np.fmin(peers.rows_of(squares, rows), np.inf)
        self.isolation, around = peers.isolation(among), peers.surroundings(among)
        distance = peers.distance(squares + self.isolation)
        self.pad = np.fmax(0.3 * median_mad(distance)[0], 1e-3)[:, None]

        def in_regimes(x: np.ndarray) -> tuple[np.ndarray, fences.Bulk, np.ndarray]:
            usual = measures.bulk(np.where(ample[:, None], x, np.nan))
            allowance = peers.allowances(around, peers.rows_of(x.mT, rows).mT, usual)
            if allowance.any():
                x = x - peers.allowed(squares, allowance)
                usual = measures.bulk(np.where(ample[:, None], x, np.nan))
            return x, usual, allowance

        far, usual, _ = in_regimes(np.log(distance + self.pad)[:, None])
        self.member = (far <= usual.centre + np.minimum(2 * usual.scale, 1.5))[:, 0]
        spread = self._fit_moments(residuals)
        self.rest = _resting(sample.raw)
        codes = self._classify(sample.raw)
        self.costs = _costs(codes)

        found, x = self._measure(residuals, codes, own, distance)
        x, self.usual, self.allowance = in_regimes(x)
        limits = measures.limits(self.usual, spread, residuals.shape[2], level)
        counted = np.where(ample[:, None], x, np.nan)
        self.reach = fences.reach(counted, self.usual, limits, level, size[:, None, None])
        self.reach[:, 1:] *= measures.mixture((counted - self.usual.centre) / self.reach)
        return self._fenced(found, x)

    def judge(self, curves: Curves, own: np.ndarray) -> Judged:
        """Judge curves, given the row of each among those that were fitted, or -1."""
        residuals = self._residuals(curves.values)
        squares = self.peers.squares(residuals, own)
        distance = peers.distance(squares + self.isolation)
        found, x = self._measure(residuals, self._classify(curves.raw), own, distance)
        return self._fenced(found, x - peers.allowed(squares, self.allowance))

    def expected(self, values: np.ndarray, own: np.ndarray) -> np.ndarray:
        """The median of the other curves: the centre, less what a curve's own value did to it."""
        rows = np.flatnonzero((own >= 0).any(axis=0))
        found = values.take(rows, 1).clip(self.low, self.high)
        found *= -self.pull
        found += (1 - self.pull) * self.centre + self.pull * (self.low + self.high)
        np.copyto(found, self.centre, where=(own[:, rows, None] < 0) | np.isnan(found))
        if len(rows) == values.shape[1]:
            return found
        every = self.centre.repeat(values.shape[1], 1)
        every[:, rows] = found
        return every

    def in_odd_runs(self, found: Judged) -> np.ndarray:
        """Which values are part of a run beyond its fence."""
        limits = np.exp(self.usual.centre + self.reach)[:, measures.RUNS, 0] - measures.RUN
        return self._runs(found.codes, found.own, np.ascontiguousarray(limits))[1]

    def _residuals(self, values: np.ndarray) -> np.ndarray:
        residuals = values - self.centre
        residuals /= self.unit
        return residuals.clip(-_HUGE, _HUGE, out=residuals)

    def _classify(self, raw: np.ndarray) -> np.ndarray:
        codes = np.empty(raw.shape, np.uint8)
        stretches.classify(raw, self.rest, codes)
        return codes

    def _runs(self, codes: np.ndarray, own: np.ndarray, limits: np.ndarray) -> list[np.ndarray]:
        out, mask = np.zeros((*own.shape, 3, 3)), np.zeros(codes.shape, bool)
        stretches.runs(codes, own >= 0, self.costs, limits, out, mask)
        return [out, mask]

    def _fit_moments(self, residuals: np.ndarray) -> np.ndarray:
        """Keep what ``departures.summarise`` needs, and return the members' standard deviation."""
        weights = self.lattice.series_weights(self.weights)
        sums = np.zeros((3, *weights.shape))
        col.moments(residuals, self.member, self.offsets, np.empty(weights.shape[2]), sums)
        count, total, squares = sums
        mean = total / np.maximum(count, 1)
        freedom = (count - 1).clip(0) * (weights > 0)
        squares = (squares - total * mean).clip(0) * (freedom > 0)
        around = self.lattice.smooth(squares) / np.maximum(self.lattice.smooth(freedom), 1e-9)
        typical = np.maximum(squares.sum(axis=2) / np.maximum(freedom.sum(axis=2), 1), 1e-6)
        freedom += col.BORROWED
        borrowed = col.BORROWED * around + _FLOOR * typical[..., None] * freedom
        self.model = np.stack([count, mean, squares, borrowed, weights], axis=2)
        self.memory = (1 - typical[:, len(self.lattice.shape)] / (2 * typical[:, 0])).clip(0, 0.995)

        precision = freedom[:, 0] / (squares[:, 0] + borrowed[:, 0])
        trust = self.weights * precision * count[:, 0]
        pattern = np.nan_to_num(self.centre / self.unit)[:, 0] + mean[:, 0]
        pattern -= ((trust * pattern).sum(axis=1) / trust.sum(axis=1))[:, None]
        clear = (trust * pattern**2).sum(axis=1) > _CLEAR * self.weights.sum(axis=1)
        self.pattern = np.where(clear[:, None], pattern * np.sqrt(precision), 0)
        return np.sqrt(typical[:, :1])

    def _measure(
        self, residuals: np.ndarray, codes: np.ndarray, own: np.ndarray, distance: np.ndarray
    ) -> tuple[Judged, np.ndarray]:
        member = np.take_along_axis(self.member, own, 1) & (own >= 0)
        widths = np.rint(residuals.shape[2] ** np.array([0.4, 0.72])).astype(np.int64)
        z, out = np.empty(residuals.shape), np.zeros((*own.shape, col.COLUMNS))
        work = np.zeros((5, residuals.shape[2] + 1))
        learnt = self.offsets, widths, self.model, self.pattern
        col.summarise(residuals, member, *learnt, work, work[0].view(np.int64), z, out)
        columns = np.ascontiguousarray(out.transpose(2, 0, 1))
        runs = self._runs(codes, own, np.full((len(own), 3), np.inf))[0]
        x = measures.measures(
            np.log(distance + self.pad), columns, runs[:, :, 0].transpose(2, 0, 1)
        )
        return Judged(own, z, columns, codes, runs), x

    def _fenced(self, found: Judged, x: np.ndarray) -> Judged:
        seen = np.minimum(found.columns[col.SEEN] / self.coverage, 1)[:, None]
        apart = measures.steadied(x - self.usual.centre, seen, self.usual.scale, self.reach)
        apart[:, measures.GAIN] *= measures.explained(found.columns)
        score = measures.score(apart, self.usual.scale, self.reach, self.usual.curves[:, :1])
        return found._replace(ratios=apart / self.reach, score=score)


def _middle(values: np.ndarray) -> tuple[np.ndarray, ...]:
    """The pointwise median, the values on either side of it, and how far one value moves it."""
    ordered = values.mT.copy()
    ordered.sort()
    size = ordered.shape[2]
    count = np.full((len(values), 1, 1), size)
    if np.isnan(ordered[..., -1]).any():
        count = (ordered == ordered).sum(axis=2)[:, None]
    starts = np.arange(0, ordered.size, size).reshape(len(values), 1, -1)
    ranks = (count - 1) // 2, count // 2, count // 2 - 1, (count + 1) // 2
    a, b, low, high = (ordered.take(starts + rank.clip(0, size - 1)) for rank in ranks)
    return 0.5 * a + 0.5 * b, low, high, 1 - count % 2 / 2


def _unit(values: np.ndarray, centre: np.ndarray) -> np.ndarray:
    """A typical departure from the centre, which is never 0."""
    apart = values - centre
    apart = np.fmax(np.abs(apart, out=apart), 0, out=apart).mean(axis=2)
    unit = np.nan_to_num(median_mad(np.where(apart > 0, apart, np.nan))[0], nan=1)
    return np.fmax(unit[:, None, None], 1e-12 * np.fmax.reduce(abs(centre), 2, keepdims=True))


def _usual(seen: np.ndarray) -> np.ndarray:
    """How much is seen of the curve that a typical observation belongs to."""
    ordered = np.sort(seen)
    running = ordered.cumsum(axis=-1)
    at = (running < 0.4999 * running[..., -1:]).sum(axis=-1, keepdims=True)
    return np.take_along_axis(ordered, np.minimum(at, seen.shape[-1] - fences.LEAST), -1)


def _resting(raw: np.ndarray) -> np.ndarray:
    """The value at which many runs are, such as 0 for rain; NaN if there is none."""
    rest, starts = np.full(len(raw), np.nan), raw[..., 1:] == raw[..., :-1]
    starts[..., 1:] &= ~starts[..., :-1]
    for p in np.flatnonzero(starts.any(axis=(1, 2))):
        values, runs = np.unique(raw[p, :, 1:][starts[p]], return_counts=True)
        if runs.max() >= max(runs.sum() / 5, 3) and (runs == runs.max()).sum() == 1:
            rest[p] = values[runs.argmax()]
    return rest


def _costs(codes: np.ndarray) -> np.ndarray:
    """Minus the log of each code's share at each point, for new curves and for the sample's own."""
    counts = [(codes == code).sum(axis=1, dtype=np.int16) for code in range(stretches.UNSEEN)]
    m, some = sum(counts)[:, None], np.stack(counts[:3], axis=1).astype(float)  # type: ignore[index]
    overall = some.sum(axis=2, keepdims=True) / np.maximum(m.sum(axis=2, keepdims=True), 1)
    prior = _POOLED * (overall + measures.RAREST)
    shares = [((some - own).clip(0) + prior) / (m - own + _POOLED) for own in (0, 1)]
    return -np.log(np.stack(shares, axis=1).clip(measures.RAREST, 1))
