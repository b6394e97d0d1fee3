"""Predict the gaps of curves (curve, value) that are centred and of about unit size.

The Gaussian prediction is corrected by the errors that it makes, in the same gap, on the most
similar curves and on those next in time. Hidden values decide how much each correction counts.
"""

from typing import NamedTuple

import numpy as np
from scipy.optimize import nnls

from ..._compile.interrupt import checkpoint
from ..._engine import threads
from . import process as processes
from .precision import Grid
from .process import Process, bounded
from .trials import SHARES, Trials, kind_of

#: Local fits: on how many similar curves, and how much their covariance adds to the sample's.
_LOCAL = (4, 1.0), (12, 3.0), (24, 3.0)
_NEAREST, _FITS = _LOCAL[-1][0], len(_LOCAL) + 1
#: The values of the curves that are predicted at once.
_BATCH = 40_000


class Curves(NamedTuple):
    """Curves less the mean, with any values in their gaps. Pulls are times the precision."""

    values: np.ndarray
    pulls: np.ndarray
    gaps: np.ndarray
    #: Which curve of the process each one is, or -1, and whether it has no values of its own.
    members: np.ndarray
    empty: np.ndarray
    #: Guides are curves whose errors may be like a curve's own: what the calendar expects of it,
    #: then what that leaves of the curves next in time. These are their rows (curve, guide), or -1.
    links: np.ndarray
    guides: np.ndarray
    guide_pulls: np.ndarray
    guide_gaps: np.ndarray

    def usable(self, rows: np.ndarray, gaps: np.ndarray) -> np.ndarray:
        """Which guides of these rows have most of their gaps."""
        links = self.links[rows]
        lacking = (self.guide_gaps[links] & gaps[:, None]).sum(-1)
        return usable(links, lacking / gaps.sum(1, keepdims=True).clip(1))


def usable(links: np.ndarray, lacking: np.ndarray) -> np.ndarray:
    """Whether guides that lack this share of a gap count."""
    return (links >= 0) & (lacking < 0.5)


