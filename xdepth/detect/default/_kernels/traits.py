"""The traits of a curve that the default detector judges, and the pointwise moments behind them.

A curve is read as several *series*: its values, and its differences over each of ``offsets``
places of the flattened grid. The offsets come in four equal groups: short and long first
differences, then short and long second differences.
Values are (problem, row, point). They are first centred on ``centre`` and divided by ``unit``.
"""

import numpy as np

from ...._compile.jit import inner, kernel, summing

MAGNITUDE, AMPLITUDE, SPREAD, LOCAL, SWING, NOISE, SPIKE, STUCK, PEAK, JITTER, BEND = range(11)
TRAITS = 11
#: Further columns: the weight that the traits rest on, how a curve's parts disagree on the first
#: two traits, and what helps to name an anomaly.
SEEN, SEEN_AMPLITUDE, SEEN_SWING, SEEN_NOISE, SEEN_JITTER, SEEN_BEND = range(11, 17)
UNSTEADY, UNSTEADY_AMPLITUDE, SHIFTED, SCALED, RETURNS, PEAKED, POINTS = range(17, 24)
COLUMNS = 24
_SIZES, _SEEN = (NOISE, SWING, JITTER, BEND), (SEEN_NOISE, SEEN_SWING, SEEN_JITTER, SEEN_BEND)

#: A pointwise variance borrows this many degrees of freedom from its neighbours.
BORROWED = 10.0
#: Keeps the logarithm of a mean square, which is near 1, from having a long lower tail.
_PAD = 0.05
_HUGE = 1e60


@inner
def _residuals(curve: np.ndarray, centre: np.ndarray, unit: float, out: np.ndarray) -> None:
    for t in range(curve.size):
        r = (curve[t] - centre[t]) / unit
        r = _HUGE if r > _HUGE else r
        out[t] = -_HUGE if r < -_HUGE else r


@inner
def _series(r: np.ndarray, offsets: np.ndarray, k: int, out: np.ndarray) -> None:
    ahead = r[offsets[k] :]
    if 2 * k < offsets.size:
        for t in range(ahead.size):
            out[t] = ahead[t] - r[t]
    else:
        middle, ahead = ahead, ahead[offsets[k] :]
        for t in range(ahead.size):
            out[t] = ahead[t] - 2 * middle[t] + r[t]
    out[ahead.size :] = np.nan


@kernel
def distances(
    values: np.ndarray, centre: np.ndarray, scale: np.ndarray, weights: np.ndarray, out: np.ndarray
) -> None:
    """Each curve's mean squared standardised residual, that of its successive differences, and
    the most times in a row that a value repeats."""
    for p in range(values.shape[0]):
        for i in range(values.shape[1]):
            level = change = total = run = longest = 0.0
            last = before = np.nan
            for t in range(values.shape[2]):
                z = (values[p, i, t] - centre[p, t]) / scale[p, t]
                w = weights[p, t]
                if z == z and w > 0:
                    z = min(max(z, -_HUGE), _HUGE)
                    level += w * z * z
                    change += w * (z - last) ** 2 if last == last else 0.0
                    total += w
                    run = run + 1 if values[p, i, t] == before else 0.0
                    last, before, longest = z, values[p, i, t], max(longest, run)
            out[p, i, 0], out[p, i, 1] = level / total, change / total
            out[p, i, 2] = longest if total else np.nan


@kernel
def moments(
    values: np.ndarray,
    centre: np.ndarray,
    unit: np.ndarray,
    member: np.ndarray,
    offsets: np.ndarray,
    out: np.ndarray,
) -> None:
    """Add the members' counts, sums and sums of squares to ``out`` (problem, series, 3, point)."""
    r, step = np.empty(values.shape[2]), np.empty(values.shape[2])
    for p in range(values.shape[0]):
        for i in range(values.shape[1]):
            if not member[p, i]:
                continue
            _residuals(values[p, i], centre[p], unit[p], r)
            for k in range(offsets.size + 1):
                if k:
                    _series(r, offsets, k - 1, step)
                series = step if k else r
                count, total, squares = out[p, k, 0], out[p, k, 1], out[p, k, 2]
                for t in range(r.size):
                    count[t] += series[t] == series[t]
                for t in range(r.size):
                    x = series[t]
                    x = x if x == x else 0.0
                    total[t] += x
                    squares[t] += x * x


