import numpy as np
import pytest
import xarray as xr

import xdepth
from tests.support import close, curves, nothing_computed, real

BOTH = pytest.mark.parametrize("detector", [xdepth.boxplot, xdepth.tvd_outliers])


def clean(kind, n, points, total=3000):
    rng = np.random.default_rng([n, points])
    x = rng.normal(size=(total // n, n, points))
    if kind == "walks":
        x = x.cumsum(axis=2)
    elif kind == "smooth":
        x = x[..., :5] @ np.cos(np.arange(5)[:, None] * np.linspace(0, 3, points))
    elif kind == "skewed":
        x = np.exp(x / 2)
    elif kind == "rounded":
        x = (2 * x).round()
    elif kind == "gappy":
        start, length = rng.integers(0, points, (2, *x.shape[:2], 1))
        x[(np.arange(points) - start) % points < length / 2] = np.nan
    return xr.DataArray(x, dims=("case", "curve", "t"))


@BOTH
@pytest.mark.parametrize("kind", ["noise", "walks", "smooth", "skewed", "rounded", "gappy"])
@pytest.mark.parametrize(("n", "points"), [(10, 120), (17, 24), (35, 60)])
def test_few_clean_curves_are_flagged(detector, kind, n, points):
    found = detector(clean(kind, n, points), "t", sample="curve")
    assert found.get("magnitude_outlier", found.outlier).mean() < (
        0.03 if kind == "skewed" else 0.02
    )


@pytest.mark.parametrize("kind", ["lognormal", "student", "rain"])
def test_long_tails_widen_the_fences(kind):
    rng, shape = np.random.default_rng(3), (40, 45, 200)
    x = {
        "lognormal": rng.lognormal(size=shape),
        "student": rng.standard_t(3, shape),
        "rain": rng.gamma(0.8, size=shape) * (rng.random(shape) < 0.45),
    }[kind]
    x[:, 0, 50:70] += 500
    flags = xr.DataArray(x, dims=("case", "curve", "t")).depth.boxplot("t", sample="curve").outlier
    assert flags[:, 0].all() and flags[:, 1:].mean() < 0.025


def test_long_tails_in_parts_of_curves():
    da = clean("skewed", 30, 90, 30)[0] ** 2
    close(da.chunk(curve=7, t=23).depth.boxplot("t").factor, da.depth.boxplot("t").factor)


@BOTH
@pytest.mark.parametrize("kind", ["noise", "walks", "smooth"])
def test_large_samples_get_the_published_rule(detector, kind):
    da = clean(kind, 150, 40)
    found = detector(da, "t", sample="curve")
    xr.testing.assert_equal(found, detector(da, "t", sample="curve", factor=1.5))


@BOTH
def test_the_result_holds_the_factor_used(detector):
    da = clean("noise", 10, 100)[0]
    found = detector(da, "t")
    assert found.factor > 3
    xr.testing.assert_equal(found, detector(da, "t", factor=float(found.factor)))


@pytest.mark.parametrize(("n", "bad"), [(5, 1), (10, 1), (10, 2), (20, 4), (100, 20)])
@pytest.mark.parametrize("shift", [25, 1e6])
def test_gross_outliers_do_not_hide_themselves(n, bad, shift):
    da = clean("noise", n, 50, 1000)
    found = (da + shift * (da.curve < bad)).depth.boxplot("t", sample="curve")
    assert found.outlier[:, :bad].mean() > 0.95


def test_one_of_three_can_be_an_outlier():
    x = np.random.default_rng(0).normal(size=(3, 20)) + np.array([[0], [0], [1e6]])
    assert curves(x).depth.boxplot("t").outlier.values.tolist() == [False, False, True]


@BOTH
def test_the_factor_ignores_chunks_units_and_order(detector):
    da = clean("gappy", 14, 30, 100)
    expected = detector(da, "t", sample="curve").factor
    with nothing_computed():
        lazy = detector(da.chunk(case=3, curve=5, t=11), "t", sample="curve")
    close(lazy.factor, expected)
    close(detector(1e-9 * da[:, ::-1] + 1e-7, "t", sample="curve").factor, expected)


@pytest.mark.parametrize("name", ["australia_daily", "trentino_daily"])
def test_real_stations_give_a_short_list(name):
    years = real(name).tasmax.depth.fold("time")
    for detector in xdepth.boxplot, xdepth.tvd_outliers:
        flags = detector(years, "day", sample="year").outlier
        assert flags.sum() < 0.03 * (years.count("day") > 0).sum()