class _Batch(NamedTuple):
    """Some curves' gaps, as lists of points that are padded to one length."""

    rows: np.ndarray
    points: np.ndarray
    real: np.ndarray

    @classmethod
    def split(cls, gaps: np.ndarray) -> list["_Batch"]:
        """The curves that have gaps, those of like size together."""
        sizes, step = gaps.sum(1), int(np.clip(_BATCH // gaps.shape[1], 1, 256))
        order, found = np.argsort(sizes, kind="stable")[(sizes == 0).sum() :], []
        for start in range(0, len(order), step):
            rows = order[start : start + step]
            real = np.arange(sizes[rows[-1]]) < sizes[rows, None]
            points = np.zeros(real.shape, int)
            points[real] = gaps[rows].nonzero()[1]
            found.append(cls(rows, points, real))
        return found

    def take(self, table: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """The table's ``rows`` (curve, row) in each curve's gap."""
        flat = (rows % len(table) * table.shape[1])[..., None] + self.points[:, None]
        return table.ravel().take(flat) * self.real[:, None]

    def add(self, table: np.ndarray, values: np.ndarray) -> None:
        table[self.rows.repeat(self.real.sum(1)), self.points[self.real]] += values[self.real]


class Predictor(NamedTuple):
    """A process, and how to correct it."""

    grid: Grid
    process: Process
    #: The inner products of its curves.
    gram: np.ndarray
    #: The gaps of the process's curves.
    gaps: np.ndarray
    #: For each kind of trial, its length, and the products of the corrections and the error.
    lengths: np.ndarray
    moments: np.ndarray
    #: Whether the first guide is what the calendar expects.
    dated: bool

    @classmethod
    def fit(cls, values: np.ndarray, grid: Grid, dated: bool) -> tuple["Predictor", Trials]:
        """The Gaussian part, and the trials for ``corrected``."""
        gaps = values != values
        count = int(np.clip(3e5 / values.shape[1], 48, min(max(12 * len(values), 48), 900)))
        trials = Trials.of(~gaps, grid, count)
        process = processes.fit(values, grid, trials)
        gram = process.curves @ process.pulls.T
        return cls(grid, process, gram, gaps, trials.lengths, np.empty(0), dated), trials

    def corrected(self, sample: Curves, trials: Trials) -> "Predictor":
        """With the moments. The ``sample`` starts with the process's curves."""
        gaps = sample.gaps[trials.rows] | trials.hidden
        found = np.zeros((len(gaps), *[_FITS + sample.links.shape[1] + 1] * 2))
        table = self._table()
        for batch in _Batch.split(gaps):
            both = self._corrections(sample, trials.rows[batch.rows], gaps, batch, table)[0]
            both *= batch.take(trials.hidden, batch.rows[:, None])
            found[batch.rows] = both @ both.swapaxes(1, 2)
        moments = np.empty((len(SHARES), *found.shape[1:]))
        for kind in range(len(SHARES)):
            own, rows = found[trials.kinds == kind], trials.rows[trials.kinds == kind]
            sizes = np.einsum("nkk->n", own)
            weights = np.sqrt(bounded(sizes)) * self.process.weights[rows]
            moments[kind] = np.tensordot(weights, own, 1)
            # The fewer the curves, the nearer to 0 the corrections stay.
            moments[kind] *= 1 + np.eye(own.shape[1]) * (0.01 + 2 / len(set(rows)))
        return self._replace(moments=moments)

    def shares(self, kind: int, usable: np.ndarray, empty: bool, local: bool) -> np.ndarray:
        """How much of each correction is taken: stacked regression (Breiman 1996)."""
        on = np.r_[[local and not empty] * _FITS, usable, True] & (
            self.moments[kind].diagonal() > 1e-12
        )
        shares = np.zeros(len(on))
        if on[-1] and on[:-1].any():
            root = np.linalg.cholesky(self.moments[kind][on][:, on]).T
            shares[on] = *nnls(root[:, :-1], root[:, -1])[0], 0
        if empty and self.dated:
            shares[_FITS] = 1
        return shares[:-1]

    def completed(self, values: np.ndarray, members: np.ndarray) -> np.ndarray:
        """Curves less the mean, with the Gaussian prediction in their gaps."""
        process, gaps = self.process, values != values
        curves = np.where(gaps, 0, values - process.mean)
        pulls = process.precision.times(curves)
        for batch in _Batch.split(gaps):
            rows = batch.rows[:, None]
            errors = self._errors(batch, curves[rows], batch.take(pulls, rows), members[rows])[0]
            batch.add(curves, -errors[:, 0])
        return curves

    def linked(
        self,
        values: np.ndarray,
        usual: np.ndarray | None,
        gaps: np.ndarray,
        members: np.ndarray,
        empty: np.ndarray,
        adjacent: np.ndarray,
    ) -> Curves:
        """Completed curves with their guides. ``usual`` is what the calendar expects."""
        process = self.process
        pulls, links = process.precision.times(values), adjacent
        guides, pulled, lacking = values, pulls, gaps
        if usual is not None:
            usual = np.nan_to_num(usual - process.mean)
            usual_pulls = process.precision.times(usual)
            guides, pulled = values - usual, pulls - usual_pulls
        if adjacent.size:
            # A curve far beyond those of the sample is no guide to the next.
            sizes = np.vecdot(guides, np.stack([guides, pulled]))
            known = np.vecdot(process.curves, np.stack([process.curves, process.pulls]))
            far = 4 * np.quantile(known, 0.9, 1, method="lower", keepdims=True)
            weights = 1 / np.fmax(np.fmax(*sizes / far), 1)[:, None]
            guides, pulled = guides * weights, pulled * weights
        if usual is not None:
            links = np.c_[len(values) + np.arange(len(values)), adjacent]
            guides, pulled = np.vstack([guides, usual]), np.vstack([pulled, usual_pulls])
            lacking = np.vstack([gaps, np.zeros_like(gaps)])
        return Curves(values, pulls, gaps, members, empty, links, guides, pulled, lacking)

    def predict(self, curves: Curves, rows: np.ndarray) -> np.ndarray:
        """These rows with the corrected prediction in their gaps."""
        filled, gaps = curves.values[rows] + self.process.mean, curves.gaps[rows]
        kinds, table, known = kind_of(self.grid.runs(gaps), self.lengths), self._table(), {}

        def change(batch: _Batch) -> np.ndarray:
            found, guided = self._corrections(curves, rows[batch.rows], gaps, batch, table)
            shares = np.full(found.shape[:2], -1.0)
            for k, row in enumerate(batch.rows):
                key = kinds[row], guided[k].tobytes(), curves.empty[rows[row]]
                if key not in known:
                    known[key] = self.shares(key[0], guided[k], key[2], True)
                shares[k, :-1] = known[key]
            return (shares[:, None] @ found)[:, 0]

        threads.run(change, _Batch.split(gaps), lambda batch, found: batch.add(filled, found))
        return filled

    def _errors(
        self, batch: _Batch, values: np.ndarray, inside: np.ndarray, theirs: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The errors in each gap, and the inner products outside it, of several curves.

        These are ``values`` (gap, curve, value), whose pulls are ``inside`` the gap, and then the
        process's curves ``theirs``. The last of those is the member to leave out, or -1.
        """
        process, count = self.process, values.shape[1]
        inside = np.hstack([inside, batch.take(process.pulls, theirs)])
        errors = np.zeros_like(inside)
        for k, size in enumerate(batch.real.sum(1)):
            checkpoint()
            errors[k, :, :size] = process.precision.solve(
                batch.points[k, :size], inside[k, :, :size]
            )
        products = np.hstack([
            values @ process.pulls[theirs].swapaxes(1, 2),
            self.gram[theirs[..., None], theirs[:, None]],
        ])  # fmt: skip
        products -= errors @ inside[:, count:].swapaxes(1, 2)
        if theirs[:, -1].max() >= 0:
            factor, offset = process.gains(theirs[:, -1], products[:, -1, -1])
            gain = factor[:, None, None] * products[..., -1:]
            errors += (gain + offset[:, None, None]) * errors[:, -1:]
            products += gain * products[:, -1:]
        return errors[:, :-1], products[:, :-1, :-1]

    def _corrections(
        self, curves: Curves, rows: np.ndarray, gaps: np.ndarray, batch: _Batch, table: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The corrections and then the error (gap, that, point), and which guides are usable."""
        process, gaps, links = self.process, gaps[batch.rows], curves.links[rows]
        near = self._nearest(curves.values[rows], gaps, curves.members[rows], table)
        errors, products = self._errors(
            batch,
            np.hstack([curves.values[rows, None], curves.guides[links]]),
            np.hstack(
                [batch.take(curves.pulls, rows[:, None]), batch.take(curves.guide_pulls, links)]
            ),
            np.c_[near, curves.members[rows]],
        )
        first, weights = 1 + links.shape[1], process.weights[near]
        local = _local(products[:, first:], products[:, 0], weights) @ errors[:, first:]
        # The plain mean of the nearest, for shapes that no covariance continues.
        few = weights[:, None, : _LOCAL[0][0]]
        plain = few @ batch.take(process.curves, near[:, : _LOCAL[0][0]]) / few.sum(2)[..., None]
        plain += errors[:, :1] - batch.take(curves.values, rows[:, None])
        # It fades out where the covariance leaves little doubt, so that it makes no jump.
        doubt = (errors[:, first:] ** 2).sum(1, keepdims=True)
        usual = doubt.sum(2, keepdims=True) / batch.real.sum(1)[:, None, None]
        plain *= np.sqrt(np.minimum(4 * doubt / (usual + 1e-300), 1))
        guided = curves.usable(rows, gaps)
        guides = errors[:, 1:first] * guided[..., None]
        return np.hstack([local, plain, guides, errors[:, :1]]), guided

    def _table(self) -> np.ndarray:
        """What turns weights, and weighted values, into squared distances less a constant."""
        sample = self.process.curves.clip(-1e15, 1e15).astype(np.float32)
        return np.hstack([sample**2, -2 * sample]).T

    def _nearest(
        self, curves: np.ndarray, gaps: np.ndarray, members: np.ndarray, table: np.ndarray
    ) -> np.ndarray:
        """The sample's most similar curves outside the gaps, the nearest first."""
        count, weights = min(_NEAREST, table.shape[1] - 1), self.grid.relevance(gaps)
        apart = np.hstack([weights, curves * weights], dtype=np.float32) @ table
        apart[members >= 0, members[members >= 0]] = np.inf
        found = np.argpartition(apart, count - 1)[:, :count]
        return np.take_along_axis(found, np.take_along_axis(apart, found, 1).argsort(), 1)


def _local(products: np.ndarray, own: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """For each local fit, the amounts of the similar curves that make up a curve. They add to 1."""
    amounts = np.zeros((len(own), len(_LOCAL), own.shape[1]))
    sides = np.stack([own, np.ones_like(own)], -1)
    for k, (count, strength) in enumerate(_LOCAL):
        weight, system = weights[:, :count], products[:, :count, :count].copy()
        diagonal = np.einsum("nkk->nk", system)
        diagonal += 1e-9 * diagonal + weight.sum(1, keepdims=True) / (strength * weight)
        free, unit = np.moveaxis(np.linalg.solve(system, sides[:, :count]), -1, 0)
        amounts[:, k, :count] = free + unit * ((1 - free.sum(1)) / unit.sum(1))[:, None]
    return amounts
