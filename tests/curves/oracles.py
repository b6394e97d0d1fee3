"""The definitions, as slowly and plainly as possible. Rows are curves; q is scored against x."""

from itertools import combinations, combinations_with_replacement

import numpy as np


def seen(x):
    return x[~np.isnan(x).all(axis=1)]


def point_weights(x, w):
    m = (~np.isnan(x)).sum(axis=0)
    return w * m * (m >= 2)


def each(q, x, w, depth):
    """``depth(curve, sample, weights)`` on the points that count."""
    w = point_weights(x, np.ones(x.shape[1]) if w is None else w)
    q, x = q[:, w > 0], seen(x[:, w > 0])
    return np.array([np.nan if np.isnan(z).all() else depth(z, x, w[w > 0]) for z in q])


def band(q, x, order=2):
    total = np.zeros(len(q))
    for size in range(2, order + 1):
        bands = x[np.array(list(combinations(range(len(x)), size)))]
        low, high = bands.min(axis=1), bands.max(axis=1)
        total += [((low <= z) & (z <= high)).all(axis=1).mean() for z in q]
    return total


def half_region(q, x):
    return np.array([min((x >= z).all(axis=1).mean(), (x <= z).all(axis=1).mean()) for z in q])


def sides(z, x):
    counts = np.array([(x < z).sum(axis=0), (x > z).sum(axis=0), (~np.isnan(x)).sum(axis=0)])
    return np.where(np.isnan(z), np.nan, counts)


def compare(ours, theirs, w):
    """-1 if our levels are the more extreme, from the distribution functions of the levels."""
    for level in np.unique([ours, theirs]):
        excess = w[ours <= level].sum() - w[theirs <= level].sum()
        if abs(excess) > 1e-9:
            return -np.sign(excess)
    return 0


def votes(ours, sample, w):
    """The weighted shares of the sample's levels that are more extreme, and equally so."""
    common = ~np.isnan(sample + ours)
    order = np.array([compare(y[c], ours[c], w[c]) for y, c in zip(sample, common, strict=True)])
    return np.average(order < 0, weights=common @ w), np.average(order == 0, weights=common @ w)


def extremal(q, x, w=None):
    def depth(z, x, w):
        b, a, m = np.array([sides(y, x) for y in (z, *x)]).transpose(1, 0, 2)
        levels = m - abs(a - b)
        return sum(votes(levels[0], levels[1:], w))

    return each(q, x, w, depth)


def extreme_rank_length(q, x, w=None, side="both"):
    def depth(z, x, w):
        b, a, m = np.array([sides(y, x) for y in (z, *x)]).transpose(1, 0, 2)
        r = b + (m - a - b + 1) / 2
        levels = {"low": r, "high": m + 1 - r, "both": np.minimum(r, m + 1 - r)}[side]
        more, equal = votes(levels[0], levels[1:], w)
        return min(more + equal / 2 + 0.5 / len(x), 1)

    return each(q, x, w, depth)


def infimal(q, x, w=None):
    def depth(z, x, w):
        b, a, m = np.array([sides(y, x) for y in (z, *x)]).transpose(1, 0, 2)
        ours, *sample = (m - np.maximum(a, b)) / m
        pairs = [(ours[c].min(), y[c].min()) for y in sample if (c := ~np.isnan(y + ours)).any()]
        own, theirs = np.sum(pairs, axis=0)
        return min(own / theirs * np.nanmin(sample, axis=1).mean(), 1)

    return each(q, x, w, depth)


def linfinity(q, x, w=None):
    def depth(z, x, w):
        def total(curve):
            return np.nan_to_num(abs(x - curve)).max(axis=1).sum()

        centre = np.nanmedian(x, axis=0)
        partial = total(centre + 0 * z)
        return 1 / (1 + total(z) / len(x) * (total(centre) / partial if partial else 1))

    return each(q, x, w, depth)


def energy(x, w):
    away = abs(x - np.nanmedian(x, axis=0))
    mad = np.nanmedian(away, axis=0)
    variance = np.where(mad > 0, mad, np.nanmean(away, axis=0)) ** 2
    shares = w * (variance + 1e-3 * variance[w > 0].mean() + 1e-100)
    return shares / shares.sum()


def length(v, w, shares):
    c = ~np.isnan(v)
    return np.sqrt(w[c] @ v[c] ** 2 / w.sum() / shares[c].sum()) if c.any() else np.inf


def modal(q, x, w=None, bandwidth=None):
    def depth(z, y, w):
        shares = energy(y, w)
        apart = np.array([length(a - b, w, shares) for a, b in combinations(y, 2)])
        h = bandwidth or np.quantile(apart[(apart > 0) & (apart < np.inf)], 0.15)

        def likeness(steps):
            d = np.array([length(v, w, shares) for v in steps])
            return np.average(np.exp(-((d / h) ** 2) / 2), weights=~np.isnan(steps) @ w)

        pairs = np.array([a - b for a, b in combinations_with_replacement(y, 2)])
        return min(likeness(z - y) * likeness(pairs) / likeness(pairs + 0 * z), 1)

    return each(q, x, w, depth)


def spatial(q, x, w=None):
    def depth(z, y, w):
        shares = energy(y, w)
        units = np.array([v / (length(v, w, shares) or 1) for v in z - y])
        mean = np.nansum(units, axis=0) / (~np.isnan(y)).sum(axis=0) + 0 * z
        return max(1 - length(mean, w, shares), 0)

    return each(q, x, w, depth)


def random_projection(q, x, w, directions, reduce):
    w = point_weights(x, w)
    out = []
    for z in q:
        places, overlap = np.nan_to_num((x - z) * w) @ directions, ~np.isnan(x - z) @ w
        smaller = np.minimum(overlap @ (places >= 0), overlap @ (places <= 0))
        out.append(reduce(smaller) / overlap.sum() if overlap.any() else np.nan)
    return np.array(out)
