"""Depths that count the sample's points in halfspaces, or its simplices around a point."""

import math
from functools import partial
from typing import Literal

import numpy as np
import xarray as xr

from ..._frame import Frame
from ..._frame.checks import Seed, count, seed
from ..._frame.vocabulary import Dims
from ..._kernels.geometry import lattice
from ..._scoring.cloud import DIRECTIONS, SIMPLICES, CloudDepth, linear, score
from ..._scoring.record import declare
from .._kernels.tails import Center, Tail, check_center, check_tail
from ._kernels import angles, halfspace_search, line, projections, simplices
from ._kernels.flat import OneProblem, in_order, within_flat

#: Beyond this, a simplex with tied corners has too many faces, and hardly any holds a point.
_MOST_SIMPLICIAL = 12


def _exact_halfspace(points: np.ndarray, sample: np.ndarray) -> np.ndarray:
    if points.shape[2] == 1:
        below, above, m = line.sides(points[..., 0], sample[..., 0])
        return (m - np.maximum(below, above)) / m
    cloud = lattice.scaled(points, sample)
    fewest = angles.plane_halfspace if points.shape[2] == 2 else halfspace_search.fewest
    return fewest(cloud) / cloud.counts[:, None]


def _about(center: Center, depth: OneProblem, points: np.ndarray, sample: np.ndarray) -> np.ndarray:
    """``depth`` in standard position, to which a numeric centre travels as the last point."""
    if center in (None, "median"):
        return within_flat(depth, points, sample, standard=True)
    centre = np.full((len(points), 1, points.shape[2]), center, np.float64)
    if not within_flat(lambda z, _: np.ones(len(z)), centre, sample).all():
        raise ValueError(f"center={center} lies off the flat that the sample spans. Leave it out.")
    return within_flat(depth, np.concatenate([points, centre], 1), sample, standard=True)[:, :-1]


def _exact_with_tails(
    points: np.ndarray, sample: np.ndarray, tail: Tail, center: Center, seed: int
) -> np.ndarray:
    """The exact depth where more than a tail's share of the sample supports it."""
    corrected = partial(projections.corrected_halfspace, count=DIRECTIONS, seed=seed, mean=False)
    outer = _about(center, partial(corrected, tail=tail, center=center), points, sample)
    if points.shape[2] == 1:
        return outer
    start = partial(projections.tail_share, tail=tail, center=center)
    share = _about(center, start, points, sample)
    exact = _exact_halfspace(points, sample)
    return np.where(exact > share, exact, np.minimum(outer, share))


def _halfspace_cost(m: int, size: int) -> float:
    """Fitted to normal samples, whose central points take far longer than the others."""
    if size <= 2:
        return 100.0 if size == 1 else 5.0 * m
    rank = max(min(size, m - 1), 3)
    chains = 15_000 * m * math.comb(max(m - 3, 0), rank - 3)
    central = min(chains, 6 * math.isqrt((4 * m) ** rank))
    if central > 1e12:
        return math.inf
    usual = min(100.0 * m * rank * m ** min((rank - 3) / 3, 10), central)
    return (usual + central / m) / 2 ** (rank - 3)


def _tailed_cost(m: int, size: int) -> float:
    return _halfspace_cost(m, size) + linear(m, size, 0, 50 * DIRECTIONS)


def _fits_tail(m: int, size: int, tail: Tail) -> None:
    check_tail(tail, m)


def _halfspace(
    directions: int | None, reduce: str, tail: Tail | None, center: Center, rng: Seed
) -> CloudDepth:
    check_center(center, tail is not None)
    if reduce not in ("min", "mean"):
        raise ValueError(f"reduce must be 'min' or 'mean', not {reduce!r}.")
    accepts = None if tail is None else partial(_fits_tail, tail=tail)
    if directions is None:
        if reduce == "mean":
            raise ValueError("reduce='mean' averages over random directions: pass directions= too.")
        func = (
            _exact_halfspace
            if tail is None
            else partial(_exact_with_tails, tail=tail, center=center, seed=seed(rng))
        )
        return CloudDepth(
            "halfspace",
            func,
            {"long_name": "halfspace depth", "tail": tail, "center": center},
            _halfspace_cost if tail is None else _tailed_cost,
            split=tail is None,
            remedy="Pass directions=1000 for the random approximation.",
            ordinal=tail is None,
            accepts=accepts,
        )
    directions = count(directions, "directions")
    one = (
        projections.random_halfspace
        if tail is None
        else partial(projections.corrected_halfspace, tail=tail, center=center)
    )
    one = partial(one, count=directions, seed=seed(rng), mean=reduce == "mean")
    attrs = {"directions": directions, "reduce": reduce, "tail": tail, "center": center}
    return CloudDepth(
        "halfspace",
        partial(_about, center, one),
        {"long_name": "random halfspace depth", **attrs},
        partial(linear, fixed=(10 if tail is None else 50) * directions, pair=0),
        split=False,
        remedy="Use fewer directions=.",
        accepts=accepts,
    )


