"""Labels, Datasets, the accessor, and saving."""

import inspect

import numpy as np
import pytest
import xarray as xr

import xdepth
from tests.support import close, curves


@pytest.fixture(scope="module")
def network():
    return xdepth.datasets.station_network(4, 6)


def test_result_is_labelled(network):
    depth = network.transpose("year", "day", "station").depth.mbd("day", sample="year")
    assert (depth.name, depth.dims, depth.dtype) == ("mbd", ("year", "station"), np.float64)
    assert set(depth.coords) == {"year", "station", "altitude", "planted"}
    assert depth.attrs["sample"] == "year" and "units" not in depth.attrs


def test_groupby_and_multiindex(network):
    by_station = network.groupby("station").map(xdepth.mbd, dim="day")
    xr.testing.assert_allclose(by_station, network.depth.mbd("day", sample="year"))
    stacked = network.stack(case=("station", "year")).depth.mbd("day")
    close(stacked.unstack("case"), network.depth.mbd("day"))
    along = network.stack(time=("year", "day")).depth.mbd("time")
    close(along, network.depth.mbd(("year", "day")))


def test_reference_is_matched_by_label(network):
    options = {
        "sample": "year",
        "reference": network.isel(station=[2, 0, 3, 1], day=slice(None, None, -1)),
    }
    expected = network.depth.mbd("day", sample="year")
    close(network[1:3].depth.mbd("day", **options), expected[1:3])
    close(network[2, 4].depth.mbd("day", **options), expected[2, 4])


def test_a_poor_problem_spares_the_rest(network):
    poor = network.copy()
    poor[0], poor[1, :-1] = np.nan, np.nan
    for name in "mbd", "fraiman_muniz":
        depth, whole = (getattr(da.depth, name)("day", sample="year") for da in (poor, network))
        assert depth[:2].isnull().all()
        close(depth[2:], whole[2:])


def test_dataset_maps_over_curves(network):
    ds = xr.Dataset({"high": network, "low": -network, "flag": network.astype(str)})
    ds = ds.assign(area=network.altitude, share=network.day * 1.0)
    result = ds[["low", "flag"]].depth.mei("day", reference=ds)
    close(result.low, network.depth.mhi("day"))
    assert list(ds.depth.mei("day")) == ["high", "low"]
    with pytest.raises(TypeError, match=r"ds\[name\].*to_dataarray"):
        ds.depth.to_fdatagrid("day")


def test_accessor_gives_way_and_never_goes_stale():
    da = curves([[1, 2], [3, 4]])
    assert da.depth.mbd("t").equals(da.xdepth.mbd("t"))
    da["depth"] = ("curve", [10, 20])
    assert da.where(da.depth == 10).count() == 2
    da["depth"] = ("curve", [30, 40])
    assert da.depth[0] == 30
    del da["depth"]
    assert da.depth.mbd("t").size == 2
    assert da.assign_attrs(depth="2 m").depth == "2 m"
    assert da.to_dataset(name="depth").depth.equals(da)


def test_methods_have_their_functions_help():
    method = curves([[1]]).depth.mbd
    assert list(inspect.signature(method).parameters)[:3] == ["dim", "order", "estimator"]
    assert method.__doc__ == xdepth.mbd.__doc__ and "\nmin_coverage : " in method.__doc__
    names = {name for name in dir(xr.DataArray.depth) if not name.startswith("_")}
    assert names & set(dir(xr.DataArray)) <= {"plot"}


def test_depth_of_packed_input_survives_saving(network, tmp_path):
    packing = {"dtype": "int16", "scale_factor": 0.1, "_FillValue": -9999}
    network.to_netcdf(tmp_path / "in.nc", encoding={"tasmax": packing})
    depth = xr.load_dataarray(tmp_path / "in.nc").depth.mbd("day", phi=np.sqrt, weights=network.day)
    depth.to_netcdf(tmp_path / "out.nc")
    xr.testing.assert_identical(xr.load_dataarray(tmp_path / "out.nc"), depth)
