"""Zonoid depth as a linear programme with K constraints.

The depth of z is the largest mean of weights in [0, 1] that balance the sample about z. The dual
simplex method suits it: a basis is only K points, and one step moves the dividing hyperplane past
as many points as helps, which is a weighted quantile. Some twenty steps of O(mK) solve it.
"""

import numpy as np

from ...._compile.interrupt import checkpoint
from ...._compile.jit import inner, kernel
from .flat import TOUCHING


def zonoid_depth(points: np.ndarray, sample: np.ndarray) -> np.ndarray:
    """The depths of points (n, K) in a sample (m, K) that is centred and has a spread near 1."""
    # Slightly unequal gains keep the method from cycling on a lattice.
    gains = 1 + 1e-10 * (np.sin(np.arange(len(sample)) * 12.9898) * 43758.5453 % 1)
    boxed = (sample.min(axis=0) - TOUCHING <= points) & (points <= sample.max(axis=0) + TOUCHING)
    near = boxed.all(axis=1)
    out, solved = np.zeros(len(points)), np.empty(near.sum())
    _solve(np.ascontiguousarray(points[near]), sample.T.copy(), gains, TOUCHING, solved)
    if np.isnan(solved).any():
        raise ValueError(
            "The zonoid depth's linear programme did not converge, because the sample spans too "
            "many orders of magnitude. Mask its gross outliers, or take logarithms."
        )
    out[near] = solved
    return out


@inner
def _quantile(
    steps: np.ndarray, weights: np.ndarray, index: np.ndarray, size: int, need: float
) -> int:
    """Move the shortest steps to the front, until their weight reaches ``need`` at the result."""
    low, high = 0, size - 1
    while low < high:
        middle = (low + high) // 2
        steps[middle], steps[high] = steps[high], steps[middle]
        index[middle], index[high] = index[high], index[middle]
        split, passed, limit = low, 0.0, steps[high]
        for i in range(low, high):
            step, which = steps[i], index[i]
            steps[i], index[i] = steps[split], index[split]
            steps[split], index[split] = step, which
            passed += weights[which] * (step < limit)
            split += step < limit
        steps[split], steps[high] = steps[high], steps[split]
        index[split], index[high] = index[high], index[split]
        if passed >= need:
            high = split - 1
        elif passed + weights[index[split]] >= need or split == high:
            return split
        else:
            need -= passed + weights[index[split]]
            low = split + 1
    return low


@kernel
def _solve(
    points: np.ndarray, columns: np.ndarray, gains: np.ndarray, slack: float, out: np.ndarray
) -> None:
    size, m = columns.shape
    rays, profit, slope, weights = np.empty((size, m)), np.empty(m), np.empty(m), np.empty(m)
    # 1 for a point with weight 1, -1 for one with weight 0, and 0 for one in the basis.
    state = np.empty(m)
    steps, index = np.empty(m), np.empty(m + 1, np.uint64)
    inverse, basis = np.empty((size, size)), np.empty(size, np.int64)
    pull, column = np.empty(size), np.empty(size)
    for q in range(len(points)):
        # Start near the hyperplane that is optimal for a normal sample, with an empty basis.
        radius = 0.0
        for k in range(size):
            radius += points[q, k] ** 2
        for i in range(m):
            profit[i] = gains[i]
        for k in range(size):
            z = points[q, k]
            tilt = 1.2 * z / max(1.0, np.sqrt(radius) / 5)
            for i in range(m):
                rays[k, i] = columns[k, i] - z
                profit[i] += tilt * rays[k, i]
            basis[k] = -1
            for j in range(size):
                inverse[k, j] = j == k
        for i in range(m):
            state[i] = 1.0 if profit[i] > 0 else -1.0

        out[q], reach, fresh = np.nan, 0.1, True
        for _ in range(1000 + 100 * size):
            checkpoint()
            if fresh:  # The running sum gathers rounding, so the answer is checked with a new one.
                pull[:] = 0.0
                count = 0
                for i in range(m):
                    index[count] = i
                    count += state[i] > 0
                for c in range(count):
                    for k in range(size):
                        pull[k] += rays[k, index[c]]
            leaving, need, sign, total = -1, slack, 0.0, 0.0
            for k in range(size):
                weight = norm = 0.0
                for j in range(size):
                    weight -= inverse[k, j] * pull[j]
                    norm += inverse[k, j] ** 2
                norm = np.sqrt(norm)
                excess = max(-weight, weight - (basis[k] >= 0)) / norm
                if excess > need:
                    leaving, need, sign = k, excess, (1.0 if weight < 0 else -1.0) / norm
                if basis[k] >= 0:
                    total += np.rint(weight) if abs(excess) < slack / 1000 else weight
            if leaving < 0 and fresh:
                out[q] = min((count + total) / m, 1.0) if count + total > 0.5 else 0.0
                break
            fresh = leaving < 0
            if fresh:
                continue

            slope[:] = 0.0
            for k in range(size):
                a = sign * inverse[leaving, k]
                for i in range(m):
                    slope[i] += a * rays[k, i]
            for i in range(m):
                w = state[i] * slope[i]
                weights[i] = w if w > slack / 100 else 0.0
            # Only steps within a reach are looked at, which grows until they are enough.
            while True:
                found, gathered = np.uint64(0), 0.0
                for i in range(m):
                    index[found] = i
                    found += np.uint64(abs(profit[i]) < reach * weights[i])
                for c in range(np.int64(found)):
                    gathered += weights[index[c]]
                    steps[c] = abs(profit[index[c]]) / weights[index[c]]
                if gathered >= need - slack / 2 or reach > 1e30:
                    break
                reach *= 3 if 3 * gathered > need else 10
            if found == 0:
                break
            at = _quantile(steps, weights, index, int(np.int64(found)), need - slack / 2)
            entering, step = index[at], steps[at]
            reach = max(2 * step, 0.25 * min(reach, 1e6), 1e-12)

            for i in range(m):
                profit[i] -= step * slope[i]
            for c in range(at + 1):
                which = index[c]
                if c < at or state[which] > 0:
                    for k in range(size):
                        pull[k] -= state[which] * rays[k, which]
                state[which] = -state[which]
            state[entering] = profit[entering] = 0.0
            if basis[leaving] >= 0:
                state[basis[leaving]] = -np.sign(sign)
                for k in range(size if sign < 0 else 0):
                    pull[k] += rays[k, basis[leaving]]
            basis[leaving] = entering
            for k in range(size):
                column[k] = 0.0
                for j in range(size):
                    column[k] += inverse[k, j] * rays[j, entering]
            for j in range(size):
                scaled = inverse[leaving, j] / column[leaving]
                for k in range(size):
                    inverse[k, j] -= column[k] * scaled
                inverse[leaving, j] = scaled
