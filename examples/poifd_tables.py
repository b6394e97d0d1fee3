"""Recompute the POIFD rows of Tables 1 and 2 of Elías, Jiménez, Paganoni and Sangalli (2022).

    python examples/poifd_tables.py [--samples 100]

The tables measure how well depths of partially observed curves agree with the depths of the same
curves when complete. In Table 1 a quarter of the curves stay complete; in Table 2 none do.

Each cell is computed twice: by the recipe in the paper's text, and by the one that gives the
printed figures. They differ in three ways.

1. The text weighs the complete-data depth equally along the curve. The printed figures need it
   weighted by the same observed share q(t) as the partial depth. This matters most with a common
   domain, where q(t) is far from flat.
2. The text's common domain observes the share p. The authors' R package fdaPOIFD starts a curve
   anywhere before 1/2 - p/4 and ends it anywhere after 1/2 + p/4, so it observes 1/2 + p/4:
   53% of the curve in the column headed 10%.
3. The text picks m of about m/p random intervals, so the observed share varies from curve to
   curve. In the package every curve has the share p, and every interval two points or more.

The paper does not give its formula for Willmott's index; the refined index of Willmott, Robeson
and Matsuura (2012) fits its figures.

The paper also takes depths of reconstructed curves, and finds them worse. The last table repeats
that with fill and mbd, on its rough curves and on smooth ones. Here the truth is the plain depth of
the complete curves, for both methods. Filling wins wherever the gaps can be predicted. Where they
cannot, as in long gaps of rough curves, a filled curve runs to the centre and looks too deep.
"""

import argparse
from functools import partial
from itertools import product

import numpy as np
import pandas as pd
import xarray as xr
from scipy.stats import rankdata

import xdepth

SHARES = (0.5, 0.25, 0.1)
DEPTHS = {"FM": xdepth.fraiman_muniz, "MBD": partial(xdepth.mbd, estimator="ecdf")}
#: By table and pattern, in thousandths: FM Spearman, FM Willmott, MBD Spearman, MBD Willmott,
#: each at the three shares.
PRINTED = {
    (1, "sparse"): (981, 942, 863, 916, 844, 747, 983, 947, 874, 920, 852, 761),
    (1, "1 interval"): (886, 668, 498, 749, 489, 250, 886, 667, 495, 756, 507, 270),
    (1, "4 intervals"): (879, 743, 679, 765, 611, 527, 884, 750, 693, 774, 627, 551),
    (1, "common"): (937, 904, 885, 832, 786, 761, 936, 901, 884, 837, 792, 768),
    (2, "sparse"): (975, 919, 733, 903, 817, 646, 978, 925, 730, 909, 823, 665),
    (2, "1 interval"): (886, 602, 394, 745, 403, 114, 884, 600, 382, 752, 419, 140),
    (2, "4 intervals"): (853, 690, 550, 717, 542, 414, 860, 697, 553, 729, 558, 425),
    (2, "common"): (944, 917, 900, 838, 791, 765, 942, 915, 895, 842, 797, 771),
}

#: Table 1, MBD, Spearman, half observed: the best of its three reconstructions, in thousandths.
RECONSTRUCTED = {"sparse": 977, "1 interval": 821, "4 intervals": 827, "common": 913}


def observed(
    curves: xr.DataArray, pattern: str, share: float, text: bool, rng: np.random.Generator
) -> np.ndarray:
    """Which values are seen, by the text's generators or by those of the authors' package."""
    t, shape = curves["t"].values, curves.shape[:-1]
    observe = partial(xdepth.datasets.observe, curves, share=share, rng=rng)
    if pattern == "sparse" or (pattern == "common" and text):
        return observe(pattern=pattern).notnull().values  # type: ignore[arg-type]
    if pattern == "common":
        before, after = rng.uniform(share / 4, 0.5, (2, *shape, 1))
        return (t >= 0.5 - before) & (t <= 0.5 + after)
    m = int(pattern.split()[0])
    if not text:
        kept = round(share * len(t))
        lengths = np.empty((2 * m + 1, *shape, 1), int)
        lengths[0::2] = 1 + split(len(t) - kept - m - 1, m + 1, shape, rng)
        lengths[1::2] = 2 + split(kept - 2 * m, m, shape, rng)
        return (np.arange(len(t)) >= lengths.cumsum(axis=0)).sum(axis=0) % 2 == 1
    cuts = int((m - share) / share + 1e-9)
    piece = (t > rng.random((cuts, *shape, 1))).sum(axis=0)
    # Choosing m places among fewer, then spreading them out, keeps the pieces apart.
    chosen = np.sort(rng.random((cuts + 2 - m, *shape)).argsort(axis=0)[:m], axis=0)
    return np.any([piece == (chosen[k] + k)[..., None] for k in range(m)], axis=0)


