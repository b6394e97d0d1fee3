"""The accuracy and speed of ``rarity``: ``python -m benchmarks.bulletins``."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import xarray as xr
from scipy.signal import lfilter

import xdepth
from benchmarks.timing import DATA, best, header, row

YEARS = 30
WINDOWS = {"year": slice(None), "120 days": slice(120), "30 days": slice(30)}


def weather(kind: str, cells: int, years: int, rng: np.random.Generator) -> xr.DataArray:
    """Persistent temperature that varies more in winter, or rain in spells with a wet season."""
    noise = rng.standard_normal((cells, years, 385), np.float32)
    state = lfilter([np.sqrt(1 - 0.7**2)], [1, -0.7], noise)[..., 20:]
    season = np.cos(np.arange(365) * 2 * np.pi / 365)
    if kind == "temperature":
        values = 12 - 9 * season + (3 + season) * state
    else:
        values = (state > 0.5 - 0.3 * season) * rng.gamma(0.7, 8, state.shape)
    coords = {"cell": range(cells), "year": range(1991, 1991 + years), "day": range(365)}
    return xr.DataArray(values.round(1), coords)


def with_gaps(da: xr.DataArray, rng: np.random.Generator) -> xr.DataArray:
    """Half of the years lose a stretch of up to 200 days, and all a tenth of their days."""
    start, length = (
        rng.integers(-100, 365, (*da.shape[:2], 1)),
        rng.integers(-200, 200, (*da.shape[:2], 1)),
    )
    since = np.arange(da.shape[2]) - start
    return da.where(((since < 0) | (since >= length)) & (rng.random(da.shape) > 0.1))


def shuffled(years: xr.DataArray, times: int, rng: np.random.Generator) -> xr.DataArray:
    """Stations' years in random orders, which removes their trends. Each keeps 40 good ones."""
    cells = []
    for station in years.transpose(..., "year", "day").to_numpy():
        good = station[np.isfinite(station).mean(axis=1) > 0.9]
        cells += [rng.permutation(good)[:40] for _ in range(times * (len(good) >= 40))]
    coords = {"year": range(1991, 2031), "day": years.day.to_numpy()}
    return xr.DataArray(np.array(cells), coords, ("cell", "year", "day"))


def archives(rng: np.random.Generator) -> Iterator[tuple[str, xr.DataArray]]:
    for kind in "temperature", "rain":
        yield f"simulated {kind}", weather(kind, 1000, 60, rng)
    if DATA.exists():
        trentino = xr.load_dataset(DATA / "trentino_daily.nc").depth.fold("time")
        canada = xr.load_dataset(DATA / "ahccd_1950-2013.nc").depth.fold("time")
        records = trentino.tasmax, trentino.tasmin, canada.tasmax
        yield (
            "real temperature",
            xr.concat([shuffled(da, 20, rng) for da in records], "cell", join="outer"),
        )
        yield "real rain", shuffled(canada.pr, 200, rng)


def shares(data: xr.DataArray, baseline: xr.DataArray, **options: Any) -> str:
    """The percentages under 10% and 1%, on the low side and on the high."""
    found = xdepth.rarity(data, "day", sample="year", reference=baseline, side="low", **options)
    low = found.probability.to_numpy()
    low = low[np.isfinite(low)]
    return ", ".join(
        f"{100 * (p < 0.1).mean():.1f} / {100 * (p < 0.01).mean():.2f}" for p in (low, 1 - low)
    )


def uniformity(rng: np.random.Generator) -> None:
    header("Curves", "Window", "New", "In the baseline", "Gaps in the baseline", "Trend")
    for name, da in archives(rng):
        # Each cell starts on another day, so that the windows meet all seasons.
        da = da.copy(data=[np.roll(cell, rng.integers(365), axis=1) for cell in da.to_numpy()])
        baseline, gappy = da[:, :YEARS], with_gaps(da[:, :YEARS], rng)
        for window, days in WINDOWS.items():
            new, own = da[:, YEARS:, days], da[:, :YEARS, days]
            cases = (new, baseline), (own, baseline), (new, gappy)
            row(name, window, *(shares(*case) for case in cases), shares(own, baseline, trend=True))


def intervals(rng: np.random.Generator) -> None:
    """The truth is the rank among 20,000 simulated years."""
    header("Curves", "Days", "90% interval holds a true 10 years", "100 years", "1,000 years")
    for kind in "temperature", "rain":
        many, baseline = weather(kind, 1, 20_000, rng)[0], weather(kind, 500, YEARS, rng)
        for days in 365, 30:
            order = np.argsort(many[:, :days].mean("day").to_numpy())
            held = []
            for period in 10, 100, 1000:
                new = many[order[-len(order) // period], :days].drop_vars("cell")
                new = new.expand_dims(cell=baseline.cell)
                found = xdepth.rarity(new, "day", sample="year", reference=baseline, side="high")
                inside = (found.return_period_lower <= period) & (
                    period <= found.return_period_upper
                )
                held.append(f"{float(inside.mean()):.0%}")
            row(kind, days, *held)


def speed(rng: np.random.Generator) -> None:
    header("1,000 cells × 30 years × 365 days", "ms")
    da = weather("temperature", 1000, YEARS + 1, rng).astype("f4")
    baseline, so_far = da[:, :YEARS], da[:, YEARS].where(da.day < 200)
    judge = partial(xdepth.rarity, dim="day", sample="year")
    calls: dict[str, Any] = {
        "every year": partial(judge, baseline),
        "every year, with a trend": partial(judge, baseline, trend=True),
        "every year, each with other gaps": partial(judge, with_gaps(baseline, rng)),
        "one year so far": partial(judge, so_far, reference=baseline),
        "xarray's anomalies alone": lambda: (baseline - baseline.mean("year")).mean("day"),
    }
    for name, call in calls.items():
        row(name, 1e3 * best(call, 0.3))


if __name__ == "__main__":
    for table in uniformity, intervals, speed:
        table(np.random.default_rng(0))
