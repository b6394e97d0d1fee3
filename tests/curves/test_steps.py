"""Points that no curve has, and curves on a coarser step."""

from functools import partial

import numpy as np
import pytest
import xarray as xr

import xdepth
from tests.support import close

PROJECTION = partial(xdepth.random_projection, directions=40)
COMPLETE = [xdepth.band, xdepth.half_region, partial(PROJECTION, tail=5)]
OTHERS = [xdepth.extremal, xdepth.infimal, xdepth.linfinity, xdepth.modal, xdepth.spatial]


@pytest.fixture(scope="module")
def days():
    rng, t = np.random.default_rng(0), np.arange(96) / 4
    level, swing = rng.normal(size=(2, 30, 1))
    values = level + swing * np.sin(t / 4) + 0.1 * rng.normal(size=(30, 96))
    return xr.DataArray(values, {"t": t}, ("day", "t"))


@pytest.mark.parametrize("depth", [*COMPLETE, *OTHERS, PROJECTION])
def test_points_that_no_curve_has_change_nothing(days, depth):
    kept = (days.t > 3) & (days.t < 15) & (days.t != 7)
    expected = depth(days.sel(t=kept), "t")
    close(depth(days.where(kept), "t"), expected, 1e-8)
    close(depth(days.where(kept).chunk(day=11, t=40), "t"), expected, 1e-8)
    one_fine = days.where((days.day == 0) | (days.t % 1 == 0))
    close(depth(one_fine, "t"), depth(days[:, ::4], "t"), 1e-8)


@pytest.mark.parametrize("depth", COMPLETE)
@pytest.mark.parametrize("fine", [3, 29])
def test_complete_curves_meet_on_the_coarsest_step(days, depth, fine):
    mixed, expected = days.where((days.day < fine) | (days.t % 1 == 0)), depth(days[:, ::4], "t")
    close(depth(mixed, "t"), expected, 1e-8)
    close(depth(mixed.chunk(day=11, t=40), "t"), expected, 1e-8)
    close(depth(mixed, "t", reference=days), expected, 1e-8)
    with pytest.raises(ValueError, match="complete curves"):
        depth(mixed.where((days.day < 29) | (days.t != 5)), "t")
