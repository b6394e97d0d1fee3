"""The weighted halfspace depth against its definition and Vencálek's closed forms."""

import numpy as np
import pytest
import xarray as xr
from scipy.special import ndtr

import xdepth
from tests.support import close, nothing_computed
from xdepth.datasets import point_cloud
from xdepth.depths.clouds._kernels import planar_band, weighted

WEIGHTS = {
    "band": lambda r, along, h: r < h,
    "cone": lambda r, along, h: np.arctan2(r, abs(along)) <= h,
    "ridge": lambda r, along, h: np.maximum(1 - r / h, 0),
    "normal": lambda r, along, h: np.exp(-((r / h) ** 2) / 2),
}


def cloud(values):
    return xr.DataArray(np.asarray(values), dims=("point", "axis"))


def oracle(points, sample, axes, kernel, h):
    depths = []
    for point in points:
        ratios = [1]
        for axis in axes:
            along = (sample - point) @ axis
            r = np.linalg.norm(sample - point - np.outer(along, axis), axis=1)
            w = WEIGHTS[kernel](r, along, h)
            sides = w[along >= 0].sum(), w[along <= 0].sum()
            ratios.append(min(sides) / max(sides) if max(sides) else 1)
        depths.append(min(ratios))
    return np.array(depths)


@pytest.mark.parametrize("shape, kernel", list(enumerate(WEIGHTS)))
@pytest.mark.parametrize("size", [2, 4])
def test_every_kernel_follows_the_definition(shape, kernel, size):
    rng = np.random.default_rng(size)
    sample = rng.normal(size=(40, size)).round(1)
    sample[:5] = sample[5:10]
    points = np.vstack([sample[:12], rng.normal(size=(5, size))])
    axes = rng.normal(size=(9, size))
    axes /= np.linalg.norm(axes, axis=1, keepdims=True)
    width = np.sin(0.83) ** 2 if kernel == "cone" else 0.83
    found = weighted.on_axes(points, sample, axes, shape, width, 1e-9)
    close(found, oracle(points, sample, axes, kernel, 0.83), 1e-9)
    own = [oracle([p], sample, [p / np.linalg.norm(p)], kernel, 0.83)[0] for p in points[12:]]
    close(weighted.toward_origin(points[12:], sample, shape, width, 1e-9), own, 1e-9)


@pytest.mark.parametrize("n", [3, 63, 64, 65, 300])
@pytest.mark.parametrize("width", [0.2, 1.0, np.inf])
def test_the_sliding_band_equals_the_loop(n, width):
    rng = np.random.default_rng(n)
    sample = rng.normal(size=(n, 2)).round(1)
    for points in sample, rng.normal(size=(50, 2)).round(1):
        loop = weighted.on_axes(points, sample, planar_band.axes(20), weighted.BAND, width, 1e-9)
        close(planar_band.depth(points, sample, width, 1e-9, planar_band.crosses(20)), loop, 0)


@pytest.mark.parametrize("width", [0.3, 1.0])
def test_normal_closed_form_for_any_width(width):
    points = np.array([[0, 0], [0.3, 0.4], [0, -1], [-1.2, 0.9]])
    found = cloud(points).depth.weighted_halfspace(
        "axis", reference=cloud(point_cloud("normal", 100_000)), width=width, directions=40
    )
    radius = np.hypot(*points.T)
    close(found, ndtr(-radius) / ndtr(radius), 0.035)


def test_square_closed_forms_for_narrow_and_wide_bands():
    points, square = np.array([[0.1, 0.2], [0.3, 0.3], [0, 0.35]]), point_cloud("square", 100_000)
    options = {"reference": cloud(square), "directions": 40}
    edge, halfspace = points.max(axis=1), 2 * (0.5 - points).prod(axis=1)
    narrow = cloud(points).depth.weighted_halfspace("axis", width=0.04, **options)
    close(narrow, (0.5 - edge) / (0.5 + edge), 0.035)
    wide = cloud(points).depth.weighted_halfspace("axis", width=1.5, **options)
    close(wide, halfspace / (1 - halfspace), 0.01)


