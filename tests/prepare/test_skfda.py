"""To and from scikit-fda, and its tools with our depth."""

import pickle
import subprocess
import sys
from functools import partial

import numpy as np
import pandas as pd
import pytest
import skfda
import xarray as xr
from skfda.exploratory.depth import IntegratedDepth, ModifiedBandDepth
from skfda.exploratory.outliers import BoxplotOutlierDetector
from skfda.exploratory.visualization import Boxplot
from skfda.misc.operators import LinearDifferentialOperator
from skfda.misc.regularization import L2Regularization
from skfda.ml.classification import (
    DDClassifier,
    DTMClassifier,
    MaximumDepthClassifier,
)
from skfda.preprocessing.smoothing import BasisSmoother
from skfda.representation import basis as bases
from sklearn.base import clone

import xdepth
from tests.support import ROOT, close, curves, real
from xdepth import from_fdata

identical = xr.testing.assert_identical
TIME = pd.date_range("2020-02-27", periods=5, freq="7h")
GRIDS = [
    [0.5, 1, 2, 4, 8],
    [9, 7, 5, 3, 1],
    [3, 0, 4, 1, 2],
    list("vwxyz"),
    TIME,
    TIME[::-1].tz_localize("Asia/Tokyo"),
    TIME - TIME[0],
    xr.date_range("2000-02-28", periods=5, calendar="360_day"),
    None,
]


def archive(t):
    values = np.random.default_rng(0).normal(size=(3, 5, 2, 4))
    values[1, 2] = values[0, :, 1, 0] = np.nan
    coords = {"site": list("abc"), "part": ["u", "v"], "year": [2001, 2002, 2003, 2004]}
    coords |= {"lat": ("site", [1, 2, 3]), "height": 2.0}
    coords |= {} if t is None else {"t": ("t", t, {"long_name": "when"})}
    return xr.DataArray(values, coords, ("site", "t", "part", "year"), "wind", {"units": "m/s"})


@pytest.mark.parametrize("convert", [xdepth.to_fdatagrid, xdepth.to_fdatairregular])
@pytest.mark.parametrize("t", GRIDS)
def test_round_trip(convert, t):
    da = archive(t)
    for dim, component in (
        ("t", None),
        ("t", "part"),
        (("year", "t"), None),
        (("t", "year"), "part"),
    ):
        fd = convert(da, dim, component=component)
        identical(from_fdata(fd), da)
        identical(from_fdata(fd.copy(), like=da), da)
    identical(from_fdata(pickle.loads(pickle.dumps(fd))), da)
    identical(from_fdata(convert(da[2, :, 0, 0].chunk(), "t")), da[2, :, 0, 0])


def test_what_scikit_fda_sees():
    da = archive(TIME[::-1])
    fd = da.depth.to_fdatagrid("t", component="part")
    close(fd.grid_points[0], 18319 + np.arange(5) * 7 / 24, 1e-9)
    assert fd.sample_names[5] == "b, 2002"
    close(fd.data_matrix[5], da.sel(site="b", year=2002)[::-1])
    assert (fd.dataset_name, fd.argument_names, fd.coordinate_names) == ("wind", ("t",), ("u", "v"))
    fd.data_matrix[:] = 0
    identical(da, archive(TIME[::-1]))
    with pytest.raises(ValueError, match="repeat or are missing: 1"):
        archive([0, 1, 1, 2, 3]).depth.to_fdatagrid("t")


