"""Cut a time axis into years, weeks or days."""

import datetime as dt
from collections.abc import Hashable
from typing import Any, Literal

import numpy as np
import xarray as xr

from .._engine import is_lazy
from .._frame import maps_over_variables
from .._frame.results import new_variable
from .._frame.values import numeric
from ._clock import Clock
from ._folding_plan import plan_folding
from ._labels import in_memory, one_dimension, relabel, together
from ._reports import refuse_mixed_steps
from ._scatter import scatter
from ._stamps import stamp_coords
from ._tables import takes_time_series

_LONG_NAMES = {
    "year": "year",
    "month": "month",
    "day": "day of the year",
    "date": "date",
    "time_of_day": "time of day",
    "week": "first day of the week",
    "time_of_week": "time since the start of the week",
}


@takes_time_series
@together
@maps_over_variables
def fold(
    data: xr.DataArray,
    dim: Hashable | None = None,
    *,
    period: Literal["year", "week", "day"] = "year",
    start: str | None = None,
    tz: str | dt.tzinfo | None = None,
) -> xr.DataArray:
    """Cut a time series into one curve per year, week or day, aligned by the calendar.

    ==========  ==============  ================================================
    period      steps           dimensions that replace ``dim``
    ==========  ==============  ================================================
    "year"      months          ``year``, ``month``
    "year"      days or weeks   ``year``, ``day``
    "year"      sub-daily       ``year``, ``day``, ``time_of_day``
    "week"      daily or less   ``week`` (its first date), ``time_of_week``
    "day"       sub-daily       ``date``, ``time_of_day``
    ==========  ==============  ================================================

    On calendars with leap years ``day`` runs from 1 to 366: 1 March is always 61, and 60 is
    unobserved in other years. Other calendars have their own 360 or 365 days. Times of the day
    and week are timedeltas. Every period from the first to the last is present, and whatever the
    record lacks is NaN.

    Every period's k-th value lies in one column, whatever the cadence: weekly values give 53
    columns, 8-day composites 46, dekads 36 and seasons 4. Times that jitter, or whose offset
    changes, share the column of their step. A weekly series among daily ones is refused.

    Parameters
    ----------
    data : DataArray, Series or DataFrame
        The series. Chunked data stays lazy. A DataFrame's columns, such as stations, become a
        dimension, which is called ``column`` unless they have a name.
    dim : str, optional
        The time dimension or column; by default the one with dates, or the table's index. It may
        hold datetime64, cftime or periods, in any order. Values whose time is NaT are left out.
        Duplicate times are an error, and so are extra ones in a step.
    period : {"year", "week", "day"}
    start : str, optional
        Where a period begins: a month and day such as "07-01", a weekday such as "sunday" (by
        default Monday), or a time such as "06:00". Days, months and times of day keep their
        labels, in the order in which they pass, and a period is labelled by its beginning.
    tz : str or tzinfo, optional
        Fold by the clock of this zone, such as "Europe/Berlin"; by default the times' own.
        Naive times are then taken as UTC. The hour that a clock change skips is unobserved, and
        the two passes of the hour that it repeats are averaged. That day's sum counts them
        once, so take totals from ``unfold``, which returns both.

    Returns
    -------
    DataArray
        Floats, with the data's name and attributes. ``dim`` lives on as a coordinate that gives
        each value's timestamp (UTC if there is a zone), or NaT. cftime has no NaT, so there the
        nominal date stands in. Coordinates named after it hold what else ``unfold`` needs. Other
        coordinates along ``dim`` are dropped.

    Examples
    --------
    >>> time = pd.date_range("2019-01-01", "2020-12-31")
    >>> years = xr.DataArray(time.day, {"time": time}).depth.fold("time")
    >>> years.sel(day=[59, 60, 61]).values
    array([[28., nan,  1.],
           [28., 29.,  1.]])
    >>> str(years.time.sel(year=2019, day=61).dt.date.item())
    '2019-03-01'
    """
    dim = one_dimension(data, dim, "fold")
    data = numeric(data)
    clock = Clock(data, dim, tz)
    series = [np.moveaxis(a.to_numpy(), a.dims.index(dim), -1) for a in in_memory(data, dim)]
    plan = plan_folding(clock, period, start, series)
    values = data.data if is_lazy(data.data) else data.to_numpy()
    drifting = list(plan.labels) == ["year", "day"]
    axis = data.dims.index(dim)
    folded = scatter(values, axis, clock.positions, plan.cells, plan.shape, drifting)

    coords: dict[Hashable, Any] = {
        name: new_variable((name,), labels, {"long_name": _LONG_NAMES[name]})
        for name, labels in plan.labels.items()
    }
    rows, columns, *_ = coords.values()
    rows.attrs |= {k: str(v) for k, v in (("start", start), ("tz", clock.zone)) if v is not None}
    if columns.values[0] > columns.values[-1]:
        columns.attrs["cycle"] = plan.cycle
    coords |= stamp_coords(data, clock, plan)
    result = relabel(data, dim, folded, tuple(plan.labels), coords)
    if drifting and not is_lazy(folded):
        refuse_mixed_steps(result)
    return result
