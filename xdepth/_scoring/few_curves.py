"""Integrated depths of much data in small samples, such as years of hours or a map's cells."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from .._engine import Field, is_lazy
from .._frame import Frame
from .._frame.sides import compared
from .._frame.weighting import Rule
from .._kernels.clean import exact_dtype
from .._kernels.ranks import few_curves, formulas
from .marginals import Marginal

#: The most rows for which this beats ranking. With fewer values, it does not repay its compilation.
_ROWS, _VALUES = 128, 1 << 17


def suits(frame: Frame, marginals: Sequence[Marginal], weighted: bool) -> bool:
    """Whether ``sums`` is the fastest way. Graphs and fitted samples keep their ranks."""
    if frame.data.array.size < _VALUES or frame.fitted:
        return False
    rows = frame.size if frame.reference is None else 2 * (frame.size + frame.curves)
    plain = not weighted or all(marginal.order == 2 for marginal in marginals)
    return rows <= _ROWS and plain and not any(is_lazy(side.array) for side in compared(frame))


def tile_size(sides: Sequence[Field]) -> int:
    """Tiles are large, since each costs time in Python: one, or an even number with some slack."""
    size = max(side.array.size for side in sides)
    return size if size * len(sides) < 1 << 19 else size * 33 // (64 * max(round(size / 2**20), 1))


def sums(
    marginals: Sequence[Marginal],
    rule: Rule,
    count: int,
    curve_weights: np.ndarray | None,
    *tiles: np.ndarray,
) -> list[np.ndarray]:
    """What ``integrated.weighted_sums`` gives. The first ``count`` tiles are raw curves."""
    sides = tiles[:count]
    dtype = exact_dtype(*(tile.dtype for tile in sides))
    results: list[np.ndarray] = []

    @cache
    def standing(band: bool) -> few_curves.Standing:
        if curve_weights is None:
            return few_curves.rank(dtype, *sides)
        return few_curves.weigh(dtype, curve_weights, band, *sides)

    for formula, least, _, order in marginals:
        band = curve_weights is not None and formula is formulas.pairs
        below, above, m, mass, across = standing(band)
        weights = rule(mass, *tiles[count:])
        if m.min() < least:
            weights = weights * (m >= least)
        sizes, weights = (np.ascontiguousarray(a.T if across else a) for a in (m, weights))
        totals = np.zeros((2, len(below), len(m)))
        add = (formulas.outside_bands if band else formula).accumulate_rows
        add(below, above, sizes, weights, across, order, totals)
        results.extend(totals.mT)
    return [m.max(axis=1), *results]
