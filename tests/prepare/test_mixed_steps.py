"""Series of several cadences on one time axis."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import xdepth

TIME = pd.date_range("2001", "2012-12-31")
RNG = np.random.default_rng(0)
DAILY = xr.DataArray(
    RNG.normal(size=(len(TIME), 3)), {"time": TIME, "station": list("abc")}, name="rain"
)
DAYS = np.arange(len(TIME))
WEEKLY = DAYS % 7 == 3


def thinned(seen):
    return DAILY.where((DAILY.station != "b") | xr.DataArray(seen, dims="time"))


@pytest.mark.parametrize(
    "seen",
    [
        WEEKLY,
        WEEKLY & (RNG.random(len(TIME)) > 0.2),
        WEEKLY & TIME.month.isin([6, 7, 8]),
        TIME.day_of_year % 8 == 1,
        DAYS % 2 == 0,
    ],
)
def test_years_that_would_not_meet_are_refused(seen):
    data = thinned(seen)
    with pytest.raises(ValueError, match="rain at station=b has a value at only one in"):
        data.depth.fold("time")
    with pytest.raises(ValueError, match="b has a value at only one in"):
        xdepth.fold(data.to_dataset("station"), "time")
    with pytest.raises(ValueError, match="only one in"):
        data.chunk(station=2).depth.fold("time").compute()


@pytest.mark.parametrize(
    "seen",
    [TIME.day == 1, TIME.is_month_end, TIME.day.isin([1, 11, 21]), RNG.random(len(TIME)) < 0.1],
)
def test_fixed_dates_and_scattered_gaps_are_kept(seen):
    folded = thinned(np.asarray(seen)).depth.fold("time")
    assert folded.sizes["day"] == 366 and folded.sel(station="b").count() == seen.sum()
