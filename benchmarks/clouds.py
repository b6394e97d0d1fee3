"""The depth of every point of a normal sample, side by side with the R package ddalpha.

Run ``python -m benchmarks.clouds`` for the basic sizes, and add ``large`` for ten times as many
points. There ddalpha scores a random part of the points against the whole sample where it would
take minutes, and its time is scaled up; ``all`` has it score every point.
"""

import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import dask
import numpy as np
import xarray as xr

import xdepth  # noqa: F401

from .timing import best, header, row

#: The depth, its options, the sample's shape, ddalpha's call, and its share of a large sample.
CASES = [
    ("halfspace", {}, (2000, 2), "depth.halfspace(Z, X, exact=TRUE)", 0.02),
    ("halfspace", {}, (300, 3), "depth.halfspace(Z, X, exact=TRUE)", 0.002),
    ("simplicial", {}, (2000, 2), "depth.simplicial(Z, X, exact=TRUE)", 0.02),
    ("zonoid", {}, (1000, 5), "depth.zonoid(Z, X)", 0.02),
    ("spatial", {}, (1000, 5), "depth.spatial(Z, X, mah.estimate='none')", 0.1),
    (
        "projection",
        {"directions": 1000},
        (1000, 5),
        "depth.projection(Z, X, num.directions=1000)",
        1,
    ),
]

SCRIPT = """
suppressMessages(library(ddalpha))
X <- matrix(readBin("points", "double", {n} * {size}), {n}, byrow=TRUE)
Z <- X[1:{scored}, , drop=FALSE]
times <- c()
while (sum(times) < 1) times <- c(times, system.time(depths <- {call}, gcFirst=FALSE)[[3]])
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
    header(
        "depth",
        "points",
        "ddalpha ms",
        "xdepth ms",
        "speed-up",
        "on one thread",
        "largest difference",
    )
    for name, options, (n, size), call, share in CASES:
        n *= 10 if large else 1
        values = np.random.default_rng(0).normal(size=(n, size))
        data = xr.DataArray(values, dims=("point", "k"))
        scored = round(n * share) if large and not everything else n
        theirs, expected = ddalpha(call, values, scored)
        theirs *= n / scored
        depth = partial(getattr(data.depth, name), "k", **options)
        difference = np.abs(depth().values[:scored] - expected).max()
        ours = best(depth, 0.5, warm=False)
        with dask.config.set({"xdepth.threads": 1}):
            single = best(depth, 0.5, warm=False)
        peer = f"{1e3 * theirs:,.0f}" + " (scaled)" * (scored < n)
        cells = 1e3 * ours, theirs / ours, theirs / single, f"{difference:.0e}"
        row(name, f"{n:,} × {size}", peer, *cells)


if __name__ == "__main__":
    main("large" in sys.argv, "all" in sys.argv)
