"""Ranks in short columns, by sorting ``LANES`` of them at once with Batcher's (1968) network.

Each value becomes a key, as in ``by_sorting``, and each lane of a vector holds one column. Few
steps then branch on a value, so ties and gaps cost little. Data and reference are sorted together,
and only the reference's rows are counted. Values are read where they lie, without a clean copy.

Row i of a block of columns starts at ``i * LANES`` in a scratch array. Each of these has two
halves of ``room`` places.
"""

from functools import cache, lru_cache

import numpy as np

from ..._compile.jit import inner, kernel
from ..clean import NETCDF_FILL
from ..lanes import (
    LANES,
    Vector,
    gather,
    load,
    pick,
    prefetch,
    single_bits,
    some,
    spread,
    store,
    where,
    widen,
)
from .counts import UNOBSERVED

#: The image of what is unobserved, and the bits of an infinite float32.
_LAST, _INF = 0x7FFFFFFF, 0x7F800000
#: The network moves sorted runs of four rows, which stay in registers while they are merged.
_RUN = 4 * LANES
_EACH = np.arange(LANES)


def rank(dtype: np.dtype, *tiles: np.ndarray) -> tuple[np.ndarray, np.ndarray] | None:
    """The counts and the number observed of the first raw tile (problem, point, row) in the last.

    None if too many values are too close for their keys to tell apart.
    """
    problems, points, rows = tiles[0].shape
    spans, sides = zip(*[_span(tile, dtype) for tile in tiles], strict=True)
    total = sum([tile.shape[2] for tile in tiles])
    runs = -(-total // 4) or 1
    mask = (4 << (runs - 1).bit_length()) - 1
    room = np.empty(3 * runs * _RUN + 8, np.int64)
    wide = room[-room.ctypes.data % 64 // 8 :]  # No vector straddles two cache lines.
    counts, observed = np.empty(tiles[0].size + 1, np.int64), np.empty(problems * points, np.int64)
    done = _rank(
        spans[0], spans[-1], _plan(sides, problems, points), _limits(dtype), _network(runs),
        runs * _RUN, mask, wide, wide.view(dtype), wide.view(np.int32), counts, observed,
    )  # fmt: skip
    return (counts[:-1].reshape(observed.size, rows), observed) if done else None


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
def _limits(dtype: np.dtype) -> np.ndarray:
    """The least and the greatest finite value, then the fill value and what replaces it."""
    if dtype.kind == "f":
        return np.array([np.finfo(dtype).min, np.finfo(dtype).max, NETCDF_FILL, np.nan], dtype)
    return np.array([np.iinfo(dtype).min, np.iinfo(dtype).max, 0, 0], dtype)


@lru_cache(64)
def _network(runs: int) -> np.ndarray:
    """Where the two runs of each step start, in an odd-even merge sort of any length."""
    at, steps = np.arange(runs), [np.empty((3, 0), int)]
    for size in 1 << np.arange((runs - 1).bit_length()):
        end = at | 2 * size - 1
        for gap in size >> np.arange(int(size).bit_length()):
            meets = (at // gap % 2 == (gap < size)) & (at + gap <= np.minimum(end, runs - 1))
            steps.append(np.array([at, at + gap, end])[:, meets])
    table = np.hstack(steps).T
    # Each merge comes as early as it can, while its runs are in the cache.
    return (table[table[:, 2].argsort(kind="stable"), :2] * _RUN).astype(np.uint32).ravel()


@kernel
def _rank(
    data: np.ndarray,
    sample: np.ndarray,
    plan: np.ndarray,
    limits: np.ndarray,
    network: np.ndarray,
    room: int,
    mask: int,
    wide: np.ndarray,
    values: np.ndarray,
    narrow: np.ndarray,
    counts: np.ndarray,
    observed: np.ndarray,
) -> bool:
    """``wide``, ``values`` and ``narrow`` are the same memory. The keys lie behind the others."""
    sides, rows, keys = len(plan) - 1, plan[0, 3], narrow[4 * room :]
    first, length = rows * (sides - 1), plan[sides, 3]
    moves = size = (first + plan[sides - 1, 3]) * LANES
    for lane in range(LANES):
        wide[lane], wide[LANES + lane] = lane // length, lane % length
    next_outer, next_place = load(wide, 0), load(wide, LANES)
    for _ in range(0, observed.size, LANES):
        # Lanes past the end repeat columns.
        outer, place = where(next_outer < plan[sides, 2], next_outer, 0), next_place
        next_outer, next_place = next_outer + LANES // length, place + LANES % length
        next_outer = where(next_place < length, next_outer, next_outer + 1)
        next_place = where(next_place < length, next_place, next_place - length)

        low, high = spread(limits[1]), spread(limits[0])
        for side in range(sides):
            source, step = sample if side else data, plan[side, 2]
            starts = outer * plan[side, 0] + place * plan[side, 1]
            ahead = next_outer * plan[side, 0] + next_place * plan[side, 1]
            start = pick(starts, 0)
            apart = some(starts != load(_EACH, 0) + start)
            for i in range(plan[side, 3]):
                x = gather(source, starts + i * step) if apart else load(source, start + i * step)
                prefetch(source, (pick(ahead, 0) + i * step) * source.itemsize)
                prefetch(source, (pick(ahead, LANES // 2) + i * step) * source.itemsize)
                prefetch(source, (pick(ahead, LANES - 1) + i * step) * source.itemsize)
                x = where(x != limits[2], x, limits[3])
                store(values, (side * rows + i) * LANES, x)
                low, high = where(x < low, x, low), where(x > high, x, high)

        _pack(values, where(low > 0, low, where(high < 0, high, 0)), size, room, mask, keys)
        _sort(keys, room, network)
        moves, close = _settle(values, keys, size, room, mask, moves + 16 * size)
        if moves < 0:
            return False
        columns = outer * plan[sides, 0] + place * plan[sides, 1]
        m = _count_below(values, close, size, room, mask, first, keys)
        for lane in range(LANES):
            observed[np.uint64(pick(columns, lane))] = pick(m, lane)
        _finish(keys, size, room, mask, first, rows, columns * rows, wide, counts)
    return True


@inner
def _pack(
    values: np.ndarray, origin: Vector, size: int, room: int, mask: int, keys: np.ndarray
) -> None:
    """Make keys from the bits of the distances to an origin, less the exponents that none has."""
    zero = spread(np.int32(0))
    least, most = zero + _INF, zero
    for at in range(0, size, LANES):
        bits = single_bits(load(values, at) - origin)
        store(keys, at, bits)
        bits = bits & _LAST
        least = where((bits < least) & (bits > 0), bits, least)
        most = where((bits > most) & (bits < _INF + 1), bits, most)
    least, shift = least - 1, zero
    for _ in range(8):
        shift = where((most - least) << shift < _INF // 2, shift + 1, shift)
    for at in range(0, room, LANES):
        bits = load(keys, at) if at < size else zero + _LAST
        image = where(bits & _LAST > 0, (bits & _LAST) - least, 0) << shift
        image = where(bits & _LAST < _INF + 1, where(bits < 0, zero - image, image), _LAST)
        store(keys, at, image & ~mask | at // LANES)


@inner
def _sort(keys: np.ndarray, room: int, network: np.ndarray) -> None:
    """Sort each run, and then merge two at each step."""

    def order(a: Vector, b: Vector) -> Vector:
        return where(a < b, a, b), where(a < b, b, a)

    def merge(a: Vector, b: Vector, c: Vector, d: Vector) -> Vector:
        (a, c), (b, d) = order(a, c), order(b, d)
        b, c = order(b, c)
        return a, b, c, d

    def run(at: int) -> Vector:
        a, b = load(keys, at), load(keys, at + LANES)
        return a, b, load(keys, at + 2 * LANES), load(keys, at + 3 * LANES)

    def put(at: int, a: Vector, b: Vector, c: Vector, d: Vector) -> None:
        store(keys, at, a)
        store(keys, at + LANES, b)
        store(keys, at + 2 * LANES, c)
        store(keys, at + 3 * LANES, d)

    for at in range(0, room, _RUN):
        a, b, c, d = run(at)
        (a, b), (c, d) = order(a, b), order(c, d)
        a, b, c, d = merge(a, b, c, d)
        put(at, a, b, c, d)
    for k in range(0, len(network), 2):
        low, high = network[k], network[k + 1]
        (a, b, c, d), (e, f, g, h) = run(low), run(high)
        (a, c, e, g), (b, d, f, h) = merge(a, c, e, g), merge(b, d, f, h)
        (b, c), (d, e), (f, g) = order(b, c), order(d, e), order(f, g)
        put(low, a, b, c, d)
        put(high, e, f, g, h)


@inner
def _settle(
    values: np.ndarray, keys: np.ndarray, size: int, room: int, mask: int, moves: int
) -> tuple[int, bool]:
    """Order keys that share an image by their values, which go to the second half of ``values``.

    It returns how many of the moves are left, and whether there were such keys.
    """
    fetched = -1
    for at in range(LANES, size, LANES):
        key = load(keys, at)
        if not some(((key ^ load(keys, at - LANES)) & ~mask == 0) & (key < _LAST & ~mask)):
            continue
        for row in range(at - LANES * (fetched != at - LANES), at + 1, LANES):
            source = widen(load(keys, row) & mask) * LANES + load(_EACH, 0)
            store(values, room + row, gather(values, source))
        fetched = row = at
        while row and moves >= 0:
            low, high = load(keys, row - LANES), load(keys, row)
            x, y = load(values, room + row - LANES), load(values, room + row)
            swap = ((low ^ high) & ~mask == 0) & (y < x)
            if not some(swap):
                break
            store(keys, row, where(swap, low, high))
            store(values, room + row, where(swap, x, y))
            row, moves = row - LANES, moves - LANES
            store(keys, row, where(swap, high, low))
            store(values, room + row, where(swap, y, x))
    return moves, fetched > 0


@inner
def _tally(seen: Vector, key: Vector, mask: int, first: int) -> Vector:
    """One more where the key is of an observed value in the sample, whose rows start at first."""
    return where((key < _LAST & ~mask) & (key & mask > first - 1), seen + 1, seen)


@inner
def _count_below(
    values: np.ndarray, close: bool, size: int, room: int, mask: int, first: int, keys: np.ndarray
) -> Vector:
    """Note the counts in the second half of ``keys``, inverted at each new value. It returns m."""
    seen = below = last_key = spread(np.int32(0))
    last = load(values, 0)
    for at in range(0, size, LANES):
        key = load(keys, at)
        new = (key ^ last_key) & ~mask != 0
        if close:
            x = load(values, room + at)
            new, last = new | (x != last), x
        below, last_key = where(new, seen, below), key
        store(keys, room + at, where(new, below ^ -1, below))
        seen = _tally(seen, key, mask, first)
    return seen


@inner
def _finish(
    keys: np.ndarray,
    size: int,
    room: int,
    mask: int,
    first: int,
    rows: int,
    starts: Vector,
    wide: np.ndarray,
    counts: np.ndarray,
) -> None:
    """Count from above, and send the counts to their rows: a reference's to the last place."""
    seen = above = spread(np.int32(0))
    for at in range(size - LANES, -1, -LANES):
        key, below = load(keys, at), load(keys, room + at)
        packed = widen(where(below < 0, below ^ -1, below)) | widen(above) << 32
        store(wide, at, where(key < _LAST & ~mask, packed, UNOBSERVED))
        store(
            wide, room + at, where(key & mask < rows, starts + widen(key & mask), counts.size - 1)
        )
        seen = _tally(seen, key, mask, first)
        above = where(below < 0, seen, above)
    for k in range(size):
        counts[np.uint64(wide[np.uint64(room + k)])] = wide[k]
