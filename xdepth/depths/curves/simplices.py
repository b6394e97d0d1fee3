"""Band depths of multivariate curves."""

import math
from collections.abc import Hashable
from functools import partial
from typing import Any

import numpy as np
import xarray as xr

from ..._frame import Dims, Phi, Weights, checks
from ..._frame.cost import afford
from ..._frame.values import refuse_infinite
from ..._scoring.method import cloud_marginal
from ..._scoring.record import DEPTHS, declare
from ._domain import Domain
from ._jointly import joint_mean
from ._kernels import simplex_bands

__all__ = ["simplicial_band"]

#: Nanoseconds of one core: what a tile should take.
_TILE = 2e7


@declare(joint=True, gaps=False)
def simplicial_band(
    data: xr.DataArray,
    dim: Dims,
    *,
    component: Hashable | None = None,
    modified: bool = False,
    simplices: int | None = None,
    sample: Dims | None = None,
    reference: xr.DataArray | None = None,
    weights: Weights = None,
    phi: Phi = None,
    min_coverage: float | None = None,
    component_weights: Any = None,
    rng: checks.Seed = 0,
) -> xr.DataArray:
    """Simplicial band depth: how often a curve of K components stays between K + 1 others.

    It is the share of the sets of K + 1 sample curves whose closed simplex holds the curve at
    every grid point. Flat simplices count, and a sample curve lies in those that it is a corner of.
    Rough curves leave nearly every simplex somewhere, so most of them tie: the modified depth, the
    mean of the pointwise simplicial depth, then orders them better, and is much quicker.

    A point needs every component. The plain depth refuses gaps, because a fragment has fewer
    chances to leave a simplex; ``min_coverage=1`` keeps the points that all curves have.

    Parameters
    ----------
    {shared}
    modified : bool, default False
        Take the share of the time inside, weighted by ``weights × phi(q)``. Otherwise a weight
        only leaves out the points where it is 0.
    simplices : int, optional
        Estimate the plain depth from this many random simplices. By default it is exact, in
        O(n^(K+1)) a curve, and refused where that would take too long.
    component_weights : None
        The components are joint, so weights for them are an error.

    Returns
    -------
    DataArray
        From 0 to 1; high is typical. With one component these are ``band`` and ``mbd``.

    References
    ----------
    López-Pintado, Sun, Lin and Genton (2014), as in Schücker's Definition 3.47 and Remark 3.48.

    Examples
    --------
    >>> corners = xr.DataArray([[0, 0], [4, 0], [0, 4], [1, 1]], dims=("curve", "variable"))
    >>> corners.expand_dims(t=3).depth.simplicial_band("t", component="variable").values
    array([0.75, 0.75, 0.75, 1.  ])
    """
    size = data.sizes.get(component, 1)
    frame = DEPTHS["simplicial_band"].frame(locals(), least=size + 1)
    if modified:
        if simplices is not None:
            raise ValueError(
                "simplices= is for the plain depth. To sample the modified one, use integrated "
                "with marginal=functools.partial(xdepth.simplicial, simplices=...)."
            )
        attrs = {"long_name": "modified simplicial band depth", "modified": True}
        return joint_mean(frame, "simplicial_band", attrs, cloud_marginal("simplicial"))
    simplices = None if simplices is None else checks.count(simplices, "simplices")
    m, points = frame.size, frame.points
    if simplices is None and size == 2:
        time = m * m * points * 0.5 + math.comb(m, 3) * (0.3 + 0.4 * math.ceil(points / 64))
    else:
        time = min(simplices or math.comb(m, size + 1), 1e30) * 15.0 * size
    worth = min(m, frame.curves)
    afford(
        f"The simplicial band depth among {m:,} curves of {size} components", frame, time * worth,
        "Pass modified=True, or estimate it from a few thousand random simplices=.",
        frame.curves / worth,
    )  # fmt: skip
    domain, rows = Domain(frame), max(int(_TILE / time), 8)
    count = partial(_simplex_bands, simplices, checks.seed(rng))
    depth = domain.against(count, [frame.data], [frame.sample_field], rows=rows)
    attrs = {"long_name": "simplicial band depth", "modified": False, "simplices": simplices}
    return domain.result(depth, "simplicial_band", attrs)


def _simplex_bands(
    simplices: int | None, seed: int, curves: np.ndarray, sample: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    depth = np.full(len(curves), np.nan)
    (seen, curves), (_, sample) = _complete(curves, weights > 0), _complete(sample, weights > 0)
    m, _, size = sample.shape
    if m > size and seen.any():
        corners = None if simplices is None else _draw(m, size + 1, simplices, seed)
        depth[seen] = simplex_bands.depth(curves, sample, corners)
    return depth


def _complete(curves: np.ndarray, used: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Which curves are observed at the points in use, and those as (curve, point, component)."""
    curves = curves.reshape(*curves.shape[:2], -1)[:, used]
    refuse_infinite(curves, "A simplex")
    gaps = np.isnan(curves).any(axis=2)
    seen = ~gaps.all(axis=1)
    if gaps[seen].any():
        raise ValueError(
            "simplicial_band needs complete curves, and some have NaN: it would rank short curves "
            "as deep. Pass modified=True, or min_coverage=1 to use only the points that all sample "
            "curves have."
        )
    return seen, curves[seen]


def _draw(m: int, size: int, count: int, seed: int) -> np.ndarray:
    """``count`` random sets of ``size`` different numbers below m, by Floyd's method."""
    rng, sets = np.random.default_rng(seed), np.empty((count, size), np.int64)
    for j, top in enumerate(range(m - size, m)):
        drawn = rng.integers(top + 1, size=count)
        sets[:, j] = np.where((sets[:, :j] == drawn[:, None]).any(axis=1), top, drawn)
    return sets
