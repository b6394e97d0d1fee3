"""Compare ICS with other ways to find outlying densities, by the area under the ROC curve.

    python examples/density_comparison.py --runs 50

Each run smooths 200 simulated samples of 365 values into densities. The samples are normal,
with means ~ N(0, 0.2²) and log deviations ~ N(0, 0.1²), except for four outliers:

shift   the mean is ±0.7;
tail    5% of the values come from a narrow bump three deviations above the mean;
shape   the values are bimodal, with an ordinary mean and variance.

An area of 1 is a perfect ordering, and 0.5 is chance.
"""

import argparse
from collections.abc import Callable, Sequence
from typing import Final

import pandas as pd
import xarray as xr
from scipy.stats import mannwhitneyu

import xdepth

SCHEMES: Final = ("shift", "tail", "shape")

#: Ways to see a density as a curve.
VIEWS: dict[str, Callable[[xr.DataArray], xr.DataArray]] = {
    "density": lambda density: density,
    "clr": xdepth.clr,
    "quantile function": xdepth.quantile_function,
    "log quantile density": xdepth.log_quantile_density,
}

#: Scores of curves along a dimension; larger is more outlying.
DETECTORS: dict[str, Callable[[xr.DataArray, str], xr.DataArray]] = {
    "mbd": lambda curves, dim: -xdepth.mbd(curves, dim),
    "muod": lambda curves, dim: largest_index(xdepth.muod(curves, dim)),
    "magnitude_shape": lambda curves, dim: xdepth.magnitude_shape(curves, dim).distance,
    "outliers": lambda curves, dim: xdepth.outliers(curves, dim).score,
}


def largest_index(muod: xr.Dataset) -> xr.DataArray:
    """The largest of MUOD's three indices, each in interquartile ranges above its median."""
    indices = muod[["magnitude_index", "amplitude_index", "shape_index"]].to_dataarray("index")
    low, middle, high = indices.quantile([0.25, 0.5, 0.75], "sample").drop_vars("quantile")
    return ((indices - middle) / (high - low)).max("index")


def areas(samples: xr.DataArray) -> dict[tuple[str, str], float]:
    """Each method's ROC area on one set of samples."""
    density = samples.depth.densities("draw")
    scores = {
        ("ics_outliers", "Bayes space"): density.depth.ics_outliers(simulations=1).distance,
        ("ics_outliers(components=4)", "Bayes space"): density.depth.ics_outliers(
            components=4, simulations=1
        ).distance,
    }
    for view, transform in VIEWS.items():
        curves = transform(density)
        dim = str(curves.dims[-1])
        ics = curves.depth.ics_outliers(dim, space="l2", rank=6, simulations=1)
        scores["ics_outliers(rank=6)", view] = ics.distance
        scores |= {(name, view): score(curves, dim) for name, score in DETECTORS.items()}
    odd = samples.planted.values
    pairs = odd.sum() * (~odd).sum()
    return {
        method: mannwhitneyu(score.values[odd], score.values[~odd]).statistic / pairs
        for method, score in scores.items()
    }


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--runs", type=int, default=20, help="simulations of each scheme")
    parser.add_argument("--all", action="store_true", help="every view, not each method's best")
    options = parser.parse_args(arguments)
    runs = range(options.runs)
    simulate = xdepth.datasets.contaminated_samples
    table = pd.DataFrame(
        {
            scheme: pd.DataFrame([areas(simulate(scheme, rng=run)) for run in runs]).mean()
            for scheme in SCHEMES
        }
    )
    table.index = pd.MultiIndex.from_tuples(table.index, names=["method", "on"])
    table["mean"] = table.mean(axis=1)
    table = table.sort_values("mean", ascending=False)
    if not options.all:
        table = table.groupby("method").head(1)
    print("\n| Method | On | Shift | Tail | Shape | Mean |\n|---|---|---|---|---|---|")
    for (method, view), *cells in table.itertuples():
        print(f"| `{method}` | {view} |", *(f"{area:.3f} |" for area in cells))


if __name__ == "__main__":
    main()
