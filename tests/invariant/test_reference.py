"""ICS against a baseline."""

import numpy as np
import pytest
import xarray as xr

import xdepth
from tests.support import close

RNG = np.random.default_rng(0)
POINTS = xr.DataArray(RNG.normal(size=(60, 4)) @ RNG.normal(size=(4, 4)), dims=("curve", "value"))
WALKS = xr.DataArray(RNG.normal(size=(60, 30)).cumsum(1), dims=("curve", "value"))
DENSITIES = xr.DataArray(RNG.normal(size=(60, 200)), dims=("curve", "day")).depth.densities(
    "day", knots=3
)


@pytest.mark.parametrize(
    ("data", "options"),
    [
        (POINTS, {}),
        (POINTS.where(POINTS.value != 2).where(POINTS.curve != 1), {"scatters": ("mcd", "cov")}),
        (POINTS, {"gram": np.eye(4) + 0.5}),
        (WALKS, {"space": "l2"}),
        (WALKS.where(RNG.random(WALKS.shape) > 0.1), {"basis": 6}),
        (DENSITIES, {}),
    ],
)
def test_the_baseline_gets_its_own_scores_back(data, options):
    own, fitted = data.depth.ics(**options), xdepth.Reference(data, "value")
    for new, reference in (data[:9], data), (data[:9].chunk(curve=4), fitted), (data[:9], fitted):
        found = new.depth.ics("value", reference=reference, **options)
        xr.testing.assert_allclose(found, own.isel(curve=slice(9)), atol=1e-8)
    flags = data.depth.ics_outliers("value", reference=fitted, simulations=5, **options)
    assert (flags.threshold < flags.cutoff)[flags.distance.notnull()].all()


def test_a_new_point_has_its_mahalanobis_distance():
    new = POINTS[0] + [0, 0, 40, 0]
    away = (new - POINTS.mean("curve")).values
    found = new.depth.ics_outliers(reference=POINTS)
    close(found.distance / (away @ np.linalg.solve(np.cov(POINTS.values.T), away)), 1)
    assert found.outlier and found.threshold == found.cutoff


@pytest.mark.parametrize("components", [None, 2])
def test_the_level_holds_inside_the_baseline_and_outside(components):
    values = np.random.default_rng(1).normal(size=(400, 50, 6))
    data = xr.DataArray(values, dims=("trial", "curve", "value"))
    options = {"sample": "curve", "components": components, "level": 0.05}
    flags = data.depth.ics_outliers(reference=data[:, :25], **options).outlier
    for half in flags[:, :25], flags[:, 25:]:
        assert 0.04 < half.mean() < 0.06


def test_new_functions_with_gaps_need_a_basis():
    with pytest.raises(ValueError, match="basis="):
        WALKS.where(WALKS.value != 3).depth.ics(reference=WALKS, space="l2")
