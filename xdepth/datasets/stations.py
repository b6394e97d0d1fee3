"""A simulated network of weather stations, with the gaps and faults of a real archive."""

import numpy as np
import xarray as xr

from .._frame.checks import Seed, generator

__all__ = ["station_network"]

_FAULTS = ("offset", "fahrenheit", "stuck", "spikes", "late", "noisy")


def station_network(
    stations: int = 30, years: int = 40, *, faults: int = 6, gaps: bool = True, rng: Seed = None
) -> xr.DataArray:
    """Daily maximum temperatures, rounded to 0.1 °C, by station, year and day.

    Stations differ in altitude and seasonality, and share the region's weather and warming.
    The record ends in 2024.

    Parameters
    ----------
    stations, years : int
    faults : int
        Station-years to spoil, in turn by: an offset of 5 °C; a season in Fahrenheit; a sensor
        stuck for four months; five spikes; dates 45 days late; heavy noise.
    gaps : bool
        Whether stations open late, lose whole years, and have outages and single missing days.
        Spoilt years lose only single days.
    rng : int or Generator, optional
        The source of random numbers. The default is a fixed seed.

    Returns
    -------
    DataArray
        With dimensions (station, year, day). Day 60 is 29 February, NaN in most years. The
        coordinate ``planted`` (station, year) names the fault, or is "".

    Examples
    --------
    >>> tasmax = xdepth.datasets.station_network()
    >>> tasmax.shape, int((tasmax.planted != "").sum())
    ((30, 40, 366), 6)
    """
    from scipy.signal import lfilter

    if not 0 <= faults <= stations * years:
        raise ValueError(f"faults must be from 0 to the {stations * years} station-years.")
    rng = generator(rng)
    year, day = np.arange(2025 - years, 2025), np.arange(1, 367)
    altitude = rng.gamma(2, 250, stations).round()
    season = -np.cos(2 * np.pi * (day - 18) / 366)
    swing = rng.uniform(9, 12, (stations, 1, 1))
    climate = 18 - 0.006 * altitude[:, None, None] + swing * season + 0.03 * (year - 2000)[:, None]
    shocks = 1.8 * rng.standard_normal(years * 366) + rng.standard_normal((stations, years * 366))
    weather = lfilter([1], [1, -0.7], shocks).reshape(stations, years, 366)
    values = (climate + weather * (1 - 0.15 * season)).reshape(-1, 366)

    planted = np.full(len(values), "", "U10")
    for number, at in enumerate(rng.choice(len(values), faults, replace=False)):
        planted[at] = _FAULTS[number % len(_FAULTS)]
        _spoil(values[at], planted[at], rng)
    if gaps:
        lost = _outages(stations, years, rng).reshape(-1, 366) & (planted == "")[:, None]
        values[lost | (rng.random(values.shape) < 0.005)] = np.nan
    values = values.reshape(stations, years, 366).round(1)
    values[:, (year % 4 != 0) | ((year % 100 == 0) & (year % 400 != 0)), 59] = np.nan

    coords = {
        "station": [f"S{number:03d}" for number in range(1, stations + 1)],
        "year": year,
        "day": day,
        "altitude": ("station", altitude, {"units": "m"}),
        "planted": (("station", "year"), planted.reshape(stations, years)),
    }
    attrs = {"long_name": "daily maximum temperature", "units": "°C"}
    return xr.DataArray(values, coords, ("station", "year", "day"), "tasmax", attrs)


def _spoil(year: np.ndarray, fault: str, rng: np.random.Generator) -> None:
    start = rng.integers(0, 240)
    if fault == "offset":
        year += rng.choice([-5, 5])
    elif fault == "fahrenheit":
        year[start : start + 90] = 32 + 1.8 * year[start : start + 90]
    elif fault == "stuck":
        year[start : start + 120] = year[start]
    elif fault == "spikes":
        year[rng.choice(366, 5, replace=False)] += 25
    elif fault == "late":
        year[:] = np.roll(year, 45)
    else:
        year += 5 * rng.standard_normal(366)


def _outages(stations: int, years: int, rng: np.random.Generator) -> np.ndarray:
    days = np.arange(years * 366)
    opened = (rng.random((stations, 1)) < 0.4) * rng.uniform(0, 0.4 * days.size, (stations, 1))
    lost = (days < opened).reshape(stations, years, 366)
    lost |= rng.random((stations, years, 1)) < 0.03
    start = rng.integers(0, 366, (stations, years, 1))
    length = (rng.random(start.shape) < 0.25) * rng.exponential(40, start.shape)
    return lost | ((days[:366] >= start) & (days[:366] < start + length))
