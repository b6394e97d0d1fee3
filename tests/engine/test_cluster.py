"""A real cluster of processes on loopback."""

import os
import runpy
import sys
import time

import dask
import dask.array
import numpy as np
import pytest
import xarray as xr
from distributed import Client, LocalCluster, futures_of, get_worker, wait

from tests.engine.test_plans import tasks
from tests.support import ROOT, close, curves, messy, nothing_computed
from xdepth._engine import workers

VALUES = messy(np.random.default_rng(0), (600, 24))


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    env = {"NUMBA_CACHE_DIR": str(tmp_path_factory.mktemp("cold"))}
    where = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=2, threads_per_worker=1, env=env, **where) as cluster:
        yield cluster


@pytest.fixture
def client(cluster, tight, tmp_path):
    where = dask.config.set(temporary_directory=str(tmp_path / "store"))
    with Client(cluster) as client, where:
        client.wait_for_workers(2)
        yield client


@pytest.fixture(params=[True, False], ids=["one disk", "own disks"])
def shared(request, monkeypatch):
    if not request.param:
        monkeypatch.setattr(workers, "all_see", lambda client, path: False)
    return request.param


def emptied(folder):
    """The scheduler hears that a result is released a moment after the client has it."""
    for _ in range(500):
        if not list(folder.glob("store/*")):
            return True
        time.sleep(0.02)
    return False


def shuffled(result):
    return any("shuffle" in name for name in tasks(result))


def test_workers_compile_different_dtypes_at_once(client):
    def rank(dtype):
        import xdepth

        values = (np.nan_to_num(VALUES) * 100).round().astype(dtype)
        return xdepth.mbd(xr.DataArray(values, dims=("curve", "t")), "t").values

    expected = rank("f8")
    assert not any(client.run(lambda: os.listdir(os.environ["NUMBA_CACHE_DIR"])).values())
    for dtypes in ("f4", "i8"), ("i8", "f4"):  # The second round reads what the other one wrote.
        pairs = zip(dtypes, sorted(client.nthreads()), strict=True)
        for result in client.gather(
            [client.submit(rank, d, workers=w, pure=False) for d, w in pairs]
        ):
            close(result, expected)


@pytest.mark.parametrize("options", [{}, {"min_coverage": 0.7}, {"weights": "std"}])
def test_all_schedulers_agree(client, options, shared, tmp_path):
    da, expected = curves(VALUES).chunk(curve=100), curves(VALUES).depth.mbd("t", **options)
    for source in da, da.persist():
        planned = source.depth.mbd("t", **options)
        assert shuffled(planned) != shared and ("store" in tasks(planned)) == shared
        close(planned.compute(), expected)
    with nothing_computed():
        early = da.depth.mbd("t", **options)
    assert not shuffled(early)
    for scheduler in "sync", "threads", client:
        close(early.compute(scheduler=scheduler), expected)
    assert emptied(tmp_path)


def test_many_problems_and_several_passes(client, shared):
    da = xr.DataArray(VALUES.reshape(10, 240, 6), dims=("year", "site", "t"))
    for sample in "year", None:
        lazy = da.chunk(year=1).depth.trimmed_mean("t", sample=sample)
        close(lazy, da.depth.trimmed_mean("t", sample=sample))


