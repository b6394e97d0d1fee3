"""``unfold`` undoes ``fold``."""

import datetime as dt

import dateutil.tz
import numpy as np
import pandas as pd
import pytest
import xarray as xr

import xdepth
from tests.support import nothing_computed

RNG = np.random.default_rng(0)
HOURS = pd.date_range("2025-03-20 05:00", "2025-11-02 17:00", freq="h")
DAYS = pd.date_range("1999-03-05", "2005-08-01")
JITTER = pd.to_timedelta(RNG.integers(-200_000, 200_000, len(HOURS)), "ms")
RECORDS = {
    "days": (DAYS, {}),
    "days from July": (DAYS, {"start": "07-01"}),
    "days by week": (DAYS, {"period": "week", "start": "sunday"}),
    "days with holes": (DAYS[RNG.random(len(DAYS)) < 0.8], {}),
    "weeks": (DAYS[::7], {}),
    "composites": (DAYS[DAYS.day_of_year % 8 == 1], {}),
    "dekads": (DAYS[DAYS.day.isin([1, 11, 21])], {}),
    "months": (DAYS[DAYS.is_month_end], {"start": "10-01"}),
    "periods": (pd.period_range("2001-02", periods=40, freq="M"), {}),
    "hours by year": (HOURS, {}),
    "hours from six": (HOURS, {"period": "day", "start": "06:00"}),
    "five hours": (HOURS[::5], {"period": "day"}),
    "jitter": (HOURS + JITTER, {"period": "day"}),
    "a zone": (HOURS[:2000].tz_localize("UTC").tz_convert("Europe/Berlin"), {"period": "week"}),
    "UTC by a zone": (HOURS[:2000], {"period": "day", "tz": "Europe/Berlin"}),
    "an offset": (DAYS.tz_localize(dt.timezone(dt.timedelta(hours=5.5))), {}),
    **{
        calendar: (xr.date_range("1999-03-05", periods=900, calendar=calendar, use_cftime=True), {})
        for calendar in ("standard", "noleap", "360_day")
    },
}
if pd.__version__ >= "3":  # Earlier ones cannot read the zones of today's dateutil.
    RECORDS["dateutil"] = DAYS.tz_localize(dateutil.tz.gettz("America/Denver")), {}


def series(time, name="time"):
    values = np.random.default_rng(1).normal(size=(2, len(time), 3))
    coords = {"site": ["a", "b"], name: time}
    return xr.DataArray(values, coords, ("site", name, "level"), "x", {"units": "MW"})


def reopened(folded, path):
    folded.to_netcdf(path / "folded.nc")
    return xr.load_dataarray(path / "folded.nc")


def same(actual, wanted, dim="time"):
    assert (actual.dims, actual.name, actual.attrs) == (wanted.dims, wanted.name, wanted.attrs)
    assert set(actual.coords) == set(wanted.coords)
    assert list(map(str, actual.indexes[dim])) == list(map(str, wanted.indexes[dim]))
    assert type(actual.indexes[dim][0]) is type(wanted.indexes[dim][0])
    np.testing.assert_allclose(actual, wanted)


