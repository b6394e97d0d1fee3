"""Results that skip xarray's checks equal those that pass them."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr

from xdepth._frame.results import Labels, new_variable


@pytest.fixture
def stacked():
    coords = {
        "station": ("station", ["a", "b", "c"], {"long_name": "place"}),
        "year": [2001, 2002],
        "height": ("station", [1.0, 2.0, 3.0]),
        "t": pd.date_range("2000", periods=4),
        "model": "x",
    }
    values = np.random.default_rng(0).normal(size=(3, 2, 4))
    return xr.DataArray(values, coords, ("station", "year", "t")).stack(curve=("station", "year"))


def test_an_array_is_as_xarray_builds_it(stacked):
    built = Labels.of(stacked, ["curve"]).array(new_variable(["curve"], np.arange(6), {}), "x")
    expected = stacked.isel(t=0, drop=True).copy(data=np.arange(6)).rename("x")
    xr.testing.assert_identical(built, expected)
    xr.testing.assert_identical(built.unstack(), expected.unstack())


@pytest.mark.parametrize("labels", [[3, 1], ["u", "v"], pd.date_range("2000", periods=2).values])
def test_a_dataset_is_as_xarray_builds_it(stacked, labels):
    added = {"k": new_variable(["k"], np.array(labels), {"long_name": "new"})}
    variables = {"y": new_variable(["k", "t"], np.ones((2, 4)), {"units": "m"})}
    built = Labels.of(stacked, ["t"]).adding(added).dataset(variables, {"on": True, "off": None})
    expected = xr.Dataset(variables, {"t": stacked.t, "model": "x", **added}, {"on": 1})
    xr.testing.assert_identical(built, expected)
    assert dict(built.sizes) == dict(expected.sizes)
    assert built.k.dtype == expected.k.dtype
    xr.testing.assert_identical(built.sel(k=labels[1]), expected.sel(k=labels[1]))


@pytest.mark.parametrize("name", ["mbd", "boxplot"])
def test_a_result_owns_the_attributes_of_its_coordinates(stacked, name):
    before = stacked.copy(deep=True)
    result = getattr(stacked.depth, name)("t")
    for coordinate in result.coords.values():
        coordinate.attrs["note"] = "changed"
    xr.testing.assert_identical(stacked, before)
