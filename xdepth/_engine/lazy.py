"""Run a tile function over dask arrays: one task per block, then a tree that merges parts."""

from collections.abc import Callable, Sequence
from functools import partial, reduce
from operator import add, getitem
from typing import Any

import dask.array
import numpy as np
from dask.base import tokenize

from . import eager, threads, workers
from .fields import Axes, Field, Output, Per, Whole
from .moves import from_tasks
from .store import Window


def run(
    func: Callable[..., Any],
    fields: Sequence[Field],
    outputs: Sequence[Output],
    axes: Axes,
    whole: Whole,
    tile_size: int | None,
    name: str,
) -> list[Any]:
    """The outputs' dask arrays, from fields that ``plans.arrange`` has given matching chunks."""
    blocks = each_block(task(func, fields, outputs, axes, whole, tile_size), fields, axes, name)
    return assemble(blocks, outputs, axes, name)


def task(
    func: Callable[..., Any],
    fields: Sequence[Field],
    outputs: Sequence[Output],
    axes: Axes,
    whole: Whole,
    tile_size: int | None = None,
) -> Callable[..., tuple[np.ndarray, ...]]:
    """The eager sweep of one block of each field, on one thread."""
    kinds = [(field.per, field.raw) for field in fields]
    return partial(_task, func, kinds, tuple(outputs), axes, whole, tile_size)


def assemble(blocks: Any, outputs: Sequence[Output], axes: Axes, name: str) -> list[Any]:
    """The outputs' dask arrays, from the results of their tasks."""
    arrays = [pick(blocks, number, output, axes, name) for number, output in enumerate(outputs)]
    # A tree merges in parallel, but holds a part for each of its levels. A chain holds one, if
    # its tasks run in turn, which those that a store releases all at once do not.
    stored = any(layer.startswith("stored-") for layer in blocks.dask.layers)
    fan = 2 if stored or workers.client() else None
    return [
        merge(array, partial(reduce, output.combine), _others(output, axes), fan, f"{name}-merge")
        for array, output in zip(arrays, outputs, strict=True)
    ]


def each_block(func: Callable[..., Any], fields: Sequence[Field], axes: Axes, name: str) -> Any:
    """A dask array in name only: each block is whatever ``func`` returns for the fields' blocks."""
    threads.stop_with_dask()
    arguments: list[Any] = []
    for number, field in enumerate(fields):
        # The axes that a field does not share with the data have one chunk each.
        varying = axes.varying(field.per)
        labels = [i if i in varying else 100 * (number + 1) + i for i in range(field.array.ndim)]
        arguments += [field.array, tuple(labels)]
    # The task itself depends on the store, which keeps the file there until it has read.
    stored = [(number, f.stored.step) for number, f in enumerate(fields) if f.stored]
    arguments += [each for f in fields if f.stored for each in (f.stored.array, ())]
    index = tuple(range(axes.ndim))
    return dask.array.blockwise(
        partial(_on_blocks, func, stored),
        index,
        *arguments,
        name=f"{name}-{tokenize(func, stored, [array.name for array in arguments[::2]])}",
        new_axes={i: 1 for i in index if not any(i in labels for labels in arguments[1::2])},
        align_arrays=False,
        concatenate=False,
        meta=np.empty((0,) * axes.ndim, object),
    )


def pick(blocks: Any, number: int, output: Output, axes: Axes, name: str) -> Any:
    """One item of every block's result, as a real dask array."""
    index = tuple(range(axes.ndim + len(output.extra)))
    return dask.array.blockwise(
        getitem,
        index,
        blocks,
        index[: axes.ndim],
        number,
        None,
        name=f"{name}-part-{tokenize(blocks.name, number)}",
        new_axes=dict(zip(index[axes.ndim :], output.extra, strict=True)),
        adjust_chunks=dict.fromkeys(_others(output, axes), 1),
        align_arrays=False,
        meta=np.empty((0,) * len(index), output.dtype),
    )


def merge(
    array: Any, join: Callable[[list[Any]], Any], over: Sequence[int], fan: int | None, name: str
) -> Any:
    """Join the blocks along the axes ``over``: in a tree, ``fan`` at a time, or else in a chain."""
    counts = [n if axis in over else 1 for axis, n in enumerate(array.numblocks)]
    if max(counts) == 1:
        return array
    token = tokenize(array.name, join, over, fan)
    chunks = tuple((1,) if axis in over else sizes for axis, sizes in enumerate(array.chunks))
    graph: dict[Any, Any] = {}

    def joined(keys: list[Any]) -> Any:
        key = (f"{name}-step-{token}", len(graph))
        graph[key] = (join, keys)
        return key

    for index in np.ndindex(*map(len, chunks)):
        keys = [(array.name, *map(add, index, step)) for step in np.ndindex(*counts)]
        while fan and len(keys) > 1:
            keys = [joined(keys[i : i + fan]) for i in range(0, len(keys), fan)]
        graph[f"{name}-{token}", *index] = reduce(lambda a, b: joined([a, b]), keys)
    return from_tasks(f"{name}-{token}", graph, [array], chunks)


def _on_blocks(func: Callable[..., Any], stored: list[tuple[int, Any]], *given: Any) -> Any:
    blocks, count = list(map(_only, given)), len(given) - len(stored)
    for (number, step), store in zip(stored, blocks[count:], strict=True):
        blocks[number] = Window(blocks[number], store, step)
    return func(*blocks[:count])


def _only(block: Any) -> Any:
    """dask wraps a block in a list for each axis that the result lacks."""
    return _only(block[0]) if type(block) is list else block


def _task(
    func: Callable[..., Any],
    kinds: list[tuple[Per, bool]],
    outputs: Sequence[Output],
    axes: Axes,
    whole: Whole,
    tile_size: int | None,
    *blocks: Any,
) -> tuple[np.ndarray, ...]:
    steps = [block.step for block in blocks if isinstance(block, Window) and block.step]
    if steps and (step := min(steps)) < max(block.size for block in blocks):
        tile_size = min(step, tile_size or step)
    else:
        blocks = tuple(map(np.asarray, blocks))
    fields = [Field(block, *kind) for block, kind in zip(blocks, kinds, strict=True)]
    with threads.serial(), threads.one_blas_thread():
        return tuple(eager.run(func, fields, outputs, axes, whole, tile_size))


def _others(output: Output, axes: Axes) -> list[int]:
    return [axis for axis in range(axes.ndim) if axis not in axes.varying(output.per)]
