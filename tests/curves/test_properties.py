"""What holds for every depth of whole curves, whatever the input's form."""

from functools import partial

import numpy as np
import pytest
import xarray as xr

import xdepth
from tests.support import close, curves, messy, nothing_computed, real

from . import oracles

PROJECTION = partial(xdepth.random_projection, directions=30)
COMPLETE = {
    "band": xdepth.band,
    "band3": partial(xdepth.band, order=3),
    "half_region": xdepth.half_region,
    "tail": partial(PROJECTION, tail="auto"),
}
GAPPY = {
    "extremal": xdepth.extremal,
    "rank_length": xdepth.extreme_rank_length,
    "infimal": xdepth.infimal,
    "linfinity": xdepth.linfinity,
    "modal": xdepth.modal,
    "spatial": xdepth.spatial,
    "mean": PROJECTION,
    "min": partial(PROJECTION, reduce="min"),
}
DEPTHS = COMPLETE | GAPPY
JOINT = ["extremal", "infimal", "mean", "min", "tail"]
ORDINAL = ["band", "band3", "half_region", "extremal", "rank_length", "infimal"]
every = pytest.mark.parametrize("name", DEPTHS)


def network(name, shape=(3, 14, 12)):
    """Stations by years by days; the first station is complete, and so are all if need be."""
    rng = np.random.default_rng(0)
    values = messy(rng, shape, 0.2 * (name in GAPPY)) + rng.integers(-3, 3, (*shape[:2], 1))
    values[0] = np.nan_to_num(values[0])
    values[:, 1] = values[:, 0]
    t = np.cumsum(rng.integers(1, 4, shape[2]))
    return xr.DataArray(values, {"t": t}, ("station", "year", "t"))


def pair(name):
    first = network(name)
    return xr.concat([first, first.roll(year=3) * 50 + first], "c")


@every
def test_chunks_change_nothing(name):
    da, depth = network(name), DEPTHS[name]
    for options in {"sample": "year"}, {"reference": da[:, 2:]}:
        with nothing_computed():
            chunked = {k: v.chunk(year=5) if k == "reference" else v for k, v in options.items()}
            lazy = depth(da.chunk(station=2, year=4, t=5), "t", **chunked)
        assert lazy.chunks
        close(lazy, depth(da, "t", **options))


@every
def test_problems_references_and_order(name):
    da, depth = network(name), DEPTHS[name]
    before = da.copy()
    result = depth(da, "t", sample="year")
    close(result, [depth(one, "t") for one in da])
    close(result[:, 0], result[:, 1])
    close(depth(da[:, 5:6], "t", sample="year", reference=da), result[:, 5:6])
    close(depth(da[:, ::-1, ::-1].T, "t", sample="year").T[:, ::-1], result)
    xr.testing.assert_identical(da, before)


@every
def test_maps(name):
    da = network(name).drop_vars("t").coarsen(t=4).construct(t=("y", "x"))
    result = DEPTHS[name](da, ("y", "x"))
    assert result.notnull().all()
    close(DEPTHS[name](da.transpose("x", "station", "y", "year").chunk(x=2), ("x", "y")), result)


@every
def test_the_unobserved_changes_nothing(name):
    da, depth = network(name)[1], DEPTHS[name]
    padded = depth(da.pad(year=(1, 0)), "t")
    assert padded[0].isnull()
    close(padded[1:], depth(da, "t"))
    masked = da.where(da.t != da.t[4], 9.969209968386869e36)
    close(depth(masked, "t", weights="equal"), depth(da, "t", weights=da.t != da.t[4]))
    assert depth(da * np.nan, "t").isnull().all()
    assert depth(da.where(da.year == 0), "t").isnull().all()


@every
def test_the_common_domain(name):
    da = network("band")[0]
    gappy = da.where((da.t != da.t[4]) | (da.year > 3))
    expected = DEPTHS[name](da, "t", weights=da.t != da.t[4])
    close(DEPTHS[name](gappy, "t", weights="equal", min_coverage=1), expected)


