"""Where the mean of a curve stands among the means of a baseline on the same points."""

from typing import Any

import numpy as np

from ..._compile.interrupt import checkpoint
from ..._compile.jit import inner, summing
from .skewed_fit import keep_nearest, line, stand

#: The least value is a floor, as no rain is, if this share of all values lies on it.
_ON_FLOOR = 0.05
#: So many curves try out the gaps of another.
_TRIALS = 32


def standings(
    curves: np.ndarray,
    baseline: np.ndarray,
    weights: np.ndarray,
    own: np.ndarray,
    when: np.ndarray,
    times: np.ndarray,
    trend: bool,
) -> np.ndarray:
    """(7, problem, curve): the anomaly, the size of the baseline, how many of its means are
    counted below and above, and among the others the z-score, leverage and degrees of freedom.

    ``own`` is each curve's row in the baseline, or -1. Without a fit, the z-score is NaN.
    """
    out = np.full((7, *curves.shape[:2]), np.nan)
    # Curves with the same gaps share the baseline's means, so they take their turns together.
    turns = np.vecdot(curves == curves, np.sin(np.arange(1.0, curves.shape[2] + 1) ** 2)).argsort()
    _standings(curves, baseline, weights, own, when, times, times.argsort(), trend, turns, out)
    return out


@summing
def _standings(
    curves: np.ndarray,
    baseline: np.ndarray,
    weights: np.ndarray,
    own: np.ndarray,
    when: np.ndarray,
    times: np.ndarray,
    order: np.ndarray,
    trend: bool,
    turns: np.ndarray,
    out: np.ndarray,
) -> None:
    """Loops stand in for numpy's expressions, each of which takes up to seconds to compile."""
    problems, n, points = baseline.shape
    departures, seen = np.empty((n, points)), np.empty((n, points))
    means, precision, shifted, trusted = np.empty(n), np.empty(n), np.empty(n), np.empty(n)
    window, usable, height = np.empty(points), np.empty(points), np.empty(points)
    for p in range(problems):
        normal, m, squares, cubes = _centre(baseline[p], departures, seen)
        for t in range(points):
            usable[t], window[t] = weights[p, t] if m[t] >= 2 else 0.0, -1.0
        floor, level = _floor(baseline[p], usable), 0.0
        for t in range(points):
            height[t] = normal[t] - floor if floor == floor else 1.0
        penalty = _gap_penalties(departures, seen, usable)

        for i in turns[p]:
            checkpoint()
            changed, total, anomaly = 0, 0.0, 0.0
            for t in range(points):
                value = curves[p, i, t]
                weight = usable[t] if value == value else 0.0
                changed += weight != window[t]
                window[t] = weight
                total += weight
                anomaly += weight * (value - normal[t]) if weight > 0 else 0.0
            if total == 0:
                continue
            if changed:
                level = _means(departures, seen, window, height, penalty, means, precision)
            anomaly /= total
            shift = level if floor == floor else 0.0

            for j in range(n):
                shifted[j], trusted[j] = means[j] + shift, precision[j]
            out[0, p, i] = anomaly
            if trend:
                keep_nearest(trusted, times[p], order[p], when[p, i])
                out[0, p, i] -= line(means, trusted, times[p], when[p, i], trend)[0]
            if own[p, i] >= 0:
                trusted[own[p, i]] = 0
            bend, variance = _bend(departures, seen, own[p, i], m, squares, cubes, window)
            found = stand(
                anomaly + shift, shifted, trusted, times[p], when[p, i], trend,
                floor == floor, bend, variance, 1e-11 * _size(normal, window) / total,
            )  # fmt: skip
            for k in range(len(found)):
                out[1 + k, p, i] = found[k]


@inner
def _centre(baseline: np.ndarray, departures: np.ndarray, seen: np.ndarray) -> Any:
    """Fill in the departures, 0 in gaps. Give each point's mean, count and sums of powers."""
    n, points = baseline.shape
    normal, m, squares, cubes = (
        np.zeros(points),
        np.zeros(points),
        np.zeros(points),
        np.zeros(points),
    )
    for j in range(n):
        for t in range(points):
            value = baseline[j, t]
            seen[j, t] = value == value
            normal[t] += value if value == value else 0.0
            m[t] += value == value
    for t in range(points):
        normal[t] /= max(m[t], 1.0)
    for j in range(n):
        for t in range(points):
            value = baseline[j, t]
            d = value - normal[t] if value == value else 0.0
            departures[j, t] = d
            squares[t] += d * d
            cubes[t] += d * d * d
    return normal, m, squares, cubes


