"""Every method, as a multiple of ``mbd``'s time: ``python -m benchmarks.width [method ...]``.

The inputs are not those of the other benchmarks. They are float32 and rounded, with 8% gaps
where the method takes gaps. "Growth" is the time and the peak memory at ten times the curves.
"""

import inspect
import sys
from collections.abc import Callable
from functools import cache, partial
from typing import Any

import dask
import numpy as np
import pandas as pd
import xarray as xr

import xdepth
from benchmarks.timing import best, header, peak_mib, row

CLOUDS = "halfspace simplicial zonoid mahalanobis projection oja lp majority peeling likelihood"
KINDS = {
    "cloud": [*CLOUDS.split(), "weighted_halfspace", "bagplot", "ics", "ics_outliers"],
    "complete": ["band", "half_region", "spatial", "to_fdatagrid"],
    "joint": ["simplicial_band"],
    "days": ["densities"],
    "series": ["fold"],
    "densities": ["clr", "inverse_clr", "quantile_function", "log_quantile_density", "bayes_mean"],
}
KINDS["densities"].append("density_trend")
#: Curves in the small input are 300, except for the costliest methods.
FEW = {
    "simplicial_band": 12,
    "envelope_test": 20,
    "random_projection": 40,
    "oja": 40,
    "majority": 40,
}


@cache
def make(kind: str, cells: int, n: int, seed: int = 0) -> xr.DataArray:
    rng = np.random.default_rng(seed)
    if kind == "densities":
        return make("days", cells, n).depth.densities("t", support=(-9, 9)).rename(value="t")
    points = {"cloud": 2, "days": 365, "series": 1100}.get(kind, 96)
    shape = (cells, n, points, 2) if kind == "joint" else (cells, n, points)
    values = rng.standard_t(8, shape).round(2 if kind == "cloud" else 1).astype("f4")
    if kind in ("curves", "days", "series"):
        values[rng.random(shape) < 0.08] = np.nan
    t = pd.date_range("2001-03-01", periods=points) if kind == "series" else np.arange(points)
    coords = {"cell": range(cells), "curve": range(n), "t": t}
    return xr.DataArray(values, coords, ("cell", "curve", "t", "part")[: len(shape)], "x")


def bound(name: str, data: Any, reference: xr.DataArray | None = None) -> Callable[[], Any]:
    """The call, computed, with what the method cannot do without."""
    parameters = inspect.signature(getattr(xdepth, name)).parameters
    options: dict[str, Any] = {"sample": "curve"} if "sample" in parameters else {}
    if name in ("control_chart", "envelope_test") and reference is None:
        reference = data
    if reference is not None:
        options["reference"] = reference
    options |= {
        "rank_test": {"group": data.curve % 2},
        "simplicial_band": {"component": "part"},
        "densities": {"support": (-9, 9)},
        "density_trend": {"value": "t"},
        "to_grid": {"grid": np.arange(0.5, 95)},
    }.get(name, {})
    if name == "to_fdatabasis":
        from skfda.representation.basis import BSplineBasis

        options["basis"] = BSplineBasis((0, 95), 8)
    method = partial(getattr(data.depth, name), "curve" if name == "density_trend" else "t")
    if data.chunks:
        return lambda: dask.compute(method(**options))
    return lambda: method(**options)


def measure(name: str) -> None:
    kind = next((kind for kind, names in KINDS.items() if name in names), "curves")
    n = FEW.get(name, 300)
    small, large, many = make(kind, 1, n), make(kind, 1, 10 * n), make(kind, 20, min(n, 30))

    def time(call: Callable[[], Any]) -> float:
        first = best(call, 1e-9, warm=False)
        return min(first, best(call, 0.03, warm=False))

    def versus(*given: Any) -> str:
        return f"{time(bound(name, *given)) / time(bound('mbd', *given)):.1f}"

    short, long = time(bound(name, small)), time(bound(name, large))
    function = getattr(xdepth, name)
    takes_reference = "reference" in inspect.signature(function).parameters
    row(
        f"`{name}`",
        kind,
        1e3 * short,
        1e3 * long,
        f"{long / time(bound('mbd', large)):.1f}",
        versus(many),
        versus(small, make(kind, 1, n, 1)) if takes_reference else "–",
        f"{time(bound(name, large.chunk(curve=2 * n))) / long:.1f}",
        f"{long / short:.0f} / {peak_mib(bound(name, large)) / peak_mib(bound(name, small)):.0f}",
    )


def interfaces() -> None:
    header("`mbd` through", "small ms", "large ms")
    sizes = [make("curves", 1, n) for n in (300, 3000)]
    ways: dict[str, Callable[[xr.DataArray], Callable[[], Any]]] = {
        "the accessor": lambda da: lambda: da.depth.mbd("t"),
        "the function": lambda da: partial(xdepth.mbd, da, "t"),
        "a Dataset": lambda da: partial(xdepth.mbd, da.to_dataset(), "t"),
    }
    for name, way in ways.items():
        row(name, *(1e3 * best(way(da), 0.2) for da in sizes))


def main() -> None:
    header(
        "Method", "Input", "small ms", "large ms", "large × mbd", "many × mbd", "reference × mbd",
        "chunked × eager", "growth: time / memory",
    )  # fmt: skip
    methods = [name for name, _ in inspect.getmembers(xr.DataArray.depth, inspect.isfunction)]
    for name in sys.argv[1:] or [name for name in methods if name[0] != "_"]:
        measure(name)
    interfaces()


if __name__ == "__main__":
    main()
