"""The Euclidean space that ICS works in, and the way from a tile of data into it and back."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import xarray as xr

from .._frame import Frame, checks
from .._frame.spacing import places
from .._frame.values import refuse_infinite
from ._grid import quadrature
from ._kernels import ics, logspline
from ._kernels.ics import Scatter, Solution
from ._kernels.log_densities import log_ratio

#: Principal components kept of functions whose dimension nothing states.
RANK = 12


@dataclass(frozen=True)
class Space:
    """How to solve one problem. Picklable, and the same for every problem of a call."""

    name: str
    scatters: tuple[Scatter, Scatter]
    #: The most coordinates that a problem can have, and the precision of the stored values.
    most: int
    eps: float
    #: For functions on a grid: the quadrature, and any basis, times its root and orthonormal.
    weights: np.ndarray | None = None
    basis: np.ndarray | None = None
    #: For coefficients: the basis' inner products.
    gram: np.ndarray | None = None

    def solve(self, values: np.ndarray) -> tuple[np.ndarray | slice, Solution | None]:
        """Which rows of the values (n, t) are observed, and their solution if there are any."""
        values = self._placed(values)
        rows: np.ndarray | slice = slice(None)
        columns: np.ndarray | slice = slice(None)
        width = values.shape[1]
        if np.isnan(values.min()):
            seen = ~np.isnan(values)
            if not seen.any():
                return rows, None
            columns = seen.any(0)
            rows = self._whole(seen[:, columns])
            values = np.ascontiguousarray(values[rows][:, columns])
        if len(values) < 3:
            raise ValueError(ics.too_few(len(values), 1))

        floor = 0.0
        if self.name == "bayes" and self.weights is not None:
            # A density's relative error is absolute in its logarithm, and may date from float32.
            inherited = min(1e-7 * np.sqrt(self.weights.max()), 1e-6 * np.ptp(values, 0).max())
            floor = max(self.eps * np.sqrt(self.weights.max()), inherited)
        found = ics.solve(values, self.scatters, self.most, self.eps, floor)
        parts = np.full((width, 2 * len(found.kurtosis) + 1), np.nan)
        parts[columns] = np.column_stack([found.location, found.vectors, found.duals])
        if self.basis is not None:
            parts = self.basis @ parts
        if self.weights is not None:
            parts /= np.sqrt(self.weights)[:, None]
        vectors, duals = parts[:, 1 : 1 + len(found.kurtosis)], parts[:, 1 + len(found.kurtosis) :]
        if self.gram is not None:
            vectors[columns] = np.linalg.solve(self.gram[columns][:, columns], vectors[columns])
        return rows, found._replace(location=parts[:, 0], vectors=vectors, duals=duals)

    def scores(self, values: np.ndarray, center: np.ndarray, vectors: np.ndarray) -> np.ndarray:
        """Of other values (n, t), from a solution's center (t) and eigenfunctions (t, ic)."""
        values = self._placed(values)
        if self.weights is not None:
            root = np.sqrt(self.weights)
            center, vectors = center * root, vectors * root[:, None]
        if self.basis is not None:
            center, vectors = center @ self.basis, self.basis.T @ vectors
        used = ~np.isnan(center)
        if not used.any():
            return np.full((len(values), self.most), np.nan)
        values, vectors = values[:, used] - center[used], vectors[used]
        refuse_infinite(values, "ICS")
        self._whole(~np.isnan(values))
        return values @ (vectors if self.gram is None else self.gram[used][:, used] @ vectors)

    def _placed(self, values: np.ndarray) -> np.ndarray:
        """Coordinates whose dot product is the space's, unless it has a Gram matrix."""
        if self.weights is not None:
            values = log_ratio(values, self.weights) if self.name == "bayes" else values
            values *= np.sqrt(self.weights)
        return values if self.basis is None else _project(values, self.basis)

    def _whole(self, seen: np.ndarray) -> np.ndarray:
        rows = np.all(seen, axis=1)
        if self.weights is not None and (rows != seen.any(1)).any():
            raise ValueError(
                "Some curves have gaps, and ICS needs whole functions. Pass basis=, such as "
                "basis=12 for that many B-splines, to fit each curve to its observed points."
            )
        return rows


