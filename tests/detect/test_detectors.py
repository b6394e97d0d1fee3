import numpy as np
import pytest
import xarray as xr

import xdepth
from tests.support import close, curves, messy, nothing_computed
from xdepth._kernels.geometry.mcd_search import tightest

from . import oracles

DETECTORS = [
    xdepth.boxplot,
    xdepth.outliergram,
    xdepth.magnitude_shape,
    xdepth.tvd_outliers,
    xdepth.muod,
]


def walks(n=40, points=30, seed=0):
    return np.random.default_rng(seed).normal(size=(n, points)).cumsum(axis=1)


def network():
    rng = np.random.default_rng(4)
    values = 5 * np.sin(np.arange(16) / 3) + messy(rng, (3, 24, 16), 0.1) + rng.random((3, 24, 1))
    values[0, 3] += 30 * (np.arange(16) % 2)
    values[1, 4] = values[2] = np.nan
    coords = {"station": ["a", "b", "c"], "year": np.arange(2000, 2024), "t": np.arange(16)}
    return xr.DataArray(values, coords, name="tas", attrs={"units": "K"})


def test_a_value_on_a_fence_is_inside():
    levels = np.array([-4, -2, -1, -0.5, 0, 0.5, 1, 2, 3.5])[:, None].repeat(3, 1)
    close(curves(levels).depth.boxplot("t", factor=1.5).fence_lower, -4)
    for dtype in "f4", "f8":
        for offset in np.arange(270, 275, 0.1):
            da = curves((levels / 5 + offset).astype(dtype))
            assert not da.depth.boxplot("t", factor=1.5).outlier.any()


def test_no_fence_on_too_few_central_curves():
    x = np.arange(21.0)[:, None].repeat(4, 1)
    x[5:15, 2] = x[5:16, 3] = np.nan
    x[20, 0] = 40
    box = curves(x).depth.boxplot("t", method=xr.DataArray(-abs(np.arange(21) - 10), dims="curve"))
    assert box.central_count.values.tolist() == [11, 11, 1, 0]
    close(box.fence_upper, [30, 30, np.nan, np.nan])
    assert np.flatnonzero(box.outlier).tolist() == [20]
    close(
        box[["share_outside", "share_unjudged", "excess"]].isel(curve=20).to_dataarray(),
        [0.25, 0.5, 10],
    )
    assert (box.domain_outlier == ~box.central).all()


@pytest.mark.parametrize("method", ["band", "half_region", "infimal", "extremal"])
def test_ties_of_a_coarse_depth_hide_no_outlier(method):
    x = np.random.default_rng(0).normal(size=(30, 40))
    x[0] += 20
    assert curves(x).depth.boxplot("t", method=method).outlier[0]


