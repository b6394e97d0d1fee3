"""What a dimension's labels mean: days of a year, times of day, dates, degrees, or just names."""

import datetime as dt
import re
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import xarray as xr

from .._frame.align import index_of
from .._frame.units import one_unit, units_of
from ._style import axis_label, label_text, text

MONTHS = "January February March April May June July August September October November December"
WEEKDAYS = "Monday Tuesday Wednesday Thursday Friday Saturday Sunday"
_MONTHS, _WEEKDAYS = ([name[:3] for name in names.split()] for names in (MONTHS, WEEKDAYS))
_YEARS = {"360_day": 360, "noleap": 365}
_DOWN = r"depth|deptht|pres(sure)?(.adjusted|.level)?|plev|isobaric\w*|(air|sea.water).pressure"
_DURATION = r".*(lead|step|forecast|lag|horizon|elapsed|duration|since).*"


class Scale(NamedTuple):
    """Where an axis has its labels, its title, and how to write a place on it."""

    x: np.ndarray
    title: str
    write: Callable[[float], str] | None = None


def scale(axis: Any, labels: xr.DataArray, data: xr.DataArray | xr.Dataset) -> Scale:
    """Give a matplotlib axis its ticks for these labels, which are in order."""
    from matplotlib import ticker

    index, title = index_of(labels, labels.dims[0]), axis_label(labels)
    whole = ticker.MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10])
    if index is None:
        axis.set_major_locator(whole)
        return Scale(np.arange(labels.size, dtype=np.float64), title)
    if isinstance(index, pd.PeriodIndex):
        index = index.to_timestamp()
    if isinstance(index, pd.DatetimeIndex):
        return Scale(date_ticks(axis, index), title)
    if isinstance(index, xr.CFTimeIndex):
        return Scale(_model_dates(axis, index), title)
    if isinstance(index[0], dt.time):
        index = pd.to_timedelta([time.strftime("%H:%M:%S") for time in index])
    if isinstance(index, pd.TimedeltaIndex):
        return _durations(axis, labels, np.asarray(index / pd.Timedelta(hours=1)), data)
    if index.dtype.kind in "iuf":
        x = np.asarray(index, np.float64)
        if found := _by_name(axis, labels, x, data):
            return found
        if index.is_monotonic_increasing:
            if index.dtype.kind != "f":
                axis.set_major_locator(whole)
            return Scale(x, title)
    names = index
    letters = max(len(label_text(name)) for name in names[:: len(names) // 50 + 1])
    most: Any = "auto" if axis.axis_name == "y" else int(np.clip(64 // (letters + 2), 2, 8))
    axis.set_major_locator(ticker.MaxNLocator(most, integer=True))
    axis.set_major_formatter(
        lambda x, _: label_text(names[round(x)]) if 0 <= round(x) < len(names) else ""
    )
    return Scale(np.arange(len(index), dtype=np.float64), title)


def called(labels: xr.DataArray, pattern: str) -> bool:
    """Whether the name, the standard name or the long name is of this pattern."""
    names = labels.name, labels.attrs.get("standard_name"), labels.attrs.get("long_name")
    return any(re.fullmatch(pattern, str(name), re.IGNORECASE) for name in names if name)


def calendar_of(labels: xr.DataArray) -> Any:
    """The accessor ``dt`` of labels that are dates, by their own clock. None for any others."""
    if isinstance(labels.dtype, pd.DatetimeTZDtype | pd.PeriodDtype):
        index = pd.Index(labels.to_index() if labels.ndim else [labels.item()])
        index = index.to_timestamp() if isinstance(index, pd.PeriodIndex) else index
        naive = pd.DatetimeIndex(index).tz_localize(None).to_numpy()
        labels = xr.DataArray(naive.reshape(labels.shape), dims=labels.dims)
    dates = getattr(labels, "dt", None) if isinstance(labels.dtype, np.dtype) else None
    return dates if hasattr(type(dates), "year") else None


def direction(labels: xr.DataArray) -> str | None:
    """Which way a vertical coordinate grows, "up" or "down"; None for any other."""
    if labels.dtype.kind not in "iuf":
        return None
    if (positive := str(labels.attrs.get("positive")).lower()) in ("up", "down"):
        return positive
    units, level = units_of(labels) or "1", labels.attrs.get("axis") == "Z"
    pressure = any(one_unit(units, unit) for unit in ("Pa", "hPa", "kPa", "dbar"))
    if called(labels, _DOWN) or (pressure and (level or called(labels, r"p|lev(el)?s?"))):
        return "down" if labels.to_numpy().max() > 0 else "up"
    return "up" if level or called(labels, "height|altitude") else None


def compass(labels: xr.DataArray) -> str | None:
    """Which way the labels run: "east" for longitudes, "north" for latitudes, or None."""
    for way, names in ("east", r"r?lon|(grid.)?longitude"), ("north", r"r?lat|(grid.)?latitude"):
        named = called(labels, names) or one_unit(units_of(labels) or "1", f"degrees_{way}")
        if named and labels.dtype.kind in "iuf" and not (abs(labels.to_numpy()) > 720).any():
            return way
    return None


def around(longitudes: np.ndarray) -> np.ndarray:
    """Longitudes moved by whole turns, so that a region across the seam is in one piece."""
    ring = np.unique(longitudes[np.isfinite(longitudes)])
    gaps = np.diff(ring)
    if not gaps.size or np.ptp(ring) >= 360 or gaps.max() <= 1.5 * (360 - np.ptp(ring)):
        return longitudes
    return np.where(longitudes > ring[gaps.argmax()], longitudes - 360, longitudes)


def degrees(way: str, x: float) -> str:
    """Such as "120°W"."""
    x = round(180 - (180 - float(x)) % 360, 4)
    return f"{abs(x):g}°" + ("EW" if way == "east" else "NS")[int(x < 0)] * bool(x % 180)


def degree_ticks(axis: Any, way: str) -> None:
    """Longitudes or latitudes on an axis."""
    steps = [*np.outer([0.001, 0.01, 0.1, 1], [1, 2, 5]).ravel(), 10, 20, 30, 60, 90]
    _set_steps(axis, [([0], step, partial(degrees, way)) for step in steps])


def date_ticks(axis: Any, index: pd.DatetimeIndex) -> np.ndarray:
    """Concise dates on an axis, and the places of these."""
    from matplotlib import dates

    axis.axis_date(index.tz)
    locator = dates.AutoDateLocator(index.tz, minticks=3, maxticks=8)
    locator.maxticks[dates.YEARLY] = 6  # Four digits each, in a narrow panel.
    axis.set_major_locator(locator)
    axis.set_major_formatter(dates.ConciseDateFormatter(locator, index.tz))
    return dates.date2num((index.tz_convert(None) if index.tz else index).values)


def month_ticks(axis: Any, length: int, origin: float = 1) -> Callable[[float], str]:
    """Months on an axis of days, in years of this length, and the writer of a day as "2 Mar"."""
    sizes = [30] * 12 if length == 360 else [31, length - 337, *[31, 30, 31, 30, 31] * 2]
    firsts = np.cumsum(sizes) - sizes

    def day(x: float) -> str:
        at = int(np.floor(x - origin + 0.5)) % length
        month = int(np.searchsorted(firsts, at, "right")) - 1
        return f"{at - firsts[month] + 1} {_MONTHS[month]}"

    parts = range(length), *(np.add.outer(firsts, d).ravel() for d in ([0, 7, 14, 21], [0, 14]))
    choices = [(np.add(days, origin), length, day) for days in parts]
    choices += [(firsts[::k] + origin, length, lambda x: day(x)[-3:]) for k in (1, 2, 3, 6)]
    _set_steps(axis, choices)
    return day


def _set_steps(axis: Any, choices: list[Any]) -> None:
    from ._ticks import Step, SteppedLocator

    locator = SteppedLocator([Step(*choice) for choice in choices])
    axis.set_major_locator(locator)
    axis.set_major_formatter(locator.write)


def _unwrapped(x: np.ndarray, cycle: float) -> np.ndarray:
    return x + cycle * (x < x[0])


def _by_name(axis: Any, labels: xr.DataArray, x: np.ndarray, data: Any) -> Scale | None:
    """Numbers that stand for days of the year, months, times of day or degrees."""
    low, high = x.min(), x.max()
    if way := compass(labels):
        degree_ticks(axis, way)
        title = "longitude" if way == "east" else "latitude"
        title = f"rotated {title}" if called(labels, "rl..|grid.*") else title
        return Scale(around(x) if way == "east" else x, title)
    whole_year = called(labels, "day") and low <= 1 and high > 359
    if (whole_year or called(labels, "doy|day.?of.?(the )?year")) and low >= 0 and high <= 366:
        length = _year_length(labels, x, data)
        return Scale(_unwrapped(x, length), "", month_ticks(axis, length, min(low, 1)))
    if called(labels, "month(.of.(the )?year)?") and np.isin(x, range(1, 13)).all():

        def month(x: float) -> str:
            return _MONTHS[(round(x) - 1) % 12]

        _set_steps(axis, [([x[0] % step], step, month) for step in (1, 2, 3, 6)])
        return Scale(_unwrapped(x, 12), "", month)
    for unit, per_hour in ("hour", 1), ("minute", 60):
        whole_day = called(labels, unit) and low <= per_hour and high >= 21 * per_hour
        named = whole_day or called(labels, f"{unit}.?of.?(the )?day.*")
        if named and low >= 0 and high <= 24 * per_hour:
            return _clock(axis, x, per_hour, data)
    return None


def _year_length(labels: xr.DataArray, x: np.ndarray, data: Any) -> int:
    """``fold`` leaves the dates beside its days. Without them, the last day tells."""
    if labels.attrs.get("cycle") in (360, 365, 366):
        return int(labels.attrs["cycle"])
    for stamps in data.coords.variables.values():
        if labels.dims[0] in stamps.dims and stamps.dtype.kind in "MO" and stamps.size:
            first = stamps[(0,) * stamps.ndim].values[()]
            if stamps.dtype.kind == "M" or hasattr(first, "calendar"):
                return _YEARS.get(getattr(first, "calendar", ""), 366)
    last = int(np.ceil(x.max())) + int(x.min() == 0)
    return last if last in (360, 365) and len(x) > 300 else 366


def _time(per_hour: int, x: float) -> str:
    minutes = round(60 * x / per_hour)
    return "{:02}:{:02}".format(*divmod(minutes if minutes == 1440 else minutes % 1440, 60))


def _clock(axis: Any, x: np.ndarray, per_hour: int, data: Any) -> Scale:
    write, steps = partial(_time, per_hour), (1 / 60, 1 / 12, 1 / 4, 1 / 2, 1, 2, 3, 6, 12)
    _set_steps(axis, [([0], step * per_hour, write) for step in steps])
    zones = [v.attrs["tz"] for v in data.coords.variables.values() if "tz" in v.attrs]
    title = f"time of day ({text(zones[0])})" if zones else "time of day"
    return Scale(_unwrapped(x, 24 * per_hour), title, write)


def _durations(axis: Any, labels: xr.DataArray, hours: np.ndarray, data: Any) -> Scale:
    from matplotlib import ticker

    weeks = data.coords.variables.get("week")
    if labels.name == "time_of_week" and weeks is not None and weeks.dtype.kind in "MO":
        start = weeks.values.ravel()[0]
        first = start.dayofwk if hasattr(start, "dayofwk") else pd.Timestamp(start).weekday()

        def day(x: float) -> str:
            return _WEEKDAYS[(first + int(np.floor(x + 1e-6))) % 7]

        def time(x: float) -> str:
            return f"{day(x)} {_time(1, 24 * x % 24)}"

        choices: list[Any] = [([0], 1 / 24, time), ([0], 1 / 4, time), ([0], 1, day), ([0], 2, day)]
        daily = not (hours % 24).any()
        _set_steps(axis, choices[2 * daily :])
        return Scale(hours / 24, "", day if daily else time)
    within_day = hours.min() >= 0 and hours.max() <= 24 and not called(labels, _DURATION)
    if within_day and (np.ptp(hours) >= 12 or called(labels, "time.of.day")):
        return _clock(axis, hours, 1, data)
    unit, size = ("hours", 1) if np.ptp(hours) <= 48 else ("days", 24)
    axis.set_major_locator(ticker.MaxNLocator(9, steps=[1, 2, 3, 6, 10]))
    title = f"{axis_label(labels)} [{unit}]"
    return Scale(_unwrapped(hours, 24) / size, title, lambda x: f"{x:.4g} {unit[0]}")


def _model_dates(axis: Any, index: xr.CFTimeIndex) -> np.ndarray:
    from matplotlib import ticker

    first, day = index[0], dt.timedelta(days=1)
    days = np.array([(date - first) / day for date in index])
    if days[-1] > 1800:  # Years as numbers, so that the ticks fall on round ones.
        start = first.replace(month=1, day=1, hour=0, minute=0, second=0)
        year = (start.replace(year=start.year + 400) - start) / (400 * day)
        axis.set_major_locator(ticker.MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))
        return first.year + (days + (first - start) / day) / year
    form = "%Y-%m-%d" if days[-1] > 5 else "%m-%d %H:%M"
    axis.set_major_locator(ticker.MaxNLocator(5))
    axis.set_major_formatter(lambda x, _: (first + x * day).strftime(form))
    return days
