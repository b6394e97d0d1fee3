"""Counts of new values in a long sample of floats that is grouped, but not sorted.

A glance at the sample cuts its range into cells of a few values each, and the values are laid out
cell by cell. All before a new value's cell are below it, and one vector compares it with the rest.

The *image* of a value is monotone: the bits of its distance to a centre, as a float32. Its high
bits name a *bin*, which is cut into as many equal cells as the glance suggests.
"""

import numpy as np

from ..._compile.jit import inner, kernel
from ..lanes import LANES, count, load
from .by_sorting import centre_of

_BINS, _PER_CELL = 512, 4
#: The glance takes at least so many values, and at least one in so many.
_GLANCE, _STEP = 400, 31
#: One power of two and infinity, in the bits of a float32.
_OCTAVE, _INF = 1 << 23, 0x7F800000

#: The centre, the least and the greatest distance that are told apart, and the bits within a bin.
Scale = tuple[float, np.int32, np.int32, np.int32]


def count_in(values: np.ndarray, sample: np.ndarray) -> tuple[np.ndarray, np.ndarray] | None:
    """The counts and the number observed of clean values. None if cells are too crowded."""
    n = sample.shape[1]
    counts, observed = np.empty(values.shape, np.int64), np.empty(len(values), np.int64)
    sizes = _BINS + 2, max(n, values.shape[1]), n // _PER_CELL + _STEP * _BINS
    first, cell, start = (np.empty(size, np.uint32) for size in sizes)
    grouped = np.empty(n + LANES, sample.dtype)
    done = _count(values, sample, counts, observed, first, cell, start, grouped)
    return (counts, observed) if done else None


@inner
def _bits(x: float, centre: float) -> np.int32:
    return np.float32(np.float64(x) - centre).view(np.int32)


@inner
def _image(x: float, scale: Scale) -> np.uint32:
    """The centre has a bin to itself, and NaN has one beyond all others."""
    i, (centre, least, most, shift) = np.int32, scale
    bits = _bits(x, centre)
    size, middle = i(bits & 0x7FFFFFFF), i(_BINS // 2 << shift)
    far = i(i(min(max(size, least), most) - least) + i(1 << shift)) if size else i(0)
    image = i(middle - far) if bits < 0 else i(middle + far)
    return np.uint32(image if x == x else i(_BINS << shift))


@inner
def _survey(column: np.ndarray, first: np.ndarray) -> Scale:
    """Choose the scale, and note each bin's first cell."""
    centre, step = centre_of(column), min(column.size // _GLANCE | 1, _STEP)
    least, most, shift = _INF, 0, 0
    for i in range(0, column.size, step):
        size = int(_bits(column[i], centre)) & 0x7FFFFFFF
        if 0 < size < _INF:
            least, most = min(least, size), max(most, size)
    least, most = max(min(least, most) - _OCTAVE, most - 60 * _OCTAVE, 0), min(most + _OCTAVE, _INF)
    while (most - least) >> shift >= _BINS // 2 - 1:
        shift += 1
    scale = centre, np.int32(least), np.int32(most), np.int32(shift)
    for b in range(first.size):
        first[b] = 0
    for i in range(0, column.size, step):
        first[_image(column[i], scale) >> shift] += 1
    total = 0
    for b in range(_BINS):
        first[b], total = total, total + 1 + (first[b] + (first[b] > 0)) * step // _PER_CELL
    first[_BINS] = first[_BINS + 1] = total
    return scale


@inner
def _place(column: np.ndarray, scale: Scale, first: np.ndarray, cell: np.ndarray) -> None:
    u, shift = np.uint64, np.uint64(scale[3])
    for i in range(column.size):
        cell[i] = _image(column[i], scale)
    for i in range(column.size):
        b = u(cell[i]) >> shift
        cell[i] = first[b] + ((u(cell[i]) - (b << shift)) * u(first[b + u(1)] - first[b]) >> shift)


@kernel
def _count(
    values: np.ndarray,
    sample: np.ndarray,
    counts: np.ndarray,
    observed: np.ndarray,
    first: np.ndarray,
    cell: np.ndarray,
    start: np.ndarray,
    grouped: np.ndarray,
) -> bool:
    """It gives up before crowded cells can make it quadratic."""
    for c in range(len(values)):
        scale = _survey(sample[c], first)
        _place(sample[c], scale, first, cell)
        gap, total = first[_BINS], 0
        for k in range(gap + 1):
            start[k] = 0
        for i in range(sample.shape[1]):
            start[cell[i]] += 1
        for k in range(gap + 1):
            total = start[k] = total + start[k]
        for i in range(sample.shape[1]):
            place = start[cell[i]] = np.uint32(start[cell[i]] - 1)
            grouped[place] = sample[c, i]
        m = observed[c] = start[gap + 1] = np.int64(start[gap])
        for k in range(LANES):
            grouped[m + k] = np.nan

        _place(values[c], scale, first, cell)
        spare = 4 * (values.shape[1] + m)
        for i in range(values.shape[1]):
            x, at = values[c, i], np.int64(start[cell[i]])
            near, end = load(grouped, at), start[np.uint32(cell[i] + 1)]
            below, above = at + count(near < x), m - at - count(near <= x)
            while at + LANES < end:
                at, spare = at + LANES, spare - 1
                near = load(grouped, at)
                below, above = below + count(near < x), above - count(near <= x)
                if spare < 0:
                    return False
            counts[c, i] = below | above << 32 | -np.int64(x != x)  # All ones is UNOBSERVED.
    return True