def test_like_follows_scikit_fda_operations():
    da = archive(TIME)
    fd = da.depth.to_fdatagrid("t", component="part")
    identical(from_fdata(2 * fd, like=da), da.copy(data=2 * da.values))
    picked = from_fdata(fd[[7, 0]], like=da)
    assert picked.site.values.tolist() == ["b", "a"] and picked.lat.values.tolist() == [2, 1]
    identical(picked[0], da.sel(site="b", year=2004))
    mean = from_fdata(fd.mean(), like=da)
    close(mean[0], da.mean(["site", "year"], skipna=False))
    assert mean.indexes["t"].equals(TIME)
    for one in da[:, :, 0, 1], da[0, :, 0].T, da[:, :, 0, 1].drop_vars("site"):
        back = from_fdata(one.depth.to_fdatagrid("t")[[2, 0]], like=one)
        identical(back.drop_vars(set(back.coords) - set(one.coords)), one[[2, 0]])
    one = da[2, :, 0]
    middle = TIME[:-1] + pd.Timedelta("3.5h")
    between = from_fdata(one.depth.to_fdatagrid("t"), grid=middle)
    assert between.indexes["t"].equals(middle)
    close(between, (one.values[1:] + one.values[:-1]) / 2, 1e-9)
    bare = skfda.FDataGrid(one.values.T, one.depth.to_fdatagrid("t").grid_points)
    identical(from_fdata(bare, like=one), one)


def test_foreign_objects():
    fd = skfda.FDataGrid(np.ones((2, 3)), [0, 1, 5], coordinate_names=["cm"], dataset_name="h")
    identical(
        from_fdata(fd),
        xr.DataArray(np.ones((2, 3)), {"t": [0, 1, 5]}, ("sample", "t"), "h", {"long_name": "cm"}),
    )
    ragged = skfda.FDataIrregular([0, 3], [0.0, 2, 2, 1, 3], [0.0, 1, 3, 5, 7])
    close(from_fdata(ragged), [[0, np.nan, 2, np.nan], [np.nan, 5, np.nan, 7]])
    close(from_fdata(ragged, grid=[1, 2, 3]), [[1, 2, np.nan], [5, 6, 7]])
    square = skfda.FDataBasis(bases.MonomialBasis(domain_range=(0, 2), n_basis=3), [[0, 0, 1]])
    close(from_fdata(square)[0], from_fdata(square).t ** 2)
    close(from_fdata(square, grid=[1, 2, 3], derivative=1), [[2, 4, np.nan]])
    with pytest.raises(TypeError, match="not ndarray"):
        from_fdata(np.ones(3))


@pytest.mark.parametrize("penalty", [0, 0.5])
@pytest.mark.parametrize("kind", [bases.BSplineBasis, bases.FourierBasis, bases.MonomialBasis])
def test_fits_match_scikit_fda_on_the_observed_points(kind, penalty):
    rng = np.random.default_rng(0)
    t = np.linspace(0, 6, 60)
    values = np.sin(t) + rng.normal(size=(9, 60))
    values[3:, 1:-1][rng.random((6, 58)) < 0.3] = np.nan
    fit = curves(values, t).depth.to_fdatabasis("t", basis=kind(n_basis=7), penalty=penalty)
    roughness = L2Regularization(LinearDifferentialOperator(2))
    smoother = BasisSmoother(
        kind(domain_range=(0, 6), n_basis=7),
        smoothing_parameter=penalty,
        regularization=roughness,
        return_basis=True,
    )
    for row, ours in zip(values, from_fdata(fit), strict=True):
        seen = ~np.isnan(row)
        close(ours, smoother.fit_transform(skfda.FDataGrid(row[seen], t[seen]))(t).ravel(), 1e-5)


def test_sparse_curves_are_named():
    t = np.linspace(0, 1, 100)
    da = curves(np.tile(t**3, (5, 1)), t).assign_coords(curve=list("abcde"))
    da[1, 3:] = da[2, 20:70] = da[3] = da[4, 40:45] = np.nan
    basis = bases.BSplineBasis(n_basis=14)
    with pytest.raises(ValueError, match=r"2 of 5 curves are too sparse.*\(b\), \(c\)\."):
        da.depth.to_fdatabasis("t", basis=basis)
    fit = from_fdata(da.depth.to_fdatabasis("t", basis=basis, sparse="nan"))
    assert fit[1:4].isnull().all()
    close(fit[[0, 4]], [t**3] * 2, 1e-9)
    close(from_fdata(da[2].depth.to_fdatabasis("t", basis=basis, penalty=1e-4)), t**3, 0.01)
    with pytest.raises(ValueError, match="Even a complete curve"):
        da[:, ::10].depth.to_fdatabasis("t", basis=basis)
    with pytest.raises(ValueError, match="domain_range"):
        da.depth.to_fdatabasis("t", basis=bases.BSplineBasis(domain_range=(0, 0.5), n_basis=5))
    with pytest.raises(ValueError, match="infinite"):
        da.fillna(np.inf).depth.to_fdatabasis("t", basis=basis)


