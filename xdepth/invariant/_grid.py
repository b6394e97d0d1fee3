"""The grid that densities and curves are integrated over, and checks that their options share."""

from functools import reduce
from typing import Any

import numpy as np

from .._frame import Frame
from .._frame.spacing import places, spacing


def quadrature(frame: Frame) -> np.ndarray:
    """The trapezoid rule's weights for the flattened grid, in the labels' own units."""
    factors = []
    for dim in frame.grid:
        relative = spacing(frame.source, dim, trapezoid=True)
        if relative is None:
            raise ValueError(f"{dim!r} has one point, so nothing can be integrated along it.")
        factors.append(relative * np.ptp(places(frame.source, dim)) / relative.sum())
    return reduce(np.multiply.outer, factors).ravel()


def increasing(values: Any, name: str) -> np.ndarray:
    """An option that lists places."""
    array = np.array(values, np.float64)
    if array.ndim != 1 or not np.isfinite(array).all() or (np.diff(array) <= 0).any():
        raise ValueError(f"{name} must be finite numbers in increasing order, not {values!r}.")
    return array
