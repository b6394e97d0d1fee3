"""Whiten a sample within the flat that it spans, so that a singular covariance does no harm."""

from typing import NamedTuple

import numpy as np

from ..jit import kernel
from .lattice import RESOLUTION, centre_and_spread, rounding


class Span(NamedTuple):
    """The affine map that gives each problem's sample mean 0 and covariance 1."""

    centre: np.ndarray
    #: Its columns give the new coordinates: ``rank`` within the flat, then those across it.
    matrix: np.ndarray
    rank: np.ndarray
    #: How far rounding can move a point along each new coordinate.
    noise: np.ndarray

    def place(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The new coordinates, 0 beyond the rank, and which points lie off the flat."""
        placed = transform(points, self.centre, self.matrix)
        across = (np.arange(points.shape[2]) >= self.rank[:, None])[:, None]
        if not across.any():
            return placed, np.zeros(points.shape[:2], bool)
        # A tilt of the flat that is within rounding grows with the distance from the centre.
        distance = np.where(across, 0, np.abs(placed)).max(axis=2, keepdims=True)
        off = (across & (np.abs(placed) > self.noise[:, None] * (8 + distance))).any(axis=2)
        return placed * ~across, off

    def squared_distance(self, points: np.ndarray) -> np.ndarray:
        """The squared Mahalanobis distance from the centre, infinite off the flat."""
        placed, off = self.place(points)
        return np.where(off, np.inf, np.einsum("pnk,pnk->pn", placed, placed))

    def log_volume(self) -> np.ndarray:
        """The logarithm of the original volume, within the flat, of a unit cube."""
        size = self.matrix.shape[1]
        out = -np.linalg.slogdet(self.matrix)[1]
        for p in np.flatnonzero(self.rank < size):
            across = np.linalg.qr(self.matrix[p, :, self.rank[p] :]).R
            out[p] += np.log(np.abs(across.diagonal())).sum()
        return out


def span(sample: np.ndarray, weights: np.ndarray | None = None) -> Span:
    """Fit the map to the mean and the covariance, with divisor m - 1, of the weighted sample."""
    problems, m, size = sample.shape
    columns = np.array(sample.transpose(0, 2, 1), order="C")
    precision = rounding(columns)
    seen = ~np.isnan(columns[:, 0])
    weights = (seen * 1.0 if weights is None else np.where(seen, weights, 0.0))[:, None]
    if not weights.all():
        columns = np.where(weights > 0, columns, 0.0)
    total = weights.sum(axis=2)
    centre = np.zeros((problems, size))
    for _ in range(2):  # The second pass removes the rounding of the first.
        shift = (columns * weights).sum(axis=2) / np.where(total > 0, total, 1)
        centre += shift
        columns -= shift[..., None]
    columns *= np.sqrt(weights / np.maximum(total - 1, 1)[..., None])

    largest = np.abs(columns).max(axis=2)
    columns /= np.where(largest > 0, largest, 1)[..., None]
    length = np.sqrt(np.einsum("pkm,pkm->pk", columns, columns))
    varies = largest * length > 2.0**-50 * np.abs(centre)
    scale = np.where(varies, largest * length, np.where(centre != 0, np.abs(centre), 1))
    columns *= (varies / np.where(varies, length, 1))[..., None]

    triangle = np.zeros((problems, size, size))
    triangle[:, :m] = np.linalg.qr(columns.transpose(0, 2, 1), mode="r")
    _, deviations, axes = np.linalg.svd(triangle)
    error = RESOLUTION + np.minimum(precision * (np.abs(centre) / scale + 1), 1e-3)
    noise = np.einsum("pjk,pk->pj", np.abs(axes), error)
    within = np.logical_and.accumulate(deviations > noise, axis=1)
    deviations = np.where(within, deviations, 1)
    matrix = axes.transpose(0, 2, 1) / scale[..., None] / deviations[:, None]
    return Span(centre, matrix, within.sum(axis=1), noise / deviations)


def robust_span(sample: np.ndarray) -> Span:
    """The same flat, with far points drawn in so that they cannot hide the others' extent."""
    centre, scale = centre_and_spread(np.array(sample.transpose(0, 2, 1), order="C"))
    distance = (np.abs(sample - centre[:, None]) / scale[:, None]).max(axis=2)
    return span(sample, (10 / np.maximum(distance, 10)) ** 2)


def transform(points: np.ndarray, centre: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """``(points - centre) @ matrix``, rounded alike for equal points in any tile."""
    out = np.zeros((*points.shape[:2], matrix.shape[2]))
    points, centre, matrix = (np.require(a, float, ["C", "W"]) for a in (points, centre, matrix))
    _transform(points, centre, matrix, out)
    return out


@kernel
def _transform(points: np.ndarray, centre: np.ndarray, matrix: np.ndarray, out: np.ndarray) -> None:
    for p in range(points.shape[0]):
        for i in range(points.shape[1]):
            for k in range(points.shape[2]):
                x = points[p, i, k] - centre[p, k]
                for j in range(matrix.shape[2]):
                    out[p, i, j] += x * matrix[p, k, j]
