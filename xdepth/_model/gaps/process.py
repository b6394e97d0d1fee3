"""The mean and covariance of gappy curves (curve, value), by a robust EM algorithm.

The sample's covariance is shrunk towards a stationary one, as far as predicts hidden values best.
Each curve enters it as one term, so that leaving the curve out has a closed form.
"""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy import sparse

from ..._compile.interrupt import checkpoint
from .precision import Dense, Grid, Markov
from .trials import SHARES, Trials, kind_of

#: Curves with more values get no covariance matrix, and this many of them make its low-rank part.
DENSE, _RANK = 800, 64
#: The shares of the stationary covariance that are tried.
_SHRINKAGE = 1e-4, 1e-3, 0.006, 0.03, 0.1, 0.25, 0.5, 0.75, 0.93
#: A curve's weight falls once its squared size is this many times the median.
_FAR = 4.0


class Process(NamedTuple):
    """A Gaussian process, and the completed sample that it was fitted to."""

    mean: np.ndarray
    precision: Dense | Markov
    #: The curves less the mean, and those times the precision.
    curves: np.ndarray
    pulls: np.ndarray
    #: The factor on each curve's own term in the covariance.
    terms: np.ndarray
    #: Without a curve, the mean moves away from it by this share of their difference.
    shifts: np.ndarray
    weights: np.ndarray

    def gains(self, members: np.ndarray, norms: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """What leaving out each member, unless it is -1, does (Sherman and Morrison 1950).

        Take inner products outside a gap; ``norms`` are the members' own. A curve's error there
        grows by the member's, times ``factor * product + offset``.
        """
        terms, shifts = (each[members] * (members >= 0) for each in (self.terms, self.shifts))
        factor = terms / np.maximum(1 - terms * norms, 1e-12)
        return factor, shifts * (1 + factor * norms)

    def own_errors(self, rows: np.ndarray, gaps: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each member's held-out errors in its gaps, and its squared Mahalanobis norm outside."""
        errors, pulls = np.zeros(gaps.shape), self.pulls[rows]
        for k in np.flatnonzero(gaps.any(1)):
            checkpoint()
            gap = gaps[k].nonzero()[0]
            errors[k, gap] = self.precision.solve(gap, pulls[k, gap][None])
        norms = np.einsum("nt,nt->n", self.curves[rows] - errors, pulls).clip(0)
        factor, offset = self.gains(rows, norms)
        gain = 1 + factor * norms + offset
        return errors * gain[:, None], norms * gain * (1 + self.shifts[rows])


def bounded(squares: np.ndarray) -> np.ndarray:
    """Weights under which a far curve counts no more than a fairly large one, and then less."""
    usual = max(_FAR * np.median(squares), np.quantile(squares, 0.8, method="lower"))
    ratio = np.maximum(squares / usual, 1) if usual > 0 else np.ones_like(squares)
    return 1 / (ratio * (1 + (ratio - 1) / 25))


def fit(values: np.ndarray, grid: Grid, trials: Trials) -> Process:
    """The process of values that are centred and of about unit size."""
    gaps = values != values
    counts, everyone = (~gaps).sum(1), np.arange(len(values))
    filled = np.where(gaps, 0, values)
    weights = bounded((filled**2).sum(1) / counts)
    dense = values.shape[1] <= DENSE
    needed = kind_of(grid.runs(gaps[gaps.any(1)]), trials.lengths)
    stakes = np.bincount(needed, minlength=len(SHARES)) / max(len(needed), 1) + 0.25

    def loss(process: Process) -> float:
        errors = process.own_errors(trials.rows, gaps[trials.rows] | trials.hidden)[0]
        squares = (errors**2).sum(1, where=trials.hidden) * weights[trials.rows]
        return round(stakes @ np.log(np.bincount(trials.kinds, squares) + 1e-12), 6)

    fields = [(1, 1.0), (1, grid.width**0.5), (1, grid.width)]
    fields += [(2, grid.width**0.5), (2, grid.width / 2)]
    field, step, unsure = fields[1], len(_SHRINKAGE) // 2, None
    rounds = 1 if not gaps.any() else 2 + min(int(12 * gaps.mean()), 6 if dense else 1)
    if gaps.any():
        starts = {each: _start(filled, weights, grid, each, dense) for each in fields}
        field = min(fields, key=lambda each: loss(starts[each]))
        process = starts[field]
        del starts
    else:
        process = _family(filled, weights, None, grid, dense)(field, _SHRINKAGE[step])
    for turn in range(rounds):
        errors, norms = process.own_errors(everyone, gaps)
        filled = filled - errors
        sizes = ((filled - process.mean) ** 2).mean(1)
        weights = np.minimum(bounded(sizes), bounded(norms / counts))
        if isinstance(process.precision, Dense) and gaps.any():
            unsure = _uncertainty(process.precision, gaps, weights)
            if not turn:
                filled = _recentred(process, filled, gaps, weights, unsure)
                norms = process._replace(**_around(filled, weights, process.precision))
                norms = norms.own_errors(everyone, gaps)[1]
                unsure *= (weights @ norms) / (weights @ counts)
        family = _family(filled, weights, unsure, grid, dense)
        if turn in (0, rounds - 1):
            if not dense and not turn:
                field = min(fields, key=lambda each: loss(family(each, _SHRINKAGE[step])))
            step = _descend(lambda k: loss(family(field, _SHRINKAGE[k])), step)  # noqa: B023
        process = family(field, _SHRINKAGE[step])
    return process


def _descend(loss: Callable[[int], float], start: int) -> int:
    """The nearest local minimum among the shrinkages."""
    loss = cache(loss)
    for way in -1, 1:
        while 0 <= start + way < len(_SHRINKAGE) and loss(start + way) < loss(start):
            start += way
    return start


def _around(filled: np.ndarray, weights: np.ndarray, precision: Dense | Markov) -> dict:
    mean = weights @ filled / weights.sum()
    return {"mean": mean, "curves": filled - mean, "pulls": precision.times(filled - mean)}


def _start(
    filled: np.ndarray, weights: np.ndarray, grid: Grid, field: tuple[int, float], dense: bool
) -> Process:
    """A Matérn field, which needs no complete curve."""
    root = sparse.kron(grid.matern(*field), sparse.eye_array(grid.parts), "csr")
    precision = Dense((root.T @ root).toarray()) if dense else Markov(root, filled[:0])
    none = np.zeros(len(filled))
    return Process(0 * filled[0], precision, filled, precision.times(filled), none, none, weights)


def _uncertainty(precision: Dense, gaps: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The mean covariance of what was filled in, given the rest."""
    total = np.zeros_like(precision.matrix)
    for k in np.flatnonzero(gaps.any(1)):
        checkpoint()
        gap = gaps[k].nonzero()[0]
        flat = (gap[:, None] * len(total) + gap).ravel()
        total.ravel()[flat] += precision.solve(gap, weights[k] * np.eye(len(gap))).ravel()
    return total / weights.sum()


def _recentred(
    start: Process, filled: np.ndarray, gaps: np.ndarray, weights: np.ndarray, unsure: np.ndarray
) -> np.ndarray:
    """Fill around the generalised least-squares mean, which EM would only creep towards.

    The mean of whichever curves are observed at each point jumps wherever one of them ends.
    """
    known = (1 + 1e-6) * np.eye(len(unsure)) - start.precision.times(unsure)
    curves = filled - np.linalg.solve(known, weights @ filled / weights.sum())
    moved = start._replace(curves=curves, pulls=start.precision.times(curves))
    return filled - moved.own_errors(np.arange(len(filled)), gaps)[0]


def _family(
    filled: np.ndarray, weights: np.ndarray, unsure: np.ndarray | None, grid: Grid, dense: bool
) -> Callable[[tuple[int, float], float], Process]:
    """The processes of completed curves, by their Matérn field (if long) and their shrinkage."""
    shares = weights / weights.sum()
    mean = shares @ filled
    curves, shifts = filled - mean, shares / np.maximum(1 - shares, 1e-3)
    variance = shares @ curves**2 + (0 if unsure is None else unsure.diagonal())
    variance = variance.reshape(-1, grid.parts)
    # The fewer the curves, the less their spread at a point says.
    spread = np.sqrt(variance + variance.mean(0) * (0.01 + 10 / len(filled)) + 1e-12).ravel()
    if not dense:
        shares = np.where(np.arange(len(shares)) < _RANK, shares, 0)
        shares /= shares.sum()
    shapes = (curves * np.sqrt(shares)[:, None])[shares > 0]
    if dense:
        sample = shapes.T @ shapes + (0 if unsure is None else unsure)
        scale = np.outer(spread, spread)
        target = (grid.stationary(sample / scale) + 1e-6 * np.eye(len(scale))) * scale

    def process(field: tuple[int, float], shrinkage: float) -> Process:
        precision: Dense | Markov
        if dense:
            precision = Dense.of((1 - shrinkage) * sample + shrinkage * target)
        else:
            root = grid.matern(*field)
            white = (shapes / spread).reshape(len(shapes), -1, grid.parts).swapaxes(0, 1)
            white = (root @ white.reshape(len(white), -1)).reshape(-1, grid.parts)
            between = white.T @ white / root.shape[1]
            between += np.diag(1e-3 * between.diagonal() + 1e-12)
            mixing = np.linalg.inv(np.linalg.cholesky(shrinkage * between))
            root = sparse.kron(root, mixing, "csr") @ sparse.diags_array(1 / spread)
            precision = Markov(root, shapes * (1 - shrinkage) ** 0.5)
        terms = (1 - shrinkage) * shares * (1 + shifts)
        return Process(mean, precision, curves, precision.times(curves), terms, shifts, weights)

    return process
