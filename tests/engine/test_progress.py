"""The progress bar shows only where it is watched."""

import io

import dask
import numpy as np
import pytest

from tests.support import curves
from xdepth._engine import progress


@pytest.mark.parametrize(
    ("terminal", "setting", "delay", "shown"),
    [
        (True, True, 0, True),
        (False, True, 0, False),
        (True, False, 0, False),
        (True, True, 1e9, False),
    ],
)
def test_the_bar(monkeypatch, terminal, setting, delay, shown):
    stream = type("Stream", (io.StringIO,), {"isatty": lambda self: terminal})()
    monkeypatch.setattr("sys.stderr", stream)
    monkeypatch.setattr(progress, "DELAY", delay)
    with dask.config.set({"xdepth.progress": setting, "xdepth.threads": 1}):
        curves(np.random.default_rng(0).normal(size=(2000, 300))).depth.deepest("t")
    assert ("deepest, pass 1" in stream.getvalue()) if shown else not stream.getvalue()
