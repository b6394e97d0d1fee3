"""Exact halfspace depth in any dimension, by branch and bound over the directions.

Directions are boxes on the faces of a cube. Over a box, a sample point is always inside the
halfspace, never, or undecided; the first kind bounds the count from below, and the box's centre
bounds it from above. Boxes are halved until the bounds meet. Where points are collinear or coplanar
they never do, and the undecided points become pivots: the best halfspace has one of them on its
boundary, so projecting along each leaves a problem with one dimension less (Dyckerhoff and
Mozharovskyi, 2016, who use every point as a pivot).
"""

import numpy as np

from ..jit import inner, kernel
from .lattice import Scaled

#: Halvings of each side of a box: the most in all, and the most that decide no further point.
_DEEPEST, _STALLED = 24, 2


def fewest(cloud: Scaled) -> np.ndarray:
    """The fewest sample points in a closed halfspace through each point."""
    out = np.zeros(cloud.noise.shape)
    _fewest(*cloud, out)
    return out


@inner
def _spread_out(
    rays: np.ndarray, doubt: np.ndarray, m: int, most: int, out: np.ndarray
) -> tuple[int, float]:
    """Write the rays in coordinates that suit boxes: uncorrelated, the first along their mean.

    Returns the dimension of their span, and the factor by which their uncertainty grew.
    """
    size = rays.shape[0]
    for k in range(size):
        for i in range(m):
            out[k, i] = rays[k, i]
    rank, growth = 0, 0.0
    while rank < most:
        top, power = -1, 0.0
        for k in range(rank, size):
            total, real = 0.0, False
            for i in range(m):
                total += out[k, i] ** 2
                real |= abs(out[k, i]) > doubt[i]
            if real and total > power:
                top, power = k, total
        if top < 0:
            break
        factor = np.sqrt(m / power)
        growth += factor
        for i in range(m):
            out[top, i], out[rank, i] = out[rank, i], out[top, i] * factor
        for k in range(rank + 1, size):
            slope = 0.0
            for i in range(m):
                slope += out[k, i] * out[rank, i]
            for i in range(m):
                out[k, i] -= slope / m * out[rank, i]
        rank += 1

    # Plane rotations, by angles that no lattice shares.
    means = np.empty(size)
    for k in range(rank):
        means[k] = 0.01 * np.sin(1.0 + k)
        for i in range(m):
            means[k] += out[k, i] / m
    for k in range(1, rank):
        length = np.hypot(means[0], means[k])
        cos, sin = means[0] / length, means[k] / length
        means[0] = length
        for i in range(m):
            a, b = out[0, i], out[k, i]
            out[0, i], out[k, i] = cos * a + sin * b, cos * b - sin * a
    return rank, growth


