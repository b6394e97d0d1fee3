"""Evidence for a fault in curves (row, point): each value's gain, and the best stretch."""

import numpy as np

from ...._compile.jit import kernel

#: No single value gives more evidence than this.
MOST = 3.0
#: Other dates must leave less than this share of the squares, as another hour of reading does not.
_LEFT = 0.6


@kernel
def strongest(gains: np.ndarray, out: np.ndarray) -> None:
    """Fill ``out`` (3, row) with the largest sum of successive ``gains``, its first and last point.

    NaN is passed over.
    """
    for i in range(len(gains)):
        best = total = 0.0
        start = first = last = 0
        for t in range(gains.shape[1]):
            if gains[i, t] == gains[i, t]:
                start = start if total > 0 else t
                total = max(total + gains[i, t], 0.0)
                if total > best:
                    best, first, last = total, start, t
        out[0, i], out[1, i], out[2, i] = best, first, last


@kernel
def mistimed(z: np.ndarray, expected: np.ndarray, scales: np.ndarray, out: np.ndarray) -> None:
    """Fill ``out`` (2, row, point) with the gains if values are a step late, or a step early.

    ``z`` are the residuals from ``expected``, over their ``scales``.
    """
    points = z.shape[1]
    for i in range(len(z)):
        out[0, i, 0] = out[1, i, points - 1] = np.nan
        for side in range(2):
            now = slice(1 - side, points - side)
            own, scale, gains = z[i, now], scales[i, now], out[side, i, now]
            here, there = expected[i, now], expected[i, side : points - 1 + side]
            for t in range(points - 1):
                moved = own[t] + (here[t] - there[t]) / scale[t]
                gain = (_LEFT * own[t] * own[t] - moved * moved) / 2
                gains[t] = MOST if gain > MOST else -MOST if gain < -MOST else gain


@kernel
def window_sums(z: np.ndarray, edges: np.ndarray, out: np.ndarray) -> None:
    """Fill ``out`` (2, row, edge) with the count and the sum of the values before each edge."""
    for i in range(len(z)):
        count = total = 0.0
        for k in range(1, len(edges)):
            for t in range(edges[k - 1], edges[k]):
                if z[i, t] == z[i, t]:
                    count, total = count + 1, total + z[i, t]
            out[0, i, k], out[1, i, k] = count, total
