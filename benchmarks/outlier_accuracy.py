"""True and false positives of ``outliers``, in percent, on simulated samples.

python -m benchmarks.outlier_accuracy [--seeds 50] [--first 0] [table ...]
"""

import argparse
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import xarray as xr

import xdepth
from xdepth.datasets.contaminated import MODELS, NOISES

from .timing import header, row

Change = Callable[[xr.DataArray], xr.DataArray]


def samples(seeds: range, model: str, **options: Any) -> xr.DataArray:
    """One sample per seed, along "seed". Each model has its own random numbers."""
    draws = [
        xdepth.datasets.outlier_model(
            model, rng=np.random.default_rng([seed, MODELS.index(model)]), **options
        )
        for seed in seeds
    ]
    dims = ("seed", "curve", "t")
    affected = np.stack([draw.affected.values for draw in draws])
    return xr.DataArray(np.stack(draws), {"affected": (dims, affected)}, dims)


def gaps(da: xr.DataArray, stretches: int = 3) -> xr.DataArray:
    """Lose 30% of each curve, in intervals."""
    return xdepth.datasets.observe(da, share=0.7, intervals=stretches, rng=1)


def fragments(da: xr.DataArray) -> xr.DataArray:
    """Cut every third curve down to one stretch of 1% to 30%."""
    rng = np.random.default_rng(1)
    length = rng.uniform(0.01, 0.3, (*da.shape[:2], 1))
    start, t = rng.random(length.shape) * (1 - length), np.linspace(0, 1, da.sizes["t"])
    whole = np.arange(da.sizes["curve"])[:, None] % 3 > 0
    return da.where(whole | ((start <= t) & (t <= start + length)))


def rates(
    seeds: range, model: str, change: Change | None = None, baseline: int = 0, **options: Any
) -> str:
    """True / false positives. An outlier counts if at least half of its anomaly is observed."""
    da = samples(seeds, model, **options)
    da = change(da) if change else da
    reference = None
    if baseline:
        others = range(seeds.start + 10**6, seeds.stop + 10**6)
        reference = samples(others, model, **options | {"n": baseline, "rate": 0})
    found = da.depth.outliers("t", sample="curve", reference=reference).outlier.values
    affected = da.affected.values
    odd = affected.any(axis=-1)
    visible = odd & (2 * (affected & da.notnull().values).sum(axis=-1) >= affected.sum(axis=-1))
    false = f"{100 * found[~odd].mean():.2f}"
    return f"{100 * found[visible].mean():.1f} / {false}" if visible.any() else false


def models(seeds: range) -> None:
    """Every model: 200 curves of 100 points with 10% outliers."""
    header("Model", "Complete", "30% missing", "No outliers")
    for number, model in enumerate(MODELS, 1):
        cell = partial(rates, seeds, model)
        row(f"{number} {model}", cell(), cell(gaps), cell(rate=0))


def harder(seeds: range) -> None:
    """Small, crowded, rounded and broken samples, and a small clean reference."""
    settings: dict[str, dict[str, Any]] = {
        "15 curves": {"n": 15},
        "50 curves": {"n": 50},
        "20% outliers": {"rate": 0.2},
        "Rounded to 0.5": {"change": lambda da: (2 * da).round() / 2},
        "Fragments": {"change": fragments},
        "Reference of 30": {"baseline": 30, "n": 50},
    }
    header("Model", *settings)
    for number, model in enumerate(MODELS, 1):
        row(f"{number} {model}", *[rates(seeds, model, **options) for options in settings.values()])


def noises(seeds: range) -> None:
    """Clean curves that are not Gaussian: false alarms without outliers, then three faults."""
    faults = ("shift", "spike", "wave")
    header("Noise", "15 curves", "50 curves", "200 curves", "Fragments", *faults)
    for noise in NOISES:
        clean = partial(rates, seeds, "shift", noise=noise, rate=0)
        found = [rates(seeds, model, noise=noise) for model in faults]
        row(noise, clean(n=15), clean(n=50), clean(), clean(fragments), *found)


def main() -> None:
    tables = {table.__name__: table for table in (models, harder, noises)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", help=f"any of {', '.join(tables)}; default: all")
    parser.add_argument("--seeds", type=int, default=50)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    args = parser.parse_args()
    for name in args.tables or tables:
        tables[name](range(args.first, args.first + args.seeds))


if __name__ == "__main__":
    main()
