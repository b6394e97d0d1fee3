"""Fences for one trait of a sample that may be skewed, heavy-tailed and contaminated.

The bulk is taken to be normal after one of a few transformations, Johnson's ``asinh(λ(z + δ)) /
λ``. Outliers on either side have a density of their own, partly very broad and partly that of the
other far values. Each transformation is fitted by EM, and their fences are averaged by posterior
weight. So a tail that thins out gradually widens the fence, and a detached group does not.
"""

import math

import numpy as np

from ...._compile.jit import inner, kernel
from ...._kernels.robust import count_observed, nearest_distance, sorted_median

#: The fewest values that are given fences.
LEAST = 5
#: λ, δ and the prior weight of each transformation. A negative λ stands for a light tail, sinh.
SHAPES = np.array(
    [
        (1e-3, 0.0, 1.0),
        (-0.5, 0.0, 0.1),
        (0.5, 0.0, 0.3),
        (1.3, 0.0, 0.1),
        *[
            (rate, side * shift, prior)
            for rate, shift, prior in (
                (0.3, 4, 0.2),
                (1, 2.5, 0.08),
                (1, 0.8, 0.03),
                (3, 1.3, 0.03),
            )
            for side in (1, -1)
        ],
    ]
)
#: Larger samples are fitted through this many of their quantiles.
_QUANTILES = 512
#: Outliers lie beyond this many standard deviations.
_EDGE = 2.5
#: The largest share of outliers on one side.
_MOST = 0.3
#: The relative bandwidth of the outliers' density, and the count that each side starts from.
_WIDTH, _PRIOR = 0.12, 0.5
#: Steps of EM.
_TURNS = 8
#: No fence is nearer than this many deviations, and no value is farther.
_NEAREST, _FAR = 2.0, 1e6
#: Values up to this many times as far as a fence draw it in; at most this share of them do.
_WINDOW, _CROWD = 1.5, 0.06
#: A fence moves in only while at most this share of the values beyond it is expected to be clean.
_MISTAKEN = 0.15
#: Beyond this many values, the expected number of false alarms stays constant.
_LARGE = 200
_ROOT_TWO_PI = math.sqrt(2 * math.pi)


@inner
def _transform(z: float, rate: float, shift: float) -> tuple[float, float]:
    """The transformed value and the derivative."""
    x = rate * (z + shift)
    if rate < 0:
        grown = math.exp(min(max(x, -100.0), 100.0))
        return 0.5 * (grown - 1 / grown) / rate, 0.5 * (grown + 1 / grown)
    root = math.sqrt(1 + x * x)
    return math.copysign(math.log(abs(x) + root), x) / rate, 1 / root


@inner
def _trimmed_normal(
    x: np.ndarray, centre: float, scale: float, least: float
) -> tuple[float, float]:
    """The normal distribution that fits the values within ``_EDGE`` deviations of itself."""
    for turn in range(7):
        # Narrow cuts come first, to shed a large group near the bulk. Each shrinks the deviation.
        edge, shrunk = (1.75, 0.8256) if turn < 3 else (_EDGE, 0.9546)
        count = total = squares = 0.0
        for value in x:
            d = value - centre
            if abs(d) <= edge * scale:
                count, total, squares = count + 1, total + d, squares + d * d
        if count < 3:
            break
        centre += total / count
        variance = max(squares - total * total / count, 0.0) / (count - 1)
        scale = max(math.sqrt(variance) / shrunk, least)
    return centre, scale


@inner
def _outlier_density(z: np.ndarray, out: np.ndarray) -> None:
    """At each sorted value beyond the edge: half a broad law, half the others on its side."""
    out[:] = 0.0
    low, high = 0, z.size
    while low < z.size and z[low] < -_EDGE:
        low += 1
    while high > 0 and z[high - 1] > _EDGE:
        high -= 1
    for start, stop in ((0, low), (high, z.size)):
        for i in range(start, stop):
            far, near = abs(z[i]) / _EDGE, 0.0
            broad = 0.5 / (_EDGE * far * math.sqrt(far))
            for j in range(start, stop):
                d = (z[i] - z[j]) / (_WIDTH * z[j])
                if j != i and abs(d) < 4:
                    near += math.exp(-0.5 * d * d) / (_WIDTH * abs(z[j]) * _ROOT_TWO_PI)
            out[i] = (2 * broad + near) / (stop - start + 1)


