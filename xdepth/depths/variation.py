"""The shape part of total variation depth."""

from collections.abc import Hashable
from functools import partial
from typing import Any

import numpy as np
import xarray as xr

from .._engine import Field, Output, sweep
from .._frame import Dims, Frame, Phi, Weighting, Weights, maps_over_variables
from .._frame.values import refuse_infinite
from .._frame.weighting import Rule, average_components, ratio
from .._kernels import variation
from ._sides import compared, in_order, rounding

__all__ = ["shape_variation"]


@maps_over_variables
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

    NaN is unobserved: a step joins neighbouring grid points, among the curves observed at both.
    Maps step along each of their dimensions.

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
    frame = Frame(data, dim, sample=sample, reference=reference, component=component)
    weighting = step_weighting(frame, weights, phi, min_coverage)
    score, _ = step_scores(weighting, modified, frame)
    depth = average_components(frame, Field(score, "curve"), component_weights)
    attrs = {"long_name": "modified " * bool(modified) + "shape variation", "modified": modified}
    attrs |= frame.describe() | weighting.attrs | {"component_weights": component_weights}
    return frame.label(depth, "shape_variation", attrs, without=component)


def step_weighting(
    frame: Frame, weights: Weights, phi: Phi = None, min_coverage: float | None = None
) -> Weighting:
    """The weighting of steps, which is equal by default."""
    if frame.points < 2:
        raise ValueError(f"A shape needs at least two grid points, but {frame.grid} has one.")
    return Weighting(frame, "equal" if weights is None else weights, phi, min_coverage)


def step_scores(weighting: Weighting, modified: bool, frame: Frame) -> tuple[Any, Any]:
    """Each curve's shape variation, and the weight of the steps that it rests on."""
    *sides, weights = (in_order(frame, f) for f in (*compared(frame), weighting.fields[0]))
    score = partial(_sums, modified, rounding(frame), weighting.rule, 2 * len(sides))
    parts = []
    for axis in frame.axes.groups()[2]:
        if frame.data.array.shape[axis] > 1:
            fields = [end for side in sides for end in _ends(side, axis)]
            fields.append(weights.holding(np.minimum(*(end.array for end in _ends(weights, axis)))))
            fields += weighting.fields[1:]
            sums = [Output("curve")] * 4
            parts.append(sweep(score, fields, sums, frame.axes, whole="sample", name="steps"))
    sized, sizes, plain, seen = (sum(f.array for f in each) for each in zip(*parts, strict=True))
    return np.where(sizes > 0, ratio(sized, sizes), ratio(plain, seen)), seen


def _ends(field: Field, axis: int) -> list[Field]:
    if field.array.shape[axis] == 1:
        return [field, field]
    cuts = slice(None, -1), slice(1, None)
    return [field.holding(field.array[(*[slice(None)] * axis, cut)]) for cut in cuts]


def _sums(modified: bool, eps: float, rule: Rule, count: int, *tiles: np.ndarray) -> list[Any]:
    columns = [tile.reshape(-1, tile.shape[2]) for tile in tiles[:count]]
    for values in columns:
        refuse_infinite(values, "Shape variation")
    before, after, sample = columns[0], columns[1], tuple(columns[2:]) or None
    if modified:
        scores, m = variation.shifted_scores(before, after, sample, eps)
    else:
        scores, m = variation.plain_scores(before, after, sample)
    shape = tiles[0].shape
    m = m.reshape(shape[:2])
    weights = rule(m, *tiles[count:]) * (m >= 2)
    sums = np.zeros((4, shape[0], shape[2]))
    variation.accumulate(tiles[0], tiles[1], scores.reshape(shape), weights, sums)
    return list(sums)
