"""The coordinates in which ``fold`` records each value's time, and ``unfold`` finds it.

==================  ==========================================================================
``time``            the earliest time in each cell
``time_recorded``   with cftime, which has no NaT: whether the record has that time
``time_repeat``     with a zone: how long after ``time`` the clock passes the cell again
``time_offset``     if the series report at different times: how long after ``time`` each does
==================  ==========================================================================

In a Dataset whose series report at different times, the last two end in the variable's name.
"""

import math
from collections.abc import Hashable
from typing import Any

import numpy as np
import xarray as xr

from .._frame.results import new_variable
from ._clock import Clock
from ._folding_plan import FoldingPlan
from ._labels import in_dataset
from ._reports import reported

RECORDED, REPEAT, OFFSET = "_recorded", "_repeat", "_offset"
_LONG_NAMES = {
    RECORDED: "whether the record has this time",
    REPEAT: "time until the clock shows this time again",
    OFFSET: "time until the series' own report",
}


def stamp_coords(data: xr.DataArray, clock: Clock, plan: FoldingPlan) -> dict[Hashable, Any]:
    """The coordinates for the folded ``data``."""
    dims, size = tuple(plan.labels), math.prod(plan.shape)
    name = "time" if clock.dim in dims else clock.dim
    extras: dict[str, np.ndarray] = {}
    if clock.cftime:
        stamps, recorded = np.empty(size, object), np.zeros(size, bool)
        recorded[plan.cells] = True
        stamps[~recorded] = clock.dates(plan.nominal().ravel()[~recorded])
        extras[RECORDED] = recorded
    else:
        stamps = np.full(size, "NaT", clock.stamps.dtype)
    stamps[plan.cells] = clock.stamps

    others: dict[Hashable, int] = {}
    ending, following = "", not isinstance(clock.before, slice)
    repeating = clock.zone is not None and str(dims[-1]).startswith("time_of")
    if following or clock.zone is not None:
        twice = np.flatnonzero(stamps[plan.cells] != clock.stamps)
        np.minimum.at(stamps, plan.cells[twice], clock.stamps[twice])
        if following and twice.size:
            others = {other: n for other, n in data.sizes.items() if other != clock.dim}
            ending = f"_{data.name}" if in_dataset() else ""
            first, last = _own_lags(data, clock, plan.cells, stamps)
            extras[OFFSET] = first
            if repeating:
                extras[REPEAT] = np.where(last > first, last, np.timedelta64("NaT", "ns"))
        elif repeating:
            shared = np.flatnonzero(np.isin(plan.cells, plan.cells[twice], kind="table"))
            later = shared[clock.stamps[shared] > stamps[plan.cells[shared]]]
            extras[REPEAT] = np.full(size, "NaT", "m8[ns]")
            extras[REPEAT][plan.cells[later]] = clock.stamps[later] - stamps[plan.cells[later]]

    attrs = {"long_name": "time" if clock.zone is None else "time in UTC", "folded": str(clock.dim)}
    coords = {name: new_variable(dims, stamps.reshape(plan.shape), attrs | clock.kind)}
    for key, values in extras.items():
        along, end = ({}, "") if key == RECORDED else (others, ending)
        values = values.reshape(*along.values(), *plan.shape)
        described = {"long_name": _LONG_NAMES[key]}
        coords[f"{name}{key}{end}"] = new_variable((*along, *dims), values, described)
    return coords


def _own_lags(
    data: xr.DataArray, clock: Clock, cells: np.ndarray, stamps: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """How long after each cell's stamp each series has its first and its last value there."""
    values = np.moveaxis(data.to_numpy(), data.dims.index(clock.dim), -1)
    seen = reported(values).reshape(-1, values.shape[-1])[:, clock.positions]
    series, times = np.nonzero(seen)
    lags = (clock.stamps - stamps[cells]).astype("m8[ns]")[times]
    first, last = np.full((2, len(seen), len(stamps)), "NaT", "m8[ns]")
    np.fmin.at(first, (series, cells[times]), lags)
    np.fmax.at(last, (series, cells[times]), lags)
    return first, last
