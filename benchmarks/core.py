"""``da.depth.mbd`` beside its peers: ``python -m benchmarks.core [--quick] [word in a case]``.

Times are warm, in nanoseconds per value. ``--quick`` leaves out fdars and scikit-fda.
"""

import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import xarray as xr
from fdars.depth import modified_band_1d
from skfda import FDataGrid
from skfda.exploratory.depth import ModifiedBandDepth
from statsmodels.graphics.functional import banddepth

import xdepth  # noqa: F401
from benchmarks.timing import best, header, peak_mib, row

SHAPES = [(20, 200_000), (50, 20_000), (1000, 1000), (19_500, 365), (200_000, 24)]
VARIANTS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "noise": lambda x: x,
    "20% NaN": lambda x: np.where(np.random.default_rng(1).random(x.shape) < 0.2, np.nan, x),
    "rounded": lambda x: (4 * x).round(1),
    "5 values": lambda x: x.round().clip(-2, 2),
    "skewed": lambda x: np.exp(5 * x),
    "float32": lambda x: x.astype("f4"),
    "Fortran order": np.asfortranarray,
    "reference": lambda x: x,
}
FIRST_RESULT = """
import time, numba, numpy, xarray
da = xarray.DataArray(numpy.random.rand(100, 201), dims=("curve", "t"))
start = time.perf_counter()
import xdepth
da.depth.mbd("t")
print(time.perf_counter() - start)
"""


def cells_last(x: np.ndarray) -> np.ndarray:
    return x.transpose(1, 2, 0).copy().transpose(2, 0, 1)


def cases() -> Iterator[tuple[str, Callable[[np.ndarray], np.ndarray], tuple[int, ...]]]:
    yield "100 × 201, noise", VARIANTS["noise"], (1, 100, 201)
    for n, points in SHAPES:
        for name, variant in VARIANTS.items():
            yield f"{n:,} × {points:,}, {name}", variant, (1, n, points)
    yield "500 cells × 30 × 365", VARIANTS["noise"], (500, 30, 365)
    yield "the same, cells last in memory", cells_last, (500, 30, 365)


def compare(name: str, x: np.ndarray, quick: bool) -> None:
    other = np.random.default_rng(2).normal(size=x.shape) if "reference" in name else x
    da = xr.DataArray(x, {"t": np.arange(x.shape[2])}, ("cell", "curve", "t"))
    da = da.squeeze("cell") if len(x) == 1 else da
    reference = None if other is x else da.copy(data=other[0])
    pairs = list(zip(x, other, strict=True))
    grids = [] if quick else [(FDataGrid(a), FDataGrid(b)) for a, b in pairs]
    doubles = [(np.asarray(a, float), np.asarray(b, float)) for a, b in pairs]

    def ours() -> Any:
        return da.depth.mbd("t", sample="curve", reference=reference)

    peers = {
        "statsmodels": lambda: [banddepth(a) for a in x],
        "fdars": lambda: [modified_band_1d(a, b) for a, b in doubles],
        "scikit-fda": lambda: [ModifiedBandDepth().fit(b).transform(a) for a, b in grids],
    }
    skipped = {"statsmodels"} if reference is not None else set()
    if quick:
        skipped |= {"fdars", "scikit-fda"}
    if "noise" not in name:  # Where they are far behind statsmodels, these two take seconds.
        skipped |= {"scikit-fda", *["fdars"] * (x.shape[1] > 5000 and reference is None)}
    if "NaN" in name:  # It panics.
        skipped.add("fdars")
    scale = 1e9 / x.size
    own = best(ours, 0.2) * scale
    times = {
        k: best(call, 0.2, warm=False) * scale for k, call in peers.items() if k not in skipped
    }
    columns = np.ascontiguousarray(x.swapaxes(1, 2))
    row(
        name,
        own,
        *(times.get(peer, "–") for peer in peers),
        min(times.values()) / own if times else "–",
        best(lambda: np.sort(columns), 0.05, warm=False) * scale,
        f"{peak_mib(ours):.0f} of {x.nbytes / 2**20:.0f}",
    )


def weighted() -> None:
    header(
        "Curves × points", "`sample_weights=`", "× unweighted", "With a reference", "× unweighted"
    )
    for n, points in SHAPES:
        rng, cells = np.random.default_rng(0), []
        da = xr.DataArray(rng.normal(size=(n, points)), {"t": np.arange(points)}, ("curve", "t"))
        for reference in None, da.copy(data=rng.normal(size=da.shape)):
            plain, heavy = (
                best(partial(da.depth.mbd, "t", reference=reference, sample_weights=weights), 0.2)
                for weights in (None, rng.random(n))
            )
            cells += [1e9 * heavy / da.size, heavy / plain]
        row(f"{n:,} × {points:,}", *cells)


def first_result() -> None:
    header("First result", "seconds")
    with tempfile.TemporaryDirectory() as cache:
        for name in "new install", "later process":
            # pip stores bytecode on installation, which a checkout must be allowed to do too.
            env = os.environ | {"NUMBA_CACHE_DIR": cache, "PYTHONDONTWRITEBYTECODE": ""}
            row(name, float(subprocess.check_output([sys.executable, "-c", FIRST_RESULT], env=env)))


def main() -> None:
    words = [word for word in sys.argv[1:] if word != "--quick"]
    header(
        "Curves × points", "xdepth", "statsmodels", "fdars", "scikit-fda",
        "× fastest", "np.sort", "Extra MiB",
    )  # fmt: skip
    for name, variant, shape in cases():
        if all(word in name for word in words):
            compare(
                name, variant(np.random.default_rng(0).normal(size=shape)), "--quick" in sys.argv
            )
    if not words:
        weighted()
        first_result()


if __name__ == "__main__":
    main()
