"""The temporary store holds what was written, and leaves nothing behind."""

import shutil
import threading

import dask
import dask.array
import dask.threaded
import numpy as np
import pytest
import xarray as xr

import xdepth
from tests.engine.test_plans import counted_source, tasks
from tests.support import close, curves, messy
from xdepth._engine import store

VALUES = messy(np.random.default_rng(0), (600, 24))


@pytest.fixture
def folder(tmp_path, tight):
    with dask.config.set(temporary_directory=str(tmp_path)):
        yield tmp_path


@pytest.mark.parametrize("dtype", ["f4", ">f8", "i2", "?"])
def test_any_window_of_any_filing(dtype, monkeypatch):
    monkeypatch.setattr(store, "_PIECE", 50)
    rng = np.random.default_rng(1)
    values = rng.integers(0, 99, (7, 150, 9)).astype(dtype)
    for _ in range(6):
        array = dask.array.from_array(values, tuple(rng.integers(3, (8, 151, 10)).tolist()))
        written = store.write(array, rng.permutation(3).tolist())
        (stored,) = dask.get(dict(written.dask), written.__dask_keys__())
        for _ in range(10):
            ends = [sorted(rng.choice(n + 1, 2, replace=False).tolist()) for n in values.shape]
            box = tuple(slice(*pair) for pair in ends)
            window = store.Window(store.Place(box), stored)
            np.testing.assert_array_equal(np.asarray(window), values[box])
            np.testing.assert_array_equal(window[:2, :99], values[box][:2, :99])


@pytest.mark.parametrize("scheduler", ["sync", "threads", "processes"])
def test_nothing_is_left_after_success(scheduler, folder):
    lazy = curves(VALUES).chunk(curve=100).depth.mbd("t")
    assert "store" in tasks(lazy)
    close(lazy.compute(scheduler=scheduler, num_workers=2), curves(VALUES).depth.mbd("t"))
    assert not list(folder.iterdir())


@pytest.mark.parametrize("error", [ZeroDivisionError, KeyboardInterrupt])
@pytest.mark.parametrize("stage", ["writing", "reading"])
@pytest.mark.parametrize("scheduler", ["sync", "threads"])
def test_nothing_is_left_after_failure(error, stage, scheduler, folder):
    def fails(value):
        if list(folder.iterdir()):
            raise error
        return value

    da = curves(VALUES).chunk(curve=100)
    if stage == "writing":
        da = da.copy(data=da.data.map_blocks(fails, meta=da.data._meta))
    lazy = da.depth.mbd("t", phi=fails if stage == "reading" else None)
    with pytest.raises(error) as caught:
        lazy.compute(scheduler=scheduler, num_workers=1)
    assert caught.traceback and not list(folder.iterdir())


@pytest.mark.skipif(
    not hasattr(dask.threaded, "ContextAwareThreadPoolExecutor"), reason="tasks get no context"
)
def test_a_chunk_that_arrives_after_the_failure_leaves_nothing(folder):
    order, over = iter(range(6)), threading.Event()

    def late_or_failing(block):
        if next(order):
            raise ZeroDivisionError
        over.wait(60)
        return block

    da = curves(VALUES).chunk(curve=100)
    lazy = da.copy(data=da.data.map_blocks(late_or_failing, meta=da.data._meta)).depth.mbd("t")
    with dask.threaded.ContextAwareThreadPoolExecutor(2) as pool:
        with pytest.raises(ZeroDivisionError) as caught:
            lazy.compute(scheduler="threads", pool=pool)
        over.set()
    assert caught.traceback and not list(folder.iterdir())


def test_too_little_disk_is_an_error_at_the_first_chunk(folder, monkeypatch):
    usage = shutil.disk_usage(folder)._replace(free=VALUES.nbytes - 1)
    monkeypatch.setattr(shutil, "disk_usage", lambda path: usage)
    da, reads = counted_source(VALUES, (100, -1))
    with pytest.raises(OSError, match=r"needs 112\.50 kiB of temporary disk.*temporary_directory"):
        da.depth.mbd("t").compute(scheduler="sync")
    assert len(reads) == 1 and not list(folder.iterdir())


@pytest.mark.parametrize("chunks", [(100, -1), (-1, 2)])
@pytest.mark.parametrize("options", [{}, {"min_coverage": 0.5}, {"weights": "std"}])
def test_the_source_is_computed_once(chunks, options, folder):
    labels = np.arange(24.0) ** 2
    da, reads = counted_source(VALUES, chunks)
    lazy = da.assign_coords(t=labels).depth.trimmed_mean("t", **options)
    close(lazy, curves(VALUES, labels).depth.trimmed_mean("t", **options))
    assert len(reads) == da.data.npartitions


def test_unknown_chunk_sizes_name_the_remedy():
    array = dask.array.ones((6, 2, 4), chunks=2)
    da = xr.DataArray(array[array[:, 0, 0] > 0], dims=("curve", "site", "t"))
    for sample in None, "curve":
        with pytest.raises(ValueError, match="compute_chunk_sizes"):
            xdepth.mbd(da, "t", sample=sample)
