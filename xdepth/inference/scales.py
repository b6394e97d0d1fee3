"""The scale curve: how the central regions grow."""

from collections.abc import Hashable, Sequence
from functools import partial
from typing import Any, Literal

import numpy as np
import xarray as xr

from .._compile.background import aside
from .._engine import Field, Output, sweep
from .._frame import Dims, Frame, Weights, checks, maps_over_variables
from .._frame.values import refuse_infinite
from .._frame.weighting import grid_weights, ratio
from .._kernels.geometry import whitening
from .._reference import storage
from .._scoring import aggregates, ordering
from .._scoring.method import Method, resolve
from . import _options

__all__ = ["scale_curve"]

#: The time that a convex hull takes grows too fast beyond this many coordinates.
_MOST = 6


@maps_over_variables
def scale_curve(
    data: xr.DataArray,
    dim: Dims,
    *,
    fraction: float | Sequence[float] | None = None,
    group: Hashable | xr.DataArray | None = None,
    method: Method = "mbd",
    region: Literal["band", "hull"] | None = None,
    sample: Dims | None = None,
    weights: Weights = None,
    component: Hashable | None = None,
) -> xr.DataArray:
    """The size of the region that the deepest ``⌈fraction × n⌉`` span, against that fraction.

    The higher of two scale curves belongs to the more dispersed sample. For points, the size is
    the volume of their convex hull. For curves it is the mean width of ``central_region``, over
    the grid points where a central curve is observed. Both grow with the number of observations,
    so compare groups of like size and coverage.

    Parameters
    ----------
    {shared}
    fraction : float or sequence of float, optional
        By default 0.05, 0.1, ..., 1.
    group : str, DataArray or Series, optional
        Labels, or the name of a coordinate. Each group is ordered by its own depths, and all are
        taken at the resolution of the coarsest. That holds a whole problem in memory.
    region : {"band", "hull"}, optional
        By default "hull" if ``method`` is a depth of points, else "band". A hull has at most six
        coordinates, and the volume 0 if it is flat.

    Returns
    -------
    DataArray
        Along ``fraction``, and ``group`` if given. Components keep their own widths.

    References
    ----------
    Liu, Parelius and Singh (1999), as in Vencálek's section 1.3.

    Examples
    --------
    >>> da = xr.DataArray(np.arange(10.0)[:, None], dims=("curve", "t"))
    >>> da.depth.scale_curve("t", fraction=[0.2, 0.8]).values
    array([1., 7.])
    """
    frame = Frame.of(locals())
    given = np.arange(1, 21) / 20 if fraction is None else np.ravel(fraction)
    fractions = [checks.share(share, "fraction") for share in given.tolist()]
    if not fractions:
        raise ValueError("fraction is empty. Give at least one share, such as 0.5.")
    checks.vacant(data, "fraction")
    if region is None:
        named = method.name if isinstance(method, xr.DataArray) else method
        try:
            region = "hull" if resolve(named, frame).for_clouds else "band"  # type: ignore[arg-type]
        except ValueError:
            if named is method:
                raise
            raise ValueError("With these depths, pass region='band' or region='hull'.") from None
    _options.choice(region, "region", "band", "hull")
    if region == "hull" and frame.points > _MOST:
        raise ValueError(
            f"A convex hull in {frame.points} dimensions is out of reach; {_MOST} is the most. "
            "Use region='band', the mean width of the coordinates."
        )

    def measure(frame: Frame, method: Method) -> xr.DataArray:
        fields = [frame.data, grid_weights(frame), *ordering.Order(frame, method).fields]
        if region == "hull":
            output, volumes = Output("problem", (len(fractions),)), partial(_volumes, fractions)
            (size,) = sweep(volumes, fields, [output], frame.axes, whole="problem", name="hulls")
            attrs: dict[str, Any] = {"long_name": "volume of the central region"}
        else:
            size = _widths(frame, fractions, *fields)
            attrs = aggregates.in_units(frame, "mean width of the central region")
        attrs |= {"method": method, "region": region, "weights": weights} | frame.describe()
        return frame.label(size, "scale_curve", attrs, "fraction").assign_coords(fraction=fractions)

    if group is None:
        return measure(frame, method)
    numbered, labels = _options.groups(frame, group)
    codes = frame.field(numbered, "curve", "group").array
    joint = Frame(data, dim, sample=sample, component=component, joint=True)
    rounded = storage.pooled(joint, joint.field(numbered, "curve", "group"))
    rounded = frame.field(joint.label(rounded, data.name, {}, joint.extra), "value", "data")
    curves = []
    for code in range(len(labels)):
        values = Field(np.where(codes == code, rounded.array, np.nan), "value")
        own = frame.label(values, data.name, frame.source.attrs)
        depths = method.where(numbered == code) if isinstance(method, xr.DataArray) else method
        curves.append(
            measure(
                Frame(own, dim, sample=sample, component=component).using(frame.options._asdict()),
                depths,
            )
        )
    curves = [curve.drop_vars("group", errors="ignore") for curve in curves]
    return xr.concat(curves, labels, coords="minimal", compat="override", join="exact")


