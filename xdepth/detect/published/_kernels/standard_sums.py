"""Weighted moments of curves about each point's centre and scale."""

import numpy as np

from ...._compile.jit import kernel


@kernel
def standard_sums(
    values: np.ndarray, centre: np.ndarray, scale: np.ndarray, weights: np.ndarray, sums: np.ndarray
) -> None:
    """Add w z, w z², w and w² to ``sums`` (4, problem, row), for values (problem, point, row)."""
    for p in range(values.shape[0]):
        first, second, seen, squares = sums[0, p], sums[1, p], sums[2, p], sums[3, p]
        for t in range(values.shape[1]):
            weight, origin, inverse = weights[p, t], centre[p, t], 1 / scale[p, t]
            if weight > 0:
                for i in range(values.shape[2]):
                    z = (values[p, t, i] - origin) * inverse
                    w, z = weight if z == z else 0.0, z if z == z else 0.0
                    first[i] += w * z
                    second[i] += w * z * z
                    seen[i] += w
                    squares[i] += w * w
