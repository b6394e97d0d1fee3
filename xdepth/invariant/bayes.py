"""Linear statistics of densities in the Bayes space: log-ratios, means and trends."""

from collections.abc import Hashable
from functools import partial
from types import EllipsisType
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from .._engine import Field, Output, sweep
from .._frame import Dims, Frame, maps_over_variables
from .._frame.align import index_of
from .._frame.dims import disjoint, existing
from .._frame.spacing import places
from .._frame.units import units_of
from .._frame.values import numeric
from .._frame.weighting import ratio
from ._grid import quadrature
from ._kernels.log_densities import exponential, log_ratio
from ._network import comparable_slopes, usable


@maps_over_variables
def clr(data: xr.DataArray, dim: Dims = "value") -> xr.DataArray:
    """The centred log-ratio ``log f - ∫log f / ∫1``, which makes densities ordinary curves.

    Integrals follow the trapezoid rule. The densities need not be normalised, so histogram counts
    in equal bins will do. Each zero is replaced by half the smallest positive value of its
    density: half a count, for most histograms. A density that is NaN or zero throughout is
    unobserved; one that is partly NaN, negative or infinite is an error.

    Parameters
    ----------
    data : DataArray
        Densities on a grid.
    dim : str, default "value"
        The dimension that a density runs along.

    References
    ----------
    Van den Boogaart, Egozcue and Pawlowsky-Glahn (2014).

    Examples
    --------
    >>> xr.DataArray(np.exp([0.0, 1, 2]), dims="value").depth.clr().values
    array([-1.,  0.,  1.])
    """
    frame = Frame(data, dim, least=1)
    func = partial(log_ratio, weights=quadrature(frame))
    (field,) = sweep(func, [frame.data], [Output("value")], frame.axes, whole="curve", name="clr")
    return frame.label(field, "clr", _described(frame, "centred log-ratio", space="l2"))


@maps_over_variables
def inverse_clr(data: xr.DataArray, dim: Dims = "value") -> xr.DataArray:
    """The density ``exp(g) / ∫exp(g)`` of a curve g, by the trapezoid rule.

    Parameters
    ----------
    data : DataArray
        Logarithms of densities, each up to a constant. A curve with any NaN gives NaN.
    dim : str, default "value"
        The dimension that a density runs along.

    References
    ----------
    Van den Boogaart, Egozcue and Pawlowsky-Glahn (2014).

    Examples
    --------
    >>> xr.DataArray([3.0, 3, 3], dims="value").depth.inverse_clr().values
    array([0.5, 0.5, 0.5])
    """
    frame = Frame(data, dim, least=1)
    func, outputs = partial(_inverse, quadrature(frame)), [Output("value")]
    (field,) = sweep(func, [frame.data], outputs, frame.axes, whole="curve", name="inverse_clr")
    return frame.label(field, "inverse_clr", _described(frame, "density"))


@maps_over_variables
def bayes_mean(
    data: xr.DataArray, dim: Dims = "value", *, sample: Dims | None = None
) -> xr.DataArray:
    """The mean in the Bayes space: the normalised geometric mean of the observed densities.

    Parameters
    ----------
    data : DataArray
        Densities on a grid. :func:`clr` says how zeros and NaN are treated.
    dim : str, default "value"
        The dimension that a density runs along.
    sample : str or sequence of str, optional
        The dimensions to average over; by default all the others.

    References
    ----------
    Van den Boogaart, Egozcue and Pawlowsky-Glahn (2014).

    Examples
    --------
    >>> f = xr.DataArray([[1.0, 4], [4, 1]], dims=("year", "value"))
    >>> f.depth.bayes_mean().values
    array([1., 1.])
    """
    frame = Frame(data, dim, sample=sample, least=1)
    field = _regress(frame, Field(np.zeros((1,) * frame.axes.ndim), "curve"), _mean, "bayes_mean")
    return frame.label(field, "bayes_mean", _described(frame, "Bayes mean", sample=frame.sample))


