"""Run a tile function over arrays in memory, a cache-sized tile at a time."""

import itertools
import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from .._kernels.clean import clean
from . import threads
from .fields import Axes, Field, Output, Per, Whole, common_shape

Tile = tuple[slice, ...]

#: Values in a tile. Smaller tiles spend their time in Python, larger ones leave the cache.
TILE = 1 << 18
#: Neighbours in memory are read together, up to this many, so that cache lines are not wasted.
_RUN = 16

# glibc returns freed memory to the system, to be faulted in again by the next tile, until it has
# seen one large block freed. This one is never touched, so it costs nothing.
np.empty(30 << 20, np.uint8)


def run(
    func: Callable[..., Any],
    fields: Sequence[Field],
    outputs: Sequence[Output],
    axes: Axes,
    whole: Whole,
    tile_size: int | None = None,
) -> list[np.ndarray]:
    """The outputs' arrays. See ``sweep`` for the contract."""
    shape = common_shape(fields, axes)
    batch, rows, grid = axes.groups()
    inner = (grid, rows) if whole in ("sample", None) else (rows, grid)
    groups: dict[Per, tuple[range, ...]] = {
        "value": (batch, *inner),
        "reference": (batch, *inner),
        "curve": (batch, rows),
        "point": (batch, grid),
        "problem": (batch,),
    }
    readers = [_View(f.array, f.per, groups[f.per], shape, axes) for f in fields]
    writers = [_View.empty(o, groups[o.per], shape, axes) for o in outputs]
    tiles = _tiles(fields, shape, axes, whole or "sample", tile_size)

    def apply(tile: Tile) -> Sequence[np.ndarray]:
        parts = [reader.read(tile) for reader in readers]
        results = func(*[p if f.raw else clean(p) for p, f in zip(parts, fields, strict=True)])
        return results if isinstance(results, tuple | list) else [results]

    if len(tiles) == 1:
        for writer, result in zip(writers, apply(tiles[0]), strict=True):
            writer.adopt(result)
        return [writer.array for writer in writers]

    cut = [axis for axis, part in enumerate(tiles[0]) if part.stop < shape[axis]]
    merged = [[axis for axis in cut if axis not in axes.varying(o.per)] for o in outputs]

    def job(tile: Tile) -> list[np.ndarray | None]:
        pending: list[np.ndarray | None] = []
        for writer, over, result in zip(writers, merged, apply(tile), strict=True):
            if any(tile[axis].start for axis in over):
                pending.append(result)
            else:
                part = writer.part(tile)
                part[...] = result.reshape(part.shape)
                pending.append(None)
        return pending

    def commit(tile: Tile, pending: list[np.ndarray | None]) -> None:
        for writer, output, result in zip(writers, outputs, pending, strict=True):
            if result is not None:
                part = writer.part(tile)
                if isinstance(output.combine, np.ufunc):
                    output.combine(part, result.reshape(part.shape), out=part)
                else:
                    part[...] = output.combine(part, result.reshape(part.shape))

    threads.run(job, tiles, commit)
    return [writer.array for writer in writers]


class _View:
    """An array with its axes in the order that tile functions see."""

    def __init__(
        self, array: np.ndarray, per: Per, groups: Sequence[range], shape: list[int], axes: Axes
    ) -> None:
        self.groups, self.varying = groups, axes.varying(per)
        self.kept = [axis for group in groups for axis in group]
        self.order = [*self.kept, *(axis for axis in range(array.ndim) if axis not in self.kept)]
        self.extra = array.shape[axes.ndim :]
        full = tuple(shape[i] if i in self.varying else n for i, n in enumerate(array.shape))
        self.array = array if array.shape == full else np.broadcast_to(array, full)

    @classmethod
    def empty(cls, out: Output, groups: Sequence[range], shape: list[int], axes: Axes) -> "_View":
        """A new array, laid out in memory as the tiles are."""
        varying = axes.varying(out.per)
        full = (*(n if i in varying else 1 for i, n in enumerate(shape)), *out.extra)
        view = cls(np.empty(full, out.dtype), out.per, groups, shape, axes)
        view.adopt(view.array)
        return view

    def adopt(self, result: np.ndarray) -> None:
        """Take the result of a tile that covers the whole array."""
        ordered = result.reshape([self.array.shape[axis] for axis in self.order])
        back = sorted(range(len(self.order)), key=self.order.__getitem__)
        self.array = ordered.astype(self.array.dtype, copy=False).transpose(back)

    def part(self, tile: Tile) -> np.ndarray:
        index = tuple(s if i in self.varying else slice(None) for i, s in enumerate(tile))
        return self.array[index].transpose(self.order)

    def read(self, tile: Tile) -> np.ndarray:
        part = self.part(tile)
        sizes = iter(part.shape)
        flat = [math.prod(itertools.islice(sizes, len(group))) for group in self.groups]
        return part.reshape(*flat, *self.extra)


def _tiles(
    fields: Sequence[Field], shape: list[int], axes: Axes, whole: Whole, size: int | None
) -> list[Tile]:
    """Cut the data into boxes. The cuts do not depend on the number of threads."""
    lead = max((field.array for field in fields), key=lambda array: array.size)
    # Middling inputs get smaller tiles, so that several threads have work.
    size = size or min(TILE, max(lead.size // 4 + TILE // 16, TILE // 4))
    if lead.size <= size:
        return [tuple(slice(0, n) for n in shape)]
    free = [axis for axis in axes.divisible(whole) if shape[axis] > 1]
    line = max(lead.size // math.prod(lead.shape[axis] for axis in free), 1)
    room = max(size // line, 1)

    free.sort(key=lambda axis: abs(lead.strides[axis]))
    steps = [1 if axis in free else n for axis, n in enumerate(shape)]
    if free:
        steps[free[0]] = min(shape[free[0]], _RUN, room)
    # Filling a tile within one problem first leaves fewer partial results to merge.
    for axis in sorted(free, key=lambda axis: axis < axes.batch):
        others = math.prod(steps[other] for other in free if other != axis)
        count = math.ceil(shape[axis] / max(room // others, 1))
        steps[axis] = math.ceil(shape[axis] / count)
    cuts = [
        [slice(start, start + step) for start in range(0, n, step)]
        for n, step in zip(shape, steps, strict=True)
    ]
    return list(itertools.product(*cuts))