@pytest.mark.parametrize("record", RECORDS)
def test_round_trip(record, tmp_path):
    time, options = RECORDS[record]
    data = series(time)
    folded = data.depth.fold("time", **options)
    same(folded.depth.unfold(), data)
    same(folded.transpose().depth.unfold().transpose(*data.dims), data)
    if record != "standard":  # xarray reads that calendar as datetime64.
        same(reopened(folded, tmp_path).depth.unfold("time"), data)
    with nothing_computed():
        lazy = data.chunk(time=len(time) // 3, site=1).depth.fold("time", **options).depth.unfold()
    assert lazy.chunks
    np.testing.assert_array_equal(lazy, data)


@pytest.mark.parametrize("period", ["day", "week", "year"])
@pytest.mark.parametrize(
    "time", [HOURS, HOURS + JITTER, HOURS[0] + (HOURS - HOURS[0]) / 4 + pd.Timedelta(days=180)]
)
def test_the_repeated_hour_keeps_its_times_and_its_total(time, period, tmp_path):
    data = series(time.tz_localize("UTC").tz_convert("Europe/Berlin"))
    back = reopened(data.depth.fold(period=period), tmp_path).depth.unfold()
    assert (back.indexes["time"] == data.indexes["time"]).all()
    np.testing.assert_allclose(back.sum("time"), data.sum("time"))
    changed = back.indexes["time"][(back.values != data.values).any((0, 2))]
    assert (
        0 < len(changed) <= 8 and (abs(changed - pd.Timestamp("2025-10-26 01:00Z")) < "65min").all()
    )


@pytest.mark.parametrize("cftime", [False, True])
def test_stations_get_their_own_weekdays_back(cftime, tmp_path):
    time = xr.date_range("2001", periods=1400, calendar="noleap") if cftime else DAYS[:1400]
    data = series(time)
    data = data.where(xr.DataArray(np.arange(1400) % 7 == [[1], [4]], dims=("site", "time")))
    data = data.dropna("time", how="all")
    folded = data.depth.fold()
    assert folded.sizes["day"] == 53
    same(reopened(folded, tmp_path).depth.unfold().dropna("time", how="all"), data)
    xr.testing.assert_equal((folded > 0).depth.unfold().sel(time=data.time), data > 0)
    both = data.to_dataset("site").drop_attrs()
    xr.testing.assert_equal(both.depth.fold().depth.unfold().dropna("time", how="all"), both)


def test_stations_on_their_own_minutes_through_a_clock_change():
    time = pd.date_range("2025-10-20", "2025-10-30", freq="20min", tz="Europe/Berlin")
    data = series(time).where(
        xr.DataArray(time.minute.values == [[0], [20]], dims=("site", "time"))
    )
    data = data.dropna("time", how="all")
    back = data.depth.fold(period="day").depth.unfold()
    np.testing.assert_array_equal(back.notnull(), data.notnull())
    np.testing.assert_allclose(back.sum("time"), data.sum("time"))


def test_results_selections_and_datasets():
    data = series(HOURS[19:979], "date").isel(level=0)
    days = data.depth.fold(period="day")
    xr.testing.assert_equal((days > 0).depth.unfold("date"), data > 0)
    same(days.isel(date=3, drop=True).depth.unfold(), data.isel(date=slice(72, 96)), "date")
    same(days.isel(date=[5, 2]).depth.unfold(), data.isel(date=np.r_[48:72, 120:144]), "date")
    found = xr.Dataset({"x": days, "peak": days.max("time_of_day"), "size": ("site", [1, 2])})
    back = found.depth.unfold()
    xr.testing.assert_equal(back.x, data)
    np.testing.assert_array_equal(back.peak, found.peak.values.repeat(24, 1))
    assert back["size"].dims == ("site",)
    with pytest.raises(ValueError, match=r"timestamps.*assign_coords"):
        days.mean("date").depth.unfold()


def test_a_chunked_store_stays_lazy():
    data = series(HOURS)
    data.depth.fold(period="day", tz="Asia/Tokyo").to_zarr(
        store := {}, consolidated=False, zarr_format=2
    )
    back = xr.open_zarr(store, consolidated=False).depth.unfold()
    assert back.x.chunks
    same(back.x, data)


def test_pandas_in_and_out():
    time = HOURS[:500].tz_localize("Asia/Tokyo")
    table = pd.DataFrame(RNG.normal(size=(500, 2)), time, ["north", "south"])
    days = xdepth.fold(table, period="day")
    assert days.dims == ("date", "time_of_day", "column")
    assert (
        days.sel(date="2025-03-21", time_of_day="03:00:00", column="south") == table.south.iloc[22]
    )
    loosely = {"check_names": False, "check_freq": False, "check_column_type": False}
    pd.testing.assert_frame_equal(days.depth.unfold().to_pandas(), table, **loosely)
    one = xdepth.fold(table.north.astype("Float64").mask(table.north > 1), period="day")
    assert one.name == "north" and one.count() == (table.north <= 1).sum()
    named = table.rename_axis(index="at", columns="zone").reset_index()
    assert set(xdepth.fold(named, "at").coords) >= {"at", "zone"}
    with pytest.raises(TypeError, match=r"fold\(table, 'at'\)"):
        xdepth.fold(named)
    with pytest.raises(TypeError, match="note are not numbers"):
        xdepth.fold(table.assign(note="ok"))
    with pytest.raises(TypeError, match="to_datetime"):
        xdepth.fold(table.set_axis(time.astype(str)))
