"""Coordinates in which the bulk of one cloud is round, whatever its units and its gross errors."""

from typing import NamedTuple

import numpy as np

from .clouds.span import Span, robust_span, span, transform


class Sphere(NamedTuple):
    """An affine map onto the flat that a sample spans."""

    flat: Span
    centre: np.ndarray
    #: (coordinate, rank), and the map back.
    forward: np.ndarray
    backward: np.ndarray

    @property
    def rank(self) -> int:
        return self.forward.shape[1]

    def apply(self, points: np.ndarray) -> np.ndarray:
        return transform(points[None], self.centre[None], self.forward[None])[0]

    def undo(self, points: np.ndarray) -> np.ndarray:
        return points @ self.backward + self.centre

    def spans(self, points: np.ndarray) -> np.ndarray:
        """Which points lie in the flat."""
        return ~self.flat.place(points[None])[1][0]


def fit(sample: np.ndarray, trim: bool = True) -> Sphere:
    """Whiten complete points (n, K) by the covariance of those near the central three quarters.

    Points are set aside only while the rest span as much. Without ``trim``, far points are merely
    drawn in, which is quicker but does not follow a rotation.
    """
    flat = fitted = robust_span(sample[None])
    rank = int(flat.rank[0])
    for reach in (1, 1, 9) if trim else ():
        distance = fitted.squared_distance(sample[None])
        place = 3 * len(sample) // 4
        limit = reach * np.partition(distance[0], place)[place] * (1 + 1e-6)
        trimmed = span(sample[None], 1.0 * (distance <= limit))
        fitted = trimmed if trimmed.rank[0] == rank else fitted
    forward, backward = fitted.matrix[0, :, :rank], np.linalg.inv(fitted.matrix[0])[:rank]
    if rank == sample.shape[1]:  # Of all whitenings, take the one that turns the cloud least.
        left, _, right = np.linalg.svd(np.linalg.norm(backward, axis=0)[:, None] * forward)
        forward, backward = forward @ (left @ right).T, left @ right @ backward
    return Sphere(flat, fitted.centre[0], forward, backward)
