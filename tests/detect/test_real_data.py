"""What an analyst knows about real data sets."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr

from tests.support import nothing_computed, real, shared


@pytest.fixture(scope="module")
def australia():
    return real("australia_daily").tasmax.depth.fold("time")


@pytest.fixture(scope="module")
def prices():
    table = pd.read_csv(shared("data/germany_price_load_2025.csv"))
    time = pd.to_datetime(table.time_utc).dt.tz_localize(None).to_numpy()
    series = xr.DataArray(table.price_eur_mwh.to_numpy(), {"time": time})
    return series.depth.fold("time", period="day", tz="Europe/Berlin")


def least_deep_years(years):
    depth = years.depth.mbd("day", sample="year")
    return depth.where(years.depth.coverage("day") >= 0.5).idxmin("year")


def test_2003_is_the_oddest_year_in_trentino():
    assert (least_deep_years(real("trentino_daily").tasmax.depth.fold("time")) == 2003).sum() == 33


def test_calibrated_ranks_of_ordinary_years_are_uniform():
    years = real("trentino_daily").tasmax.dropna("station").depth.fold("time").drop_sel(day=60)
    with nothing_computed():
        rank = (
            years[:, 1::2]
            .chunk(station=5)
            .depth.depth_rank("day", reference=years[:, ::2], sample="year", calibrated=True)
        )
    rank = rank.compute()
    assert 0.4 < rank.mean() < 0.6
    assert (rank < 0.1).mean() < 0.15


def test_2019_is_the_oddest_year_in_much_of_australia(australia):
    oddest = least_deep_years(australia)
    assert (oddest == 2019).sum() in (12, 13)
    assert oddest.sel(station="Canberra") == 2019


def test_the_deepest_year_is_no_fragment(australia):
    assert australia.depth.mbd("day", sample="year").sel(station="Adelaide").idxmax() == 2016
    deepest = australia.depth.deepest("day", sample="year")
    assert deepest.year.sel(station="Adelaide") == 2011
    assert (deepest.count("day") >= 0.8 * australia.count("day").max("year")).all()


def test_the_outliergram_leaves_fragments_alone(australia):
    short = australia.depth.coverage("day") < 0.5
    assert (
        australia.depth.outliergram("day", sample="year", widen=False).outlier & short
    ).sum() > 15
    assert not (australia.depth.outliergram("day", sample="year").outlier & short).any()


def test_the_adjusted_boxplot_gives_a_short_list(australia):
    some = australia[::8]
    years = (some.count("day") > 0).sum()
    assert some.depth.boxplot("day", sample="year", factor=1.5).outlier.sum() > 0.15 * years
    assert some.depth.boxplot("day", sample="year", factor="adjusted").outlier.sum() < 0.06 * years


def test_odd_german_price_days(prices):
    box = prices.depth.boxplot("time_of_day")
    days = box.date[box.outlier].dt.strftime("%m-%d").values.tolist()
    assert days == ["01-15", "01-20", "05-11", "11-25"]


def test_spikes_hide_under_mbd_but_not_under_extreme_rank_length(prices):
    spiky = ((prices > 400) | (prices < -100)).any("time_of_day")
    assert spiky.sum() == 11
    box = prices.depth.boxplot("time_of_day")
    assert box.central.sel(date="2025-07-01")
    assert (box.outlier & spiky).sum() == 2
    assert (
        prices.depth.boxplot("time_of_day", method="extreme_rank_length").outlier & spiky
    ).sum() == 7


def test_the_christmas_bid_curve_is_an_outlier():
    (bids,) = [v for v in real("germany_reserve_bid_curves").data_vars.values() if v.ndim == 3]
    bids = bids.sel(product="NEG_NT")
    assert bids.depth.boxplot("capacity").outlier.sel(week="2012-12-24")
    assert (bids.depth.outliergram("capacity", shift=False).distance >= 0).all()


def test_el_nino_gives_the_oddest_sea_surface_maps():
    months = real("ostia_monthly").surface_temperature.groupby("time.month")
    rank = (months - months.mean()).depth.depth_rank(("latitude", "longitude"))
    oddest = rank.sortby(rank).time[:3].dt.strftime("%Y-%m").values.tolist()
    assert oddest == ["2010-03", "2010-02", "2009-12"]


def test_cumulative_rain_has_a_typical_year_where_daily_rain_has_a_dry_one():
    rain = real("ahccd_1950-2013").pr.depth.fold("time").isel(location=0)
    rain = rain.sel(day=slice(153, 274)).dropna("year")  # Vancouver's summers are mostly dry.
    wet_days = (rain > 0).sum("day").to_series().rank(pct=True)
    total = rain.sum("day").to_series().rank(pct=True)
    assert wet_days[int(rain.depth.deepest("day").year)] < 0.25
    assert 0.25 < total[int(rain.cumsum("day").depth.deepest("day").year)] < 0.75


def test_the_example_of_fdapoifd():
    example = real("fdapoifd_example")
    assert example.intervals.depth.deepest("t_intervals").curve_intervals == 45
    da = example.outliers
    assert da.depth.boxplot("t_outliers").outlier.sel(curve_outliers=102)
    shapes = da.curve_outliers[da.depth.outliergram("t_outliers").outlier]
    assert np.array_equal(shapes, [103, 104])
