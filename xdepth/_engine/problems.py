"""The plan for many independent problems: whole ones meet in blocks, and eager code does each."""

import math
import uuid
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any, NamedTuple

import dask.array
import numpy as np
from dask.array.core import slices_from_chunks
from dask.base import tokenize

from . import lazy, moves, plans, settings, threads, workers
from .fields import Axes, Field, is_lazy

Names = tuple[Hashable, ...]

#: Bytes of the budget for each value in a block. Eager code holds several float64 copies.
_WORKING = 96


class Named(NamedTuple):
    """A numpy or dask array, with the names of its axes."""

    array: Any
    dims: Names


def too_large(values: int) -> bool:
    """Whether one problem of so many values must be worked on in parts."""
    return values * _WORKING > 2 * workers.budget()


@contextmanager
def outline() -> Iterator[list[int]]:
    """Make each sweep one task, for a graph that only shows what a call returns.

    The list gathers the sizes of the sweeps' tiles, which tell how costly the work is.
    """
    tiles: list[int] = []
    token = settings.outline.set(tiles)
    try:
        yield tiles
    finally:
        settings.outline.reset(token)


def as_one_chunk(array: Any) -> Any:
    """The array as an outline takes it, under a name of its own."""
    plans.known_chunks(array)
    name = f"whole-{uuid.uuid4().hex}"
    if not is_lazy(array):
        return dask.array.from_array(array, -1, name=name)
    return moves.gather(array, tuple((n,) for n in array.shape), name)


def follows(array: Any, sources: Sequence[Any]) -> bool:
    """Whether an array is computed from any of these dask arrays."""
    return is_lazy(array) and any(source.name in array.dask.layers for source in sources)


def in_blocks(
    func: Callable[..., Sequence[np.ndarray]],
    inputs: Sequence[Named],
    outputs: Sequence[Named],
    batch: Mapping[Hashable, int],
    name: str,
    tile_size: int | None,
) -> list[Any]:
    """Dask arrays like ``outputs``, from ``func(box, *blocks)`` on boxes of the ``batch``.

    ``box`` maps each of those dimensions to a slice. Every output has them all. The blocks are
    whole along the other dimensions, and ``func`` returns one for each output.
    """
    axes, free = Axes(len(batch), 0, 0), range(len(batch))
    fields = [Field(_leading(each, batch), "problem") for each in inputs]
    cuts = _cuts([field.array for field in fields], tuple(batch.values()), tile_size)
    chunks = tuple(cuts.values())
    spanning = [tuple(batch.values()) == f.array.shape[: len(batch)] for f in fields]
    stored = [
        s and plans.scattered_widely(f.array, free) for f, s in zip(fields, spanning, strict=True)
    ]
    # What waits for the store, or for a reduction over all problems, would wait in memory.
    earlier = [f.array for f, s, w in zip(fields, spanning, stored, strict=True) if w or not s]
    placed = [
        plans.place(field, tuple(batch.values()), cuts, free, range(field.array.ndim), waits)
        for field in fields
        for waits in [plans.must_wait(field.array, earlier)]
    ]
    boxes = np.empty(tuple(map(len, chunks)), object)
    for index, box in zip(np.ndindex(boxes.shape), slices_from_chunks(chunks), strict=True):
        boxes[index] = dict(zip(batch, box, strict=True))
    where = dask.array.from_array(boxes, 1, name=f"box-{tokenize(list(batch), chunks)}")
    described = [each.dims for each in inputs]
    task = partial(_task, func, tuple(batch), described, settings.time_limit())
    blocks = lazy.each_block(task, [Field(where, "problem"), *placed], axes, name)
    return [_pick(blocks, n, output, dict(zip(batch, chunks, strict=True)), name)
            for n, output in enumerate(outputs)]  # fmt: skip


def _leading(named: Named, batch: Mapping[Hashable, int]) -> Any:
    """The array with an axis for each dimension of the batch in front."""
    array, dims = named
    order = [
        dims.index(dim) for dim in (*batch, *(d for d in dims if d not in batch)) if dim in dims
    ]
    return array.transpose(order)[tuple(slice(None) if dim in dims else None for dim in batch)]


def _cuts(arrays: Sequence[Any], shape: tuple[int, ...], tile_size: int | None) -> plans.Cuts:
    spanning = [array for array in arrays if array.shape[: len(shape)] == shape]
    cuts: plans.Cuts = {axis: (size,) for axis, size in enumerate(shape)}
    if chunked := [array for array in spanning if is_lazy(array)]:
        lead = max(chunked, key=lambda array: array.size)
        cuts = {axis: tuple(filter(None, lead.chunks[axis])) for axis in cuts}
    cells = math.prod(shape)
    values = max(sum(array.size for array in spanning) // cells, 1)
    least = min(tile_size or plans.SMALL, plans.SMALL) // values
    share = max(cells // (2 * workers.threads()), least)
    room = min(workers.budget() // (_WORKING * values), share)
    return plans.split(plans.join(cuts, min(room, plans.SLAB // values)), room)


def _task(
    func: Callable[..., Sequence[np.ndarray]],
    batch: Names,
    described: Sequence[Names],
    time_limit: float,
    box: np.ndarray,
    *blocks: Any,
) -> tuple[np.ndarray, ...]:
    arrays = []
    for block, dims in zip(blocks, described, strict=True):
        order = [dim for dim in batch if dim in dims] + [dim for dim in dims if dim not in batch]
        index = (*(slice(None) if dim in dims else 0 for dim in batch), ...)
        arrays.append(np.asarray(block)[index].transpose([order.index(dim) for dim in dims]))
    token = settings.block.set(time_limit)
    try:
        with threads.serial(), threads.one_blas_thread():
            return tuple(func(box.item(), *arrays))
    finally:
        settings.block.reset(token)


def _pick(blocks: Any, number: int, like: Named, cuts: Mapping[Hashable, Any], name: str) -> Any:
    name = f"{name}-part-{tokenize(blocks.name, number)}"
    chunks = tuple(cuts.get(d, (n,)) for d, n in zip(like.dims, like.array.shape, strict=True))
    axes = [like.dims.index(dim) for dim in cuts]
    graph = {
        (name, *index): (partial(_item, number), (blocks.name, *(index[axis] for axis in axes)))
        for index in np.ndindex(*map(len, chunks))
    }
    return moves.from_tasks(
        name, graph, [blocks], chunks, np.empty((0,) * len(chunks), like.array.dtype)
    )


def _item(number: int, results: tuple[np.ndarray, ...]) -> np.ndarray:
    return results[number]
