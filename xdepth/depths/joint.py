"""Band depths of multivariate curves."""

import math
from collections.abc import Hashable
from functools import partial
from typing import Any

import numpy as np
import xarray as xr

from .._engine import Field, Output, sweep
from .._frame import Dims, Frame, Phi, Weights, maps_over_variables
from .._frame.weighting import grid_weights
from .._kernels import simplex_bands
from ._jointly import joint_mean, refuse_component_weights
from ._order import refuse_infinite
from .clouds import _options
from .clouds._marginal import cloud_marginal

__all__ = ["simplicial_band"]

#: Nanoseconds of one core: what a tile should take, and the most that one problem may take.
_TILE, _LIMIT = 2e7, 6e11


@maps_over_variables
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
    rng: _options.Seed = 0,
) -> xr.DataArray:
    """Simplicial band depth: how often a curve of K components stays between K + 1 others.

    It is the share of the sets of K + 1 sample curves whose closed simplex holds the curve at
    every grid point. Flat simplices count, and a sample curve lies in those that it is a corner of.
    Rough curves leave nearly every simplex somewhere, so most of them tie: the modified depth, the
    mean of the pointwise simplicial depth, then orders them better, and is much quicker.

    A point needs every component. A simplex is judged where the curve and all its corners are
    observed, and left out if that is nowhere. Fragments therefore look deep, unless ``modified``.

    Parameters
    ----------
    {shared}
    modified : bool, default False
        Take the share of the time inside, weighted by ``weights × phi(q)``. Otherwise a weight
        only leaves out the points where it is 0.
    simplices : int, optional
        Estimate the plain depth from this many random simplices. By default it is exact, in
        O(n^(K+1)) a curve, and refused where that would take more than about ten minutes.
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
    refuse_component_weights("simplicial_band", component_weights)
    roles = {"sample": sample, "reference": reference, "component": component}
    size = data.sizes.get(component, 1)
    frame = Frame(data, dim, **roles, joint=True, least=size + 1)  # type: ignore[arg-type]
    if modified:
        if simplices is not None:
            raise ValueError(
                "simplices= is for the plain depth. To sample the modified one, use integrated "
                "with marginal=functools.partial(xdepth.simplicial, simplices=...)."
            )
        attrs = {"long_name": "modified simplicial band depth", "modified": True}
        return joint_mean(
            "simplicial_band", attrs, cloud_marginal("simplicial"), data, dim, sample, reference,
            weights, phi, min_coverage, component,
        )  # fmt: skip
    if phi is not None or min_coverage is not None or isinstance(weights, str):
        raise ValueError("phi, min_coverage and named weights weigh a mean: pass modified=True.")

    simplices = None if simplices is None else _options.count(simplices, "simplices")
    m, points = frame.size, frame.points
    if simplices is None and size == 2:
        time = m * m * points * 0.5 + math.comb(m, 3) * (0.3 + 0.4 * math.ceil(points / 64))
    else:
        time = min(simplices or math.comb(m, size + 1), 1e30) * 15.0 * size
    if time * min(m, data.size // (size * points)) > _LIMIT:
        raise ValueError(
            f"The simplicial band depth among {m:,} curves of {size} components is out of reach. "
            "Pass modified=True, or estimate it from a few thousand random simplices=."
        )
    baseline = Field(frame.sample_field.array, "reference")
    (depth,) = sweep(
        partial(_depths, simplices, _options.seed(rng)),
        [frame.data, baseline, grid_weights(frame, weights)],
        [Output("curve")],
        frame.axes,
        whole="curve",
        name="simplicial_band",
        tile_size=min(max(int(_TILE / time), 8) * points * size, 1 << 18),
    )
    attrs = {"long_name": "simplicial band depth", "modified": False, "simplices": simplices}
    return frame.label(depth, "simplicial_band", attrs | frame.describe() | {"weights": weights})


def _depths(
    simplices: int | None, seed: int, tile: np.ndarray, samples: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    depths = np.full(tile.shape[:2], np.nan)
    for p, used in enumerate(weights > 0):
        curves, sample = (v[p].reshape(*v.shape[1:3], -1)[:, used] for v in (tile, samples))
        for values in curves, sample:
            refuse_infinite(values, "A simplex")
        sample, size = sample[~np.isnan(sample).any(axis=2).all(axis=1)], sample.shape[2]
        if len(sample) > size:
            corners = None if simplices is None else _draw(len(sample), size + 1, simplices, seed)
            depths[p] = simplex_bands.depth(curves, sample, corners)
    return depths


def _draw(m: int, size: int, count: int, seed: int) -> np.ndarray:
    """``count`` random sets of ``size`` different numbers below m, by Floyd's method."""
    rng, sets = np.random.default_rng(seed), np.empty((count, size), np.int64)
    for j, top in enumerate(range(m - size, m)):
        drawn = rng.integers(top + 1, size=count)
        sets[:, j] = np.where((sets[:, :j] == drawn[:, None]).any(axis=1), top, drawn)
    return sets
