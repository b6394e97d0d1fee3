"""The extreme-value correction, Hill's estimator and the simulators."""

import numpy as np
import pytest
import xarray as xr
from scipy import stats

import xdepth
from examples import extreme_tails
from tests.support import close, curves, nothing_computed
from xdepth.depths._kernels.tails import tail_depth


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
    close(tail_depth(w[None], np.append(x, np.nan)[None], 10, "median")[0], expected)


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
    result = da.depth.hill("axis", sample="point", center="median")
    for site, points in enumerate([x[0], x[1, 50:]]):
        sizes = np.linalg.norm(points - np.median(points, axis=0), axis=1)
        close(result.gamma[site, :100], [hill(sizes, k) for k in range(1, 101)])
    close(result.auto_gamma, result.gamma.sel(kappa=result.auto_kappa))
    with nothing_computed():
        lazy = da.chunk(point=150).depth.hill("axis", sample="point", center="median")
    xr.testing.assert_allclose(lazy, result)


@pytest.mark.parametrize("alpha", [1, 2])
def test_the_automatic_choice_finds_the_index(alpha):
    draws = np.random.default_rng(0).standard_t(alpha, (40, 4000))
    result = xr.DataArray(draws, dims=("run", "draw")).depth.hill(sample="draw")
    assert abs(result.auto_gamma.mean() * alpha - 1) < 0.1


def numbers(x):
    return xr.DataArray(np.asarray(x, float)[:, None], dims=("curve", "t"))


@pytest.mark.parametrize("depth", [xdepth.halfspace, xdepth.random_projection])
@pytest.mark.parametrize(("factor", "shift"), [(1, 0), (-3, 273.15), (1e-14, 0)])
@pytest.mark.parametrize("offset", [0.5, 1])
def test_pareto_quantiles(depth, factor, shift, offset):
    x = ((np.arange(2000) + offset) / (1999 + 2 * offset)) ** (-1 / 3)
    sample, new = (numbers(factor * a + shift) for a in (x, np.array([100, 10, 0])))
    close(sample[:, 0].depth.hill().gamma.sel(kappa=200), 1 / 3, 0.05)
    far, near, impossible = depth(new, "t", reference=sample, tail=200).values
    assert 1 / 3 < far / 1e-6 < 3 and 0.8 < near / 1e-3 < 1.2 and 0 < impossible < far

    gamma = hill(x, 200)
    close(sample[:, 0].depth.hill(center=shift).gamma.sel(kappa=200), gamma, 1e-9)
    thesis = depth(new[:1], "t", reference=sample, tail=200, center=shift)
    close(thesis / (0.1 * (100 / x[200]) ** (-1 / gamma)), 1, 1e-6)


def test_each_side_is_close_to_its_own_maximum_likelihood():
    rng = np.random.default_rng(0)
    x = np.append(rng.pareto(2, 2000), -rng.exponential(size=2000))
    da = xr.DataArray(x, dims="draw")
    for side, top in ("high", np.sort(x)), ("low", np.sort(-x)):
        for kappa in 200, 777:
            expected = stats.genpareto.fit(top[-kappa:] - top[-kappa - 1], floc=0)[0]
            close(da.depth.hill(side=side).gamma.sel(kappa=kappa), expected, 0.02)
    close((-da).chunk(900).depth.hill().gamma, da.depth.hill(side="high").gamma)


@pytest.mark.parametrize(
    ("law", "step"),
    [(stats.pareto(3), 0.1), (stats.t(3), 0), (stats.expon(), 0), (stats.norm(), 0.1)],
)
def test_the_depth_of_a_rare_value_is_its_probability(law, step):
    x = law.rvs((60, 2000, 1), random_state=0)
    sample = xr.DataArray(np.round(x / step) * step if step else x, dims=("run", "curve", "t"))
    new = numbers([law.isf(1e-4)]).expand_dims(run=60)
    depth = new.depth.halfspace("t", sample="curve", reference=sample, tail=200)
    assert 0.5 < depth.median() / 1e-4 < 2


def test_whole_degrees_among_tenths_make_no_heavy_tail():
    x = 4 * np.random.default_rng(0).normal(size=10_000)
    x = np.append(x[:8000].round(), x[8000:].round(1))
    gamma = xr.DataArray(x, dims="day").depth.hill(side="high").gamma
    assert gamma.sel(kappa=slice(100, None)).max() < 0.1


def test_a_centre_is_checked():
    da = xdepth.datasets.extremal_t(20, 2)
    with pytest.raises(ValueError, match="pass tail="):
        da.depth.halfspace("t", center=0)
    with pytest.raises(ValueError, match="number or 'median'"):
        da.depth.hill("t", center="mean")
    with pytest.raises(ValueError, match="off the flat"):
        da.where(da.t == 0, 1).depth.halfspace("t", tail=3, center=0)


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
