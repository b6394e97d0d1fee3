"""Depths that fall with a distance from the sample."""

import math
from functools import partial
from typing import Literal

import numpy as np
import xarray as xr

from ..._frame import Frame
from ..._frame.checks import Seed, count, positive, seed
from ..._frame.vocabulary import Dims
from ..._kernels.geometry.mcd import mcd
from ..._kernels.geometry.span import span
from ..._scoring.cloud import DIRECTIONS, CloudDepth, least_over, linear, score
from ..._scoring.record import declare
from .._kernels.distances import nearness
from ._kernels import mean_distances, projections
from ._kernels.flat import within_flat


def _by_moments(points: np.ndarray, sample: np.ndarray) -> np.ndarray:
    return 1 / (1 + span(sample).squared_distance(points))


def _by_mcd(points: np.ndarray, sample: np.ndarray, fraction: float | None) -> np.ndarray:
    fits = (mcd(cloud, fraction=fraction) for cloud in sample)
    return 1 / (1 + np.array([f.squared_distance(z) for f, z in zip(fits, points, strict=True)]))


def _mcd_cost(m: int, size: int) -> float:
    square = min(size, m) ** 2
    return (1e6 + 6e4 * square) / m + 500 + 10 * square


def _mahalanobis(scatter: str, fraction: float | None) -> CloudDepth:
    attrs = {"long_name": "Mahalanobis depth", "scatter": scatter, "fraction": fraction}
    if scatter not in ("cov", "mcd"):
        raise ValueError(f"scatter must be 'cov' or 'mcd', not {scatter!r}.")
    if scatter == "cov":
        if fraction is not None:
            raise ValueError("fraction belongs to scatter='mcd'.")
        return CloudDepth("mahalanobis", _by_moments, attrs, split=False)
    if fraction is not None and not 0.5 <= positive(fraction, "fraction") <= 1:
        raise ValueError(f"fraction must be between 0.5 and 1, not {fraction!r}.")
    func, remedy = partial(_by_mcd, fraction=fraction), "Use scatter='cov'."
    return CloudDepth("mahalanobis", func, attrs, _mcd_cost, split=False, remedy=remedy)


@declare(kind="clouds", at_point=_mahalanobis)
def mahalanobis(
    data: xr.DataArray,
    dim: Dims,
    *,
    sample: Dims | None = None,
    reference: xr.DataArray | None = None,
    scatter: Literal["cov", "mcd"] = "cov",
    fraction: float | None = None,
) -> xr.DataArray:
    """Mahalanobis depth: 1 / (1 + (z - μ)' Σ⁻¹ (z - μ)), in [0, 1].

    It is affine invariant, and its contours are ellipsoids whatever the data (Vencálek, 1.2.5).
    If Σ is singular, distances are taken within the flat that it spans, and points off that flat
    have depth 0.

    Parameters
    ----------
    {points}
    {shared}
    scatter : {"cov", "mcd"}, default "cov"
        "cov" uses the mean, and the covariance with divisor m - 1. "mcd" uses the reweighted
        minimum covariance determinant estimate, which outliers do not distort. It gives the same
        answer on every call.
    fraction : float, optional
        The share of the sample, from 0.5 to 1, to which the MCD is fitted; by default about half.

    Examples
    --------
    >>> square = xr.DataArray([[0, 0], [2, 0], [0, 2], [2, 2], [1, 1]], dims=("point", "xy"))
    >>> square.depth.mahalanobis("xy").values.round(3)
    array([0.333, 0.333, 0.333, 0.333, 1.   ])
    """
    return score(_mahalanobis(scatter, fraction), Frame.of(locals()))


def _by_projections(
    points: np.ndarray, sample: np.ndarray, count: int, seed: int, skew: bool | str
) -> np.ndarray:
    directions = projections.projection_directions(sample, count, seed, bool(skew))
    depth = partial(projections.projection_depth, points, sample, skew)
    return least_over(depth, directions, len(points), len(sample))


def _projection(directions: int, skew: bool | str, rng: Seed) -> CloudDepth:
    if isinstance(skew, str) and skew != "fence":
        raise ValueError(f"skew must be True, False or 'fence', not {skew!r}.")
    skew = skew if isinstance(skew, str) else bool(skew)
    directions = count(directions, "directions")
    one = partial(_by_projections, count=directions, seed=seed(rng), skew=skew)
    name = "skew-adjusted projection depth" if skew else "projection depth"
    return CloudDepth(
        "projection",
        partial(within_flat, one, standard=True),
        {"long_name": name, "directions": directions, "skew": skew},
        partial(linear, fixed=directions * (100 if skew else 5), pair=0),
        split=False,
        remedy="Use fewer directions=.",
    )


