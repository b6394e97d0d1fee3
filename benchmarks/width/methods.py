"""Every method through each interface, and as a multiple of ``mbd``'s time."""

import inspect
from typing import Any

import xarray as xr

import xdepth
from benchmarks.timing import header, row

from .inputs import FEW, bound, kind_of, make, public, seconds


def measure(name: str) -> None:
    kind, n = kind_of(name), FEW.get(name, 300)
    small, large, many = make(kind, 1, n), make(kind, 1, 10 * n), make(kind, 100, min(n, 30))

    def versus(*given: Any) -> str:
        return f"{seconds(bound(name, *given)) / plain(*given):.1f}"

    def plain(*given: Any) -> float:
        return seconds(bound("mbd", *([given[0].depth.unfold()] if kind == "folded" else given)))

    short, long = seconds(bound(name, small)), seconds(bound(name, large))
    try:
        mapped: float | str = 1e3 * seconds(bound(name, small, way="Dataset"))
    except TypeError:  # The method takes one variable.
        mapped = "–"
    keywords, weighted = inspect.signature(getattr(xdepth, name)).parameters, "–"
    if "sample_weights" in keywords:
        weighted = f"{seconds(bound(name, large, sample_weights=1.0 + large.curve % 7)) / long:.1f}"
    row(
        f"`{name}`",
        kind,
        1e3 * short,
        mapped,
        1e3 * long,
        1e3 * seconds(bound(name, large.chunk(curve=2 * n))),
        f"{long / plain(large):.1f}",
        versus(many),
        versus(small, make(kind, 1, n, seed=1)) if "reference" in keywords else "–",
        weighted,
    )


def main(names: list[str]) -> None:
    header(
        "Method", "Input", "small ms", "in a Dataset", "large ms", "chunked",
        "large × mbd", "many × mbd", "reference × mbd", "weighted × large",
    )  # fmt: skip
    for name in names or public(xr.DataArray.depth):
        measure(name)
