"""Find many values among the same sorted steps.

A *guide* cuts the steps' range into equal cells, so that a search starts near its end. The
searches then advance in step, without branches, so that their memory reads overlap.
"""

import numpy as np

from ..._compile.jit import inner

#: The origin and scale of a guide's cells, and the most steps that a search must try.
Scale = tuple[float, float, int]


@inner
def _cell(x: float, origin: float, scale: float, cells: int) -> np.uint32:
    """Which of the equal cells holds x. It never decreases with x, and is 0 for NaN."""
    place = (np.float64(x) - origin) * scale
    return np.uint32(np.int32(min(place, cells - 1.0) if place > 0 else 0.0))


@inner
def fill_guide(steps: np.ndarray, guide: np.ndarray) -> Scale:
    """Note the last step before each cell. There is at least one step, and one cell."""
    origin, cells = np.float64(steps[0]), guide.size - 1
    extent = np.float64(steps[steps.size - 1]) - origin
    guide[0] = 0
    if cells == 1 or not 1e-300 < extent < np.inf:
        return origin, 0.0, steps.size
    scale = cells / extent
    for g in range(guide.size):
        guide[g] = 0
    for k in range(steps.size):
        guide[_cell(steps[k], origin, scale, cells) + 1] = k
    last, widest = 0, 0
    for g in range(guide.size):
        here = int(guide[g]) if guide[g] > last else last
        guide[g], last, widest = here, here, max(widest, here - last)
    return origin, scale, widest + 1


@inner
def locate(
    steps: np.ndarray, guide: np.ndarray, scale: Scale, x: np.ndarray, at: np.ndarray
) -> None:
    """Set ``at[i]`` to the last step at or below ``x[i]``, or to 0 if there is none."""
    u, last = np.uint32, np.uint32(steps.size - 1)
    origin, factor, size = scale
    for i in range(x.size):
        at[i] = _cell(x[i], origin, factor, guide.size - 1)
    for i in range(x.size):
        at[i] = guide[at[i]]
    while size > 1:
        half = u(size >> 1)
        for i in range(x.size):
            k = min(u(at[i] + half), last)
            at[i] += u(k - at[i]) * (steps[k] <= x[i])
        size -= size >> 1
