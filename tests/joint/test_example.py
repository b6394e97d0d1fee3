"""The example runs, and the areas of Vencálek's Table 2.1 come out."""

import runpy

import numpy as np

from tests.support import ROOT

EXAMPLE = runpy.run_path(str(ROOT / "examples/weighted_regions.py"))


def test_table_2_1():
    for name in "halfspace", "band":
        found = EXAMPLE["areas"]("exponential", name, 2500, 60, 2).mean(axis=0)
        np.testing.assert_allclose(found, EXAMPLE["PRINTED"]["exponential", name], rtol=0.08)


def test_it_saves_its_figure(tmp_path, capsys):
    EXAMPLE["main"](f"--points 80 --resolution 12 --samples 1 --out {tmp_path}".split())
    assert (tmp_path / "weighted_regions.png").stat().st_size > 10_000
    assert capsys.readouterr().out.count("±") == 1 + 4 * 3
