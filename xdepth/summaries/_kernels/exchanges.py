"""The search for medoids that match both the curves and the distribution of their values.

A table holds the error of the shapes after every possible exchange (Schubert and Rousseeuw 2021),
and only the curves whose two nearest medoids change are entered in it anew. The error of the
distribution costs more to find, so it is found only for exchanges that the table leaves open.
"""

import numpy as np

from ..._compile.interrupt import checkpoint
from ..._compile.jit import inner, kernel

#: A smaller relative gain is rounding, which must not steer the search.
_GAIN = 1e-8
#: The medoids that a candidate is tried in place of: those whose loss hurts the shapes least.
#: Among more than a few medoids, only the first is tried.
_TRIED, _FEW = 2, 12
#: The price of an error of the shapes beyond the limit.
_PENALTY = 20.0
#: The most descents from a disturbed optimum.
_KICKS = 40


@kernel
def search(
    apart: np.ndarray,
    mass: np.ndarray,
    atoms: np.ndarray,
    target: np.ndarray,
    shares: np.ndarray,
    start: np.ndarray,
    fixed: int,
    limit: float,
    effort: float,
) -> tuple[np.ndarray, float]:
    """The best medoids found from ``start``, two or more, whose first ``fixed`` stay; their cost.

    The cost is the root of the mean of ``apart`` (candidate, curve) to the nearest medoid, by
    ``mass``, which is dear beyond ``limit``, plus the root of the squared Wasserstein distances,
    summed by ``shares``. ``atoms`` (channel, candidate, atom) are sorted values of equal mass, and
    ``target`` (channel, step) is the integral of the quantile function to match. Once no exchange
    pays, one is forced and the descent repeated, until about ``effort`` nanoseconds are counted.
    """
    n, (candidates, curves), m = len(start), apart.shape, atoms.shape[2]
    columns, table = apart.T.copy(), np.zeros((n + 1, candidates))
    near, owner = np.zeros((2, curves)), np.zeros((2, curves), np.int64)
    pooled, source = np.empty((len(shares), n * m)), np.empty((len(shares), n * m), np.int64)
    sizes, extra = np.empty(n), np.empty(n)
    best, chosen, least, c, spent = start.copy(), start.copy(), np.inf, 0, 0.0
    for turn in range(_KICKS + 1):
        for k in range(n):
            chosen[k] = best[k]
        for j in range(2 * turn, 2 * turn + 1 + turn % 2 if turn else 0):
            c = fixed + int(j * 0.618033989 % 1 * (candidates - fixed))
            if not _among(chosen, c):
                chosen[fixed + np.int64(j * 0.414213562 % 1 * (n - fixed))] = c
        for k in range(n):
            _pool(pooled, source, k * m, atoms, chosen[k], k)
        spent += _enter(apart, columns, mass, chosen, near, owner, table)
        first = chosen[0]
        won = _regroup(apart[first], mass, near, owner, 0, sizes)
        mismatch = _mismatch(pooled, source, sizes, atoms[:, first], won, target, shares)
        cost, idle = _price(table[n, first] + table[0, first], limit) + mismatch, 0
        while idle < candidates:
            if idle == 0 and not len(shares):
                c, spent = _most_promising(table, fixed) - 1, spent + table.size
            c, idle, spent = (c + 1) % candidates, idle + 1, spent + 4 * n
            for k in range(n):
                extra[k] = table[k, c]
            for _ in range(0 if _among(chosen, c) else min(_TRIED if n <= _FEW else 1, n - fixed)):
                out = fixed
                for k in range(fixed, n):
                    out = k if extra[k] < extra[out] - _GAIN * table[n, c] else out
                shape, other, extra[out] = _price(table[n, c] + extra[out], limit), 0.0, np.inf
                if shape + mismatch / 2 >= cost:  # One exchange hardly ever halves the mismatch.
                    break
                if len(shares):
                    won = _regroup(apart[c], mass, near, owner, out, sizes)
                    other = _mismatch(pooled, source, sizes, atoms[:, c], won, target, shares)
                    spent += 2 * curves + 5 * pooled.size
                if shape + other < cost * (1 - _GAIN):
                    chosen[out], cost, mismatch, idle = c, shape + other, other, 0
                    _pool(pooled, source, n * m, atoms, c, out)
                    spent += _enter(apart, columns, mass, chosen, near, owner, table)
                    break
        if cost < least * (1 - _GAIN):
            best, least = chosen.copy(), cost
        if spent > effort:
            break
    return best, least


@inner
def _among(chosen: np.ndarray, candidate: int) -> bool:
    found = False
    for k in range(len(chosen)):
        found |= chosen[k] == candidate
    return found


