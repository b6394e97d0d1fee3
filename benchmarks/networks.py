"""Faults and breaks in station networks, beside titanlib and ruptures.

``python -m benchmarks.networks``, or just its ``faults``, ``breaks`` or ``scale``.
"""

import resource
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import xarray as xr
from sklearn.metrics import roc_auc_score

from benchmarks import network_cases as cases
from benchmarks.timing import header, row

#: How often faults are planted, and how often breaks.
FAULTY, SHUFFLES = 5, 30
ROLES = {"dim": "day", "neighbours": "station"}


def timed(call: Callable[..., Any], *args: Any) -> tuple[Any, float]:
    start = time.perf_counter()
    return call(*args), time.perf_counter() - start


def anomalies(years: xr.DataArray) -> xr.DataArray:
    """From each station's mean curve, smoothed over a month."""
    return years - years.mean("year").rolling(day=31, center=True, min_periods=1).mean()


def our_faults(years: xr.DataArray) -> tuple[np.ndarray, np.ndarray]:
    found = years.depth.outliers(**ROLES)
    return found.score.fillna(0).to_numpy(), found.outlier.to_numpy()


def buddy_check(years: xr.DataArray, radius: float) -> tuple[np.ndarray, None]:
    """The days of each station-year whose anomaly titanlib finds odd among those nearby."""
    import titanlib

    values, lat, lon = anomalies(years).to_numpy(), years.lat.to_numpy(), years.lon.to_numpy()
    counts = np.zeros(values.shape[:2])
    for year, day in zip(*np.nonzero(np.isfinite(values).any(0)), strict=True):
        seen = np.isfinite(own := values[:, year, day])
        points = titanlib.Points(lat[seen], lon[seen], np.zeros(seen.sum()))
        counts[seen, year] += titanlib.buddy_check(points, own[seen], [radius], [3], 2, 0, 0, 1, 2)
    return counts, None


def faults() -> None:
    """titanlib gives no verdict on a year, so it gets to flag as many others as is allowed."""
    header("Network", "Tool", "AUC", "Faults found", "Other years flagged", "Seconds")
    by_kind = {}
    for name, radius, allowed in ("australia", 400e3, 0.03), ("trentino", 30e3, 0.06):
        years = cases.years_of(name)
        our_faults(years[:6])
        tools = {"xdepth": our_faults, "titanlib": partial(buddy_check, radius=radius)}
        for tool, call in tools.items():
            runs = []
            for seed in range(FAULTY):
                data, kinds, full = cases.with_faults(years, seed)
                (score, flags), seconds = timed(call, data)
                if flags is None:
                    flags = score > np.quantile(score[full & (kinds < 0)], 1 - allowed)
                runs.append((kinds[full], score[full], flags[full], [seconds]))
            kinds, score, flags, times = map(np.concatenate, zip(*runs, strict=True))
            shares = f"{flags[kinds >= 0].mean():.0%}", f"{flags[kinds < 0].mean():.1%}"
            row(name, tool, f"{roc_auc_score(kinds >= 0, score):.3f}", *shares, times.min())
            by_kind[name, tool] = [flags[kinds == k].mean() for k in range(len(cases.FAULTS))]
    header("Found in", *cases.FAULTS)
    for name in cases.NETWORKS:
        row(name, *(f"{share:.0%}" for share in by_kind[name, "xdepth"]))


def our_breaks(years: xr.DataArray) -> np.ndarray:
    return years.depth.changepoints(**ROLES).change.to_numpy()


def pelt(years: xr.DataArray) -> np.ndarray:
    """ruptures on yearly means, less the median of the eight best correlated stations."""
    import ruptures

    apart = anomalies(years)
    means = apart.mean("day").where(apart.notnull().mean("day") > 0.5)
    alike = apart.stack(time=["year", "day"]).T.to_pandas().corr(min_periods=300).to_numpy()
    change = np.zeros(means.shape, bool)
    for station, likeness in enumerate(alike):
        others = [k for k in np.argsort(-likeness) if k != station][:8]
        series = (means[station] - means[others].median("station")).to_numpy()
        if len(at := np.flatnonzero(np.isfinite(series))) >= 6:
            price = 3 * np.log(len(at)) * np.diff(series[at]).var() / 2
            ends = ruptures.Pelt("l2", min_size=3, jump=1).fit_predict(series[at], price)
            change[station, at[ends[:-1]]] = True
    return change


def breaks() -> None:
    header("Network", "Tool", "Breaks dated to a year", "Sound stations marked", "Seconds")
    for name in cases.NETWORKS:
        years = cases.years_of(name)
        for tool, call in ("xdepth", our_breaks), ("ruptures", pelt):
            dated, marked, times = [], [], []
            for seed in range(SHUFFLES):
                data, starts, sound = cases.with_breaks(years, seed)
                change, seconds = timed(call, data)
                dated += [change[station, k - 1 : k + 2].any() for station, k in starts.items()]
                marked += list(change[sound].any(1))
                times.append(seconds)
            row(name, tool, f"{np.mean(dated):.0%}", f"{np.mean(marked):.1%}", min(times))


def one_size(function: str, stations: int) -> None:
    """Print a row. The peak of memory is the whole process's, with the data."""
    getattr(cases.simulated(8).depth, function)(**ROLES)
    _, seconds = timed(partial(getattr(cases.simulated(stations).depth, function), **ROLES))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    row(f"`{function}`", f"{stations:,}", seconds, peak)


def scale() -> None:
    header("50 years of daily values", "Stations", "Seconds", "Peak GiB")
    for case in "outliers 500", "outliers 5000", "changepoints 5000":
        subprocess.run([sys.executable, "-m", __spec__.name, *case.split()], check=True)


if __name__ == "__main__":
    if len(sys.argv) == 3:
        one_size(sys.argv[1], int(sys.argv[2]))
    else:
        tables = {"faults": faults, "breaks": breaks, "scale": scale}
        for key in sys.argv[1:] or tables:
            tables[key]()