@pytest.mark.parametrize("name", COMPLETE)
def test_gaps_are_refused_with_the_alternatives(name):
    da = network("modal")
    for data, reference in (da, None), (da[1], da[0]), (da[0], da[1]), (da.chunk(), None):
        with pytest.raises(ValueError, match=r"complete curves.*min_coverage=1.*mbd.*extremal"):
            DEPTHS[name](data, "t", reference=reference).compute()


@every
def test_infinite_values(name):
    da = network("band")[0]
    extreme = partial(da.where, (da.year != 4) | (da.t != da.t[2]))
    if name in ORDINAL:
        close(DEPTHS[name](extreme(np.inf), "t"), DEPTHS[name](extreme(1e9), "t"))
    else:
        with pytest.raises(ValueError, match="infinite"):
            DEPTHS[name](extreme(np.inf), "t")


@every
def test_saving(name, tmp_path):
    result = DEPTHS[name](network(name), "t")
    result.to_netcdf(tmp_path / "depth.nc")
    xr.testing.assert_identical(xr.load_dataarray(tmp_path / "depth.nc"), result)


@every
def test_components(name):
    da, depth = pair(name), partial(DEPTHS[name], dim="t", sample="year")
    result = depth(da, component="c")
    if name not in JOINT:
        close(result, depth(da).mean("c"))
        return
    with nothing_computed():
        lazy = depth(da.chunk(year=5, c=1), component="c")
    close(lazy, result)
    close(depth(da[:, :, 3:5], component="c", reference=da), result[:, 3:5])
    close(depth(da * xr.DataArray([2**-9, 64], dims="c"), component="c"), result)
    close(depth(da.where(da.notnull().all("c") | (da.c == 0), np.nan), component="c"), result)
    with pytest.raises(ValueError, match="jointly"):
        depth(da, component="c", component_weights=[1, 2])


@pytest.mark.parametrize("name", JOINT)
def test_joint_depths_see_an_odd_combination(name):
    rng = np.random.default_rng(0)
    level = rng.normal(size=(80, 1, 1))
    level[0] = 0
    values = level + 0.05 * rng.normal(size=(80, 6, 2))
    values[0] += [0.5, -0.5]
    da = xr.DataArray(values, dims=("curve", "t", "c"))
    joint, single = DEPTHS[name](da, "t", component="c"), DEPTHS[name](da[..., 0], "t")
    assert (joint < joint[0]).mean() < 0.1 < 0.3 < (single < single[0]).mean()


@every
def test_p1_affine_invariance(name):
    da = network(name)[1]
    factor = -1 if name == "linfinity" else -4
    moved = (factor * da + 3 * da.t).assign_coords(t=2 * da.t + 7)
    close(DEPTHS[name](moved, "t"), DEPTHS[name](da, "t"), 1e-8)


@pytest.mark.parametrize("name", ["band", "extremal", "infimal", "mean", "min", "tail"])
def test_p2_p3_p4_along_rays(name):
    """In a symmetric sample the centre is deepest, and depth falls along rays to nothing."""
    rng = np.random.default_rng(0)
    half = rng.normal(size=(30, 1)) + 0.2 * rng.normal(size=(30, 12)).cumsum(axis=1)
    sample = curves(np.concatenate([half, -half]))
    depth = partial(DEPTHS[name], dim="t", reference=sample)
    for ray in half[0], np.ones(12), np.eye(12)[5]:
        along = depth(curves(np.array([0, 0.1, 0.3, 1, 3, 10, 1e9])[:, None] * ray)).values
        assert along[0] >= depth(sample).max()
        assert name == "band" or (np.diff(along) <= 0).all()  # Table 4.1 has no P3 for bands.
        assert along[-1] < 1e-6


def test_p4_half_region():
    sample = curves(np.arange(9.0)[:, None] + np.zeros(3))
    close(xdepth.half_region(curves([[4, 4, 4], [4, 1e9, 4]]), "t", reference=sample), [5 / 9, 0])


