"""fold puts every period's k-th value in one column, whatever the cadence."""

import datetime as dt

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import xdepth
from tests.support import close

CALENDARS = [None, "julian", "noleap", "all_leap", "360_day"]


def noise(time, seed=0):
    return xr.DataArray(np.random.default_rng(seed).normal(size=len(time)), {"time": time}, "time")


def minutes(number):
    return pd.to_timedelta(number, unit="min")


def dates(calendar=None, first="2001", last="2013", freq="D"):
    options = {"calendar": calendar, "use_cftime": True} if calendar else {}
    return xr.date_range(first, last, freq=freq, inclusive="left", **options)


def check_kth(da, periods, width, **options):
    """Whole periods are the rows of their values, and gaps in the record move nothing."""
    folded = da.depth.fold("time", **options)
    rows = [da.values[periods == period] for period in np.unique(periods)]
    assert folded.shape == (len(rows), width)
    for row, values in zip(folded.values[1:-1], rows[1:-1], strict=True):
        close(row, np.append(values, [np.nan] * (width - len(values))))
    assert folded.count() == da.size
    kept = np.random.default_rng(1).random(da.size) > 0.15
    kept[da.size // 3 : da.size // 2], kept[[0, -1]] = False, True
    gappy = da[kept].depth.fold("time", **options)
    close(gappy, folded.where(folded.isin(da.values[kept])))
    assert (gappy[gappy.dims[1]] == folded[folded.dims[1]].values).all()
    return folded


@pytest.mark.parametrize("calendar", CALENDARS)
@pytest.mark.parametrize("step", [2, 3, 5, 7, 10, 14, 28])
@pytest.mark.parametrize("month", [1, 7])
def test_steps_that_run_on(calendar, step, month):
    time = dates(calendar, f"2001-{month:02}-02", f"2013-{month:02}", f"{step}D")
    width = -(-{"noleap": 365, "360_day": 360}.get(calendar, 366) // step)
    years = np.asarray(time.year) - (np.asarray(time.month) < month)
    folded = check_kth(noise(time), years, width, start=f"{month:02}-01")
    assert sorted(folded.day.values) == list(range(1, width * step, step))


RESTARTING = {
    "8-day": (46, lambda t: t.day_of_year % 8 == 1),
    "16-day": (23, lambda t: t.day_of_year % 16 == 1),
    "16-day from the ninth": (23, lambda t: t.day_of_year % 16 == 9),
    "52 weeks": (52, lambda t: (t.day_of_year % 7 == 1) & (t.day_of_year < 360)),
    "pentads": (73, lambda t: (t.day_of_year - (t.is_leap_year & (t.day_of_year > 59))) % 5 == 1),
    "pentads' ends": (
        73,
        lambda t: (t.day_of_year - (t.is_leap_year & (t.day_of_year > 59))) % 5 == 0,
    ),
    "six a month": (72, lambda t: t.day.isin([1, 6, 11, 16, 21, 26])),
    "four a month": (48, lambda t: t.day.isin([1, 8, 15, 22])),
    "dekads": (36, lambda t: t.day.isin([1, 11, 21])),
    "dekads' ends": (36, lambda t: t.day.isin([10, 20]) | t.is_month_end),
    "half-months": (24, lambda t: t.day.isin([1, 16])),
    "half-months' ends": (24, lambda t: (t.day == 15) | t.is_month_end),
    "second Tuesdays": (12, lambda t: (t.day_of_week == 1) & ((t.day - 1) // 7 == 1)),
    "seasons": (4, lambda t: (t.month % 3 == 0) & (t.day == 1)),
    "quarters' ends": (4, lambda t: t.is_quarter_end),
}


@pytest.mark.parametrize("name", RESTARTING)
@pytest.mark.parametrize("start", ["01-01", "10-01"])
def test_steps_that_restart(name, start):
    width, chosen = RESTARTING[name]
    time = dates()[chosen(dates())]
    da = noise(time)
    folded = check_kth(da, time.year, width)
    later = da.depth.fold("time", start=start)
    assert later.shape[1] == width and later[1:-1].notnull().all()
    close(later.values[later.notnull()], da)
    assert (later.time.dt.year[1:, 0] == later.year[1:]).all()
    begins = pd.to_datetime([f"{year}-{start}" for year in later.year.values[1:]])
    assert (later.time[1:, 0] >= begins - minutes(1440)).all()  # A leap day's leeway.
    xr.testing.assert_identical(da.chunk(time=50).depth.fold("time").compute(), folded)


def test_a_raised_year_of_weeks_is_flagged():
    da = noise(dates(freq="W-WED"))
    years = (da + 50 * (da.time.dt.year == 2005)).depth.fold("time")
    assert xdepth.mbd(years, "day").idxmin() == 2005
    assert xdepth.outliers(years, "day").outlier.sel(year=2005)


def test_composites_have_the_depths_of_their_matrix():
    days = dates(last="2024")
    da = noise(days[days.day_of_year % 8 == 1])
    expected = xdepth.mbd(xr.DataArray(da.values.reshape(23, 46)), "dim_1")
    close(xdepth.mbd(da.depth.fold("time"), "day"), expected)
    for year in "2003", "2004":
        assert da.sel(time=year).depth.fold("time").day.values.tolist() == [*range(1, 366, 8)]


def test_weekly_visits_that_slip():
    time = dates(freq="W-MON")
    slips = np.random.default_rng(0).integers(-2, 3, len(time))
    for days in slips, slips == 2, 3 * (time.year > 2006):
        folded = noise(time + minutes(1440 * days.astype(int))).depth.fold("time")
        assert folded.sizes["day"] == 53 and folded.count() == len(time)
        assert folded.sel(year=slice(2002, 2011))[:, :52].isnull().sum() <= 1


def test_steps_of_no_whole_days():
    for step, width in (3.5, 105), (9.9156, 37):
        time = pd.Timestamp("2001") + minutes(np.round(np.arange(0, 4380, step) * 1440))
        folded = noise(time).depth.fold("time")
        assert folded.sizes["day"] == width and folded.count() == len(time)
        assert folded[1:-1, : width - 1].notnull().mean() > 0.995


def test_changes_of_step_in_a_year():
    weeks = dates(freq="W-MON")
    thinned = weeks[(weeks.year > 2009) | (np.arange(len(weeks)) % 2 == 0)]
    assert noise(thinned).depth.fold("time").sizes["day"] == 53
    da = noise(weeks.append(dates(first="2013", last="2015")))
    folded = da.depth.fold("time")
    assert folded.sizes["day"] == 366 and folded.count() == da.size
    assert folded.sel(year=slice(2001, 2012))[:, :364:7].notnull().all()
    close(folded.sel(year=2014).dropna("day"), da.sel(time="2014"))


def test_visits_on_any_day_of_their_week_or_month():
    rng = np.random.default_rng(0)
    weeks, months = dates(freq="W-MON"), dates(freq="MS")
    visits = noise(weeks + minutes(1440 * rng.integers(0, 7, len(weeks))))
    assert visits.depth.fold("time")[:12, :52].notnull().all()
    for low, high in (0, 28), (-2, 3):
        visits = noise(months + minutes(1440 * rng.integers(low, high, len(months))))
        close(visits.depth.fold("time"), visits.values.reshape(12, 12))


def test_longer_steps_before_shorter_ones():
    days = dates()
    dekads = days[(days.day == 1) | ((days.year > 2010) & days.day.isin([11, 21]))]
    assert noise(dekads).depth.fold("time")[:, ::3].notnull().all()
    da = noise(days.append(pd.date_range("2013", periods=240, freq="h")))
    assert da.depth.fold("time").count() == da.size


def test_a_timetable_that_moves():
    time = HOURS[HOURS.hour.isin([7, 14, 21])]
    time -= minutes(120 * ((time.month == 4) & (time.hour == 21)))
    folded = check_kth(noise(time), time.date, 3, period="day")
    assert (folded.time_of_day == minutes([420, 840, 1260])).all()


def test_summers_only():
    weeks = dates(freq="W-FRI")
    folded = noise(weeks[weeks.month.isin([6, 7, 8])]).depth.fold("time")
    assert folded.notnull().all("year").sum() >= 12
    days = dates()
    assert noise(days[days.month.isin([6, 7, 8])]).depth.fold("time").sizes["day"] == 366


@pytest.mark.parametrize("share", [0.15, 0.5])
def test_sparse_days_stay_days(share):
    da = noise(dates())
    da = da.where(np.random.default_rng(0).random(da.size) < share)
    xr.testing.assert_equal(
        da.dropna("time").depth.fold("time").drop_vars("time"),
        da.depth.fold("time").drop_vars("time"),
    )


HOURS = pd.date_range("2024-01-01", periods=110 * 24, freq="h")
LATE = np.arange(len(HOURS)) >= 2400


@pytest.mark.parametrize(
    ("offsets", "first"),
    [
        (53 - 2 * LATE, 53),
        (30 * LATE, 0),
        (30 - 30 * LATE, 30),
        (-1 * LATE, 0),
        (np.random.default_rng(0).integers(-9, 10, len(HOURS)), 0),
        (np.random.default_rng(0).integers(-200, 200, len(HOURS)) / 60 + 50, 50),
        (np.linspace(0, 25, len(HOURS)).round(1), 15),
    ],
)
def test_hours_that_jitter_or_drift(offsets, first):
    da = noise(HOURS + minutes(offsets))
    folded = check_kth(da, HOURS.date, 24, period="day")
    assert folded.time_of_day[0] == minutes(first)
    assert da.depth.fold("time", period="week").sizes["time_of_week"] == 168
    assert da.depth.fold("time").sizes["time_of_day"] == 24


def test_days_after_a_change_of_minute_are_flagged():
    days = (noise(HOURS + minutes(53 - 2 * LATE)) + 15 * LATE).depth.fold("time", period="day")
    assert xdepth.outliers(days, "time_of_day").outlier[100:].all()


@pytest.mark.parametrize(("step", "offset"), [(3, 1), (3, 2), (6, 3), (12, 6)])
def test_synoptic_hours_that_move(step, offset):
    time = (HOURS + minutes(60 * offset * LATE))[::step]
    check_kth(noise(time), time.date, 24 // step, period="day")


@pytest.mark.parametrize("zone", ["Europe/Berlin", "America/New_York", "Australia/Lord_Howe"])
@pytest.mark.parametrize("step", [3, 6])
def test_winter_and_summer_time_meet(zone, step):
    da = noise(dates(last="2002", freq=f"{step}h"))
    folded = da.depth.fold("time", period="day", tz=zone)
    assert folded.shape[1] == 24 // step and folded[1:-1].notnull().all()
    close(folded.values[folded.notnull()], da)


@pytest.mark.parametrize("step", [7, 50, 300, 420])
@pytest.mark.parametrize("hour", [0, 6])
def test_steps_that_do_not_divide_the_day(step, hour):
    time = pd.date_range("2024-01-01 06:00", "2024-01-31", freq=f"{step}min")
    days = (time - dt.timedelta(hours=hour)).date
    check_kth(noise(time), days, -(-1440 // step), period="day", start=f"{hour}:00")


def test_every_second_day_of_the_week():
    time = dates(last="2002", freq="2D")
    check_kth(noise(time), time.to_period("W").asi8, 4, period="week")


def test_daily_readings_around_midnight():
    days = dates(last="2004")
    jitter = minutes(np.random.default_rng(0).integers(-5, 6, len(days)))
    close(noise(days + jitter).depth.fold("time"), noise(days).depth.fold("time"))


def test_a_finer_day_keeps_all_its_values():
    for minute in 0, 53:
        time = (HOURS + minutes(minute)).append(
            pd.date_range("2024-04-21", periods=96, freq="15min")
        )
        folded = noise(time).depth.fold("time", period="day")
        assert folded.shape[1] == 96 and folded.count() == len(time) and folded[-1].notnull().all()


@pytest.mark.parametrize(
    ("time", "offsets", "period"),
    [
        (dates(freq="W-MON"), [0, 3 * 1440], "year"),
        (dates(freq="W-MON"), np.arange(7) * 1440, "year"),
        (HOURS, [51, 53, 56], "day"),
        (HOURS, [15, 35, 55], "day"),
    ],
)
def test_stations_that_take_turns(time, offsets, period):
    stations = [noise(time + minutes(offset), k) for k, offset in enumerate(offsets)]
    stations[0] = stations[0][len(time) // 2 :]
    network = xr.concat(stations, "station", join="outer")
    folded = network.depth.fold("time", period=period)
    for together, station in zip(folded, stations, strict=True):
        alone = station.depth.fold("time", period=period)
        close(together.sel({alone.dims[0]: alone[alone.dims[0]].values}), alone)
    variables = network.assign_coords(station=[*"abcdefg"[: len(offsets)]]).to_dataset("station")
    close(variables.depth.fold("time", period=period).to_dataarray(), folded)
    with pytest.raises(ValueError, match="resample"):
        network.chunk(time=500).depth.fold("time", period=period).compute()


def test_weekly_values_on_a_daily_axis():
    da = noise(dates(freq="W-THU"))
    xr.testing.assert_identical(da.reindex(time=dates()).depth.fold("time"), da.depth.fold("time"))


def test_what_has_no_cadence_is_refused():
    weeks, days = dates(freq="W-MON"), dates()
    with pytest.raises(ValueError, match=r"every 7 days.*2001-01-09"):
        noise(weeks.insert(0, days[8])).depth.fold("time")
    with pytest.raises(ValueError, match="a week has no curve"):
        noise(weeks).depth.fold("time", period="week")
    with pytest.raises(ValueError, match="would not meet"):
        noise(days[np.random.default_rng(0).random(len(days)) < 0.03]).depth.fold("time")
