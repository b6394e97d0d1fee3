"""Whiten a sample within the flat that it spans, so that a singular covariance does no harm."""

from typing import NamedTuple

import numpy as np

from ..._compile.background import aside
from ..._compile.jit import kernel
from ..robust import median_unit
from .lattice import RESOLUTION, rounding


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
    columns = np.array(sample.transpose(0, 2, 1), np.float64, order="C")
    given = np.ones((problems, m)) if weights is None else np.array(weights, np.float64, order="C")
    centre, scale, error = _standardise(columns, given)
    slow = problems * (m + 10 * size) * size**2 > 5e9
    deviations, axes = aside(_principal, columns) if slow else _principal(columns)
    noise = (np.abs(axes) @ error[..., None])[..., 0]
    within = np.logical_and.accumulate(deviations > noise, axis=1)
    deviations[~within] = 1
    matrix = axes.transpose(0, 2, 1) / scale[..., None] / deviations[:, None]
    return Span(centre, matrix, within.sum(axis=1), noise / deviations)


def _principal(columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    problems, size, m = columns.shape
    triangle = np.zeros((problems, size, size))
    triangle[:, :m] = np.linalg.qr(columns.transpose(0, 2, 1), mode="r")
    return np.linalg.svd(triangle)[1:]


@kernel
def _standardise(
    columns: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Centre and weigh the columns in place, to length 1 or 0. ``weights`` are overwritten.

    Returns the means, the scales, and how far rounding can move a value, in those scales.
    """
    problems, size, m = columns.shape
    centre, scale, error = (
        np.zeros((problems, size)),
        np.empty((problems, size)),
        np.empty((problems, size)),
    )
    for p in range(problems):
        weight, total = weights[p], 0.0
        for i in range(m):
            weight[i] = weight[i] if columns[p, 0, i] == columns[p, 0, i] else 0.0
            total += weight[i]
        for k in range(size):
            column = columns[p, k]
            precision = rounding(column)
            for _ in range(2):  # The second pass removes the rounding of the first.
                shift = 0.0
                for i in range(m):
                    shift += column[i] * weight[i] if weight[i] > 0 else 0.0
                shift /= total if total > 0 else 1.0
                centre[p, k] += shift
                for i in range(m):
                    column[i] = column[i] - shift if weight[i] > 0 else 0.0
            largest = squares = 0.0
            for i in range(m):
                column[i] *= np.sqrt(weight[i] / max(total - 1, 1.0))
                largest = max(largest, abs(column[i]))
            for i in range(m if largest else 0):
                squares += (column[i] / largest) ** 2
            length, offset = largest * np.sqrt(squares), abs(centre[p, k])
            varies = length > 2.0**-50 * offset
            scale[p, k] = length if varies else offset if offset else 1.0
            error[p, k] = RESOLUTION + min(precision * (offset / scale[p, k] + 1), 1e-3)
            for i in range(m):
                column[i] = column[i] / length if varies else 0.0
    return centre, scale, error


def robust_span(sample: np.ndarray) -> Span:
    """The same flat, with far points drawn in so that they cannot hide the others' extent."""
    centre, scale = median_unit(np.array(sample.transpose(0, 2, 1), order="C"))
    distance = (np.abs(sample - centre[:, None]) / scale[:, None]).max(axis=2)
    return span(sample, (10 / np.maximum(distance, 10)) ** 2)


def trimmed_span(
    sample: np.ndarray, fit: Span, rank: np.ndarray, place: np.ndarray, reach: float
) -> Span:
    """Refit to the points within ``reach`` times the squared distance of the one at ``place``.

    Where those span less than ``rank``, the fit stays.
    """
    distance = fit.squared_distance(sample)
    limit = np.sort(distance)[np.arange(len(sample)), place, None]
    refit = span(sample, distance <= limit * reach)
    full = refit.rank == rank
    if full.all():
        return refit
    return Span(*(np.where(full, a.T, b.T).T for a, b in zip(refit, fit, strict=True)))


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
