"""fold, to_grid and the scikit-fda bridge, beside what users would write without them.

python -m benchmarks.prepare [fold] [to_grid] [skfda]
"""

import sys
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

import xdepth

from .timing import best, header, row

RNG = np.random.default_rng(0)


def ms(call: Callable[[], Any], warm: bool = True) -> float:
    return 1e3 * best(call, 0.15, warm)


def records() -> Iterator[tuple[str, xr.DataArray, dict[str, str]]]:
    def record(time: Any, stations: int) -> xr.DataArray:
        values = RNG.random((stations, len(time)), np.float32)
        return xr.DataArray(values, {"time": time}, ("station", "time"))

    days, hours = pd.date_range("1958", "2007-12-31"), pd.date_range("2015", "2025", freq="h")
    yield "1 × 10 years, daily", record(days[:3652], 1), {}
    yield "59 × 50 years, daily", record(days, 59), {}
    yield "3,000 × 50 years, daily", record(days, 3000), {}
    maps = record(days, 3000).T
    yield "the same, time first", maps.copy(data=np.ascontiguousarray(maps)), {}
    noleap = xr.date_range("1958", periods=18250, calendar="noleap")
    yield "59 × 50 years, noleap", record(noleap, 59), {}
    yield "3,000 × 50 years, noleap", record(noleap, 3000), {}
    yield "100 × 10 years, hourly, into days", record(hours, 100), {"period": "day"}
    yield "the same, by local clock", record(hours, 100), {"period": "day", "tz": "Europe/Berlin"}


def keyed(da: xr.DataArray, period: str = "year", tz: str | None = None) -> xr.DataArray:
    time = da.indexes["time"]
    if tz:
        time = time.tz_localize("UTC").tz_convert(tz).tz_localize(None)
    if period == "year":
        return da.assign_coords(row=da.time.dt.year, column=da.time.dt.dayofyear)
    return da.assign_coords(row=("time", time.normalize()), column=("time", time.hour))


def by_unstack(da: xr.DataArray, **options: str) -> xr.DataArray:
    indexed = keyed(da, **options).set_index(time=["row", "column"])
    return (indexed.drop_duplicates("time") if "tz" in options else indexed).unstack("time")


def by_groupby(da: xr.DataArray) -> xr.DataArray:
    years = keyed(da).groupby("row")
    parts = [year.swap_dims(time="column").drop_vars(["time", "row"]) for _, year in years]
    return xr.concat(parts, "row", join="outer")


def fold() -> None:
    header("float32 series", "fold, ms", "copy, ms", "unstack, ms", "groupby, ms", "× faster")
    for name, da, options in records():
        ours = ms(partial(da.depth.fold, "time", **options))
        unstack = ms(partial(by_unstack, da, **options))
        groupby = np.inf if options else ms(partial(by_groupby, da))
        copy = ms(da.values.copy)
        row(name, ours, copy, unstack, "" if options else groupby, min(unstack, groupby) / ours)


def by_interp(x: np.ndarray, y: np.ndarray, grid: np.ndarray, ordered: bool) -> np.ndarray:
    out = np.empty((len(x), len(grid)))
    for i in range(len(x)):
        keep = ~np.isnan(x[i] + y[i])
        at, values = x[i, keep], y[i, keep]
        order = slice(None) if ordered else np.argsort(at)
        out[i] = np.interp(grid, at[order], values[order], np.nan, np.nan)
    return out


def by_pandas(x: np.ndarray, y: np.ndarray, grid: np.ndarray) -> pd.DataFrame:
    keys = [np.repeat(np.arange(len(x)), x.shape[1]), np.rint(x.ravel() / grid[1]).astype(int)]
    return pd.Series(y.ravel()).groupby(keys).max().unstack()


def to_grid() -> None:
    header(
        "curves × points → grid",
        "linear, ms",
        "np.interp, ms",
        "× faster",
        "max, ms",
        "pandas, ms",
        "× faster",
    )
    for n, points, size, ordered in (
        (80, 71, 100, True),
        (365, 24, 80, False),
        (65, 1380, 1100, True),
        (50_000, 71, 100, True),
        (3_000, 1000, 200, False),
        (30, 100_000, 1000, True),
    ):
        x, y, grid = RNG.random((n, points)), RNG.random((n, points)), np.linspace(0, 1, size)
        x = np.sort(x) if ordered else x
        da = xr.DataArray(y, {"x": (("curve", "p"), x)}, ("curve", "p"))
        call = partial(da.depth.to_grid, "p", x="x", grid=grid)
        linear, loop = ms(call), ms(partial(by_interp, x, y, grid, ordered), False)
        peak, groups = ms(partial(call, how="max")), ms(partial(by_pandas, x, y, grid), False)
        name = f"{n:,} × {points:,} → {size:,}, {'sorted' if ordered else 'unsorted'}"
        row(name, linear, loop, loop / linear, peak, groups, groups / peak)


def skfda() -> None:
    from skfda.exploratory.depth import ModifiedBandDepth
    from skfda.representation.basis import BSplineBasis

    basis = BSplineBasis(domain_range=(0, 364), n_basis=15)
    header("curves × 365", "call", "xdepth, ms", "scikit-fda, ms", "× faster")
    for n in 50, 5000:
        da = xr.DataArray(RNG.normal(size=(n, 365)), {"t": np.arange(365)}, ("curve", "t"))
        gappy = da.where(RNG.random(da.shape) > 0.1)
        fd, ragged = da.depth.to_fdatagrid("t"), gappy.depth.to_fdatairregular("t")
        for name, ours, theirs in (
            ("to_fdatagrid", partial(da.depth.to_fdatagrid, "t"), None),
            ("to_fdatairregular", partial(gappy.depth.to_fdatairregular, "t"), None),
            ("from_fdata, grid", partial(xdepth.from_fdata, fd), None),
            (
                "from_fdata, irregular",
                partial(xdepth.from_fdata, ragged),
                partial(ragged.to_grid) if n < 99 else None,
            ),
            (
                "to_fdatabasis, complete",
                partial(da.depth.to_fdatabasis, "t", basis=basis),
                partial(fd.to_basis, basis),
            ),
            (
                "to_fdatabasis, 10% gaps",
                partial(gappy.depth.to_fdatabasis, "t", basis=basis),
                partial(ragged.to_basis, basis),
            ),
            ("Depth", partial(xdepth.skfda.Depth("mbd"), fd), partial(ModifiedBandDepth(), fd)),
        ):
            mine, peer = ms(ours), theirs and ms(theirs, n < 99)
            row(f"{n:,}", name, mine, peer or "", peer / mine if peer else "")


def main() -> None:
    for part in fold, to_grid, skfda:
        if part.__name__ in sys.argv[1:] or not {"fold", "to_grid", "skfda"} & {*sys.argv[1:]}:
            part()


if __name__ == "__main__":
    main()
