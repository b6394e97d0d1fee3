"""The shape part of total variation depth."""

from collections.abc import Hashable
from typing import Any

import xarray as xr

from ..._engine import Field
from ..._frame import Dims, Phi, Weights
from ..._frame.weighting import average_components
from ..._scoring.record import DEPTHS, declare
from ..._scoring.shape import step_scores, step_weighting

__all__ = ["shape_variation"]


@declare()
def shape_variation(
    data: xr.DataArray,
    dim: Dims,
    *,
    modified: bool = True,
    sample: Dims | None = None,
    reference: xr.DataArray | None = None,
    weights: Weights = None,
    phi: Phi = None,
    min_coverage: float | None = None,
    component: Hashable | None = None,
    component_weights: Any = None,
) -> xr.DataArray:
    """Shape variation: how well a curve keeps its place among the others from step to step.

    For a step from s to t, let S and R be the events that a sample curve is at or below this one
    at s and at t. The step scores ``Var(E[R | S]) / Var(R)``, or 1 if R is certain, and the scores
    are averaged with weights ``abs(x(t) - x(s))``; equally, for a constant curve. The modified form
    first moves each step so that it ends at the high median, which makes it blind to the curve's
    level, and takes ``P(R) = 1/2``.

    NaN is unobserved: a step joins neighbouring points of the sample, among the curves observed at
    both. A curve on a regular, coarser step takes its own steps. Maps step along each dimension.

    Parameters
    ----------
    {shared}
    weights : {"equal", "trapezoid", "std", "volume"} or DataArray, optional
        A step counts with the smaller weight of its two points. By default they are equal, since
        a longer step is a larger one already.
    modified : bool, default True
        Whether to move the steps to the median.

    Returns
    -------
    DataArray
        From 0 to 1; low is an odd shape. The modified form can exceed 1 in small or tied samples,
        where more than half of the values are at or below the median. NaN without a step.

    References
    ----------
    Huang and Sun (2019); Schücker's Definition 3.33 and Remark 3.34.

    Examples
    --------
    >>> da = xr.DataArray([[0, 0], [1, 1], [2, 2], [3, 3], [4, 0.5]], dims=("curve", "t"))
    >>> da.depth.shape_variation("t", modified=False).values.round(3)
    array([1.   , 0.444, 0.375, 1.   , 0.   ])
    """
    frame = DEPTHS["shape_variation"].frame(locals())
    weighting = step_weighting(frame)
    score, _ = step_scores(weighting, modified, frame)
    mean = average_components(frame, Field(score, "curve"))
    attrs = {"long_name": "modified " * bool(modified) + "shape variation", "modified": modified}
    attrs |= frame.describe() | weighting.attrs | {"component_weights": component_weights}
    return frame.label(mean, "shape_variation", attrs, without=component)
