"""``changepoints``: the right date, size and station, at the stated level."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from scipy.signal import lfilter

from tests.network.test_neighbours import network
from tests.support import close, nothing_computed, real
from xdepth._model._kernels.stepwise import find_steps

ROLES = {"along": "year", "neighbours": "station"}


def changes(found):
    return np.argwhere(found.change.values).tolist()


def test_the_step_is_the_least_squares_one_and_its_pvalue_that_of_simulation():
    rng = np.random.default_rng(0)
    weights, steps = rng.uniform(0.5, 1.5, 40), np.arange(40) >= np.arange(3, 38)[:, None]
    steps = steps - (steps @ weights / weights.sum())[:, None]

    def explained(x):
        x = x - (x @ weights / weights.sum())[..., None]
        return (x * weights @ steps.T) ** 2 / (steps**2 @ weights) / (x**2 @ weights)[..., None]

    # Alternating noise has no autocorrelation to allow for.
    x = (-1.0) ** np.arange(40) + 1.1 * (np.arange(40) >= 24)
    chances = np.empty(40)
    find_steps(x[None], weights, 3, 0.2, False, chances)
    assert np.flatnonzero(chances < 1).tolist() == [3 + explained(x).argmax()]
    null = explained(rng.normal(size=(40_000, 40)) / np.sqrt(weights)).max(1)
    assert chances.min() == pytest.approx((null > explained(x).max()).mean(), rel=0.25)


def test_several_breaks_gaps_and_a_shared_trend():
    da = network(years=40) + 0.1 * xr.DataArray(np.arange(40), dims="year")
    da[:, 25:] += 2
    da[1, 10:22] += 1.5
    da[4, 30:] -= 1
    da[4, 29:32] = da[6, :15] = da[7, 5, 10:] = np.nan
    found = da.depth.changepoints("day", level=0.005, **ROLES)
    assert changes(found) == [[1, 10], [1, 22], [4, 32]]
    close(found["shift"].values[found.change], [1.5, -1.5, -1], 0.12)
    close(found.departure[1, 10:22].mean() - found.departure[1, :10].mean(), 1.5, 0.12)
    assert (found.pvalue.notnull() == da.notnull().any("day")).all()
    assert ((found.pvalue <= 0.005) == found.change).all()


def test_a_twin_is_not_blamed():
    da = network(years=20)
    da[1] = da[0] + np.random.default_rng(1).normal(0, 0.7, da[0].shape)
    da[1, 8:] += 1
    assert changes(da.depth.changepoints("day", level=0.01, **ROLES)) == [[1, 8]]


def test_a_change_in_spread():
    da = network(years=24)
    da[3, 14:] += np.random.default_rng(1).normal(0, np.sqrt(3), (10, 120))
    found = da.depth.changepoints("day", level=0.01, **ROLES)
    assert changes(found) == [[3, 14]]
    assert found.spread_ratio[3, 14] == pytest.approx(1.9, abs=0.25)
    assert abs(found["shift"][3, 14]) < 0.3


def test_odd_years_are_no_break():
    da = network(years=20)
    da[2, 7:9] += 4
    da[3, 19] += 50
    assert changes(da.depth.changepoints("day", level=0.01, **ROLES)) == []


@pytest.mark.parametrize("kind", ["normal", "heavy", "trend", "persistent"])
def test_the_level_on_single_series(kind):
    rng = np.random.default_rng(0)
    means = {
        "normal": rng.normal(size=(400, 40)),
        "heavy": rng.standard_t(3, (400, 40)),
        "trend": rng.normal(size=(400, 40)) + np.linspace(0, 3, 40),
        "persistent": lfilter([1], [1, -0.7], rng.normal(size=(400, 300))),
    }[kind]
    da = xr.DataArray(means[..., None] + rng.normal(size=(*means.shape, 6)), dims=("s", "n", "t"))
    found = da.depth.changepoints("t", along="n")
    assert found.change.any("n").mean() < 0.05 + 2.5 * np.sqrt(0.05 * 0.95 / 400)


def test_a_household_gets_solar_panels():
    rng = np.random.default_rng(0)
    day, hour = pd.date_range("2022-01-01", periods=730), np.arange(24)
    level = 1 + 0.4 * np.cos(day.day_of_year.values / 58.1) + 0.3 * (day.day_of_week > 4)
    level += lfilter([0.08], [1, -0.9], rng.normal(size=730))
    use = level[:, None] + rng.gamma(2, 0.2, (730, 24))
    use[450:] -= 0.9 * np.sin((hour - 6) * np.pi / 12).clip(0)
    da = xr.DataArray(use, {"day": day, "hour": hour}).isel(day=rng.permutation(730))
    found = da.depth.changepoints("hour")
    (first,) = found.day[found.change].values
    assert abs(first - day[450]) <= pd.Timedelta(days=1)
    assert found["shift"].sel(day=first) == pytest.approx(-0.285, abs=0.12)


def test_exact_and_empty_series():
    values = np.zeros((3, 12, 4))
    values[0, 5:], values[1] = 2, np.nan
    found = xr.DataArray(values, dims=("s", "n", "t")).depth.changepoints("t", along="n")
    assert changes(found) == [[0, 5]]
    close(found["shift"][0, 5], 2, 1e-5)
    assert found.pvalue[1].isnull().all()


def test_chunks_stay_lazy_and_the_network_whole():
    da = network(6).expand_dims(run=2).copy()
    da[1, 2, 6:] += 2
    with nothing_computed():
        lazy = da.chunk(run=1, station=2, year=4).depth.changepoints("day", **ROLES)
    xr.testing.assert_identical(lazy.compute(), da.depth.changepoints("day", **ROLES))


@pytest.mark.parametrize(
    ("years", "options", "message"),
    [
        (12, {}, "along names the one dimension"),
        (12, {"along": "day"}, "along names the one dimension"),
        (12, {"along": "year", "level": 5}, "level is a chance"),
        (12, {"along": "year", "neighbours": "year"}, "independent problems"),
        (5, {"along": "year"}, "three curves on each side"),
    ],
)
def test_errors(years, options, message):
    with pytest.raises(ValueError, match=message):
        network(years=years).depth.changepoints("day", **options)


def test_trento():
    years = real("trentino_daily").tasmax.depth.fold("time", period="year")
    trento = years.depth.changepoints("day", **ROLES).sel(station="T0129")
    assert trento["shift"].idxmin() == 1993 and -2 < trento["shift"].min() < -1
