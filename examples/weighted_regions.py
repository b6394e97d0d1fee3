"""Central regions of the weighted depth beside those of the halfspace depth, on simulated points.

Draws Vencálek's Figures 2.14 (a cross) and 2.18 (two crossing normals), and recomputes the areas
of his Tables 2.1 and 2.2.

    python examples/weighted_regions.py --out figures
"""

import argparse
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.figure import Figure

import xdepth

METHODS = {"halfspace": xdepth.halfspace, "band": partial(xdepth.weighted_halfspace, width=0.5)}

#: His areas of the regions with the deepest 25%, 50% and 75%.
PRINTED = {
    ("exponential", "halfspace"): (1.4, 3.4, 7.8),
    ("exponential", "band"): (1.0, 2.6, 5.7),
    ("fan", "halfspace"): (1.2, 3.6, 8.7),
    ("fan", "band"): (0.9, 2.6, 6.5),
}


def figure(n: int, resolution: int) -> Figure:
    """Both depths' regions, for the cross and for the mixture."""
    fig, panels = plt.subplots(2, 2, figsize=(10, 9), layout="constrained")
    for row, shape in zip(panels, ("cross", "mixture"), strict=True):
        cloud = xdepth.datasets.point_cloud(shape, n)
        for ax, (name, method) in zip(row, METHODS.items(), strict=True):
            cloud.depth.plot.contours("axis", method=method, resolution=resolution, ax=ax)
            ax.set(title=f"{shape}: {name} depth", aspect="equal")
    return fig


def areas(shape: str, name: str, n: int, resolution: int, samples: int) -> np.ndarray:
    """The areas (sample, region) of the three central regions."""
    found = []
    for seed in range(samples):
        cloud = xdepth.datasets.point_cloud(shape, n, rng=seed)
        drawn = cloud.depth.plot.contours("axis", method=METHODS[name], resolution=resolution)
        found.append(drawn.result["area"].values)
        plt.close(drawn.figure)
    return np.array(found)


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, help="save the figure here, and do not show it")
    parser.add_argument("--points", type=int, default=2500)
    parser.add_argument("--resolution", type=int, default=120, help="grid nodes along each axis")
    parser.add_argument("--samples", type=int, default=5, help="samples behind each area")
    options = parser.parse_args(arguments)

    print("Areas of the deepest 25%, 50% and 75%: mean ± deviation of one sample (printed)")
    print("\n| Distribution | Depth | 25% | 50% | 75% |\n|---|---|---|---|---|")
    for (shape, name), printed in PRINTED.items():
        found = areas(shape, name, options.points, options.resolution, options.samples)
        cells = zip(found.mean(axis=0), found.std(axis=0), printed, strict=True)
        print(f"| {shape} | {name} |", *(f"{a:.2f} ± {b:.2f} ({c}) |" for a, b, c in cells))

    fig = figure(options.points, options.resolution)
    if options.out is None:
        plt.show()
    else:
        options.out.mkdir(parents=True, exist_ok=True)
        fig.savefig(options.out / "weighted_regions.png", dpi=110)
    plt.close(fig)


if __name__ == "__main__":
    main()
