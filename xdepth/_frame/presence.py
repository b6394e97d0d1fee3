"""The grid points that a sample has. The others must change no result."""

import math
from typing import Any

import numpy as np

from .._engine import Axes, Field, Output, is_lazy, sweep
from .._kernels.clean import NETCDF_FILL, gapless


def present(sample: Field, axes: Axes) -> Field:
    """Whether any curve is observed at each point. In memory, it is a lone True if all are."""
    if is_lazy(sample.array):
        fields, anywhere = [sample._replace(raw=True)], [Output("point", (), bool, np.logical_or)]
        return sweep(_in_tile, fields, anywhere, axes, whole=None, name="present")[0]
    rows = tuple(axes.groups()[1])
    if not gapless(sample.array[(slice(None),) * axes.batch + (0,) * axes.rows]):
        found = _anywhere(sample.array, rows, axes.ndim)
        if not found.all():
            return Field(found, "point")
    return Field(np.array(True, ndmin=axes.ndim), "point")


def is_observed(values: np.ndarray, ndim: int) -> np.ndarray:
    """Which raw values are observed, in every component that lies beyond ``ndim`` axes."""
    if values.dtype.kind != "f":
        return np.ones(values.shape[:ndim], bool)
    seen = values == values
    if values.dtype.itemsize > 2:
        seen &= values != NETCDF_FILL
    return seen.all(axis=-1) if values.ndim > ndim else seen


def _in_tile(values: np.ndarray) -> np.ndarray:
    return _anywhere(values, (2,), 3)[..., 0]


def _anywhere(values: np.ndarray, rows: tuple[int, ...], ndim: int) -> np.ndarray:
    """Read ever more rows at a time, until each point has been seen."""
    axis = max(rows, key=values.shape.__getitem__)
    size, before = values.shape[axis], (slice(None),) * axis
    most = max((1 << 20) * size // values.size, 1)
    found: Any = is_observed(values[*before, :1], ndim).any(rows, keepdims=True)
    start = 1
    while start < size and not found.all():
        stop = start + min(max(3 * start, math.ceil(most / 32)), most)
        found |= is_observed(values[*before, start:stop], ndim).any(rows, keepdims=True)
        start = stop
    return found
