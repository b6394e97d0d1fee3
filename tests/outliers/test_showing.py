"""The simulators and the examples."""

import runpy
import sys

import matplotlib.pyplot as plt
import numpy as np
import pytest

from tests.support import ROOT, close
from xdepth.datasets import electricity_market, outlier_model


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


@pytest.fixture
def example(monkeypatch, capsys):
    def run(name, *args):
        monkeypatch.setattr(sys, "argv", [name, *map(str, args)])
        runpy.run_path(str(ROOT / f"examples/{name}.py"), run_name="__main__")
        return capsys.readouterr().out

    return run


def test_the_models_follow_their_formulas():
    da = outlier_model(1, 4000, 11, rate=0.25)
    odd, t = (da.planted == "shift").values, da.t.values
    assert odd.sum() == 1000
    close(da[~odd].mean("curve"), 4 * t, 0.07)
    close(np.cov(da[~odd].T), np.exp(-abs(t[:, None] - t)), 0.1)
    for model in (1, 2, 3):
        spoilt, clean = (outlier_model(model, rate=rate) for rate in (0.1, 0))
        close(abs(spoilt - clean), (6 if model == 3 else 8) * spoilt.affected)
    mirror = outlier_model("mirror", 4000, 11, rate=1)
    close(mirror.mean("curve"), 30 * t**1.5 * (1 - t), 0.04)
    close(np.cov(mirror.T), 0.3 * np.exp(-abs(t[:, None] - t) / 0.3), 0.03)
    for wrong in ({"model": 0}, {"noise": "pink"}, {"rate": 10}):
        with pytest.raises(ValueError, match=next(iter(wrong))):
            outlier_model(**wrong)


def test_the_electricity_study_finds_the_planted_days(example, tmp_path):
    market, file = electricity_market(), tmp_path / "prices.csv"
    market.to_dataframe().tz_localize("UTC").to_csv(file)
    listed = [line[:10] for line in example("electricity", file, "--out", tmp_path).splitlines()]
    noons = market.time[(market.planted != "") & (market.time.dt.hour == 12)]
    first = listed.index("date      ") + 1
    assert sorted(listed[first : first + 9]) == noons.dt.strftime("%Y-%m-%d").values.tolist()
    assert (tmp_path / "electricity.png").stat().st_size > 10_000


def test_the_electricity_study_reads_files_as_people_save_them(example, tmp_path):
    table = electricity_market(100).to_dataframe().drop(columns="planted").tz_localize("UTC")
    file, local = tmp_path / "prices.csv", table.tz_convert("Europe/Berlin")
    table.to_csv(file)
    expected = example("electricity", file)
    local[::-1].to_csv(file, encoding="utf-8-sig")
    assert example("electricity", file) == expected
    local.tz_localize(None).to_csv(file, sep=";", decimal=",")
    assert example("electricity", file, "--sep", ";", "--decimal", ",") == expected
    assert example("electricity", file, "--decimal", ",") == expected
    with pytest.raises(SystemExit, match="--decimal"):
        example("electricity", file)
    table.assign(load=table["load"] / 1000).to_csv(file, sep=";")
    with pytest.raises(SystemExit, match="--thousands"):
        example("electricity", file, "--sep", ";", "--decimal", ",")
    local.to_csv(file, date_format="%d/%m/%Y %H:%M")
    with pytest.raises(SystemExit, match=r"01/01/2023 00:00.*ISO 8601"):
        example("electricity", file)


def test_the_tables_of_the_poifd_paper():
    cells = runpy.run_path(str(ROOT / "examples/poifd_tables.py"))["recompute"](6)
    assert len(cells) == 96
    assert (cells["as computed"] - cells["printed"]).abs().mean() < 0.025
    common = cells.xs("common", level="pattern")
    assert (common["printed"] - common["as the text says"]).min() > 0.1