@pytest.mark.parametrize("name", GAPPY)
def test_short_curves_are_not_favoured(name):
    """Half the curves lose most of their points; their mean rank stays at most about a half."""
    ranks = []
    for seed in range(6):
        da = xdepth.datasets.poifd_process(60, 40, rng=seed)
        short = xdepth.datasets.observe(da, share=0.25, intervals=1, rng=seed)
        depth = GAPPY[name](da.where(da.curve < 30, short), "t")
        ranks.append(depth.to_series().rank(pct=True)[30:].mean())
    assert 0.35 < np.mean(ranks) < 0.57


def test_directions_taken_in_batches(monkeypatch):
    da = network("band")
    whole = da.depth.random_projection("t", directions=120)
    monkeypatch.setattr("xdepth.depths.curves.projections._HELD", 1)
    close(da.depth.random_projection("t", directions=120), whole, 0)


@pytest.mark.parametrize("labels", [None, [1, 2, 3], list("abc"), [0, 0.5, 1]])
def test_spatial_treats_gaps_as_told_whatever_the_labels(labels):
    values = np.random.default_rng(0).normal(size=(20, 3))
    values[0, 1] = np.nan
    da = curves(values, labels)
    close(da.depth.spatial("t"), curves(values).depth.spatial("t", gaps="compare"))
    assert da.depth.spatial("t").notnull().all()
    dropped = da.depth.spatial("t", gaps="drop")
    close(dropped, np.append(np.nan, da[1:].depth.spatial("t")))
    close(da.chunk(curve=7).depth.spatial("t", gaps="drop"), dropped)


@pytest.mark.parametrize(
    ("name", "options", "remedy"),
    [("band", {"order": 3}, r"mbd\(order=3\)"), ("half_region", {}, "modified_half_region"),
     ("modal", {}, "reference="), ("linfinity", {}, "reference="), ("spatial", {}, "reference=")],
)  # fmt: skip
def test_what_is_out_of_reach_is_refused_at_once(name, options, remedy):
    n = 100_000 if name == "band" else 10_000_000
    with pytest.raises(ValueError, match=remedy):
        getattr(xdepth, name)(curves(np.broadcast_to(0.0, (n, 365))), "t", **options)


@pytest.mark.parametrize(
    ("name", "options"),
    [("band", {"order": 4}), ("extreme_rank_length", {"side": "up"}), ("modal", {"bandwidth": 0}),
     ("spatial", {"gaps": "fill"}), ("random_projection", {"reduce": "max"}),
     ("random_projection", {"directions": 0}), ("random_projection", {"tail": 7}),
     ("random_projection", {"tail": "many"}), ("infimal", {"marginal": "zonoid"})],
)  # fmt: skip
def test_bad_options_are_named(name, options):
    with pytest.raises(ValueError, match=next(iter(options))):
        getattr(xdepth, name)(network("band")[0], "t", **options)


def test_the_hot_year_of_canberra():
    years = real("australia_daily").tasmax.sel(station="Canberra").depth.fold("time", period="year")
    depth = years.depth.extreme_rank_length("day", side="high")
    assert depth.where(years.depth.coverage("day") > 0.5).idxmin() == 2019


@pytest.mark.parametrize("name", ["extremal", "extreme_rank_length", "infimal"])
@pytest.mark.parametrize("gaps", [0.1, 0.7])
def test_pairs_across_words_and_blocks(name, gaps):
    rng = np.random.default_rng(1)
    x = (3 * rng.normal(size=(330, 7))).round()
    x[rng.random(x.shape) < gaps] = np.nan
    x[[0, 64, 329]] = np.nan
    some = [1, 63, 65, 255, 256, 328]
    found = getattr(xdepth, name)(curves(x), "t")[some]
    # With gaps, infimal's pointwise depths are held in float32.
    close(found, getattr(oracles, name)(x[some], x), 1e-7 if name == "infimal" else 1e-12)
