"""Depths of data larger than memory: ``python -m benchmarks.chunked --help``.

The data is curves × 365 float32 in Zarr, 2% NaN, written once to the temporary folder, which
TMPDIR names. docs/speed/chunked.md gives the method.
"""

import argparse
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import dask.array
import numpy as np
import xarray as xr

import xdepth  # noqa: F401
from benchmarks.timing import best, header, row

#: The options of each plan.
PLANS: dict[str, dict[str, Any]] = {
    "exact, threads": {},
    "exact, cluster": {},
    "tolerance=1e-3, threads": {"tolerance": 1e-3},
}


def store(curves: int) -> Path:
    path = Path(tempfile.gettempdir(), f"xdepth-benchmark-curves-{curves}.zarr")
    if not path.exists():
        rng, dims = dask.array.random.default_rng(0), ("curve", "day")
        noise = rng.standard_normal((curves, 365), chunks=(20_000, 365), dtype="f4")
        gappy = dask.array.where(noise * 1e3 % 1 < 0.02, np.float32("nan"), noise)
        partial = path.with_suffix(".partial")
        xr.Dataset({"x": (dims, gappy)}).to_zarr(partial, mode="w", consolidated=False)
        partial.rename(path)
    return path


def peak() -> float:
    """MiB. getrusage would include the peak of the process that started this one."""
    status = Path("/proc/self/status")
    if not status.exists():
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    return int(status.read_text().split("VmHWM:")[1].split()[0]) / 1024


def measure(plan: str, curves: int, cpu: bool) -> None:
    def clock() -> float:
        if not cpu:
            return time.perf_counter()
        return time.process_time() + (sum(client.run(time.process_time).values()) if client else 0)

    def seconds(call: Callable[[], Any]) -> float:
        start = clock()
        call()
        return clock() - start

    da, options = xr.open_zarr(store(curves), consolidated=False).x, PLANS[plan]
    with ExitStack() as stack:
        client = None
        if "cluster" in plan:
            from distributed import Client, LocalCluster

            size = {"n_workers": 2, "threads_per_worker": 1, "memory_limit": "1GB"}
            cluster = LocalCluster(**size, host="127.0.0.1", dashboard_address="127.0.0.1:0")
            client = stack.enter_context(Client(stack.enter_context(cluster)))
            workers = set(client.nthreads())
        with dask.config.set({"xdepth.memory": "20 MB"}):  # The same plan, on a corner.
            da[:160_000, :32].depth.mbd("day", **options).compute()
        took = seconds(lambda: da.depth.mbd("day", **options).compute())
        memory = max(client.run(peak).values()) if client else peak()
        plain = min(seconds(lambda: da.sum().compute()) for _ in range(2))
        if client and set(client.nthreads()) != workers:
            plan += " (a worker restarted)"
    row(plan, f"{curves:,}", plain, took, took / plain, memory)


def in_memory() -> None:
    header("In memory", "Chunks", "eager ms", "chunked ms", "ratio")
    for n, points in (50, 200_000), (2000, 365), (20_000, 365), (100_000, 365):
        da = xr.DataArray(np.random.default_rng(0).normal(size=(n, points)), dims=("curve", "day"))
        eager = best(lambda da=da: da.depth.mbd("day"), 0.5)  # type: ignore[misc]
        for chunks in {"curve": n // 10}, {"day": points // 8 + 1}:
            lazy = da.chunk(chunks)
            took = best(lambda lazy=lazy: lazy.depth.mbd("day").compute(), 0.5)  # type: ignore[misc]
            row(f"{n:,} × {points:,}", chunks, 1e3 * eager, 1e3 * took, f"{took / eager:.2f}")


def graphs() -> None:
    header("Graph for", "seconds", "tasks")
    with tempfile.TemporaryDirectory() as folder:
        for year in range(80):
            values = np.zeros((1, 365, 40, 50), "f4")
            file = xr.Dataset({"x": (("year", "day", "lat", "lon"), values)}, {"year": [year]})
            file.to_netcdf(
                f"{folder}/{year}.nc", encoding={"x": {"zlib": True, "chunksizes": values.shape}}
            )
        files = xr.open_mfdataset(f"{folder}/*.nc").x
        singles = xr.DataArray(
            dask.array.zeros((5000, 50_000), chunks=(1, -1)), dims=("year", "day")
        )
        for name, da in ("80 yearly files", files), ("5,000 one-curve chunks", singles):
            start = time.perf_counter()
            tasks = len(dict(da.depth.mbd("day", sample="year").__dask_graph__()))
            row(name, time.perf_counter() - start, tasks)
        files.close()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("curves", nargs="*", type=int, default=[2_000_000, 6_000_000])
    parser.add_argument("--only", default="", help="a word in a plan's name, or 'memory'")
    parser.add_argument("--cpu", action="store_true", help="CPU time, for a busy machine")
    parser.add_argument("--one", help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.one:
        return measure(args.one, args.curves[0], args.cpu)
    header("Plan", "Curves", "pass s", "mbd s", "passes", "peak MiB")
    for plan in PLANS:
        for curves in args.curves if args.only in plan else ():
            store(curves)
            command = [sys.executable, "-m", __spec__.name, str(curves), "--one", plan]
            subprocess.run(command + ["--cpu"] * args.cpu, check=True)
    if args.only in "memory":
        in_memory()
        graphs()


if __name__ == "__main__":
    main()
