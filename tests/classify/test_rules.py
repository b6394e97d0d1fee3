"""Each rule against its definition, an independent implementation, or the Bayes risk."""

import numpy as np
import pytest
from scipy import stats
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression
from sklearn.svm import SVC

import xdepth
from tests.support import close, real
from xdepth.classify import (
    DDClassifier,
    DepthDensityClassifier,
    DepthNeighborsClassifier,
    DepthRankClassifier,
    MaxDepthClassifier,
)

ALL = MaxDepthClassifier, DepthRankClassifier, DDClassifier
ALL += DepthNeighborsClassifier, DepthDensityClassifier


def curves(sizes, rng=0, shift=1.0):
    da = xdepth.datasets.curve_classes(sizes, 20, shift=shift, rng=rng)
    return da.values, da.label.values


def test_max_depth_and_rank_follow_their_formulas():
    (x, y), (new, _) = curves((30, 20, 25)), curves((20, 20, 20), 1)
    model = MaxDepthClassifier(priors={"a": 3, "b": 2, "c": 4}).fit(x, y)
    depths = model.depths(new)
    assert (model.predict(new) == model.classes_[(depths * [3, 2, 4]).argmax(axis=1)]).all()
    own = [model.training_depths_[y == c, k] for k, c in enumerate("abc")]
    shares = np.array([(o <= depths[:, [k]] + 1e-13).mean(axis=1) for k, o in enumerate(own)]).T
    chosen = np.searchsorted(model.classes_, DepthRankClassifier().fit(x, y).predict(new))
    close(shares[np.arange(60), chosen], shares.max(axis=1))


@pytest.mark.parametrize("seed", range(4))
def test_the_unsmoothed_line_has_the_least_weighted_error(seed):
    x, y = curves((25, 15), seed)
    model = DDClassifier(smoothing=0, priors=[0.3, 0.7]).fit(x, y)
    (first, second), cost = model.training_depths_.T, np.where(y == "a", 0.3 / 25, 0.7 / 15)
    least = min(
        cost @ ((second > slope * first) != (y == "b")) for slope in [0, *(second / first + 1e-9)]
    )
    close(cost @ (model._support(model.training_depths_).argmax(axis=1) != (y == "b")), least)


def test_the_smoothed_line_finds_the_slope_of_two_lognormal_classes():
    rng = np.random.default_rng(0)
    codes = np.repeat([0, 1], [6000, 2000])
    depths = np.stack([np.ones(8000), np.exp(rng.normal(2.0 * codes))], axis=1)
    model = DDClassifier()
    model.priors_ = np.array([0.75, 0.25])
    model._learn(depths, codes)
    close(np.log(model._rule.pairs[0][2]), 1 + np.log(3) / 2, 0.08)


def test_the_polynomial_beats_the_line_where_the_spreads_differ():
    (x, y), (new, truth) = curves((150, 150), 0, 0.5), curves((500, 500), 1, 0.5)
    x[150:] *= 1.5
    new[500:] *= 1.5
    line, bent = (DDClassifier(rule).fit(x, y).score(new, truth) for rule in ("line", "polynomial"))
    assert bent > line + 0.02


@pytest.mark.parametrize("priors", [None, [0.2, 0.5, 0.3]])
def test_discriminant_rules_agree_with_scikit_learn(priors):
    (x, y), (new, _) = curves((60, 40, 50)), curves((20, 20, 20), 1)
    for rule, peer in ("lda", LinearDiscriminantAnalysis), ("qda", QuadraticDiscriminantAnalysis):
        model = DDClassifier(rule, priors=priors).fit(x, y)
        fitted = peer(priors=priors).fit(100 * model.training_depths_, y)
        # Its versions differ in whether a covariance is divided by n or by n - 1.
        close(model.predict_proba(new), fitted.predict_proba(100 * model.depths(new)), 0.02)


