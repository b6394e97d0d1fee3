"""The weighted depth against a compiled form of Vencálek's loop, and joint depths against ddalpha.

python -m benchmarks.joint
"""

import shutil
import subprocess
import tempfile
from functools import partial
from pathlib import Path

import dask
import numba
import numpy as np
import xarray as xr

import xdepth
from xdepth.depths.clouds._kernels.planar_band import axes

from .timing import best, header, row


@numba.njit
def his_loop(x: np.ndarray, y: np.ndarray, directions: np.ndarray, h: float) -> np.ndarray:
    """Section 2.6: turn the sample to each direction, then count both half-bands of every point."""
    depth = np.ones(len(x))
    for cos, sin in directions:
        along, across = cos * x + sin * y, cos * y - sin * x
        for i in range(len(x)):
            ahead = behind = 0
            for j in range(len(x)):
                inside = abs(across[j] - across[i]) < h
                ahead += inside & (along[j] >= along[i])
                behind += inside & (along[j] <= along[i])
            depth[i] = min(depth[i], min(ahead, behind) / max(ahead, behind))
    return depth


def weighted() -> None:
    header("band, 500 directions", "his loop, ms", "one thread, ms", "ratio", "all, ms", "ratio")
    for n in 250, 2500, 25_000:
        cloud = xdepth.datasets.point_cloud("exponential", n)
        x, y = np.ascontiguousarray(cloud.values.T)
        ours = partial(cloud.depth.weighted_halfspace, "axis", width=0.5)
        share = 50 if n > 2500 else 1  # Its time is proportional to the directions.
        loop = partial(his_loop, x, y, axes(500)[::share].copy(), 0.5)
        if share == 1:
            np.testing.assert_allclose(ours(), loop(), atol=1e-12)
        theirs = share * best(loop, warm=False)
        with dask.config.set({"xdepth.threads": 1}):
            single = best(ours, 0.5)
        both = best(ours, 0.5)
        row(f"{n:,} points", 1e3 * theirs, 1e3 * single, theirs / single, 1e3 * both, theirs / both)

    header("other calls", "ms")
    rng = np.random.default_rng(0)
    for kernel, size in ("cone", 2), ("ridge", 2), ("normal", 2), ("band", 5):
        cloud = xr.DataArray(rng.normal(size=(1000, size)), dims=("point", "axis"))
        call = partial(cloud.depth.weighted_halfspace, "axis", kernel=kernel)
        row(f"{kernel}, 1,000 × {size}", 1e3 * best(call, 0.3))
    for n in 100, 2500, 25_000:
        call = partial(xdepth.datasets.point_cloud("fan", n).depth.bagplot, "axis")
        row(f"bagplot, {n:,} points", 1e3 * best(call, 0.3))


def ddalpha(values: np.ndarray, call: str) -> float:
    """The seconds that R takes for the call on curves X, without its start or the reading."""
    n, points, _ = values.shape
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / "values"
        values.ravel(order="F").tofile(file)
        script = f"""suppressMessages(library(ddalpha)); d <- {points}
            v <- array(readBin("{file.as_posix()}", "double", {values.size}), c({n}, d, 2))
            X <- lapply(1:{n}, function(i) list(args = 1:d, vals = v[i, , ]))
            cat(system.time({call})[["elapsed"]])"""
        done = subprocess.run(["Rscript", "-e", script], capture_output=True, text=True, check=True)
    return float(done.stdout)


def curves() -> None:
    header("bivariate curves", "ddalpha, ms", "xdepth, ms", "ratio")
    rng, joint = np.random.default_rng(0), {"dim": "t", "component": "c"}
    fd2, band = "depthf.fd2(X, X, d = d)", "depthf.simplicialBand(X, X, modified = {}, d = d)"

    def both_marginals(data: xr.DataArray) -> None:  # As depthf.fd2 gives both.
        for marginal in "halfspace", "simplicial":
            data.depth.integrated(**joint, marginal=marginal)

    plain = partial(xdepth.simplicial_band, **joint)
    for name, n, points, ours, theirs in [
        ("integrated, halfspace and simplicial", 50, 365, both_marginals, fd2),
        ("integrated, halfspace and simplicial", 365, 24, both_marginals, fd2),
        ("simplicial_band", 50, 100, plain, band.format("FALSE")),
        ("simplicial_band", 120, 24, plain, band.format("FALSE")),
        ("simplicial_band, modified", 50, 100, partial(plain, modified=True), band.format("TRUE")),
    ]:
        values = rng.normal(size=(n, 1, 2)) + 0.05 * rng.normal(size=(n, points, 2)).cumsum(axis=1)
        time = best(partial(ours, xr.DataArray(values, dims=("curve", "t", "c"))), 0.3)
        peer = ddalpha(values, theirs)
        row(f"{name}, {n} × {points}", 1e3 * peer, 1e3 * time, peer / time)


def main() -> None:
    weighted()
    if shutil.which("Rscript"):
        curves()


if __name__ == "__main__":
    main()
