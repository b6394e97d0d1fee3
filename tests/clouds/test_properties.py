"""What every point-cloud depth owes: invariance, gaps, labels, laziness and clear errors."""

import pickle
from functools import partial

import dask
import numpy as np
import pytest
import xarray as xr

import xdepth
from tests.clouds.oracles import cloud
from tests.support import close, nothing_computed
from xdepth._scoring import cloud as driver
from xdepth._scoring.method import cloud_marginal
from xdepth.depths.clouds._kernels import hulls

INVARIANT = [
    partial(xdepth.halfspace),
    partial(xdepth.halfspace, directions=50),
    partial(xdepth.halfspace, directions=50, reduce="mean"),
    partial(xdepth.halfspace, directions=50, tail=4),
    partial(xdepth.halfspace, tail="auto"),
    partial(xdepth.simplicial),
    partial(xdepth.simplicial, simplices=200),
    partial(xdepth.zonoid),
    partial(xdepth.mahalanobis),
    partial(xdepth.projection, directions=100),
    partial(xdepth.projection, directions=100, skew=True),
    partial(xdepth.oja, standardize=True),
    partial(xdepth.oja, standardize=True, simplices=100),
    partial(xdepth.lp, standardize=True),
    partial(xdepth.majority),
    partial(xdepth.majority, simplices=100),
    partial(xdepth.peeling),
]
ALL = [*INVARIANT, partial(xdepth.oja), partial(xdepth.lp), partial(xdepth.likelihood)]
MCD = partial(xdepth.mahalanobis, scatter="mcd")


def each(depths):
    names = ["-".join([d.func.__name__, *d.keywords]) for d in depths]
    return pytest.mark.parametrize("depth", depths, ids=names)


def stations(seed=0):
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(4, 24, 2)).round(1)
    values[rng.random(values.shape) < 0.08] = np.nan
    values[2] = np.nan
    coords = {"station": list("abcd"), "day": np.arange(24), "k": ["price", "load"]}
    return xr.DataArray(values, coords, ("station", "day", "k"), attrs={"units": "K"})


@each(INVARIANT)
@pytest.mark.parametrize("size", [2, 3])
def test_affine_invariance(depth, size):
    rng = np.random.default_rng(size)
    values = rng.standard_t(3, size=(40, size))
    moved = (values @ rng.normal(size=(size, size)) + 50) * np.logspace(-4, 5, size)
    close(depth(cloud(moved), "k"), depth(cloud(values), "k"), 1e-8)


SYMMETRIC = {
    "triangle": np.random.default_rng(0).normal(size=(3, 2)),
    "simplex": np.random.default_rng(1).normal(size=(4, 3)),
    "flat simplex": np.random.default_rng(2).normal(size=(4, 5)),
    "grid": np.indices((5, 4)).reshape(2, -1).T / 7,
    "opposite": np.kron([[1], [-1]], np.random.default_rng(3).normal(size=(9, 3))),
    "mirrored": np.kron([[1, 1, 1], [1, 1, -1]], np.ones((9, 1)))
    * np.tile(np.random.default_rng(4).normal(size=(9, 3)), (2, 1)),
}


@each([d for d in INVARIANT if "directions" in d.keywords and "tail" not in d.keywords])
@pytest.mark.parametrize("name", SYMMETRIC)
def test_rounding_does_not_choose_the_directions_of_a_symmetric_sample(depth, name):
    values, rng = SYMMETRIC[name], np.random.default_rng(0)
    m, size = values.shape
    points = np.concatenate([values, rng.dirichlet(np.ones(m), 9) @ values])
    expected = depth(cloud(points), "k", reference=cloud(values))
    for _ in range(3):
        scale, shift = rng.lognormal(size=size), rng.normal(size=size)
        ours, theirs = (cloud(v * scale + shift) for v in (points, rng.permutation(values)))
        close(depth(ours, "k", reference=theirs), expected, 1e-8)


