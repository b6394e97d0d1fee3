"""Choose the representatives of one sample, whose values are (curve, component, point)."""

import numpy as np

from ..._compile.interrupt import checkpoint
from ..._kernels.pairs import Curves, square_sums
from .exchanges import search
from .statistics import measure, off_middle

#: The search rests on at most this many curves and candidates, evenly spread over the levels.
JUDGES, CANDIDATES = 4096, 1024
#: The share by which the error of the shapes may exceed the least, for the distribution's sake.
_SLACK = 0.03
#: Where medoids tell less of a curve than the mean does, they are merely the calmest curves. Then
#: any slack is allowed, and the departures from the mean must be matched too, with this weight.
_DEPARTURES = 4.0
#: The values that stand for the distribution of one curve, and for that of the sample.
_ATOMS, _STEPS = 48, 2048
#: The nanoseconds per curve, counted and not timed, after which a search starts no new descent.
_EFFORT = 10_000.0
#: The shares of values that are extreme, on each side. The rarer count for more.
_TAILS = np.array([0.02, 0.05, 0.1])


class Sample:
    """Curves without units, in an order that depends on their values alone.

    ``weights`` (component, point) add up to 1, ``covered`` (curve, component) is the share of each
    curve that is there, and ``votes`` how much it counts. Every curve is observed somewhere.
    """

    def __init__(
        self, values: np.ndarray, weights: np.ndarray, covered: np.ndarray, votes: np.ndarray
    ) -> None:
        seen = ~np.isnan(values)
        # Measuring from a data value makes a constant component exactly 0.
        values = np.where(seen, values - np.fmax.reduce(values, axis=(0, 2))[:, None], 0.0)
        values /= _nonzero(-values.min(axis=(0, 2)))[:, None]
        counts = np.einsum("i,ict->ct", votes, seen)
        centre = np.einsum("i,ict->ct", votes, values) / _nonzero(counts)
        values -= centre
        values *= seen
        variance = np.einsum("i,ict,ict->ct", votes, values, values) / _nonzero(counts)
        self.shares = weights.sum(axis=1)
        within = weights / _nonzero(self.shares)[:, None]
        centre -= (within * centre).sum(axis=1, keepdims=True)
        scale = _nonzero(np.sqrt((within * (variance + centre**2)).sum(axis=1)))[:, None]
        values /= scale
        self.centre, self.weights = centre / scale, weights
        self.variance = float((weights * variance / scale**2).sum())

        # The level, and enough of the shape to part curves of one level.
        tilt = 1 + 0.01 * np.sin(7 * self.centre + 5 * variance / scale**2)
        key = np.einsum("ict,ct->i", values, weights * tilt)
        key += 0.01 * np.einsum("ict,ict,ct->i", values, values, weights)
        key /= _nonzero(np.einsum("ict,ct->i", seen, weights))
        last = np.einsum("ict,t->i", values, np.sin(np.arange(1, values.shape[2] + 1)))
        self.order = np.lexsort((votes, last, key.round(11)))
        self.departures, self.seen = values[self.order], seen[self.order]
        self.covered, self.votes = covered[self.order], votes[self.order]

    def apart(self, some: np.ndarray, others: np.ndarray | slice) -> np.ndarray:
        """Mean squared differences (some, others) over shared points.

        Curves that never meet are taken to be unrelated. Ties go to the earlier of ``some``.
        """
        w = self.weights.ravel()
        a, b = (
            Curves.of(*(each[rows].reshape(-1, w.size) for each in (self.departures, self.seen)))
            for rows in (some, others)
        )
        out, shared = square_sums(a, b, w)
        out /= _nonzero(shared)
        if a.seen is not None and b.seen is not None:
            i, j = np.nonzero(shared == 0)
            out[i, j] = (a.squares @ w / (a.seen @ w))[i] + (b.squares @ w / (b.seen @ w))[j]
        out += (1e-9 * self.variance + 1e-30) * (1 + some[:, None] / len(self.votes))
        return out

    def channels(self, rows: np.ndarray, departures: bool) -> tuple[np.ndarray, np.ndarray]:
        """Values and weights (channel, curve, point): the components, then their departures."""
        own = self.departures[rows].swapaxes(0, 1)
        weights = (self.seen[rows] * self.weights).swapaxes(0, 1)
        weights /= _nonzero(weights.sum(axis=2, keepdims=True))
        values = np.concatenate([own + self.centre[:, None], own][: 1 + departures])
        weights = np.concatenate([weights] * (1 + departures))
        return np.ascontiguousarray(values), np.ascontiguousarray(weights)


