"""``phi`` and ``min_coverage`` in summaries and published detectors, and fitted baselines."""

from functools import partial

import numpy as np
import pytest
import xarray as xr

import xdepth
from tests.support import close

DETECTORS = "boxplot", "magnitude_shape", "muod", "outliergram", "tvd_outliers"
RNG = np.random.default_rng(0)
WHOLE = xr.DataArray(RNG.normal(size=(40, 24)).cumsum(1), dims=("curve", "t"))
WHOLE[3, -3:] += 60
DATA = WHOLE.where((WHOLE.t < 14) | (WHOLE.curve < 3 * (27 - WHOLE.t)))
SHARE = DATA.notnull().mean("curve")
CHOICES = [
    ({"min_coverage": 0.5}, (SHARE - 0.5).clip(0)),
    ({"phi": lambda q: q**3}, SHARE**3),
]


def same(found, expected, names=None):
    for name in names or expected.data_vars:
        np.testing.assert_allclose(found[name], expected[name], 1e-7, 1e-9, err_msg=name)


@pytest.mark.parametrize("name", ["central_region", "deepest", "depth_rank", "trimmed_mean"])
@pytest.mark.parametrize("options", [options for options, _ in CHOICES])
def test_summaries_order_by_the_depth_with_that_option(name, options):
    summary = getattr(xdepth, name)
    expected = summary(DATA, "t", method=partial(xdepth.mbd, **options))
    xr.testing.assert_allclose(summary(DATA, "t", **options), expected)


@pytest.mark.parametrize("name", ["magnitude_shape", "muod", "outliergram"])
@pytest.mark.parametrize(("options", "phi"), CHOICES)
def test_phi_takes_the_place_of_the_share(name, options, phi):
    detector = getattr(xdepth, name)
    expected = detector(DATA, "t", weights=phi / SHARE)
    same(detector(DATA, "t", **options), expected)
    same(detector(DATA.chunk(curve=25, t=10), "t", **options).compute(), expected)


@pytest.mark.parametrize(("options", "phi"), CHOICES)
def test_detectors_report_the_depths_with_that_option(options, phi):
    depth, tvd = DATA.depth.mbd("t", **options), DATA.depth.tvd_outliers("t", **options)
    close(DATA.depth.boxplot("t", **options).curve_depth, depth)
    close(DATA.depth.outliergram("t", **options).mbd, depth)
    close(tvd.total_variation, DATA.depth.total_variation("t", **options))
    close(tvd.shape_variation, DATA.depth.shape_variation("t", **options))


@pytest.mark.parametrize("name", DETECTORS)
def test_full_coverage_is_the_common_domain(name):
    detector = getattr(xdepth, name)
    expected = detector(DATA.dropna("t"), "t")
    per_curve = [key for key, variable in expected.items() if "t" not in variable.dims]
    same(detector(DATA, "t", min_coverage=1), expected, per_curve)
    assert not detector(DATA, "t")[per_curve].equals(expected[per_curve])
    with pytest.raises(ValueError, match="only one"):
        detector(DATA, "t", min_coverage=0.5, phi=abs)


def test_a_point_of_joint_curves_needs_every_component():
    joint = xr.concat([DATA, WHOLE.roll(curve=7)], "c")
    found = joint.depth.magnitude_shape("t", component="c", min_coverage=1)
    same(found, joint.dropna("t").depth.magnitude_shape("t", component="c"))


@pytest.mark.parametrize("name", DETECTORS)
def test_a_fitted_baseline_gives_the_same_on_every_call(name):
    detector, fitted = getattr(xdepth, name), xdepth.Reference(DATA, "t")
    for new, options in (WHOLE[:3], {}), (DATA[30:], {"min_coverage": 0.5}), (DATA[20:], {}):
        found = detector(new, "t", reference=fitted, **options)
        same(found, detector(new, "t", reference=DATA, **options))
        for variable in found.values():
            variable.data[...] = 0
