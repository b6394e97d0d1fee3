"""Read ``LANES`` columns side by side, and sort them at once with Batcher's (1968) network.

Each lane of a vector holds one column, so no step branches on a value. Values are read where they
lie, without a clean copy. Row i of a block of columns starts at ``i * LANES`` in a scratch array,
and a reference's rows follow the data's.
"""

from functools import cache, lru_cache

import numpy as np

from ..clean import NETCDF_FILL
from ..lanes import (
    LANES,
    Vector,
    gather,
    inlined,
    load,
    load_each,
    ordered,
    pick,
    prefetch,
    some,
    spread,
    store,
    store_each,
    where,
)

#: The network moves sorted runs of four rows, which stay in registers while they are merged.
RUN = 4 * LANES
EACH = np.arange(LANES)
#: The columns of a block: their places on the outer and on the inner axis.
Block = tuple[Vector, Vector]


def lay_out(dtype: np.dtype, *tiles: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The memory of the first and the last raw tile (problem, point, row), and a plan of it."""
    spans, sides = zip(*[_span(tile, dtype) for tile in tiles], strict=True)
    return spans[0], spans[-1], _plan(sides, *tiles[0].shape[:2])


def scratch(size: int) -> np.ndarray:
    """At least so many int64, in which no vector straddles two cache lines."""
    room = np.empty(size + 8, np.int64)
    return room[-room.ctypes.data % 64 // 8 :]


def _span(tile: np.ndarray, dtype: np.dtype) -> tuple[np.ndarray, tuple[int, ...]]:
    """The memory from a tile's first value to its last; each axis's step in it, and the rows."""
    if tile.dtype != dtype or not tile.flags.aligned or min(tile.strides) < 0:
        with np.errstate(invalid="ignore"):  # Widening a signalling NaN, such as R's NA.
            tile = tile.astype(dtype)
    steps = [stride // dtype.itemsize for stride in tile.strides]
    if tile.flags.forc or tile.mT.flags.c_contiguous:
        span = tile.ravel("K")
    else:
        last = sum([step * (n - 1) for step, n in zip(steps, tile.shape, strict=True)])
        span = np.lib.stride_tricks.as_strided(tile, (last + 1,), (dtype.itemsize,))
    span.flags.writeable = False  # One compiled signature, whatever the user's flag.
    return span, (*steps, tile.shape[2])


@lru_cache(256)
def _plan(sides: tuple[tuple[int, ...], ...], problems: int, points: int) -> np.ndarray:
    """The steps along the outer and the inner axis and two more numbers, on a line for each side.

    A side has its step between rows, and its rows. The results' line has the two axes' lengths.
    Lanes run along the inner axis, the problems or the points, whichever lie closer in memory.
    """
    plan = np.array([*sides, (points, 1, problems, points)])
    if problems > 1 and (points == 1 or plan[0, 0] < plan[0, 1]):
        plan[:, :2], plan[-1, 2:] = plan[:, 1::-1].copy(), (points, problems)
    return plan


@cache
def limits_of(dtype: np.dtype) -> np.ndarray:
    """The least and the greatest finite value, then the fill value and what replaces it."""
    if dtype.kind == "f":
        return np.array([np.finfo(dtype).min, np.finfo(dtype).max, NETCDF_FILL, np.nan], dtype)
    return np.array([np.iinfo(dtype).min, np.iinfo(dtype).max, 0, 0], dtype)


@lru_cache(64)
def schedule(runs: int) -> np.ndarray:
    """Where the two runs of each step start, in an odd-even merge sort of any length."""
    at, steps = np.arange(runs), [np.empty((3, 0), int)]
    for size in 1 << np.arange((runs - 1).bit_length()):
        end = at | 2 * size - 1
        for gap in size >> np.arange(int(size).bit_length()):
            meets = (at // gap % 2 == (gap < size)) & (at + gap <= np.minimum(end, runs - 1))
            steps.append(np.array([at, at + gap, end])[:, meets])
    table = np.hstack(steps).T
    # Each merge comes as early as it can, while its runs are in the cache.
    return (table[table[:, 2].argsort(kind="stable"), :2] * RUN).astype(np.uint32).ravel()


@inlined
def first_block(plan: np.ndarray, wide: np.ndarray) -> Block:
    """It overwrites the start of ``wide``."""
    length = plan[len(plan) - 1, 3]
    for lane in range(LANES):
        wide[lane], wide[LANES + lane] = lane // length, lane % length
    return load(wide, 0), load(wide, LANES)


@inlined
def read(
    data: np.ndarray,
    sample: np.ndarray,
    plan: np.ndarray,
    limits: np.ndarray,
    block: Block,
    values: np.ndarray,
) -> tuple[Block, Block, Vector, Vector]:
    """Fill ``values``. It returns the block as read, the next, and the least and greatest values.

    Lanes past the end repeat columns.
    """
    sides = len(plan) - 1
    length = plan[sides, 3]
    outer, place = where(block[0] < plan[sides, 2], block[0], 0), block[1]
    next_outer, next_place = block[0] + LANES // length, place + LANES % length
    next_outer = where(next_place < length, next_outer, next_outer + 1)
    next_place = where(next_place < length, next_place, next_place - length)

    low, high, fill, blank = spread(limits[1]), spread(limits[0]), limits[2], limits[3]
    for side in range(sides):
        source, step, first = sample if side else data, plan[side, 2], side * plan[0, 3]
        starts = outer * plan[side, 0] + place * plan[side, 1]
        ahead = next_outer * plan[side, 0] + next_place * plan[side, 1]
        start = pick(starts, 0)
        apart = some(starts != load(EACH, 0) + start)
        for i in range(plan[side, 3]):
            x = gather(source, starts + i * step) if apart else load(source, start + i * step)
            prefetch(source, (pick(ahead, 0) + i * step) * source.itemsize)
            prefetch(source, (pick(ahead, LANES // 2) + i * step) * source.itemsize)
            prefetch(source, (pick(ahead, LANES - 1) + i * step) * source.itemsize)
            x = where(x != fill, x, blank)
            store(values, (first + i) * LANES, x)
            low, high = where(x < low, x, low), where(x > high, x, high)
    return (outer, place), (next_outer, next_place), low, high


@inlined
def sort(arrays: tuple[np.ndarray, ...], room: int, steps: np.ndarray) -> None:
    """Sort the first array, and move the others with it: each run, and then two at each step."""

    def merge(a: Vector, b: Vector, c: Vector, d: Vector) -> Vector:
        (a, c), (b, d) = ordered(a, c), ordered(b, d)
        b, c = ordered(b, c)
        return a, b, c, d

    def run(at: int) -> Vector:
        a, b = load_each(arrays, at), load_each(arrays, at + LANES)
        return a, b, load_each(arrays, at + 2 * LANES), load_each(arrays, at + 3 * LANES)

    def put(at: int, a: Vector, b: Vector, c: Vector, d: Vector) -> None:
        store_each(arrays, at, a)
        store_each(arrays, at + LANES, b)
        store_each(arrays, at + 2 * LANES, c)
        store_each(arrays, at + 3 * LANES, d)

    for at in range(0, room, RUN):
        a, b, c, d = run(at)
        (a, b), (c, d) = ordered(a, b), ordered(c, d)
        a, b, c, d = merge(a, b, c, d)
        put(at, a, b, c, d)
    for k in range(0, len(steps), 2):
        low, high = steps[k], steps[k + 1]
        (a, b, c, d), (e, f, g, h) = run(low), run(high)
        (a, c, e, g), (b, d, f, h) = merge(a, c, e, g), merge(b, d, f, h)
        (b, c), (d, e), (f, g) = ordered(b, c), ordered(d, e), ordered(f, g)
        put(low, a, b, c, d)
        put(high, e, f, g, h)
