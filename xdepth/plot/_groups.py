"""A label for each curve, such as its weekday, to split panels or to choose colours by."""

from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from .._frame.align import align
from .._frame.dims import Names
from ._scales import MONTHS, WEEKDAYS, calendar_of
from ._style import text

_PARTS = ("weekday", "month", "season", "year", "decade")
_NAMED = {"weekday": WEEKDAYS.split(), "month": ["", *MONTHS.split()]}
_ORDERS = ["DJF", "MAM", "JJA", "SON"], WEEKDAYS.split(), MONTHS.split()


def curve_labels(data: xr.DataArray, key: Any, grid: Names, keyword: str) -> xr.DataArray:
    """A coordinate, a part of the curves' dates, or an array matched to the data by label."""
    if isinstance(key, xr.DataArray) and set(key.dims) <= set(data.dims):
        name = "date" if key.name == "strftime" else key.name or "group"
        labels = align(key, data, key.dims, keyword).rename(name)
    elif not isinstance(key, Hashable):
        raise TypeError(f"{keyword} is a name, or a DataArray along some of {data.dims}.")
    else:
        labels = _named(data, key, grid)
    if labels is None:
        raise ValueError(
            f"{keyword}={key!r} is not a dimension or a coordinate: the data has {data.dims} and "
            f"{list(data.coords)}. Curves that are labelled by dates also have {_PARTS}."
        )
    if shared := set(labels.dims) & set(grid):
        raise ValueError(f"{keyword} needs one label for each curve, but varies along {shared}.")
    return labels.compute()


def _named(data: xr.DataArray, key: Hashable, grid: Names) -> Any:
    if key in data.coords or key in data.dims:
        return data[key]
    source, _, part = str(key).rpartition(".")
    part = "weekday" if part in ("dayofweek", "day_of_week") else part
    if part == "decade":
        years = _named(data, f"{source}.year" if source else "year", grid)
        return None if years is None else (years // 10 * 10).rename(part).drop_attrs()
    # Dimensions come before other coordinates.
    for name in [source] if source else dict.fromkeys([*data.dims, *data.coords]):
        if name not in data.coords or set(data[name].dims) & set(grid):
            continue
        dates = calendar_of(data[name])
        if dates is not None and (source or part in _PARTS) and hasattr(dates, part):
            labels = getattr(dates, part).rename(part).drop_attrs()
            if part in _NAMED:
                words = np.array([*_NAMED[part], None])[labels.fillna(-1).astype(int)]
                labels = labels.copy(data=words)
            return labels
    return None


def categories(labels: xr.DataArray) -> tuple[np.ndarray, pd.Index]:
    """Each label's number, -1 if it is missing, and the distinct ones in the calendar's order."""
    values = labels.to_numpy().ravel()
    codes, found = pd.factorize(values, sort=True)
    for order in _ORDERS:
        if set(found) <= set(order):
            found = np.array([name for name in order if name in found])
            codes = pd.Index(found).get_indexer(pd.Index(values))
    return codes.reshape(labels.shape), pd.Index(found, name=labels.name)


class Groups:
    """The curves along one dimension, split by a label."""

    def __init__(self, data: xr.DataArray, key: Any, grid: Names) -> None:
        labels = curve_labels(data, key, grid, "col")
        if labels.ndim != 1:
            raise ValueError(
                f"col groups the curves along one dimension, but {labels.name!r} has {labels.dims}."
            )
        self.key, self.grid, (self.dim,) = key, grid, labels.dims
        codes, self.labels = categories(labels)
        if not len(self.labels):
            raise ValueError(f"Every label of col={labels.name!r} is missing.")
        self.name: Hashable = labels.name
        self.members = [np.flatnonzero(codes == k) for k in range(len(self.labels))]

    def baselines(self, reference: Any) -> list[Any]:
        """Each group's part of a reference that has the same labels, and otherwise all of it."""
        named = isinstance(reference, xr.DataArray) and isinstance(self.key, Hashable)
        if not named or getattr(_named(reference, self.key, self.grid), "ndim", 0) != 1:
            return [reference] * len(self.labels)
        theirs = Groups(reference, self.key, self.grid)
        if lacking := [label for label in self.labels if label not in theirs.labels]:
            raise ValueError(
                f"Each panel is judged by the reference's curves of the same {text(self.name)}, "
                f"but it has none of {lacking}. To judge all by the whole reference, pass the "
                "labels as an array."
            )
        at = theirs.labels.get_indexer(self.labels)
        return [reference.isel({theirs.dim: theirs.members[k]}) for k in at]

    def joined(self, results: list[Any]) -> Any:
        """One result: per curve in the data's order, and the rest along a dimension of groups."""
        if isinstance(results[0], xr.DataArray):
            name = results[0].name
            return self.joined([part.to_dataset(name="_") for part in results])["_"].rename(name)
        rest = [part.drop_dims(self.dim, errors="ignore") for part in results]
        rules: dict[str, Any] = {"coords": "minimal", "compat": "override", "join": "outer"}
        whole = xr.concat(rest, self.labels, data_vars="all", **rules)
        if self.dim not in results[0].dims:
            return whole
        own = [part.drop_vars(list(rest[0].data_vars)) for part in results]
        curves = xr.concat(own, self.dim, data_vars="all", **rules)
        curves = curves.isel({self.dim: np.argsort(np.concatenate(self.members))})
        if not whole.data_vars:
            return curves
        return curves.drop_vars([self.name], errors="ignore").assign(whole.data_vars)
