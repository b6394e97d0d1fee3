"""Every function on data larger than the budget: ``python -m benchmarks.archives --help``.

The data is written once to the temporary folder, which TMPDIR names. docs/speed/archives.md gives
the method.
"""

import argparse
import inspect
import multiprocessing
import sys
import tempfile
import time
import warnings
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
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

#: Each public function, and after a comma the options that are given beside the usual ones.
EVERY = [name for name in xdepth.__all__ if name.islower() and "fdata" not in name]
EVERY += ["outliers,neighbours", "outliers,detail", "expected,neighbours", "fill,neighbours"]
#: They run on all of the data, however long that takes.
WHOLE = {"mbd", "deepest", "boxplot", "depth_rank", "outliers"}
#: They take points, here of two days each.
CLOUDS = {name for name, depth in DEPTHS.items() if depth.kind == "clouds"}
CLOUDS |= {"bagplot", "ics", "ics_outliers"}
#: They take what ``densities`` returns.
DENSITIES = {"bayes_mean", "clr", "inverse_clr", "quantile_function", "log_quantile_density"}
DENSITIES |= {"density_trend"}
#: They take complete curves.
COMPLETE = {"band", "half_region", "simplicial_band"}
#: The title of each kind of data, and the dimension along which a part of it is taken.
KINDS = {
    "archive": ("On the archive", "lat"),
    "fleet": ("On the fleet", "meter"),
    "pooled": ("On the pooled sample", "curve"),
}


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
    return xr.open_zarr(store(round(2_000_000 * scale)), consolidated=False).x


def folded(kind: str, da: xr.DataArray) -> xr.DataArray:
    return (
        da
        if kind == "pooled"
        else da.depth.fold("time", period="day" if kind == "fleet" else "year")
    )


def apply(case: str, kind: str, data: xr.DataArray) -> Any:
    """The function's usual call on curves along the last of the folded dimensions."""
    name, *more = case.split(",")
    sample, dim = [d for d in data.dims if d not in ("lat", "lon", "meter")]
    func, size = getattr(xdepth, name), data.sizes[sample]
    unusual = {"neighbours": "lon" if kind == "archive" else "meter", "detail": True}
    options: dict[str, Any] = {key: unusual[key] for key in more}
    if name in ("fold", "unfold"):
        return data if name == "fold" else func(data)
    if name in CLOUDS:
        data = data.isel({dim: [15, 196]})
    if name in COMPLETE:
        data = data.fillna(15)
    if name in DENSITIES:
        data, dim = xdepth.densities(data, dim, support=(-15, 45), grid=41), "value"
    if name == "simplicial_band":
        data, options["component"] = data.expand_dims("part"), "part"
    if name in ("depth_rank", "control_chart", "envelope_test") and kind != "pooled":
        options["reference"] = data.isel({sample: slice(3 * size // 4)})
        data = data.isel({sample: slice(3 * size // 4, None)})
    if name == "rank_test":
        options["group"] = data[sample] >= data[sample][size // 2]
    needed = {"along": sample, "n": 4, "isovalue": 15, "support": (-15, 45)}
    needed |= {"grid": np.arange(1, 366, 5) if name == "to_grid" else 41}
    needed |= {} if kind == "pooled" else {"sample": sample}
    options |= {key: needed[key] for key in inspect.signature(func).parameters if key in needed}
    return func(data, sample if name == "density_trend" else dim, **options)


def consume(result: Any) -> None:
    """Compute every block and drop it, as writing it to a file would."""
    result = result if isinstance(result, xr.Dataset) else result.to_dataset(name="result")
    arrays = [v.data for v in result.variables.values() if v.chunks is not None]
    dask.compute([a.map_blocks(_none, chunks=(1,) * a.ndim, dtype=bool) for a in arrays])


def _none(block: np.ndarray) -> np.ndarray:
    return np.zeros((1,) * np.ndim(block), bool)


def seconds(call: Callable[[], Any], cpu: bool) -> float:
    clock = time.process_time if cpu else time.perf_counter
    start = clock()
    call()
    return clock() - start


def reading(kind: str, scale: float, cpu: bool) -> float:
    da = source(kind, scale)
    return min(seconds(lambda: da.sum().compute(), cpu) for _ in range(4 if da.size < 5e8 else 2))


def first(kind: str, da: xr.DataArray, share: float) -> xr.DataArray:
    """About this share of the problems, or of the pooled curves."""
    along = KINDS[kind][1]
    rows = share * da.sizes[along]
    if kind == "archive" and rows < 1:
        da = da.isel(lon=slice(max(round(rows * da.sizes["lon"]), 4)))
    return da.isel(
        {along: slice(max(round(rows), {"archive": 1, "fleet": 4, "pooled": 500}[kind]))}
    )


def measure(case: str, kind: str, scale: float, read: float, args: argparse.Namespace) -> None:
    """Print the row of one function."""
    warnings.simplefilter("ignore")
    da = source(kind, scale)

    def eager(values: int) -> float:
        """Seconds for all the data, from about so many values in memory."""
        part = first(kind, da, values / da.size).compute()
        curves = folded(kind, part)
        times = [seconds(lambda: apply(case, kind, curves), args.cpu) for _ in range(2)]
        return min(times) * da.size / part.size

    def chunked(part: xr.DataArray) -> float:
        return seconds(lambda: consume(apply(case, kind, folded(kind, part))), args.cpu)

    try:
        values = 60_000
        chunked(first(kind, da, values / da.size))
        while (whole := eager(values)) * values / da.size < 0.1 and values < 3e6:
            values *= 4
        all_of_it = whole <= args.longest or case in WHOLE or kind == "pooled"
        part = da if all_of_it else first(kind, da, min(0.1, args.longest / whole))
        share, took = part.size / da.size, chunked(part)
        if took < 5:  # It may have had to compile.
            took = min(took, chunked(part))
    except (ValueError, TypeError) as error:
        print(f"{case}: {error}", file=sys.stderr)
        return row(f"`{case}`", "refused", *[""] * 5)
    memory = peak()
    whole = min(whole, eager(min(int(0.25 * da.size / whole), 30_000_000) + values))
    name = ", ".join(f"`{word}`" for word in case.split(","))
    ratio = f"{max(took / share - read, 0) / whole:.2f}"
    row(name, f"{100 * share:.3g}%", took, took / share / read, share * whole, ratio, memory)


def table(kind: str, scale: float, cases: Sequence[str], args: argparse.Namespace) -> None:
    """Print the rows of these functions, each from a process of its own."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["benchmarks.chunked"])
    with ProcessPoolExecutor(1, context, max_tasks_per_child=1) as pool:
        read = pool.submit(reading, kind, scale, args.cpu).result()
        title = KINDS[kind][0] + f" × {scale:g}" * (scale != 1)
        header(title, "Part", "s", "reads", "eager s", "(s − read) / eager", "peak MiB")
        row("a read", "100%", read, 1.0, "", "", "")
        for case in args.only or cases:
            pool.submit(measure, case, kind, scale, read, args).result()


def arguments(description: str | None, longest: float) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--scale", type=float, default=1, help="a factor on the size of the data")
    parser.add_argument("--only", nargs="+", help="these functions")
    parser.add_argument(
        "--longest", type=float, default=longest, help="eager seconds past which only a part runs"
    )
    parser.add_argument("--cpu", action="store_true", help="CPU time, for a busy machine")
    return parser


if __name__ == "__main__":
    given = arguments(__doc__, 3).parse_args()
    table("archive", given.scale, EVERY, given)
