"""Representative days beside tsam's medoids, typical years, and the growth of the time.

python -m benchmarks.representatives

It reads the data from ../shared/data. The first table needs tsam, which ``make bench`` installs.
"""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd
import xarray as xr

import xdepth

from .timing import DATA, best, header, row


def days() -> Iterator[tuple[str, np.ndarray]]:
    """Whole days, as (day, step, component)."""
    table = pd.read_csv(DATA / "germany_price_load_2025.csv")
    columns = {"load": "load_mw", "solar": "solar_mw", "prices": "price_eur_mwh"}
    for name, column in columns.items():
        yield f"German {name}, 2025", table[column].to_numpy().reshape(-1, 24, 1)
    yield "The three together", table[list(columns.values())].to_numpy().reshape(-1, 24, 3)
    yield "German onshore wind, 2025", table.wind_onshore_mw.to_numpy().reshape(-1, 24, 1)
    victoria = xr.load_dataset(DATA / "victoria_demand.nc")
    yield "Victorian demand, 2012-2014", victoria.demand.values.reshape(-1, 48, 1)


def further_days() -> Iterator[tuple[str, np.ndarray]]:
    """Data on which the constants of the method were checked, not chosen."""
    older = pd.read_csv(DATA / "germany_price_load_2011_2018.csv", index_col="time_local")
    for year in "2012", "2015", "2017":
        prices = older.price_eur_mwh[older.index.str.startswith(year)]
        yield f"German prices, {year}", prices.to_numpy().reshape(-1, 24, 1)
    load = older.load_mw[older.index.str.startswith("2016")].interpolate()
    yield "German load, 2016", load.to_numpy().reshape(-1, 24, 1)
    for name, file in ("Spanish demand, 2014-2018", "spain_demand"), ("NOx", "poblenou_nox"):
        data = xr.load_dataset(DATA / f"{file}.nc")
        yield name, next(v for v in data.values() if v.ndim == 2).values[..., None].astype(float)
    meters = xr.load_dataset(DATA / "meters_swiss.nc")
    use = next(iter(meters.values())).transpose("meter", "hour").dropna("meter").values
    yield "Seven weeks of ten households", use[:10].reshape(-1, 24, 1).astype(float)


def errors(values: np.ndarray, rebuilt: np.ndarray) -> np.ndarray:
    """The RMSE of the curves and of the duration curve, in standard deviations."""
    pair = [
        each.reshape(-1, values.shape[2]) / values.std(axis=(0, 1)) for each in (values, rebuilt)
    ]
    return np.sqrt([np.mean(np.subtract(*x) ** 2) for x in (pair, np.sort(pair, axis=1))])


def beside_tsam(values: np.ndarray, n: int, seconds: float = 0.1) -> list[float]:
    """Our two errors as shares of tsam's, and both times in ms. Neither rescales its days."""
    import tsam

    time = pd.date_range("2001", periods=values[..., 0].size, freq="h")
    table = pd.DataFrame(values.reshape(len(time), -1), time).rename(columns=str)
    peer = partial(
        tsam.aggregate, table, n, period_duration=values.shape[1], preserve_column_means=False
    )
    da = xr.DataArray(values, dims=("day", "t", "part"))
    call = partial(xdepth.representatives, da, "t", n=n, component="part")
    found = call()
    chosen = np.flatnonzero(found.weight.values)
    ours = values[chosen[found.group.values[chosen].argsort()][found.group.values]]
    theirs = peer().reconstructed.to_numpy().reshape(values.shape)
    times = [1000 * best(each, seconds, warm=False) for each in (call, peer)]
    return [*(errors(values, ours) / errors(values, theirs)), *times]


def stations() -> Iterator[xr.DataArray]:
    """The last 30 whole years of each station in Trentino that has as many, and Vancouver's."""
    years = xr.load_dataset(DATA / "trentino_daily.nc").tasmax.depth.fold("time").drop_sel(day=60)
    for station in years.transpose("station", "year", "day"):
        if len(whole := station.dropna("year")) >= 30:
            yield whole[-30:]
    canada = xr.load_dataset(DATA / "ahccd_1950-2013.nc")
    yield canada.tasmax.sel(location="Vancouver").depth.fold("time").dropna("year", thresh=360)


def traits(years: xr.DataArray) -> np.ndarray:
    """Each year's rank, from 0 to 1, by spread and by counts of extreme days: (trait, year)."""
    low, high = years.quantile([0.1, 0.9], "year").values
    found = [
        (years - years.mean("year")).std("day"),
        (years < low).sum("day"),
        (years > high).sum("day"),
        (years < np.nanquantile(years, 0.02)).sum("day"),
        (years > np.nanquantile(years, 0.98)).sum("day"),
    ]
    return (pd.DataFrame(np.transpose(found)).rank().to_numpy().T - 0.5) / len(years)


def main() -> None:
    header("Days", "RMSE, n = 4, 8, 24", "Duration curve, n = 4, 8, 24", "Time, n = 8")
    for name, values in *days(), *further_days():
        shape, duration, ours, theirs = np.transpose([beside_tsam(values, n) for n in (4, 8, 24)])
        cells = ", ".join(f"{x:.3f}" for x in shape), ", ".join(f"{x:.2f}" for x in duration)
        row(name, *cells, ours[1] / theirs[1])

    ranks: dict[str, list[np.ndarray]] = {"representatives": [], "deepest": []}
    for years in stations():
        ranked = traits(years)
        at = years.depth.representatives("day").weight.values.argmax()
        ranks["representatives"].append(ranked[:, at])
        ranks["deepest"].append(ranked[:, years.year == years.depth.deepest("day").year][:, 0])
    header("Median rank (range)", "Spread", "Cold for the date", "Warm", "Coldest 2%", "Hottest 2%")
    for name, found in ranks.items():
        cells = np.quantile(found, [0.5, 0, 1], axis=0).T
        row(f"{name}, {len(found)} stations", *("{:.2f} ({:.2f}-{:.2f})".format(*c) for c in cells))

    header("Curves of 24 points", "n=1, ms", "n=8, ms")
    for count in 1000, 10_000, 100_000, 1_000_000:
        walks = np.random.default_rng(0).normal(size=(count, 24)).cumsum(axis=1)
        call = xr.DataArray(walks, dims=("day", "t")).depth.representatives
        row(f"{count:,}", *(1000 * best(partial(call, "t", n=n), 0.3, False) for n in (1, 8)))


if __name__ == "__main__":
    main()
