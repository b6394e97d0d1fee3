"""Bounds on the fewest rays in a halfspace, over boxes of directions.

The boxes lie on the faces of a cube. Over one, a ray is always inside the halfspace, never, or
undecided; the first kind bounds the count from below, and the box's centre bounds it from above.
Boxes are halved until the bounds meet. Where rays are collinear or coplanar they never do, and a
smaller problem is left to the caller: a *knot* or, failing that, a *pivot*.
"""

import numpy as np

from ...._compile.interrupt import checkpoint
from ...._compile.jit import inner

#: The most halvings of each side of a box.
DEEPEST = 24
#: After this many halvings of each side that decide no ray, a knot is sought.
_STALLED = 2
#: Further halvings, to shed a stray ray from a knot, before many rays become pivots.
_PATIENCE = 6


@inner
def spread_out(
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
def _knot(
    rays: np.ndarray,
    rank: int,
    m: int,
    margin: np.ndarray,
    weight: np.ndarray,
    members: np.ndarray,
    centre: np.ndarray,
) -> int:
    """The other rays in the halfspace nearest to ``centre`` that has ``members`` on its boundary.

    It is huge if there is no such halfspace.
    """
    rest = np.empty((members.size + 1, rank))
    for k in range(rank):
        rest[members.size, k] = centre[k]
        for u in range(members.size):
            rest[u, k] = rays[k, members[u]]
    for _ in range(rank):
        top, clearest, norm = -1, 1.0, 0.0
        for u in range(members.size):
            power = 0.0
            for k in range(rank):
                power += rest[u, k] ** 2
            if power > clearest * margin[members[u]] ** 2:
                top, clearest, norm = u, power / margin[members[u]] ** 2, power
        if top < 0:
            break
        for u in range(members.size + 1):
            dot = 0.0
            for k in range(rank if u != top else 0):
                dot += rest[u, k] * rest[top, k]
            for k in range(rank):
                rest[u, k] -= dot / norm * rest[top, k]
        for k in range(rank):
            rest[top, k] = 0.0
    power = 0.0
    for k in range(rank):
        power += rest[members.size, k] ** 2
    if power < 0.25:
        return 1 << 62
    others = u = 0
    for i in range(m):
        if u < members.size and members[u] == i:
            u += 1
            continue
        dot = 0.0
        for k in range(rank):
            dot += rest[members.size, k] * rays[k, i]
        others += weight[i] * (dot >= -margin[i])
    return others


@inner
def _record(knots: np.ndarray, members: np.ndarray, others: int) -> bool:
    """Add a knot, if there is room. ``knots`` holds its length, then (size, others, *members)."""
    at = 1
    while at < knots[0]:
        same = knots[at] == members.size
        for u in range(members.size if same else 0):
            if knots[at + 2 + u] != members[u]:
                same = False
                break
        if same:
            knots[at + 1] = min(knots[at + 1], others)
            return True
        at += 2 + knots[at]
    if at + 2 + members.size > knots.size:
        return False
    knots[0], knots[at], knots[at + 1] = at + 2 + members.size, members.size, others
    for u in range(members.size):
        knots[at + 2 + u] = members[u]
    return True


@inner
def bound(
    rays: np.ndarray,
    rank: int,
    m: int,
    margin: np.ndarray,
    weight: np.ndarray,
    best: int,
    budget: float,
    pivot: np.ndarray,
    knots: np.ndarray,
    index: np.ndarray,
    value: np.ndarray,
    reach: np.ndarray,
) -> tuple[int, bool]:
    """Lower ``best`` to the least count found, and note the knots and pivots that could beat it.

    Row d of ``index``, ``value`` and ``reach`` lists the undecided rays of the box at depth d,
    their products with its centre, and how far these can change within it. The second result says
    whether the search ended within its ``budget`` of boxes.
    """
    sides = max(rank - 1, 1)
    deepest = DEEPEST * max(rank - 1, 0)
    sizes, inside = np.empty(deepest + 1, np.int64), np.empty(deepest + 1, np.int64)
    tried, moves = np.empty(deepest + 1, np.int64), np.empty(deepest + 1)
    centre, opened = np.empty(rank + 1), 0
    for face in range(2 * rank):
        normal, sign = face % rank, -1.0 if face < rank else 1.0
        size = sure = central = 0
        for i in range(m):
            v, r = sign * rays[normal, i], margin[i]
            for k in range(rank):
                r += abs(rays[k, i]) if k != normal else 0.0
            index[0, size], value[0, size], reach[0, size] = i, v, r
            size += abs(v) <= r
            sure += weight[i] * (v > r)
            central += weight[i] * (v >= -margin[i])
        best = min(best, central)
        sizes[0], inside[0], tried[0] = size, sure, 0
        d = 0
        while d >= 0:
            size = sizes[d]
            if tried[d] == 2 or inside[d] >= best:
                d -= 1
                continue
            indices, values, reaches = index[d], value[d], reach[d]
            along = rays[min(d % sides + (d % sides >= normal), rank - 1)]
            if tried[d] == 0:
                opened += 1
                if opened % 256 == 0:
                    checkpoint()
                budget -= 1 + size / 20
                if budget < 0:
                    return best, False
                done, idle = True, 0
                for u in range(size):
                    if not pivot[indices[u]]:
                        done = False
                        break
                while idle < d and sizes[d - idle - 1] == size:
                    idle += 1
                if not done and idle >= _STALLED * sides and idle % sides == 0:
                    for k in range(rank):
                        centre[k] = sign * (k == normal)
                    for e in range(d):
                        centre[e % sides + (e % sides >= normal)] += moves[e]
                    others = _knot(rays, rank, m, margin, weight, indices[:size], centre)
                    done = others <= inside[d] and _record(knots, indices[:size], others)
                if not done and (
                    d == deepest or idle >= _STALLED * sides + _PATIENCE * (size > rank)
                ):
                    done = True
                    for u in range(size):
                        pivot[indices[u]] = True
                if done:
                    d -= 1
                    continue
                up = down = 0
                half = 1.0 / (2 << (d // sides))
                for u in range(size):
                    j = np.uint64(indices[u])
                    shift, v = half * along[j], values[u] + margin[j]
                    up += weight[j] * (v + shift >= 0)
                    down += weight[j] * (v - shift >= 0)
                best = min(best, inside[d] + min(up, down))
                moves[d] = -half if up < down else half
            move = moves[d] = -moves[d]
            tried[d] += 1
            kept, sure = np.uint64(0), inside[d]
            next_indices, next_values, next_reaches = index[d + 1], value[d + 1], reach[d + 1]
            for u in range(size):
                j = np.uint64(indices[u])
                shift = move * along[j]
                v, r = values[u] + shift, reaches[u] - abs(shift)
                next_indices[kept], next_values[kept], next_reaches[kept] = j, v, r
                kept += np.uint64(abs(v) <= r)
                sure += weight[j] * (v > r)
            d += 1
            sizes[d], inside[d], tried[d] = kept, sure, 0
    return best, True
