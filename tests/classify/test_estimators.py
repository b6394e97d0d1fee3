"""The estimators in scikit-learn, with labels, with dask, and with bad input."""

import os
import pickle
from unittest import mock

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import xdepth
from tests.support import close, nothing_computed
from xdepth import classify
from xdepth.classify import DDClassifier

# Beside array-api-compat, which scikit-fda brings, scikit-learn 1.6 imports its checks only so.
with mock.patch.dict(os.environ, SCIPY_ARRAY_API="1"):
    from sklearn.utils.estimator_checks import check_estimator

MODELS = [getattr(classify, name)() for name in classify.__all__ if name[0].isupper()]


@pytest.fixture
def da():
    data = xdepth.datasets.curve_classes((20, 20, 20), 12).assign_attrs(units="K")
    return xdepth.datasets.observe(data, pattern="sparse", share=0.8)


@pytest.fixture
def model(da):
    return DDClassifier("qda", dim="t").fit(da, "label")


@pytest.mark.parametrize(
    "model", [*MODELS, DDClassifier("qda"), DDClassifier("polynomial")], ids=repr
)
def test_scikit_learn_checks(model):
    results = check_estimator(model, on_skip=None)
    assert sum(result["status"] == "passed" for result in results) > 40


def test_grid_search_over_a_pipeline_of_dataarrays(da):
    pipeline = make_pipeline(FunctionTransformer(np.negative), DDClassifier(dim="t"))
    grid = {"ddclassifier__rule": ["line", "lda"], "ddclassifier__min_coverage": [0, 0.5]}
    search = GridSearchCV(pipeline, grid, cv=3, error_score="raise").fit(da, da.label)
    assert search.best_score_ > 0.7
    assert pickle.loads(pickle.dumps(search)).predict(da).identical(search.predict(da))


def test_results_are_labelled_and_save(da, model, tmp_path):
    before = da.copy(deep=True)
    predicted, chances = model.predict(da), model.predict_proba(da)
    assert predicted.dims == ("curve",) and predicted.label.equals(da.label)
    assert (chances.idxmax("class") == predicted).all()
    assert (model.predict(da.values) == predicted).all()
    assert model.predict(da[7]).item() == predicted[7].item()
    everything = xr.merge([predicted, chances, model.depths(da)], compat="equals")
    everything.to_netcdf(tmp_path / "out.nc")
    assert xr.load_dataset(tmp_path / "out.nc").equals(everything)
    assert da.identical(before)


def test_order_of_dimensions_curves_and_labels_is_free(da, model):
    expected = model.predict_proba(da)
    close(model.predict_proba(da.T[::-1]), expected)
    mixed = da[np.random.default_rng(0).permutation(60)].T[::-1]
    close(DDClassifier("qda", dim="t").fit(mixed, da.label).predict_proba(da), expected, 1e-8)
    plain = DDClassifier("qda", dim="t").fit(np.ma.masked_invalid(da.values), da.label.values)
    close(plain.predict_proba(da.T), expected, 1e-8)


def test_several_dimensions_of_curves_and_of_the_grid(da, model):
    values = da.values.reshape(3, 20, 3, 4)
    maps = xr.DataArray(values, {"kind": ("site", ["a", "b", "c"])}, ("site", "year", "y", "x"))
    fitted = DDClassifier("qda", dim=("y", "x")).fit(
        maps.transpose("x", "year", "y", "site"), "kind"
    )
    found = fitted.predict_proba(maps)
    assert found.dims == ("site", "year", "class")
    close(found.values.reshape(60, 3), model.predict_proba(da), 1e-8)
    assert fitted.score(maps, "kind") == model.score(da, "label")


@pytest.mark.parametrize("chunks", [{"curve": 7}, {"t": 5}, {"curve": 25, "t": 5}])
def test_prediction_is_lazy_and_keeps_its_fit(da, model, chunks):
    calls = model.predict, model.predict_proba, model.depths
    expected = [call(da) for call in calls]
    with nothing_computed():
        lazy = [call(da.chunk(chunks)) for call in calls]
    model.fit(-da, "label")
    for found, wanted in zip(lazy, expected, strict=True):
        assert found.chunks and found.dtype == wanted.dtype
        xr.testing.assert_allclose(found.compute(), wanted)


def test_a_curve_that_is_never_observed_has_no_class_and_changes_nothing(da, model):
    padded = da.reindex(curve=np.arange(61))
    refitted = DDClassifier("qda", dim="t").fit(padded, "label")
    close(refitted.predict_proba(padded)[:60], model.predict_proba(da))
    assert model.predict(padded)[60] == "" and model.predict_proba(padded)[60].isnull().all()
    assert model.score(padded, [*da.label.values, "a"]) == model.score(da, "label")
    numbers = np.arange(60) // 20
    assert np.isnan(DDClassifier(dim="t").fit(da, 1.0 * numbers).predict(padded)[60])
    assert DDClassifier(dim="t", missing_label=-1).fit(da, numbers).predict(padded)[60] == -1
    with pytest.raises(ValueError, match="missing_label"):
        DDClassifier(dim="t").fit(da, numbers).predict(padded)


@pytest.mark.parametrize("model", MODELS, ids=repr)
def test_fill_values_and_infinities(da, model):
    x = da.values.copy()
    x[0, 0], x[30, 1] = np.inf, -np.inf
    filled = np.where(np.isnan(x), 9.969209968386869e36, x)
    expected = model.fit(x, da.label.values).predict(x)
    assert (model.fit(filled, da.label.values).predict(filled) == expected).all()
    assert len(set(expected)) > 1


def test_another_grid_is_an_error(da, model):
    for wrong in da[:, 1:], da.assign_coords(t=da.t + 0.01), da.drop_vars("t")[:, 1:]:
        with pytest.raises(ValueError, match="another grid"):
            model.predict(wrong)
    with pytest.raises(ValueError, match=r"'degC'.*'K'"):
        model.predict(da.assign_attrs(units="degC"))
    with pytest.raises(ValueError, match="features"):
        model.predict(da.values[:, 1:])


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        (["a"] * 60, "two classes"),
        (["a"] * 58 + ["b"] * 2, "class b has 2"),
        ([0, 1] * 29 + [np.nan] * 2, "2 of the 60 curves have a label that is NaN"),
        (pd.Series(["a", "b", None] * 20), "NaN or missing"),
        (["a", "b", np.nan] * 20, "NaN or missing"),
        (np.linspace(0, 1, 60), "continuous"),
        ([0, 1] * 10, "one label per curve"),
        ("nothing", "not a coordinate"),
    ],
)
def test_bad_labels(da, model, labels, message):
    with pytest.raises(ValueError, match=message):
        model.fit(da, labels)
    with pytest.raises(NotFittedError):
        model.predict(da)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"dim": None}, "needs dim="),
        ({"rule": "tree"}, "rule must be"),
        ({"rule": "polynomial", "degree": 0}, "degree"),
        ({"priors": [1, 1]}, "one positive number"),
        ({"priors": {"a": 1}}, "lacks the classes"),
        ({"method": "deepness"}, "not a depth"),
        ({"outsiders": "first"}, "outsiders"),
        ({"min_coverage": 1}, "Lower min_coverage"),
    ],
)
def test_bad_options(da, options, message):
    with pytest.raises(ValueError, match=message):
        DDClassifier(**{"dim": "t"} | options).fit(
            da.where(da.curve % 12 != np.arange(12) * xr.ones_like(da.t)), "label"
        )
