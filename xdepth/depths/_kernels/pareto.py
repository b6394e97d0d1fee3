"""A generalised Pareto tail, fitted to the largest values of a sorted sample.

Beyond its origin the tail falls as ``(1 + θ d) ** (-1 / γ)``. That is Hill's model about the centre
``origin - 1 / θ``, which is fitted too, so that no shift changes it. The estimate is that of Zhang
and Stephens (2009). scipy's fit takes milliseconds, and a depth needs thousands of them.
"""

import numpy as np

from ..._compile.interrupt import checkpoint
from ..._compile.jit import inner

#: The most values of θ whose likelihood is weighed.
_GRID = 100
#: How many of its standard errors an estimate may lie from a later one on a stable stretch.
_STABLE = 2.0


@inner
def excesses(line: np.ndarray, kappa: int) -> tuple[float, np.ndarray]:
    """The tail's origin, and how far beyond it the κ largest of the ascending values lie.

    Values tied with the threshold are left out. They were rounded, so the tail starts halfway to
    the next value. A heap of ties just above the threshold, as whole degrees make among tenths,
    would pass for a heavy tail, and becomes the threshold.
    """
    at = line.size - 1 - kappa
    origin, run = line[at], 0
    slack = 1e-9 * abs(origin - line[line.size // 2])
    scale = (line[line.size - 1 - kappa // 10] - origin) / np.log(10)  # Of an exponential tail.
    for j in range(at + 1, line.size - 1):
        run = run + 1 if line[j] - line[j - 1] <= slack else 1
        if line[j] - origin > scale / 2:
            break
        if run >= 3 and 2.5 * kappa * (line[j] - origin) < run * scale:
            at = j
    origin, first = line[at], at + 1
    while first < line.size and line[first] - origin <= slack:
        first += 1
    if first < line.size and (first > at + 1 or (at > 0 and origin - line[at - 1] <= slack)):
        half = (line[first] - origin) / 2
        return origin + half, line[first:] - line[first] + half
    return origin, line[first:] - origin


@inner
def _mean_logs(over: np.ndarray, thetas: np.ndarray) -> np.ndarray:
    """The mean of ``log(1 + θ over)`` for ascending θ. Products save most of the logarithms."""
    sums, products = np.zeros(thetas.size), np.ones(thetas.size)
    for start in range(0, over.size, 4):
        a = over[start]
        b = over[start + 1] if start + 1 < over.size else 0.0
        c = over[start + 2] if start + 2 < over.size else 0.0
        d = over[start + 3] if start + 3 < over.size else 0.0
        for j in range(thetas.size):
            t = thetas[j]
            products[j] *= (1 + t * a) * (1 + t * b) * ((1 + t * c) * (1 + t * d))
        if start + 4 >= over.size or products[-1] > 1e100 or products[0] < 1e-100:
            for j in range(thetas.size):
                sums[j] += np.log(products[j]) / over.size
                products[j] = 1.0
    return sums


@inner
def fit(over: np.ndarray) -> tuple[float, float]:
    """γ and θ of ascending, positive excesses. Both are negative for a bounded tail."""
    checkpoint()
    k = over.size
    if k == 0:
        return np.nan, np.nan
    count, quartile = min(20 + int(np.sqrt(k)), _GRID), over[max((k + 2) // 4 - 1, 0)]
    thetas = np.empty(count)
    for j in range(count):
        thetas[j] = (np.sqrt(count / (count - j - 0.5)) - 1) / (3 * quartile) - 1 / over[-1]
    scores, best = _mean_logs(over, thetas), -np.inf
    for j in range(count):
        usable = 1e-9 < abs(scores[j]) < np.inf
        scores[j] = k * (np.log(thetas[j] * quartile / scores[j]) - scores[j]) if usable else -1e300
        best = max(best, scores[j])
    total = theta = 0.0
    for j in range(count):
        weight = np.exp(scores[j] - best)
        total += weight
        theta += weight * thetas[j]
    thetas[0] = theta / total
    return _mean_logs(over, thetas[:1])[0], thetas[0]


@inner
def rate(over: np.ndarray, gamma: float) -> float:
    """The θ at which the excesses have a given positive γ, by Newton's method on its logarithm."""
    theta = np.full(1, gamma / over[over.size // 2])
    for _ in range(50):
        slope = 0.0
        for x in over:
            slope += theta[0] * x / (1 + theta[0] * x)
        step = (gamma - _mean_logs(over, theta)[0]) * over.size / slope
        theta[0] *= np.exp(min(max(step, -20.0), 2.0))
        if abs(step) < 1e-6:
            break
    return theta[0]


@inner
def error(gamma: float, kappa: int) -> float:
    """The standard error of γ."""
    return (1 + max(gamma, 0.0)) / np.sqrt(kappa)


@inner
def choose(line: np.ndarray) -> int:
    """Lepski's rule: κ doubles, up to m^(2/3), while γ agrees with all its earlier estimates."""
    m = line.size
    most = max(min(m // 4, int(m ** (2 / 3) + 1e-6)), 1)
    halvings = 0
    while most >> (halvings + 1) >= max(np.sqrt(m) / 2, 10):
        halvings += 1
    low, high, kappa = -np.inf, np.inf, most
    for shift in range(halvings, -1, -1):
        over = excesses(line, most >> shift)[1]
        steps = 0
        for j in range(1, over.size):
            steps += over[j] > over[j - 1]
        if steps >= 5:  # A few rounded values say nothing about γ.
            gamma = fit(over)[0]
            if not low <= gamma <= high:
                break
            margin = _STABLE * error(gamma, over.size)
            low, high = max(low, gamma - margin), min(high, gamma + margin)
        kappa = most >> shift
    return kappa
