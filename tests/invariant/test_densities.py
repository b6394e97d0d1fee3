"""Smoothing samples into densities."""

import json

import numpy as np
import pytest
import xarray as xr
from scipy import stats

import xdepth
from tests.support import close, nothing_computed, real, shared


def samples(values):
    return xr.DataArray(np.atleast_2d(values), dims=("year", "day"))


@pytest.fixture(scope="module")
def tasmax():
    return xdepth.datasets.station_network(4, 6, faults=0)


@pytest.mark.parametrize("penalty", [0, 0.001])
def test_reference_fits_and_their_ics(penalty):
    from scipy.interpolate import BSpline

    content = json.loads(shared("reference/densities.json").read_text())
    given, outputs = content["input"], content["outputs"]
    exact = outputs[
        f"numpy 2.4.6: definition of penalised maximum likelihood clr spline, lambda={penalty}"
    ]
    peer = outputs[
        f"ICSFun 0.0.0.9000: ICS.fd(densities with lambda={penalty}, slow=TRUE, center=TRUE)"
    ]
    density = samples(given["samples"]).depth.densities(
        "day", support=(0, 1), knots=given["breaks"], penalty=penalty, grid=4001
    )
    splines = BSpline(np.pad(given["breaks"], 3, "edge"), np.eye(7), 3)(density.value).T
    close(density.depth.clr(), exact["coefs"] @ splines, 2e-6)

    result = density.depth.ics_outliers(simulations=5)
    close(result["kurtosis"], peer["gen_kurtosis"], 1e-4)
    close(result.scores, peer["scores"], 1e-3)
    close(result.pvalue, peer["agostino_p"], 2e-4)
    assert list(np.flatnonzero(result.selected)) == peer["selected"]
    close(result.duals.T, peer["H_dual_coefs"] @ splines, 1e-3)
    close(result.eigenfunctions.T / 100, peer["H_coefs"] @ splines / 100, 1e-3)


def test_uneven_knots_match_the_moments_of_the_sample():
    x = np.random.default_rng(0).beta(2, 3, 500)
    knots = [0.05, 0.1, 0.6]
    f = samples(x).depth.densities("day", support=(0, 1), knots=knots, penalty=0, grid=5001)[0]
    for knot in 0, *knots:
        moment = (f * (f.value - knot).clip(0) ** 3).integrate("value")
        close(moment, ((x - knot).clip(0) ** 3).mean(), 1e-7)


@pytest.mark.parametrize("law", [stats.norm(288, 8), stats.gamma(3), stats.uniform(0, 20)])
def test_defaults_recover_rounded_samples(law):
    values = law.rvs((20, 365), random_state=1).round(1)
    density = samples(values).depth.densities("day")
    close(density.integrate("value"), 1)
    assert abs(density - law.pdf(density.value)).integrate("value").mean() < 0.13


def test_units_and_gaps_do_not_matter(tasmax):
    density = tasmax.depth.densities("day")
    close(1.8 * (32 + 1.8 * tasmax).depth.densities("day").values, density, 1e-7)
    year = tasmax[0].isel(year=int(tasmax[0].count("day").argmax("year")))
    alone = year.dropna("day").depth.densities("day", grid=density.value)
    close(alone, density[0].sel(year=year.year), 1e-9)


def test_short_seasonal_and_stuck_years_are_unobserved():
    rng = np.random.default_rng(0)
    values = rng.normal(size=(8, 365))
    values[1, rng.random(365) < 0.7] = np.nan
    values[2, 100:110] = np.nan
    values[3, 90:] = np.nan
    values[4, 160:220] = np.nan
    values[5, np.arange(365) % 30 > 0] = np.nan
    values[6] = 0.5
    values[7, :12] = values[7, -12:] = np.nan
    data = samples(values).assign_coords(day=np.arange(365))
    for variant in data, data.isel(day=rng.permutation(365)), data.roll(day=99, roll_coords=True):
        seen = variant.depth.densities("day").notnull().all("value")
        assert list(np.flatnonzero(seen)) == [0, 1, 2]
    seen = data.depth.densities("day", balance=0).notnull().all("value")
    assert list(np.flatnonzero(~seen)) == [5, 6]
    with pytest.warns(UserWarning, match="balance=0"):
        data[3].depth.densities("day")


