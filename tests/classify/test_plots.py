"""The DD-plot, the plot of the error table, the simulators and the examples."""

import matplotlib.pyplot as plt
import numpy as np
import pytest

import xdepth
from examples import domain_selection, vencalek_tables
from tests.support import close
from xdepth.classify import DDClassifier


@pytest.fixture
def da():
    yield xdepth.datasets.curve_classes((20, 15), 10)
    plt.close("all")


def test_points_are_the_training_depths_and_regions_the_predictions(da):
    model = DDClassifier("qda", dim="t").fit(da, "label")
    for options in {"rule": "qda"}, {"classifier": model}:
        drawn = da.depth.plot.dd("t", group="label", classes=["b", "a"], **options)
        close(drawn.result, model.training_depths_)
        close(drawn.artists["points"][0].get_offsets(), model.training_depths_[20:, ::-1])
        assert drawn.ax.get_xlabel() == "mbd in b"
        assert drawn.artists["regions"].get_paths()[0].contains_point((0.4, 0.2))
        assert drawn.artists["regions"].get_paths()[1].contains_point((0.2, 0.4))
    close(xdepth.plot.dd(da[::2], "t", classifier=model).result, model.depths(da[::2]))


def test_two_samples_and_two_depths(da):
    drawn = da[:20].rename("$a^$").depth.plot.dd("t", other=da[20:, ::-1].T)
    drawn.figure.canvas.draw()
    close(drawn.result[20:, 0], da[20:].depth.mbd("t", reference=da[:20]))
    both = da.depth.plot.dd("t", method=("mbd", "mei")).result
    close(both.sel(depth_method="mei"), da.depth.mei("t"))


def test_refusals(da):
    with pytest.raises(ValueError, match="needs group="):
        da.depth.plot.dd("t")
    with pytest.raises(ValueError, match="classes="):
        da.depth.plot.dd("t", group=np.arange(35) % 3)
    with pytest.raises(ValueError, match="select_domain"):
        da.depth.plot.domain_selection()


def test_the_star_marks_the_least_error(da):
    error = xdepth.classify.select_domain(da, "t", group="label", min_coverage=[0.5, 0, 1])
    drawn = error.copy(data=[0.1, 0.3, np.nan]).depth.plot.domain_selection()
    close(drawn.artists["least"].get_offsets(), [[0.5, 0.1]])


def test_simulators_follow_the_thesis():
    da = xdepth.datasets.vencalek_classes("sectors")
    quotient = da[:, 0] / da[:, 1]
    assert ((((quotient > -1) & (quotient < 0)) | (quotient > 1)) == (da.label == "a")).all()
    total = xdepth.datasets.vencalek_classes("skewed", (1, 50_000))[1:].sum("axis")
    close(((total > -1.65) | (total < -4.55)).mean(), 0.0972, 0.005)


def test_examples(tmp_path, capsys):
    domain_selection.main(["--out", str(tmp_path)])
    assert (tmp_path / "domain_selection.png").stat().st_size > 10_000
    vencalek_tables.main(["--repeats", "2", "--points", "80", "--tables", "3.3", "--rows", "DD"])
    printed = capsys.readouterr().out
    assert "| selected |" in printed and "(0.248)" in printed
