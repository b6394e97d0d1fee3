"""The compile cache, on a tiny package in a temporary folder."""

import errno
import importlib
import os
import subprocess
import sys
import time
from pathlib import Path

import numba
import numpy as np
import pytest
from numba.core import event
from numba.core.codegen import JITCPUCodegen

from xdepth._compile import cache
from xdepth.depths._kernels import bits

SOURCES = {
    "__init__.py": "",
    "constants.py": "STEP = 1\n",
    "unrelated.py": "OTHER = 1\n",
    "helpers.py": """
from xdepth._compile.jit import inner
from tiny.constants import (  # from . import unrelated
    STEP as UNIT,
)

@inner
def step(x):
    return x + UNIT
""",
    "feature/__init__.py": "",
    "feature/loops.py": """
from xdepth._compile.jit import kernel
from .. import helpers

@kernel
def run(x):
    return helpers.step(x)

def times(factor):
    return kernel(lambda x: factor * x)
""",
}


class Package:
    def __init__(self, root):
        self.root = root
        for name, text in SOURCES.items():
            (root / name).parent.mkdir(exist_ok=True)
            (root / name).write_text(text)

    def edit(self, name, old, new):
        (self.root / name).write_text((self.root / name).read_text().replace(old, new))

    def forget(self):
        for name in [name for name in sys.modules if name.split(".")[0] == "tiny"]:
            del sys.modules[name]

    def load(self):
        """Import it as a new process would."""
        self.forget()
        cache._read.cache_clear()
        cache._STARTED = time.time()
        return importlib.import_module("tiny.feature.loops")

    def run(self, loops=None):
        """The result for 10, and whether that had to be compiled."""
        with event.install_recorder("numba:compile") as compiles:
            return (loops or self.load()).run(10), bool(compiles.buffer)

    def files(self):
        return sorted(self.root.parent.rglob("*.kernel"))


@pytest.fixture
def tiny(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")
    monkeypatch.setattr(cache, "_STARTED", cache._STARTED)
    monkeypatch.setattr(cache, "user_cache_dir", lambda *_: tmp_path / "user")
    package = Package(tmp_path / "tiny")
    yield package
    package.forget()


def test_the_cache_follows_imports_and_nothing_else(tiny):
    assert tiny.run() == (11, True)
    assert tiny.run() == (11, False)
    tiny.edit("unrelated.py", "1", "2")
    assert tiny.run() == (11, False)
    tiny.edit("helpers.py", "x + UNIT", "x - UNIT")
    assert tiny.run() == (9, True)
    tiny.edit("constants.py", "1", "3")
    assert tiny.run() == (7, True)
    assert tiny.run() == (7, False)
    assert len(tiny.files()) == 1


def test_an_upgrade_under_a_running_process_does_not_poison_the_cache(tiny):
    old = tiny.load()
    time.sleep(0.02)  # File times are coarser than the clock.
    tiny.edit("constants.py", "1", "3")
    assert tiny.run(old) == (11, True)
    assert tiny.run() == (13, True)


def test_kernels_of_one_factory_are_kept_apart(tiny):
    for _ in range(2):
        assert [tiny.load().times(factor)(10) for factor in (2, 3)] == [20, 30]


@pytest.mark.parametrize("change", ["cpu", "features", "numba"])
def test_machines_keep_their_own_code(tiny, monkeypatch, change):
    tiny.run()
    with monkeypatch.context() as other:
        if change == "numba":
            other.setattr(numba, "__version__", "9.9")
        else:
            own, at = JITCPUCodegen.magic_tuple, 1 + (change == "features")
            other.setattr(JITCPUCodegen, "magic_tuple", lambda c: (*own(c)[:at], *own(c)[at + 1 :]))
        assert tiny.run() == (11, True)
    assert tiny.run() == (11, False)


def test_damage_costs_one_compilation(tiny):
    tiny.run()
    (path,) = tiny.files()
    good = path.read_bytes()
    for bad in b"", good[: len(good) // 2], good[:900] + bytes([good[900] ^ 1]) + good[901:]:
        path.write_bytes(bad)
        assert tiny.run() == (11, True)
        assert tiny.run() == (11, False)


def test_a_full_disk_leaves_nothing_behind(tiny, monkeypatch):
    def fail(path, content):
        path.write_text("the start")
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(Path, "write_bytes", fail)
    assert tiny.run() == (11, True)
    assert not tiny.files()


def test_an_unwritable_folder_gives_way_to_the_users(tiny):
    (tiny.root / "feature/__pycache__").touch()  # Unlike permissions, this stops root too.
    assert tiny.run() == (11, True)
    assert tiny.run() == (11, False)
    (tiny.root / "unrelated.py").touch()
    numba.config.CACHE_DIR = str(tiny.root / "unrelated.py")
    assert tiny.run() == (11, True)


def test_files_out_of_use_are_removed(tiny):
    tiny.run()
    (path,) = tiny.files()
    stale, used = path.with_name("stale.kernel"), path.with_name("used.kernel")
    for other, read in (stale, 0), (used, time.time()):
        other.touch()
        os.utime(other, (read, 0))
    tiny.edit("constants.py", "1", "3")
    tiny.run()
    assert tiny.files() == [path, used]


@pytest.mark.parametrize("kind", [np.int64, np.uint64])
def test_plain_bit_counts(kind):
    words = np.array([0, 1, 12, 2**63, 2**64 - 1], np.uint64).view(kind)
    assert [bits._plain_ones(word) for word in words] == [0, 1, 2, 1, 64]
    assert [bits._plain_trailing_zeros(word) for word in words] == [64, 0, 2, 63, 0]


CALLS = """
import numpy as np, xarray as xr, xdepth
values = np.random.default_rng(0).normal(size=(66, 6)).round(1)
da = xr.DataArray(values, dims=("curve", "t"))
gappy, plane = da.where(da < 1.2), da[:, :2]
results = [
    xdepth.mbd(gappy, "t"),
    xdepth.mbd(da, "t", reference=da[:9]),
    xdepth.band(da, "t"),
    xdepth.band(da, "t", order=3, reference=da[:12]),
    xdepth.half_region(da, "t"),
    xdepth.extremal(gappy, "t"),
    xdepth.halfspace(plane, "t"),
]
"""


def test_without_the_compiler_the_values_are_the_same(tmp_path):
    script = f"{CALLS}np.save({str(tmp_path / 'plain.npy')!r}, results)"
    env = os.environ | {"NUMBA_DISABLE_JIT": "1"}
    subprocess.run(
        [sys.executable, "-W", "error::RuntimeWarning", "-c", script], env=env, check=True
    )
    exec(CALLS, scope := {})
    np.testing.assert_allclose(np.load(tmp_path / "plain.npy"), scope["results"], rtol=1e-12)
