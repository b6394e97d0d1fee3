"""The mean along a multivariate curve of a point-cloud depth (POIFD section 2.3)."""

from collections.abc import Hashable
from functools import partial
from typing import Any

import numpy as np
import xarray as xr

from .._engine import Field, Output, sweep
from .._frame import Dims, Frame, Phi, Weighting, Weights, spread
from .._frame.values import refuse_infinite
from .._frame.weighting import Rule, ratio
from .._kernels import sphere, tukey_region
from .clouds._driver import CloudDepth


def joint_mean(
    name: str,
    attrs: dict[str, Any],
    depth: CloudDepth,
    data: xr.DataArray,
    dim: Dims,
    sample: Dims | None,
    reference: xr.DataArray | None,
    weights: Weights,
    phi: Phi,
    min_coverage: float | None,
    component: Hashable | None,
) -> xr.DataArray:
    """The labelled mean of ``depth`` over the points where a curve has every component."""
    frame = Frame(data, dim, sample=sample, reference=reference, component=component, joint=True)
    size = 1 if component is None else data.sizes[component]
    depth.afford(frame)
    weighting = _weighting(frame, size, weights, phi, min_coverage)
    curves = [frame.data] if frame.reference is None else [frame.data, frame.reference]
    most, total, weight = sweep(
        partial(_sums, depth, weighting.rule, len(curves)),
        [*curves, *weighting.fields],
        [Output("problem", combine=np.maximum), Output("curve"), Output("curve")],
        frame.axes,
        whole="sample",
        name=name,
        tile_size=size * min(max(int(1e7 / depth.time(frame.size, size)), 1), 1 << 15),
    )
    # Where no two curves are ever observed together, nothing has been compared.
    mean = total.holding(ratio(total.array, weight.array * np.where(most.array >= 2, 1, np.nan)))
    options = {key: value for key, value in depth.attrs.items() if key != "long_name"}
    attrs = options | attrs | frame.describe() | weighting.attrs
    return frame.label(mean, name, attrs)


def _weighting(
    frame: Frame, size: int, weights: Weights, phi: Phi, min_coverage: float | None
) -> Weighting:
    if not (frame.extra and isinstance(weights, str) and weights in ("std", "volume")):
        return Weighting(frame, weights, phi, min_coverage)
    if weights == "std" and size > 1:
        raise ValueError("Joint components have no single deviation: use weights='volume'.")
    (volume,) = sweep(
        _volumes if size > 1 else partial(_length, weights), [frame.sample_field],
        [Output("point")], frame.axes, whole="sample", name=weights, tile_size=1 << 12,
    )  # fmt: skip
    weighting = Weighting(frame, None, phi, min_coverage)
    weighting.fields[0] = Field(weighting.fields[0].array * volume.array, "point")
    weighting.attrs["weights"] = weights
    return weighting


def _length(weights: str, clouds: np.ndarray) -> np.ndarray:
    return (spread.deviation if weights == "std" else spread.central_length)(clouds[..., 0])


def _sums(depth: CloudDepth, rule: Rule, count: int, *tiles: np.ndarray) -> list[np.ndarray]:
    problems, points = tiles[0].shape[:2]
    clouds = [tile.reshape(problems * points, tile.shape[2], -1) for tile in tiles[:count]]
    m = (~np.isnan(clouds[-1]).any(axis=2)).sum(axis=1).reshape(problems, points)
    values, weights = depth(*clouds).reshape(problems, points, -1), rule(m, *tiles[count:])
    seen = ~np.isnan(values)
    total = np.einsum("pt,ptn->pn", weights, np.where(seen, values, 0))
    return [m.max(axis=1), total, np.einsum("pt,ptn->pn", weights, seen)]


def _volumes(clouds: np.ndarray) -> np.ndarray:
    """The size of the region where the halfspace depth exceeds 1/4.

    Beyond the plane that region is often empty. The box of such intervals along whitened axes
    stands in for it: for elliptical distributions the two are proportional.
    """
    refuse_infinite(clouds, "weights='volume'")
    volumes = np.zeros(clouds.shape[:2])
    for at in np.ndindex(volumes.shape):
        cloud = clouds[at][~np.isnan(clouds[at]).any(axis=1)]
        if len(cloud) <= cloud.shape[1]:
            continue
        space = sphere.fit(cloud, trim=cloud.shape[1] > 2)
        if space.rank < cloud.shape[1]:
            continue
        points = space.apply(cloud)
        if space.rank == 2:
            size = tukey_region.area(tukey_region.region(points, len(cloud) // 4 + 1))
        else:
            size = spread.central_length(points.T).prod()
        volumes[at] = size * abs(np.linalg.det(space.backward))
    return volumes