@inner
def _fit_shape(
    z: np.ndarray, work: np.ndarray, shape: np.ndarray, least: float, out: np.ndarray
) -> None:
    """Fill ``out`` with the log posterior, and the bulk's mean, deviation and size."""
    n = z.size
    y, slope, other, inside = work[0], work[1], work[2], work[3]
    for i in range(n):
        y[i], slope[i] = _transform(z[i], shape[0], shape[1])
        inside[i] = 0.0 if other[i] > 0 else 1.0
    least *= _transform(0.0, shape[0], shape[1])[1]
    mean = sd = count = height = low = high = 0.0
    for _ in range(_TURNS):
        count = total = squares = low = 0.0
        for i in range(n):
            count += inside[i]
            total += inside[i] * y[i]
            low += (1 - inside[i]) * (z[i] < 0)
        mean = total / count
        for i in range(n):
            squares += inside[i] * (y[i] - mean) ** 2
        sd = max(math.sqrt(squares / max(count - 1, 1.0)), least)
        low, high = (low + _PRIOR) / (n + 4), (n - count - low + _PRIOR) / (n + 4)
        height, moved = (1 - low - high) / (sd * _ROOT_TWO_PI), 0.0
        for i in range(n):
            if other[i] > 0:
                bulk = height * slope[i] * math.exp(-0.5 * ((y[i] - mean) / sd) ** 2)
                share = bulk / (bulk + other[i] * (low if z[i] < 0 else high))
                moved += abs(share - inside[i])
                inside[i] = share
        if moved == 0:
            break
    likelihood, product = math.log(shape[2]), 1.0
    for i in range(n):
        exponent = -0.5 * ((y[i] - mean) / sd) ** 2
        if other[i] > 0:
            odd = other[i] * (low if z[i] < 0 else high)
            likelihood += math.log(height * slope[i] * math.exp(exponent) + odd)
        else:
            likelihood += exponent
            product *= height * slope[i]
            if not 1e-200 < product < 1e200:  # One logarithm for many factors.
                likelihood, product = likelihood + math.log(product), 1.0
    out[0], out[1], out[2], out[3] = likelihood + math.log(product), mean, sd, count


@inner
def _normal_quantile(chance: float) -> float:
    """The point beyond which a standard normal has this small chance, by Newton's method."""
    z = math.sqrt(-2 * math.log(chance))
    for _ in range(4):
        tail = 0.5 * math.erfc(z / math.sqrt(2))
        z += math.log(tail / chance) * tail * _ROOT_TWO_PI * math.exp(0.5 * z * z)
    return z


@inner
def _reach(chance: float, side: int, shapes: np.ndarray, fits: np.ndarray) -> float:
    """How far out a new clean value has this chance: a harmonic mean over the shapes."""
    normal, inverse = _normal_quantile(chance), 0.0
    for j in range(len(shapes)):
        weight, mean, sd, count = fits[j, 0], fits[j, 1], fits[j, 2], fits[j, 3]
        df, rate = max(0.7 * count - 1, 2.0), shapes[j, 0]
        # Wallace's approximation to Student's t.
        t = math.sqrt(df * math.expm1((normal * (8 * df + 3) / (8 * df + 1)) ** 2 / df))
        y = rate * (mean + side * t * sd * math.sqrt(1 + 1 / count))
        z = (math.asinh(y) if rate < 0 else math.sinh(y)) / rate - shapes[j, 1]
        inverse += weight / max(side * z, _NEAREST)
    return 1 / inverse


@kernel
def fences(
    ordered: np.ndarray,
    floors: np.ndarray,
    chances: np.ndarray,
    choices: np.ndarray,
    out: np.ndarray,
) -> None:
    """Fill ``out`` (sample, 3) with the centre and the distances to the lower and upper fence.

    ``ordered`` (sample, value) is sorted, NaN last. A scale is at least its entry in ``floors``.
    ``chances`` (sample, 2) is the tail probability at which one value is an outlier on either
    side. As in Benjamini and Hochberg's procedure, k values near a fence need only reach k
    times that.
    """
    z, work = np.empty(_QUANTILES), np.empty((4, _QUANTILES))
    fits = np.empty((len(choices), 4))
    for c in range(len(ordered)):
        x = ordered[c]
        m = count_observed(x)
        if m < LEAST:
            continue
        n = min(m, _QUANTILES)
        for i in range(n):
            z[i] = x[int((i + 0.5) * m / n)]
        centre = sorted_median(x, m)
        # The second deviation keeps a sample with many equal values from having no scale.
        wide = nearest_distance(x, m, centre, int(0.7 * m) + 1) / 1.036
        scale = max(1.4826 * nearest_distance(x, m, centre, m // 2 + 1), 0.7 * wide, floors[c])
        least = max(0.5 * wide, floors[c])
        centre, scale = _trimmed_normal(z[:n], centre, scale, least)
        for i in range(n):
            z[i] = min(max((z[i] - centre) / scale, -_FAR), _FAR)

        _outlier_density(z[:n], work[2])
        best, total = -np.inf, 0.0
        # Values that hardly differ say nothing about their tails: take them as normal.
        shapes = choices[:1] if wide < floors[c] else choices
        for j in range(len(shapes)):
            _fit_shape(z[:n], work, shapes[j], least / scale, fits[j])
            best = max(best, fits[j, 0])
        for j in range(len(shapes)):
            fits[j, 0] = math.exp(fits[j, 0] - best)
            total += fits[j, 0]
        for j in range(len(shapes)):
            fits[j, 0] /= total
            fits[j, 3] *= m / n

        out[c, 0] = centre
        for upper in range(2):
            side, chance = 2 * upper - 1, chances[c, upper] * min(1.0, _LARGE / m)
            reach, k = np.inf, max(min(int(_MOST * m), int(_CROWD * max(m, _LARGE))), 1)
            step = min(chance, _MISTAKEN / max(m, _LARGE))
            while chance > 0:
                reach = scale * _reach(max(chance, k * step), side, shapes, fits)
                near = 0
                for i in range(m):
                    apart = side * (x[m - 1 - i if upper else i] - centre)
                    if apart <= reach or near == k:
                        break
                    near += apart <= _WINDOW * reach
                if max(near, 1) == k:
                    break
                k = max(near, 1)
            out[c, 1 + upper] = reach
