"""``fill``: against the Gaussian conditional mean, and its properties."""

import pickle
import runpy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import xdepth
from tests.support import close, curves, nothing_computed, real
from xdepth._model.gaps import process
from xdepth._model.gaps.precision import Dense, Grid, Markov
from xdepth._model.gaps.predictor import Predictor
from xdepth._model.gaps.systems import solve_each


def kernel(points, reach=0.3, noise=0.01):
    t = np.linspace(0, 1, points)
    return np.exp(-abs(t[:, None] - t) / reach) * np.outer(1 + t, 1 + t) + noise * np.eye(points)


def gaussian(count, points, seed=0):
    normal = np.random.default_rng(seed).normal(size=(count, points))
    return curves(normal @ np.linalg.cholesky(kernel(points)).T, np.arange(points))


def conditional(values, mean, covariance):
    """The textbook formula, a curve at a time."""
    found = np.array(values)
    for row in found:
        gap = np.isnan(row)
        slopes = np.linalg.solve(covariance[np.ix_(~gap, ~gap)], covariance[np.ix_(~gap, gap)])
        row[gap] = mean[gap] + (row - mean)[~gap] @ slopes
    return found


def holed(da, share=0.5, length=0.25, seed=1):
    rng, (count, points) = np.random.default_rng(seed), da.shape[:2]
    size = int(length * points)
    start, at = rng.integers(0, points - size + 1, (count, 1)), np.arange(points)
    kept = (at < start) | (at >= start + size) | (rng.random((count, 1)) > share)
    return da.where(xr.DataArray(kept, dims=da.dims[:2]))


def error(found, truth, gappy):
    errors = np.asarray(found - truth)[gappy.isnull().values]
    return np.sqrt(np.mean(errors**2))


def dated(da):
    return da.assign_coords(curve=pd.date_range("2024-01-01", periods=da.sizes["curve"]))


@pytest.mark.parametrize(("count", "points", "share"), [(400, 20, 0.5), (300, 30, 1), (25, 120, 1)])
def test_it_is_nearly_as_good_as_knowing_the_process(count, points, share):
    truth = gaussian(count, points)
    gappy = holed(truth, share)
    best = conditional(gappy, np.zeros(points), kernel(points))
    found = gappy.depth.fill("t")
    assert error(found, truth, gappy) < 1.08 * error(best, truth, gappy)
    xr.testing.assert_equal(found.where(gappy.notnull()), gappy)


def test_a_member_is_left_out_exactly():
    values = gaussian(12, 20).values
    grid = Grid(np.arange(20.0)[:, None], 1)
    fit = Predictor.fit(values, grid)
    own, hidden = fit.process, holed(curves(values), 1).values
    covariance = np.linalg.inv(own.precision.matrix)
    found = fit.completed(hidden, np.arange(12)) + own.mean
    close(values - own.own_errors(np.arange(12), np.isnan(hidden))[0], found, 1e-8)

    def moments(rows):
        weights = own.weights[rows]
        mean = weights @ values[rows] / weights.sum()
        return mean, (values[rows] - mean).T * weights @ (values[rows] - mean) / own.weights.sum()

    everyone = np.arange(12)
    share = own.terms[0] * (own.weights.sum() / own.weights[0] - 1)
    for k in everyone:
        mean, without = moments(everyone != k)
        less = covariance + share * (without - moments(everyone)[1])
        close(found[k], conditional(hidden[[k]], mean, less)[0], 1e-7)


def test_the_precision_without_a_matrix_is_the_same():
    rng = np.random.default_rng(0)
    root = Grid(np.argwhere(rng.random((6, 7)) < 0.9).astype(float), 1).matern(2, 3.0)
    shapes = rng.normal(size=(4, root.shape[1]))
    matrix = np.linalg.inv(np.linalg.inv((root.T @ root).toarray()) + shapes.T @ shapes)
    rows, gap = rng.normal(size=(3, len(matrix))), np.array([2, 3, 9, 10, 30])
    for precision in Markov(root, shapes), Dense(matrix):
        close(precision.times(rows), rows @ matrix, 1e-9)
        close(precision.solve(gap, rows[:, gap]) @ matrix[np.ix_(gap, gap)], rows[:, gap], 1e-9)
        close(np.cov(precision.noise(20_000, rng).T), matrix, 0.04 * matrix.max())


