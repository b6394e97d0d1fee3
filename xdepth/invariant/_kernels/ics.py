"""Invariant coordinate selection for points (n, p), after Tyler, Critchley, Dümbgen and Oja."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..._compile.jit import kernel
from ..._kernels.geometry.mcd import mcd

#: "cov", "cov4", "mcd", or the function w of a weighted covariance.
Scatter = str | Callable[[np.ndarray], np.ndarray]

_EPS = float(np.finfo(np.float64).eps)


class Solution(NamedTuple):
    """``scores = (points - location) @ vectors``, and ``points = location + scores @ duals.T``."""

    kurtosis: np.ndarray
    scores: np.ndarray
    vectors: np.ndarray
    duals: np.ndarray
    location: np.ndarray
    #: The share of the total variance that the coordinates hold.
    explained: float


def solve(
    points: np.ndarray, scatters: tuple[Scatter, Scatter], most: int, eps: float, floor: float = 0
) -> Solution:
    """ICS within the span of complete points, or of their ``most`` leading principal components.

    A value x is taken as known to ``eps·|x| + floor``: directions that vary less are left out.
    The points are overwritten.
    """
    n, p = points.shape
    mean, deviation = _centre(points)
    if not np.isfinite(deviation).all():
        raise ValueError(
            "The data has infinite values, or values too large to square. Mask them, for example "
            "with da.where(np.isfinite(da))."
        )
    noise = 2 * (1 + np.sqrt(p / n)) * (eps * (abs(mean) + deviation) + floor)
    # Without a cut to principal components, the columns' units must not matter.
    scale = deviation if most >= p else np.ones(p)
    shrink = 1 / np.where(deviation > noise, scale, np.inf)
    axes, spread = _principal_axes(points, shrink, noise * shrink, most)
    if len(spread) >= n - 1:
        raise ValueError(too_few(n, len(spread)))
    if not len(spread):
        raise ValueError("The observed samples are all the same, so they have no scatter.")
    vectors, duals = shrink[:, None] * axes / spread, scale[:, None] * axes * spread
    white = points @ vectors
    if spread[-1] < 1e-2 * spread[0]:  # Whitening again removes the first pass's rounding.
        _centre(white)
        root = np.linalg.cholesky(white.T @ white / (n - 1))
        inverse = np.linalg.inv(root).T
        white, vectors, duals = white @ inverse, vectors @ inverse, duals @ root

    kurtosis, turn, centre = diagonalise(white, scatters)
    explained = min(float((duals**2).sum() / (deviation**2).sum()), 1.0)
    if centre is not None:
        white -= centre
        mean = mean + duals @ centre
    scores = white @ turn
    turn = turn * _orient(scores)
    back = turn if scatters[0] == "cov" else np.linalg.inv(turn).T
    return Solution(kurtosis, scores, vectors @ turn, duals @ back, mean, explained)


def too_few(n: int, p: int) -> str:
    """With p + 1 points or fewer, every affine invariant is the same whatever the data."""
    return (
        f"{n} observed samples are too few for ICS in {p} or more dimensions: it needs at least "
        f"{p + 2}, and works best with several times that. Pool more samples, or lower the "
        "dimension: rank= keeps the leading principal components, and densities() takes fewer "
        "knots=."
    )


def diagonalise(
    white: np.ndarray, scatters: tuple[Scatter, Scatter]
) -> tuple[np.ndarray, np.ndarray, np.ndarray | None]:
    """For points with mean 0 and covariance I: kurtoses, eigenvectors, and any other centre."""
    second = _scatter(white, scatters[1])[1]
    if scatters[0] == "cov":
        values, vectors = np.linalg.eigh(second)
        return values[::-1], vectors[:, ::-1], None
    centre, first = _scatter(white, scatters[0])
    sizes, axes = np.linalg.eigh(first)
    if not sizes[0] > 1e-13 * sizes[-1]:
        raise ValueError(
            "The first scatter is singular: the samples that it rests on lie in a hyperplane. Put "
            "'cov' first in scatters=, or lower the dimension with rank=."
        )
    root = axes / np.sqrt(sizes)
    values, vectors = np.linalg.eigh(root.T @ second @ root)
    return values[::-1], root @ vectors[:, ::-1], centre


def _scatter(white: np.ndarray, scatter: Scatter) -> tuple[np.ndarray | None, np.ndarray]:
    n, p = white.shape
    if scatter == "cov":
        return None, np.eye(p)
    if scatter == "mcd":
        return _robust(white)
    if callable(scatter):
        distance = np.sqrt(np.einsum("ij,ij->i", white, white))
        weights = np.asarray(scatter(distance), np.float64)
        if weights.shape not in ((), (n,)) or not np.isfinite(weights).all():
            raise ValueError("A scatter's function must give a finite weight for each distance.")
        weighted = white * weights[..., None]
        return None, weighted.T @ weighted / n
    total = np.zeros((p, p))
    for start in range(0, n, 2048):  # A block stays in the cache.
        weighted = _times_norm(white[start : start + 2048])
        total += weighted.T @ weighted
    return None, total / (n * (p + 2))


def _robust(white: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The MCD, sought in invariant coordinates so that its search cannot depend on the basis."""
    turn = diagonalise(white, ("cov", "cov4"))[1]
    scores = white @ turn
    turn = turn * _orient(scores)
    fit = mcd(scores)
    return turn @ fit.location, turn @ fit.covariance @ turn.T