@inner
def _bound(
    rays: np.ndarray,
    rank: int,
    m: int,
    doubt: np.ndarray,
    growth: float,
    best: int,
    pivot: np.ndarray,
    index: np.ndarray,
    value: np.ndarray,
    reach: np.ndarray,
) -> int:
    """Lower ``best`` to the least count found, and mark the pivots that could lower it further.

    Row d of ``index``, ``value`` and ``reach`` lists the undecided rays of the box at depth d,
    their products with its centre, and how far these can change within it.
    """
    sides = max(rank - 1, 1)
    deepest = _DEEPEST * (rank - 1)
    sizes, inside = np.empty(deepest + 1, np.int64), np.empty(deepest + 1, np.int64)
    tried, first = np.empty(deepest + 1, np.int64), np.empty(deepest + 1)
    for face in range(2 * rank):
        normal, sign = face % rank, -1.0 if face < rank else 1.0
        size = sure = centre = 0
        for i in range(m):
            v, margin = sign * rays[normal, i], growth * doubt[i]
            r = margin
            for k in range(rank):
                r += abs(rays[k, i]) if k != normal else 0.0
            index[0, size], value[0, size], reach[0, size] = i, v, r
            size += abs(v) <= r
            sure += v > r
            centre += v >= -margin
        best = min(best, centre)
        sizes[0], inside[0], tried[0] = size, sure, 0
        d = 0
        while d >= 0:
            size = sizes[d]
            if tried[d] == 2 or inside[d] >= best:
                d -= 1
                continue
            indices, values, reaches = index[d], value[d], reach[d]
            axis = d % sides
            along = rays[min(axis + (axis >= normal), rank - 1)]
            half = 0.5 ** (d // sides + 1)
            if tried[d] == 0:
                fresh = False
                for u in range(size):
                    if not pivot[indices[u]]:
                        fresh = True
                        break
                since = d - _STALLED * sides
                if not fresh or d == deepest or (since >= 0 and sizes[since] == size):
                    for u in range(size):
                        pivot[indices[u]] = True
                    d -= 1
                    continue
                up = down = 0
                for u in range(size):
                    i = np.uint64(indices[u])
                    shift, v = half * along[i], values[u] + growth * doubt[i]
                    up += v + shift >= 0
                    down += v - shift >= 0
                best = min(best, inside[d] + min(up, down))
                first[d] = half if up < down else -half
            move = first[d] if tried[d] == 0 else -first[d]
            tried[d] += 1
            kept, sure = np.uint64(0), inside[d]
            next_indices, next_values, next_reaches = index[d + 1], value[d + 1], reach[d + 1]
            for u in range(size):
                i = np.uint64(indices[u])
                shift = move * along[i]
                v, r = values[u] + shift, reaches[u] - abs(shift)
                next_indices[kept], next_values[kept], next_reaches[kept] = i, v, r
                kept += np.uint64(abs(v) <= r)
                sure += v > r
            d += 1
            sizes[d], inside[d], tried[d] = kept, sure, 0
    return best


@inner
def _project(
    rays: np.ndarray,
    doubt: np.ndarray,
    m: int,
    j: int,
    pivot: np.ndarray,
    out: np.ndarray,
    out_doubt: np.ndarray,
) -> tuple[int, int]:
    """Project along ray ``j``: how many rays remain, and how many on its line must be counted."""
    size = rays.shape[0]
    kept = ahead = behind = 0
    for i in range(m):
        cos = power = 0.0
        for k in range(size):
            cos += rays[k, i] * rays[k, j]
        for k in range(size):
            out[k, kept] = rays[k, i] - cos * rays[k, j]
            power += out[k, kept] ** 2
        length, error = np.sqrt(power), doubt[i] + abs(cos) * doubt[j]
        if length <= error:
            pivot[i] = False
            ahead += cos > 0
            behind += cos <= 0
        else:
            for k in range(size):
                out[k, kept] /= length
            out_doubt[kept] = error / length
            kept += 1
    return kept, min(ahead, behind)


@kernel
def _fewest(
    points: np.ndarray, columns: np.ndarray, counts: np.ndarray, noise: np.ndarray, out: np.ndarray
) -> None:
    problems, size, width = columns.shape
    # One entry for each level of projection.
    rays, doubt = np.empty((size + 1, size, width)), np.empty((size + 1, width))
    pivot = np.empty((size + 1, width), np.bool_)
    left, counted = np.empty(size + 1, np.int64), np.empty(size + 1, np.int64)
    position = np.empty(size + 1, np.int64)
    spread = np.empty((size, width))
    boxes = (_DEEPEST * size + 1, width)
    index, value, reach = np.empty(boxes, np.uint32), np.empty(boxes), np.empty(boxes)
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
                    doubt[0, m] = noise[p, q] / length + 2.0**-46
                    m += 1
            best, level = counts[p], 0
            left[0], counted[0], position[0] = m, counts[p] - m, -1
            while level >= 0:
                m, j = left[level], position[level]
                if j < 0:
                    pivot[level, :m] = False
                    rank, growth = _spread_out(rays[level], doubt[level], m, size - level, spread)
                    room = min(best - counted[level], m)
                    if room > 0:
                        room = _bound(
                            spread, rank, m, doubt[level], growth, room,
                            pivot[level], index, value, reach,
                        )  # fmt: skip
                    best, j = counted[level] + room, 0
                while j < m and not pivot[level, j]:
                    j += 1
                if j == m or best <= counted[level]:
                    level -= 1
                    continue
                position[level] = j + 1
                left[level + 1], forced = _project(
                    rays[level], doubt[level], m, j, pivot[level], rays[level + 1], doubt[level + 1]
                )
                if counted[level] + forced < best:
                    level += 1
                    counted[level], position[level] = counted[level - 1] + forced, -1
            out[p, q] = best
