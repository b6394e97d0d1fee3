"""Count the simplices of curves that hold a complete curve at every grid point."""

import math

import numpy as np

from ...._compile.interrupt import checkpoint
from ...._compile.jit import inner, kernel
from ...._kernels.geometry import lattice


def depth(curves: np.ndarray, sample: np.ndarray, corners: np.ndarray | None = None) -> np.ndarray:
    """The share of all simplices of the sample (m, t, K), or of these, that hold each curve."""
    both = np.concatenate([curves, sample]).transpose(1, 0, 2)
    # Neighbouring points of smooth curves agree, so a scattered order finds an exit sooner.
    both = both[np.argsort(np.arange(len(both)) * 0.6180339887 % 1)]
    scaled = lattice.scaled(both, both[:, len(curves) :])
    values = np.ascontiguousarray(scaled.points.transpose(1, 2, 0))
    noise = np.ascontiguousarray(scaled.noise.T[: len(curves)])
    counts = np.zeros(len(curves))
    ours, theirs = values[: len(curves)], values[len(curves) :]
    if corners is None and sample.shape[2] == 2:
        _triangles(ours, theirs, noise, counts)
    else:
        every = np.empty((0, sample.shape[2] + 1), np.int64)
        _simplices(ours, theirs, noise, every if corners is None else corners, counts)
    return counts / (
        math.comb(len(sample), sample.shape[2] + 1) if corners is None else len(corners)
    )


@kernel
def _triangles(curves: np.ndarray, sample: np.ndarray, noise: np.ndarray, out: np.ndarray) -> None:
    """Each pair's turn about the curve is one bit a grid point, so a triangle takes a few words.

    A triangle misses where its sides turn both ways, or its corners lie on one ray.
    """
    m, points = len(sample), sample.shape[2]
    words, zero, one = (points + 63) // 64, np.uint64(0), np.uint64(1)
    left, right = np.empty((m, words, m), np.uint64), np.empty((m, words, m), np.uint64)
    ray, missed = np.empty((m, words, m), np.uint64), np.empty(m, np.uint64)
    x, y, slack = np.empty((points, m)), np.empty((points, m)), np.empty((points, m))
    for q in range(len(curves)):
        for i in range(m):
            for t in range(points):
                dx, dy = sample[i, 0, t] - curves[q, 0, t], sample[i, 1, t] - curves[q, 1, t]
                length = abs(dx) + abs(dy)
                apart = length > noise[q, t]
                x[t, i], y[t, i] = dx if apart else 0.0, dy if apart else 0.0
                slack[t, i] = length * noise[q, t] if apart else 0.0
        for i in range(m):
            checkpoint()
            left[i], right[i], ray[i] = 0, 0, 0
            for t in range(points):
                bit, xi, yi, si = one << np.uint64(t % 64), x[t, i], y[t, i], slack[t, i]
                ls, rs, ys = left[i, t // 64], right[i, t // 64], ray[i, t // 64]
                xt, yt, st = x[t], y[t], slack[t]
                for j in range(i):
                    turn, doubt = xi * yt[j] - yi * xt[j], si + st[j]
                    ls[j] |= bit if turn > doubt else zero
                    rs[j] |= bit if turn < -doubt else zero
                    ys[j] |= bit if (abs(turn) <= doubt) & (xi * xt[j] + yi * yt[j] > 0) else zero
        held = 0
        for i in range(m):
            checkpoint()
            for j in range(i):
                missed[:j] = 0
                for w in range(words):
                    lij, rij, yij = left[i, w, j], right[i, w, j], ray[i, w, j]
                    li, ri, lj, rj, yj = left[i, w], right[i, w], left[j, w], right[j, w], ray[j, w]
                    for k in range(j):
                        both_ways = (lij | lj[k] | ri[k]) & (rij | rj[k] | li[k])
                        missed[k] |= both_ways | (yij & yj[k])
                for k in range(j):
                    held += missed[k] == zero
        out[q] = held


@kernel
def _simplices(
    curves: np.ndarray, sample: np.ndarray, noise: np.ndarray, listed: np.ndarray, out: np.ndarray
) -> None:
    """Try the ``listed`` simplices, or with none listed every one."""
    m, size, points = sample.shape
    spokes, work = np.empty((size + 1, size)), np.empty((size + 1, 2 * size + 1))
    chosen, done = np.arange(size + 1), 0
    while done < len(listed) or (not len(listed) and chosen[size] < m):
        checkpoint()
        if len(listed):
            for v in range(size + 1):
                chosen[v] = listed[done, v]
            done += 1
        for q in range(len(curves)):
            held = True
            for t in range(points):
                boxed = True
                for c in range(size):
                    low, high = np.inf, -np.inf
                    for v in range(size + 1):
                        spoke = spokes[v, c] = sample[chosen[v], c, t] - curves[q, c, t]
                        low, high = min(low, spoke), max(high, spoke)
                    boxed &= (low <= noise[q, t]) & (high >= -noise[q, t])
                if not (boxed and _holds_origin(spokes, work, 16 * noise[q, t])):
                    held = False
                    break
            out[q] += held
        if not len(listed):
            v = 0
            while v < size and chosen[v] + 1 == chosen[v + 1]:
                chosen[v] = v
                v += 1
            chosen[v] += 1


@inner
def _holds_origin(spokes: np.ndarray, work: np.ndarray, noise: float) -> bool:
    """A flat simplex holds what one of its proper faces holds (Carathéodory)."""
    every = (1 << len(spokes)) - 1
    verdict = _face_holds(spokes, every, work, noise)
    if verdict >= 0:
        return verdict > 0
    face = every - 1
    while face and _face_holds(spokes, face, work, noise) <= 0:
        face -= 1
    return face > 0


@inner
def _face_holds(spokes: np.ndarray, face: int, work: np.ndarray, noise: float) -> int:
    """1 if the corners with a bit in ``face`` hold the origin, 0 if not, -1 if they are flat.

    Gram-Schmidt on the edges from the first corner, and last on the way to the origin. Beside
    each vector stand the multiples of the corners that it consists of.
    """
    size, first, rows = spokes.shape[1], -1, 0
    for v in range(size + 2):
        if v <= size and not face >> v & 1:
            continue
        if first < 0:
            first = v
            continue
        for c in range(size):
            work[rows, c] = spokes[v, c] - spokes[first, c] if v <= size else spokes[first, c]
        for u in range(size + 1):
            work[rows, size + u] = (u == v) - (u == first) if v <= size else u == first
        for r in range(rows):
            part = 0.0
            for c in range(size):
                part += work[rows, c] * work[r, c]
            for c in range(2 * size + 1):
                work[rows, c] -= part * work[r, c]
        length, reach = 0.0, 0.0
        for c in range(size):
            length += work[rows, c] ** 2
        for u in range(size + 1):
            reach += abs(work[rows, size + u])
        length = np.sqrt(length)
        if v > size:
            least = 0.0
            for u in range(size + 1):
                least = min(least, work[rows, size + u])
            return int(length <= noise * reach and least >= -1e-9)
        if length <= noise * reach:
            return -1
        for c in range(2 * size + 1):
            work[rows, c] /= length
        rows += 1
    return 0
