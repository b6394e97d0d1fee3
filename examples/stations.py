"""Quality control for a network of stations: its faults, its breaks, a figure and a cleaned file.

    python examples/stations.py [file.nc, store.zarr or table.csv] [variable] [--out DIR]

A table has the times in its first column, and a column for each station. The cleaned file lacks
the values that are not to be trusted. Breaks are listed, but not corrected.
"""

import argparse
import csv
import math
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr

import xdepth

TABLES = (".csv", ".tsv", ".txt")
WITHIN_YEAR = ("month", "day", "time_of_day")
LISTED = 20
HINT = "See --format and --skip, and delete rows of units or totals"


def read_table(args: argparse.Namespace) -> xr.Dataset:
    """A table of times and stations."""
    try:
        table = pd.read_csv(
            args.path,
            sep=args.sep,
            skiprows=args.skip,
            encoding=args.encoding,
            decimal=args.decimal,
            na_values=args.missing,
            dtype={0: str},
            skipinitialspace=True,
            engine="python",
        )
    except UnicodeError as error:
        raise ValueError(f"it is not {args.encoding}. Try --encoding cp1252 or utf-16") from error
    except (csv.Error, pd.errors.ParserError) as error:
        raise ValueError(f"{str(error).strip()}. See --skip for title lines, and --sep") from error
    table = table.dropna(how="all").dropna(how="all", axis=1).rename(columns=str.strip)
    table = table.drop(columns=args.drop, errors="ignore")
    if table.shape[1] < 2 or not pd.api.types.is_integer_dtype(table.index):
        raise ValueError("it needs a header, times, and a column per station. See --skip and --sep")
    text = table.pop(table.columns[0]).fillna("")
    times = pd.to_datetime(text.str.strip(), format=args.format, errors="coerce")
    for wrong in text[times.isna()].head(1):
        raise ValueError(f"{wrong!r} in the first column is not a time in {args.format}. {HINT}")
    for name, column in table.select_dtypes(exclude="number").items():
        plain = pd.to_numeric(column.astype(str).str.replace(args.decimal, "."), errors="coerce")
        wrong = [*column[plain.isna()].dropna(), *column.dropna()][0]
        raise ValueError(f"{wrong!r} under {name!r} is no number. See --decimal, --missing, --drop")
    coords = {"time": times.dt.tz_localize(None).to_numpy(), "station": list(table.columns)}
    return xr.Dataset({args.variable or "values": (("time", "station"), table.to_numpy())}, coords)


def read(args: argparse.Namespace) -> xr.Dataset:
    if args.path is None:
        return xdepth.datasets.station_network().to_dataset()
    if args.path.suffix.lower() in TABLES:
        return read_table(args)
    return xr.load_dataset(args.path, engine="zarr" if args.path.is_dir() else "netcdf4")


def by_year(ds: xr.Dataset, variable: str | None) -> xr.DataArray:
    """The variable, or else the largest, cut into years unless it is already."""
    numeric = {k: v.size for k, v in ds.data_vars.items() if v.dtype.kind in "iuf" and v.ndim}
    if variable not in (None, *numeric) or not numeric:
        raise ValueError(f"choose a numeric variable from {list(numeric)}")
    da = ds[variable or max(numeric, key=numeric.__getitem__)]
    years = da if "year" in da.dims else da.xdepth.fold(period="year")
    return years.transpose(..., "year", *(dim for dim in WITHIN_YEAR if dim in years.dims))


def as_network(years: xr.DataArray) -> xr.DataArray:
    """With just (station, year, step), and each step's ``date`` as text."""
    axis = years.dims.index("year")
    places = pd.MultiIndex.from_product([years[d].to_numpy() for d in years.dims[:axis]] or [[""]])
    names = [
        " ".join(x.decode() if isinstance(x, bytes) else str(x) for x in place) for place in places
    ]
    if len(set(names)) < len(names):
        raise ValueError(f"the station {max(names, key=names.count)!r} occurs twice")
    shape = len(names), years.sizes["year"], math.prod(years.shape[axis + 1 :])
    dated = [
        c for c in years.coords.values() if c.dims and c.dtype.kind in "MO" and "year" in c.dims
    ]
    stamps = [c for c in dated if set(c.dims) == set(years.dims[axis:])]
    if stamps:
        text = stamps[0].transpose(*years.dims[axis:]).to_numpy().astype(str).ravel()
        dates = [t[: 16 if "time_of_day" in years.dims else 10].replace("T", " ") for t in text]
    else:
        dates = [f"{year}/{k + 1}" for year in years.year.to_numpy() for k in range(shape[2])]
    network = xr.DataArray(
        years.to_numpy().reshape(shape),
        {"station": names, "year": years.year.to_numpy(), "step": range(shape[2])},
        name=years.name,
        attrs=years.attrs,
    )
    return network.assign_coords(date=(("year", "step"), np.reshape(dates, shape[1:])))


def fault_table(found: xr.Dataset) -> pd.DataFrame:
    """A row for each faulty station-year, the clearest first."""
    rows = found.drop_dims("step").assign(masked=found["mask"].sum("step"))
    for name, step in ("start", found.odd_start), ("end", found.odd_end):
        rows[name] = found.date.isel(step=step.fillna(0).astype(int)).variable
    table = rows.to_dataframe().query("outlier").sort_values("score", ascending=False)
    return table[["kind", "start", "end", "excess", "masked", "score", "neighbours"]]


