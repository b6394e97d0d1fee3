"""The time of ``outliers`` beside that of scikit-learn's isolation forest.

python -m benchmarks.outliers
"""

from functools import partial

import numpy as np
import xarray as xr
from sklearn.ensemble import IsolationForest

import xdepth  # noqa: F401

from .timing import best, header, row

CASES = {
    "200 × 100": ((200, 100), ("curve", "t")),
    "1,000 × 365": ((1000, 365), ("curve", "t")),
    "20,000 × 365": ((20_000, 365), ("curve", "t")),
    "500,000 × 24": ((500_000, 24), ("curve", "t")),
    "500 stations × 40 × 365": ((500, 40, 365), ("station", "curve", "t")),
    "100 maps of 180 × 360": ((100, 180, 360), ("curve", "y", "t")),
}


def forest(values: np.ndarray) -> np.ndarray:
    return IsolationForest(random_state=0).fit(values).score_samples(values)


def main() -> None:
    rng = np.random.default_rng(0)
    header("Curves", "outliers, ms", "Isolation forest, ms")
    for name, (shape, dims) in CASES.items():
        da = xr.DataArray(rng.standard_normal(shape), dims=dims)
        grid = [dim for dim in dims if dim in ("y", "t")]
        ours = best(partial(da.depth.outliers, grid, sample="curve"), 0.5)
        row(name, 1000 * ours, 1000 * best(partial(forest, da.values), 0.5) if da.ndim == 2 else "")

    years = {"year": np.arange(1981, 2021)}
    da = xr.DataArray(rng.standard_normal((500, 40, 365)), years, ("station", "year", "t"))
    dated = best(partial(da.depth.outliers, "t", sample="year"), 0.5)
    row("500 stations × 40 dated years × 365", 1000 * dated, "")

    days = {"day": xr.date_range("1960", periods=20_000)}
    da = xr.DataArray(rng.standard_normal((20_000, 365)), days, ("day", "t"))
    row("20,000 dated days × 365", 1000 * best(partial(da.depth.outliers, "t"), 0.5), "")


if __name__ == "__main__":
    main()
