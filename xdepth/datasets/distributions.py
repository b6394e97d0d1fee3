"""Simulated samples whose distributions, or the trends in them, hold outliers."""

from typing import Literal

import numpy as np
import xarray as xr

from .._frame.checks import Seed, generator

__all__ = ["contaminated_samples", "warming_network"]

_CHANGES = ("drift", "seasons", "heat")


def warming_network(
    stations: int = 150, years: int = 40, *, odd: int = 3, late: float = 0.0, rng: Seed = None
) -> xr.DataArray:
    """Daily maximum temperatures of one climate, in which a few stations change differently.

    The stations share most of their weather and warm by 0.3 °C a decade. Values are rounded to
    0.1 °C, and 1% are missing. The record ends in 2024.

    Parameters
    ----------
    stations, years : int
    odd : int
        Stations that, over the record, in turn: warm by 1.5 °C more ("drift"); widen their
        seasonal cycle by 15% ("seasons"); or gain 2.5 °C on days above 25 °C ("heat").
    late : float
        The share of the other stations that open late, at some time in the record's first half.
    rng : int or Generator, optional
        The source of random numbers. The default is a fixed seed.

    Returns
    -------
    DataArray
        With dimensions (station, year, day), and 365 days. The coordinate ``planted`` (station)
        names the change, or is "".

    Examples
    --------
    >>> tasmax = xdepth.datasets.warming_network(20, 10)
    >>> tasmax.shape, int((tasmax.planted != "").sum())
    ((20, 10, 365), 3)
    """
    from scipy.signal import lfilter

    if not (0 <= odd <= stations and 0 <= late <= 1):
        raise ValueError(f"odd must be from 0 to the {stations} stations, and late from 0 to 1.")
    rng = generator(rng)
    year, day = np.arange(2025 - years, 2025), np.arange(1, 366)
    season = -10 * np.cos(2 * np.pi * (day - 18) / 365)
    shocks = 1.7 * rng.standard_normal(years * 365) + rng.standard_normal((stations, years * 365))
    values = lfilter([1], [1, -0.7], shocks).reshape(stations, years, 365)
    values += 16 + season + 0.03 * (year - 2000)[:, None]

    planted = np.full(stations, "", "U7")
    progress = np.linspace(-0.5, 0.5, years)[:, None]
    for number, at in enumerate(rng.choice(stations, odd, replace=False)):
        planted[at] = _CHANGES[number % len(_CHANGES)]
        change = {"drift": 1.5, "seasons": 0.15 * season, "heat": 2.5 * (values[at] > 25)}
        values[at] += progress * change[planted[at]]
    opened = (rng.random(stations) < late) * (planted == "") * rng.uniform(0, years / 2, stations)
    values[np.arange(years) < opened.round()[:, None]] = np.nan
    values[rng.random(values.shape) < 0.01] = np.nan

    coords = {
        "station": [f"S{number:03d}" for number in range(1, stations + 1)],
        "year": year,
        "day": day,
        "planted": ("station", planted),
    }
    attrs = {"long_name": "daily maximum temperature", "units": "°C"}
    return xr.DataArray(values.round(1), coords, ("station", "year", "day"), "tasmax", attrs)


def contaminated_samples(
    scheme: Literal["shift", "tail", "shape"],
    n: int = 200,
    size: int = 365,
    *,
    outliers: int = 4,
    rng: Seed = None,
) -> xr.DataArray:
    """Samples from normal distributions, and a few from distributions of another kind.

    Each sample is ``μ + σ Z``, with its own μ ~ N(0, 0.2²) and log σ ~ N(0, 0.1²). Z is standard
    normal, except in the outliers.

    Parameters
    ----------
    scheme : {"shift", "tail", "shape"}
        "shift": μ is ±0.7. "tail": 5% of Z comes from N(3, 0.3²). "shape": Z is an even mixture
        of N(±0.8, 0.6²), which keeps its mean and variance.
    n, size : int
        How many samples, and how many values in each.
    outliers : int
    rng : int or Generator, optional
        The source of random numbers. The default is a fixed seed.

    Returns
    -------
    DataArray
        With dimensions (sample, draw), and the boolean coordinate ``planted``.

    Examples
    --------
    >>> int(xdepth.datasets.contaminated_samples("tail").planted.sum())
    4
    """
    if scheme not in ("shift", "tail", "shape"):
        raise ValueError(f"scheme={scheme!r} is unknown. Use 'shift', 'tail' or 'shape'.")
    if not 0 <= outliers <= n:
        raise ValueError(f"outliers must be from 0 to the {n} samples.")
    rng = generator(rng)
    planted = rng.permutation(n) < outliers
    mean, scale = rng.normal(0, 0.2, (n, 1)), rng.lognormal(0, 0.1, (n, 1))
    z = rng.standard_normal((n, size))
    odd = z[planted]
    if scheme == "shift":
        mean[planted] = rng.choice([-0.7, 0.7], (outliers, 1))
    elif scheme == "tail":
        z[planted] = np.where(rng.random(odd.shape) < 0.05, 3 + 0.3 * odd, odd)
    else:
        z[planted] = rng.choice([-0.8, 0.8], odd.shape) + 0.6 * odd
    coords = {"sample": np.arange(n), "planted": ("sample", planted)}
    return xr.DataArray(mean + scale * z, coords, ("sample", "draw"), "x")
