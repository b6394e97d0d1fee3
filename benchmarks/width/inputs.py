"""What each method is given: rounded float32 values, with 8% gaps where it takes gaps."""

import inspect
from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any

import dask
import numpy as np
import pandas as pd
import xarray as xr

import xdepth
from benchmarks.timing import best

CLOUDS = "halfspace simplicial zonoid mahalanobis projection oja lp majority peeling likelihood"
DENSITIES = "clr inverse_clr quantile_function log_quantile_density bayes_mean density_trend"
KINDS = {
    "cloud": [*CLOUDS.split(), "weighted_halfspace", "bagplot", "ics", "ics_outliers"],
    "complete": ["band", "half_region", "spatial", "to_fdatagrid"],
    "joint": ["simplicial_band"],
    "days": ["densities"],
    "series": ["fold"],
    "folded": ["unfold"],
    "densities": DENSITIES.split(),
}
POINTS = {"cloud": 2, "days": 365, "series": 1100}
#: Curves in the small input are 300, except for the costliest methods.
FEW = {
    "simplicial_band": 12,
    "envelope_test": 20,
    "random_projection": 40,
    "oja": 40,
    "majority": 40,
}


def public(owner: Any) -> list[str]:
    return [name for name, _ in inspect.getmembers(owner, inspect.isfunction) if name[0] != "_"]


def kind_of(name: str) -> str:
    return next((kind for kind, names in KINDS.items() if name in names), "curves")


@lru_cache(8)
def make(kind: str, cells: int, n: int, points: int = 0, seed: int = 0) -> xr.DataArray:
    rng = np.random.default_rng(seed)
    if kind == "densities":
        return make("days", cells, n).depth.densities("t", support=(-9, 9)).rename(value="t")
    if kind == "folded":
        return make("series", cells, n, points, seed).depth.fold("t")
    points = points or POINTS.get(kind, 96)
    shape = (cells, n, points, 2) if kind == "joint" else (cells, n, points)
    values = rng.standard_t(8, shape).round(2 if kind == "cloud" else 1).astype("f4")
    if kind in ("curves", "days", "series"):
        values[rng.random(shape) < 0.08] = np.nan
    t = pd.date_range("2001-03-01", periods=points) if kind == "series" else np.arange(points)
    coords = {"cell": range(cells), "curve": range(n), "t": t}
    return xr.DataArray(values, coords, ("cell", "curve", "t", "part")[: len(shape)], "x")


def bound(
    name: str,
    data: xr.DataArray,
    reference: xr.DataArray | None = None,
    way: str = "accessor",
    **options: Any,
) -> Callable[[], Any]:
    """The call, computed, with what the method cannot do without."""
    function = getattr(xdepth, name)
    if "sample" in inspect.signature(function).parameters:
        options["sample"] = "curve"
    if name in ("control_chart", "envelope_test") and reference is None:
        reference = data
    if reference is not None:
        options["reference"] = reference
    options |= {
        "rank_test": {"group": data.curve % 2},
        "inclusion": {"isovalue": 0},
        "changepoints": {"along": "curve"},
        "representatives": {"n": 4},
        "simplicial_band": {"component": "part"},
        "densities": {"support": (-9, 9)},
        "density_trend": {"value": "t", "network": None},
        "to_grid": {"grid": np.arange(0.5, data.sizes.get("t", 0) - 1)},
    }.get(name, {})
    if name == "to_fdatabasis":
        from skfda.representation.basis import BSplineBasis

        options["basis"] = BSplineBasis((0, data.sizes["t"] - 1), 8)
    dim = {"density_trend": "curve", "unfold": None}.get(name, "t")
    if way != "accessor":
        return partial(function, data.to_dataset() if way == "Dataset" else data, dim, **options)
    if data.chunks:
        return lambda: dask.compute(getattr(data.depth, name)(dim, **options))
    return lambda: getattr(data.depth, name)(dim, **options)


def seconds(call: Callable[[], Any]) -> float:
    """The better of a first call and of those that fit in 20 ms after it."""
    return min(best(call, 1e-9, warm=False), best(call, 0.02, warm=False))
