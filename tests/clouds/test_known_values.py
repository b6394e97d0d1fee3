"""Values from other packages, and closed forms."""

import itertools

import numpy as np
import pytest
from scipy import stats

import xdepth
from tests.clouds.oracles import cloud
from tests.support import close, peer_values
from xdepth._kernels.geometry.mcd import mcd
from xdepth.depths.clouds._kernels.medcouple import sorted_medcouple

FILES = ["cloud_2d", "cloud_lattice_2d", "cloud_3d", "cloud_4d"]
PEERS = {
    "depth.halfspace(Z, X, exact=TRUE)": ("halfspace", {}),
    "definition of halfspace depth(Z, X)": ("halfspace", {}),
    "depth.simplicial(Z, X, exact=TRUE)": ("simplicial", {}),
    "definition of simplicial depth(Z, X)": ("simplicial", {}),
    "depth.zonoid(Z, X)": ("zonoid", {}),
    "depth.Mahalanobis(Z, X)": ("mahalanobis", {}),
    "depth.qhpeeling(Z, X)": ("peeling", {}),
    "depth.L2(Z, X, mah.estimate=none)": ("lp", {}),
    "depth.L2(Z, X, mah.estimate=moment)": ("lp", {"standardize": True}),
    "depth.simplicialVolume(Z, X, exact=TRUE, mah.estimate=none)": ("oja", {}),
    "depth.simplicialVolume(Z, X, exact=TRUE, mah.estimate=moment)": ("oja", {"standardize": True}),
}


def load(file):
    given, outputs = peer_values(file)
    outputs = {key.split(": ")[1]: value for key, value in outputs.items()}
    return cloud(np.r_[given["X"], given["Q"]]), cloud(given["X"]), outputs


@pytest.mark.parametrize("file", FILES)
def test_the_trusted_values(file):
    points, sample, outputs = load(file)
    keys = [key for key in PEERS if key in outputs]
    assert len(keys) >= 9
    for key in keys:
        name, options = PEERS[key]
        depth = getattr(xdepth, name)
        tolerance = 1e-7 if name == "zonoid" else 1e-11  # The peer's zonoid depth exceeds 1.
        close(depth(points, "k", reference=sample, **options), outputs[key], tolerance)
        close(depth(sample, "k", **options), outputs[key][: len(sample)], tolerance)


def test_projection_depth_approaches_the_exact_one_from_above():
    points, sample, outputs = load("cloud_2d")
    exact = outputs["definition of projection depth(Z, X), exact, unscaled MAD"]
    for directions, tolerance in [(1000, 3e-3), (20_000, 2e-4)]:
        excess = points.depth.projection("k", reference=sample, directions=directions) - exact
        assert excess.min() > -1e-12 and excess.max() < tolerance


def test_adjusted_outlyingness_is_that_of_robustbase():
    _, sample, outputs = load("cloud_2d")
    depth = sample.depth.projection("k", skew=True, directions=1275)
    expected = outputs["adjOutlyingness(X, ndir=20400)"]["adjout"]
    # Along the normal of points 1 and 28, both are the median. Rounding splits that tie in
    # robustbase, which moves the medcouple, a fence, and so its value for point 18.
    expected[18] = 5.88270950880202
    close(1 / depth - 1, expected, 1e-9)


def test_medcouple_and_adjusted_outlyingness_on_a_line():
    given, outputs = peer_values("univariate")
    given = {name: np.array(values, float) for name, values in given["samples"].items()}
    for name, expected in outputs["numpy 2.4.6: definition of medcouple"].items():
        close(sorted_medcouple(np.sort(given[name]), 0.0), expected)
        depth = cloud(given[name][:, None]).depth.projection("k", skew=True)
        close(1 / depth - 1, outputs["robustbase 0.95-0: adjOutlyingness(x)"][name]["adjout"], 1e-9)


def test_medcouple_with_ties():
    from statsmodels.stats.stattools import medcouple as expected

    rng = np.random.default_rng(0)
    for m in range(3, 60):
        values = rng.lognormal(size=m).round(m % 3)
        close(sorted_medcouple(np.sort(values), 0.0), expected(values, use_fast=False))


@pytest.mark.parametrize("bandwidth", [None, 0.3])
def test_likelihood_is_the_kernel_density(bandwidth):
    points, sample, _ = load("cloud_3d")
    density = stats.gaussian_kde(sample.values.T, bandwidth)(points.values.T)
    close(points.depth.likelihood("k", reference=sample, bandwidth=bandwidth), density)


def test_likelihood_on_a_slanted_line_is_the_density_along_it():
    along = np.random.default_rng(0).normal(size=30)
    close(
        cloud(along[:, None] * [0.6, 0.8]).depth.likelihood("k"), stats.gaussian_kde(along)(along)
    )


