"""Band depth of complete curves, from their order at each grid point.

Curves arrive as *codes* (point, curve): small integers that compare as the values do. A sample
curve's *pattern* records where it lies strictly above the scored curve and where strictly below,
a bit for each. A band holds the scored curve exactly if its curves' patterns share no bit.
"""

import numpy as np

from ...._compile.interrupt import checkpoint
from ...._compile.jit import inner, kernel
from ..._kernels.bits import ones, trailing_zeros

UNOBSERVED = -1
#: Grid points in one word of a pattern: the low half is "above", the high half "below".
_STEP = 32


@kernel
def encode(counts: np.ndarray, m: np.ndarray, out: np.ndarray) -> None:
    """Codes (problem, point, row) from packed ranks: odd for a value that the sample has."""
    for p in range(counts.shape[0]):
        for t in range(counts.shape[1]):
            size = np.int32(m[p, t])
            for i in range(counts.shape[2]):
                b, a = np.int32(counts[p, t, i]), np.int32(counts[p, t, i] >> 32)
                out[p, t, i] = 2 * b + (a + b < size) if b >= 0 else UNOBSERVED


def scattered(count: int) -> np.ndarray:
    """The numbers below ``count``, so ordered that any first few are spread evenly."""
    return np.argsort(np.arange(count) * 0.6180339887498949 % 1)


