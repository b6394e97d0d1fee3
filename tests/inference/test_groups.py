"""Rank tests against scipy, enumeration and simulation."""

from itertools import combinations

import numpy as np
import pytest
import xarray as xr
from scipy import stats

from tests.support import close, curves, messy, nothing_computed


def labelled(values, sizes):
    labels = np.repeat(list("abcd")[: len(sizes)], sizes)
    return curves(values).assign_coords(kind=("curve", labels))


def test_scale_is_kruskal_wallis_on_tied_depths():
    data = labelled(np.random.default_rng(0).normal(size=(45, 2)).round(1), [10, 15, 20])
    depth = data.depth.halfspace("t")
    expected = stats.kruskal(*np.split(depth.values, [10, 25]))
    for method in "halfspace", depth:
        found = data.depth.rank_test("t", group="kind", method=method, permutations=0)
        close([found.statistic, found.pvalue], expected)
    assert found["count"].sel(group="b") == 15
    close(found.mean_rank[0], (stats.rankdata(depth)[:10].mean() - 0.5) / 45)


@pytest.mark.parametrize("ours, theirs", [("greater", "less"), ("less", "greater")])
def test_one_sided_is_wilcoxon(ours, theirs):
    values = np.random.default_rng(1).normal(size=(130, 6)) * np.repeat([1, 1.2], 65)[:, None]
    data = labelled(values, [65, 65])
    found = data.depth.rank_test("t", group="kind", alternative=ours)
    first, second = np.split(data.depth.mbd("t").values.round(11), 2)
    expected = stats.mannwhitneyu(second, first, alternative=theirs, use_continuity=False)
    close(found.pvalue, expected.pvalue)
    assert found.statistic < 0 and found.permutations == 0


def test_location_is_the_mean_pointwise_statistic_with_its_exact_pvalue():
    values = messy(np.random.default_rng(5), (8, 3), 0) + np.repeat([0, 1], 4)[:, None]

    def statistic(rows):
        return stats.kruskal(values[list(rows)], np.delete(values, rows, 0)).statistic.mean()

    found = labelled(values, [4, 4]).depth.rank_test(
        "t", group="kind", test="location", permutations=20_000
    )
    every = np.array([statistic(rows) for rows in combinations(range(8), 4)])
    close(found.statistic, every[0])
    close(found.pvalue, (every >= every[0] - 1e-9).mean(), 0.01)


def test_crossing_means_are_found():
    values = np.random.default_rng(2).normal(size=(40, 10))
    values[20:] += np.linspace(-1, 1, 10)
    assert (
        labelled(values, [20, 20]).depth.rank_test("t", group="kind", test="location").pvalue < 0.01
    )


def test_unequal_gaps_keep_the_level():
    rng = np.random.default_rng(3)
    values = rng.normal(size=(150, 30, 20))
    values[:, 15:][rng.random((150, 15, 20)) < 0.6] = np.nan
    data = xr.DataArray(values, dims=("trial", "curve", "t"))

    def least(data, dim, sample):  # A depth that rises as a curve loses points.
        return data.depth.pointwise(dim, sample=sample).min(dim)

    options = {"group": data.curve >= 15, "sample": "curve", "method": least, "permutations": 99}
    assert (data.depth.rank_test("t", **options).pvalue <= 0.05).mean() < 0.1
    assert (data.depth.rank_test("t", **options, match_gaps=False).pvalue <= 0.05).mean() > 0.3


@pytest.mark.parametrize("test", ["scale", "location"])
def test_problems_components_and_chunks(test, tmp_path):
    values = messy(np.random.default_rng(4), (3, 16, 6, 2), 0.1)
    values[0, :8, :3] = values[1, 0] = values[2] = np.nan
    data = xr.DataArray(values, {"group": ("curve", [0] * 8 + [1] * 8)}, ("s", "curve", "t", "c"))
    options = {"group": "group", "test": test, "component": "c", "permutations": 99}
    found = data.depth.rank_test("t", sample="curve", **options)
    close(found.pvalue[1], data[1, 1:].depth.rank_test("t", **options).pvalue)
    assert found.pvalue[2].isnull() and found["count"][1].values.tolist() == [7, 8]
    options["group"] = data.group  # Chunking would make the labels lazy too.
    with nothing_computed():
        lazy = data.T.chunk(curve=5, s=1).depth.rank_test("t", sample="curve", **options)
    xr.testing.assert_allclose(lazy, found)
    found.to_netcdf(tmp_path / "test.nc")


def test_all_tied():
    found = labelled(np.ones((6, 3)), [3, 3]).depth.rank_test("t", group="kind")
    assert found.pvalue == 1 and found.statistic == 0


@pytest.mark.parametrize(
    "labels, options, message",
    [
        ([0] * 6, {}, "at least two groups"),
        ([0] * 5 + [1], {}, "only one curve"),
        ([0, 0, 1, 1, 1, np.nan], {}, "missing labels"),
        ([0, 0, 1, 1, 2, 2], {"alternative": "less"}, "exactly two"),
        ([0, 1] * 3, {"test": "location", "method": "mbd"}, "leave out method"),
        ([0, 1] * 3, {"test": "shape"}, "must be one of"),
    ],
)
def test_refusals(labels, options, message):
    with pytest.raises(ValueError, match=message):
        curves(np.eye(6)).depth.rank_test("t", group=xr.DataArray(labels, dims="curve"), **options)


@pytest.mark.parametrize("options", [{}, {"test": "location"}, {"alternative": "less"}])
def test_problems_that_share_their_shuffles_get_their_own_results(options):
    rng = np.random.default_rng(11)
    values = messy(rng, (7, 104, 4), 0.05)
    values[1, :5] = values[2, :5] = values[3] = values[4, :52] = np.nan
    values[5, :52][rng.random((52, 4)) < 0.4], values[6] = np.nan, 1
    data = xr.DataArray(values, dims=("s", "curve", "t"))
    options = options | {"group": data.curve < 52}
    found = data.depth.rank_test("t", sample="curve", **options)
    each = xr.concat([one.depth.rank_test("t", **options) for one in data], "s")
    xr.testing.assert_allclose(found, each)
    assert found.pvalue.isnull().sum() == 2 and found.pvalue[6] == 1
