"""Put scattered points on a grid, in linear time: the points are never sorted.

Each point is dropped into its cell between two edges. A statistic needs no more than that, and
interpolation needs only the first and the last point of each cell.
"""

import numpy as np

from .jit import inner, kernel

LINEAR, NEAREST, PREVIOUS, NEXT = range(4)
MEAN, MIN, MAX, SUM, COUNT, MEDIAN = range(6)


def guide(edges: np.ndarray) -> np.ndarray:
    """For each of many equal steps across the edges, how many edges lie in earlier steps."""
    steps = 8 * len(edges)
    span = edges[-1] - edges[0]
    at = np.minimum((edges - edges[0]) * (steps / span if span else 0), steps - 1).astype(np.int64)
    return np.searchsorted(at, np.arange(steps + 1))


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
) -> None:
    """Interpolate each row. An x within ``noise * abs(x) + slack`` of a grid point is on it."""
    size, scale = grid.size, _scale(grid, table)
    # Per cell, the least and the greatest x, each with the sum and the number of its values.
    ends = np.empty((size + 1, 6))
    for row in range(x.shape[0]):
        for k in range(size + 1):
            ends[k, 0], ends[k, 3] = np.inf, -np.inf
        for i in range(x.shape[1]):
            at, value = x[row, i], y[row, i]
            if at != at or value != value:
                continue
            error = noise * abs(at) + slack
            c = np.uint64(_cell(at + error, grid, table, scale))
            if c and at - grid[c - np.uint64(1)] <= error:
                at = grid[c - np.uint64(1)]
            if at < ends[c, 0]:
                ends[c, 0], ends[c, 1], ends[c, 2] = at, value, 1.0
            elif at == ends[c, 0]:
                ends[c, 1] += value
                ends[c, 2] += 1.0
            if at > ends[c, 3]:
                ends[c, 3], ends[c, 4], ends[c, 5] = at, value, 1.0
            elif at == ends[c, 3]:
                ends[c, 4] += value
                ends[c, 5] += 1.0

        done, x0, y0 = 0, np.nan, np.nan
        for k in range(size + 1):
            x1 = ends[k, 0]
            if x1 == np.inf:
                continue
            y1 = ends[k, 1] if ends[k, 2] == 1 else ends[k, 1] / ends[k, 2]
            if not x1 - x0 <= max_gap + noise * (abs(x0) + abs(x1)) + 2 * slack:
                for j in range(done, k):
                    out[row, np.uint64(j)] = np.nan
            elif rule == LINEAR:
                slope = (y1 - y0) / (x1 - x0)
                for j in range(done, k):
                    out[row, np.uint64(j)] = y0 + slope * (grid[np.uint64(j)] - x0)
            else:
                for j in range(done, k):
                    left = rule == PREVIOUS or (rule == NEAREST and grid[j] - x0 <= x1 - grid[j])
                    out[row, j] = y0 if left else y1
            if k and x1 == grid[k - 1]:
                out[row, k - 1] = y1
            done, x0 = k, ends[k, 3]
            y0 = ends[k, 4] if ends[k, 5] == 1 else ends[k, 4] / ends[k, 5]
        for j in range(done, size):
            out[row, j] = np.nan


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
            if at == at and value == value:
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
