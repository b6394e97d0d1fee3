"""How often each test rejects at 5%, on simulated curves and points.

    python -m benchmarks.level_and_power [--trials 1000] [rank] [envelope] [chart] [fair] [bag]

Curves have 40 points, and are Gaussian with variance 1 and correlation exp(-|s - t| / 0.2) on
[0, 1]. A gap is one interval in each curve, at a random place, unrelated to the values.
"""

import argparse
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import xarray as xr
from scipy.signal import lfilter

import xdepth

from .timing import header, row

T = np.linspace(0, 1, 40)
ROOT = np.linalg.cholesky(np.exp(-np.abs(T[:, None] - T) / 0.2))

#: The share missing from each curve of the first group, and of the second.
GAPS = {"none": (0, 0), "30%, 30%": (0.3, 0.3), "0, 60%": (0, 0.6), "60%, 0": (0.6, 0)}


def draw(rng: np.random.Generator, trials: int, n: int, gap: float = 0) -> xr.DataArray:
    values = rng.standard_normal((trials, n, len(T))) @ ROOT.T
    start = rng.integers(len(T), size=(trials, n, 1))
    values[(np.arange(len(T)) - start) % len(T) < gap * len(T)] = np.nan
    return xr.DataArray(values, dims=("trial", "curve", "t"))


def points(rng: np.random.Generator, trials: int, n: int) -> xr.DataArray:
    return xr.DataArray(rng.standard_normal((trials, n, 2)), dims=("trial", "curve", "t"))


def percent(flags: xr.DataArray) -> str:
    return f"{100 * float(flags.mean()):.1f}"


def rejected(first: xr.DataArray, second: xr.DataArray, step: float = 0, **options: Any) -> str:
    data = xr.concat([first, second], "curve")
    data = (data / step).round() if step else data
    group = xr.DataArray(np.arange(data.sizes["curve"]) >= first.sizes["curve"], dims="curve")
    found = xdepth.rank_test(data, "t", group=group, sample="curve", permutations=199, **options)
    return percent(found["pvalue"] <= 0.05)


def rank(rng: np.random.Generator, trials: int) -> None:
    header(
        "rank_test", "gaps", "scale: level", "gaps not matched", "power, spread × 1.3",
        "location: level", "gaps not matched", "power, shift 0.4",
    )  # fmt: skip
    cases = [("25 and 25 curves", (25, 25), gaps, {}, {}) for gaps in list(GAPS)[:3]]
    cases += [("40 and 10 curves", (40, 10), gaps, {}, {}) for gaps in list(GAPS)[2:]]
    cases += [("25 and 25, rounded to 1", (25, 25), "none", {"step": 1}, {})]
    cases += [("25 and 25, extremal", (25, 25), "0, 60%", {}, {"method": "extremal"})]
    cases += [("50 and 50 points, halfspace", (50, 50), "none", {}, {"method": "halfspace"})]
    for name, sizes, gaps, shared, depth in cases:
        a, b = (
            points(rng, trials, n) if "points" in name else draw(rng, trials, n, gap)
            for n, gap in zip(sizes, GAPS[gaps], strict=True)
        )
        cells = []
        for options, changed in (depth, 1.3 * b), ({"test": "location"}, b + 0.4):
            run = partial(rejected, a, **shared, **options)
            cells += [run(b), "" if gaps == "none" else run(b, match_gaps=False), run(changed)]
        row(name, gaps, *cells)


def envelope(rng: np.random.Generator, trials: int) -> None:
    header("envelope_test", "gaps: members, curve", "level", "power, shift 1.5", "power, bump 3")
    bump = xr.DataArray(3 * np.exp(-(((T - 0.5) / 0.08) ** 2)), dims="t")
    cases = [(99, gaps, 0) for gaps in GAPS] + [(19, "none", 0), (99, "none", 1)]
    for n, gaps, rounded in cases:
        ensemble, curve = draw(rng, trials, n, GAPS[gaps][0]), draw(rng, trials, 1, GAPS[gaps][1])
        new = xr.concat([curve, curve + 1.5, curve + bump], "curve")
        if rounded:
            ensemble, new = ensemble.round(), new.round()
        found = xdepth.envelope_test(new, "t", reference=ensemble, sample="curve")
        row(f"{n} members{', rounded to 1' * rounded}", gaps, *map(percent, found["reject"].T))


