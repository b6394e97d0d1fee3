"""``neighbours=``: each member as the others predict it."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import xdepth
from benchmarks.network_cases import with_gaps
from tests.support import close, nothing_computed, real
from xdepth._model._kernels import kriging
from xdepth._model.network import candidates

ROLES = {"sample": "year", "neighbours": "station"}


def network(stations=10, years=12, days=120, seed=0):
    """Shared weather of size 3 and local noise of size 1."""
    rng = np.random.default_rng(seed)
    values = 3 * rng.normal(size=(years, days)) + rng.normal(size=(stations, years, days))
    values += rng.normal(0, 5, (stations, 1, 1)) + 8 * np.sin(np.arange(days) / 40)
    coords = {"station": np.arange(stations), "year": 2000 + np.arange(years), "day": range(days)}
    return xr.DataArray(values, coords, name="t")


def rms(values):
    return float(np.sqrt((values**2).mean()))


def test_the_kernel_gives_the_conditional_mean_on_what_is_observed():
    rng = np.random.default_rng(0)
    root = rng.normal(size=(8, 20)) + 1
    covariance, mean = root @ root.T / 20, rng.normal(size=8)
    values = rng.normal(size=(7, 3, 60)).astype("f4")
    values[rng.random(values.shape) < 0.2] = np.nan
    values[:, 0, 5] = np.nan
    found, shares = np.empty((3, 3, 60), "f4"), np.zeros((3, 24))
    moments = covariance[None], mean[None], np.zeros((1, 8))
    kriging.predict(values, np.arange(7), np.array([0, 60]), *moments, found, shares)
    total = np.zeros((3, 7))
    for curve, point in np.ndindex(3, 60):
        x = values[:, curve, point]
        seen = np.flatnonzero(x == x) + 1
        weights = np.linalg.solve(covariance[np.ix_(seen, seen)], covariance[seen, 0])
        total[curve, seen - 1] += weights
        close(found[0, curve, point], mean[0] + weights @ (x[seen - 1] - mean[seen]), 1e-5)
        close(found[1, curve, point] ** 2, covariance[0, 0] - weights @ covariance[seen, 0], 1e-5)
    close(shares[:, :7], total, 1e-9)


def test_gaps_are_predicted_nearly_as_well_as_theory_allows():
    truth = network()
    da = truth.where(np.random.default_rng(1).random(truth.shape) > 0.1)
    da[0, 3] = np.nan
    errors = truth - da.depth.expected("day", **ROLES)
    best = np.sqrt(1 + 9 / (1 + 9 * 8))
    assert best < rms(errors.where(da.isnull())) < 1.07 * best
    assert rms(errors[0, 3]) < 1.25 * best


@pytest.mark.parametrize("size", [12, 1e4, np.inf])
def test_a_fault_stays_with_its_station(size):
    da = network()
    clean = da.depth.expected("day", **ROLES)
    da[0, 4, 30] += size
    da[1, 6, 20:80] += size / 3
    moved = da.depth.expected("day", **ROLES) - clean
    assert abs(moved[:, 4, 30]).max() < 0.6
    assert abs(moved[:, 6, 20:80].mean("day")).max() < 0.15


def test_members_come_and_go():
    truth = network(years=16)
    da = truth.copy()
    da[1:5, 8:] = da[5:, :8] = np.nan
    da[1:, 2, :60] = np.nan
    errors = (truth - da.depth.expected("day", **ROLES))[0]
    assert rms(errors[3:]) < 1.2
    assert abs(errors[3:8].mean() - errors[8:].mean()) < 0.15
    assert 2.3 < rms(errors[2, :60]) < 4


def test_a_member_without_useful_neighbours_has_its_own_record():
    da = network(stations=4)
    da[0] = network(seed=5)[0].values
    found = da.depth.outliers("day", detail=True, **ROLES)
    alone = da[0].depth.outliers("day", detail=True)
    assert (found["neighbours"][0] == 0).all() and (found["neighbours"][1:] >= 2).all()
    close(found.expected[0], alone.expected, 1e-9)
    close(found.score[0], alone.score, 1e-6)


def test_shared_weather_and_a_break_are_not_odd_years_but_a_fault_is():
    da = network(years=24)
    da[:, 3, 40:90] += 9
    da[2, 18:] += 2
    da[5, 10, 20:60] -= 3
    da[6, 18:] += np.random.default_rng(2).normal(0, 2, (6, 120))
    found = da.depth.outliers("day", **ROLES)
    assert found.outlier.sum() <= 3 and not found.outlier[:, 3].any()
    fault = found.isel(station=5, year=10)
    assert fault.outlier and abs(fault.excess + 3) < 0.5
    assert abs(fault.odd_start - 20) <= 3 and abs(fault.odd_end - 59) <= 3


def test_rain_is_never_negative_and_storms_are_not_faults():
    wet = network(stations=12, years=20)
    wet = (wet - wet.mean("year") - 1).clip(0) ** 1.5
    wet[3, 7] = np.roll(wet[3, 7].values, 1)
    found = wet.round(1).depth.outliers("day", detail=True, **ROLES)
    assert found.expected.min() == 0
    assert found.outlier[3, 7] and found.outlier.mean() < 0.03


def test_meters_keep_their_own_week_and_covariates():
    rng = np.random.default_rng(0)
    day = xr.DataArray(pd.date_range("2024-01-01", periods=140), dims="day")
    heat = xr.DataArray(rng.normal(size=140), {"day": day})
    load = network(8, 140, 24).rename(station="meter", day="hour").rename(year="day")
    own = xr.DataArray(rng.normal(0, 4, (2, 8)), dims=("effect", "meter"))
    load = load.assign_coords(day=day) + own[0] * (heat.day.dt.weekday > 4) + own[1] * heat
    usual = load.depth.expected("hour", sample="day", neighbours="meter", given=heat)
    assert "weekday" in usual.context_used and rms(load - usual) < 1.25


def test_order_units_chunks_and_empty_labels_change_nothing():
    da = network(stations=6)
    da[1, 6:] += 2
    wanted = da.depth.expected("day", **ROLES)
    rng = np.random.default_rng(0)
    padded = {name: np.append(da[name], da[name][-1] + 1) for name in da.dims}
    other = da.reindex({name: rng.permutation(labels) for name, labels in padded.items()})
    other = (1.8 * other + 1e6).transpose("day", "station", "year").chunk(station=2, year=5)
    with nothing_computed():
        found = other.depth.expected("day", **ROLES)
    found = found.compute()
    assert found.sel(station=6).isnull().all()
    close((found.reindex_like(da).transpose(*da.dims) - 1e6) / 1.8, wanted, 1e-3)


def test_networks_and_components_are_separate():
    both = xr.concat([network(5), network(5, seed=1)], "part").transpose("station", ...)
    wanted = xr.concat([both[:, k].depth.expected("day", **ROLES) for k in range(2)], "part")
    close(both.depth.expected("day", **ROLES).transpose(*wanted.dims), wanted)
    joint = both.depth.outliers("day", component="part", detail=True, **ROLES)
    close(joint.expected.transpose(*wanted.dims), wanted)


def test_new_curves_are_judged_by_the_baseline_and_its_last_regime():
    da = network(years=20)
    da[2, 9:] += 3
    da[4, 19] += 3
    baseline, new = da[:, :18], da[:, 18:]
    found = new.depth.outliers("day", reference=baseline, detail=True, **ROLES)
    assert np.argwhere(found.outlier.values).tolist() == [[4, 1]]
    assert rms((new - found.expected)[2]) < 1.3
    fitted = xdepth.Reference(baseline, "day", sample="year")
    new[:, :1].depth.outliers("day", reference=fitted, neighbours="station")
    again = new.depth.outliers("day", reference=fitted, neighbours="station")
    close(again.score, found.score, 1e-9)


def test_a_large_network_is_searched_by_districts(monkeypatch):
    monkeypatch.setattr(candidates, "_COMPARED", 40)
    rng = np.random.default_rng(0)
    places = rng.permutation(320)
    weather = np.lib.stride_tricks.sliding_window_view(rng.normal(size=(4, 200, 379)), 60, 2).sum(
        -1
    )
    sketch = candidates.Sketch.of(np.moveaxis(weather, -1, 0)[places].astype("f4") / 8, 4)
    districts = sketch.districts()
    assert max(len(among) for _, among in districts) < 100
    assert sorted(np.concatenate([members for members, _ in districts])) == list(range(320))
    for members, among in districts:
        for member, found in zip(members, sketch.candidates(members, among), strict=True):
            assert abs(places[found[0]] - places[member]) <= 2


@pytest.mark.parametrize(
    ("roles", "message"),
    [
        ({"sample": ["year", "station"], "neighbours": "station"}, "independent problems"),
        ({"sample": "year", "neighbours": "site"}, "one dimension of the data"),
        ({"sample": "year", "neighbours": "day"}, "independent problems"),
    ],
)
def test_errors(roles, message):
    with pytest.raises(ValueError, match=message):
        network().depth.expected("day", **roles)


@pytest.mark.parametrize(("name", "most"), [("australia", 1.45), ("trentino", 2.0)])
def test_sixty_missing_days_of_real_stations(name, most):
    years = real(f"{name}_daily").tasmax.depth.fold("time", period="year")
    gappy = with_gaps(years, 0)
    assert rms((years - gappy.depth.expected("day", **ROLES)).where(gappy.isnull())) < most


@pytest.mark.parametrize(
    ("variable", "station", "date"),
    [("tasmax", "T0018", "2004-06-13"), ("tasmin", "B6130", "1969-07-07")],
)
def test_real_faults(variable, station, date):
    years = real("trentino_daily")[variable].depth.fold("time", period="year")
    found = years.depth.outliers("day", detail=True, **ROLES)
    masked = found["mask"].sel(station=station, year=[int(date[:4])]).depth.unfold()
    assert masked.sel(time=date) and masked.sum() <= 6
    assert found.outlier.sel(year=2003).mean() < 0.12
    assert found.outlier.sel(station="T0102").sum() <= 5