def test_vectors_surfaces_and_derivatives():
    t, s = xr.DataArray(np.arange(8.0), dims="t"), xr.DataArray(np.arange(6.0), dims="s")
    da = (xr.DataArray([[1, 2], [3, 4], [5, 6]], dims=("curve", "part")) * t**2 + s).assign_coords(
        t=t, s=s
    )
    da.attrs["units"], da.t.attrs["units"] = "m", "s"
    gappy, spline = da.where(da.t + da.s != 6), bases.BSplineBasis(n_basis=4)
    fit = gappy.depth.to_fdatabasis("t", basis=spline, component="part")
    assert fit.dim_codomain == 2
    xr.testing.assert_allclose(from_fdata(fit), da)
    curvature = from_fdata(fit, derivative=2)
    close(curvature[2, 1], 12, 1e-8)
    assert curvature.units == "m s-2"
    surface = gappy.depth.to_fdatabasis(("t", "s"), basis=bases.TensorBasis([spline, spline]))
    xr.testing.assert_allclose(from_fdata(surface), da)


def test_a_southern_year_is_smoothed_across_new_year():
    time = pd.date_range("2019-07-01", "2020-06-30")
    year = xr.DataArray(np.arange(366.0), {"time": time}).depth.fold("time", start="07-01")
    fit = year.depth.to_fdatabasis("day", basis=bases.BSplineBasis(n_basis=6))
    xr.testing.assert_allclose(from_fdata(fit), year, atol=1e-8)
    assert from_fdata(fit, grid=[366, 1.5]).day.values.tolist() == [366, 1.5]
    close(from_fdata(fit, grid=[366, 1.5]), [[183, 184.5]], 1e-8)


def test_fourier_fits_of_real_years_stay_in_range():
    years = real("australia_daily").tasmax.depth.fold("time")
    basis = bases.FourierBasis(domain_range=(0.5, 366.5), n_basis=7)
    with pytest.raises(ValueError, match=r"\(Adelaide, 2016\)"):
        years.sel(station=["Adelaide"]).depth.to_fdatabasis("day", basis=basis)
    fit = from_fdata(years.depth.to_fdatabasis("day", basis=basis, sparse="nan"))
    assert fit.notnull().all("day").values[years.count("day") > 330].all()
    fragment = years.sel(station="Adelaide", year=[2016])
    with pytest.raises(ValueError, match="too sparse"):
        fragment.depth.to_fdatabasis("day", basis=bases.BSplineBasis(n_basis=12), penalty=1e4)
    low, high = years.min("day"), years.max("day")
    for size, penalty in (30, 0), (12, 1e5):
        options = {"basis": bases.BSplineBasis(n_basis=size), "penalty": penalty, "sparse": "nan"}
        spline = from_fdata(years.depth.to_fdatabasis("day", **options))
        assert not ((spline > 2 * high - low) | (spline < 2 * low - high)).any()
        assert spline.notnull().all("day").values[years.count("day") >= 365].all()
    assert fit.min() > years.min() - 10 and fit.max() < years.max() + 10


@pytest.fixture
def sample():
    values = np.random.default_rng(0).normal(size=(40, 30)).cumsum(axis=1)
    values[20:] += 8
    values[0] -= 60
    return skfda.FDataGrid(values, np.linspace(0, 1, 30))


