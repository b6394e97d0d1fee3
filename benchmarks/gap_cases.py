"""Real curves, read from ../shared, and gaps to make in them."""

from collections.abc import Callable
from functools import partial

import numpy as np
import xarray as xr

import xdepth

from .calendar_cases import german, victoria
from .timing import DATA


def _read(file: str, variable: str | None = None) -> xr.DataArray:
    found = xr.load_dataset(DATA / f"{file}.nc")
    return found[variable or next(iter(found.data_vars))].astype(float)


def spain() -> xr.DataArray:
    return _read("spain_demand", "demand")


def years(file: str) -> xr.DataArray:
    """Daily maximum temperature as (station, year, day)."""
    return xdepth.fold(_read(file, "tasmax"), "time", period="year").transpose("station", ...)


def trentino_station() -> xr.DataArray:
    network = years("trentino_daily")
    return network[int(network.count(network.dims[1:]).argmax("station"))]


def ucr(name: str, most: int = 500) -> xr.DataArray:
    values = xr.load_dataset(DATA.parent / "labelled" / f"ucr_{name}.nc")["values"].astype(float)
    return values[np.random.default_rng(0).permutation(len(values))[:most]].reset_coords(drop=True)


#: Each gives (curve, point).
SETS: dict[str, Callable[[], xr.DataArray]] = {
    "Spanish demand": lambda: spain()[-730:, ::3],
    "Victorian demand": lambda: victoria(False).data,
    "German prices": partial(german, "2025", "price_eur_mwh"),
    "Poblenou NOx": partial(_read, "poblenou_nox"),
    "AEMET temperature": partial(_read, "aemet"),
    "Berkeley growth": partial(_read, "berkeley_growth"),
    "El Niño": lambda: _read("elnino_sst")[0],
    "A Trentino station": trentino_station,
}
UCR = sorted(path.stem[4:] for path in (DATA.parent / "labelled").glob("ucr_*.nc"))


def with_stretches(curves: xr.DataArray, seed: int, share: float = 0.5) -> xr.DataArray:
    """This share of the curves lose a stretch of 5 to 30% of their points."""
    rng, (count, points) = np.random.default_rng(seed), curves.shape
    length = np.ceil(rng.uniform(0.05, 0.3, (count, 1)) * points).astype(int)
    start, at = rng.integers(0, points - length + 1), np.arange(points)
    return curves.where((at < start) | (at >= start + length) | (rng.random((count, 1)) > share))


def rmse(found: xr.DataArray | np.ndarray, truth: xr.DataArray, gappy: xr.DataArray) -> float:
    hidden = (gappy.isnull() & truth.notnull()).values
    return float(np.sqrt(np.mean((np.asarray(found) - truth.values)[hidden] ** 2)))


def station_years() -> xr.DataArray:
    """Trentino's complete years, of all stations, without their dates."""
    values = years("trentino_daily").values
    values = values.reshape(-1, values.shape[-1])[:, np.isnan(values).mean((0, 1)) < 0.7]
    return xr.DataArray(values[~np.isnan(values).any(1)], dims=("curve", "day"))


#: Enough curves to measure how often a band holds.
POOLS: dict[str, Callable[[], xr.DataArray]] = {
    "Spanish demand": lambda: spain()[:, ::3],
    "German prices": lambda: german("2011_2018", "price_eur_mwh").dropna("date"),
    "Station-years": station_years,
}


def plain_band(sample: np.ndarray, gappy: np.ndarray, confidence: float = 0.9) -> np.ndarray:
    """Split-conformal limits around a ridge regression, by a pointwise standard deviation."""
    from sklearn.linear_model import RidgeCV

    gap, half = np.isnan(gappy[0]), len(sample) // 2
    train, test = sample[:half], sample[half:]
    ridge = RidgeCV(sample.var(0).mean() * np.logspace(-3, 4, 8), store_cv_results=True)
    ridge.fit(train[:, ~gap], train[:, gap])
    spread = np.sqrt(ridge.cv_results_.mean(0)[..., ridge.cv_results_.mean((0, 1)).argmin()])
    scores = np.sort((abs(test[:, gap] - ridge.predict(test[:, ~gap])) / spread).max(1))
    reach = spread * scores[int(np.ceil(confidence * (len(test) + 1))) - 1]
    return ridge.predict(gappy[:, ~gap]) + np.array([-reach, reach])[:, None]


def holds(band: xr.Dataset, truth: xr.DataArray, dim: str) -> xr.DataArray:
    """Whether each curve's values all lie in the band. Without limits, they do not."""
    return ((band.lower <= truth) & (truth <= band.upper) | truth.isnull()).all(dim)


def until_ten(demand: xr.DataArray) -> xr.DataArray:
    return demand.where(demand.minute <= 600)


def run_forward(demand: xr.DataArray, step: int, days: int = 365) -> xr.Dataset:
    """The band of each of the last days, from its morning and the days before it."""
    found = []
    for k in range(len(demand) - days, len(demand)):
        if len(found) % step == 0:
            first, past = k, xdepth.Reference(demand[:k], "minute")
        recent = xr.concat([demand[max(first, k - 8) : k], until_ten(demand[k : k + 1])], "day")
        found.append(recent.depth.fill_band("minute", reference=past)[{"day": -1}])
    return xr.concat(found, "day")
