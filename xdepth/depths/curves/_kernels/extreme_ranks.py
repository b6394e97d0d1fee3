"""Compare curves by their most extreme points.

A curve's *keys* are its points in order of pointwise level, with the level in the high half of
each key and the point in the low half. A level is a count in 32-bit keys, and the bits of a float32
in 64-bit ones. Unobserved points come last. Two curves are compared only at the points that both
have.
"""

from typing import Any

import numpy as np

from ...._compile.jit import inner, kernel
from ...._kernels.clean import clean

#: Kinds of level. The first three are twice the mid-rank, less one, from the nearer end, from
#: below and from above. The last is the number of values in the smaller closed half-line.
NEARER, LOW, HIGH, HALF = range(4)


@kernel
def levels(
    counts: np.ndarray, m: np.ndarray, weights: np.ndarray, how: int, out: np.ndarray
) -> None:
    """Levels (problem, point, row) from packed ranks; NaN if unobserved or without weight."""
    for p in range(counts.shape[0]):
        for t in range(counts.shape[1]):
            size, counted = np.int32(m[p, t]), weights[p, t] > 0
            for i in range(counts.shape[2]):
                b, a = np.int32(counts[p, t, i]), np.int32(counts[p, t, i] >> 32)
                less = abs(a - b) if how == NEARER else a - b if how == LOW else b - a
                less = max(a, b) if how == HALF else less
                out[p, t, i] = np.float32(np.int32(size - less)) if counted & (b >= 0) else np.nan


def key_dtype(most: int | None, points: int) -> type:
    """Narrow keys, which sort twice as fast, if the levels are counts up to a small ``most``."""
    return np.int32 if most is not None and most < 0x7FFF and points <= 0x10000 else np.int64


@inner
def layout(keys: np.ndarray) -> tuple[int, int, int]:
    """The shift that gives a key's level, the mask that gives its point, and a gap's level."""
    shift = 4 * keys.itemsize
    return shift, (1 << shift) - 1, (1 << shift - 1) - 1


def keys(dtype: type, levels: np.ndarray) -> np.ndarray:
    """Sorted keys of non-negative levels (problem, row, point)."""
    out: np.ndarray = np.empty(levels.shape, dtype)
    if dtype == np.int32:
        _pack_counts(levels.transpose(0, 2, 1), out)
    else:
        levels = abs(clean(levels, np.float32))
        out[...] = np.where(levels == levels, levels.view(np.int32), 0x7FFFFFFF)
        out <<= 32
        out |= np.arange(levels.shape[2])
    out.sort()
    return out


@kernel
def _pack_counts(levels: np.ndarray, out: np.ndarray) -> None:
    """Transpose levels (problem, point, row) into keys, a few rows at a time."""
    for p in range(levels.shape[0]):
        for start in range(0, levels.shape[2], 64):
            for t in range(levels.shape[1]):
                for k in range(min(64, levels.shape[2] - start)):
                    i = np.uint64(start + k)
                    level = levels[p, t, i]
                    out[p, i, t] = (
                        np.int32(level if level == level else np.float32(0x7FFF)) << 16 | t
                    )


@inner
def compare(
    x: np.ndarray, y: np.ndarray, in_x: np.ndarray, in_y: np.ndarray, weights: np.ndarray
) -> int:
    """-1 if x is the more extreme, 1 if y is, and 0 if they are equally so."""
    u = np.uint64
    shift, point, gap = layout(x)
    i, j, size = 0, 0, x.size
    while True:
        while i < size and x[u(i)] >> shift < gap and not in_y[u(x[u(i)] & point)]:
            i += 1
        while j < size and y[u(j)] >> shift < gap and not in_x[u(y[u(j)] & point)]:
            j += 1
        if i == size or j == size:
            return 0
        level = x[u(i)] >> shift
        if level != y[u(j)] >> shift:
            return -1 if level < y[u(j)] >> shift else 1
        if level >= gap:
            return 0
        ours = theirs = 0.0
        while i < size and x[u(i)] >> shift == level:
            t = u(x[u(i)] & point)
            ours += weights[t] * in_y[t]
            i += 1
        while j < size and y[u(j)] >> shift == level:
            t = u(y[u(j)] & point)
            theirs += weights[t] * in_x[t]
            j += 1
        if abs(ours - theirs) > 1e-9 * (ours + theirs):
            return -1 if ours > theirs else 1