@pytest.mark.parametrize(("n", "smooth"), [(10, False), (20, True), (60, False)])
def test_the_adjusted_factor_holds_its_level(n, smooth):
    x = np.random.default_rng(n).normal(size=(6000 // n, n, 40))
    da = xr.DataArray(x.cumsum(-1) if smooth else x, dims=("case", "curve", "t"))
    factor = da[:3].depth.boxplot("t", sample="curve", factor="adjusted").factor.mean()
    assert (
        0.003 < da.depth.boxplot("t", sample="curve", factor=float(factor)).outlier.mean() < 0.012
    )


def test_tvd_outliers_takes_the_adjusted_factor():
    da = curves(np.random.default_rng(0).normal(size=(10, 300)))
    assert da.depth.tvd_outliers("t", factor=1.5).magnitude_outlier.sum() > 2
    assert not da.depth.tvd_outliers("t", factor="adjusted").magnitude_outlier.any()


def test_the_adjusted_factor_is_lazy_and_repeatable():
    da = network()
    with nothing_computed():
        lazy = da.chunk(year=7, t=5).depth.boxplot("t", sample="year", factor="adjusted")
    close(lazy.factor, da.depth.boxplot("t", sample="year", factor="adjusted").factor, 1e-6)


def test_joint_boxplot_flags_on_any_component():
    x = np.random.default_rng(0).normal(size=(60, 10, 2))
    x[7, :, 1] += 30
    da = xr.DataArray(x, dims=("curve", "t", "part"))
    for method in "mbd", "integrated":
        box = da.depth.boxplot("t", component="part", method=method, factor=3)
        assert np.flatnonzero(box.outlier).tolist() == [7]
        assert (box.excess[7] > 0).values.tolist() == [False, True]


@pytest.mark.parametrize("seed", range(4))
def test_outliergram_equals_ranking_each_shifted_curve_again(seed):
    x = (10 * messy(np.random.default_rng(seed), (15, 12))).round()
    found = curves(x / 10 + 273.15).depth.outliergram("t", factor=50)
    close(found.distance, [oracles.rank_distance(x, i)[0] for i in range(15)])
    close(found.shifted_distance, [oracles.shifted_distance(x, i) for i in range(15)])
    assert found.shifted_distance.count() > 0
    close(found.mbd, curves(x).depth.mbd("t"))


@pytest.mark.parametrize("n", range(5, 10))
def test_the_limit_comes_from_the_hinges(n):
    found = curves(walks(n)).depth.outliergram("t")
    low, high = oracles.hinges(found.distance.values)
    close(found.limit, high + 1.5 * (high - low))


@pytest.mark.parametrize("modified", [True, False])
@pytest.mark.parametrize("seed", range(3))
def test_shape_variation_follows_its_definition(modified, seed):
    rng = np.random.default_rng(seed)
    x, new = messy(rng, (14, 12)), rng.normal(size=(3, 12))
    expected = [oracles.shape_variation(i, x, modified) for i in range(14)]
    close(curves(x).depth.shape_variation("t", modified=modified), expected)
    close(curves(x + 273.15).depth.shape_variation("t", modified=modified), expected, 1e-9)
    close(
        curves(new).depth.shape_variation("t", modified=modified, reference=curves(x)),
        [oracles.shape_variation(curve, x, modified) for curve in new],
    )


def test_steps_follow_the_labels():
    da = curves(walks(), np.arange(30))
    expected = da.depth.shape_variation("t")
    close(da[:, ::-1].depth.shape_variation("t"), expected)
    close(da[:, np.random.default_rng(0).permutation(30)].depth.shape_variation("t"), expected)
    close(da.assign_coords(t=np.roll(da.t, 9)).depth.shape_variation("t"), expected)
    close(da.expand_dims(y=1).depth.shape_variation(("y", "t")), expected)


def test_walks_from_one_origin_have_finite_scores():
    x = walks()
    x[:, 0], x[:30, 1] = 0, 0
    found = curves(x).depth.magnitude_shape("t")
    assert np.isfinite(
        found[["mean_outlyingness", "var_outlyingness", "distance"]].to_dataarray()
    ).all()


def test_the_mcd_search_finds_the_best_subset():
    from itertools import combinations

    points = np.random.default_rng(0).standard_t(2, size=(11, 2))
    best = min(combinations(range(11), 7), key=lambda s: np.linalg.det(np.cov(points[list(s)].T)))
    assert tuple(tightest(points, 7)) == best


@pytest.mark.parametrize("detector", DETECTORS[1:])
def test_fragments_are_not_flagged_for_being_short(detector):
    rng = np.random.default_rng(1)
    x = 10 * np.cos(np.linspace(0, 6.3, 120)) + rng.normal(size=(400, 120))
    for row, start in enumerate(rng.integers(0, 110, 60)):
        x[row, :start] = x[row, start + 10 :] = np.nan
    widened, plain = (detector(curves(x), "t", widen=w).outlier[:60].sum() for w in (True, False))
    assert widened <= 2
    assert widened < plain


@pytest.mark.parametrize("detector", DETECTORS)
@pytest.mark.parametrize("options", [{}, {"sample": "year"}])
def test_lazy_transposed_and_self_referenced(detector, options, tmp_path):
    da = network()
    expected = detector(da, "t", **options)
    assert expected.outlier.dtype == bool
    assert expected.outlier[0, 3]
    assert not expected.outlier[2].any()
    with nothing_computed():
        lazy = detector(da.chunk(year=13, t=9, station=2), "t", **options)
    xr.testing.assert_allclose(lazy.compute(), expected)
    xr.testing.assert_allclose(detector(da, "t", reference=da, **options), expected)
    flipped, order = detector(da.T, "t", **options), list(expected.dims)
    xr.testing.assert_allclose(flipped.transpose(*order), expected.transpose(*order))
    xr.testing.assert_identical(da, network())
    expected.to_netcdf(tmp_path / "saved.nc")


@pytest.mark.parametrize("detector", DETECTORS)
def test_maps_components_and_new_curves(detector):
    da = network()[:2]
    maps = detector(da, ("station", "t"))
    assert maps.outlier.dims == ("year",)
    if detector is not xdepth.tvd_outliers:  # Only its steps know the layout of the grid.
        flat = da.stack(cell=("station", "t")).drop_vars(["cell", "station", "t"])
        xr.testing.assert_equal(maps.outlier, detector(flat, "cell").outlier)
    joint = detector(da, "t", component="station")
    assert joint.outlier.dims == ("year",)
    assert joint.outlier.sel(year=2003)
    with nothing_computed():
        lazy = detector(da.chunk(year=13), "t", component="station")
    xr.testing.assert_allclose(lazy.compute(), joint)
    assert detector(da[0, 3], "t", reference=da[1]).outlier


@pytest.mark.parametrize("detector", DETECTORS)
def test_absent_curves_order_and_units_change_nothing(detector):
    x = walks()
    x[0, ::2] += 25
    expected = detector(curves(x), "t").outlier.values
    origin = 0 if detector is xdepth.muod else 3  # Its intercepts depend on the origin.
    padded = np.vstack([np.full((9, 30), np.nan), x[::-1] * 1e-6 + origin])
    assert (detector(curves(padded), "t").outlier[:8:-1] == expected).all()


@pytest.mark.parametrize("detector", DETECTORS)
def test_identical_curves_have_no_outlier(detector):
    for curve in np.full(9, 0.1), np.sin(np.arange(9)):
        assert not detector(curves(np.tile(curve, (12, 1))), "t").outlier.any()


@pytest.mark.parametrize("detector", DETECTORS)
def test_errors(detector):
    x = walks()
    x[:, 3] = np.inf
    with pytest.raises(ValueError, match="infinite"):
        detector(curves(x), "t")
    name = "cutoff" if detector is xdepth.magnitude_shape else "factor"
    with pytest.raises(ValueError, match=name):
        detector(curves(walks()), "t", **{name: -1})


@pytest.mark.parametrize("offset", [0, 288.15])
def test_muod_is_the_mean_over_all_pairs(offset):
    """Complete curves in memory take a shorter road than chunked ones."""
    x = walks() + offset
    slopes = np.cov(x) / x.var(axis=1, ddof=1)
    intercepts = x.mean(axis=1)[:, None] - slopes * x.mean(axis=1)
    for da in curves(x), curves(x).chunk(7):
        found = da.depth.muod("t")
        close(found.shape_index, abs(np.corrcoef(x).mean(axis=1) - 1), 1e-11)
        close(found.amplitude_index, abs(slopes.mean(axis=1) - 1), 1e-11)
        close(found.magnitude_index, abs(intercepts.mean(axis=1)), 1e-10)
    x[3, 4] = -np.inf
    with pytest.raises(ValueError, match="infinite"):
        curves(x).depth.muod("t")


@pytest.mark.parametrize("stuck", [0, 47.3])
@pytest.mark.parametrize("gap", [None, (9, 3), (5, 0), (5, 12)])
def test_muod_regresses_nothing_on_a_stuck_curve(stuck, gap):
    rng = np.random.default_rng(0)
    x = 50 + 20 * np.sin(np.linspace(0, 6, 24)) * rng.normal(1, 0.1, (40, 1))
    x = (x + rng.normal(size=x.shape)).round(1)
    x[5] = stuck
    if gap:
        x[gap] = np.nan
    without = curves(np.delete(x, 5, axis=0)).depth.muod("t")
    for da in curves(x), curves(x).chunk(7):
        found = da.depth.muod("t").compute()
        assert found.shape_outlier[5]
        for name in "shape_index", "amplitude_index":
            others = np.delete(found[name].values, 5)
            np.testing.assert_allclose(others, without[name], atol=5e-3 if gap else 1e-11)


def test_ties_do_not_crowd_nearer_points_out_of_a_subset():
    from xdepth._kernels.geometry.mcd_search import _nearest

    squares = np.array([[2.0, 2, 2, 5, 1, 0]])
    assert _nearest(squares, np.partition(squares, 2), 3).tolist() == [[0, 4, 5]]


@pytest.mark.parametrize("value", [0, 273.15])
def test_identical_curves_are_not_outlying(value):
    da = curves(np.full((9, 7), value))
    found = da.depth.magnitude_shape("t")
    close(found[["mean_outlyingness", "var_outlyingness", "outlier"]].to_dataarray(), 0)
    new = curves(np.full((2, 7), value) + np.array([[0], [1]]))
    assert new.depth.magnitude_shape("t", reference=da).outlier.values.tolist() == [False, True]
