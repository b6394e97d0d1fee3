"""Which curves of a heavy-tailed sample are the most extreme? Schücker's Figure 5.8.

Each column is one Brown-Resnick sample. Below it are the five least deep curves by three random
projection depths. The plain minimum gives dozens of curves the same depth, so its five are
arbitrary; the extreme-value correction tells them apart.

    python examples/extreme_tails.py --out figures
"""

import argparse
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
import numpy as np

import xdepth

DEPTHS: dict[str, dict[str, Any]] = {
    "mean": {"reduce": "mean"},
    "minimum": {"reduce": "min"},
    "corrected minimum": {"reduce": "min", "tail": "auto"},
}


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--process", choices=["brown_resnick", "extremal_t"], default="brown_resnick"
    )
    parser.add_argument("--curves", type=int, default=1000)
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--out", type=Path, help="save the figure in this folder")
    args = parser.parse_args(argv)

    figure, axes = plt.subplots(
        4, args.runs, figsize=(3 * args.runs, 8.5), sharex=True, sharey="col", squeeze=False,
        layout="constrained",
    )  # fmt: skip
    tied: dict[str, list[int]] = {name: [] for name in DEPTHS}
    found: dict[str, list[int]] = {name: [] for name in DEPTHS}
    for run, (top, *panels) in enumerate(axes.T):
        da = getattr(xdepth.datasets, args.process)(args.curves, rng=run)
        largest = np.argsort(-(da**2).mean("t").values)[:5]
        colours = {curve: f"C{i}" for i, curve in enumerate(largest)}
        top.plot(da.t, da.T, color="0.6", lw=0.5)
        top.set_title(f"sample {run + 1}")
        for curve, colour in colours.items():
            top.plot(da.t, da[curve], color=colour, lw=1)
        for ax, (name, options) in zip(panels, DEPTHS.items(), strict=True):
            depth = da.depth.random_projection("t", **options).values
            five = np.argsort(depth, kind="stable")[:5]
            tied[name].append(int((depth == depth.min()).sum()))
            found[name].append(int(np.isin(five, largest).sum()))
            for curve in five:
                ax.plot(da.t, da[curve], color=colours.get(curve, "0.3"), lw=1)
    for ax, name in zip(axes[:, 0], ["all curves", *DEPTHS], strict=True):
        ax.set_ylabel(name)
    figure.supxlabel("t")
    figure.suptitle("The five least deep curves; the five largest in L² norm are coloured")

    print(
        "\n| Depth | Curves tied at the least depth | Of the five largest, found |\n|---|---|---|"
    )
    for name in DEPTHS:
        print(f"| {name} |", *(f"{str(counts[name])[1:-1]} |" for counts in (tied, found)))
    if args.out is None:
        plt.show()
    else:
        args.out.mkdir(parents=True, exist_ok=True)
        figure.savefig(args.out / "extreme_tails.png", dpi=110)
    plt.close(figure)


if __name__ == "__main__":
    main()
