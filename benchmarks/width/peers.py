"""Methods for curves beside fdars, the fastest peer, on complete rounded random walks."""

import numpy as np
import xarray as xr

from benchmarks.fdars_calls import FDARS, beside_fdars
from benchmarks.timing import header, row

SHAPES = (30, 365), (300, 96), (1250, 240), (40, 8760), (12_500, 24)
#: fdars' others compare every pair of curves, and take too long on the last shape.
LINEAR = "mbd fraiman_muniz total_variation extremal deepest trimmed_mean boxplot muod"


def walks(n: int, points: int) -> xr.DataArray:
    values = np.random.default_rng(n).standard_t(8, (n, points)).cumsum(axis=1).round(1)
    return xr.DataArray(values, {"curve": range(n), "t": range(points)}, ("curve", "t"))


def main(names: list[str]) -> None:
    header("Method", *(f"{n:,} × {points:,}" for n, points in SHAPES))
    for name in names or FDARS:
        shapes = SHAPES if name in LINEAR.split() else SHAPES[:-1]
        cells = [beside_fdars(name, walks(*shape)) for shape in shapes]
        row(f"`{name}`", *[*cells, "–"][: len(SHAPES)])
