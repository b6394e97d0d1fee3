"""POIFD's equation 3: the weighted mean of a pointwise depth over a curve's observed points."""

from collections.abc import Sequence
from functools import partial, reduce
from numbers import Real

import numpy as np

from .._engine import Field, Output, Ranks, sweep, sweep_ranks
from .._frame import Frame, Weighting
from .._frame.sample_weights import curve_weights, without_weightless
from .._frame.sides import compared
from .._frame.weighting import Rule, average_components, ratio
from . import few_curves, weighted_sample
from .marginals import Marginal


def integrate(
    frame: Frame,
    weighting: Weighting,
    marginals: Sequence[Marginal],
    name: str,
    weights: Field | None = None,
) -> list[Field]:
    """Each marginal's mean along each curve, from one ranking. ``weights`` are the curves'."""
    tolerance = frame.options.tolerance
    if tolerance is not None:
        if not isinstance(tolerance, Real) or not 0 <= tolerance < 1:
            raise ValueError(f"tolerance is an error in depth, from 0 up to 1, not {tolerance!r}.")
        tolerance = tolerance / max(marginal.slope for marginal in marginals)
    outputs = [Output("problem", combine=np.maximum), *[Output("curve")] * (2 * len(marginals))]
    rule, fields, axes = weighting.rule, weighting.fields, frame.axes
    few = few_curves.suits(frame, marginals, weights is not None)
    if few or weights is not None:
        sides = [side._replace(raw=True) for side in compared(frame)]
        add = partial(few_curves.sums if few else weighted_sample.sums, tuple(marginals), rule)
        if weights is None:
            add, tiles = partial(add, len(sides), None), [*sides, *fields]
        else:
            lead = weights.array.shape[: axes.batch]
            flat = weights.array.reshape(*lead, *(1,) * (axes.rows + axes.grid), -1)
            add, tiles = partial(add, len(sides)), [Field(flat, "problem"), *sides, *fields]
        tile = few_curves.tile_size(sides) if few else None
        most, *sums = sweep(add, tiles, outputs, axes, whole="sample", name=name, tile_size=tile)
    else:
        # The sums need no scratch space, and fewer tiles leave less to merge.
        most, *sums = sweep_ranks(
            partial(weighted_sums, tuple(marginals), rule), frame.data, frame.ranked_against,
            fields, outputs, axes, name=name, tolerance=tolerance, tile_size=1 << 24,
        )  # fmt: skip
    # Where no two curves are ever observed together, nothing has been compared.
    met = np.where(most.array >= 2, 1.0, np.nan)
    return [
        total.holding(ratio(total.array, weight.array * met))
        for total, weight in zip(sums[::2], sums[1::2], strict=True)
    ]


def mean_depth(frame: Frame, marginals: Sequence[Marginal], name: str) -> Field:
    """The smallest of the marginals' means, averaged over components."""
    weights = curve_weights(frame)
    weighting = Weighting(frame if weights is None else without_weightless(frame, weights), weights)
    means = integrate(frame, weighting, marginals, name, weights)
    return average_components(frame, Field(reduce(np.minimum, [m.array for m in means]), "curve"))


def weighted_sums(
    marginals: Sequence[Marginal], rule: Rule, ranks: Ranks, *tiles: np.ndarray
) -> list[np.ndarray]:
    counts, m = ranks
    weights = rule(m, *tiles)
    results = [m.max(axis=1)]
    for formula, least, _, order in marginals:
        sums = np.zeros((2, counts.shape[0], counts.shape[2]))
        formula.accumulate(counts, m, weights, least, order, sums)
        results.extend(sums)
    return results
