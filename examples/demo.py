"""Rank each station's years from typical to odd.

python examples/demo.py [file.nc or store.zarr] [variable]
"""

import argparse
import sys
from collections.abc import Hashable
from pathlib import Path

import pandas as pd
import xarray as xr

import xdepth


def time_dims(da: xr.DataArray) -> list[Hashable]:
    """The dimensions that dates label."""
    dated = pd.DatetimeIndex | xr.CFTimeIndex
    return [dim for dim in da.dims if isinstance(da.indexes.get(dim), dated)]


def read(path: Path, variable: str | None) -> xr.DataArray:
    """A variable of the file, with one curve per year."""
    ds = xr.open_dataset(path, engine="zarr" if path.is_dir() else "netcdf4")
    names = [
        str(name)
        for name, da in ds.data_vars.items()
        if da.dtype.kind in "biuf" and ("year" in da.dims or time_dims(da))
    ]
    if not names or variable not in (None, *names):
        raise ValueError(f"choose a numeric variable along dates, or year and day, from {names}")
    da = ds[variable or names[0]]
    return da if "year" in da.dims else da.depth.fold(time_dims(da)[0])


def rank(da: xr.DataArray) -> pd.DataFrame:
    """Depths of the years that are at least half observed, most typical first."""
    dims = [dim for dim in ("month", "day", "time_of_day") if dim in da.dims]
    depth = da.depth.mbd(dims, sample="year")
    table = xr.Dataset({"mbd": depth, "coverage": da.depth.coverage(dims)})
    table = table.drop_vars([name for name in table.coords if name not in (*depth.dims, "planted")])
    ranked = table.to_dataframe().dropna(subset="mbd").query("coverage >= 0.5")
    return ranked.sort_values("mbd", ascending=False, kind="stable")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("path", nargs="?", type=Path, help="default: a simulated network")
    parser.add_argument("variable", nargs="?", help="default: the first along time")
    args = parser.parse_args()
    try:
        da = read(args.path, args.variable) if args.path else xdepth.datasets.station_network()
        ranked = rank(da)
    except (OSError, TypeError, ValueError) as error:
        sys.exit(f"Cannot rank {args.path}: {error}")

    print(f"{da.name}: {len(ranked)} station-years, each among its own station's years")
    print(f"\nMost typical\n{ranked.head(5).round(3)}\n\nOddest\n{ranked[::-1].head(8).round(3)}")
    places = [name for name in ranked.index.names if name != "year"]
    if places:
        oddest = ranked.groupby(places).tail(1).index.get_level_values("year").value_counts()
        print()
        for year, count in oddest.head(3).items():
            print(f"{year} is the least deep year at {count} of {oddest.sum()} stations")


if __name__ == "__main__":
    main()