def test_seasons_are_found_in_hourly_values_in_any_order():
    values = np.random.default_rng(0).normal(size=(24, 2, 365))
    values[:, 1, 150:240] = np.nan
    density = xr.DataArray(values, dims=("hour", "year", "day")).depth.densities(("hour", "day"))
    assert list(density.notnull().all("value")) == [True, False]


def test_sparse_years_are_smoothed_like_full_ones():
    year = np.random.default_rng(0).normal(size=200)
    density = samples([np.repeat(year, 2), np.c_[year, year * np.nan].ravel()]).depth.densities(
        "day"
    )
    close(density[0], density[1], 1e-9)


def test_a_stray_value_does_not_stretch_the_support(tasmax):
    spoilt = tasmax.copy()
    spoilt[0, -1, 9], spoilt[1, -1, 9] = -999.9, 9.969209968386869e36
    assert spoilt.depth.densities("day").value.equals(tasmax.depth.densities("day").value)


def test_concentrated_samples_stay_positive():
    rng = np.random.default_rng(0)
    values = [np.eye(365)[0], 0.5 + 1e-9 * rng.random(365), rng.random(365) ** 20]
    density = samples(values).depth.densities("day", support=(0, 1))
    assert (density > 0).all()
    close(density.idxmax("value"), [0, 0.5, 0], 0.011)


def test_rain_on_a_noleap_calendar():
    rain = real("ahccd_1950-2013").pr.depth.fold("time", period="year")
    density = rain.depth.densities("day")
    assert density.notnull().mean() > 0.9
    assert (density.depth.bayes_mean().idxmax("value") == 0).all()


def test_chunks_order_and_dtype(tasmax):
    before = tasmax.copy()
    expected = tasmax.depth.densities("day", support=(-15, 45))
    with nothing_computed():
        lazy = tasmax.chunk(station=3, year=4, day=100).depth.densities("day", support=(-15, 45))
    xr.testing.assert_allclose(lazy.compute(), expected, atol=1e-12)
    turned = tasmax.T.astype(">f4").depth.densities("day", support=(-15, 45))
    assert turned.dims == ("year", "station", "value")
    close(turned.transpose(*expected.dims), expected, 1e-6)
    xr.testing.assert_identical(tasmax, before)


def test_variables_share_one_grid(tasmax):
    both = xr.Dataset({"high": tasmax, "low": tasmax.copy(data=tasmax.values - 8)})
    density = both.depth.densities("day")
    assert density.sizes["value"] == 201
    close(density.low.integrate("value").max(), 1)
    with pytest.raises(ValueError, match="different units"):
        both.assign(low=both.low.assign_attrs(units="K")).depth.densities("day")


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda x: x.chunk(), {}, "support="),
        (lambda x: x + 273, {"support": (-20, 40)}, "all outside the support"),
        (lambda x: x.where(x < 25, np.inf), {}, "infinite"),
        (lambda x: x * 0, {}, "two different"),
        (lambda x: x[..., :12], {}, "min_count"),
        (lambda x: x.rename(station="value"), {}, "Rename"),
        (lambda x: x, {"support": (3, 1)}, "increasing"),
        (lambda x: x, {"knots": [0, 99]}, "within the support"),
        (lambda x: x, {"knots": 2.5}, "whole number"),
        (lambda x: x, {"penalty": -1}, "penalty"),
        (lambda x: x, {"support": (0, 9), "grid": [1, 10]}, "in the support"),
    ],
)
def test_errors(tasmax, change, options, message):
    with pytest.raises(ValueError, match=message):
        change(tasmax).depth.densities("day", **options)
