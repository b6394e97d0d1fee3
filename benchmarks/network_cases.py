"""Faults and breaks planted in real station networks (station, year, day)."""

import numpy as np
import xarray as xr
from scipy.signal import lfilter

import xdepth  # noqa: F401
from tests.support import SHARED

NETWORKS = ("australia", "trentino")
FAULTS = ("offset", "season", "drift", "late", "repeated", "copied", "frozen", "spike")


def years_of(network: str, variable: str = "tasmax") -> xr.DataArray:
    series = xr.load_dataset(SHARED / f"data/{network}_daily.nc")[variable]
    return series.depth.fold("time", period="year")


def with_faults(years: xr.DataArray, seed: int) -> tuple[xr.DataArray, np.ndarray, np.ndarray]:
    """Faults in 5% of the full station-years; their index in ``FAULTS`` or -1; which are full."""
    rng, values = np.random.default_rng(seed), years.values.copy()
    full = (values == values).sum(-1) >= 350
    kinds = np.full(full.shape, -1)
    chosen = rng.permutation(np.argwhere(full))[: full.sum() // 20]
    for number, (station, year) in enumerate(chosen):
        kinds[station, year] = kind = (number + seed) % len(FAULTS)
        own, sign, at = values[station, year], rng.choice([-1, 1]), rng.integers(62, 270)
        gaps = own != own
        match FAULTS[kind]:
            case "offset":
                own += 2 * sign
            case "season":
                own[at : at + 90] += 3 * sign
            case "drift":
                own += np.linspace(0, 3 * sign, len(own))
            case "late":
                own[~gaps] = np.roll(own[~gaps], 1)
            case "repeated":
                own[at + 30 : at + 60] = own[at : at + 30]
            case "copied":
                other = rng.choice(np.setdiff1d(np.flatnonzero(full[station]), year))
                own[at : at + 60] = years.values[station, other, at : at + 60]
            case "frozen":
                own[at : at + 12] = own[at:][~gaps[at:]][0]
            case "spike":
                own[at + gaps[at:].argmin()] += 15 * sign
        own[gaps] = np.nan
    return years.copy(data=values), kinds, full


def with_gaps(years: xr.DataArray, seed: int) -> xr.DataArray:
    """Without 60 days in a tenth of the station-years."""
    rng, day = np.random.default_rng(seed), np.arange(years.sizes["day"])
    start = rng.integers(0, len(day) - 60, (*years.shape[:2], 1))
    return years.where((rng.random(start.shape) > 0.1) | (day < start) | (day >= start + 60))


def with_breaks(years: xr.DataArray, seed: int) -> tuple[xr.DataArray, dict[int, int], np.ndarray]:
    """Shuffled years with a step of 1 in a fifth of the stations; its years; the sound stations.

    Shuffling alike at all stations keeps the weather, and removes the true breaks. Stations count
    if they have ten years, and a step leaves a fifth of them, and at least three, on each side.
    """
    rng = np.random.default_rng(seed)
    values = years.values[:, rng.permutation(years.sizes["year"])]
    observed = (values == values).mean(-1) > 0.5
    stations = rng.permutation(np.flatnonzero(observed.sum(1) >= 10))
    broken, sound = np.split(stations, [len(stations) // 5])
    starts = {}
    for station in broken:
        own = np.flatnonzero(observed[station])
        margin = max(len(own) // 5, 3)
        starts[station] = own[rng.integers(margin, len(own) - margin + 1)]
        values[station, starts[station] :] += rng.choice([-1, 1])
    return years.copy(data=values).drop_vars("time"), starts, sound


def simulated(stations: int, years: int = 50, seed: int = 0) -> xr.DataArray:
    """Daily temperatures in float32, along a line on which weather reaches about 40 stations.

    They are rounded to 0.1, and lack 2% of the days. Half of the stations open late.
    """
    rng, days = np.random.default_rng(seed), years * 365
    values = np.empty((stations, days), np.float32)
    season = 10 - 9 * np.cos(np.arange(days) * 2 * np.pi / 365)

    def weather(memory: float) -> np.ndarray:
        return lfilter([np.sqrt(1 - memory**2)], [1, -memory], rng.standard_normal(days))

    shared = weather(0.7)
    for own in values:
        shared = 0.975 * shared + np.sqrt(1 - 0.975**2) * weather(0.7)
        own[:] = (season + rng.normal(0, 3) + 3 * shared + weather(0.3)).round(1)
        own[rng.integers(days, size=days // 50)] = np.nan
        own[: max(rng.integers(-days // 2, days // 2), 0)] = np.nan
    coords = {"station": range(stations), "year": range(1970, 1970 + years), "day": range(1, 366)}
    return xr.DataArray(values.reshape(stations, years, 365), coords)
