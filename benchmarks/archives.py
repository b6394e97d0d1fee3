"""Every function on data larger than the budget: ``python -m benchmarks.archives --help``.

The data is written once to the temporary folder. Each function runs warm in a process of its own,
whose peak resident size is its memory. A read is the best of three runs of ``sum``. The eager time
is that of a part of the problems in memory, scaled to all of them.
"""

import argparse
import inspect
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import dask
import numpy as np
import pandas as pd
import xarray as xr

import xdepth
from benchmarks.chunked import peak, store
from benchmarks.timing import header, row
from xdepth._scoring.record import DEPTHS

#: What runs on the fleet and on the pooled sample.
MAIN = [
    "mbd", "deepest", "central_region", "trimmed_mean", "depth_rank", "boxplot", "outliergram",
    "magnitude_shape", "tvd_outliers", "muod", "outliers",
]  # fmt: skip
#: They take points, here of two days each.
CLOUDS = {name for name, depth in DEPTHS.items() if depth.kind == "clouds"}
CLOUDS |= {"bagplot", "ics", "ics_outliers"}
#: They take what ``densities`` returns.
DENSITIES = {"bayes_mean", "clr", "inverse_clr", "quantile_function", "log_quantile_density"}
DENSITIES |= {"density_trend"}
HEADS = {"archive": "On the archive", "fleet": "On the fleet", "pooled": "On the pooled sample"}


def files(name: str, periods: pd.PeriodIndex, step: str, sizes: dict[str, int]) -> xr.DataArray:
    """One uncompressed netCDF file of float32 for each period: a cycle, noise and 2% gaps."""
    folder = Path(tempfile.gettempdir(), f"xdepth-benchmark-{name}")
    if not folder.exists():
        partial = folder.with_suffix(".partial")
        partial.mkdir(exist_ok=True)
        for number, period in enumerate(periods):
            times = pd.date_range(period.start_time, period.end_time, freq=step)
            shape, rng = (len(times), *sizes.values()), np.random.default_rng(number)
            values = 3 * rng.standard_normal(shape, "f4")
            cycle = np.cos(2 * np.pi * np.arange(len(times)) / (365.25 if step == "D" else 48))
            values.T[...] += 15 - 10 * cycle.astype("f4")
            values[rng.random(shape, "f4") < 0.02] = np.nan
            coords = {"time": times, **{dim: np.arange(n) for dim, n in sizes.items()}}
            xr.DataArray(values, coords, name="x").to_netcdf(partial / f"{number:04}.nc")
        partial.rename(folder)
    return xr.open_mfdataset(sorted(folder.iterdir())).x


def source(kind: str, scale: float) -> xr.DataArray:
    if kind == "archive":
        sizes = {"lat": round(90 * scale**0.5), "lon": round(120 * scale**0.5)}
        return files(f"archive-{scale:g}", pd.period_range("1981", "2020", freq="Y"), "D", sizes)
    if kind == "fleet":
        months = pd.period_range("2023-01", "2023-12", freq="M")
        return files(f"fleet-{scale:g}", months, "30min", {"meter": round(20_000 * scale)})
    return xr.open_zarr(store("curves", round(2_000_000 * scale)), consolidated=False).x


def folded(kind: str, da: xr.DataArray) -> xr.DataArray:
    return (
        da
        if kind == "pooled"
        else da.depth.fold("time", period="day" if kind == "fleet" else "year")
    )


