"""Compare new curves with a baseline whose own curves are held out, pair by pair."""

import numpy as np

from ..._compile.interrupt import checkpoint
from ..._compile.jit import inner, kernel

#: Pairs at a time, which stay in the cache.
_PAIRS = 1 << 17
#: A larger difference of mean depths is no rounding error.
_CLEAR = 1e-11
#: The changes of value that two curves with different gaps must share to be one curve.
_SHARED = 8
#: The most neighbours in time that are held out on each side, and the least correlation for it.
_REACH, _NEAR = 30, 0.04


@kernel
def find_fragments(values: np.ndarray, members: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Where ``rows`` is -1, the one member that has a curve's values wherever both are observed.

    Curves are (problem, curve, point). The best ``_likeness`` counts.
    """
    for p, i in np.ndindex(rows.shape):
        if rows[p, i] >= 0:
            continue
        checkpoint()
        best, curve = 0, values[p, i]
        first = int(np.argmax(curve == curve)) if curve[0] != curve[0] else 0
        for j in range(members.shape[1] if curve[first] == curve[first] else 0):
            likeness = _likeness(curve, members[p, j], first)
            if likeness and likeness >= best:
                best, rows[p, i] = likeness, j if likeness > best else -1
    return rows


@inner
def _likeness(curve: np.ndarray, member: np.ndarray, first: int) -> int:
    """3 if they are the same curve, 2 if so in float32, 1 if so but for a few values, else 0."""
    exact, alike, changes, misses, last = True, True, -1, 0, np.nan
    for t in range(first, len(curve)):
        x, y = curve[t], member[t]
        if x != x or y != y:
            alike &= (x != x) == (y != y)
            continue
        exact, changes, last = exact and x == y, changes + (x != last), x
        misses += x != y and np.float32(x) != y and np.float32(y) != x
        if 4 * misses > 12 + changes:
            return 0
    if misses:
        return int(changes >= max(3 * _SHARED, 6 * misses))
    alike = alike and np.isnan(member[:first]).all()
    return 2 + exact if alike or changes >= _SHARED else 0


@kernel
def reaches(counts: np.ndarray, doubt: float) -> np.ndarray:
    """For how many steps the ranks of ``counts`` (problem, column, time) stay correlated.

    It is 0 unless the first step's correlation is ``doubt`` standard errors above zero.
    """
    problems, columns, size = counts.shape
    found, most = np.zeros(problems, np.int64), min(size // 6, _REACH)
    centred = np.empty((columns, size), np.float32)
    for p in range(problems):
        for c in range(columns):
            for i in range(size):
                centred[c, i] = np.int32(counts[p, c, i]) - np.int32(counts[p, c, i] >> 32)
        total = 0.0
        for lag in range(most + 1):
            checkpoint()
            products = np.zeros(size - lag)
            for c in range(columns):
                later = centred[c, lag:]
                for i in range(size - lag):
                    products[i] += later[i] * centred[c, i]
            total = total if lag else products.sum()
            chance = doubt * np.sqrt((products * products).sum()) if lag == 1 else 0.0
            if products.sum() <= max(_NEAR * total, chance):
                break
            found[p] = lag
    return found


@kernel
def without_neighbours(counts: np.ndarray, m: np.ndarray, reach: int) -> tuple[np.ndarray, ...]:
    """A sample's own ``counts`` (column, time), and its size, without each value's neighbours."""
    left, sizes = counts.copy(), np.empty(counts.shape, np.int64)
    size = counts.shape[1]
    for c in range(len(counts)):
        checkpoint()
        for i in range(size):
            own, below, above, gone = np.int32(counts[c, i]), 0, 0, 0
            for packed in counts[c, max(i - reach, 0) : i + reach + 1]:
                other = np.int32(packed)
                below += int((other >= 0) & (other < own))
                above += int(other > own)
                gone += int(other >= 0)
            sizes[c, i] = m[c] - gone
            if own >= 0:
                left[c, i] -= below | above << 32
    return left, sizes


def tally(
    depths: np.ndarray,
    far: np.ndarray,
    theirs: np.ndarray,
    their_depths: np.ndarray,
    their_far: np.ndarray,
    weights: np.ndarray,
) -> np.ndarray:
    """How many of their curves are less deep than each of ours, as deep, and comparable.

    Depths and distances are (problem, formula, component, point, curve), and ``weights`` (problem,
    component, point). ``theirs`` is their ``operand``. Of two equally deep curves, the less far
    one counts as deeper. Matrix products decide all pairs but the close ones.
    """
    problems, formulas, components, points, n = depths.shape
    ours = operand(depths, weights, False)
    counts, step = np.zeros((3, problems, n)), max(_PAIRS // (problems * theirs.shape[4]), 64)
    step = min(step, max((1 << 32) // theirs.size, 1))  # A product cannot be interrupted.
    first, second = np.s_[..., :points, :], np.s_[..., points:, :]
    for start in range(0, n, step):
        some = ours[..., start : start + step]
        if formulas == 1:
            lead = (some.mT @ theirs)[:, 0]
        else:
            lead = (some[first].mT @ theirs[first]).min(axis=1)
            lead += (some[second].mT @ theirs[second]).max(axis=1)
        if components > 1:
            overlap = some[:, 0][second].mT @ theirs[:, 0][first]
            lead = (lead / np.where(overlap > 0, overlap, np.inf)).sum(axis=1, keepdims=True)
        _count(lead, start, depths, far, their_depths, their_far, weights, counts)
    return counts


@kernel
def operand(depths: np.ndarray, weights: np.ndarray, theirs: bool) -> np.ndarray:
    """Ours is [w × depth, w] along the points, and theirs [w, -w × depth]; 0 in the gaps."""
    problems, formulas, components, points, n = depths.shape
    out = np.empty((problems, formulas, components, 2 * points, n))
    for p, f, c, t in np.ndindex(problems, formulas, components, points):
        if t % 64 == 0:
            checkpoint()
        row, weight = depths[p, f, c, t], weights[p, c, t]
        factor, at = (-weight, points) if theirs else (weight, 0)
        for i in range(n):
            x = row[i]
            out[p, f, c, at + t, i] = factor * x if x == x else 0.0
            out[p, f, c, points - at + t, i] = weight if x == x else 0.0
    return out


@kernel
def _count(
    lead: np.ndarray,
    start: int,
    depths: np.ndarray,
    far: np.ndarray,
    their_depths: np.ndarray,
    their_far: np.ndarray,
    weights: np.ndarray,
    counts: np.ndarray,
) -> None:
    for p in range(len(lead)):
        ours, theirs, part = depths[p], their_depths[p], weights[p]
        for i in range(start, start + lead.shape[2]):
            checkpoint()
            row, less, equal, compared = lead[p, 0, i - start], 0, 0, 0
            for j in range(len(row)):
                less += row[j] > _CLEAR
                compared += abs(row[j]) > _CLEAR
            for j in range(len(row) if compared < len(row) else 0):
                if abs(row[j]) <= _CLEAR:
                    ahead = _lead(ours, theirs, ours, theirs, part, i, j)
                    if ahead == 0:
                        ahead = -_lead(far[p], their_far[p], ours, theirs, part, i, j)
                    less += ahead > 0
                    equal += ahead == 0
                    compared += ahead == ahead
            counts[0, p, i], counts[1, p, i], counts[2, p, i] = less, equal, compared


@inner
def _lead(
    values: np.ndarray,
    their_values: np.ndarray,
    depths: np.ndarray,
    their_depths: np.ndarray,
    weights: np.ndarray,
    i: int,
    j: int,
) -> float:
    """Our curve i's least mean less their curve j's, where both have depths.

    Rounding gives 0, and no such point NaN.
    """
    first = second = 0.0
    met = False
    for c in range(values.shape[1]):
        least, their_least, overlap = np.inf, np.inf, 0.0
        for f in range(len(values)):
            ours = theirs = overlap = 0.0
            for t in range(values.shape[2]):
                if depths[0, c, t, i] == depths[0, c, t, i] and their_depths[0, c, t, j] >= 0:
                    ours += weights[c, t] * values[f, c, t, i]
                    theirs += weights[c, t] * their_values[f, c, t, j]
                    overlap += weights[c, t]
            least, their_least = min(least, ours), min(their_least, theirs)
        if overlap > 0:
            first, second, met = first + least / overlap, second + their_least / overlap, True
    if not met:
        return np.nan
    return first - second if abs(first - second) > 1e-12 * (first + second) else 0.0
