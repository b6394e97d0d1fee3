"""Turn each curve's own points into values on a common grid."""

from collections.abc import Hashable, Iterator
from functools import wraps
from typing import Any, Literal

import numpy as np
import pandas as pd
import xarray as xr

from .._engine import Field, Output, is_lazy, sweep
from .._engine.eager import TILE
from .._frame import Frame, maps_over_variables
from .._frame.finish import grid_mapping
from .._frame.results import Labels, new_variable
from .._frame.units import one_unit, units_of
from .._frame.values import numeric
from ._gridder import RULES, STATISTICS, Gridder
from ._grids import as_numbers, gap_as_number, grid_labels, refuse_narrow_gap, zone_of
from ._labels import F, floating, in_memory, one_dimension, relabel, together

How = Literal[
    "linear", "nearest", "previous", "next", "mean", "median", "min", "max", "sum", "count"
]


def _x_from_dataset(func: F) -> F:
    """Let ``x`` be one of a Dataset's variables, which is then not gridded against itself."""

    @wraps(func)
    def public(data: Any, *args: Any, **kwargs: Any) -> Any:
        if isinstance(data, xr.Dataset) and kwargs.get("x") is not None:
            x = kwargs["x"] = _named(data, kwargs["x"])
            mappings = {name for v in data.variables.values() for name in grid_mapping(v)}
            data = data.set_coords(mappings & set(data.data_vars))
            fitting = [name for name, v in data.data_vars.items() if set(x.dims) <= set(v.dims)]
            data = data[[name for name in fitting if name != x.name] or list(data)]
        return func(data, *args, **kwargs)

    return public  # type: ignore[return-value]


