"""Representative curves: against brute force, by their invariances, and on real records."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import xdepth
from tests.support import close, curves, messy, nothing_computed, real, shared
from xdepth.summaries._kernels import selection


def walks(count, points=12, seed=0):
    return np.random.default_rng(seed).normal(size=(count, points)).cumsum(axis=1)


def leaders(found):
    """The positions of the chosen curves, in the order of their groups."""
    chosen = np.flatnonzero(found.weight.values)
    return chosen[found.group.values[chosen].argsort()]


def errors(values, chosen):
    """The RMSE of the curves and of the duration curve, with each curve's nearest in its place."""
    some = values[list(chosen)]
    rebuilt = some[((values[:, None] - some) ** 2).sum(axis=2).argmin(axis=1)]
    differences = values - rebuilt, np.sort(values, None) - np.sort(rebuilt, None)
    return np.sqrt([np.mean(each**2) for each in differences])


@pytest.mark.parametrize("n", [2, 3])
@pytest.mark.parametrize("keep", [None, 4])
def test_the_best_of_all_subsets(n, keep, monkeypatch):
    monkeypatch.setattr(selection, "_EFFORT", 1e6)
    for seed in range(10):
        values = walks(10, 6, seed) + 2 * np.arange(10)[:, None] % 7
        subsets = [s for s in combinations(range(10), n) if keep is None or keep in s]
        shape, duration = np.transpose([errors(values, s) for s in subsets])
        cost = shape + duration + 20 * (shape - 1.03 * shape.min()).clip(0)
        found = curves(values).depth.representatives("t", n=n, keep=keep)
        assert tuple(np.flatnonzero(found.weight)) == subsets[cost.argmin()]


@pytest.mark.parametrize("n", [1, 2, 7, 40])
@pytest.mark.parametrize("gaps", [0, 0.2])
def test_each_curve_joins_the_nearest_and_is_counted_once(n, gaps):
    values = messy(np.random.default_rng(n), (40, 20), gaps) + walks(40, 20).round()
    found = curves(values).depth.representatives("t", n=n)
    chosen = leaders(found)
    close(found.group[chosen], np.arange(n))
    close(found.weight[chosen], np.bincount(found.group))
    apart = np.nanmean((values[:, None] - values[chosen]) ** 2, axis=2)
    close(apart[np.arange(40), found.group], apart.min(axis=1))


@pytest.mark.parametrize("n", [1, 2, 5])
@pytest.mark.parametrize("gaps", [0, 0.1])
def test_order_units_and_storage_change_nothing(n, gaps):
    for seed in range(8):
        rng = np.random.default_rng(seed)
        values = walks(60, seed=seed).round()
        values[rng.random(values.shape) < gaps] = np.nan
        da = curves(values, np.arange(12)).assign_coords(curve=range(60))
        wanted = da.depth.representatives("t", n=n, keep="max" if n > 2 else None)
        shuffled = da[rng.permutation(60), rng.permutation(12)]
        for other in shuffled, 1.8 * da + 32, da * 1e-200, da * 1e200, da.astype("f4").T:
            found = other.depth.representatives("t", n=n, keep="max" if n > 2 else None)
            xr.testing.assert_equal(found.sortby("curve"), wanted)


@pytest.mark.parametrize("n", [1, 4])
def test_components_have_their_own_units_weights_and_gaps(n):
    da = xr.DataArray([walks(50), walks(50, seed=1)], {"part": ["u", "v"]}, ("part", "curve", "t"))
    da[1, :10] = np.nan
    options = {"n": n, "component": "part"}
    both = da.depth.representatives("t", **options)
    assert both.weight.sum() == 50 and not both.weight[:10].any()
    scaled = da * xr.DataArray([1e-3, 1e6], dims="part") + 5
    xr.testing.assert_equal(scaled.depth.representatives("t", **options), both)
    first = da.depth.representatives("t", component_weights={"u": 1, "v": 0}, **options)
    close(first.weight, da[0].depth.representatives("t", n=n).weight)
    for useless in np.nan, 7.0:
        da[1] = useless
        close(da.depth.representatives("t", **options).weight, first.weight)


@pytest.mark.parametrize("n", [1, 3])
def test_what_is_never_observed_or_has_no_weight_changes_nothing(n):
    da = curves(walks(30), np.arange(12)).assign_coords(curve=range(30))
    wanted = da[2:, :9].depth.representatives("t", n=n)
    masked = da.where((da.curve > 1) & (da.t < 9)).depth.representatives("t", n=n)
    weighted = da.depth.representatives("t", n=n, weights=da.t < 9, sample_weights=da.curve > 1)
    for found in masked, weighted:
        xr.testing.assert_equal(found.isel(curve=slice(2, None)), wanted)
        assert (found.group[:2] == -1).all() and not found.weight[:2].any()


@pytest.mark.parametrize("n", [1, 3])
def test_a_sample_weight_is_a_number_of_copies(n):
    values, copies = walks(15), np.arange(15) % 4 + 1
    found = curves(values).depth.representatives("t", n=n, sample_weights=0.3 * copies)
    origin = np.repeat(np.arange(15), copies)
    repeated = curves(values[origin]).depth.representatives("t", n=n)
    close(found.weight / 15, np.bincount(origin, repeated.weight) / len(origin))


@pytest.mark.parametrize(("whole", "n"), [(1, 1), (3, 3), (5, 3), (30, 3), (2, 4)])
def test_whole_curves_come_before_fragments(whole, n):
    values = walks(60, 24)
    values[:whole] += 10
    values[whole::2, 20:] = values[whole + 1 :: 2, :18] = np.nan
    found = curves(values).depth.representatives("t", n=n)
    assert (leaders(found) < whole).sum() == min(whole, n) and found.weight.sum() == 60


