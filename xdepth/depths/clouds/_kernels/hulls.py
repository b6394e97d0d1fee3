"""Peel a sample's convex hulls, by Andrew's monotone chain in the plane and by Qhull beyond."""

import numpy as np

from ...._compile.background import aside
from ...._compile.interrupt import checkpoint
from ...._compile.jit import inner, kernel
from .flat import TOUCHING

_FARTHEST = 1e10


def peeled_share(points: np.ndarray, sample: np.ndarray) -> np.ndarray:
    """The number of closed layers that hold each point, over the size of the sample."""
    m, size = sample.shape
    if np.abs(sample).max() > _FARTHEST:
        raise ValueError(
            f"Hulls cannot be peeled precisely with a point more than {_FARTHEST:.0e} spreads from "
            "the others. If it is a fill value, mask it with data.where(abs(data) < limit)."
        )
    sample = sample[np.lexsort(sample.T[::-1])]
    layers, inside, rest = np.zeros(len(points)), np.arange(len(points)), sample
    while len(inside) and (rest is sample or len(rest) > size + 1):
        slack = TOUCHING + 1e-14 * np.abs(rest).max()
        if size == 2:
            faces = _chain(rest)
        else:
            slow = size > 6 or len(rest) * 10**size > 2e8
            faces = aside(_faces, rest, slack) if slow else _faces(rest, slack)
        inside = inside[_heights(points.take(inside, axis=0), faces, rest, slack) <= slack]
        layers[inside] += 1
        rest = rest.compress(_heights(rest, faces, rest, slack) < -slack, axis=0)
    return layers / m


def _faces(cloud: np.ndarray, slack: float) -> np.ndarray:
    """The hull as rows (unit normal, offset), negative inside. A flat one has two sides."""
    from scipy.spatial import ConvexHull, QhullError

    centre = cloud.mean(axis=0)
    axes = np.linalg.svd(cloud - centre, full_matrices=False)[2]
    turned = (cloud - centre) @ axes.T
    wide = np.abs(turned).max(axis=0) > slack / 2
    if wide.sum() > 1:
        try:
            equations = ConvexHull(turned[:, wide]).equations
        except QhullError:  # Many nearly coplanar points: have them joggled, far below the slack.
            equations = ConvexHull(turned[:, wide], qhull_options="QJ").equations
        normals, offsets = equations[:, :-1] @ axes[wide], equations[:, -1]
        axes, turned = axes[~wide], turned[:, ~wide]
    else:
        normals, offsets = axes[:0], np.empty(0)
    normals = np.concatenate([normals, axes, -axes])
    offsets = np.concatenate([offsets, -turned.max(axis=0), turned.min(axis=0)])
    return np.ascontiguousarray(np.column_stack([normals, offsets - normals @ centre]))


@kernel
def _chain(cloud: np.ndarray) -> np.ndarray:
    """The same for sorted points in the plane. The sides of their box close a flat hull."""
    m, x, y = len(cloud), cloud[:, 0], cloud[:, 1]
    corners, faces, count = np.empty(m, np.int64), np.zeros((2 * m + 4, 3)), 0
    for sign in (1, -1):
        k, top = 0, -np.inf
        for step in range(m):
            i = step if sign > 0 else m - 1 - step
            while k > 1:
                a, b = corners[k - 2], corners[k - 1]
                if (x[b] - x[a]) * (y[i] - y[b]) > (y[b] - y[a]) * (x[i] - x[b]):
                    break
                k -= 1
            corners[k], k, top = i, k + 1, max(top, sign * y[i])
        faces[count, 0], faces[count, 2] = sign, -sign * x[corners[k - 1]]
        faces[count + 1, 1], faces[count + 1, 2] = sign, -top
        count += 2
        for j in range(1, k):
            a, b = corners[j - 1], corners[j]
            length = np.hypot(x[b] - x[a], y[b] - y[a])
            if length > 0:
                u, v = (y[b] - y[a]) / length, (x[a] - x[b]) / length
                faces[count, 0], faces[count, 1], faces[count, 2] = u, v, -u * x[a] - v * y[a]
                count += 1
    return faces[:count]


@kernel
def _heights(points: np.ndarray, faces: np.ndarray, cloud: np.ndarray, slack: float) -> np.ndarray:
    """The greatest height above a face of the cloud's hull, or -inf well inside it."""
    size, out = points.shape[1], np.empty(len(points))
    centre = np.zeros((1, size))
    for k in range(size):
        centre[0, k] = cloud[:, k].mean()
    clearance = -_highest(centre, 0, faces) - 2 * slack
    for i in range(len(points)):
        if i % 32 == 31:
            checkpoint()
        power = 0.0
        for k in range(size):
            power += (points[i, k] - centre[0, k]) ** 2
        out[i] = _highest(points, i, faces) if np.sqrt(power) >= clearance else -np.inf
    return out


@inner
def _highest(points: np.ndarray, i: int, faces: np.ndarray) -> float:
    size, top = points.shape[1], -np.inf
    for f in range(len(faces)):
        height = faces[f, size]
        for k in range(size):
            height += faces[f, k] * points[i, k]
        top = max(top, height)
    return top
