"""The first pass of ``tolerance=``: summarise each chunk, and merge the summaries in a tree."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from .._kernels.clean import exact_dtype
from .._kernels.ranks import sketch
from . import lazy, plans
from .ecdfs import build_ecdf, fits, row_count
from .fields import Axes, Field, Output

#: Summaries merged in one task.
_FAN = 5


def summarise(field: Field, axes: Axes, tolerance: float, again: bool) -> list[Field] | None:
    """Knots and totals whose counts are within ``tolerance × m``; None if exact is no dearer.

    With ``again``, the sample itself is then to be scored.
    """
    rows = axes.groups()[1]
    (sample,) = plans.arrange([field], axes, None)
    if all(sample.array.numblocks[axis] == 1 for axis in rows):
        return None
    # Long leaves leave little to merge.
    sample = (plans.in_long_columns(field, axes) if again else None) or sample
    count = math.prod(sample.array.numblocks[axis] for axis in rows)
    levels = next(level for level in range(1, 64) if _FAN**level >= count)
    # Errors add up from a leaf to the root. The leaves, which are the most work, may spend half.
    leaf, node = tolerance / 2, tolerance / 2 / levels
    dtype, width = exact_dtype(sample.array.dtype), sketch.width(node)
    size = row_count(sample, axes)
    if width >= size or not fits(width * (sample.array.size // size)):
        return None

    def outputs(places: int) -> list[Output]:
        return [Output("point", (places,), dtype), Output("point", (places,), np.int32)]

    places = min(sketch.width(leaf), math.prod(sample.array.chunksize[axis] for axis in rows))
    first = lazy.task(partial(_leaf, dtype, leaf, places), [sample], outputs(places), axes, None)
    leaves = lazy.each_block(partial(_trimmed, first), [sample], axes, "summarise")
    root = lazy.merge(leaves, partial(sketch.merge, share=node), rows, _FAN, "summarise-merge")
    root = lazy.each_block(partial(_padded, width), [Field(root, "value")], axes, "summarise-pad")
    return [
        Field(lazy.pick(root, number, output, axes, "summary"), "point", raw=True)
        for number, output in enumerate(outputs(width))
    ]


def _trimmed(leaf: Callable[..., Any], block: np.ndarray) -> sketch.Sketch:
    return sketch.trim(*leaf(block))


def _padded(width: int, parts: sketch.Sketch) -> list[np.ndarray]:
    ends = [(0, 0)] * (parts[0].ndim - 1) + [(0, width - parts[0].shape[-1])]
    return [np.pad(part, ends, "edge") for part in parts]


def _leaf(dtype: np.dtype, share: float, places: int, values: np.ndarray) -> sketch.Sketch:
    return sketch.thin(*build_ecdf(dtype, values), share, places)
