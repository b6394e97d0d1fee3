"""Integrated depths: means of a pointwise rank formula over the points where a curve is observed.

Elías, Jiménez, Paganoni and Sangalli (2022) define these means for partially observed curves.
"""

from collections.abc import Callable, Hashable
from typing import Any

import xarray as xr

from ..._frame import Dims, Phi, Weights
from ..._scoring import marginals as _marginals
from ..._scoring.integrated import mean_depth
from ..._scoring.marginals import Estimator, Marginal
from ..._scoring.method import cloud_marginal, highest_of_marginal
from ..._scoring.record import DEPTHS, declare
from ._jointly import joint_mean

__all__ = [
    "fraiman_muniz",
    "integrated",
    "mbd",
    "mei",
    "mhi",
    "modified_half_region",
    "total_variation",
]


def _formulas(*names: str) -> Callable[[str], list[Marginal]]:
    return lambda estimator: [_marginals.marginal(name, estimator) for name in names]


def _halfspace_formula(marginal: Any, component: Hashable | None) -> list[Marginal] | None:
    plain = isinstance(marginal, str) and marginal == "halfspace" and component is None
    return [_marginals.marginal("integrated")] if plain else None


def _mean_of_ranks(name: str, attrs: dict[str, Any], arguments: dict[str, Any]) -> xr.DataArray:
    record = DEPTHS[name]
    formulas = record.ask(record.formulas, arguments)
    frame = record.frame(arguments, max(2, *(formula.least for formula in formulas)))
    options = frame.options
    mean = mean_depth(frame, formulas, name)
    attrs = attrs | frame.describe() | options.described
    attrs["weights"] = "spacing" if options.weights is None else options.weights
    attrs |= {"component_weights": options.component_weights, "tolerance": options.tolerance}
    return frame.label(mean, name, attrs, without=frame.component)


@declare(
    formulas=lambda estimator, order: [_marginals.marginal("mbd", estimator, order)],
    highest=lambda order: order - 1,
)
def mbd(
    data: xr.DataArray,
    dim: Dims,
    *,
    order: int = 2,
    estimator: Estimator = "count",
    sample: Dims | None = None,
    reference: xr.DataArray | None = None,
    weights: Weights = None,
    sample_weights: Any = None,
    phi: Phi = None,
    min_coverage: float | None = None,
    component: Hashable | None = None,
    component_weights: Any = None,
    tolerance: float | None = None,
) -> xr.DataArray:
    """Modified band depth: how much of the time a curve lies between two others.

    Where b and a of the m observed values lie strictly below and above the curve, the pointwise
    depth is ``1 - (C(a, 2) + C(b, 2)) / C(m, 2)``: the share of pairs whose closed band holds
    the value, so ties are inside. With ``estimator="ecdf"`` it is ``2F(1 - F)``, where
    ``F = 1 - a/m``. Points with fewer values than a band needs get no weight.

    NaN is unobserved: the mean runs over the curve's observed points, weighted by
    ``weights × phi(q)``.

    Parameters
    ----------
    {shared}
    order : int, default 2
        Sum the depths for bands of 2 up to this many curves.

    Returns
    -------
    DataArray
        From 0 to ``order - 1``; high is typical. NaN for a curve that is never compared.

    References
    ----------
    López-Pintado and Romo (2009), as in Schücker's Definition 3.25;
    Elías, Jiménez, Paganoni and Sangalli (2022) for gaps.

    Examples
    --------
    >>> da = xr.DataArray([[0, 0, 0], [1, np.nan, 1], [2, 2, 2], [3, 3, 3]], dims=("curve", "t"))
    >>> da.depth.mbd("t").values.round(3)
    array([0.545, 0.833, 0.879, 0.545])
    """
    attrs = {"long_name": "modified band depth", "order": order, "estimator": estimator}
    return _mean_of_ranks("mbd", attrs, locals())


