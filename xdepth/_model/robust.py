"""Centres, sketches and weights that odd curves do not bend. Arrays are (problem, curve, point)."""

from typing import NamedTuple

import numpy as np

from ._kernels import sums

#: A model is chosen on this many block means of each curve.
_BLOCKS = 12


class Sketch(NamedTuple):
    """Curves in brief, without gaps."""

    blocks: np.ndarray
    #: Per curve, the share of the points that it has, and its largest departure from the centre.
    coverage: np.ndarray
    peak: np.ndarray

    @classmethod
    def of(cls, values: np.ndarray, centre: np.ndarray, order: np.ndarray) -> "Sketch":
        """``order`` lists the points that count, neighbours together."""
        per_curve = values.shape[:2]
        found = cls(np.empty((*per_curve, _BLOCKS)), np.empty(per_curve), np.empty(per_curve))
        sums.block_means(values, centre, order, *found)
        return found


def point_means(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The weighted mean of the observed curves, as (problem, point)."""
    means = np.empty(values.shape[::2])
    sums.point_means(values, weights, means)
    return means


def curve_means(values: np.ndarray) -> np.ndarray:
    """The mean of each curve's observed values, or NaN."""
    seen = values == values
    return values.sum(-1, where=seen) / seen.sum(-1)


def quantiles(values: np.ndarray, shares: list[float]) -> np.ndarray:
    """Quantiles of the observed values along the last axis, which they replace."""
    ordered = np.sort(values)
    at = ((ordered == ordered).sum(-1, keepdims=True) - 1).clip(0) * np.array(shares)
    low, high = (np.take_along_axis(ordered, f(at).astype(int), -1) for f in (np.floor, np.ceil))
    return low + (high - low) * (at % 1)


def nearest_quantiles(values: np.ndarray, shares: list[float]) -> np.ndarray:
    """``quantiles`` by the nearest rank, so that each is an observed value."""
    ordered = np.sort(values)
    last = np.count_nonzero(ordered == ordered, -1, keepdims=True) - 1
    return np.take_along_axis(ordered, np.rint(last * np.array(shares)).astype(int), -1)


def unit(sizes: np.ndarray) -> np.ndarray:
    """A power of two near the typical size (problem, curve), so that squares stay in range."""
    typical = np.nan_to_num(quantiles(np.where(sizes > 0, sizes, np.nan), [0.5]), nan=1)
    return np.ldexp(0.5, np.frexp(typical)[1])[..., None]


def root_mean_squares(values: np.ndarray) -> np.ndarray:
    """Of each curve's observed values, in any units."""
    peak = np.fmax.reduce(abs(values), -1)
    return peak * np.sqrt(curve_means((values / np.where(peak > 0, peak, 1)[..., None]) ** 2))


def relative(sizes: np.ndarray, coverage: np.ndarray) -> np.ndarray:
    """Sizes (problem, curve) as multiples of a typical curve's, even if most are about 0."""
    sizes = np.where(coverage > 0, sizes, np.nan)
    median, high = np.moveaxis(quantiles(sizes, [0.5, 0.85]), -1, 0)
    typical = np.maximum(median, high / 4)[:, None]
    return np.where((typical > 0) & (sizes > 0), sizes / typical, 0)


def trust(sizes: np.ndarray, coverage: np.ndarray, half: float = 3.5) -> np.ndarray:
    """Weights near 1 for ordinary sizes, a half at ``half`` times the typical one, then near 0."""
    square = np.minimum(relative(sizes, coverage) / half, 1e40) ** 2
    return 1 / (1 + square * square * square)


def others_median(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The median of the other curves at each value, and of all of them at each point."""
    ordered = np.sort(values.swapaxes(1, 2))
    count = (ordered == ordered).sum(-1, keepdims=True)

    def ranked(rank: np.ndarray) -> np.ndarray:
        return np.take_along_axis(ordered, rank.clip(0, values.shape[1] - 1), -1).swapaxes(1, 2)

    median = 0.5 * ranked((count - 1) // 2) + 0.5 * ranked(count // 2)
    middle = (count - 1) // 2
    low, high = (np.where((count > 1), rank, count).clip(0) for rank in (count // 2 - 1, middle))
    a, b, c, d = map(ranked, (low, low + 1, high, high + 1))
    others = np.where(values > a, 0.5 * a + 0.5 * d, 0.5 * b + 0.5 * d)
    np.copyto(others, 0.5 * a + 0.5 * c, where=values > c)
    np.copyto(others, median, where=values != values)
    return others, median
