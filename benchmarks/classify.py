"""The classifiers beside scikit-fda's: ``python -m benchmarks.classify [part ...]``.

The parts are speed, deepest and domain, which run by default, and accuracy, peer1 and peer2. The
last takes minutes, since the peer's polynomial does. It reads the data from ../shared/data.
"""

import sys
import warnings
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import xarray as xr
from skfda import FDataGrid
from skfda.ml.classification import DDClassifier as PeerClassifier
from sklearn.model_selection import StratifiedShuffleSplit

import xdepth
from benchmarks.timing import DATA, best, header, row
from xdepth import classify

OURS = {
    "DD line": partial(classify.DDClassifier, "line"),
    "DD polynomial": partial(classify.DDClassifier, "polynomial"),
    "DD lda": partial(classify.DDClassifier, "lda"),
    "DD qda": partial(classify.DDClassifier, "qda"),
    "max depth": classify.MaxDepthClassifier,
    "depth rank": classify.DepthRankClassifier,
    "neighbours": classify.DepthNeighborsClassifier,
    "density": classify.DepthDensityClassifier,
}
SPLITS = 50


def cases() -> Iterator[tuple[str, xr.DataArray, np.ndarray]]:
    """Each data set's name, curves and labels."""
    phoneme, tecator, growth, nox = (
        xr.load_dataset(DATA / f"{name}.nc")
        for name in ("phoneme", "tecator", "berkeley_growth", "poblenou_nox")
    )
    two = phoneme.sel(sample=phoneme.phoneme.isin(["aa", "ao"]))
    yield "phoneme, aa and ao", two.log_periodogram, two.phoneme.values
    yield "tecator, fat over 20%", tecator.absorbance, tecator.fat.values > 20
    yield "Berkeley growth", growth.height, growth.sex.values
    yield "Poblenou NOx", nox.nox, (nox.festive | (nox.weekday > 5)).values
    yield "phoneme, all five", phoneme.log_periodogram, phoneme.phoneme.values


def splits(y: np.ndarray, count: int) -> list[Any]:
    return list(StratifiedShuffleSplit(count, test_size=0.3, random_state=0).split(y, y))


def as_grid(da: xr.DataArray) -> FDataGrid:
    return FDataGrid(da.values.astype(float), da[da.dims[1]].values.astype(float))


def scores(model: Any, x: Any, y: np.ndarray, count: int = SPLITS) -> np.ndarray:
    return np.array([model.fit(x[a], y[a]).score(x[b], y[b]) for a, b in splits(y, count)])


def accuracy() -> None:
    """The mean over the same splits, complete and with 30% of every curve removed."""
    data = list(cases())
    header("accuracy (with 30% removed)", *(name for name, _, _ in data))
    for name, make in OURS.items():
        cells = []
        for _, da, y in data:
            gappy = xdepth.datasets.observe(da, da.dims[1], share=0.7, intervals=2)
            model = make(dim=da.dims[1])
            whole, part = scores(model, da, y).mean(), scores(model, gappy, y).mean()
            cells.append(f"{whole:.3f} ({part:.3f})")
        row(name, *cells)


def peer(degree: int, count: int) -> None:
    """Both classifiers on the same splits, with the standard error of the difference."""
    header(f"degree {degree}, {count} splits", "xdepth", "scikit-fda", "difference")
    for name, da, y in list(cases())[:4]:
        model = classify.DDClassifier(["line", "polynomial"][degree - 1], dim=da.dims[1])
        ours = scores(model, da, y, count)
        theirs = scores(PeerClassifier(degree), as_grid(da), y, count)
        lead = ours - theirs
        difference = f"{lead.mean():+.3f} ± {lead.std(ddof=1) / count**0.5:.3f}"
        row(name, f"{ours.mean():.3f}", f"{theirs.mean():.3f}", difference)


def speed() -> None:
    """Milliseconds to fit on 70% of the curves and to predict the rest."""
    large = xdepth.datasets.curve_classes((1000, 1000), 365)
    header("data", "degree", "fit", "peer's", "ratio", "predict", "peer's", "ratio", "both")
    for name, da, y in [*list(cases())[:4], ("2,000 × 365, simulated", large, large.label.values)]:
        ((a, b),) = splits(y, 1)
        for degree in (1, 2) if len(y) < 1000 else (1,):
            ours = classify.DDClassifier(["line", "polynomial"][degree - 1], dim=da.dims[1])
            times = []
            for model, x in (ours, da), (PeerClassifier(degree), as_grid(da)):
                fit = best(partial(model.fit, x[a], y[a]), 0.15, warm=model is ours)
                times.append(1e3 * np.array([fit, best(partial(model.predict, x[b]), 0.1)]))
            (fit, predict), (peer_fit, peer_predict) = times
            both = (peer_fit + peer_predict) / (fit + predict)
            row(
                name,
                degree,
                fit,
                peer_fit,
                peer_fit / fit,
                predict,
                peer_predict,
                peer_predict / predict,
                both,
            )


def deepest() -> None:
    """fdars classifies a training set by its largest Fraiman-Muniz depth, in one call."""
    from fdars.classification import fclassif_dd

    header("curves × points", "fit and predict, ms", "fdars, ms", "ratio")
    for n, points in (100, 100), (1000, 365), (5000, 365):
        x, y = np.random.default_rng(0).normal(size=(n, points)).cumsum(axis=1), np.arange(n) % 2

        def call(x: np.ndarray = x, y: np.ndarray = y) -> Any:
            return classify.MaxDepthClassifier(method="fraiman_muniz").fit(x, y).predict(x)

        ours, theirs = best(call, 0.3), best(partial(fclassif_dd, x, y), 0.3)
        row(f"{n:,} × {points}", 1e3 * ours, 1e3 * theirs, theirs / ours)


def domain() -> None:
    """The whole table against refitting, which is timed on two cells and scaled to all."""
    da = xdepth.datasets.fragment_classes()
    header("rule", "cells", "select_domain, ms", "refitting, ms", "ratio")
    for rule in "qda", "line":
        call = partial(
            classify.select_domain, da, "t", group="label", component="component", rule=rule
        )
        cells = call().size
        model = classify.DDClassifier(
            rule, dim="t", component="component", component_weights=[1, 1]
        )
        parts = [(da.drop_isel(curve=i), da[[i]]) for i in range(len(da))]

        def refit(model: Any = model, parts: Any = parts) -> None:
            for coverage in 0.2, 0.8:
                for rest, one in parts:
                    model.set_params(min_coverage=coverage).fit(rest, "label").predict(one)

        ours, slow = (
            1e3 * best(call, 0.5, warm=False),
            1e3 * best(refit, 0.6, warm=False) * cells / 2,
        )
        row(rule, cells, ours, slow, slow / ours)


def main() -> None:
    warnings.filterwarnings("ignore", module="numpy")  # The peer divides by zero.
    parts: dict[str, Any] = {"speed": speed, "domain": domain, "accuracy": accuracy}
    parts |= {"deepest": deepest, "peer1": partial(peer, 1, 100), "peer2": partial(peer, 2, 5)}
    for name in sys.argv[1:] or ["speed", "deepest", "domain"]:
        parts[name]()


if __name__ == "__main__":
    main()
