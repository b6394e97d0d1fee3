"""A simulated day-ahead electricity market."""

import numpy as np
import pandas as pd
import xarray as xr

from .._frame.checks import Seed, generator

__all__ = ["electricity_market"]

_EVENTS = ("scarcity", "glut", "outage")
_ZONE = "Europe/Berlin"


def electricity_market(days: int = 730, *, events: int = 9, rng: Seed = None) -> xr.Dataset:
    """Hourly prices and load of a market like Germany's, from 1 January 2023.

    Load follows the local clock, the week and the season. The price rises with the load that wind
    and sun leave uncovered, steeply at the top, and drifts with the cost of fuel.

    Parameters
    ----------
    days : int
    events : int
        Days to upset, in turn by: an evening of scarcity; a midday glut with negative prices; an
        outage that raises the price all day.
    rng : int or Generator, optional
        The source of random numbers. The default is a fixed seed.

    Returns
    -------
    Dataset
        ``price`` and ``load`` along ``time``, which is UTC; fold it with ``tz="Europe/Berlin"``.
        The coordinate ``planted`` names the day's event, or is "".

    Examples
    --------
    >>> market = xdepth.datasets.electricity_market(365)
    >>> market.price.depth.fold("time", period="day", tz="Europe/Berlin").shape
    (365, 24)
    """
    from scipy.signal import lfilter

    if days < 1 or not 0 <= events <= days:
        raise ValueError(f"days must be positive and events from 0 to days, not {days}, {events}.")
    rng = generator(rng)
    dates = pd.date_range("2023-01-01", periods=days + 1, tz=_ZONE)
    time = pd.date_range(dates[0], dates[-1], freq="h", inclusive="left")
    day, hour = dates.searchsorted(time, "right") - 1, time.hour.to_numpy()
    winter = np.cos(2 * np.pi * (time.day_of_year.to_numpy() - 15) / 365)

    def drift(hours: float) -> np.ndarray:
        memory = np.exp(-1 / hours)
        return lfilter([np.sqrt(1 - memory**2)], [1, -memory], rng.standard_normal(len(time)))

    def around(peak: float, width: float) -> np.ndarray:
        return np.exp(-0.5 * ((hour - peak) / width) ** 2)

    working = np.array([1, 1, 1, 1, 0.95, 0.5, 0.35])[time.day_of_week]
    activity = 20 * around(11, 3.5) + 15 * around(19, 2.7)
    load = 40 + 4 * winter + working * (4 + activity) + 1.5 * drift(48)
    green = (7 + 2 * winter) * np.exp(0.4 * drift(30)) + (9 - 6 * winter) * around(13, 2.5)
    left = load - green
    price = (1.7 * left + 0.6 * (left - 55).clip(0) ** 1.5) * np.exp(0.1 * drift(600))
    price += 3 * drift(2)

    planted = np.full(days, "", "U8")
    planted[rng.choice(days, events, replace=False)] = np.resize(_EVENTS, events)
    size, event = rng.uniform(1, 1.6, days)[day], planted[day]
    price += size * 220 * around(19, 1.2) * (event == "scarcity")
    price -= size * 170 * around(13, 2) * (event == "glut")
    price += size * 90 * (event == "outage")
    return xr.Dataset(
        {
            "price": ("time", price.round(2), {"long_name": "day-ahead price", "units": "EUR/MWh"}),
            "load": ("time", (1000 * load).round(), {"long_name": "load", "units": "MW"}),
        },
        {"time": time.tz_convert(None), "planted": ("time", event)},
    )
