"""What tests of every subject share."""

import json
import os
from contextlib import contextmanager
from pathlib import Path

import dask
import numpy as np
import pytest
import xarray as xr

ROOT = Path(__file__).parents[1]
SHARED = ROOT.parent / "shared"


def shared(path):
    """A file beside the checkout. Without it a test skips, except in CI."""
    file = SHARED / path
    if not file.exists():
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs ../shared/{path}")
    return file


def real(name, **options):
    """A real data set, in memory."""
    return xr.load_dataset(shared(f"data/{name}.nc"), **options)


def peer_values(name):
    """The input of a reference file as arrays, and the peers' outputs that can be trusted."""
    content = json.loads(shared(f"reference/{name}.json").read_text())
    given = content["input"]
    inputs = {k: np.array(v, float) if isinstance(v, list) else v for k, v in given.items()}
    wrong = content.get("do_not_reproduce", {})
    return inputs, {k: v for k, v in content["outputs"].items() if k not in wrong}


def curves(values, t=None):
    """Rows as curves."""
    return xr.DataArray(np.asarray(values), {} if t is None else {"t": t}, ("curve", "t"))


def messy(rng, shape, gaps=0.2):
    """Values with ties and gaps."""
    values = rng.normal(size=shape).round(rng.integers(0, 3))
    values[rng.random(shape) < gaps] = np.nan
    return values


@contextmanager
def nothing_computed():
    """Fail if dask computes anything."""

    def refuse(*args, **kwargs):
        raise AssertionError("dask computed before .compute()")

    with dask.config.set(scheduler=refuse):
        yield


def close(actual, expected, tolerance=1e-12):
    actual, expected = np.asarray(actual, float), np.asarray(expected, float)
    assert expected.ndim == 0 or actual.shape == expected.shape
    np.testing.assert_allclose(actual, expected, rtol=0, atol=tolerance)
