"""Levels hold for a baseline's own curves, for any storage, and for curves in time order."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from scipy import signal, stats

import xdepth
from tests.support import close, curves, nothing_computed, real


def noise(seed, *shape):
    return xr.DataArray(np.random.default_rng(seed).normal(size=shape), dims=("s", "curve", "t"))


def persistent(seed, phi, trials, n):
    values = signal.lfilter([1], [1, -phi], noise(seed, trials, n + 20, 6), axis=1)[:, 20:]
    return xr.DataArray(values, {"curve": pd.date_range("2000", periods=n)}, ("s", "curve", "t"))


def rejected(data, test="scale"):
    group = xr.DataArray(np.arange(data.sizes["curve"]) >= data.sizes["curve"] // 2, dims="curve")
    found = data.depth.rank_test("t", group=group, sample="curve", test=test, permutations=99)
    return float((found.pvalue <= 0.05).mean())


def last_step(new, baseline):
    return new.depth.control_chart("t", reference=baseline, sample="curve", chart="S")["statistic"][
        :, -1
    ]


@pytest.mark.parametrize("method", ["mbd", "integrated", "total_variation", "mei"])
def test_ranks_equal_those_of_leaving_each_curve_out(method):
    data, depth = noise(0, 1, 16, 40)[0], getattr(xdepth, method)
    data = data.assign_coords(t=np.random.default_rng(1).random(40).cumsum())  # No equal depths.
    baseline = data[:11]
    each = np.array([depth(data, "t", reference=baseline.drop_isel(curve=j)) for j in range(11)])
    own, new = each.diagonal(), each[:, 11:].mean(axis=0)
    expected = [*(stats.rankdata(own) / 11), *((1 + (own <= new[:, None]).sum(axis=1)) / 12)]
    close(data.depth.depth_rank("t", reference=baseline, method=method), expected)


@pytest.mark.parametrize("method", ["mbd", "extremal"])
@pytest.mark.parametrize("size", [30, 210])
def test_the_baseline_is_recognised_however_it_comes_back(method, size):
    baseline = noise(2, 1, size, 100)[0]
    expected = baseline.depth.depth_rank("t", reference=baseline, method=method)
    close(expected.mean(), 0.5, 0.04)
    again = baseline.astype("f4").astype("f8")[::-1]
    close(again.depth.depth_rank("t", reference=baseline, method=method)[::-1], expected)
    for changed in baseline.where(baseline.t < 50), baseline.round(), baseline.round(2):
        close(changed.depth.depth_rank("t", reference=baseline, method=method).mean(), 0.5, 0.04)


def test_a_fault_in_a_curve_of_the_baseline_still_shows():
    baseline = noise(3, 1, 30, 200)[0]
    faulty = baseline.where(baseline.t < 185, 9)
    assert faulty.depth.depth_rank("t", reference=baseline).mean() < 0.15


def test_many_rivals_with_gaps_are_thinned(monkeypatch):
    data = noise(4, 2, 400, 12)
    data = data.where(noise(5, 2, 400, 12) < 1.5)
    options = {"reference": data[:, :300], "sample": "curve"}
    exact = data.depth.depth_rank("t", **options)
    monkeypatch.setattr(xdepth.summaries.ranks, "_RIVALS", 100)
    assert 0 < abs(data.depth.depth_rank("t", **options) - exact).mean() < 0.02


STORAGE = {
    "float32": lambda x: x.round(1).astype("f4").astype("f8"),
    "whole": lambda x: x.round(),
    "tenths made whole": lambda x: x.round(1).round(),
    "halves": lambda x: (2 * x).round() / 2,
}


@pytest.mark.parametrize("units", [lambda x: x, lambda x: (x + 273.15).astype("f4")])
@pytest.mark.parametrize("stored", STORAGE)
def test_storage_is_not_signal(stored, units):
    data = 1.5 * noise(6, 100, 40, 100)
    fine, coarse = units(data[:, :20].round(1)), units(STORAGE[stored](data[:, 20:]))
    assert rejected(xr.concat([fine, coarse], "curve")) <= 0.1
    for new, baseline in (fine, coarse), (coarse, fine):
        close(last_step(new, baseline).mean(), 0, 0.3)
    wider = units(STORAGE[stored](1.2 * data[:, 20:]))
    assert rejected(xr.concat([fine, wider], "curve")) > 0.9


def test_each_curve_and_component_has_its_own_resolution():
    data = (3 * noise(7, 2, 40, 60)).round(1).rename(s="c")
    new, options = data[:, 30:].copy(), {"reference": data[:, :30], "component": "c"}
    new[0, ::2], new[1, :3] = new[0, ::2].round(), (2 * new[1, :3]).round() / 2
    for func in xdepth.depth_rank, xdepth.envelope_test:
        with nothing_computed():
            lazy = func(new.chunk(curve=1), "t", **options)
        xr.testing.assert_equal(lazy.compute(), func(new, "t", **options))


def test_envelopes_and_scales_are_taken_at_the_coarser_resolution():
    data = (3 * noise(8, 1, 60, 30)[0]).round(1) + 0.03  # No halves, which may go either way.
    found = data[:20].depth.envelope_test("t", reference=data[20:].round())
    expected = data[:20].round().depth.envelope_test("t", reference=data[20:].round())
    close(found.pvalue, expected.pvalue)
    assert (found.outside == ((data[:20] < found.lower) | (data[:20] > found.upper))).all()
    both = xr.concat([data, data.round()], "s").depth.scale_curve("t", group="s")
    close(both[0], both[1])


def test_a_shift_of_less_than_the_step_is_a_shift():
    data = noise(9, 5, 60, 50).round()
    assert rejected(data + 0.4 * (data.curve >= 30), "location") == 1


@pytest.mark.parametrize("phi", [0.4, 0.7])
def test_levels_hold_for_curves_in_time_order(phi):
    data = persistent(10, phi, 500, 80)
    assert rejected(data) <= 0.08 and rejected(data, "location") <= 0.08
    assert rejected(data.drop_vars("curve"), "location") > 0.3
    assert (last_step(data[:, 50:], data[:, :50]) <= stats.norm.ppf(0.05)).mean() <= 0.08
    options = {"reference": data[:, :50], "sample": "curve", "chart": "Q"}
    assert data[:, 50:].depth.control_chart("t", **options).signal.mean() <= 0.08


def test_independent_curves_lose_little_power_by_their_dates():
    data = persistent(11, 0, 300, 60)
    late = xr.DataArray(np.arange(60) >= 30, dims="curve")
    for test, changed in ("scale", data * (1 + 0.2 * late)), ("location", data + 0.3 * late):
        assert rejected(changed, test) > rejected(changed.drop_vars("curve"), test) - 0.04 > 0.3


def test_time_order_comes_from_the_labels():
    data = persistent(12, 0.7, 2, 50).assign_coords(curve=range(1950, 2000))
    mixed = data.isel(curve=np.random.default_rng(0).permutation(50))
    options = {"sample": "curve", "permutations": 0}
    tests = [x.depth.rank_test("t", group=x.curve > 1975, **options) for x in (data, mixed)]
    close(tests[0].pvalue, tests[1].pvalue, 1e-9)
    with nothing_computed():
        lazy = last_step(data[:, 40:].chunk(curve=3), mixed.T.chunk(s=1, curve=7))
    close(lazy, last_step(data[:, 40:], data), 1e-9)


def test_points_that_no_curve_has_change_nothing():
    data = persistent(13, 0.5, 3, 40).round(1).assign_coords(t=range(0, 12, 2))
    data = data.where((noise(14, 3, 40, 6) < 1) | (np.arange(40) < 20)[:, None])
    wide = data.reindex(t=range(-3, 15))
    for test in "scale", "location":
        options = {"group": data.curve > data.curve[19], "sample": "curve", "test": test}
        close(*(x.depth.rank_test("t", **options).pvalue for x in (data, wide)), 1e-9)
    close(*(last_step(x[:, 25:], x[:, :30]) for x in (data, wide)), 1e-9)


def test_the_envelope_says_which_level_its_members_allow():
    data = noise(15, 1, 31, 5)[0]
    drawn = data[0].depth.plot.envelope_test("t", reference=data[1:])
    assert drawn.result.attained_level == drawn.result.attrs["attained_level"] == 1 / 31
    assert drawn.artists["envelope"].get_label() == "96.77% global envelope"
    with pytest.warns(UserWarning, match="takes 19 members"):
        drawn = data[0].depth.plot.envelope_test("t", reference=data.where(data.curve > 12))
    assert drawn.result.attained_level == 0 and drawn.result.attrs["least_pvalue"] == 1 / 19
    assert "cannot reject below 5.3%" in drawn.artists["envelope"].get_label()
    plt.close("all")


def test_thousands_of_groups():
    data = noise(16, 1, 10_000, 3)[0]
    with pytest.raises(ValueError, match="5,000 groups"):
        data.depth.rank_test("t", group=data.curve // 2, test="location")
    found = data[:200].depth.rank_test("t", group=data.curve[:200] // 2)
    depth = data[:200].depth.mbd("t").values.round(11)
    close(found.statistic, stats.kruskal(*depth.reshape(-1, 2)).statistic, 1e-9)


def test_a_series_of_groups_is_matched_by_label():
    data = curves(noise(17, 1, 20, 5)[0].values).assign_coords(curve=list("abcdefghijklmnopqrst"))
    group = data.curve > "g"
    found = data.depth.rank_test("t", group=group.to_series()[::-1])
    xr.testing.assert_identical(found, data.depth.rank_test("t", group=group))


def test_vancouver_years_rank_uniformly_inside_and_outside_the_baseline():
    years = real("ahccd_1950-2013").tasmax.sel(location="Vancouver").depth.fold("time")
    baseline = years.sel(year=slice(1961, 1990))
    rank = years.depth.depth_rank("day", reference=baseline)
    for part in rank.sel(year=baseline.year), rank.drop_sel(year=baseline.year):
        assert stats.kstest(part, "uniform").pvalue > 0.1
