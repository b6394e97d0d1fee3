"""The extreme-value correction, Hill's estimator and the simulators."""

import numpy as np
import pytest
import xarray as xr
from scipy import stats

import xdepth
from examples import extreme_tails
from tests.support import close, curves, nothing_computed
from xdepth._kernels.tails import tail_depth


def hill(sizes, kappa):
    top = np.sort(sizes)[::-1]
    return np.log(top[:kappa] / top[kappa]).mean()


def test_the_corrected_depth_is_the_formula():
    rng = np.random.default_rng(0)
    x, w = rng.standard_cauchy(101).round(1) + 15, np.linspace(-50, 80, 1301).round(1)
    centre, (low, high) = np.median(x), np.sort(x)[[10, -11]]
    alpha = 1 / hill(abs(x - centre), 10)
    expected = np.minimum((x <= w[:, None]).mean(axis=1), (x >= w[:, None]).mean(axis=1))
    for side, edge in (w < low, low), (w > high, high):
        expected[side] = 10 / 101 * ((w[side] - centre) / (edge - centre)) ** -alpha
    close(tail_depth(w[None], np.append(x, np.nan)[None], 10)[0], expected)


@pytest.mark.parametrize("tail", [5, "auto"])
@pytest.mark.parametrize("kind", ["cauchy", "normal", "uniform", "saturated", "rain"])
def test_the_depth_is_positive_and_falls_outside_the_sample(kind, tail):
    rng = np.random.default_rng(0)
    x = {
        "cauchy": rng.standard_cauchy(200),
        "normal": rng.normal(size=200),
        "uniform": rng.random(200),
        "saturated": rng.normal(size=200).clip(-1, 1),
        "rain": rng.exponential(size=200) * (rng.random(200) < 0.02),
    }[kind]
    steps = np.ptp(x) * np.append(0, np.geomspace(1e-3, 1e6, 20))
    for depth in tail_depth(np.array([x.max() + steps, x.min() - steps]), np.array([x, x]), tail):
        assert (depth > 0).all()
        assert (np.diff(depth) < 0).all()


def test_extremes_are_told_apart_in_any_unit():
    da = xdepth.datasets.brown_resnick(300, 20)
    plain = da.depth.random_projection("t", reduce="min", directions=100)
    corrected = da.depth.random_projection("t", tail=30, directions=100)
    assert (plain == 1 / 300).sum() > 5
    assert np.unique(corrected[plain == 1 / 300]).size == (plain == 1 / 300).sum()
    assert corrected.values.argmin() in np.argsort(da.mean("t").values)[-2:]
    close(
        (1.8 * da + 273.15).depth.random_projection("t", tail=30, directions=100), corrected, 1e-7
    )


def test_hill():
    x = np.random.default_rng(0).standard_cauchy((2, 400, 3))
    x[1, :50] = np.nan
    da = xr.DataArray(x, dims=("site", "point", "axis"))
    result = da.depth.hill("axis", sample="point")
    for site, points in enumerate([x[0], x[1, 50:]]):
        sizes = np.linalg.norm(points - np.median(points, axis=0), axis=1)
        close(result.gamma[site, :100], [hill(sizes, k) for k in range(1, 101)])
    close(result.auto_gamma, result.gamma.sel(kappa=result.auto_kappa))
    with nothing_computed():
        lazy = da.chunk(point=150).depth.hill("axis", sample="point")
    xr.testing.assert_allclose(lazy, result)


@pytest.mark.parametrize("alpha", [1, 2])
def test_the_automatic_choice_finds_the_index(alpha):
    draws = np.random.default_rng(0).standard_t(alpha, (40, 4000))
    result = xr.DataArray(draws, dims=("run", "draw")).depth.hill(sample="draw")
    assert abs(result.auto_gamma.mean() * alpha - 1) < 0.1


def test_the_hill_plot():
    da = xdepth.datasets.extremal_t(100, 5)
    drawing = da.depth.plot.hill("t")
    close(drawing.artists["estimates"][0].get_ydata(), da.depth.hill("t").gamma)
    assert len(da.depth.plot.hill(sample="curve").artists["estimates"]) == 5
    assert len(da.depth.plot.hill(col="t").ax) == 5
    xdepth.plot._style.pyplot().close("all")


@pytest.mark.parametrize("name", ["brown_resnick", "extremal_t"])
def test_max_stable_margins_and_dependence(name):
    z = getattr(xdepth.datasets, name)(8000, 11).values
    for column in z.T[::5]:
        assert stats.kstest(1 / column, "expon").pvalue > 1e-3
    variogram = (np.array([1, 4, 10]) / 3) ** 0.7
    rho = np.exp(-variogram)
    coefficient = {
        "brown_resnick": 2 * stats.norm.cdf(np.sqrt(variogram / 2)),
        "extremal_t": 2 * stats.t.cdf(np.sqrt(5 * (1 - rho) / (1 + rho)), 5),
    }[name]
    close(1 / (1 / np.maximum(z[:, :1], z[:, [1, 4, 10]])).mean(axis=0), coefficient, 0.06)


def test_varying_amplitude():
    spread = xdepth.datasets.varying_amplitude().std("curve")
    assert spread.sel(t=slice(8.5, 9.5)).min() > 3 * spread.sel(t=slice(0, 7)).max()


def test_a_constant_sample_has_no_tail():
    sample = curves(np.ones((20, 3)))
    depth = curves([[1, 1, 1], [1, 2, 1]]).depth.random_projection("t", tail=3, reference=sample)
    close(depth, [1, 0])


def test_the_example(tmp_path, capsys):
    extreme_tails.main(["--curves", "60", "--runs", "1", "--out", str(tmp_path)])
    assert (tmp_path / "extreme_tails.png").exists()
    assert "corrected" in capsys.readouterr().out
