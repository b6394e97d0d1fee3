"""Vencálek's weighted halfspace depth."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, Literal

import numpy as np
import xarray as xr

from ..._frame import Dims, Frame, checks
from ..._frame.dims import as_dims
from ..._kernels.geometry import whitening
from ..._scoring.cloud import CloudDepth, least_over, score
from ..._scoring.record import declare
from ._kernels import planar_band, weighted
from ._kernels.weighted import BAND, CONE, NORMAL, RIDGE, Shape

__all__ = ["weighted_halfspace"]

Kernel = Literal["band", "cone", "ridge", "normal"] | Callable[[np.ndarray, np.ndarray], np.ndarray]

_SHAPES = {"band": BAND, "cone": CONE, "ridge": RIDGE, "normal": NORMAL}


def _build(
    kernel: Kernel,
    width: float | None,
    standardize: bool | None,
    directions: int,
    rng: checks.Seed,
) -> CloudDepth:
    if not callable(kernel) and not (isinstance(kernel, str) and kernel in _SHAPES):
        raise ValueError(
            f"kernel={kernel!r} is unknown. Use one of {list(_SHAPES)}, or a function of the "
            "distances (across, along)."
        )
    shape: Shape = kernel if callable(kernel) else _SHAPES[kernel]
    width = None if width is None else checks.positive(width, "width")
    if shape == CONE and width is not None and width > np.pi / 2 + 1e-6:
        raise ValueError(f"A cone's width is an angle in radians, at most pi/2, not {width}.")
    standardize = width is None if standardize is None else bool(standardize)
    directions = checks.count(directions, "directions")
    attrs: dict[str, Any] = {"long_name": "weighted halfspace depth", "kernel": kernel}
    attrs |= {"width": width or "auto", "standardize": standardize, "directions": directions}
    return CloudDepth(
        "weighted_halfspace",
        partial(_depths, shape, width, standardize, directions, checks.seed(rng)),
        attrs,
        partial(_cost, shape, directions),
        remedy="Use fewer directions=, a smaller reference=, or in the plane kernel='band'.",
    )


@declare(kind="clouds", at_point=_build)
def weighted_halfspace(
    data: xr.DataArray,
    dim: Dims,
    *,
    kernel: Kernel = "band",
    width: float | None = None,
    standardize: bool | None = None,
    directions: int = 500,
    sample: Dims | None = None,
    reference: xr.DataArray | None = None,
    rng: checks.Seed = 0,
) -> xr.DataArray:
    """Weighted halfspace depth: a depth whose regions follow a skewed or non-convex cloud.

    Along an axis through the point, the sample is weighed by its nearness to that axis, and the
    weight on one side of the point is divided by the weight on the other. The depth is the least
    such ratio; 0/0 is 1. Both sides are closed, so a sample point counts itself on each. As the
    width grows, the order becomes that of the halfspace depth. Like that depth, it does not tell
    the points on a cloud's rim apart by their distance, so it is no outlier score.

    Parameters
    ----------
    {points}
    {shared}
    kernel : {"band", "cone", "ridge", "normal"} or callable, default "band"
        The weight at the distance r from the axis: 1 for ``r < width``; 1 within the angle
        ``width``, in radians; ``max(1 - r / width, 0)``; or ``exp(-(r / width)² / 2)``. Your own
        gets two arrays, the distances from the axis and along it in units of ``width``.
    width : float, optional
        Vencálek's h, in the data's units. By default the kernel holds 38% of a normal sample, and
        more if that is under 60 points: in the plane, a band of half a standard deviation.
    standardize : bool, optional
        First whiten by a trimmed covariance, so that the coordinates' units do not matter and
        ``width`` counts standard deviations. By default, only if no ``width`` is given.
    directions : int, default 500
        The number of axes: evenly spaced in the plane (rounded up to even), random beyond. A point
        whose axes could all miss the sample also gets one through the sample's middle.

    Returns
    -------
    DataArray
        From 0 to 1, which a centre of symmetry has. It takes O(kn) a point for k directions; the
        band in the plane takes O(k log n).

    References
    ----------
    Hlubinka, Kotík and Vencálek (2010); Vencálek's Definition 2.1 and section 2.6.

    Examples
    --------
    >>> da = xr.DataArray([[0, 0], [1, 1], [1, -1], [-1, 1], [-1, -1]], dims=("point", "axis"))
    >>> da.depth.weighted_halfspace("axis", width=0.5).values.round(3)
    array([1.   , 0.333, 0.333, 0.333, 0.333])
    """
    depth = _build(kernel, width, standardize, directions, rng)
    # The band in the plane sorts the sample for any number of points, so it takes all at once.
    sorts = kernel == "band" and [data.sizes.get(name) for name in as_dims(dim)] == [2]
    return score(replace(depth, split=not sorts), Frame.of(locals()))


def _cost(shape: Shape, directions: int, m: int, size: int) -> float:
    if shape == BAND and size == 2:
        return directions * (5 * np.log2(m + 1) + 2e3 / m)
    pair = 15.0 if callable(shape) else 4.0 if shape == NORMAL else 0.6
    return m * (pair * (directions if size > 1 else 1) + 10 * size)


def _depths(
    shape: Shape,
    width: float | None,
    standardize: bool,
    directions: int,
    seed: int,
    points: np.ndarray,
    sample: np.ndarray,
) -> np.ndarray:
    depths = np.zeros(points.shape[:2])
    spaces = whitening.fit_each(sample)
    for p, depth in enumerate(depths):
        rows = np.flatnonzero(~np.isnan(points[p, :, 0]))
        cloud = sample[p, ~np.isnan(sample[p, :, 0])]
        asked = cloud if points is sample else points[p, rows]
        spread = 1.0
        if standardize or width is None:
            space = next(spaces)
            within = space.spans(asked)
            rows, asked = rows[within], asked if within.all() else asked[within]
            if not space.rank:
                depth[rows] = 1
                continue
            if standardize:
                whitened = space.apply(cloud)
                asked, cloud = whitened if asked is cloud else space.apply(asked), whitened
            else:
                spread = np.sqrt(np.square(space.backward).sum() / space.rank)
        chosen = width or _default_width(shape, *cloud.shape) * (1 if shape == CONE else spread)
        depth[rows] = _in_cloud(asked, cloud, shape, chosen, directions, seed)
    return depths


def _default_width(shape: Shape, m: int, size: int) -> float:
    """The width at which a kernel through the centre holds a set share of a standard normal."""
    from scipy.special import betaincinv, chdtri

    share, across = min(max(0.3829249225480262, 60 / m), 0.9), max(size - 1, 1)
    if shape == CONE:
        return np.arcsin(np.sqrt(betaincinv(across / 2, 0.5, share)))
    if shape == NORMAL:
        return (share ** (-2 / across) - 1) ** -0.5
    return np.sqrt(chdtri(across, 1 - share)) * (2 if shape == RIDGE else 1)


def _in_cloud(
    points: np.ndarray, sample: np.ndarray, shape: Shape, width: float, directions: int, seed: int
) -> np.ndarray:
    """Measured from the sample point nearest the median, so that an axis through 0 meets one."""
    radius = np.linalg.norm(sample - np.median(sample, axis=0), axis=1)
    nearest = sample[radius <= radius.min() * (1 + weighted.SLACK)]
    origin = nearest[np.lexsort(nearest.T)[0]]
    tie = weighted.SLACK * (np.median(radius) or radius.mean()) + 1e-15 * np.abs(origin).max()
    centred = sample - origin
    points, sample = centred if points is sample else points - origin, centred
    size, far = sample.shape[1], np.ones(len(points), bool)
    width = np.sin(width) ** 2 if shape == CONE else width
    if shape == BAND and size == 2:
        depth = least_over(
            partial(planar_band.depth, points, sample, width, tie),
            planar_band.crosses(directions),
            len(points),
            len(sample),
        )
        far = np.hypot(*points.T) * np.pi / directions > width
    else:
        axes = planar_band.axes(directions) if size == 2 else np.ones((1, 1))
        if size > 2:
            axes = np.random.default_rng(seed).standard_normal((directions, size))
            axes /= np.linalg.norm(axes, axis=1, keepdims=True)
        depth = weighted.on_axes(points, sample, axes, shape, width, tie)
    depth[far] = np.minimum(
        depth[far], weighted.toward_origin(points[far], sample, shape, width, tie)
    )
    return depth
