"""Peel a sample's convex hulls, which Qhull finds."""

import numpy as np

from ..jit import kernel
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
    layers, inside, rest = np.zeros(len(points)), np.arange(len(points)), sample
    while len(inside) and (rest is sample or len(rest) > size + 1):
        slack = TOUCHING + 1e-14 * np.abs(rest).max()
        faces, centre = _faces(rest, slack), rest.mean(axis=0)
        inside = inside[_beyond(points[inside], faces, centre, slack) <= slack]
        layers[inside] += 1
        rest = rest[_beyond(rest, faces, centre, slack) < -slack]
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
    return np.column_stack([normals, offsets - normals @ centre])


def _beyond(points: np.ndarray, faces: np.ndarray, centre: np.ndarray, slack: float) -> np.ndarray:
    out = np.empty(len(points))
    clearance = -(faces[:, :-1] @ centre + faces[:, -1]).max()
    _heights(np.ascontiguousarray(points), faces.T.copy(), centre, clearance - 2 * slack, out)
    return out


@kernel
def _heights(
    points: np.ndarray, faces: np.ndarray, centre: np.ndarray, clearance: float, out: np.ndarray
) -> None:
    """The greatest height above a face, or -inf within ``clearance`` of the centre."""
    size = points.shape[1]
    for i in range(len(points)):
        power, top = 0.0, -np.inf
        for k in range(size):
            power += (points[i, k] - centre[k]) ** 2
        for f in range(faces.shape[1] if np.sqrt(power) >= clearance else 0):
            height = faces[size, f]
            for k in range(size):
                height += faces[k, f] * points[i, k]
            top = max(top, height)
        out[i] = top