def test_the_store_is_removed_after_failure_persisting_and_cancelling(client, tmp_path):
    def waits(q):
        (tmp_path / "started").touch()
        while not (tmp_path / "cancelled").exists():
            time.sleep(0.01)
        return q

    da = curves(VALUES).chunk(curve=100)
    with pytest.raises(ZeroDivisionError):
        da.depth.mbd("t", phi=lambda q: 1 // 0).compute()
    assert emptied(tmp_path)
    wait(kept := da.depth.mbd("t").persist())
    assert emptied(tmp_path)
    close(kept, curves(VALUES).depth.mbd("t"))
    running = da.depth.mbd("t", phi=waits).persist()
    try:
        while not (tmp_path / "started").exists():
            time.sleep(0.01)
        assert list(tmp_path.glob("store/*"))
        client.cancel(futures_of(running.data))
        assert emptied(tmp_path)
    finally:
        (tmp_path / "cancelled").touch()


def test_the_source_keeps_its_annotations(client, tmp_path):
    def note(block):
        (tmp_path / f"worker-{get_worker().name}").touch()
        return block

    address, info = max(client.scheduler_info()["workers"].items())
    da = curves(VALUES).chunk(curve=100)
    with dask.annotate(workers=address):
        da = da.copy(data=da.data.map_blocks(note, meta=da.data._meta))
    with dask.config.set({"optimization.fuse.active": False}):
        close(da.depth.trimmed_mean("t"), curves(VALUES).depth.trimmed_mean("t"))
    assert [file.name for file in tmp_path.glob("worker-*")] == [f"worker-{info['name']}"]


def test_plans_follow_the_workers(cluster, monkeypatch):
    cloud = xr.DataArray(dask.array.zeros((20_000, 2)), dims=("point", "x"))
    with Client(cluster) as client:
        monkeypatch.setattr(client, "nthreads", lambda: {"a": 4, "b": 12})
        assert tasks(cloud.depth.halfspace("x"))["halfspace"] >= 32
        small = {"workers": {"a": {"memory_limit": 10**9, "nthreads": 4}}}
        monkeypatch.setattr(client, "scheduler_info", lambda: small)
        assert workers.budget() == 10**8


def test_a_local_plan_over_persisted_data(client):
    da = curves(VALUES).chunk(curve=100).persist()
    with dask.config.set(scheduler="threads"):
        lazy = da.depth.mbd("t")
    close(lazy.compute(), curves(VALUES).depth.mbd("t"))


def test_a_shuffle_without_the_cluster_says_so(client, monkeypatch):
    monkeypatch.setattr(workers, "all_see", lambda client, path: False)
    with pytest.raises(RuntimeError, match="Rebuild it"):
        curves(VALUES).chunk(curve=100).depth.mbd("t").compute(scheduler="threads")


def test_results_go_straight_to_zarr(client, tmp_path):
    da = curves(np.tile(VALUES, (3, 2)))
    lazy = da.chunk(curve=250)
    with dask.config.set({"xdepth.memory": "50 kB"}):
        results = {"self": lazy.depth.mbd("t"), "each": lazy.depth.pointwise("t")}
        results["against"] = lazy.depth.mbd("t", reference=lazy[:30])
    xr.Dataset(results).to_zarr(tmp_path / "out.zarr", consolidated=False)
    stored = xr.open_zarr(tmp_path / "out.zarr", consolidated=False)
    close(stored["self"], da.depth.mbd("t"))
    close(stored["each"], da.depth.pointwise("t"))
    close(stored["against"], da.depth.mbd("t", reference=da[:30]))


def test_example_joins_a_scheduler(cluster, tmp_path, monkeypatch, capsys):
    arguments = ["--scheduler", cluster.scheduler_address, "--stations", "20"]
    monkeypatch.setattr(sys, "argv", ["cluster.py", *arguments, "--out", str(tmp_path / "d.zarr")])
    runpy.run_path(str(ROOT / "examples/cluster.py"), run_name="__main__")
    assert "Oddest" in capsys.readouterr().out
    assert xr.open_zarr(tmp_path / "d.zarr", consolidated=False).mbd.shape == (20, 50)


def test_a_worker_dies_mid_run(client, shared, tmp_path):
    def dies_once(block, block_id=None):
        if block_id[0] == 5 and not (tmp_path / "died").exists():
            time.sleep(0.5)  # Let the others be written.
            (tmp_path / "died").touch()
            os._exit(1)
        return block

    da = curves(VALUES).chunk(curve=100)
    result = (
        da.copy(data=da.data.map_blocks(dies_once, meta=da.data._meta)).depth.mbd("t").persist()
    )
    wait(futures_of(result.data), timeout=120)
    assert (tmp_path / "died").exists()
    close(result, curves(VALUES).depth.mbd("t"))
    assert emptied(tmp_path)
