"""Replace an axis by several, sending each of its entries to a given cell."""

import itertools
import math
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from .._engine import is_lazy
from ._kernels.stretches import AVERAGE, BLANK, COPY, apply_runs, find_runs
from ._labels import floating
from ._reports import refuse_hidden_steps

#: Chunks are joined up to this many bytes.
_SMALL = 1 << 20


def scatter(
    array: Any,
    axis: int,
    positions: np.ndarray,
    cells: np.ndarray,
    shape: tuple[int, ...],
    drifting: bool,
) -> Any:
    """Floats with ``shape`` in place of ``axis``, and the entries at ``positions`` in ``cells``.

    Other cells are NaN. Two entries in one cell are averaged. A lazy result checks its blocks by
    ``refuse_hidden_steps``, which is told ``drifting``.
    """
    if is_lazy(array):
        return _lazy(array, axis, positions, cells, shape, drifting)
    return _block(axis, shape, _plan(positions, cells, math.prod(shape), np.zeros(1, int)), array)


def _plan(
    positions: np.ndarray, cells: np.ndarray, size: int, edges: np.ndarray
) -> list[np.ndarray]:
    """The runs that fill ``size`` cells, for each of the source blocks that begin at ``edges``."""
    if len(edges) == 1 and (cells[1:] > cells[:-1]).all():
        runs = find_runs(COPY, cells, positions - edges[0])
        begins = np.append(0, runs[:, 1] + runs[:, 3])
        lengths = np.append(runs[:, 1], size) - begins
        blanks = np.column_stack([np.full_like(begins, BLANK), begins, begins, lengths])
        runs = np.concatenate([runs, blanks[lengths > 0]])
        return [runs[np.argsort(runs[:, 1], kind="stable")]]
    order = np.argsort(positions, kind="stable")
    positions, cells = positions[order], cells[order]
    first = np.full(size, np.iinfo(np.int64).max)
    np.minimum.at(first, cells, positions)
    again = first[cells] != positions
    empty = np.flatnonzero(first == np.iinfo(np.int64).max)
    plan: list[np.ndarray] = []
    bounds = np.append(np.searchsorted(positions, edges), len(positions))
    for edge, low, high in zip(edges, bounds, bounds[1:], strict=False):
        to, at, second = cells[low:high], positions[low:high] - edge, again[low:high]
        parts = [find_runs(COPY, to[~second], at[~second])]
        parts += [find_runs(AVERAGE, to[second], at[second])] if second.any() else []
        parts += [] if plan else [find_runs(BLANK, empty, empty)]
        plan.append(np.concatenate(parts))
    return plan


def _block(
    axis: int, shape: tuple[int, ...], plan: Sequence[np.ndarray], *blocks: np.ndarray
) -> np.ndarray:
    """One block of the result, laid out in memory like its first source."""
    lead = np.asarray(blocks[0])
    dtype = floating(lead.dtype)
    order = sorted(range(lead.ndim), key=lambda i: -abs(lead.strides[i]))
    sizes = [math.prod(shape) if i == axis else lead.shape[i] for i in order]
    place = order.index(axis)
    lines, inner = math.prod(sizes[:place]), math.prod(sizes[place + 1 :])
    out = np.empty(sizes, dtype)
    for block, runs in zip(blocks, plan, strict=True):
        source = np.require(np.asarray(block).transpose(order), dtype, ["C", "A"]).reshape(
            lines, -1
        )
        source.flags.writeable = False  # One compiled kernel serves read-only input too.
        apply_runs(source, runs, inner, out.reshape(lines, -1))
    out = out.transpose(np.argsort(order))
    return out.reshape(*lead.shape[:axis], *shape, *lead.shape[axis + 1 :])


