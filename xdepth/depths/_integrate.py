"""POIFD's equation 3: the weighted mean of a pointwise depth over a curve's observed points."""

from collections.abc import Hashable, Sequence
from functools import partial, reduce
from numbers import Real
from typing import Any

import numpy as np
import xarray as xr

from .._engine import Field, Output, Ranks, sweep_ranks
from .._frame import Dims, Frame, Phi, Weighting, Weights
from .._frame.weighting import Rule, average_components, ratio
from ._marginals import Marginal


def integrate(
    frame: Frame,
    weighting: Weighting,
    marginals: Sequence[Marginal],
    name: str,
    tolerance: float | None = None,
) -> list[Field]:
    """Each marginal's mean along each curve, from one ranking."""
    if tolerance is not None:
        if not isinstance(tolerance, Real) or not 0 <= tolerance < 1:
            raise ValueError(f"tolerance is an error in depth, from 0 up to 1, not {tolerance!r}.")
        tolerance = tolerance / max(marginal.slope for marginal in marginals)
    most, *sums = sweep_ranks(
        partial(_sums, tuple(marginals), weighting.rule),
        frame.data,
        frame.reference,
        weighting.fields,
        [Output("problem", combine=np.maximum), *[Output("curve")] * (2 * len(marginals))],
        frame.axes,
        name=name,
        tolerance=tolerance,
        tile_size=1 << 24,  # The sums need no scratch space, and fewer tiles leave less to merge.
    )
    # Where no two curves are ever observed together, nothing has been compared.
    compared = np.where(most.array >= 2, 1.0, np.nan)
    return [
        total.holding(ratio(total.array, weight.array * compared))
        for total, weight in zip(sums[::2], sums[1::2], strict=True)
    ]


def integrated_depth(
    name: str,
    attrs: dict[str, Any],
    marginals: Sequence[Marginal],
    data: xr.DataArray,
    dim: Dims,
    sample: Dims | None,
    reference: xr.DataArray | None,
    weights: Weights,
    phi: Phi,
    min_coverage: float | None,
    component: Hashable | None,
    component_weights: Any,
    tolerance: float | None,
) -> xr.DataArray:
    """The smallest of the marginals' means, averaged over components and labelled."""
    least = max(2, *(marginal.least for marginal in marginals))
    frame = Frame(data, dim, sample=sample, reference=reference, component=component, least=least)
    weighting = Weighting(frame, weights, phi, min_coverage)
    means = integrate(frame, weighting, marginals, name, tolerance)
    depth = Field(reduce(np.minimum, [mean.array for mean in means]), "curve")
    depth = average_components(frame, depth, component_weights)
    attrs = attrs | frame.describe() | weighting.attrs
    attrs |= {"component_weights": component_weights, "tolerance": tolerance}
    return frame.label(depth, name, attrs, without=component)


def _sums(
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
