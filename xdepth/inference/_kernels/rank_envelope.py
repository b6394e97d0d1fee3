"""The global envelope test by extreme rank length, for curves among an ensemble.

Nothing is sorted for a curve. Two rows of ranks are compared from their least values up, which
seldom takes more than one step, and the rows that the envelope leaves out are found by selection.
"""

import numpy as np

from ..._compile.interrupt import checkpoint
from ..._compile.jit import inner, kernel

#: Positive floats are ordered as their bits are, and only a minimum of integers is vectorised.
_UNSEEN = int(np.float64(np.inf).view(np.int64))


def judge(
    curves: np.ndarray, ensembles: np.ndarray, centred: np.ndarray, side: int, level: float
) -> list[np.ndarray]:
    """Each curve's extreme rank, p-value and number of rivals, and its envelope's two edges.

    Arrays are (problem, curve, point), and ``centred`` are the ensembles' mid-ranks. ``side`` is 1
    if only high values are extreme, -1 if only low ones, and 0 if both.
    """
    statistic, pvalue = np.full((2, *curves.shape[:2]), np.nan)
    lower, upper = np.full((2, *curves.shape), np.nan)
    found = [statistic, pvalue, np.zeros(curves.shape[:2], np.int64), lower, upper]
    m = (~np.isnan(ensembles)).sum(axis=1, dtype=float)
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
    keys, least, rows = (
        extremes.view(np.int64),
        np.empty(n + 1, np.int64),
        np.empty(n + 1, np.int64),
    )
    for i in range(len(curves)):
        curve, count = curves[i], 0
        for t in range(points):
            own[t] = 0.0 if curve[t] == curve[t] and m[t] else np.nan
        for j in range(n):
            if j % 64 == 0:
                checkpoint()
            for t in range(points):
                # The curve joins the ensemble: every member moves by half a rank, away from it.
                shift = 0.5 * (ensemble[j, t] > curve[t]) - 0.5 * (ensemble[j, t] < curve[t])
                own[t] -= shift
                rank = _rank(centred[j, t] + shift, m[t], side)
                seen = (rank == rank) & (own[t] == own[t])
                extremes[j, t] = (rank - 0.5) / (m[t] + 1) if seen else np.inf
            low = _UNSEEN
            for t in range(points):
                low = min(low, keys[j, t])
            least[j], rows[count] = low, j
            count += low < _UNSEEN
        if not count:
            continue
        statistic[i], least[n], rows[count] = np.inf, _UNSEEN, n
        for t in range(points):
            rank = _rank(own[t], m[t], side)
            extremes[n, t] = (rank - 0.5) / (m[t] + 1) if rank == rank else np.inf
            statistic[i] = rank if rank < statistic[i] else statistic[i]
            least[n] = min(least[n], keys[n, t])

        reached = 1
        for j in rows[:count]:
            reached += least[j] < least[n] or _lead(keys, j, n, True) >= 0
        rivals[i], pvalue[i] = count, reached / (count + 1)
        rejected = pvalue[i] <= level
        pooled, dropped = rows[: count + 1 - rejected], int(level * (count + 1) + 1e-9) - rejected
        for t in range(points):
            lower[i, t] = upper[i, t] = np.nan if rejected or not m[t] else curve[t]
        for j in pooled[_set_aside(keys, least, pooled, dropped) :]:
            for t in range(points if j < n else 0):
                x, bottom, top = ensemble[j, t], lower[i, t], upper[i, t]
                lower[i, t] = x if (x < bottom) | (bottom != bottom) else bottom
                upper[i, t] = x if (x > top) | (top != top) else top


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
def _set_aside(keys: np.ndarray, least: np.ndarray, rows: np.ndarray, most: int) -> int:
    """Move up to ``most`` extreme rows to the front, without splitting a tie. Returns how many."""
    low, high = 0, len(rows)
    while low < high:
        pivot, ahead, at, behind = rows[(low + high) // 2], low, low, high
        while at < behind:
            row = rows[at]
            lead = least[pivot] - least[row] or _lead(keys, row, pivot, False)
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
