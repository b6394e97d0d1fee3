"""Exact halfspace depth in any dimension, by branch and bound over the directions.

In general position the bounds of ``boxes`` settle it. Ties leave two kinds of smaller problem,
each with at least one dimension less. A knot is a set of rays on the boundary of one halfspace,
which can be tilted as suits them without moving the other rays. A pivot is a ray that may be on the
boundary of the best halfspace, so the others are projected along it (Dyckerhoff and Mozharovskyi,
2016, who use every ray as a pivot).

Few rays in many dimensions need more boxes than they have subsets. Then every ray is a pivot after
all, but each only with later ones: every cell of directions has a corner that avoids the last ray,
so some chain of pivots in increasing order reaches it.
"""

import numpy as np

from ...._compile.interrupt import checkpoint
from ...._compile.jit import inner, kernel
from ...._kernels.geometry.lattice import Scaled
from .direction_boxes import DEEPEST, bound, spread_out

#: The boxes, for each ray, that cost as much as one chain of pivots down to three dimensions.
_BOXES = 8.0


def fewest(cloud: Scaled, boxes: float = _BOXES) -> np.ndarray:
    """The fewest sample points in a closed halfspace through each point."""
    out = np.zeros(cloud.noise.shape)
    _fewest(*cloud, boxes, out)
    return out


@inner
def _merge(
    rays: np.ndarray, doubt: np.ndarray, weight: np.ndarray, m: int, barred: int, table: np.ndarray
) -> tuple[int, int, int]:
    """Join the rays on one line, through a hash of it, into the last of them.

    Of two opposite rays, every halfspace holds one. A pair that the hash misses only costs time.
    Returns how many rays remain, how many of these are among the first ``barred``, and the weight
    that cancelled. A line without weight stays where a chain of pivots may need it.
    """
    size, mask = rays.shape[0], 7
    while mask < 2 * m:
        mask = 2 * mask + 1
    for slot in range(mask + 1):
        table[slot] = -1
    cancelled = 0
    for i in range(m - 1, -1, -1):
        mixed, factor = 0.0, 1e7
        for k in range(size):
            mixed += factor * rays[k, i]
            factor *= 0.7390851332151607
        slot = (int(abs(mixed)) * 0x9E3779B1 >> 16) & mask
        for _ in range(8):
            j = table[slot]
            if j < 0:
                table[slot] = i
                break
            minus = plus = 0.0
            for k in range(size):
                minus += (rays[k, i] - rays[k, j]) ** 2
                plus += (rays[k, i] + rays[k, j]) ** 2
            if min(minus, plus) <= 4 * min(doubt[i], doubt[j]) ** 2:
                more = weight[i] if minus < plus else -weight[i]
                cancelled += min(abs(more), abs(weight[j])) if more * weight[j] < 0 else 0
                weight[j] += more
                weight[i] = doubt[i] = 0
                break
            slot = (slot + 1) & mask
    kept = early = 0
    for i in range(m):
        if weight[i] or (0 < barred <= i and doubt[i]):
            for k in range(size):
                rays[k, kept] = rays[k, i] if weight[i] > 0 else -rays[k, i]
            doubt[kept], weight[kept] = doubt[i], abs(weight[i])
            kept += 1
            early += i < barred
    return kept, early, cancelled


@inner
def _project(
    rays: np.ndarray, doubt: np.ndarray, weight: np.ndarray, level: int, m: int, j: int
) -> tuple[int, int, int]:
    """Project along ray ``j`` into the next level.

    Returns how many rays remain, how many of these came before it, and the weight forced in.
    """
    size, below = rays.shape[1], level + 1
    kept = early = ahead = behind = 0
    for i in range(m):
        cos = power = 0.0
        for k in range(size):
            cos += rays[level, k, i] * rays[level, k, j]
        for k in range(size):
            rays[below, k, kept] = rays[level, k, i] - cos * rays[level, k, j]
            power += rays[below, k, kept] ** 2
        length, error = np.sqrt(power), doubt[level, i] + abs(cos) * doubt[level, j]
        if length <= error:
            ahead += weight[level, i] * (cos > 0)
            behind += weight[level, i] * (cos <= 0)
        else:
            for k in range(size):
                rays[below, k, kept] /= length
            doubt[below, kept], weight[below, kept] = error / length, weight[level, i]
            kept += 1
            early += i < j
    return kept, early, min(ahead, behind)


