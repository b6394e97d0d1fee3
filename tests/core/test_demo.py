"""The demo, as users run it."""

import runpy
import sys

import numpy as np
import pytest
import xarray as xr

from tests.support import ROOT, real, shared


@pytest.fixture
def demo(monkeypatch, capsys):
    def run(*args):
        monkeypatch.setattr(sys, "argv", ["demo.py", *map(str, args)])
        runpy.run_path(str(ROOT / "examples/demo.py"), run_name="__main__")
        return capsys.readouterr().out

    return run


def test_built_in_network(demo):
    assert "offset" in demo().split("Oddest")[1]


def test_2003_in_trentino(demo, tmp_path):
    text = demo(shared("data/trentino_daily.nc"))
    assert "2003 is the least deep year at 33 of" in text
    ds = real("trentino_daily").drop_encoding().transpose().isel(time=slice(None, None, -1))
    ds.to_zarr(tmp_path / "copy.zarr", zarr_format=2)
    assert demo(tmp_path / "copy.zarr", "tasmax").splitlines()[-3:] == text.splitlines()[-3:]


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
