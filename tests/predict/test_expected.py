"""``expected`` against known curves and brute force."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import xdepth
from tests.support import close, curves, messy, nothing_computed, shared
from xdepth._model.smoothers import least_squares


def demand(n=500):
    """Noisy days with a week and a season, and the same without noise."""
    day = xr.DataArray(pd.date_range("2020-01-01", periods=n), dims="day")
    t = xr.DataArray(np.arange(16), dims="t")
    truth = 50 - (day.dt.weekday > 4) * t + 8 * np.cos(day.copy(data=np.arange(n)) / 58.13)
    truth = truth.assign_coords(day=day, t=t)
    return truth + np.random.default_rng(0).normal(size=truth.shape), truth


def rms(apart):
    return float((apart**2).mean() ** 0.5)


@pytest.mark.parametrize("n", [6, 7])
def test_without_context_it_is_the_median_of_the_others(n):
    values = messy(np.random.default_rng(n), (n, 30))
    wanted = [pd.DataFrame(np.delete(values, i, 0)).median() for i in range(n)]
    close(xdepth.expected(curves(values), "t"), wanted)


@pytest.mark.parametrize("gaps", [0, 0.2])
def test_regressions_leave_each_curve_out(gaps):
    rng = np.random.default_rng(1)
    design, weights, values = rng.normal(size=(30, 3)), rng.random(30), messy(rng, (30, 4), gaps)
    found = least_squares(design[None], np.full(3, 0.1), weights[None], values[None])[1][0]
    for i, t in np.ndindex(values.shape):
        use = ~np.isnan(values[:, t]) & (np.arange(30) != i)
        x = design[use].T * weights[use]
        fit = np.linalg.solve(x @ design[use] + 0.1 * np.eye(3), x @ values[use, t])
        close(found[i, t], design[i] @ fit, 1e-10)


def test_faults_and_gaps_do_not_bend_the_calendar():
    da, truth = demand()
    da[::23] += 30
    da[40, 3] = 1e12
    da = da.where(np.random.default_rng(2).random(da.shape) > 0.2)
    found = xdepth.expected(da, "t")
    assert found.context_used == "weekday, season"
    assert rms(found - truth) < 0.25


@pytest.mark.parametrize(
    "change",
    [
        lambda da: da.assign_coords(day=da.day.to_index().tz_localize("Asia/Tokyo")),
        lambda da: (
            da.rename(day="time").convert_calendar("standard", use_cftime=True).rename(time="day")
        ),
        lambda da: da.assign_coords(date=("day", da.day.values), day=np.arange(len(da))),
        lambda da: da.assign_coords(day=da.day.dt.strftime("%Y-%m-%d").values),
    ],
)
def test_dates_may_be_stored_in_any_way(change):
    da = demand()[0]
    close(xdepth.expected(change(da), "t"), xdepth.expected(da, "t"), 1e-8)


def test_order_units_chunks_and_empty_curves_change_nothing():
    da = demand()[0]
    wanted = xdepth.expected(da, "t")
    mixed = da[np.random.default_rng(3).permutation(len(da)), ::-1].T
    close(xdepth.expected(mixed, "t").T.reindex_like(da), wanted, 1e-8)
    close(xdepth.expected(1e200 * (da + 273), "t") / 1e200 - 273, wanted, 1e-8)
    longer = da.reindex(day=pd.date_range("2019-10-01", "2021-12-31"), t=np.arange(20))
    close(xdepth.expected(longer, "t").reindex_like(da), wanted, 1e-8)
    with nothing_computed():
        lazy = xdepth.expected(da.chunk(day=100), "t")
    close(lazy, wanted, 1e-8)


def test_drift_is_followed_but_not_extrapolated():
    year = xr.DataArray(np.arange(1960, 2020), dims="year")
    noise = np.random.default_rng(4).normal(size=(60, 20))
    da = xr.DataArray(noise, {"year": year}, ("year", "t")) + 0.1 * (year - 1960)
    close(xdepth.expected(da, "t")[-1].mean(), 5.9, 0.2)
    found = xdepth.expected(da, "t", reference=da[:40])
    close(found[40:].mean("t"), 3.9, 0.2)
    close(found[:40], xdepth.expected(da[:40], "t"))
    close(xdepth.expected(da, "t", reference=xdepth.Reference(da[:40], "t")), found)


def test_covariates_may_bend_be_text_and_have_other_labels():
    da, truth = demand()
    rng = np.random.default_rng(5)
    heat = da.copy(data=rng.uniform(-2, 2, da.shape))
    tariff = da.day.copy(data=rng.choice(["low", "high"], len(da), p=[0.1, 0.9]))
    effect = 3 * heat**2 + 9 * (tariff == "low")
    given = xr.Dataset({"heat": heat, "tariff": tariff}).isel(day=slice(None, 4, -1))
    found = xdepth.expected((da + effect).to_dataset(name="use"), "t", given=given).use
    assert found.notnull().all()
    assert rms((found - truth - effect)[5:]) < 0.4
    later = xdepth.expected((da + effect)[450:], "t", given=given, reference=(da + effect)[:450])
    assert rms(later - truth - effect) < 0.4


def test_unusable_options_are_named():
    da = demand(30)[0]
    with pytest.raises(ValueError, match="context is"):
        xdepth.expected(da, "t", context="week")
    with pytest.raises(TypeError, match="given is"):
        xdepth.expected(da, "t", given=da.values)
    with pytest.raises(ValueError, match="none of the data's labels"):
        xdepth.expected(da, "t", given=da.assign_coords(t=da.t + 99))


@pytest.mark.parametrize("name", ["spain", "germany", "victoria_temperature"])
def test_real_holidays_have_the_largest_residuals(name):
    from benchmarks.calendar_cases import CASES

    shared("data")
    data, dim, given, odd = CASES[name]()
    squares = ((data - xdepth.expected(data, dim, given=given)) ** 2).mean(dim)
    assert (squares > squares.quantile(0.95))[odd].mean() >= 0.9


def test_no_negative_solar_output_is_expected():
    from benchmarks.calendar_cases import solar

    shared("data")
    data, dim, _, _ = solar()
    assert xdepth.expected(data, dim).min() >= 0
