"""Inverse covariances of curves, as one matrix or without one.

With P the precision and m a gap, the best linear prediction of a curve x errs there by
``inv(P[m, m]) @ (P @ x)[m]``. So a gap costs a system of its own size.
"""

from functools import cached_property, lru_cache
from typing import Any

import numpy as np
from scipy import linalg, sparse
from scipy.sparse.linalg import splu

from ..._compile.interrupt import checkpoint
from .batches import Batch
from .systems import solve_each

#: Curves with more values get no covariance matrix.
DENSE = 800


class Grid:
    """Points (point, axis), each linked to the next along every axis. Each has ``parts`` values."""

    def __init__(self, places: np.ndarray, parts: int) -> None:
        self.parts, self.places = parts, places.copy()
        links = []
        for axis, along in enumerate(self.places.T):
            others = np.delete(self.places, axis, 1)
            order = np.lexsort([along, *others.T])
            linked = (others[order[1:]] == others[order[:-1]]).all(1)
            low, high = order[:-1][linked], order[1:][linked]
            along /= np.median(along[high] - along[low]) if len(low) else 1
            links.append((low, high, np.maximum(along[high] - along[low], 1e-3) ** -0.5))
        self.low, self.high, slope = map(np.concatenate, zip(*links, strict=True))
        unit = sparse.eye_array(len(places), format="csr")
        self.slopes = sparse.diags_array(slope) @ (unit[self.high] - unit[self.low])
        self.laplacian = (self.slopes.T @ self.slopes).tocsr()
        self.width = max(len(places) ** (1 / places.shape[1]), 2)
        self._fields: dict[tuple[int, float], Any] = {}

    @staticmethod
    def of(places: np.ndarray, parts: int) -> "Grid":
        """The same object for the many problems that share a small grid."""
        if len(places) * parts > DENSE:
            return Grid(places, parts)
        return _small_grid(places.astype(float).tobytes(), places.shape[1], parts)

    @cached_property
    def waves(self) -> np.ndarray:
        """The grid's own cosines as columns, the slowest first."""
        return np.linalg.eigh(self.laplacian.toarray())[1]

    def matern(self, order: int, reach: float) -> Any:
        """B such that B'B is the precision of a Matérn field (Lindgren, Rue and Lindström 2011)."""
        unit = sparse.eye_array(len(self.places))
        if order == 1:
            return sparse.vstack([unit / reach, self.slopes])
        return unit / reach**2 + self.laplacian

    def field(self, order: int, reach: float) -> "Dense | Markov":
        """The precision of independent Matérn fields, one for each part."""
        if (order, reach) not in self._fields:
            root = sparse.kron(self.matern(order, reach), sparse.eye_array(self.parts), "csr")
            self._fields[order, reach] = Markov(root, np.empty((0, root.shape[1])))
        found = self._fields[order, reach]
        return found if found.root.shape[1] > DENSE else Dense(found.sparse.toarray())

    def stationary(self, covariance: np.ndarray) -> np.ndarray:
        """The covariance with the same spectra and cross-spectra, and independent waves."""
        points, parts, waves = len(self.places), self.parts, self.waves
        blocks = covariance.reshape(points, parts, points, parts).transpose(1, 3, 0, 2)
        spectra = ((np.ascontiguousarray(blocks) @ waves) * waves).sum(2)
        spectra[..., 2:-1] = (spectra[..., 1:-2] + spectra[..., 2:-1] + spectra[..., 3:]) / 3
        blocks = (waves * spectra[:, :, None]) @ waves.T
        return blocks.transpose(2, 0, 3, 1).reshape(covariance.shape)

    def relevance(self, gaps: np.ndarray) -> np.ndarray:
        """Weights for comparing curves outside their gaps. Two thirds of them lie near a gap."""
        gaps = gaps.reshape(len(gaps), len(self.places), self.parts)
        near = splu(self._blur).solve(gaps.any(2).T.astype(float)).T[..., None] * ~gaps
        near *= 2 / (near.mean((1, 2), keepdims=True) + 1e-300)
        return (near + ~gaps).reshape(len(gaps), -1)

    @cached_property
    def _blur(self) -> Any:
        return self.matern(2, 1 + self.width / 20).tocsc()

    def runs(self, gaps: np.ndarray) -> np.ndarray:
        """How long each curve's gaps are: their points for each link that leaves them."""
        gaps = gaps.reshape(len(gaps), len(self.places), self.parts)
        rim = (gaps[:, self.low] != gaps[:, self.high]).sum((1, 2))
        return np.maximum(gaps.sum((1, 2)), 1) / np.maximum(rim, 2)


