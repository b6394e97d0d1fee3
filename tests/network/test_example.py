"""``examples/stations.py``: a file in; faults, breaks, a figure and the cleaned file out."""

import runpy
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import xdepth
from benchmarks.network_cases import simulated


@pytest.fixture
def check(monkeypatch, capsys):
    def run(*args):
        monkeypatch.setattr(sys, "argv", ["stations", *map(str, args)])
        runpy.run_path(str(Path(__file__).parents[2] / "examples/stations.py"), run_name="__main__")
        return capsys.readouterr().out

    return run


@pytest.fixture(scope="module")
def record():
    values = simulated(12, 12).values
    values = values[np.isfinite(values[:, 0]).any(1)].reshape(-1, 12 * 365).astype(float).round(1)
    days = pd.date_range("2001-01-01", periods=values.shape[1])
    da = xr.DataArray(values, {"site": list("abcdefghijkl")[: len(values)], "valid_time": days})
    da.loc["b", "2004-06-13"] = 55
    da.loc["c", "2007":] += 2
    return da.rename("t2m").assign_attrs(units="degC")


def test_netcdf(check, record, tmp_path):
    ds = record[:, ::-1].T.to_dataset().assign(height=("site", np.arange(len(record))))
    ds.to_netcdf(tmp_path / "in.nc")
    assert "2004-06-13" in check(tmp_path / "in.nc", "--out", tmp_path)
    fault, change = (pd.read_csv(tmp_path / f"{name}.csv").iloc[0] for name in ("faults", "breaks"))
    assert fault[:5].tolist() == ["b", 2004, "spike", "2004-06-13", "2004-06-13"]
    assert change[:2].tolist() == ["c", 2007] and abs(change["shift"] - 2) < 0.2
    cleaned = xr.load_dataset(tmp_path / "cleaned.nc")
    assert cleaned.t2m.sel(site="b", valid_time="2004-06-13").isnull()
    assert ds.t2m.count() - cleaned.t2m.count() == pd.read_csv(tmp_path / "faults.csv").masked.sum()
    xr.testing.assert_identical(cleaned.fillna(ds), ds)
    assert (tmp_path / "stations.png").stat().st_size > 10_000


def test_a_table_as_a_spreadsheet_saves_it(check, record, tmp_path):
    record.to_netcdf(tmp_path / "in.nc")
    path, table = tmp_path / "in.csv", record.T.to_pandas()
    table.to_csv(path, sep=";", decimal=",", date_format="%d/%m/%Y", encoding="utf-8-sig")
    with pytest.raises(SystemExit, match="'01/01/2001' in the first column is not a time"):
        check(path)
    with pytest.raises(SystemExit, match=r"under 'a' is no number\. See --decimal"):
        check(path, "--format", "%d/%m/%Y")
    assert check(path, "t2m", "--format", "%d/%m/%Y", "--decimal", ",") == check(tmp_path / "in.nc")


def test_folded_years_and_errors(check, tmp_path):
    xdepth.datasets.station_network(4, 12, faults=2).to_netcdf(tmp_path / "in.nc")
    assert "magnitude" in check(tmp_path / "in.nc")
    with pytest.raises(SystemExit, match=r"variable from \['tasmax'\]"):
        check(tmp_path / "in.nc", "rain")
    with pytest.raises(SystemExit, match="No such file"):
        check("nothing.nc")
