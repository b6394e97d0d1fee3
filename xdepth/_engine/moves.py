"""Ways to give a dask array other chunks. ``plans`` chooses among them."""

import itertools
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from functools import partial
from typing import Any

import dask.array
import numpy as np
from dask.array.core import slices_from_chunks
from dask.base import tokenize
from dask.highlevelgraph import HighLevelGraph

Chunks = tuple[tuple[int, ...], ...]


def gather(array: Any, chunks: Chunks, name: str | None = None) -> Any:
    """Each new block is one task on the old blocks that it overlaps.

    ``rechunk`` would add a task for every pair of an old and a new block.
    """
    if array.chunks == chunks and not name:
        return array
    name = name or f"gather-{tokenize(array.name, chunks)}"
    met = [overlaps(old, new) for old, new in zip(array.chunks, chunks, strict=True)]
    graph = {}
    for index in np.ndindex(*map(len, chunks)):
        blocks, slices = zip(*(along[i] for along, i in zip(met, index, strict=True)), strict=True)
        keys = [(array.name, *block) for block in itertools.product(*blocks)]
        graph[name, *index] = (partial(_concatenate, slices), keys)
    return from_tasks(name, graph, [array], chunks)


def shuffle(array: Any, chunks: Chunks) -> Any:
    """dask's peer-to-peer shuffle, which goes through the workers' disks."""
    guarded = array.map_blocks(_on_worker, meta=array._meta)
    # Without the limit, dask first copies the input into large chunks, which kills small workers.
    return guarded.rechunk(chunks, method="p2p", block_size_limit=1)


def spread(array: np.ndarray, shape: tuple[int, ...], chunks: Chunks) -> Any:
    """An array in memory, broadcast and cut into views, which need no tasks."""
    name = f"array-{tokenize(array, chunks)}"
    full = np.broadcast_to(array, shape)
    places = zip(np.ndindex(*map(len, chunks)), slices_from_chunks(chunks), strict=True)
    graph = {(name, *index): full[at] for index, at in places}
    return dask.array.Array(graph, name, chunks, meta=array[(slice(0),) * array.ndim])


def overlaps(old: tuple[int, ...], new: tuple[int, ...]) -> list[tuple[range, list[slice]]]:
    """For each new chunk along an axis, the old chunks that it overlaps, and where."""
    edges = [0, *itertools.accumulate(old)]
    found = []
    for start, stop in itertools.pairwise([0, *itertools.accumulate(new)]):
        blocks = range(bisect_right(edges, start) - 1, bisect_left(edges, stop))
        found.append((blocks, [slice(max(start - edges[i], 0), stop - edges[i]) for i in blocks]))
    return found


def from_tasks(
    name: str, graph: dict[Any, Any], sources: Sequence[Any], chunks: Chunks, meta: Any = None
) -> Any:
    """A dask array from a layer of tasks, by default with the dtype of its first source."""
    layers = HighLevelGraph.from_collections(name, graph, dependencies=sources)
    return dask.array.Array(layers, name, chunks, meta=sources[0]._meta if meta is None else meta)


def _concatenate(slices: Sequence[list[slice]], blocks: list[np.ndarray]) -> np.ndarray:
    parts = [block[at] for block, at in zip(blocks, itertools.product(*slices), strict=True)]
    for axis, count in reversed(list(enumerate(map(len, slices)))):
        if count > 1:
            parts = [
                np.concatenate(parts[i : i + count], axis) for i in range(0, len(parts), count)
            ]
    return parts[0]


def _on_worker(block: np.ndarray) -> np.ndarray:
    from distributed import get_worker

    try:
        get_worker()
    except ValueError:
        raise RuntimeError(
            "This result was planned for a dask.distributed cluster, but is being computed "
            "without one. Rebuild it: call the xdepth function again under this scheduler."
        ) from None
    return block
