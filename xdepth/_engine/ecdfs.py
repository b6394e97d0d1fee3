"""A sample sorted at each grid point, for any number of later look-ups."""

import math
from functools import partial
from typing import NamedTuple

import numpy as np

from .._kernels.clean import clean, exact_dtype
from .._kernels.ranks import ecdf
from . import workers
from .fields import Axes, Field, Output
from .sweep import sweep


class Ecdf(NamedTuple):
    """A reference that is sorted already, as ``_kernels.ranks.ecdf`` describes."""

    knots: Field
    totals: Field


def prepare_reference(reference: Field, axes: Axes) -> Ecdf:
    """Sort a reference once, for any number of calls of ``sweep_ranks``."""
    dtype = exact_dtype(reference.array.dtype)
    size = (row_count(reference, axes),)
    outputs = [Output("point", size, dtype), Output("point", size, np.int32)]
    sample = [Field(reference.array, "value", raw=True)]
    parts = sweep(partial(build_ecdf, dtype), sample, outputs, axes, whole="sample", name="sort")
    return Ecdf(*(part._replace(raw=True) for part in parts))


def fits(knots: int) -> bool:
    """Whether an ECDF, at up to 12 bytes a knot, can wait in memory while the data streams."""
    return 12 * knots <= workers.budget()


def row_count(field: Field, axes: Axes) -> int:
    return math.prod(field.array.shape[axis] for axis in axes.groups()[1])


def build_ecdf(dtype: np.dtype, reference: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return ecdf.build(columns(reference, dtype))


def columns(tile: np.ndarray, dtype: np.dtype) -> np.ndarray:
    return clean(tile, dtype).reshape(-1, tile.shape[2])
