"""Draw many curves into an image, far faster than a vector renderer can."""

import numpy as np

from .._compile.jit import kernel


@kernel
def paint(
    x: np.ndarray, values: np.ndarray, order: np.ndarray, low: float, scale: float, top: np.ndarray
) -> None:
    """Set each pixel of ``top`` (column, line) to the last curve in ``order`` that crosses it.

    ``x`` ascends, in pixels. A value lies on the line ``(value - low) * scale``.
    """
    width, height = top.shape
    for row in order:
        curve, mark = values[row], np.int32(row)
        for t in range(x.size):
            y = (curve[t] - low) * scale
            if not np.isfinite(y):
                continue
            start, stop, end = x[t], x[t], y
            if t + 1 < x.size and np.isfinite(curve[t + 1]):
                stop, end = x[t + 1], (curve[t + 1] - low) * scale
            first, last = min(int(start), width - 1), min(int(stop), width - 1)
            slope = (end - y) / (stop - start) if last > first else 0.0
            enter = y
            for column in range(first, last + 1):
                leave = end if column == last else y + slope * (column + 1 - start)
                bottom = max(int(min(enter, leave)), 0)
                for line in range(min(int(max(enter, leave)) + 2, height) - bottom):
                    top[np.uint64(column), np.uint64(bottom + line)] = mark
                enter = leave
