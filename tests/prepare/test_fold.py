"""fold against the calendar, read one timestamp at a time."""

import datetime as dt

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import xdepth
from tests.support import close, nothing_computed, real, shared

CALENDARS = ["standard", "proleptic_gregorian", "julian", "noleap", "all_leap", "360_day"]


def series(time, name="time"):
    return xr.DataArray(np.arange(len(time), dtype=float), {name: time}, name, "x", {"units": "K"})


def hours(number):
    return pd.to_timedelta(number, unit="h")


def check_traceable(da, folded):
    """Every value is there once, beside its own timestamp."""
    seen = folded.notnull().values
    assert seen.sum() == da.size
    close(da.sel(time=folded.time.values[seen]), folded.values[seen])


def test_days_align_by_date():
    da = series(pd.date_range("1899-03-05", "1905-02-01"))
    folded = da.depth.fold("time")
    assert folded.sizes == {"year": 7, "day": 366}
    assert (folded.name, folded.attrs) == ("x", {"units": "K"})
    for time, value in da.to_series().iloc[::7].items():
        assert folded.sel(year=time.year, day=time.replace(year=2000).day_of_year) == value
    assert folded.sel(day=60).dropna("year").year.values.tolist() == [1904]
    assert (folded.time.isnull() == folded.isnull()).all()
    check_traceable(da, folded)


@pytest.mark.parametrize("calendar", CALENDARS)
@pytest.mark.parametrize("first", ["0001-02-03", "1581-06-01", "2299-12-30"])
def test_cftime(calendar, first, tmp_path):
    time = xr.date_range(first, periods=1200, calendar=calendar, use_cftime=True)
    da = series(time).drop_isel(time=[5, 6, 700])
    folded = da.depth.fold("time")
    assert folded.sizes["day"] == {"noleap": 365, "360_day": 360}.get(calendar, 366)
    for date, value in zip(da.time.values[::23], da.values[::23], strict=True):
        assert folded.sel(year=date.year, day=date.replace(year=2000).dayofyr) == value
    check_traceable(da, folded)
    regular = folded.sel(day=[1, 59, 61, 360]).time
    assert (regular.dt.year == folded.year).all()
    assert (regular.dt.day == regular.dt.day[0]).all()
    if first > "2":
        folded.to_netcdf(tmp_path / "a.nc")
        coder = xr.coders.CFDatetimeCoder(use_cftime=True)
        xr.testing.assert_equal(xr.load_dataarray(tmp_path / "a.nc", decode_times=coder), folded)


@pytest.mark.parametrize("period", ["year", "week", "day"])
def test_sub_daily_cftime(period):
    time = xr.date_range("2001-02-27T03", periods=90, freq="6h", calendar="360_day")
    da = series(time).drop_isel(time=7)
    folded = da.depth.fold("time", period=period)
    check_traceable(da, folded)
    assert (np.diff(folded.time.values.ravel()) == dt.timedelta(hours=6)).all()
    if period == "week":
        assert {date.dayofwk for date in folded.week.values} == {0}


@pytest.mark.parametrize(
    "time",
    [
        pd.date_range("2001-01", periods=48, freq="MS"),
        pd.date_range("2001-01", periods=48, freq="ME"),
        pd.date_range("2001-01", periods=48, freq="MS") + hours(15 * 24 + 12),
        pd.period_range("2001-01", periods=48, freq="M"),
        xr.date_range("2001-01", periods=48, freq="ME", calendar="360_day"),
    ],
)
def test_months(time):
    folded = series(time).depth.fold("time")
    assert folded.dims == ("year", "month")
    close(folded, np.arange(48).reshape(4, 12))
    water = series(time).depth.fold("time", start="10-01")
    assert water.month.values.tolist() == [10, 11, 12, *range(1, 10)]
    close(water.sel(year=2001), np.arange(9, 21))


def test_southern_summers():
    da = series(pd.date_range("2018-07-01", "2020-06-30"))
    folded = da.depth.fold("time", start="07-01")
    assert folded.year.values.tolist() == [2018, 2019]
    assert folded.day.values.tolist() == [*range(183, 367), *range(1, 183)]
    assert folded.time.sel(year=2019, day=60) == np.datetime64("2020-02-29")
    close(folded.values[folded.notnull()], da)


