"""DDclust."""

import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score, silhouette_score

import xdepth
from tests.support import close, nothing_computed
from xdepth.classify import DepthClustering


def test_it_finds_gappy_classes_and_assigns_new_curves():
    make = xdepth.datasets.curve_classes
    da = xdepth.datasets.observe(make((40, 30, 20), shift=4), share=0.7).reindex(curve=range(91))
    model = DepthClustering(3, dim="t").fit(da)
    assert model.labels_[90] == -1 and model.relative_depth_[90].isnull()
    assert (model.labels_[:90] == np.repeat([0, 1, 2], [40, 30, 20])).mean() > 0.95
    with nothing_computed():
        lazy = model.predict(make((20, 20, 20), shift=4, rng=1).chunk(curve=25))
    assert (lazy == np.repeat([0, 1, 2], 20)).mean() > 0.95
    assert model.predict(da)[90] == -1


def test_relative_depth_follows_its_definition():
    da = xdepth.datasets.curve_classes((8, 8, 8), 10)
    model = DepthClustering(3, dim="t").fit(da.T)
    for i, own in enumerate(model.labels_.values):
        rest, labels = da.drop_isel(curve=i), np.delete(model.labels_.values, i)
        depths = [da[[i]].depth.mbd("t", reference=rest[labels == k]).item() for k in range(3)]
        close(model.relative_depth_[i], depths.pop(own) - max(depths), 1e-11)


def test_moves_raise_the_criterion():
    x = xdepth.datasets.curve_classes((40, 40), 20, shift=1).values
    first, last = (DepthClustering(max_iter=n).fit(x) for n in (0, 100))
    merit = [m.relative_depth_.mean() + silhouette_score(x, m.labels_) for m in (first, last)]
    assert merit[1] > merit[0] + 0.005


def test_points_and_more_curves_than_anchors():
    da = xdepth.datasets.vencalek_classes(sizes=(700, 500))
    da[700:] += 5
    model = DepthClustering(method="mahalanobis", dim="axis", folds=4).fit(da)
    assert adjusted_rand_score(da.label, model.labels_) > 0.98


def test_too_few_curves():
    with pytest.raises(ValueError, match="fewer clusters"):
        DepthClustering(3).fit(np.eye(8))