def _telling(keys: np.ndarray, weights: np.ndarray) -> int:
    """The levels in a prefix. Unequal weights come into play after the first."""
    equal = ((weights == weights.max()) | (weights == 0)).all()
    return min(16 // keys.itemsize, keys.shape[1]) if equal else 1


@inner
def _prefix(keys: np.ndarray, rows: Any, telling: int) -> Any:
    """Complete curves' lowest levels as one number. Where two differ, they give the order."""
    shift = 4 * keys.itemsize
    out = np.int64(keys[rows, 0] >> shift)
    for k in range(1, telling):
        out = out << shift | keys[rows, k] >> shift
    return out


@kernel
def _order(sample: np.ndarray, weights: np.ndarray, edges: np.ndarray, order: np.ndarray) -> None:
    """Merge-sort the complete curves that ``order`` lists between each two edges."""
    every, spare = np.ones(weights.size, np.bool_), np.empty_like(order)
    for run in range(edges.size - 1):
        low, high, width = edges[run], edges[run + 1], 1
        while width < high - low:
            for start in range(low, high, 2 * width):
                middle, end = min(start + width, high), min(start + 2 * width, high)
                a, b = start, middle
                for k in range(start, end):
                    first = b == end
                    if a < middle and b < end:
                        x, y = sample[order[a]], sample[order[b]]
                        first = compare(x, y, every, every, weights) <= 0
                    spare[k] = order[a if first else b]
                    a, b = a + first, b + (not first)
            for k in range(low, high):
                order[k] = spare[k]
            width *= 2


def arrange(sample: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The observed curves of keys (n, point) from the most extreme on, then -1 for the others.

    If some have gaps, they have no common order, and all entries are -1.
    """
    out = np.full(len(sample), -1)
    seen = np.flatnonzero(observed(sample))
    if _complete(sample, weights).sum() == seen.size:
        prefixes = _prefix(sample, seen, _telling(sample, weights))
        by = prefixes.argsort()
        seen, edges = seen[by], np.flatnonzero(_starts(prefixes[by]))
        _order(np.ascontiguousarray(sample), weights, np.append(edges, seen.size), seen)
        out[: seen.size] = seen
    return out


def _starts(ordered: np.ndarray) -> np.ndarray:
    starts = np.ones(ordered.size, np.bool_)
    starts[1:] = ordered[1:] != ordered[:-1]
    return starts


def own_standing(sample: np.ndarray, weights: np.ndarray, order: np.ndarray) -> np.ndarray:
    """``standing`` of a sample in itself, if it has an order: only neighbours can be equal."""
    order, out = order[order >= 0], np.full((2, len(sample)), np.nan)
    starts = _starts(_prefix(sample, order, _telling(sample, weights)))
    _differ(np.ascontiguousarray(sample), weights, order, starts)
    first, group = np.flatnonzero(starts), starts.cumsum() - 1
    out[:, order] = first[group], np.diff(first, append=order.size)[group]
    return out / order.size


@kernel
def _differ(sample: np.ndarray, weights: np.ndarray, order: np.ndarray, out: np.ndarray) -> None:
    every = np.ones(weights.size, np.bool_)
    for k in range(1, order.size):
        if not out[k]:
            out[k] = compare(sample[order[k - 1]], sample[order[k]], every, every, weights) != 0


def observed(keys: np.ndarray) -> np.ndarray:
    """Which curves have any point."""
    shift, _, gap = layout(keys)
    return keys[:, 0] >> shift < gap


def sortable(keys: np.ndarray, weights: np.ndarray, order: np.ndarray) -> np.ndarray:
    """Which curves can be looked up in the sample's order, and need no comparison with all."""
    return _complete(keys, weights) & (order[0] >= 0)


def _complete(keys: np.ndarray, weights: np.ndarray) -> np.ndarray:
    shift, _, gap = layout(keys)
    return keys[:, max(int(np.count_nonzero(weights)) - 1, 0)] >> shift < gap


def standing(
    curves: np.ndarray, sample: np.ndarray, weights: np.ndarray, order: np.ndarray
) -> np.ndarray:
    """The shares (2, q) of a sample more extreme than each sortable curve, and equally so."""
    order, counts = order[order >= 0], np.empty((2, len(curves)))
    curves, sample = np.ascontiguousarray(curves), np.ascontiguousarray(sample)
    _search(curves, sample, weights, order, _telling(sample, weights), counts)
    return counts / order.size


@kernel
def _search(
    curves: np.ndarray,
    sample: np.ndarray,
    weights: np.ndarray,
    order: np.ndarray,
    telling: int,
    out: np.ndarray,
) -> None:
    every = np.ones(weights.size, np.bool_)
    for q in range(curves.shape[0]):
        # Bisect for the first equal and the first deeper curve; the first search brackets both.
        low, high, least, most = 0, order.size, 0, order.size
        prefix = _prefix(curves, q, telling)
        while low < high:
            middle = (low + high) // 2
            side = _prefix(sample, order[middle], telling) - prefix
            if side == 0:
                side = compare(sample[order[middle]], curves[q], every, every, weights)
            if side < 0:
                low = middle + 1
            else:
                high = middle
            if side > 0:
                most = middle
            else:
                least = max(least, middle + 1)
        while least < most:
            middle = (least + most) // 2
            if compare(sample[order[middle]], curves[q], every, every, weights) > 0:
                most = middle
            else:
                least = middle + 1
        out[0, q], out[1, q] = low, least - low