def split(total: int, parts: int, shape: tuple[int, ...], rng: np.random.Generator) -> np.ndarray:
    """Random whole numbers that sum to ``total`` along the first axis."""
    cuts = np.sort(rng.integers(0, total + 1, (parts - 1, *shape, 1)), axis=0)
    return np.diff(cuts, axis=0, prepend=0, append=total)


def agreement(complete: np.ndarray, gappy: np.ndarray) -> tuple[float, float]:
    """The means over the samples of Spearman's correlation and of Willmott's index."""
    spearman, willmott = [], []
    for x, y in zip(complete, gappy, strict=True):
        x, y = x[~np.isnan(y)], y[~np.isnan(y)]
        spearman.append(np.corrcoef(rankdata(x), rankdata(y))[0, 1])
        error, spread = abs(y - x).sum(), 2 * abs(x - x.mean()).sum()
        willmott.append(1 - error / spread if error <= spread else spread / error - 1)
    return float(np.mean(spearman)), float(np.mean(willmott))


def recompute(samples: int) -> pd.DataFrame:
    """A row for each printed figure."""
    rng = np.random.default_rng(0)
    curves = xr.concat([xdepth.datasets.poifd_process(rng=rng) for _ in range(samples)], "sample")
    pointwise = {
        name: curves.depth.pointwise("t", sample="curve", **options).values
        for name, options in (
            ("FM", {"method": "fraiman_muniz"}),
            ("MBD", {"method": "mbd", "estimator": "ecdf"}),
        )
    }
    cells: dict[tuple[object, ...], dict[str, float]] = {}
    for (table, pattern), printed in PRINTED.items():
        figures = np.reshape(printed, (2, 2, 3)) / 1000
        for (k, share), text in product(enumerate(SHARES), (False, True)):
            seen = observed(curves, pattern, share, text, rng)
            seen[:, : 25 if table == 1 else 0] = True
            q = np.ones_like(seen[:, :1], float) if text else seen.mean(axis=1, keepdims=True)
            for i, (name, depth) in enumerate(DEPTHS.items()):
                complete = (pointwise[name] * q).sum(axis=2) / q.sum(axis=2)
                gappy = depth(curves.where(seen), "t", sample="curve").values
                for j, value in enumerate(agreement(complete, gappy)):
                    key = table, name, ("Spearman", "Willmott")[j], pattern, f"{share:.0%}"
                    cell = cells.setdefault(key, {"printed": figures[i, j, k]})
                    cell["as the text says" if text else "as computed"] = value
    names = ["table", "depth", "index", "pattern", "observed"]
    return pd.DataFrame(cells.values(), pd.MultiIndex.from_tuples(cells, names=names))


def fill_first(samples: int) -> pd.DataFrame:
    """Spearman's correlations in the setting of Table 1, with half of each curve observed."""
    rng, rows = np.random.default_rng(0), {}
    rough = xr.concat([xdepth.datasets.poifd_process(rng=rng) for _ in range(samples)], "sample")
    t = rough["t"].values
    covariance = 0.5 * np.exp(-(((t[:, None] - t) / 0.3) ** 2))
    noise = rng.multivariate_normal(0 * t, covariance, rough.shape[:2], method="eigh")
    smooth = rough.copy(data=noise) + rough.mean("curve")
    for (kind, curves), pattern in product(
        {"rough": rough, "smooth": smooth}.items(), RECONSTRUCTED
    ):
        seen = observed(curves, pattern, 0.5, False, rng)
        seen[:, :25] = True
        gappy = curves.where(seen)
        complete, plain, filled = (
            each.depth.mbd("t", sample="curve").values
            for each in (curves, gappy, gappy.depth.fill("t", sample="curve"))
        )
        rows[kind, pattern] = {
            "printed POIFD": PRINTED[1, pattern][6] / 1000,
            "printed reconstruction": RECONSTRUCTED[pattern] / 1000,
            "mbd": agreement(complete, plain)[0],
            "fill, then mbd": agreement(complete, filled)[0],
        }
    return pd.DataFrame(rows).T


def main() -> None:
    formatter = argparse.RawDescriptionHelpFormatter
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=formatter)
    parser.add_argument("--samples", type=int, default=100, help="the paper has 100")
    samples = parser.parse_args().samples
    cells = recompute(samples)
    for (table, depth, index), part in cells.groupby(["table", "depth", "index"]):
        print(f"\nTable {table}, {depth}, {index}")
        print(part.droplevel([0, 1, 2]).unstack(sort=False).to_string(float_format="%.3f"))
    gaps = cells.drop(columns="printed").sub(cells["printed"], axis=0).abs()
    print("\nLargest distance from the printed figures")
    print(gaps.groupby(["index", "pattern"], sort=False).max().sort_index().round(3).to_string())
    print("\nFilling first: MBD, Spearman, 50% observed, on a tenth as many samples")
    print(fill_first(max(samples // 10, 1)).to_string(float_format="%.3f"))
    print("\n" + __doc__[__doc__.index("Each cell") :])


if __name__ == "__main__":
    main()
