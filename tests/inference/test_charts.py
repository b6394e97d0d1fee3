"""Control charts, scale curves and their plots."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from scipy.spatial import ConvexHull

import xdepth
from tests.support import close, curves, messy, nothing_computed
from xdepth._reference import by_points
from xdepth._reference._kernels import comparisons
from xdepth.datasets import point_cloud


def test_a_small_baseline_raises_no_extra_alarms():
    data = xr.DataArray(np.random.default_rng(0).normal(size=(25, 139, 60)), dims=("s", "day", "t"))
    new = data[:, 39:].copy()
    new[:, 50:, 6:] = np.nan
    found = new.depth.control_chart("t", reference=data[:, :39], sample="day")
    for part in found.isel(day=slice(50)), found.isel(day=slice(50, None)):
        assert 0.025 < part.signal.mean() < 0.075
        close(part.statistic.mean(), 0.5125, 0.03)


def test_gaps_in_the_baseline_leave_the_mean_rank_at_one_half():
    rng = np.random.default_rng(5)
    values = rng.normal(size=(25, 60, 30))
    values[:, :30][rng.random((25, 30, 30)) < 0.6] = np.nan
    data = xr.DataArray(values, dims=("s", "day", "t"))

    def least(data, dim, reference):  # A depth that rises as a curve loses points.
        return data.depth.pointwise(dim, reference=reference).min(dim)

    options = {"reference": data[:, :30], "sample": "day", "method": least, "chart": "Q"}
    close(data[:, 30:].depth.control_chart("t", **options).statistic.mean(), 0.5, 0.04)


@pytest.mark.parametrize("component", [None, "c"])
def test_the_matrix_products_equal_a_pass_for_each_pattern_of_gaps(component):
    rng = np.random.default_rng(6)
    values = rng.normal(size=(28, 8, 2))
    values[rng.random(values.shape) < 0.15] = values[0] = np.nan
    data = xr.DataArray(values, {"t": [0, 1, 2, 3, 5, 7, 9, 11]}, ("day", "t", "c"))
    options = {"reference": data[6:], "component": component}
    dim = "t" if component else ("t", "c")
    passes = data[:6].depth.control_chart(dim, method=xdepth.mbd, **options)
    close(data[:6].depth.control_chart(dim, method="mbd", **options).statistic, passes.statistic)


def test_too_many_patterns_of_gaps_are_refused():
    data = curves(messy(np.random.default_rng(7), (3000, 96), 0.08))
    with pytest.raises(ValueError, match="patterns of gaps"):
        data.depth.control_chart("t", reference=data, method="extremal")


def test_points_outside_the_hull_signal():
    baseline, new = point_cloud("normal", 60), point_cloud("normal", 3)
    new[:] = [[0, 0], [9, 9], [np.nan, 0]]
    found = new.depth.control_chart("axis", reference=baseline, method="halfspace")
    assert found.signal.values.tolist() == [False, True, False]
    close(found.statistic[1:], [1 / 61, np.nan])


def test_q_and_s_follow_from_r_in_time_order():
    values = np.random.default_rng(1).normal(size=(52, 9))
    values[4] = np.nan
    days, options = pd.date_range("2025", periods=12), {"reference": curves(values[12:])}
    new = curves(values[:12]).assign_coords(curve=days)
    r = new.depth.control_chart("t", **options).statistic - 0.5 / 41
    q = new[::-1].depth.control_chart("t", chart="Q", size=5, **options).sortby("curve")
    close(q.statistic, [r[:5].mean(), r[5:10].mean(), r[10:].mean()])
    assert q.indexes["curve"].equals(days[[4, 9, 11]])
    close(q.limit[2], 0.5 + (np.sqrt(2 * 0.05) / 2 - 0.5) * np.sqrt(1 + 2 / 40), 1e-9)
    s = new[::-1].depth.control_chart("t", chart="S", **options).sortby("curve")
    k = r.notnull().cumsum().where(r.notnull()).values
    close(s.statistic, np.nancumsum(r - 0.5) / np.sqrt(k * (1 + k / 40) / 12))


def test_charts_are_lazy_and_refuse_what_cannot_signal(tmp_path):
    data = xr.DataArray(messy(np.random.default_rng(2), (26, 4, 2), 0.03), dims=("day", "t", "c"))
    options = {"chart": "Q", "component": "c", "weights": xr.DataArray([1, 2, 3, 4], dims="t")}
    found = data[:6].depth.control_chart("t", reference=data[6:], **options)
    with nothing_computed():
        lazy = (
            data[:6]
            .T.chunk(day=4)
            .depth.control_chart("t", reference=data[6:].chunk(t=2), **options)
        )
    xr.testing.assert_allclose(lazy, found)
    found.to_netcdf(tmp_path / "chart.nc")
    options["weights"] = "std"
    assert (
        data[:6].depth.control_chart("t", reference=data[6:], **options).statistic.notnull().all()
    )
    with pytest.raises(ValueError, match="never signal"):
        data.depth.control_chart("t", reference=data[:10], component="c")


def test_scale_curve_of_points_is_the_hull_of_the_deepest():
    data = point_cloud("mixture", 50)
    order = np.argsort(-data.depth.mahalanobis("axis").values)
    found = data.depth.scale_curve("axis", method="mahalanobis", fraction=[0.04, 0.5, 1])
    close(found, [0, *(ConvexHull(data[order[:k]]).volume for k in (25, 50))], 1e-9)
    both = xr.concat([data, 2 * data], "s")
    for options in {"group": "s"}, {"sample": "point"}:
        first, second = both.depth.scale_curve("axis", method="halfspace", **options)
        close(second, 4 * first, 1e-9)


def test_scale_curve_of_curves_is_the_mean_width(tmp_path):
    data = curves(messy(np.random.default_rng(3), (20, 7))).assign_coords(k=("curve", [0, 1] * 10))
    shares = [0.5, 0.1, 1]
    region = data[1::2].depth.central_region("t", fraction=shares)
    found = data.depth.scale_curve("t", fraction=shares, group="k")
    close(found.sel(group=1), (region.upper - region.lower).mean("t"))
    with nothing_computed():
        lazy = data.chunk(curve=6, t=3).depth.scale_curve("t", fraction=shares, group=data.k)
    close(lazy, found)
    found.to_netcdf(tmp_path / "scale.nc")


def test_plots_show_the_results():
    data = curves(np.random.default_rng(4).normal(size=(50, 6)))
    new = data[:8] * np.repeat([1, 9], 4)[:, None]
    chart = new.depth.plot.control_chart("t", reference=data[8:])
    assert len(chart.artists["signals"].get_offsets()) == chart.result.signal.sum() >= 4
    scales = data.depth.plot.scale_curve("t", group=data.curve < 25)
    close(scales.artists["curves"][1].get_ydata(), scales.result[1])
    test = new[6:].depth.plot.envelope_test(
        "t", reference=data[8:], col="curve", alternative="less"
    )
    assert len(test.artists[1]["outside"].get_offsets()) == test.result.outside[1].sum()
    plt.close("all")


@pytest.mark.parametrize("method", ["mbd", "integrated"])
def test_complete_curves_are_sorted_to_the_same_ranks(method, monkeypatch):
    values = np.random.default_rng(8).integers(0, 4, (2, 1100, 4)).astype(float)
    values[0, [0, 70]] = values[1, :, 2] = np.nan
    data = xr.DataArray(values, dims=("s", "day", "t"))
    options = {"reference": data[:, 40:], "sample": "day", "method": method}
    with monkeypatch.context() as patch:
        patch.setattr(comparisons, "tally", None)
        found = data[:, :40].depth.control_chart("t", **options)
    means = by_points.ByPoints._means  # Taking every curve for partial compares them all in pairs.
    monkeypatch.setattr(
        by_points.ByPoints, "_means", lambda *a: (means(*a)[0], ~np.isnan(means(*a)[0]))
    )
    xr.testing.assert_identical(found, data[:, :40].depth.control_chart("t", **options))
    assert found.statistic.isnull().sum() == 1


def test_tied_curves_of_several_problems_rank_as_with_a_pass_for_each_fold():
    values = np.random.default_rng(9).integers(0, 3, (3, 45, 3)).astype(float)
    values[0, [9, 20]] = values[1, 3, 0] = values[2, 12:] = np.nan
    data = xr.DataArray(values, dims=("s", "day", "t"))
    options = {"reference": data[:, 8:], "sample": "day"}
    found = data[:, :8].depth.control_chart("t", **options).statistic
    close(found, data[:, :8].depth.control_chart("t", method=xdepth.mbd, **options).statistic)
    assert found[2].isnull().all() and found[:2].notnull().all()


def test_too_many_pairs_with_gaps_are_refused(monkeypatch):
    monkeypatch.setattr(by_points, "_PAIR", 1e6)
    data = curves(messy(np.random.default_rng(7), (1000, 5)))
    with pytest.raises(ValueError, match="smaller baseline"):
        data.depth.control_chart("t", reference=data)
    assert data.fillna(0).depth.control_chart("t", reference=data.fillna(0)).statistic.max() > 0.9
