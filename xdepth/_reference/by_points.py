"""Standing by a mean of pointwise ranks: one ranking holds out every curve of the baseline.

Values are (problem, component, point, curve). Depths have a formula axis after the problem's.
"""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from .._frame.cost import afford
from .._frame.weighting import Rule, ratio
from .._kernels.clean import clean
from .._kernels.ranks import ecdf
from .._kernels.ranks.ranking import rank, rank_against
from .._scoring.marginals import Marginal
from .._scoring.ordering import rounded
from ._kernels import comparisons
from .held_out import pointwise
from .identity import Known, near
from .ties import TIED, Spread, counts_among, settled

#: From this many curves, a baseline is sorted, and ties with it are to be expected.
_LARGE = 200
#: In a larger baseline, a curve's neighbours in time add nothing to its depth.
_LONG = 5000
#: Nanoseconds to compare two curves with gaps at one point.
_PAIR = 0.06


class Points(NamedTuple):
    """The options of ``ByPoints``. ``least`` and ``rivals`` are those of ``standing``."""

    formulas: list[Marginal]
    rule: Rule
    dated: bool
    least: int
    rivals: int


class ByPoints:
    """Some problems' baselines, with the held-out depths of their curves at every point."""

    def __init__(
        self, plan: Points, weights: np.ndarray, problems: slice, baseline: np.ndarray, kind: type
    ) -> None:
        self.formulas, self.rivals = plan.formulas, plan.rivals
        self.known, self.values = Known(baseline), _columns(baseline, kind)
        own, self.m = _ranked(self.values)
        whole = (self.m == baseline.shape[1]).any(axis=2, keepdims=True)
        ever: Any = np.ones_like(own[:, :, 0], bool) if whole.all() else (own >= 0).any(axis=2)
        self.enough = ever.any(axis=1).sum(axis=1, keepdims=True) >= plan.least

        m, rule = self.m.reshape(-1, self.m.shape[2]), plan.rule
        curves = ever.sum(axis=2).ravel() if rule.phi or rule.min_coverage else None
        weights = rule(m, weights[problems].repeat(self.m.shape[1], axis=0), curves)
        weights = (weights * (m > max(each.least for each in plan.formulas))).reshape(self.m.shape)
        self.weights = np.nan_to_num(ratio(weights, weights.sum(axis=2, keepdims=True)))
        dated = plan.dated and baseline.shape[1] <= _LONG
        self.depths = self._stacked([_of_members(f, own, self.m, dated) for f in plan.formulas])
        self.means, partial = self._means(self.depths)
        self.gappy = partial.any(axis=1, keepdims=True)

    def counts(self, new: np.ndarray, total: int) -> np.ndarray:
        """The counts of new curves, which are some of ``total`` in their problem."""
        own, values = self.known.twins(new), _columns(new, self.values.dtype)
        below_above = self._among(values)
        depths = self._stacked([_of_new(f, below_above, self.m) for f in self.formulas])
        p, i = np.nonzero(own >= 0)
        if len(p):  # A member stands as it does in the baseline.
            ours, theirs = np.s_[p, ..., i], np.s_[p, ..., own[p, i]]
            same = near(values[ours], self.values[theirs])
            values[ours] = np.where(same, self.values[theirs], values[ours])
            depths[ours] = np.where(same[:, None], self.depths[theirs], depths[ours])

        (means, partial), met = self._means(depths), own >= 0
        paired = partial | self.gappy
        means[paired] = np.nan
        counts = counts_among(means, self.means, TIED)
        if (tied := (counts[1] > met).any(axis=1)).any():
            spread = self._spread if tied.all() else Spread(self.values[tied], self.weights[tied])
            far = spread.means(values[tied])
            counts[:, tied] = settled(means[tied], far, self.means[tied], spread.own)
        if (rows := paired.any(axis=0)).any():
            afford(
                f"Comparing {total:,} curves with gaps with {self.rivals:,}, pair by pair,",
                None, _PAIR * total * self.rivals * self.m[0].size,
                "Use a smaller baseline: a few thousand curves give precise ranks.",
            )  # fmt: skip
            if self._rivals is not None:
                met &= ~paired | np.stack(list(map(np.isin, own, self._rivals)))
            some = (each.compress(rows, axis=-1) for each in (depths, values, met, paired))
            counts[:, paired] = self._in_pairs(*some)
        counts[1:] -= met & (counts[1] > 0)
        return counts * self.enough

    def _among(self, values: np.ndarray) -> np.ndarray:
        if self.values.shape[3] < _LARGE:
            return rank_against(_flat(values), _flat(self.values).copy())[0].reshape(values.shape)
        return ecdf.look_up(_flat(values), *self._sorted)[0].reshape(values.shape)

    def _stacked(self, depths: list[np.ndarray]) -> np.ndarray:
        for each in depths:
            each[self.weights == 0] = 0  # A gap that has no weight is none.
        return depths[0][:, None] if len(depths) == 1 else np.stack(depths, axis=1)

    def _means(self, depths: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The depths of the complete curves, and which others are observed in part."""
        means = (self.weights[:, None, :, None] @ depths).min(axis=1).sum(axis=(1, 2))
        means[~self.weights.any(axis=(1, 2))] = np.nan
        partial = np.isnan(means)
        if partial.any():
            partial &= (~np.isnan(depths[:, 0]) & (self.weights > 0)[..., None]).any(axis=(1, 2))
        return means, partial

    def _in_pairs(
        self, depths: np.ndarray, values: np.ndarray, met: np.ndarray, wanted: np.ndarray
    ) -> np.ndarray:
        """The counts (3, wanted) of curves that meet each rival on the points that both have."""
        rivals, weights = self._opposed, self.weights
        if self.values.shape[3] < _LARGE:
            counts = comparisons.tally(depths, depths, *rivals, rivals[1], weights)
            if not (counts[1] > met)[wanted].any():
                return counts[:, wanted]
        far = self._spread.squares(values)[:, None]
        return comparisons.tally(depths, far, *rivals, self._rivals_far, weights)[:, wanted]

    def _of_rivals(self, array: np.ndarray) -> np.ndarray:
        if self._rivals is None:
            return array
        return np.stack([a.take(at, axis=-1) for a, at in zip(array, self._rivals, strict=True)])

    @cached_property
    def _sorted(self) -> tuple[np.ndarray, np.ndarray]:
        return ecdf.build(_flat(self.values).copy())

    @cached_property
    def _spread(self) -> Spread:
        return Spread(self.values, self.weights)

    @cached_property
    def _rivals(self) -> np.ndarray | None:
        """The curves that a curve with gaps meets, unless all: spread evenly over the depths."""
        count, seen = self.rivals, ~np.isnan(self.depths)
        if count == self.values.shape[3]:
            return None
        sums = (np.where(seen, self.depths, 0), seen)
        means = ratio(*(np.einsum("pct,pfctn->pfn", self.weights, v) for v in sums)).min(axis=1)
        sizes = np.maximum(np.isfinite(means).sum(axis=1, keepdims=True), count)
        at = ((np.arange(count) + 0.5) / count * sizes).astype(int)
        return np.take_along_axis(np.argsort(rounded(means)), at, axis=1)

    @cached_property
    def _opposed(self) -> tuple[np.ndarray, np.ndarray]:
        depths = self._of_rivals(self.depths)
        return comparisons.operand(depths, np.ones_like(self.weights), True), depths

    @cached_property
    def _rivals_far(self) -> np.ndarray:
        return self._spread.squares(self._of_rivals(self.values))[:, None]


def _columns(tile: np.ndarray, kind: np.dtype | type) -> np.ndarray:
    values = tile.swapaxes(1, 3)
    return clean(values.reshape(-1, *values.shape[2:]), kind).reshape(values.shape)


def _flat(values: np.ndarray) -> np.ndarray:
    return values.reshape(-1, values.shape[-1])


def _ranked(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """``rank``, in blocks that stay in the cache."""
    flat = _flat(values)
    step = max((1 << 18) // flat.shape[1], 1)
    found = [rank(flat[start : start + step].copy()) for start in range(0, len(flat), step)]
    counts, m = found[0] if len(found) == 1 else map(np.concatenate, zip(*found, strict=True))
    return counts.reshape(values.shape), m.reshape(values.shape[:-1])


def _of_members(formula: Marginal, own: np.ndarray, m: np.ndarray, dated: bool) -> np.ndarray:
    """Each member's depths without itself and, if dated, without its neighbours in time.

    They resemble it, and a new curve has no such help.
    """
    depths = pointwise(formula, own, m - 1)
    if dated:
        reach = comparisons.reaches(own.reshape(len(own), -1, own.shape[3]), 2.5)
        for steps in np.unique(reach[reach > 0]):
            p = reach == steps
            left, sizes = comparisons.without_neighbours(_flat(own[p]), m[p].ravel(), steps)
            apart = pointwise(formula, left, sizes).reshape(-1, *own.shape[1:])
            depths[p] = np.where(np.isnan(apart), depths[p], apart)
    return depths


def _of_new(formula: Marginal, counts: np.ndarray, m: np.ndarray) -> np.ndarray:
    """A new curve's mean depths in the baseline less one member, to match the members' depths."""
    if formula.formula.name in ("pairs", "epigraph", "hypograph"):  # Means already.
        return pointwise(formula, counts, m)
    below, above = counts.view(np.int32)[..., 0::2], counts.view(np.int32)[..., 1::2]
    total = (m[..., None] - below - above) * pointwise(formula, counts, m - 1)
    total += below * pointwise(formula, counts - (below > 0), m - 1)
    total += above * pointwise(formula, counts - (above > 0) * (1 << 32), m - 1)
    return total / np.maximum(m, 1)[..., None]