def apply(name: str, kind: str, data: xr.DataArray) -> Any:
    """The function's usual call on curves along the last of the folded dimensions."""
    sample, dim = [d for d in data.dims if d not in ("lat", "lon", "meter")]
    func, options = getattr(xdepth, name), dict[str, Any]()
    takes, size = inspect.signature(func).parameters, data.sizes[sample]
    if name == "fold":
        return data
    if name == "unfold":
        return func(data)
    if name in CLOUDS:
        data = data.isel({dim: [15, 196]})
    if name in DENSITIES:
        data, dim = xdepth.densities(data, dim, support=(-15, 45), grid=41), "value"
    if name == "simplicial_band":
        data, options = data.expand_dims("part"), {"component": "part"}
    if name in ("depth_rank", "control_chart", "envelope_test"):
        options["reference"] = data.isel({sample: slice(min(3 * size // 4, 20_000))})
        data = data.isel({sample: slice(3 * size // 4, None)})
    given = {
        "sample": None if kind == "pooled" else sample,
        "along": sample,
        "group": (data[sample] >= data[sample][data.sizes[sample] // 2])
        if name == "rank_test"
        else None,
        "n": 4,
        "support": (-15, 45),
        "grid": np.arange(1, 366, 5) if name == "to_grid" else 41,
    }
    options |= {key: value for key, value in given.items() if key in takes and value is not None}
    return func(data, sample if name == "density_trend" else dim, **options)


def consume(result: Any) -> None:
    """Compute every block and drop it, as writing it to a file would."""
    result = result if isinstance(result, xr.Dataset) else result.to_dataset(name="result")
    arrays = [v.data for v in result.variables.values() if v.chunks is not None]
    dask.compute([a.map_blocks(_none, chunks=(1,) * a.ndim, dtype=bool) for a in arrays])


def _none(block: np.ndarray) -> np.ndarray:
    return np.zeros((1,) * np.ndim(block), bool)


def measure(name: str, args: argparse.Namespace) -> None:
    clock = time.process_time if args.cpu else time.perf_counter

    def seconds(call: Callable[[], Any]) -> float:
        start = clock()
        call()
        return clock() - start

    kind, da = args.kind[0], source(args.kind[0], args.scale)
    along = {"archive": "lat", "fleet": "meter", "pooled": "curve"}[kind]
    length = max(2_000_000 * da.sizes[along] // da.size, 1)
    part = folded(kind, da.isel({along: slice(length)}).compute())
    try:
        apply(
            name,
            kind,
            part.isel({along: slice(min(length, 100))}).isel(lon=slice(4), missing_dims="ignore"),
        )
        eager = seconds(lambda: apply(name, kind, part)) * da.sizes[along] / length
        if eager > args.longest:
            return row(f"`{name}`", "not run", "", eager, "")
        apply(name, kind, part)
        eager = min(eager, seconds(lambda: apply(name, kind, part)) * da.sizes[along] / length)
        took = seconds(lambda: consume(apply(name, kind, folded(kind, da))))
    except (ValueError, TypeError) as error:
        print(f"{name}: {error}", file=sys.stderr)
        return row(f"`{name}`", "refused", "", "", "")
    memory = peak()
    read = min(seconds(lambda: da.sum().compute()) for _ in range(3))
    row(f"`{name}`", took, took / read, eager, memory)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kind", nargs="*", help=f"any of {list(HEADS)}; by default all")
    parser.add_argument("--scale", type=float, default=1, help="a factor on the size of the data")
    parser.add_argument("--only", nargs="+", help="these functions")
    parser.add_argument(
        "--longest", type=float, default=60, help="skip beyond so many eager seconds"
    )
    parser.add_argument("--cpu", action="store_true", help="CPU time, for a busy machine")
    parser.add_argument("--one", help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.one:
        warnings.simplefilter("ignore")
        return measure(args.one, args)
    public = [name for name in xdepth.__all__ if name.islower() and "fdata" not in name]
    for kind in args.kind or HEADS:
        source(kind, args.scale)
        header(
            HEADS[kind] + f" × {args.scale:g}" * (args.scale != 1),
            "s",
            "reads",
            "eager s",
            "peak MiB",
        )
        options = [
            "--scale",
            str(args.scale),
            "--longest",
            str(args.longest),
            *["--cpu"] * args.cpu,
        ]
        for name in args.only or (public if kind == "archive" else MAIN):
            command = [sys.executable, "-m", __spec__.name, kind, "--one", name, *options]
            subprocess.run(command, check=True)


if __name__ == "__main__":
    main()
