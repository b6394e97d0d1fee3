"""Compare curves that have gaps pair by pair, by the keys that ``worst`` describes.

Nearly every pair is settled by each curve's lowest level among the points that the other has. Sets
of curves are bits, 64 to a word, so that those levels take little more than a step per pair.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ...._compile.jit import kernel
from ..._kernels.bits import ones, trailing_zeros
from .extreme_ranks import compare, layout

#: Curves on each side of a block of pairs, whose levels then stay in the cache.
_BLOCK = 256


def standing(curves: np.ndarray, sample: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The shares (2, q) of the sample that are more extreme than each curve, and equally so.

    Each sample curve counts by the weight of the points that it shares with the curve.
    """
    sums = np.zeros((len(curves), 3))
    for rows, x, y, ours, theirs in _blocks(curves, sample, -1):
        _vote(x.keys, y.keys, x.seen, y.seen, y.having, ours, theirs, weights, sums[rows])
    return sums.T[:2] / np.where(sums[:, 2] > 0, sums[:, 2], np.nan)


def infimum(curves: np.ndarray, sample: np.ndarray) -> np.ndarray:
    """Each curve's least level, relative to the sample's on the same points. Keys are wide."""
    sums = np.zeros((2, len(curves)))
    for rows, _, _, ours, theirs in _blocks(curves, sample, 0):
        sums[0, rows] += ours.view(np.float32).sum(axis=1, dtype=np.float64)
        sums[1, rows] += theirs.view(np.float32).sum(axis=0, dtype=np.float64)
    least = (sample[:, 0] >> layout(sample)[0]).astype(np.int32).view(np.float32)
    least = least[least == least].astype(np.float64)
    if not least.size:
        return np.full(len(curves), np.nan)
    return np.minimum(sums[0] / np.where(sums[1] > 0, sums[1], np.nan) * least.mean(), 1)


class _Curves(NamedTuple):
    keys: np.ndarray
    #: Whether each curve has each point, and for each point the set of curves that have it.
    seen: np.ndarray
    having: np.ndarray

    @classmethod
    def of(cls, keys: np.ndarray) -> "_Curves":
        keys, seen = np.ascontiguousarray(keys), np.empty(keys.shape, np.bool_)
        having = np.zeros((keys.shape[1], -(-len(keys) // 64)), np.int64)
        _unpack(keys, seen, having)
        return cls(keys, seen, having)

    def lowest(self, others: "_Curves", none: int) -> np.ndarray:
        """Each curve's lowest level on each other curve's points, or ``none``."""
        out = np.empty((len(self.keys), len(others.keys)), np.int32)
        _lowest(self.keys, others.having, none, out)
        return out


def _blocks(
    curves: np.ndarray, sample: np.ndarray, none: int
) -> Iterator[tuple[slice, _Curves, _Curves, np.ndarray, np.ndarray]]:
    parts = [slice(start, start + _BLOCK) for start in range(0, len(curves), _BLOCK)]
    own = [_Curves.of(curves[rows]) for rows in parts]
    for start in range(0, len(sample), _BLOCK):
        y = _Curves.of(sample[start : start + _BLOCK])
        for rows, x in zip(parts, own, strict=True):
            yield rows, x, y, x.lowest(y, none), y.lowest(x, none)


@kernel
def _unpack(keys: np.ndarray, seen: np.ndarray, having: np.ndarray) -> None:
    shift, point, gap = layout(keys)
    for i in range(keys.shape[0]):
        for k in range(keys.shape[1]):
            t, known = np.uint64(keys[i, k] & point), keys[i, k] >> shift < gap
            seen[i, t] = known
            having[t, np.uint64(i >> 6)] |= np.int64(known) << (i & 63)


@kernel
def _lowest(keys: np.ndarray, having: np.ndarray, none: int, out: np.ndarray) -> None:
    shift, point, gap = layout(keys)
    u, others = np.uint64, out.shape[1]
    for i in range(keys.shape[0]):
        first = keys[i, 0] >> shift
        for j in range(others):
            out[i, j] = first if first < gap else none
        for w in range(having.shape[1] if first < gap else 0):
            left = ~having[u(keys[i, 0] & point), w]
            if others - 64 * w < 64:
                left &= (1 << others - 64 * w) - 1
            k = 1
            while left:
                # After its last point, the curve shares none with those that are left.
                more = k < keys.shape[1] and keys[i, u(k)] >> shift < gap
                level = keys[i, u(k)] >> shift if more else none
                found = left & having[u(keys[i, u(k)] & point), w] if more else left
                left, k = left & ~found, k + 1
                while found:
                    out[i, u(64 * w + trailing_zeros(found))] = level
                    found &= found - 1


@kernel
def _vote(
    curves: np.ndarray,
    sample: np.ndarray,
    in_curves: np.ndarray,
    in_sample: np.ndarray,
    having: np.ndarray,
    ours: np.ndarray,
    theirs: np.ndarray,
    weights: np.ndarray,
    sums: np.ndarray,
) -> None:
    """Add to ``sums`` (q, 3) the weight shared with more extreme curves, equal ones, and all."""
    u, (points, words) = np.uint64, having.shape
    total, votes = np.zeros(points), np.empty((2, points), np.int64)
    for t in range(points):
        for w in range(words):
            total[t] += ones(having[t, w])
    for q in range(curves.shape[0]):
        for t in range(points):
            votes[0, t] = votes[1, t] = 0
        for w in range(words):
            more = level = equal = 0
            for k in range(min(64, sample.shape[0] - 64 * w)):
                own, other = ours[q, u(64 * w + k)], theirs[u(64 * w + k), q]
                more |= (other < own) << k
                level |= ((other == own) & (own >= 0)) << k
            while level:
                bit, j = level & -level, 64 * w + trailing_zeros(level)
                side = compare(sample[j], curves[q], in_sample[j], in_curves[q], weights)
                more, equal, level = more | bit * (side < 0), equal | bit * (side == 0), level ^ bit
            for t in range(points):
                votes[0, t] += ones(more & having[t, w])
            for t in range(points if equal else 0):
                votes[1, t] += ones(equal & having[t, w])
        first, second, third = 0.0, 0.0, 0.0
        for t in range(points):
            weight = weights[t] * in_curves[q, t]
            first, second = first + weight * votes[0, t], second + weight * votes[1, t]
            third += weight * total[t]
        sums[q, 0] += first
        sums[q, 1] += second
        sums[q, 2] += third
