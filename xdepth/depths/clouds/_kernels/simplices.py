"""Depths that average over the simplices or hyperplanes of a sample: all, or a random draw."""

import math
from collections.abc import Iterator

import numpy as np

from ...._compile.interrupt import checkpoint
from ...._compile.jit import inner, kernel
from .flat import TOUCHING

#: Subsets at a time.
_BLOCK = 1 << 13


def subsets(m: int, size: int, count: int | None = None, seed: int = 0) -> Iterator[np.ndarray]:
    """Blocks of subsets of ``range(m)``: ``count`` random ones, or all if those are no more."""
    total = math.comb(m, size)
    rng = np.random.default_rng(seed) if count is not None and count < total else None
    total, state = min(total, count or total), np.arange(size)
    for start in range(0, total, _BLOCK):
        block = np.empty((min(_BLOCK, total - start), size), np.int64)
        if rng is None:
            _enumerate(m, state, block)
        else:
            _draw(m, rng.random(block.shape), block)
            block.sort()
        yield block


def hyperplanes(
    sample: np.ndarray, slack: float, count: int | None = None, seed: int = 0
) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """Blocks of hyperplanes through K sample points: unit normals, offsets, and volumes.

    The volume is that of the parallelotope on the points. Subsets that are flatter than ``slack``
    determine no hyperplane, and are left out.
    """
    if count is None:  # Edges start from a subset's first point, which should not be an outlier.
        sample = sample[np.argsort(np.abs(sample).max(axis=1))]
    sample = np.ascontiguousarray(sample)
    for block in subsets(len(sample), sample.shape[1], count, seed):
        normals, (offsets, volumes) = np.empty(block.shape), np.empty((2, len(block)))
        kept = _hyperplanes(sample, block, slack, normals, offsets, volumes)
        yield normals[:kept], offsets[:kept], volumes[:kept]


def mean_volume(points: np.ndarray, sample: np.ndarray, count: int | None, seed: int) -> np.ndarray:
    """The mean volume of the simplices that each point forms with K sample points."""
    m, size = sample.shape
    total = math.comb(m, size)
    if size == 2 and (count or total) >= total > 0:
        return _areas(points, sample) / total
    out, across = np.zeros(len(points)), points.T.copy()
    for planes in hyperplanes(sample, 0.0, count, seed):
        _add_volumes(across, *planes, out)
    return out / (min(total, count or total) * math.factorial(size) or np.nan)


def majority_share(
    points: np.ndarray, sample: np.ndarray, count: int | None, seed: int
) -> np.ndarray:
    """The share of the hyperplanes that have each point on a major side."""
    out, total = np.zeros(len(points)), 0
    across, columns = points.T.copy(), sample.T.copy()
    # A far point is on a plane only to the precision of its own size.
    slack, own_slack = (TOUCHING + 1e-13 * np.abs(a).max(axis=0) for a in (across, columns))
    own = points is sample
    for normals, offsets, _ in hyperplanes(sample, TOUCHING, count, seed):
        _add_major(across, slack, columns, own_slack, own, normals, offsets, out)
        total += len(normals)
    return out / (total or np.nan)


def simplex_share(points: np.ndarray, sample: np.ndarray, count: int, seed: int) -> np.ndarray:
    """The share of the closed simplices that hold each point."""
    m, size = sample.shape
    out, total = np.zeros(len(points)), 0
    across, sample = points.T.copy(), np.ascontiguousarray(sample)
    for block in subsets(m, size + 1, count, seed):
        _add_holding(across, sample, block, TOUCHING, out)
        total += len(block)
    return out / (total or np.nan)


