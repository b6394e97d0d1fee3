"""The spread of a sample at each grid point, for ``weights="std"`` and ``"volume"``."""

import numpy as np

from .._engine import Field, Output, sweep
from .._kernels.geometry import tukey_region, whitening
from .frame import Frame
from .values import refuse_infinite


def at_each_point(frame: Frame) -> Field:
    """The spread that the frame's weights name."""
    name, sample, size = str(frame.options.weights), frame.sample_field, None
    measure = deviation if name == "std" else central_length
    if frame.extra and sample.array.shape[-1] == 1:
        sample = sample.holding(sample.array[..., 0])
    elif frame.extra and name == "std":
        raise ValueError(
            "weights='std' measures one component, and these are treated jointly. Use "
            "weights='volume', or a DataArray."
        )
    elif frame.extra:
        measure, size = _volumes, 1 << 12
    output = [Output("point")]
    return sweep(measure, [sample], output, frame.axes, whole="sample", name=name, tile_size=size)[
        0
    ]


def deviation(values: np.ndarray) -> np.ndarray:
    """The standard deviation, or 0 with fewer than two values."""
    refuse_infinite(values, "weights='std'")
    m = (~np.isnan(values)).sum(axis=-1)
    # Measuring from a data value makes the deviation of a constant column exactly 0.
    values = values - np.fmax.reduce(values, axis=-1, keepdims=True)
    values -= (np.nansum(values, axis=-1) / np.maximum(m, 1))[..., None]
    return np.sqrt(np.nansum(values * values, axis=-1) / np.maximum(m - 1, 1))


def central_length(values: np.ndarray) -> np.ndarray:
    """The length of the interval on which the halfspace depth exceeds 1/4."""
    m = (~np.isnan(values)).sum(axis=-1, keepdims=True)
    ends = np.take_along_axis(np.sort(values), np.concatenate([m // 4, m - 1 - m // 4], -1), -1)
    refuse_infinite(ends, "weights='volume'")
    return np.nan_to_num(ends[..., 1] - ends[..., 0])


def _volumes(values: np.ndarray) -> np.ndarray:
    """The size of the region where the halfspace depth exceeds 1/4.

    Beyond the plane that region is often empty. The box of such intervals along whitened axes
    stands in for it: for elliptical distributions the two are proportional.
    """
    refuse_infinite(values, "weights='volume'")
    volumes = np.zeros(values.shape[:2])
    for at in np.ndindex(volumes.shape):
        cloud = values[at][~np.isnan(values[at]).any(axis=1)]
        if len(cloud) <= cloud.shape[1]:
            continue
        space = whitening.fit(cloud, trim=cloud.shape[1] > 2)
        if space.rank < cloud.shape[1]:
            continue
        points = space.apply(cloud)
        if space.rank == 2:
            size = tukey_region.area(tukey_region.region(points, len(cloud) // 4 + 1))
        else:
            size = central_length(points.T).prod()
        volumes[at] = size * abs(np.linalg.det(space.backward))
    return volumes
