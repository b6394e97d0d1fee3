"""Find the step to which values were rounded, and round others to it.

Arrays are (problem, curve, point). A step of 0 stands for values that show no rounding.
"""

import numpy as np

from ..._compile.interrupt import checkpoint
from ..._compile.jit import inner, kernel

#: The changes of value that it takes to believe a step, and about the most that are looked at.
EVIDENCE, _GLANCE = 8, 32
#: A step is coarser than another from this ratio on. Closer ones would round unevenly.
COARSER = 1.9
#: A step of more mean deviations than this is the shape of a curve, not its storage.
_WIDEST = 4.0


@kernel
def spreads(values: np.ndarray) -> np.ndarray:
    """Each problem's mean absolute deviation from the mean curve, at some of its points."""
    found = np.zeros(len(values))
    for p in range(len(values)):
        count = 0
        for t in _some_points(values[p]):
            total, m = 0.0, 0
            for x in values[p, :, t]:
                if np.isfinite(x):
                    total, m = total + x, m + 1
            for x in values[p, :, t]:
                if np.isfinite(x):
                    found[p] += abs(x - total / m)
            count += m
        found[p] /= max(count, 1)
    return found


@kernel
def own_steps(values: np.ndarray, spread: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each curve's step, NaN if it has too few changes to tell, and one of its values."""
    problems, n, points = values.shape
    steps, anchors = np.empty((problems, n)), np.full((problems, n), np.nan)
    changes = np.empty(points)
    for p, i in np.ndindex(problems, n):
        checkpoint()
        for stride in (max(points // _GLANCE, 1), 1):
            count, last, top = 0, np.nan, 0.0
            for x in values[p, i, ::stride]:
                if np.isfinite(x):
                    changes[count] = abs(x - last)
                    count += changes[count] > 0
                    last, top = x, max(top, abs(x))
            if count >= 2 * EVIDENCE:
                break
        anchors[p, i] = last
        steps[p, i] = _step(changes[:count], top, spread[p]) if count >= EVIDENCE else np.nan
    return steps, anchors


@kernel
def common_steps(
    values: np.ndarray, spread: np.ndarray, own: np.ndarray, anchors: np.ndarray, evidence: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each problem's step, at each point a value on its scale, and the number of curves on it.

    It is the coarsest step that a tenth of the curves have of their own, or else the one between
    all values at a point, which short curves and anomalies from a mean curve still show.
    """
    problems, n, points = values.shape
    steps, origins = np.zeros(problems), np.full((problems, points), np.nan)
    support = np.zeros(problems)
    changes = np.empty(n * min(points, 2 * _GLANCE))
    for p in range(problems):
        count, top = 0, 0.0
        for t in _some_points(values[p]):
            last = np.nan
            for x in values[p, :, t]:
                if np.isfinite(x):
                    changes[count] = abs(x - last)
                    count += changes[count] > 0
                    last, top = x, max(top, abs(x))
        if count >= evidence:
            steps[p] = _step(changes[:count], top, spread[p])
        support[p] = np.isfinite(anchors[p]).sum()
        tenth, step = max(np.ceil(support[p] / 10), 2), np.inf
        candidates = np.flatnonzero(own[p] > COARSER * steps[p])
        ordered = np.sort(own[p][candidates])[::-1]
        for k in range(len(ordered) - int(tenth) + 1):
            if ordered[k] > 0.999 * step or ordered[k + int(tenth) - 1] < 0.999 * ordered[k]:
                continue
            step = ordered[k]
            anchor, curves = _commonest(anchors[p], own[p], step)
            if curves >= tenth:
                steps[p], origins[p], support[p] = step, anchor, curves
                break
        if steps[p] and np.isnan(origins[p, 0]):
            for t in range(points):
                for x in values[p, :, t]:
                    if np.isfinite(x):
                        origins[p, t] = x
                        break
    return steps, origins, support


@kernel
def habits(values: np.ndarray, steps: np.ndarray, origins: np.ndarray) -> np.ndarray:
    """Where the curves on each scale have sent their halves: 1 to even, -1 to odd, 0 to either.

    Tenths that are rounded to even favour those steps, and so tie more often than plain values do.
    """
    found = np.zeros(len(values), np.int64)
    for p in np.flatnonzero(steps > 0):
        offset, inverse, lead, count = _offsets(origins[p], steps[p]), 1 / steps[p], 0.0, 0
        for row in values[p]:
            checkpoint()
            odd, seen, off = 0.0, 0, False
            for t in range(len(row)):
                at = row[t] * inverse - offset[t]
                if np.isfinite(at):
                    whole = np.rint(at)
                    odd += whole - 2 * np.floor(whole / 2)
                    seen, off = seen + 1, abs(at - whole) > 0.01
                    if off:
                        break
            if not off:
                lead, count = lead + seen - 2 * odd, count + seen
            if count > 20_000:
                break
        found[p] = np.sign(lead) if abs(lead) > max(0.05 * count, 2 * np.sqrt(count)) else 0
    return found


@kernel
def snap(
    values: np.ndarray, steps: np.ndarray, origins: np.ndarray, habit: np.ndarray, finer: np.ndarray
) -> None:
    """Round the ``finer`` curves in place. The others only lose their noise.

    Without a habit, a curve's own values decide whether its halves go to even or to odd steps.
    """
    for p in np.flatnonzero(steps > 0):
        step, offset = steps[p], _offsets(origins[p], steps[p])
        inverse, digits = 1 / step, 10.0 ** (9 - np.floor(np.log10(step)))
        for i in range(values.shape[1]):
            checkpoint()
            row, reach = values[p, i], 1.0 if finer[p, i] else 0.01
            shift = 1.0 * (habit[p] < 0)
            if finer[p, i] and not habit[p]:
                for t in range(len(row)):
                    at = np.floor(row[t] * inverse - offset[t] + 0.237)
                    shift += at if np.isfinite(at) else 0.0
                shift %= 2
            for t in range(len(row)):
                at = row[t] * inverse - offset[t]
                whole = np.rint(np.rint(at * 1024) * (1 / 1024) + shift) - shift
                tidy = np.rint((whole + offset[t]) * step * digits) / digits
                row[t] = tidy if abs(at - whole) < reach else row[t]


@kernel
def narrow(values: np.ndarray, problems: np.ndarray) -> None:
    """Round these problems to float32, in place."""
    for p in np.flatnonzero(problems):
        flat = values[p].reshape(-1)
        for i in range(len(flat)):
            flat[i] = np.float32(flat[i])


@kernel
def whole_numbers(values: np.ndarray, spread: np.ndarray, steps: np.ndarray) -> None:
    """Give the step 1 to curves that are too short to show a step, but hold whole numbers."""
    for p, i in np.ndindex(steps.shape):
        if np.isnan(steps[p, i]) and _WIDEST * spread[p] >= 1:
            row = values[p, i][np.isfinite(values[p, i])]
            if (row == np.rint(row)).all() and (row[1:] != row[:-1]).sum() >= 3:
                steps[p, i] = 1


@inner
def _offsets(origins: np.ndarray, step: float) -> np.ndarray:
    """How far each point's scale is from the multiples of the step, in steps."""
    shares = origins / step
    shares -= np.floor(shares + 0.48)
    near = np.rint(shares * 20) / 20
    return np.where(np.abs(shares - near) < 2e-3, near, shares)


@inner
def _some_points(values: np.ndarray) -> np.ndarray:
    seen = np.zeros(values.shape[1], np.bool_)
    for t in range(len(seen)):
        for x in values[:, t]:
            if x == x:
                seen[t] = True
                break
    points = np.flatnonzero(seen)
    return points[:: max(len(points) // (_GLANCE // 2), 1)]


@inner
def _commonest(anchors: np.ndarray, own: np.ndarray, step: float) -> tuple[float, int]:
    """A value on the scale that most curves with this step share, and how many do.

    Homogenised records keep their step, but each stretch of them has its own offset.
    """
    counts, values = np.zeros(100, np.int64), np.zeros(100)
    for i in range(len(own)):
        if abs(own[i] - step) <= 1e-3 * step:
            place = int(np.floor(anchors[i] / step * 100 + 0.37) % 100)
            counts[place], values[place] = counts[place] + 1, anchors[i]
    best = 0
    for place in range(100):
        best = place if counts[place] > counts[best] else best
    return values[best], counts[best]


@inner
def _step(changes: np.ndarray, top: float, spread: float) -> float:
    """The changes' common divisor, as float64 would keep it, or else as float32 would."""
    step = _divisor(changes, 1e-12 * max(top, spread))
    if step < 1e-4 * spread:
        step = _divisor(changes, max(2e-5 * spread, min(1.2e-7 * top, 1e-3 * spread)))
    if not max(1e-4 * spread, 1e-290) <= step <= _WIDEST * spread:
        return 0.0
    digits = 10.0 ** (1 - np.floor(np.log10(step)))
    short = np.rint(step * digits) / digits
    return short if abs(short - step) < 1e-4 * step else step


@inner
def _divisor(changes: np.ndarray, noise: float) -> float:
    """Euclid's algorithm on numbers that are each off by up to ``noise``; 0 if that hides it."""
    step, error = 0.0, noise
    for change in changes:
        if change <= noise:
            continue
        if not step:
            step = change
        a, slack, before = change, noise, step
        while True:
            k = np.rint(a / step)
            rest, doubt = abs(a - k * step), slack + k * error
            if 4 * doubt > step:
                return 0.0
            if rest <= doubt:
                break
            a, slack, step, error = step, error, rest, doubt
        k = np.rint(change / step)
        if noise < k * error or (step != before and k > 0):
            step, error = change / k, noise / k
    return step
