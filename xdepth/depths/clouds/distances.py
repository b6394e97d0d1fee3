"""Depths that fall with a distance from the sample."""

from functools import partial
from typing import Literal

import numpy as np
import xarray as xr

from ..._extras import require
from ..._frame.public import maps_over_variables
from ..._frame.vocabulary import Dims
from ..._kernels.clouds.span import span
from ..._kernels.mcd import mcd
from ._driver import CloudDepth, score
from ._marginal import marginal_from
from ._options import about_points, positive


def _by_moments(points: np.ndarray, sample: np.ndarray) -> np.ndarray:
    return 1 / (1 + span(sample).squared_distance(points))


def _by_mcd(points: np.ndarray, sample: np.ndarray, fraction: float | None) -> np.ndarray:
    fits = (mcd(cloud, fraction=fraction) for cloud in sample)
    return 1 / (1 + np.array([f.squared_distance(z) for f, z in zip(fits, points, strict=True)]))


def _mahalanobis(estimator: str, fraction: float | None) -> CloudDepth:
    attrs = {"long_name": "Mahalanobis depth", "estimator": estimator, "fraction": fraction}
    if estimator not in ("moment", "mcd"):
        raise ValueError(f"estimator must be 'moment' or 'mcd', not {estimator!r}.")
    if estimator == "moment":
        if fraction is not None:
            raise ValueError("fraction belongs to estimator='mcd'.")
        return CloudDepth("mahalanobis", _by_moments, attrs, split=False)
    if fraction is not None and not 0.5 <= positive(fraction, "fraction") <= 1:
        raise ValueError(f"fraction must be between 0.5 and 1, not {fraction!r}.")
    require("sklearn.covariance", "learn")
    return CloudDepth("mahalanobis", partial(_by_mcd, fraction=fraction), attrs, split=False)


@maps_over_variables
@marginal_from(_mahalanobis)
@about_points
def mahalanobis(
    data: xr.DataArray,
    dim: Dims,
    *,
    sample: Dims | None = None,
    reference: xr.DataArray | None = None,
    estimator: Literal["moment", "mcd"] = "moment",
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
    estimator : {"moment", "mcd"}, default "moment"
        "moment" uses the mean, and the covariance with divisor m - 1. "mcd" uses the reweighted
        minimum covariance determinant estimate, which outliers do not distort. It needs
        scikit-learn, and gives the same answer on every call.
    fraction : float, optional
        The share of the sample, from 0.5 to 1, to which the MCD is fitted; by default about half.

    Examples
    --------
    >>> square = xr.DataArray([[0, 0], [2, 0], [0, 2], [2, 2], [1, 1]], dims=("point", "xy"))
    >>> square.depth.mahalanobis("xy").values.round(3)
    array([0.333, 0.333, 0.333, 0.333, 1.   ])
    """
    return score(_mahalanobis(estimator, fraction), data, dim, sample, reference)