@inner
def _floor(baseline: np.ndarray, usable: np.ndarray) -> float:
    """The least value if it is a floor, and otherwise NaN."""
    n, points = baseline.shape
    lows, least = np.empty(points), np.inf
    for t in range(points):
        lows[t] = np.inf
    for j in range(n):
        for t in range(points):
            lows[t] = baseline[j, t] if baseline[j, t] < lows[t] else lows[t]
    for t in range(points):
        least = min(least, lows[t]) if usable[t] > 0 else least
    on, values = 0, 0
    for j in range(n):
        for t in range(points):
            on += (baseline[j, t] == least) & (usable[t] > 0)
            values += (baseline[j, t] == baseline[j, t]) & (usable[t] > 0)
    return least if on >= max(_ON_FLOOR * values, 4) else np.nan


@inner
def _size(values: np.ndarray, weights: np.ndarray) -> float:
    total = 0.0
    for t in range(len(values)):
        total += abs(values[t]) * weights[t]
    return total


@inner
def _sums(departures: np.ndarray, seen: np.ndarray, weights: np.ndarray) -> tuple[float, float]:
    total, weight = 0.0, 0.0
    for t in range(len(weights)):
        total += weights[t] * departures[t]
        weight += weights[t] * seen[t]
    return total, weight


@inner
def _gap_penalties(departures: np.ndarray, seen: np.ndarray, usable: np.ndarray) -> np.ndarray:
    """The variance that each curve's gaps add to a mean, as a share of what they add to noise's.

    A missing season costs it all, and scattered days of a smooth curve hardly any.
    """
    n, points = seen.shape
    means, have, out, left = np.empty(n), np.empty(n), np.empty(n), np.empty(points)
    whole, most, fit, count, trials = 0.0, 0.0, 0, 0, np.empty(n, np.int64)
    for t in range(points):
        whole += usable[t]
    for j in range(n):
        total, have[j] = _sums(departures[j], seen[j], usable)
        means[j], most = total / have[j] if have[j] > 0 else 0.0, max(most, have[j])
    for j in range(n):
        trials[fit] = j
        fit += have[j] > 0.5 * most
    for k in range(0, fit, fit // _TRIALS + 1):
        trials[count], count = trials[k], count + 1
    for j in range(n):
        out[j] = 0.5
        if not 0 < have[j] < 0.9 * whole:
            continue
        checkpoint()
        for t in range(points):
            left[t] = usable[t] * seen[j, t]
        added, as_noise, variance = 0.0, 0.0, 0.0
        for k in trials[:count]:
            total, weight = _sums(departures[k], seen[k], left)
            variance += means[k] ** 2 / count
            if weight > 0.2 * have[k]:
                added += (total / weight - means[k]) ** 2
                as_noise += have[k] / weight - 1
        out[j] = min(added / (as_noise * variance), 1.0) if as_noise * variance > 0 else 1.0
    return out


@inner
def _means(
    departures: np.ndarray,
    seen: np.ndarray,
    window: np.ndarray,
    height: np.ndarray,
    penalty: np.ndarray,
    means: np.ndarray,
    precision: np.ndarray,
) -> float:
    """Fill in the baseline's mean departures and their precisions. Give the mean height.

    Over a floor, gaps are made up for in proportion to the normal's height.
    """
    n, scaled, whole, total, shares, having = len(seen), np.empty(len(window)), 0.0, 0.0, 0.0, 0
    for t in range(len(window)):
        scaled[t] = window[t] * height[t]
        whole, total = whole + scaled[t], total + window[t]
    for j in range(n):
        departure, weight, part = 0.0, 0.0, 0.0
        for t in range(len(window)):
            departure += window[t] * departures[j, t]
            weight += window[t] * seen[j, t]
            part += scaled[t] * seen[j, t]
        means[j] = departure / part * whole / total if part > 0 else 0.0
        precision[j] = part / whole if whole > 0 else weight / total
        shares += precision[j]
        having += precision[j] > 0
    for j in range(n):
        share = precision[j]
        enough = share > 0 and share > 0.4999 * shares / having
        precision[j] = 1 / (1 + penalty[j] * (1 / share - 1)) if enough else 0.0
    return whole / total


@inner
def _bend(
    departures: np.ndarray,
    seen: np.ndarray,
    own: int,
    m: np.ndarray,
    squares: np.ndarray,
    cubes: np.ndarray,
    window: np.ndarray,
) -> tuple[float, float]:
    """The bend and the variance of the single values, without those of the row ``own``."""
    second, third, count = 0.0, 0.0, 0.0
    row, out = max(own, 0), 1.0 * (own >= 0)
    for t in range(len(window)):
        d, k = out * departures[row, t], max(m[t] - out * seen[row, t], 1.0)
        left, moved = squares[t] - d * d, d / k
        second += window[t] * (left - d * moved)
        third += window[t] * (cubes[t] - d * d * d + 3 * moved * left - 2 * d * moved * moved)
        count += window[t] * k
    return (third / second * count / second if second > 0 else 0.0), second / count
