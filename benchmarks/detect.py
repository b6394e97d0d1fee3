"""The published detectors beside their peers: ``python -m benchmarks.detect [word in a case]``.

Times are warm, in milliseconds. The curves are random walks, complete because the peers need that.
"""

import io
import sys
from collections.abc import Callable
from functools import partial
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import xarray as xr
from skfda import FDataGrid
from skfda.exploratory.outliers import MSPlotOutlierDetector

import xdepth  # noqa: F401
from benchmarks.fdars_calls import FDARS
from benchmarks.timing import best, header, row


def ms_plot(x: np.ndarray) -> Any:
    return MSPlotOutlierDetector(random_state=0).fit_predict(FDataGrid(x))


SMALL, LARGE = [(100, 100), (1000, 365), (1000, 2000), (5000, 365)], [(20_000, 365)]
#: Each detector's peer and sizes. fdars' outliergram is quadratic in the curves.
PEERS: dict[str, tuple[str, Callable[[np.ndarray], Any], list[tuple[int, int]]]] = {
    "boxplot": ("fdars", FDARS["boxplot"], SMALL + LARGE),
    "outliergram": ("fdars", FDARS["outliergram"], [*SMALL[:2], (3000, 365)]),
    "tvd_outliers": ("fdars", FDARS["tvd_outliers"], SMALL + LARGE),
    "magnitude_shape": ("scikit-fda", ms_plot, SMALL + LARGE),
    "muod": ("fdars", FDARS["muod"], SMALL[1:] + LARGE),
}


def walks(n: int, points: int) -> xr.DataArray:
    values = np.random.default_rng(0).normal(size=(n, points)).cumsum(axis=1)
    return xr.DataArray(values, {"t": np.arange(points)}, ("curve", "t"))


def save(da: xr.DataArray, name: str) -> None:
    figure = getattr(da.depth.plot, name)("t").figure
    figure.savefig(io.BytesIO(), format="png")
    plt.close(figure)


def wanted(case: str) -> bool:
    return all(word in case for word in sys.argv[1:])


def main() -> None:
    header("Detector", "Curves × points", "xdepth", "Peer", "Its time", "× peer")
    for name, (package, peer, shapes) in PEERS.items():
        for n, points in shapes:
            size = f"{n:,} × {points:,}"
            if wanted(f"detector {name} {size}"):
                da = walks(n, points)
                own = best(partial(getattr(da.depth, name), "t"), 0.3)
                other = best(partial(peer, da.values), 0.3, warm=False)
                row(f"`{name}`", size, 1e3 * own, package, 1e3 * other, other / own)

    plt.switch_backend("Agg")
    header("Plot of 20,000 × 365, computed, drawn and saved", "Milliseconds")
    for name in "rainbow", "boxplot", "outliergram", "magnitude_shape":
        if wanted(f"drawing {name}"):
            row(f"`{name}`", 1e3 * best(partial(save, walks(20_000, 365), name), 0.1))


if __name__ == "__main__":
    main()
