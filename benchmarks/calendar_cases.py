"""Real dated curves whose odd ones are known from the calendar, read from ../shared/data.

The Spanish and German holidays are model-labelled: entered from the rules, not from a register.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd
import xarray as xr
from dateutil.easter import easter

import xdepth

from .timing import DATA

#: The holidays of the whole country: fixed dates, and days from Easter Sunday.
SPAIN = "01-01 01-06 05-01 08-15 10-12 11-01 12-06 12-08 12-25", (-2,)
GERMANY = "01-01 05-01 10-03 12-25 12-26", (-2, 1, 39, 50)


class Case(NamedTuple):
    """Curves, and which of them must be flagged. Others may be odd too, such as Christmas Eve."""

    data: xr.DataArray
    dim: str
    given: xr.DataArray | None
    odd: xr.DataArray


def weekday_holidays(dates: xr.DataArray, country: tuple[str, tuple[int, ...]]) -> xr.DataArray:
    """Which dates are national holidays from Monday to Friday."""
    fixed, movable = country
    days = [
        pd.Timestamp(easter(int(year))) + pd.Timedelta(days=offset)
        for year in np.unique(dates.dt.year)
        for offset in movable
    ]
    days += [pd.Timestamp("2017-10-31")] * (country is GERMANY)
    listed = dates.dt.strftime("%m-%d").isin(fixed.split()) | dates.isin(pd.DatetimeIndex(days))
    return listed & (dates.dt.weekday < 5)


def german(file: str, column: str) -> xr.DataArray:
    """A column of the German market's tables, as days on the wall clock."""
    table = pd.read_csv(DATA / f"germany_price_load_{file}.csv").dropna(subset=column)
    time = pd.to_datetime(table.time_utc).dt.tz_localize(None).to_numpy()
    series = xr.DataArray(table[column].to_numpy(), {"time": time}, name=column)
    return xdepth.fold(series, "time", period="day", tz="Europe/Berlin")


def spain() -> Case:
    demand = xr.load_dataset(DATA / "spain_demand.nc").demand
    return Case(demand, "minute", None, weekday_holidays(demand.day, SPAIN))


def germany(file: str) -> Case:
    load = german(file, "load_mw")
    return Case(load, "time_of_day", None, weekday_holidays(load.date, GERMANY))


def victoria(with_temperature: bool) -> Case:
    """With the temperature the holidays are odd, and without it the heat wave of January 2014."""
    record = xr.load_dataset(DATA / "victoria_demand.nc").drop_vars("local_time").astype(float)
    days = xdepth.fold(record, "time", period="day", tz="Australia/Melbourne")
    if not with_temperature:
        heat = days.date.isin(pd.date_range("2014-01-14", "2014-01-17"))
        return Case(days.demand, "time_of_day", None, heat)
    holiday = (days.holiday.mean("time_of_day") > 0.5) & (days.date.dt.weekday < 5)
    return Case(days.demand, "time_of_day", days.temperature, holiday)


def solar() -> Case:
    """German solar output in 2025, with none on one day of June."""
    output = german("2025", "solar_mw")
    dark = output.date == np.datetime64("2025-06-15")
    return Case(output.where(~dark, 0), "time_of_day", None, dark)


def warming() -> Case:
    """Yearly maps that warm ever faster until 2099. None is odd."""
    air = xr.load_dataset(DATA / "A1B_north_america.nc").air_temperature
    air = air.stack(cell=("latitude", "longitude"), create_index=False)
    return Case(air, "cell", None, xr.zeros_like(air.time, bool))


CASES: dict[str, Callable[[], Case]] = {
    "spain": spain,
    "germany": partial(germany, "2011_2018"),
    "germany_2025": partial(germany, "2025"),
    "victoria": partial(victoria, False),
    "victoria_temperature": partial(victoria, True),
    "solar": solar,
    "warming": warming,
}