def test_long_curves_need_no_matrix(monkeypatch):
    monkeypatch.setattr(process, "Dense", type("Unused", (), {}))
    truth = gaussian(20, 900)
    gappy = holed(truth, 1, 0.1)
    best = conditional(gappy, np.zeros(900), kernel(900))
    assert error(gappy.depth.fill("t"), truth, gappy) < 1.15 * error(best, truth, gappy)


@pytest.mark.parametrize("step", [1, 3])
def test_maps(step):
    air = real("A1B_north_america").air_temperature[:24, ::step, ::step].astype(float)
    air = air.where((air.latitude > 20) | (air.longitude > 240))
    cloud = (abs(air.latitude - 35) < 7) & (abs(air.longitude - 270) < 10)
    hidden = cloud & (air.time.dt.year % 4 == 0)
    found = air.where(~hidden).depth.fill(("latitude", "longitude"))
    assert found.isnull().equals(air.isnull())
    plain = air.where(~hidden).mean("time")
    assert abs(found - air).where(hidden).mean() < 0.4 * abs(plain - air).where(hidden).mean()
    if step > 1:
        turned = air.where(~hidden).T.isel(latitude=slice(None, None, -1))
        again = turned.depth.fill(("longitude", "latitude")).sortby("latitude").T
        xr.testing.assert_allclose(again, found)


@pytest.mark.parametrize("dates", [False, True])
def test_units_order_and_unobserved_parts_change_nothing(dates):
    gappy = holed(gaussian(40, 16)).round(1) + 3 * (np.arange(40)[:, None] % 7 > 4)
    gappy = dated(gappy) if dates else gappy
    found = gappy.depth.fill_band("t")
    for factor, shift in (1e-9, 0), (1.8e6, -32):
        other = ((gappy * factor + shift).depth.fill_band("t") - shift) / factor
        xr.testing.assert_allclose(other, found, atol=1e-6)
    rows, points = (np.random.default_rng(0).permutation(n) for n in gappy.shape)
    shuffled = gappy[rows, points].T.depth.fill_band("t").transpose("curve", "t")
    xr.testing.assert_allclose(shuffled, found.isel(curve=rows, t=points), atol=1e-6)
    masked = gappy.where((gappy.t != 5) & (gappy.curve != gappy.curve[7])).depth.fill("t")
    dropped = gappy.drop_isel(t=5, curve=7).depth.fill("t")
    xr.testing.assert_allclose(masked.drop_isel(t=5, curve=7), dropped, atol=1e-6)
    assert masked[:, 5].isnull().all()
    assert masked[7].count() == 15 * dates


@pytest.mark.parametrize("fault", ["spike", "noise", "scale", "infinite"])
def test_outliers_do_not_mislead(fault):
    truth = gaussian(120, 30)
    gappy = holed(truth)
    dirty, rng = gappy.copy(), np.random.default_rng(0)
    if fault in ("spike", "infinite"):
        dirty.values[range(10), rng.integers(0, 30, 10)] = -999 if fault == "spike" else np.inf
    else:
        dirty[:10] = 8 * rng.normal(size=(10, 30)) if fault == "noise" else 1000 * dirty[:10]
    clean, found = (error(d.depth.fill("t")[10:], truth[10:], gappy[10:]) for d in (gappy, dirty))
    assert found < 1.05 * clean


def test_smooth_curves_are_joined_without_a_jump():
    rng, t = np.random.default_rng(0), np.linspace(0, 1, 100)
    waves = np.sin(np.outer(np.arange(1, 9), 3 * t) + rng.random((8, 1)))
    truth = dated(
        curves(rng.normal(size=(60, 8)) @ waves + 4 * (np.arange(60)[:, None] % 7 > 4), t)
    )
    gappy = holed(truth, 1)
    rim = gappy.isnull().astype(int).diff("t") != 0
    steps = (gappy.depth.fill("t") - truth).diff("t").where(rim)
    assert abs(steps).max() < 0.2 * abs(truth.diff("t")).mean()