def test_depth_is_ours(sample):
    da, depth = from_fdata(sample), xdepth.skfda.Depth()
    close(depth(sample), da.depth.mbd("t"))
    close(depth(sample), ModifiedBandDepth()(sample), 0.02)
    close(depth(sample[:1], distribution=sample[9:]), da[:1].depth.mbd("t", reference=da[9:]))
    custom = pickle.loads(pickle.dumps(clone(xdepth.skfda.Depth(partial(xdepth.mbd, order=3)))))
    close(custom(sample), da.depth.mbd("t", order=3))
    smooth = sample.to_basis(bases.BSplineBasis(n_basis=6))
    close(depth.fit(smooth).transform(smooth), from_fdata(smooth).depth.mbd("t"))
    pair = sample.concatenate(sample * sample, as_coordinates=True)
    close(depth(pair), from_fdata(pair).depth.mbd("t", component="component"))
    pointwise = xdepth.skfda.Depth("fraiman_muniz")
    close(IntegratedDepth(multivariate_depth=pointwise)(sample), IntegratedDepth()(sample))
    with pytest.raises(ValueError, match="lacks labels"):
        depth.fit(sample).transform(sample.to_grid(np.linspace(0, 1, 7)))


@pytest.mark.filterwarnings("ignore::RuntimeWarning:numpy")  # From its search for a line.
def test_scikit_fda_tools_take_it(sample):
    depth, classes = xdepth.skfda.Depth("mbd"), np.repeat([0, 1], 20)
    assert Boxplot(sample, depth_method=depth).outliers[0]
    assert BoxplotOutlierDetector(depth_method=depth).fit_predict(sample)[0] == -1
    for model in (
        DDClassifier(1, depth),
        DTMClassifier(0.2, depth),
        MaximumDepthClassifier(depth),
    ):
        assert np.mean(model.fit(sample, classes).predict(sample) == classes) > 0.8


def test_depth_refuses_gaps(sample):
    da = from_fdata(sample).where(lambda x: x < 9)
    for fd in da.depth.to_fdatagrid("t"), da.depth.to_fdatairregular("t"):
        with pytest.raises(ValueError, match=r"xdepth\.boxplot.*allow_nan=True"):
            xdepth.skfda.Depth()(fd)
        close(xdepth.skfda.Depth(allow_nan=True)(fd), da.depth.mbd("t"))


def test_core_imports_without_scikit_fda():
    code = "import sys; sys.modules['skfda'] = None; import xdepth; print('in'); xdepth.skfda.Depth"
    run = subprocess.run([sys.executable, "-c", code], cwd=ROOT, capture_output=True, text=True)
    assert run.stdout == "in\n" and 'pip install ".[fda]"' in run.stderr


def test_irregular_points_may_repeat_or_leave_the_known_grid():
    from skfda import FDataIrregular

    like = xr.DataArray(np.zeros((2, 3)), {"t": [0, 0.1, 0.7]}, ("curve", "t"))
    for points, t, expected in (
        ([0, 0.7, 0.7, 0.1], [0, 0.1, 0.7], [[1, np.nan, 2.5], [np.nan, 4, np.nan]]),
        ([0, 0.1, 0.4, 0.1], [0, 0.1, 0.4], [[1, 2, 3], [np.nan, 4, np.nan]]),
    ):
        fdata = FDataIrregular([0, 3], np.array(points), np.arange(1.0, 5))
        found = xdepth.from_fdata(fdata, like=like, dim="t")
        xr.testing.assert_equal(found, xr.DataArray(expected, {"t": t}, ("curve", "t")))


def test_the_bounds_hold_the_depths():
    points = np.random.default_rng(0).normal(size=(30, 1)) / 100
    for method, most in [
        ("likelihood", np.inf),
        ("total_variation", 0.25),
        (partial(xdepth.mbd, order=3), 2),
        ("halfspace", 1),
    ]:
        depth = xdepth.skfda.Depth(method)
        values = depth(points)
        assert depth.min <= values.min() <= values.max() <= depth.max == most
