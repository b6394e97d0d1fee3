"""Fit a scikit-fda basis to the points that are observed."""

import math
from collections.abc import Hashable
from functools import partial
from numbers import Integral, Real
from typing import Any, Literal

import numpy as np
import xarray as xr

from .._engine import Axes, Field, Output, sweep
from .._extras import require
from .._frame import Dims, needs_one_variable
from .._frame.align import some
from ._labels import Labels
from .convert import outside

#: Values in the matrices that a batch of gap patterns needs at once.
_BATCH = 1 << 18


@needs_one_variable
def to_fdatabasis(
    data: xr.DataArray,
    dim: Dims,
    *,
    basis: Any,
    penalty: Any = 0.0,
    order: int = 2,
    component: Hashable | None = None,
    sparse: Literal["raise", "nan"] = "raise",
    max_amplification: float = 10.0,
) -> Any:
    """Fit each curve's observed points, as a scikit-fda ``FDataBasis``. Computes chunked data.

    The fit f minimises ``sum((y - f(t))**2) + penalty * integral((D**order f)**2)``, as in Ramsay
    and Silverman, Functional Data Analysis, chapter 5. Labels are converted as in
    ``to_fdatagrid``. A curve that is never observed has NaN coefficients.

    Parameters
    ----------
    {shared}
    basis : skfda.representation.basis.Basis
        Without a ``domain_range`` of its own, it is stretched over the grid. Components share it,
        unless it is a ``VectorValuedBasis``.
    penalty : float or skfda.misc.regularization.L2Regularization, default 0
        The weight of roughness. It also carries a fit smoothly across gaps.
    order : int, default 2
        The derivative whose square is the roughness.
    sparse : {"raise", "nan"}
        What to do about curves that are too sparse for the basis: raise an error that names
        them, or give them NaN coefficients.
    max_amplification : float, default 10
        A curve is too sparse if its points do not determine the fit, or if at some grid point the
        fit's standard error would be more than this many times that of one observation.
        With a penalty this is the Bayesian standard error, which grows with the length of a gap.
        It is also too sparse if the fit leaves the range of its values by more than that range,
        unless it follows them to within 2% of it. ``math.inf`` accepts every determined fit.

    Examples
    --------
    >>> from skfda.representation.basis import MonomialBasis
    >>> da = xr.DataArray([[0, 1, np.nan, 9, 16]], dims=("curve", "t"))
    >>> fit = da.depth.to_fdatabasis("t", basis=MonomialBasis(n_basis=3))
    >>> xdepth.from_fdata(fit, derivative=1).values[0, 1:].round(6)
    array([2., 4., 6., 8.])
    """
    skfda = require("skfda", "fda")
    bases = skfda.representation.basis
    if not isinstance(basis, bases.Basis):
        raise TypeError(
            f"basis must be a scikit-fda basis, such as BSplineBasis(n_basis=12), not {basis!r}."
        )
    if sparse not in ("raise", "nan"):
        raise ValueError(f"sparse={sparse!r} is unknown. Use 'raise' or 'nan'.")
    if not isinstance(max_amplification, Real) or not max_amplification >= 1:
        raise ValueError(f"max_amplification must be at least 1, not {max_amplification!r}.")
    labels = Labels(data, dim, component)
    values = labels.matrix(data)
    count = values.shape[-1]
    parts = basis.basis_list if isinstance(basis, bases.VectorValuedBasis) else [basis] * count
    if basis.dim_domain != len(labels.grid) or len(parts) != count:
        raise ValueError(
            f"The basis has {basis.dim_domain} argument(s) and {len(parts)} component(s), but the "
            f"curves have {len(labels.grid)} and {count}. Surfaces need a TensorBasis, and "
            "vector-valued curves component=."
        )
    parts = [_stretched(part, labels, bases) for part in parts]
    blocks, wild = [], np.zeros(len(values), bool)
    for number, part in enumerate(parts):
        curves = Field(values[..., number].reshape(len(values), -1), "value", raw=True)
        design, back = _design(part, labels, _roughness(part, penalty, order))
        outputs = [Output("curve", (part.n_basis,)), Output("curve", dtype=bool)]
        fit = partial(_fit, *design, float(max_amplification))
        fitted, failed = sweep(fit, [curves], outputs, Axes(0, 1, 1), whole="curve", name="fit")
        blocks.append(fitted.array[:, 0] @ back.T)
        wild |= failed.array[:, 0]
    if sparse == "raise" and wild.any():
        names = [f"({labels.samples[i]})" for i in np.flatnonzero(wild)]
        raise ValueError(
            f"{len(names)} of {len(wild)} curves are too sparse for {parts[0].n_basis} basis "
            f"functions, so their fit would swing in the gaps. By {labels.rows} they are "
            f"{some(names, 10)}. Use fewer functions or a larger penalty=, or pass sparse='nan' "
            "to leave these curves unobserved."
        )
    basis = parts[0] if component is None else bases.VectorValuedBasis(parts)
    return labels.attach(skfda.FDataBasis(basis, np.hstack(blocks), **labels.names()))


def _stretched(basis: Any, labels: Labels, bases: Any) -> Any:
    """The basis on the grid's range, unless it has a domain of its own that holds the grid."""
    ranges = [tuple(axis.points[[0, -1]].tolist()) for axis in labels.axes]
    if isinstance(basis, bases.TensorBasis) and len(basis.basis_list) == len(ranges):
        factors = zip(basis.basis_list, ranges, strict=True)
        basis = bases.TensorBasis([_on(factor, [ends]) for factor, ends in factors])
    basis = _on(basis, ranges)
    for axis, domain, ends in zip(labels.axes, basis.domain_range, ranges, strict=True):
        if outside(axis.points, domain).any():
            raise ValueError(
                f"The basis covers {domain}, but {axis.name!r} runs over {ends} in scikit-fda's "
                "numbers. Leave out its domain_range, widen it, or select part of the data."
            )
    return basis


