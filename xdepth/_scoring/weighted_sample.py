"""Integrated depths in a sample whose curves have weights."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from .._engine import Axes, Field, Output, sweep
from .._frame.weighting import Rule
from .._kernels.clean import exact_dtype
from .._kernels.ranks import formulas, masses
from .._kernels.ranks.ranking import rank_beside, rank_raw
from .marginals import Marginal


def sweep_weighted(
    marginals: Sequence[Marginal],
    rule: Rule,
    sides: list[Field],
    curve_weights: Field,
    fields: list[Field],
    outputs: list[Output],
    axes: Axes,
) -> list[Field]:
    """What ``integrated.weighted_sums`` gives, for the data and, if it differs, the sample."""
    lead = curve_weights.array.shape[: axes.batch]
    flat = curve_weights.array.reshape(*lead, *(1,) * (axes.rows + axes.grid), -1)
    tiles = [Field(flat, "problem"), *(side._replace(raw=True) for side in sides), *fields]
    add = partial(_sums, tuple(marginals), rule, len(sides))
    return sweep(add, tiles, outputs, axes, whole="sample", name="weighted-ranks")


def _sums(
    marginals: Sequence[Marginal], rule: Rule, count: int, weights: np.ndarray, *tiles: np.ndarray
) -> list[np.ndarray]:
    shape, dtype = tiles[0].shape[:2], exact_dtype(*(tile.dtype for tile in tiles[:count]))
    own, m = rank_raw(dtype, tiles[count - 1])
    counts = own if count == 1 else rank_beside(dtype, tiles[0], tiles[1], (own, m))[0]
    counts, own, m = counts.reshape(*shape, -1), own.reshape(*shape, -1), m.reshape(shape)
    mass, counted = masses.observed_mass(own, weights)
    points, results = rule(mass, *tiles[count:]), [counted.max(axis=1)]
    for formula, least, _, order in marginals:
        band = order if formula in (formulas.pairs, formulas.bands) else 0
        sums = np.zeros((2, shape[0], counts.shape[2]))
        add = (formulas.outside_bands if band else formula).accumulate_weighted
        add(counts, own, m, counted, weights, points, least, order, band, sums)
        results.extend(sums)
    return results
