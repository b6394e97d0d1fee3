"""``outliers`` on real curves: labelled sets beside scikit-learn's detectors, then the calendar.

python -m benchmarks.labelled [--sets]

The sets are read from ../shared/labelled. ``--sets`` adds a row for each.
"""

import sys
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr
from sklearn.ensemble import IsolationForest
from sklearn.metrics import roc_auc_score
from sklearn.neighbors import LocalOutlierFactor, NearestNeighbors

import xdepth

from .calendar_cases import CASES
from .timing import header, row

SETS = Path(__file__).parents[2] / "shared" / "labelled"
#: Every other field set, and every other donor of the two other families, by name.
DEVELOPMENT = {
    *("argo_profiles", "eia_demand", "nab_ambient", "pv_inverter", "Chinatown", "Coffee"),
    *("DodgerWeekend", "ECG5000", "Freezer", "Melbourne", "Sony1", "TwoLeadECG", "Yoga"),
}
FAMILIES = ["Field", "FIF", "UCR"]
#: Curves, their reference if they have one, and which are anomalous.
Task = tuple[np.ndarray, np.ndarray | None, np.ndarray]


def tasks(path: Path) -> Iterator[Task]:
    """The draws, the split or the groups of a set."""
    ds = xr.load_dataset(path)
    values, odd = ds["values"].to_numpy().astype(float), ds.anomalous.to_numpy().astype(bool)
    if "pick" in ds:
        for pick in ds.pick.transpose("draw", ...).to_numpy().astype(bool):
            yield values[pick], None, odd[pick]
    elif "train" in ds:
        train = ds.train.to_numpy().astype(bool)
        yield values[~train], values[train], odd[~train]
    else:
        for rows in (ds.group.to_numpy() == name for name in np.unique(ds.group)):
            if odd[rows].any():
                yield values[rows][:, ~np.isnan(values[rows]).all(axis=0)], None, odd[rows]


def ours(values: np.ndarray, reference: np.ndarray | None) -> np.ndarray:
    known = None if reference is None else xr.DataArray(reference, dims=("curve", "t"))
    found = xdepth.outliers(xr.DataArray(values, dims=("curve", "t")), "t", reference=known)
    return found.score.fillna(0).to_numpy()


def forest(values: np.ndarray, reference: np.ndarray | None) -> np.ndarray:
    model = IsolationForest(random_state=0).fit(values if reference is None else reference)
    return -model.score_samples(values)


def factor(values: np.ndarray, reference: np.ndarray | None) -> np.ndarray:
    if reference is None:
        model = LocalOutlierFactor(min(20, len(values) - 1)).fit(values)
        return -model.negative_outlier_factor_
    model = LocalOutlierFactor(min(20, len(reference) - 1), novelty=True).fit(reference)
    return -model.score_samples(values)


def nearest(values: np.ndarray, reference: np.ndarray | None) -> np.ndarray:
    model = NearestNeighbors(n_neighbors=5).fit(values if reference is None else reference)
    return model.kneighbors(None if reference is None else values)[0].mean(axis=1)


PEERS: dict[str, Callable[..., np.ndarray]] = {
    "Isolation forest": forest,
    "Local outlier factor": factor,
    "5 neighbours": nearest,
}


def figures(values: np.ndarray, reference: np.ndarray | None, odd: np.ndarray) -> list[float]:
    """The AUC of each detector, and the shares of odd and other curves that ours flags."""
    score = ours(values, reference)
    filled = [
        None if x is None else pd.DataFrame(x.T).interpolate(limit_direction="both").to_numpy().T
        for x in (values, reference)
    ]
    areas = [roc_auc_score(odd, s) for s in (score, *(peer(*filled) for peer in PEERS.values()))]
    return [*areas, (score[odd] > 1).mean(), (score[~odd] > 1).mean()]


def show(name: str, part: str, sets: pd.DataFrame) -> None:
    *areas, true, false = sets.drop(columns=["family", "part"]).mean()
    row(name, part, len(sets), *(f"{area:.3f}" for area in areas), f"{true:.0%} / {false:.1%}")


def labelled(each: bool) -> None:
    found = {}
    for path in sorted(SETS.glob("*.nc")):
        prefix, _, donor = path.stem.partition("_")
        family = prefix.upper() if prefix.upper() in FAMILIES else "Field"
        part = "development" if DEVELOPMENT & {path.stem, donor} else "held out"
        found[path.stem] = [*np.mean([figures(*task) for task in tasks(path)], 0), family, part]
    columns = ["ours", *PEERS, "true", "false", "family", "part"]
    table = pd.DataFrame.from_dict(found, orient="index", columns=columns)
    header("Family", "Part", "Sets", "`outliers`", *PEERS, "Flagged: anomalous / others")
    for family in [*FAMILIES, "All"]:
        sets = table if family == "All" else table[table.family == family]
        for part, some in [*sets.groupby("part"), ("both", sets)]:
            show(family, part, some)
    for name in table.index if each else ():
        show(name, table.part[name], table.loc[[name]])


def calendar() -> None:
    header("Case", "Curves", "Context used", "Known odd ones flagged", "All flagged")
    for name, load in CASES.items():
        data, dim, given, odd = load()
        found = xdepth.outliers(data, dim, given=given)
        known = f"{int((found.outlier & odd).sum())} of {int(odd.sum())}"
        row(name, odd.size, found.context_used, known, f"{float(found.outlier.mean()):.1%}")


if __name__ == "__main__":
    labelled("--sets" in sys.argv)
    calendar()
