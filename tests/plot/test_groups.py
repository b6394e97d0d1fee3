import matplotlib.pyplot as plt
import numpy as np
import pytest
import xarray as xr
from matplotlib.colors import to_rgba

import xdepth
from tests.plot.support import days, legend_of, written
from tests.support import close
from xdepth.plot._style import COLOURS, GREY

T = "time_of_day"


def colour_of(drawn, curve):
    lines = drawn.artists["curves"]
    (at,) = [k for k, p in enumerate(lines.get_paths()) if p.vertices[0, 1] == curve[0]]
    return lines.get_colors()[at]


@pytest.mark.parametrize("col", ["weekday", "date.dayofweek"])
def test_weekdays_are_samples_of_their_own(col):
    da = days()[np.random.default_rng(0).permutation(70)]
    drawn = da.depth.plot.boxplot(T, col=col)
    assert [ax.get_title() for ax in drawn.ax[[0, 1, 6]]] == ["Monday", "Tuesday", "Sunday"]
    assert len({ax.get_ylim() for ax in drawn.ax}) == 1
    alone = da[da.date.dt.weekday == 6].depth.boxplot(T)
    close(drawn.artists[6]["deepest"].get_ydata(), alone.deepest)
    close(drawn.result.deepest.sel(weekday="Sunday"), alone.deepest)
    assert drawn.result.excess.dims == ("date",)
    assert (drawn.result.date.values == da.date.values).all()
    close(drawn.result.excess.sel(date=alone.date), alone.excess)


@pytest.mark.parametrize(
    "plot",
    [
        "rainbow",
        "outliergram",
        "magnitude_shape",
        "scale_curve",
        "hill",
        "densities",
        "bagplot",
        "contours",
    ],
)
def test_every_plot_takes_a_grouping(plot):
    da = days(90).assign_coords(tariff=("date", ["$b^$", "a", "a"] * 30))
    da = da[:, :2] if plot in ("bagplot", "contours") else da
    drawn = getattr(xdepth.plot, plot)(da, T, col="tariff")
    assert [ax.get_title() for ax in drawn.ax] == [r"tariff = \$b^\$", "tariff = a"]
    if plot != "densities":
        alone = getattr(xdepth.plot, plot)(da[::3], T).result
        part = drawn.result.isel(tariff=0) if "tariff" in drawn.result.dims else drawn.result
        part = part.sel(dict(alone.indexes))
        xr.testing.assert_allclose(part.reset_coords(drop=True), alone.reset_coords(drop=True))


@pytest.mark.parametrize("zone", [None, "Asia/Tokyo"])
def test_findings_are_shared_out_among_groups_however_small(zone):
    da = days(62)
    da = da.assign_coords(date=da.indexes["date"].tz_localize(zone))
    da[31, 5:9] += 40
    drawn = da.depth.plot.outliers(T, col="month")
    xr.testing.assert_equal(drawn.result.score, da.depth.outliers(T).score)
    assert [ax.get_title() for ax in drawn.ax] == ["January", "February", "March"]
    assert legend_of(drawn.ax[1])[0].startswith("2024-02-01: ")
    assert legend_of(drawn.ax[2]) == ["no outlier in 2"]
    table = drawn.result.expand_dims(meter=1).depth.plot.overview()
    assert table.artists["cells"].get_array().shape == (1, 62)


def test_a_reference_is_split_alike_and_missing_labels_are_left_out():
    da, baseline = days(14), days(70, 1)
    drawn = da.depth.plot.rainbow(T, col="weekday", reference=baseline)
    close(drawn.result[2::7], da[2::7].depth.mbd(T, reference=baseline[2::7]))
    with pytest.raises(ValueError, match=r"none of \['Sunday'"):
        da.depth.plot.rainbow(T, col="weekday", reference=baseline[baseline.date.dt.weekday < 6])
    labels = da.date.dt.day.where(da.date.dt.day > 3) % 2
    drawn = da.depth.plot.rainbow(T, col=labels[::-1])
    assert [len(panel["curves"].get_paths()) for panel in drawn.artists] == [6, 5]
    close(drawn.result[1::2], da[4::2].depth.mbd(T))
    chart = days(60).depth.plot.control_chart(T, col="month", reference=days(60, 1))
    assert [len(panel["statistic"].get_xdata()) for panel in chart.artists] == [31, 29]


@pytest.mark.parametrize("keyword", ["col", "hue"])
def test_labels_that_do_not_suit_are_named(keyword):
    with pytest.raises(ValueError, match=f"{keyword}='colour'.*weekday"):
        days().depth.plot.rainbow(T, **{keyword: "colour"})
    with pytest.raises(ValueError, match="one label for each curve"):
        days().depth.plot.rainbow(T, **{keyword: days() > 50})


def test_curves_take_the_colour_of_their_date_or_name():
    da = days()
    drawn = da.depth.plot.rainbow(T, hue="date")
    for k in 0, 23, 69:
        close(colour_of(drawn, da[k]), plt.get_cmap("viridis")(k / 69))
    assert "Feb" in written(drawn.artists["colorbar"].ax.yaxis)
    drawn = da.depth.plot.rainbow(T, hue="weekday")
    assert legend_of(drawn.ax)[::6] == ["Monday", "Sunday"]
    for k in range(7):
        close(colour_of(drawn, da[7 + k]), to_rgba(COLOURS[k]))
    drawn = da.depth.plot.rainbow(T, hue=da[:, 0].where(da.date > da.date[0]))
    close(colour_of(drawn, da[0]), to_rgba(GREY))
