"""When each curve was, from its labels."""

import datetime as dt
import re
from collections.abc import Hashable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import xarray as xr

from .._frame.dims import Names

YEAR = 365.2425
_YEARS = re.compile(r"year|^yr$|jahr|ann[eé]e|^a[nñ]n?o$", re.IGNORECASE)
_TIMES = re.compile(r"time|date|day|week|month|season|winter|summer", re.IGNORECASE)


class Dates(NamedTuple):
    """Per curve, NaN where unknown: days since 1970, and days by a count that keeps the week."""

    days: np.ndarray
    civil: np.ndarray

    @classmethod
    def unknown(cls, curves: int) -> "Dates":
        return cls(*np.full((2, curves), np.nan))


def dates_of(array: xr.DataArray, rows: Names, prefer: Hashable = None) -> tuple[Any, Dates | None]:
    """The name of the coordinate that dates the curves along ``rows``, and their dates.

    Of several, it is the preferred one, the sample's own index, or the one that tells most apart.
    """
    sizes = {name: array.sizes[name] for name in rows}
    labels = {k: v for k, v in array.coords.variables.items() if set(v.dims) <= set(rows)}
    best: tuple[Any, Dates | None] = None, None
    most = (0, False)
    for name in sorted(labels, key=lambda name: (name != prefer, name not in rows, str(name))):
        if best[1] is not None and (best[0] == prefer or rows == (best[0],)):
            break
        found = _read(str(name), labels[name])
        if found is None:
            continue
        days, civil = (
            xr.Variable(labels[name].dims, each.reshape(labels[name].shape)) for each in found
        )
        month = labels.get("month")
        if labels[name].dtype.kind in "iu" and month is not None and month.dtype.kind in "iu":
            days = days + (month.to_base_variable().compute() - 6.5) * (YEAR / 12)
        rank = len(pd.unique(days.values.ravel())), name in rows
        if rank > most:
            flat = (each.set_dims(sizes).values.ravel() for each in (days, civil))
            best, most = (name, Dates(*flat)), rank
    return best


def _read(name: str, labels: xr.Variable) -> Dates | None:
    kind = labels.dtype.kind
    yearly, timely = _YEARS.search(name), _TIMES.search(name)
    if kind in "iuf" and (yearly or timely):
        years = labels.to_numpy().ravel().astype(float)
        if not yearly and not ((years >= 1500) & (years <= 2500)).all():
            return None
        if re.search("(day|week|month).?of", name, re.IGNORECASE):
            return None
        return Dates((years - 1969.5) * YEAR, np.full(years.shape, np.nan))
    if kind not in "MOUT" or (kind != "M" and labels.chunks and not (yearly or timely)):
        return None
    values = labels.to_index() if labels.ndim == 1 and not labels.chunks else labels.values.ravel()
    if isinstance(values, pd.MultiIndex):
        return None
    first = next((value for value in values if not pd.isna(value)), None)
    if hasattr(first, "calendar"):
        return _from_cftime(values)
    if isinstance(first, pd.Period):
        values = pd.PeriodIndex(values).to_timestamp()
    elif isinstance(first, str) and re.match(r"\d{4}-\d\d(-\d\d|$)", first):
        values = pd.to_datetime([str(v)[:19] for v in values], format="ISO8601", errors="coerce")
    elif isinstance(first, dt.date) and kind == "O":
        values = [v.replace(tzinfo=None) if isinstance(v, dt.datetime) else v for v in values]
        values = pd.to_datetime(values, errors="coerce")
    elif not isinstance(first, dt.date | np.datetime64):
        return None
    clock = pd.DatetimeIndex(values).tz_localize(None).to_numpy().astype("M8[s]")
    days = (clock - np.datetime64(0, "s")) / np.timedelta64(1, "D")
    return Dates(days, days)


def _from_cftime(values: Any) -> Dates:
    """Years of any length become solar years. Weekdays are those of the same real date."""
    parts = [
        (v.year, v.month, v.day, v.dayofyr, v.hour / 24 + v.minute / 1440)
        if hasattr(v, "calendar")
        else (np.nan,) * 5
        for v in values
    ]
    year, month, day, of_year, time = np.array(parts).T
    calendar = next(v.calendar for v in values if hasattr(v, "calendar"))
    length = {"360_day": 360, "noleap": 365, "all_leap": 366}.get(calendar)
    months = np.nan_to_num(12 * (year - 1970) + month - 1).astype(int).astype("M8[M]")
    civil = months.astype("M8[D]").astype(float) + day - 1 + time
    if length is None:
        return Dates(civil, civil)
    days = (year - 1970 + (of_year - 1 + time) / length) * YEAR
    return Dates(days, (year * 360 + of_year + time) if length == 360 else civil)
