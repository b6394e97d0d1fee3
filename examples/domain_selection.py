"""Choose the domain and the mix of components for a DD classifier, on simulated fragments.

This is the workflow of Elías, Jiménez, Paganoni and Sangalli (2022), section 4.2. The curves are
simulated, so the figures say nothing about that paper's AneuRisk65 data.

    python examples/domain_selection.py [--out DIR]
"""

import argparse
from collections.abc import Sequence
from pathlib import Path

import matplotlib.pyplot as plt

import xdepth
from xdepth.classify import DDClassifier, select_domain


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--out", type=Path, default=Path(), help="the folder for the figure")
    out = parser.parse_args(argv).out

    train = xdepth.datasets.fragment_classes()
    test = xdepth.datasets.fragment_classes((1000, 1000), rng=1)
    error = select_domain(train, "t", group="label", component="component")
    least = error.isel(error.argmin(...))
    chosen = float(least.min_coverage), float(least.component_weights)

    print("| choice | min_coverage | weight of 'strong' | leave-one-out error | on new curves |")
    print("|---|---|---|---|---|")
    choices = {"whole domain": (0.0, 0.5), "common domain": (1.0, 0.5), "selected": chosen}
    for name, (coverage, share) in choices.items():
        model = DDClassifier(
            "qda", dim="t", component="component",
            min_coverage=coverage, component_weights=[share, 1 - share],
        ).fit(train, "label")  # fmt: skip
        left_out = float(error.sel(min_coverage=coverage, component_weights=share))
        new = 1 - model.score(test, "label")
        print(f"| {name} | {coverage:.2f} | {share:.1f} | {left_out:.3f} | {new:.3f} |")

    figure, (left, right) = plt.subplots(1, 2, figsize=(11, 4.4), layout="constrained")
    xdepth.plot.domain_selection(error, ax=left)
    xdepth.plot.dd(train, "t", group="label", component="component", classifier=model, ax=right)
    out.mkdir(parents=True, exist_ok=True)
    figure.savefig(out / "domain_selection.png", dpi=120)
    plt.close(figure)


if __name__ == "__main__":
    main()