def test_weeks_and_gas_days():
    da = series(pd.date_range("2024-01-03 05:00", periods=500, freq="h"))
    for start, first in (None, "2024-01-01"), ("Sunday", "2023-12-31"), ("wed", "2024-01-03"):
        weeks = da.depth.fold("time", period="week", start=start)
        assert weeks.week[0] == np.datetime64(first) and weeks.sizes["time_of_week"] == 168
        assert ((weeks.week + weeks.time_of_week == weeks.time) == weeks.notnull()).all()
        check_traceable(da, weeks)
    assert da[::24].depth.fold("time", period="week").sizes == {"week": 4, "time_of_week": 7}
    gas = da.depth.fold("time", period="day", start="06:00")
    assert gas.sel(date="2024-01-02", time_of_day=hours(5)) == 0
    close(gas.sel(date="2024-01-03"), np.arange(1, 25))


@pytest.mark.parametrize("zone", ["Europe/Berlin", "America/Sao_Paulo", "Australia/Lord_Howe"])
def test_local_clock(zone):
    time = pd.date_range("2017-01-01", "2018-01-01", freq="30min")
    da = series(time).where(lambda x: x % 5 > 0)
    wall = time.tz_localize("UTC").tz_convert(zone).tz_localize(None)
    expected = da.to_series().groupby([wall.normalize(), wall - wall.normalize()]).mean().unstack()
    folded = da.depth.fold("time", period="day", tz=zone)
    close(folded, expected)
    aware = da.assign_coords(time=time.tz_localize("UTC").tz_convert(zone))
    zoned = folded.assign_coords(time=folded.time.assign_attrs(zone=zone))
    xr.testing.assert_identical(aware.depth.fold("time", period="day"), zoned)
    shuffled = da[np.random.default_rng(0).permutation(da.size)]
    xr.testing.assert_identical(shuffled.depth.fold("time", period="day", tz=zone), folded)
    years = da.depth.fold("time", tz=zone)
    close(years.values[years.notnull()], folded.values[folded.notnull()])


def test_the_two_days_of_a_clock_change():
    spring = series(pd.date_range("2025-03-30", periods=23, freq="h", tz="Europe/Berlin"))
    close(spring.depth.fold("time", period="day"), [[0, 1, np.nan, *range(2, 23)]])
    autumn = series(pd.date_range("2025-10-26", periods=25, freq="h", tz="Europe/Berlin"))
    folded = autumn.depth.fold("time", period="day")
    close(folded, [[0, 1, 2.5, *range(4, 25)]])
    assert folded.time[0, 2] == np.datetime64("2025-10-26T00")
    with pytest.raises(ValueError, match=r"duplicate times: 2025-10-26 02:00:00\..*tz="):
        series(autumn.indexes["time"].tz_localize(None)).depth.fold("time", period="day")


def test_steps_as_records_have_them():
    days = pd.date_range("2020-01-01", periods=40)
    timetable = series(days.repeat(3) + hours(np.tile([7, 14, 21], 40)))
    close(timetable.depth.fold("time", period="day"), np.arange(120).reshape(40, 3))
    hourly = pd.date_range("2025-09-01", "2025-09-30 23:00", freq="h")
    finer = series(hourly.append(pd.date_range("2025-10-01", periods=192, freq="15min")))
    assert finer.depth.fold("time", period="day").sizes == {"date": 32, "time_of_day": 96}
    rng = np.random.default_rng(0)
    noisy = series(hourly + pd.to_timedelta(rng.integers(-9, 9, 720), unit="us"))
    close(noisy.depth.fold("time", period="day"), np.arange(720).reshape(30, 24))
    sparse = series(hourly[rng.random(720) < 0.3])
    assert sparse.depth.fold("time", period="day").sizes["time_of_day"] == 24
    any_hour = series(days + hours(rng.integers(0, 24, 40)))
    close(any_hour.depth.fold("time")[0, :40], np.arange(40))
    for step in "7D", "28D":
        da = series(pd.date_range("2000", periods=200, freq=step))
        assert da.depth.fold("time").dims == ("year", "day")
    centuries = series(pd.date_range("1700", "2200", unit="ns"))
    check_traceable(centuries, centuries.depth.fold("time"))


