"""The search for the subset with the least covariance determinant.

This is FAST-MCD (Rousseeuw and Van Driessen, 1999), with all its starts advanced together, so
that one vectorised partition serves them all.
"""

import numpy as np

from ..._compile.interrupt import checkpoint
from ..._compile.jit import inner, kernel

_STARTS = 500
#: Each stage's most points, its concentration steps, and the fits that it passes on.
_STAGES = ((300, 2, 10), (1500, 50, 2), (np.inf, 100, 1))


def tightest(points: np.ndarray, size: int) -> np.ndarray:
    """The rows of the best ``size`` of the points (n, K), which should be standardised."""
    n, dimensions = points.shape
    rng = np.random.default_rng(0)
    shuffled = rng.permutation(n)
    columns = np.ascontiguousarray(points[shuffled].T)
    subsets = rng.integers(n, size=(_STARTS, dimensions + 1))
    centre, factor, _ = _fit(columns, subsets)
    for most, steps, kept in _STAGES:
        part = columns[:, : int(min(n, max(most, 10 * dimensions)))].copy()
        h = -(-size * part.shape[1] // n)
        volume = np.full(1, np.inf)
        for _ in range(steps):
            squares = _squared_distances(part, centre, factor)
            subsets = _nearest(squares, np.partition(squares, h - 1), h)
            before = volume
            centre, factor, volume = _fit(part, subsets)
            if (volume > before - 1e-9).all():
                break
        best = np.unique(np.round(volume, 9), return_index=True)[1][:kept]
        centre, factor, subsets = centre[best], factor[best], subsets[best]
    return np.sort(shuffled[subsets[0]])


@kernel
def _squared_distances(columns: np.ndarray, centre: np.ndarray, factor: np.ndarray) -> np.ndarray:
    size, n = columns.shape
    out, z = np.zeros((len(centre), n)), np.empty((size, n))
    for s in range(len(centre)):
        checkpoint()
        for k in range(size):
            mean, inverse = centre[s, k], 1 / factor[s, k, k]
            for i in range(n):
                z[k, i] = columns[k, i] - mean
            for j in range(k):
                slope = factor[s, k, j]
                for i in range(n):
                    z[k, i] -= slope * z[j, i]
            for i in range(n):
                z[k, i] *= inverse
                out[s, i] += z[k, i] * z[k, i]
    return out


@kernel
def _nearest(squares: np.ndarray, parted: np.ndarray, h: int) -> np.ndarray:
    subsets = np.zeros((len(squares), h), np.int64)
    for s in range(len(squares)):
        bar, k, ties = parted[s, h - 1], 0, h
        for i in range(h):  # Ties at the bar get only the places that nearer points leave.
            ties -= parted[s, i] < bar
        for i in range(squares.shape[1]):
            subsets[s, np.uint64(k)] = i
            tie = squares[s, i] == bar
            k, ties = k + ((squares[s, i] < bar) | (tie & (ties > 0))), ties - tie
            if k == h:
                break
    return subsets


@kernel
def _fit(columns: np.ndarray, subsets: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each subset's mean, the Cholesky factor of its scatter, and half its log determinant."""
    size, (count, h) = len(columns), subsets.shape
    centre, factor, volume = np.empty((count, size)), np.empty((count, size, size)), np.zeros(count)
    chosen = np.ones((size + 1, h))
    for s in range(count):
        checkpoint()
        ridge = 1e-20  # Singular subsets are the best ones.
        for k in range(size):
            for i in range(h):
                chosen[k, i] = columns[k, np.uint64(subsets[s, i])]
            mean = centre[s, k] = _dot(chosen, k, size) / h
            for i in range(h):
                chosen[k, i] -= mean
            for j in range(k + 1):
                factor[s, k, j] = _dot(chosen, k, j)
            ridge += 1e-13 * factor[s, k, k]
        for k in range(size):
            for j in range(k + 1):
                rest = factor[s, k, j]
                for i in range(j):
                    rest -= factor[s, k, i] * factor[s, j, i]
                factor[s, k, j] = rest / factor[s, j, j] if j < k else np.sqrt(max(rest, 0) + ridge)
            volume[s] += np.log(factor[s, k, k])
    return centre, factor, volume


@inner
def _dot(rows: np.ndarray, j: int, k: int) -> float:
    """Four sums, which do not wait for each other."""
    a = b = c = d = 0.0
    whole = rows.shape[1] // 4
    for i in range(whole):
        a += rows[j, 4 * i] * rows[k, 4 * i]
        b += rows[j, 4 * i + 1] * rows[k, 4 * i + 1]
        c += rows[j, 4 * i + 2] * rows[k, 4 * i + 2]
        d += rows[j, 4 * i + 3] * rows[k, 4 * i + 3]
    for i in range(4 * whole, rows.shape[1]):
        a += rows[j, i] * rows[k, i]
    return a + b + c + d
