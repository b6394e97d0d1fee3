"""Ranks by sorting.

numpy sorts integers with SIMD, several times faster than any argsort. So each value becomes
a key, a monotone image of it with its row in the low bits. The sorted keys give the order,
except among values too close for the image to tell apart; those are settled on the true values.
"""

import numpy as np

from ..._compile.jit import inner, kernel
from ..lanes import prefetch
from .counts import UNOBSERVED

#: Up to this many rows, 32-bit keys leave enough bits to part nearly all values.
_NARROW_ROWS = 4096


def rank(values: np.ndarray, counts: np.ndarray, observed: np.ndarray) -> None:
    """Fill in the counts and the number observed of clean values among themselves."""
    columns, rows = values.shape
    mask = (1 << (rows - 1).bit_length()) - 1
    narrow = rows <= _NARROW_ROWS
    keys = np.empty(values.shape, np.int32 if narrow else np.int64)
    if not narrow and values.dtype == np.float32:  # The whole value fits beside its row.
        _pack_whole(values.view(np.int32), keys, observed)
        keys.sort()
        return _scan_whole(keys, observed, counts)
    (_pack32 if narrow else _pack64)(values, mask, keys, observed)
    keys.sort()

    tangled = np.zeros(columns, np.bool_)
    scratch = np.empty(rows, values.dtype), np.empty(rows, np.int32)
    if _scan(values, keys, mask, observed, counts, tangled, *scratch):
        redo = np.flatnonzero(tangled)
        values, again = values[redo], counts[redo]
        order = np.argsort(values).astype(keys.dtype)
        _scan(values, order, mask, observed[redo], again, tangled, *scratch)
        counts[redo] = again


@inner
def centre_of(column: np.ndarray) -> float:
    """An origin that spends the image's bits on differences, as between kelvins near 288.

    It is the median of the first three finite values, which one outlier cannot move, or zero
    if they differ in magnitude. Any origin gives the same ranks.
    """
    low, middle, high, seen = 0.0, 0.0, 0.0, 0
    for i in range(column.size):
        x = np.float64(column[i])
        if x - x == 0:
            low, middle, high, seen = middle, high, x, seen + 1
            if seen == 3:
                median = max(min(low, middle), min(max(low, middle), high))
                near = abs(low - median) + abs(middle - median) + abs(high - median)
                return median if 4 * near < abs(median) else 0.0
    return 0.0


@kernel
def _pack32(values: np.ndarray, mask: int, keys: np.ndarray, observed: np.ndarray) -> None:
    high = np.int32(~mask)
    for c in range(values.shape[0]):
        column, out = values[c], keys[c]
        centre = centre_of(column)
        m = np.int32(0)
        for i in range(column.size):
            # Adding zero turns -0.0 into 0.0.
            x = np.float32(np.float64(column[i]) - centre) + np.float32(0)
            bits = np.float32(x).view(np.int32)
            image = np.int32(bits ^ 0x7FFFFFFF) if bits < 0 else bits
            image = image if x == x else np.int32(0x7FFFFFFF)
            out[i] = (image & high) | np.int32(i)
            m = np.int32(m + (x == x))
        observed[c] = m


@kernel
def _pack64(values: np.ndarray, mask: int, keys: np.ndarray, observed: np.ndarray) -> None:
    for c in range(values.shape[0]):
        column, out = values[c], keys[c]
        centre = centre_of(column)
        m = 0
        for i in range(column.size):
            x = (np.float64(column[i]) - centre) + 0.0
            bits = np.float64(x).view(np.int64)
            image = bits ^ 0x7FFFFFFFFFFFFFFF if bits < 0 else bits
            image = image if x == x else np.int64(0x7FFFFFFFFFFFFFFF)
            out[i] = (image & ~mask) | i
            m += x == x
        observed[c] = m


@kernel
def _pack_whole(bits: np.ndarray, keys: np.ndarray, observed: np.ndarray) -> None:
    for c in range(bits.shape[0]):
        m = 0
        for i in range(bits.shape[1]):
            size = np.int64(bits[c, i] & 0x7FFFFFFF)
            seen = size <= 0x7F800000
            keys[c, i] = ((-size if bits[c, i] < 0 else size) if seen else 0x7FFFFFFF) << 32 | i
            m += int(seen)
        observed[c] = m


