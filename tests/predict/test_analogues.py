"""``analogues`` against a plain search."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import xdepth
from tests.support import close


def days(n, seed=0, gaps=0.3):
    rng = np.random.default_rng(seed)
    values = 1e6 + rng.normal(size=(n, 12)).cumsum(axis=1)
    values[rng.random(values.shape) < gaps] = np.nan
    return xr.DataArray(values, {"date": pd.date_range("2020", periods=n)}, ("date", "t"))


def oracle(curve, sample, weights, skip=None):
    squares = (sample - curve) ** 2
    shared = ~np.isnan(squares) @ weights
    apart = np.sqrt(np.nansum(squares * weights, axis=1) / shared.clip(1e-9))
    apart[shared < 0.5 * (~np.isnan(curve) @ weights)] = np.inf
    apart[[] if skip is None else skip] = np.inf
    return np.argsort(apart, kind="stable"), np.sort(apart)


@pytest.mark.parametrize("gaps", [(0, 0), (0.3, 0), (0, 0.3), (0.3, 0.3)])
def test_against_a_plain_search(gaps):
    past, new, weights = days(150, 0, gaps[0]), days(9, 1, gaps[1]), np.arange(1.0, 13)
    for data, reference in (past, None), (new, past), (new, xdepth.Reference(past, "t")):
        found = data.depth.analogues("t", k=4, weights=weights, reference=reference)
        for i, curve in enumerate(data.values):
            rows, apart = oracle(curve, past.values, weights, i if reference is None else None)
            close(found.distance[i], apart[:4])
            np.testing.assert_array_equal(found.analogue_date[i], past.date[rows[:4]])


def test_fragments_do_not_match_by_luck_and_ties_go_to_the_first():
    past = xr.DataArray(np.ones((40, 6)), dims=("day", "t"))
    past[0] = [2, *[np.nan] * 5]
    found = xr.DataArray([2, 2, 2, 3, 3, 3], dims="t").depth.analogues("t", k=40, reference=past)
    assert found.analogue_day.values.tolist() == [*range(1, 40), -1]
    assert found.distance[-1].isnull()


def test_several_sample_dimensions_and_components():
    values = np.random.default_rng(0).normal(size=(3, 8, 10, 2))
    values[2, 5] = values[0, 1] + 0.01
    coords = {"station": ["a", "bb", "c"], "year": np.arange(2001, 2009)}
    data = xr.DataArray(values, coords, ("station", "year", "t", "part"))
    found = data.depth.analogues("t", k=2, component="part")
    best = found.sel(station="a", year=2002, analogue=0)
    assert (best.analogue_station, best.analogue_year) == ("c", 2006)
    scaled = (data * xr.DataArray([1e6, 1], dims="part")).chunk(year=3)
    xr.testing.assert_allclose(scaled.depth.analogues("t", k=2, component="part"), found)


def test_too_many():
    with pytest.raises(ValueError, match="k=5 is more than the 4 curves"):
        days(5).depth.analogues("t")
