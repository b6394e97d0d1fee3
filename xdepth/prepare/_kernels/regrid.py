"""Put scattered points on a grid, in linear time: the points are never sorted.

Each point is dropped into its cell between two edges. A statistic needs no more than that, and
interpolation needs only the first and the last point of each cell.
"""

import numpy as np

from ..._compile.jit import inner, kernel
from ..._kernels.clean import NETCDF_FILL

LINEAR, NEAREST, PREVIOUS, NEXT = range(4)
MEAN, MIN, MAX, SUM, COUNT, MEDIAN = range(6)


def guide(edges: np.ndarray) -> np.ndarray:
    """For each of many equal steps across the edges, how many edges lie in earlier steps."""
    steps = 8 * len(edges)
    span = edges[-1] - edges[0]
    at = np.minimum((edges - edges[0]) * (steps / span if span else 0), steps - 1).astype(np.int64)
    return np.bincount(at + 1, minlength=steps + 1).cumsum()


@inner
def _scale(edges: np.ndarray, table: np.ndarray) -> float:
    span = edges[-1] - edges[0]
    return (table.size - 1) / span if span else 0.0


@inner
def _cell(x: float, edges: np.ndarray, table: np.ndarray, scale: float) -> int:
    """How many edges are at most x."""
    step = np.uint64(min(max((x - edges[0]) * scale, 0.0), table.size - 2.0))
    low, high = table[step], table[step + np.uint64(1)]
    while high - low > 1:
        middle = (low + high) >> 1
        if edges[middle] <= x:
            low = middle
        else:
            high = middle
    return low + ((high > low) & (edges[np.uint64(min(low, edges.size - 1))] <= x))


@inner
def _observed(x: float, y: float) -> bool:
    return (x == x) & (y == y) & (x != NETCDF_FILL) & (y != NETCDF_FILL)


@inner
def _thin(
    x: np.ndarray,
    y: np.ndarray,
    count: int,
    grid: np.ndarray,
    table: np.ndarray,
    noise: float,
    slack: float,
    ends: np.ndarray,
) -> int:
    """Keep the first and the last x of each cell, in order, each with the mean of its values."""
    scale = _scale(grid, table)
    for k in range(grid.size + 1):
        ends[k, 0], ends[k, 3] = np.inf, -np.inf
    for i in range(count):
        at, value = x[i], y[i]
        error = noise * abs(at) + slack
        c = np.uint64(_cell(at + error, grid, table, scale))
        if c and at - grid[c - np.uint64(1)] <= error:
            at = grid[c - np.uint64(1)]
        if at == ends[c, 0]:
            ends[c, 1] += value
            ends[c, 2] += 1.0
        if at == ends[c, 3]:
            ends[c, 4] += value
            ends[c, 5] += 1.0
        # A point that is no new end is written to a spare row, which saves a branch.
        low = c if at < ends[c, 0] else np.uint64(grid.size + 1)
        high = c if at > ends[c, 3] else np.uint64(grid.size + 1)
        ends[low, 0], ends[low, 1], ends[low, 2] = at, value, 1.0
        ends[high, 3], ends[high, 4], ends[high, 5] = at, value, 1.0
    count = 0
    for k in range(grid.size + 1):
        x[count], y[count] = ends[k, 0], ends[k, 1] / ends[k, 2]
        count += ends[k, 0] <= ends[k, 3]
        x[count], y[count] = ends[k, 3], ends[k, 4] / ends[k, 5]
        count += ends[k, 0] < ends[k, 3]
    return count


@kernel
def interpolate(
    x: np.ndarray,
    y: np.ndarray,
    grid: np.ndarray,
    table: np.ndarray,
    rule: int,
    max_gap: float,
    noise: float,
    slack: float,
    out: np.ndarray,
) -> bool:
    """Interpolate each row; False at an infinite value.

    An x within ``noise * abs(x) + slack`` of a grid point is on it.
    """
    xs, ys = np.empty(x.shape[1] + 2), np.empty(x.shape[1] + 2)
    ends = np.ones((grid.size + 2, 6))
    one = np.uint64(1)
    for row in range(x.shape[0]):
        count, last, ordered, finite = np.uint64(0), -np.inf, True, True
        for i in range(x.shape[1]):
            at, value = x[row, i], y[row, i]
            if _observed(at, value):
                xs[count], ys[count] = at, value
                ordered &= at - last > 2 * (noise * abs(at) + slack)
                finite &= max(abs(at), abs(value)) < np.inf
                count, last = count + one, at
        if not finite:
            return False
        if not ordered:
            count = np.uint64(_thin(xs, ys, int(count), grid, table, noise, slack, ends))
        xs[count] = np.inf
        right = np.uint64(0)
        for j in range(grid.size):
            point = grid[j]
            error = noise * abs(point) + slack
            while xs[right] < point - error:
                right += one
            x1, y1, value = xs[right], ys[right], np.nan
            if x1 <= point + error:
                value = y1
            elif right and right < count:
                x0, y0 = xs[right - one], ys[right - one]
                if x1 - x0 <= max_gap + noise * (abs(x0) + abs(x1)) + 2 * slack:
                    if rule == LINEAR:
                        value = y0 + (y1 - y0) / (x1 - x0) * (point - x0)
                    elif rule == NEAREST:
                        value = y0 if point - x0 <= x1 - point else y1
                    else:
                        value = y0 if rule == PREVIOUS else y1
            out[row, j] = value
    return True


@kernel
def summarize(
    x: np.ndarray,
    y: np.ndarray,
    edges: np.ndarray,
    table: np.ndarray,
    statistic: int,
    noise: float,
    slack: float,
    out: np.ndarray,
) -> None:
    """A statistic of each row's values in each bin. The median needs rows in the order of y.

    A bin holds its lower edge, and the last one its upper edge too.
    """
    size, scale = edges.size - 1, _scale(edges, table)
    cells = np.empty(x.shape[1], np.uint64)
    counts, totals = np.empty(size + 2, np.int64), np.empty(size + 2)
    passed = np.empty(size + 2, np.int64)
    empty = np.inf if statistic == MIN else -np.inf if statistic == MAX else 0.0
    for row in range(x.shape[0]):
        for k in range(size + 2):
            counts[k], totals[k], passed[k] = 0, empty, 0
        for i in range(x.shape[1]):
            at, value = x[row, i], y[row, i]
            c = np.uint64(0)
            if _observed(at, value):
                error = noise * abs(at) + slack
                c = np.uint64(_cell(at + error, edges, table, scale))
                if c > size and at - error <= edges[size]:
                    c = np.uint64(size)
            cells[i] = c
            counts[c] += 1
            if statistic == MIN:
                totals[c] = min(totals[c], value)
            elif statistic == MAX:
                totals[c] = max(totals[c], value)
            elif statistic != MEDIAN:
                totals[c] += value
        if statistic == MEDIAN:
            for i in range(x.shape[1]):
                c = cells[i]
                if passed[c] == (counts[c] - 1) // 2:
                    totals[c] += y[row, i] / 2
                if passed[c] == counts[c] // 2:
                    totals[c] += y[row, i] / 2
                passed[c] += 1
        for k in range(size):
            count, total = counts[k + 1], totals[k + 1]
            if statistic == COUNT:
                out[row, k] = count
            elif statistic == MEAN:
                out[row, k] = total / count if count else np.nan
            else:
                out[row, k] = total if count else np.nan