def break_table(changes: xr.Dataset) -> pd.DataFrame:
    """A row for each break, the clearest first."""
    table = changes.to_dataframe().query("change").sort_values("pvalue")
    return table[["shift", "spread_ratio", "pvalue", "neighbours"]]


def draw(network: xr.DataArray, found: xr.Dataset, changes: xr.Dataset, path: Path) -> None:
    """Every station-year's score, the three clearest faults, and the three clearest breaks."""
    from matplotlib.figure import Figure

    figure = Figure((15, 9), layout="constrained")
    grid = figure.add_gridspec(3, 3)
    found.xdepth.plot.overview(ax=figure.add_subplot(grid[:, 0]))
    faults = fault_table(found).reset_index().drop_duplicates("station").head(3)
    for k, fault in enumerate(faults.itertuples()):
        ax, at = figure.add_subplot(grid[k, 1]), {"station": fault.station, "year": fault.year}
        own, verdict = network.sel(at), found.sel(at)
        ax.plot(own.step + 1, verdict.expected, color="0.6", lw=0.8, label="expected")
        ax.plot(own.step + 1, own, color="k", lw=0.8, label="observed")
        ax.plot(own.step + 1, own.where(verdict["mask"]), ".", color="C3", label="masked")
        ax.set_title(f"{fault.station} {fault.year}: {fault.kind}", parse_math=False)
        ax.set_ylabel(f"{network.name} {network.attrs.get('units', '')}", parse_math=False)
        ax.set_xlabel("day of the year" if 360 <= len(own) <= 366 else "step of the year")
        ax.legend(frameon=False, fontsize="small")
    for k, station in enumerate(break_table(changes).index.unique("station")[:3]):
        changes.sel(station=station).xdepth.plot.changepoints(ax=figure.add_subplot(grid[k, 2]))
    figure.savefig(path)


def save_cleaned(ds: xr.Dataset, years: xr.DataArray, mask: xr.DataArray, path: Path) -> None:
    """The file again, without the masked values."""
    mask, da = years.copy(data=mask.to_numpy().reshape(years.shape)), ds[years.name]
    if "year" not in da.dims:
        mask = mask.xdepth.unfold().reindex_like(da, fill_value=False)
    cleaned = da.where(~mask.variable).assign_attrs(da.attrs)
    if path.suffix == ".csv":
        cleaned.to_pandas().to_csv(path)
    else:
        ds.assign({da.name: cleaned}).to_netcdf(path)


def arguments() -> argparse.Namespace:
    formatter = argparse.RawDescriptionHelpFormatter
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=formatter)
    parser.add_argument("path", nargs="?", type=Path, help="default: a simulated network")
    parser.add_argument("variable", nargs="?", help="default: the largest")
    parser.add_argument("--out", type=Path, metavar="DIR", help="for the tables, figure and file")
    tables = parser.add_argument_group("for a table")
    tables.add_argument("--sep", help="default: found from the header")
    tables.add_argument("--skip", type=int, default=0, help="lines above the header")
    tables.add_argument("--encoding", default="utf-8-sig")
    tables.add_argument("--decimal", default=".")
    tables.add_argument("--missing", action="append", help="a mark for no value: --missing=-999")
    tables.add_argument("--drop", action="append", default=[], help="a column that is no station")
    tables.add_argument("--format", default="ISO8601", help="of the times, such as %%d/%%m/%%Y")
    return parser.parse_args()


def report(args: argparse.Namespace) -> None:
    ds = read(args)
    years = by_year(ds, args.variable)
    network = as_network(years)
    if not (network.notnull().any("step").sum("year") >= 6).any():
        raise ValueError("no station has six observed years")
    found = network.xdepth.outliers("step", neighbours="station", detail=True)
    changes = network.xdepth.changepoints("step", neighbours="station")
    tables = {"faults": fault_table(found), "breaks": break_table(changes)}
    print(f"{years.name}: {len(network)} stations, {int(found.score.count())} station-years")
    for name, table in tables.items():
        print(f"\n{len(table)} {name}" + f", the {LISTED} clearest" * (len(table) > LISTED))
        if len(table):
            print(table.head(LISTED).to_string(float_format="{:.3g}".format, sparsify=False))
    if args.out:
        args.out.mkdir(parents=True, exist_ok=True)
        for name, table in tables.items():
            table.to_csv(args.out / f"{name}.csv", float_format="%.4g")
        draw(network, found, changes, args.out / "stations.png")
        suffix = ".csv" if args.path and args.path.suffix.lower() in TABLES else ".nc"
        save_cleaned(ds, years, found["mask"], args.out / f"cleaned{suffix}")
        print(f"\nWrote faults.csv, breaks.csv, stations.png and cleaned{suffix} to {args.out}")


def main() -> None:
    args = arguments()
    try:
        report(args)
    except (OSError, TypeError, ValueError) as error:
        sys.exit(f"Cannot check {args.path}: {error}")


if __name__ == "__main__":
    main()
