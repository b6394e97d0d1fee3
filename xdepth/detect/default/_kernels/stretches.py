"""Stretches of curves (problem, row, point): runs of one value, and the one that departs most."""

import numpy as np

from ...._compile.jit import inner, kernel

#: A value repeats the last one, does so at the sample's resting value, or continues a line.
REPEATS, RESTS, ALIGNED = range(3)
ORDINARY, UNSEEN = 3, 4
_PLACE = (1 << 26) - 1


@kernel
def classify(values: np.ndarray, rest: np.ndarray, out: np.ndarray) -> None:
    """How each value follows from the observed ones before it."""
    for p in range(values.shape[0]):
        for i in range(values.shape[1]):
            last = change = np.nan
            for t in range(values.shape[2]):
                x, code = values[p, i, t], UNSEEN
                if x == x:
                    code = ALIGNED if abs(x - last - change) < 1e-3 * abs(change) else ORDINARY
                    code = (RESTS if x == rest[p] else REPEATS) if x == last else code
                    last, change = x, x - last
                out[p, i, t] = code


@kernel
def runs(
    codes: np.ndarray,
    own: np.ndarray,
    costs: np.ndarray,
    limits: np.ndarray,
    out: np.ndarray,
    mask: np.ndarray,
) -> None:
    """Fill ``out`` (problem, row, 3, code) with the costliest run's cost, first and last point.

    ``costs`` is (problem, whether own, code, point). Runs beyond ``limits`` are set in ``mask``.
    """
    for p in range(codes.shape[0]):
        for i in range(codes.shape[1]):
            now, total, first, last = ORDINARY, 0.0, 0, 0
            for t in range(codes.shape[2] + 1):
                code = codes[p, i, t] if t < codes.shape[2] else ORDINARY
                if code == UNSEEN:
                    continue
                if code != now:
                    if now != ORDINARY:
                        if total > out[p, i, 0, now]:
                            out[p, i, 0, now], out[p, i, 1, now] = total, first
                            out[p, i, 2, now] = last
                        for s in range(first, last + 1 if total > limits[p, now] else 0):
                            mask[p, i, s] = True
                    now, total, first = code, 0.0, last
                if code != ORDINARY:
                    total += costs[p, int(own[p, i]), code, t]
                last = t


@inner
def _best(x: np.ndarray, bits: np.ndarray, size: int) -> tuple[float, int]:
    """The largest of the first values, none negative, to 8 digits, and its last place.

    Their ``bits`` have the same order, and with the place in the last ones, vectors compare them.
    """
    most = 0
    for t in range(size):
        placed = bits[t] & ~_PLACE | t
        most = placed if placed > most else most
    bits[0] = most & ~_PLACE
    return x[0], most & _PLACE


def scan(z: np.ndarray, memory: np.ndarray, out: np.ndarray) -> None:
    """Fill ``out`` (row, 3) with the likeliest shifted stretch: first and last point, and z².

    The noise in ``z`` (row, point) is autoregressive, with ``memory`` from one value to the next.
    Windows of doubling width and those from either end give a start, whose ends then move in turn.
    """
    space = np.zeros((4, z.shape[1] + 2))
    _scan(z, memory, space, space.view(np.int64), out)


@kernel
def _scan(
    z: np.ndarray, memory: np.ndarray, space: np.ndarray, integers: np.ndarray, out: np.ndarray
) -> None:
    size, x, sums, work, bits, at = (
        z.shape[1],
        space[0],
        space[1],
        space[2],
        integers[2],
        integers[3],
    )
    for i in range(len(z)):
        row, rho, n = z[i], memory[i], np.uint64(0)
        for t in range(size):
            at[n], x[n + np.uint64(1)] = t, row[t]
            n += np.uint64(row[t] == row[t])
        count: int = np.int64(n)  # type: ignore[assignment]
        if count == 0:
            continue
        # With these beyond the ends, the sums are those of the precision matrix times the values.
        x[0], x[count + 1], running = rho * x[1], rho * x[count], 0.0
        for j in range(count):
            running += (1 + rho * rho) * x[j + 1] - rho * (x[j] + x[j + 2])
            sums[j + 1] = running
        inside, best, a, b, width = (1 - rho) * (1 - rho), -1.0, 0, count, 1
        while width < count:
            later = sums[width : count + 1]
            for j in range(later.size):
                work[j] = (later[j] - sums[j]) * (later[j] - sums[j])
            square, j = _best(work, bits, later.size)
            if (square := square / (width * inside + 2 * rho)) > best:
                best, a, b = square, j, j + width
            width *= 2
        for turn in range(5):
            end = 0 if turn == 0 else count if turn == 1 else a
            edges, base = rho * (2 - rho * (end == 0 or end == count)) + 1e-9, sums[end]
            for j in range(count + 1):
                variance = abs(j - end) * inside + edges - rho * rho * ((j == 0) | (j == count))
                work[j] = (sums[j] - base) * (sums[j] - base) / variance
            square, j = _best(work, bits, count + 1)
            if square > best * (1 + 1e-6) and j != end:
                best, a, b = square, end, j
            a, b = b, a
        a, b = (a, b) if a < b else (b, a)
        out[i, 0], out[i, 1], out[i, 2] = at[a], at[b - 1], best / (1 - rho * rho)


@kernel
def mean_departure(
    values: np.ndarray, expected: np.ndarray, first: np.ndarray, last: np.ndarray, out: np.ndarray
) -> None:
    """Fill ``out`` (problem, row) with the mean of the observed departures in each stretch."""
    for p in range(values.shape[0]):
        for i in range(values.shape[1]):
            total = count = 0.0
            for t in range(first[p, i], last[p, i] + 1):
                apart = values[p, i, t] - expected[p, i, t]
                if apart == apart:
                    total, count = total + apart, count + 1
            out[p, i] = total / count
