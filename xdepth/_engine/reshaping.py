"""The graph that replaces one axis of a dask array by several."""

import itertools
import math
from collections.abc import Callable
from functools import partial
from typing import Any

import dask.array
import dask.config
import numpy as np
from dask.base import tokenize
from dask.highlevelgraph import HighLevelGraph
from dask.utils import parse_bytes

#: Chunks are joined up to this many bytes.
_SMALL = 1 << 20
#: Larger ones are cut between periods.
_LARGE = 24 << 20


def split_axis(
    maker: Callable[..., Callable[..., np.ndarray]],
    array: Any,
    axis: int,
    positions: np.ndarray,
    cells: np.ndarray,
    shape: tuple[int, ...],
    dtype: np.dtype,
    name: str,
) -> Any:
    """The array with ``shape`` in place of ``axis``, its entries at ``positions`` in ``cells``.

    Each block is one task on the chunks that it needs, or NaN if there are none. Its function is
    ``maker(shape, positions, cells, edges)``, for the block's own cells and those chunks' starts.
    """
    order = np.argsort(cells, kind="stable")
    positions, cells = positions[order], cells[order]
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
        return split_axis(maker, ordered, axis, np.arange(len(cells)), cells, shape, dtype, name)

    name = f"{name}-{tokenize(maker, array.name, axis, positions, cells, chunks)}"
    before = list(np.ndindex(array.numblocks[:axis]))
    after = list(np.ndindex(array.numblocks[axis + 1 :]))
    tasks: dict[Any, Any] = {}
    large = math.prod(array.chunksize) * array.dtype.itemsize > _LARGE
    for k, index in enumerate(np.ndindex(*map(len, chunks))):
        part = slice(bounds[k], bounds[k + 1])
        # A large chunk must not wait in memory for its neighbour, so its share is cut out at once.
        cut: Any = needs[k] if large and len(needs[k]) > 1 else []
        shares = [positions[part][homes[part] == home] - edges[home] for home in cut]
        begins = edges[needs[k]] + ([share.min() for share in shares] or 0)
        make = maker(boxes[k], positions[part], cells[part] - starts[k], begins)
        for left, right in itertools.product(before, after):
            key = (name, *left, *index, *right)
            if len(needs[k]):
                sources = [(array.name, *left, int(home), *right) for home in needs[k]]
                for i, share in enumerate(shares):
                    at = (slice(None),) * axis + (slice(share.min(), share.max() + 1),)
                    piece = (f"cut-{name}", k, *sources[i][1:])
                    tasks[piece], sources[i] = (partial(_copy_of, at), sources[i]), piece
                tasks[key] = (make, *sources)
            else:
                sizes = [c[i] for c, i in zip(array.chunks, (*left, 0, *right), strict=True)]
                sizes[axis : axis + 1] = boxes[k]
                tasks[key] = (partial(np.full, sizes, np.nan, dtype),)
    graph = HighLevelGraph.from_collections(name, tasks, [array])
    full = (*array.chunks[:axis], *chunks, *array.chunks[axis + 1 :])
    return dask.array.Array(graph, name, full, meta=np.empty((0,) * len(full), dtype))


def _copy_of(at: tuple[slice, ...], block: np.ndarray) -> np.ndarray:
    return np.array(block[at])


def _chunks(array: Any, axis: int, shape: tuple[int, ...], itemsize: int) -> list[tuple[int, ...]]:
    """Even chunks about as large as the source's, each a stretch of consecutive cells."""
    limit = parse_bytes(dask.config.get("array.chunk-size"))
    step = itemsize * math.prod(n for i, n in enumerate(array.chunksize) if i != axis)
    alike = array.chunksize[axis] * math.prod(shape) / array.shape[axis]
    room = min(max(alike, _SMALL / step), max(_LARGE / step, math.prod(shape[1:])), limit / step)
    chunks = []
    for i, size in enumerate(shape):
        fitting = room / math.prod(shape[i + 1 :])
        length = min(max(round(fitting), 1), size)
        chunks.append((length,) * (size // length) + (size % length,) * (size % length > 0))
        if fitting > 0.75:
            return chunks + [(whole,) for whole in shape[i + 1 :]]
    return chunks
