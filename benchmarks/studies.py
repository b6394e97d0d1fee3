"""The papers' experiments, and the manual's worked cases: ``python -m benchmarks.studies``.

It reads the real data from ../shared/data.
"""

from functools import partial
from typing import Any

import numpy as np
import xarray as xr
from scipy import stats

import xdepth
from examples import density_comparison, extreme_tails, vencalek_tables, weighted_regions

from .timing import DATA, header, row

#: Each distribution, its index γ, and the decimals that are kept.
TAILS: dict[str, tuple[Any, float, int]] = {
    "Pareto": (stats.pareto(3), 1 / 3, 15),
    "Pareto, rounded to 0.1": (stats.pareto(3), 1 / 3, 1),
    "Student's t, 3 degrees": (stats.t(3), 1 / 3, 15),
    "Cauchy": (stats.cauchy(), 1, 15),
    "exponential": (stats.expon(), 0, 15),
    "normal": (stats.norm(), 0, 15),
    "uniform": (stats.uniform(), -1, 15),
}


def tails(chance: float = 1e-4) -> None:
    header(
        "Distribution", "True γ", "Mean estimate", "Depth / probability", 'With `center="median"`'
    )
    for name, (law, gamma, decimals) in TAILS.items():
        draws = law.rvs((100, 2000, 1), random_state=0).round(decimals)
        samples = xr.DataArray(draws, dims=("run", "point", "axis"))
        estimates = samples[..., 0].depth.hill(sample="point", side="high").sel(kappa=200)
        far = xr.full_like(samples[:, :1], law.isf(chance))
        depth = partial(xdepth.halfspace, far, "axis", sample="point", reference=samples, tail=200)
        middle, low, high = np.quantile(depth() / chance, [0.5, 0.1, 0.9])
        row(
            name, f"{gamma:.2g}", f"{float(estimates.gamma.mean()):.2f}",
            f"{middle:.2f} ({low:.2f} to {high:.1f})", np.median(depth(center="median")) / chance,
        )  # fmt: skip


def summers() -> None:
    header("Summer", "Anomaly", "Return period, years", "At least", "With `trend=True`", "At least")
    station = xr.load_dataset(DATA / "trentino_daily.nc").tasmax.sel(station="T0001")
    years = station.depth.fold("time").sel(day=slice(153, 244))
    judge = partial(xdepth.rarity, years, "day", side="high")
    found = judge(reference=years.sel(year=slice(1961, 1990))), judge(trend=True)
    for year in 1991, 2003:
        periods = [
            each[name].sel(year=year)
            for each in found
            for name in ("return_period", "return_period_lower")
        ]
        anomaly = f"{float(found[0].anomaly.sel(year=year)):+.1f} °C"
        row(year, anomaly, *(f"{float(f'{float(period):.2g}'):,.0f}" for period in periods))


def vietnam() -> None:
    named = [1987, 1998, 2007, 2010]
    header("Dimensions", "Flagged", *map(str, named), "Other years with three or more")
    density = xr.load_dataset(DATA / "vietnam_temperature_densities.nc").tmax_density
    density = density.sel(province=density.climate_region == "S3")
    for rank in 12, 8:
        flags = density.depth.ics_outliers("tmax", space="bayes", rank=rank).outlier
        counts = flags.sum("province").to_series()
        others = ", ".join(map(str, counts[counts > 2].index.difference(named)))
        row(rank, counts.sum(), *counts[named], others)


if __name__ == "__main__":
    tails()
    summers()
    vietnam()
    extreme_tails.main(["--out", "build"])
    weighted_regions.main(["--out", "build"])
    density_comparison.main([])
    vencalek_tables.main([])
