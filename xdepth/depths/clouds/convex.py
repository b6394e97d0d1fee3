"""Depths from the convex geometry of the sample: its zonoids, hulls, volumes and hyperplanes."""

import math
from functools import partial

import numpy as np
import xarray as xr

from ..._frame import Frame
from ..._frame.checks import Seed, count, seed
from ..._frame.vocabulary import Dims
from ..._kernels.geometry import lattice
from ..._kernels.geometry.span import span
from ..._kernels.robust import median_unit
from ..._scoring.cloud import SIMPLICES, CloudDepth, score
from ..._scoring.record import declare
from .._kernels.distances import nearness
from ._kernels.flat import in_order, within_flat
from ._kernels.hulls import peeled_share
from ._kernels.simplices import majority_share, mean_volume
from ._kernels.zonoid import zonoid_depth


def _zonoid_cost(m: int, size: int) -> float:
    rank = min(size, m)
    return 5e3 + 6.0 * m * rank + 5.0 * rank**3


def _zonoid() -> CloudDepth:
    func = partial(within_flat, zonoid_depth)
    return CloudDepth("zonoid", func, {"long_name": "zonoid depth"}, _zonoid_cost)


@declare(kind="clouds", at_point=_zonoid)
def zonoid(
    data: xr.DataArray,
    dim: Dims,
    *,
    sample: Dims | None = None,
    reference: xr.DataArray | None = None,
) -> xr.DataArray:
    """Zonoid depth: the largest α for which z is a mean of the sample with weights up to 1/(mα).

    It is exact and affine invariant: 1 at the sample's mean, at least 1/m within its closed hull,
    and 0 outside (Koshevoy and Mosler; Vencálek, 1.2.4). Like the mean, it follows outliers.

    Parameters
    ----------
    {points}
    {shared}

    Examples
    --------
    >>> square = xr.DataArray([[0, 0], [2, 0], [0, 2], [2, 2], [1, 1]], dims=("point", "xy"))
    >>> square.depth.zonoid("xy").values.round(3)
    array([0.2, 0.2, 0.2, 0.2, 1. ])
    """
    return score(_zonoid(), Frame.of(locals()))


def _peeling_cost(m: int, size: int) -> float:
    """Fitted to normal samples. The faces grow exponentially with K, and must fit in memory."""
    rank = min(size, m - 1)
    faces = min((1.44 * math.log(m + 1)) ** min(rank / 2, 99), math.comb(m, rank))
    return 50.0 * m ** (2 / 3) + (1e3 + m / 10) * faces if faces * min(m, 2000) < 3e7 else math.inf


def _peeling() -> CloudDepth:
    return CloudDepth(
        "peeling",
        partial(within_flat, peeled_share),
        {"long_name": "convex hull peeling depth"},
        _peeling_cost,
        split=False,
        remedy="Its robust relative, halfspace, has an approximate form: directions=1000.",
    )


@declare(kind="clouds", at_point=_peeling)
def peeling(
    data: xr.DataArray,
    dim: Dims,
    *,
    sample: Dims | None = None,
    reference: xr.DataArray | None = None,
) -> xr.DataArray:
    """Convex hull peeling depth: the number of the sample's hulls that hold the point, over m.

    Each layer takes every point on the boundary of the remaining hull, duplicates and points on
    its faces included. A last K + 1 points or fewer form no layer of their own, as in the R package
    ddalpha. The depth is affine invariant, and 0 outside the hull (Barnett; Vencálek, 1.2.5).

    Parameters
    ----------
    {points}
    {shared}

    Examples
    --------
    >>> grid = xr.DataArray([[x, y] for x in range(4) for y in range(4)], dims=("point", "xy"))
    >>> (16 * grid.depth.peeling("xy")).values.reshape(4, 4)
    array([[1., 1., 1., 1.],
           [1., 2., 2., 1.],
           [1., 2., 2., 1.],
           [1., 1., 1., 1.]])
    """
    return score(_peeling(), Frame.of(locals()))


def _subsets(m: int, size: int, draws: int | None) -> float:
    return float(min(math.comb(m, size), draws or 10**30))


def _by_volume(
    points: np.ndarray, sample: np.ndarray, standardize: bool, draws: int | None, seed: int
) -> np.ndarray:
    sample = sample if draws is None else in_order(sample)
    problems, n, size = points.shape
    if standardize:
        fit = span(sample)
        (points, off), sample = fit.place(points), fit.place(sample)[0]
        ranks, unit = fit.rank, np.ones(problems)
    else:
        centre, scale = median_unit(lattice.pack(sample)[0])
        points, sample = ((a - centre[:, None]) / scale[:, None] for a in (points, sample))
        ranks, unit, off = (
            np.full(problems, size),
            scale.prod(axis=1),
            np.zeros((problems, n), bool),
        )
    volumes = np.zeros((problems, n))
    for p, rank in enumerate(ranks):
        if rank:
            cloud = sample[p, ~np.isnan(sample[p, :, 0]), :rank]
            volumes[p] = mean_volume(points[p, :, :rank], cloud, draws, seed)
            # The simplices of a flat sample have no volume but their rounding.
            if (volumes[p] < 1e-13).any() and span(cloud[None]).rank[0] < rank:
                volumes[p, volumes[p] < 1e-13] = 0
    return ~off * nearness(unit[:, None] * volumes)


