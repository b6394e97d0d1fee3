"""Empty points, the type of the labels, and curves on a coarser step."""

import numpy as np
import pytest
import xarray as xr

import xdepth
from tests.detect.test_detectors import DETECTORS
from tests.support import close, curves, messy, real

EVERY = pytest.mark.parametrize("detector", [xdepth.outliers, *DETECTORS])
DAYS = np.arange(60)


def same_verdicts(found, expected):
    along = [name for name in ("t", "day", "y") if name in found.dims]
    labels = ["odd_start", "odd_end"]
    pair = (each.drop_dims(along).drop_vars(labels, errors="ignore") for each in (found, expected))
    xr.testing.assert_allclose(*pair, rtol=1e-7)


def days(fine, n=201, cases=8):
    """Days of 96 values, all but the last ``fine`` of them hourly. The first has a spike."""
    rng, t = np.random.default_rng(fine), np.arange(96) / 4
    x = 10 * np.sin(t / 4) + rng.normal(size=(cases, n, 96)).cumsum(axis=2) / 2
    x += 3 * rng.normal(size=(cases, n, 1))
    x[:, : n - fine, t % 1 > 0] = np.nan
    x[:, 0, 48] += 12
    return xr.DataArray(x, {"t": t}, ("case", "curve", "t"))


@EVERY
@pytest.mark.parametrize("kept", [abs(DAYS - 25) < 12, abs(DAYS - 25) > 12, DAYS % 2 == 0])
def test_empty_points_and_types_of_labels_change_nothing(detector, kept):
    x = messy(np.random.default_rng(1), (30, 60), 0.1).round(1) + np.sin(DAYS / 5)
    x[3, 20:50] += 4
    expected = detector(curves(x, DAYS)[:, kept], "t")
    spans = DAYS.astype("m8[D]")
    for labels in DAYS, DAYS / 10, spans, np.datetime64("2000-01-01") + spans, None:
        same_verdicts(detector(curves(np.where(kept, x, np.nan), labels), "t"), expected)


def test_each_problem_has_its_own_points():
    rng = np.random.default_rng(2)
    x = rng.normal(size=(6, 20, 40)) + np.where(rng.random((6, 1, 40)) < 0.2, np.nan, 0)
    da = xr.DataArray(x, {"t": rng.permutation(40)}, ("case", "curve", "t"))
    expected = [case.dropna("t").depth.outliers("t", weights="equal").score for case in da]
    for data in da, da.chunk(case=4, curve=7):
        close(data.depth.outliers("t", sample="curve", weights="equal").score, expected, 1e-9)


def test_empty_rows_of_maps_change_nothing():
    da = xr.DataArray(np.random.default_rng(3).normal(size=(30, 9, 12)), dims=("curve", "y", "t"))
    masked = da.where((da.y > 2) & (da.t != 5)).depth.outliers(("y", "t"))
    same_verdicts(masked, da[:, 3:].drop_isel(t=5).depth.outliers(("y", "t")))


@EVERY
def test_summers_masked_or_selected(detector):
    years = real("trentino_daily").tasmax[::12].depth.fold("time")
    masked = years.where((years.day >= 153) & (years.day <= 244))
    expected = detector(years.sel(day=slice(153, 244)), "day", sample="year")
    same_verdicts(detector(masked, "day", sample="year"), expected)


@pytest.mark.parametrize("fine", [1, 4, 20, 100, 195, 200])
def test_hourly_days_are_judged_as_if_all_were_hourly(fine):
    da = days(fine)
    found = da.depth.outliers("t", sample="curve")
    expected = da[..., ::4].depth.outliers("t", sample="curve")
    close(found.score[:, :-fine], expected.score[:, :-fine], 1e-9)
    assert found.outlier[:, 0].all()
    assert (found.kind == expected.kind)[:, :-fine].all()
    assert found.outlier[:, -fine:].sum() <= 1 + 0.01 * len(da) * fine


def test_finer_days_are_judged_on_their_own_step():
    da = days(100)
    da[:, -1, 49] += 8
    found = da.depth.outliers("t", sample="curve")
    assert found.outlier[:, -1].all()
    assert found.outlier[:, 101:-1].mean() < 0.015


@pytest.mark.parametrize("fine", [0, 201])
def test_a_reference_on_another_step(fine):
    new, known = days(201 - fine, 201)[0, :3], days(fine)[1]
    expected = new[:, ::4].depth.outliers("t", reference=known[:, ::4])
    close(new.depth.outliers("t", reference=known).score, expected.score, 1e-9)


@pytest.mark.parametrize("detector", [xdepth.outliergram, xdepth.magnitude_shape, xdepth.muod])
def test_a_few_finer_days_are_scored_as_hourly(detector):
    da = days(3, cases=2)
    expected = detector(da[..., ::4], "t", sample="curve")
    xr.testing.assert_equal(detector(da, "t", sample="curve").outlier, expected.outlier)


def test_a_coarser_step_widens_no_limit():
    found = days(195, cases=1)[0].depth.outliergram("t")
    close(found.threshold, float(found.limit))


@pytest.mark.parametrize("fine", [1, 100, 180])
def test_shapes_have_a_limit_for_each_step(fine):
    flags = days(fine).depth.tvd_outliers("t", sample="curve").shape_outlier
    assert flags[:, 0].all()
    assert max(flags[:, 1:-fine].mean(), flags[:, -fine:].mean()) < 0.04


@pytest.mark.parametrize("how", ["sample", "reference", "chunked"])
def test_a_few_coarser_shapes_are_judged_at_their_points(how):
    x = np.random.default_rng(5).normal(size=(80, 96)).cumsum(axis=1)
    x[0, 40] += 25
    da = curves(x, np.arange(96))
    da = da.where((da.curve >= 3) | (da.t % 4 == 0))
    data, reference = (da[:6], da[6:]) if how == "reference" else (da, None)
    wanted = data[:, ::4].depth.tvd_outliers("t", reference=reference)
    data = data.chunk(curve=30) if how == "chunked" else data
    found = data.depth.tvd_outliers("t", reference=reference).compute()
    assert found.shape_outlier[0]
    close(found.shape_variation[:3], wanted.shape_variation[:3])
    close(found.threshold[:3], wanted.threshold[:3])


@EVERY
@pytest.mark.parametrize("fine", [4, 35])
def test_two_steps_when_chunked(detector, fine):
    da = days(fine, 50, 2)[..., 24:72]
    lazy = detector(da.chunk(case=1, curve=30), "t", sample="curve")
    same_verdicts(lazy.compute(), detector(da, "t", sample="curve"))


@EVERY
@pytest.mark.skipif(not hasattr(xr.indexes, "NDPointIndex"), reason="needs a newer xarray")
def test_an_index_that_is_not_pandas(detector):
    da = curves(np.random.default_rng(0).normal(size=(20, 12)), np.arange(12))
    places = da.assign_coords(a=("curve", np.arange(20.0)))
    found = detector(places.set_xindex("a", xr.indexes.NDPointIndex), "t")
    close(found.outlier, detector(da, "t").outlier)
