"""How far curves (problem, row, point) depart from the pointwise moments of a sample.

A curve is read as several *series*: its values, and its differences over each of ``offsets``
places of the flattened grid. The offsets come in four equal groups: short and long first
differences, then short and long second differences.

Work space comes from the caller, since allocating and viewing arrays is slow to compile.
"""

import numpy as np

from ...._compile.jit import inner, summing

#: The columns of ``summarise``: means of z-scores, sizes of the four differences, and maxima.
MEAN, SLOPE, SQUARES, NOISE, SWING, JITTER, BEND, JUMP, KINK, LONE, PEAK, BRIEF, LASTING = range(13)
#: The weight that is seen, and the sum of squares that the slope explains.
SEEN, SCALED = 13, 14
COLUMNS = 15
#: A pointwise variance borrows this many degrees of freedom from its neighbours.
BORROWED = 10.0


@inner
def _series(curve: np.ndarray, offsets: np.ndarray, k: int, out: np.ndarray) -> None:
    lag = offsets[k - 1] if k else 0
    second = 2 * k > offsets.size
    middle, last = curve[lag:], curve[2 * lag if second else lag :]
    a, b = (1.0, -2.0) if second else (-1.0 if k else 0.0, 0.0)
    for t in range(last.size):
        out[t] = a * curve[t] + b * middle[t] + last[t]
    for t in range(last.size, out.size):
        out[t] = np.nan


@summing
def moments(
    values: np.ndarray, member: np.ndarray, offsets: np.ndarray, series: np.ndarray, out: np.ndarray
) -> None:
    """Add the members' counts, sums and sums of squares to ``out`` (3, problem, series, point)."""
    for p in range(values.shape[0]):
        for i in range(values.shape[1]):
            for k in range(offsets.size + 1 if member[p, i] else 0):
                _series(values[p, i], offsets, k, series)
                count, total, squares = out[0, p, k], out[1, p, k], out[2, p, k]
                for t in range(series.size):
                    x = series[t]
                    count[t] += x == x
                    x = x if x == x else 0.0
                    total[t] += x
                    squares[t] += x * x


@inner
def standardise(z: np.ndarray, model: np.ndarray, own: float, w: np.ndarray) -> None:
    """Turn a series into z-scores, and fill in their weights. Both are 0 where it is not judged.

    ``model`` has the members' count, mean, squared deviations and borrowed ones, and the weights.
    ``own`` is 1 for a member, whose contribution is then taken out.
    """
    count, mean, squares, borrowed, weight = model[0], model[1], model[2], model[3], model[4]
    for t in range(z.size):
        n, apart = count[t], z[t] - mean[t]
        m = n - own
        rest = squares[t] * m - own * apart * apart * n
        rest = (rest if rest > 0 else 0.0) + borrowed[t] * m
        z[t] = apart * n * np.sqrt((m - 1 + BORROWED) / (rest * (m + 1)))
    for t in range(z.size):
        score, share = z[t], weight[t]
        judged = (score == score) & (count[t] - own >= 2) & (share > 0)
        z[t], w[t] = score if judged else 0.0, share if judged else 0.0


@inner
def _largest(x: np.ndarray, bits: np.ndarray, size: int) -> float:
    """Of the first values, none negative. Their ``bits`` have the same order, and vectorise."""
    most = 0
    for t in range(size):
        most = bits[t] if bits[t] > most else most
    bits[0] = most
    return x[0]


@inner
def _beside_gaps(z: np.ndarray, changes: np.ndarray, lag: int) -> float:
    """The most that a value next to a gap stands out, both from the sample and on its one side."""
    most = 0.0
    for t in range(lag, z.size - lag):
        if z[t] != z[t]:
            most = max(most, -z[t + lag] * changes[t + lag])
            if t >= 2 * lag:
                most = max(most, z[t - lag] * changes[t - 2 * lag])
    return np.sqrt(most)


@inner
def _values(z: np.ndarray, w: np.ndarray, shape: np.ndarray, row: np.ndarray) -> None:
    """Fill in the columns that are means over the values' z-scores."""
    seen = sz = zz = su = uu = uz = 0.0
    for t in range(z.size):
        x, u, share = z[t], shape[t], w[t]
        seen, sz, zz = seen + share, sz + share * x, zz + share * x * x
        su, uu, uz = su + share * u, uu + share * u * u, uz + share * u * x
    lever, along = uu - su * su / seen, uz - su * sz / seen
    row[SEEN], row[MEAN], row[SQUARES] = seen, sz / seen, zz / seen
    row[SLOPE] = along / lever if lever > 1e-9 * (uu + seen) else np.nan
    row[SCALED] = row[SLOPE] * along / seen


@summing
def summarise(
    values: np.ndarray,
    member: np.ndarray,
    offsets: np.ndarray,
    widths: np.ndarray,
    model: np.ndarray,
    pattern: np.ndarray,
    work: np.ndarray,
    bits: np.ndarray,
    scores: np.ndarray,
    out: np.ndarray,
) -> None:
    """Fill ``out`` (problem, row, column), which starts as 0, and the values' z-``scores``.

    ``model`` is (problem, series, 5, point), and ``pattern`` the standardised common shape.
    ``work`` (5, point + 1) starts as 0, and ``bits`` is its first row as integers.
    """
    size = values.shape[2]
    spare, z, w, sums, counts = work[0], work[1][:size], work[2][:size], work[3], work[4]
    for p in range(values.shape[0]):
        for i in range(values.shape[1]):
            row, kept = out[p, i], scores[p, i]
            total, weight, count = 0.0, 0.0, 0
            for k in range(offsets.size + 1):
                _series(values[p, i], offsets, k, z)
                standardise(z, model[p, k], 1.0 * member[p, i], w)
                group = 4 * (k - 1) // offsets.size
                for t in range(size):
                    # Short differences are not squared: their largest has a column of its own.
                    x = spare[t] = abs(z[t])
                    total, weight = total + w[t] * x * (x if group % 2 else 1.0), weight + w[t]
                if k == 0 or group % 2 == 0:
                    column = JUMP + group // 2 if k else PEAK
                    row[column] = max(row[column], _largest(spare, bits, size))
                if 4 * k % offsets.size == 0:
                    if k:
                        mean = total / weight
                        row[NOISE + group] = np.sqrt(mean) if group % 2 else 1.2533 * mean
                    total = weight = 0.0
                if group == 0 and count < size:
                    row[LONE] = max(row[LONE], _beside_gaps(kept, z, offsets[k - 1]))
                elif group == 2:
                    middle = kept[offsets[k - 1] :]
                    for t in range(middle.size):
                        x = -middle[t] * z[t]
                        spare[t] = x if x > 0 else 0.0
                    row[LONE] = max(row[LONE], np.sqrt(_largest(spare, bits, middle.size)))
                elif k == 0:
                    _values(z, w, pattern[p], row)
                    running = 0.0
                    for t in range(size):
                        running, count = running + z[t], count + (w[t] > 0)
                        sums[t + 1], counts[t + 1] = running, count
                        kept[t] = z[t] if w[t] > 0 else np.nan
                    for j in range(widths.size):
                        later, more = sums[widths[j] :], counts[widths[j] :]
                        for t in range(later.size):
                            x = later[t] - sums[t]
                            spare[t] = x * x / (more[t] - counts[t] + 1e-9)
                        row[BRIEF + j] = np.sqrt(_largest(spare, bits, later.size) / widths[j])
