"""Run a tile function over arrays in memory, a cache-sized tile at a time."""

import itertools
import math
from collections.abc import Callable, Sequence
from functools import lru_cache
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np

from .._kernels.clean import clean
from . import threads
from .fields import Axes, Field, Output, Per, Shape, Whole, common_shape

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
    shape, by_point = common_shape(fields, axes), whole in ("sample", None)
    readers = [_layout(f.per, f.array.shape, shape, axes, by_point) for f in fields]
    writers = [_layout(o.per, (1,) * axes.ndim + o.extra, shape, axes, by_point) for o in outputs]
    sources = [
        f.array if f.array.shape == reader.shape else np.broadcast_to(f.array, reader.shape)
        for f, reader in zip(fields, readers, strict=True)
    ]

    def apply(parts: Sequence[np.ndarray]) -> Sequence[np.ndarray]:
        results = func(*[p if f.raw else clean(p) for p, f in zip(parts, fields, strict=True)])
        return results if isinstance(results, tuple | list) else [results]

    tiles = _tiles(fields, shape, axes, whole or "sample", tile_size)
    if len(tiles) == 1:
        parts = [
            a[()].transpose(r.order).reshape(r.flat) for a, r in zip(sources, readers, strict=True)
        ]
        return [
            writer.restore(result.astype(output.dtype, copy=False))
            for writer, output, result in zip(writers, outputs, apply(parts), strict=True)
        ]

    # The results are laid out in memory as the tiles are.
    arrays = [w.restore(np.empty(w.flat, o.dtype)) for w, o in zip(writers, outputs, strict=True)]
    cut = [axis for axis, part in enumerate(tiles[0]) if part.stop < shape[axis]]
    merged = [[axis for axis in cut if axis not in axes.varying(o.per)] for o in outputs]

    def job(tile: Tile) -> list[np.ndarray | None]:
        results = apply([r.read(a, tile) for a, r in zip(sources, readers, strict=True)])
        pending: list[np.ndarray | None] = []
        for writer, array, over, result in zip(writers, arrays, merged, results, strict=True):
            if any(tile[axis].start for axis in over):
                pending.append(result)
            else:
                part = writer.part(array, tile)
                part[...] = result.reshape(part.shape)
                pending.append(None)
        return pending

    def commit(tile: Tile, pending: list[np.ndarray | None]) -> None:
        for writer, array, output, result in zip(writers, arrays, outputs, pending, strict=True):
            if result is not None:
                part = writer.part(array, tile)
                if isinstance(output.combine, np.ufunc):
                    output.combine(part, result.reshape(part.shape), out=part)
                else:  # In the tile's own shape, the extra axes are the last.
                    both = output.combine(part.reshape(result.shape), result)
                    part[...] = both.reshape(part.shape)

    threads.run(job, tiles, commit)
    return arrays


class _Layout(NamedTuple):
    """How the axes of an array become those that tile functions see."""

    #: The array's shape, once broadcast along the ``varying`` axes that it shares with the data.
    shape: Shape
    varying: Shape
    #: Its axes in the tile's order, the way back, and their lengths in that order.
    order: Shape
    back: Shape
    ordered: Shape
    #: The runs of ordered axes that each become one, and the shape that gives for the whole array.
    runs: tuple[slice, ...]
    flat: Shape

    def restore(self, whole: np.ndarray) -> np.ndarray:
        """The array, from a tile that covers it."""
        return whole.reshape(self.ordered).transpose(self.back)

    def part(self, array: np.ndarray, tile: Tile) -> np.ndarray:
        index = tuple([s if i in self.varying else slice(None) for i, s in enumerate(tile)])
        return array[index].transpose(self.order)

    def read(self, array: np.ndarray, tile: Tile) -> np.ndarray:
        part = self.part(array, tile)
        return part.reshape([math.prod(part.shape[run]) for run in self.runs])


@lru_cache(1024)
def _layout(per: Per, own: Shape, data: Shape, axes: Axes, by_point: bool) -> _Layout:
    batch, rows, grid = axes.groups()
    both = (grid, rows) if by_point else (rows, grid)
    groups = [batch, *{"curve": [rows], "point": [grid], "problem": []}.get(per, both)]
    groups += [range(axis, axis + 1) for axis in range(axes.ndim, len(own))]
    kept = [axis for group in groups for axis in group]
    order = (*kept, *(axis for axis in range(len(own)) if axis not in kept))
    varying = axes.varying(per)
    shape = tuple(data[i] if i in varying else n for i, n in enumerate(own))
    ordered = tuple(shape[axis] for axis in order)
    edges = itertools.accumulate(map(len, groups), initial=0)
    runs = tuple(itertools.starmap(slice, itertools.pairwise(edges)))
    flat = tuple(math.prod(ordered[run]) for run in runs)
    back = tuple(map(order.index, range(len(own))))
    return _Layout(shape, varying, order, back, ordered, runs, flat)


def _tiles(
    fields: Sequence[Field], shape: Shape, axes: Axes, whole: Whole, size: int | None
) -> list[Tile]:
    """Cut the data into boxes. The cuts do not depend on the number of threads."""
    lead = max([field.array for field in fields], key=attrgetter("size"))
    if lead.size <= (size or TILE // 2):
        return [(slice(None),) * axes.ndim]
    free = [axis for axis in axes.divisible(whole) if shape[axis] > 1]
    lines = math.prod(lead.shape[axis] for axis in free)
    line = max(lead.size // lines, 1)
    if size:
        room = max(size // line, 1)
    else:
        # An even number of tiles, so that no thread of a few is left with the last one. Long
        # lines go several to a tile, which then shares its reads and its merging among them.
        room = math.ceil(lines / (2 * math.ceil(lead.size / (2 * TILE))))
        room = max(room, min(8, 4 * TILE // line, lines // 8))

    free.sort(key=lambda axis: abs(lead.strides[axis]))
    steps = [1 if axis in free else n for axis, n in enumerate(shape)]
    if free:
        steps[free[0]] = min(shape[free[0]], _RUN, room)
    # Filling a tile within one problem first leaves fewer partial results to merge.
    for axis in sorted(free, key=lambda axis: axis < axes.batch):
        others = math.prod(steps[other] for other in free if other != axis)
        count = math.ceil(shape[axis] / max(room // others, 1))
        steps[axis] = math.ceil(shape[axis] / count)
        if axis == free[0] and count > 1 and steps[axis] > _RUN:  # Whole runs fill the vectors.
            steps[axis] = _RUN * round(steps[axis] / _RUN + 0.25)
    cuts = [
        [slice(start, start + step) for start in range(0, n, step)]
        for n, step in zip(shape, steps, strict=True)
    ]
    return list(itertools.product(*cuts))