def test_bounds_hold():
    rng, hour = np.random.default_rng(0), np.arange(24)
    sun = np.sin((hour - 6) * np.pi / 12).clip(0).round(6)
    solar = curves((sun * (1 + gaussian(80, 24).values / 3)).clip(0, 1), hour)
    band = holed(dated(solar)).depth.fill_band("t").to_dataarray()
    assert (band.min(), band.max()) == (0, 1)
    assert (band[..., sun == 0] == 0).all()
    rain = curves(rng.gamma(0.3, 5, (40, 50)).round(1))
    assert holed(rain).depth.fill_band("t").lower.min() == 0


@pytest.mark.parametrize("points", [20, 420])
def test_components_inform_each_other(points):
    first = gaussian(30, points)
    truth = xr.concat([first, 1000 * first + 100 * gaussian(30, points, 1)], "part")
    gappy = truth.copy()
    gappy[1] = holed(truth[1])
    joint = gappy.depth.fill("t", component="part")
    assert error(joint, truth, gappy) < 0.35 * error(gappy[1].depth.fill("t"), truth[1], gappy[1])


@pytest.mark.parametrize("count", [40, 200])
def test_context_and_covariates_are_used(count):
    truth = dated(gaussian(count, 12) / 10 + 5 * (np.arange(count)[:, None] % 7 > 4))
    gappy = truth.where(~truth.curve.isin(truth.curve[[12, 23]]))
    assert error(gappy.depth.fill("t"), truth, gappy) < 0.4
    assert gappy.depth.fill("t", context=None).isnull().equals(gappy.isnull())
    heat = truth.copy(data=np.random.default_rng(0).normal(size=truth.shape))
    truth = truth + 2 * heat
    gappy = holed(truth)
    assert error(gappy.depth.fill("t", given=heat), truth, gappy) < 0.3


def test_a_curve_runs_on_into_the_next():
    walk = np.random.default_rng(0).normal(size=80 * 24).cumsum()
    truth = dated(curves(walk.reshape(80, 24)))
    gappy = truth.where((np.arange(24) < 20) | (np.arange(80)[:, None] % 2 == 0))
    joined, alone = (gappy.depth.fill("t", context=c) for c in ("auto", None))
    assert error(joined, truth, gappy) < 0.8 * error(alone, truth, gappy)


