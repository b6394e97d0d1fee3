"""The simulators follow their stated laws."""

import numpy as np
import pytest
import xarray as xr

from tests.support import close
from xdepth import datasets


def test_process_has_the_papers_noise():
    da = datasets.poifd_process(20_000, 11)
    close(np.cov(da.T), 0.5 * np.exp(-5 * abs(da.t.values[:, None] - da.t.values)), 0.02)
    assert datasets.poifd_process().identical(datasets.poifd_process())


@pytest.mark.parametrize("share", [0.1, 0.5, 0.7])
@pytest.mark.parametrize("pattern", ["sparse", "intervals", "common"])
def test_patterns_observe_their_share(pattern, share):
    seen = datasets.observe(datasets.poifd_process(2000), pattern=pattern, share=share).notnull()
    close(seen.mean(), share, 0.01)
    stretches = (np.diff(seen.astype(int), prepend=0) == 1).sum(axis=1)
    if pattern != "sparse":
        assert stretches.max() == (4 if pattern == "intervals" else 1)
    assert seen.all("curve").any() == (pattern == "common")


def test_planted_offset_is_the_least_deep_year():
    network = datasets.station_network(faults=1)
    depth = network.depth.mbd("day", sample="year").where(network.depth.coverage("day") > 0.5)
    assert depth.isel(depth.argmin(...)).planted == "offset"
    assert 0.05 < network.isnull().mean() < 0.3


@pytest.mark.parametrize("name", ["point_cloud", "outlier_model", "poifd_process", "curve_classes"])
def test_no_rng_is_a_fixed_seed(name):
    simulate = getattr(datasets, name)
    xr.testing.assert_identical(simulate(rng=None), simulate(rng=0))
