"""Choose the chunks of a lazy sweep, and a way to reach them within the memory budget.

A *stripe* is the set of chunks that must meet before one block of work is whole: for ranks,
all chunks across the sample. Small stripes are simply gathered. Large ones go through the
temporary store, or through dask's shuffle where the workers share no disk.
"""

import math
from collections.abc import Sequence
from typing import Any

import dask.array
import numpy as np

from . import moves, scratch, settings, store, workers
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
    fields: Sequence[Field],
    axes: Axes,
    whole: Whole,
    tile_size: int | None = None,
    *,
    reduces: bool = False,
    waits: bool = True,
    searches: bool = False,
) -> list[Field]:
    """The fields as dask arrays whose blocks pair up, and hold what ``whole`` asks for.

    A small ``tile_size`` tells of costly work, which is worth a task per core even on few values.
    ``reduces`` says that no output is as large as the data. Without ``waits``, the small fields
    are known to need no pass over the large ones. Work that ``searches`` prepares each grid point
    anew in every block.
    """
    for field in fields:
        known_chunks(field.array)
    shape, free = common_shape(fields, axes), axes.divisible(whole)
    cuts: Cuts = {axis: (shape[axis],) for axis in free}
    if (tiles := settings.outline.get()) is not None:
        tiles += [tile_size] if tile_size else []
        return [_outlined(field, shape, axes) for field in fields]

    budget, threads = workers.budget(), workers.threads()
    spanning = [f for f in fields if all(_spans(f, axis, shape, axes) for axis in free)] or fields
    chunked = [f for f in spanning if is_lazy(f.array)]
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
    stripes = split(join(cuts, SMALL // cell_values), budget // cell_bytes)
    # Several cells to a slab leave fewer partial sums to merge, however long each cell is.
    room = min(max(SLAB // cell_values, 4), budget // (16 * cell_bytes))
    share = max(cells // (2 * threads), min(tile_size or SMALL, SMALL) // cell_values)
    # A reference that every block must hold and prepare is worth as much data as the tile asks.
    held = [f.array.size for f in fields if f.per == "reference" and whole == "curve"]
    if least := min(tile_size or 0, max(held, default=0) // math.prod(shape[: axes.batch])):
        room, share = max(room, least // cell_values), max(share, least // cell_values)
        stripes = join(stripes, least // cell_values)
    fine = not gathered and _cells(stripes) <= min(LARGE // cell_values, 2 * share)
    slabs = stripes if fine else split(stripes, min(room, share))

    def shared(field: Field) -> list[int]:
        return [axis for axis in free if axis in axes.varying(field.per)]

    bulk = [f for f in fields if _bulk(f)]
    wide = [f.array for f in bulk if scattered_widely(f.array, shared(f))]
    earlier = wide + [f.array for f in fields if waits and not _bulk(f)]
    again = [_bulk(f) and must_wait(f.array, earlier) for f in fields]
    step, sums = None, 16 * cell_values * math.prod(map(len, slabs.values()))
    through = reduces and max(len(wide), sum(again)) == len(bulk) > 0
    if through and searches and scratch.reachable():
        step, slabs = SMALL, join(slabs, min(4 * LARGE, cells // (4 * threads)))
    elif through and whole == "sample" and sums > budget // 4 and scratch.reachable():
        # Each slab leaves a sum for every curve, so each thread adds up its own in one task.
        whole_axes: Cuts = {axis: (shape[axis],) for axis in free}
        step = _cells(slabs) * cell_values
        slabs = split(whole_axes, max(math.ceil(cells / threads), _cells(slabs)))
    fields = [f.holding(_broadcast(f, shape, axes, free)) for f in fields]
    return [
        place(field, shape, slabs, shared(field), _filing(field, axes), wait, step)
        for field, wait in zip(fields, again, strict=True)
    ]


def place(
    field: Field,
    shape: Shape,
    cuts: Cuts,
    axes: Sequence[int],
    order: Sequence[int],
    waits: bool,
    step: int | None = None,
) -> Field:
    """A field cut along ``axes``, where it is as long as ``shape`` or is broadcast to that.

    It goes through the store, with its axes in ``order``, if it ``waits`` or is widely scattered.
    """
    array = field.array
    full = tuple(shape[i] if i in axes else n for i, n in enumerate(array.shape))
    wanted = tuple(cuts[i] if i in axes else (n,) for i, n in enumerate(full))
    if not is_lazy(array):
        return field.holding(moves.spread(array, full, wanted))
    own = [axis for axis in axes if array.shape[axis] == shape[axis]]
    chunks = tuple(cuts[i] if i in own else (n,) for i, n in enumerate(array.shape))
    wide = scattered_widely(array, own) and any(len(sizes) > 1 for sizes in chunks)
    if (wide or waits) and array.shape == full and scratch.reachable():
        stored = store.Source(store.write(_joined(array), order), step)
        return Field(store.places(array, chunks), field.per, field.raw, stored)
    # Elsewhere the workers keep what must wait, on their own disks if need be.
    shuffled = wide and workers.client() is not None
    array = moves.shuffle(_joined(array), chunks) if shuffled else moves.gather(array, chunks)
    return field.holding(dask.array.broadcast_to(array, full, wanted))


def in_long_columns(field: Field, axes: Axes) -> Field | None:
    """A field in blocks of many rows and few points, if a later pass would store it anyway."""
    array, rows = field.array, axes.groups()[1]
    if settings.outline.get() is not None or not (_large(array) and scratch.reachable()):
        return None
    room = min(2 * SLAB, workers.budget() // 64)
    cuts = split({axis: (array.shape[axis],) for axis in rows}, room // 4)
    others: Cuts = {axis: (n,) for axis, n in enumerate(array.shape) if axis not in rows}
    cuts |= split(others, room // _cells(cuts))
    return place(field, array.shape, cuts, range(axes.ndim), _filing(field, axes), True)


def known_chunks(array: Any) -> None:
    """Refuse a dask array whose shape is not known."""
    if any(size != size for size in array.shape):
        raise ValueError(
            "The sizes of the chunks are unknown, as they are after selecting with a lazy mask. "
            "Compute the mask first, or call compute_chunk_sizes() on the dask array."
        )


def scattered_widely(array: Any, free: Sequence[int]) -> bool:
    """Whether the chunks that must meet are too many to be gathered in memory."""
    if not is_lazy(array) or not _scattered(array, free):
        return False
    stripe, budget = _stripe(array, free), workers.budget()
    if workers.client() is not None:
        return stripe > budget // 4
    return array.nbytes > budget and stripe > budget // 2


def must_wait(array: Any, earlier: Sequence[Any]) -> bool:
    """Whether a large array's chunks would pile up until another pass over them has ended."""
    others = [other for other in earlier if is_lazy(other) and other is not array]
    if not others or not _large(array):
        return False
    return any(not array.dask.layers.keys().isdisjoint(other.dask.layers) for other in others)


def _large(array: Any) -> bool:
    return is_lazy(array) and array.npartitions > 1 and array.nbytes > workers.budget() // 2


def _outlined(field: Field, shape: Shape, axes: Axes) -> Field:
    array, varying = field.array, axes.varying(field.per)
    full = tuple(shape[i] if i in varying else n for i, n in enumerate(array.shape))
    if not is_lazy(array):
        return field.holding(moves.spread(array, full, tuple((n,) for n in full)))
    whole = moves.gather(array, tuple((n,) for n in array.shape))
    return field.holding(dask.array.broadcast_to(whole, full))


def _broadcast(field: Field, shape: Shape, axes: Axes, free: Sequence[int]) -> Any:
    """The field's array, as long as the data along the axes that are not cut."""
    array, whole = field.array, set(axes.varying(field.per)) - set(free)
    full = tuple(shape[i] if i in whole else n for i, n in enumerate(array.shape))
    return array if array.shape == full else np.broadcast_to(array, full)


def _filing(field: Field, axes: Axes) -> Sequence[int]:
    """The order of the axes on disk. All sweeps choose alike, and so share one file."""
    batch, rows, grid = axes.groups()
    if is_lazy(field.array) and any(field.array.numblocks[axis] > 1 for axis in rows):
        return (*batch, *grid, *rows, *range(axes.ndim, field.array.ndim))
    return range(field.array.ndim)


def _joined(array: Any) -> Any:
    """The array without tiny chunks, each of which would leave a piece for every block."""
    cuts = join({i: tuple(filter(None, sizes)) for i, sizes in enumerate(array.chunks)}, SMALL)
    return moves.gather(array, tuple(cuts.values()))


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


def _cells(cuts: Cuts) -> int:
    return math.prod(map(max, cuts.values()))


def join(cuts: Cuts, room: int) -> Cuts:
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


def split(cuts: Cuts, room: int) -> Cuts:
    """Cut evenly, from the first axis, until a block is within ``room`` cells or is one cell."""
    cuts = dict(cuts)
    for axis in cuts:
        limit = max(room // (_cells(cuts) // max(cuts[axis])), 1)
        parts = [(size, math.ceil(size / limit)) for size in cuts[axis]]
        cuts[axis] = tuple((size + i) // count for size, count in parts for i in range(count))
    return cuts
