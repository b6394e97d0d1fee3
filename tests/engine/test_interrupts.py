"""Ctrl-C stops every thread, and calls that would take hours are refused."""

import subprocess
import sys
import threading
from functools import partial

import dask.array
import numpy as np
import pytest
import xarray as xr

import xdepth
from xdepth._compile.background import aside
from xdepth._compile.interrupt import Abandoned, abandoned, checkpoint
from xdepth._engine import threads

# None of these calls would ever return, and the process cannot exit while a thread is in one.
SCRIPT = """
import os, signal, threading
from concurrent.futures import ThreadPoolExecutor
import dask, dask.array, numpy as np
from xdepth._engine import Axes, Field, Output, sweep
from xdepth._compile.interrupt import checkpoint
from xdepth._compile.jit import kernel

@kernel
def spin(inside, steps):
    while steps:
        inside[0] = 1
        checkpoint()
        steps -= 1

def tile(values):
    spin(inside, -1)

def interrupt(stopped):
    # Python misses a signal that comes just as the main thread starts to wait for a lock.
    while not stopped.wait(0.3):
        if inside[0]:
            os.kill(os.getpid(), signal.SIGINT)
            stopped.wait(10)

signal.signal(signal.SIGINT, signal.default_int_handler)
spin(np.zeros(1), 1)
values = np.zeros((1, 8, 1))
lazy = dask.array.from_array(values, 2)
cases = (values, 8, None), (values, 1, None), (lazy, 1, None), (lazy, 1, ThreadPoolExecutor(2))
for array, size, pool in cases:
    inside, stopped = np.zeros(1), threading.Event()
    threading.Thread(target=interrupt, args=[stopped]).start()
    try:
        with dask.config.set({"xdepth.threads": 2, "pool": pool}):
            fields, outputs = [Field(array, "value", raw=True)], [Output("curve")]
            how = {"whole": "curve", "name": "spin", "tile_size": size}
            (out,) = sweep(tile, fields, outputs, Axes(1, 1, 1), **how)
            dask.compute(out.array)
    except KeyboardInterrupt:
        stopped.set()
        print("stopped")
    spin(np.zeros(1), 1)
"""


@pytest.mark.skipif(sys.platform == "win32", reason="os.kill does not deliver Ctrl-C there")
def test_ctrl_c_stops_kernels_in_every_thread():
    done = subprocess.run(
        [sys.executable, "-c", SCRIPT], capture_output=True, text=True, timeout=120, check=True
    )
    assert done.stdout.split() == ["stopped"] * 4


@pytest.mark.parametrize("in_caller", [True, False])
def test_an_error_stops_the_other_threads_and_is_the_one_raised(in_caller):
    caller, both, ended = threading.current_thread(), threading.Barrier(2), threading.Event()

    def job(item):
        both.wait(60)
        if (threading.current_thread() is caller) == in_caller:
            raise ValueError("the cause")
        try:
            while True:
                checkpoint()
        finally:
            ended.set()

    with dask.config.set({"xdepth.threads": 2}), pytest.raises(ValueError, match="the cause"):
        threads.run(job, range(2), print)
    assert ended.wait(60)
    checkpoint()


def test_a_call_into_another_library_is_left_behind():
    assert aside(divmod, 7, 2) == (3, 1)
    with pytest.raises(ZeroDivisionError):
        aside(divmod, 7, 0)
    release, token = threading.Event(), abandoned.set(lambda: True)
    try:
        with pytest.raises(Abandoned):
            aside(release.wait, 60)
    finally:
        abandoned.reset(token)
        release.set()


def blank(lazy=False, **sizes):
    shape = tuple(sizes.values())
    values = dask.array.zeros(shape) if lazy else np.broadcast_to(0.0, shape)
    return xr.DataArray(values, dims=tuple(sizes))


@pytest.mark.parametrize("lazy", [False, True])
@pytest.mark.parametrize("name", ["integrated", "extremal", "infimal"])
def test_every_grid_point_counts_towards_the_limit(name, lazy):
    da = blank(lazy, curve=20_000, t=365, c=3)
    with pytest.raises(ValueError, match=r"365 grid points is out of reach.*directions=1000"):
        getattr(xdepth, name)(da, "t", component="c")


def test_the_remedy_is_accepted():
    marginal = partial(xdepth.halfspace, directions=1000)
    da = blank(True, curve=20_000, t=365, c=3)
    assert xdepth.integrated(da, "t", component="c", marginal=marginal).shape == (20_000,)


@pytest.mark.parametrize(
    ("name", "sizes", "options"),
    [
        ("halfspace", {"curve": 20_000, "t": 3}, {}),
        ("integrated", {"curve": 1000, "t": 365, "c": 3}, {"component": "c"}),
        ("simplicial_band", {"curve": 500, "t": 100, "c": 2}, {"component": "c"}),
        ("band", {"curve": 1500, "t": 365}, {"order": 3}),
    ],
)
def test_every_problem_in_memory_counts_towards_the_limit(name, sizes, options):
    da, call = (
        blank(station=500, **sizes),
        partial(getattr(xdepth, name), sample="curve", **options),
    )
    with pytest.raises(ValueError, match=r"data\.chunk\(\)"):
        call(da, "t")
    assert call(blank(True, station=500, **sizes), "t").chunks


def test_every_curve_counts_towards_the_limit():
    with pytest.raises(ValueError, match="out of reach"):
        xdepth.halfspace(blank(point=10**7, x=3), "x", reference=blank(point=20_000, x=3))
