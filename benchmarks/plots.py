"""Every plot, drawn and saved as PNG: ``python -m benchmarks.plots [--out DIR] [plot ...]``.

The inputs have 8% gaps where the plot takes gaps. The large one has ten times the curves, and
"panels" has six problems of the small size.
"""

import argparse
import inspect
import io
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import xarray as xr

import xdepth
from benchmarks.timing import best, header, row

SMALL = 500
ICS = ("scree", "eigendensities", "ics_scores", "ics_distances")
KINDS = {"bagplot": "cloud", "contours": "cloud", "densities": "densities"}
KINDS |= {"slope_densities": "densities", "contour_boxplot": "maps"}
KINDS |= dict.fromkeys(ICS, "densities")


@cache
def make(kind: str, n: int, cells: int = 1, gaps: float = 0.08) -> xr.DataArray:
    """Curves of 365 points, maps of 30 × 60, densities or points; one in a hundred is odd."""
    rng = np.random.default_rng(0)
    grid = {"cloud": {"t": 2}, "maps": {"lat": 30, "lon": 60}}.get(kind, {"t": 365})
    values = rng.normal(size=(cells, n, *grid.values()))
    if kind in ("curves", "maps"):
        values = values.cumsum(axis=-1) / np.sqrt(values.shape[-1])
        values[rng.random(values.shape) < gaps] = np.nan
    values[:, ::100] += 1 if kind == "densities" else 6
    da = xr.DataArray(values.round(2), dims=("cell", "curve", *grid), name="x")
    da = da.assign_coords({name: np.arange(size) for name, size in da.sizes.items()})
    da = da.depth.densities("t").rename(value="t") if kind == "densities" else da
    return da if cells > 1 else da.squeeze("cell", drop=True)


def bound(name: str, data: xr.DataArray) -> Callable[[], Any]:
    """The call that returns the figure, with what the plot cannot do without."""
    dim = ("lat", "lon") if "lat" in data.dims else "t"
    given: Any = data
    options: dict[str, Any] = {"dim": dim} | ({"col": "cell"} if "cell" in data.dims else {})
    if name in ICS:
        given, options = data.depth.ics_outliers("t"), {}
    elif name == "domain_selection":  # The table's size does not depend on the curves.
        few = data[:60]
        given, options = xdepth.classify.select_domain(few, "t", group=few.curve % 2), {}
    elif name in ("control_chart", "envelope_test"):
        given = data.isel(curve=0) if name == "envelope_test" else data
        options["reference"] = data.rename(curve="member").isel(member=slice(1, None))
    elif name in ("overview", "outlier_map"):
        given, options = data.depth.outliers("t", sample="curve"), {}
        given = given.assign_coords(lon=given.curve % 100 / 2, lat=given.curve // 100 / 2)
        options = {"col": "cell"} if "cell" in data.dims else {}
    elif name == "contour_boxplot":
        options["isovalue"] = 0.5
    elif name == "representatives":
        options["n"] = 6
    elif name == "dd":
        options["group"] = data.curve % 2
    return lambda: getattr(xdepth.plot, name)(given, **options).figure


def seconds(draw: Callable[[], Any], path: Path | None = None, slow: float = np.inf) -> float:
    """The best time. A call that takes longer than ``slow`` is made once."""

    def call() -> None:
        draw().savefig(path or io.BytesIO(), format="png")
        plt.close("all")

    first = best(call, 1e-9, warm=False)
    return first if first > slow else min(first, best(call, 0.3, warm=False))


def measure(name: str, kind: str, out: Path | None) -> None:
    def time(case: str, data: xr.DataArray) -> float:
        slow = {"small": np.inf, "panels": 0.5}.get(case, 2)  # The first may compile.
        return seconds(bound(name, data), out and out / f"{name}-{kind}-{case}.png", slow)

    n = SMALL // 10 if kind == "maps" else SMALL
    small, large = time("small", make(kind, n)), time("large", make(kind, 10 * n))
    chunked = time("chunked", make(kind, 10 * n).chunk(curve=2 * n))
    faceted = kind != "maps" and "col" in inspect.signature(getattr(xdepth.plot, name)).parameters
    row(
        f"`{name}`",
        kind,
        small,
        large,
        chunked,
        time("panels", make(kind, n, 6)) if faceted else "–",
    )


def peers() -> None:
    """Complete curves, since the peers take no gaps."""
    from skfda.exploratory import visualization as fda
    from skfda.exploratory.depth import ModifiedBandDepth
    from statsmodels.graphics import functional

    header("Plot", "Curves", "xdepth (s)", "scikit-fda (s)", "statsmodels (s)")
    for n in 50, SMALL, 10 * SMALL:
        da = make("curves", n, gaps=0)
        fd = da.depth.to_fdatagrid("t")
        halves = {"dist1": fd[::2], "dist2": fd[1::2], "depth_method": ModifiedBandDepth()}
        theirs: dict[str, tuple[Any, Any]] = {
            "rainbow": (
                lambda fd=fd: fd.plot(gradient_criteria=ModifiedBandDepth()(fd)),
                partial(functional.rainbowplot, da.values),
            ),
            "boxplot": (
                lambda fd=fd: fda.Boxplot(fd).plot(),
                lambda da=da: functional.fboxplot(da.values)[0],
            ),
            "outliergram": (lambda fd=fd: fda.Outliergram(fd).plot(), None),
            "magnitude_shape": (lambda fd=fd: fda.MagnitudeShapePlot(fd).plot(), None),
            "dd": (lambda fd=fd, halves=halves: fda.DDPlot(fd, **halves).plot(), None),
        }
        for name, calls in theirs.items():
            times = [seconds(call, slow=2) if call else "–" for call in (bound(name, da), *calls)]
            row(f"`{name}`", n, *times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("plots", nargs="*", help="default: all, and then the peers")
    parser.add_argument("--out", type=Path, help="an existing folder for the pictures")
    args = parser.parse_args()
    plt.switch_backend("Agg")
    header("Plot", "Input", "small (s)", "large (s)", "large, chunked (s)", "panels (s)")
    for name in args.plots or dict(inspect.getmembers(xdepth.plot, inspect.isfunction)):
        measure(name, KINDS.get(name, "curves"), args.out)
        if name in ("boxplot", "outliers"):
            measure(name, "maps", args.out)
    if not args.plots:
        peers()


if __name__ == "__main__":
    main()
