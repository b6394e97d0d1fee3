"""Every way of naming a depth gives the same answer, wherever ``method=`` is taken."""

from functools import partial, wraps

import dask
import numpy as np
import pytest
import xarray as xr

import xdepth
from tests.support import close, curves
from xdepth._frame import Frame
from xdepth._scoring.method import resolve
from xdepth._scoring.record import DEPTHS
from xdepth.classify import DDClassifier


def sample(record, n=40, seed=0):
    """Rounded, with gaps if the depth takes them."""
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(n, 2 if record.kind == "clouds" else 8)).round(1)
    if "isovalue" in record.defaults:  # By name, it takes regions.
        values = np.float64(rng.normal(size=(n, 40)) > 0)
    if record.gaps:
        values[:2, 0] = np.nan
    return curves(values).assign_coords(group=("curve", np.arange(n) % 2))


def spellings(func):
    def wrapper(data, dim, **options):
        return func(data, dim, **options).rename("mine")

    return [func, partial(func), wrapper]


OWN = {
    "deepest": lambda da, method: da.depth.deepest("t", method=method),
    "central": lambda da, method: da.depth.central_region("t", method=method).central,
    "trimmed_mean": lambda da, method: da.depth.trimmed_mean("t", method=method),
    "depth_rank": lambda da, method: da.depth.depth_rank("t", method=method),
    "boxplot": lambda da, method: da.depth.boxplot("t", method=method).fence_upper,
    "scale_curve": lambda da, method: da.depth.scale_curve("t", method=method, region="band"),
}
NEW = {
    "deepest": lambda da, method: da[:5].depth.deepest("t", method=method, reference=da[5:]),
    "depth_rank": lambda da, method: da[:5].depth.depth_rank("t", method=method, reference=da[3:]),
    "control_chart": lambda da, method: (
        da[:5].depth.control_chart("t", method=method, reference=da[5:]).statistic
    ),
    "rank_test": lambda da, method: da.depth.rank_test("t", group="group", method=method).pvalue,
    "classifier": lambda da, method: (
        DDClassifier(method=method, dim="t", folds=3).fit(da, "group").training_depths_
    ),
}


@pytest.mark.parametrize("name", DEPTHS)
def test_all_spellings_agree(name):
    func, da = getattr(xdepth, name), sample(DEPTHS[name])
    computed = xr.DataArray(func(da, "t").values, dims="curve")
    for features, more in (OWN, [computed]), (NEW, []):
        for feature in features.values():
            expected = feature(da, name)
            for method in *spellings(func), *more:
                close(feature(da, method), expected)


def test_ties_are_settled_whatever_the_depths_are_called():
    da = curves(np.random.default_rng(0).normal(size=(60, 30)))
    depths = da.depth.band("t").rename("mine").drop_attrs()
    for data in da, da.chunk(curve=25):
        assert data.depth.central_region("t", method=depths).central.sum() == 30


def test_only_plain_wrappers_are_seen_through():
    frame = Frame(sample(DEPTHS["mbd"]), "t")
    found = resolve(lambda d, dim, **k: d.depth.mbd(dim, order=3, **k), frame)
    assert (found.known, found.options) == ("mbd", {"order": 3})
    own = [
        wraps(xdepth.mbd)(lambda d, dim, **k: 1 - xdepth.mbd(d, dim, **k)),
        lambda d, dim, **k: xdepth.mbd(abs(d), dim, **k),
        lambda d, dim, **k: xdepth.mbd(d, dim),
        lambda d, dim, **k: xdepth.mbd(d, dim, **k) * xdepth.mei(d, dim, **k),
        lambda d, dim, **k: xdepth.modal(d, dim, bandwidth=float(d.std()), **k),
    ]
    assert [resolve(method, frame).known for method in own] == [None] * 5


def test_a_wrapper_serves_as_a_marginal():
    da = xr.DataArray(np.random.default_rng(0).normal(size=(9, 4, 2)), dims=("curve", "t", "c"))
    depth = partial(xdepth.integrated, da, "t", component="c")
    close(depth(marginal=spellings(xdepth.zonoid)[2]), depth(marginal="zonoid"))


@pytest.mark.parametrize("name", DEPTHS)
def test_records_are_true(name):
    record, func = DEPTHS[name], getattr(xdepth, name)
    assert func(sample(record), "t").max() <= resolve(name).highest
    if not record.gaps:
        with pytest.raises(ValueError, match="complete curves"):
            func(sample(DEPTHS["mbd"]), "t")
    if record.joint:
        with pytest.raises(ValueError, match="jointly"):
            func(sample(record), "t", component_weights=[1])


def test_the_time_limit_is_a_setting():
    da = sample(DEPTHS["band"])
    for name in "band", "modal", "halfspace":
        with dask.config.set({"xdepth.time_limit": "1 us"}), pytest.raises(ValueError) as refused:
            getattr(xdepth, name)(da, "t")
        assert "xdepth.time_limit" in str(refused.value)
