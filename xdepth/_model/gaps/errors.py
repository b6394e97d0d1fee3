"""How far a gap's prediction may be off: the errors that the same gap gives in held-out curves."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..._compile.interrupt import checkpoint
from .predictor import Curves, Predictor, usable
from .trials import SHARES, Trials, kind_of

#: Random curves that show the model's own spread in a gap.
_DRAWS = 96
#: The model's spread, and equal spreads for all curves, count as much as so many curves.
_SHAPE, _SIZE = 30, 10


class Spread(NamedTuple):
    """Curves with one gap. A band reaches a multiple of ``below`` and ``above`` from ``centre``."""

    rows: np.ndarray
    gap: np.ndarray
    centre: np.ndarray
    below: np.ndarray
    above: np.ndarray
    #: The multiple that each held-out curve needs at each point.
    scores: np.ndarray


class Calibration(NamedTuple):
    """The process's curves with random values of the right size in their gaps."""

    predictor: Predictor
    sample: Curves
    drawn: np.ndarray
    pulls: np.ndarray
    noise: np.ndarray

    @classmethod
    def of(cls, predictor: Predictor, sample: Curves, trials: Trials) -> "Calibration":
        """Predicted values are easy to predict again, and would make every band too narrow."""
        process, gaps, rng = predictor.process, predictor.gaps, np.random.default_rng(0)
        precision, drawn = process.precision, sample.values[: len(gaps)].copy()
        noise = precision.noise(_DRAWS, rng)
        if len(gappy := np.flatnonzero(gaps.any(1))):
            hidden = gaps[trials.rows] | trials.hidden
            real = process.own_errors(trials.rows, hidden)[0]
            ratios = (real**2).sum(1, where=trials.hidden)
            for k in np.flatnonzero(trials.hidden.any(1)):
                gap = hidden[k].nonzero()[0]
                made = precision.solve(gap, noise[:16, gap])[:, trials.hidden[k, gap]]
                ratios[k] /= (made**2).sum(1).mean()
            ratios = np.sqrt(ratios)
            sizes = [ratios[trials.kinds == kind] for kind in range(len(SHARES))]
            kinds = kind_of(predictor.grid.runs(gaps[gappy]), trials.lengths)
            for row, kind, own in zip(gappy, kinds, precision.noise(len(gappy), rng), strict=True):
                gap = gaps[row].nonzero()[0]
                made = precision.solve(gap, np.vstack([own[gap], noise[:16, gap]]))
                # A long gap takes the size of a real error, a scattered one its own.
                size = np.sqrt((made[1:] ** 2).mean() / (made[0] ** 2).mean())
                drawn[row, gap] += made[0] * size * rng.choice(sizes[kind])
        return cls(predictor, sample, drawn, precision.times(drawn), noise)

    def spreads(
        self, curves: Curves, rows: np.ndarray, wanted: np.ndarray, most: int
    ) -> Iterator[Spread]:
        """For each gap of these rows, at its ``wanted`` points, from at ``most`` so many curves."""
        predictor, groups = self.predictor, defaultdict(list)
        kinds = kind_of(predictor.grid.runs(curves.gaps[rows]), predictor.lengths)
        guided = curves.usable(rows, curves.gaps[rows])
        for k, row in enumerate(rows):
            gap, member = curves.gaps[row].nonzero()[0], curves.members[row]
            member = member if member >= 0 and not predictor.gaps[member, gap].all() else -1
            groups[gap.tobytes(), guided[k].tobytes(), member].append(k)
        for (*_, member), group in groups.items():
            checkpoint()
            own = rows[group]
            gap = curves.gaps[own[0]].nonzero()[0]
            shares = predictor.shares(
                kinds[group[0]], guided[group[0]], curves.empty[own[0]], False
            )
            shares, kept = shares[len(shares) - curves.links.shape[1] :], wanted[gap]
            held = self._held_out(gap[kept], member, most)
            errors, signs = self._errors(
                self.sample, held, self.drawn[held], self.pulls[held], gap, shares
            )
            shift, new = self._errors(
                curves, own, curves.values[own], curves.pulls[own], gap, shares
            )
            prior = (predictor.process.precision.solve(gap, self.noise[:, gap]) ** 2).mean(0)
            gap = gap[kept]
            centre = curves.values[own[:, None], gap] - shift[:, kept] + predictor.process.mean[gap]
            found = _scaled(errors[:, kept], np.sqrt(prior[kept]), signs, new)
            yield Spread(np.array(group), gap, centre, *found)

    def _held_out(self, gap: np.ndarray, member: int, most: int) -> np.ndarray:
        """The curves that have some of the gap, or most of it if many do."""
        has = 1 - self.predictor.gaps[:, gap].mean(1)
        if member >= 0:
            has[member] = 0
        return np.flatnonzero(has > (0.7 if (has > 0.7).sum() >= 100 else 0))[:most]

    def _errors(
        self,
        curves: Curves,
        rows: np.ndarray,
        values: np.ndarray,
        pulls: np.ndarray,
        gap: np.ndarray,
        shares: np.ndarray,
    ) -> tuple[np.ndarray, np.ndarray]:
        """The rows' held-out errors, and what may foretell their size."""
        process, members, inside = self.predictor.process, curves.members[rows], values[:, gap]
        outside = np.einsum("nt,nt->n", values, values) - np.einsum("nm,nm->n", inside, inside)
        left = np.ones(len(rows))
        if (lags := np.flatnonzero(shares)).size:
            links = curves.links[rows]
            taken = shares * usable(links, curves.guide_gaps[:, gap].mean(1)[links])
            left -= taken.sum(1)
            for lag in lags:
                values = values - taken[:, lag, None] * curves.guides[links[:, lag]]
                pulls = pulls - taken[:, lag, None] * curves.guide_pulls[links[:, lag]]
        # As in ``Process.errors``, but each curve leaves out another member.
        pulled, own = pulls[:, gap], process.pulls[members]
        both = process.precision.solve(gap, np.vstack([pulled, own[:, gap]]))
        errors, theirs = both[: len(rows)], both[len(rows) :]
        norms = np.vecdot(values, pulls) - np.vecdot(errors, pulled)
        shared = np.vecdot(values, own) - np.vecdot(theirs, pulled)
        itself = np.vecdot(process.curves[members], own) - np.vecdot(theirs, own[:, gap])
        factor, offset = process.gains(members, itself)
        errors = errors + (factor * shared + left * offset)[:, None] * theirs
        sizes = np.log(np.stack([norms + factor * shared**2, outside], 1).clip(0) + 1e-3)
        return errors, np.c_[sizes, np.arcsinh((inside - errors).mean(1))]


