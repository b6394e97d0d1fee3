"""The way of much data in small samples gives what the definitions do."""

import numpy as np
import pytest
import xarray as xr

import xdepth
from tests.core import oracles
from tests.core.test_sample_weights import oracle
from tests.support import close, curves, messy
from xdepth._scoring import few_curves


@pytest.fixture
def at_any_size(monkeypatch):
    monkeypatch.setattr(few_curves, "_VALUES", 0)


@pytest.mark.usefixtures("at_any_size")
@pytest.mark.parametrize(
    ("method", "options"),
    [("mbd", {}), ("mbd", {"order": 3}), ("mbd", {"phi": np.sqrt}), ("modified_half_region", {})],
)
def test_ties_gaps_and_references(method, options):
    rng = np.random.default_rng(0)
    x, new = messy(rng, (7, 37), 0.6), messy(rng, (4, 37))
    for data, reference in (x, None), (new, curves(x)):
        found = getattr(xdepth, method)(curves(data), "t", reference=reference, **options)
        close(found, oracles.depth(data, x, method, **options))


@pytest.mark.usefixtures("at_any_size")
@pytest.mark.parametrize("method", ["mbd", "mei"])
@pytest.mark.parametrize("order", ["C", "F"])
@pytest.mark.parametrize("points", [1, 3, 19])
def test_each_problem_has_its_own_weights(method, order, points):
    rng = np.random.default_rng(points)
    x, w = messy(rng, (3 * 9, points)).reshape(3, 9, points), rng.random((3, 9)) ** 4
    w[0, 2], w[1, 0] = 0, 1e12
    da = xr.DataArray(np.asarray(x, order=order), dims=("cell", "curve", "t"))
    for data, reference in (da, None), (da[:, :4] + 1, da):
        options = {"sample": "curve", "reference": reference}
        weighted = getattr(data.depth, method)(
            "t", sample_weights=da[..., 0].copy(data=w), **options
        )
        with np.errstate(invalid="ignore"):
            close(weighted, [oracle(*each, method) for each in zip(data.values, x, w, strict=True)])
        plain = [oracles.depth(*each, method) for each in zip(data.values, x, strict=True)]
        close(getattr(data.depth, method)("t", **options), plain)


def test_several_tiles_give_what_a_graph_does():
    x = messy(np.random.default_rng(0), (12, 50_000))
    for weights in None, np.arange(12.0):
        found, expected = (
            da.depth.mbd("t", sample_weights=weights) for da in (curves(x), curves(x).chunk(t=9000))
        )
        close(found, expected)
