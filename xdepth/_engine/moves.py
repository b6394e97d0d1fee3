"""Ways to give a dask array other chunks. ``plans`` chooses among them."""

import itertools
from bisect import bisect_left, bisect_right
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import dask.array
import numpy as np
from dask.base import tokenize
from dask.graph_manipulation import bind
from dask.highlevelgraph import HighLevelGraph

Chunks = tuple[tuple[int, ...], ...]


def gather(array: Any, chunks: Chunks) -> Any:
    """Each new block is one task on the old blocks that it overlaps.

    ``rechunk`` would add a task for every pair of an old and a new block.
    """
    if array.chunks == chunks:
        return array
    name = f"gather-{tokenize(array.name, chunks)}"
    overlaps = [_overlaps(old, new) for old, new in zip(array.chunks, chunks, strict=True)]
    graph = {}
    for index in np.ndindex(*map(len, chunks)):
        blocks, slices = zip(
            *(along[i] for along, i in zip(overlaps, index, strict=True)), strict=True
        )
        keys = [(array.name, *block) for block in itertools.product(*blocks)]
        graph[name, *index] = (partial(_concatenate, slices), keys)
    return _array(name, graph, [array], chunks)


def in_passes(array: Any, chunks: Chunks, passes: Mapping[int, tuple[int, ...]]) -> Any:
    """Read the source once for each box of ``passes``, and keep only that box.

    A pass starts when the one before has been gathered, so one box is in memory at a time.
    """
    name = f"passes-{tokenize(array.name, chunks, passes)}"
    spans = [_overlaps(new, passes.get(axis, (sum(new),))) for axis, new in enumerate(chunks)]
    edges = [np.cumsum((0, *new)).tolist() for new in chunks]
    order = sorted(range(array.ndim), key=lambda axis: axis not in passes)
    graph = {}
    done: list[Any] = []
    for box in itertools.product(*([blocks for blocks, _ in along] for along in spans)):
        source = after(array, done[-1:]) if done else array
        part = source[tuple(slice(e[b[0]], e[b[-1] + 1]) for e, b in zip(edges, box, strict=True))]
        part = part.map_blocks(_keep, order, meta=part._meta, token="keep")
        done.append(
            gather(part, tuple(new[b[0] : b[-1] + 1] for new, b in zip(chunks, box, strict=True)))
        )
        for local, index in zip(np.ndindex(*map(len, box)), itertools.product(*box), strict=True):
            graph[name, *index] = (done[-1].name, *local)
    return _array(name, graph, done, chunks)


def shuffle(array: Any, chunks: Chunks) -> Any:
    """dask's peer-to-peer shuffle, which goes through the workers' disks."""
    guarded = array.map_blocks(_on_worker, meta=array._meta, token="check-cluster")
    # Without the limit, dask first copies the input into large chunks, which kills small workers.
    return guarded.rechunk(chunks, method="p2p", block_size_limit=1)


def after(array: Any, earlier: Sequence[Any]) -> Any:
    """The array, computed afresh once the earlier ones are done."""
    return bind(array, earlier, seed=tokenize(array.name, [other.name for other in earlier]))


def _overlaps(old: tuple[int, ...], new: tuple[int, ...]) -> list[tuple[range, list[slice]]]:
    """For each new chunk along an axis, the old chunks that it overlaps, and where."""
    edges = [0, *itertools.accumulate(old)]
    found = []
    for start, stop in itertools.pairwise([0, *itertools.accumulate(new)]):
        blocks = range(bisect_right(edges, start) - 1, bisect_left(edges, stop))
        found.append((blocks, [slice(max(start - edges[i], 0), stop - edges[i]) for i in blocks]))
    return found


def _array(name: str, graph: dict[Any, Any], sources: Sequence[Any], chunks: Chunks) -> Any:
    layers = HighLevelGraph.from_collections(name, graph, dependencies=sources)
    return dask.array.Array(layers, name, chunks, meta=sources[0]._meta)


def _concatenate(slices: Sequence[list[slice]], blocks: list[np.ndarray]) -> np.ndarray:
    parts = [block[at] for block, at in zip(blocks, itertools.product(*slices), strict=True)]
    for axis, count in reversed(list(enumerate(map(len, slices)))):
        if count > 1:
            parts = [
                np.concatenate(parts[i : i + count], axis) for i in range(0, len(parts), count)
            ]
    return parts[0]


def _keep(block: np.ndarray, order: list[int]) -> np.ndarray:
    """A copy, which frees the chunk it was cut from, with each slab's share contiguous."""
    return block.transpose(order).copy().transpose(np.argsort(order))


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
