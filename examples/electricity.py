"""Find the odd days of an electricity market, from its price against load.

    python examples/electricity.py [prices.csv] [--out DIR]

After section 4.1 of Elías, Jiménez, Paganoni and Sangalli (2022). A day's curve covers only the
loads that the day reached, so all curves are partially observed. Load turns several times a day,
so price is not a function of it: each band of load keeps its highest price, which keeps the peaks.

The file has a header, and columns with times, prices and loads. Times are ISO 8601, or like
31.01.2025 18:00, or as --format says. Those without an offset are local wall-clock times.
"""

import argparse
import csv
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr

import xdepth

BANDS = 60


def read(path: Path, args: argparse.Namespace) -> xr.Dataset:
    """Price and load by date and time of day."""
    try:
        table = pd.read_csv(
            path,
            sep=args.sep,
            skiprows=args.skip,
            encoding=args.encoding,
            na_values=args.missing,
            dtype=str,
            skipinitialspace=True,
            engine="python",
        )
    except UnicodeError as error:
        raise ValueError(f"it is not {args.encoding}. Try --encoding cp1252 or utf-16") from error
    except (csv.Error, pd.errors.ParserError) as error:
        raise ValueError(f"{str(error).strip()}. See --skip for title lines, and --sep") from error
    table = table.dropna(how="all")
    if table.empty:
        raise ValueError("there are no rows below the header")
    time, price, load = (
        column(table, role, vars(args)[role]) for role in ("time", "price", "load")
    )
    text = time.astype(str).str.strip()
    zoned = text.str.contains(r":\d\d(?:\.\d+)? ?(?:Z|[+-]\d\d(?::?\d\d)?)$", na=False)
    if not args.format:  # With dots, the day always comes first.
        text = text.str.replace(r"^(\d\d?)\.(\d\d?)\.(\d{4})", r"\3-\2-\1", regex=True)
    stamps = pd.to_datetime(text, format=args.format or "ISO8601", utc=True, errors="coerce")
    undated = ~text.str.contains(r"\d", na=False)
    refuse(time.fillna(""), undated, "a time: delete rows of units and totals")
    usual = "2025-01-31 18:00 (ISO 8601) or 31.01.2025 18:00. For others, see --format"
    refuse(time, stamps.isna(), f"a time like {args.format or usual}")
    refuse(time, zoned != zoned.any(), "a time with an offset, as the others are")
    numbers = {}
    for name, values in (("price", price), ("load", load)):
        plain = (
            values.str.replace(args.thousands, "").str.replace("\N{MINUS SIGN}", "-").str.strip()
        )
        plain = plain.str.translate(str.maketrans(args.decimal + ".", "." + args.decimal))
        numbers[name] = pd.to_numeric(plain, errors="coerce").astype(float)
        wrong = ~np.isfinite(numbers[name]) & values.notna()
        if values.isna().all():
            raise ValueError(f"the column {values.name!r} is empty")
        refuse(values, wrong, "a plain number (see --decimal, --thousands and --missing)")
    # The hour that repeats when the clocks go back is averaged. No other time has two values.
    repeats = stamps[stamps.duplicated() & ~table.duplicated()]
    changes = repeats.dt.normalize().groupby(repeats.dt.year).transform("first")
    refuse(time, repeats.dt.normalize() != changes, "a new time: keep one market in the file")
    hourly = pd.DataFrame(numbers).groupby(stamps.dt.tz_localize(None).rename("time")).mean()
    ds = hourly.to_xarray()
    ds["price"].attrs["long_name"], ds["load"].attrs["long_name"] = price.name, load.name
    return xdepth.fold(ds, "time", period="day", tz=args.tz if zoned.any() else None)


def column(table: pd.DataFrame, role: str, name: str | None) -> pd.Series:
    """The named column, or the first whose name contains its role."""
    fits = [c for c in table.columns if (c.strip() == name if name else role in c.lower())]
    if not fits or len(table.columns) == 1:
        raise ValueError(
            f"no {role} column in the header {list(table.columns)}: name it with --{role}, set "
            "the separator with --sep, or pass over title lines with --skip"
        )
    return table[fits[0]]


def refuse(values: pd.Series, wrong: pd.Series, expected: str) -> None:
    if wrong.any():
        at = wrong.idxmax()
        raise ValueError(
            f"{values[at]!r} in data row {at + 1} of {values.name!r} is not {expected}"
        )


def binned(days: xr.Dataset, max_gap: float | None = None) -> xr.DataArray:
    price, load = days["price"], days["load"]
    return price.depth.to_grid("time_of_day", x=load, grid=BANDS, how="max", max_gap=max_gap)


def study(days: xr.Dataset, holidays: list[str]) -> tuple[xr.DataArray, pd.DataFrame]:
    """The curves of price against load, and every verdict on each day that has one."""
    days = days.reset_coords(drop=True)
    usable = (days["price"] + days["load"]).notnull().any("time_of_day")
    if usable.sum() < 5:
        raise ValueError(f"only {int(usable.sum())} days have prices and loads; five are needed")
    days = days.sel(date=usable)
    curves = binned(days, max_gap=np.inf)
    # Without the lines between its points, since one that joins equal prices would seem stuck.
    against_load = binned(days).depth.outliers("load")
    by_hour = days["price"].depth.outliers("time_of_day")
    dates = days.indexes["date"]
    verdicts = {
        "day": dates.strftime("%a"),
        "working": (dates.day_of_week < 5)
        & ~dates.isin(pd.to_datetime(holidays, format="ISO8601")),
        "lowest": days["price"].min("time_of_day"),
        "highest": days["price"].max("time_of_day"),
        "score": np.fmax(against_load["score"], by_hour["score"]),
        "against load": against_load["kind"],
        "by hour": by_hour["kind"],
        "from": clock(by_hour["odd_start"]),
        "to": clock(by_hour["odd_end"]),
        "excess": by_hour["excess"],
        "boxplot": curves.depth.boxplot("load")["outlier"],
        "outliergram": curves.depth.outliergram("load")["outlier"],
    }
    return curves, pd.DataFrame({k: np.asarray(v) for k, v in verdicts.items()}, dates)