def test_an_endless_band_is_the_halfspace_depth():
    data = point_cloud("exponential", 30)
    count = 30 * data.depth.halfspace("axis")
    found = data.depth.weighted_halfspace("axis", width=np.inf, directions=20_000)
    close(found, count / (31 - count))


def test_a_users_kernel_equals_the_built_in_one():
    data = cloud(np.random.default_rng(0).normal(size=(40, 3)))
    ridge = lambda across, along: np.maximum(1 - across, 0)  # noqa: E731
    found = data.depth.weighted_halfspace("axis", kernel=ridge, width=1.5)
    close(found, data.depth.weighted_halfspace("axis", kernel="ridge", width=1.5), 1e-6)
    with pytest.raises(ValueError, match="non-negative"):
        data.depth.weighted_halfspace("axis", kernel=lambda across, along: -across)


@pytest.mark.parametrize("kernel", WEIGHTS)
@pytest.mark.parametrize("size", [1, 2, 6])
def test_far_points_are_shallow(kernel, size):
    values = np.random.default_rng(1).normal(size=(80, size))
    values[0] = 1e7 * np.arange(1, size + 1)
    depth = cloud(values).depth.weighted_halfspace("axis", kernel=kernel)
    assert depth[0] < 0.025 and depth.max() > 5 * depth[0]
    far = cloud(values[:1] * [[1e-4], [1]])
    assert (
        far.depth.weighted_halfspace("axis", kernel=kernel, reference=cloud(values[1:])) == 0
    ).all()


@pytest.mark.parametrize("kernel", WEIGHTS)
def test_defaults_ignore_units_and_order(kernel):
    data = point_cloud("mixture", 80).round(1)
    depth = data.depth.weighted_halfspace("axis", kernel=kernel)
    changed = (data * [1e-3, 500] + [288.15, 1e4])[::-1].T
    close(changed.depth.weighted_halfspace("axis", kernel=kernel)[::-1], depth, 1e-7)


def test_rotation_changes_little():
    data, turn = point_cloud("cross", 200), np.array([[0.6, 0.8], [-0.8, 0.6]])
    depths = [
        each.depth.weighted_halfspace("axis", width=1, directions=4000).values
        for each in (data, data.copy(data=data.values @ turn))
    ]
    assert np.abs(depths[0] - depths[1]).mean() < 1e-3


def test_flat_samples():
    line = cloud([[0, 5], [1, 5], [2, 5], [3, 5], [4, 5]])
    close(line.depth.weighted_halfspace("axis"), [1 / 5, 2 / 4, 1, 2 / 4, 1 / 5])
    close(cloud([[2, 5], [2, 6]]).depth.weighted_halfspace("axis", reference=line), [1, 0])
    for width in None, 1:
        close(cloud(np.full((4, 2), 0.1)).depth.weighted_halfspace("axis", width=width), 1)


def test_gaps_problems_and_chunks(tmp_path):
    data = xr.DataArray(
        np.random.default_rng(2).normal(size=(3, 30, 2)), dims=("s", "point", "axis")
    )
    data[0, 4, 1] = data[2] = np.nan
    depth = data.depth.weighted_halfspace("axis", sample="point")
    assert depth[0, 4].isnull() and depth[2].isnull().all()
    close(depth[0].dropna("point"), data[0].dropna("point").depth.weighted_halfspace("axis"))
    close(data.depth.weighted_halfspace("axis", sample="point", reference=data), depth)
    with nothing_computed():
        lazy = data.chunk(point=7, s=1).depth.weighted_halfspace("axis", sample="point")
    close(lazy, depth)
    depth.to_netcdf(tmp_path / "depth.nc")


@pytest.mark.parametrize(
    "options, message",
    [
        ({"kernel": "box"}, "unknown"),
        ({"width": 0}, "above 0"),
        ({"kernel": "cone", "width": 45}, "radians"),
        ({"directions": 0}, "count"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(ValueError, match=message):
        xdepth.weighted_halfspace(point_cloud(n=9), "axis", **options)
