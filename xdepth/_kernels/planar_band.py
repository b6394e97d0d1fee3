"""The band-weighted depth in the plane, in O(n log n) an axis for all points together.

The band slides across the sorted sample. The points inside it are bits, placed by their rank
along the axis, under a tree of counts that tells how many lie behind a given rank.
"""

from typing import Any

import numpy as np
from numba.extending import intrinsic

from .jit import inner, kernel


def axes(count: int) -> np.ndarray:
    """Evenly spaced axes, an even number, none of them parallel to the lines of a lattice."""
    count += count % 2
    angle = (np.arange(count) + 0.381966011250105) * (np.pi / count)
    return np.stack([np.cos(angle), np.sin(angle)], axis=1)


def depth(
    points: np.ndarray, sample: np.ndarray, count: int, width: float, tie: float
) -> np.ndarray:
    """The least ratio over ``axes(count)``. Axes at right angles share their two sorts."""
    every = axes(count)
    pairs = np.stack(np.split(every, 2), axis=1)
    least = np.ones(len(points))
    step = max((1 << 15) // max(len(sample), len(points)), 1)
    for start in range(0, len(pairs), step):
        block = pairs[start : start + step].reshape(-1, 2)
        ours = _sorted(block, sample)
        theirs = ours if points is sample else _sorted(block, points)
        _slide(*theirs, *ours, width, tie, least)
    return least


def _sorted(block: np.ndarray, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    projected = block @ points.T
    return projected, projected.argsort(axis=1).view(np.uint64)


@intrinsic
def _ones(context: Any, word: Any) -> Any:
    """The number of set bits."""
    return word(word), lambda context, builder, signature, args: builder.ctpop(args[0])


@inner
def _toggle(bits: np.ndarray, tree: np.ndarray, levels: int, rank: Any, change: int) -> None:
    word = rank >> np.uint64(6)
    bits[word] ^= np.uint64(1) << (rank & np.uint64(63))
    node = word + np.uint64(len(bits))
    for _ in range(levels):
        tree[node] += change
        node >>= np.uint64(1)


@inner
def _before(bits: np.ndarray, tree: np.ndarray, levels: int, rank: Any) -> int:
    one, word = np.uint64(1), rank >> np.uint64(6)
    total = np.int64(_ones(bits[word] & ((one << (rank & np.uint64(63))) - one)))  # type: ignore[call-arg]
    node = word + np.uint64(len(bits))
    for _ in range(levels):
        total += tree[node ^ one] * np.int64(node & one)
        node >>= one
    return total  # type: ignore[return-value]


@kernel
def _slide(
    at: np.ndarray,
    point_order: np.ndarray,
    projected: np.ndarray,
    order: np.ndarray,
    width: float,
    tie: float,
    least: np.ndarray,
) -> None:
    q, n = at.shape[1], projected.shape[1]
    levels = 0
    while 64 << levels <= n:
        levels += 1
    bits, tree = np.empty(1 << levels, np.uint64), np.empty(2 << levels, np.int64)
    rank, line = np.empty(n, np.uint64), np.full(n + 1, np.inf)
    first, last = np.empty(q, np.uint64), np.empty(q, np.uint64)
    one = np.uint64(1)
    for along in range(len(at)):
        for r in range(n):
            rank[order[along, r]] = r
            line[r] = projected[along, order[along, r]]
        low = high = np.uint64(0)
        for i in point_order[along]:
            while line[low] < at[along, i] - tie:
                low += one
            while line[high] <= at[along, i] + tie:
                high += one
            first[i], last[i] = low, high

        across = along ^ 1
        members = order[across]
        for r in range(n):
            line[r] = projected[across, members[r]]
        bits[:] = 0
        tree[:] = 0
        low = high = np.uint64(0)
        for i in point_order[across]:
            while line[high] - at[across, i] < width:
                _toggle(bits, tree, levels, rank[members[high]], 1)
                high += one
            while at[across, i] - line[low] >= width:
                _toggle(bits, tree, levels, rank[members[low]], -1)
                low += one
            behind = _before(bits, tree, levels, first[i])
            ahead = np.int64(high - low) - behind
            if last[i] == first[i] + one:
                behind += np.int64(
                    (bits[first[i] >> np.uint64(6)] >> (first[i] & np.uint64(63))) & one
                )
            elif last[i] > first[i]:
                behind = _before(bits, tree, levels, last[i])
            if high > low:
                least[i] = min(least[i], min(ahead, behind) / max(ahead, behind))
