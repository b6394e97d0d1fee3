import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
import xarray as xr

import xdepth
from tests.plot.support import days, ticks, written
from tests.support import close
from xdepth.plot._lines import draw_band
from xdepth.plot._panel import Panel

MONTHS = ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"]


def noise(**coords):
    shape = [len(labels) for labels in coords.values()]
    return xr.DataArray(np.random.default_rng(0).normal(size=shape), coords, name="v")


def panel_of(data, dim):
    panel = Panel(plt.figure(figsize=(9, 3)).add_subplot(), data, dim)
    panel.line(panel.arrange(np.arange(data.sizes[dim])))
    return panel


@pytest.mark.parametrize(
    ("calendar", "freq", "start"),
    [
        ("standard", "D", None),
        ("standard", "D", "07-01"),
        ("noleap", "D", "10-15"),
        ("360_day", "D", "12-01"),
        ("360_day", "5D", None),
        ("standard", "7D", "07-01"),
        ("standard", "MS", "07-01"),
        ("noleap", "QS", "04-01"),
    ],
)
def test_a_folded_years_ticks_are_where_its_months_begin(calendar, freq, start):
    time = xr.date_range("2002-01-01", "2005-12-30", freq=freq, calendar=calendar)
    years = xr.DataArray(np.array(time.month), {"time": time}).depth.fold("time", start=start)
    dim = years.dims[1]
    panel = panel_of(years, dim)
    month = panel.arrange(years.sel(year=2003 if start else 2004))
    shown = [(name, at) for name, at in ticks(panel.ax.xaxis) if panel.x[0] <= at <= panel.x[-1]]
    assert len(shown) >= 10
    assert (np.diff([MONTHS.index(name) for name, _ in shown]) % 12 == 1).all()
    slack = 7 * (freq == "7D")  # Weeks drift against the dates.
    for name, at in shown:
        if freq != "QS" or at in panel.x:
            after = np.searchsorted(panel.x, at + slack)
            assert MONTHS[int(month[after]) - 1] == name
            before = np.searchsorted(panel.x, at - slack) - 1
            assert before < 0 or month[before] != month[after]


def test_days_get_dates_when_zoomed_and_other_numbers_stay_numbers():
    panel = panel_of(noise(dayofyear=np.arange(1, 366)), "dayofyear")
    panel.ax.set_xlim(57.5, 61.5)
    assert written(panel.ax.xaxis) == ["27 Feb", "28 Feb", "1 Mar", "2 Mar"]
    for name, size in ("day", 49), ("hour", 1176), ("month", 60):
        assert "0" in written(panel_of(noise(**{name: np.arange(size)}), name).ax.xaxis)


def test_times_of_day_are_clock_times():
    series = noise(time=pd.date_range("2024-03-04", periods=24 * 21, freq="h"))
    late = series.depth.fold("time", period="day", start="06:00", tz="Europe/Berlin")
    panel = panel_of(late, "time_of_day")
    assert (np.diff(panel.x) == 1).all()
    assert {("06:00", 6), ("18:00", 18), ("04:00", 28)} <= set(ticks(panel.ax.xaxis))
    assert panel.ax.get_xlabel() == "time of day (Europe/Berlin)"
    minutes = panel_of(noise(minute=np.arange(10, 1441, 10)), "minute")
    assert ("12:00", 720) in ticks(minutes.ax.xaxis)
    weeks = series.depth.fold("time", period="week", start="sunday")
    assert written(panel_of(weeks, "time_of_week").ax.xaxis)[:3] == ["Sun", "Mon", "Tue"]
    lead = panel_of(noise(lead=pd.to_timedelta(range(24), "h")), "lead")
    assert lead.ax.get_xlabel() == "lead [hours]"


@pytest.mark.parametrize("plot", ["rainbow", "boxplot", "outliers"])
@pytest.mark.parametrize(
    ("name", "attrs", "down"),
    [("depth", {}, True), ("lev", {"units": "mbar"}, True), ("z", {"positive": "up"}, False)],
)
def test_profiles_stand_upright(plot, name, attrs, down):
    da = noise(cast=range(20), **{name: [1000.0, 850, 700, 500, 300]}).assign_attrs(units="K")
    da[name].attrs = attrs
    da[:5, 0] = np.nan
    ax = getattr(xdepth.plot, plot)(da, name).ax
    assert ax.get_xlabel() == "v [K]"
    assert ax.get_ylabel().startswith(name)
    assert ax.yaxis_inverted() == down
    assert 250 < min(ax.get_ylim()) <= 300
    assert np.abs(ax.get_xlim()).max() < 10


