import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
import xarray as xr

import xdepth
from tests.plot.support import days, legend_of
from tests.support import close
from xdepth.datasets import outlier_model


def test_the_plot_names_outliers_by_score_and_keeps_gaps():
    da = xdepth.datasets.station_network(2, 20, faults=3).assign_coords(station=["$a$", "b"])
    drawing = da.chunk(year=10).depth.plot.outliers("day", sample="year")
    score = drawing.result.score.to_series().nlargest(3)
    lines = drawing.artists["outliers"]
    for line, (station, year) in zip(lines, score.index, strict=False):
        kind = drawing.result.kind.loc[station, year].item()
        assert line.get_label().replace("\\", "") == f"{station}, {year}: {kind}"
        close(line.get_ydata(), da.loc[station, year])
    assert len(lines) == drawing.result.outlier.sum() >= 3
    assert drawing.ax.get_ylabel() == "daily maximum temperature [°C]"


def test_panels_for_labels_components_and_a_lone_curve():
    both = xr.concat([outlier_model(1, 30), outlier_model(1, 30, rate=0, rng=1)], "part")
    apart, joint = (both.depth.plot.outliers("t", **{key: "part"}) for key in ("col", "component"))
    each, together = apart.result.outlier.sum("curve").values, int(joint.result.outlier.sum())
    assert min(each[0], together) >= 3 > each[1]
    assert [len(panel["outliers"]) for panel in apart.artists] == each.tolist()
    assert [len(panel["outliers"]) for panel in joint.artists] == [together] * 2
    lone = (both[0, 0] + 30).depth.plot.outliers("t", reference=both[1])
    assert lone.artists["outliers"][0].get_label() == "outlier: magnitude"


def test_maps_show_the_departure_from_the_expected():
    da = xr.DataArray(np.random.default_rng(0).normal(size=(8, 20, 6)), dims=("lon", "time", "lat"))
    da[:, 3] += 5
    drawing = da.depth.plot.outliers(("lat", "lon"))
    assert drawing.ax[1].get_title() == "time 3: magnitude"
    close(
        drawing.artists["outlier_1"].get_array(), (da[:, 3] - da.drop_isel(time=3).median("time")).T
    )


def spoilt():
    da = days()
    da[10, 9:15] += 30
    da[40, 2:6] -= 20
    return da


@pytest.mark.parametrize("order", [slice(None), slice(None, None, -1)])
def test_each_finding_stands_against_its_expected_curve(order):
    da = spoilt()
    drawn = da[:, order].depth.plot.outliers("time_of_day")
    first, second = drawn.artists["findings"][:2]
    for panel, at, hours in (first, 10, (8.5, 14.5)), (second, 40, (1.5, 5.5)):
        close(panel["curve"].get_ydata(), da[at])
        close(panel["expected"].get_ydata(), drawn.result.expected[at, order])
        close(panel["stretch"].get_bbox().intervalx, hours)
    excess = drawn.result.excess[10].item()
    assert 28 < excess < 32
    assert first["ax"].get_title("left").startswith("2024-01-11: ")
    assert first["ax"].get_title("left").endswith(f"+{excess:.3g} MW, 09:00 to 14:00")
    assert np.flatnonzero(~np.isnan(drawn.artists["stretches"][0].get_ydata())).tolist() == [
        *range(9, 15)
    ]
    close(
        drawn.artists["stems"][1].get_ydata()[1] - drawn.artists["stems"][1].get_ydata()[0], -20, 4
    )
    assert {"expected", "odd stretch", "90% of usual departures"} <= set(legend_of(drawn.ax))


def test_the_users_axes_are_all_that_is_drawn_on():
    figure, row = plt.subplots(1, 3)
    assert spoilt().depth.plot.outliers("time_of_day", ax=row[0]).artists["findings"] == []
    drawn = spoilt().depth.plot.outliers("time_of_day", ax=row[1:])
    assert [panel["ax"] for panel in drawn.artists["findings"]] == [row[2]]
    assert len(figure.axes) == 3
    assert len(spoilt().depth.plot.outliers("time_of_day", findings=0).figure.axes) == 1


@pytest.mark.parametrize("fitted", [False, True])
def test_a_new_curve_is_drawn_over_its_baseline(fitted):
    baseline = days(50, 1)
    reference = xdepth.Reference(baseline, "time_of_day") if fitted else baseline
    drawn = spoilt()[10].depth.plot.outliers("time_of_day", reference=reference)
    close([path.vertices[:, 1] for path in drawn.artists["baseline"].get_paths()], baseline)
    close(drawn.artists["expected"][0].get_ydata(), drawn.result.expected)
    close(drawn.artists["stretch"].get_bbox().intervalx, [8.5, 14.5])
    assert legend_of(drawn.ax)[0].startswith("2024-01-11: ")
    calm = spoilt()[11].depth.plot.outliers("time_of_day", reference=reference)
    assert legend_of(calm.ax) == ["not flagged", "reference: 50 curves", "expected"]


def test_context_and_covariates_reach_the_detector():
    da = days()
    heat = xr.DataArray(np.random.default_rng(2).normal(size=70), {"date": da.date}, name="heat")
    options = {"given": heat, "context": None}
    drawn = (da + 8 * heat).depth.plot.outliers("time_of_day", **options)
    wanted = (da + 8 * heat).depth.outliers("time_of_day", detail=True, **options)
    xr.testing.assert_identical(drawn.result, wanted)


