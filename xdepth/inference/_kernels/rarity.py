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


@summing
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
    problems, count, points = curves.shape
    n = baseline.shape[1]
    out = np.full((7, problems, count), np.nan)
    departures, seen = np.empty((n, points)), np.empty((n, points))
    means, precision, window = np.empty(n), np.empty(n), np.empty(points)
    marks, keys = np.sin(np.arange(1.0, points + 1) ** 2), np.empty(count)
    for p in range(problems):
        normal, m, squares, cubes = _centre(baseline[p], departures, seen)
        usable = np.where(m >= 2, weights[p], 0.0)
        floor = _floor(baseline[p], usable)
        height = np.ones(points) if np.isnan(floor) else normal - floor
        penalty = _gap_penalties(departures, seen, usable)
        for i in range(count):
            key = 0.0
            for t in range(points):
                key += marks[t] if curves[p, i, t] == curves[p, i, t] else 0.0
            keys[i] = key

        window[:], level = -1.0, 0.0
        for i in np.argsort(keys):  # Curves with the same gaps share the baseline's means.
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
            shift = 0.0 if np.isnan(floor) else level

            trusted = precision.copy()
            out[0, p, i] = anomaly
            if trend:
                keep_nearest(trusted, times[p], when[p, i])
                out[0, p, i] -= line(means, trusted, times[p], when[p, i], True)[0]
            if own[p, i] >= 0:
                trusted[own[p, i]] = 0
            bend, variance = _bend(departures, seen, own[p, i], m, squares, cubes, window)
            out[1:, p, i] = stand(
                anomaly + shift, means + shift, trusted, times[p], when[p, i], trend,
                not np.isnan(floor), bend, variance, 1e-11 * _size(normal, window) / total,
            )  # fmt: skip
    return out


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
    lows, least = np.full(points, np.inf), np.inf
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
    n = len(seen)
    means, have, out, whole = np.zeros(n), np.zeros(n), np.full(n, 0.5), usable.sum()
    for j in range(n):
        total, have[j] = _sums(departures[j], seen[j], usable)
        means[j] = total / have[j] if have[j] > 0 else 0.0
    trials = np.flatnonzero(have > 0.5 * have.max())
    trials = trials[:: len(trials) // _TRIALS + 1]
    for j in range(n):
        if not 0 < have[j] < 0.9 * whole:
            continue
        checkpoint()
        left, added, as_noise, variance = usable * seen[j], 0.0, 0.0, 0.0
        for k in trials:
            total, weight = _sums(departures[k], seen[k], left)
            variance += means[k] ** 2 / len(trials)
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
    n, scaled = len(seen), window * height
    whole, total, shares, having = scaled.sum(), window.sum(), 0.0, 0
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
