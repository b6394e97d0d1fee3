"""Recompute Tables 3.1, 3.3, 3.5 and 3.7 of Vencálek's thesis beside the printed values.

    python examples/vencalek_tables.py [--repeats 10] [--points 2000] [--tables 3.1 3.7]

A cell reads "ours ± standard error (printed)". The thesis repeats each simulation 100 times. A
depth-based cell that is more than 0.01 above the printed one gets an exclamation mark.
"""

import argparse
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.neighbors import KNeighborsClassifier

import xdepth
from xdepth.classify import DDClassifier, DepthNeighborsClassifier, MaxDepthClassifier

#: The first class's share of the points, in each column.
SHARES = 0.5, 0.75, 0.25
MODELS = {"3.1": "location", "3.3": "dispersion", "3.5": "skewed", "3.7": "sectors"}
PRINTED = {
    "3.1": {
        "LDA": (0.1588, 0.1270, 0.1265),
        "k-NN": (0.1612, 0.1293, 0.1287),
        "max. depth": (0.1611, 0.1532, 0.1537),
        "DD-plot": (0.1600, 0.1289, 0.1284),
        "modified k-NN": (0.1582, 0.1266, 0.1263),
    },
    "3.3": {
        "LDA": (0.3561, 0.2664, 0.1959),
        "k-NN": (0.2472, 0.2342, 0.1661),
        "max. depth": (0.4242, 0.2357, 0.5812),
        "DD-plot": (0.2477, 0.2286, 0.1589),
        "modified k-NN": (0.2448, 0.2293, 0.1567),
    },
    "3.5": {
        "LDA": (0.1098, 0.0950, 0.0851),
        "k-NN": (0.1100, 0.0962, 0.0865),
        "max. depth": (0.1108, 0.1112, 0.1032),
        "DD-plot": (0.1096, 0.0958, 0.0859),
        "modified k-NN": (0.1087, 0.0941, 0.0849),
    },
    "3.7": {
        "LDA": (0.5001, 0.2500, 0.2500),
        "k-NN": (0.0490, 0.0947, 0.0951),
        "max. depth": (0.7086, 0.6022, 0.6090),
        "DD-plot": (0.2593, 0.1478, 0.1470),
        "DD-plot, weighted": (0.0730, 0.0496, 0.0483),
        "modified k-NN": (0.3895, 0.2314, 0.2307),
        "modified k-NN, weighted": (0.0899, 0.0920, 0.0915),
    },
}
#: Why a row can lie above the printed one.
REASONS = {
    ("3.3", "max. depth"): (
        "With exact depths the rule errs on 0.0435 and 0.8104 of the two classes (the thesis's "
        "section 3.3.1), which makes 0.427, 0.235 and 0.619 in these columns. The printed 0.581 "
        "is below what the rule itself gives, and single runs scatter by 0.05."
    ),
    ("3.5", "modified k-NN"): (
        "The printed errors are at or below the Bayes risk (0.1089, 0.0952, 0.0847). The method "
        "takes a density to be constant on each shell of halfspace depth, which the skew normal's "
        "is not, so it should stay above that risk. The thesis does not say how it finds volumes."
    ),
}


def classifier(name: str, neighbours: int) -> Any:
    """The classifier of a row, with the thesis's depth."""
    depth: Any = "halfspace"
    if name.endswith("weighted"):
        depth = partial(xdepth.weighted_halfspace, kernel="band", width=0.2)
    if name.startswith("DD-plot"):
        return DDClassifier("line", method=depth)
    if name.startswith("modified"):
        return DepthNeighborsClassifier(neighbours, method=depth)
    if name == "max. depth":
        return MaxDepthClassifier(method=partial(xdepth.projection, skew="fence"))
    return LinearDiscriminantAnalysis() if name == "LDA" else KNeighborsClassifier(neighbours)


def errors(table: str, name: str, share: float, points: int, repeats: int) -> np.ndarray:
    """The error on a fresh test set, for each repetition."""
    sizes = round(share * points), points - round(share * points)
    model = classifier(name, min(51, min(sizes) // 2))
    rng = np.random.default_rng(SHARES.index(share))
    found = []
    for _ in range(repeats):
        train, test = (
            xdepth.datasets.vencalek_classes(MODELS[table], sizes, rng=rng) for _ in "ab"
        )
        model.fit(train.values, train.label.values)
        found.append(1 - model.score(test.values, test.label.values))
    return np.array(found)


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--repeats", type=int, default=10)
    parser.add_argument("--points", type=int, default=2000, help="in each training and test set")
    parser.add_argument("--tables", nargs="+", choices=list(PRINTED), default=list(PRINTED))
    parser.add_argument("--rows", default="", help="only the rows whose name contains this")
    options = parser.parse_args(argv)
    if options.repeats < 2 or options.points < 40:
        parser.error("at least 2 repeats and 40 points are needed")
    print("\n| Table | Classifier | 1:1 | 3:1 | 1:3 |\n|---|---|---|---|---|")
    above = []
    for table in options.tables:
        for name, printed in PRINTED[table].items():
            if options.rows not in name:
                continue
            cells = []
            for share, his in zip(SHARES, printed, strict=True):
                ours = errors(table, name, share, options.points, options.repeats)
                high = name not in ("LDA", "k-NN") and ours.mean() > his + 0.01
                spread = ours.std(ddof=1) / len(ours) ** 0.5
                cells.append(f"{ours.mean():.3f} ± {spread:.3f} ({his:.3f}){' !' * int(high)}")
                above += [(table, name)] * int(high)
            print(f"| {table}, {MODELS[table]} | {name} | {' | '.join(cells)} |", flush=True)
    unknown = "No cause is known but chance: compare the standard error, or repeat more."
    for table, name in dict.fromkeys(above):
        print(f"\n! {table}, {name}: {REASONS.get((table, name), unknown)}")


if __name__ == "__main__":
    main()
