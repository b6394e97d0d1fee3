import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
import xarray as xr

import xdepth
from tests.support import close, curves
from xdepth.plot._abscissa import Abscissa
from xdepth.plot._lines import draw_curves

PLOTS = [getattr(xdepth.plot, n) for n in ("rainbow", "boxplot", "outliergram", "magnitude_shape")]


def stations():
    x = np.random.default_rng(0).normal(size=(2, 30, 20)).cumsum(2)
    x[0, 3, ::2] += 60
    x[:, :, 8] = x[:, :9, 12:15] = x[1, 4] = np.nan
    coords = {
        "site": ["$a^$", "b"],
        "year": range(1990, 2020),
        "t": pd.date_range("2001", periods=20),
    }
    return xr.DataArray(x, coords, attrs={"long_name": "price in $^$", "units": "$"})


def texts(drawn):
    drawn.figure.canvas.draw()
    return [text.get_text() for text in drawn.figure.findobj(plt.Text)]


@pytest.mark.parametrize("plot", PLOTS)
def test_facets_are_samples_of_their_own_and_text_stays_text(plot):
    da = stations()
    drawn = plot(da.chunk(year=16), "t", col="site")
    shown = texts(drawn)
    assert r"site = \$a^\$" in shown
    assert plot is xdepth.plot.rainbow or "1993" in shown
    ax = plt.subplots()[1]
    alone = plot(da[0], "t", ax=ax)
    assert alone.ax is ax
    xr.testing.assert_allclose(drawn.result.isel(site=0), alone.result)


@pytest.mark.parametrize("plot", PLOTS)
def test_an_empty_panel_and_a_single_new_curve(plot):
    da = stations()
    assert "site = b" in texts(plot(da.where(da.site != "b"), "t", col="site"))
    assert plot(da[0, 3], "t", reference=da[1]).ax.has_data()


@pytest.mark.parametrize("plot", PLOTS[1:])
def test_several_problems_need_panels(plot):
    with pytest.raises(ValueError, match="col='site'"):
        plot(stations(), "t", sample="year")


def test_rainbow_leaves_gaps_and_puts_the_deepest_on_top():
    da = stations()[0]
    drawn = da.depth.plot.rainbow("t")
    close(
        drawn.artists["curves"].get_paths()[-1].vertices[:, 1], da[int(drawn.result.argmax("year"))]
    )
    assert drawn.ax.get_ylabel() == r"price in \$^\$ [\$]"
    assert "2001-Jan" in texts(drawn)


def test_boxplot_shows_coverage():
    drawn = stations()[1].depth.plot.boxplot("t")
    close(drawn.result.observed_share[[0, 8, 12]], [1, 0, 21 / 29])
    shades = drawn.artists["central"].get_facecolor()[:, 0]
    assert len(shades) == 17
    assert shades[0] < shades[10]
    assert "coverage" in drawn.artists
    assert "coverage" not in stations()[1].fillna(0).depth.plot.boxplot("t").artists


def test_maps_and_components_get_panels():
    da = stations().assign_coords(site=[10.0, -10.0])
    drawn = da.depth.plot.boxplot(("site", "t"))
    close(drawn.artists["deepest"].get_array().filled(np.nan), drawn.result.deepest[::-1])
    assert any(text.startswith("outlier 1 of") and "1993" in text for text in texts(drawn))
    assert len(da.depth.plot.boxplot("t", component="site").ax) == 2
    assert "1993" in texts(da.depth.plot.magnitude_shape("t", component="site"))


def test_a_large_sample_is_an_image_with_its_gaps():
    values = np.repeat([[0.0], [1.0]], 1000, axis=0).repeat(101, axis=1)
    values[:, 40:61] = np.nan
    ax = plt.subplots()[1]
    painted = draw_curves(ax, np.arange(101.0), values).get_array()[..., 3] > 0
    assert painted[[0, -1], :425].all()
    assert not painted[5:-5].any()
    assert not painted[:, 435:665].any()
    ax.set_yscale("log")
    assert len(draw_curves(ax, np.arange(101.0), values + 1).get_paths()) == 2000


def test_the_coverage_strip_ends_with_the_observations():
    da = stations()[1]
    da[:, :6] = np.nan
    drawn = da.drop_vars("t").depth.plot.boxplot("t")
    assert 5 < drawn.ax.get_xlim()[0] < 6


@pytest.mark.parametrize(
    ("labels", "x", "arranged"),
    [
        ([3.0, 2.0, 1.0], [1, 2, 3], [2, 1, 0]),
        ([365, 366, 1], [0, 1, 2], [0, 1, 2]),
        ([1, 2, 100, 101], [1, 2, 51, 100, 101], [0, 1, np.nan, 2, 3]),
        (pd.to_timedelta([0, 30], "min"), [0, 0.5], [0, 1]),
        (xr.date_range("2001-02-29", periods=3, calendar="360_day"), [0, 1, 2], [0, 1, 2]),
        (
            xr.date_range("1990-07", periods=2, freq="72MS", calendar="360_day"),
            [1990.5, 1996.5],
            [0, 1],
        ),
        (["b", "$a^$"], [0, 1], [0, 1]),
    ],
)
def test_the_horizontal_axis(labels, x, arranged):
    figure, ax = plt.subplots()
    along = Abscissa(ax, curves([np.arange(len(labels))], labels), "t")
    close(along.x, x)
    close(along.arrange(np.arange(len(labels))), arranged)
    ax.plot(along.x, arranged)
    figure.canvas.draw()
