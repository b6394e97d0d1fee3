"""Join years, weeks or days into a time axis again."""

from collections.abc import Hashable
from typing import Any, TypeVar

import numpy as np
import pandas as pd
import xarray as xr

from .._frame.finish import finished
from .._frame.values import unwrapped
from ._stamps import OFFSET, RECORDED, REPEAT

T = TypeVar("T", xr.DataArray, xr.Dataset)
#: The dimensions within a period, from the slowest to the fastest.
_WITHIN = {"month": 1, "day": 1, "time_of_week": 2, "time_of_day": 2}


def unfold(data: T, dim: Hashable | None = None) -> T:
    """The time series again, from what ``fold`` made or from a result of the same shape.

    It has the record's own times, in ascending order, with their zone and calendar. Both passes
    of the hour that autumn repeats come back, each with their mean, so totals are those of the
    record. Stations that report at different times each get their own again.

    Parameters
    ----------
    data : DataArray or Dataset
        Folded values of any type, or a selection of them, with the coordinates that ``fold`` gave
        them. Chunked values stay lazy. In a Dataset, a variable that has one value per curve is
        repeated for each of the curve's times.
    dim : str, optional
        The dimension that was folded, if there were several.

    Returns
    -------
    DataArray or Dataset
        With the time dimension in place of the folded ones. A time that the record lacked does
        not appear: to fill such gaps, give the series all its times before you fold it, as with
        ``resample(time="h").asfreq()``.

    Examples
    --------
    >>> time = pd.date_range("2025-10-25", "2025-10-27 23:00", freq="h", tz="Europe/Berlin")
    >>> days = xdepth.fold(pd.Series(1.0, time), period="day")
    >>> days.depth.unfold().to_series().resample("D").sum().tolist()
    [24.0, 25.0, 24.0]
    """
    if not isinstance(data, xr.DataArray | xr.Dataset):
        raise TypeError(f"unfold takes a DataArray or a Dataset, not {type(data).__name__}.")
    name = _stamps_of(data, dim)
    if isinstance(data, xr.DataArray):
        return _unfolded(data, name)
    stamps, parts = data[name], {}
    for key, variable in data.data_vars.items():
        lacking = {d: size for d, size in stamps.sizes.items() if d not in variable.dims}
        if len(lacking) == stamps.ndim:
            parts[key] = variable
            continue
        whole = variable.expand_dims(lacking, range(variable.ndim, variable.ndim + len(lacking)))
        own = {k: c.variable for k, c in data.coords.items() if set(c.dims) <= set(whole.dims)}
        parts[key] = _unfolded(
            whole.assign_coords({k: own[k] for k in own.keys() - whole.coords}), name
        )
    joined = xr.align(*parts.values(), join="outer", copy=False)
    return xr.Dataset(dict(zip(parts, joined, strict=True)), attrs=data.attrs)


def _stamps_of(data: xr.DataArray | xr.Dataset, dim: Hashable | None) -> Hashable:
    """The name of the coordinate that holds the timestamps."""
    coords = {k: c for k, c in data.coords.variables.items() if c.ndim and c.dtype.kind in "MO"}
    names = [k for k, c in coords.items() if "folded" in c.attrs and k not in data.dims]
    # Some of xarray's operations drop attributes.
    names = names or [k for k, c in coords.items() if c.ndim > 1 and _WITHIN.keys() & set(c.dims)]
    names = [k for k in names if dim is None or dim in (k, coords[k].attrs.get("folded"))]
    if len(names) > 1:
        raise ValueError(f"The data was folded along {names}. Choose one with dim=.")
    if not names:
        raise ValueError(
            f"unfold needs the coordinate of timestamps{f' {dim!r}' * (dim is not None)} that fold "
            f"made, but the data has {list(data.coords)}. A reduction drops it, and so does "
            "arithmetic between different times. Put it back with assign_coords(folded.coords)."
        )
    return names[0]


