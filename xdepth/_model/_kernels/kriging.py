"""Predict a member of a network from those of its candidates that are observed at each time."""

from typing import Any

import numpy as np

from ..._compile.jit import inner, kernel
from .stepwise import pivot

#: The most neighbours in one prediction.
MOST = 12


@kernel
def gather(values: np.ndarray, members: np.ndarray, times: np.ndarray, out: np.ndarray) -> None:
    """Of ``values`` (member, time): whether they are observed, themselves, and their squares."""
    for k in range(len(members)):
        row = values[members[k]]
        for i in range(len(times)):
            x = row[times[i]]
            seen = x == x
            x = x if seen else np.float32(0)
            out[0, k, i], out[1, k, i], out[2, k, i] = seen, x, x * x


@inner
def _select(
    covariance: np.ndarray, price: np.ndarray, able: int, swept: np.ndarray, chosen: np.ndarray
) -> int:
    """Forward selection among the bits of ``able``. Row 0 is the member, row k + 1 candidate k.

    Leaves the covariance of the member and the chosen in ``swept``, swept on the chosen.
    """
    size = len(covariance)
    factor = np.empty((MOST, size))
    left, shared = np.empty(size), np.empty(size)
    for k in range(size):
        left[k], shared[k] = covariance[k, k], covariance[0, k]
    count = 0
    while count < MOST:
        best, most = 0, 0.0
        for k in range(1, size):
            if able >> (k - 1) & 1:
                gain = shared[k] * shared[k] / left[k] - price[k] * left[0]
                if gain > most and (count > 0 or shared[k] > 0):
                    best, most = k, gain
        if best == 0:
            break
        able ^= 1 << (best - 1)
        root = np.sqrt(left[best])
        for k in range(size):
            total = covariance[best, k]
            for j in range(count):
                total -= factor[j, best] * factor[j, k]
            factor[count, k] = total / root
        for k in range(size):
            left[k] -= factor[count, k] * factor[count, k]
            shared[k] -= factor[count, k] * factor[count, 0]
        count += 1
        chosen[count] = best
    chosen[0] = 0
    for j in range(count + 1):
        for k in range(count + 1):
            swept[j, k] = covariance[chosen[j], chosen[k]]
    for j in range(1, count + 1):
        pivot(swept, count + 1, j)
    return count


@inner
def _without(swept: np.ndarray, chosen: np.ndarray, count: int, able: int, out: np.ndarray) -> None:
    """Row 0 of ``swept``, with the chosen that are not ``able`` taken out again."""
    for k in range(count + 1):
        out[0, k] = swept[0, k]
    gone = 0
    for j in range(1, count + 1):
        if not able >> (chosen[j] - 1) & 1:
            for k in range(count + 1):
                out[j, k] = swept[j, k]
            for before in range(1, j):
                if gone >> before & 1:
                    ratio = out[j, before] / out[before, before]
                    for k in range(count + 1):
                        out[j, k] -= ratio * out[before, k]
            ratio, gone = out[0, j] / out[j, j], gone | 1 << j
            for k in range(count + 1):
                out[0, k] -= ratio * out[j, k]


@kernel
def predict(
    values: np.ndarray,
    candidates: np.ndarray,
    edges: np.ndarray,
    covariances: np.ndarray,
    means: np.ndarray,
    prices: np.ndarray,
    found: np.ndarray,
    shares: np.ndarray,
) -> None:
    """One member, from ``values`` (member, curve, point), with a covariance between each two edges.

    ``found`` is (3, curve, point): the prediction, its standard error, and how far the neighbours
    disagree. ``shares`` (curve, candidate) gains each one's weights.
    """
    size = len(candidates)
    able = np.empty(values.shape[2], np.int64)
    swept = np.empty((3, MOST + 1, MOST + 1))
    chosen = np.zeros((2, MOST + 1), np.int64)
    counts, masks = np.zeros(2, np.int64), np.empty(2, np.int64)
    sums = np.empty((3, values.shape[2]), np.float32)
    for phase in range(len(edges) - 1):
        start, stop = edges[phase], edges[phase + 1]
        covariance, mean, price = covariances[phase], means[phase], prices[phase]
        masks[0] = masks[1] = -1
        for curve in range(values.shape[1]):
            usual: Any = 0
            here = able[start:stop]
            for i in range(len(here)):
                here[i] = 0
            for k in range(size):
                row = values[candidates[k], curve, start:stop]
                seen: Any = 0
                for i in range(len(row)):
                    bit = np.int64(row[i] == row[i])
                    here[i] |= bit << k
                    seen += bit
                usual |= np.int64(2 * seen > len(row)) << k
            if usual != masks[0]:
                masks[0], counts[0] = usual, _select(covariance, price, usual, swept[0], chosen[0])

            # All points at once with the usual neighbours, then anew those that lack some.
            guess, first, second = sums[0, : len(here)], sums[1], sums[2]
            for i in range(len(guess)):
                guess[i] = first[i] = second[i] = 0
            needed, total = 0, 1e-30
            for j in range(1, counts[0] + 1):
                k = chosen[0, j]
                row = values[candidates[k - 1], curve, start:stop]
                weight, centre = np.float32(swept[0, 0, j]), np.float32(mean[k])
                needed |= 1 << (k - 1)
                total += float(abs(weight))
                for i in range(len(row)):
                    x = row[i] - centre
                    guess[i] += weight * x
                    first[i] += abs(weight) * x
                    second[i] += abs(weight) * x * x
            plain, last, error = 0, -1, np.sqrt(swept[0, 0, 0])
            for i in range(len(here)):
                mask, at = here[i], start + i
                if mask & needed == needed and (needed or not mask):
                    plain += 1
                    found[0, curve, at], found[1, curve, at] = guess[i] + mean[0], error
                    found[2, curve, at] = second[i] / total - (first[i] / total) ** 2
                    continue
                lost, bits = 0, needed & ~mask
                while bits:
                    lost, bits = lost + 1, bits & (bits - 1)
                anew = np.int64((3 * lost >= counts[0] and lost != 1) or lost == counts[0])
                if anew and mask != masks[1]:
                    masks[1] = mask
                    counts[1] = _select(covariance, price, mask, swept[1], chosen[1])
                elif not anew and mask & needed != last:
                    last = mask & needed
                    _without(swept[0], chosen[0], counts[0], mask, swept[2])
                value, one, two, size_of = mean[0], 0.0, 0.0, 1e-30
                for j in range(1, counts[anew] + 1):
                    k = chosen[anew, j]
                    if mask >> (k - 1) & 1:
                        w, y = swept[2 - anew, 0, j], values[candidates[k - 1], curve, at] - mean[k]
                        value += w * y
                        one, two, size_of = one + abs(w) * y, two + abs(w) * y * y, size_of + abs(w)
                        shares[curve, k - 1] += w
                found[0, curve, at], found[1, curve, at] = value, np.sqrt(swept[2 - anew, 0, 0])
                found[2, curve, at] = two / size_of - (one / size_of) ** 2
            for j in range(1, counts[0] + 1):
                shares[curve, chosen[0, j] - 1] += plain * swept[0, 0, j]