@pytest.mark.parametrize("p", [0.5, 1, 3, np.inf])
def test_lp_for_any_order(p):
    points, sample, _ = load("cloud_3d")
    norms = np.linalg.norm(points.values[:, None] - sample.values, p, axis=2)
    close(points.depth.lp("k", reference=sample, p=p), 1 / (1 + norms.mean(axis=1)))


def test_mcd_keeps_the_clean_points_and_is_consistent():
    from sklearn.covariance import MinCovDet

    values = np.random.default_rng(0).normal(size=(300, 2))
    values[:30] += 9
    fit = mcd(values)
    assert not fit.support[:30].any() and fit.support[30:].mean() > 0.95
    close(fit.location, MinCovDet(random_state=0).fit(values).location_, 0.03)
    close(fit.covariance, np.eye(2), 0.2)
    centred = values - fit.location
    squared = (centred @ np.linalg.inv(fit.covariance) * centred).sum(axis=1)
    close(cloud(values).depth.mahalanobis("k", scatter="mcd"), 1 / (1 + squared))


def test_an_exact_fit_gives_the_others_depth_zero():
    values = np.random.default_rng(0).normal(size=(40, 2))
    values[:30, 1] = 0
    depth = cloud(values).depth.mahalanobis("k", scatter="mcd").values
    assert (depth[:30] > 0).all() and (depth[30:] == 0).all()


def test_population_depths_of_the_normal_distribution():
    sample = cloud(np.random.default_rng(0).normal(size=(20_000, 2)))
    radius = np.array([0.3, 1.0, 2.0])
    points = cloud(radius[:, None] * [0.6, -0.8])
    close(points.depth.halfspace("k", reference=sample), stats.norm.sf(radius), 0.01)
    close(points.depth.projection("k", reference=sample), 1 / (1 + radius / 0.6745), 0.015)
    alpha = points.depth.zonoid("k", reference=sample).values
    close(stats.norm.pdf(stats.norm.isf(alpha)) / alpha, radius, 0.03)
    close(cloud([[0, 0]]).depth.simplicial("k", reference=sample), 0.25, 0.001)


@pytest.mark.parametrize("directions", [None, 200])
def test_tails_order_the_points_outside_the_hull(directions):
    rng = np.random.default_rng(0)
    sample = cloud(rng.normal(size=(2000, 2)) / np.abs(rng.normal(size=(2000, 1))))
    radius = np.array([0.5, 2, 1e2, 1e5, 1e6])
    points = cloud(radius[:, None] * [0.6, 0.8])
    plain = points.depth.halfspace("k", reference=sample, directions=directions).values
    # From 100 points γ, and so the logarithm, has a standard error of 10%; 20% without a centre.
    for tail, (center, error) in itertools.product(
        (100, "auto"), [(0, 0.1), ("median", 0.1), (None, 0.2)]
    ):
        options = {"directions": directions, "tail": tail, "center": center}
        depth = points.depth.halfspace("k", reference=sample, **options)
        assert (depth.diff("point") < 0).all() and depth[-1] > plain[-1] == 0
        close(depth[:2], plain[:2])
        close(np.log(depth) / np.log(stats.cauchy.sf(radius)), 1, 2 * error)


def test_adjusted_outlyingness_to_the_fences():
    x = np.random.default_rng(0).lognormal(size=40)
    centre, (first, third) = np.median(x), np.quantile(x, [0.25, 0.75])
    above, below = x[x > centre, None] - centre, centre - x[x < centre]
    skew = np.median((above - below) / (above + below))
    low = first - 1.5 * np.exp(-4 * skew) * (third - first)
    high = third + 1.5 * np.exp(3 * skew) * (third - first)
    expected = 1 / (1 + (x - centre) / (np.where(x > centre, high, low) - centre))
    for sign in 1, -1:
        close(cloud(sign * x[:, None]).depth.projection("k", skew="fence"), expected)


@pytest.mark.parametrize("unit", [1e-14, 1e-9, 1e14])
@pytest.mark.parametrize("method", ["linfinity", "lp", "oja"])
def test_units_do_not_change_the_order(method, unit):
    points = cloud(np.random.default_rng(0).normal(size=(60, 3)))
    for name in "depth_rank", "central_region":
        plain, scaled = (
            getattr(a.depth, name)("k", method=method) for a in (points, unit * points)
        )
        close(*(getattr(result, "central", result) for result in (scaled, plain)))


def test_a_flat_sample_has_no_volume():
    line = np.random.default_rng(0).normal(size=(20, 1)) * [0.1, 0.7] + 3
    close(cloud(line).depth.oja("k"), 1)
