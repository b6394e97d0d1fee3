"""Where a grid needs a point for an observation to show in the interpolated curve."""

import numpy as np

#: How far an observation reaches towards its neighbours, as shares of the gaps below and above.
#: On a straight line it then has at least half of the weight, unless it is at an end.
_SHARES = {"linear": (0.5, 0.5), "nearest": (0.49, 0.49), "previous": (0, 0.99), "next": (0.99, 0)}


def reaches(x: np.ndarray, how: str, max_gap: float) -> np.ndarray:
    """The starts and the ends of the stretches that the distinct x of each row reach."""
    x = np.sort(x)
    fresh = x == x
    fresh[:, 1:] &= x[:, 1:] != x[:, :-1]
    curves, x = np.nonzero(fresh)[0], x[fresh]
    gaps = np.diff(x)
    gaps[(np.diff(curves) != 0) | (gaps > max_gap)] = 0
    below, above = _SHARES[how]
    down, up = np.append(0, gaps), np.append(gaps, 0)
    stretch = np.where(down * up > 0, 1, 1.96) if how == "linear" else 1
    return np.stack([x - stretch * below * down, x + stretch * above * up])


def unreached(grid: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """Which stretches hold no point of the grid."""
    return np.append(grid, np.inf)[np.searchsorted(grid, starts)] > ends


def reaching(starts: np.ndarray, ends: np.ndarray, most: int) -> np.ndarray:
    """The fewest points that put one in each stretch, or the first ``most`` of them."""
    order = np.argsort(starts)
    starts = starts[order]
    soonest = np.minimum.accumulate(ends[order][::-1])[::-1]
    points: list[float] = []
    at = 0
    while at < len(starts) and len(points) < most:
        end = soonest[at]
        at = int(starts.searchsorted(end, "right"))
        points.append((starts[at - 1] + end) / 2)
    return np.array(points)
