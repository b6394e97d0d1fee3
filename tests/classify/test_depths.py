"""The depths that the classifiers see, against the depth functions themselves."""

from functools import partial

import numpy as np
import pytest
import xarray as xr

import xdepth
from tests.support import close, messy, real
from xdepth.classify import DDClassifier, MaxDepthClassifier


def sample(shape=(14, 9, 2), seed=0):
    values = messy(np.random.default_rng(seed), shape)
    values[3, :, 1] = np.nan
    coords = {"t": np.arange(shape[1]) ** 1.5, "label": ("curve", np.arange(shape[0]) % 2)}
    return xr.DataArray(values, coords, ("curve", "t", "c"))


def refitted(func, da, **options):
    """Each curve against each class, with that curve taken out."""
    rest = [da.drop_isel(curve=i) for i in range(len(da))]
    return [
        [func(da[[i]], "t", reference=r[r.label == k], **options).item() for k in (0, 1)]
        for i, r in enumerate(rest)
    ]


@pytest.mark.parametrize(
    "method",
    [
        xdepth.mbd,
        partial(xdepth.mbd, min_coverage=0.7, component_weights=[1, 3]),
        partial(xdepth.mbd, min_coverage=1, weights="trapezoid"),
        partial(xdepth.mbd, phi=np.sqrt),
        xdepth.modified_half_region,
        lambda data, dim, reference, component: xdepth.mbd(
            data, dim, reference=reference, component=component
        ),
    ],
)
def test_a_training_curve_does_not_count_itself(method):
    da = sample()
    model = MaxDepthClassifier(method=method, dim="t", component="c").fit(da, "label")
    close(model.training_depths_, refitted(method, da, component="c"))


@pytest.mark.parametrize("name", ["halfspace", "mahalanobis"])
def test_a_training_point_does_not_count_itself(name):
    values = np.random.default_rng(1).integers(5, size=(24, 2)).astype(float)
    values[5, 0] = np.nan
    da = xr.DataArray(values, {"label": ("curve", np.arange(24) % 2)}, ("curve", "t"))
    model = DDClassifier(method=name, dim="t").fit(da, "label")
    close(model.training_depths_, refitted(getattr(xdepth, name), da))


def test_folds_are_near_the_exact_depths_and_ignore_the_order():
    da = xdepth.datasets.vencalek_classes(sizes=(40, 40))
    make = partial(MaxDepthClassifier, method="mahalanobis", dim="axis")
    folded = make(folds=8).fit(da, "label").training_depths_
    assert 0 < abs(folded - make(folds=None).fit(da, "label").training_depths_).mean() < 0.02
    close(folded[::-1], make(folds=8).fit(da[::-1], "label").training_depths_)


@pytest.mark.parametrize("curves", [5, 4000])
@pytest.mark.parametrize("options", [{"min_coverage": 0.5}, {"weights": "std"}])
def test_new_curves_get_the_depth_against_each_class(curves, options):
    da, new = sample(), sample((curves, 9, 2), seed=1).drop_vars("label")
    found = MaxDepthClassifier(dim="t", component="c", **options).fit(da, "label").depths(new)
    for k in 0, 1:
        expected = xdepth.mbd(new, "t", reference=da[da.label == k], component="c", **options)
        close(found.sel({"class": k}), expected)


def test_prediction_does_not_sort_the_training_set(monkeypatch):
    da = xdepth.datasets.curve_classes()
    model = DDClassifier(dim="t").fit(da, "label")
    monkeypatch.setattr("xdepth._kernels.ranks.ecdf.build", None)
    assert model.score(da.chunk(curve=30), "label") > 0.8
    assert model.score(xdepth.datasets.curve_classes((900, 900)), "label") > 0.8


def test_a_training_curve_does_not_count_itself_when_it_is_predicted():
    da = sample()
    da[4] = da[6]
    model = DDClassifier("qda", dim="t", component="c").fit(da, "label")
    found = model.depths(da.where(da != 0, -0.0).chunk(curve=5)).values
    lone = ~np.isin(np.arange(14), [4, 6])
    close(found[lone], model.training_depths_[lone])
    close(found[4, 0], xdepth.mbd(da[::2], "t", component="c")[2])


def test_few_years_of_each_station_are_told_apart():
    years = real("australia_daily").tasmax[:4].depth.fold("time", period="year")
    assert DDClassifier("qda", dim="day").fit(years, "station").score(years, "station") > 0.95