def test_brief_faults_are_enlarged_and_lasting_ones_smoothed():
    time = pd.date_range("1961", "2020-12-31")
    series = xr.DataArray(np.random.default_rng(0).normal(size=len(time)), {"time": time})
    series.loc["1999-03-02"] = 25
    series.loc["1970"] += 3
    drawn = series.depth.fold("time", start="01-01").depth.plot.outliers("day")
    panels = {each["ax"].get_title("left")[:4]: each["ax"] for each in drawn.artists["findings"]}
    assert panels["1999"].get_title("left").endswith(", 2 Mar")
    assert 30 < panels["1999"].get_xlim()[0] < 62 < panels["1999"].get_xlim()[1] < 95
    assert np.ptp(panels["1970"].get_xlim()) > 360
    (smooth,) = drawn.artists["smoothed"]
    assert np.nanmax(abs(smooth.get_ydata() - 3)) < 1


def test_the_usual_range_is_that_of_the_findings_own_sample():
    both = xr.concat([spoilt(), spoilt() + 1000], "site")
    drawn = both.depth.plot.outliers("time_of_day", sample="date")
    for panel in drawn.artists["findings"]:
        band = panel["usual"].get_paths()[0].vertices[:, 1]
        assert abs(band - np.median(panel["curve"].get_ydata())).max() < 30


def test_the_usual_range_follows_the_expected_curve():
    da = spoilt() - 40 * (days().date.dt.weekday > 4)
    drawn = da.depth.plot.outliers("time_of_day")
    usual = (da - drawn.result.expected)[~drawn.result.outlier]
    edges = drawn.result.expected[10] + usual.quantile([0.05, 0.95], "date", method="nearest")
    x, y = drawn.artists["findings"][0]["usual"].get_paths()[0].vertices.T
    close([y[x == 12].min(), y[x == 12].max()], edges[12])


def test_a_slight_departure_is_drawn_by_itself():
    da = spoilt()
    da.values += 5000 * np.cos(np.arange(24) / 4)
    drawn = da.depth.plot.outliers("time_of_day")
    first = drawn.artists["findings"][0]
    close(first["curve"].get_ydata(), da[10] - drawn.result.expected[10])
    assert first["ax"].get_ylabel() == "less the expected [MW]"


@pytest.mark.parametrize("detail", [True, False])
def test_a_result_is_drawn_without_judging_again(detail, monkeypatch):
    da = spoilt()
    wanted = da.depth.plot.outliers("time_of_day")
    found = da.depth.outliers("time_of_day", detail=detail)
    monkeypatch.delattr(xdepth.detect, "outliers")
    drawn = da[::-1].T.depth.plot.outliers("time_of_day", result=found.chunk())
    assert legend_of(drawn.ax) == legend_of(wanted.ax)
    for ours, theirs in zip(drawn.artists["findings"], wanted.artists["findings"], strict=True):
        assert ours["ax"].get_title("left") == theirs["ax"].get_title("left")
        close(ours["expected"].get_ydata(), theirs["expected"].get_ydata())


def test_a_result_that_does_not_fit_is_refused():
    da, plot = spoilt(), xdepth.plot.outliers
    heat = xr.DataArray(np.arange(70.0) % 9, {"date": da.date}, name="heat")
    found = da.depth.outliers("time_of_day", given=heat)
    assert plot(da, "time_of_day", result=found, given=heat).artists["findings"]
    for data, options, cause in [
        (da, {}, "detail=True.*given="),
        (da[:30], {"given": heat}, "every date"),
        (days(80), {}, "lacks labels"),
        (da.expand_dims(site=2), {}, "site"),
        (da, {"given": heat, "level": 0.1}, "level"),
    ]:
        with pytest.raises(ValueError, match=cause):
            plot(data, "time_of_day", result=found, **options)
    with pytest.raises(TypeError, match="Dataset"):
        plot(da, "time_of_day", result=found.score)


def test_a_networks_findings_are_departures_from_the_neighbours():
    da = xdepth.datasets.station_network(6, 12, faults=0)
    da = da.assign_coords(name=("station", [f"${letter}_{{1}}" for letter in "abcdef"]))
    da[2, 5, 100:160] += 9
    drawn = da.depth.plot.outliers("day", neighbours="station", label="name")
    found, line = drawn.result, drawn.artists["outliers"][0]
    assert line.get_label().startswith(rf"\$c_{{1}}, {da.year[5].item()}: ")
    close(line.get_ydata(), (da - found.expected)[2, 5], 1e-4)
    for part in da[2], da[2, 5]:
        one = part.depth.plot.outliers("day", result=found)
        xr.testing.assert_equal(one.result.score, found.score[2].sel(year=part.year))
        assert one.artists["outliers"][0].get_label().startswith(f"{da.year[5].item()}: ")


def test_years_that_run_through_new_year_are_named_by_both():
    time = pd.date_range("1980-07", "2010-06-30")
    series = xr.DataArray(np.random.default_rng(0).normal(size=len(time)), {"time": time})
    series.loc["2000-03-02"] = 25
    drawn = series.depth.fold("time", start="07-01").depth.plot.outliers("day")
    assert legend_of(drawn.ax)[0] == "1999/00: spike"


def test_a_sentinel_does_not_flatten_the_first_panel_if_it_has_its_own():
    da = spoilt()
    da[20, 3:9] = 9999
    drawn = da.depth.plot.outliers("time_of_day")
    assert da[10].max() < drawn.ax.get_ylim()[1] < 120
    assert "wild values run off the axis" in legend_of(drawn.ax)
    assert max(panel["ax"].get_ylim()[1] for panel in drawn.artists["findings"]) > 9999
    assert da.depth.plot.outliers("time_of_day", findings=0).ax.get_ylim()[1] > 9999
