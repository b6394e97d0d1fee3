"""``outliers(neighbours=)``: each kind of fault gets its name, dates and mask."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr

from benchmarks import network_cases as cases
from tests.network.test_neighbours import network
from tests.support import close, nothing_computed, real
from xdepth.detect.default._kernels import evidence


def judged(da, **options):
    return da.depth.outliers("day", neighbours="station", detail=True, **options)


def test_the_strongest_stretch_is_the_best_of_all():
    rng = np.random.default_rng(0)
    gains = np.where(rng.random((30, 20)) < 0.2, np.nan, rng.normal(size=(30, 20)))
    evidence.strongest(gains, found := np.empty((3, 30)))
    for own, (total, first, last) in zip(gains, found.T, strict=True):
        close(total, max(np.nansum(own[a:b]) for a in range(20) for b in range(a, 21)))
        close(total, np.nansum(own[int(first) : int(last) + 1]))


@pytest.fixture(scope="module")
def spoilt():
    da = network(years=20).round(1)
    values = da.values
    values[0, 3, 40:52] = values[0, 3, 40]
    values[1, 5, 30:60] = values[1, 11, 70:100]
    values[2, 7, 20:100] = values[2, 7, 19:99].copy()
    values[3, 9, 20:100] = values[3, 9, 21:101].copy()
    values[4, 13, 50:110] -= 2.5
    values[5, 15, 60] += 20
    return da, judged(da)


@pytest.mark.parametrize(
    ("station", "year", "kind", "first", "last", "slack"),
    [
        (0, 3, "stuck", 40, 51, 0),
        (1, 5, "copied", 30, 59, 0),
        (2, 7, "mistimed", 20, 99, 3),
        (3, 9, "mistimed", 20, 99, 3),
        (4, 13, "magnitude", 50, 109, 3),
        (5, 15, "spike", 60, 60, 0),
    ],
)
def test_each_kind(spoilt, station, year, kind, first, last, slack):
    da, found = (each.isel(station=station, year=year) for each in spoilt)
    assert found.kind == kind
    masked = np.flatnonzero(found["mask"])
    for ends in (found.odd_start, found.odd_end), masked[[0, -1]]:
        assert abs(np.subtract(ends, [first, last])).max() <= slack
    stretch = slice(found.odd_start.item(), found.odd_end.item())
    close(found.excess, (da - found.expected).sel(day=stretch).mean(), 1e-9)


def test_neither_neighbours_nor_the_source_of_a_copy_are_blamed(spoilt):
    found = spoilt[1]
    assert found.outlier.sum() <= 7 and not found.outlier[1, 11]
    assert not found.outlier[6:, [3, 5, 7, 9, 13, 15]].any()
    assert (found.outlier == (found.score > 1)).all()
    assert (found.outlier == found["mask"].any("day")).all()


def test_order_units_chunks_and_empty_labels_change_no_verdict(spoilt):
    da, wanted = spoilt
    rng = np.random.default_rng(0)
    padded = {name: np.append(da[name], da[name][-1] + 1) for name in da.dims}
    other = da.reindex({name: rng.permutation(labels) for name, labels in padded.items()})
    other = (1.8 * other + 32).transpose("day", "station", "year").chunk(station=3, year=5)
    with nothing_computed():
        found = judged(other)
    found = found.compute().sel(da.coords).transpose(*da.dims)
    xr.testing.assert_equal(found[["kind", "mask"]], wanted[["kind", "mask"]])
    close(found.score, wanted.score, 1e-5)


def test_a_baseline_gives_new_curves_the_same_names(spoilt):
    da, wanted = spoilt
    found = judged(da[:, 1::2], reference=da[:, ::2])
    names = found.kind.values[[0, 2, 3, 4, 5], [1, 3, 4, 6, 7]].tolist()
    assert names == ["stuck", "mistimed", "mistimed", "magnitude", "spike"]
    assert (judged(da, reference=da).kind == wanted.kind).all()


def test_points_without_weight_are_not_judged(spoilt):
    da = spoilt[0]
    found = judged(da, weights=((da.day < 38) | (da.day > 54)).astype(float))
    assert not found.outlier[0, 3] and not found["mask"][..., 38:55].any()


def test_a_record_that_is_listed_twice_does_not_vouch_for_itself():
    da = network(years=14)
    da[0, 5, 20:60] += 4
    da[1] = da[0].values
    assert np.argwhere(judged(da).outlier.values[:2]).tolist() == [[0, 5], [1, 5]]


def rain_of(da):
    noise = np.random.default_rng(0).lognormal(0, 0.3, da.shape)
    return ((da - da.mean("year") - 1.5).clip(0) ** 1.5 * noise).round(1)


def test_a_blocked_rain_gauge():
    rain = rain_of(cases.simulated(16, 25))
    rain[8, 20, 100:220] = 0
    fault = judged(rain).isel(station=8, year=20)
    assert fault.kind == "magnitude" and fault.excess < 0
    assert fault["mask"][100:220].mean() > 0.7 and fault["mask"].sum() < 150


@pytest.mark.parametrize("kind", ["temperature", "whole degrees", "rain"])
def test_the_level(kind):
    da = cases.simulated(40, 25)
    found = judged({"temperature": da, "whole degrees": da.round(), "rain": rain_of(da)}[kind])
    assert found.outlier.sum() < (0.02 if kind == "rain" else 0.01) * found.score.count()


def test_meters_on_a_feeder():
    rng, hour = np.random.default_rng(0), np.arange(48)
    shared = 5 + 2 * np.sin(hour / 7.6) + rng.normal(size=(150, 48))
    use = (shared * rng.uniform(0.5, 2, (8, 1, 1)) + rng.gamma(2, 0.2, (8, 150, 48))).round(2)
    use[2, 60], use[3, 90] = use[2, 53], np.roll(use[3, 90], 1)
    use[:, 120] *= 1.5
    use[7] = np.where(hour < 12, 0.5, 0.1)  # A street light.
    coords = {"meter": range(8), "date": pd.date_range("2024-01-01", periods=150), "t": hour}
    found = xr.DataArray(use, coords).depth.outliers("t", neighbours="meter")
    assert found.kind.values[[2, 3], [60, 90]].tolist() == ["copied", "mistimed"]
    assert not found.outlier[7].any() and found.outlier.mean() < 0.015


@pytest.mark.parametrize(
    ("name", "hits", "others"), [("australia", 0.85, 0.03), ("trentino", 0.65, 0.06)]
)
def test_faults_planted_in_real_networks(name, hits, others):
    years = real(f"{name}_daily").tasmax.depth.fold("time")
    data, kinds, full = cases.with_faults(years, 7)
    flags = judged(data).outlier.values
    assert flags[kinds >= 0].mean() >= hits and flags[full & (kinds < 0)].mean() <= others


def test_the_only_station_that_reports_is_not_stuck():
    found = judged(real("australia_daily").tasmax.depth.fold("time")).sel(station="Canberra")
    assert not found.outlier.any() and found["neighbours"].sel(year=2007) == 0
