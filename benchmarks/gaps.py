"""How well ``fill`` predicts real curves, how often ``fill_band`` holds, and what they cost."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import xarray as xr
from sklearn.impute import KNNImputer

import xdepth
from benchmarks import gap_cases as cases
from benchmarks.network_cases import NETWORKS, with_gaps, years_of
from benchmarks.timing import DATA, best, eager_and_chunked_ms, header, row


def _errors(truth: xr.DataArray) -> np.ndarray:
    """The mean RMSE of ``KNNImputer`` and of ``fill``, over more draws if the set is small."""
    found = []
    for seed in range(int(np.clip(3e4 // truth.size, 1, 8))):
        gappy = cases.with_stretches(truth, seed)
        theirs = KNNImputer(keep_empty_features=True).fit_transform(gappy.values)
        found.append(
            [cases.rmse(x, truth, gappy) for x in (theirs, gappy.depth.fill(gappy.dims[1]))]
        )
    return np.mean(found, 0)


def accuracy() -> None:
    header("Curves", "Curves x points", "`KNNImputer`", "`fill`", "Ratio")
    ratios = []
    for name, load in cases.SETS.items():
        theirs, ours = _errors(truth := load())
        ratios.append(ours / theirs)
        row(name, "{:,} x {}".format(*truth.shape), theirs, ours, ratios[-1])
    row("Geometric mean", "", "", "", np.exp(np.log(ratios).mean()))
    ratios = [np.divide(*_errors(cases.ucr(name, 300))[::-1]) for name in cases.UCR]
    row(f"{len(ratios)} UCR sets, geometric mean", "", "", "", np.exp(np.log(ratios).mean()))
    row("The worst of those", "", "", "", max(ratios))


def networks() -> None:
    header("Network", "Alone, °C", "With `neighbours=`, °C", "Held by the 90% band")
    for name in NETWORKS:
        truth = years_of(name)
        gappy = with_gaps(truth, 0)
        alone = gappy.depth.fill("day", sample="year")
        band = gappy.depth.fill_band("day", sample="year", neighbours="station")
        hidden = gappy.isnull() & truth.notnull() & alone.notnull()
        errors = [
            float(((x - truth) ** 2).where(hidden).mean()) ** 0.5 for x in (alone, band.filled)
        ]
        judged = (hidden & band.lower.notnull()).any("day")
        held = cases.holds(band, truth.where(hidden), "day").where(judged).mean()
        row(name.title(), *(f"{e:.2f}" for e in errors), f"{float(held):.1%}")


def _draws(pool: xr.DataArray, size: int) -> Iterator[list[float]]:
    """For one sample and one gap: the shares held, and the widths of the band and a plain one."""
    dim = str(pool.dims[1])
    for seed in range(40 if size < 100 else 5):
        rng = np.random.default_rng(seed)
        past, new = (pool[k] for k in np.split(rng.permutation(len(pool))[: size + 200], [size]))
        gappy = new.where(cases.with_stretches(new[:1], seed, 1)[0].notnull().values)
        hidden, found = gappy.isnull().values, []
        for sample in cases.with_stretches(past, seed), past:
            band = gappy.depth.fill_band(dim, reference=sample)
            found.insert(0, float(cases.holds(band, new, dim).mean()))
        lower, upper = cases.plain_band(past.values, gappy.values)
        yield [*found, (band.upper - band.lower).values[hidden].mean(), (upper - lower).mean()]


def bands() -> None:
    header("Curves", "Sample", "Gaps held", "Held, sample with gaps", "Relative width")
    for name, load in cases.POOLS.items():
        pool = load()
        for size in 20, min(2000, (len(pool) - 200) // 100 * 100):
            held, gappy, ours, plain = np.array(list(_draws(pool, size))).T
            shares = f"{held.mean():.1%}", f"{gappy.mean():.1%}"
            row(name, f"{size:,}", *shares, ours.mean() / plain.mean())


def forecasts() -> None:
    header("Mean error", "Days held", "Mean width, MW", "`fill`, ms", "`fill_band`, ms")
    demand = cases.spain()
    band, mornings = cases.run_forward(demand, 28), cases.until_ten(demand)
    truth = demand[-365:].where(mornings.isnull())
    error = float((abs(band.filled - truth) / truth).mean())
    held = float(cases.holds(band, truth, "minute").mean())
    width = float((band.upper - band.lower).where(truth.notnull()).mean())
    past = xdepth.Reference(demand[:-1], "minute")
    times = [
        1e3 * best(partial(function, mornings[-1], "minute", reference=past), 0.3)
        for function in (xdepth.fill, xdepth.fill_band)
    ]
    row(f"{error:.2%}", f"{held:.1%}", width, *times)


def _walks(shape: tuple[int, ...]) -> xr.DataArray:
    """Random walks, each without a stretch of a tenth to three tenths."""
    rng, points = np.random.default_rng(0), shape[-1]
    values = rng.standard_normal(shape, np.float32).cumsum(-1)
    start, length = rng.random((2, *shape[:-1], 1)) * points
    values[(np.arange(points) - start) % points < 0.1 * points + 0.2 * length] = np.nan
    return xr.DataArray(values, dims=("cell", "curve", "t")[-len(shape) :])


def speed() -> None:
    header("Curves x points", "Call", "In memory, ms", "Chunked, ms")
    small = (100, 24), (1000, 144), (30, 5000), (20, 40, 48)
    for function, shapes in (
        (xdepth.fill, (*small, (5000, 365), (20_000, 365))),
        (xdepth.fill_band, small),
    ):
        for shape in shapes:
            times = eager_and_chunked_ms(partial(function, dim="t", sample="curve"), _walks(shape))
            row(" x ".join(f"{n:,}" for n in shape), f"`{function.__name__}`", *times)


if __name__ == "__main__":
    if DATA.is_dir():
        accuracy()
        networks()
        bands()
        forecasts()
    speed()