def clock(times: xr.DataArray) -> pd.Series:
    return (pd.Timestamp(0) + times.to_series()).dt.strftime("%H:%M")


def methods(table: pd.DataFrame) -> dict[str, pd.Series]:
    return {
        "outliers, against load": table["against load"] != "",
        "outliers, by hour": table["by hour"] != "",
        "boxplot": table["boxplot"],
        "outliergram": table["outliergram"],
    }


def draw(days: xr.Dataset, curves: xr.DataArray, table: pd.DataFrame, out: Path) -> None:
    import matplotlib.pyplot as plt

    figure, axes = plt.subplot_mosaic(
        "AA;BC;DE", figsize=(17, 10), height_ratios=[1, 3, 3], layout="constrained"
    )
    flags = methods(table)
    for working, colour, marker in ((True, "#D55E00", "o"), (False, "#0072B2", "s")):
        day, row = np.nonzero(pd.DataFrame(flags)[table["working"] == working].to_numpy())
        dates = table.index[table["working"] == working][day]
        label = "working day" if working else "weekend or holiday"
        axes["A"].scatter(dates, row, 16, colour, marker=marker, label=label)
    axes["A"].set_yticks(range(len(flags)), list(flags))
    axes["A"].set(xlim=table.index[[0, -1]], ylim=(3.6, -0.6), title="Calendar of the odd days")
    axes["A"].legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False, fontsize=8)
    curves.depth.plot.rainbow("load", colorbar=False, ax=axes["B"])
    curves.depth.plot.boxplot("load", ax=axes["C"])
    days = days.sel(date=table.index)
    binned(days).depth.plot.outliers("load", ax=axes["D"])
    days["price"].depth.plot.outliers("time_of_day", ax=axes["E"])
    titles = ("All days: the darker, the deeper", "Boxplot", "Odd against load", "Odd by hour")
    for key, title in zip("BCDE", titles, strict=True):
        axes[key].set_title(title)
    out.mkdir(parents=True, exist_ok=True)
    figure.savefig(out / "electricity.png")
    plt.close(figure)


def main() -> None:
    formatter = argparse.RawDescriptionHelpFormatter
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=formatter)
    parser.add_argument("path", nargs="?", type=Path, help="default: Germany in 2025")
    for role in ("time", "price", "load"):
        parser.add_argument(f"--{role}", help=f"its column; default: the first named like {role}")
    parser.add_argument("--format", help="of the times, such as '%%d/%%m/%%Y %%H:%%M'")
    parser.add_argument("--sep", help="the separator of columns; default: the header's")
    parser.add_argument("--encoding", default="utf-8-sig", help="such as cp1252 or utf-16")
    parser.add_argument("--missing", nargs="*", default=["-"], help="other marks of no value")
    parser.add_argument("--decimal", default=".", choices=".,", help="the decimal mark")
    parser.add_argument("--thousands", default="", help="the mark that groups digits, if any")
    parser.add_argument("--skip", type=int, default=0, help="lines above the header")
    parser.add_argument("--tz", default="Europe/Berlin", help="the market's time zone")
    parser.add_argument("--holidays", nargs="*", default=[], metavar="YYYY-MM-DD")
    parser.add_argument("--out", type=Path, metavar="DIR", help="save a figure here")
    args = parser.parse_args()
    try:
        if args.path:
            days = read(args.path, args)
        else:
            market = xdepth.datasets.germany().rename(demand="load")
            days = xdepth.fold(market[["price", "load"]], period="day", tz=args.tz)
        curves, table = study(days, args.holidays)
    except (OSError, ValueError) as error:
        sys.exit(f"Cannot study {args.path}: {error}")

    covered = float(curves.depth.coverage("load").mean())
    first, last = table.index[[0, -1]].strftime("%Y-%m-%d")
    print(f"{len(table)} days from {first} to {last}")
    for name, da in days.items():
        print(
            f"{name}: {da.count().item()} values, from {da.min().item():g} to {da.max().item():g}"
        )
    print(f"On average a day covers {covered:.0%} of the range of load\n")
    for name, flagged in methods(table).items():
        print(f"{name}: {flagged.sum()} days, {(flagged & table['working']).sum()} of them working")
    odd = table[table["score"] > 1].sort_values("score", ascending=False)
    if len(odd):
        print(f"\nThe oddest of {len(odd)}")
        print(odd.drop(columns="working").head(20).round(1).to_string())
        months = odd.index.strftime("%Y-%m").value_counts().head(3)
        print("\nMost in", ", ".join(f"{month} ({count})" for month, count in months.items()))
    if args.out:
        draw(days, curves, table, args.out)


if __name__ == "__main__":
    main()