@kernel
def _scan_whole(keys: np.ndarray, observed: np.ndarray, counts: np.ndarray) -> None:
    """Equal images are ties, so no value is fetched. The rows are asked for ahead."""
    u, row = np.uint64, 0xFFFFFFFF
    for c in range(keys.shape[0]):
        m, line, out = observed[c], keys[c], counts[c]
        start = 0
        for j in range(m):
            # The start of its run of ties takes the place of each image.
            image = line[j] >> 32
            line[j] = start << 32 | line[j] & row
            start = max(start, (j + 1) * (line[u(min(j + 1, m - 1))] >> 32 != image))
        above, previous = 0, -1
        for j in range(m):
            key = line[u(m - 1 - j)]
            prefetch(out, 8 * (line[u(max(m - 33 - j, 0))] & row))
            above, previous = max(above, j * (key >> 32 != previous)), key >> 32
            out[u(key & row)] = previous | above << 32
        for j in range(m, line.size):
            out[u(line[u(j)] & row)] = UNOBSERVED


@inner
def _settle(ordered: np.ndarray, keys: np.ndarray, below: np.ndarray, m: int) -> bool:
    """Finish the sort by insertion and mend ``below``; give up before that can be quadratic."""
    u = np.uint64
    moves = 8 * m
    for j in range(m - 1):
        x, key = ordered[j + 1], keys[j + 1]
        if x < ordered[j]:
            k = j + 1
            while k > 0 and ordered[u(k - 1)] > x:
                ordered[u(k)], keys[u(k)] = ordered[u(k - 1)], keys[u(k - 1)]
                k -= 1
            ordered[u(k)], keys[u(k)] = x, key
            moves -= j + 1 - k
            if moves < 0:
                return False
    start = 0
    for j in range(m - 1):
        start = below[j + 1] = max(start, (j + 1) * (ordered[j + 1] != ordered[j]))
    return True


@inner
def _mend(column: np.ndarray, keys: np.ndarray, mask: int, m: int, counts: np.ndarray) -> bool:
    """Recount within each run of keys that share an image; give up at a long one."""
    u = np.uint64
    start = 0
    while start < m - 1:
        if (keys[u(start)] ^ keys[u(start + 1)]) & ~mask:
            start += 1
            continue
        stop = start + 2
        while stop < m and not (keys[u(start)] ^ keys[u(stop)]) & ~mask:
            stop += 1
        if stop - start > 16:
            return False
        for j in range(start, stop):
            row, below, above = u(keys[u(j)] & mask), start, m - stop
            for k in range(start, stop):
                other = column[u(keys[u(k)] & mask)]
                below, above = below + (other < column[row]), above + (other > column[row])
            counts[row] = below | above << 32
        start = stop
    return True


@kernel
def _scan(
    values: np.ndarray,
    keys: np.ndarray,
    mask: int,
    observed: np.ndarray,
    counts: np.ndarray,
    tangled: np.ndarray,
    ordered: np.ndarray,
    below: np.ndarray,
) -> bool:
    """Turn sorted keys into counts. Columns too far from their true order are marked tangled.

    Indices are cast to unsigned so that numba does not test them for wrapping around.
    """
    u = np.uint64
    any_tangled = False
    for c in range(values.shape[0]):
        m = observed[c]
        for j in range(m, values.shape[1]):
            counts[c, u(keys[c, u(j)] & mask)] = UNOBSERVED

        close = 0  # The bare rows of an argsort are all close.
        for j in range(m - 1):
            close += ((keys[c, j] ^ keys[c, j + 1]) & ~mask) == 0
        if 16 * close < m - 1 or m < 2:
            for j in range(m):
                counts[c, u(keys[c, j] & mask)] = j | (m - 1 - j) << 32
            if close == 0 or _mend(values[c], keys[c], mask, m, counts[c]):
                continue

        # Find where each run of ties starts. Products stand in for branches, which ties mispredict.
        start, disorder = 0, False
        last = values[c, u(keys[c, 0] & mask)]
        for j in range(m):
            x = ordered[j] = values[c, u(keys[c, j] & mask)]
            start = below[j] = max(start, j * (x != last))
            disorder |= x < last
            last = x
        if disorder:
            if not _settle(ordered, keys[c], below, m):
                tangled[c] = any_tangled = True
                continue
            start = below[m - 1]
        above, previous = 0, start
        for j in range(m):
            k = u(m - 1 - j)
            above = max(above, j * (below[k] != previous))
            previous = below[k]
            counts[c, u(keys[c, k] & mask)] = previous | above << 32
    return any_tangled
