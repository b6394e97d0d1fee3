"""The band-weighted depth in the plane, from one sort an axis for all points together.

A point's band is a range of ranks across the axis. Going along the axis, each sample point sets
the bit of that rank, so the bits in a range count the points behind. Two levels of running totals
make that a few look-ups; they are short enough to update with vector instructions.
"""

from typing import Any

import numpy as np

from ...._compile.jit import inner, kernel
from ..._kernels.bits import ones


def axes(count: int) -> np.ndarray:
    """Evenly spaced axes, an even number, none of them parallel to the lines of a lattice."""
    count += count % 2
    angle = (np.arange(count) + 0.381966011250105) * (np.pi / count)
    return np.stack([np.cos(angle), np.sin(angle)], axis=1)


def crosses(count: int) -> np.ndarray:
    """``axes(count)`` in pairs at right angles, which share their two sorts."""
    return axes(count).reshape(2, -1, 2).swapaxes(0, 1)


def depth(
    points: np.ndarray, sample: np.ndarray, width: float, tie: float, pairs: np.ndarray
) -> np.ndarray:
    """The least ratio over these of the ``crosses``."""
    least = np.ones(len(points))
    step = max((1 << 15) // max(len(sample), len(points)), 1)
    for start in range(0, len(pairs), step):
        block = pairs[start : start + step].copy().reshape(-1, 2)
        ours = _sorted(block, sample)
        theirs = ours if points is sample else _sorted(block, points)
        _slide(*theirs, *ours, width, tie, least)
    return least


def _sorted(block: np.ndarray, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The sorted projections on each axis, padded with infinity, and the points in that order."""
    lines = np.empty((len(block), len(points) + 4))
    mask = np.uint64((1 << len(points).bit_length()) - 1)
    x, y = np.ascontiguousarray(points.T)
    _pack(block, x, y, mask, lines)
    lines.sort()
    order = lines.view(np.uint64) & mask
    _unpack(block, x, y, order, lines)
    return lines, order


@kernel
def _pack(block: np.ndarray, x: np.ndarray, y: np.ndarray, mask: Any, lines: np.ndarray) -> None:
    """Each projection carries its point's number in its last bits: sort is faster than argsort."""
    for a in range(len(block)):
        line, cos, sin = lines[a], block[a, 0], block[a, 1]
        keys = line.view(np.uint64)
        for i in range(len(x)):
            line[i] = cos * x[i] + sin * y[i]
        for i in range(len(x)):
            keys[i] = keys[i] & ~mask | np.uint64(i)
        line[len(x) :] = np.inf


@kernel
def _unpack(
    block: np.ndarray, x: np.ndarray, y: np.ndarray, orders: np.ndarray, lines: np.ndarray
) -> None:
    """Restore the exact projections, and mend the order where it turned on the lost bits."""
    for a in range(len(block)):
        line, order, cos, sin = lines[a], orders[a], block[a, 0], block[a, 1]
        for r in range(len(x)):
            i = order[r]
            value, place = cos * x[i] + sin * y[i], r
            while place and line[place - 1] > value:
                line[place], order[place] = line[place - 1], order[place - 1]
                place -= 1
            line[place], order[place] = value, i


@inner
def _advance(line: np.ndarray, place: Any, bound: float) -> Any:
    """The first place from here on that is not below ``bound``, with few branches to guess."""
    while True:
        steps = np.uint64(0)
        for ahead in range(4):
            steps += np.uint64(line[place + np.uint64(ahead)] < bound)
        place += steps
        if steps < np.uint64(4):
            return place


@inner
def _set_below(bits: np.ndarray, words: np.ndarray, pages: np.ndarray, rank: Any) -> Any:
    word = rank >> np.uint64(6)
    lower = bits[word] & ((np.uint64(1) << (rank & np.uint64(63))) - np.uint64(1))
    return ones(lower) + words[word] + pages[word >> np.uint64(4)]


@kernel
def _slide(
    at: np.ndarray,
    point_order: np.ndarray,
    lines: np.ndarray,
    order: np.ndarray,
    width: float,
    tie: float,
    least: np.ndarray,
) -> None:
    q, n, one = at.shape[1] - 4, lines.shape[1] - 4, np.uint64(1)
    # A page is 16 words of 64 bits. ``words`` counts from the start of each page.
    pages = np.empty(n // 1024 + 1, np.int32)
    words, bits = np.empty(16 * len(pages), np.int32), np.empty(16 * len(pages), np.uint64)
    rank, first, last = np.empty(n, np.uint64), np.empty(q, np.uint64), np.empty(q, np.uint64)
    for along in range(len(at)):
        line, here, members, points = (
            lines[along ^ 1],
            at[along ^ 1],
            order[along ^ 1],
            point_order[along ^ 1],
        )
        for r in range(n):
            rank[members[r]] = r
        low = high = np.uint64(0)
        for r in range(q):
            low, high = _advance(line, low, here[r] - width), _advance(line, high, here[r] + width)
            first[points[r]], last[points[r]] = low, high

        line, here, members, points = lines[along], at[along], order[along], point_order[along]
        bits[:], words[:], pages[:] = 0, 0, 0
        passed, ratio = np.uint64(0), 1.0
        for r in range(q):
            i = points[r]
            start, stop = first[i], last[i]
            if not (r and here[r] == here[r - 1] and start == low and stop == high):
                while line[passed] < here[r] - tie:
                    new = rank[members[passed]]
                    word, page = new >> np.uint64(6), new >> np.uint64(10)
                    bits[word] |= one << (new & np.uint64(63))
                    base, within = page << np.uint64(4), np.int32(word & np.uint64(15))
                    for w in range(16):
                        words[base + np.uint64(w)] += np.int32(w) > within
                    for w in range(len(pages)):
                        pages[w] += w > np.int64(page)
                    passed += one
                behind = _set_below(bits, words, pages, stop) - _set_below(
                    bits, words, pages, start
                )
                ahead, level = np.int64(stop - start) - behind, passed
                while line[level] <= here[r] + tie:
                    behind += (start <= rank[members[level]]) & (rank[members[level]] < stop)
                    level += one
                ratio = min(ahead, behind) / max(ahead, behind) if stop > start else 1.0
            low, high, least[i] = start, stop, min(least[i], ratio)