@each([*ALL, MCD])
def test_gaps_row_order_and_an_own_reference_change_nothing(depth):
    data = stations()[0]
    complete = data.dropna("day")
    before = data.copy()
    result = depth(data, "k")
    assert data.identical(before)
    assert result.isnull().equals(data.isnull().any("k"))
    close(result.dropna("day"), depth(complete, "k"), 1e-9)
    close(depth(data[::-1].T, "k")[::-1], result, 1e-9)
    close(depth(data, "k", reference=data), result)


@each(ALL)
def test_problems_tiles_chunks_and_marginals_agree(depth, monkeypatch):
    data = stations()
    result = depth(data, "k", sample="day")
    assert result.dims == ("station", "day") and result.name == depth.func.__name__
    close(result, [depth(one, "k") for one in data])
    close(pickle.loads(pickle.dumps(cloud_marginal(depth)))(data.values), result)
    with nothing_computed():
        lazy = depth(data.chunk(station=2, day=13, k=1), "k", sample="day")
        scored = depth(data.chunk(day=13), "k", sample="day", reference=data)
    for other in dask.compute(lazy, scored):
        close(other, result)
    monkeypatch.setattr(driver, "_POINTS", 10)
    close(depth(data.transpose("k", "day", "station"), "k", sample="day").T, result)


@each([d for d in [*INVARIANT, MCD] if d.func is not xdepth.simplicial])
def test_a_constant_or_dependent_coordinate_is_ignored(depth):
    values = np.random.default_rng(0).normal(size=(30, 2))
    expected = depth(cloud(values), "k")
    for third in (np.full(30, 0.1), np.zeros(30), values @ [0.3, -2] + 7):
        sample = cloud(np.c_[third, values])
        close(depth(sample, "k"), expected, 1e-8)
        close(depth(sample[:3] + np.array([0.01, 0, 0]), "k", reference=sample), 0)


@each([*ALL, MCD])
def test_equal_points_and_tiny_samples(depth):
    close(depth(cloud(np.full((20, 2), 0.1)), "k"), 1)
    for m in (1, 2, 3):
        values = np.full((20, 2), np.nan)
        values[:m] = [[0, 0], [1, 2], [3, 1]][:m]
        result = depth(cloud(values), "k").values
        undefined = m < {xdepth.simplicial: 3, xdepth.oja: 2}.get(depth.func, 0)
        assert undefined or (result[:m] >= 0).all()


@each([INVARIANT[i] for i in (0, 5, 14)] + [MCD])
@pytest.mark.parametrize("size", [2, 3])
def test_a_robust_depth_does_not_care_how_far_an_outlier_is(depth, size):
    values = np.random.default_rng(0).normal(size=(40, size))
    near, far = (np.r_[np.full((1, size), x), values] for x in (1e6, 1e20))
    close(depth(cloud(far), "k")[1:], depth(cloud(near), "k")[1:], 1e-9)


@pytest.mark.parametrize("outlier", [1e3, 1e8, 1e20])
def test_an_outlier_does_not_spoil_the_random_directions(outlier):
    data = cloud(np.r_[np.random.default_rng(0).normal(size=(60, 3)), np.full((1, 3), outlier)])
    assert (data.depth.halfspace("k", directions=1000) - data.depth.halfspace("k")).mean() < 0.015
    close(data.depth.projection("k"), data.depth.projection("k", directions=30_000), 0.05)


@each(ALL)
def test_results_save(depth, tmp_path):
    result = depth(stations(), "k", sample="day")
    assert "units" not in result.attrs and result.attrs["long_name"]
    result.to_netcdf(tmp_path / "depth.nc")
    assert xr.load_dataarray(tmp_path / "depth.nc").identical(result)


@each(ALL)
def test_infinite_coordinates_are_refused(depth):
    with pytest.raises(ValueError, match="infinite"):
        depth(stations().fillna(np.inf), "k")


