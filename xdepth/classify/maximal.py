"""The two rules that need no training beyond the depths."""

from dataclasses import dataclass

import numpy as np

from ._classifier import DepthClassifier


@dataclass(repr=False, eq=False)
class MaxDepthClassifier(DepthClassifier):
    """Choose the class in which a curve is deepest.

    With ``method=functools.partial(xdepth.projection, skew=True)`` this is Hubert and Van der
    Veeken's rule for skewed data. It suits classes that differ in location only: depth ignores
    scale, so a widely spread class takes over a narrow one. Depths are not probabilities, so
    there is no ``predict_proba``.

    Parameters
    ----------
    priors : {"equal", "empirical"}, mapping or sequence, optional
        Factors on the depths. By default equal, as in the published rule.
    {shared}

    References
    ----------
    Ghosh and Chaudhuri (2005), as in Vencálek's sections 3.3.1 and 3.3.2.

    Examples
    --------
    >>> da = xdepth.datasets.curve_classes()
    >>> model = xdepth.classify.MaxDepthClassifier(dim="t").fit(da, "label")
    >>> model.predict(da[[0, -1]]).values.tolist()
    ['a', 'b']
    """

    _default_priors = "equal"
    _learns = False

    def _support(self, depths: np.ndarray) -> np.ndarray:
        return depths * self.priors_


@dataclass(repr=False, eq=False)
class DepthRankClassifier(DepthClassifier):
    """Choose the class with the largest share of members that are no deeper than the curve.

    This is the maximal central area rule. It evens out classes whose depths have different
    ranges. A share is zero where the depth is zero. The shares are not probabilities of the
    classes, so there is no ``predict_proba``.

    Parameters
    ----------
    priors : {"equal", "empirical"}, mapping or sequence, optional
        Factors on the shares. By default equal, as in the published rule.
    {shared}

    References
    ----------
    Billor et al. (2008), as in Vencálek's equation 3.6.

    Examples
    --------
    >>> da = xdepth.datasets.curve_classes()
    >>> model = xdepth.classify.DepthRankClassifier(dim="t").fit(da, "label")
    >>> model.predict(da[[0, -1]]).values.tolist()
    ['a', 'b']
    """

    _default_priors = "equal"

    def _learn(self, depths: np.ndarray, codes: np.ndarray) -> None:
        self._own = [np.sort(depths[codes == k, k]) for k in range(depths.shape[1])]

    def _support(self, depths: np.ndarray) -> np.ndarray:
        shares = [
            np.searchsorted(own, depth, side="right") / len(own)
            for own, depth in zip(self._own, depths.T, strict=True)
        ]
        return np.stack(shares, axis=1) * (depths > 0) * self.priors_
