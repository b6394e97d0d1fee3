"""Rarity against closed forms, explicit holding out, simulations and real records."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from scipy import stats

import xdepth
from benchmarks.bulletins import weather, with_gaps
from tests.support import close, nothing_computed, real

rarity = partial(xdepth.rarity, dim="day", sample="year")
both_kinds = pytest.mark.parametrize("kind", ["temperature", "rain"])


def simulated(kind, cells=1, years=30):
    return weather(kind, cells, years, np.random.default_rng(1))


def same(actual, wanted, tolerance=1e-6):
    actual, wanted = (np.log(ds.drop_vars("anomaly").to_dataarray()) for ds in (actual, wanted))
    close(actual, wanted, tolerance)


def test_symmetric_values_give_students_prediction():
    rng = np.random.default_rng(0)
    half, new, weights = rng.normal(size=(10, 8)), rng.normal(size=(5, 8)) * 2, rng.random(8)
    new[:, 5:] = np.nan
    old = np.r_[half, -half]
    means, ours = (np.average(v[:, :5], 1, weights[:5]) for v in (old, new))
    t = stats.t(19, 0, means.std(ddof=1) * np.sqrt(1 + 1 / 20))
    new, old = (xr.DataArray(v + 7, dims=("year", "day")) for v in (new, old))
    for side, expected in ("low", t.cdf(ours)), ("high", t.sf(ours)), ("both", 2 * t.sf(abs(ours))):
        found = rarity(new, reference=old, side=side, weights=weights)
        close(found.anomaly, ours)
        close(found.probability, expected, 1e-9)
        close(found.probability * found.return_period, 1)
        assert (found.return_period_lower < found.return_period).all()
        assert (found.return_period < found.return_period_upper).all()


def test_a_trend_gives_the_prediction_of_a_regression():
    rng, time = np.random.default_rng(0), np.arange(-10, 11)
    half = rng.normal(size=(10, 6))
    old = np.r_[half, np.zeros((1, 6)), -half[::-1]] + 0.3 * time[:, None]
    fit = stats.linregress(time, old.mean(axis=1))
    sd = fit.stderr * np.sqrt((time**2).sum() * (1 + 1 / 21 + 15**2 / (time**2).sum()))
    old = xr.DataArray(old, {"year": time + 2000}, ("year", "day"))
    new = xr.DataArray(np.full(6, 5.0), {"year": 2015}, "day")
    found = rarity(new, reference=old, trend=True, side="high")
    close(found.anomaly, 5 - 15 * fit.slope)
    close(found.probability, stats.t.sf((5 - 15 * fit.slope) / sd, 19), 1e-9)


@both_kinds
@pytest.mark.parametrize("trend", [False, True])
@pytest.mark.parametrize("days", [365, 40, 2])
def test_the_baselines_own_curves_are_held_out(kind, trend, days):
    da = simulated(kind, years=55)[0]
    part = da.where(da.day < days)
    for reference in da, xdepth.Reference(da, "day", sample="year"):
        found = rarity(part, reference=reference, trend=trend)
        for year in 1991, 2020:
            alone = rarity(part.sel(year=year), reference=da.drop_sel(year=year), trend=trend)
            same(found.sel(year=year), alone)


@both_kinds
def test_units_and_chunks_change_nothing(kind):
    da = with_gaps(simulated(kind, 3), np.random.default_rng(0))
    found = rarity(da, trend=True)
    same(rarity(da * 1e-5, trend=True), found)
    same(rarity(da * 1.8 + 273.15, trend=True), found)
    with nothing_computed():
        lazy = rarity(da.chunk(year=7, day=100), reference=da.chunk(cell=1), trend=True)
    same(lazy, found)


@both_kinds
@pytest.mark.parametrize("days", [365, 45])
def test_probabilities_are_uniform(kind, days):
    da = simulated(kind, 200, 70)
    baseline = with_gaps(da[:, :30], np.random.default_rng(0))
    for found in (
        rarity(da[:, 30:, :days], reference=baseline),
        rarity(da[:, :30, :days] + 0.05 * da.year * (kind != "rain"), trend=True),
    ):
        for level in 0.1, 0.01:
            assert 2 / 3 < (found.probability < level).mean() / level < 4 / 3


def test_the_interval_holds_the_true_period():
    old = xr.DataArray(
        np.random.default_rng(0).normal(size=(1000, 30, 25)), dims=("cell", "year", "day")
    )
    for period in 5, 100, 10_000:
        new = xr.full_like(old[:, 0], stats.norm.isf(1 / period) / 5)
        found = rarity(new, reference=old, side="high")
        held = (found.return_period_lower < period) & (period < found.return_period_upper)
        assert 0.87 < held.mean() < 0.98


def test_a_dry_spell_is_as_rare_as_in_the_baseline():
    da = simulated("rain")[0, :, 180:185]
    dry = int((da.sum("day") == 0).sum())
    assert dry > 3
    found = rarity(0 * da[0].drop_vars("year"), reference=da, side="low")
    close(found.probability, (dry + 1) / 31)
    limits = stats.binomtest(dry, 30).proportion_ci(0.9)
    close([1 / found.return_period_upper, 1 / found.return_period_lower], limits, 1e-9)
    close(rarity(0 * da[0], reference=da, side="high").probability, 1)
    close(rarity(0 * da[0] + 1, reference=0 * da, side="high").probability, 1 / 31)
    close(rarity(0 * da + 0.1).probability, 1)


def test_too_few_curves_give_only_the_anomaly():
    da = simulated("temperature")[0]
    found = rarity(da.where(da.year < 1994)).sel(year=1991)
    assert np.isfinite(found.anomaly) and np.isnan(found.probability)


def test_a_trend_takes_dates_in_any_calendar_and_order():
    da = simulated("temperature")[0]
    found = rarity(da, trend=True)
    starts = pd.date_range("1991", periods=30, freq="YS")
    model = xr.date_range("1991", periods=30, freq="YS", calendar="360_day", use_cftime=True)
    for labels in starts, starts.to_period(), starts.date, starts.tz_localize("UTC"), model:
        backwards = rarity(da.assign_coords(year=labels)[::-1], trend=True)
        same(backwards.isel(year=slice(None, None, -1)), found, 5e-3)  # Leap years are longer.


def test_a_trend_follows_a_long_ensemble():
    years = xr.DataArray(np.arange(1900, 2100), {"year": np.arange(1900, 2100)})
    noise = xr.DataArray(
        np.random.default_rng(0).normal(size=(10, 200, 4)), dims=("run", "year", "day")
    )
    da = noise + 0.04 * (years - 1980).clip(0)
    high = xdepth.rarity(da, "day", trend=True, side="high").probability < 0.1
    close(high.coarsen(year=50).mean().mean("run"), 0.1, 0.04)


def test_curves_are_known_by_their_values_whatever_their_labels():
    da = simulated("rain")[0]
    same(rarity(da.assign_coords(year=da.year + 1), reference=da), rarity(da))


def test_errors_name_the_cause():
    da = simulated("temperature")[0]
    for options in {"side": "up"}, {"trend": "linear"}, {"confidence": 90}:
        with pytest.raises(ValueError, match=next(iter(options))):
            rarity(da, **options)
    with pytest.raises(ValueError, match="years or dates"):
        rarity(da.drop_vars("year"), trend=True)
    with pytest.raises(ValueError, match="coordinate 'year'"):
        rarity(da[0].drop_vars("year"), reference=da, trend=True)
    with pytest.raises(ValueError, match="infinite"):
        rarity(da.where(da.day > 0, np.inf))


def test_records():
    vancouver = real("ahccd_1950-2013").sel(location="Vancouver").depth.fold("time")
    for name, year in ("tasmax", 1955), ("pr", 1952):
        found = rarity(vancouver[name]).sel(year=year)
        assert found.anomaly < 0 and found.probability < 0.05
    summers = real("trentino_daily").tasmax.sel(station="T0001").depth.fold("time")[:, 152:244]
    found = rarity(summers, reference=summers.sel(year=slice(1961, 1990)), side="high")
    warm, hot = found.sel(year=1991), found.sel(year=2003)
    close([warm.anomaly, hot.anomaly], [2.7, 6.5], 0.05)
    assert warm.probability < 0.05 and hot.return_period_lower > 100 * warm.return_period
