"""The time of ``outliers`` beside that of ``mbd``, which only ranks.

python -m benchmarks.outliers
"""

from functools import partial

import numpy as np
import xarray as xr

import xdepth  # noqa: F401

from .timing import best, header, row

CASES = {
    "200 × 100": ((200, 100), ("curve", "t")),
    "1,000 × 365": ((1000, 365), ("curve", "t")),
    "100,000 × 365": ((100_000, 365), ("curve", "t")),
    "500,000 × 24": ((500_000, 24), ("curve", "t")),
    "500 stations × 40 × 365": ((500, 40, 365), ("station", "curve", "t")),
    "100 maps of 180 × 360": ((100, 180, 360), ("curve", "y", "t")),
}


def main() -> None:
    rng = np.random.default_rng(0)
    header("Curves", "outliers, ms", "mbd, ms", "Ratio")
    for name, (shape, dims) in CASES.items():
        da = xr.DataArray(rng.standard_normal(shape), dims=dims)
        grid = [dim for dim in dims if dim in ("y", "t")]
        ours, rank = (
            best(partial(method, grid, sample="curve"), 0.5)
            for method in (da.depth.outliers, da.depth.mbd)
        )
        row(name, 1000 * ours, 1000 * rank, ours / rank)


if __name__ == "__main__":
    main()
