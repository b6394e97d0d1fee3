"""The engine's description of arrays.

Every array has the same leading axes, in three groups: *batch* (independent problems), *rows*
(curves) and *grid* (points of a curve). An array that does not vary along an axis has length 1
there. Any further axes, such as a curve's components, are never split.
"""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from . import settings

#: What an array holds one entry for. A "reference" is like a "value", with rows of its own.
Per = Literal["value", "reference", "curve", "point", "problem"]

#: What every tile must hold in full.
Whole = Literal["sample", "curve", "problem", None]

Shape = tuple[int, ...]


class Axes(NamedTuple):
    """How many axes each group has. There are few of these, so their methods keep their answers."""

    batch: int
    rows: int
    grid: int

    @property
    def ndim(self) -> int:
        return self.batch + self.rows + self.grid

    @cache  # noqa: B019
    def groups(self) -> tuple[range, range, range]:
        """Positions of the batch, row and grid axes."""
        edge = self.batch + self.rows
        return range(self.batch), range(self.batch, edge), range(edge, edge + self.grid)

    @cache  # noqa: B019
    def varying(self, per: Per) -> Shape:
        """The axes that an array of this kind shares with the data."""
        batch, rows, grid = self.groups()
        return (
            *batch,
            *(rows if per in ("value", "curve") else ()),
            *(grid if per in ("value", "reference", "point") else ()),
        )

    def divisible(self, whole: Whole) -> list[int]:
        """The axes along which work may be divided."""
        batch, rows, grid = self.groups()
        return [
            *batch,
            *(rows if whole in ("curve", None) else ()),
            *(grid if whole in ("sample", None) else ()),
        ]


class Field(NamedTuple):
    """A numpy or dask array in the engine's layout.

    Its tiles arrive as fresh C-ordered float64, NaN where unobserved. Those of a ``raw`` field
    keep their dtype and strides, and must not be written to.
    """

    array: Any
    per: Per
    raw: bool = False
    #: Only within a plan: the ``store.Source`` from which the blocks are to be read.
    stored: Any = None

    def holding(self, array: Any) -> "Field":
        return Field(array, self.per, self.raw)


class Output(NamedTuple):
    """One result of a tile function.

    Where several tiles return a part of the same entry, such as a curve's sum over slabs of the
    grid, ``combine`` merges the parts. It must be associative, and may take ``out=`` if a ufunc.
    """

    per: Per
    extra: tuple[int, ...] = ()
    dtype: DTypeLike = np.float64
    combine: Callable[[np.ndarray, np.ndarray], np.ndarray] = np.add


def is_lazy(array: Any) -> bool:
    """Whether this is a dask array."""
    return hasattr(array, "__dask_graph__") and array.__dask_graph__() is not None


def is_part(array: Any) -> bool:
    """Whether values of the call are out of sight: they are lazy, or in another block."""
    return is_lazy(array) or settings.block.get() is not None


def common_shape(fields: Sequence[Field], axes: Axes) -> Shape:
    """The shape of the data that these fields belong to."""
    shape = [1] * axes.ndim
    for field in fields:
        own = field.array.shape
        for axis in axes.varying(field.per):
            if own[axis] > shape[axis]:
                shape[axis] = own[axis]
    return tuple(shape)
