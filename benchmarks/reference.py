"""One new curve against a fitted baseline, and many small problems against their baselines."""

import timeit
from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
import xarray as xr

import xdepth


def _best(call: Callable[[], object], repeat: int) -> float:
    call()
    return 1e3 * min(timeit.repeat(call, number=1, repeat=repeat))


def _live(rng: np.random.Generator) -> None:
    curves = xr.DataArray(rng.normal(size=(20_001, 365)), dims=("day", "t"))
    new, baseline = curves[0], curves[1:]
    dated = baseline.assign_coords(day=pd.date_range("1960", periods=20_000))
    cases = {
        "complete": (new, baseline),
        "dated baseline": (new, dated),
        "float32 curve": (new.astype("f4"), baseline),
        "partial curve": (new.where(new["t"] < 200), baseline),
        "gappy baseline": (new, baseline.where(rng.random(baseline.shape) > 0.1)),
    }
    print("| One curve, 20,000 x 365 | mbd, ms | depth_rank, ms |\n|---|---|---|")
    for name, (curve, sample) in cases.items():
        fitted = xdepth.Reference(sample, "t")
        calls = (partial(f, curve, "t", reference=fitted) for f in (xdepth.mbd, xdepth.depth_rank))
        print(f"| {name} |", *(f"{_best(call, 20):.2f} |" for call in calls))


def _cells(rng: np.random.Generator) -> None:
    values = rng.standard_normal((300, 40, 365), np.float32)
    cells = xr.DataArray(values, {"year": np.arange(1981, 2021)}, ("cell", "year", "t"))
    print("\n| 300 cells, 30 + 10 years x 365 | ms |\n|---|---|")
    for f in xdepth.mbd, xdepth.depth_rank, xdepth.control_chart, xdepth.envelope_test:
        call = partial(f, cells[:, 30:], "t", reference=cells[:, :30], sample="year")
        print(f"| {f.__name__} | {_best(call, 3):.0f} |")


if __name__ == "__main__":
    _live(np.random.default_rng(0))
    _cells(np.random.default_rng(1))
