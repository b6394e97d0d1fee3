"""Bayes' rule, with each class's density taken as a function of the depth in it."""

from dataclasses import dataclass, field
from numbers import Integral, Real
from typing import Any, Literal

import numpy as np
from scipy.special import logsumexp

from . import _volumes
from ._classifier import DepthClassifier, settled
from ._volumes import Probes

_VOLUME = """volume : {"auto", "lebesgue", "ball"}, default "auto"
    How the room at a depth is measured. "lebesgue", the choice for point-cloud depths other than
    "spatial", is the ordinary volume, from 4,096 fixed probes per class. For curves, "ball"
    treats a central region as the ball around the pointwise median that holds as many training
    curves, in the effective dimension of the classes.
priors : {"equal", "empirical"}, mapping or sequence, optional
    The classes' probabilities; by default their shares of the training set.
"""
_KNOTS = 256


@dataclass(repr=False, eq=False, kw_only=True)
class DensityOfDepth(DepthClassifier):
    """A density is the share of a class near some depth, over the volume near that depth."""

    volume: Literal["auto", "lebesgue", "ball"] = "auto"

    _shared_help = _VOLUME + DepthClassifier._shared_help

    def predict_proba(self, X: Any) -> Any:
        """The probability of each class, from the estimated densities and the priors."""
        return self._predict_proba(X)

    def _learn(self, depths: np.ndarray, codes: np.ndarray) -> None:
        if self.volume not in ("auto", "lebesgue", "ball"):
            raise ValueError(f"volume must be 'auto', 'lebesgue' or 'ball', not {self.volume!r}.")
        if self.volume == "lebesgue" or (self.volume == "auto" and self._depth.cloud):
            probes = _volumes.lebesgue(self._groups, self._distance)
        else:
            everyone = settled(self.training_depths_)
            probes = _volumes.balls(self._groups, self._distance, everyone, self._codes)
        self._densities = []
        for k, (at, logs) in enumerate(probes):
            own, inside = np.sort(depths[codes == k, k]), at > 0
            usable = inside.any() and own[-1] > 0
            kept = Probes(settled(at[inside]), logs[inside])
            self._densities.append(self._density(own[own > 0], len(own), kept) if usable else None)

    def _density(self, own: np.ndarray, size: int, probes: Probes) -> Any:
        """A function from depth to log density, given the positive depths of ``size`` members."""
        raise NotImplementedError

    def _support(self, depths: np.ndarray) -> np.ndarray:
        logs = np.full(depths.shape, -np.inf)
        for k, density in enumerate(self._densities):
            inside = depths[:, k] > 0
            if density is not None:
                logs[inside, k] = density(depths[inside, k])
        top = logs.max(axis=1, keepdims=True)
        return np.exp(logs - np.where(np.isfinite(top), top, 0)) * self.priors_


