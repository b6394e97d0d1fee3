"""Densities and ICS against scipy.optimize and icspylab.

python -m benchmarks.invariant [accuracy]
"""

import itertools
import resource
import subprocess
import sys
import tempfile
import time
from typing import Any

import dask.array
import numpy as np
import xarray as xr
from icspylab import ICS
from scipy.interpolate import BSpline
from scipy.optimize import minimize

import xdepth

from .timing import best, header, row

SUPPORT = (-12.0, 44.0)


def workflow(tasmax: xr.DataArray, **options: Any) -> xr.Dataset:
    """From daily values to flagged stations. Two coordinates, so that the cut-off is simulated."""
    density = tasmax.depth.densities("day", **options)
    slope = density.depth.density_trend("year", network="station")
    return slope.depth.ics_outliers(components=2, rng=time.time_ns()).compute()


def scipy_fits(samples: np.ndarray) -> None:
    """The same objective, with its gradient and with the basis tabulated once, by BFGS."""
    breaks = np.linspace(0, 1, 10)
    splines = BSpline(np.pad(breaks, 3, "edge"), np.eye(12), 3)
    nodes, weights = np.polynomial.legendre.leggauss(10)
    x, w = (breaks[:-1, None] + (nodes + 1) / 18).ravel(), np.tile(weights / 18, 9)
    values, bends = splines(x), splines(x, 2)
    roughness = 4e-7 * (bends.T * w) @ bends

    def objective(c: np.ndarray, target: np.ndarray) -> tuple[float, np.ndarray]:
        mass, bend = w * np.exp(values @ c), roughness @ c
        total = mass.sum()
        return np.log(total) + c @ (bend - target), mass @ values / total + 2 * bend - target

    for sample in (samples - SUPPORT[0]) / np.ptp(SUPPORT):
        minimize(objective, np.zeros(12), (splines(sample[~np.isnan(sample)]).mean(0),), jac=True)


def from_days() -> None:
    header("Stations × years × days", "xdepth (s)", "scipy.optimize (s)", "Ratio")
    for stations, years in (60, 30), (300, 65):
        tasmax = xdepth.datasets.warming_network(stations, years)
        ours = best(lambda: workflow(tasmax), 1.5)  # noqa: B023
        some = tasmax.values.reshape(-1, 365)[:150]
        theirs = best(lambda: scipy_fits(some), 0.5) * stations * years / len(some)  # noqa: B023
        row(f"{stations} × {years} × 365", ours, theirs, theirs / ours)


def coordinates() -> None:
    header("Points × dimensions", "xdepth (ms)", "icspylab (ms)", "Ratio")
    for shape in (50, 3), (300, 11), (5_000, 11), (2_000, 100):
        points = np.random.default_rng(0).gamma(5, size=shape)
        cloud = xr.DataArray(points, dims=("point", "axis"))
        ours = best(lambda: cloud.depth.ics("axis"), 0.4)  # noqa: B023
        theirs = best(lambda: ICS(center=True).fit_transform(points), 0.4)  # noqa: B023
        row(f"{shape[0]:,} × {shape[1]}", 1e3 * ours, 1e3 * theirs, theirs / ours)


def cutoffs() -> None:
    header("Points × dimensions", "xdepth (ms)", "icspylab (ms)", "Ratio")
    rng, seeds = np.random.default_rng(0), itertools.count()

    def peer(shape: tuple[int, int]) -> None:
        for _ in range(50):
            scores = ICS(center=True).fit_transform(rng.standard_normal(shape))
            np.quantile((scores[:, :2] ** 2).sum(1), 0.975)

    def ours(cloud: xr.DataArray) -> None:  # A new seed each time, or the cut-off is remembered.
        cloud.depth.ics_outliers("axis", components=2, simulations=1000, rng=next(seeds))

    for shape in (50, 3), (300, 11), (2_000, 11):
        cloud = xr.DataArray(rng.standard_normal(shape), dims=("point", "axis"))
        fast, slow = best(lambda: ours(cloud), 0.5), 20 * best(lambda: peer(shape), 0.5)  # noqa: B023
        row(f"{shape[0]:,} × {shape[1]}", 1e3 * fast, 1e3 * slow, slow / fast)


def write(store: str) -> None:
    """Ten times the large network, in chunks of 100 stations."""
    like = xdepth.datasets.warming_network(100, 65).drop_vars(["station", "planted"])
    noise = dask.array.random.default_rng(0).random((3000, 65, 365), chunks=(100, -1, -1))
    values = (dask.array.tile(like.values, (30, 1, 1)) + noise).round(1)
    tasmax = xr.DataArray(values, like.coords, like.dims, "tasmax")
    tasmax.to_zarr(store, consolidated=False, encoding={"tasmax": {"compressors": None}})


def read(store: str) -> None:
    """Run in a process of its own, so that the peak memory is this workflow's."""
    tasmax = xr.open_zarr(store, consolidated=False).tasmax
    workflow(tasmax[:30], support=SUPPORT)
    seconds = best(lambda: workflow(tasmax, support=SUPPORT), 1e-9, warm=False)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    header("Chunked, from Zarr", "Time (s)", "Peak resident memory (MiB)")
    row("3,000 × 65 × 365", seconds, peak)


def accuracy(runs: int = 20) -> None:
    """Flags on simulated normal clouds and networks, at the default level of 2.5%."""
    header("Points × dimensions", "Flagged, `components=2`", "Flagged, tested components")
    for shape in (50, 3), (300, 11):
        values = np.random.default_rng(0).normal(size=(20 * runs, *shape))
        clouds = xr.DataArray(values, dims=("run", "point", "axis"))
        results = [
            clouds.depth.ics_outliers("axis", sample="point", components=k) for k in (2, None)
        ]
        row(f"{shape[0]} × {shape[1]}", *(f"{float(r.outlier.mean()):.1%}" for r in results))

    header(
        "Stations that open late",
        "`network=`",
        "Flagged, with no odd station",
        "Found, of three odd stations",
    )
    for late in 0.0, 0.3:
        rates: dict[str | None, list[float]] = {None: [], "station": []}
        for run, odd in itertools.product(range(runs), (0, 3)):
            tasmax = xdepth.datasets.warming_network(odd=odd, late=late, rng=run)
            density = tasmax.depth.densities("day")
            for network, shares in rates.items():
                slope = density.depth.density_trend("year", network=network)
                flags = slope.depth.ics_outliers().outlier
                shares.append(float((flags[flags.planted != ""] if odd else flags).mean()))
        for network, shares in rates.items():
            cells = f"{np.mean(shares[::2]):.1%}", f"{np.mean(shares[1::2]):.0%}"
            row(f"{late:.0%}", "default" if network else "`None`", *cells)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        for step in "write", "read":
            command = f"from benchmarks.invariant import {step}; {step}({folder + '/tasmax'!r})"
            subprocess.run([sys.executable, "-c", command], check=True)
    from_days()
    coordinates()
    cutoffs()


if __name__ == "__main__":
    accuracy() if sys.argv[1:] == ["accuracy"] else main()
