"""How often ``prediction_band`` holds real curves, how wide it is, and what it costs."""

import math
from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd
import xarray as xr

import xdepth
from benchmarks.timing import DATA, eager_and_chunked_ms, header, row


def _real() -> Iterator[tuple[str, xr.DataArray]]:
    yield "Spanish demand", xr.load_dataset(DATA / "spain_demand.nc").demand
    victoria = xr.load_dataset(DATA / "victoria_demand.nc").demand
    yield "Victorian demand", xdepth.fold(victoria, period="day", tz="Australia/Melbourne")
    for name, file, column in (
        ("German prices", "germany_price_load_2011_2018.csv", "price_eur_mwh"),
        ("German solar output", "germany_price_load_2025.csv", "solar_mw"),
    ):
        table = pd.read_csv(DATA / file, index_col="time_utc", parse_dates=True)
        yield name, xdepth.fold(table[column], period="day", tz="Europe/Berlin")
    yield "Vancouver's years", xdepth.fold(xr.load_dataset(DATA / "ahccd_1950-2013.nc").tasmax[0])
    trentino = xdepth.fold(xr.load_dataset(DATA / "trentino_daily.nc").tasmax)
    yield "Trentino's station-years", trentino.drop_sel(day=60).transpose(..., "day")


def _split_width(samples: np.ndarray) -> np.ndarray:
    """Half of the curves give a mean and a standard deviation, and the other half its multiple."""
    fit, held = np.array_split(samples, 2, axis=1)
    spread = fit.std(axis=1, keepdims=True).clip(1e-9)
    scores = np.sort((abs(held - fit.mean(axis=1, keepdims=True)) / spread).max(axis=2))
    return 2 * scores[:, math.ceil(0.9 * (held.shape[1] + 1)) - 1] * spread.mean(axis=(1, 2))


def _judge(name: str, values: np.ndarray, size: int, rng: np.random.Generator) -> None:
    trials, points = max(4000 // size, 12), values.shape[1]
    drawn = np.stack([rng.permutation(len(values))[: size + 200] for _ in range(trials)])
    past, new = (
        xr.DataArray(values[rows], dims=("trial", "curve", "t"))
        for rows in np.split(drawn, [size], axis=1)
    )
    starts, lengths = rng.random((2, trials, size, 1)) * points
    gappy = past.where((np.arange(points) - starts) % points > 0.6 * lengths)
    band = partial(xdepth.prediction_band, new, "t", sample="curve")
    whole, each = band(reference=past), band(reference=past, pointwise=True)
    held = [
        ~whole.outside,
        ~band(reference=gappy).outside,
        (new >= each.lower) & (new <= each.upper),
    ]
    width = (whole.upper - whole.lower).mean("t").median() / np.median(_split_width(past.values))
    row(name, f"{size:,}", *(f"{float(x.mean()):.1%}" for x in held), f"{float(width):.2f}")


def _accuracy() -> None:
    header("Curves", "Sample", "Held", "Held, sample with gaps", "Held pointwise", "Relative width")
    for name, curves in _real():
        values = curves.to_numpy().reshape(-1, curves.shape[-1]).astype(float)
        values = values[~np.isnan(values).any(axis=1)]
        largest = min(2000, (len(values) - 200) // 100 * 100)
        for size in sorted({20, *[100, largest] * (largest >= 100)}):
            _judge(name, values, size, np.random.default_rng(0))


def _speed() -> None:
    header("Curves x points", "Function", "In memory, ms", "Chunked, ms")
    rng = np.random.default_rng(0)
    for shape in (30, 24), (2000, 144), (20_000, 365), (200, 40, 365):
        values = rng.standard_normal(shape, np.float32).cumsum(axis=-1)
        values[..., ::5, 10:20] = np.nan
        data = xr.DataArray(values, dims=("cell", "curve", "t")[-len(shape) :])
        for function in xdepth.prediction_band, xdepth.analogues:
            call = partial(function, dim="t", sample="curve")
            if function is xdepth.analogues and shape[0] > 2000:
                call = partial(call, reference=xdepth.Reference(data, "t"))
                row(
                    "1 among 20,000 x 365", "`analogues`", *eager_and_chunked_ms(call, data[:1] + 1)
                )
                continue
            name = " x ".join(f"{n:,}" for n in shape)
            row(name, f"`{function.__name__}`", *eager_and_chunked_ms(call, data))
    time = pd.date_range("2020", periods=43_848, freq="h", tz="Europe/Berlin")
    for meters in 1, 500:
        series = xr.DataArray(rng.random((meters, len(time))), {"time": time}, ("meter", "time"))
        days = xdepth.fold(series, period="day")
        row(f"{meters} x 1,827 x 24", "`unfold`", *eager_and_chunked_ms(xdepth.unfold, days))


if __name__ == "__main__":
    if DATA.is_dir():
        _accuracy()
    _speed()