@maps_over_variables
def density_trend(
    data: xr.DataArray,
    dim: Hashable,
    *,
    value: Hashable = "value",
    network: Dims | EllipsisType | None = ...,
    covariate: xr.DataArray | None = None,
    min_record: float = 0.4,
) -> xr.DataArray:
    """The slope density of a regression of densities on ``dim``, in the Bayes space.

    The model is ``f_t = α ⊕ t ⊙ β ⊕ ε_t``: least squares on the centred log-ratios of the observed
    densities. With each unit of t, the odds of the value x against y are multiplied by
    ``β(x) / β(y)``, so a uniform β means no change. Where records differ, the slopes are made
    comparable: see ``network``.

    Parameters
    ----------
    data : DataArray
        Densities on a grid. :func:`clr` says how zeros and NaN are treated.
    dim : str
        The dimension to regress on, such as "year". Dates count in years.
    value : str, default "value"
        The dimension that a density runs along.
    network : str, sequence of str or None, optional
        The dimensions of stations whose slopes will be compared; by default all the others. A
        short record's slope is noisy, and reflects the weather of its own years, so it would look
        outlying. So each year's departure that the stations share is fitted too, and the noise in
        each slope's difference from the network's is scaled to that of the longest record. If all
        records have the same years, nothing changes. None gives each station's own slope.
    covariate : DataArray, optional
        Regress on this, such as the global temperature by year, instead of the labels of ``dim``.
    min_record : float, default 0.4
        The slope of a short record is mostly noise. It is NaN if it is less precise than that of
        an unbroken record over this share of ``dim``, or rests on fewer than three densities.

    References
    ----------
    Mondon (2025).

    Examples
    --------
    >>> tasmax = xdepth.datasets.station_network(3, 20, faults=0, gaps=False)
    >>> tasmax.depth.densities("day").depth.density_trend("year").dims
    ('station', 'value')
    """
    existing([dim], "dim", data)
    disjoint(dim=(dim,), value=existing([value], "value", data))
    if not 0 <= min_record <= 1:
        raise ValueError(f"min_record is a share from 0 to 1, not {min_record!r}.")
    if data.sizes[dim] < 3:
        raise ValueError(f"A trend needs three densities, but {dim!r} has {data.sizes[dim]}.")
    frame = Frame(data, [value], sample=[dim])
    given = _times(data, dim) if covariate is None else numeric(covariate, "covariate")
    given = given.astype(np.float64) - given.mean().astype(np.float64)
    if network is ...:
        network = [k for k, n in data.sizes.items() if k not in (dim, value) and n > 1] or None
    options = {"network": network, "covariate": covariate, "min_record": min_record}
    attrs = _described(frame, "slope density", trend=dim) | options
    if network is None:
        times = frame.field(given, "curve", "covariate")
        field = _regress(frame, times, partial(_slope, min_record), "density_trend")
        return frame.label(field, "density_trend", attrs)

    disjoint(dim=(dim,), value=(value,), network=existing(network, "network", data))
    joint = Frame(data.transpose(..., dim, value), (dim, value), sample=network)
    times = joint.field(given, "problem", "covariate", extra=[dim])
    field = comparable_slopes(joint, dim, times, quadrature(frame), min_record)
    result = joint.label(field, "density_trend", attrs, extra=[value])
    return result.transpose(*(name for name in data.dims if name != dim))


def _described(frame: Frame, name: str, space: str = "bayes", **more: Any) -> dict[str, Any]:
    units = units_of(frame.source[frame.grid[0]]) if len(frame.grid) == 1 else None
    return {
        "long_name": name,
        "units": f"1/({units})" if units and space == "bayes" else None,
        "space": space,
        "dimension": frame.source.attrs.get("dimension"),
        "dim": frame.grid,
        **more,
    }


def _times(data: xr.DataArray, dim: Hashable) -> xr.DataArray:
    index = index_of(data, dim)
    times = places(data, dim)
    if isinstance(index, xr.CFTimeIndex):
        times /= {"360_day": 360, "noleap": 365, "all_leap": 366}.get(index.calendar, 365.25)
    elif isinstance(index, pd.DatetimeIndex | pd.TimedeltaIndex):
        times /= 365.25
    elif index is not None and index.dtype.kind not in "iuf" and index.dtype != "interval":
        raise TypeError(
            f"The labels of {dim!r} are neither numbers nor dates. Convert them or pass covariate=."
        )
    return xr.DataArray(times, dims=[dim])


def _inverse(weights: np.ndarray, logs: np.ndarray) -> np.ndarray:
    if np.isposinf(logs).any() or np.isneginf(logs).all(-1).any():
        raise ValueError("A log-ratio is infinite, so it has no density. Mask that curve.")
    return exponential(logs, weights)


def _regress(frame: Frame, times: Field, finish: Any, name: str) -> Field:
    """Stream the sums of a regression over the sample, then let ``finish`` make a density."""
    weights, axes = quadrature(frame), frame.axes
    outputs = [Output("point", (2,)), Output("problem", (2, 3))]
    fields = [frame.data, times]
    sums = sweep(partial(_sums, weights), fields, outputs, axes, whole="curve", name=name)
    last = partial(finish, weights)
    return sweep(last, sums, [Output("point")], axes, whole="curve", name=f"{name}-finish")[0]


def _sums(weights: np.ndarray, tile: np.ndarray, times: np.ndarray) -> tuple[np.ndarray, ...]:
    """Σ clr and Σ t·clr; and the sums of 1, t and t², over the observed and over all densities."""
    if np.isinf(times).any():
        raise ValueError("The covariate has infinite values. Mask them.")
    logs, known = log_ratio(tile, weights), ~np.isnan(times)
    seen = known & ~np.isnan(logs[..., 0])
    logs[~seen] = 0
    powers = np.nan_to_num(times)[..., None] ** np.arange(3)
    return logs.mT @ powers[..., :2], np.stack([seen, known], 1) @ powers


def _mean(weights: np.ndarray, sums: np.ndarray, moments: np.ndarray) -> np.ndarray:
    return exponential(ratio(sums[..., 0], moments[:, 0, :1]), weights)


def _slope(share: float, weights: np.ndarray, sums: np.ndarray, moments: np.ndarray) -> np.ndarray:
    count, total, squares = moments.T
    mean = ratio(total, count)
    spread, full = squares - mean * total
    spread *= usable(count[0], spread, full, share)
    slope = ratio(sums[..., 1] - mean[0, :, None] * sums[..., 0], spread[:, None])
    return exponential(slope, weights)
