"""A dimension's labels as the ascending numbers that scikit-fda needs, and back."""

from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from .._frame.align import some

_DAYS = "days since 1970-01-01"


class Axis:
    """Numbers stay, dates become days since 1970, durations hours, and names positions.

    Attributes
    ----------
    points, order
        The numbers, ascending, and where their labels stand in the data.
    units
        Of a difference of points, if known.
    """

    def __init__(self, name: Hashable, index: pd.Index, attrs: dict[Hashable, Any]) -> None:
        if isinstance(index, pd.PeriodIndex):
            index = index.to_timestamp()
        self.name, self.index = name, index
        self.kind = "cftime" if isinstance(index, xr.CFTimeIndex) else index.dtype.kind
        self.units = {"M": "day", "cftime": "day", "m": "hour"}.get(self.kind, attrs.get("units"))
        self.first, self.cycle = -np.inf, 0
        points = self.numbers(index) if self._measured else np.arange(len(index), dtype=float)
        if "cycle" in attrs and points[-1] < points[0] and np.sum(np.diff(points) < 0) == 1:
            # A year from July to June: January's days count on from December's.
            self.first, self.cycle = points[0], attrs["cycle"]
            points = self.numbers(index)
        self.order = np.argsort(points, kind="stable")
        self.points = points[self.order]
        if not np.isfinite(points).all() or not np.diff(self.points).all():
            bad = index[pd.Index(points).duplicated() | ~np.isfinite(points)]
            raise ValueError(
                f"scikit-fda needs distinct, finite labels along {name!r}, but these repeat or "
                f"are missing: {some(bad)}. Drop them, or average repeats with to_grid."
            )

    @property
    def _measured(self) -> bool:
        return self.kind in ("i", "u", "f", "m", "M", "cftime")

    def numbers(self, labels: Any) -> np.ndarray:
        """Labels of this axis's kind as numbers. Numbers are taken as they are meant."""
        values = np.asarray(labels)
        if values.dtype.kind in "iuf" or not self._measured:
            numbers = values.astype(float)
        elif self.kind == "cftime":
            import cftime

            numbers = np.asarray(cftime.date2num(values, _DAYS, self.index.calendar), float)
        elif self.kind == "m":
            numbers = np.asarray(pd.to_timedelta(values) / pd.Timedelta(1, "h"))
        elif self.kind == "M":
            times = pd.to_datetime(values, utc=True, format="ISO8601").tz_convert(None).to_numpy()
            numbers = (times - np.datetime64(0, "s")) / np.timedelta64(1, "D")
        else:
            raise TypeError(f"The grid along {self.name!r} must be numbers, not {values.dtype}.")
        return np.where(numbers < self.first, numbers + self.cycle, numbers)

    def places(self, points: np.ndarray) -> np.ndarray | None:
        """Where these stand among the axis's points, if it has them all."""
        # interp starts each search from the last, which is quick for points in order.
        at = np.interp(points, self.points, np.arange(len(self.points), dtype=float))
        at = np.fmax(at, 0).astype(np.intp)
        return at if (self.points[at] == points).all() else None

    def locate(self, points: np.ndarray) -> np.ndarray | None:
        """Where the data has the labels of these points, if it has them all."""
        at = self.places(points)
        return None if at is None else self.order[at]

    def labels(self, points: np.ndarray) -> Any:
        """New points as labels."""
        if self.cycle:
            points = np.where(
                points >= self.cycle + (self.kind != "m"), points - self.cycle, points
            )
        if self.kind == "cftime":
            import cftime

            return cftime.num2date(points, _DAYS, self.index.calendar)
        if self.kind == "m":
            return pd.to_timedelta(np.round(points * 3600e6), unit="us")
        if self.kind == "M":
            times = pd.to_datetime(np.round(points * 86400e3), unit="ms", utc=True)
            return times.tz_convert(self.index.tz)
        return points