@declare(kind="clouds", at_point=_projection)
def projection(
    data: xr.DataArray,
    dim: Dims,
    *,
    sample: Dims | None = None,
    reference: xr.DataArray | None = None,
    directions: int = DIRECTIONS,
    skew: bool | Literal["fence"] = False,
    rng: Seed = None,
) -> xr.DataArray:
    """Projection depth: 1 / (1 + O), with O the largest ``|u'z - median| / MAD`` over directions u.

    It lies in [0, 1], resists outliers, and stays positive outside the sample's hull (Vencálek,
    1.2.5 and 3.3.2). The MAD is unscaled. The directions move with the data, so the result is
    affine invariant; as there are finitely many, it is an upper bound on the exact depth.
    Where a projection's MAD is 0, points off its median have depth 0.

    Parameters
    ----------
    {points}
    {shared}
    directions : int, default 1000
        How many directions to try.
    skew : bool or "fence", default False
        Replace the MAD by the distance from the median to the whisker, on the point's side, of
        the boxplot adjusted by the medcouple: Hubert and Van der Veeken's adjusted outlyingness.
        "fence" measures to the boxplot's fence instead, as Vencálek's Definition 3.2 does.
        If no more than ``directions`` hyperplanes pass through K sample points, their normals
        are the directions.

    Examples
    --------
    >>> line = xr.DataArray([[0], [1], [2], [3], [10]], dims=("point", "x"))
    >>> line.depth.projection("x").values.round(3)
    array([0.333, 0.5  , 1.   , 0.5  , 0.111])
    """
    return score(_projection(directions, skew, rng), Frame.of(locals()))


def _by_distance(points: np.ndarray, sample: np.ndarray, p: float, standardize: bool) -> np.ndarray:
    if not standardize:
        return nearness(mean_distances.mean_distance(points, sample, p))
    fit = span(sample)
    placed, off = fit.place(points)
    return ~off / (1 + mean_distances.mean_distance(placed, fit.place(sample)[0], p))


def _lp(p: float, standardize: bool) -> CloudDepth:
    p = positive(p, "p")
    if standardize and p != 2:
        raise ValueError(
            "standardize=True needs p=2, because other norms depend on how the whitened axes are "
            "turned. Divide each coordinate by its own scale instead."
        )
    return CloudDepth(
        "lp",
        partial(_by_distance, p=p, standardize=standardize),
        {"long_name": f"L{p:g} depth", "p": p, "standardize": bool(standardize)},
        partial(linear, pair=2 if p in (1, 2, math.inf) else 60),
    )


@declare(kind="clouds", at_point=_lp)
def lp(
    data: xr.DataArray,
    dim: Dims,
    *,
    sample: Dims | None = None,
    reference: xr.DataArray | None = None,
    p: float = 2,
    standardize: bool = False,
) -> xr.DataArray:
    """Lp depth: 1 / (1 + the mean of ``‖z - X‖ₚ`` over the sample), in [0, 1].

    A sample point counts its own distance, 0. The depth depends on the units unless it is
    standardized (Vencálek, 1.2.5).

    Parameters
    ----------
    {points}
    {shared}
    p : float, default 2
        The order of the norm: above 0, and possibly ``np.inf``.
    standardize : bool, default False
        Use Mahalanobis distances, which makes the L2 depth affine invariant. Points off the flat
        of a singular covariance then have depth 0.

    Examples
    --------
    >>> corner = xr.DataArray([[0, 0], [3, 0], [0, 4]], dims=("point", "xy"))
    >>> corner.depth.lp("xy").values.round(3)
    array([0.3  , 0.273, 0.25 ])
    """
    return score(_lp(p, standardize), Frame.of(locals()))


def _by_density(points: np.ndarray, sample: np.ndarray, bandwidth: float | None) -> np.ndarray:
    fit = span(sample)
    m = (~np.isnan(sample[..., 0])).sum(axis=1)
    factor = m ** (-1 / (fit.rank + 4)) if bandwidth is None else np.full(len(m), bandwidth)
    placed, off = fit.place(points)
    unit = math.sqrt(2) * factor[:, None, None]
    mean = mean_distances.mean_gaussian(placed / unit, fit.place(sample)[0] / unit)
    height = np.exp(-fit.log_volume() - fit.rank * np.log(math.sqrt(2 * math.pi) * factor))
    return ~off * mean * height[:, None]


def _likelihood(bandwidth: float | None) -> CloudDepth:
    if bandwidth is not None and not positive(bandwidth, "bandwidth") < math.inf:
        raise ValueError("bandwidth must be finite.")
    return CloudDepth(
        "likelihood",
        partial(_by_density, bandwidth=None if bandwidth is None else float(bandwidth)),
        {"long_name": "likelihood depth", "bandwidth": bandwidth or "scott"},
        partial(linear, pair=3),
    )


@declare(kind="clouds", at_point=_likelihood, highest=math.inf)
def likelihood(
    data: xr.DataArray,
    dim: Dims,
    *,
    sample: Dims | None = None,
    reference: xr.DataArray | None = None,
    bandwidth: float | None = None,
) -> xr.DataArray:
    """Likelihood depth: a Gaussian kernel estimate of the sample's density at each point.

    It follows several modes, unlike the other depths (Vencálek, 1.2.5). Being a density, it may
    exceed 1, and an affine map divides it by the determinant but keeps its order. A sample point
    counts its own kernel. If the covariance is singular, this is the density within the flat that
    the sample spans, and 0 off it.

    Parameters
    ----------
    {points}
    {shared}
    bandwidth : float, optional
        The kernel's covariance is the sample's times the square of this. By default it is Scott's
        ``m ** (-1 / (K + 4))``, as in ``scipy.stats.gaussian_kde``.

    Examples
    --------
    >>> modes = xr.DataArray([[-5], [-5], [0], [5], [5]], dims=("point", "x"))
    >>> modes.depth.likelihood("x", bandwidth=0.2).values.round(2)
    array([0.16, 0.16, 0.08, 0.16, 0.16])
    """
    return score(_likelihood(bandwidth), Frame.of(locals()))
