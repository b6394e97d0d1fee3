"""Coordinates in which the bulk of one cloud is round, whatever its units and its gross errors."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from .span import Span, robust_span, transform, trimmed_span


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
    return next(fit_each(sample[None], trim))


def fit_each(samples: np.ndarray, trim: bool = True) -> Iterator[Sphere]:
    """The same for samples (p, n, K), in which a missing point is NaN in every coordinate."""
    flat = fitted = robust_span(samples)
    place = 3 * (~np.isnan(samples[..., 0])).sum(axis=1) // 4
    for reach in (1, 1, 9) if trim else ():
        fitted = trimmed_span(samples, fitted, flat.rank, place, reach * (1 + 1e-6))
    forward, backward = fitted.matrix, np.linalg.inv(fitted.matrix)
    # Of all whitenings of the whole space, take the one that turns the cloud least.
    full = flat.rank == samples.shape[2]
    left, _, right = np.linalg.svd(
        np.linalg.norm(backward[full], axis=1)[..., None] * forward[full]
    )
    turn = np.tile(np.eye(samples.shape[2]), (len(samples), 1, 1))
    turn[full] = left @ right
    forward, backward = forward @ turn.mT, turn @ backward
    for p, rank in enumerate(flat.rank):
        own = Span(*(part[p : p + 1] for part in flat))
        yield Sphere(own, fitted.centre[p], forward[p, :, :rank], backward[p, :rank])
