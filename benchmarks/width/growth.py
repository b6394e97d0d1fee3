"""Time and memory at ten times the size, from a size at which fixed costs are small."""

from collections.abc import Callable
from typing import Any

import xarray as xr

from benchmarks.timing import best, header, peak_mib, row

from .inputs import FEW, POINTS, bound, kind_of, make, public, seconds

#: The size doubles until a call takes this long, or its input has this many values.
LONG, VALUES = 0.004, 300_000


def grow(call: Callable[[int], Callable[[], Any]], size: int, values: int) -> list[str]:
    """The size to start from, and the factors on time and memory. Each unit has ``values``."""
    while (took := seconds(call(size))) < LONG and size * values < VALUES:
        size *= 2
    time = best(call(10 * size), 0.1, warm=False) / took
    memory = peak_mib(call(10 * size)) / peak_mib(call(size))
    return [f"{size:,}", f"{time:.0f} / {memory:.0f}"]


def measure(name: str) -> None:
    kind, few = kind_of(name), min(FEW.get(name, 30), 30)
    points = make("series" if kind == "folded" else kind, 1, few).sizes["t"]
    cells = grow(lambda n: bound(name, make(kind, 1, n)), few, points)
    if kind in ("cloud", "densities"):
        cells += ["–", "–"]
    else:
        cells += grow(lambda t: bound(name, make(kind, 1, few, t)), POINTS.get(kind, 96), few)
    row(f"`{name}`", *cells)


def main(names: list[str]) -> None:
    header("Method", "From curves", "time / memory", "From points", "time / memory")
    for name in names or public(xr.DataArray.depth):
        measure(name)
