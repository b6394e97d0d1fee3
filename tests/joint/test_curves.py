"""Joint depths of multivariate curves."""

from functools import partial
from itertools import combinations

import numpy as np
import pytest
import xarray as xr
from scipy.optimize import nnls

import xdepth
from tests.support import close, messy, nothing_computed, peer_values

JOINT = {"dim": "t", "component": "c"}


def joint(values):
    return xr.DataArray(np.asarray(values, float), dims=("curve", "t", "c"))


def band_oracle(curves, sample):
    def holds(corners, point):
        matrix, target = np.vstack([corners.T, np.ones(len(corners))]), np.r_[point, 1]
        # The residual that nnls reports can be 0 for a singular matrix when the true one is not.
        return np.abs(matrix @ nnls(matrix, target)[0] - target).max() < 1e-9

    simplices = np.array(list(combinations(sample, sample.shape[2] + 1))).swapaxes(1, 2)
    return [np.mean([all(map(holds, each, curve)) for each in simplices]) for curve in curves]


def test_peer_values():
    given, peers = peer_values("curves_bivariate")
    x, q = joint(given["X"]), joint(given["Q"])
    for key, data in ("X", x), ("Q", q):
        expected = peers[f"ddalpha 1.3.13: depthf.fd2({key}, X, d=T)"]
        close(data.depth.integrated(**JOINT, reference=x), expected["Half_FD"], 1e-7)
        found = data.depth.integrated(**JOINT, reference=x, marginal="simplicial")
        close(found, expected["Simpl_FD"], 1e-7)
    for modified in True, False:
        key = f"ddalpha 1.3.13: depthf.simplicialBand(Q, X, modified={str(modified).upper()}, d=T)"
        close(q.depth.simplicial_band(**JOINT, reference=x, modified=modified), peers[key], 1e-11)


@pytest.mark.parametrize("size", [1, 2, 3])
@pytest.mark.parametrize("seed", range(3))
def test_simplicial_band_on_a_lattice(size, seed):
    rng = np.random.default_rng(seed)
    values = rng.integers(-1, 2, (9, 1, size)) + (rng.random((9, 3, size)) < 0.15) * 1.0
    values[0, :, 0] = values[:, 1] = np.nan
    expected = [np.nan, *band_oracle(values[1:, ::2], values[1:, ::2])]
    for stored in values * 0.1 + 288.15, (values * 0.1 + 15.3).astype(np.float32):
        close(
            xr.DataArray(stored, dims=("curve", "t", "c")).depth.simplicial_band(**JOINT), expected
        )


def test_long_curves_and_sampled_simplices():
    rng = np.random.default_rng(0)
    values = rng.normal(size=(8, 1, 2)) + 0.1 * rng.normal(size=(8, 100, 2))
    exact = joint(values).depth.simplicial_band(**JOINT)
    close(exact, band_oracle(values, values))
    close(joint(values).depth.simplicial_band(**JOINT, simplices=20_000), exact, 0.015)


@pytest.mark.parametrize(
    "marginal", ["halfspace", "mahalanobis", partial(xdepth.weighted_halfspace, directions=8)]
)
def test_integrated_is_the_weighted_mean_of_cloud_depths(marginal):
    data = joint(messy(np.random.default_rng(1), (15, 6, 2), 0.1))
    data = data.assign_coords(t=[0, 1, 2, 4, 6, 8])
    data[0, :, 0] = np.nan
    func = getattr(xdepth, marginal) if isinstance(marginal, str) else marginal
    pointwise, q = func(data, "c", sample="curve"), data.notnull().all("c").sum("curve") / 14
    spacing = xr.DataArray([1, 1, 1, 2, 2, 2], dims="t")
    for options, factor in ({}, q), ({"min_coverage": 0.7}, (q - 0.7).clip(0)):
        found = data.depth.integrated(**JOINT, marginal=marginal, **options)
        close(found, pointwise.weighted(spacing * factor).mean("t"))


def test_one_component_gives_the_univariate_depths():
    data = joint(messy(np.random.default_rng(2), (12, 7, 1)))
    for weights in None, "volume", "std":
        expected = data[..., 0].depth.integrated("t", weights=weights)
        close(data.depth.integrated(**JOINT, weights=weights), expected)
    close(data[..., 0].depth.simplicial_band("t", modified=True), data[..., 0].depth.mbd("t"))


@pytest.mark.parametrize("size", [2, 3])
def test_volume_weights_follow_the_determinant(size):
    rng = np.random.default_rng(3)
    cloud = rng.normal(size=(30, size))
    data = joint(np.stack([cloud, 2 * cloud[::-1] + 7, 0 * cloud], axis=1))
    pointwise = data.depth.mahalanobis("c", sample="curve")
    expected = pointwise.weighted(xr.DataArray([1, 2**size, 0], dims="t")).mean("t")
    close(data.depth.integrated(**JOINT, marginal="mahalanobis", weights="volume"), expected, 1e-7)


@pytest.mark.parametrize(
    "name, options",
    [
        ("integrated", {"weights": "volume"}),
        ("integrated", {"phi": np.sqrt}),
        ("simplicial_band", {"min_coverage": 1}),
        ("simplicial_band", {"modified": True}),
    ],
)
def test_affine_maps_problems_and_chunks(name, options, tmp_path):
    rng = np.random.default_rng(4)
    values = rng.normal(size=(2, 14, 1, 2)) + 0.3 * messy(rng, (2, 14, 5, 2), 0.02)
    data = xr.DataArray(values, dims=("s", "curve", "t", "c"))
    run = partial(getattr(xdepth, name), **JOINT, sample="curve", **options)
    depth = run(data)
    close(run(data[1]), depth[1])
    close(run(data.copy(data=values @ [[2, 1], [-50, 3]] + 9).T).T, depth, 1e-7)
    close(run(data[:, :3], reference=data), depth[:, :3])
    with nothing_computed():
        lazy = run(data.chunk(curve=5, t=2, c=1))
    close(lazy, depth)
    depth.to_netcdf(tmp_path / "depth.nc")


def test_refusals():
    data = joint(np.zeros((3000, 2, 3)))
    for call, message in [
        (partial(data.depth.simplicial_band), "out of reach"),
        (partial(data[:9].where(data.curve[:9] + data.t > 0).depth.simplicial_band), "complete"),
        (partial(data.depth.simplicial_band, component_weights=[1, 2, 3]), "jointly"),
        (partial(data.depth.integrated, component_weights=[1, 2, 3]), "jointly"),
        (partial(data.depth.integrated, marginal="mbd"), "not a point-cloud depth"),
        (partial(data[:9].depth.integrated, weights="std"), "volume"),
        (partial((data[:9] + np.inf).depth.simplicial_band), "infinite"),
    ]:
        with pytest.raises(ValueError, match=message):
            call(**JOINT)
