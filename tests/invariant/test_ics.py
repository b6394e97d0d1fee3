"""Invariant coordinates: peers' values, the talk's identities, and hard inputs."""

import json

import numpy as np
import pytest
import xarray as xr
from scipy.linalg import eigh

import xdepth
from tests.support import close, nothing_computed, shared

PAIRS = [("cov", "cov4"), ("mcd", "cov"), (lambda d: 1 / d, np.sqrt)]


def cloud(values):
    return xr.DataArray(values, dims=("point", "axis"))


@pytest.fixture
def points():
    return np.random.default_rng(0).gamma([1, 2, 4, 8, 16], size=(80, 5))


@pytest.mark.parametrize("name", ["cloud_2d", "cloud_3d", "cloud_4d"])
def test_peers(name):
    content = json.loads(shared(f"reference/{name}.json").read_text())
    data, outputs = cloud(content["input"]["X"]), content["outputs"]
    peer = outputs["ICS 1.4-2: ICS(X, S1=cov, S2=cov4, center=TRUE, fix_signs=scores)"]
    result = data.depth.ics_outliers("axis")
    close(result["kurtosis"], peer["gen_kurtosis"], 1e-9)
    close(result.scores, peer["scores"], 1e-9)
    close(result.eigenfunctions.T, peer["W"], 1e-9)

    peer = outputs[
        "ICSOutlier 0.4-0: comp_norm_test(test=agostino, level=0.05), ics_distances(index=first)"
    ]
    close(result.pvalue, peer["agostino_p"], 1e-9)
    assert list(np.flatnonzero(result.selected)) == peer["selected"]
    first = data.depth.ics_outliers("axis", components=1)
    close(first.distance, peer["distances_first_component"], 1e-9)
    limit = outputs["ICSOutlier 0.4-0: dist_simu_test(index=first, m=2000, level=0.025)"]
    close(first.cutoff, limit, 0.15)  # Both have a standard error of about 0.035.


def test_weighted_covariances(points):
    centred = points - points.mean(0)
    d = np.sqrt((centred @ np.linalg.inv(np.cov(points.T)) * centred).sum(1))
    first, second = [(centred.T * w(d) ** 2) @ centred / 80 for w in PAIRS[2]]
    result = cloud(points).depth.ics("axis", scatters=PAIRS[2])
    h = result.eigenfunctions.values
    close(result["kurtosis"], eigh(second, first)[0][::-1], 1e-9)
    close(h.T @ first @ h, np.eye(5), 1e-10)
    close(result.duals, first @ h, 1e-10)


@pytest.mark.parametrize("scatters", PAIRS)
def test_reconstruction_and_affine_invariance(points, scatters):
    result = cloud(points).depth.ics("axis", scatters=scatters)
    close(xr.dot(result.scores, result.duals) + result.center, points, 1e-10)
    close(xr.dot(cloud(points) - result.center, result.eigenfunctions), result.scores, 1e-10)
    assert (result.scores.mean("point") > result.scores.median("point")).all()
    moved = points @ np.random.default_rng(1).normal(size=(5, 5)) + 100
    close(cloud(moved).depth.ics("axis", scatters=scatters).scores, result.scores, 1e-8)


def test_the_basis_does_not_matter(points):
    """Corollary 1: a grid, a basis on it and any coefficients give the same functions."""
    t = np.linspace(0, 1, 40) ** 1.5 * 3
    basis = xr.DataArray(t ** np.arange(5)[:, None], {"t": t}, ("axis", "t"))
    curves = xr.dot(cloud(points), basis)
    expected = curves.depth.ics("t", space="l2")
    assert expected.sizes["ic"] == 5
    inner = ((curves - expected.center) * expected.eigenfunctions).integrate("t")
    close(inner, expected.scores, 1e-8)
    close(xr.dot(expected.scores, expected.duals) + expected.center, curves, 1e-8)
    xr.testing.assert_allclose(curves.depth.ics("t", basis=basis[:, ::-1]), expected, atol=1e-7)

    for change in np.eye(5), np.random.default_rng(1).normal(size=(5, 5)):
        other = basis.copy(data=np.linalg.solve(change, basis.values))
        gram = (other * other.rename(axis="b")).integrate("t")
        result = cloud(points @ change).depth.ics("axis", gram=gram)
        close(result.scores, expected.scores, 1e-8)
        for name in "eigenfunctions", "duals":
            close(xr.dot(other, result[name]), expected[name], 1e-5)


def test_scikit_fda_bases(points):
    skfda = pytest.importorskip("skfda")
    basis = skfda.representation.basis.BSplineBasis((0, 2), 5)
    t = np.linspace(0, 2, 2001)
    curves = xr.DataArray(skfda.FDataBasis(basis, points)(t)[..., 0], {"t": t}, ("point", "t"))
    on_grid, exact = curves.depth.ics("t", basis=basis), cloud(points).depth.ics("axis", gram=basis)
    close(on_grid.scores, exact.scores, 1e-9)
    close(on_grid.eigenfunctions, basis(t)[..., 0].T @ exact.eigenfunctions.values, 1e-3)