def _checked_block(
    axis: int,
    shape: tuple[int, ...],
    plan: Sequence[np.ndarray],
    filled: np.ndarray,
    drifting: bool,
    *blocks: np.ndarray,
) -> np.ndarray:
    out = _block(axis, (math.prod(shape),), plan, *blocks)
    refuse_hidden_steps(np.moveaxis(out, axis, -1), filled, drifting)
    return out.reshape(*out.shape[:axis], *shape, *out.shape[axis + 1 :])


def _lazy(
    array: Any,
    axis: int,
    positions: np.ndarray,
    cells: np.ndarray,
    shape: tuple[int, ...],
    drifting: bool,
) -> Any:
    """A task for each block of the result, which reads only the chunks that it needs."""
    import dask.array
    from dask.base import tokenize
    from dask.highlevelgraph import HighLevelGraph

    order = np.argsort(cells, kind="stable")
    positions, cells = positions[order], cells[order]
    dtype = floating(array.dtype)
    chunks = _chunks(array, axis, shape, dtype.itemsize)
    boxes = list(itertools.product(*chunks))
    starts = np.cumsum([0, *map(math.prod, boxes)])
    bounds = np.searchsorted(cells, starts)
    edges = np.cumsum([0, *array.chunks[axis]])
    homes = np.searchsorted(edges, positions, "right") - 1
    needs = [np.unique(homes[low:high]) for low, high in itertools.pairwise(bounds)]
    if sum(map(len, needs)) > 4 * (len(boxes) + len(edges)):
        # Shuffled times: every task would hold most of the chunks, so let dask sort them first.
        ordered = array[(slice(None),) * axis + (positions,)]
        return _lazy(ordered, axis, np.arange(len(cells)), cells, shape, drifting)

    name = f"fold-{tokenize(array.name, axis, positions, cells, chunks, drifting)}"
    before = list(np.ndindex(array.numblocks[:axis]))
    after = list(np.ndindex(array.numblocks[axis + 1 :]))
    tasks: dict[Any, Any] = {}
    for k, index in enumerate(np.ndindex(*map(len, chunks))):
        part = slice(bounds[k], bounds[k + 1])
        plan = _plan(positions[part], cells[part] - starts[k], math.prod(boxes[k]), edges[needs[k]])
        filled = pd.unique(cells[part] - starts[k])
        for left, right in itertools.product(before, after):
            key = (name, *left, *index, *right)
            if plan:
                sources = [(array.name, *left, int(home), *right) for home in needs[k]]
                tasks[key] = (
                    partial(_checked_block, axis, boxes[k], plan, filled, drifting),
                    *sources,
                )
            else:
                sizes = [c[i] for c, i in zip(array.chunks, (*left, 0, *right), strict=True)]
                sizes[axis : axis + 1] = boxes[k]
                tasks[key] = (partial(np.full, sizes, np.nan, dtype),)
    graph = HighLevelGraph.from_collections(name, tasks, [array])
    full = (*array.chunks[:axis], *chunks, *array.chunks[axis + 1 :])
    return dask.array.Array(graph, name, full, meta=np.empty((0,) * len(full), dtype))


def _chunks(array: Any, axis: int, shape: tuple[int, ...], itemsize: int) -> list[tuple[int, ...]]:
    """Even chunks about as large as the source's, each a stretch of consecutive cells."""
    import dask.config
    from dask.utils import parse_bytes

    limit = parse_bytes(dask.config.get("array.chunk-size"))
    step = itemsize * math.prod(n for i, n in enumerate(array.chunksize) if i != axis)
    alike = array.chunksize[axis] * math.prod(shape) / array.shape[axis]
    room = min(max(alike, _SMALL / step), limit / step)
    chunks = []
    for i, size in enumerate(shape):
        fitting = room / math.prod(shape[i + 1 :])
        length = min(max(round(fitting), 1), size)
        chunks.append((length,) * (size // length) + (size % length,) * (size % length > 0))
        if fitting > 0.75:
            return chunks + [(whole,) for whole in shape[i + 1 :]]
    return chunks
