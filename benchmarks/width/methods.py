"""Every method through each interface, and as a multiple of ``mbd``'s time."""

import inspect
from typing import Any

import xarray as xr

import xdepth
from benchmarks.timing import header, row

from .inputs import FEW, bound, kind_of, make, public, seconds


def measure(name: str) -> None:
    kind, n = kind_of(name), FEW.get(name, 300)
    small, large, many = make(kind, 1, n), make(kind, 1, 10 * n), make(kind, 200, min(n, 30))

    def versus(*given: Any) -> str:
        return f"{seconds(bound(name, *given)) / seconds(bound('mbd', *given)):.1f}"

    short, long = seconds(bound(name, small)), seconds(bound(name, large))
    try:
        mapped: float | str = 1e3 * seconds(bound(name, small, way="Dataset"))
    except TypeError:  # The method takes one variable.
        mapped = "–"
    takes_reference = "reference" in inspect.signature(getattr(xdepth, name)).parameters
    row(
        f"`{name}`",
        kind,
        1e3 * short,
        1e3 * seconds(bound(name, small, way="function")),
        mapped,
        1e3 * long,
        1e3 * seconds(bound(name, large.chunk(curve=2 * n))),
        f"{long / seconds(bound('mbd', large)):.1f}",
        versus(many),
        versus(small, make(kind, 1, n, seed=1)) if takes_reference else "–",
    )


def main(names: list[str]) -> None:
    header(
        "Method", "Input", "small ms", "as a function", "in a Dataset", "large ms", "chunked",
        "large × mbd", "many × mbd", "reference × mbd",
    )  # fmt: skip
    for name in names or public(xr.DataArray.depth):
        measure(name)
