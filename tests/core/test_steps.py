"""Points that no curve has change nothing, and a curve on a coarser step is whole."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import xdepth
from tests.support import close, curves, messy

LABELS = {
    "numbers": np.arange(40),
    "graded": np.arange(40) ** 1.5,
    "dates": pd.date_range("2001-01-01", periods=40),
    "wrapped": np.roll(np.arange(40), 15),
    "text": [f"p{i}" for i in range(40)],
    "none": None,
}


@pytest.mark.parametrize("labels", LABELS)
@pytest.mark.parametrize("name", ["mbd", "coverage", "shape_variation"])
def test_points_that_no_curve_has_change_nothing(name, labels):
    rng = np.random.default_rng(0)
    da = curves(messy(rng, (12, 40)), LABELS[labels])
    kept = xr.DataArray(rng.random((3, 40)) < [[0.3], [0.6], [2]], dims=("site", "t"))
    for weights in None, "trapezoid", "equal":
        depth = lambda d, w=weights: getattr(xdepth, name)(d, "t", sample="curve", weights=w)  # noqa: E731
        expected = np.transpose([depth(da.isel(t=mask)) for mask in kept.values])
        close(depth(da.where(kept)).transpose("curve", ...), expected)
    close(depth(da.where(kept).chunk(t=15, curve=5)).transpose("curve", ...), expected)


@pytest.mark.parametrize("name", ["mbd", "coverage", "shape_variation"])
def test_rows_of_a_map_that_no_curve_has_change_nothing(name):
    x = messy(np.random.default_rng(1), (10, 7, 3), 0.1)
    da = xr.DataArray(x, {"lat": [0, 1, 3, 4, 8, 9, 20]}, ("time", "lat", "lon"))
    kept, depth = da.lat.isin([0, 3, 8, 9]), getattr(xdepth, name)
    for data in da.where(kept), da.where(kept).chunk(lat=3):
        close(depth(data, ("lat", "lon")), depth(da.isel(lat=kept), ("lat", "lon")))


def test_a_lone_curve_is_held_against_its_grid():
    close(xr.DataArray([1, np.nan, np.nan, 2], dims="t").depth.coverage("t"), 0.5)


def on_step(step, first=0, size=96):
    return np.where((np.arange(size) - first) % step == 0, 1.0, np.nan)


@pytest.mark.parametrize("labels", [None, np.arange(96) / np.float32(7), np.arange(96)[::-1]])
def test_coarser_steps_are_whole(labels):
    holed, late, switched = on_step(4), on_step(4), on_step(4)
    holed[[8, 12, 40]], late[:48], switched[72:] = np.nan, np.nan, 1
    rows = [on_step(1), on_step(4), on_step(4, 3), on_step(24), holed, late, switched]
    x = np.array(rows)[:, :: -1 if labels is not None and labels[0] else 1]
    for data in curves(x, labels), curves(x, labels).chunk(t=20, curve=3):
        close(data.depth.coverage("t", weights="equal"), [1, 1, 1, 1, 21 / 24, 0.5, 1])


def test_steps_need_not_divide_each_other():
    minutes = np.union1d(np.arange(0, 1440, 10), np.arange(0, 1440, 15))
    x = np.where([minutes % 10 == 0, minutes % 15 == 0], 1.0, np.nan)
    close(curves(x, minutes).depth.coverage("t"), 1)
    days = pd.date_range("2004-01-01", "2004-12-31")
    close(curves([np.ones(366), np.where(days.day == 1, 1, np.nan)], days).depth.coverage("t"), 1)


def test_random_gaps_are_no_step():
    rng = np.random.default_rng(2)
    seen = rng.random((300, 200)) < rng.uniform(0.15, 1, (300, 1))
    close(curves(np.where(seen, 1, np.nan)).depth.coverage("t"), seen.mean(axis=1))


def mixed(fine):
    x = np.random.default_rng(3).normal(size=(30, 96)).cumsum(axis=1)
    return curves(x), curves(np.where(np.arange(30)[:, None] < fine, x, x * on_step(4)))


def test_hourly_curves_compete_to_be_deepest():
    full, data = mixed(1)
    assert data.depth.deepest("t").curve == full[:, ::4].depth.deepest("t").curve != 0


@pytest.mark.parametrize("modified", [True, False])
@pytest.mark.parametrize("fine", [1, 15, 29])
def test_a_coarse_curve_takes_its_own_steps(fine, modified):
    full, data = mixed(fine)
    expected = full[:, ::4].depth.shape_variation("t", modified=modified).values
    if fine > 1:
        expected[:fine] = full[:fine].depth.shape_variation("t", modified=modified)
    close(data.depth.shape_variation("t", modified=modified), expected)
    close(data.chunk(t=30, curve=11).depth.shape_variation("t", modified=modified), expected)
    close(
        data.depth.shape_variation("t", modified=modified, reference=data)[fine:], expected[fine:]
    )


def test_a_coarse_curve_is_drawn_as_a_line_and_its_gaps_as_gaps():
    import matplotlib.pyplot as plt

    from xdepth.plot._lines import draw_line

    x = np.arange(96.0)
    line = draw_line(plt.figure().gca(), x, np.where(x == 40, np.nan, x * on_step(4)))
    plt.close()
    close(line.get_ydata(), np.where((abs(x - 40) < 4) | (x > 92), np.nan, x))
