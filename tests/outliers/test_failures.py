"""Regimes, stability, size, runs and plain errors; the calendar; and when and which way."""

from functools import partial

import numpy as np
import pytest
import xarray as xr

import xdepth
from benchmarks.calendar_cases import CASES, german
from benchmarks.outlier_accuracy import samples
from tests.support import close, curves, messy, nothing_computed, real, shared
from xdepth.datasets import outlier_model
from xdepth.detect.default import passes, peers
from xdepth.detect.default._kernels import stretches


@pytest.fixture(scope="module")
def prices():
    shared("data/germany_price_load_2025.csv")
    return german("2025", "price_eur_mwh")


def weather(*shape, seed=0):
    """Noise that forgets within a few points."""
    da = outlier_model(n=np.prod(shape[:-1]), points=shape[-1], rate=0, noise="weather", rng=seed)
    return (da - 4 * da.t).values.reshape(shape)


@pytest.mark.parametrize(("days", "flagged"), [(160, False), (75, True)])
def test_a_regime_is_ordinary_and_a_tenth_with_one_fault_is_not(days, flagged):
    rng = np.random.default_rng(0)
    use = np.exp(0.4 * weather(750, 48) - 1)
    use[:days, :12] += rng.uniform(2, 3, (days, 1))
    found = curves(use).depth.outliers("t").outlier
    assert abs(found[:days].mean() - flagged) < 0.04
    assert found[days:].mean() < 0.015


