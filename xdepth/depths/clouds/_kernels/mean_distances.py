"""Means over a sample of a function of the distance to each point."""

from collections.abc import Callable

import numpy as np

from ...._compile.jit import kernel
from ...._kernels.geometry.lattice import pack

#: Distances at a time, which stay in the cache.
_BLOCK = 1 << 15


def mean_distance(points: np.ndarray, sample: np.ndarray, p: float) -> np.ndarray:
    """The mean p-norm of the differences between each point and the sample."""
    # Powers of differences near 1 neither overflow nor vanish.
    extent = np.fmax.reduce(sample, axis=1) - np.fmin.reduce(sample, axis=1)
    unit = np.ldexp(1.0, np.frexp(extent.max(axis=1))[1])[:, None, None]
    finish = np.sqrt if p == 2 else np.positive
    return unit[..., 0] * _mean(points / unit, sample / unit, p, finish)


def mean_gaussian(points: np.ndarray, sample: np.ndarray) -> np.ndarray:
    """The mean of exp(-d²) over the distances d between each point and the sample."""
    return _mean(points, sample, 2.0, _bell)


def _bell(squares: np.ndarray, out: np.ndarray) -> np.ndarray:
    return np.exp(np.negative(squares, out=out), out=out)


def _mean(points: np.ndarray, sample: np.ndarray, p: float, finish: Callable) -> np.ndarray:
    columns, counts = pack(sample)
    out = np.empty(points.shape[:2])
    for problem, m in enumerate(counts):
        step = max(_BLOCK // m, 1)
        for start in range(0, points.shape[1], step):
            some = np.ascontiguousarray(points[problem, start : start + step])
            block = np.zeros((len(some), m))
            _distances(some, columns[problem], p, block)
            out[problem, start : start + step] = finish(block, out=block).sum(axis=1)
    return out / counts[:, None]


@kernel
def _distances(points: np.ndarray, columns: np.ndarray, p: float, out: np.ndarray) -> None:
    """The p-norms of the differences, but their squares if p is 2."""
    size, m = points.shape[1], out.shape[1]
    for q in range(len(points)):
        row = out[q]
        for k in range(size):
            z, column = points[q, k], columns[k]
            if p == 2:
                for i in range(m):
                    row[i] += (column[i] - z) ** 2
            elif p == 1:
                for i in range(m):
                    row[i] += abs(column[i] - z)
            else:
                for i in range(m):
                    row[i] = max(row[i], abs(column[i] - z))
        for i in range(m if p != 1 and p != 2 and p != np.inf else 0):
            if row[i] > 0:
                total = 0.0
                for k in range(size):
                    total += (abs(columns[k, i] - points[q, k]) / row[i]) ** p
                row[i] *= total ** (1 / p)