@declare(formulas=_halfspace_formula, joint=True, highest=highest_of_marginal)
def integrated(
    data: xr.DataArray,
    dim: Dims,
    *,
    marginal: str | Callable[..., Any] = "halfspace",
    sample: Dims | None = None,
    reference: xr.DataArray | None = None,
    weights: Weights = None,
    sample_weights: Any = None,
    phi: Phi = None,
    min_coverage: float | None = None,
    component: Hashable | None = None,
    component_weights: Any = None,
    tolerance: float | None = None,
) -> xr.DataArray:
    """Integrated depth: the mean of a curve's pointwise depth, of one component or several jointly.

    Where b, e and a of the m observed values lie below, at and above the curve, the pointwise
    halfspace depth is ``(min(a, b) + e) / m``. With ``component``, the curves form a point cloud
    at each grid point, and a curve is observed only where it has every component. Joint depths
    are exact, whatever ``tolerance`` allows.

    ``weights="volume"`` is then the area where the halfspace depth exceeds 1/4, for any marginal.
    With three or more components, it is the volume of the box of such intervals along whitened
    axes. A grid point where that region is flat, as it is for very few curves, has no weight.

    NaN is unobserved: the mean runs over the curve's observed points, weighted by
    ``weights × phi(q)``.

    Parameters
    ----------
    {shared}
    marginal : str or callable, default "halfspace"
        The point-cloud depth taken at each grid point, such as "simplicial" or "spatial". Set its
        options with ``functools.partial(xdepth.halfspace, directions=200)``.
    component_weights : None
        The components are joint, so weights for them are an error.

    Returns
    -------
    DataArray
        From 0 to 1; high is typical.

    References
    ----------
    Claeskens, Hubert, Slaets and Vakili (2014);
    Elías, Jiménez, Paganoni and Sangalli (2022) for gaps.

    Examples
    --------
    >>> da = xr.DataArray([[0, 0, 0], [1, np.nan, 1], [2, 2, 2], [3, 3, 3]], dims=("curve", "t"))
    >>> da.depth.integrated("t").values.round(3)
    array([0.273, 0.5  , 0.545, 0.273])
    """
    if _halfspace_formula(marginal, component):
        attrs = {"long_name": "integrated depth", "marginal": "halfspace"}
        return _mean_of_ranks("integrated", attrs, locals())
    if sample_weights is not None:
        raise ValueError("sample_weights serves one component and marginal='halfspace'. Use mbd.")
    frame = DEPTHS["integrated"].frame(locals())
    cloud = cloud_marginal(marginal, frame)
    attrs = {"long_name": "integrated depth", "marginal": cloud.name}
    return joint_mean(frame, "integrated", attrs, cloud)


@declare(formulas=_formulas("fraiman_muniz"))
def fraiman_muniz(
    data: xr.DataArray,
    dim: Dims,
    *,
    estimator: Estimator = "count",
    sample: Dims | None = None,
    reference: xr.DataArray | None = None,
    weights: Weights = None,
    sample_weights: Any = None,
    phi: Phi = None,
    min_coverage: float | None = None,
    component: Hashable | None = None,
    component_weights: Any = None,
    tolerance: float | None = None,
) -> xr.DataArray:
    """Fraiman-Muniz depth: how near a curve stays to the pointwise median rank.

    The pointwise depth is ``1 - abs(1/2 - F)``, where F is the share of observed values at or
    below the curve. Ties count as below, so the depth changes with the sign of the data.
    Both estimators give this formula.

    NaN is unobserved: the mean runs over the curve's observed points, weighted by
    ``weights × phi(q)``.

    Parameters
    ----------
    {shared}

    Returns
    -------
    DataArray
        From 1/2 to 1; high is typical.

    References
    ----------
    Fraiman and Muniz (2001);
    Elías, Jiménez, Paganoni and Sangalli (2022) for gaps.

    Examples
    --------
    >>> da = xr.DataArray([[0, 0, 0], [1, np.nan, 1], [2, 2, 2], [3, 3, 3]], dims=("curve", "t"))
    >>> da.depth.fraiman_muniz("t").values.round(3)
    array([0.773, 1.   , 0.773, 0.5  ])
    """
    attrs = {"long_name": "Fraiman-Muniz depth", "estimator": estimator}
    return _mean_of_ranks("fraiman_muniz", attrs, locals())


@declare(formulas=_formulas("total_variation"), highest=0.25)
def total_variation(
    data: xr.DataArray,
    dim: Dims,
    *,
    estimator: Estimator = "count",
    sample: Dims | None = None,
    reference: xr.DataArray | None = None,
    weights: Weights = None,
    sample_weights: Any = None,
    phi: Phi = None,
    min_coverage: float | None = None,
    component: Hashable | None = None,
    component_weights: Any = None,
    tolerance: float | None = None,
) -> xr.DataArray:
    """Total variation depth: the variance of the event that another curve lies at or below.

    The pointwise depth is ``F(1 - F)``, where F is the share of observed values at or below the
    curve. Ties count as below. Both estimators give this formula. Its authors weigh by the
    sample's spread, which is ``weights="std"``.

    NaN is unobserved: the mean runs over the curve's observed points, weighted by
    ``weights × phi(q)``.

    Parameters
    ----------
    {shared}

    Returns
    -------
    DataArray
        From 0 to 1/4; high is typical.

    References
    ----------
    Huang and Sun (2019);
    Elías, Jiménez, Paganoni and Sangalli (2022) for gaps.

    Examples
    --------
    >>> da = xr.DataArray([[0, 0, 0], [1, np.nan, 1], [2, 2, 2], [3, 3, 3]], dims=("curve", "t"))
    >>> da.depth.total_variation("t").values.round(3)
    array([0.197, 0.25 , 0.197, 0.   ])
    """
    attrs = {"long_name": "total variation depth", "estimator": estimator}
    return _mean_of_ranks("total_variation", attrs, locals())


