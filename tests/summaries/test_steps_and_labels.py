"""Summaries of curves on several steps, and the labels of a deepest curve that does not exist."""

import numpy as np
import pytest
import xarray as xr

from tests.support import close, curves


@pytest.mark.parametrize("how", ["plain", "shuffled", "chunked", "float32"])
def test_coarser_curves_count_between_their_points(how):
    rng, t = np.random.default_rng(0), np.arange(49)
    lines = curves(rng.integers(-50, 50, (30, 1)) + rng.integers(-3, 3, (30, 1)) * t * 1.0, t)
    mixed = lines.where((lines.curve < 3) | (lines.t % 4 == 0))
    mixed = {
        "plain": mixed,
        "shuffled": mixed.isel(t=rng.permutation(49)).T,
        "chunked": mixed.chunk(curve=7, t=20),
        "float32": mixed.astype("f4"),
    }[how]
    depth = lines.depth.spatial("t")
    for summary in "trimmed_mean", "central_region":
        found, wanted = (getattr(da.depth, summary)("t", method=depth) for da in (mixed, lines))
        xr.testing.assert_allclose(found.sortby("t"), wanted)


def test_gaps_are_not_interpolated():
    x = np.random.default_rng(0).normal(size=(12, 48))
    x[:6, np.arange(48) % 4 > 0], x[:9, 20:32] = np.nan, np.nan
    close(curves(x).depth.trimmed_mean("t", trim=0)[20:32], x[9:, 20:32].mean(axis=0))


@pytest.mark.parametrize("calendar", ["noleap", "360_day"])
@pytest.mark.parametrize("chunked", [False, True])
def test_cftime_labels_of_an_unobserved_problem_can_be_saved(tmp_path, calendar, chunked):
    days = xr.date_range("2000", periods=5, calendar=calendar, use_cftime=True)
    da = xr.DataArray(np.arange(30.0).reshape(2, 5, 3), {"day": days}, ("site", "day", "t"))
    da[0] = np.nan
    (da.chunk(site=1) if chunked else da).depth.deepest("t", sample="day").to_netcdf(
        tmp_path / "a.nc"
    )
    saved = xr.load_dataarray(tmp_path / "a.nc", decode_times=xr.coders.CFDatetimeCoder(True))
    assert saved.day[0].dt.year == 9999 and saved.day[1] == days[2]


def test_the_fences_and_rarity_count_coarser_curves_between_their_points():
    rng, t = np.random.default_rng(0), np.arange(49)
    lines = curves(rng.normal(0, 20, (40, 1)) + rng.normal(0, 0.3, (40, 1)) * t, t)
    mixed, depth = lines.where((lines.curve < 3) | (lines.t % 4 == 0)), lines.depth.spatial("t")
    found, wanted = (da.depth.boxplot("t", method=depth, factor=1.5) for da in (mixed, lines))
    bands = [name for name in wanted if "lower" in name or "upper" in name]
    assert len(bands) >= 4
    xr.testing.assert_allclose(found[bands], wanted[bands])
    for data in lines[:3], lines[:3] + 7:
        found, wanted = (data.depth.rarity("t", reference=da) for da in (mixed, lines))
        xr.testing.assert_allclose(found, wanted, rtol=0.05)
    found, wanted = (da.depth.rarity("t").isel(curve=[0, 1, 2]) for da in (mixed, lines))
    xr.testing.assert_allclose(found, wanted, rtol=0.05)