@declare(kind="clouds", at_point=_halfspace)
def halfspace(
    data: xr.DataArray,
    dim: Dims,
    *,
    sample: Dims | None = None,
    reference: xr.DataArray | None = None,
    directions: int | None = None,
    reduce: Literal["min", "mean"] = "min",
    tail: Tail | None = None,
    center: Center = None,
    rng: Seed = None,
) -> xr.DataArray:
    """Tukey's halfspace depth: the least share of the sample in a closed halfspace that holds z.

    It is affine invariant, at least 1/m at a sample point, and 0 outside the sample's hull
    (Vencálek, 1.2.1; Schücker, 3.1 and 5.2). Duplicates all count, and readings that are collinear
    as recorded are treated as collinear, although decimals are not exact in binary.

    Parameters
    ----------
    {points}
    {shared}
    directions : int, optional
        Use only this many random directions, which gives an upper bound. They are uniform once
        the sample is whitened, so the result is still affine invariant. By default the depth is
        exact, and refused at once if that is out of reach.
    reduce : {"min", "mean"}, default "min"
        How the depths along random directions are combined.
    tail : int or "auto", optional
        Extrapolate each side of each projection beyond its ``tail`` most extreme points with a
        generalised Pareto tail, so that the depth stays positive and ordered outside the hull.
        Without ``directions``, depths above ``tail / m`` stay exact and the others use 1,000
        directions.
    center : float or "median", optional
        Use Hill's estimate about this centre for all tails instead. 0 is Schücker's form.

    Examples
    --------
    >>> square = xr.DataArray([[0, 0], [2, 0], [0, 2], [2, 2], [1, 1]], dims=("point", "xy"))
    >>> square.depth.halfspace("xy").values
    array([0.2, 0.2, 0.2, 0.2, 0.6])
    """
    return score(_halfspace(directions, reduce, tail, center, rng), Frame.of(locals()))


def _exact_simplicial(points: np.ndarray, sample: np.ndarray) -> np.ndarray:
    size = points.shape[2]
    if size == 1:
        below, above, m = line.sides(points[..., 0], sample[..., 0])
        missing = (below * (below - 1) + above * (above - 1)) / 2
    else:
        cloud = lattice.scaled(points, sample)
        missing = (angles.plane_triangles if size == 2 else angles.space_tetrahedra)(cloud)
        m = cloud.counts[:, None].astype(float)
    total = np.ones_like(m)
    for k in range(size + 1):
        total = total * (m - k) / (k + 1)
    return np.maximum(total - missing, 0) / np.where(m > size, total, np.nan)


def _any_simplicial(
    points: np.ndarray, sample: np.ndarray, draws: int | None, seed: int
) -> np.ndarray:
    if draws is None and points.shape[2] <= 3:
        return _exact_simplicial(points, sample)
    cloud = lattice.scaled(points, in_order(sample))
    return np.array(
        [
            simplices.simplex_share(z, columns[:, :m].T, draws or SIMPLICES, seed)
            for z, columns, m in zip(cloud.points, cloud.columns, cloud.counts, strict=True)
        ]
    )


def _simplicial_cost(m: int, size: int, draws: int | None) -> float:
    if draws is None and size <= 3:
        return (100.0, 7.0 * m, 1.5 * m * m)[size - 1]
    return 0.3 * size * size * min(draws or SIMPLICES, math.comb(m, size + 1))


def _fits_simplex(m: int, size: int) -> None:
    if size > _MOST_SIMPLICIAL:
        raise ValueError(
            f"simplicial depth is limited to {_MOST_SIMPLICIAL} dimensions, but dim has {size}: "
            "hardly any simplex would hold a point. Use projection, or halfspace with directions=."
        )
    if m <= size:
        raise ValueError(
            f"A simplex in {size} dimensions has {size + 1} corners, but the sample has only {m} "
            "points. Check that dim names the coordinates."
        )


def _simplicial(simplices: int | None, rng: Seed) -> CloudDepth:
    draws = None if simplices is None else count(simplices, "simplices")
    return CloudDepth(
        "simplicial",
        partial(_any_simplicial, draws=draws, seed=seed(rng)),
        {"long_name": "simplicial depth", "simplices": draws},
        partial(_simplicial_cost, draws=draws),
        remedy=f"Pass simplices={SIMPLICES} to sample the simplices.",
        ordinal=draws is None,
        accepts=_fits_simplex,
    )


@declare(kind="clouds", at_point=_simplicial)
def simplicial(
    data: xr.DataArray,
    dim: Dims,
    *,
    sample: Dims | None = None,
    reference: xr.DataArray | None = None,
    simplices: int | None = None,
    rng: Seed = None,
) -> xr.DataArray:
    """Liu's simplicial depth: the share of the sample's closed simplices that hold the point.

    A simplex has K + 1 sample points as corners, and flat ones count too. The depth is affine
    invariant, at least (K + 1)/m at a sample point, and 0 outside the hull (Vencálek, 1.2.2).
    It is NaN where gaps leave fewer than K + 1 points. Ties are treated as in ``halfspace``.

    Parameters
    ----------
    {points}
    {shared}
    simplices : int, optional
        Estimate the share from this many random simplices; if there are no more, all are used.
        By default the depth is exact in up to three dimensions, and uses 20,000 in 4 to 12.

    Examples
    --------
    >>> square = xr.DataArray([[0, 0], [2, 0], [0, 2], [2, 2], [1, 1]], dims=("point", "xy"))
    >>> square.depth.simplicial("xy").values
    array([0.6, 0.6, 0.6, 0.6, 1. ])
    """
    return score(_simplicial(simplices, rng), Frame.of(locals()))
