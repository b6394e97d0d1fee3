"""The shape part of total variation depth."""

from collections.abc import Hashable
from functools import partial
from itertools import chain
from typing import Any

import numpy as np
import xarray as xr

from .._engine import Field, Output, sweep
from .._frame import Dims, Frame, Phi, Weighting, Weights, maps_over_variables
from .._frame.presence import present
from .._frame.steps import courses
from .._frame.values import refuse_infinite
from .._frame.weighting import Rule, average_components, ratio
from .._kernels import variation
from ._sides import compared, in_order, rounding
from ._steps import steps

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
    fields = [in_order(frame, field) for field in (*compared(frame), weighting.fields[0])]
    used, grid = in_order(frame, present(frame.sample_field, frame.axes)), courses(frame)
    parts = []
    for along in (i for i, course in enumerate(grid) if course.size > 1):
        ends, *starts = steps(fields, used, grid, along, frame.axes)
        score = partial(_sums, modified, rounding(frame), weighting.rule, len(ends), len(starts))
        tiles = [*ends, *chain(*starts), *weighting.fields[1:]]
        sums = [Output("curve")] * 4
        parts.append(sweep(score, tiles, sums, frame.axes, whole="sample", name="steps"))
    sized, sizes, plain, seen = (sum(f.array for f in each) for each in zip(*parts, strict=True))
    return np.where(sizes > 0, ratio(sized, sizes), ratio(plain, seen)), seen


def _sums(
    modified: bool, eps: float, rule: Rule, count: int, kinds: int, *tiles: np.ndarray
) -> list[Any]:
    """A curve takes the coarse step to a point only where its fine one cannot be compared."""
    (*ends, end_weights), *starts = (tiles[i * count : (i + 1) * count] for i in range(kinds + 1))
    shape = ends[0].shape
    sums, open_ends = np.zeros((4, shape[0], shape[2])), ends[0]
    for *begins, weights in starts:
        pairs = zip(begins, ends, strict=True)
        before, after, *sample = [t.reshape(-1, t.shape[2]) for pair in pairs for t in pair]
        for values in before, after, *sample:
            refuse_infinite(values, "Shape variation")
        if modified:
            scores, m = variation.shifted_scores(before, after, tuple(sample) or None, eps)
        else:
            scores, m = variation.plain_scores(before, after, tuple(sample) or None)
        m, weights = m.reshape(shape[:2]), np.nan_to_num(np.minimum(weights, end_weights))
        weights = rule(m, weights, *tiles[count * (kinds + 1) :]) * (m >= 2)
        variation.accumulate(begins[0], open_ends, scores.reshape(shape), weights, sums)
        if kinds > 1:
            open_ends = np.where(np.isnan(begins[0]) | (m < 2)[..., None], open_ends, np.nan)
    return list(sums)
