"""A fitted reference gives what its array gives, and holds out what a loop holds out."""

import pickle
from functools import partial

import numpy as np
import pytest
import xarray as xr

import xdepth
from tests.support import close


def sample(size=24, gaps=0.15):
    rng = np.random.default_rng(3)
    values = (3 * rng.normal(size=(2, size, 14))).round(1)
    values[:, :2] = values[:, :2].round()
    values[rng.random(values.shape) < gaps] = np.nan
    return xr.DataArray(values, {"t": np.arange(14)}, ("s", "day", "t"))


@pytest.mark.parametrize("size", [30, 260])
@pytest.mark.parametrize("gaps", [0, 0.15])
@pytest.mark.parametrize("name", ["mbd", "depth_rank", "control_chart", "envelope_test"])
def test_every_call_gives_what_the_array_gives(name, gaps, size):
    data, func = sample(size, gaps), getattr(xdepth, name)
    fitted = xdepth.Reference(data[:, 5:], "t", "day")
    part = data[:, 2:4].where(data["t"] < 9)
    for new in data[:, :8], data[:, 0], part, data[:, :8].astype("f4"), data[:, :8].chunk(day=3):
        expected = func(new, "t", reference=data[:, 5:], sample="day")
        for _ in range(2):
            xr.testing.assert_allclose(func(new, "t", reference=fitted), expected, rtol=1e-12)
            fitted = pickle.loads(pickle.dumps(fitted))


def test_options_of_one_call_do_not_reach_the_next():
    data = sample(40)
    fitted = xdepth.Reference(data[:, 5:], "t", "day")
    phis = [{"phi": lambda q: q**9}, {"phi": lambda q: 1}]
    for options in {}, *phis, {"min_coverage": 0.85}, {"weights": data["t"]}, {"method": "mei"}:
        rank = partial(xdepth.depth_rank, data[:, :8], "t", **options)
        close(rank(reference=fitted), rank(reference=data[:, 5:], sample="day"))
    pickle.dumps(fitted)


@pytest.mark.parametrize("method", ["mbd", "modified_half_region", "extremal"])
def test_held_out_depths_equal_a_loop(method):
    data = sample(9)
    found = xdepth.Reference(data, "t", "day").held_out(method)
    for i in range(9):
        others = xdepth.Reference(data.drop_isel(day=i), "t", "day")
        close(found[:, i], others.depth(data[:, i], method))


@pytest.mark.parametrize("name", ["mbd", "modified_half_region"])
@pytest.mark.parametrize("options", [{}, {"phi": np.sqrt}, {"min_coverage": 0.8}])
def test_every_way_to_name_a_depth_gives_one_rank(name, options):
    data, func = sample(40)[0], getattr(xdepth, name)
    rank = partial(xdepth.depth_rank, data[:8], "t", reference=data[5:])

    def wrapper(curves, dim, **more):
        return func(curves, dim, **options | more)

    for method in partial(func, **options), wrapper:
        close(rank(method=method), rank(method=name, **options))


def test_half_regions_are_compared_on_shared_points():
    values = np.random.default_rng(5).normal(size=(21, 12))
    values[0, 7:] = np.nan
    data = xr.DataArray(values, dims=("day", "t"))
    new, baseline = data[0, :7], data[1:, :7]
    own = xdepth.Reference(baseline, "t").held_out("modified_half_region")
    depth = xdepth.modified_half_region(new, "t", reference=baseline)
    assert abs(own - depth).min() > 1e-9
    found = xdepth.depth_rank(data[0], "t", reference=data[1:], method="modified_half_region")
    close(found, (1 + (own < depth).sum()) / 21)


def test_a_complete_curve_ranks_alike_beside_a_partial_one():
    data = xr.DataArray(np.random.default_rng(6).normal(size=(2502, 6)), dims=("day", "t"))
    data[1, 3:] = np.nan
    rank = partial(xdepth.depth_rank, dim="t", reference=data[2:])
    close(rank(data[:2])[0], rank(data[0]))


def test_plots_take_it_and_other_roles_are_refused():
    import matplotlib.pyplot as plt

    data = sample(40)
    fitted = xdepth.Reference(data[:, 5:], "t", "day")
    drawn = data[:, :5].depth.plot.control_chart("t", reference=fitted, col="s")
    xr.testing.assert_equal(drawn.result, data[:, :5].depth.control_chart("t", reference=fitted))
    plt.close("all")
    with pytest.raises(ValueError, match="was fitted with"):
        xdepth.mbd(data, "day", reference=fitted)


def test_weights_of_a_reference_count_as_copies():
    data, times = sample(), np.arange(19) % 3
    rank = partial(xdepth.depth_rank, data[:, :5], "t", method="fraiman_muniz", component="s")
    found = rank(reference=data[:, 5:], sample_weights=times, calibrated=False)
    close(found, rank(reference=data[:, np.repeat(np.arange(5, 24), times)], calibrated=False))
    with pytest.raises(ValueError, match="calibrated=False"):
        rank(reference=data[:, 5:], sample_weights=times)


@pytest.mark.parametrize("method", ["mbd", "spatial", "extremal"])
def test_ranks_ignore_the_order_of_an_unlabelled_baseline(method):
    rng = np.random.default_rng(0)
    new, baseline = (xr.DataArray(rng.normal(size=(n, 12)), dims=("curve", "t")) for n in (9, 47))
    rank = partial(new.depth.depth_rank, "t", method=method)
    xr.testing.assert_equal(rank(reference=baseline[rng.permutation(47)]), rank(reference=baseline))