@declare(formulas=_formulas("mei"))
def mei(
    data: xr.DataArray,
    dim: Dims,
    *,
    estimator: Estimator = "count",
    sample: Dims | None = None,
    reference: xr.DataArray | None = None,
    weights: Weights = None,
    sample_weights: Any = None,
    phi: Phi = None,
    min_coverage: float | None = None,
    component: Hashable | None = None,
    component_weights: Any = None,
    tolerance: float | None = None,
) -> xr.DataArray:
    """Modified epigraph index: the mean share of the sample at or above a curve.

    Where e and a of the m observed values lie at and above the curve, the pointwise value is
    ``(a + e) / m``, or ``a / m`` with ``estimator="ecdf"``. It orders from top to bottom.

    NaN is unobserved: the mean runs over the curve's observed points, weighted by
    ``weights × phi(q)``.

    Parameters
    ----------
    {shared}

    Returns
    -------
    DataArray
        From 0 for the highest curves to 1 for the lowest.

    References
    ----------
    López-Pintado and Romo (2011);
    Elías, Jiménez, Paganoni and Sangalli (2022) for gaps.

    Examples
    --------
    >>> da = xr.DataArray([[0, 0, 0], [1, np.nan, 1], [2, 2, 2], [3, 3, 3]], dims=("curve", "t"))
    >>> da.depth.mei("t").values.round(3)
    array([1.   , 0.75 , 0.545, 0.273])
    """
    attrs = {"long_name": "modified epigraph index", "estimator": estimator}
    return _mean_of_ranks("mei", attrs, locals())


@declare(formulas=_formulas("mhi"))
def mhi(
    data: xr.DataArray,
    dim: Dims,
    *,
    estimator: Estimator = "count",
    sample: Dims | None = None,
    reference: xr.DataArray | None = None,
    weights: Weights = None,
    sample_weights: Any = None,
    phi: Phi = None,
    min_coverage: float | None = None,
    component: Hashable | None = None,
    component_weights: Any = None,
    tolerance: float | None = None,
) -> xr.DataArray:
    """Modified hypograph index: the mean share of the sample at or below a curve.

    Where b and e of the m observed values lie below and at the curve, the pointwise value is
    ``(b + e) / m``, or ``max(b + e - 1, 0) / m`` with ``estimator="ecdf"``.

    NaN is unobserved: the mean runs over the curve's observed points, weighted by
    ``weights × phi(q)``.

    Parameters
    ----------
    {shared}

    Returns
    -------
    DataArray
        From 0 for the lowest curves to 1 for the highest.

    References
    ----------
    López-Pintado and Romo (2011);
    Elías, Jiménez, Paganoni and Sangalli (2022) for gaps.

    Examples
    --------
    >>> da = xr.DataArray([[0, 0, 0], [1, np.nan, 1], [2, 2, 2], [3, 3, 3]], dims=("curve", "t"))
    >>> da.depth.mhi("t").values.round(3)
    array([0.273, 0.5  , 0.727, 1.   ])
    """
    attrs = {"long_name": "modified hypograph index", "estimator": estimator}
    return _mean_of_ranks("mhi", attrs, locals())


@declare(formulas=_formulas("mei", "mhi"))
def modified_half_region(
    data: xr.DataArray,
    dim: Dims,
    *,
    estimator: Estimator = "count",
    sample: Dims | None = None,
    reference: xr.DataArray | None = None,
    weights: Weights = None,
    sample_weights: Any = None,
    phi: Phi = None,
    min_coverage: float | None = None,
    component: Hashable | None = None,
    component_weights: Any = None,
    tolerance: float | None = None,
) -> xr.DataArray:
    """Modified half-region depth: the smaller of ``mei`` and ``mhi``.

    Ties count on both sides. It sees a curve's level and is blind to its shape.

    NaN is unobserved: the mean runs over the curve's observed points, weighted by
    ``weights × phi(q)``.

    Parameters
    ----------
    {shared}

    Returns
    -------
    DataArray
        From 0 to 1; high is typical.

    References
    ----------
    López-Pintado and Romo (2011);
    Elías, Jiménez, Paganoni and Sangalli (2022) for gaps.

    Examples
    --------
    >>> da = xr.DataArray([[0, 0, 0], [1, np.nan, 1], [2, 2, 2], [3, 3, 3]], dims=("curve", "t"))
    >>> da.depth.modified_half_region("t").values.round(3)
    array([0.273, 0.5  , 0.545, 0.273])
    """
    attrs = {"long_name": "modified half-region depth", "estimator": estimator}
    return _mean_of_ranks("modified_half_region", attrs, locals())