@inner
def _standardise(series: np.ndarray, model: np.ndarray, own: float, work: np.ndarray) -> None:
    """Fill ``work`` with z-scores, weights and inverse scales. Weights of 0 have z-scores of 0.

    ``own`` is 1 for a curve that is part of the model, whose contribution is then taken out.
    A loop over all the arrays at once would not be vectorised.
    """
    count, mean, squares, weight = model[0], model[1], model[2], model[3]
    z, w, inverse = work[0], work[1], work[2]
    for t in range(series.size):
        z[t] = (series[t] - mean[t]) * count[t] / (count[t] - own)
    for t in range(series.size):
        m, total = count[t] - own, squares[t]
        rest = total * count[t] - own * z[t] * z[t] * m
        rest = rest if rest > 1e-9 * total * count[t] else 1e-9 * total * count[t]
        inverse[t] = np.sqrt((m - 1 + BORROWED) * m * count[t] / (rest * (m + 1)))
    for t in range(series.size):
        m, share = count[t] - own, weight[t]
        w[t] = share * m if (z[t] == z[t]) & (m >= 2) else 0.0
    for t in range(series.size):
        score = z[t] * inverse[t]
        z[t] = score if w[t] > 0 else 0.0


@inner
def _extremes(
    z: np.ndarray, count: np.ndarray, own: float, spare: np.ndarray
) -> tuple[float, float]:
    """The highest and lowest z-score, each trusted less where few other curves are observed."""
    for t in range(z.size):
        m = count[t] - own
        spare[t] = z[t] * m / (abs(m) + 1)
    high = low = 0.0
    for x in spare:
        high, low = x if x > high else high, x if x < low else low
    return high, low


@inner
def _levels(
    r: np.ndarray,
    pattern: np.ndarray,
    work: np.ndarray,
    peak: float,
    blocks: np.ndarray,
    sizes: np.ndarray,
    sums: np.ndarray,
    out: np.ndarray,
) -> None:
    """The traits of the values: their mean, their slope against the centre, and their spread."""
    sums[:] = 0.0
    points, t = 0, np.uint64(0)
    while t < r.size:  # A run of points in one block at a time, so that the sums stay in registers.
        block = blocks[t]
        total = sz = zz = su = uu = uz = 0.0
        while t < r.size and blocks[t] == block:
            z, w = work[0, t], work[1, t]
            u = (pattern[t] + r[t]) * work[2, t] - z  # The centre of the other curves.
            u = u if w > 0 else 0.0
            total, sz, zz = total + w, sz + w * z, zz + w * z * z
            su, uu, uz = su + w * u, uu + w * u * u, uz + w * u * z
            points, t = points + (w > 0), t + np.uint64(1)
        for k, part in enumerate((total, sz, zz, su, uu, uz)):
            sums[block, k] += part
    total = sz = zz = su = uu = uz = 0.0
    for b in range(len(sums)):
        total, sz, zz = total + sums[b, 0], sz + sums[b, 1], zz + sums[b, 2]
        su, uu, uz = su + sums[b, 3], uu + sums[b, 4], uz + sums[b, 5]
    if total == 0:
        return
    mean, level = sz / total, su / total
    variance = max(zz / total - mean * mean, 0.0)
    lever = uu - su * level
    slope = (uz - su * mean) / lever if lever > 1e-9 * (uu + total) else np.nan
    out[MAGNITUDE], out[SEEN] = mean, total
    out[AMPLITUDE], out[SEEN_AMPLITUDE] = slope, lever
    out[SPREAD] = np.log(variance + _PAD)
    out[PEAK] = np.log(peak + 1)
    out[PEAKED], out[POINTS] = peak * peak * total / zz, points
    out[SHIFTED] = mean * mean * total / zz
    out[SCALED] = slope * slope * lever / (variance * total)

    local = 0.0
    for b in range(len(sums)):
        if sums[b, 0] > 0:
            local = max(local, (sums[b, 1] / sums[b, 0] - mean) ** 2 * sums[b, 0] / sizes[b])
    out[LOCAL] = np.log(local + _PAD)

    apart = apart_slope = parts = 0.0
    quarter = len(sums) // 4
    for q in range(4):
        w = dz = du = dzu = 0.0
        for b in range(q * quarter, (q + 1) * quarter):
            w += sums[b, 0]
            dz += sums[b, 1] - mean * sums[b, 0]
            du += sums[b, 4] - 2 * level * sums[b, 3] + level * level * sums[b, 0]
            dzu += sums[b, 5] - level * sums[b, 1] - mean * (sums[b, 3] - level * sums[b, 0])
        if w > 0:
            parts += 1
            apart += dz * dz / w
            apart_slope += (dzu - slope * du) ** 2 / du if du > 1e-9 * lever else 0.0
    if parts > 1:
        out[UNSTEADY], out[UNSTEADY_AMPLITUDE] = apart / (parts - 1), apart_slope / (parts - 1)


