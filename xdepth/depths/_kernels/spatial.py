"""The spatial depth of points with few coordinates, by direct sums."""

import numpy as np

from ..._compile.interrupt import checkpoint
from ..._compile.jit import kernel

_BLOCK = 128


def spatial_depth(points: np.ndarray, sample: np.ndarray) -> np.ndarray:
    """``1 - |mean unit(point - sample)|`` (..., q) of points (..., q, d) in a sample (..., n, d).

    The leading axes must agree, and values must be finite or NaN. A point with a NaN has depth
    NaN, and is left out of the sample. The unit vector of 0 is 0.
    """
    out = np.empty(points.shape[:-1])
    points, sample = (
        np.ascontiguousarray(a, np.float64).reshape(-1, *a.shape[-2:]) for a in (points, sample)
    )
    _depths(points, sample, out.reshape(points.shape[:2]))
    return out


@kernel
def _depths(points: np.ndarray, sample: np.ndarray, out: np.ndarray) -> None:
    """The inner loops run over a block of points, so that they vectorise with sums in order."""
    d = points.shape[2]
    block, sums, inverse = np.empty((d, _BLOCK)), np.empty((d, _BLOCK)), np.empty(_BLOCK)
    complete = np.empty(sample.shape[1], np.bool_)
    for p in range(points.shape[0]):
        m, largest = 0, 1e-300
        for j in range(sample.shape[1]):
            complete[j] = True
            for c in range(d):
                complete[j] &= sample[p, j, c] == sample[p, j, c]
            if complete[j]:
                m += 1
                for c in range(d):
                    largest = max(largest, abs(sample[p, j, c]))
        unit = 2.0 ** -np.floor(np.log2(largest))  # Keeps the squares in range, exactly.
        for start in range(0, points.shape[1], _BLOCK):
            checkpoint()
            size = min(_BLOCK, points.shape[1] - start)
            for c in range(d):
                for i in range(size):
                    block[c, i], sums[c, i] = points[p, start + i, c] * unit, 0.0
            for j in range(sample.shape[1]):
                if not complete[j]:
                    continue
                for i in range(size):
                    inverse[i] = 0.0
                for c in range(d):
                    y = sample[p, j, c] * unit
                    for i in range(size):
                        inverse[i] += (block[c, i] - y) ** 2
                for i in range(size):
                    inverse[i] = 1 / np.sqrt(inverse[i]) if inverse[i] > 0 else 0.0
                for c in range(d):
                    y = sample[p, j, c] * unit
                    for i in range(size):
                        sums[c, i] += (block[c, i] - y) * inverse[i]
            for i in range(size):
                square = 0.0
                for c in range(d):
                    square += sums[c, i] ** 2
                depth = 1 - np.sqrt(square) / m
                out[p, start + i] = 0.0 if depth < 0 else depth