def test_kinds_of_label():
    time = pd.date_range("2019-12-01", periods=100)
    expected = series(time).depth.fold("time")
    raw = series(np.arange(100))
    raw.time.attrs["units"] = "days since 2019-12-01"
    for da in series(time.date), series(time.as_unit("s")), series(time.to_period()), raw:
        xr.testing.assert_equal(da.depth.fold("time"), expected)
    assert series(time, "day").depth.fold("day").time.dims == ("year", "day")
    holed = series(time.insert(3, pd.NaT).insert(9, pd.NaT))
    check_traceable(holed[holed.time.notnull()], holed.depth.fold("time"))


@pytest.mark.parametrize("dtype", ["f4", ">f8", "i2", "u8", "f2", "?"])
def test_dtypes_and_layouts(dtype):
    time = pd.date_range("2019-12-01", periods=70)
    values = np.random.default_rng(0).integers(0, 2, (3, 70, 4)).astype(dtype)
    da = xr.DataArray(values, {"time": time, "a": list("xyz")}, ("a", "time", "b"))
    expected = da.astype(float).depth.fold("time")
    assert expected.dims == ("a", "year", "day", "b")
    close(expected.sel(year=2020, day=3), values[:, 33])
    for other in da, da.T, da.copy(data=np.asfortranarray(values)), da[:, ::-1]:
        xr.testing.assert_equal(other.depth.fold("time").transpose(*expected.dims), expected)
    assert values.flags.writeable


def test_fill_values_are_not_data():
    da = series(pd.date_range("2025-10-26", periods=25, freq="h", tz="Europe/Berlin"))
    da[[0, 2]] = 9.969209968386869e36
    da[1] = da.attrs["_FillValue"] = -999
    for data in da, da.chunk(3):
        folded = data.depth.fold("time", period="day")
        close(folded[0, :4], [np.nan, np.nan, 3, 4])
        assert folded.attrs == {"units": "K"}


DAYS = pd.date_range("2020-01-01", periods=100)
HOURS = pd.date_range("2020-01-01", periods=500, freq="h")