@kernel
def _fewest(
    points: np.ndarray,
    columns: np.ndarray,
    counts: np.ndarray,
    noise: np.ndarray,
    boxes: float,
    out: np.ndarray,
) -> None:
    problems, size, width = columns.shape
    # One entry for each level of projection.
    rays, doubt = np.empty((size + 1, size, width)), np.empty((size + 1, width))
    weight, pivot = np.empty((size + 1, width), np.int64), np.empty((size + 1, width), np.bool_)
    table = np.empty(4 * width + 8, np.int64)
    left, counted = np.empty(size + 1, np.int64), np.empty(size + 1, np.int64)
    position, knot = np.empty(size + 1, np.int64), np.empty(size + 1, np.int64)
    barred, chained = np.empty(size + 1, np.int64), np.empty(size + 1, np.bool_)
    knots = np.empty((size + 1, 16 * width + 4096), np.int64)
    spread, margin = np.empty((size, width)), np.empty(width)
    shape = (DEEPEST * size + 1, width)
    index, value, reach = np.empty(shape, np.uint32), np.empty(shape), np.empty(shape)
    for p in range(problems):
        for q in range(points.shape[1]):
            if np.isnan(noise[p, q]):
                continue
            m = 0
            for i in range(counts[p]):
                power = 0.0
                for k in range(size):
                    rays[0, k, m] = columns[p, k, i] - points[p, q, k]
                    power += rays[0, k, m] ** 2
                length = np.sqrt(power)
                if length > 2 * noise[p, q]:
                    for k in range(size):
                        rays[0, k, m] /= length
                    doubt[0, m], weight[0, m] = noise[p, q] / length + 2.0**-46, 1
                    m += 1
            best, level = counts[p], 0
            left[0], counted[0], position[0], barred[0] = m, counts[p] - m, -1, 0
            while level >= 0:
                checkpoint()
                m, j, todo = left[level], position[level], knots[level]
                if j < 0:
                    m, first, cancelled = _merge(
                        rays[level], doubt[level], weight[level], m, barred[level], table
                    )
                    left[level] = m
                    counted[level] += cancelled
                    rank, growth = spread_out(rays[level], doubt[level], m, size - level, spread)
                    for i in range(m):
                        margin[i], pivot[level, i] = growth * doubt[level, i], False
                    j, todo[0], knot[level] = 0, 1, 1
                    room = min(best - counted[level], counts[p] if m else 0)
                    budget = boxes * m if rank > 3 else np.inf
                    for k in range(rank - 3):
                        budget *= max(m - first - 3 - k, 0) / (k + 1)
                    room, ended = bound(
                        spread, rank, m, margin, weight[level], room, budget,
                        pivot[level], todo, index, value, reach,
                    )  # fmt: skip
                    best, chained[level] = counted[level] + room, not ended
                    if not ended:
                        todo[0] = 1
                        for i in range(m):
                            pivot[level, i] = first <= i <= m - rank
                while j < m and not pivot[level, j]:
                    j += 1
                at, below = knot[level], level + 1
                if best <= counted[level] or (j == m and at == todo[0]):
                    level -= 1
                    continue
                if at < todo[0]:
                    left[below], early, forced = todo[at], 0, todo[at + 1]
                    position[level], knot[level] = j, at + 2 + todo[at]
                    for u in range(todo[at]):
                        doubt[below, u] = doubt[level, todo[at + 2 + u]]
                        weight[below, u] = weight[level, todo[at + 2 + u]]
                        for k in range(size):
                            rays[below, k, u] = rays[level, k, todo[at + 2 + u]]
                else:
                    position[level] = j + 1
                    left[below], early, forced = _project(rays, doubt, weight, level, m, j)
                if counted[level] + forced < best:
                    counted[below], position[below] = counted[level] + forced, -1
                    barred[below] = early if chained[level] else 0
                    level = below
            out[p, q] = best
