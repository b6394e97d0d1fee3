"""Depths of whole curves beside their peers: ``python -m benchmarks.curves [part] [depth ...]``.

The parts are ``fdars``, ``clouds`` (needs R with ddalpha) and ``own`` (what no peer has), which run
by default, and ``gaps`` (accuracy, not time). Times are warm, in milliseconds.
"""

import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import xarray as xr

import xdepth
from benchmarks.fdars_calls import beside_fdars
from benchmarks.timing import best, header, row

DEPTHS = "band half_region extremal extreme_rank_length linfinity modal spatial random_projection"
GAPPY = ["extremal", "infimal", "linfinity", "modal", "spatial", "random_projection"]
DDALPHA = """
suppressMessages(library(ddalpha)); a <- commandArgs(TRUE); x <- as.matrix(read.table(a[1]))
once <- function() { s <- Sys.time(); depth.spatial(x, x, mah.estimate = a[2]); Sys.time() - s }
cat(min(replicate(if (nrow(x) > 2000) 1 else 5, as.numeric(once(), units = "secs"))))
"""


def curves(kind: str, n: int, points: int = 365) -> xr.DataArray:
    rng = np.random.default_rng(0)
    values = rng.normal(size=(n, points))
    if kind == "walks":
        values = values.cumsum(axis=1)
    elif kind == "rounded":
        values = (3 * values + 2 * rng.normal(size=(n, 1))).round(1)
    return xr.DataArray(values, dims=("curve", "t"))


def against_fdars(names: list[str]) -> None:
    cases = [(kind, 1000, 365) for kind in ("noise", "walks", "rounded")]
    cases += [("walks", 2000, 150), ("walks", 200, 8760)]
    header("Depth", *(f"{n:,} × {points:,}, {kind}" for kind, n, points in cases))
    for name in names or DEPTHS.split():
        row(f"`{name}`", *(beside_fdars(name, curves(*case)) for case in cases))


def against_ddalpha() -> None:
    if not shutil.which("Rscript"):
        return
    header("Points", "`standardize`", "xdepth", "ddalpha", "Ratio")
    for n in 1000, 5000:
        da = curves("noise", n, 5)
        for standardize in False, True:
            ours = 1e3 * best(partial(da.depth.spatial, "t", standardize=standardize), 0.3)
            with tempfile.NamedTemporaryFile() as file:
                np.savetxt(file.name, da.values)
                script = "; ".join(DDALPHA.strip().splitlines())
                command = ["Rscript", "-e", script, file.name, "moment" if standardize else "none"]
                theirs = 1e3 * float(subprocess.check_output(command))
            row(f"{n:,} × 5", standardize, ours, theirs, theirs / ours)


def own() -> None:
    header("Call", "Curves", "xdepth")
    da = curves("walks", 1000)
    gappy = xdepth.datasets.observe(da, share=0.8)
    calls = [
        ("infimal", {}, da),
        ("random_projection", {"tail": "auto"}, da),
        ("band", {"order": 3}, da[:300]),
        *((name, {}, gappy) for name in GAPPY),
    ]
    for name, options, data in calls:
        call = partial(getattr(xdepth, name), dim="t", **options)
        call(data[:20])
        text = ", ".join(f"{key}={value!r}" for key, value in options.items())
        size = f"{len(data):,}" + ", 20% missing" * (data is gappy)
        row(
            f"`{name}({text})`" if text else f"`{name}`",
            size,
            1e3 * best(partial(call, data), 0.3, warm=False),
        )


def gaps(runs: int = 20) -> None:
    """Agreement with the complete-data depth, and the mean rank of curves that were cut short."""
    patterns: list[Any] = ["sparse", "intervals", "common"]
    header("Depth", "Scattered points", "Intervals", "Common middle", "Mean rank of short curves")
    depths: dict[str, Any] = {name: getattr(xdepth, name) for name in ["mbd", *GAPPY]}
    depths["random_projection"] = partial(xdepth.random_projection, directions=250)
    depths['random_projection(reduce="min")'] = partial(depths["random_projection"], reduce="min")
    depths["extreme_rank_length"] = xdepth.extreme_rank_length
    for name, depth in depths.items():
        results = []
        for seed in range(runs):
            da = xdepth.datasets.poifd_process(rng=seed)
            hide = partial(xdepth.datasets.observe, da, rng=1000 + seed)
            complete = depth(da, "t").to_series()
            parts = [depth(hide(pattern=pattern), "t").to_series() for pattern in patterns]
            mixed = depth(da.where(da.curve < 50, hide(share=0.2, intervals=1)), "t").to_series()
            short = (mixed.rank()[50:].mean() - 0.5) / 100
            results.append([*(part.corr(complete, "spearman") for part in parts), short])
        row(f"`{name}`", *np.mean(results, axis=0))


def main() -> None:
    names = [word for word in sys.argv[1:] if word in DEPTHS.split()]
    parts: dict[str, Callable[[], None]] = {
        "fdars": partial(against_fdars, names),
        "clouds": against_ddalpha,
        "own": own,
        "gaps": gaps,
    }
    for part in [word for word in sys.argv[1:] if word not in names] or ["fdars", "clouds", "own"]:
        parts[part]()


if __name__ == "__main__":
    main()
