"""Timestamps of any kind and calendar as whole microseconds."""

import datetime as dt
import warnings
from collections.abc import Hashable
from operator import attrgetter
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from .._frame.align import index_of

SECOND = 10**6
HOUR = 3600 * SECOND
DAY = 24 * HOUR

_LEAP_MONTHS = (31, 29, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31)
_MONTHS = {"noleap": (31, 28, *_LEAP_MONTHS[2:]), "360_day": (30,) * 12}


class Clock:
    """The times along a dimension, in ascending order and without the missing ones.

    Attributes
    ----------
    stamps
        The times as datetime64 (UTC if there is a zone) or cftime objects.
    positions
        Where each stands in the data.
    instants, wall
        Microseconds since a midnight: as time passes, and as the local clock shows it.
    before, after, gaps
        The times between which the series step, as indexers, and how long those steps are.
    kind
        What the stamps do not tell of the original times, as attributes: their zone or period.
    months
        The lengths of the months in the calendar's longest year.
    """

    def __init__(self, data: xr.DataArray, dim: Hashable, tz: Any) -> None:
        self.dim = dim
        index = _times(data, dim)
        self.kind = _kind(index)
        if isinstance(index, pd.PeriodIndex):
            index = index.to_timestamp()
        self.positions = np.arange(len(index))
        self.cftime = isinstance(index, xr.CFTimeIndex)
        if self.cftime:
            if tz is not None:
                raise ValueError(
                    f"Time zones need real dates, but {dim!r} has the {index.calendar} calendar of "
                    "cftime. Use convert_calendar('standard', use_cftime=False), or leave out tz."
                )
            self.zone, self.calendar = None, index.calendar
        else:
            self.zone, self.calendar = _zone(tz) or index.tz, "proleptic_gregorian"
            index = index if index.tz is None else index.tz_convert(None)
            if index.hasnans:
                self.positions = self.positions[index.notna()]
                index = index[self.positions]
            if not len(index):
                raise ValueError(f"All the times of {dim!r} are missing (NaT).")
        self.months = np.array(_MONTHS.get(self.calendar, _LEAP_MONTHS))
        self.stamps = index.to_numpy()
        self.instants = _microseconds(self.stamps)
        self.gaps = np.diff(self.instants)
        if (self.gaps < 0).any():
            order = np.argsort(self.instants, kind="stable")
            self.stamps, self.positions = self.stamps[order], self.positions[order]
            self.instants = self.instants[order]
            self.gaps = np.diff(self.instants)
        self._round()
        self.before: slice | np.ndarray = slice(-1)
        self.after: slice | np.ndarray = slice(1, None)
        self.wall = self.instants
        if self.zone is not None:
            utc = pd.DatetimeIndex(self.instants.view("M8[us]"), tz="UTC")
            self.wall = utc.tz_convert(self.zone).tz_localize(None).asi8

    def follow(self, seen: np.ndarray, before: np.ndarray, after: np.ndarray) -> None:
        """Keep the times that are ``seen``, and take the steps between the given ones."""
        self.gaps = self.instants[after] - self.instants[before]
        places = np.cumsum(seen) - 1
        self.before, self.after = places[before], places[after]
        self.stamps, self.positions = self.stamps[seen], self.positions[seen]
        self.instants, self.wall = self.instants[seen], self.wall[seen]

    def sharing(self, cells: np.ndarray) -> np.ndarray:
        """The steps that begin and end in one cell."""
        return np.flatnonzero(cells[self.before] == cells[self.after])

    def dates(self, wall: np.ndarray) -> np.ndarray:
        """Readings of the clock as dates of the data's own type."""
        if not self.cftime:
            return wall.view("M8[us]").astype(self.stamps.dtype)
        midnight = self.stamps[0].replace(hour=0, minute=0, second=0, microsecond=0)
        return midnight + (wall - midnight.toordinal() * DAY).astype("m8[us]").astype(object)

    def weekday(self, day: int) -> int:
        """The day of the week of a day's number, with Monday as 0."""
        return self.dates(np.array([day * DAY]))[0].dayofwk if self.cftime else (day + 3) % 7

    def almanac(self) -> tuple[np.ndarray, int, np.ndarray]:
        """The years, with one to spare on each side; their first day's number; which days exist."""
        if self.cftime:
            years = np.arange(self.stamps[0].year - 1, self.stamps[-1].year + 3)
            first = self.stamps[0].replace(month=1, day=1)
            if not first.has_year_zero:
                years = np.arange(years[0] - 1, years[-1] + 2)
                years = years[years != 0]
            with warnings.catch_warnings(action="ignore"):  # CF has no spare year before year 1.
                starts = np.array([first.replace(year=int(year)).toordinal() for year in years])
        else:
            ends = self.wall[[0, -1]].view("M8[us]").astype("M8[Y]").view(np.int64)
            since = np.arange(ends[0] - 1, ends[1] + 3)
            years, starts = since + 1970, since.view("M8[Y]").astype("M8[D]").view(np.int64)
        exists = np.ones((len(years) - 1, self.months.sum()), bool)
        lacking = exists.shape[1] - np.diff(starts)
        exists[lacking > 0, 59] = False
        exists[lacking > 1, 278:288] = False  # The Gregorian reform: 5 to 14 October 1582.
        return years[:-1], int(starts[0]), exists

    def name(self, chosen: np.ndarray) -> Any:
        """Some of the times, to be shown in an error."""
        return self.stamps[chosen] if self.cftime else pd.DatetimeIndex(self.stamps[chosen])

    def _round(self) -> None:
        """Times decoded from floats, such as 00:59:59.999997, mean the nearest second."""
        steps = self.gaps[self.gaps != self.gaps[:1]]
        inexact = (np.concatenate([self.instants[:1], self.gaps[:1], steps]) % SECOND).any()
        if inexact and (not self.gaps.size or np.median(self.gaps) > 30 * SECOND):
            whole = (self.instants + SECOND // 2) // SECOND * SECOND
            self.instants, self.gaps = whole, np.diff(whole)


def _times(data: xr.DataArray, dim: Hashable) -> Any:
    """The labels of ``dim`` as an index of dates or periods."""
    index = index_of(data, dim)
    if isinstance(index, pd.DatetimeIndex | pd.PeriodIndex | xr.CFTimeIndex):
        return index
    if index is not None and " since " in str(data[dim].attrs.get("units")):
        return index_of(xr.decode_cf(xr.Dataset(coords={dim: data[dim].variable})), dim)
    if index is not None and index.inferred_type in ("date", "datetime"):
        if len({getattr(time, "tzinfo", None) for time in index.dropna()}) == 1:
            return pd.DatetimeIndex(index)
        raise ValueError(
            f"The times of {dim!r} have several UTC offsets, which do not tell the zone. Convert "
            "them with pandas.to_datetime(..., utc=True), and pass tz=, such as 'Europe/Berlin'."
        )
    others = [name for name, c in data.coords.items() if c.dims == (dim,) and c.dtype.kind == "M"]
    found = "no labels" if index is None else f"labels such as {index[:1].tolist()[0]!r}"
    remedy = (
        f"Use its coordinate of times: swap_dims({{{dim!r}: {others[0]!r}}})."
        if others
        else "Assign some; pandas.to_datetime(..., format=...) converts text and numbers."
    )
    raise TypeError(f"fold needs dates along {dim!r}, which has {found}. {remedy}")


def _kind(index: pd.Index) -> dict[str, str]:
    if isinstance(index, pd.PeriodIndex):
        return {"periods": index.freqstr}
    if (zone := getattr(index, "tz", None)) is None:
        return {}
    if (fixed := zone.utcoffset(None)) is not None:
        return {"zone": str(dt.timezone(fixed))}
    file = getattr(zone, "_filename", None)  # All that dateutil's zones know of their name.
    return {"zone": file.rpartition("zoneinfo/")[2] if file else str(zone)}


def _zone(tz: Any) -> dt.tzinfo | None:
    try:
        if tz is None or isinstance(tz, str | dt.tzinfo):
            return None if tz is None else pd.DatetimeTZDtype(tz=tz).tz
    except (KeyError, TypeError, ValueError, OSError):
        pass
    raise ValueError(f"tz={tz!r} is not a time zone. Use a name such as 'Europe/Berlin'.")


def _microseconds(stamps: np.ndarray) -> np.ndarray:
    if stamps.dtype == "M8[ns]":
        return stamps.view(np.int64) // 1000
    if stamps.dtype != object:
        return stamps.astype("M8[us]").view(np.int64)
    dates = stamps.tolist()

    def field(name: str) -> np.ndarray:
        return np.fromiter(map(attrgetter(name), dates), np.int64, len(dates))

    # toordinal is slow, so it is asked once for each stretch of days that follow each other.
    day, month = field("day"), field("year") * 12 + field("month")
    begins = np.flatnonzero(np.append(True, (np.diff(month) != 0) | (abs(np.diff(day)) > 1)))
    offsets = np.array([dates[i].toordinal() for i in begins.tolist()]) - day[begins]
    day += np.repeat(offsets, np.diff(begins, append=len(day)))
    hour = field("hour")
    if (
        hour.max() < 23 and len(day) > 1 and (np.diff(day) > 0).all()
    ):  # Daily, so minutes do not matter.
        return day * DAY + hour * HOUR
    return (
        day * DAY
        + hour * HOUR
        + (field("minute") * 60 + field("second")) * SECOND
        + field("microsecond")
    )
