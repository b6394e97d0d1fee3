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

WITHIN_YEAR = ("month", "day", "time_of_day")
FEWEST = 4


def dates(da: xr.DataArray) -> list[Hashable]:
    """The coordinates that date a dimension, its own labels first."""
    dated = pd.DatetimeIndex | xr.CFTimeIndex
    found = [k for k, v in da.coords.items() if v.ndim == 1 and isinstance(v.to_index(), dated)]
    return sorted(found, key=lambda name: name not in da.dims)


def folded(da: xr.DataArray) -> bool:
    return "year" in da.dims and any(dim in da.dims for dim in WITHIN_YEAR)


def read(path: Path, variable: str | None) -> xr.DataArray:
    """A variable of the file, with one curve per year."""
    ds = xr.open_dataset(path, engine="zarr" if path.is_dir() else "netcdf4")
    names = [
        str(name)
        for name, da in ds.data_vars.items()
        if da.dtype.kind in "biuf" and (folded(da) or dates(da))
    ]
    if not names:
        raise ValueError(
            f"no numeric variable runs along dates, or along 'year' and one of {WITHIN_YEAR}. The "
            f"dimensions are {list(ds.dims)}. For other curves, call xdepth.mbd(da, dim)."
        )
    if variable not in (None, *names):
        raise ValueError(f"choose a variable from {names}, not {variable!r}")
    da = ds[variable or names[0]]
    if folded(da):
        return da
    time = dates(da)[0]
    return xdepth.fold(da.swap_dims({da[time].dims[0]: time}), time)


def rank(da: xr.DataArray) -> pd.DataFrame:
    """Depths of the years that are at least half observed, most typical first."""
    dims = [dim for dim in WITHIN_YEAR if dim in da.dims]
    # Two curves span their own band, so where few years meet, each of them is as deep as can be.
    met = da.where(da.count("year") >= FEWEST)
    depth = xdepth.mbd(met, dims, sample="year")
    table = xr.Dataset({"mbd": depth, "coverage": xdepth.coverage(met, dims, reference=da)})
    table = table.drop_vars([name for name in table.coords if name not in (*depth.dims, "planted")])
    ranked = table.to_dataframe().dropna(subset="mbd").query("coverage >= 0.5")
    if ranked.empty:
        raise ValueError(
            f"it takes {FEWEST} years that overlap, and one that is half observed along {dims}. "
            "Check the gaps in the file."
        )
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

    places = [name for name in ranked.index.names if name != "year"]
    place = places[0] if len(places) == 1 else "place"
    print(f"{da.name}: {len(ranked)} years, each among the years of its own {place}")
    print(f"\nMost typical\n{ranked.head(5).round(3)}\n\nOddest\n{ranked[::-1].head(8).round(3)}")
    if places:
        oddest = ranked.groupby(places).tail(1).index.get_level_values("year").value_counts()
        print()
        for year, count in oddest.head(3).items():
            print(f"{year} is the least deep year at {count} of {oddest.sum()} {place}s")


if __name__ == "__main__":
    main()
