"""Tell a curve that is observed on a regular, coarser step from one that has gaps.

A curve has a *step* of its own if more than half of the intervals between its observations are
that long and hardly any is shorter. The same goes for a long stretch of a curve, as when a meter
changes from hours to quarter-hours in October.
"""

import numpy as np

from .._compile.jit import inner, kernel
from .lanes import inlined

#: Intervals within this factor are the same step, as months of 28 and 31 days are.
_ALIKE = 1.125
#: The regular intervals that a whole curve needs, those that a stretch needs, and the points that
#: they must skip. Random gaps then pass for a step only on grids of a dozen points.
_CURVE, _STRETCH, _SKIPPED = 3, 16, 6
#: A product with the first adds a word's bytes up in its top one.
_BYTES, _TOP = np.uint64(0x0101010101010101), np.uint64(56)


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
    scratch = np.zeros((2, size + -size % 16), np.uint8)
    words = scratch.view(np.uint64)
    tight = np.zeros(size, np.uint8)
    for p in range(seen.shape[0]):
        points, finest = np.flatnonzero(places[p] == places[p]), np.inf
        x = places[p][points]
        for j in range(x.size - 1):
            finest = min(finest, x[j + 1] - x[j])
        for t in range(size - 1):
            tight[t] = places[p, t + 1] - places[p, t] <= _ALIKE * finest
        for i in range(seen.shape[1]):
            if _dense(seen, p, i, tight, scratch, words):
                continue
            row, n = seen[p, i], 0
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


@inlined
def _dense(
    seen: np.ndarray, p: int, i: int, tight: np.ndarray, scratch: np.ndarray, words: np.ndarray
) -> bool:
    """A quick proof that there is no step: every 16 points are empty or hold two at the finest.

    ``words`` is the memory of ``scratch``, which takes the points seen and the pairs of them.
    """
    size, count, adjacent, lone = seen.shape[2], np.uint64(0), np.uint64(0), False
    for t in range(size - 1):
        scratch[0, t], scratch[1, t] = seen[p, i, t], seen[p, i, t] & seen[p, i, t + 1] & tight[t]
    for k in range(words.shape[1] // 2):
        some, close = words[0, 2 * k] + words[0, 2 * k + 1], words[1, 2 * k] + words[1, 2 * k + 1]
        lone |= (some != 0) & (close == 0) & (k < size // 16)
        count, adjacent = count + (some * _BYTES >> _TOP), adjacent + (close * _BYTES >> _TOP)
    return not lone and int(8 * adjacent) > int(count)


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