def test_on_a_line_infinity_is_an_ordinary_extreme():
    data = cloud([[-np.inf], [0], [1], [np.inf]])
    close(data.depth.halfspace("k"), [1 / 4, 1 / 2, 1 / 2, 1 / 4])
    close(data.depth.simplicial("k"), [1 / 2, 5 / 6, 5 / 6, 1 / 2])


@pytest.mark.parametrize(
    ("name", "shape", "remedy"),
    [
        ("halfspace", (5000, 8), "directions="),
        ("halfspace", (400, 365), "directions="),
        ("simplicial", (50_000, 3), "simplices="),
        ("simplicial", (100, 30), "12 dimensions"),
        ("simplicial", (3, 3), "4 corners"),
        ("halfspace", (100, 12), "directions="),
        ("oja", (3, 5), "5 sample points"),
        ("oja", (1000, 5), "simplices="),
        ("majority", (1000, 5), "simplices="),
        ("peeling", (1000, 15), "directions="),
    ],
)
def test_what_is_out_of_reach_is_refused_before_any_work(name, shape, remedy):
    with nothing_computed(), pytest.raises(ValueError, match=remedy):
        getattr(xdepth, name)(cloud(np.zeros(shape)).chunk(), "k")


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("halfspace", {"directions": 0}),
        ("halfspace", {"directions": 2.5}),
        ("halfspace", {"reduce": "max"}),
        ("halfspace", {"reduce": "mean"}),
        ("halfspace", {"tail": 500}),
        ("simplicial", {"simplices": True}),
        ("mahalanobis", {"scatter": "robust"}),
        ("mahalanobis", {"fraction": 0.7}),
        ("mahalanobis", {"fraction": 0.2, "scatter": "mcd"}),
        ("lp", {"p": 0}),
        ("lp", {"standardize": True, "p": 1}),
        ("likelihood", {"bandwidth": -1}),
    ],
)
def test_bad_options_are_named(name, options):
    with nothing_computed(), pytest.raises(ValueError, match=next(iter(options))):
        getattr(xdepth, name)(stations().chunk(), "k", **options)


def test_marginals_by_name_function_or_partial():
    values = stations().values
    close(cloud_marginal("zonoid")(values), cloud_marginal(xdepth.zonoid)(values, values))
    for wrong in ("mbd", xdepth.mbd, 3):
        with pytest.raises(ValueError, match="not a point-cloud depth"):
            cloud_marginal(wrong)
    with pytest.raises(TypeError, match="sample"):
        cloud_marginal(partial(xdepth.halfspace, sample="day"))


def test_peeling_beside_a_far_outlier():
    values = np.random.default_rng(0).normal(size=(50, 3))
    near, far, fill = (cloud(np.r_[[[x, -x, 2 * x]], values]) for x in (1e5, 1e9, 1e20))
    close(far.depth.peeling("k"), near.depth.peeling("k"))
    with pytest.raises(ValueError, match="fill value"):
        fill.depth.peeling("k")


@pytest.mark.parametrize("name", ["projection", "weighted_halfspace"])
def test_directions_in_parts_give_the_same_depths(name, monkeypatch):
    data = cloud(np.random.default_rng(0).exponential(size=(700, 2)).round(1))
    parts = getattr(data.depth, name)("k")
    monkeypatch.setattr(driver, "_PROJECTED", 1 << 40)
    close(parts, getattr(data.depth, name)("k"))


@pytest.mark.parametrize("decimals", [0, 1, 9])
def test_the_planar_chain_peels_as_qhull_does(decimals, monkeypatch):
    values = np.random.default_rng(decimals).standard_t(3, size=(900, 2)).round(decimals)
    points, sample = cloud(values), cloud(values[:600])
    found = points.depth.peeling("k", reference=sample)
    monkeypatch.setattr(hulls, "_chain", partial(hulls._faces, slack=1e-9))
    close(found, points.depth.peeling("k", reference=sample), 0)
