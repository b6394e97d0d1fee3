"""What is found, and what is left alone."""

import numpy as np
import pytest
import xarray as xr
from scipy import ndimage, stats

import xdepth
from benchmarks.outlier_accuracy import fragments, gaps, rates, samples
from tests.support import curves
from xdepth.datasets import outlier_model
from xdepth.detect.default import fences

SEEDS = range(300, 308)


def figures(*args, **options):
    return [float(cell) for cell in rates(*args, **options).split("/")]


@pytest.mark.parametrize(
    ("model", "kind"),
    {
        "shift": "magnitude",
        "spike": "spike",
        "step": "step",
        "mirror": "shape",
        "roughness": "noise",
        "bump": "shape",
        "wave": "shape",
        "phase": "shape",
        "amplitude": "amplitude",
        "stuck": "stuck",
        "smoothed": "smooth",
        "glitch": "spike",
        "jitter": "noise",
    }.items(),
)
def test_each_fault_is_found_and_named(model, kind):
    da = samples(SEEDS, model)
    found = da.depth.outliers("t", sample="curve")
    odd = da.affected.any("t").values
    assert found.outlier.values[odd].mean() >= (0.85 if model == "smoothed" else 0.96)
    assert found.outlier.values[~odd].mean() <= 0.015
    assert (found.kind.values[odd] == kind).mean() >= 0.8


@pytest.mark.parametrize("model", ["spike", "bump", "amplitude"])
@pytest.mark.parametrize("options", [{"change": gaps}, {"rate": 0.2}], ids=["gaps", "crowded"])
def test_harder_samples(model, options):
    true, false = figures(SEEDS, model, **options)
    assert true >= (80 if model == "amplitude" else 95)
    assert false <= 1.5


@pytest.mark.parametrize("noise", ["gaussian", "lognormal", "student", "rain", "smooth"])
def test_clean_curves_of_any_distribution_are_left_alone(noise):
    assert figures(SEEDS, "shift", rate=0, noise=noise)[0] <= (0.7 if noise == "gaussian" else 2)
    assert figures(range(60), "shift", n=20, rate=0, noise=noise)[0] <= 3


@pytest.mark.parametrize("noise", ["gaussian", "lognormal", "weather"])
@pytest.mark.parametrize("model", ["shift", "amplitude"])
def test_a_fragment_is_not_odd_for_being_short(model, noise):
    da = fragments(samples(SEEDS, model, rate=0, noise=noise))
    assert da.depth.outliers("t", sample="curve").outlier[:, ::3].mean() <= 0.015


def test_a_fragment_with_a_gross_error_is_found():
    da = outlier_model(rate=0)
    da[0] = (da[0] + 12).where(da.t < 0.03)
    assert da.depth.outliers("t").kind[0] == "magnitude"


def test_new_curves_are_not_odd_for_being_outside_a_small_reference():
    (false,) = figures(range(30), "shift", baseline=20, n=50, points=1000, rate=0, noise="weather")
    assert false <= 1.5


def test_the_level_sets_the_false_alarms():
    da = samples(SEEDS, "shift", rate=0, noise="weather")
    low, high = (da.depth.outliers("t", sample="curve", level=x).outlier for x in (0.001, 0.05))
    assert low.mean() <= 0.003 < 0.015 <= high.mean() <= 0.08


def test_maps():
    rng = np.random.default_rng(0)
    values = ndimage.gaussian_filter(rng.normal(size=(60, 24, 30)), (0, 1.5, 1.5), mode="wrap")
    values /= values.std()
    values[0] += 3
    values[1, 10, 20] += 6
    values[2] += 0.5 * rng.normal(size=(24, 30))
    values[3, 4:12, 5:15] = values[3, 8, 10]
    values[:, 15:, :8] = np.nan
    found = xr.DataArray(values, dims=("time", "y", "x")).depth.outliers(("y", "x"))
    assert found.kind.values[:4].tolist() == ["magnitude", "spike", "noise", "stuck"]
    assert found.outlier[4:].sum() <= 1


def test_components_that_are_odd_only_together():
    a, b = (outlier_model(rate=0, noise="weather", rng=seed) for seed in (1, 2))
    pair = 0.9 * a + np.sqrt(0.19) * b
    pair[:10] = pair[:10].values[::-1]
    pair[10, 50] += 15
    both = xr.concat([a, 1000 * pair], "part")
    found = both.depth.outliers("t", component="part")
    assert found.kind.values[:11].tolist() == ["dependence"] * 10 + ["spike"]
    assert found.outlier[11:].sum() <= 2
    assert not pair.depth.outliers("t").outlier[:10].any()


