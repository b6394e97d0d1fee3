"""Transforms that turn densities into curves over probability."""

from collections.abc import Hashable, Sequence
from functools import partial
from typing import Any

import numpy as np
import xarray as xr

from .._engine import Output, sweep
from .._frame import Frame, checks, maps_over_variables
from .._frame.spacing import places
from .._frame.units import units_of
from ._grid import increasing, quadrature
from ._kernels.log_densities import checked, quantiles


@maps_over_variables
def quantile_function(
    data: xr.DataArray, dim: Hashable = "value", *, probabilities: int | Sequence[float] = 100
) -> xr.DataArray:
    """The quantile function Q of each density, along a new dimension ``probability``.

    The L² distance between quantile functions is the Wasserstein distance. A density is taken
    as linear between its grid points, and normalised. Zeros stay zeros.

    Parameters
    ----------
    data : DataArray
        Densities on a grid; NaN throughout where unobserved.
    dim : str, default "value"
        The dimension that a density runs along.
    probabilities : int or sequence of float, default 100
        Where to evaluate, or at the middles of how many equal parts of [0, 1].

    Examples
    --------
    >>> uniform = xr.DataArray([1.0, 1.0], {"value": [0, 8]})
    >>> uniform.depth.quantile_function(probabilities=4).values
    array([1., 3., 5., 7.])
    """
    result = _transform(data, dim, probabilities, "quantile_function")
    units = units_of(data[dim])
    return result.assign_attrs(units=units) if units else result


@maps_over_variables
def log_quantile_density(
    data: xr.DataArray, dim: Hashable = "value", *, probabilities: int | Sequence[float] = 100
) -> xr.DataArray:
    """The log quantile density ``log Q'(u) = -log f(Q(u))`` (Petersen and Müller, 2016).

    It describes a density's shape and spread, and ignores its location. A density is taken as
    linear between its grid points, and normalised. The result is infinite where f(Q(u)) is zero.

    Parameters
    ----------
    data : DataArray
        Densities on a grid; NaN throughout where unobserved.
    dim : str, default "value"
        The dimension that a density runs along. ``probability`` replaces it.
    probabilities : int or sequence of float, default 100
        Where to evaluate, or at the middles of how many equal parts of [0, 1].

    Examples
    --------
    >>> uniform = xr.DataArray([1.0, 1.0], {"value": [0, 8]})
    >>> np.exp(uniform.depth.log_quantile_density(probabilities=2).values)
    array([8., 8.])
    """
    return _transform(data, dim, probabilities, "log_quantile_density")


def _transform(data: xr.DataArray, dim: Hashable, probabilities: Any, name: str) -> xr.DataArray:
    frame = Frame(data, [dim], least=1)
    checks.vacant(data, "probability", replacing=frame.grid)
    quadrature(frame)  # Refuses a grid with repeated or missing labels.
    if np.ndim(probabilities) == 0:
        count = checks.count(probabilities, "probabilities")
        levels = (np.arange(count) + 0.5) / count
    else:
        levels = increasing(probabilities, "probabilities")
        if not levels.size or levels[0] < 0 or levels[-1] > 1:
            raise ValueError(f"probabilities must lie from 0 to 1, not {probabilities!r}.")
    func = partial(_tile, places(data, dim), levels, name == "log_quantile_density")
    outputs = [Output("curve", (len(levels),))]
    (field,) = sweep(func, [frame.data], outputs, frame.axes, whole="curve", name=name)
    attrs = {"long_name": name.replace("_", " "), "space": "l2", "dim": dim}
    return frame.label(field, name, attrs, extra="probability").assign_coords(probability=levels)


def _tile(x: np.ndarray, levels: np.ndarray, log: bool, tile: np.ndarray) -> np.ndarray:
    order = np.argsort(x)
    rows = checked(tile).reshape(-1, len(x)).take(order, axis=1)
    where, height = quantiles(rows, x[order], levels).reshape(2, *tile.shape[:2], -1)
    with np.errstate(divide="ignore"):
        return -np.log(height) if log else where
