"""Depths from the distances between curves, a block of the sample at a time.

Curves (row, point) are centred, NaN where unobserved, and 0 at points without weight. For L²
distances they are also multiplied by the roots of the weights. ``energy`` is each point's share
of a typical squared distance: a distance measured on some points is scaled up by their share.
"""

from collections.abc import Iterator

import numpy as np

from ..._compile.interrupt import checkpoint
from ..._compile.jit import kernel
from ..._kernels.robust import median_scale

_BLOCK = 512
_TINY = 1e-7
#: The most sample curves whose pairs set the default bandwidth, and show what gaps do to a kernel.
_FOR_WIDTH, _FOR_GAPS = 500, 40


def nearness(distance: np.ndarray) -> np.ndarray:
    """``1 / (1 + distance)``, to within 1e-7, in an order that tiny units do not lose.

    Floats near 1 cannot tell tiny distances apart, so these go on a logarithmic scale.
    """
    with np.errstate(divide="ignore"):
        small = _TINY / (1 + np.log(_TINY) - np.log(np.clip(distance, 0, _TINY)))
    return 1 / (1 + np.where(distance < _TINY, small, distance))


def centre_and_spread(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The median along the last axis, and its MAD or, where that is 0, its mean deviation."""
    centre, spread, _ = median_scale(values, 1.0, 1.0)
    return centre, np.nan_to_num(spread)


def energy(weights: np.ndarray, spread: np.ndarray) -> np.ndarray:
    """Shares that sum to 1 along the last axis, and are positive wherever the weight is."""
    spread = np.where(weights > 0, spread, 0)
    spread = spread / np.maximum(spread.max(axis=-1, keepdims=True), 1e-300)
    used = np.maximum((weights > 0).sum(axis=-1, keepdims=True), 1)
    shares = weights * (spread**2 + 1e-3 * (spread**2).sum(axis=-1, keepdims=True) / used + 1e-100)
    return shares / np.maximum(shares.sum(axis=-1, keepdims=True), 1e-300)


class _Curves:
    """The observed curves of a block, with zeros in their gaps."""

    def __init__(self, values: np.ndarray) -> None:
        self.norms = np.einsum("nt,nt->n", values, values)
        self.rows = np.ones(len(values), bool)
        self.values = self.filled = np.ascontiguousarray(values)
        self.complete = not np.isnan(self.norms).any()
        if not self.complete:
            seen = values == values
            self.rows = seen.any(axis=1)
            self.values, seen = np.ascontiguousarray(values[self.rows]), seen[self.rows]
            self.filled, self.complete = np.where(seen, self.values, 0), bool(seen.all())
            self.norms = np.einsum("nt,nt->n", self.filled, self.filled)

    @property
    def seen(self) -> np.ndarray:
        return (self.values == self.values).astype(np.float64)

    def scatter(self, depth: np.ndarray) -> np.ndarray:
        out = np.full(len(self.rows), np.nan)
        out[self.rows] = depth
        return out


def _blocks(sample: np.ndarray) -> Iterator[_Curves]:
    return (_Curves(sample[start : start + _BLOCK]) for start in range(0, len(sample), _BLOCK))


def _squares(x: _Curves, y: _Curves, energy: np.ndarray) -> np.ndarray:
    """Squared distances (q, n); infinite for curves with no point in common."""
    squares = x.filled @ y.filled.T
    if x.complete and y.complete:
        _expand(squares, x.norms[:, None] + y.norms, x.values, y.values)
        return squares
    ours, theirs = x.seen, y.seen
    _expand(squares, x.filled**2 @ theirs.T + ours @ (y.filled**2).T, x.values, y.values)
    share = (ours * energy) @ theirs.T
    return np.divide(squares, share, out=np.full_like(share, np.inf), where=share > 0)


@kernel
def _expand(products: np.ndarray, norms: np.ndarray, x: np.ndarray, y: np.ndarray) -> None:
    """Turn inner products into squared distances, summing afresh where digits would cancel."""
    for i in range(products.shape[0]):
        for j in range(products.shape[1]):
            products[i, j] = norms[i, j] - 2 * products[i, j]
        for j in range(products.shape[1]):
            if products[i, j] < 1e-3 * norms[i, j]:
                total = 0.0
                for t in range(x.shape[1]):
                    step = x[i, t] - y[j, t]
                    total += step * step if step == step else 0.0
                products[i, j] = total


def norms(curves: np.ndarray, energy: np.ndarray) -> np.ndarray:
    """Each curve's distance from the centre."""
    share = (curves == curves) @ energy
    return np.sqrt(np.nansum(curves**2, axis=1) / np.where(share > 0, share, np.nan))


def _probes(sample: np.ndarray, energy: np.ndarray, count: int) -> np.ndarray:
    """At most ``count`` curves, evenly spaced in the order of their distance from the centre."""
    if len(sample) <= count:
        return sample
    sizes = norms(sample, energy)
    order = np.argsort(sizes)[: (sizes == sizes).sum()]
    if len(order) > count:
        order = order[((np.arange(count) + 0.5) * len(order) / count).astype(int)]
    return sample[order]


def bandwidth(sample: np.ndarray, energy: np.ndarray) -> np.ndarray:
    """The 15% quantile of the positive distances within the sample."""
    probes = _Curves(_probes(sample, energy, _FOR_WIDTH))
    squares = _squares(probes, probes, energy)
    squares = squares[np.tri(len(squares), k=-1, dtype=bool) & (squares > 0) & (squares < np.inf)]
    return np.quantile(np.sqrt(squares), 0.15) if squares.size else np.zeros(())


def modal(
    curves: np.ndarray, sample: np.ndarray, weights: np.ndarray, energy: np.ndarray, width: float
) -> np.ndarray:
    """The mean Gaussian kernel of the distances.

    Curves look more alike on fewer points. So for a curve with gaps, the mean is divided by the
    factor by which the same gaps raise it for pairs of sample curves.
    """
    x = _Curves(curves)
    depth = _likeness(x, _blocks(sample), weights, energy, width)
    gappy, zeros = _gaps(x)
    if gappy.size:
        probes = _probes(sample, energy, _FOR_GAPS)
        (i, j), step = np.triu_indices(len(probes)), max((1 << 19) // len(weights), 1)
        parts = (slice(start, start + step) for start in range(0, len(i), step))
        pairs = (_Curves(probes[i[part]] - probes[j[part]]) for part in parts)
        depth[gappy] *= _correction(_likeness(_Curves(zeros), pairs, weights, energy, width))
    return x.scatter(np.minimum(depth, 1))


def _gaps(x: _Curves) -> tuple[np.ndarray, np.ndarray]:
    """Which curves have gaps, and the zero curve: first whole, then with the gaps of each."""
    gappy = np.flatnonzero(np.isnan(x.values).any(axis=1))
    return gappy, np.concatenate([np.zeros((1, x.values.shape[1])), x.values[gappy] * 0])


def _correction(means: np.ndarray) -> np.ndarray:
    """The factors that undo what the gaps did to a mean of ``_gaps``' zero curves."""
    return np.divide(means[0], means[1:], np.ones(len(means) - 1), where=means[1:] > 0)


def _likeness(
    x: _Curves, blocks: Iterator[_Curves], weights: np.ndarray, energy: np.ndarray, width: float
) -> np.ndarray:
    """The mean kernel, in which each pair counts by the weight of its common points."""
    total, votes = np.zeros((2, len(x.values)))
    for y in blocks:
        near = _squares(x, y, energy)
        with np.errstate(over="ignore"):
            near *= -0.5 / max(width * width, 1e-300)
        np.exp(near, out=near)
        if x.complete and y.complete:
            total += near.sum(axis=1) * weights.sum()
            votes += len(y.values) * weights.sum()
        else:
            overlap = (x.seen * weights) @ y.seen.T
            total += np.einsum("qn,qn->q", near, overlap)
            votes += overlap.sum(axis=1)
    return total / np.where(votes > 0, votes, np.nan)


def spatial(
    curves: np.ndarray, sample: np.ndarray, weights: np.ndarray, energy: np.ndarray
) -> np.ndarray:
    """One less the length of the mean unit difference, taken pointwise over the observed curves."""
    x = _Curves(curves)
    sums, m = np.zeros(x.values.shape), np.zeros(len(weights))
    for y in _blocks(sample):
        inverse = _squares(x, y, energy)
        _invert(inverse, x.values, y.values, x.norms, sums)
        sums -= inverse @ y.filled
        sums += x.filled * (inverse.sum(axis=1, keepdims=True) if y.complete else inverse @ y.seen)
        m += len(y.values) if y.complete else y.seen.sum(axis=0)
    sums = np.where(x.values == x.values, sums / np.maximum(m, 1), np.nan)
    return x.scatter(np.maximum(1 - norms(sums, energy), 0))


@kernel
def _invert(
    squares: np.ndarray, x: np.ndarray, y: np.ndarray, norms: np.ndarray, sums: np.ndarray
) -> None:
    """Turn squares into inverse distances. Very close pairs go straight into ``sums`` instead."""
    for i in range(squares.shape[0]):
        for j in range(squares.shape[1]):
            if squares[i, j] < 1e-6 * norms[i]:
                if squares[i, j] > 0:
                    inverse = 1 / np.sqrt(squares[i, j])
                    for t in range(x.shape[1]):
                        step = x[i, t] - y[j, t]
                        sums[i, t] += step * inverse if step == step else 0.0
                squares[i, j] = 0.0
        for j in range(squares.shape[1]):
            squares[i, j] = 1 / np.sqrt(squares[i, j]) if squares[i, j] > 0 else 0.0


def linfinity(curves: np.ndarray, sample: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """``1 / (1 + mean sup distance)``, scaled up for a curve with gaps as the centre's would be."""
    x = _Curves(curves)
    gappy, zeros = _gaps(x)
    rows = np.concatenate([x.values, zeros]) if gappy.size else x.values
    sums = np.zeros(len(rows))
    n = _suprema(rows, np.ascontiguousarray(sample), sums)
    total = sums[: len(x.values)]
    if gappy.size:
        total[gappy] *= _correction(sums[len(total) :])
    return x.scatter(nearness(total / (n or np.nan)))


@kernel
def _suprema(x: np.ndarray, sample: np.ndarray, sums: np.ndarray) -> int:
    """Sum each curve's sup distances, and count the observed sample curves.

    The inner loop runs over a transposed block of the sample that stays in the cache, two curves
    and four points at a time. A comparison with NaN is false, which skips the gaps.
    """
    (q, points), width, depth, observed = x.shape, 128, 24, 0
    block, far = np.empty((depth, width)), np.empty((q + 1, width))
    seen, own = np.empty(width, np.bool_), np.empty((2, depth))
    for start in range(0, sample.shape[0], width):
        checkpoint()
        n = min(width, sample.shape[0] - start)
        far[:], seen[:] = 0.0, False
        for first in range(0, points, depth):
            size = min(depth, points - first)
            block[size:] = np.nan
            for j in range(n):
                for t in range(size):
                    value = block[t, j] = sample[start + j, first + t]
                    seen[j] |= value == value
            for i in range(0, q, 2):
                for t in range(size):
                    own[0, t], own[1, t] = x[i, first + t], x[min(i + 1, q - 1), first + t]
                for t in range(0, size, 4):
                    a0, a1, a2, a3 = own[0, t], own[0, t + 1], own[0, t + 2], own[0, t + 3]
                    b0, b1, b2, b3 = own[1, t], own[1, t + 1], own[1, t + 2], own[1, t + 3]
                    for j in range(n):
                        y0, y1 = block[t, j], block[t + 1, j]
                        y2, y3 = block[t + 2, j], block[t + 3, j]
                        a, b = far[i, j], far[i + 1, j]
                        a = abs(y0 - a0) if abs(y0 - a0) > a else a
                        b = abs(y0 - b0) if abs(y0 - b0) > b else b
                        a = abs(y1 - a1) if abs(y1 - a1) > a else a
                        b = abs(y1 - b1) if abs(y1 - b1) > b else b
                        a = abs(y2 - a2) if abs(y2 - a2) > a else a
                        b = abs(y2 - b2) if abs(y2 - b2) > b else b
                        a = abs(y3 - a3) if abs(y3 - a3) > a else a
                        b = abs(y3 - b3) if abs(y3 - b3) > b else b
                        far[i, j], far[i + 1, j] = a, b
        for j in range(n):
            observed += seen[j]
            for i in range(q):
                sums[i] += far[i, j]
    return observed