@pytest.mark.parametrize(
    ("time", "options", "message"),
    [
        (DAYS.insert(0, DAYS[7]), {}, "duplicate times: 2020-01-08"),
        (DAYS.insert(0, DAYS[7] + hours(9)), {}, "share one: 2020-01-08 00:00:00, 2020-01-08 09"),
        (pd.date_range("2020", periods=30, freq="MS").insert(0, DAYS[9]), {}, "one time a month"),
        (HOURS.insert(0, HOURS[5] + hours(0.5)), {}, "regular step: 2020-01-01 05:30"),
        (HOURS + hours(np.random.default_rng(0).integers(-50, 50, 500) / 60.1), {}, "regular step"),
        (pd.date_range("2020", periods=9, freq="YS"), {}, "one time a year"),
        (pd.date_range("2020", periods=9, freq="MS"), {"start": "07-15"}, "first day"),
        (HOURS.as_unit("s").insert(0, np.datetime64("0001-01-01")), {}, "almost empty"),
        (pd.date_range("2020", periods=9, freq="us"), {}, "too fine"),
        (DAYS, {"period": "day"}, "several times a day"),
        (DAYS, {"period": "month"}, "unknown"),
        (DAYS, {"start": "31-07"}, "month and day"),
        (DAYS, {"period": "week", "start": "07-01"}, "weekday"),
        (HOURS, {"period": "day", "start": "25:00"}, "such as '06:00'"),
        (HOURS, {"tz": "Europe/Atlantis"}, "not a time zone"),
        (xr.date_range("2000", periods=9, calendar="noleap"), {"tz": "UTC"}, "convert_calendar"),
        (DAYS.strftime("%d/%m/%Y"), {}, "'01/01/2020'.*to_datetime"),
        (np.arange(9), {}, "needs dates"),
        (pd.DatetimeIndex([pd.NaT] * 2), {}, "missing"),
    ],
)
def test_errors(time, options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        series(time).depth.fold("time", **options)


def test_names_in_use():
    with pytest.raises(ValueError, match="needs the name 'year'"):
        series(DAYS).expand_dims(year=2).depth.fold("time")
    assert series(DAYS).assign_coords(year=("time", DAYS.year)).depth.fold("time").year == 2020
    with pytest.raises(ValueError, match="swap_dims"):
        series(np.arange(100), "row").assign_coords(time=("row", DAYS)).depth.fold("time")


@pytest.mark.parametrize("seed", range(12))
def test_chunks_change_nothing(seed):
    import dask

    rng = np.random.default_rng(seed)
    time = pd.date_range("2023-10-01", "2025-01-01", freq="h")
    time = time[(rng.random(len(time)) > 0.1) & (time.month != 5)]
    da = xr.DataArray(rng.normal(size=(3, len(time))), {"time": time}, ("s", "time"))
    da = da[:, [slice(None), slice(None, None, -1), rng.permutation(len(time))][seed % 3]]
    options = {"period": ["year", "week", "day", "day"][seed % 4], "tz": "Europe/Berlin"}
    limit = int(rng.choice([8_000, 50_000, 10**8]))
    with nothing_computed(), dask.config.set({"array.chunk-size": limit}):
        lazy = da.chunk(s=2, time=int(rng.integers(500, 4000))).depth.fold("time", **options)
    assert np.prod(lazy.data.chunksize) * 8 <= 1.5 * limit
    xr.testing.assert_identical(lazy.compute(), da.depth.fold("time", **options))


def test_yearly_files_make_a_small_graph(tmp_path):
    import dask.array

    time = pd.date_range("1941", "2020-12-31")
    lengths = tuple(time.year.value_counts().sort_index())
    for chunks, most in (lengths, 80), (30, 1100):
        maps = dask.array.empty((len(time), 180, 360), chunks=(chunks, -1, -1), dtype="f4")
        folded = xr.DataArray(maps, {"time": time}, ("time", "y", "x")).depth.fold("time").data
        assert len(folded.dask) - len(maps.dask) <= most
        assert np.prod(folded.chunksize) <= 1.1 * np.prod(maps.chunksize)

    da = series(time[time.year > 2012]).expand_dims(station=3)
    for year, part in da.groupby("time.year"):
        part.to_netcdf(tmp_path / f"{year}.nc")
    with xr.open_mfdataset(sorted(tmp_path.glob("*.nc"))) as ds:
        xr.testing.assert_identical(ds.depth.fold("time").x.compute(), da.depth.fold("time"))


@pytest.mark.parametrize("period", ["year", "week", "day"])
def test_results_save_and_rank(period, tmp_path):
    time = pd.date_range("2019-06-01", "2021-03-01", freq="3h", tz="Australia/Brisbane")
    folded = np.sin(series(time)).chunk(time=999).depth.fold("time", period=period)
    depth = xdepth.mbd(folded, folded.dims[1:])
    assert depth.dims == folded.dims[:1] and depth.notnull().all()
    for number, result in enumerate([folded, depth]):
        result.to_netcdf(tmp_path / f"{number}.nc")
        xr.testing.assert_identical(xr.load_dataarray(tmp_path / f"{number}.nc"), result)
        result.to_zarr(tmp_path / f"{number}.zarr", zarr_format=2)
        xr.testing.assert_equal(xr.open_dataarray(tmp_path / f"{number}.zarr"), result)


def test_real_archives():
    depth = real("trentino_daily").tasmax.depth.fold("time").depth.mbd("day", sample="year")
    assert depth.sizes == {"station": 59, "year": 50}
    canberra = real("australia_daily").tasmax.sel(station="Canberra").depth.fold("time")
    full = canberra.depth.coverage("day") >= 0.5
    assert canberra.depth.mbd("day").where(full).idxmin() == 2019
    ahccd = real("ahccd_1950-2013")
    close(ahccd.depth.fold("time").pr, ahccd.pr.values.reshape(3, 64, 365))
    ostia = real("ostia_monthly").depth.fold("time")
    assert list(ostia) == ["surface_temperature"] and ostia.sizes["month"] == 12


def test_real_clock_changes():
    victoria = real("victoria_demand")
    days = victoria.demand.depth.fold("time", period="day", tz="Australia/Melbourne")
    assert days.shape == (1096, 48) and days.isnull().sum() == 6
    close(
        days.values[days.notnull()],
        victoria.demand.to_series().groupby(victoria.local_time.values).mean(),
        1e-3,
    )
    table = pd.read_csv(shared("data/germany_price_load_2025.csv"), index_col=0, parse_dates=True)
    days = table.to_xarray().depth.fold("time_utc", period="day", tz="Europe/Berlin")
    assert days.price_eur_mwh.shape == (365, 24) and days.price_eur_mwh.isnull().sum() == 1
