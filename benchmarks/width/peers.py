"""Methods for curves beside fdars, the fastest peer, on complete rounded random walks."""

from functools import partial

import numpy as np
import xarray as xr

from benchmarks.fdars_calls import FDARS
from benchmarks.timing import best, header, row

SHAPES = (30, 365), (300, 96), (1500, 240)


def walks(n: int, points: int) -> xr.DataArray:
    values = np.random.default_rng(n).standard_t(8, (n, points)).cumsum(axis=1).round(1)
    return xr.DataArray(values, {"curve": range(n), "t": range(points)}, ("curve", "t"))


def main(names: list[str]) -> None:
    header("Method", *(f"{n:,} × {points}" for n, points in SHAPES))
    for name in names or FDARS:
        cells = []
        for da in (walks(*shape) for shape in SHAPES):
            ours = best(partial(getattr(da.depth, name), "t"), 0.2)
            theirs = best(partial(FDARS[name], da.values), 0.2, warm=False)
            cells.append(f"{1e3 * ours:.2f} ({theirs / ours:.{2 if theirs < ours else 1}f})")
        row(f"`{name}`", *cells)
