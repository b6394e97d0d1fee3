"""The global envelope test by extreme rank length, for curves among an ensemble.

Nothing is sorted for a curve. Two rows of ranks are compared from their least values up, which
seldom takes more than one step, and the rows that the envelope leaves out are found by selection.
"""

import numpy as np

from ..._compile.interrupt import checkpoint
from ..._compile.jit import inner, kernel
from ..._kernels.ranks.ranking import rank_raw

#: Positive floats are ordered as their bits are, and only a minimum of integers is vectorised.
_UNSEEN = int(np.float64(np.inf).view(np.int64))
#: A row's *head*: its least key, how many times it has that, and its gaps.
_LEAST, _TIMES, _GAPS = range(3)


def centre(ensembles: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mid-ranks less the middle rank of ensembles (problem, member, point), and their m."""
    problems, n, points = ensembles.shape
    centred, m = np.empty(ensembles.shape), np.empty((problems, points))
    step = max((1 << 20) // (problems * n), 1)
    for start in range(0, points, step):
        counts, seen = rank_raw(ensembles.dtype, ensembles[..., start : start + step].mT)
        m[:, start : start + step] = seen.reshape(problems, -1)
        _centre(counts.reshape(problems, -1, n), start, centred)
    return centred, m


@kernel
def _centre(counts: np.ndarray, start: int, out: np.ndarray) -> None:
    for p in range(len(counts)):
        for first in range(0, counts.shape[1], 64):
            for j in range(counts.shape[2]):
                for k in range(min(64, counts.shape[1] - first)):
                    packed = counts[p, np.uint64(first + k), j]
                    lead = np.int32(packed) - np.int32(packed >> 32)
                    out[p, j, np.uint64(start + first + k)] = 0.5 * lead if packed >= 0 else np.nan


def judge(
    curves: np.ndarray,
    ensembles: np.ndarray,
    centred: np.ndarray,
    m: np.ndarray,
    side: int,
    level: float,
) -> list[np.ndarray]:
    """Each curve's extreme rank, p-value and number of rivals, and its envelope's two edges.

    Arrays are (problem, curve, point), and ``centred`` and ``m`` come from ``centre``. ``side`` is
    1 if only high values are extreme, -1 if only low ones, and 0 if both.
    """
    statistic, pvalue = np.full((2, *curves.shape[:2]), np.nan)
    lower, upper = np.full((2, *curves.shape), np.nan)
    found = [statistic, pvalue, np.zeros(curves.shape[:2], np.int64), lower, upper]
    for p, ours in enumerate(np.ascontiguousarray(curves)):
        _judge(ours, ensembles[p], centred[p], m[p], side, level, *(each[p] for each in found))
    if side:
        (lower if side > 0 else upper)[:] = -side * np.inf
    return found


@kernel
def _judge(
    curves: np.ndarray,
    ensemble: np.ndarray,
    centred: np.ndarray,
    m: np.ndarray,
    side: int,
    level: float,
    statistic: np.ndarray,
    pvalue: np.ndarray,
    rivals: np.ndarray,
    lower: np.ndarray,
    upper: np.ndarray,
) -> None:
    n, points = ensemble.shape
    extremes, own = np.empty((n + 1, points)), np.empty(points)  # The curve is the last row.
    keys, rows = extremes.view(np.int64), np.empty(n + 1, np.int64)
    heads = np.empty((n + 1, 3), np.int64)
    for i in range(len(curves)):
        count = 0
        for t in range(points):
            own[t] = 0.0 if curves[i, t] == curves[i, t] and m[t] else np.nan
        for j in range(n):
            if j % 64 == 0:
                checkpoint()
            for t in range(points):
                # The curve joins the ensemble: every member moves by half a rank, away from it.
                x, y = ensemble[j, t], curves[i, t]
                shift = 0.5 if x > y else -0.5 if x < y else 0.0
                mine = own[t] = own[t] - shift
                key = (_rank(centred[j, t] + shift, m[t], side) - 0.5) / (m[t] + 1)
                extremes[j, t] = key if (key == key) & (mine == mine) else np.inf
            _note(keys, j, heads)
            rows[count] = j
            count += heads[j, _LEAST] < _UNSEEN
        if not count:
            continue
        extreme, rows[count] = 2 * n + 2, n
        for t in range(points):
            rank = _rank(own[t], m[t], side)
            extremes[n, t] = (rank - 0.5) / (m[t] + 1) if rank == rank else np.inf
            extreme = min(extreme, np.int64(2 * rank if rank == rank else 2.0 * n + 2))
        _note(keys, n, heads)

        reached = 1
        for j in rows[:count]:
            # The curve's least may lie in a member's gap.
            lead = _glance(heads, j, n)
            sure = lead > 0 or (lead < 0 and heads[j, _GAPS] == heads[n, _GAPS])
            reached += (lead if sure else _lead(keys, j, n, True)) >= 0
        statistic[i], rivals[i], pvalue[i] = extreme / 2, count, reached / (count + 1)
        rejected = pvalue[i] <= level
        pooled, dropped = rows[: count + 1 - rejected], int(level * (count + 1) + 1e-9) - rejected
        for t in range(points):
            lower[i, t] = upper[i, t] = np.nan if rejected or not m[t] else curves[i, t]
        for k in range(_set_aside(keys, heads, pooled, dropped), len(pooled)):
            kept = np.uint64(rows[k])
            for t in range(points if rows[k] < n else 0):
                x, bottom, top = ensemble[kept, t], lower[i, t], upper[i, t]
                lower[i, t] = x if (x < bottom) | (bottom != bottom) else bottom
                upper[i, t] = x if (x > top) | (top != top) else top


@inner
def _note(keys: np.ndarray, row: int, heads: np.ndarray) -> None:
    least, times, gaps, j = _UNSEEN, 0, 0, np.uint64(row)
    for t in range(keys.shape[1]):
        least = min(least, keys[j, t])
    for t in range(keys.shape[1]):
        times, gaps = times + (keys[j, t] == least), gaps + (keys[j, t] == _UNSEEN)
    heads[j, _LEAST], heads[j, _TIMES], heads[j, _GAPS] = least, times, gaps


@inner
def _glance(heads: np.ndarray, a: int, b: int) -> int:
    """``_lead`` over all points if the rows' least keys decide it, and else 0."""
    return heads[b, _LEAST] - heads[a, _LEAST] or heads[a, _TIMES] - heads[b, _TIMES]


@inner
def _rank(centred: float, m: float, side: int) -> float:
    """The rank among m + 1, from the extreme end."""
    return (m + 2) / 2 - (side * centred if side else abs(centred))


@inner
def _lead(keys: np.ndarray, a: int, b: int, common: bool) -> int:
    """Positive if row a is the more extreme, 0 if neither is. ``common`` skips a's gaps in b."""
    floor = -1
    while True:
        if floor >= 0:
            checkpoint()
        lowest, lead = _UNSEEN, 0
        for t in range(keys.shape[1]):
            x, y = keys[a, t], keys[b, t]
            counts = (x != y) & ((x < _UNSEEN) | (not common))
            x, y = x if x > floor else _UNSEEN, y if y > floor else _UNSEEN
            lowest = min(lowest, min(x, y) if counts else _UNSEEN)
        if lowest == _UNSEEN:
            return 0
        for t in range(keys.shape[1]):
            x, y = keys[a, t], keys[b, t]
            lead += int(x == lowest) - int((y == lowest) & ((x < _UNSEEN) | (not common)))
        if lead:
            return lead
        floor = lowest


@inner
def _set_aside(keys: np.ndarray, heads: np.ndarray, rows: np.ndarray, most: int) -> int:
    """Move up to ``most`` extreme rows to the front, without splitting a tie. Returns how many."""
    low, high = 0, len(rows)
    while low < high:
        pivot, ahead, at, behind = rows[(low + high) // 2], low, low, high
        while at < behind:
            row = rows[at]
            lead = _glance(heads, row, pivot) or (row != pivot and _lead(keys, row, pivot, False))
            if lead > 0:
                rows[at], rows[ahead] = rows[ahead], row
                ahead += 1
            elif lead < 0:
                behind -= 1
                rows[at], rows[behind] = rows[behind], row
            at += lead >= 0
        if ahead <= most < behind:
            return ahead
        low, high = (low, ahead) if most < ahead else (behind, high)
    return low
