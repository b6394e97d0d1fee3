"""Inference on many small problems, each against its own baseline, as multiples of ``mbd``."""

import numpy as np
import xarray as xr

from benchmarks.timing import best, header, row

from .inputs import bound

CELLS, YEARS, BASELINE = 500, 10, 30


def years(kind: str) -> xr.DataArray:
    rng = np.random.default_rng(0)
    values = rng.normal(10, 4, (CELLS, YEARS + BASELINE, 365)).astype("f4")
    if kind != "complete":
        values = values.round(1)
    if kind == "rounded, with gaps":
        values[rng.random(values.shape) < 0.08] = np.nan
    return xr.DataArray(values, {"t": range(365)}, ("cell", "curve", "t"))


def main(names: list[str]) -> None:
    calls = "depth_rank", "control_chart", "envelope_test"
    header("Years", "`mbd`, ms", *(f"`{name}`" for name in calls))
    for kind in "complete", "rounded", "rounded, with gaps":
        da = years(kind)
        baseline = da[:, YEARS:]
        mbd = best(bound("mbd", da[:, :YEARS], baseline), 0.2)
        times = [best(bound(name, da[:, :YEARS], baseline), 0.2) for name in calls]
        row(kind, 1e3 * mbd, *(time / mbd for time in times))
