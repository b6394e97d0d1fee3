"""The place of one mean among those of a baseline, under a skewed distribution.

The means are made symmetric by a power transform and then taken for Gaussian. Thirty means say
little about their own skewness, so the power comes from that of all the single values: averaging
leaves the third cumulant over the squared variance, called ``bend`` here, about as it is.
"""

from typing import Any

import numpy as np

from ..._compile.jit import inner

#: A trend is the line through the curves of so many times, the nearest.
_NEAREST = 50
#: The error of the power that single values suggest, where spells and their strengths go together.
_DOUBT = 0.15


@inner
def keep_nearest(precision: np.ndarray, times: np.ndarray, order: np.ndarray, when: float) -> None:
    """Take away the precision of curves beyond the nearest other times, which ``order`` sorts."""
    others, first, last = np.empty(len(times)), 0, -1
    for j in order:
        if precision[j] > 0 and times[j] != when and (last < 0 or times[j] != others[last]):
            last += 1
            others[last] = times[j]
    if last >= _NEAREST:
        while last - first >= _NEAREST:
            early = when - others[first] > others[last] - when
            first, last = first + early, last - (not early)
        reach = 1.001 * max(when - others[first], others[last] - when)  # Years differ in length.
        for j in range(len(times)):
            precision[j] *= abs(times[j] - when) <= reach


@inner
def line(y: np.ndarray, precision: np.ndarray, times: np.ndarray, when: float, trend: bool) -> Any:
    """Weighted least squares: the value at ``when``, slope, sd, leverage and degrees of freedom."""
    total, mean, middle, free = 0.0, 0.0, 0.0, -1.0
    for j in range(len(y)):
        total += precision[j]
        mean += precision[j] * y[j]
        middle += precision[j] * (times[j] - when)
        free += precision[j] > 0
    mean, middle = mean / total, middle / total
    slope, leverage, spread, squares = 0.0, 1 / total, 0.0, 0.0
    if trend:
        for j in range(len(y)):
            spread += precision[j] * (times[j] - when - middle) ** 2
            slope += precision[j] * (times[j] - when - middle) * (y[j] - mean)
        slope, leverage, free = slope / spread, leverage + middle**2 / spread, free - 1
    value = mean - slope * middle
    for j in range(len(y)):
        squares += precision[j] * (y[j] - value - slope * (times[j] - when)) ** 2
    return value, slope, np.sqrt(squares / free), leverage, free


@inner
def _unskewed(x: float, bend: float) -> float:
    """Wilson and Hilferty's cube root on the long side, continued as Yeo and Johnson do."""
    u = bend * x / 2
    if abs(u) < 1e-7:
        return x
    root = np.exp(np.log(1 + abs(u)) / 3)
    return x / u * (3 * (root - 1) if u > 0 else 0.6 * (1 - root**5))


@inner
def _power(means: np.ndarray, precision: np.ndarray, guess: float) -> float:
    """The power that makes positive means symmetric: a guess, corrected by their own skewness."""
    guess, total, mean = min(max(guess, 0.25), 1.0), 0.0, 0.0
    roots = np.empty(len(means))
    for j in range(len(means)):
        roots[j] = means[j] ** guess if precision[j] > 0 else 0.0
        total += precision[j]
        mean += precision[j] * roots[j]
    second, third = 0.0, 0.0
    for j in range(len(means)):
        d = roots[j] * total / mean - 1
        second += precision[j] * d * d / total
        third += precision[j] * d * d * d / total
    # The skewness grows by 3 sqrt(second) / guess with the power, and has a variance of 6 / total.
    evidence = 1.5 * second * total * (_DOUBT / guess) ** 2
    step = guess * third / (3 * second**2) * evidence / (1 + evidence) if second > 0 else 0.0
    return min(max(guess - step, 0.1), 1.0)


@inner
def stand(
    x: float,
    means: np.ndarray,
    precision: np.ndarray,
    times: np.ndarray,
    when: float,
    trend: bool,
    floored: bool,
    bend: float,
    variance: float,
    noise: float,
) -> Any:
    """The size, the counts below and above, z-score, leverage and degrees of freedom.

    ``variance`` is that of single values, ``noise`` their rounding error. It changes its arrays.
    """
    n, below, above, dry = 0.0, 0.0, 0.0, 0.0
    centre, slope, sd, leverage, free = line(means, precision, times, when, trend)
    typical = line(means, precision, times, when, bool(np.bool_(0)))[0]  # False would compile anew.
    for j in range(len(means)):
        if precision[j] > 0:
            n += 1
            below += means[j] <= x + noise
            above += means[j] >= x - noise
            if floored and means[j] <= noise:
                dry += 1
                precision[j] = 0
    if not (free >= 2 and np.isfinite(leverage) and np.isfinite(when)):
        return np.nan, np.nan, np.nan, np.nan, np.nan, np.nan
    if sd <= noise or (dry > 0 and (x <= noise or n - dry < 4)):
        if trend and not dry:  # The baseline lies on its line.
            below, above = n * (x >= centre - noise), n * (x <= centre + noise)
        return n, below, above, np.nan, np.nan, np.nan

    if floored:
        if not dry and abs(x) <= noise:
            # No curve was dry, but one may be: as often as a Poisson sum of exponentials is 0.
            dry = min(n * np.exp(-2 * (typical / sd) ** 2), 0.5)
        power = _power(means, precision, 1 - bend * typical / 3)
        y = np.sign(x) * abs(x) ** power
        for j in range(len(means)):
            means[j] = means[j] ** power if precision[j] > 0 else 0.0
    else:
        # Skewness is believed as far as it exceeds its own error, for so many independent values.
        evidence = (bend * variance / sd) ** 2 * n / 6
        bend *= evidence / (1 + evidence)
        y = _unskewed(x - centre, bend)
        for j in range(len(means)):
            residual = means[j] - centre - slope * (times[j] - when)
            means[j] = _unskewed(residual, bend) if precision[j] > 0 else 0.0
    centre, slope, sd, leverage, free = line(means, precision, times, when, trend)
    if not sd > 1e-9 * abs(centre):
        return n, below, above, np.nan, np.nan, np.nan
    return n, dry, 0.0, (y - centre) / sd, leverage, free
