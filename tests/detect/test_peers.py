"""The published detectors against the values of other packages."""

import re

import numpy as np
import pytest
import xarray as xr

from tests.support import close, curves, peer_values

COMPLETE = ["continuous", "shifted", "irregular", "ties"]
ALL = [*COMPLETE, "gaps", "gaps_edge", "gaps_ties", "gaps_ties_edge"]


def load(name):
    inputs, outputs = peer_values(f"curves_{name}")
    return curves(inputs["X"]), outputs


def matching(outputs, pattern):
    found = [(m, v) for key, v in outputs.items() if (m := re.match(pattern, key))]
    assert found
    return found


def where(flags):
    return np.flatnonzero(flags).tolist()


@pytest.mark.parametrize("name", ALL)
def test_boxplot_as_fdapoifd(name):
    da, outputs = load(name)
    methods = {
        "MBD": da.depth.mbd("t", estimator="ecdf"),
        "HD": "integrated",
        "FMD": "fraiman_muniz",
    }
    pattern = r"fdaPOIFD 2.0.1: boxplotPOFD.depth=(\w+), centralRegion=(.+), fmag=(.+), fdom=0\)"
    for key, peer in matching(outputs, pattern):
        options = {"method": methods[key[1]], "fraction": float(key[2]), "factor": float(key[3])}
        box = da.depth.boxplot("t", min_central=1, **options)
        assert where(box.outlier) == peer["magnitude"]
        assert where(box.central) == sorted(peer["central"])
        for edge in {"central_lower", "central_upper", "fence_lower", "fence_upper"} & set(peer):
            close(box[edge], np.array(peer[edge], float), 1e-11)


@pytest.mark.parametrize("name", COMPLETE)
def test_published_boxplot_as_roahd(name):
    da, outputs = load(name)
    peer = outputs["roahd 1.4.3: fbplot(X, Depths=MBD, Fvalue=1.5)"]
    box = da.depth.boxplot("t", factor=1.5)
    assert where(box.outlier) == peer["outliers"]
    close(box.fence_upper, peer["fence_upper"], 1e-11)


@pytest.mark.parametrize("name", ALL)
def test_outliergram_as_fdapoifd(name):
    da, outputs = load(name)
    for key, peer in matching(outputs, r"fdaPOIFD 2.0.1: outliergramPOFD.fshape=([\d.]+)"):
        found = da.depth.outliergram("t", factor=float(key[1]), estimator="ecdf", widen=False)
        assert where(found.outlier) == peer["shape"]
        assert where(found.shifted) == peer["shifted"]
        close(found.limit, peer["limit"], 1e-11)
        if "d" in peer:
            close(found.distance, np.array(peer["d"], float), 1e-11)
        if name in COMPLETE:
            assert where(da.depth.outliergram("t", factor=float(key[1])).outlier) == peer["shape"]


@pytest.mark.parametrize("name", COMPLETE)
def test_total_variation_as_fdaoutlier(name):
    da, outputs = load(name)
    peer, found = outputs["fdaoutlier 0.2.1: tvdmss(X)"], da.depth.tvd_outliers("t", factor=1.5)
    assert where(found.shape_outlier) == peer["shape_outliers"]
    if name != "ties":  # There the peer takes mid-ranks for F, and flags values on a fence.
        assert where(found.magnitude_outlier) == peer["magnitude_outliers"]
        depths = outputs["fdaoutlier 0.2.1: total_variation_depth(X)"]
        close(da.depth.shape_variation("t"), depths["mss"], 1e-11)
        close(found.total_variation, depths["tvd"], 1e-11)


@pytest.mark.parametrize("name", COMPLETE)
def test_muod_as_fdaoutlier(name):
    da, outputs = load(name)
    peer, found = outputs["fdaoutlier 0.2.1: muod(X, cut_method=boxplot)"], da.depth.muod("t")
    for kind, index in peer["indices"].items():
        close(found[f"{kind}_index"], index, 1e-11)
        assert where(found[f"{kind}_outlier"]) == peer["outliers"][kind]


@pytest.mark.parametrize("name", COMPLETE)
def test_magnitude_shape_as_fdaoutlier(name):
    da, outputs = load(name)
    found = da.depth.magnitude_shape("t")
    for score, values in outputs["fdaoutlier 0.2.1: dir_out(X)"].items():
        close(found[score], values, 1e-11)
    # The peers' random fits differ, so borderline curves can go either way.
    peers = [peer for _, peer in matching(outputs, ".*(msplot|MSPlot)")]
    assert set(where(found.outlier)) <= {i for peer in peers for i in peer["outliers"]}
    assert len(set(peers[-1]["outliers"]) - set(where(found.outlier))) <= 1
    assert float(found.cutoff) == pytest.approx(peers[0]["cutoff"], rel=0.11)


def test_joint_magnitude_shape_as_fdaoutlier():
    inputs, outputs = peer_values("curves_bivariate")
    da = xr.DataArray(inputs["X"], dims=("curve", "t", "part"))
    found = da.depth.magnitude_shape("t", component="part")
    peer = outputs["fdaoutlier 0.2.1: dir_out(X, n_projections=200, seed=1)"]
    assert found.mean_outlyingness.dims == ("curve", "part")
    for score in "mean_outlyingness", "var_outlyingness":
        ours, theirs = found[score].values, np.array(peer[score])
        assert np.linalg.norm(ours - theirs) < 0.1 * np.linalg.norm(theirs)
    assert {9, 17, 22, 27} <= set(where(found.outlier))
