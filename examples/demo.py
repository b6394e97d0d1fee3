"""Find the odd years of each station: when, and by how much.

    python examples/demo.py [file.nc or store.zarr] [variable] [--out DIR]

A sub-daily record of under five years is searched for odd days instead.
"""

import argparse
import sys
from collections.abc import Hashable
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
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
    ds = xr.open_dataset(path, engine="zarr" if path.is_dir() else "netcdf4")
    usable = [
        str(name)
        for name, da in ds.data_vars.items()
        if da.dtype.kind in "biuf" and (folded(da) or dates(da))
    ]
    if not usable:
        raise ValueError(
            f"no numeric variable runs along dates, or along 'year' and one of {WITHIN_YEAR}. The "
            f"dimensions are {list(ds.dims)}. For other curves, call xdepth.outliers(da, dim)."
        )
    if variable not in (None, *usable):
        raise ValueError(f"choose a variable from {usable}, not {variable!r}")
    return ds[variable or usable[0]]


def curves(da: xr.DataArray) -> tuple[xr.DataArray, str, str]:
    """The record as years or days, with the dimension that counts them and the one within."""
    if not folded(da):
        time = dates(da)[0]
        series = da.swap_dims({da[time].dims[0]: time}).reset_coords(drop=True)
        series = series.rename({time: "time"})
        da = xdepth.fold(series, "time")
        if "time_of_day" in da.dims and da.sizes["year"] <= FEWEST:
            return xdepth.fold(series, "time", period="day"), "date", "time_of_day"
    within, *finer = (dim for dim in WITHIN_YEAR if dim in da.dims)
    if finer:
        da = da.stack(step=[within, *finer]).reset_index("step")
        steps = da.sizes["step"] // da[within].to_index().nunique()
        label = da[within] + xr.Variable("step", range(da.sizes["step"])) % steps / steps
        da = da.assign_coords({within: label.variable}).swap_dims(step=within)
    return da, "year", within


def names(labels: xr.DataArray) -> pd.Index:
    """Labels as text, numbered if any of them repeat."""
    text = pd.Index(np.char.mod("%g", labels) if labels.dtype.kind == "f" else labels.astype(str))
    return text if text.is_unique else text + [f" #{k + 1}" for k in range(len(text))]


def rank(da: xr.DataArray, period: str, within: str) -> pd.Series:
    """Depths of the curves that are at least half observed, least deep first."""
    # Two curves span their own band, so where few meet, each of them is as deep as can be.
    met = da.where(da.count(period) >= FEWEST)
    depth = xdepth.mbd(met, within, sample=period)
    ranked = depth.where(xdepth.coverage(met, within, reference=da) >= 0.5).to_series().dropna()
    if ranked.empty:
        raise ValueError(
            f"it takes {FEWEST} {period}s that overlap, and one that is half observed. "
            "Check the gaps in the file."
        )
    return ranked.sort_values(kind="stable")


def when(curve: xr.DataArray, period: str, labels: pd.Series) -> str:
    """The dates of a stretch of one curve."""
    (within,) = curve.dims
    ends = curve.sel({within: labels.drop_duplicates().tolist()})
    if "time" not in ends.coords or ends["time"].isnull().any():
        return f"{within} {' to '.join(map(str, ends[within].values))} of {curve[period].values}"
    day = "" if within == "month" else "-%d"
    clock = " %H:%M" if "time_of_day" in curve.coords else ""
    return " to ".join(ends["time"].dt.strftime(f"%Y-%m{day}{clock}").values)


def findings(da: xr.DataArray, period: str, within: str, out: Path) -> None:
    """List the outliers, or else the oddest curve, and draw the place of the first."""
    found = xdepth.outliers(da, within, sample=period).reset_coords(drop=True).to_dataframe()
    found = found.dropna(subset="score").sort_values("score", ascending=False).reset_index()
    if found.empty:
        return
    places, count = [dim for dim in da.dims if dim not in (period, within)], found["outlier"].sum()
    print(f"\nOutliers: {count}. The oddest:")
    for _, row in found.head(np.clip(count, 1, 8)).iterrows():
        curve = da.sel(row[[*places, period]].to_dict())
        where = ", ".join([*row[places], when(curve, period, row[["odd_start", "odd_end"]])])
        size = f"{row['excess']:+.4g} {da.attrs.get('units', '')}".strip()
        print(f"  {where}: {size} ({row['kind'] or 'within the fences'})")

    out.mkdir(parents=True, exist_ok=True)
    figure = xdepth.plot.outliers(da.sel(found.loc[0, places].to_dict()), within).figure
    figure.savefig(out / "demo.png")
    plt.close(figure)
    print(f"\nSaved {out / 'demo.png'}")


def report(da: xr.DataArray, period: str, within: str, out: Path) -> None:
    if da.sizes[period] < FEWEST:
        raise ValueError(f"it takes {FEWEST} {period}s, and the record spans {da.sizes[period]}.")
    places = [dim for dim in da.dims if dim not in (period, within)]
    da = da.assign_coords({dim: names(da[dim]) for dim in places})
    ranked = rank(da, period, within)
    place = places[0] if len(places) == 1 else "place"
    among = f", each among those of its own {place}" if places else ""
    print(f"{da.name}: {len(ranked)} {period}s{among}")
    least = (ranked.groupby(places) if places else ranked).head(1).index.get_level_values(period)
    counts = least.astype(str).value_counts()
    for label, count in counts[counts >= min(2, len(least))].head(3).items():
        share = f" at {count} of {len(least)} {place}s" if places else ""
        print(f"{label} is the least deep {period}{share}")
    if da.sizes[period] > FEWEST:  # The detector takes five curves.
        findings(da, period, within, out)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("path", nargs="?", type=Path, help="default: stations in California")
    parser.add_argument("variable", nargs="?", help="default: the first along time")
    parser.add_argument("--out", type=Path, default=".", metavar="DIR", help="for the figure")
    args = parser.parse_args()
    try:
        da = read(args.path, args.variable) if args.path else xdepth.datasets.california().tasmax
        report(*curves(da), args.out)
    except (OSError, TypeError, ValueError) as error:
        sys.exit(f"Cannot search {args.path}: {error}")


if __name__ == "__main__":
    main()