def _oja_cost(m: int, size: int, draws: int | None) -> float:
    if size == 2 and draws is None:
        return 25.0 * m
    return _subsets(m, min(size, m), draws) * size * (0.3 + 2 * size * size / m)


def _fits_volume(m: int, size: int) -> None:
    if m < size:
        raise ValueError(
            f"A volume in {size} dimensions needs {size} sample points, but there are only {m}. "
            "Check that dim names the coordinates."
        )


def _oja(standardize: bool, simplices: int | None, rng: Seed) -> CloudDepth:
    draws = None if simplices is None else count(simplices, "simplices")
    name = "simplicial volume depth" if standardize else "Oja depth"
    return CloudDepth(
        "oja",
        partial(_by_volume, standardize=standardize, draws=draws, seed=seed(rng)),
        {"long_name": name, "standardize": bool(standardize), "simplices": draws},
        partial(_oja_cost, draws=draws),
        remedy=f"Pass simplices={SIMPLICES} to sample the simplices.",
        accepts=None if standardize else _fits_volume,
    )


@declare(kind="clouds", at_point=_oja)
def oja(
    data: xr.DataArray,
    dim: Dims,
    *,
    sample: Dims | None = None,
    reference: xr.DataArray | None = None,
    standardize: bool = False,
    simplices: int | None = None,
    rng: Seed = None,
) -> xr.DataArray:
    """Oja depth: 1 / (1 + the mean volume of the simplices that z forms with K sample points).

    It lies in [0, 1] and depends on the units, unless it is standardized (Vencálek, 1.2.5).
    Within a sample that has a constant coordinate every volume is 0, and every plain depth 1.
    It is NaN where gaps leave fewer than K points.

    Parameters
    ----------
    {points}
    {shared}
    standardize : bool, default False
        Divide the volumes by the root of the covariance's determinant: the simplicial volume depth,
        which is affine invariant. If the covariance is singular, volumes are taken within its
        flat, and points off it have depth 0.
    simplices : int, optional
        Average over this many random simplices; if there are no more, all are used. By default
        the depth is exact, and refused at once if that is out of reach.

    Examples
    --------
    >>> corner = xr.DataArray([[0, 0], [3, 0], [0, 4]], dims=("point", "xy"))
    >>> corner.depth.oja("xy").values.round(3)
    array([0.333, 0.333, 0.333])
    """
    return score(_oja(standardize, simplices, rng), Frame.of(locals()))


def _by_majority(
    points: np.ndarray, sample: np.ndarray, draws: int | None, seed: int
) -> np.ndarray:
    one = partial(majority_share, count=draws, seed=seed)
    return within_flat(one, points, sample if draws is None else in_order(sample))


def _majority_cost(m: int, size: int, draws: int | None) -> float:
    return _subsets(m, min(size, m - 1), draws) * size * (0.4 + 2 * size * size / m)


def _majority(simplices: int | None, rng: Seed) -> CloudDepth:
    draws = None if simplices is None else count(simplices, "simplices")
    return CloudDepth(
        "majority",
        partial(_by_majority, draws=draws, seed=seed(rng)),
        {"long_name": "majority depth", "simplices": draws},
        partial(_majority_cost, draws=draws),
        split=False,
        remedy=f"Pass simplices={SIMPLICES} to sample the hyperplanes.",
    )


@declare(kind="clouds", at_point=_majority)
def majority(
    data: xr.DataArray,
    dim: Dims,
    *,
    sample: Dims | None = None,
    reference: xr.DataArray | None = None,
    simplices: int | None = None,
    rng: Seed = None,
) -> xr.DataArray:
    """Majority depth: the share of the sample's hyperplanes that have the point on a major side.

    A hyperplane passes through K sample points; subsets that determine none, such as duplicates,
    are left out. A side is major if, closed, it holds at least half of the sample, so both may be.
    The depth is affine invariant and at most 1, and does not fall to 0 far from the sample (Singh;
    Vencálek, 1.2.5). A sample within a flat is treated there, and points off it have depth 0.

    Parameters
    ----------
    {points}
    {shared}
    simplices : int, optional
        Use this many random subsets of K points; if there are no more, all are used. By default
        the depth is exact, and refused at once if that is out of reach.

    Examples
    --------
    >>> line = xr.DataArray([[1], [2], [3], [4], [5]], dims=("point", "x"))
    >>> line.depth.majority("x").values
    array([0.8, 1. , 1. , 1. , 0.8])
    """
    return score(_majority(simplices, rng), Frame.of(locals()))
