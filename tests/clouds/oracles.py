"""Slow definitions, in exact arithmetic where the input is whole numbers."""

from fractions import Fraction
from functools import cache
from itertools import combinations
from math import factorial, gcd

import numpy as np
import xarray as xr


def cloud(values):
    """Rows as points."""
    return xr.DataArray(np.asarray(values), dims=("point", "k"))


def fewest(rays):
    """The fewest of these integer vectors in a closed halfspace through the origin."""
    rays = np.asarray(rays).tolist()
    moving = [ray for ray in rays if any(ray)]
    return _fewest(_reduced(moving)) + len(rays) - len(moving)


def _reduced(rays):
    return tuple(sorted(tuple(x // gcd(*ray) for x in ray) for ray in rays))


@cache
def _fewest(rays):
    """The best halfspace can be turned until a ray is on its boundary: try each."""
    best = len(rays)
    for pivot in set(rays):
        k = next(k for k, x in enumerate(pivot) if x)
        seen = [
            [x * pivot[k] - y * ray[k] for x, y in zip(ray, pivot, strict=True)] for ray in rays
        ]
        rest = [ray for ray in seen if any(ray)]
        ahead = rays.count(pivot)
        best = min(best, _fewest(_reduced(rest)) + min(ahead, len(rays) - len(rest) - ahead))
    return best


def halfspace(points, sample):
    return np.array([fewest(sample - z) for z in points]) / len(sample)


def _weights(vertices, z):
    """The barycentric coordinates of z, or None if there are none or many."""
    rows = [
        [Fraction(int(x)) for x in row]
        for row in np.c_[np.r_[vertices, [z]], np.ones(len(vertices) + 1)].T
    ]
    for k in range(len(vertices)):
        at = next((i for i in range(k, len(rows)) if rows[i][k]), None)
        if at is None:
            return None
        rows[k], rows[at] = rows[at], rows[k]
        top = [x / rows[k][k] for x in rows[k]]
        rows = [[x - row[k] * y for x, y in zip(row, top, strict=True)] for row in rows]
        rows[k] = top
    if any(row[-1] for row in rows[len(vertices) :]):
        return None
    return [row[-1] for row in rows[: len(vertices)]]


def simplicial(points, sample):
    """A closed simplex holds z if one of its faces with independent vertices does."""
    m, size = sample.shape
    faces = [f for k in range(1, size + 2) for f in combinations(range(m), k)]
    simplices = [set(f) for f in faces if len(f) == size + 1]
    depths = []
    for z in points:
        near = [
            f
            for f in faces
            if np.all((sample[list(f)].min(0) <= z) & (z <= sample[list(f)].max(0)))
        ]
        holding = [set(f) for f in near if min(_weights(sample[list(f)], z) or [-1]) >= 0]
        depths.append(np.mean([any(face <= s for face in holding) for s in simplices]))
    return np.array(depths)


def zonoid(points, sample):
    from scipy.optimize import linprog

    m, size = sample.shape
    fits = [
        linprog(-np.ones(m), A_eq=(sample - z).T, b_eq=np.zeros(size), bounds=(0, 1))
        for z in points
    ]
    return np.array([-fit.fun / m for fit in fits])


def _determinants(points, sample):
    """For each subset of K sample points, the signed volume that it forms with each point."""
    subsets = np.array(list(combinations(sample, sample.shape[1])))
    return np.linalg.det(subsets[:, None] - points[None, :, None])


def oja(points, sample):
    return 1 / (1 + np.abs(_determinants(points, sample)).mean(axis=0) / factorial(sample.shape[1]))


def majority(points, sample):
    """For whole numbers that span the space."""
    own, side = _determinants(sample, sample).round(), _determinants(points, sample).round()
    above, below = (2 * (s * own >= 0).sum(axis=1, keepdims=True) >= len(sample) for s in (1, -1))
    return ((above & (side >= 0)) | (below & (side <= 0)))[own.any(axis=1)].mean(axis=0)


def peeling(points, sample):
    """For whole numbers that span the space: z is interior if it can move along every axis."""
    size = sample.shape[1]
    nudges = np.r_[np.eye(size, dtype=int), -np.eye(size, dtype=int)]
    layers, rest = np.zeros(len(points)), sample
    while rest is sample or len(rest) > size + 1:
        layers += halfspace(points, rest) > 0
        rest = rest[[all(fewest(10**9 * (rest - z) + nudge) for nudge in nudges) for z in rest]]
    return layers / len(sample)
