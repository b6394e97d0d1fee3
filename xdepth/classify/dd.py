"""Classification on the plot of depth against depth."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from sklearn.utils.metaestimators import available_if

from ._classifier import DepthClassifier
from ._rules import fit_rule


def _has_probabilities(self: "DDClassifier") -> bool:
    return self.rule in ("lda", "qda") or hasattr(self.rule, "predict_proba")


@dataclass(repr=False, eq=False)
class DDClassifier(DepthClassifier):
    """Learn which class goes with a curve's depths in all the classes.

    Unlike the maximal depth rule, it copes with classes of different spread and size.

    Parameters
    ----------
    rule : {"line", "polynomial", "lda", "qda"} or scikit-learn classifier, default "line"
        What divides the DD-plot. A line or polynomial passes through the origin and is chosen
        for least training error; the polynomial from 1,000 seeded trials, if they beat the line.
        With more than two classes, each pair has its own and casts a vote.
        "lda" and "qda" are linear and quadratic discriminant analysis.
    degree : int, default 2
        The degree of the polynomial.
    smoothing : float, default 1
        The line's error is smoothed over the logarithm of its slope, with this factor on
        Silverman's bandwidth, which steadies it in small samples. At 0 the count is exact.
    priors : {"equal", "empirical"}, mapping or sequence, optional
        The classes' probabilities; by default their shares of the training set.
    {shared}

    References
    ----------
    Li, Cuesta-Albertos and Liu (2012), as in Vencálek's section 3.5;
    Elías, Jiménez, Paganoni and Sangalli (2022), section 4.2, for curves with gaps.

    Examples
    --------
    >>> da = xdepth.datasets.curve_classes()
    >>> model = xdepth.classify.DDClassifier("qda", dim="t").fit(da, "label")
    >>> model.predict_proba(da).dims
    ('curve', 'class')
    """

    rule: Any = "line"
    degree: int = field(default=2, kw_only=True)
    smoothing: float = field(default=1.0, kw_only=True)

    @available_if(_has_probabilities)
    def predict_proba(self, X: Any) -> Any:
        """The probability of each class, for "lda", "qda" and classifiers that have one."""
        return self._predict_proba(X)

    def _learn(self, depths: np.ndarray, codes: np.ndarray) -> None:
        self._rule = fit_rule(self.rule, self.degree, self.smoothing, depths, codes, self.priors_)

    def _support(self, depths: np.ndarray) -> np.ndarray:
        return self._rule.support(depths)
