"""Choose the chunks of a lazy sweep, and a way to reach them within the memory budget.

A *stripe* is the set of chunks that must meet before one block of work is whole: for ranks,
all chunks across the sample. Small stripes are simply gathered. Large ones go through dask's
shuffle on a cluster, and through repeated passes over the source without one.
"""

import math
from collections.abc import Sequence
from typing import Any

import dask.array
from dask.base import get_scheduler
from dask.system import CPU_COUNT

from . import moves, settings
from .fields import Axes, Field, Shape, Whole, common_shape, is_lazy

#: Chunk lengths along some of the axes.
Cuts = dict[int, tuple[int, ...]]

#: Values in a block. Smaller chunks are joined, so data up to this size is a single task.
SMALL = 1 << 19
#: The size to which blocks are cut when they must be cut or gathered.
SLAB = 1 << 21
#: Chunks that are whole already stay as they are up to this size.
LARGE = 1 << 23


def arrange(
    fields: Sequence[Field], axes: Axes, whole: Whole, tile_size: int | None = None
) -> list[Field]:
    """The fields as dask arrays whose blocks pair up, and hold what ``whole`` asks for.

    A small ``tile_size`` tells of costly work, which is worth a task per core even on few values.
    """
    shape, free, budget = common_shape(fields, axes), axes.divisible(whole), settings.memory()
    spanning = [f for f in fields if all(_spans(f, axis, shape, axes) for axis in free)] or fields
    chunked = [f for f in spanning if is_lazy(f.array)]
    cuts: Cuts = {axis: (shape[axis],) for axis in free}
    gathered = not chunked
    if chunked:
        lead = max(chunked, key=lambda f: _stripe(f.array, free))
        cuts |= {i: lead.array.chunks[i] for i in free if _spans(lead, i, shape, axes)}
        cuts = {axis: tuple(n for n in sizes if n) for axis, sizes in cuts.items()}
        gathered = _scattered(lead.array, free)

    # A cell is one position along the free axes, with all that belongs to it.
    cells = math.prod(shape[axis] for axis in free)
    cell_values = max(max(f.array.size for f in spanning) // cells, 1)
    cell_bytes = max(sum(f.array.nbytes for f in spanning) // cells, 1)
    stripes = _split(_join(cuts, SMALL // cell_values), budget // cell_bytes)
    # Several cells to a slab leave fewer partial sums to merge, however long each cell is.
    # Without a cluster, slabs share their process with a pass's worth of input.
    room = min(max(SLAB // cell_values, 4), budget // ((16 if on_cluster() else 20) * cell_bytes))
    share = max(cells // (2 * CPU_COUNT), min(tile_size or SMALL, SMALL) // cell_values)
    fine = not gathered and _cells(stripes) <= min(LARGE // cell_values, 2 * share)
    slabs = stripes if fine else _split(stripes, min(room, share))

    def place(field: Field, earlier: Sequence[Any] = ()) -> Field:
        array, varying = field.array, axes.varying(field.per)
        full = tuple(shape[i] if i in varying else n for i, n in enumerate(array.shape))
        wanted = tuple(slabs.get(i, (n,)) if i in varying else (n,) for i, n in enumerate(full))
        if not is_lazy(array):
            return field.holding(moves.spread(array, full, wanted))
        own = {axis: stripes[axis] for axis in free if _spans(field, axis, shape, axes)}
        chunks = tuple(slabs[i] if i in own else (n,) for i, n in enumerate(array.shape))
        array = _move(array, chunks, own, earlier) if _bulk(field) else moves.gather(array, chunks)
        return field.holding(dask.array.broadcast_to(array, full, wanted))

    small = {i: place(field) for i, field in enumerate(fields) if not _bulk(field)}
    earlier = [field.array for i, field in small.items() if is_lazy(fields[i].array)]
    return [small.get(i) or place(field, earlier) for i, field in enumerate(fields)]


def _move(array: Any, chunks: moves.Chunks, stripes: Cuts, earlier: Sequence[Any]) -> Any:
    budget = settings.memory()
    stripe = _stripe(array, list(stripes)) if _scattered(array, list(stripes)) else 0
    if stripe > budget // 4:  # Both plans below spend several tasks on each chunk.
        across = {i: tuple(filter(None, c)) for i, c in enumerate(array.chunks) if i not in stripes}
        across = _join(across, SMALL // math.prod(max(array.chunks[i]) for i in stripes))
        array = moves.gather(array, tuple(across.get(i, c) for i, c in enumerate(array.chunks)))
    if on_cluster() and stripe > budget // 4:
        return moves.shuffle(moves.after(array, earlier), chunks)
    if array.nbytes > budget and stripe > budget // 2:
        return moves.in_passes(array, chunks, stripes, earlier)
    if array.nbytes > budget // 2:
        # Earlier passes over this source must finish first: read again, not hold every chunk.
        array = moves.after(array, earlier)
    return moves.gather(array, chunks)


def _bulk(field: Field) -> bool:
    return field.per in ("value", "reference")


def _spans(field: Field, axis: int, shape: Shape, axes: Axes) -> bool:
    shared = axis in axes.varying(field.per) or shape[axis] == 1
    return shared and field.array.shape[axis] == shape[axis]


def _stripe(array: Any, free: Sequence[int]) -> int:
    """Bytes in the largest stripe."""
    lengths = [max(sizes) if i in free else sum(sizes) for i, sizes in enumerate(array.chunks)]
    return math.prod(lengths) * array.dtype.itemsize


def _scattered(array: Any, free: Sequence[int]) -> bool:
    """Whether a stripe has several chunks."""
    return any(n > 1 for axis, n in enumerate(array.numblocks) if axis not in free)


def on_cluster() -> bool:
    """Whether a dask.distributed client is the scheduler in use."""
    return hasattr(getattr(get_scheduler(), "__self__", None), "scheduler_info")


def _cells(cuts: Cuts) -> int:
    return math.prod(map(max, cuts.values()))


def _join(cuts: Cuts, room: int) -> Cuts:
    """Merge neighbours, from the last axis, while a block stays within ``room`` cells."""
    cuts = dict(cuts)
    for axis in reversed(cuts):
        limit = room // (_cells(cuts) // max(cuts[axis]))
        joined = [cuts[axis][0]]
        for size in cuts[axis][1:]:
            if joined[-1] + size <= limit:
                joined[-1] += size
            else:
                joined.append(size)
        cuts[axis] = tuple(joined)
    return cuts


def _split(cuts: Cuts, room: int) -> Cuts:
    """Cut evenly, from the first axis, until a block is within ``room`` cells or is one cell."""
    cuts = dict(cuts)
    for axis in cuts:
        limit = max(room // (_cells(cuts) // max(cuts[axis])), 1)
        parts = [(size, math.ceil(size / limit)) for size in cuts[axis]]
        cuts[axis] = tuple((size + i) // count for size, count in parts for i in range(count))
    return cuts
