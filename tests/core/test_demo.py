"""The demo, as users run it."""

import re
import runpy
import sys

import numpy as np
import pytest
import xarray as xr

import xdepth
from tests.support import ROOT, real, shared


@pytest.fixture
def demo(monkeypatch, capsys, tmp_path):
    monkeypatch.chdir(tmp_path)

    def run(*args):
        monkeypatch.setattr(sys, "argv", ["demo.py", *map(str, args)])
        runpy.run_path(str(ROOT / "examples/demo.py"), run_name="__main__")
        return capsys.readouterr().out

    return run


def oddest(text):
    """The first finding's place, first date, last date and size."""
    place, dates, size = re.search(r"^  (.*), (.*): (\S+)", text, re.MULTILINE).groups()
    return place, dates.split(" to ")[0], dates.split(" to ")[-1], float(size)


def test_built_in_network(demo, tmp_path):
    # San Diego's 50 °C on a November day, which NOAA flags too.
    size = re.search(r"San Diego, 2015-11-13: \+(\S+) °C", demo()).group(1)
    assert 22 < float(size) < 30
    assert (tmp_path / "demo.png").stat().st_size > 10_000


def test_2003_in_trentino(demo, tmp_path):
    text = demo(shared("data/trentino_daily.nc"))
    assert "2003 is the least deep year at 33 of" in text
    ds = real("trentino_daily").drop_encoding().transpose().isel(time=slice(None, None, -1))
    ds.to_zarr(tmp_path / "copy.zarr", zarr_format=2)
    assert demo(tmp_path / "copy.zarr", "tasmax") == text


@pytest.mark.parametrize("step", ["MS", "D", "6h"])
@pytest.mark.parametrize("calendar", ["standard", "360_day"])
def test_any_step_and_name_of_time(demo, tmp_path, step, calendar):
    time = xr.date_range("2001", "2009", freq=step, calendar=calendar, inclusive="left")
    values = np.random.default_rng(0).normal(size=(2, len(time))) + 9 * (time.year == 2004)
    xr.DataArray(values, {"valid": time}, ("site", "valid"), "t").to_netcdf(tmp_path / "a.nc")
    assert "2004 is the least deep year at 2 of 2" in demo(tmp_path / "a.nc")


@pytest.mark.parametrize("cadence", ["weekly", "8-day", "summer", "summer weeks", "masked summer"])
def test_sparse_cadences(demo, tmp_path, cadence):
    time = xr.date_range("2001", "2013", inclusive="left")
    summer, weekly = time.month.isin([6, 7, 8]), time.day_of_week == 2
    values = np.random.default_rng(0).normal(size=(2, len(time))) + 9 * (time.year == 2005)
    da = xr.DataArray(values, {"time": time}, ("site", "time"), "t")
    records = {
        "weekly": da[:, weekly],
        "8-day": da[:, time.day_of_year % 8 == 1],
        "summer": da[:, summer],
        "summer weeks": da[:, summer & weekly],
        "masked summer": da.where(summer),
    }
    records[cadence].to_netcdf(tmp_path / "a.nc")
    text = demo(tmp_path / "a.nc")
    assert "t: 24 years" in text and "2005 is the least deep year at 2 of 2" in text
    _, first, last, size = oddest(text)
    assert "2005" < first < last < "2006" and 8 < size < 10


@pytest.mark.parametrize("step", ["D", "W-WED", "8D", "6h"])
@pytest.mark.parametrize("months", [range(1, 13), [6, 7, 8]])
def test_a_fault_has_its_own_date_and_size(demo, tmp_path, step, months):
    time = xr.date_range("2001", "2016", freq=step, inclusive="left")
    time = time[time.month.isin(months)]
    values = np.random.default_rng(0).normal(size=(2, len(time)))
    at = time.searchsorted("2009-07-10")
    values[1, at] = 30
    da = xr.DataArray(values, {"site": ["a", "b"], "time": time}, name="t")
    da.to_netcdf(tmp_path / "a.nc")
    place, first, last, size = oddest(demo(tmp_path / "a.nc"))
    assert place == "b" and first == last and str(time[at]).startswith(first)
    assert 28 < size < 32


@pytest.mark.parametrize(("sites", "name"), [([b"a", b"b"], "b"), (["a", "a"], "a #2")])
def test_labels_as_files_have_them(demo, tmp_path, sites, name):
    time = xr.date_range("2001", "2016", freq="MS", inclusive="left")
    values = np.random.default_rng(0).normal(size=(2, len(time)))
    values[1, 30] = 30
    da = xr.DataArray(values, {"site": sites, "valid_time": time}, name="t")
    da.assign_coords(time=time[0]).to_netcdf(tmp_path / "a.nc")
    assert oddest(demo(tmp_path / "a.nc"))[:3] == (name, "2003-07", "2003-07")


def test_too_few_years(demo, tmp_path):
    tasmax = xdepth.datasets.california().tasmax.sel(station="Los Angeles")
    tasmax.sel(time=slice("2012", "2015")).to_netcdf(tmp_path / "four.nc")
    assert "tasmax: 4 years" in demo(tmp_path / "four.nc")
    tasmax.sel(time="2015").to_netcdf(tmp_path / "one.nc")
    with pytest.raises(SystemExit, match="4 years, and the record spans 1"):
        demo(tmp_path / "one.nc")


def test_a_short_record_is_searched_by_day(demo, tmp_path):
    xdepth.datasets.germany().demand.to_netcdf(tmp_path / "a.nc")
    text = demo(tmp_path / "a.nc")
    assert "2025-05-01" in text and "2025-04-21" in text  # May Day and Easter Monday


def test_water_depths_and_dates_beside_the_dimension(demo, tmp_path):
    time = xr.date_range("2001", "2009", freq="MS", inclusive="left")
    values = np.random.default_rng(0).normal(size=(2, len(time))) + 9 * (time.year == 2004)
    coords = {"depth": [5, 50], "time": ("obs", time)}
    xr.DataArray(values, coords, ("depth", "obs"), "t").to_netcdf(tmp_path / "a.nc")
    assert "2004 is the least deep year at 2 of 2 depths" in demo(tmp_path / "a.nc")


def test_years_that_hardly_meet_are_left_out(demo, tmp_path):
    time = xr.date_range("2001", "2009", freq="MS", inclusive="left")
    values = np.random.default_rng(0).normal(size=(2, len(time)))
    values[1, 14:] = np.nan
    xr.DataArray(values, {"time": time}, ("site", "time"), "t").to_netcdf(tmp_path / "a.nc")
    assert "t: 8 years" in demo(tmp_path / "a.nc")


def test_files_without_years_name_the_cause(demo):
    with pytest.raises(SystemExit, match="wavelength"):
        demo(shared("data/tecator.nc"))


def test_missing_file(demo):
    with pytest.raises(SystemExit, match="No such file"):
        demo("nothing.nc")