def _areas(points: np.ndarray, sample: np.ndarray) -> np.ndarray:
    """The summed areas of triangles. In order of angle within a half-turn, none is negative."""
    out = np.empty(len(points))
    step = max((1 << 15) // len(sample), 1)
    xs, ys = sample.T.copy()
    for start in range(0, len(points), step):
        x, y = xs - points[start : start + step, :1], ys - points[start : start + step, 1:]
        x, y = np.where(y < 0, -x, x), np.abs(y)
        order = np.argsort(-x / (np.abs(x) + y + 1e-300))
        _add_areas(x, y, order, out[start : start + step])
    return out


@kernel
def _add_areas(x: np.ndarray, y: np.ndarray, order: np.ndarray, out: np.ndarray) -> None:
    for q in range(out.size):
        total = xs = ys = 0.0
        for i in order[q]:
            total += xs * y[q, i] - ys * x[q, i]
            xs += x[q, i]
            ys += y[q, i]
        out[q] = max(total, 0.0) / 2


@inner
def _advance(m: int, state: np.ndarray, size: int) -> bool:
    """Step to the next subset in lexicographic order, if there is one."""
    k = size - 1
    while k >= 0 and state[k] == m - size + k:
        k -= 1
    if k >= 0:
        state[k] += 1
        for j in range(k + 1, size):
            state[j] = state[j - 1] + 1
    return k >= 0


@kernel
def _enumerate(m: int, state: np.ndarray, block: np.ndarray) -> None:
    for s in range(len(block)):
        for k in range(state.size):
            block[s, k] = state[k]
        _advance(m, state, state.size)


@kernel
def _draw(m: int, uniform: np.ndarray, block: np.ndarray) -> None:
    """Floyd's algorithm."""
    size = block.shape[1]
    for s in range(len(block)):
        for k in range(size):
            last = m - size + k
            pick = int(uniform[s, k] * (last + 1))
            for j in range(k):
                pick = last if block[s, j] == pick else pick
            block[s, k] = pick


@inner
def _frame(
    sample: np.ndarray, corners: np.ndarray, edges: int, slack: float, q: np.ndarray, r: np.ndarray
) -> bool:
    """Factor the edges from the first corner as r' q, and complete the rows of q to a basis.

    Returns whether the edges are independent.
    """
    size = sample.shape[1]
    for j in range(size):
        axis, least = 0, np.inf
        for k in range(size if j >= edges else 0):
            covered = 0.0
            for i in range(j):
                covered += q[i, k] ** 2
            if covered < least:
                axis, least = k, covered
        for k in range(size):
            q[j, k] = sample[corners[j + 1], k] - sample[corners[0], k] if j < edges else k == axis
        for i in range(j):
            dot = 0.0
            for k in range(size):
                dot += q[i, k] * q[j, k]
            r[i, j] = dot
            for k in range(size):
                q[j, k] -= dot * q[i, k]
        power = 0.0
        for k in range(size):
            power += q[j, k] ** 2
        r[j, j] = np.sqrt(power)
        if r[j, j] <= slack:
            return False
        for k in range(size):
            q[j, k] /= r[j, j]
    return True


@inner
def _heights(
    columns: np.ndarray, normals: np.ndarray, s: int, base: float, out: np.ndarray
) -> None:
    a = normals[s, 0]
    for i in range(columns.shape[1]):
        out[i] = a * columns[0, i] - base
    for k in range(1, columns.shape[0]):
        a = normals[s, k]
        for i in range(columns.shape[1]):
            out[i] += a * columns[k, i]


@kernel
def _hyperplanes(
    sample: np.ndarray,
    block: np.ndarray,
    slack: float,
    normals: np.ndarray,
    offsets: np.ndarray,
    volumes: np.ndarray,
) -> int:
    size = sample.shape[1]
    q, r = np.empty((size, size)), np.empty((size, size))
    kept = 0
    for s in range(len(block)):
        if s % 64 == 63:
            checkpoint()
        if _frame(sample, block[s], size - 1, slack, q, r):
            offsets[kept], volumes[kept] = 0.0, 1.0
            for k in range(size):
                normals[kept, k] = q[size - 1, k]
                offsets[kept] += q[size - 1, k] * sample[block[s, 0], k]
                volumes[kept] *= r[k, k] if k < size - 1 else 1.0
            kept += 1
    return kept


@kernel
def _add_volumes(
    across: np.ndarray,
    normals: np.ndarray,
    offsets: np.ndarray,
    volumes: np.ndarray,
    out: np.ndarray,
) -> None:
    height = np.empty(out.size)
    for s in range(len(normals)):
        if s % 64 == 63:
            checkpoint()
        _heights(across, normals, s, offsets[s], height)
        volume = volumes[s]
        for i in range(out.size):
            out[i] += volume * abs(height[i])


@kernel
def _add_major(
    across: np.ndarray,
    slack: np.ndarray,
    columns: np.ndarray,
    own_slack: np.ndarray,
    own: bool,
    normals: np.ndarray,
    offsets: np.ndarray,
    out: np.ndarray,
) -> None:
    m = columns.shape[1]
    height = np.empty(max(m, out.size))
    for s in range(len(normals)):
        if s % 64 == 63:
            checkpoint()
        _heights(columns, normals, s, offsets[s], height)
        above = below = 0
        for i in range(m):
            above += height[i] >= -own_slack[i]
            below += height[i] <= own_slack[i]
        if not own:
            _heights(across, normals, s, offsets[s], height)
        low, high = -np.inf if 2 * below >= m else 0.0, np.inf if 2 * above >= m else 0.0
        for i in range(out.size):
            out[i] += (low - slack[i] <= height[i]) & (height[i] <= high + slack[i])


@kernel
def _add_holding(
    across: np.ndarray, sample: np.ndarray, block: np.ndarray, slack: float, out: np.ndarray
) -> None:
    """A flat simplex is the union of its largest faces with independent corners."""
    size, n = across.shape
    q, r = np.empty((size + 1, size)), np.empty((size, size))
    face, corners = np.empty(size + 1, np.int64), np.empty(size + 1, np.int64)
    height, inside, held = np.empty(n), np.empty(n), np.empty(n)
    for s in range(len(block)):
        if s % 16 == 15:
            checkpoint()
        held[:] = 0.0
        edges, found = size, False
        while not found:
            for j in range(edges + 1):
                face[j] = j
            more = True
            while more:
                for j in range(edges + 1):
                    corners[j] = block[s, face[j]]
                more = _advance(size + 1, face, edges + 1)
                if not _frame(sample, corners, edges, slack, q, r):
                    continue
                found = True
                # The rows of q become the gradients of the barycentric coordinates.
                q[size] = 0.0
                for j in range(edges - 1, -1, -1):
                    for k in range(size):
                        for i in range(j + 1, edges):
                            q[j, k] -= r[j, i] * q[i, k]
                        q[j, k] /= r[j, j]
                        q[size, k] -= q[j, k]
                inside[:] = 1.0
                for j in range(size + 1):
                    base, margin = -1.0 if j == size else 0.0, 0.0
                    for k in range(size):
                        base += q[j, k] * sample[corners[0], k]
                        margin += slack * abs(q[j, k])
                    _heights(across, q, j, base, height)
                    top = margin if edges <= j < size else np.inf
                    for i in range(n):
                        inside[i] *= (height[i] >= -margin) & (height[i] <= top)
                for i in range(n):
                    held[i] = inside[i] if inside[i] > held[i] else held[i]
            edges -= 1
        for i in range(n):
            out[i] += held[i]