def _on(basis: Any, ranges: list[tuple[float, ...]]) -> Any:
    return basis if basis.is_domain_range_fixed() else basis.rescale(ranges)


def _roughness(basis: Any, penalty: Any, order: int) -> np.ndarray:
    """Rows whose squared products with the coefficients add up to the penalty."""
    from skfda.misc.operators import LinearDifferentialOperator
    from skfda.misc.regularization import L2Regularization

    if not isinstance(penalty, L2Regularization):
        if not isinstance(penalty, Real) or not 0 <= float(penalty) < math.inf:
            raise ValueError(
                f"penalty must be a number from 0 up or an L2Regularization, not {penalty!r}."
            )
        if not isinstance(order, Integral) or order < 0:
            raise ValueError(f"order is that of a derivative, such as 2, not {order!r}.")
        if not penalty:
            return np.empty((0, basis.n_basis))
        if basis.dim_domain > 1:
            raise ValueError("For surfaces, pass an L2Regularization as penalty.")
        operator = LinearDifferentialOperator(int(order))
        penalty = L2Regularization(operator, regularization_parameter=penalty)
    matrix = penalty.penalty_matrix(basis)
    scale = np.sqrt(np.where(np.diag(matrix) > 0, np.diag(matrix), 1))
    sizes, vectors = np.linalg.eigh(matrix / np.outer(scale, scale))
    kept = sizes > 1e-14 * sizes[-1]
    return (vectors[:, kept] * np.sqrt(sizes[kept])).T * scale


def _design(
    basis: Any, labels: Labels, roughness: np.ndarray
) -> tuple[tuple[np.ndarray, np.ndarray], np.ndarray]:
    """The problem in coordinates where a complete curve's normal matrix is the identity.

    Returns the functions on the grid with the penalty's matrix, and the way back to the basis.
    """
    points = [a.points.clip(*ends) for a, ends in zip(labels.axes, basis.domain_range, strict=True)]
    mesh = np.stack(np.meshgrid(*points, indexing="ij"), -1).reshape(-1, len(points))
    stacked = np.vstack([basis(mesh)[..., 0].T, roughness])
    scale = np.linalg.norm(stacked, axis=0)
    scale[scale < 1e-12 * np.sqrt(len(stacked)) * min(scale.max(), 1)] = np.inf
    left, sizes, right = np.linalg.svd(stacked / scale, full_matrices=False)
    if len(sizes) < basis.n_basis or sizes[-1] < 1e-12 * sizes[0]:
        raise ValueError(
            f"Even a complete curve of {len(mesh)} points is too sparse for these "
            f"{basis.n_basis} basis functions. Use fewer, or a penalty=."
        )
    functions, rough = left[: len(mesh)], left[len(mesh) :]
    return (functions, rough.T @ rough), (right / scale).T / sizes


def _fit(
    functions: np.ndarray, penalty: np.ndarray, limit: float, values: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Coefficients, and whether a curve is too sparse. Curves with equal gaps share the work."""
    values = values[0]
    if np.isinf(values).any():
        raise ValueError(
            "A basis cannot fit infinite values. Mask them: data.where(numpy.isfinite(data))."
        )
    seen = ~np.isnan(values)
    if seen.all():  # The normal matrix is the identity.
        return values @ functions, np.zeros(len(values), bool)
    sums = np.where(seen, values, 0) @ functions
    packed = np.ascontiguousarray(np.packbits(seen, axis=1))
    keys = packed.view(f"V{packed.shape[1]}").ravel()
    _, firsts, pattern = np.unique(keys, return_index=True, return_inverse=True)
    fitted, wild = np.empty(sums.shape), np.empty(len(values), bool)
    ridge = 1e-14 * np.eye(len(penalty))  # So that a singular matrix has a huge inverse.
    step = max(_BATCH // functions.size, 1)
    for start in range(0, len(firsts), step):
        gram = (functions.T * seen[firsts[start : start + step], None]) @ functions
        inverse = np.linalg.inv(gram + (penalty + ridge))
        variance = np.einsum("ptk,tk->pt", functions @ inverse, functions).max(axis=1)
        bad = (variance > limit**2 * (1 + 1e-9)) | (abs(inverse).max(axis=(1, 2)) > 1e11)
        rows = np.flatnonzero((pattern >= start) & (pattern < start + step))
        own = pattern[rows] - start
        wild[rows] = bad[own]
        if len(rows) * len(penalty) ** 2 <= _BATCH and len(inverse) > 1:
            fitted[rows] = (inverse[own] @ sums[rows, :, None])[..., 0]
        else:
            for number, matrix in enumerate(inverse):
                fitted[rows[own == number]] = sums[rows[own == number]] @ matrix.T
    empty = ~seen.any(axis=1)
    if limit < math.inf:
        gappy = ~(wild | empty | seen.all(axis=1))
        wild[gappy] = _strays(fitted[gappy] @ functions.T, values[gappy])
    fitted[wild | empty] = np.nan
    return fitted, wild & ~empty


def _strays(fits: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Whether a loose fit leaves the range of its values by more than that range.

    Standard errors suppose independent noise, so they miss a warm spell carried on as a trend.
    """
    low, high = np.fmin.reduce(values, 1), np.fmax.reduce(values, 1)
    span = high - low
    beyond = np.maximum(fits.max(axis=1) - high, low - fits.min(axis=1))
    error = np.sqrt(np.nanmean((fits - values) ** 2, axis=1))
    return (beyond > span) & (error > span / 50) & (span > 0)