def test_a_few_curves_less_change_few_flags(prices):
    bids = real("germany_reserve_bid_curves").price.sel(product="POS_HT")[:, ::10]
    rng = np.random.default_rng(0)
    for da in prices, bids:
        some = [np.sort(rng.permutation(len(da))[len(da) // 50 :]) for _ in range(6)]
        counts = [int(da[rows].depth.outliers(da.dims[1]).outlier.sum()) for rows in some]
        assert 0 < max(counts) <= 1.7 * min(counts)


def test_a_small_sample_of_ordinary_days_gives_few_flags():
    shared("data/germany_price_load_2025.csv")
    load = german("2025", "load_mw")
    assert load[load.date.dt.weekday == 1].depth.outliers("time_of_day").outlier.sum() <= 4


@pytest.mark.parametrize("where", [slice(None), slice(20, 40), 30])
def test_further_out_scores_higher(where):
    values = np.tile(weather(60, 80), (9, 1, 1))
    values[:, 0, where] += np.multiply.outer(np.geomspace(4, 1e6, 9), np.ones(80)[where])
    found = xr.DataArray(values, dims=("size", "curve", "t")).depth.outliers("t", sample="curve")
    assert (np.diff(found.score[:, 0]) > 0).all()


@pytest.mark.parametrize("product", ["NEG_HT", "NEG_NT"])
def test_the_dearest_week_is_among_the_first(product):
    bids = real("germany_reserve_bid_curves").price.sel(product=product)
    score = bids.depth.outliers("capacity").score
    assert (score > score.sel(week=bids.mean("capacity").idxmax())).sum() < 5


def test_the_published_outliers_of_poblenou_lead():
    ds = real("poblenou_nox")
    working = ((ds.weekday <= 5) & (ds.festive == 0)).values
    for days, dates in (working, {"03-18", "04-29"}), (~working, {"03-19", "04-30"}):
        score = ds.nox[days].depth.outliers("hour").score
        assert set(score.day.sortby(-score)[:2].dt.strftime("%m-%d").values) == dates


def test_night_hides_no_frozen_sensor():
    sun = np.sin(np.linspace(-2, np.pi + 2, 48)).clip(0) * np.exp(0.3 * weather(200, 48))
    sun[7, 18:31] = sun[7, 18]
    found = curves(sun).depth.outliers("t", detail=True).isel(curve=7)
    assert found.kind == "stuck"
    assert np.flatnonzero(found["mask"]).tolist() == list(range(18, 31))


def test_a_shared_outage_hides_no_dead_meter():
    use = np.exp(0.5 * weather(300, 600)).round(2)
    use[:60, 100:104], use[99, 200:350] = 0, 0
    found = curves(use).depth.outliers("t")
    assert found.kind[99] == "stuck"
    assert found.outlier[:60].sum() <= 2


def test_a_frozen_thermometer_is_found():
    years = real("australia_daily").tasmax[::3].depth.fold("time").transpose("station", ...)
    years.loc[:, 2014, 150:164] = first = years.loc[:, 2014, 150].drop_vars("day")
    kinds = years.depth.outliers("day", sample="year").kind.loc[:, 2014]
    assert (kinds == "stuck")[first.notnull()].mean() >= 0.9


def test_resting_on_zero_is_not_stuck():
    rng, shape = np.random.default_rng(0), (10, 40, 365)
    season = np.sin(np.linspace(0, np.pi, 365))
    rain = rng.gamma(0.6, 12, shape) * (rng.random(shape) < 0.6 * season**6 + 0.003)
    snow = (60 * season - 30 + 8 * rng.normal(size=(10, 40, 1)) + 4 * weather(*shape)).clip(0)
    for values in rain.round(1), snow.round():
        da = xr.DataArray(values, dims=("site", "year", "day"))
        found = da.depth.outliers("day", sample="year")
        assert (found.kind == "stuck").mean() <= 0.005
        assert found.outlier.mean() <= 0.025


def test_a_plain_error_is_found_and_dated():
    years = real("trentino_daily").tasmin.sel(station="B2440").depth.fold("time")
    found = years.depth.outliers("day").sel(year=2006)
    assert (found.kind, found.odd_start, found.odd_end) == ("spike", 62, 62)
    assert -25 < found.excess < -20


def test_a_price_spike_is_called_one(prices):
    found = prices.depth.outliers("time_of_day").sel(date="2025-07-01")
    assert found.kind == "spike"
    assert np.timedelta64(18, "h") <= found.odd_start <= found.odd_end <= np.timedelta64(22, "h")
    assert found.excess > 100


@pytest.mark.parametrize(
    ("name", "true", "most"),
    [
        ("spain", 0.9, 0.05),
        ("germany", 0.9, 0.05),
        ("victoria_temperature", 28 / 30, 0.06),
        ("victoria", 1, 0.1),
        ("solar", 1, 0.02),
    ],
)
def test_the_calendar(name, true, most):
    shared("data/spain_demand.nc")
    data, dim, given, odd = CASES[name]()
    found = data.depth.outliers(dim, given=given).outlier
    assert found[odd.values].mean() >= true
    assert found.mean() <= most


def test_the_end_of_a_trend_is_ordinary():
    years = np.arange(1950, 2030)
    values = weather(80, 100) + 6 * np.linspace(0, 1, 80)[:, None] ** 4
    da = xr.DataArray(values, {"year": years}, ("year", "t"))
    assert not da.depth.outliers("t").outlier[-8:].any()


@pytest.mark.parametrize("model", ["shift", "spike", "step", "stuck", "season"])
def test_the_mask_holds_the_bad_values(model):
    da = samples(range(3), model, noise="weather")
    mask = da.depth.outliers("t", sample="curve", detail=True)["mask"].values
    assert mask[da.affected.values].mean() >= 0.9
    assert da.affected.values[mask].mean() >= 0.9


def test_several_spikes_are_all_masked():
    values = weather(50, 200)
    values[0, [20, 90, 150]] += [14, -12, 900]
    mask = curves(values).depth.outliers("t", detail=True)["mask"]
    assert np.flatnonzero(mask[0]).tolist() == [20, 90, 150]


def test_excess_is_the_mean_departure_from_the_others_median():
    values = messy(np.random.default_rng(0), (21, 30), 0.2).round(1)
    found = curves(values, np.arange(30)).depth.outliers("t", detail=True)
    for i, (start, end) in enumerate(zip(found.odd_start, found.odd_end, strict=True)):
        others = np.nanmedian(np.delete(values, i, 0), axis=0)
        close(found.expected[i], others)
        if start.notnull():
            close(found.excess[i], np.nanmean((values[i] - others)[int(start) : int(end) + 1]))


@pytest.mark.parametrize("rho", [0.0, 0.8])
def test_the_scan_maximises_the_likelihood(rho):
    z, out = weather(1, 30), np.zeros((1, 3))
    z[0, 11:18] += 6
    stretches.scan(z, np.array([rho]), out)
    t = np.arange(30)
    precision = np.linalg.inv(rho ** abs(t[:, None] - t))
    boxes = {(a, b): (a <= t) & (t <= b) for a in t for b in t[a:]}
    fits = {at: (u @ precision @ z[0]) ** 2 / (u @ precision @ u) for at, u in boxes.items()}
    assert out[0] == pytest.approx([*max(fits, key=fits.get), max(fits.values())], 1e-6)


def test_a_large_sample_is_judged_through_a_panel(monkeypatch):
    monkeypatch.setattr(passes, "_MOST", 150)
    da = outlier_model("spike", n=600, points=40, rate=0.05).drop_vars("affected")
    found = da.depth.outliers("t", detail=True)
    assert found.outlier[da.planted != ""].all()
    assert found.outlier[da.planted == ""].mean() < 0.015
    with nothing_computed():
        lazy = da.chunk(curve=170, t=15).depth.outliers("t", detail=True)
    fitted = da.depth.outliers("t", detail=True, reference=xdepth.Reference(da, "t"))
    for other in lazy.compute(), fitted, da[::-1].depth.outliers("t", detail=True).sortby("curve"):
        xr.testing.assert_allclose(other, found, 1e-7)
    close((3 - 2 * da).depth.outliers("t").score, found.score, 1e-6)


def test_phi_and_min_coverage_weigh_the_points():
    values = weather(40, 30)
    values[10:, :8], values[0, 3] = np.nan, 40
    da = curves(values, np.arange(30))
    plain = da.depth.outliers("t")
    assert plain.outlier[0]
    close(da.depth.outliers("t", phi=lambda q: q).score, plain.score, 1e-7)
    close(da.depth.outliers("t", min_coverage=1).score, da[:, 8:].depth.outliers("t").score, 1e-7)


def test_a_spike_beside_a_gap_is_found_and_placed():
    values = weather(40, 200)
    values[:2, 100], values[1, 99] = 8, np.nan
    found = curves(values).depth.outliers("t")
    assert found.kind[:2].values.tolist() == ["spike", "spike"]
    assert found.odd_start[1] == found.odd_end[1] == found.odd_start[0]


def test_a_departure_that_lasts_to_the_end_is_no_spike():
    values = weather(60, 100)
    values[0, 40:48] += 9
    values[1, 92:] += 9
    assert curves(values).depth.outliers("t").kind[:2].values.tolist() == ["spike", "step"]


def test_a_few_days_far_beyond_a_skewed_sample_are_flagged():
    use = np.exp(0.3 * weather(49, 24) + 0.3 * np.random.default_rng(0).normal(size=(49, 1)))
    use[:5] += np.array([14, 15, 16, 17, 18])[:, None]
    assert curves(use).depth.outliers("t").outlier[:5].all()


def test_a_sample_of_many_small_groups_is_not_flagged_as_a_whole():
    values = weather(400, 100)
    for group in range(5):
        values[30 * group : 30 * group + 30, 10 + 20 * group] += 5.5
    values[-1, 50] += 40
    found = curves(values).depth.outliers("t").outlier
    assert found[-1]
    assert found.mean() < 0.1


def test_distances_leave_out_either_curve_s_gaps():
    rng = np.random.default_rng(0)
    values, weights = rng.normal(size=(1, 12, 30)), rng.uniform(1, 2, (1, 30))
    values[0, ::2, 3:9], values[0, 1, 4], values[0, 3, 20:] = np.nan, 1e50, np.nan
    known = peers.Peers.of(values, np.arange(12)[None], weights)
    found = known.squares(values, np.arange(12)[None])[0]
    squares, seen = (values[0, :, None] - values[0]) ** 2, ~np.isnan(values[0])
    means = np.nansum(weights * squares, -1) / (weights * ~np.isnan(squares)).sum(-1)
    means *= (seen @ weights.T) / weights.sum() / (seen @ known.variation[0].T)
    np.fill_diagonal(means, np.inf)
    np.testing.assert_allclose(found, means, 1e-9)


def test_a_lazy_result_names_the_context_that_was_allowed():
    days = xr.date_range("2020-01-01", periods=60)
    da = xr.DataArray(weather(2, 60, 24), {"day": days}, ("site", "day", "t"))
    da[0] += 5 * (da.day.dt.weekday > 4)
    with nothing_computed():
        lazy = da.chunk(site=1).depth.outliers("t", sample="day")
    assert lazy.context_allowed == "weekday, drift"
    found = da.depth.outliers("t", sample="day", detail=True)
    assert found.context_used == "weekday"
    close(lazy.excess, found.excess, 1e-9)


@pytest.mark.parametrize("how", ["array", "fitted", "chunked"])
def test_a_day_so_far_meets_the_same_hours_of_the_reference(how):
    rng, evening = np.random.default_rng(0), np.arange(24) >= 16
    values = rng.normal(size=(2, 304, 24)) + evening * 4 * rng.standard_t(2, (2, 304, 24))
    da = xr.DataArray(values, {"t": np.arange(24)}, ("site", "day", "t"))
    past, new = da[:, 4:], da[:, :4].copy()
    new[..., 5:9] += 4
    ends = xr.DataArray([[12, 10, 24, 12], [10, 10, 12, 1]], dims=("site", "day"))
    judge = partial(xdepth.outliers, dim="t", sample="day", detail=True)
    so_far = new.where(new.t < ends)
    found = judge(
        so_far.chunk(day=3) if how == "chunked" else so_far,
        reference=xdepth.Reference(past, "t", "day") if how == "fitted" else past,
    ).compute()
    assert found.outlier.where(ends.isin([10, 12]), True).all() and found.expected.notnull().all()
    for site, day in np.argwhere(ends.values > 1):
        cut = slice(int(ends[site, day]))
        alone = judge(new[site, day, cut], reference=past[site, :, cut])
        xr.testing.assert_allclose(found.isel(site=site, day=day, t=cut), alone)


def test_three_equal_prices_are_no_stuck_sensor_but_six_are():
    values = np.random.default_rng(0).normal(size=(400, 24)).cumsum(axis=1)
    values[0, 4:7], values[1, 4:10] = values[0, 4], values[1, 4]
    assert curves(values).depth.outliers("t").kind[:2].values.tolist() == ["", "stuck"]


def test_a_curve_on_which_a_fence_rests_has_one_verdict_in_any_units():
    hearts = xr.load_dataset(shared("labelled/ucr_CinCECGTorso.nc"))
    resting = 0
    for pick in hearts.pick.transpose("draw", ...).values.astype(bool):
        found, scaled = (
            curves(k * hearts["values"].values[pick]).depth.outliers("t") for k in (1, 4)
        )
        on_it = abs(found.score - 1) < 1e-3
        assert not found.outlier[on_it].any() and (found.outlier == scaled.outlier).all()
        resting += int(on_it.sum())
    assert resting >= 5
