"""The mean and covariance of gappy curves (curve, value), by a robust EM algorithm.

The sample's covariance is shrunk towards a stationary one, as far as predicts hidden values best.
Each curve enters it as one term, so that leaving the curve out has a closed form.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy import sparse

from ..._compile.interrupt import checkpoint
from .batches import Batch
from .precision import DENSE, Dense, Grid, Markov
from .trials import SHORT, Trials, kind_of

#: Without a covariance matrix, so many curves make its low-rank part.
_RANK = 64
#: The shares of the stationary covariance that are tried.
_SHRINKAGE = 1e-4, 1e-3, 0.006, 0.03, 0.1, 0.25, 0.5, 0.75, 0.93
#: A curve's weight falls once its squared size is this many times the median.
_FAR = 4.0
#: The most trials that judge a fit, and the share of their error that a round of EM must remove.
_JUDGES, _PROGRESS = 180, 0.005
#: One round will do if the mean square of the points' missing shares is below this.
_FEW_GAPS = 0.004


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

    def own_errors(
        self, rows: np.ndarray, gaps: np.ndarray, batches: list[Batch] | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each member's held-out errors in its gaps, and its squared Mahalanobis norm outside."""
        errors, pulls = np.zeros(gaps.shape), self.pulls[rows]
        for batch in Batch.split(gaps) if batches is None else batches:
            inside = batch.take(pulls, batch.rows[:, None])
            batch.add(errors, self.precision.solve_each(batch, inside)[:, 0])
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
    gaps, everyone = values != values, np.arange(len(values))
    filled, counts = np.where(gaps, 0, values), (~gaps).sum(1)
    weights = bounded((filled**2).sum(1) / counts)
    dense = values.shape[1] <= DENSE
    sparing = (gaps.mean(0) ** 2).mean() < _FEW_GAPS
    rounds = 1 if sparing else 2 + min(int(20 * gaps.mean()), 6 if dense else 1)
    # Round by round, each curve gets into the others' gaps. So the judges must stay out.
    apart = (everyone % 4 == 0) & (rounds > 3) & (len(values) >= 12)
    judges = np.flatnonzero(apart[trials.rows] | ~apart.any())
    needed = kind_of(grid.runs(gaps[gaps.any(1)]), trials.lengths(grid)[:SHORT])
    loss = _loss(trials.some(judges[: min(len(trials.rows) // 3, _JUDGES)]), gaps, weights, needed)

    fields = [(1, 1.0), (1, grid.width**0.5), (1, grid.width)]
    fields += [(2, grid.width**0.5), (2, grid.width / 2)]
    field, step, unsure = fields[1], len(_SHRINKAGE) // 2, None
    if gaps.any():
        start = partial(_start, filled, weights, grid)
        mean = _mean(start(fields[3], 0 * filled[0]), gaps) if dense else 0 * filled[0]
        field = min(fields, key=lambda each: loss(start(each, mean)))
        process = start(field, _mean(start(field, mean), gaps) if dense else mean)
    else:
        process = _family(filled, weights, None, grid, dense)(field, _SHRINKAGE[step])

    least = np.inf
    for turn in range(rounds):
        errors, norms = process.own_errors(everyone, gaps)
        filled = filled - errors
        if dense and gaps.any():
            unsure = _uncertainty(process, gaps)
            if not turn:  # The Matérn field has no scale.
                unsure *= (weights @ norms) / (weights @ counts)
        weights = np.minimum(
            bounded(((filled - process.mean) ** 2).mean(1)), bounded(norms / counts)
        )
        family = _family(filled, weights * ~apart, unsure, grid, dense)
        if not dense and not turn:
            field = min(fields, key=lambda each: loss(family(each, _SHRINKAGE[step])))
        found, now, tried = _descend(partial(family, field), loss, step)
        if now > least - _PROGRESS:
            break
        least, step, process, best = now, found, tried, (filled, weights, unsure)
    return _family(*best, grid, dense)(field, _SHRINKAGE[step]) if apart.any() else process


def _loss(
    trials: Trials, gaps: np.ndarray, weights: np.ndarray, needed: np.ndarray
) -> Callable[[Process], float]:
    """The log of a process's squared error in the trials, above all in the ``needed`` kinds."""
    stakes = np.bincount(needed, minlength=SHORT) / max(len(needed), 1) + 0.25
    gaps = gaps[trials.rows] | trials.hidden
    batches = Batch.split(gaps)

    def loss(process: Process) -> float:
        errors = process.own_errors(trials.rows, gaps, batches)[0]
        squares = (errors**2).sum(1, where=trials.hidden) * weights[trials.rows]
        sums = np.bincount(trials.kinds, squares, SHORT)
        return round(np.average(np.log(sums + 1e-12), weights=stakes), 6)

    return loss


def _descend(
    family: Callable[[float], Process], loss: Callable[[Process], float], step: int
) -> tuple[int, float, Process]:
    """The nearest local minimum among the shrinkages: its number, its loss and its process."""
    start, best = step, family(_SHRINKAGE[step])
    least = loss(best)
    for way in -1, 1:
        while 0 <= step + way < len(_SHRINKAGE) and (step - start) * way >= 0:
            if (now := loss(tried := family(_SHRINKAGE[step + way]))) >= least:
                break
            step, least, best = step + way, now, tried
    return step, least, best


def _start(
    filled: np.ndarray, weights: np.ndarray, grid: Grid, field: tuple[int, float], mean: np.ndarray
) -> Process:
    """A Matérn field, which needs no complete curve."""
    precision = grid.field(*field)
    none, curves = np.zeros(len(filled)), filled - mean
    return Process(mean, precision, curves, precision.times(curves), none, none, weights)


def _uncertainty(process: Process, gaps: np.ndarray) -> np.ndarray:
    """The mean covariance of the values in the gaps, given the rest."""
    size, shares = gaps.shape[1], process.weights / process.weights.sum()
    total = np.zeros(size * size)
    for k in np.flatnonzero(gaps.any(1) & (shares > 0)):
        checkpoint()
        gap = gaps[k].nonzero()[0]
        own = process.precision.solve(gap, shares[k] * np.eye(len(gap)))
        total[(gap[:, None] * size + gap).ravel()] += own.ravel()
    return total.reshape(size, size)


def _mean(process: Process, gaps: np.ndarray) -> np.ndarray:
    """The generalised least-squares mean.

    That of whichever curves are observed at each point jumps wherever one of them ends, and EM
    would only creep away from it.
    """
    filled = process.curves - process.own_errors(np.arange(len(gaps)), gaps)[0]
    known = (1 + 1e-6) * np.eye(gaps.shape[1]) - process.precision.times(
        _uncertainty(process, gaps)
    )
    return process.mean + np.linalg.solve(known, np.average(filled, 0, process.weights))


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
        shares = np.where((shares > 0).cumsum() <= _RANK, shares, 0)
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
