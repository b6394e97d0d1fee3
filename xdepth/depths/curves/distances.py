"""Depths built on the distances from a curve to all the others."""

from collections.abc import Hashable
from functools import partial
from numbers import Real
from typing import Any, Literal

import numpy as np
import xarray as xr

from ..._engine import Field, Output, each_problem, is_lazy, sweep
from ..._frame import Dims, Frame, Phi, Weighting, Weights
from ..._frame.sides import compared
from ..._frame.weighting import average_components
from ..._kernels.clean import gapless
from ..._kernels.geometry.span import span
from ..._scoring.cloud import CloudDepth
from ..._scoring.record import DEPTHS, declare
from .._kernels import distances
from .._kernels.spatial import spatial_depth
from ._centred import centred
from ._domain import Domain, pairs

__all__ = ["linfinity", "modal", "spatial"]


@declare(cost=lambda frame: 0.03 * pairs(frame) * frame.points)
def linfinity(
    data: xr.DataArray,
    dim: Dims,
    *,
    sample: Dims | None = None,
    reference: xr.DataArray | None = None,
    weights: Weights = None,
    phi: Phi = None,
    min_coverage: float | None = None,
    component: Hashable | None = None,
    component_weights: Any = None,
) -> xr.DataArray:
    """L∞ depth: ``1 / (1 + mean of max|x - y|)`` over the sample curves y.

    It sees the size of a single spike, and depends on the data's units. Weights matter only where
    they are 0.

    With gaps, each maximum runs over the points that both curves have. A maximum over fewer points
    is smaller, so the mean is divided by the factor by which the same gaps shrink the pointwise
    median's mean distance.

    Parameters
    ----------
    {shared}

    Returns
    -------
    DataArray
        Above 0 and at most 1; high is typical.

    References
    ----------
    Long and Huang (2015).

    Examples
    --------
    >>> da = xr.DataArray([[0, 0], [1, 1], [2, 6]], dims=("curve", "t"))
    >>> da.depth.linfinity("t").values.round(3)
    array([0.3  , 0.333, 0.214])
    """
    frame = DEPTHS["linfinity"].frame(locals())
    domain = Domain(frame)
    own, theirs, _ = centred(domain, "linfinity", weighted=False)
    depth = domain.against(distances.linfinity, [own], [theirs])
    return domain.result(depth, "linfinity", {"long_name": "L-infinity depth"})


@declare(cost=lambda frame: 0.012 * pairs(frame) * (frame.points + 100))
def modal(
    data: xr.DataArray,
    dim: Dims,
    *,
    bandwidth: float | None = None,
    sample: Dims | None = None,
    reference: xr.DataArray | None = None,
    weights: Weights = None,
    phi: Phi = None,
    min_coverage: float | None = None,
    component: Hashable | None = None,
    component_weights: Any = None,
) -> xr.DataArray:
    """Modal depth: the mean of ``exp(-d² / 2h²)``, where d is the distance to a sample curve.

    It is a local depth: every cluster of curves has a deep centre, and a curve between clusters
    is shallow. d is the root mean square difference, weighted by ``weights × phi(q)``.

    With gaps, d² is summed over the points that both curves have and divided by those points'
    share of the sample's variance, robustly estimated. Each sample curve counts by the weight of
    the common points. Curves look more alike on fewer points, so the mean is divided by the factor
    by which the curve's gaps raise it for the pairs among 40 sample curves.

    Parameters
    ----------
    {shared}
    bandwidth : float, optional
        h, in the data's units. By default the 15% quantile of the positive distances within the
        sample; of more than 500 curves, 500 are used, evenly spaced by distance from the median.

    Returns
    -------
    DataArray
        From 0 to 1; high is typical.

    References
    ----------
    Cuevas, Febrero and Fraiman (2007).

    Examples
    --------
    >>> da = xr.DataArray([[0, 0], [1, 1], [9, 9]], dims=("curve", "t"))
    >>> da.depth.modal("t", bandwidth=1).values.round(3)
    array([0.536, 0.536, 0.333])
    """
    if bandwidth is not None and not (isinstance(bandwidth, Real) and 0 < bandwidth < np.inf):
        raise ValueError(
            f"bandwidth is a positive distance in the data's units, not {bandwidth!r}."
        )
    frame = DEPTHS["modal"].frame(locals())
    domain = Domain(frame)
    own, theirs, energy = centred(domain, "modal")
    if bandwidth is None:
        choose = partial(each_problem, distances.bandwidth)
        (width,) = domain.sweep(choose, [theirs, energy], [Output("problem")], "problem")
    else:
        width = Field(np.full((1,) * frame.axes.ndim, float(bandwidth)), "problem")
    depth = domain.against(distances.modal, [own], [theirs], [energy, width], rows=256)
    attrs = {"long_name": "modal depth", "bandwidth": bandwidth or "15% quantile"}
    return domain.result(depth, "modal", attrs)