def chart(rng: np.random.Generator, trials: int) -> None:
    header(
        "control_chart", "gaps: baseline, new", "r: level", "power", "Q: level", "power",
        "S at step 20: level", "power",
    )  # fmt: skip
    trials = max(trials // 5, 1)
    cases = [("99 curves", 99, gaps, "mbd") for gaps in GAPS]
    cases += [("39 curves", 39, "none", "mbd"), ("99 points, halfspace", 99, "none", "halfspace")]
    for name, n, gaps, method in cases:
        if "points" in name:
            baseline, new = points(rng, trials, n), points(rng, trials, 20)
        else:  # The new curves of a trial share their gap, as after an instrument's failure.
            baseline = draw(rng, trials, n, GAPS[gaps][0])
            new = draw(rng, trials, 20) + 0 * draw(rng, trials, 1, GAPS[gaps][1])[:, 0]
        cells = []
        for kind in "rQS":
            for data in new, 1.3 * new:
                options = {"chart": kind, "method": method, "sample": "curve"}
                signal = xdepth.control_chart(data, "t", reference=baseline, **options)["signal"]
                cells.append(percent(signal[:, -1] if kind == "S" else signal))
        row(name, gaps, *cells)


def fair(rng: np.random.Generator, trials: int) -> None:
    header(
        "60 and 60 curves", "scale: level", "power", "location: level", "power", "Q: level",
        "power", "S at step 60: level", "power",
    )  # fmt: skip
    dates = {"curve": xr.date_range("2000", periods=120)}
    cases = {"independent": draw(rng, trials, 120)}
    cases["independent, dated"] = cases["independent"].assign_coords(dates)
    for phi in 0.4, 0.7:
        values = lfilter([np.sqrt(1 - phi**2)], [1, -phi], draw(rng, trials, 150), axis=1)[:, 30:]
        cases[f"lag-one correlation {phi}"] = cases["independent, dated"].copy(data=values)
    cases["the same without dates"] = cases["lag-one correlation 0.7"].drop_vars("curve")
    cases |= dict.fromkeys(["tenths, whole numbers", "whole numbers, tenths"], cases["independent"])
    cases["tenths: float32, float64"] = cases["independent"]
    stored: dict[str, Any] = {
        "tenths, whole numbers": (lambda x: x.round(1), lambda x: x.round()),
        "whole numbers, tenths": (lambda x: x.round(), lambda x: x.round(1)),
        "tenths: float32, float64": (lambda x: x.round(1).astype("f4"), lambda x: x.round(1)),
    }
    for name, data in cases.items():
        first, second = stored.get(name, (lambda x: x,) * 2)
        a, b = first(data[:, :60]), data[:, 60:]
        cells = []
        for test, changed in ("scale", 1.15 * b), ("location", b + 0.25):
            cells += [rejected(a, second(each), test=test) for each in (b, changed)]
        for kind in "QS":
            for new in b, 1.15 * b:
                options: dict[str, Any] = {"reference": a, "chart": kind, "sample": "curve"}
                signal = xdepth.control_chart(second(new), "t", **options)["signal"]
                cells.append(percent(signal[:, -1] if kind == "S" else signal))
        row(name, *cells)


def bag(rng: np.random.Generator, trials: int) -> None:
    sizes = 10, 20, 50, 200, 1000
    header("Normal points", *(f"{n:,}" for n in sizes))
    clouds = (points(rng, max(10 * trials // n, 1), n) for n in sizes)
    found = (xdepth.bagplot(cloud, "t", sample="curve") for cloud in clouds)
    row("Flagged, %", *(percent(each["outlier"]) for each in found))


def main(arguments: Sequence[str] | None = None) -> None:
    parts = {"rank": rank, "envelope": envelope, "chart": chart, "fair": fair, "bag": bag}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts), help=" ".join(parts))
    parser.add_argument("--trials", type=int, default=1000)
    options = parser.parse_args(arguments)
    for name in options.parts:
        parts[name](np.random.default_rng(0), options.trials)


if __name__ == "__main__":
    main()