def choose(sample: Sample, n: int, kept: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The representatives in order, among which are those ``kept``, and each curve's group."""
    kept, free = _contenders(sample, n, kept)
    if len(kept) == n or len(kept) + len(free) <= n:
        chosen = np.concatenate([kept, free])[:n]
    elif n == 1:
        chosen = _most_ordinary(sample, free)
    else:
        chosen = _medoids(sample, n, kept, free)
    chosen = np.sort(chosen)
    groups = np.zeros(len(sample.votes), np.int64)
    step = max((1 << 18) // max(n, sample.weights.size), 256)
    for start in range(0, len(groups) if len(chosen) > 1 else 0, step):
        checkpoint()
        part = slice(start, start + step)
        groups[part] = sample.apart(chosen, part).argmin(axis=0)
    groups[chosen] = np.arange(len(chosen))
    return chosen, groups


def _contenders(sample: Sample, n: int, kept: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The curves that must be chosen, and those that are whole enough to compete."""
    covered = sample.covered[:, sample.shares > 0].min(axis=1).round(9)
    free, wanted = np.flatnonzero(~kept), n - kept.sum()
    kept, covered = np.flatnonzero(kept), covered[free]
    if not 0 < wanted < len(free):
        return kept, free
    ranked = np.sort(covered)[::-1]
    if (whole := covered >= 0.99 * ranked[0]).sum() >= max(4 * wanted, 8):
        return kept, free[whole]
    if (whole := covered >= 0.95 * ranked[0]).sum() >= wanted:
        return kept, free[whole]
    whole = covered >= 0.95
    whole &= whole.sum() < wanted
    return np.concatenate([kept, free[whole]]), free[
        ~whole & (covered >= 0.95 * ranked[wanted - 1])
    ]


def _most_ordinary(sample: Sample, free: np.ndarray) -> np.ndarray:
    """The curve whose level, spread and shares of extremes rank nearest to the middle.

    The curve nearest to all the others would not do: it is the one with the least weather.
    """
    covered = sample.covered @ sample.shares  # Gaps distort a curve's statistics.
    peers = np.flatnonzero(covered >= 0.9 * covered[free].min() - 1e-9)
    rows = np.union1d(_spaced(free, JUDGES), _spaced(peers, JUDGES))
    values, weights = sample.channels(rows, True)
    votes = sample.votes[rows] / sample.votes[rows].sum()
    shares = np.tile(sample.shares, 2)
    checkpoint()
    order = values.reshape(len(values), -1).argsort()
    mean_square, statistics = measure(values, weights, votes, order, _TAILS)
    odd = shares @ (off_middle(statistics.round(9), votes) ** 4).sum(axis=1)
    odd[~np.isin(rows, free)] = np.inf
    distance = sample.shares @ mean_square[len(sample.shares) :]
    return rows[np.lexsort((distance.round(9), odd.round(12)))[:1]]


def _medoids(sample: Sample, n: int, kept: np.ndarray, free: np.ndarray) -> np.ndarray:
    """Medoids for the shapes alone, and from those, medoids for shapes and distribution."""
    candidates = np.concatenate([kept, _spaced(free, max(CANDIDATES, 2 * n))])
    judges, mass = _judges(sample.votes * (sample.covered @ sample.shares), max(JUDGES, 2 * n))
    apart = sample.apart(candidates, judges)
    fixed, count = len(kept), len(candidates)
    start = np.append(np.arange(fixed), _spaced(np.arange(fixed, count), n - fixed))
    effort = _EFFORT * min(len(sample.votes), 8 * JUDGES)
    unused = np.empty((0, count, 1)), np.empty((0, 4)), np.empty(0)
    start, error = search(apart, mass, *unused, start, fixed, np.inf, effort)

    calm = error**2 > sample.variance
    shares = np.append(sample.shares, _DEPARTURES * sample.shares) if calm else sample.shares
    atoms = _bin_means(*sample.channels(candidates, calm), min(sample.weights.shape[1], _ATOMS))
    values, weights = sample.channels(judges, calm)
    weights *= mass[:, None]
    bins = _bin_means(values.reshape(len(shares), -1), weights.reshape(len(shares), -1), _STEPS)
    integral = bins.cumsum(axis=1) / _STEPS
    target = np.c_[np.zeros(len(bins)), integral, integral[:, -1], (bins**2).mean(axis=1)]
    limit = np.inf if calm else error * (1 + _SLACK)
    if calm:  # The calmest medoid draws most curves, and no single exchange would end that.
        unusual = abs(apart[fixed:] @ mass - 2 * sample.variance).round(9)
        start[fixed:] = fixed + unusual.argsort(kind="stable")[: n - fixed]
    chosen, _ = search(
        apart, mass, atoms, np.array(target, order="C"), shares, start, fixed, limit, effort
    )
    return candidates[chosen]


def _judges(mass: np.ndarray, most: int) -> tuple[np.ndarray, np.ndarray]:
    """The curves with mass, or a systematic sample of them, and their shares."""
    rows = np.flatnonzero(mass)
    if len(rows) <= most:
        return rows, mass[rows] / mass.sum()
    marks = (np.arange(most) + 0.499) * (mass.sum() / most)
    rows, counts = np.unique(mass.cumsum().searchsorted(marks), return_counts=True)
    return rows, counts / most


def _spaced(rows: np.ndarray, most: int) -> np.ndarray:
    return rows if len(rows) <= most else rows[(2 * np.arange(most) + 1) * len(rows) // (2 * most)]


def _bin_means(values: np.ndarray, weights: np.ndarray, bins: int) -> np.ndarray:
    """Along the last axis, the means of the sorted values in bins of equal weight."""
    checkpoint()
    order = values.argsort(axis=-1)
    values, weights = (np.take_along_axis(each, order, -1) for each in (values, weights))
    weights = weights + ~weights.any(axis=-1, keepdims=True)
    weights /= weights.sum(axis=-1, keepdims=True)
    edges = np.arange(1, values[..., 0].size * bins + 1) / bins
    below, integral = np.append(0, weights.cumsum()), np.append(0, (weights * values).cumsum())
    means = np.diff(np.interp(edges, below, integral), prepend=0) * bins
    return means.reshape(*values.shape[:-1], bins)


def _nonzero(divisor: np.ndarray) -> np.ndarray:
    return np.where(divisor > 0, divisor, 1)