def _spatial_cost(frame: Frame, gaps: str | None, standardize: bool) -> float:
    return (0.12 if gaps == "drop" or standardize else 0.024) * pairs(frame) * (frame.points + 5)


def _of_points(standardize: bool) -> CloudDepth:
    attrs = {"long_name": "spatial depth", "standardize": bool(standardize)}
    return CloudDepth("spatial", _whitened if standardize else spatial_depth, attrs, _cost)


@declare(at_point=_of_points, cost=_spatial_cost)
def spatial(
    data: xr.DataArray,
    dim: Dims,
    *,
    gaps: Literal["compare", "drop"] | None = None,
    standardize: bool = False,
    sample: Dims | None = None,
    reference: xr.DataArray | None = None,
    weights: Weights = None,
    phi: Phi = None,
    min_coverage: float | None = None,
    component: Hashable | None = None,
    component_weights: Any = None,
) -> xr.DataArray:
    """Spatial depth of curves or points: one less the length of the mean unit vector to them.

    The depth of x is ``1 - |mean of (x - y) / |x - y||`` over the sample y, where a y equal to x
    adds 0. Lengths are Euclidean, weighted by ``weights × phi(q)``.

    Parameters
    ----------
    data : DataArray
        The curves or points. NaN is unobserved.
    dim : str or sequence of str
        The dimension that a curve runs along, or that holds a point's coordinates.
    {shared}
    gaps : {"compare", "drop"}, default "compare"
        Without NaN the two agree. "compare" suits curves: two are compared on the points that
        both have, squared lengths are divided by those points' share of the sample's variance,
        and the mean is taken pointwise over the curves observed there. "drop" suits point
        clouds: a point with a missing coordinate has depth NaN and is left out of the sample.
    standardize : bool, default False
        Give the sample unit covariance first, which makes the depth affine invariant, as ddalpha
        does by default. A point off the flat that the sample spans then has depth 0. It is meant
        for point clouds, and implies ``gaps="drop"``.

    Returns
    -------
    DataArray
        From 0 to 1; high is typical.

    References
    ----------
    Vardi and Zhang (2000) and Serfling (2002); Chakraborty and Chaudhuri (2014) for curves.

    Examples
    --------
    >>> da = xr.DataArray([[0, 0], [1, 1], [2, 2], [3, np.nan]], dims=("point", "axis"))
    >>> da.depth.spatial("axis", gaps="drop").values.round(3)
    array([0.333, 1.   , 0.333,   nan])
    """
    if gaps not in (None, "compare", "drop"):
        raise ValueError(f"gaps must be 'compare' or 'drop', not {gaps!r}.")
    if standardize and gaps == "compare":
        raise ValueError("standardize=True needs complete points, so it implies gaps='drop'.")
    frame = DEPTHS["spatial"].frame(locals())
    gaps = gaps or ("drop" if standardize else "compare")
    attrs = _of_points(standardize).attrs | {"gaps": gaps}
    if gaps == "compare" and not _few_and_complete(frame):
        domain = Domain(frame)
        own, theirs, energy = centred(domain, "spatial")
        depth = domain.against(distances.spatial, [own], [theirs], [energy], rows=256)
        return domain.result(depth, "spatial", attrs)

    weighting = Weighting(frame)
    fields = [frame.data, Field(frame.sample_field.array, "reference"), weighting.fields[0]]
    (depth,) = sweep(
        partial(_points, _of_points(standardize)), fields, [Output("curve")], frame.axes,
        whole="curve", name="spatial", tile_size=max(256, 65536 // frame.size) * frame.points,
    )  # fmt: skip
    depth = average_components(frame, depth)
    attrs |= frame.describe() | weighting.attrs | {"component_weights": component_weights}
    return frame.label(depth, "spatial", attrs, without=component)


def _few_and_complete(frame: Frame) -> bool:
    """Whether direct sums are quicker, and no gap can tell the two treatments apart."""
    sides = [side.array for side in compared(frame)]
    plain = frame.options.phi is None and frame.options.min_coverage is None
    return plain and frame.points <= 10 and all(not is_lazy(a) and gapless(a) for a in sides)


def _points(
    depth: CloudDepth, points: np.ndarray, sample: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    roots = np.sqrt(weights * (sample == sample).any(axis=1))[:, None]
    points, sample = (np.where(roots > 0, values, 0) * roots for values in (points, sample))
    enough = (sample == sample).all(axis=2).sum(axis=1, keepdims=True) >= 2
    enough &= roots.any(axis=2)
    return np.where(enough, depth(points, sample), np.nan)


def _whitened(points: np.ndarray, sample: np.ndarray) -> np.ndarray:
    flat = span(sample)
    (points, off), (sample, _) = flat.place(points), flat.place(sample)
    return np.where(off, 0, spatial_depth(points, sample))


def _cost(m: int, size: int) -> float:
    return m * (1 + size / 3)
