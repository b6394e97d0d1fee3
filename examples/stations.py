"""Screen a station archive: each station's odd years, why they are odd, and its typical year.

    python examples/stations.py [file.nc or store.zarr] [variable] [--out DIR]

A year that is odd at many stations is weather. One that is odd at a single station deserves a
look at that station's log.
"""

import argparse
import sys
from pathlib import Path

import pandas as pd
import xarray as xr

import xdepth

WITHIN_YEAR = ("month", "day", "time_of_day")


def read(path: Path, variable: str | None, time: str) -> xr.DataArray:
    """A variable of the file, cut into years."""
    ds = xr.open_dataset(path, engine="zarr" if path.is_dir() else "netcdf4")
    fits = [
        k for k, v in ds.data_vars.items() if {time, "year"} & {*v.dims} and v.dtype.kind in "iuf"
    ]
    if variable not in (None, *fits) or not fits:
        raise ValueError(f"choose a numeric variable along {time!r} (see --time) from {fits}")
    da = ds[variable or fits[0]].load()
    return da if "year" in da.dims else da.xdepth.fold(time, period="year")


def screen(years: xr.DataArray, dims: list[str]) -> pd.DataFrame:
    """A row for each station-year that could be judged, the oddest first."""
    found = years.xdepth.outliers(dims, sample="year")
    found["coverage"] = years.xdepth.coverage(dims)
    table = found.drop_vars(set(found.coords) - {*found.dims, "planted"}).to_dataframe()
    return table.dropna(subset="score").sort_values("score", ascending=False, kind="stable")


def draw(years: xr.DataArray, dim: str, table: pd.DataFrame, out: Path) -> None:
    """Up to six stations, those with the oddest years."""
    import matplotlib.pyplot as plt

    places = [name for name in years.dims if name not in ("year", dim)]
    odd = table.head(max(table["outlier"].sum(), 1)).reset_index()
    worst = odd.drop_duplicates(places or "outlier").head(6)
    figure, axes = plt.subplots(
        len(worst), 2, figsize=(15, 2.8 * len(worst)), squeeze=False, layout="constrained"
    )
    for (left, right), (_, row) in zip(axes, worst.iterrows(), strict=True):
        station = years.sel({name: row[name] for name in places})
        station.xdepth.plot.outliers(dim, ax=left)
        station.xdepth.plot.rainbow(dim, ax=right)
        left.set_title(", ".join(str(row[name]) for name in places), parse_math=False)
    out.mkdir(parents=True, exist_ok=True)
    figure.savefig(out / "stations.png")
    plt.close(figure)


def main() -> None:
    formatter = argparse.RawDescriptionHelpFormatter
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=formatter)
    parser.add_argument("path", nargs="?", type=Path, help="default: a simulated network")
    parser.add_argument("variable", nargs="?", help="default: the first along time")
    parser.add_argument("--time", default="time", help="the name of the time dimension")
    parser.add_argument("--out", type=Path, metavar="DIR", help="save a figure here")
    args = parser.parse_args()
    try:
        network = xdepth.datasets.station_network
        years = read(args.path, args.variable, args.time) if args.path else network()
        dims = [dim for dim in WITHIN_YEAR if dim in years.dims]
        if args.out and len(dims) > 1:
            raise ValueError("the figure needs daily or monthly values: resample, or drop --out")
        table = screen(years, dims)
        if table.empty:
            raise ValueError("no station has five observed years")
    except (OSError, TypeError, ValueError) as error:
        sys.exit(f"Cannot screen {args.path}: {error}")

    odd = table[table["outlier"]].drop(columns="outlier")
    print(f"{years.name}: {len(odd)} of {len(table)} station-years are odd for their station")
    if len(odd):
        print(f"\n{odd.head(20).round(2).to_string()}\n")
        for name, labels in (("Kinds", odd["kind"]), ("Years", odd.index.get_level_values("year"))):
            counts = labels.value_counts().head(6)
            print(f"{name}:", ", ".join(f"{label} ({count})" for label, count in counts.items()))
    typical = years.xdepth.deepest(dims, sample="year")["year"].values.ravel()
    counts = pd.Series(typical).dropna().astype(int).value_counts().head(3)
    print("Most often typical:", ", ".join(f"{year} ({count})" for year, count in counts.items()))
    if args.out:
        draw(years, dims[0], table, args.out)


if __name__ == "__main__":
    main()
