"""How many curves the published detectors flag: ``python -m benchmarks.flagged [file]``.

The file holds daily ``tasmax`` by ``station`` and ``time``.
"""

import sys
from functools import partial

import numpy as np
import xarray as xr

import xdepth
from benchmarks.timing import DATA, header, row

DEFAULT = DATA / "australia_daily.nc"
CALLS = [
    (xdepth.boxplot, {"factor": 1.5, "min_central": 1}),
    (xdepth.boxplot, {"factor": 1.5}),
    (xdepth.boxplot, {}),
    (xdepth.boxplot, {"factor": "adjusted"}),
    (xdepth.tvd_outliers, {"factor": 1.5}),
    *(
        (detector, options)
        for detector in (
            xdepth.tvd_outliers,
            xdepth.outliergram,
            xdepth.magnitude_shape,
            xdepth.muod,
        )
        for options in ({"widen": False}, {})
    ),
]


def main() -> None:
    years = xr.load_dataset((sys.argv[1:] or [DEFAULT])[0]).tasmax.depth.fold("time")
    seen = years.depth.coverage("day")
    groups = [seen >= 0.5, (seen > 0) & (seen < 0.5)]
    rng, dims = np.random.default_rng(0), ("case", "year", "day")
    noise = xr.DataArray(rng.normal(size=(100, 10, 100)), dims=dims)
    walks = xr.DataArray(rng.normal(size=(20, 100, 100)).cumsum(axis=2), dims=dims)
    skewed = xr.DataArray(rng.lognormal(0, 0.5, (50, 30, 100)), dims=dims)
    header(
        "Call",
        f"{int(groups[0].sum())} years at least half observed",
        f"{int(groups[1].sum())} fragments",
        "White noise, 10 × 100",
        "Random walks, 100 × 100",
        "Lognormal noise, 30 × 100",
    )
    for detector, options in CALLS:
        flag = partial(detector, dim="day", sample="year", **options)
        real = flag(years).outlier
        shares = [real.where(group).mean() for group in groups]
        shares += [flag(clean).outlier.mean() for clean in (noise, walks, skewed)]
        words = ", ".join(f"{key}={value!r}" for key, value in options.items())
        row(f"`{detector.__name__}({words})`", *(f"{float(share):.1%}" for share in shares))


if __name__ == "__main__":
    main()
