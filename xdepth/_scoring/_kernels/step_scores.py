"""How well a curve's side of the sample at one grid point predicts its side at the next.

Tiles are (problem, step, row), with each step's values ``before`` and ``after``. R is the set of
sample curves at or below the curve after the step, and S the same before it. With # for counts,
``q = (#(R∩S)²/#S + #(R∖S)²/(m - #S)) / m`` is the mean square of P(R | S).
"""

import numpy as np

from ..._compile.jit import inner, kernel
from ..._kernels.ranks.search import fill_guide, locate
from ..._kernels.robust import count_observed

#: Bits of a float whose last place carries a flag.
_FLAG = 1


def shifted_scores(
    before: np.ndarray, after: np.ndarray, sample: tuple[np.ndarray, ...] | None, eps: float
) -> tuple[np.ndarray, np.ndarray]:
    """``4q - 1`` of each step (step, row), moved to end at the median; and m for each step.

    R is then the same for all curves. Its members are marked in the last bit of their value
    before the step, so that one sort and a running count answer every query.
    """
    earlier, later = sample or (before, after)
    keys = later + (earlier - earlier)
    m = np.full(len(keys), keys.shape[1])
    gaps = np.isnan(keys)
    if gaps.any():
        m -= gaps.sum(axis=1, dtype=np.int32)
        keys.sort()
    else:
        keys.partition(keys.shape[1] // 2)
    median = keys[np.arange(len(keys)), m // 2]
    _mark(earlier, later, median, keys)
    keys.sort()
    scores = np.empty(before.shape)
    _shifted(before, after, keys, median, m, sample is None, eps, scores)
    return scores, m


def plain_scores(
    before: np.ndarray, after: np.ndarray, sample: tuple[np.ndarray, ...] | None
) -> tuple[np.ndarray, np.ndarray]:
    """``(q - p²) / (p (1 - p))`` of each step (step, row), where p = #R/m; and m for each step."""
    earlier, later = sample or (before, after)
    gaps = (earlier - earlier) + (later - later)
    earlier, later = earlier + gaps, later + gaps
    entering = np.argsort(earlier)
    asking = entering if sample is None else np.argsort(before)
    scores, m = np.full(before.shape, np.nan), np.empty(len(before), np.int64)
    _plain(before, after, earlier, later, np.sort(later), entering, asking, m, scores)
    return scores, m


@inner
def _key(value: float, flag: bool) -> float:
    return np.int64((np.float64(value).view(np.int64) & ~_FLAG) | flag).view(np.float64)


@inner
def _mean_square(both: float, r: float, s: float, m: float) -> float:
    rest = max(m - s, 1.0)
    s = max(s, 1.0)
    return (both * both * rest + (r - both) * (r - both) * s) / (s * rest * m)


@inner
def _at_or_below(steps: np.ndarray, queries: np.ndarray, at: np.ndarray, guide: np.ndarray) -> None:
    """Count the sorted ``steps`` at or below each query."""
    if steps.size == 0:
        at[:] = 0
        return
    locate(steps, guide, fill_guide(steps, guide), queries, at)
    for i in range(queries.size):
        at[i] += steps[at[i]] <= queries[i]


@kernel
def _mark(before: np.ndarray, after: np.ndarray, median: np.ndarray, keys: np.ndarray) -> None:
    for c in range(keys.shape[0]):
        middle = median[c]
        for i in range(keys.shape[1]):
            x, y = before[c, i], after[c, i]
            keys[c, i] = _key(x, y <= middle) if (x == x) & (y == y) else np.nan


@kernel
def _shifted(
    before: np.ndarray,
    after: np.ndarray,
    keys: np.ndarray,
    median: np.ndarray,
    m: np.ndarray,
    inside: bool,
    eps: float,
    scores: np.ndarray,
) -> None:
    rows = before.shape[1]
    moved, own, member = np.empty(rows), np.empty(rows), np.ones(rows)
    found, running = np.empty(rows, np.uint32), np.zeros(keys.shape[1] + 1)
    guide = np.empty(min(keys.shape[1], rows) // 4 + 2, np.uint32)
    for c in range(before.shape[0]):
        middle, ordered, size = median[c], keys[c], m[c]
        marked = np.int64(0)
        for j in range(size):
            marked += np.float64(ordered[j]).view(np.int64) & _FLAG
            running[j + 1] = marked
        for i in range(rows):
            x, y = before[c, i], after[c, i]
            # On rounded data the moved value lands on others, give or take rounding.
            moved[i] = (x - y + middle) + (eps * (abs(x) + abs(y) + abs(middle)) + 1e-300)
            own[i] = _key(x, y <= middle)
        if not inside:  # A curve that the reference holds too replaces its copy there.
            _at_or_below(ordered[:size], own, found, guide)
            for i in range(rows):
                member[i] = ordered[max(np.int64(found[i]) - 1, 0)] == own[i]
        _at_or_below(ordered[:size], moved, found, guide)
        out, ends = scores[c], after[c]
        for i in range(rows):
            out[i] = running[found[i]]
        for i in range(rows):
            in_r, in_s = member[i] * (ends[i] <= middle), member[i] * (own[i] <= moved[i])
            both, s = out[i] + 1 - in_r * in_s, np.float64(np.int32(found[i])) + 1 - in_s
            out[i] = 4 * _mean_square(both, marked + 1 - in_r, s, size + 1 - member[i]) - 1


@kernel
def _plain(
    before: np.ndarray,
    after: np.ndarray,
    earlier: np.ndarray,
    later: np.ndarray,
    ends: np.ndarray,
    entering: np.ndarray,
    asking: np.ndarray,
    m: np.ndarray,
    scores: np.ndarray,
) -> None:
    """Let the sample enter a Fenwick tree over the ends of its steps, from the lowest start up."""
    tree = np.empty(ends.shape[1] + 1, np.int32)
    places, ranks = np.empty(ends.shape[1], np.uint32), np.empty(before.shape[1], np.uint32)
    guide = np.empty(ends.shape[1] // 4 + 2, np.uint32)
    for c in range(before.shape[0]):
        size = m[c] = count_observed(ends[c])
        _at_or_below(ends[c, :size], later[c], places, guide)
        _at_or_below(ends[c, :size], after[c], ranks, guide)
        tree[:] = 0
        s = 0
        for i in asking[c]:
            if np.isnan(before[c, i] + after[c, i]):
                continue
            while s < size and earlier[c, entering[c, s]] <= before[c, i]:
                k = np.int64(places[entering[c, s]])
                while k <= size:
                    tree[k] += 1
                    k += k & -k
                s += 1
            r = k = np.int64(ranks[i])
            both = 0
            while k > 0:
                both += tree[k]
                k &= k - 1
            p, q = r / size, _mean_square(float(both), float(r), float(s), float(size))
            scores[c, i] = min(max((q - p * p) / (p * (1 - p)), 0.0), 1.0) if 0 < r < size else 1.0


@kernel
def accumulate(
    before: np.ndarray, after: np.ndarray, scores: np.ndarray, weights: np.ndarray, sums: np.ndarray
) -> None:
    """Add to ``sums`` (4, problem, row) the scores and their weights, by step size and plain."""
    for p in range(before.shape[0]):
        sized, sizes, plain, seen = sums[0, p], sums[1, p], sums[2, p], sums[3, p]
        for c in range(before.shape[1]):
            weight = weights[p, c]
            if weight > 0:
                for i in range(before.shape[2]):
                    step, score = abs(after[p, c, i] - before[p, c, i]), scores[p, c, i]
                    sized[i] += weight * step * score if step == step else 0.0
                    sizes[i] += weight * step if step == step else 0.0
                    plain[i] += weight * score if step == step else 0.0
                    seen[i] += weight if step == step else 0.0
