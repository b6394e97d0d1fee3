"""Integrated depths in a sample whose curves have weights."""

from collections.abc import Sequence

import numpy as np

from .._frame.weighting import Rule
from .._kernels.clean import exact_dtype
from .._kernels.ranks import formulas, masses
from .._kernels.ranks.ranking import rank_raw
from .marginals import Marginal


def sums(
    marginals: Sequence[Marginal], rule: Rule, count: int, weights: np.ndarray, *tiles: np.ndarray
) -> list[np.ndarray]:
    """What ``integrated.weighted_sums`` gives. The first ``count`` tiles are raw curves."""
    shape, dtype = tiles[0].shape[:2], exact_dtype(*(tile.dtype for tile in tiles[:count]))
    own, m = rank_raw(dtype, tiles[count - 1])
    counts = own if count == 1 else rank_raw(dtype, *tiles[:2])[0]
    counts, own, m = counts.reshape(*shape, -1), own.reshape(*shape, -1), m.reshape(shape)
    mass, counted = masses.observed_mass(own, weights)
    points, results = rule(mass, *tiles[count:]), [counted.max(axis=1)]
    for formula, least, _, order in marginals:
        band = order if formula in (formulas.pairs, formulas.bands) else 0
        totals = np.zeros((2, shape[0], counts.shape[2]))
        add = (formulas.outside_bands if band else formula).accumulate_weighted
        add(counts, own, m, counted, weights, points, least, order, band, totals)
        results.extend(totals)
    return results
