"""The demo, as users run it."""

import runpy
import sys

import pytest

from tests.support import ROOT, real, shared


@pytest.fixture
def demo(monkeypatch, capsys):
    def run(*args):
        monkeypatch.setattr(sys, "argv", ["demo.py", *map(str, args)])
        runpy.run_path(str(ROOT / "examples/demo.py"), run_name="__main__")
        return capsys.readouterr().out

    return run


def test_built_in_network(demo):
    assert "offset" in demo().split("Oddest")[1]


def test_2003_in_trentino(demo, tmp_path):
    text = demo(shared("data/trentino_daily.nc"))
    assert "2003 is the least deep year at 33 of" in text
    ds = real("trentino_daily").drop_encoding().transpose().isel(time=slice(None, None, -1))
    ds.to_zarr(tmp_path / "copy.zarr", zarr_format=2)
    assert demo(tmp_path / "copy.zarr", "tasmax").splitlines()[-3:] == text.splitlines()[-3:]


def test_missing_file(demo):
    with pytest.raises(SystemExit, match="No such file"):
        demo("nothing.nc")
