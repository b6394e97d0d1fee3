"""Tell a curve that is observed on a regular, coarser step from one that has gaps.

A curve has a *step* of its own if more than half of the intervals between its observations are
that long and hardly any is shorter. The same goes for a long stretch of a curve, as when a meter
changes from hours to quarter-hours in October.
"""

import numpy as np

from .._compile.jit import inner, kernel

#: Intervals within this factor are the same step, as months of 28 and 31 days are.
_ALIKE = 1.125
#: The regular intervals that a whole curve needs, those that a stretch needs, and the points that
#: they must skip. Random gaps then pass for a step only on grids of a dozen points.
_CURVE, _STRETCH, _SKIPPED = 3, 16, 6


def covered(seen: np.ndarray, places: np.ndarray) -> np.ndarray:
    """The points (problem, row, point) that are observed, or that lie within the row's step.

    ``places`` (problem, point) increase, and are NaN at points that do not count. Where no row has
    a step, the result is ``seen`` itself.
    """
    out = np.array(seen, bool, order="C")
    return out if _cover(out.view(np.uint8), np.array(places, np.float64, order="C")) else seen


@kernel
def _cover(seen: np.ndarray, places: np.ndarray) -> bool:
    size, changed = seen.shape[2], False
    at, gaps = np.empty(size + 1, np.int64), np.empty(size)
    pairs = np.zeros((2, size + -size % 16), np.uint8)
    tight = np.zeros(size, np.uint8)
    for p in range(seen.shape[0]):
        points, finest = np.flatnonzero(places[p] == places[p]), np.inf
        x = places[p][points]
        for j in range(x.size - 1):
            finest = min(finest, x[j + 1] - x[j])
        for t in range(size - 1):
            tight[t] = places[p, t + 1] - places[p, t] <= _ALIKE * finest
        for i in range(seen.shape[1]):
            row = seen[p, i]
            if _dense(row, tight, pairs):
                continue
            n = 0
            for j in range(points.size):
                at[n] = j
                n += row[points[j]]
            if n <= _CURVE or n + _SKIPPED > points.size:
                continue
            shortest = np.inf
            for j in range(n - 1):
                gaps[j] = x[at[j + 1]] - x[at[j]]
                shortest = min(shortest, gaps[j])
            if _bridge(row, points, x, at[:n], gaps[: n - 1], _CURVE):
                changed = True
                continue
            start = 0
            for j in range(n):
                if j == n - 1 or gaps[j] <= _ALIKE * shortest:
                    if j - start >= _STRETCH:
                        stretch = at[start : j + 1]
                        changed |= _bridge(row, points, x, stretch, gaps[start:j], _STRETCH)
                    start = j + 1
    return changed


@inner
def _dense(row: np.ndarray, tight: np.ndarray, scratch: np.ndarray) -> bool:
    """A quick proof that there is no step: every 16 points are empty or hold two at the finest."""
    seen, pairs, count, adjacent = scratch[0], scratch[1], 0, 0
    for t in range(row.size - 1):
        seen[t], pairs[t] = row[t], row[t] & row[t + 1] & tight[t]
        count, adjacent = count + seen[t], adjacent + pairs[t]
    some, close, lone = seen.view(np.uint64), pairs.view(np.uint64), False
    for k in range(0, row.size // 16 * 2, 2):
        lone |= ((some[k] | some[k + 1]) != 0) & ((close[k] | close[k + 1]) == 0)
    return not lone and 8 * adjacent > count


@inner
def _bridge(
    row: np.ndarray, points: np.ndarray, x: np.ndarray, at: np.ndarray, gaps: np.ndarray, least: int
) -> bool:
    """If the observations ``at`` have a step, let each stand for the points up to a step later."""
    usual, votes = 0.0, 0
    for gap in gaps:  # Boyer and Moore's majority vote.
        usual = gap if votes == 0 else usual
        votes += 1 if (gap <= _ALIKE * usual) & (usual <= _ALIKE * gap) else -1
    step, regular, shorter, skipped = 0.0, 0, 0, 0
    for j in range(gaps.size):
        short = _ALIKE * gaps[j] < usual
        alike = (gaps[j] <= _ALIKE * usual) & ~short
        step = max(step, gaps[j] * alike)
        regular, shorter = regular + alike, shorter + short
        skipped += (at[j + 1] - at[j] - 1) * alike
    if regular < least or 2 * regular <= gaps.size or 8 * shorter > regular or skipped < _SKIPPED:
        return False
    step *= 1 - 1e-4  # Labels in float32 are not quite even.
    for j in at:
        k = j + 1
        while k < x.size and x[k] - x[j] < step and not row[points[k]]:
            row[points[k]] = True
            k += 1
    if x[at[0]] - x[0] < step:  # The stamps are at the middle or the end of their intervals.
        for k in range(at[0]):
            row[points[k]] = True
    return True
