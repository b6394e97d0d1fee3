"""Sums over regions, held as words of 64 bits (problem, member, word).

Away from a contour, a word is full or empty and takes one step.
"""

import numpy as np

from ...._compile.jit import kernel, summing

_FULL = np.uint64(2**64 - 1)


def pack(regions: np.ndarray) -> np.ndarray:
    """Booleans (problem, member, point) as words."""
    octets = np.packbits(regions, axis=2, bitorder="little")
    words = np.zeros((*octets.shape[:2], -(-octets.shape[2] // 8)), "<u8")
    words.view(np.uint8)[..., : octets.shape[2]] = octets
    return words


@summing
def areas(regions: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The sum of the weights (problem, point) within each region."""
    problems, members, words = regions.shape
    out, near = np.zeros((problems, members)), np.empty(64)
    for p in range(problems):
        for w in range(words):
            count, whole = min(weights.shape[1] - 64 * w, 64), 0.0
            for t in range(count):
                near[t] = weights[p, np.uint64(64 * w + t)]
                whole += near[t]
            for i in range(members):
                word = regions[p, i, w]
                if word == _FULL:
                    out[p, i] += whole
                elif word:
                    total = 0.0
                    for t in range(count):
                        weight = near[t]
                        total += weight if word >> np.uint64(t) & np.uint64(1) else 0.0
                    out[p, i] += total
    return out


@kernel
def overlay(regions: np.ndarray, weights: np.ndarray, points: int) -> np.ndarray:
    """The sum of the weights (problem, member) of the regions that hold each point."""
    problems, members, words = regions.shape
    out, near = np.empty((problems, points)), np.zeros(64)
    for p in range(problems):
        for w in range(words):
            count, whole = min(points - 64 * w, 64), 0.0
            for i in range(members):
                word, weight = regions[p, i, w], weights[p, i]
                if word == _FULL:
                    whole += weight
                elif word:
                    for t in range(count):
                        near[t] += weight if word >> np.uint64(t) & np.uint64(1) else 0.0
            for t in range(count):
                out[p, np.uint64(64 * w + t)] = near[t] + whole
                near[t] = 0.0
    return out
