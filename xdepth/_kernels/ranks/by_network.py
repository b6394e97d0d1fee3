"""Ranks in short columns, by sorting keys with the ``network``.

Each value becomes a key, as in ``by_sorting``. Data and reference are sorted together, and only the
reference's rows are counted. Each scratch array has two halves of ``room`` places.
"""

import numpy as np

from ..._compile.jit import kernel
from ..lanes import (
    LANES,
    Vector,
    gather,
    inlined,
    load,
    pick,
    single_bits,
    some,
    spread,
    store,
    where,
    widen,
)
from . import network
from .counts import UNOBSERVED

#: The image of what is unobserved, and the bits of an infinite float32.
_LAST, _INF = 0x7FFFFFFF, 0x7F800000


def rank(dtype: np.dtype, *tiles: np.ndarray) -> tuple[np.ndarray, np.ndarray] | None:
    """The counts and the number observed of the first raw tile (problem, point, row) in the last.

    None if too many values are too close for their keys to tell apart.
    """
    problems, points, rows = tiles[0].shape
    runs = -(-sum([tile.shape[2] for tile in tiles]) // 4) or 1
    mask, room = (4 << (runs - 1).bit_length()) - 1, runs * network.RUN
    wide = network.scratch(3 * room)
    counts, observed = np.empty(tiles[0].size + 1, np.int64), np.empty(problems * points, np.int64)
    done = _rank(
        *network.lay_out(dtype, *tiles), network.limits_of(dtype), network.schedule(runs),
        room, mask, wide, wide.view(dtype), wide.view(np.int32), counts, observed,
    )  # fmt: skip
    return (counts[:-1].reshape(observed.size, rows), observed) if done else None


@kernel
def _rank(
    data: np.ndarray,
    sample: np.ndarray,
    plan: np.ndarray,
    limits: np.ndarray,
    steps: np.ndarray,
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
    first, block = rows * (sides - 1), network.first_block(plan, wide)
    moves = size = (first + plan[sides - 1, 3]) * LANES
    for _ in range(0, observed.size, LANES):
        (outer, place), block, low, high = network.read(data, sample, plan, limits, block, values)
        _pack(values, where(low > 0, low, where(high < 0, high, 0)), size, room, mask, keys)
        network.sort((keys,), room, steps)
        moves, close = _settle(values, keys, size, room, mask, moves + 16 * size)
        if moves < 0:
            return False
        columns = outer * plan[sides, 0] + place * plan[sides, 1]
        m = _count_below(values, close, size, room, mask, first, keys)
        for lane in range(LANES):
            observed[np.uint64(pick(columns, lane))] = pick(m, lane)
        _finish(keys, size, room, mask, first, rows, columns * rows, wide, counts)
    return True


@inlined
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
    least, shift = least - mask - 1, zero  # The row must not overwrite all that parts it from 0.
    for _ in range(8):
        shift = where((most - least) << shift < _INF // 2, shift + 1, shift)
    for at in range(0, room, LANES):
        bits = load(keys, at) if at < size else zero + _LAST
        image = where(bits & _LAST > 0, (bits & _LAST) - least, 0) << shift
        image = where(bits & _LAST < _INF + 1, where(bits < 0, zero - image, image), _LAST)
        store(keys, at, image & ~mask | at // LANES)


@inlined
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
            source = widen(load(keys, row) & mask) * LANES + load(network.EACH, 0)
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


@inlined
def _tally(seen: Vector, key: Vector, mask: int, first: int) -> Vector:
    """One more where the key is of an observed value in the sample, whose rows start at first."""
    return where((key < _LAST & ~mask) & (key & mask > first - 1), seen + 1, seen)


@inlined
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


@inlined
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
