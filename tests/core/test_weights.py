"""Weights of grid points and of components."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr

from tests.core import oracles
from tests.support import close, curves, messy, nothing_computed


def shares(labels, **options):
    """Each point's share of the weight, as the coverage of a curve observed only there."""
    single = np.where(np.eye(len(labels)), 1, np.nan)
    return curves(single, labels).depth.coverage("t", **options).values


winter = pd.date_range("2001-01-01", "2002-12-31")
EVEN = {
    "winters": winter[winter.month.isin([12, 1, 2])],
    "month starts": pd.date_range("2000-01-01", periods=14, freq="MS"),
    "month ends": pd.date_range("2000-01-01", periods=14, freq="ME", tz="Europe/Berlin"),
    "years": pd.date_range("1700-01-01", periods=9, freq="YS"),
    "cftime months": xr.date_range("0001-01-01", periods=14, freq="MS", calendar="noleap"),
    "isolated point": [0, 1, 2, 50, 100, 101],
    "float32": np.linspace(300, 301, 31, dtype="f4"),
    "text": list("abca"),
}


@pytest.mark.parametrize("name", EVEN)
def test_regular_grids_are_uniform(name):
    close(shares(EVEN[name]), 1 / len(EVEN[name]))


GRADED = np.array([3, 0, 7, 1, 11])


@pytest.mark.parametrize(
    "labels",
    [
        GRADED,
        GRADED.astype("u1"),
        GRADED / 10,
        GRADED.astype(object),
        GRADED.astype("m8[h]"),
        (GRADED * 16_000 - 88_000).astype("M8[D]").astype("M8[ns]"),
        xr.date_range("2000-01-01", periods=12, calendar="360_day")[GRADED],
    ],
)
def test_graded_grids_follow_their_spacing(labels):
    close(shares(labels), np.array([2, 1, 4, 1, 4]) / 12, 2e-3 if labels[0] != 3 else 1e-12)
    close(shares(labels, weights="trapezoid"), np.array([6, 1, 8, 3, 4]) / 22)


def test_weights_from_the_sample():
    x = messy(np.random.default_rng(0), (12, 6))
    close(
        curves(x).depth.mbd("t", weights="std"), oracles.depth(x, weights=np.nanstd(x, 0, ddof=1))
    )
    central = oracles.pointwise(x, x, "integrated") > 0.25
    lengths = [np.ptp(x[central[:, t], t]) for t in range(6)]
    close(curves(x).depth.mbd("t", weights="volume"), oracles.depth(x, weights=np.array(lengths)))


def test_weights_align_by_label_and_broadcast():
    x = messy(np.random.default_rng(1), (8, 3, 4))
    da = xr.DataArray(x, {"lat": [0, 30, 60], "lon": [0, 1, 3, 5]}, ("time", "lat", "lon"))
    cosine = np.cos(np.deg2rad(da.lat))
    expected = oracles.depth(x.reshape(8, 12), weights=np.repeat(cosine.values, 4))
    close(da.depth.mbd(("lon", "lat"), weights=cosine[::-1]), expected)
    with nothing_computed():
        lazy = da.depth.mbd(("lon", "lat"), weights=cosine.chunk(1))
    close(lazy, expected)
    close(
        da.depth.mbd(("lat", "lon")),
        oracles.depth(x.reshape(8, 12), weights=np.tile([1, 1, 2, 2], 3)),
    )


def test_components_are_averaged_where_observed():
    x = messy(np.random.default_rng(2), (2, 6, 9))
    x[0, 0] = np.nan
    da = xr.DataArray(x, {"part": ["u", "v"]}, ("part", "curve", "t"))
    u, v = oracles.depth(x[0]), oracles.depth(x[1])
    expected = np.where(np.isnan(u), v, 0.25 * u + 0.75 * v)
    for weights in [1, 3], {"v": 3, "u": 1}, xr.DataArray([0.75, 0.25], {"part": ["v", "u"]}):
        for data in da, da.chunk(part=1, curve=2):
            close(data.depth.mbd("t", component="part", component_weights=weights), expected)


def test_float32_latitudes_may_reach_the_poles():
    lat = np.array([-90, 0, 60, 90], "f4")
    close(shares(lat, weights=np.cos(np.deg2rad(lat))), [0, 2 / 3, 1 / 3, 0], 1e-7)
