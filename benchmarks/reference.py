"""One new curve against a fitted baseline: ``python -m benchmarks reference``."""

from functools import partial

import numpy as np
import pandas as pd
import xarray as xr

import xdepth

from .timing import best, header, row


def main() -> None:
    rng = np.random.default_rng(0)
    curves = xr.DataArray(rng.normal(size=(20_001, 365)), dims=("day", "t"))
    new, baseline = curves[0], curves[1:]
    days = pd.date_range("1960", periods=20_001)
    weekly = curves.assign_coords(day=days) - xr.DataArray(days.day_of_week > 4, dims="day")
    cases = {
        "complete": (new, baseline),
        "dated, with a weekly cycle": (weekly[-1], weekly[:-1]),
        "float32 curve": (new.astype("f4"), baseline),
        "partial curve": (new.where(new["t"] < 200), baseline),
        "gappy baseline": (new, baseline.where(rng.random(baseline.shape) > 0.1)),
    }
    functions = xdepth.mbd, xdepth.depth_rank, xdepth.outliers
    header("One curve against 20,000 × 365", *(f"`{f.__name__}`, ms" for f in functions))
    for name, (curve, sample) in cases.items():
        fitted = xdepth.Reference(sample, "t")
        calls = (partial(f, curve, "t", reference=fitted) for f in functions)
        row(name, *(1e3 * best(call, 0.1) for call in calls))


if __name__ == "__main__":
    main()
