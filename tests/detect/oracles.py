"""Slow, literal definitions on (curve, point) arrays."""

import numpy as np


def hinges(values):
    values = np.sort(values[~np.isnan(values)])
    half = (len(values) + 1) // 2
    return np.median(values[:half]), np.median(values[-half:])


def rank_distance(x, i):
    """Twice the variance of curve i's mid-ranks, and their mean."""
    seen = ~np.isnan(x[i])
    m = (~np.isnan(x)).sum(0)[seen]
    ranks = ((x > x[i]).sum(0) + (x == x[i]).sum(0) / 2)[seen] / m
    mean = np.average(ranks, weights=m)
    return 2 * np.average((ranks - mean) ** 2, weights=m), mean


def shifted_distance(x, i):
    """The distance after the curve is moved in and the sample ranked again."""
    others = np.delete(x, i, axis=0)
    if rank_distance(x, i)[1] < 0.5:
        shift = -np.fmax.reduce(x[i] - np.fmax.reduce(others), initial=0)
    else:
        shift = np.fmax.reduce(np.fmin.reduce(others) - x[i], initial=0)
    moved = x.copy()
    moved[i] += shift
    return rank_distance(moved, i)[0] if shift else np.nan


def shape_variation(curve, others, modified):
    """The curve joins the others, except in the median if it is given as an index."""
    inside = np.ndim(curve) == 0
    index, curve = curve, others[curve] if inside else curve
    scores, sizes = [], []
    for t in range(1, len(curve)):
        pairs = others[:, t - 1 : t + 1]
        kept = ~np.isnan(pairs).any(1)
        step, m = curve[t - 1 : t + 1], kept.sum()
        if np.isnan(step).any() or m < 2:
            continue
        sample = pairs[kept]
        if modified:
            step = step - step[1] + np.sort(sample[:, 1])[m // 2]
            if inside:
                kept[index] = False
            sample = np.vstack([pairs[kept], step])
        s, r = (sample <= step + 1e-9).T
        q = sum(part.mean() * r[part].mean() ** 2 for part in (s, ~s) if part.any())
        p = r.mean()
        scores.append(4 * q - 1 if modified else (q - p * p) / (p - p * p) if 0 < p < 1 else 1)
        sizes.append(abs(step[1] - step[0]) * m)
    return np.average(scores, weights=sizes)
