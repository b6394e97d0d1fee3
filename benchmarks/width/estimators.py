"""Classifiers, clustering, domain selection and the conversion from scikit-fda."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import xarray as xr

import xdepth
from benchmarks.timing import header, row
from xdepth import classify

from .inputs import bound, make, seconds


def classes(n: int) -> tuple[xr.DataArray, np.ndarray]:
    da = make("curves", 1, n)[0]
    return (da + da.curve % 2).astype("f4").round(1), np.arange(n) % 2


def fit_and_predict(model: Any, da: xr.DataArray, labels: np.ndarray) -> Any:
    return model(dim="t").fit(da, labels).predict(da)


def call(name: str, da: xr.DataArray, labels: np.ndarray) -> Callable[[], Any]:
    if name == "from_fdata":
        return partial(xdepth.from_fdata, da.depth.to_fdatairregular("t"))
    if name == "skfda.Depth":
        grid = da.fillna(0).depth.to_fdatagrid("t")
        return partial(xdepth.skfda.Depth("mbd"), grid)
    if name == "select_domain":
        return partial(classify.select_domain, da, "t", group=da.curve.copy(data=labels))
    return partial(fit_and_predict, getattr(classify, name), da, labels)


def main(names: list[str]) -> None:
    header("Call", "300 curves, ms", "3,000", "30,000", "× mbd at 3,000")
    for name in names or [*classify.__all__, "from_fdata", "skfda.Depth"]:
        sizes = (300,) if name == "select_domain" else (300, 3000, 30_000)
        times = [1e3 * seconds(call(name, *classes(n))) for n in sizes]
        mbd = 1e3 * seconds(bound("mbd", classes(3000)[0]))
        row(f"`{name}`", *[*times, "–", "–"][:3], times[1] / mbd if times[1:] else "–")