def test_any_classifier_is_a_rule():
    (x, y), (new, truth) = curves((40, 40), shift=2), curves((50, 50), 1, 2)
    rule = LogisticRegression(C=100)
    model = DDClassifier(rule).fit(x, y)
    assert not hasattr(rule, "coef_")
    expected = rule.fit(model.training_depths_, y).predict_proba(model.depths(new))
    close(model.predict_proba(new), expected, 1e-8)
    moved = expected * [1, 9]
    found = DDClassifier(rule, priors=[0.1, 0.9]).fit(x, y).predict_proba(new)
    close(found, moved / moved.sum(axis=1, keepdims=True), 1e-8)
    assert DDClassifier(SVC()).fit(x, y).score(new, truth) > 0.8
    with pytest.raises(ValueError, match="class_weight"):
        DDClassifier(SVC(), priors=[0.1, 0.9]).fit(x, y)


def test_only_rules_with_probabilities_offer_them():
    for model in MaxDepthClassifier(), DepthRankClassifier(), DDClassifier(), DDClassifier(SVC()):
        assert not hasattr(model, "predict_proba")


@pytest.mark.parametrize("make", [DepthNeighborsClassifier, DepthDensityClassifier])
@pytest.mark.parametrize("method", ["halfspace", "mahalanobis"])
def test_probabilities_approach_the_true_ones(make, method):
    train = xdepth.datasets.vencalek_classes("dispersion", (700, 350))
    new = xdepth.datasets.vencalek_classes("dispersion", (200, 100), rng=1).values
    wide = 2 * stats.norm.pdf(new, 0, 2).prod(axis=1)
    narrow = stats.norm.pdf(new, [1, 0]).prod(axis=1)
    found = make(method=method).fit(train.values, train.label.values).predict_proba(new)
    assert abs(found[:, 0] - wide / (wide + narrow)).mean() < 0.06


@pytest.mark.parametrize("make", [DepthNeighborsClassifier, DepthDensityClassifier])
def test_densities_part_curves_that_differ_only_in_spread(make):
    (x, y), (new, truth) = curves((100, 100), 0, 0), curves((200, 200), 1, 0)
    x[100:] *= 2
    new[200:] *= 2
    assert MaxDepthClassifier().fit(x, y).score(new, truth) < 0.55
    assert make().fit(x, y).score(new, truth) > 0.8


@pytest.mark.parametrize("make", [*ALL, lambda **options: DDClassifier("qda", **options)])
def test_outsiders_go_to_the_nearest_class(make):
    x = np.array([0, 1, 2, 3, 4, 20, 21, 22, 23, 39.0])[:, None] * np.ones(3)
    y = np.repeat(["low", "high"], 5)
    new = np.array([-50, 11, 13, 90])[:, None] * [1, np.nan, 1]
    model = make().fit(x, y)
    assert not model.depths(new).any()
    assert model.predict(new).tolist() == ["low", "low", "high", "high"]
    if hasattr(model, "predict_proba"):
        close(model.predict_proba(new)[1], np.array([1 / 81, 1 / 49]) / (1 / 81 + 1 / 49), 1e-8)
    with pytest.raises(ValueError, match="4 curves have zero depth"):
        make(outsiders="error").fit(x, y).predict(new)


def test_outsiders_can_go_to_the_nearest_deepest_curve():
    x, y = np.array([[0, 1, 2, 3, 4, 10, 30, 31, 32, 33.0]]).T, np.repeat([0, 1], 5)
    assert MaxDepthClassifier().fit(x, y).predict([[9.0]]) == 1
    assert MaxDepthClassifier(outsiders="deepest").fit(x, y).predict([[9.0]]) == 0


def test_a_depth_whose_floor_is_not_zero_gives_no_silent_first_class():
    x, y = np.arange(10.0)[:, None], np.repeat([0, 1], 5)
    assert MaxDepthClassifier(method="fraiman_muniz").fit(x, y).predict([[-9], [99]]).tolist() == [
        0,
        1,
    ]


@pytest.mark.parametrize("make", ALL)
def test_five_phonemes_with_and_without_gaps(make):
    da = real("phoneme").log_periodogram
    for data, least in (da, 0.78), (xdepth.datasets.observe(da, "frequency", share=0.7), 0.72):
        model = make(dim="frequency").fit(data[data.split == "learn"], "phoneme")
        assert model.score(data[data.split == "test"], "phoneme") > least
