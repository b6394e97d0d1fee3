"""What an integrated depth is made of: its pointwise values, and where a curve is observed."""

from collections.abc import Hashable
from functools import partial
from typing import Any

import numpy as np
import xarray as xr

from .._engine import Output, Ranks, sweep_ranks
from .._frame import Dims, Frame, Weights, maps_over_variables
from .._frame.steps import covered_weight
from .._frame.weighting import average_components, grid_weights, ratio
from .._scoring.marginals import Estimator, Marginal, marginal

__all__ = ["coverage", "pointwise"]


@maps_over_variables
def pointwise(
    data: xr.DataArray,
    dim: Dims,
    *,
    method: str = "mbd",
    order: int = 2,
    estimator: Estimator = "count",
    sample: Dims | None = None,
    reference: xr.DataArray | None = None,
    component: Hashable | None = None,
) -> xr.DataArray:
    """The depth of every value, before averaging: where is a curve odd?

    Parameters
    ----------
    {shared}
    method : {"mbd", "integrated", "fraiman_muniz", "total_variation", "mei", "mhi"}
        The depth whose pointwise formula to use, with its range and its treatment of ties.
    order : int, default 2
        As in ``mbd``.

    Returns
    -------
    DataArray
        Shaped like the data, each component ranked on its own. NaN where the value is
        unobserved or too few others are observed.

    References
    ----------
    Elías, Jiménez, Paganoni and Sangalli (2022): the integrand of their equation 3.

    Examples
    --------
    >>> da = xr.DataArray([[0, 0], [1, np.nan], [2, 2], [3, 3]], dims=("curve", "t"))
    >>> da.depth.pointwise("t").values[1].round(3)
    array([0.833,   nan])
    """
    depth = marginal(method, estimator, order)
    least = max(depth.least, 2)
    frame = Frame.of(locals(), least=least)
    name = f"pointwise_{method}"
    evaluate = partial(_evaluate, depth)
    (values,) = sweep_ranks(
        evaluate, frame.data, frame.ranked_against, [], [Output("value")], frame.axes, name=name
    )
    attrs = {"long_name": f"pointwise {method}", "method": method, "estimator": estimator}
    options = frame.describe() | {"order": order if method == "mbd" else None}
    return frame.label(values, "pointwise", attrs | options)


@maps_over_variables
def coverage(
    data: xr.DataArray,
    dim: Dims,
    *,
    sample: Dims | None = None,
    reference: xr.DataArray | None = None,
    weights: Weights = None,
    component: Hashable | None = None,
    component_weights: Any = None,
) -> xr.DataArray:
    """The share of the sample's points, by weight, that each curve covers.

    The depth of a fragment rests on few points, so read the two together. Points that no curve of
    the sample has do not count, so a record of summers is complete; a lone curve is held against
    its whole grid. A curve on a regular, coarser step covers the points between its observations.

    Parameters
    ----------
    {shared}

    Returns
    -------
    DataArray
        From 0 for a curve that is never observed to 1 for a complete one.

    Examples
    --------
    >>> da = xr.DataArray([[0, 0], [1, np.nan], [np.nan, np.nan]], dims=("curve", "t"))
    >>> da.depth.coverage("t").values
    array([1. , 0.5, 0. ])
    """
    frame = Frame.of(locals(), least=1)
    points = grid_weights(frame, masked=frame.size > 1)
    seen, unseen = covered_weight(frame, frame.data, points)
    if frame.size > 1:  # A problem without any observation has no points either.
        unseen = unseen.holding(np.where(seen.array > 0, unseen.array, 1))
    share = seen.holding(ratio(seen.array, seen.array + unseen.array))
    share = average_components(frame, share)
    attrs = {"long_name": "observed share of the curve"} | frame.describe()
    attrs["weights"] = "spacing" if weights is None else weights
    return frame.label(share, "coverage", attrs, without=component)


def _evaluate(depth: Marginal, ranks: Ranks) -> np.ndarray:
    counts = ranks.counts.reshape(ranks.m.size, -1)
    out = np.empty(counts.shape)
    depth.formula.evaluate(counts, ranks.m.ravel(), depth.least, depth.order, out)
    return out