def test_the_faults_of_a_station_network():
    da = xdepth.datasets.station_network()
    found = da.depth.outliers("day", sample="year")
    assert found.outlier.values[da.planted != ""].all()
    assert found.outlier.values[da.planted == ""].mean() < 0.01
    found = (da - da.median("station")).depth.outliers("day", sample="year")
    kinds = dict(zip(da.planted.values.ravel(), found.kind.values.ravel(), strict=True))
    assert [kinds[fault] for fault in ("fahrenheit", "spikes")] == ["step", "spike"]
    assert kinds["late"] not in ("", "spike")


@pytest.mark.parametrize("wrong", [-9999, 1e30, 1e300])
def test_a_huge_value_hides_no_other_outlier(wrong):
    da = outlier_model("wave", n=40)
    first = int((da.planted == "").argmax("curve"))
    da[first, 17] = wrong
    found = da.depth.outliers("t")
    assert found.kind[first] == "spike"
    assert found.outlier[da.planted != ""].all()


def test_dead_sensors_hide_no_outlier_in_skewed_curves():
    da = samples(range(300, 330), "wave", noise="lognormal", rate=0.03)
    odd = da.affected.any("t").values
    live = da.drop_vars("affected") - 4 * np.linspace(0, 1, 100)
    alone, beside = (
        data.depth.outliers("t", sample="curve")
        for data in (live, xr.concat([live, 0 * live[:, :25]], "curve"))
    )
    assert (beside.kind[:, 200:] == "stuck").all()
    assert beside.outlier.values[:, :200][odd].mean() >= alone.outlier.values[odd].mean() - 0.04


def test_a_curve_in_the_wrong_units_does_not_excuse_itself():
    rng = np.random.default_rng(0)
    walks = 5 + 0.1 * rng.normal(size=(20, 200, 50)).cumsum(axis=2)
    values = walks * rng.lognormal(0, 0.8, (20, 200, 1))
    values[:, 0] = 1000 * walks[:, 0]
    da = xr.DataArray(values, dims=("seed", "curve", "t"))
    assert (da.depth.outliers("t", sample="curve").score[:, 0] > 3).all()


def test_a_shift_is_no_spike_where_the_sample_narrows():
    walks = np.random.default_rng(0).normal(size=(200, 365)).cumsum(axis=1)
    walks[:5] += 120
    assert curves(walks).depth.outliers("t").kind.values[:5].tolist() == ["magnitude"] * 5


def test_walks_from_one_start_and_days_with_nights():
    rng = np.random.default_rng(0)
    walks = rng.normal(size=(20, 100, 50)).cumsum(axis=2)
    sun = np.sin(np.linspace(-1, np.pi + 1, 24)).clip(0) * rng.uniform(0.3, 1, (20, 100, 1))
    for values in (walks - walks[..., :1], sun):
        da = xr.DataArray(values, dims=("seed", "curve", "t"))
        found = da.depth.outliers("t", sample="curve")
        assert np.isfinite(found.score).all()
        assert found.outlier.mean() <= 0.01
    sun[0, 0, 1] = 0.8
    assert curves(sun[0]).depth.outliers("t").outlier[0]


def test_curves_that_vary_in_few_ways():
    rng, t = np.random.default_rng(0), np.linspace(0, 1, 100)
    a, b = rng.normal(size=(2, 25, 100, 1))
    wave = np.sin(8 * np.pi * t) * (np.arange(100) < 5)[:, None]
    circles = a * np.sin(2 * np.pi * t) + b * np.cos(2 * np.pi * t)
    for values in (a + b * t, a * t, circles, circles + 0.05 * rng.normal(size=circles.shape)):
        da = xr.DataArray(values + wave, dims=("seed", "curve", "t"))
        found = da.depth.outliers("t", sample="curve").outlier
        assert found[:, :5].mean() >= 0.9
        assert found[:, 5:].mean() <= 0.015


def test_equal_and_constant_curves():
    values = np.full((12, 20), 288.15)
    assert not curves(values).depth.outliers("t").outlier.any()
    values[3] += 1
    assert np.flatnonzero(curves(values).depth.outliers("t").outlier).tolist() == [3]
    levels = np.array([-3.5, -2, -1, -0.5, 0, 0.5, 1, 2, 3.5])[:, None]
    for points in (1, 2, 10):
        assert not curves(levels * np.ones(points)).depth.outliers("t").outlier.any()


@pytest.mark.parametrize("chance", [1e-2, 1e-3])
def test_a_normal_measure_has_its_fence_at_the_quantile(chance):
    law, limits = stats.norm(3, 2), fences.Limits(1.0, 0.0, np.inf, common=np.array([[0.22]]))
    x = law.ppf((np.arange(200) + 0.5) / 200)[None, None]
    usual = fences.bulk(x, 0.0)
    fence = usual.centre + fences.reach(x, usual, limits, chance, np.array(200))
    assert fence.item() - 3 == pytest.approx(law.isf(chance) - 3, rel=0.05)