def test_a_large_sample_of_profiles_is_an_upright_image():
    da = noise(cast=range(2000), depth=np.arange(100.0)) * 0.01 + xr.DataArray(
        range(100), dims="depth"
    )
    drawn = xdepth.plot.rainbow(da.where(da.depth < 50), "depth")
    painted = drawn.artists["curves"].get_array()[..., 3] > 0
    assert drawn.ax.yaxis_inverted()
    close(drawn.artists["curves"].get_extent(), [0, 49, 0, 99], 0.1)
    assert painted[: len(painted) * 49 // 100].any(axis=1).all()
    assert not painted[len(painted) // 2 :].any()


@pytest.mark.parametrize(("plot", "count"), [("rainbow", 2000), ("boxplot", 30), ("outliers", 30)])
def test_inverted_axes_stay_so(plot, count):
    da = noise(curve=range(count), t=range(100))
    da[:9, :20] = np.nan
    ax = plt.subplots()[1]
    ax.invert_xaxis()
    ax.invert_yaxis()
    getattr(xdepth.plot, plot)(da, "t", ax=ax)
    assert ax.xaxis_inverted()
    assert ax.yaxis_inverted()
    assert min(ax.get_ylim()) < da.min() < da.max() < max(ax.get_ylim())


def test_maps_keep_their_shape_and_anomalies_diverge():
    da = noise(time=range(12), lon=[0.0, 10, 20, 340, 350], lat=[70.0, 60, 50])
    drawn = da.depth.plot.boxplot(("lat", "lon"))
    mesh, ax = drawn.artists["deepest"], drawn.ax[0]
    close(ax.get_aspect(), 2)
    close(ax.get_xlim(), [-25, 25])
    assert "20°W" in written(ax.xaxis)
    close(mesh.get_array(), drawn.result.deepest.T[::-1, [3, 4, 0, 1, 2]])
    assert (mesh.cmap.name, mesh.norm(0)) == ("RdBu_r", 0.5)
    assert (da + 280).depth.plot.boxplot(("lat", "lon")).artists["deepest"].cmap.name == "viridis"
    section = xdepth.plot.boxplot(da.rename(lon="depth"), ("lat", "depth")).ax[0]
    assert (section.get_ylabel(), section.yaxis_inverted(), section.get_aspect()) == (
        "depth",
        True,
        "auto",
    )


def test_a_band_on_a_coarser_step_is_whole():
    x = np.arange(97.0)
    lower = np.where(x % 4, np.nan, x)
    (path,) = draw_band(plt.subplots()[1], x, lower, lower + 5).get_paths()
    assert path.contains_points(np.c_[x, x + 2][1:-1]).all()


def test_a_boxplot_of_mixed_steps_has_no_teeth():
    level = xr.DataArray(np.linspace(-1, 1, 60), dims="curve")
    da = level + xr.DataArray(np.zeros(97), {"t": range(97)})
    drawn = da.where((da.t % 4 == 0) | (abs(level) < 0.1)).depth.plot.boxplot("t")
    tops = [path.vertices[:4, 1].max() for path in drawn.artists["central"].get_paths()]
    lows = [np.sort(path.vertices[:4, 1])[2] for path in drawn.artists["central"].get_paths()]
    assert len(tops) == 96
    close(tops + lows, [float(drawn.result.central_upper[0])] * 192)
    assert "coverage" not in drawn.artists


def test_value_axes_have_names_and_whole_numbers():
    da = (days() / 1000 + 288).rename(None).assign_attrs(standard_name="air_temperature", units="K")
    ax = da.depth.plot.rainbow("time_of_day").ax
    assert ax.get_ylabel() == "air temperature [K]"
    assert all(label.startswith("288.0") for label in written(ax.yaxis))
