"""Run a tile function over dask arrays: one task per block, then a tree that merges parts."""

from collections.abc import Callable, Sequence
from functools import partial, reduce
from operator import getitem
from typing import Any

import dask.array
import numpy as np
from dask.base import tokenize
from dask.core import flatten

from . import eager, plans, threads
from .fields import Axes, Field, Output, Per, Whole


def run(
    func: Callable[..., Any],
    fields: Sequence[Field],
    outputs: Sequence[Output],
    axes: Axes,
    whole: Whole,
    tile_size: int | None,
    name: str,
) -> list[Any]:
    """The outputs' dask arrays. See ``sweep`` for the contract."""
    fields, chunks = plans.arrange(fields, axes, whole)
    index = tuple(range(axes.ndim))
    arguments: list[Any] = []
    for number, field in enumerate(fields):
        # The axes that a field does not share with the data have one chunk each.
        varying = axes.varying(field.per)
        labels = [i if i in varying else 100 * (number + 1) + i for i in range(field.array.ndim)]
        arguments += [field.array, tuple(labels)]
    unused = {i: chunks[i] for i in index if not any(i in labels for labels in arguments[1::2])}
    kinds = [(field.per, field.raw) for field in fields]
    task = partial(_task, func, kinds, tuple(outputs), axes, whole, tile_size)
    token = tokenize(task, [field.array.name for field in fields])
    blocks = dask.array.blockwise(
        task,
        index,
        *arguments,
        name=f"{name}-{token}",
        new_axes=unused,
        align_arrays=False,
        concatenate=True,
        meta=np.empty((0,) * axes.ndim, object),
    )
    return [
        _assemble(blocks, number, output, axes, chunks, name, token)
        for number, output in enumerate(outputs)
    ]


def _task(
    func: Callable[..., Any],
    kinds: list[tuple[Per, bool]],
    outputs: Sequence[Output],
    axes: Axes,
    whole: Whole,
    tile_size: int | None,
    *blocks: np.ndarray,
) -> list[np.ndarray]:
    fields = [Field(np.asarray(b), *kind) for b, kind in zip(blocks, kinds, strict=True)]
    with threads.serial():
        return eager.run(func, fields, outputs, axes, whole, tile_size)


def _assemble(
    blocks: Any,
    number: int,
    output: Output,
    axes: Axes,
    chunks: plans.Chunks,
    name: str,
    token: str,
) -> Any:
    varying = axes.varying(output.per)
    index = tuple(range(axes.ndim + len(output.extra)))
    meta = np.empty((0,) * len(index), output.dtype)
    parts = dask.array.blockwise(
        getitem,
        index,
        blocks,
        index[: axes.ndim],
        number,
        None,
        name=f"{name}-part-{tokenize(token, number)}",
        new_axes=dict(zip(index[axes.ndim :], output.extra, strict=True)),
        adjust_chunks={
            i: sizes if i in varying else (1,) * len(sizes) for i, sizes in enumerate(chunks)
        },
        align_arrays=False,
        meta=meta,
    )
    over = tuple(i for i, sizes in enumerate(chunks) if i not in varying and len(sizes) > 1)
    if not over:
        return parts
    merge = partial(_merge, output.combine)
    return dask.array.reduction(
        parts,
        merge,
        merge,
        axis=over,
        keepdims=True,
        dtype=output.dtype,
        split_every=2,
        concatenate=False,
        name=f"{name}-merge",
        meta=meta,
    )


def _merge(combine: Callable[..., np.ndarray], parts: Any, axis: Any, keepdims: bool) -> np.ndarray:
    return reduce(combine, flatten([parts]))
