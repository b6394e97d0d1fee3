"""The default detector on real archives."""

import numpy as np
import pandas as pd

from tests.support import real, shared


def test_australian_station_years_give_a_short_list_without_fragments():
    years = real("australia_daily").tasmax.depth.fold("time")
    found = years.depth.outliers("day", sample="year")
    assert 0 < found.outlier.sum() < 0.03 * found.score.count()
    assert not found.outlier.values[years.depth.coverage("day") < 0.3].any()
    years.loc["Sydney", 2012, 100:120] = 32 + 1.8 * years.loc["Sydney", 2012, 100:120]
    assert years.depth.outliers("day", sample="year").outlier.loc["Sydney", 2012]


def test_german_price_extremes():
    table = pd.read_csv(shared("data/germany_price_load_2025.csv"), parse_dates=[0], index_col=0)
    prices = table["price_eur_mwh"].tz_convert(None).to_xarray()
    found = prices.depth.fold("time_utc", period="day", tz="Europe/Berlin")
    found = found.depth.outliers("time_of_day").outlier
    assert found.sel(date=["2025-01-20", "2025-05-11", "2025-07-01"]).all()
    assert found.mean() < 0.05


def test_the_christmas_bid_curve_has_the_highest_score():
    (bids,) = [v for v in real("germany_reserve_bid_curves").values() if v.ndim == 3]
    score = bids.sel(product="NEG_NT").depth.outliers("capacity").score
    assert score.idxmax() == np.datetime64("2012-12-24")


def test_weeks_of_free_reserve_do_not_hide_the_highest_bid():
    (bids,) = [v for v in real("germany_reserve_bid_curves").values() if v.ndim == 3]
    bids = bids.sel(product="NEG_HT")
    assert bids.depth.outliers("capacity").outlier[bids.max("capacity").argmax("week")]


def test_the_two_great_el_ninos():
    found = real("elnino_sst").sst.sel(region="3").depth.outliers("month")
    assert set(found.year.sortby(-found.score).values[:3]) >= {1983, 1998}


def test_rain_is_not_odd_for_being_skewed():
    years = real("ahccd_1950-2013").pr.depth.fold("time")
    assert years.depth.outliers("day", sample="year").outlier.mean() < 0.03