def _principal_axes(
    centred: np.ndarray, shrink: np.ndarray, noise: np.ndarray, most: int
) -> tuple[np.ndarray, np.ndarray]:
    """The leading axes of ``centred * shrink`` that rise above the noise, and their deviations."""
    n, p = centred.shape
    clear = False
    if p < n:
        values, axes = np.linalg.eigh(centred.T @ centred * shrink * shrink[:, None])
        values, axes = values[::-1][:most], axes[:, ::-1][:, :most]
        clear = values[-1] > 1e-10 * values[0]
    if clear:
        spread = np.sqrt(values / (n - 1))
    else:  # Squaring would lose the small directions.
        scaled = centred * shrink
        _, singular, rows = np.linalg.svd(np.linalg.qr(scaled, "r") if p < n else scaled, False)
        spread, axes = singular[:most] / np.sqrt(n - 1), rows[:most].T
    real = spread > np.sqrt(noise**2 @ axes**2) + 16 * _EPS * spread[0]
    return axes[:, real], spread[real]


@kernel
def _centre(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Subtract the columns' means, and return them with the standard deviations."""
    n, p = points.shape
    first, mean, squares = points[0].copy(), np.zeros(p), np.zeros(p)
    for i in range(n):
        for j in range(p):
            mean[j] += points[i, j] - first[j]
    for j in range(p):
        mean[j] /= n
    for i in range(n):
        for j in range(p):
            x = (points[i, j] - first[j]) - mean[j]
            points[i, j] = x
            squares[j] += x * x
    for j in range(p):
        mean[j] += first[j]
        squares[j] = np.sqrt(squares[j] / (n - 1))
    return mean, squares


@kernel
def _times_norm(points: np.ndarray) -> np.ndarray:
    out = np.empty(points.shape)
    for i in range(len(points)):
        total = 0.0
        for j in range(points.shape[1]):
            total += points[i, j] ** 2
        norm = np.sqrt(total)
        for j in range(points.shape[1]):
            out[i, j] = norm * points[i, j]
    return out


@kernel
def _orient(scores: np.ndarray) -> np.ndarray:
    """Flip columns in place so that each mean exceeds its median, and return the signs.

    In a symmetric column, the first score that is off the mean becomes positive.
    """
    n, p = scores.shape
    mean, signs, excess = np.zeros(p), np.ones(p), np.zeros(p, np.int64)
    for i in range(n):
        for j in range(p):
            mean[j] += scores[i, j]
    for j in range(p):
        mean[j] /= n
    for i in range(n):
        for j in range(p):
            excess[j] += 1 if scores[i, j] < mean[j] else -1
    for j in range(p):
        lean = float(excess[j])
        if abs(lean) <= 1:  # The median lies among the two scores that are nearest to the mean.
            below, above = -np.inf, np.inf
            for i in range(n):
                x = scores[i, j] - mean[j]
                below, above = (max(below, x), above) if x < 0 else (below, min(above, x))
            lean = -below if lean > 0 else -above if lean < 0 else -below - above
        for i in range(n):
            if abs(lean) > 1e-9:
                break
            lean = scores[i, j] - mean[j]
        signs[j] = -1.0 if lean < 0 else 1.0
    for i in range(n):
        for j in range(p):
            scores[i, j] *= signs[j]
    return signs