def test_a_coarser_step_is_no_gap():
    values = walks(40, 48) + np.repeat([0, 100], 20)[:, None]
    values[20:, np.arange(48) % 4 > 0] = np.nan
    found = curves(values, np.arange(48)).depth.representatives("t", n=2)
    close(found.group, np.repeat([0, 1], 20))


def test_fragments_that_never_meet_and_equal_curves():
    values = walks(20)
    values[:10, 6:] = values[10:, :6] = np.nan
    for sample in values, np.ones((20, 12)), np.repeat(walks(2), 10, axis=0):
        found = curves(sample).depth.representatives("t", n=4)
        assert found.weight.sum() == 20 and len(leaders(found)) == 4


def test_keep():
    dates = pd.date_range("2020", periods=50)
    da = curves(walks(50)).assign_coords(curve=dates)
    found = da.depth.representatives("t", n=5, keep=["max", "min", "2020-01-07"])
    wanted = {da.max("t").argmax("curve").item(), da.min("t").argmin("curve").item(), 6}
    assert wanted < set(leaders(found)) and len(leaders(found)) == 5
    assert da.depth.representatives("t", keep=dates[3]).weight[3] == 50
    assert set(leaders(da.depth.representatives("t", n=2, keep=dates[:2]))) == {0, 1}
    runs = xr.DataArray(walks(12).reshape(3, 4, 12), {"model": list("abc")}, ("model", "run", "t"))
    assert runs.depth.representatives("t", n=3, keep={"model": "b", "run": 2}).weight[1, 2] > 0


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n": 0}, "positive integer"),
        ({"n": 11}, "more than the 10 curves"),
        ({"keep": ["max", "min"]}, "up to 2 curves"),
        ({"keep": "peak"}, "'peak' is none"),
        ({"keep": 10}, "10 is none"),
    ],
)
def test_errors(options, message):
    with pytest.raises(ValueError, match=message):
        curves(walks(10)).depth.representatives("t", **options)


def test_infinity_is_refused():
    with pytest.raises(ValueError, match="nfinit"):
        curves([[0, 1], [1, np.inf]]).depth.representatives("t")


def test_lazy_problems_of_maps_with_components():
    values = walks(3 * 20 * 2).reshape(3, 20, 2, 3, 4)
    values[1, 2:] = np.nan
    da = xr.DataArray(values, dims=("site", "member", "part", "y", "x"))
    options = {"n": 4, "keep": ["max", 0], "sample": "member", "component": "part"}
    with nothing_computed():
        lazy = da.chunk(site=2, member=7, part=1, x=2).depth.representatives(["y", "x"], **options)
    for site in range(3):
        alone = (
            da[site].stack(t=["y", "x"], create_index=False).depth.representatives("t", **options)
        )
        xr.testing.assert_equal(lazy.isel(site=site).compute(), alone)
    close(lazy.weight[1], np.arange(20) < 2)


def test_a_large_sample_is_served_as_well_as_its_part():
    values = walks(20_000)
    large, small = (curves(v).depth.representatives("t", n=6) for v in (values, values[:1000]))
    assert large.weight.sum() == 20_000
    assert errors(values, leaders(large)).sum() < errors(values, leaders(small)).sum()


def test_one_of_parallel_lines_is_the_middle_one():
    lines = curves(np.array([3, 0, 9, 1, 2])[:, None] + np.arange(30.0))
    close(lines.depth.representatives("t").weight, [0, 0, 0, 0, 5])


def test_a_few_noisy_members_keep_the_spread():
    rng = np.random.default_rng(0)
    noise = rng.normal(size=(20, 40, 200)) * rng.uniform(0.7, 1.3, (20, 40, 1))
    da = xr.DataArray(noise + 10 * np.sin(np.arange(200) / 30), dims=("site", "member", "t"))
    weight = da.depth.representatives("t", n=3, sample="member").weight
    assert np.sqrt((weight * noise.var(axis=2)).sum() / weight.sum()) > 0.95


@pytest.mark.parametrize(
    ("column", "tsam"),  # The errors of tsam 4.1.1's medoids.
    [("load_mw", (2108, 526)), ("solar_mw", (2018, 479)), ("price_eur_mwh", (24.98, 10.93))],
)
def test_eight_german_days(column, tsam):
    table = pd.read_csv(shared("data/germany_price_load_2025.csv"))
    values = table[column].to_numpy().reshape(-1, 24)
    shape, duration = errors(values, leaders(curves(values).depth.representatives("t", n=8)))
    assert shape < tsam[0] and duration < 0.75 * tsam[1]


def test_vancouver_has_an_ordinary_year():
    years = xdepth.fold(real("ahccd_1950-2013").tasmax.sel(location="Vancouver"), "time")
    at = years.depth.representatives("day").weight.argmax("year")
    cold, hot = (years < years.quantile(0.05)), (years > years.quantile(0.95))
    for trait in (years - years.mean("year")).std("day"), cold.sum("day"), hot.sum("day"):
        assert trait.quantile(0.25) <= trait[at] <= trait.quantile(0.75)


def test_trentino_has_ordinary_years():
    years = xdepth.fold(real("trentino_daily").tasmax, "time").sel(year=slice(1961, 1990))
    years = years.sel(station=(years.count("day") >= 365).all("year"))
    at = years.depth.representatives("day", sample="year").weight.argmax("year")
    spread = (years - years.mean("year")).std("day")
    rank = (spread < spread.isel(year=at)).mean("year")
    assert len(rank) > 15 and rank.min() > 0.15 and rank.max() < 0.85
