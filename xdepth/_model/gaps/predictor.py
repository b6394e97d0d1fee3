"""Predict the gaps of curves (curve, value) that are centred and of about unit size.

The Gaussian prediction is corrected by the errors that it makes, in the same gap, on the most
similar curves and on those next in time.
"""

from typing import NamedTuple

import numpy as np

from . import process as processes
from .batches import Batch
from .precision import Grid
from .process import Process
from .trials import SHORT, WHOLE, Trials, kind_of

#: Local fits: on how many similar curves, and how much their covariance adds to the sample's.
_LOCAL = (4, 1.0), (12, 3.0), (24, 3.0)
_NEAREST, FITS = _LOCAL[-1][0], len(_LOCAL) + 1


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


class Predictor(NamedTuple):
    """A process, and the corrections that it can be given."""

    grid: Grid
    process: Process
    #: The inner products of its curves.
    gram: np.ndarray
    #: What turns weights, and weighted values, into squared distances to them less a constant.
    table: np.ndarray
    #: The gaps of the process's curves, and the short trials in them.
    gaps: np.ndarray
    trials: Trials
    lengths: np.ndarray

    @classmethod
    def fit(cls, values: np.ndarray, grid: Grid) -> "Predictor":
        gaps = values != values
        count = int(np.clip(1e5 / values.shape[1], 16, np.clip(4 * len(values), 16, 300)))
        trials = Trials.of(~gaps, grid, count, list(range(SHORT)))
        process = processes.fit(values, grid, trials)
        gram = process.curves @ process.pulls.T
        curves = process.curves.clip(-1e15, 1e15).astype(np.float32)
        table = np.hstack([curves**2, -2 * curves]).T
        return cls(grid, process, gram, table, gaps, trials, trials.lengths(grid))

    def kinds(self, curves: Curves, rows: np.ndarray) -> np.ndarray:
        """The kind of trial that is most like each of these rows' gaps."""
        found = kind_of(self.grid.runs(curves.gaps[rows]), self.lengths)
        return np.where(curves.empty[rows], WHOLE, found)

    def completed(self, values: np.ndarray, members: np.ndarray) -> np.ndarray:
        """Curves less the mean, with the Gaussian prediction in their gaps."""
        process, gaps = self.process, values != values
        curves = np.where(gaps, 0, values - process.mean)
        gaps &= ~gaps.all(1, keepdims=True)
        pulls = process.precision.times(curves)
        for batch in Batch.split(gaps):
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
            usual = self.completed(usual, np.full(len(usual), -1))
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

    def _errors(
        self, batch: Batch, values: np.ndarray, inside: np.ndarray, theirs: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The errors in each gap, and the inner products outside it, of several curves.

        These are ``values`` (gap, curve, value), whose pulls are ``inside`` the gap, and then the
        process's curves ``theirs``. The last of those is the member to leave out, or -1.
        """
        process, count = self.process, values.shape[1]
        inside = np.hstack([inside, batch.take(process.pulls, theirs)])
        errors = process.precision.solve_each(batch, inside)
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

    def corrections(
        self, curves: Curves, rows: np.ndarray, gaps: np.ndarray, batch: Batch
    ) -> np.ndarray:
        """The corrections and then the error, as (gap, that, point)."""
        process, gaps, links = self.process, gaps[batch.rows], curves.links[rows]
        near = self._nearest(curves.values[rows], gaps, curves.members[rows])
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
        usual = doubt.sum(2, keepdims=True) / batch.sizes[:, None, None]
        plain *= np.sqrt(np.minimum(4 * doubt / (usual + 1e-300), 1))
        guides = errors[:, 1:first] * curves.usable(rows, gaps)[..., None]
        return np.hstack([local, plain, guides, errors[:, :1]])

    def _nearest(self, curves: np.ndarray, gaps: np.ndarray, members: np.ndarray) -> np.ndarray:
        """The sample's most similar curves outside the gaps, the nearest first."""
        count, weights = min(_NEAREST, len(self.gram) - 1), self.grid.relevance(gaps)
        apart = np.hstack([weights, curves * weights], dtype=np.float32) @ self.table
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
