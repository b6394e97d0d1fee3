"""Small inputs with known answers, the peers' trusted values, and facts about real data."""

import re

import numpy as np
import pytest
import xarray as xr
from scipy.integrate import simpson

import xdepth
from tests.support import close, curves, peer_values, real


def test_ties_are_inside_the_band():
    close(curves([[0, 0]] * 3 + [[1, 1]]).depth.mbd("t"), [1, 1, 1, 0.5])


def test_gap():
    da = curves([[0, 0, 0], [1, np.nan, 1], [2, 2, 2], [3, 3, 3]])
    close(da.depth.mbd("t"), [6 / 11, 5 / 6, 29 / 33, 6 / 11])


@pytest.mark.parametrize("step", [1, -1])
def test_trapezoid(step):
    da = curves([[0, 1, 1], [1, 0, 0], [2, 2, 2]], [0, 1, 100])[:, ::step]
    close(da.depth.mbd("t", weights="trapezoid"), [0.9983, 0.6683, 0.6667], 5e-5)


def test_pair_counts_do_not_overflow():
    depth = curves(np.arange(100_000)[:, None] * np.ones(3)).depth.mbd("t")
    assert depth[0].item() == pytest.approx(2 / 100_000, rel=1e-14)


def test_halfspace_counts_the_curve_itself():
    close(curves([[1, 1], [2, 2], [3, 3]]).depth.integrated("t"), [1 / 3, 2 / 3, 1 / 3])


def ours(key, inputs):
    """Our counterpart of a peer's call, or None if it is about another method."""
    sample = curves(inputs["X"])
    data, options = sample, {}
    if "(Q, X" in key:
        data, options = curves(inputs["Q"]), {"reference": sample}
    if "phi=" in key:
        options["phi"] = lambda q: 1
    if "phi=phi" in key:
        options["weights"] = inputs["phi"]
    if "scikit-fda" in key:
        options["weights"] = simpson(np.eye(sample.t.size), x=inputs["t"])

    def call(name, **more):
        return getattr(data.depth, name)("t", **options, **more)

    if kind := re.search(r"POIFD\(type=(\w+)", key):
        if kind[1] == "MHRD":
            names = {"mepi": "mei", "mhipo": "mhi", "hrd": "modified_half_region"}
            return {part: call(name, estimator="ecdf") for part, name in names.items()}
        if kind[1] == "FMD":
            return call("fraiman_muniz") if "1.0.3" in key else 2 * call("fraiman_muniz") - 1
        return call("integrated") if kind[1] == "HD" else call("mbd", estimator="ecdf")
    for pattern, name in [
        (r": MBD\(|modified band|ModifiedBandDepth|modified=TRUE|modified_band_depth", "mbd"),
        (r"banddepth\(X, method=MBD", "mbd"),
        (r"integrated halfspace", "integrated"),
        (r"IntegratedDepth", "fraiman_muniz"),
        (r"definition of total variation", "total_variation"),
        (r": MEI\(", "mei"),
        (r": MHI\(", "mhi"),
        (r": MHRD\(", "modified_half_region"),
    ]:
        if re.search(pattern, key):
            if "scikit-fda" in key and options["weights"].min() < 0:
                # Simpson's rule has negative weights on a very uneven grid.
                values = data.depth.pointwise("t", method=name)
                return values.values @ options["weights"] / options["weights"].sum()
            return call(name)
    return None


FILES = "continuous gaps gaps_edge gaps_ties gaps_ties_edge irregular query query_ties ties tiny"


@pytest.mark.parametrize("name", FILES.split())
def test_trusted_values(name):
    inputs, outputs = peer_values(f"curves_{name}")
    results = {key: ours(key, inputs) for key in outputs}
    results = {key: result for key, result in results.items() if result is not None}
    assert len(results) >= 4
    for key, result in results.items():
        if isinstance(result, dict):
            for part, values in result.items():
                close(values, outputs[key][part], 1e-11)
        else:
            close(result, outputs[key], 1e-11)


def test_trusted_average_over_components():
    inputs, outputs = peer_values("curves_bivariate")
    da = xr.DataArray(inputs["X"], dims=("curve", "t", "part"))
    close(da.depth.mbd("t", component="part"), outputs["roahd 1.4.3: multiMBD(X, weights=uniform)"])


def test_ocean_profiles_keep_their_depth():
    ds = real("atlantic_profiles")
    xr.testing.assert_identical(ds.depth, ds["depth"])
    result = ds.xdepth.mbd("depth")
    assert set(result) == {"salinity", "theta"}
    xr.testing.assert_equal(result.theta, xdepth.mbd(ds.theta, "depth"))
    assert ((result.theta > 0) & (result.theta <= 1)).all()


def test_least_deep_sea_surface_maps():
    sst = real("ostia_monthly").surface_temperature
    anomaly = sst.groupby("time.month") - sst.groupby("time.month").mean()
    depth = anomaly.depth.mbd(("latitude", "longitude"))
    oddest = depth.sortby(depth).time.dt.strftime("%Y-%m")[:3]
    assert list(oddest.values) == ["2010-03", "2010-02", "2009-12"]


def test_undecoded_file_gives_the_decoded_result():
    raw, decoded = (real("reduced", mask_and_scale=flag).sst for flag in (False, True))
    assert raw.dtype == np.int16
    xr.testing.assert_identical(raw.depth.mbd("lon"), decoded.depth.mbd("lon"))
