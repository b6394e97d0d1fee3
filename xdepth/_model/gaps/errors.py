"""How far a gap's prediction may be off: the errors that the same gap gives in held-out curves."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy import sparse

from ..._compile.interrupt import checkpoint
from .blend import Blend
from .predictor import FITS, Curves, usable
from .process import Process
from .trials import SHORT, kind_of

#: Random curves that show the model's own spread in a gap.
_DRAWS = 96
#: The model's spread, and equal spreads for all curves, count as much as so many curves.
_SHAPE, _SIZE = 30, 10
#: The largest error of a gap follows its foretold mean size only to this power.
_FOLLOWS = 0.8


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

    blend: Blend
    drawn: np.ndarray
    pulls: np.ndarray
    noise: np.ndarray
    #: The share of the curves that lack each value.
    lacking: np.ndarray
    #: Whether the first guide has the smoothed mean.
    smoothed: bool

    @classmethod
    def of(cls, blend: Blend, smoothed: bool) -> "Calibration":
        """Predicted values are easy to predict again, and would make every band too narrow."""
        predictor, sample, trials = blend.predictor, blend.sample, blend.predictor.trials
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
            norms = process.own_errors(np.arange(len(gaps)), gaps)[1]
            rough = np.sqrt(norms / (~gaps).sum(1)) + 1e-9
            rough = np.sqrt(rough**2 + np.median(rough) ** 2 / 4)
            ratios = np.sqrt(ratios) / rough[trials.rows]
            sizes = [ratios[trials.kinds == kind] for kind in range(SHORT)]
            kinds = kind_of(predictor.grid.runs(gaps[gappy]), predictor.lengths[:SHORT])
            for row, kind, own in zip(gappy, kinds, precision.noise(len(gappy), rng), strict=True):
                gap = gaps[row].nonzero()[0]
                made = precision.solve(gap, np.vstack([own[gap], noise[:16, gap]]))
                # It takes the size of a real error, for a curve as rough as this one.
                size = rough[row] * np.sqrt((made[1:] ** 2).mean() / (made[0] ** 2).mean())
                drawn[row, gap] += made[0] * size * rng.choice(sizes[kind])
        return cls(blend, drawn, precision.times(drawn), noise, gaps.mean(0), smoothed)

    def spreads(
        self, curves: Curves, rows: np.ndarray, wanted: np.ndarray, most: int
    ) -> Iterator[Spread]:
        """For each gap of these rows, at its ``wanted`` points, from at ``most`` so many curves."""
        predictor, sample, gaps = self.blend.predictor, self.blend.sample, curves.gaps[rows]
        process, kinds = predictor.process, predictor.kinds(curves, rows)
        guided, groups = curves.usable(rows, gaps), defaultdict(list)
        for k, member in enumerate(curves.members[rows]):
            knows = member >= 0 and not predictor.gaps[member, gaps[k]].all()
            groups[gaps[k].tobytes(), guided[k].tobytes(), member if knows else -1].append(k)
        for (*_, member), group in groups.items():
            checkpoint()
            own, first = rows[group], group[0]
            gap = gaps[first].nonzero()[0]
            shares = self.blend.shares(kinds[first], guided[first], False)
            errors_of = partial(_errors, process, gap, shares[len(shares) - guided.shape[1] :])
            kept, members = wanted[gap], np.unique(curves.members[own])
            held = self._held_out(gap[kept], member, most)
            # The values that were filled into these members' gap came from the held-out curves.
            filled = members[(members >= 0) & (process.terms[members] > 0) & (member < 0)]
            errors, signs, leverage = errors_of(
                sample, held, self.drawn[held], self.pulls[held], filled
            )
            shift, new, _ = errors_of(
                curves, own, curves.values[own], curves.pulls[own], filled[:0]
            )
            # A held-out curve lives on in what was filled into the others' gaps, and so errs less.
            lacking = min(self.lacking[gap].mean(), 0.5)
            errors *= 1 + lacking / (1 - lacking) * process.terms.sum() * leverage[:, None]
            if self.smoothed:
                # Few curves each have a part in the prior spread, which only the chance error of
                # a plain mean offsets. So the band takes no credit for removing that error.
                errors *= 1 + min(shares[FITS], 1) * process.shifts[held, None]
            prior = np.sqrt((process.precision.solve(gap, self.noise[:, gap]) ** 2).mean(0))
            centre = curves.values[own[:, None], gap] - shift + process.mean[gap]
            found = _scaled(errors[:, kept], prior[kept], signs, new)
            yield Spread(np.array(group), gap[kept], centre[:, kept], *found)

    def _held_out(self, gap: np.ndarray, member: int, most: int) -> np.ndarray:
        """The curves that have some of the gap, or most of it if many do."""
        has = 1 - self.blend.predictor.gaps[:, gap].mean(1)
        if member >= 0:
            has[member] = 0
        return np.flatnonzero(has > (0.7 if (has > 0.7).sum() >= 100 else 0))[:most]


def _errors(
    process: Process,
    gap: np.ndarray,
    shares: np.ndarray,
    curves: Curves,
    rows: np.ndarray,
    values: np.ndarray,
    pulls: np.ndarray,
    without: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The rows' errors in one gap, what may foretell their size, and their leverage.

    Each is predicted with these ``shares`` of its guides' errors, without itself and ``without``
    some other members.
    """
    members, inside, left = curves.members[rows], values[:, gap], np.ones(len(rows))
    outside = np.vecdot(values, values) - np.vecdot(inside, inside)
    if shares.any():
        links = curves.links[rows]
        taken = shares * usable(links, curves.guide_gaps[:, gap].mean(1)[links])
        starts = np.arange(len(rows) + 1) * len(shares)
        layout = taken.ravel(), links.clip(0).ravel(), starts
        mixing = sparse.csr_array(layout, (len(rows), len(curves.guides)))
        values, pulls = values - mixing @ curves.guides, pulls - mixing @ curves.guide_pulls
        left -= taken.sum(1)
    # Each row, and the member that it is: their errors, and their products outside the gap.
    both, pulled_both = (values, process.curves[members]), (pulls, process.pulls[members])
    pulled, others = np.stack([each[:, gap] for each in pulled_both]), process.pulls[without]
    found = process.precision.solve(gap, np.vstack([*pulled, others[:, gap]]))
    errors = found[: 2 * len(rows)].reshape(pulled.shape)
    products = np.array([[np.vecdot(v, p) for p in pulled_both] for v in both])
    products -= np.vecdot(errors[:, None], pulled)
    if len(without):
        theirs = found[2 * len(rows) :]
        inner = process.curves[without] @ others.T - theirs @ others[:, gap].T
        shared = np.stack([each @ others.T for each in both]) - errors @ others[:, gap].T
        gains = shared @ np.linalg.inv(np.diag(1 / process.terms[without]) - inner)
        errors, products = errors + gains @ theirs, products + np.vecdot(gains[:, None], shared)
    factor, offset = process.gains(members, products[1, 1])
    errors = errors[0] + (factor * products[0, 1] + left * offset)[:, None] * errors[1]
    sizes = np.stack([products[0, 0] + factor * products[0, 1] ** 2, outside], 1)
    signs = np.c_[np.log(sizes.clip(0) + 1e-3), np.arcsinh((inside - errors).mean(1))]
    return errors, signs, 1 - 1 / (1 + factor * products[1, 1].clip(0))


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
    foretold = (signs @ slopes - leverage * sizes) / (1 - leverage)
    errors /= np.exp(middle + _FOLLOWS * foretold)[:, None]
    scale, spreads, scores = np.exp(middle + _FOLLOWS * new @ slopes)[:, None] * prior, [], []
    for side in -errors, errors:
        # A band ends in the tail, which cubes see better than squares. A normal side's mean is 1.
        cubes = side.clip(0, 8)
        cubes *= cubes * cubes * (np.pi / 2) ** 0.5
        total = cubes.sum(0) + _SHAPE
        spreads.append(scale * np.cbrt(total / (count + _SHAPE)))
        scores.append(side / np.cbrt((total - cubes) / (count - 1 + _SHAPE)))
    return spreads[0], spreads[1], np.maximum(*scores)
