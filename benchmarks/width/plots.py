"""Every plot, from its input to a PNG."""

import io
from collections.abc import Callable
from functools import partial
from typing import Any

import matplotlib.pyplot as plt
import xarray as xr

import xdepth
from benchmarks.timing import header, row

from .estimators import classes
from .inputs import make, public, seconds

OF_ICS = "scree", "eigendensities", "ics_scores", "ics_distances"


def drawing(name: str, n: int) -> Callable[[], Any]:
    plot = getattr(xdepth.plot, name)
    da, labels = classes(n)
    group = da.curve.copy(data=labels)
    if name in OF_ICS or name == "densities":
        densities = make("densities", 1, n)[0].rename(t="value")
        return partial(plot, densities.depth.ics_outliers("value") if name in OF_ICS else densities)
    if name == "domain_selection":
        return partial(plot, xdepth.classify.select_domain(da, "t", group=group))
    if name in ("bagplot", "contours"):
        return partial(plot, make("cloud", 1, n)[0], "t")
    if name in ("control_chart", "envelope_test"):
        new = da[0] if name == "envelope_test" else da[:100]
        return partial(plot, new, "t", reference=da)
    return partial(plot, da, "t", **({"group": group} if name == "dd" else {}))


def save(draw: Callable[[], Any]) -> None:
    draw()
    plt.gcf().savefig(io.BytesIO(), format="png")
    plt.close("all")


def main(names: list[str]) -> None:
    plt.switch_backend("Agg")
    header("Plot", "300 curves, ms", "3,000", "30,000")
    for name in names or public(xr.DataArray.depth.plot):
        times = [seconds(partial(save, drawing(name, n))) for n in (300, 3000, 30_000)]
        row(f"`{name}`", *(1e3 * time for time in times))
