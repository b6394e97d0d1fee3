"""Count curves by depth. Of two equally deep ones, the one nearer to the median is deeper."""

from functools import cached_property
from typing import Any

import numpy as np

from .._engine import Ranks
from .._kernels.ranks.ranking import rank_against
from .._kernels.robust import median_scale

#: Sums that differ by less than this share of each are equal but for their rounding errors.
TIED = 2e-12


def counts_among(ours: np.ndarray, theirs: np.ndarray, slack: float = 0) -> np.ndarray:
    """How many of their keys (problem, curve) are below each of ours, equal, and not NaN."""
    margin = slack * abs(ours)
    ranks = Ranks(*rank_against(np.hstack([ours - margin, ours + margin]), theirs.copy()))
    less, more, m = ranks.below[:, : ours.shape[1]], ranks.above[:, ours.shape[1] :], ranks.m
    return np.where(less < 0, 0.0, [less, m[:, None] - less - more, m[:, None] + 0 * less])


def settled(
    depths: np.ndarray, far: np.ndarray, their_depths: np.ndarray, their_far: np.ndarray
) -> np.ndarray:
    """``counts_among`` by depth, and then by distance."""
    first, second = (
        _levels(np.hstack(both)) for both in ((depths, their_depths), (far, their_far))
    )
    ours, theirs = np.hsplit(first * first.shape[1] - second, [depths.shape[1]])
    return counts_among(ours, theirs)


class Spread:
    """Squared robust distances from the pointwise median of a baseline (..., point, curve)."""

    def __init__(self, baseline: np.ndarray, weights: Any = None) -> None:
        self.baseline, self.weights = baseline, weights
        self.median, scale, _ = median_scale(baseline, 1.0, 1.0)
        self.scale = np.where(scale > 0, scale, 1)

    def squares(self, values: np.ndarray) -> np.ndarray:
        """Those of each value. Gaps give 0."""
        with np.errstate(invalid="ignore", over="ignore"):
            away = values - self.median[..., None]
            away /= self.scale[..., None]
            return np.fmax(np.square(away, out=away).clip(max=1e100, out=away), 0, out=away)

    def means(self, values: np.ndarray) -> np.ndarray:
        """Their weighted sums along curves (problem, component, point, curve)."""
        return np.einsum("pct,pctn->pn", self.weights, self.squares(values))

    @cached_property
    def own(self) -> np.ndarray:
        """The ``means`` of the baseline's curves."""
        return self.means(self.baseline)


def _levels(sums: np.ndarray) -> np.ndarray:
    """Each row's distinct sums, numbered in order."""
    order = np.argsort(sums)
    ordered, levels = np.take_along_axis(sums, order, axis=1), np.empty(sums.shape)
    steps = np.diff(ordered, prepend=ordered[:, :1]) > TIED * ordered
    np.put_along_axis(levels, order, steps.cumsum(axis=1), axis=1)
    return levels + 0 * sums
