"""The model of a very large sample: fitted on a part of it, and applied to curves tile by tile.

The size alone decides, so chunked curves stay within memory and get the answer of those in memory.
"""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from .._engine import Axes, Field, Output, sweep
from .dates import Dates

#: A problem of more values is fitted on about half as many, but on no fewer than so many curves.
MOST, _CURVES = 1 << 24, 200
_GOLDEN = (math.sqrt(5) - 1) / 2


class Part(NamedTuple):
    """The positions along each of the rows' axes that are kept, and the kept curves' numbers."""

    along: list[np.ndarray]
    numbers: np.ndarray

    @classmethod
    def of(cls, shape: Sequence[int], points: int, dates: Dates) -> "Part":
        """Spread evenly, but at no regular step, which could skip a weekday."""
        kept = list(shape)
        while math.prod(kept) > max(MOST // 2 // points, _CURVES):
            kept[kept.index(max(kept))] = int(0.9 * max(kept))
        along, days = [], dates.days.reshape(shape)
        for axis, (size, count) in enumerate(zip(shape, kept, strict=True)):
            steps = np.arange(count)
            at = np.unique(((steps + steps * _GOLDEN % 1) * size / count).astype(int))
            line = np.moveaxis(days, axis, 0).reshape(size, -1)[:, 0]
            along.append(np.sort(np.argsort(line, kind="stable")[at]))
        return cls(along, np.arange(days.size).reshape(shape)[np.ix_(*along)].ravel())

    def take(self, field: Field, axes: Axes) -> Field:
        array = field.array
        for axis, at in zip(axes.groups()[1], self.along, strict=True):
            array = array[(*[slice(None)] * axis, at)] if array.shape[axis] > 1 else array
        return Field(array, "value")


def fit(func: Callable[..., Any], fields: list[Field], axes: Axes) -> Field:
    """Whatever ``func`` makes of each problem's tiles, as a field of objects."""
    output = [Output("problem", dtype=object)]
    (fits,) = sweep(
        partial(_boxed, func), fields, output, axes, whole="problem", name="model", tile_size=1
    )
    return fits._replace(raw=True)


def _boxed(func: Callable[..., Any], *tiles: np.ndarray) -> np.ndarray:
    box = np.empty(1, object)
    box[0] = func(*tiles)
    return box
