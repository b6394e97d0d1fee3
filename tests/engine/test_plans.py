"""Every plan gives the eager answer, and moves and holds no more than it should."""

import re
from collections import Counter

import dask
import dask.array
import numpy as np
import pytest
import xarray as xr
from dask.callbacks import Callback
from dask.sizeof import sizeof
from dask.utils import key_split
from threadpoolctl import threadpool_info

import xdepth
from tests.support import ROOT, close, curves, messy, nothing_computed


def tasks(*results):
    graph = xr.Dataset(dict(enumerate(r.drop_vars(r.coords) for r in results))).__dask_graph__()
    return Counter(map(key_split, graph))


def counted_source(values, chunks):
    """Chunks that are made afresh at every read, and a count of those reads."""
    reads = []

    def read(block_info=None):
        reads.append(1)
        return values[tuple(slice(*edges) for edges in block_info[None]["array-location"])].copy()

    chunks = dask.array.core.normalize_chunks(chunks, values.shape)
    array = dask.array.map_blocks(read, chunks=chunks, meta=values[:0, :0], name="read-0")
    return xr.DataArray(array, dims=("curve", "t")), reads


class Held(Callback):
    peak = 0

    def _posttask(self, key, result, graph, state, worker):
        held = {id(value): sizeof(value) for value in state["cache"].values()}
        self.peak = max(self.peak, sum(held.values()))


@pytest.mark.parametrize("seed", range(8))
def test_the_store_gives_the_eager_answer(seed, tight):
    rng = np.random.default_rng(seed)
    dims = tuple(str(d) for d in rng.permutation(["site", "year", "member", "day", "hour"]))
    shape = [{"site": 2, "year": 20, "member": 5, "day": 9, "hour": 4}[d] for d in dims]
    da, other = (xr.DataArray(messy(rng, shape), dims=dims) for _ in range(2))
    options = {"dim": ("day", "hour"), "sample": ("year", "member")}
    options |= [{}, {"min_coverage": 0.7}, {"weights": "std"}, {"reference": other}][seed % 4]
    expected = da.depth.mbd(**options)
    if "reference" in options:
        options["reference"] = other.chunk(member=2)
    with nothing_computed():
        lazy = da.chunk(year=7, site=1 + seed // 4).depth.mbd(**options)
    assert "store" in tasks(lazy)
    close(lazy.compute(scheduler="sync" if seed % 2 else "threads"), expected)


@pytest.mark.parametrize("options", [{}, {"min_coverage": 0.5}, {"tolerance": 0.01}])
def test_memory_is_bounded(options):
    values = np.random.default_rng(0).normal(size=(200_000, 40))
    da, _ = counted_source(values, (12_500, -1))
    da = xr.concat([da[:100_000], da[100_000:]], "curve")
    with dask.config.set({"xdepth.memory": values.nbytes // 6}), Held() as held:
        result = da.depth.mbd("t", **options).compute(scheduler="sync")
    close(result, curves(values).depth.mbd("t"), options.get("tolerance", 1e-3))
    assert held.peak < values.nbytes / 2


@pytest.mark.parametrize(("chunks", "sample"), [({"site": 1}, "year"), ({"day": 2}, None)])
def test_no_movement_when_samples_are_whole(chunks, sample, tight):
    da = xr.DataArray(messy(np.random.default_rng(1), (8, 10, 12)), dims=("site", "year", "day"))
    lazy = da.chunk(chunks).depth.mbd("day", sample=sample)
    assert not {"gather", "store"} & set(tasks(lazy))
    close(lazy, da.depth.mbd("day", sample=sample))


def test_small_data_is_one_task():
    lazy = curves(np.zeros((500, 365))).chunk(curve=1).depth.mbd("t")
    assert tasks(lazy)["rank"] == tasks(lazy)["mbd"] == 1


def test_empty_chunks():
    da = curves(messy(np.random.default_rng(2), (6, 4)))
    close(da.chunk(curve=(0, 2, 0, 4), t=(1, 0, 3, 0)).depth.mbd("t"), da.depth.mbd("t"))


@pytest.mark.parametrize("points", [60, 16])
def test_depths_share_reads_and_in_memory_sorts(points, tight):
    values = messy(np.random.default_rng(3), (100, points))
    da, reads = counted_source(values, (25, -1))
    depths = [depth(da, "t") for depth in (xdepth.mbd, xdepth.mei, xdepth.integrated)]
    depths[0].compute()
    alone = len(reads)
    together = dask.compute(*depths)
    assert len(reads) == 2 * alone
    assert tasks(*depths)["rank"] == tasks(depths[0])["rank"]
    assert tasks(*depths)["rank" if points == 16 else "stored"]
    close(together[1], curves(values).depth.mei("t"))


@pytest.mark.parametrize("chunked", [False, True])
def test_reference_is_sorted_once_and_data_read_once(chunked, tight):
    rng = np.random.default_rng(4)
    values, reference = messy(rng, (800, 6)), curves(messy(rng, (10, 6)))
    da, reads = counted_source(values, (50, -1))
    lazy = da.depth.mbd("t", reference=reference.chunk(curve=3) if chunked else reference)
    assert tasks(lazy)["sort"] == 1 and tasks(lazy)["rank"] == 16
    close(lazy, curves(values).depth.mbd("t", reference=reference))
    assert len(reads) == 16


@pytest.mark.parametrize("chunks", [None, {"t": 100}])
def test_blas_is_limited_in_the_pool_and_in_tasks_and_restored(chunks, tight):
    def blas_threads():
        return [i["num_threads"] for i in threadpool_info() if "numpy" in i["filepath"]]

    before, inside = blas_threads(), []

    def phi(q):
        inside.extend(blas_threads())
        return q

    with dask.config.set({"xdepth.threads": 2}):
        da = curves(np.zeros((300, 1000)))
        (da.chunk(chunks) if chunks else da).depth.mbd("t", phi=phi).compute(scheduler="sync")
    assert set(inside) == {1} if before else not inside
    assert blas_threads() == before


@pytest.mark.parametrize(
    "name", ["boxplot", "outliers", "outliergram", "trimmed_mean", "deepest", "tvd_outliers"]
)
def test_chains_of_passes_are_bounded(name):
    # outliers holds a panel of 2,048 curves whatever the budget, so it needs many more than that.
    rows = 80_000 if name == "outliers" else 12_000
    values = np.random.default_rng(5).normal(size=(rows, 12_000_000 // rows))
    da, reads = counted_source(values, (rows // 20, -1))
    with dask.config.set({"xdepth.memory": values.nbytes // 4}), Held() as held:
        result = getattr(xdepth, name)(da, "t").compute(scheduler="sync")
    assert held.peak < values.nbytes / (2 if name == "outliers" else 3)
    assert len(reads) == 20
    expected = getattr(xdepth, name)(curves(values), "t")
    close(*(r.outlier if isinstance(r, xr.Dataset) else r for r in (result, expected)))


def test_nothing_private_is_imported_from_dask():
    private = re.compile(r"^\s*(?:from|import) (?:dask|distributed)\b.*[. ]_\w", re.MULTILINE)
    assert private.search("from dask._task_spec import Task")
    assert not [file for file in ROOT.glob("xdepth/**/*.py") if private.search(file.read_text())]