def test_neighbours_fill_a_station():
    network = xdepth.datasets.station_network()
    hidden = (network.day // 60 == 2) & (network.year % 5 == 0)
    gappy = network.where(~hidden | (network.station != network.station[0]))[:5, -12:]
    found = gappy.depth.fill("day", sample="year", neighbours="station")
    alone = gappy[0].depth.fill("day")
    assert abs(found[0] - network[0]).mean() < abs(alone - network[0]).mean()


def test_references_fitted_or_not_and_chunks_agree():
    truth = dated(gaussian(50, 12) + 3 * (np.arange(50)[:, None] % 7 > 4))
    baseline, new = holed(truth[:45]), holed(truth[45:], 1)
    found = new.depth.fill_band("t", reference=baseline)
    fitted = xdepth.Reference(baseline, "t")
    for _ in range(2):
        xr.testing.assert_identical(new.depth.fill_band("t", reference=fitted), found)
        fitted = pickle.loads(pickle.dumps(fitted))
    with nothing_computed():
        lazy = new.chunk(curve=2).depth.fill_band("t", reference=baseline.chunk(t=5))
    xr.testing.assert_allclose(lazy.compute(), found)
    one, row = (part.depth.fill("t", reference=fitted) for part in (new[0], new[:1]))
    xr.testing.assert_allclose(one, row[0])


def test_a_baseline_does_not_give_its_own_curves_away():
    truth = gaussian(20, 60)
    gappy = holed(truth, 1)
    best = conditional(gappy, np.zeros(60), kernel(60))
    found = gappy.depth.fill("t", reference=truth)
    assert error(found, truth, gappy) > 0.95 * error(best, truth, gappy)


@pytest.mark.parametrize(
    ("values", "wanted"),
    [
        ([[1, 1, np.nan], [1, 1, 1]], [[1, 1, 1], [1, 1, 1]]),
        ([[1, 2, np.nan], [1, 2, 3], [1, 2, 3]], [[1, 2, 3]] * 3),
        ([[1, np.nan], [np.nan, np.nan]], [[1, np.nan], [np.nan, np.nan]]),
        ([[np.nan], [1], [2]], [[np.nan], [1], [2]]),
        ([[1, np.nan], [np.nan, 2]], [[1, 2], [1, 2]]),
        ([[np.nan] * 2] * 2, [[np.nan] * 2] * 2),
    ],
)
def test_tiny_samples(values, wanted):
    close(curves(values).depth.fill("t"), wanted, 1e-6)


@pytest.mark.parametrize(("name", "limit"), [("berkeley_growth", 0.7), ("poblenou_nox", 0.95)])
def test_real_curves_against_nearest_neighbours(name, limit):
    impute = pytest.importorskip("sklearn.impute")
    truth = next(iter(real(name).data_vars.values())).astype(float)
    gappy = holed(truth)
    theirs = error(impute.KNNImputer().fit_transform(gappy.values), truth, gappy)
    assert error(gappy.depth.fill(truth.dims[1]), truth, gappy) < limit * theirs


def test_one_reversed_meter_frees_only_itself_from_zero():
    use = curves(np.random.default_rng(0).gamma(0.3, 5, (150, 30)).round(1))
    use[0] = -use[0]
    lower = holed(use, 1).depth.fill_band("t").lower
    assert lower[1:].min() == 0
    assert lower[0].where(holed(use, 1)[0].isnull()).min() < 0


def test_a_holiday_is_continued_like_a_sunday():
    days = xdepth.fold(xdepth.datasets.germany().demand, period="day", tz="Europe/Berlin")
    holiday = days.sel(date="2025-10-03")
    morning = holiday.where(holiday.time_of_day <= np.timedelta64(9, "h"))
    found = morning.depth.fill("time_of_day", reference=days.sel(date=days.date < holiday.date))
    assert abs(found / holiday - 1).max() < 0.1


def test_the_calendar_makes_no_jump_where_few_dates_have_values():
    level = 30 * np.sin(np.arange(300) / 40)[:, None]
    truth = dated(curves(level + gaussian(300, 24).values.cumsum(1) / 20))
    gappy = truth.where((np.arange(24) < 18) | (np.arange(300)[:, None] < 12))
    assert abs(gappy.depth.fill("t").diff("t")).max() < 2 * abs(truth.diff("t")).max()


def test_systems_that_are_not_positive_get_least_squares():
    matrix, rows = np.diag([2.0, 0, 4]), np.ones((2, 1, 2))
    found = solve_each(matrix, np.array([[0, 1], [2, 0]]), np.array([2, 1]), rows)
    close(found, [[[0.5, 0]], [[0.25, 1]]])


def test_filling_first_beats_the_poifd_paper_on_smooth_curves():
    table = runpy.run_path(str(Path(__file__).parents[2] / "examples/poifd_tables.py"))
    smooth = table["fill_first"](1).loc["smooth"]
    assert (smooth["fill, then mbd"] > smooth[["printed POIFD", "mbd"]].max(axis=1)).all()


def test_a_record_is_not_invented_before_it_begins():
    truth = dated(gaussian(100, 12) + 5 * (np.arange(100)[:, None] % 7 > 4))
    gappy = truth.copy()
    gappy[:30] = gappy[50:70] = np.nan
    found = gappy.depth.fill("t")
    assert found[:23].isnull().all()
    assert found[30:].notnull().all()
    assert gappy[:30].depth.fill("t", reference=truth[30:]).notnull().all()
