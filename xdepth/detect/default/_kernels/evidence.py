"""The stretch of a curve that has most evidence for a fault."""

import numpy as np

from ...._compile.jit import kernel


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