@inner
def _longest_repeat(curve: np.ndarray, offset: int, w: np.ndarray, runs: np.ndarray) -> float:
    """The most judged increments in a row that are exactly zero."""
    ahead, ties = curve[offset:], 0
    for t in range(ahead.size):
        ties += ahead[t] == curve[t]
    longest = 0.0
    for t in range(ahead.size if ties else 0):
        before = runs[np.uint64(t - offset)] if t >= offset else 0.0
        runs[t] = (before + 1) * ((ahead[t] == curve[t]) & (w[t] > 0))
        longest = max(longest, runs[t])
    return longest


@summing
def describe(
    values: np.ndarray,
    centre: np.ndarray,
    unit: np.ndarray,
    member: np.ndarray,
    offsets: np.ndarray,
    model: np.ndarray,
    pattern: np.ndarray,
    blocks: np.ndarray,
    sizes: np.ndarray,
    out: np.ndarray,
) -> None:
    """Fill ``out`` (problem, row, column), which starts as NaN.

    ``model`` (problem, series, 4, point) has the members' count, mean, sum of squared deviations
    and the grid's weights. ``pattern`` is ``centre`` less its level, in units. ``blocks`` numbers
    the patches of the grid, and ``sizes`` (problem, block) is the weight of each.
    """
    points = values.shape[2]
    r, step, work = np.empty(points), np.empty(points), np.empty((3, points))
    sums, totals = np.empty((sizes.shape[1], 6)), np.empty((4, 2))
    for p in range(values.shape[0]):
        for i in range(values.shape[1]):
            row, own = out[p, i], 1.0 * member[p, i]
            _residuals(values[p, i], centre[p], unit[p], r)
            _standardise(r, model[p, 0], own, work)
            high, low = _extremes(work[0], model[p, 0, 0], own, step)
            _levels(r, pattern[p], work, max(high, -low), blocks, sizes[p], sums, row)

            totals[:] = 0.0
            peak = run = 0.0
            for k in range(offsets.size):
                _series(r, offsets, k, step)
                _standardise(step, model[p, k + 1], own, work)
                group = 4 * k // offsets.size
                total = weight = 0.0
                for t in range(points):
                    # Short differences are not squared, because a spike has a trait of its own.
                    z, w = abs(work[0, t]), work[1, t]
                    total, weight = total + w * z * (z if group % 2 else 1.0), weight + w
                totals[group, 0] += total
                totals[group, 1] += weight
                if group:
                    continue
                high, low = _extremes(work[0], model[p, k + 1, 0], own, step)
                if max(high, -low) > peak:
                    peak = max(high, -low)
                    row[RETURNS] = min(high, -low) / peak
                run = max(run, _longest_repeat(values[p, i], offsets[k], work[1], step))

            for group in range(4):
                size = totals[group, 0] / totals[group, 1]
                size = size if group % 2 else np.pi / 2 * size * size
                row[_SIZES[group]], row[_SEEN[group]] = np.log(size + _PAD), totals[group, 1]
                if group == 0 and size == size:
                    row[SPIKE] = np.log(peak * peak / (size + 3 * _PAD) + 1)
                    row[STUCK] = np.log(run + 3)


@kernel
def fingerprints(bits: np.ndarray, out: np.ndarray) -> None:
    """A 64-bit hash of each curve, from the bits of its clean values."""
    for p in range(bits.shape[0]):
        for i in range(bits.shape[1]):
            h = np.uint64(0)
            for t in range(bits.shape[2]):
                h = (h ^ (h >> np.uint64(29)) ^ bits[p, i, t]) * np.uint64(0x9E3779B97F4A7C15)
            out[p, i] = h