@dataclass(repr=False, eq=False)
class DepthNeighborsClassifier(DensityOfDepth):
    """Choose the class whose distributional neighbourhood of a curve is smallest.

    In each class, the neighbourhood is the shell of depths around the curve's own that holds
    ``n_neighbors`` members, half deeper and half less deep, with any that tie. The class's density
    is its share in the shell over the shell's volume, and zero at zero depth. At the edge of a
    class, where too few members are less deep, the shell holds fewer: one that reached far
    inward would overstate the density.

    Parameters
    ----------
    n_neighbors : int, optional
        At most a class's members of positive depth. By default twice the square root of the
        smallest class's size, and at most half that size.
    {shared}

    References
    ----------
    Vencálek's modified k-nearest-neighbour method, section 3.4.3.

    Examples
    --------
    >>> da = xdepth.datasets.vencalek_classes("dispersion", (200, 200))
    >>> model = xdepth.classify.DepthNeighborsClassifier(25, method="halfspace", dim="axis")
    >>> model.fit(da, "label").score(da, "label") > 0.7
    True
    """

    n_neighbors: int | None = None

    def _learn(self, depths: np.ndarray, codes: np.ndarray) -> None:
        smallest, k = int(np.bincount(codes).min()), self.n_neighbors
        if k is None:
            k = max(min(round(2 * smallest**0.5), smallest // 2), 2)
        elif not isinstance(k, Integral) or not 1 <= k <= smallest:
            raise ValueError(
                f"n_neighbors must be an integer from 1 to the size of the smallest class, "
                f"{smallest}, not {k!r}."
            )
        self.n_neighbors_ = int(k)
        super()._learn(depths, codes)

    def _density(self, own: np.ndarray, size: int, probes: Probes) -> Any:
        return Shells(own, size, probes, min(self.n_neighbors_, len(own)))


@dataclass(repr=False, eq=False)
class DepthDensityClassifier(DensityOfDepth):
    """Choose the class with the highest prior times density, by kernel smoothing over depth.

    A class's density at a depth is the kernel density of its members' depths, over the volume
    that the same kernel gathers; it is zero at zero depth. The kernel is Gaussian in the square
    root of the depth, which spreads out the many low depths.

    Parameters
    ----------
    bandwidth : float, default 1
        A factor on Silverman's bandwidth.
    {shared}

    References
    ----------
    Fraiman, Liu and Meloche (1997), as in Vencálek's section 3.4.2.

    Examples
    --------
    >>> da = xdepth.datasets.vencalek_classes("dispersion", (200, 200))
    >>> model = xdepth.classify.DepthDensityClassifier(method="halfspace", dim="axis")
    >>> model.fit(da, "label").score(da, "label") > 0.7
    True
    """

    bandwidth: float = field(default=1.0, kw_only=True)

    def _density(self, own: np.ndarray, size: int, probes: Probes) -> Any:
        if not isinstance(self.bandwidth, Real) or not 0 < self.bandwidth < np.inf:
            raise ValueError(f"bandwidth must be a positive number, not {self.bandwidth!r}.")
        return Smoothed(own, size, probes, float(self.bandwidth))


class Shells:
    """The log density from the ``k`` members around a depth."""

    def __init__(self, own: np.ndarray, size: int, probes: Probes, k: int) -> None:
        self.own, self.size, self.k, self.at = own, size, k, probes.depths
        #: The log volume of the probes from each one upward.
        self.inner = np.append(np.logaddexp.accumulate(probes.logs[::-1])[::-1], -np.inf)

    def __call__(self, depth: np.ndarray) -> np.ndarray:
        own, at = self.own, self.at
        outside = (np.searchsorted(own, depth) + np.searchsorted(own, depth, "right")) // 2
        k = np.minimum(self.k, 2 * outside + 2)
        first = np.minimum(outside - k // 2, len(own) - k).clip(0)
        low, high = np.minimum(own[first], depth), np.maximum(own[first + k - 1], depth)
        members = np.searchsorted(own, high, "right") - np.searchsorted(own, low)
        # A shell that falls between two probes takes the one outside it.
        stop = np.searchsorted(at, high, "right").clip(1)
        start = np.minimum(np.searchsorted(at, low), stop - 1)
        outer, inner = self.inner[start], self.inner[stop]
        volume = outer + np.log((-np.expm1(inner - outer)).clip(1e-16))
        return np.log(members / self.size) - volume + _beyond(depth, at[0])


class Smoothed:
    """The log density from a kernel, tabulated over the square root of the depth."""

    def __init__(self, own: np.ndarray, size: int, probes: Probes, factor: float) -> None:
        members, at = np.sqrt(own), np.sqrt(probes.depths)
        self.lowest = min(own[0], probes.depths[0])
        self.knots = np.linspace(self.lowest**0.5, members[-1], _KNOTS)
        width = factor * 1.06 * max(members.std(), 0.01 * members[-1]) * len(own) ** -0.2
        self.logs = np.empty(_KNOTS)
        step = max((1 << 20) // max(len(at), len(own)), 1)
        for start in range(0, _KNOTS, step):
            knots = self.knots[start : start + step, None]
            share = logsumexp(-0.5 * ((knots - members) / width) ** 2, axis=1) - np.log(size)
            volume = logsumexp(probes.logs - 0.5 * ((knots - at) / width) ** 2, axis=1)
            self.logs[start : start + step] = share - volume

    def __call__(self, depth: np.ndarray) -> np.ndarray:
        return np.interp(np.sqrt(depth), self.knots, self.logs) + _beyond(depth, self.lowest)


def _beyond(depth: np.ndarray, lowest: float) -> np.ndarray:
    """Below the lowest depth that was measured, the density falls in step with the depth."""
    return np.minimum(np.log(depth) - np.log(lowest), 0)