def telling(sample: np.ndarray, points: np.ndarray) -> np.ndarray:
    """The ``points`` in an order that parts curves early, repeated to fill whole words.

    Neighbours say much the same, so they are spread out; points with many ties go last.
    """
    points = points[scattered(len(points))]
    few = sample[points, :17]
    order = np.argsort(4 * (few[:, 1:] == few[:, :-1]).sum(axis=1) // few.shape[1], kind="stable")
    return np.resize(points[order], -(-len(points) // _STEP) * _STEP)


@inner
def _patterns(x: np.ndarray, sample: np.ndarray, halves: np.ndarray, words: np.ndarray) -> None:
    """Fill ``words`` (word, n). Gathering 16 bits at a time keeps the vector lanes narrow."""
    n = sample.shape[1]
    for w in range(words.shape[0]):
        for part in range(2):
            over, under = halves[part], halves[2 + part]
            for s in range(_STEP * w + 16 * part, _STEP * w + 16 * part + 16, 4):
                y0, y1, y2, y3 = sample[s], sample[s + 1], sample[s + 2], sample[s + 3]
                x0, x1, x2, x3 = x[s], x[s + 1], x[s + 2], x[s + 3]
                for j in range(n):
                    bits = (y0[j] > x0) << 3 | (y1[j] > x1) << 2 | (y2[j] > x2) << 1 | (y3[j] > x3)
                    over[j] = over[j] << 4 | bits
                for j in range(n):
                    bits = (y0[j] < x0) << 3 | (y1[j] < x1) << 2 | (y2[j] < x2) << 1 | (y3[j] < x3)
                    under[j] = under[j] << 4 | bits
        for j in range(n):
            low = np.int64(halves[0, j]) | np.int64(halves[1, j]) << 16
            words[w, j] = low | np.int64(halves[2, j]) << 32 | np.int64(halves[3, j]) << 48


@inner
def _apart(words: np.ndarray, i: int, j: int) -> bool:
    for w in range(words.shape[0]):  # noqa: SIM110
        if words[w, np.uint64(i)] & words[w, np.uint64(j)]:
            return False
    return True


@inner
def _distinct(
    words: np.ndarray, hashes: np.ndarray, table: np.ndarray, first: np.ndarray, times: np.ndarray
) -> int:
    """List one curve of each pattern in ``first``, and in ``times`` how many have it."""
    u = np.uint64
    hashes[:] = 0
    for w in range(words.shape[0]):
        for j in range(words.shape[1]):
            hashes[j] = (hashes[j] << u(7) | hashes[j] >> u(57)) + u(words[w, j])
    table[:] = -1
    count, mask = 0, table.size - 1
    for j in range(words.shape[1]):
        mixed = (hashes[j] ^ hashes[j] >> u(29)) * u(0x9E3779B97F4A7C15)
        slot = np.int64(mixed >> u(36)) & mask
        while True:
            k = table[u(slot)]
            if k < 0:
                table[u(slot)], first[count], times[count] = count, j, 1
                count += 1
                break
            i = first[u(k)]
            if hashes[u(i)] == hashes[j]:
                differ = 0
                for w in range(words.shape[0]):
                    differ |= words[w, u(i)] ^ words[w, j]
                if not differ:
                    times[u(k)] += 1
                    break
            slot = (slot + 1) & mask
    return count


@kernel
def pairs(curves: np.ndarray, sample: np.ndarray, out: np.ndarray) -> None:
    """The share of pairs of ``sample`` (point, n) whose band holds each curve (q, point).

    Equal patterns are merged. Those without a tie on the first few points are filed under their
    bits there, so that a pattern meets only the files that can complete it.
    """
    u = np.uint64
    n = sample.shape[1]
    bits = min(int(np.log2(n)) + 3, 20)
    full = (1 << bits) - 1
    words = np.empty((sample.shape[0] // _STEP, n), np.int64)
    halves, hashes = np.zeros((4, n), np.uint16), np.empty(n, np.uint64)
    table, head = np.empty(full + 1, np.int32), np.full(full + 1, -1, np.int32)
    if table.size < 2 * n:
        table = np.empty(1 << (int(np.log2(n)) + 2), np.int32)
    first, times, after = np.empty(n, np.int64), np.empty(n, np.int64), np.empty(n, np.int32)
    tied, leads = np.empty(n, np.int64), np.empty(n, np.int64)
    for q in range(curves.shape[0]):
        checkpoint()
        _patterns(curves[q], sample, halves, words)
        count = _distinct(words, hashes, table, first, times)
        total, loose = 0, 0
        for k in range(count):
            lead = words[0, u(first[k])]
            if (lead | lead >> 32) & full == full:
                other = head[u(~lead & full)]
                while other >= 0:
                    if _apart(words, first[k], first[u(other)]):
                        total += times[k] * times[u(other)]
                    other = after[u(other)]
                after[k], head[u(lead & full)] = head[u(lead & full)], k
            else:
                tied[loose], leads[loose] = k, lead
                loose += 1
        for a in range(loose):
            if a % 256 == 255:
                checkpoint()
            k, lead = tied[a], leads[a]
            i = first[u(k)]
            if _apart(words, i, i):
                total += times[u(k)] * (times[u(k)] - 1) // 2
            for start in range(0, a, 64):
                some = leads[start : min(start + 64, a)]
                hits = 0
                for b in range(some.size):
                    hits += some[b] & lead == 0
                for b in range(some.size if hits else 0):
                    other = tied[start + b]
                    if some[b] & lead == 0 and _apart(words, i, first[u(other)]):
                        total += times[u(k)] * times[u(other)]
            free = ~(lead | lead >> 32) & full
            if 4 << ones(free) > count - loose:
                for other in range(count if count > loose else 0):
                    theirs = words[0, u(first[other])]
                    filed = (theirs | theirs >> 32) & full == full
                    if theirs & lead == 0 and filed and _apart(words, i, first[other]):
                        total += times[u(k)] * times[other]
                continue
            subset = free
            while True:
                other = head[u(lead >> 32 & full | subset)]
                while other >= 0:
                    if _apart(words, i, first[u(other)]):
                        total += times[u(k)] * times[u(other)]
                    other = after[u(other)]
                if subset == 0:
                    break
                subset = (subset - 1) & free
        for k in range(count):
            head[u(words[0, u(first[k])] & full)] = -1
        out[q] = total / (n * (n - 1) / 2)


@kernel
def triples(curves: np.ndarray, sample: np.ndarray, out: np.ndarray) -> None:
    """The share of triples of ``sample`` (point, n) whose band holds each curve (q, point).

    Each bit that a pair shares rules out the third curves that have it too, 256 at a time.
    """
    u = np.uint64
    n, size = sample.shape[1], sample.shape[0] // _STEP
    blocks = (n + 255) // 256
    words, halves = np.empty((size, n), np.int64), np.zeros((4, n), np.uint16)
    lacking = np.empty((blocks, size * 64, 4), np.int64)
    earlier = np.zeros((n, 4), np.int64)  # The curves before each one, within its block.
    for j in range(n):
        for k in range(j & ~255, j):
            earlier[j, k >> 6 & 3] |= np.int64(1) << (k & 63)
    for q in range(curves.shape[0]):
        _patterns(curves[q], sample, halves, words)
        lacking[:] = -1
        for w in range(size):
            for k in range(n):
                word = words[w, k]
                while word:
                    lacking[k >> 8, 64 * w + trailing_zeros(word), k >> 6 & 3] ^= np.int64(1) << (
                        k & 63
                    )
                    word &= word - 1
        total = 0
        for block in range(blocks):
            lacks = lacking[block]
            for j in range(256 * block + 1, n):
                if j % 16 == 1:
                    checkpoint()
                start = (-1, -1, -1, -1)
                if j >> 8 == block:
                    start = earlier[j, 0], earlier[j, 1], earlier[j, 2], earlier[j, 3]
                for i in range(j + 1, n):
                    c0, c1, c2, c3 = start
                    for w in range(size):
                        shared = words[w, u(i)] & words[w, u(j)]
                        while shared:
                            at = u(64 * w + trailing_zeros(shared))
                            c0, c1 = c0 & lacks[at, 0], c1 & lacks[at, 1]
                            c2, c3 = c2 & lacks[at, 2], c3 & lacks[at, 3]
                            shared &= shared - 1
                        if not c0 | c1 | c2 | c3:
                            break
                    total += ones(c0) + ones(c1) + ones(c2) + ones(c3)
        out[q] = total / (n * (n - 1.0) * (n - 2) / 6)