def test_reconstruction_of_densities_after_saving_as_float32(tmp_path):
    density = xdepth.datasets.contaminated_samples("tail", 60).depth.densities("draw", knots=4)
    result = density.depth.ics()
    rebuilt = (xr.dot(result.scores, result.duals) + result.center).depth.inverse_clr()
    close(rebuilt, density, 1e-10)
    density.astype("f4").to_netcdf(tmp_path / "density.nc")
    saved = xr.load_dataarray(tmp_path / "density.nc")
    for again in saved.depth.ics(), saved.astype(float).drop_attrs().depth.ics(space="bayes"):
        close(again.scores, result.scores, 1e-4)


def test_ill_conditioning_and_redundant_columns(points):
    expected = cloud(points).depth.ics("axis").scores
    turn = np.linalg.qr(np.random.default_rng(1).normal(size=(5, 5)))[0]
    close(cloud(points * 10.0 ** np.arange(-60, 90, 30)).depth.ics("axis").scores, expected, 1e-10)
    close(cloud(points * np.logspace(0, -10, 5) @ turn).depth.ics("axis").scores, expected, 1e-4)
    close(cloud(points + 1e8).depth.ics("axis").scores, expected, 1e-6)
    padded = np.c_[points, points[:, :2].sum(1), np.full(80, 0.1), np.full(80, np.nan)]
    close(cloud(padded).depth.ics("axis").scores, expected, 1e-10)


def test_rank_keeps_principal_components(points):
    u, s, _ = np.linalg.svd(points - points.mean(0), full_matrices=False)
    result = cloud(points).depth.ics("axis", rank=3)
    close(result.scores, cloud(u[:, :3]).depth.ics("axis").scores, 1e-9)
    close(result.explained, (s[:3] ** 2).sum() / (s**2).sum())


def test_curves_with_gaps_need_a_basis(points):
    t = np.linspace(0, 1, 50)
    curves = xr.DataArray(points[:, :4] @ t ** np.arange(4)[:, None], {"t": t}, ("point", "t"))
    expected = curves[1:].depth.ics("t", space="l2").scores
    curves[0, 9:], curves[1, 20:30], curves[2, ::2] = np.nan, np.nan, np.nan
    scores = curves.depth.ics("t", basis=4).scores
    assert scores[0].isnull().all()
    close(scores[1:], expected, 1e-9)
    with pytest.raises(ValueError, match="basis="):
        curves.depth.ics("t", space="l2")


def test_problems_chunks_and_saving(points, tmp_path):
    values = np.stack([points, points[::-1] ** 2, points * np.nan])
    values[1, 3, 2], values[0, 5] = np.nan, 60
    data = xr.DataArray(values, {"point": np.arange(80) + 7}, ("site", "point", "axis"))
    before, options = data.copy(), {"sample": "point", "simulations": 20}
    result = data.depth.ics_outliers("axis", **options)
    close(result.scores[1].dropna("point"), data[1].dropna("point").depth.ics("axis").scores)
    assert result.outlier[0, 5] and not result.outlier[1, 3] and not result.outlier[2].any()
    with nothing_computed():
        lazy = data.T.chunk(site=2, point=30, axis=2).depth.ics_outliers("axis", **options)
    assert lazy.scores.dims == ("point", "site", "ic")
    xr.testing.assert_allclose(lazy.compute().transpose("site", ...), result, atol=1e-10)
    result.to_netcdf(tmp_path / "result.nc")
    xr.testing.assert_identical(xr.load_dataset(tmp_path / "result.nc"), result)
    xr.testing.assert_identical(data, before)


def test_maps_with_a_mask(points):
    patterns = np.random.default_rng(1).normal(size=(5, 6, 7))
    patterns[:, 0, :3] = np.nan
    maps = xr.DataArray(np.tensordot(points, patterns, 1), dims=("point", "y", "x"))
    result = maps.transpose("x", "point", "y").depth.ics(("y", "x"), space="l2")
    close(result.scores, cloud(points).depth.ics("axis").scores, 1e-9)
    close((result.center + xr.dot(result.scores, result.duals)).T, maps, 1e-9)


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda x: x[:6], {}, "too few.*rank="),
        (lambda x: x.where(x.point < 6), {}, "too few.*rank="),
        (lambda x: x[:5], {"space": "l2"}, "too few.*rank="),
        (lambda x: x.where(x < 20, np.inf), {}, "infinite"),
        (lambda x: x * 0 + 0.1, {}, "all the same"),
        (lambda x: x * np.nan, {}, "No sample"),
        (lambda x: x - 5, {"space": "bayes"}, "negative"),
        (lambda x: x.rename(point="ic"), {}, "Rename"),
        (lambda x: x, {"space": "L2"}, "unknown"),
        (lambda x: x, {"scatters": "mcd"}, "pair"),
        (lambda x: x, {"scatters": ("cov", "cov")}, "differ"),
        (lambda x: x, {"gram": np.ones((5, 5))}, "positive definite"),
        (lambda x: x, {"gram": np.eye(4)}, "shape"),
        (lambda x: x, {"components": 6}, "exceeds"),
        (lambda x: x, {"components": [0]}, "positive integer"),
        (lambda x: x, {"level": 0.975}, "small probability"),
    ],
)
def test_errors(points, change, options, message):
    with pytest.raises(ValueError, match=message):
        change(cloud(points)).depth.ics_outliers("axis", **options)
