"""Log-ratios, means, trends and transforms."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from scipy import stats

import xdepth
from tests.support import close, nothing_computed

X = np.linspace(0, 1, 9) ** 2 * 4


@pytest.fixture
def density():
    rng = np.random.default_rng(0)
    values = rng.lognormal(size=(6, 12, 9))
    values[1, :4] = values[2, [3, 7]] = values[3, 2:] = values[4] = np.nan
    return xr.DataArray(values, {"year": 1990 + np.arange(12), "value": X}, ("s", "year", "value"))


def centred(density):
    logs = np.log(density)
    return logs - logs.integrate("value") / 4


def test_clr_and_its_inverse(density):
    close(density.depth.clr(), centred(density))
    close(density.depth.clr().depth.inverse_clr(), density / density.integrate("value"))
    shuffled = density.isel(value=[3, 0, 8, 1, 2, 7, 6, 5, 4]).T
    close(shuffled.depth.clr().sortby("value").T, centred(density))


def test_zeros_become_half_the_least_value():
    counts = xr.DataArray([[0, 2, 8], [0, 0, 0]], dims=("year", "value"))
    close(counts.depth.clr().diff("value"), [np.log([2, 4]), [np.nan] * 2])


@pytest.mark.parametrize(
    ("bad", "message"), [(-1, "negative"), (np.inf, "finite"), (np.nan, "NaN")]
)
def test_what_is_no_density(density, bad, message):
    density[0, 0, 0] = bad
    with pytest.raises(ValueError, match=message):
        density.depth.clr()


def test_bayes_mean(density):
    close(density.depth.bayes_mean().depth.clr(), centred(density).mean(["s", "year"]))
    close(density.depth.bayes_mean(sample="year").depth.clr(), centred(density).mean("year"))


def test_trend_is_least_squares_on_the_observed_years(density):
    slope = density.depth.density_trend("year", network=None)
    assert list(slope.notnull().all("value")) == [True, True, True, False, False, True]
    close(slope.integrate("value").dropna("s"), 1)
    for s in 0, 1, 2:
        seen = centred(density[s]).dropna("year")
        close(slope[s].depth.clr(), np.polyfit(seen.year - 1990, seen, 1)[0])


def test_short_records_have_no_trend(density):
    short = density[0].where(density.year < 1994)
    assert short.depth.density_trend("year").isnull().all()
    assert short.depth.density_trend("year", min_record=0).notnull().all()


def test_dates_count_in_years_and_covariates_align(density):
    expected = density.depth.density_trend("year").depth.clr()
    for dates in (
        pd.date_range("1990", periods=12, freq="YS"),
        xr.date_range("1990", periods=12, freq="YS", calendar="360_day"),
    ):
        slope = density.assign_coords(year=dates).depth.density_trend("year")
        close(slope.depth.clr(), expected, 2e-4)
    decades = (density.year / 10)[::-1]
    for network in None, "s":
        plain = density.depth.density_trend("year", network=network).depth.clr()
        slope = density.depth.density_trend("year", network=network, covariate=decades)
        close(slope.depth.clr(), 10 * plain, 1e-10)
    with pytest.raises(TypeError, match="covariate="):
        density.assign_coords(year=list("abcdefghijkl")).depth.density_trend("year")


def test_network_slopes_follow_the_two_way_model(density):
    density = density[[0, 1, 2, 5]]
    logs, t = centred(density).values, np.arange(12) - 5.5
    station, year = np.nonzero(~np.isnan(logs[..., 0]))
    shared = np.linalg.svd(np.c_[np.ones(12), t])[0][:, 2:]
    own = np.eye(4)[station]
    design = np.c_[own * t[year, None], own, shared[year]]
    slopes = np.linalg.lstsq(design, logs[station, year])[0][:4]
    spread = np.array([t[year[station == s]].var() * (station == s).sum() for s in range(4)])
    common = spread @ slopes / spread.sum()
    expected = common + (slopes - common) * np.sqrt(spread / (t @ t))[:, None]
    close(density.depth.density_trend("year", network="s").depth.clr(), expected)

    complete = density[[0, 3]]
    close(complete.depth.density_trend("year", network="s"), complete.depth.density_trend("year"))


@pytest.mark.parametrize("years", [8, 3000])
def test_slopes_without_noise_are_each_stations_own(years):
    t, x = xr.DataArray(np.linspace(0, 1, years), dims="t"), xr.DataArray([-1, 0, 1], dims="value")
    true = xr.DataArray([1.0, 2, -3, 5], dims="s") * x
    f = np.exp(true * t).where(t >= xr.DataArray([0, 0.4, 0, 0.2], dims="s"))
    close(f.depth.density_trend("t", covariate=t).depth.clr(), true, 1e-9)


def test_records_that_lack_the_same_years_keep_their_slopes(density):
    alike = density[[0, 5]].where(density.year > 1992)
    close(alike.depth.density_trend("year"), alike.depth.density_trend("year", network=None))


def test_transforms_of_a_normal_density():
    x = np.linspace(17, -7, 2001)
    density = xr.DataArray([3 * stats.norm.pdf(x, 5, 2), x * np.nan], {"value": x}, ("s", "value"))
    quantile = density.depth.quantile_function()
    expected = stats.norm.ppf(quantile.probability, 5, 2)
    close(quantile, [expected, expected * np.nan], 1e-4)
    close(density.depth.log_quantile_density()[0], -stats.norm.logpdf(expected, 5, 2), 1e-4)


def test_quantiles_skip_places_without_mass():
    density = xr.DataArray([0, 0, 1, 0, 0, 1, 0, 0], dims="value")
    close(density.depth.quantile_function(probabilities=[0, 0.25, 0.5, 0.75, 1]), [1, 2, 3, 5, 6])


@pytest.mark.parametrize(
    "call",
    [
        lambda f: f.depth.clr(),
        lambda f: f.depth.inverse_clr(),
        lambda f: f.depth.bayes_mean(sample="year"),
        lambda f: f.depth.density_trend("year"),
        lambda f: f.depth.density_trend("year", network="s"),
        lambda f: f.depth.quantile_function(),
        lambda f: f.depth.log_quantile_density(),
    ],
)
def test_chunks_and_order_change_nothing(density, call):
    density = xr.concat([density, density[::-1] ** 2], "region")
    before, expected = density.copy(), call(density)
    with nothing_computed():
        lazy = call(density.T.chunk(s=4, year=5, value=4, region=1))
    xr.testing.assert_allclose(lazy.transpose(*expected.dims).compute(), expected, atol=1e-12)
    xr.testing.assert_identical(density, before)


def test_a_lone_station_has_its_own_slope():
    tasmax = xdepth.datasets.station_network(1, 12, faults=0, gaps=False)
    density = tasmax.depth.densities("day")
    close(density.depth.density_trend("year")[0], density[0].depth.density_trend("year"))
