"""The depth of every point of a normal sample, side by side with the R package ddalpha.

Run ``python -m benchmarks.clouds`` for the small and the basic sizes, and add ``large`` for ten
times the basic ones. There ddalpha scores a random part of the points against the whole sample
where it would take minutes, and its time is scaled up; ``all`` has it score every point.
"""

import shutil
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path
from typing import Any

import dask
import numpy as np
import xarray as xr

import xdepth  # noqa: F401

from .timing import best, header, row

#: Each depth's options, and the call that gives it in ddalpha.
CALLS: dict[str, tuple[dict[str, Any], str]] = {
    "halfspace": ({}, "depth.halfspace(Z, X, exact=TRUE)"),
    "simplicial": ({}, "depth.simplicial(Z, X, exact=TRUE)"),
    "zonoid": ({}, "depth.zonoid(Z, X)"),
    "spatial": ({}, "depth.spatial(Z, X, mah.estimate='none')"),
    "projection": ({"directions": 1000}, "depth.projection(Z, X, num.directions=1000)"),
    "mahalanobis": ({}, "depth.Mahalanobis(Z, X)"),
    "oja": ({"standardize": True}, "depth.simplicialVolume(Z, X, exact=TRUE)"),
    "lp": ({"standardize": True}, "depth.L2(Z, X)"),
    "peeling": ({}, "depth.qhpeeling(Z, X)"),
    "likelihood": (
        {"bandwidth": 0.5},
        "depth.potential(Z, X, pretransform='1Mom', kernel='GKernel', kernel.bandwidth=0.25)"
        " / nrow(X) / sqrt(det(cov(X)))",
    ),
}
#: The depth, the sample's shape, and the share of a large sample that ddalpha scores.
CASES = [
    ("halfspace", (2000, 2), 0.02),
    ("halfspace", (300, 3), 0.002),
    ("simplicial", (2000, 2), 0.02),
    ("zonoid", (1000, 5), 0.02),
    ("spatial", (1000, 5), 0.1),
    ("projection", (1000, 5), 1),
    ("mahalanobis", (1000, 5), 1),
    ("oja", (200, 2), 0.005),
    ("lp", (1000, 5), 0.02),
    ("peeling", (300, 2), 0.1),
    ("likelihood", (1000, 5), 0.1),
]
#: In three dimensions, ddalpha's two depths of simplices take many seconds.
SMALL = [(name, (100, 2), 1.0) for name in CALLS]
SMALL += [(name, (200, 3), 1.0) for name in CALLS if name not in ("simplicial", "oja")]

SCRIPT = """
suppressMessages(library(ddalpha))
X <- matrix(readBin("points", "double", {n} * {size}), {n}, byrow=TRUE)
Z <- X[1:{scored}, , drop=FALSE]
times <- c()
while (sum(times) < 0.5) {{
  start <- as.numeric(Sys.time())
  depths <- {call}
  times <- c(times, as.numeric(Sys.time()) - start)
}}
writeBin(c(min(times), as.vector(depths)), "result")
"""


def ddalpha(call: str, values: np.ndarray, scored: int) -> tuple[float, np.ndarray]:
    """The best time of the call on the first ``scored`` points, taken within R, and its result."""
    n, size = values.shape
    with tempfile.TemporaryDirectory() as folder:
        values.tofile(Path(folder, "points"))
        Path(folder, "time.R").write_text(SCRIPT.format(n=n, size=size, scored=scored, call=call))
        subprocess.run(["Rscript", "time.R"], cwd=folder, check=True, capture_output=True)
        result = np.fromfile(Path(folder, "result"))
    return result[0], result[1:]


def main(large: bool = False, everything: bool = False) -> None:
    if not shutil.which("Rscript"):
        return print("These tables need R with ddalpha.")
    header(
        "depth",
        "many points" if large else "points",
        "ddalpha ms",
        "xdepth ms",
        "speed-up",
        "on one thread",
        "largest difference",
    )
    for name, (n, size), share in CASES if large else SMALL + CASES:
        options, call = CALLS[name]
        n *= 10 if large else 1
        values = np.random.default_rng(0).normal(size=(n, size))
        data = xr.DataArray(values, dims=("point", "k"))
        scored = round(n * share) if large and not everything else n
        theirs, expected = ddalpha(call, values, scored)
        theirs *= n / scored
        depth = partial(getattr(data.depth, name), "k", **options)
        difference = np.abs(depth().values[:scored] - expected).max()
        ours = best(depth, 0.2, warm=False)
        with dask.config.set({"xdepth.threads": 1}):
            single = best(depth, 0.2, warm=False)
        peer = f"{1e3 * theirs:,.{0 if theirs > 0.01 else 2}f}" + " (scaled)" * (scored < n)
        cells = 1e3 * ours, theirs / ours, theirs / single, f"{difference:.0e}"
        row(name, f"{n:,} × {size}", peer, *cells)


if __name__ == "__main__":
    main("large" in sys.argv, "all" in sys.argv)