@inner
def _most_promising(table: np.ndarray, fixed: int) -> int:
    """The candidate of the exchange that does the most for the shapes."""
    best, least = 0, np.inf
    for k in range(fixed, len(table) - 1):
        for c in range(table.shape[1]):
            if table[-1, c] + table[k, c] < least:
                best, least = c, (table[-1, c] + table[k, c]) * (1 - _GAIN)
    return best


@inner
def _price(mean_square: float, limit: float) -> float:
    root = np.sqrt(max(mean_square, 0.0))
    return root + _PENALTY * max(root - limit, 0.0)


@inner
def _enter(
    apart: np.ndarray,
    columns: np.ndarray,
    mass: np.ndarray,
    chosen: np.ndarray,
    near: np.ndarray,
    owner: np.ndarray,
    table: np.ndarray,
) -> float:
    """Update each curve's two nearest medoids, and the table. Returns the effort.

    The table's last row is the mean square with a candidate added, and row k what the loss of
    medoid k then adds.
    """
    checkpoint()
    added, changed = table[-1], 0
    for i in range(len(mass)):
        first, second, a, b = np.inf, np.inf, 0, 0
        for k in range(len(chosen)):
            d = apart[chosen[k], i]
            if d < first:
                first, second, a, b = d, first, k, a
            elif d < second:
                second, b = d, k
        was, then, row, w = near[0, i], near[1, i], columns[i], mass[i]
        if first != was or second != then or a != owner[0, i]:
            old, new, changed = table[owner[0, i]], table[a], changed + 1
            if first != was:
                for c in range(len(row)):
                    added[c] += w * (min(row[c], first) - min(row[c], was))
            for c in range(len(row)):
                old[c] -= w * (min(row[c], then) - min(row[c], was))
            for c in range(len(row)):
                new[c] += w * (min(row[c], second) - min(row[c], first))
        near[0, i], near[1, i], owner[0, i], owner[1, i] = first, second, a, b
    return 0.7 * changed * len(added) + 2 * len(mass) * len(chosen)


@inner
def _regroup(
    row: np.ndarray,
    mass: np.ndarray,
    near: np.ndarray,
    owner: np.ndarray,
    out: int,
    sizes: np.ndarray,
) -> float:
    """The mass that a candidate wins in place of medoid ``out``; the others' go in ``sizes``."""
    for k in range(len(sizes)):
        sizes[k] = 0.0
    for i in range(len(mass)):
        rank = np.int64(owner[0, i] == out)
        sizes[out if row[i] < near[rank, i] else owner[rank, i]] += mass[i]
    won, sizes[out] = sizes[out], 0.0
    return won


@inner
def _pool(
    pooled: np.ndarray, source: np.ndarray, used: int, atoms: np.ndarray, new: int, slot: int
) -> None:
    """Merge a candidate's atoms into the ``used`` sorted ones, in place of those of ``slot``."""
    for channel in range(len(pooled)):
        values, slots, own, i = pooled[channel], source[channel], atoms[channel, new], 0
        for k in range(used):
            values[i], slots[i] = values[k], slots[k]
            i += slots[i] != slot
        for j in range(len(own) - 1, -1, -1):
            while i > 0 and values[i - 1] > own[j]:
                i -= 1
                values[i + j + 1], slots[i + j + 1] = values[i], slots[i]
            values[i + j], slots[i + j] = own[j], slot


@inner
def _mismatch(
    pooled: np.ndarray,
    source: np.ndarray,
    sizes: np.ndarray,
    own: np.ndarray,
    won: float,
    target: np.ndarray,
    shares: np.ndarray,
) -> float:
    """The error of the distribution. ``target`` ends with a spare step and its mean square."""
    total, m, steps = 0.0, own.shape[1], target.shape[1] - 3
    unit = steps / m
    for channel in range(len(shares)):
        values, slots, integral = pooled[channel], source[channel], target[channel]
        square, product, at, below, i = 0.0, 0.0, 0.0, 0.0, 0
        for j in range(m + 1):
            added, last = own[channel, j] if j < m else np.inf, False
            while not last:
                last = i == len(values) or values[i] > added
                if last and j == m:
                    break
                value, size = (added, won) if last else (values[i], sizes[slots[i]])
                i, at = i + (not last), at + size * unit
                step = np.int64(at)
                upto = integral[step] + (at - step) * (integral[step + 1] - integral[step])
                square, product = square + size * value * value, product + value * (upto - below)
                below = upto
        total += shares[channel] * (square / m - 2 * product + integral[-1])
    return np.sqrt(max(total, 0.0) + 1e-10) if len(shares) else 0.0