@_x_from_dataset
@together
@maps_over_variables
def to_grid(
    data: xr.DataArray,
    dim: Hashable,
    *,
    x: Hashable | xr.DataArray | None = None,
    grid: Any = None,
    max_gap: Any = None,
    how: How = "linear",
) -> xr.DataArray:
    """Put curves that each have their own (x, y) points on one grid, without extrapolating.

    The points may come in any order. One with NaN in x or y is left out. An x within rounding
    error of a grid point, such as float32's 0.1, counts as on it.

    Parameters
    ----------
    data : DataArray
        The y values. Chunked data stays lazy.
    dim : str
        The dimension along which a curve's points lie.
    x : str or DataArray, optional
        Where the points lie, as numbers, dates or durations: an array matched with the data by
        label, or the name of a coordinate or of a Dataset's variable. By default ``dim``'s labels.
    grid : int or sequence, optional
        The grid's points, or how many to spread evenly over the range of x. By default the values
        of x if the curves mostly share them, and otherwise the multiples of a round step near the
        median distance between a curve's points, refined until every observation counts. A chunked
        x needs the points. Dates keep their time zone, and naive ones beside them are UTC.
    max_gap : float or duration, optional
        The widest gap to bridge, in the units of x. Grid points inside a wider one are NaN. By
        default interpolation bridges every gap, and binning none; given ``max_gap``, empty bins
        are interpolated between occupied ones whose grid points are that close.
    how : str, default "linear"
        "linear", "nearest", "previous" or "next" interpolate, and average the values at a
        repeated x. "mean", "median", "min", "max", "sum" or "count" summarise the points that
        are nearest to each grid point; the outer bins reach half a step beyond the grid, and a
        point midway goes up. Interpolation misses a peak between grid points; "max" keeps it.

    Returns
    -------
    DataArray
        Floats, with the data's name and attributes, and a dimension named after x in place of
        ``dim``. Other coordinates along ``dim`` are dropped.

    Examples
    --------
    >>> load = xr.DataArray([[40, 60, 50], [45, 75, 55]], dims=("date", "hour"), name="load")
    >>> price = xr.DataArray([[10, 90, 30], [20, 400, 40]], dims=("date", "hour"))
    >>> price.depth.to_grid("hour", x=load, grid=[40, 50, 60, 70], max_gap=10).values
    array([[10., 30., 90., nan],
           [nan, 30., nan, nan]])
    >>> price.depth.to_grid("hour", x=load, grid=[40, 60, 80], how="max").values
    array([[ 10.,  90.,  nan],
           [ 20.,  40., 400.]])
    """
    dim = one_dimension(data, dim, "to_grid")
    if how not in (*RULES, *STATISTICS):
        raise ValueError(
            f"how={how!r} is unknown. Interpolate with one of {list(RULES)}, or bin with one of "
            f"{list(STATISTICS)}."
        )
    if max_gap is not None and how in ("sum", "count"):
        raise ValueError(f"A {how} is not interpolated across gaps. Leave out max_gap.")
    frame = Frame(data, dim, least=1)
    x = _named(frame.source, dim if x is None else x)
    zone, units = zone_of(x, grid), units_of(x)
    x = _abscissa(x, dim)
    theirs = units_of(grid) if isinstance(grid, xr.DataArray) else getattr(grid, "units", None)
    if theirs is not None and not one_unit(units, str(theirs)):
        raise ValueError(f"x is in {units!r} but grid in {str(theirs)!r}. Convert one.")
    gap = gap_as_number(max_gap, x.dtype.kind)
    refuse_narrow_gap(x, x.dims.index(dim), gap)
    numbers = _holding(x, as_numbers(x.data))
    places = frame.field(numbers, "value", "x")
    gappy = _where_observed(numbers, frame.source, dim)
    labels = grid_labels(getattr(grid, "magnitude", grid), x, x.dims.index(dim), how, gap, gappy)
    if how in STATISTICS and len(labels) < 2:
        raise ValueError("Bins lie between grid points, so the grid needs at least two.")
    if max_gap is None and how in STATISTICS:
        gap = 0.0
    coarse = x.dtype.kind == "f" and x.dtype.itemsize < 8
    noise = float(np.finfo(x.dtype).eps) if coarse else 2.0**-51
    job = Gridder(as_numbers(labels).astype(np.float64), how, gap, noise)

    output = Output("curve", (len(labels),), floating(frame.source.dtype))
    tile_size = max(TILE // 2 * frame.points // max(len(labels), frame.points), 1)
    (curves,) = sweep(
        job,
        [Field(f.array, "value", raw=True) for f in (frame.data, places)],
        [output],
        frame.axes,
        whole="curve",
        name="to_grid",
        tile_size=tile_size,
    )
    values = curves.array[..., 0, :] if frame.rows else curves.array[0, 0]
    name = dim if x.name is None else x.name
    attrs = {
        key: x.attrs[key] for key in ("long_name", "standard_name", "positive") if key in x.attrs
    } | ({"units": units} if units else {})
    values = np.moveaxis(values, -1, data.dims.index(dim))
    result = relabel(frame.source, dim, values, [name], {name: xr.Variable((name,), labels, attrs)})
    if zone is not None:
        local = pd.DatetimeIndex(labels, tz="UTC").tz_convert(zone)
        result = result.assign_coords({name: xr.Variable((name,), local, attrs)})
    if how == "count":
        result.attrs = {"long_name": "points in the bin"}
    return result


def _named(data: xr.DataArray | xr.Dataset, x: Any) -> xr.DataArray:
    if isinstance(x, xr.DataArray):
        return x
    known = list(data.variables if isinstance(data, xr.Dataset) else data.coords)
    if not isinstance(x, Hashable):
        raise TypeError(
            f"x must be a DataArray or one of the names {known}, not {type(x).__name__}."
        )
    if x not in known:
        raise ValueError(
            f"There is no {x!r} to use as x. Pass x= a DataArray that says where the points lie, "
            f"or one of the names {known}."
        )
    return data[x]


def _where_observed(x: xr.DataArray, data: xr.DataArray, dim: Hashable) -> Iterator[np.ndarray]:
    """For each array with gaps, a row for each curve of the x at which it has values."""
    for array in in_memory(data, dim):
        if (missing := array.isnull()).any():
            kept = x.reset_coords(drop=True).where(~missing.reset_coords(drop=True))
            yield kept.transpose(..., dim).to_numpy().reshape(-1, kept.sizes[dim])


def _abscissa(x: xr.DataArray, dim: Hashable) -> xr.DataArray:
    """x, decoded, as a plain array."""
    if dim not in x.dims:
        raise ValueError(f"x must vary along {dim!r}, but has the dimensions {x.dims}.")
    if x.dtype.kind not in "mM":
        x = numeric(x, "abscissa x")
    values = x.data
    if not (is_lazy(values) or type(values) is np.ndarray):  # Zone-aware times become UTC.
        values = np.asarray(values, f"{x.dtype.kind}8[us]" if x.dtype.kind in "mM" else None)
    return _holding(x, values)


def _holding(x: xr.DataArray, values: Any) -> xr.DataArray:
    """Unlike ``copy(data=...)``, this works for the labels of a dimension too."""
    if values is x.data:
        return x
    return Labels.of(x, x.dims).array(new_variable(x.dims, values, x.attrs), x.name)
