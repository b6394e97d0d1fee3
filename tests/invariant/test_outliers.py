"""False alarms, planted stations, plots and examples."""

import dask.config
import matplotlib.pyplot as plt
import numpy as np
import pytest
import xarray as xr

import xdepth
from examples import density_comparison, density_trends
from tests.support import close, real, shared
from xdepth.invariant.distances import _cutoff


def normal(*shape):
    values = np.random.default_rng(5).normal(size=shape)
    return xr.DataArray(values, dims=("run", "point", "axis")[-len(shape) :])


@pytest.fixture(scope="module")
def density():
    return xdepth.datasets.warming_network(late=0.3).depth.densities("day", grid=41)


@pytest.mark.parametrize(
    ("runs", "options"),
    [
        (100, {"components": 1}),
        (100, {"components": [1, 3], "level": 0.1}),
        (40, {"components": 2, "scatters": ("cov", np.sqrt), "simulations": 100}),
        (10, {"components": 2, "level": 0.2, "scatters": ("mcd", "cov"), "simulations": 10}),
    ],
)
def test_false_alarms_are_near_the_level(runs, options):
    result = normal(runs, 200, 4).depth.ics_outliers("axis", sample="point", **options)
    assert float(result.outlier.mean()) == pytest.approx(options.get("level", 0.025), rel=0.2)


def test_tests_seldom_select_anything_in_normal_samples():
    result = normal(100, 100, 3).depth.ics_outliers("axis", sample="point", simulations=50)
    none = ~result.selected.any("ic")
    assert none.mean() > 0.7 and result.outlier.mean() < 0.01
    assert result.cutoff[none].isnull().all() and not result.outlier[none].any()


def test_outliers_on_both_sides_do_not_cancel():
    data = normal(200, 5)
    data[:4, 0] = [12, -12, 12, -12]
    result = data.depth.ics_outliers("axis")
    assert result.pvalue[0] > 0.05 and result.outlier[:4].all()


def test_the_cutoff_depends_on_the_seed_alone():
    limits = []
    for threads, seed in (1, 0), (2, 0), (2, 1):
        _cutoff.cache_clear()
        with dask.config.set({"xdepth.threads": threads}):
            limits.append(
                float(normal(99, 4).depth.ics_outliers("axis", components=1, rng=seed).cutoff)
            )
    assert limits[0] == limits[1] != limits[2]


def test_planted_stations_are_found_eagerly_and_lazily(density):
    result = density.depth.density_trend("year").depth.ics_outliers()
    planted = density.planted != ""
    assert result.outlier[planted].all() and result.outlier[~planted].mean() < 0.04
    slope = density.chunk(station=70, year=25).depth.density_trend("year")
    close(slope.depth.ics_outliers().distance, result.distance, 1e-6)


def test_the_level_holds_when_records_differ_in_length():
    rng = np.random.default_rng(0)
    logs = rng.normal(size=(40, 200, 30, 6)) + rng.normal(size=(40, 1, 30, 6))
    logs[np.arange(30) < rng.integers(18, size=(40, 200, 1)) * (rng.random((200, 1)) < 0.3)] = (
        np.nan
    )
    f = xr.DataArray(np.exp(logs), dims=("run", "station", "year", "value"))

    def flagged(**options):
        slopes = xr.concat([run.depth.density_trend("year", **options) for run in f], "run")
        return slopes.depth.ics_outliers(sample="station", components=2).outlier.mean()

    assert 0.02 < flagged() < 0.03 < flagged(network=None)


def test_trentino():
    tasmax = real("trentino_daily").tasmax
    density = tasmax.depth.fold("time", period="year").depth.densities("day")
    slope = density.depth.density_trend("year")
    assert slope.notnull().all("value").sum() == 38
    mean = slope.depth.bayes_mean()
    assert mean.interp(value=30) > mean.interp(value=10)  # Hot days gained on mild ones.


def test_plots(density):
    names = ("station", [f"${name}^$" for name in density.station.values])
    density = density.assign_coords(name=names)
    result = density.depth.density_trend("year").depth.ics_outliers()
    drawing = result.chunk().depth.plot.ics_distances(label="name")
    drawing.figure.canvas.draw()
    farthest = result.distance.idxmax().item()
    assert drawing.artists["names"][0].get_text() == rf"\${farthest}^\$"
    close(drawing.artists["cutoff"].get_ydata(), result.cutoff)
    shown = result.depth.plot.ics_scores(components=(3, 1)).artists["outliers"].get_offsets()
    close(shown, result.scores[result.outlier].sel(ic=[3, 1]))
    close(result.depth.plot.scree().artists["kurtosis"].get_ydata(), result["kurtosis"])
    line = result.depth.plot.eigendensities(components=[2], score=1).artists[0]["score +1"]
    close(line.get_ydata(), (result.center + result.duals.sel(ic=2)).depth.inverse_clr())
    for hue in None, "name":
        drawing = density[:2].T.depth.plot.densities(hue=hue, col="station")
        drawing.figure.canvas.draw()
        assert len(drawing.artists[1]["curves"].get_paths()) == 40
    with pytest.raises(TypeError, match="Call that first"):
        density.depth.plot.scree()
    with pytest.raises(ValueError, match="Select one"):
        normal(2, 30, 3).depth.ics("axis", sample="point").depth.plot.scree()
    plt.close("all")


def test_trend_example(tmp_path, capsys):
    density_trends.main(["--out", str(tmp_path)])
    plt.close("all")
    assert len(list(tmp_path.glob("*.png"))) == 7
    assert {"drift", "seasons", "heat"} <= set(capsys.readouterr().out.split())


def test_trend_example_on_given_densities(capsys):
    density_trends.main(["--densities", str(shared("data/vietnam_temperature_densities.nc"))])
    assert "63 of 63 provinces" in capsys.readouterr().out


def test_comparison_example():
    areas = density_comparison.areas(xdepth.datasets.contaminated_samples("tail"))
    assert areas["ics_outliers", "Bayes space"] > 0.8  # Chance is 0.5; runs average 0.94.
    assert all(0 <= area <= 1 for area in areas.values())


@pytest.mark.parametrize("n", [8, 30, 5000])
def test_the_pvalues_are_those_of_scipys_skewness_test(n):
    from scipy.stats import skewtest

    points = xr.DataArray(np.random.default_rng(n).gamma(40, size=(n, 3)), dims=("point", "axis"))
    found = points.depth.ics_outliers("axis", simulations=2)
    np.testing.assert_allclose(found.pvalue, skewtest(found.scores.values).pvalue, 1e-9)