@lru_cache(4)
def _small_grid(places: bytes, axes: int, parts: int) -> Grid:
    return Grid(np.frombuffer(places).reshape(-1, axes), parts)


class Dense:
    """The precision as a matrix."""

    def __init__(self, matrix: np.ndarray) -> None:
        self.matrix = np.ascontiguousarray(matrix)

    @classmethod
    def of(cls, covariance: np.ndarray) -> "Dense":
        lifted = covariance + np.diag(1e-9 * covariance.diagonal())
        root = linalg.lapack.dtrtri(np.linalg.cholesky(lifted), lower=True)[0]
        return cls(root.T @ root)

    def times(self, curves: np.ndarray) -> np.ndarray:
        return curves @ self.matrix

    def solve(self, gap: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """``rows @ inv(P[gap, gap])``."""
        if len(rows) > 2 * len(gap):  # A product is faster than substitution.
            return rows @ self.solve(gap, np.eye(len(gap)))
        points = np.array([gap])
        return solve_each(self.matrix, points, np.array([len(gap)]), rows[None])[0]

    def solve_each(self, batch: Batch, rows: np.ndarray) -> np.ndarray:
        """``solve`` for each gap of the batch, with ``rows`` (gap, row, point)."""
        return solve_each(self.matrix, batch.points, batch.sizes, rows)

    def noise(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """Random curves of this precision, times it."""
        return rng.normal(size=(count, len(self.matrix))) @ np.linalg.cholesky(self.matrix).T


class Markov:
    """The precision of a field whose own is B'B, plus random multiples of a few ``shapes``.

    By Woodbury's identity it is a sparse matrix less one of low rank.
    """

    def __init__(self, root: Any, shapes: np.ndarray) -> None:
        self.root, self.shapes, self.sparse = root, shapes, (root.T @ root).tocsr()
        self.pulls = shapes @ self.sparse
        self.inner = np.eye(len(shapes)) + self.pulls @ shapes.T

    def times(self, curves: np.ndarray) -> np.ndarray:
        less = np.linalg.solve(self.inner, self.pulls @ curves.T).T @ self.pulls
        return np.subtract(curves @ self.sparse, less, out=less)

    def solve(self, gap: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """``rows @ inv(P[gap, gap])``."""
        pulls = self.pulls[:, gap]
        factors = splu(self.sparse[gap][:, gap].T, "MMD_AT_PLUS_A", 0)
        plain, more = np.split(factors.solve(np.vstack([rows, pulls]).T).T, [len(rows)])
        return plain + np.linalg.solve(self.inner - more @ pulls.T, pulls @ plain.T).T @ more

    def solve_each(self, batch: Batch, rows: np.ndarray) -> np.ndarray:
        """``solve`` for each gap of the batch, with ``rows`` (gap, row, point)."""
        found = np.zeros_like(rows)
        for k, size in enumerate(batch.sizes):
            checkpoint()
            found[k, :, :size] = self.solve(batch.points[k, :size], rows[k, :, :size])
        return found

    def noise(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """Random curves of this precision, times it."""
        field = rng.normal(size=(count, self.root.shape[0])) @ self.root
        amounts = rng.normal(size=(count, len(self.shapes))) - field @ self.shapes.T
        return field + np.linalg.solve(self.inner, amounts.T).T @ self.pulls
