"""Depths that count points or simplices."""

import numpy as np
import xarray as xr

from ..._frame.public import maps_over_variables
from ..._frame.vocabulary import Dims
from ..._kernels.clouds import angles, lattice, line, search
from ._driver import CloudDepth, score
from ._marginal import marginal_from


def _exact_halfspace(points: np.ndarray, sample: np.ndarray) -> np.ndarray:
    if points.shape[2] == 1:
        below, above, m = line.sides(points[..., 0], sample[..., 0])
        return (m - np.maximum(below, above)) / m
    cloud = lattice.scaled(points, sample)
    fewest = angles.plane_halfspace if points.shape[2] == 2 else search.fewest
    return fewest(cloud) / cloud.counts[:, None]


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


def _halfspace() -> CloudDepth:
    return CloudDepth("halfspace", _exact_halfspace, {"long_name": "halfspace depth"}, ordinal=True)


def _simplicial() -> CloudDepth:
    attrs = {"long_name": "simplicial depth"}
    return CloudDepth("simplicial", _exact_simplicial, attrs, ordinal=True)


@maps_over_variables
@marginal_from(_halfspace)
def halfspace(
    data: xr.DataArray,
    dim: Dims,
    *,
    sample: Dims | None = None,
    reference: xr.DataArray | None = None,
) -> xr.DataArray:
    """Tukey's halfspace depth."""
    return score(_halfspace(), data, dim, sample, reference)


@maps_over_variables
@marginal_from(_simplicial)
def simplicial(
    data: xr.DataArray,
    dim: Dims,
    *,
    sample: Dims | None = None,
    reference: xr.DataArray | None = None,
) -> xr.DataArray:
    """Liu's simplicial depth."""
    return score(_simplicial(), data, dim, sample, reference)