def _scaled(
    errors: np.ndarray, prior: np.ndarray, signs: np.ndarray, new: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The new curves' spreads below and above, and the scores. No curve scales its own errors."""
    count = len(errors)
    if count < 2:
        return np.ones((len(new), 1)), np.ones((len(new), 1)), abs(errors)
    errors = errors / prior
    sizes = np.log(np.vecdot(errors, errors) / len(prior) + 1e-16) / 2
    middle = np.median(sizes)
    sizes = (sizes - middle).clip(-2, 3)
    centre, unit = signs.mean(0), signs.std(0) + 1e-6
    signs, new = (np.c_[(s - centre) / unit, np.ones(len(s))].clip(-4, 4) for s in (signs, new))
    inverse = np.linalg.inv(signs.T @ signs + _SIZE * np.diag([1.0] * len(unit) + [0]))
    slopes, leverage = inverse @ (sizes @ signs), np.vecdot(signs @ inverse, signs)
    errors /= np.exp(middle + (signs @ slopes - leverage * sizes) / (1 - leverage))[:, None]
    scale, spreads, scores = np.exp(middle + new @ slopes)[:, None] * prior, [], []
    for side in -errors, errors:
        squares = 2 * side.clip(0, 5) ** 2
        total = squares.sum(0) + _SHAPE
        spreads.append(scale * np.sqrt(total / (count + _SHAPE)))
        scores.append(side / np.sqrt((total - squares) / (count - 1 + _SHAPE)))
    return spreads[0], spreads[1], np.maximum(*scores)