def _unfolded(data: xr.DataArray, name: Hashable) -> xr.DataArray:
    data = unwrapped(data)
    stamps = data.coords.variables[name]
    folded = sorted(stamps.dims, key=lambda dim: _WITHIN.get(str(dim), 0))
    dim = stamps.attrs.get("folded", name) if name == "time" else name

    def flat(variable: xr.Variable) -> xr.Variable:
        """With one axis of cells, where the first folded dimension was."""
        axis = min(variable.get_axis_num(folded))
        others = [other for other in variable.dims if other not in folded]
        array = variable.transpose(*others[:axis], *folded, *others[axis:]).data
        array = array.reshape(*array.shape[:axis], stamps.size, *array.shape[axis + len(folded) :])
        return xr.Variable((*others[:axis], dim, *others[axis:]), array, variable.attrs)

    def extra(key: str) -> xr.Variable | None:
        names = [k for k in data.coords if str(k).startswith(f"{name}{key}")]
        if len(names) > 1:
            names = [k for k in names if k == f"{name}{key}_{data.name}"] or _ambiguous(names)
        return flat(data.coords.variables[names[0]].compute()) if names else None

    times, recorded = flat(stamps.compute()).to_numpy(), extra(RECORDED)
    cells = np.flatnonzero(pd.notna(times) if recorded is None else recorded.to_numpy())
    offset, repeat = extra(OFFSET), extra(REPEAT)
    lags = np.zeros(len(cells), "m8[ns]")
    if offset is not None:
        offset = offset.fillna(np.timedelta64(0, "ns"))
        cells, lags = _distinct(offset, dim, cells)
    if repeat is not None:
        again = _distinct(
            repeat, dim, np.flatnonzero(repeat.notnull().any(set(repeat.dims) - {dim}))
        )
        cells, lags = np.append(cells, again[0]), np.append(lags, again[1])
    later = np.flatnonzero(lags)
    times = times[cells]
    times[later] += (
        lags[later].astype("m8[us]").astype(object) if times.dtype == object else lags[later]
    )
    order = (
        slice(None) if (times[1:] > times[:-1]).all() else np.unique(times, return_index=True)[1]
    )
    times, cells, lags = times[order], cells[order], lags[order]

    values = flat(data.variable).isel({dim: _as_slice(cells)})
    if offset is not None:
        lag = xr.Variable([dim], lags)
        own = offset.isel({dim: cells}) == lag
        own = own if repeat is None else own | (repeat.isel({dim: cells}) == lag)
        values = values.where(own, *[False] * (values.dtype == bool)).transpose(*values.dims)
        values.attrs = data.attrs
    kept = data.coords.to_dataset().drop_dims(folded).coords
    result = xr.DataArray(values, kept, name=data.name)
    return finished(result.assign_coords({dim: _index(times, stamps.attrs)}), data)


def _ambiguous(names: list[Hashable]) -> list[Hashable]:
    raise ValueError(
        f"The variables that were folded together have their own times, in {names}. Give the data "
        "the name of the variable that it stems from, with rename()."
    )


def _distinct(lags: xr.Variable, dim: Hashable, cells: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each of the cells once for every lag that some series has there, and those lags."""
    table = lags.isel({dim: cells}).transpose(dim, ...).to_numpy()
    table = np.sort(table.reshape(len(cells), lags.size // lags.sizes[dim]))
    new = ~np.isnat(table)
    new[:, 1:] &= table[:, 1:] != table[:, :-1]
    return np.repeat(cells, new.sum(1)), table[new]


def _as_slice(cells: np.ndarray) -> slice | np.ndarray:
    unbroken = len(cells) and (np.diff(cells) == 1).all()
    return slice(cells[0], cells[-1] + 1) if unbroken else cells


def _index(times: np.ndarray, attrs: dict[Hashable, Any]) -> pd.Index:
    if times.dtype == object:
        return xr.CFTimeIndex(times)
    index = pd.DatetimeIndex(times)
    if "periods" in attrs:
        return index.to_period(attrs["periods"])
    return index.tz_localize("UTC").tz_convert(attrs["zone"]) if "zone" in attrs else index
