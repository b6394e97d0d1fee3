"""``outliers`` on real curves: labelled sets beside scikit-learn's detectors, then the calendar.

python -m benchmarks.labelled [--sets]

The sets are read from ../shared/labelled. ``--sets`` adds a row for each.
"""

import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import xarray as xr
from sklearn.ensemble import IsolationForest
from sklearn.metrics import roc_auc_score
from sklearn.neighbors import LocalOutlierFactor, NearestNeighbors

import xdepth

from .calendar_cases import CASES
from .timing import DATA, header, row

SETS = DATA.parent / "labelled"
#: Every other field set, and every other donor of the two other families, by name.
DEVELOPMENT = {
    *("argo_profiles", "eia_demand", "nab_ambient", "pv_inverter", "Chinatown", "Coffee"),
    *("DodgerWeekend", "ECG5000", "Freezer", "Melbourne", "Sony1", "TwoLeadECG", "Yoga"),
}
FAMILIES = ["Field", "FIF", "UCR"]
PLAIN, DATED = (["area", "true", "false"], ["dated area", "dated true", "dated false"])


class Task(NamedTuple):
    """Curves, their reference and their dates if they have any, and which are anomalous."""

    values: np.ndarray
    odd: np.ndarray
    reference: np.ndarray | None = None
    time: np.ndarray | None = None


def tasks(path: Path) -> Iterator[Task]:
    """The draws, the split or the groups of a set."""
    ds = xr.load_dataset(path)
    values, odd = ds["values"].to_numpy().astype(float), ds.anomalous.to_numpy().astype(bool)
    if "pick" in ds:
        for pick in ds.pick.transpose("draw", ...).to_numpy().astype(bool):
            yield Task(values[pick], odd[pick])
    elif "train" in ds:
        train = ds.train.to_numpy().astype(bool)
        yield Task(values[~train], odd[~train], values[train])
    else:
        for rows in (ds.group.to_numpy() == name for name in np.unique(ds.group)):
            if odd[rows].any():
                seen = values[rows][:, ~np.isnan(values[rows]).all(axis=0)]
                yield Task(seen, odd[rows], time=ds.time.to_numpy()[rows])


def ours(
    values: np.ndarray, reference: np.ndarray | None, time: np.ndarray | None = None
) -> np.ndarray:
    data = xr.DataArray(values, {} if time is None else {"time": ("curve", time)}, ("curve", "t"))
    known = None if reference is None else xr.DataArray(reference, dims=("curve", "t"))
    found = xdepth.outliers(data, "t", reference=known)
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


def verdict(score: np.ndarray, odd: np.ndarray) -> list[float]:
    """The AUC, and the shares of the odd and the other curves that are flagged."""
    return [roc_auc_score(odd, score), (score[odd] > 1).mean(), (score[~odd] > 1).mean()]


def figures(task: Task) -> dict[str, float]:
    """Ours without the dates and with any, and the AUC of each peer on linearly filled curves."""
    values, odd, reference, time = task
    plain = verdict(ours(values, reference), odd)
    dated = plain if time is None else verdict(ours(values, reference, time), odd)
    filled = [
        None if x is None else pd.DataFrame(x.T).interpolate(limit_direction="both").to_numpy().T
        for x in (values, reference)
    ]
    found = {name: roc_auc_score(odd, peer(*filled)) for name, peer in PEERS.items()}
    return found | dict(zip([*PLAIN, *DATED], [*plain, *dated], strict=True))


def show(name: str, part: str, sets: pd.DataFrame, columns: list[str] = PLAIN) -> None:
    area, true, false, *peers = sets[[*columns, *PEERS]].mean()
    row(name, part, len(sets), *(f"{x:.3f}" for x in (area, *peers)), f"{true:.0%} / {false:.1%}")


def labelled(each: bool) -> None:
    found = {}
    for path in sorted(SETS.glob("*.nc")):
        prefix, _, donor = path.stem.partition("_")
        found[path.stem] = pd.DataFrame(map(figures, tasks(path))).mean().to_dict() | {
            "family": prefix.upper() if prefix.upper() in FAMILIES else "Field",
            "part": "development" if DEVELOPMENT & {path.stem, donor} else "other",
        }
    table = pd.DataFrame.from_dict(found, orient="index")
    header("Family", "Part", "Sets", "`outliers`", *PEERS, "Flagged: anomalous / others")
    for family in [*FAMILIES, "All"]:
        sets = table if family == "All" else table[table.family == family]
        for part, some in [*sets.groupby("part"), ("both", sets)]:
            show(family, part, some)
        if family == "Field":
            show("Field, with dates", "both", sets, DATED)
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
