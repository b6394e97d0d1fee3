"""Pointwise depths as formulas of the counts, and the loops that apply them.

In each formula, ``b`` and ``a`` of the ``m`` observed values lie strictly below and above the
value, and ``order`` is the band order.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from ..._compile.jit import inner, kernel, summing
from .masses import add_bands, arrange, masses

Value = Callable[[float, float, float, int], float]


class Formula:
    """A pointwise depth, compiled into the loops that evaluate and sum it."""

    def __init__(self, value: Value) -> None:
        self.name = value.__name__
        value = inner(value)

        def evaluate(
            counts: np.ndarray, m: np.ndarray, least: int, order: int, out: np.ndarray
        ) -> None:
            """Fill ``out`` (column, row) with the depths, NaN where undefined."""
            for c in range(counts.shape[0]):
                size = np.float64(m[c])
                for i in range(counts.shape[1]):
                    b, a = _unpack(counts[c, i])
                    depth = value(b, a, size, order)
                    out[c, i] = depth if (b >= 0) & (size >= least) else np.nan

        def accumulate(
            counts: np.ndarray,
            m: np.ndarray,
            weights: np.ndarray,
            least: int,
            order: int,
            sums: np.ndarray,
        ) -> None:
            """Add weighted depths and weights to ``sums`` (2, problem, row), where defined."""
            for p in range(counts.shape[0]):
                depths, seen = sums[0, p], sums[1, p]
                for c in range(counts.shape[1]):
                    size, weight = np.float64(m[p, c]), weights[p, c]
                    if weight > 0 and size >= least:
                        for i in range(counts.shape[2]):
                            b, a = _unpack(counts[p, c, i])
                            term = weight * value(b, a, size, order)
                            depths[i] += term if b >= 0 else 0.0
                            seen[i] += weight if b >= 0 else 0.0

        def accumulate_weighted(
            counts: np.ndarray,
            own: np.ndarray,
            m: np.ndarray,
            counted: np.ndarray,
            sample_weights: np.ndarray,
            weights: np.ndarray,
            least: int,
            order: int,
            band: int,
            sums: np.ndarray,
        ) -> None:
            """The same with ``masses`` for counts.

            ``own`` are the sample's counts in itself, and ``counted`` of its m values have weight.
            """
            n = own.shape[2] + 1
            taken, ordered, low, high = np.empty(n, np.int32), np.empty(n), np.empty(n), np.empty(n)
            for p in range(counts.shape[0]):
                depths, seen = sums[0, p], sums[1, p]
                for c in range(counts.shape[1]):
                    size, weight = counted[p, c], weights[p, c]
                    if weight > 0 and size >= least:
                        arrange(own[p, c], m[p, c], sample_weights[p], taken, ordered)
                        whole = masses(ordered, m[p, c], band > 0, low, high)
                        for j in range(3, band + 1):
                            add_bands(ordered[: m[p, c]], j, whole, low)
                            add_bands(ordered[: m[p, c]][::-1], j, whole, high)
                        scale = (1.0 if band else size) / whole
                        for i in range(counts.shape[2]):
                            b, a = np.int32(counts[p, c, i]), np.int32(counts[p, c, i] >> 32)
                            below, above = low[np.uint64(b * (b > 0))], high[np.uint64(a * (a > 0))]
                            share = weight * (b >= 0)
                            depths[i] += share * value(scale * below, scale * above, size, order)
                            seen[i] += share

        def accumulate_rows(
            below: np.ndarray,
            above: np.ndarray,
            m: np.ndarray,
            weights: np.ndarray,
            across: bool,
            order: int,
            sums: np.ndarray,
        ) -> None:
            """Add to ``sums`` (2, row, problem) from a ``few_curves.Standing``.

            ``m`` and ``weights`` are in the columns' order, and undefined depths have no weight.
            """
            outer, length = m.shape
            for j in range(outer):
                for i in range(len(below)):
                    total = seen = 0.0
                    for k in range(length):
                        at = np.uint64(j * length + k)
                        b, a = np.float64(below[i, at]), np.float64(above[i, at])
                        weight = weights[j, k]
                        term, counts = weight * value(b, a, m[j, k], order), (b >= 0) & (weight > 0)
                        if across:
                            sums[0, i, k] += term if counts else 0.0
                            sums[1, i, k] += weight if counts else 0.0
                        else:
                            total += term if counts else 0.0
                            seen += weight if counts else 0.0
                    if not across:
                        sums[0, i, j], sums[1, i, j] = total, seen

        for loop in evaluate, accumulate, accumulate_weighted, accumulate_rows:
            loop.__qualname__ = f"{self.name}_{loop.__name__}"
        self.evaluate, self.accumulate = kernel(evaluate), kernel(accumulate)
        self.accumulate_weighted = kernel(accumulate_weighted)
        self.accumulate_rows = summing(accumulate_rows)

    def __reduce__(self) -> Any:
        return _named, (self.name,)


def _named(name: str) -> Formula:
    return globals()[name]


@inner
def _unpack(counts: np.int64) -> tuple[float, float]:
    return np.float64(np.int32(counts)), np.float64(np.int32(counts >> 32))


@Formula
def pairs(b: float, a: float, m: float, order: int) -> float:
    return (m * (m - 1) - a * (a - 1) - b * (b - 1)) / (m * (m - 1))


@Formula
def bands(b: float, a: float, m: float, order: int) -> float:
    depth, all_below, all_above = 0.0, b / m, a / m
    for j in range(1, order):
        all_below *= (b - j) / (m - j)
        all_above *= (a - j) / (m - j)
        depth += 1 - (all_below + all_above)
    return depth


@Formula
def outside_bands(b: float, a: float, m: float, order: int) -> float:
    """``pairs`` and ``bands``, where b and a are the shares of the bands that lie there."""
    return order - 1 - b - a


@Formula
def pairs_ecdf(b: float, a: float, m: float, order: int) -> float:
    return 2 * a * (m - a) / (m * m)


@Formula
def bands_ecdf(b: float, a: float, m: float, order: int) -> float:
    depth, all_below, all_above = 0.0, (m - a) / m, a / m
    for _ in range(1, order):
        all_below *= (m - a) / m
        all_above *= a / m
        depth += 1 - (all_below + all_above)
    return depth


@Formula
def halfspace(b: float, a: float, m: float, order: int) -> float:
    return (m - max(a, b)) / m


@Formula
def fraiman_muniz(b: float, a: float, m: float, order: int) -> float:
    return (m - abs(a - m / 2)) / m


@Formula
def total_variation(b: float, a: float, m: float, order: int) -> float:
    return a * (m - a) / (m * m)


@Formula
def epigraph(b: float, a: float, m: float, order: int) -> float:
    return (m - b) / m


@Formula
def hypograph(b: float, a: float, m: float, order: int) -> float:
    return (m - a) / m


@Formula
def epigraph_ecdf(b: float, a: float, m: float, order: int) -> float:
    return a / m


@Formula
def hypograph_ecdf(b: float, a: float, m: float, order: int) -> float:
    return max(m - a - 1, 0.0) / m
