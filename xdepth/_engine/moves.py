"""Ways to give a dask array other chunks. ``plans`` chooses among them."""

import itertools
from bisect import bisect_left, bisect_right
from collections.abc import Mapping, Sequence
from functools import cache, partial
from typing import Any

import dask.array
import numpy as np
from dask._task_spec import Alias, Task, TaskRef, convert_legacy_graph
from dask.array.core import slices_from_chunks
from dask.base import clone_key, tokenize
from dask.core import flatten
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
    return from_tasks(name, graph, [array], chunks)


def in_passes(
    array: Any, chunks: Chunks, passes: Mapping[int, tuple[int, ...]], earlier: Sequence[Any]
) -> Any:
    """Read the source once for each box of ``passes``, and keep only that box.

    A pass starts when the one before has been gathered, so one box is in memory at a time.
    """
    name = f"passes-{tokenize(array.name, chunks, passes, [other.name for other in earlier])}"
    spans = [_overlaps(new, passes.get(axis, (sum(new),))) for axis, new in enumerate(chunks)]
    edges = [np.cumsum((0, *new)).tolist() for new in chunks]
    order = sorted(range(array.ndim), key=lambda axis: axis not in passes)
    graph = {}
    done: list[Any] = []
    for box in itertools.product(*([blocks for blocks, _ in along] for along in spans)):
        source = after(array, earlier)
        part = source[tuple(slice(e[b[0]], e[b[-1] + 1]) for e, b in zip(edges, box, strict=True))]
        part = part.map_blocks(_keep, order, meta=part._meta)
        done.append(
            gather(part, tuple(new[b[0] : b[-1] + 1] for new, b in zip(chunks, box, strict=True)))
        )
        earlier = [done[-1], _closing(part)]
        for local, index in zip(np.ndindex(*map(len, box)), itertools.product(*box), strict=True):
            graph[name, *index] = (done[-1].name, *local)
    return from_tasks(name, graph, done, chunks)


def shuffle(array: Any, chunks: Chunks) -> Any:
    """dask's peer-to-peer shuffle, which goes through the workers' disks."""
    guarded = array.map_blocks(_on_worker, meta=array._meta)
    # Without the limit, dask first copies the input into large chunks, which kills small workers.
    return guarded.rechunk(chunks, method="p2p", block_size_limit=1)


def after(array: Any, earlier: Sequence[Any]) -> Any:
    """The array, computed afresh once the earlier ones are done.

    This is what ``dask.graph_manipulation.bind`` promises, but that leaves the tasks of slices
    and concatenations pointing at the original keys.
    """
    if not earlier:
        return array
    keys = set(flatten(array.__dask_keys__()))
    tasks = convert_legacy_graph(dict(array.dask.cull(keys)))
    if any(isinstance(key, str) and key.startswith("shuffle-barrier") for key in tasks):
        return array  # A shuffle cannot run twice, and a cluster can spill.
    seed = tokenize(array.name, [other.name for other in earlier])
    name = f"again-{seed}"
    # Waiting for the blocks one by one makes dask work through them in this order.
    graph: dict[Any, Any] = {}
    gate: list[TaskRef] = []
    for number, block in enumerate(flatten([other.__dask_keys__() for other in earlier])):
        key = (f"wait-{seed}", number)
        graph[key], gate = Task(key, _first, None, TaskRef(block), *gate), [TaskRef(key)]
    renamed = cache(partial(clone_key, seed=seed))
    fresh = {
        key: (renamed(key[0]), *key[1:]) if isinstance(key, tuple) else renamed(key)
        for key, task in tasks.items()
        if isinstance(task, Task) or (isinstance(task, Alias) and task.target != key)
    }
    for key, task in tasks.items():
        if key in fresh:
            inputs = {old: fresh[old] for old in task.dependencies if old in fresh}
            task = task.substitute(inputs, key=fresh[key])
            if not inputs:
                task = Task(fresh[key], _first, task, *gate)
        graph[fresh.get(key, key)] = task
    graph |= {(name, *key[1:]): Alias((name, *key[1:]), fresh.get(key, key)) for key in keys}
    layers = HighLevelGraph.from_collections(name, graph, dependencies=earlier)
    return dask.array.Array(layers, name, array.chunks, meta=array._meta)


def spread(array: np.ndarray, shape: tuple[int, ...], chunks: Chunks) -> Any:
    """An array in memory, broadcast and cut into views. No task stands between it and its users.

    Such a task could wait behind a whole pass, and keep that pass's results waiting with it.
    """
    name = f"array-{tokenize(array, chunks)}"
    full = np.broadcast_to(array, shape)
    places = zip(np.ndindex(*map(len, chunks)), slices_from_chunks(chunks), strict=True)
    graph = {(name, *index): full[at] for index, at in places}
    return dask.array.Array(graph, name, chunks, meta=array[(slice(0),) * array.ndim])


def _closing(array: Any) -> Any:
    """A task that becomes ready together with a pass's slabs, and is awaited after them.

    dask's local schedulers run the newest ready task first. Without this one, the next pass
    would start ahead of the work on the last slab, and leave it in memory to the end.
    """
    name = f"closing-{tokenize(array.name)}"
    graph = {(name, *[0] * array.ndim): (_first, None, list(flatten(array.__dask_keys__())))}
    return from_tasks(name, graph, [array], ((1,),) * array.ndim)


def _first(value: Any, *awaited: Any) -> Any:
    return value


def _overlaps(old: tuple[int, ...], new: tuple[int, ...]) -> list[tuple[range, list[slice]]]:
    """For each new chunk along an axis, the old chunks that it overlaps, and where."""
    edges = [0, *itertools.accumulate(old)]
    found = []
    for start, stop in itertools.pairwise([0, *itertools.accumulate(new)]):
        blocks = range(bisect_right(edges, start) - 1, bisect_left(edges, stop))
        found.append((blocks, [slice(max(start - edges[i], 0), stop - edges[i]) for i in blocks]))
    return found


def from_tasks(name: str, graph: dict[Any, Any], sources: Sequence[Any], chunks: Chunks) -> Any:
    """A dask array from a layer of tasks, with the dtype of its first source."""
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
