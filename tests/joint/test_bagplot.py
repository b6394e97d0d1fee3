"""Exact halfspace regions, the bagplot, and the plots of clouds."""

import matplotlib.pyplot as plt
import numpy as np
import pytest
import xarray as xr
from matplotlib.path import Path

from tests.support import close, nothing_computed
from xdepth._kernels.geometry import tukey_region
from xdepth.datasets import point_cloud
from xdepth.detect._kernels import bag


def cloud(values):
    return xr.DataArray(np.asarray(values, float), dims=("point", "axis"))


@pytest.fixture(autouse=True)
def closed_figures():
    yield
    plt.close("all")


@pytest.mark.parametrize("n, decimals", [(4, 9), (9, 0), (25, 9), (60, 0), (200, 1)])
def test_regions_are_the_level_sets_of_the_halfspace_depth(n, decimals):
    rng = np.random.default_rng(n)
    sample = rng.normal(size=(n, 2)).round(decimals)
    points = np.vstack([sample, rng.normal(size=(1500, 2))])
    count = (n * cloud(points).depth.halfspace("axis", reference=cloud(sample))).round().values
    for k in range(1, n + 1, max(n // 25, 1)):
        polygon = tukey_region.region(sample, k)
        inside = bag._within(points, polygon) if len(polygon) else np.zeros(len(points), bool)
        np.testing.assert_array_equal(inside, count >= k)


def test_the_bag_lies_between_the_regions_around_one_half():
    data = point_cloud("fan", 201)
    found, depth = data.depth.bagplot("axis"), data.depth.halfspace("axis").values
    last = np.sort(depth)[-101]
    assert found.in_bag[depth > last].all() and not found.in_bag[depth < last].any()
    for name, limit in ("bag", 1), ("fence", 3):
        inside = Path(found[name].values.T).contains_points(data.values)
        np.testing.assert_array_equal(inside, found.score < limit)
    np.testing.assert_array_equal(found.outlier, found.score > 3)
    centre = found.center.expand_dims("point").depth.halfspace("axis", reference=data)
    assert centre >= depth.max()


def test_a_normal_bag_is_the_circle_that_holds_half():
    found = point_cloud("normal", 5000).depth.bagplot("axis")
    close(np.hypot(*found.bag), np.sqrt(2 * np.log(2)), 0.07)
    assert found.outlier.mean() < 0.005


@pytest.mark.parametrize("method", ["halfspace", "simplicial"])
def test_affine_invariance_with_a_gross_error(method):
    data = point_cloud("exponential", 90).round(1)
    data[0] = [-99999, 3]
    found = data.depth.bagplot("axis", method=method)
    moved = data.copy(data=data.values @ [[2, 1000], [1, -300]] + 288.15)
    moved = moved.depth.bagplot("axis", method=method)
    np.testing.assert_allclose(moved.score, found.score, 1e-5, 1e-6)
    assert found.outlier[0] and 0.45 <= found.in_bag.mean() <= 0.6


def test_ties_and_flat_samples():
    rng = np.random.default_rng(0)
    rain = np.c_[rng.normal(size=300), rng.exponential(size=300) * (rng.random(300) < 0.3)]
    found = cloud(rain).depth.bagplot("axis")
    assert np.isfinite(found.score).all() and found.outlier.mean() < 0.15
    line = cloud(np.c_[[*range(10), 60], np.zeros(11)]).depth.bagplot("axis")
    assert np.flatnonzero(line.outlier).tolist() == [10]
    same = cloud(np.ones((5, 2)))
    assert cloud([[1, 1], [1, 2]]).depth.bagplot(
        "axis", reference=same
    ).outlier.values.tolist() == [
        False,
        True,
    ]


def test_small_lattices_always_get_a_bag():
    rng = np.random.default_rng(1)
    data = xr.DataArray(rng.integers(0, 3, (60, 7, 2)) * 0.1, dims=("s", "point", "axis"))
    found = data.depth.bagplot("axis", sample="point")
    assert np.isfinite(found.score).all() and np.isfinite(found.bag).all()


@pytest.mark.parametrize("n", [12, 30, 200])
def test_the_outline_does_not_depend_on_the_order_of_the_points(n):
    values = np.random.default_rng(n).normal(size=(30, n, 2)).round()
    data = xr.DataArray(values, dims=("s", "point", "axis"))
    found, again = (d.depth.bagplot("axis", sample="point") for d in (data, data[:, ::-1]))
    close(found.bag, again.bag, 1e-7)


def test_gaps_problems_and_chunks(tmp_path):
    data = xr.concat([point_cloud("mixture", 40, rng=i) for i in range(3)], "s")
    data[0, 3, 0] = data[2] = np.nan
    found = data.depth.bagplot("axis", sample="point")
    assert found.score[0, 3].isnull() and found.center[2].isnull().all()
    assert not found.outlier[2].any()
    close(found.bag[0], data[0].dropna("point").depth.bagplot("axis").bag)
    with nothing_computed():
        lazy = data.chunk(point=9, s=1).depth.bagplot("axis", sample="point")
    xr.testing.assert_allclose(lazy, found)
    found.to_netcdf(tmp_path / "bag.nc")
    drawn = data.depth.plot.bagplot("axis", col="s", fence=True)
    assert len(drawn.artists[1]["outliers"].get_offsets()) == found.outlier[1].sum()
    areas = data.depth.plot.contours("axis", col="s", resolution=20).result.area
    assert (areas[:2].diff("fraction") > 0).all() and areas[2].isnull().all()
    with pytest.raises(ValueError, match="two coordinates"):
        data.depth.bagplot("s")
    with pytest.raises(ValueError, match="col="):
        data.depth.plot.contours("axis", sample="point")


def test_contours_of_a_cross_are_not_convex():
    data = point_cloud("cross", 1500).assign_coords(axis=["$a_", "b$"])
    drawn = data.depth.plot.contours("axis", method="weighted_halfspace", resolution=40)
    x, y = drawn.result.nodes.values.T
    surface = drawn.result.surface.assign_coords(x_node=x, y_node=y)
    inside = surface.interp(x_node=("p", [2, 0, 1.3]), y_node=("p", [0, 2, 1.3]))
    assert inside[2] < drawn.result.level[-1] < inside[:2].min()
    assert drawn.ax.get_xlabel() == r"\$a_"


@pytest.mark.parametrize("decimals", [0, 1, 9])
def test_large_regions_hold_the_points_of_their_depth(decimals):
    sample = np.random.default_rng(decimals).exponential(size=(2500, 2)).round(decimals) - 1
    count = (2500 * cloud(sample).depth.halfspace("axis")).round().values
    for k in 1, 2, 40, 400, int(count.max()):
        np.testing.assert_array_equal(
            bag._within(sample, tukey_region.region(sample, k)), count >= k
        )


@pytest.mark.parametrize(
    "falling", [lambda k: 70.5 - k, lambda k: 1 if k <= 70 else -np.inf, lambda k: (70.5 - k) ** 9]
)
def test_the_secant_search_ends_where_bisection_does(falling):
    for low, high in (0, 1000), (0, 50), (80, 99), (71, 71):
        assert bag._first_negative(falling, low, high, 3, 900) == min(max(71, low), high)


def test_a_point_at_the_centre_is_in_a_bag_that_holds_exactly_half():
    lattice = 0.1 * np.indices((3, 3)).reshape(2, -1).T
    values = np.r_[lattice.repeat([7, 5, 9, 4, 8, 7, 7, 6, 6], axis=0), [[100, -30]]]
    found = cloud(values).depth.bagplot("axis")
    assert found.score.notnull().all() and found.in_bag.sum() == 30
    close(found.score[25:33], 0, 1e-6)


@pytest.mark.parametrize("gross", [1e4, 1e6, 1e9])
def test_a_gross_error_as_a_corner_leaves_the_centre_with_the_others(gross):
    found = cloud([[gross, 0], [0, 0], [0.1, 0], [0, 0.1], [0.1, 0.1]]).depth.bagplot("axis")
    assert np.isfinite(found.score).all() and np.isfinite(found.bag).all()
    assert ((found.center > 0) & (found.center < 0.11)).all()
