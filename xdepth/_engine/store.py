"""The temporary store: a dask array written once to a file, then read in blocks of any shape.

A task that reads gets a ``Window`` in place of a block. Windows weigh nothing, so no order of
the tasks can fill the memory.
"""

import itertools
import math
import mmap
import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from functools import cache, partial
from typing import Any, NamedTuple

import dask.array
import numpy as np
from dask.array.core import slices_from_chunks
from dask.base import tokenize

from .._kernels.clean import clean
from . import scratch
from .fields import Shape
from .moves import Chunks, from_tasks, overlaps

#: Values that are transposed and written at a time.
_PIECE = 1 << 18
#: Runs of neighbours shorter than this are slow to copy.
_RUN = 64


class Stored(NamedTuple):
    """An array on disk. Each chunk has its axes in ``order``, and so has its index."""

    chunks: Chunks
    order: Shape
    dtype: np.dtype
    extents: dict[Shape, scratch.Extent]


class Source(NamedTuple):
    """What ``write`` returns. With a ``step``, a block is read so many values at a time."""

    array: Any
    step: int | None


class Place:
    """Where a block lies in the array."""

    def __init__(self, box: tuple[slice, ...]) -> None:
        self.box = box


class Window:
    """A block on disk. ``np.asarray`` reads all of it, and slices read parts."""

    def __init__(self, place: Place, stored: Stored, step: int | None = None) -> None:
        self.box, self.step, self.stored = place.box, step, stored
        self.shape = tuple(part.stop - part.start for part in self.box)
        self.size = math.prod(self.shape)
        self.strides = tuple(-np.argsort(stored.order) + len(self.shape))

    def __array__(self, dtype: Any = None, copy: Any = None) -> np.ndarray:
        return self[()]

    def __getitem__(self, index: tuple[slice, ...]) -> np.ndarray:
        chunks, order, dtype, extents = self.stored
        parts = itertools.zip_longest(self.box, index, fillvalue=slice(None))
        spans = [range(box.start, box.stop)[part] for box, part in parts]
        pieces = [_pieces(sizes, span) for sizes, span in zip(chunks, spans, strict=True)]
        layout = list(order)
        long = [axis for axis in order if len(spans[axis]) > 1]
        if long and len(spans[long[-1]]) < _RUN * len(pieces[long[-1]]):
            layout.sort(key=lambda axis: len(pieces[axis]) == 1)
        out = np.empty([len(spans[axis]) for axis in layout], dtype).transpose(np.argsort(layout))
        filed = out.transpose(order)
        with ExitStack() as stack:
            opened = cache(lambda path: stack.enter_context(open(path, "rb")))
            for piece in itertools.product(*(pieces[axis] for axis in order)):
                at, shape, within, target = zip(*piece, strict=True)
                file, offset = extents[at]
                _read(opened(file.path), offset, shape, within, filed[target])
        return out


def write(array: Any, order: Sequence[int]) -> Any:
    """A dask array in name only. Its one block is what a ``Window`` needs to read the array."""
    scratch.remove_after_failure()
    order = tuple(order)
    token = tokenize(array.name, order)
    key = (f"stored-{token}",)
    request = scratch.Request(key, array.nbytes, scratch.folder(), os.getpid())
    put, indexes = partial(_write, request, order, array.dtype), list(np.ndindex(array.numblocks))
    tasks: dict[Any, Any] = {(f"store-{token}", *at): (put, (array.name, *at)) for at in indexes}
    tasks[key] = (partial(_written, array.chunks, order, array.dtype), list(tasks))
    return from_tasks(key[0], tasks, [array], (), np.empty((), object))


def places(array: Any, chunks: Chunks) -> Any:
    """A stand-in for the array with these chunks, each block of which is a ``Place``."""
    name = f"place-{tokenize(array.name, chunks)}"
    boxes = zip(np.ndindex(*map(len, chunks)), slices_from_chunks(chunks), strict=True)
    graph = {(name, *index): Place(box) for index, box in boxes}
    return dask.array.Array(graph, name, chunks, meta=np.empty((0,) * len(chunks), array.dtype))


def _write(request: scratch.Request, order: Shape, dtype: np.dtype, block: Any) -> scratch.Extent:
    return request.write(_bytes(np.asarray(block).transpose(order), dtype))


def _bytes(array: np.ndarray, dtype: np.dtype) -> Iterator[memoryview]:
    """The array in C order, without a copy of all of it."""
    depth = next(i for i in range(array.ndim) if math.prod(array.shape[i + 1 :]) <= _PIECE)
    step = _PIECE // math.prod(array.shape[depth + 1 :])
    for index in np.ndindex(array.shape[:depth]):
        for start in range(0, array.shape[depth], step):
            piece = array[index][start : start + step].squeeze()
            if dtype in (np.float32, np.float64) and not piece.flags.c_contiguous:
                # It transposes up to four times as fast as numpy.
                piece = clean(piece[None] if piece.ndim == 2 else piece, dtype)
            yield np.ascontiguousarray(piece, dtype).reshape(-1).view(np.uint8).data


def _written(chunks: Chunks, order: Shape, dtype: np.dtype, extents: list[Any]) -> Stored:
    indexes = (tuple(at[axis] for axis in order) for at in np.ndindex(*map(len, chunks)))
    return Stored(chunks, order, dtype, dict(zip(indexes, extents, strict=True)))


def _pieces(sizes: tuple[int, ...], span: range) -> list[tuple[int, int, slice, slice]]:
    """Each chunk that a span meets: its number, its length, the part of it, and of the span."""
    blocks, parts = overlaps(sizes, (span.start, len(span)))[1]
    found, done = [], 0
    for block, part in zip(blocks, parts, strict=True):
        if length := min(part.stop, sizes[block]) - part.start:
            within = slice(part.start, part.start + length)
            found.append((block, sizes[block], within, slice(done, done + length)))
            done += length
    return found


def _read(
    stream: Any, offset: int, shape: Shape, within: tuple[slice, ...], out: np.ndarray
) -> None:
    first = last = 0
    for size, part in zip(shape, within, strict=True):
        first, last = first * size + part.start, last * size + part.stop - 1
    if last - first + 1 == out.size:
        buffer = out if out.flags.c_contiguous else np.empty(out.shape, out.dtype)
        stream.seek(offset + first * out.itemsize)
        if stream.readinto(buffer.reshape(-1).view(np.uint8)) != out.nbytes:
            raise OSError(f"The temporary file {stream.name} was cut short.")
        if buffer is not out:
            out[...] = buffer
    else:
        skipped = offset % mmap.ALLOCATIONGRANULARITY
        size, start = skipped + math.prod(shape) * out.itemsize, offset - skipped
        with mmap.mmap(stream.fileno(), size, access=mmap.ACCESS_READ, offset=start) as mapped:
            out[...] = np.ndarray(shape, out.dtype, mapped, skipped)[within]
