"""The spread of a sample at each grid point. Values are clean, with the rows last."""

import numpy as np

from .values import refuse_infinite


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