def _widths(
    frame: Frame, fractions: list[float], values: Field, weights: Field, *order: Field
) -> Field:
    """The regions are nested, so each curve is needed only for the first that holds it."""
    rings, output = partial(_rings, fractions), [Output("curve")]
    (ring,) = sweep(rings, order, output, frame.axes, whole="problem", name="rings")
    outputs = [Output("point", (len(fractions),), combine=merge) for merge in (np.fmin, np.fmax)]
    edges = partial(_edges, len(fractions))
    low, high = sweep(edges, [values, ring], outputs, frame.axes, whole=None, name="edges")
    width = high.array - low.array
    share, grid = weights.array[..., None] * ~np.isnan(width), tuple(frame.axes.groups()[2])
    mean = ratio(np.nansum(share * width, grid, keepdims=True), share.sum(grid, keepdims=True))
    return Field(mean[..., np.argsort(np.argsort(fractions))], "problem")


def _rings(fractions: list[float], *order: np.ndarray) -> np.ndarray:
    return np.sum([~ordering.members(share, *order) for share in fractions], axis=0)


def _edges(count: int, values: np.ndarray, rings: np.ndarray) -> list[np.ndarray]:
    refuse_infinite(values, "A width")
    low, high = np.full((2, *values.shape[:2], count), np.nan)
    for p, ring in np.ndindex(len(values), count):
        members = values[p].T[rings[p] == ring]
        if members.size:
            low[p, :, ring], high[p, :, ring] = np.fmin.reduce(members), np.fmax.reduce(members)
    return [np.fmin.accumulate(low, axis=2), np.fmax.accumulate(high, axis=2)]


def _volumes(
    fractions: list[float], clouds: np.ndarray, _: np.ndarray, *order: np.ndarray
) -> np.ndarray:
    from scipy.spatial import ConvexHull

    refuse_infinite(clouds, "A volume")
    volumes = np.full((len(clouds), len(fractions)), np.nan)
    for j, share in enumerate(fractions):
        chosen = ordering.members(share, *order) & ~np.isnan(clouds).any(axis=2)
        for p in np.flatnonzero(chosen.any(axis=1)):
            points = clouds[p, chosen[p]]
            space = whitening.fit(points, trim=False)
            if space.rank < points.shape[1]:
                volumes[p, j] = 0
            elif space.rank == 1:
                volumes[p, j] = np.ptp(points)
            else:
                placed, slow = space.apply(points), len(points) * 10**space.rank > 2e8
                hull = aside(ConvexHull, placed) if slow else ConvexHull(placed)
                volumes[p, j] = hull.volume * abs(np.linalg.det(space.backward))
    return volumes
