"""Rank a chunked archive on a dask cluster, and write the depths straight to Zarr.

python examples/cluster.py [--scheduler ADDRESS] [--stations N] [--out depths.zarr]

Without an address it starts two local workers. The archive is simulated on the workers;
replace ``archive`` by ``xr.open_zarr`` or ``xr.open_mfdataset`` for your own.
"""

import argparse
import tempfile
from contextlib import ExitStack
from pathlib import Path

import dask.array
import numpy as np
import xarray as xr
from distributed import Client, LocalCluster, progress

import xdepth


def archive(stations: int) -> xr.DataArray:
    """Rounded daily temperatures for 50 years, 400 stations to a chunk."""
    shape, chunks = (stations, 50, 365), (400, -1, -1)
    weather = dask.array.random.default_rng(0).standard_normal(shape, chunks=chunks, dtype="f4")
    season = 12 - 10 * np.cos(2 * np.pi * np.arange(365, dtype="f4") / 365)
    coords = {"station": range(stations), "year": range(1975, 2025), "day": range(1, 366)}
    return xr.DataArray((season + 3 * weather).round(1), coords, name="tasmax")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scheduler", help="the address of a running scheduler")
    parser.add_argument("--stations", type=int, default=4000)
    parser.add_argument("--out", type=Path, help="a new store that the workers can reach")
    args = parser.parse_args()

    with ExitStack() as stack:
        cluster = args.scheduler or stack.enter_context(
            LocalCluster(
                n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
            )
        )
        stack.enter_context(Client(cluster))
        out = args.out or Path(stack.enter_context(tempfile.TemporaryDirectory()), "depths.zarr")

        # Built after the client, so that the plan is the cluster's. Both depths share one sort.
        tasmax = archive(args.stations)
        depths = xr.Dataset({"mbd": xdepth.mbd(tasmax, "day"), "mei": xdepth.mei(tasmax, "day")})
        writing = depths.to_zarr(out, compute=False, consolidated=False).persist()
        progress(writing)
        writing.compute()

        table = xr.open_zarr(out, consolidated=False).to_dataframe()
        print(f"\nOddest of {len(table):,} station-years\n{table.nsmallest(5, 'mbd')}")


if __name__ == "__main__":
    main()
