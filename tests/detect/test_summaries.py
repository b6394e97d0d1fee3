import numpy as np
import pandas as pd
import pytest
import xarray as xr

import xdepth
from tests.support import close, curves, messy, nothing_computed

SUMMARIES = [xdepth.deepest, xdepth.central_region, xdepth.trimmed_mean, xdepth.depth_rank]


def network():
    values = messy(np.random.default_rng(0), (3, 12, 20))
    values[1, 4] = values[2] = np.nan
    coords = {"station": ["a", "b", "c"], "year": np.arange(2000, 2012), "t": np.arange(20)}
    da = xr.DataArray(values, coords, name="tas", attrs={"units": "K"})
    return da.assign_coords(start=("year", pd.date_range("2000", periods=12, freq="YS")))


def test_central_regions_of_constant_curves():
    region = curves(np.arange(10.0)[:, None].repeat(3, 1)).depth.central_region(
        "t", fraction=[0.2, 0.8]
    )
    assert region.lower.dims == ("fraction", "t")
    close(region.lower, [[4] * 3, [1] * 3])
    close(region.upper, [[5] * 3, [8] * 3])
    assert region.central.sum("curve").values.tolist() == [2, 8]


def test_the_count_is_not_thrown_by_binary_fractions():
    da = curves(np.arange(100.0)[:, None])
    depths = xr.DataArray(np.arange(100.0), dims="curve")
    assert da.depth.central_region("t", fraction=0.07, method=depths).central.sum() == 7


def test_summaries_follow_their_definitions():
    x = np.random.default_rng(1).normal(size=(23, 30))
    x[np.random.default_rng(2).random(x.shape) < 0.1] = np.nan
    da = curves(x)
    depth = da.depth.mbd("t").values
    order = np.argsort(-depth)
    close(da.depth.central_region("t").upper, np.nanmax(x[order[:12]], axis=0))
    close(da.depth.trimmed_mean("t"), np.nanmean(x[order[:19]], axis=0))
    close(da.depth.trimmed_mean("t", trim=0), np.nanmean(x, axis=0))
    close(da.depth.deepest("t"), x[order[0]])
    close(da.depth.depth_rank("t"), (depth <= depth[:, None]).mean(axis=1))
    new = curves(2 * x[:5] - 0.1)
    against = new.depth.mbd("t", reference=da).values
    published = new.depth.depth_rank("t", reference=da, calibrated=False)
    close(published, (depth <= against[:, None]).mean(axis=1))


def test_a_float32_reference_does_not_round_the_deepest_curve():
    da = curves(np.random.default_rng(2).normal(size=(9, 5)))
    found = da.depth.deepest("t", reference=da.astype("f4"))
    close(found, da[int(found.curve)], 0)


def test_a_fragment_is_never_the_deepest():
    x = np.random.default_rng(3).normal(size=(11, 50))
    x[0] = np.nan
    x[0, :3] = np.median(x[1:, :3], axis=0)
    depth = curves(x).depth.mbd("t").values
    assert depth.argmax() == 0
    assert curves(x).depth.deepest("t").curve == 1 + depth[1:].argmax()


def test_deepest_carries_its_labels():
    da = network()
    found = da.depth.deepest("t", sample="year")
    assert found.attrs["units"] == "K"
    assert np.isnan(found.year[2])
    assert np.isnat(found.start[2])
    assert found[2].isnull().all()
    close(found[0], da[0].sel(year=int(found.year[0])))
    pooled = da.depth.deepest("t")
    close(pooled, da.sel(station=pooled.station, year=pooled.year))
    stacked = da.stack(case=("station", "year")).depth.deepest("t")
    assert (stacked.station, stacked.year) == (pooled.station, pooled.year)


@pytest.mark.parametrize(
    "labels",
    [
        np.array(list("abcdefghijkl"), object),
        xr.date_range("2000", periods=12, freq="YS", calendar="360_day", use_cftime=True),
        pd.date_range("2000", periods=12, tz="Europe/Berlin"),
    ],
    ids=["text", "cftime", "time zone"],
)
def test_the_deepest_of_chunked_curves_whose_labels_are_objects(labels):
    da = network()[:2].assign_coords(year=labels)
    with nothing_computed():
        lazy = da.chunk(station=1, year=5).depth.deepest("t", sample="year")
    xr.testing.assert_identical(lazy.compute(), da.depth.deepest("t", sample="year"))


def test_each_variable_of_a_dataset_has_its_own_deepest_curve():
    a, b = (network().isel(station=i, drop=True) for i in (0, 1))
    found = xr.Dataset({"a": a, "b": b}).depth.deepest("t")
    assert found.a_year == a.depth.deepest("t").year != found.b_year
    close(found.b, b.sel(year=found.b_year))


def test_the_central_region_ignores_the_order_of_tied_curves():
    da = curves(np.arange(10.0)[:, None])
    for rows in slice(None), slice(None, None, -1):
        region = da[rows].depth.central_region("t")
        assert (region.lower, region.upper) == (2, 7)


@pytest.mark.parametrize("summary", SUMMARIES)
@pytest.mark.parametrize("options", [{}, {"sample": "year"}, {"component": "station"}])
def test_lazy_transposed_and_self_referenced(summary, options, tmp_path):
    da = network()
    expected = summary(da, "t", **options)
    with nothing_computed():
        lazy = summary(da.chunk(year=5, t=8, station=2), "t", **options)
    xr.testing.assert_allclose(lazy.compute(), expected)
    published = {"calibrated": False} if summary is xdepth.depth_rank else {}
    xr.testing.assert_allclose(summary(da, "t", reference=da, **options, **published), expected)
    flipped, order = summary(da.T, "t", **options), list(expected.dims)
    xr.testing.assert_allclose(flipped.transpose(*order), expected.transpose(*order))
    expected.to_netcdf(tmp_path / "saved.nc")


def test_depths_already_computed_and_maps():
    da = network().rename(station="lat")
    depth = da.depth.mbd(("lat", "t"))
    given = da.depth.deepest(("lat", "t"), method=depth[::-1])
    xr.testing.assert_equal(given, da.depth.deepest(("lat", "t")))
    assert given.dims == ("lat", "t")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda da: da.depth.central_region("t", fraction=50), "share of the curves"),
        (lambda da: da.depth.central_region("t", fraction=[]), "empty"),
        (lambda da: da.depth.trimmed_mean("t", trim=1), "leave out"),
        (lambda da: (da.fillna(np.inf)).depth.trimmed_mean("t"), "infinite"),
        (lambda da: da.rename(year="lower").depth.central_region("t"), "Rename"),
    ],
)
def test_errors(call, message):
    with pytest.raises(ValueError, match=message):
        call(network())