def space_of(
    frame: Frame, name: str | None, scatters: Any, rank: int | None, basis: Any, gram: Any
) -> Space:
    """Check the options that ``ics`` and ``ics_outliers`` share."""
    attrs = frame.source.attrs | frame.baseline.attrs
    if basis is not None and gram is not None:
        raise ValueError("Pass basis= for functions on a grid or gram= for coefficients, not both.")
    recorded = attrs.get("space") if attrs.get("space") in ("bayes", "l2") else None
    if name is None:
        name = "l2" if gram is not None else recorded or ("euclidean" if basis is None else "l2")
    if name not in ("bayes", "l2", "euclidean"):
        raise ValueError(f"space={name!r} is unknown. Use 'bayes', 'l2' or 'euclidean'.")
    if name == "euclidean" and (basis is not None or gram is not None):
        raise ValueError("A point cloud has no basis= or gram=. Leave out space='euclidean'.")
    pair = tuple(scatters) if isinstance(scatters, tuple | list) else ()
    if len(pair) != 2 or not all(callable(s) or s in ("cov", "cov4", "mcd") for s in pair):
        raise ValueError(
            "scatters must be a pair, each 'cov', 'cov4', 'mcd' or a function of the Mahalanobis "
            f"distance, such as ('mcd', 'cov'), not {scatters!r}."
        )
    if pair[0] == pair[1]:
        raise ValueError("The two scatters must differ, or every direction has kurtosis 1.")

    weights, most = None, frame.points
    if gram is not None:
        gram = _gram(gram, frame.points)
    elif name != "euclidean":
        weights = quadrature(frame)
        if basis is not None:
            basis = _orthonormal(_on_grid(basis, frame), weights, name == "bayes")
            most = basis.shape[1]
        else:
            most -= name == "bayes"
            if rank is None:
                most = min(most, int(attrs.get("dimension", RANK)) if recorded else RANK)
    if rank is not None:
        most = min(most, checks.count(rank, "rank"))
    if frame.size < (most + 2 if weights is None else 3):
        raise ValueError(ics.too_few(frame.size, most))
    dtype = frame.baseline.dtype
    eps = float(np.finfo(dtype if dtype.kind == "f" else np.float64).eps)
    return Space(name, (pair[0], pair[1]), most, eps, weights, basis, gram)


def _gram(gram: Any, size: int) -> np.ndarray:
    matrix = np.array(gram.gram_matrix() if hasattr(gram, "gram_matrix") else gram, np.float64)
    if matrix.shape != (size, size):
        raise ValueError(f"gram has shape {matrix.shape}, but there are {size} coefficients.")
    symmetric = abs(matrix - matrix.T).max() <= 1e-6 * abs(matrix).max()
    if not (symmetric and np.linalg.eigvalsh(matrix)[0] > 0):
        raise ValueError("gram must be symmetric and positive definite, as that of a basis is.")
    return matrix


def _on_grid(basis: Any, frame: Frame) -> np.ndarray:
    """The basis functions (point, function)."""
    if isinstance(basis, xr.DataArray):
        along = [name for name in basis.dims if name not in frame.grid]
        if len(along) != 1 or basis.ndim != len(frame.grid) + 1:
            raise ValueError(
                f"basis needs the dimensions {frame.grid} and one more, but has {basis.dims}."
            )
        field = frame.field(basis, "point", "basis", extra=along)
        return np.array(field.array, np.float64).reshape(frame.points, -1)
    if len(frame.grid) > 1:
        raise ValueError(f"Over {frame.grid}, basis must be a DataArray of the basis functions.")
    x = places(frame.source, frame.grid[0])
    if hasattr(basis, "n_basis"):  # scikit-fda gives (function, point, component).
        return basis(x)[..., 0].T
    count = checks.count(basis, "basis, as a number of cubic B-splines,", 4)
    return logspline.evaluate(np.linspace(x.min(), x.max(), count - 2), x)


def _orthonormal(functions: np.ndarray, weights: np.ndarray, centre: bool) -> np.ndarray:
    if not np.isfinite(functions).all() or not functions.any():
        raise ValueError("The basis functions must be finite, and not all zero, on the grid.")
    functions = functions / np.where(functions.any(0), abs(functions).max(0), 1)
    if centre:
        functions = functions - weights @ functions / weights.sum()
    axes, sizes, _ = np.linalg.svd(functions * np.sqrt(weights)[:, None], full_matrices=False)
    return axes[:, sizes > 1e-12 * sizes[0]]


def _project(values: np.ndarray, basis: np.ndarray) -> np.ndarray:
    """Least-squares coefficients. NaN where the gaps hide 99% of some function in the span."""
    if np.isinf(values).any():
        raise ValueError("The data has infinite values. Mask them: da.where(np.isfinite(da)).")
    missing = np.isnan(values)
    coefficients = np.where(missing, 0, values) @ basis
    for row in np.flatnonzero(missing.any(1)):
        hidden = basis[missing[row]]
        shares, axes = np.linalg.eigh(np.eye(basis.shape[1]) - hidden.T @ hidden)
        fitted = shares[0] > 0.01
        coefficients[row] = axes @ (coefficients[row] @ axes / shares) if fitted else np.nan
    return coefficients
