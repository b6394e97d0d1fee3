"""Clustering by relative depth."""

from dataclasses import KW_ONLY, dataclass
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
import xarray as xr
from sklearn.base import ClusterMixin
from sklearn.utils.validation import check_is_fitted

from .._reference import Group
from .._reference.classes import FEWEST
from .._reference.groups import observed
from ._classifier import settled
from ._distance import Distance
from ._estimator import DepthEstimator

#: Medoids and silhouettes are taken from at most this many curves.
_ANCHORS = 1000
#: The search ends after this many refused moves in a row.
_PATIENCE = 8


@dataclass(repr=False, eq=False)
class DepthClustering(ClusterMixin, DepthEstimator):
    """DDclust: improve a partition around medoids by moving the members that depth doubts.

    A curve's relative depth is its depth in its own cluster, not counting itself, less its
    highest depth in another. Its merit is ``balance`` times that, plus ``1 - balance`` times its
    silhouette. Each step moves a random subset of the curves of negative merit to their best
    other cluster, and is kept if the mean merit rises. Clusters have at least three curves.

    Distances are root mean square differences over shared points. Past 1,000 curves, medoids and
    silhouettes rest on a random 1,000.

    Parameters
    ----------
    n_clusters : int, default 2
    balance : float, default 0.5
        From 0 to 1. Depth ignores scale, so at 1 a wide cluster can swallow a narrow one.
    max_iter : int, default 100
        The most moves to try.
    random_state : int or Generator, default 0
    {shared}

    Attributes
    ----------
    labels_ : DataArray or ndarray
        Each curve's cluster, from 0 for the largest; -1 if it is never observed.
    relative_depth_ : DataArray or ndarray
        Near or below zero where membership is doubtful; NaN if never observed.
    n_iter_ : int
        The moves tried, counting the first partition.

    References
    ----------
    Jörnsten (2004), as in Vencálek's section 1.3. She uses ``method="spatial"``.

    Examples
    --------
    >>> da = xdepth.datasets.curve_classes((30, 20), shift=6)
    >>> model = xdepth.classify.DepthClustering(2, dim="t").fit(da)
    >>> np.bincount(model.labels_).tolist()
    [30, 20]
    """

    n_clusters: int = 2
    _: KW_ONLY
    balance: float = 0.5
    max_iter: int = 100
    random_state: Any = 0

    def fit(self, X: Any, y: Any = None) -> Self:
        """Find the clusters. This computes chunked data, and keeps a copy of it."""
        self.__dict__.pop("labels_", None)
        data, everything = self._read(X)
        seen = observed(everything)
        values = everything[seen]
        self._check(len(values))
        rng = np.random.default_rng(self.random_state)
        self._distance = Distance(self._depth, values)
        anchors = np.sort(rng.permutation(len(values))[:_ANCHORS])
        apart = self._distance.between(values, values[anchors])
        apart[np.isnan(apart)] = np.nanmean(apart)  # Fragments that never meet.
        codes = _first_partition(apart, anchors, self.n_clusters)

        merit, rival, relative = self._judge(values, codes, apart, anchors)
        self.n_iter_, refused, tried = 1, 0, set()
        while self.n_iter_ <= self.max_iter and refused < _PATIENCE and (merit < 0).any():
            doubtful = rng.permutation(np.flatnonzero(merit < 0))
            movers = np.sort(doubtful[: max(len(doubtful) >> refused, 1)])
            moved = codes.copy()
            moved[movers] = rival[movers]
            self.n_iter_, refused = self.n_iter_ + 1, refused + 1
            sizes = np.bincount(moved, minlength=self.n_clusters)
            if sizes.min() >= FEWEST and moved.tobytes() not in tried:
                tried.add(moved.tobytes())
                judged = self._judge(values, moved, apart, anchors)
                if judged[0].mean() > merit.mean() + 1e-12:
                    codes, (merit, rival, relative), refused = moved, judged, 0

        codes = np.argsort(np.argsort(-np.bincount(codes), kind="stable"))[codes]
        self._groups = [Group(self._depth, values[codes == k]) for k in range(self.n_clusters)]
        self.relative_depth_ = self._per_curve(data, seen, relative, np.nan, "relative_depth")
        self.labels_ = self._per_curve(data, seen, codes, -1, "cluster")
        return self

    def predict(self, X: Any) -> Any:
        """The cluster where each new curve has the most merit; -1 if it has no distance to any."""
        check_is_fitted(self, "labels_")
        return self._apply(type(self)._assign, X, "cluster", "cluster", np.intp)

    def depths(self, X: Any) -> Any:
        """The depth of each curve in each cluster, along a last dimension ``cluster``."""
        check_is_fitted(self, "labels_")
        along = "cluster", np.arange(len(self._groups))
        return self._apply(
            type(self)._depths, X, "cluster_depth", "depth in the cluster", along=along
        )

    def _check(self, curves: int) -> None:
        for name, least in ("n_clusters", 1), ("max_iter", 0):
            if not isinstance(value := getattr(self, name), Integral) or value < least:
                raise ValueError(f"{name} must be an integer from {least}, not {value!r}.")
        if not isinstance(self.balance, Real) or not 0 <= self.balance <= 1:
            raise ValueError(f"balance must be from 0 to 1, not {self.balance!r}.")
        if curves < FEWEST * self.n_clusters:
            raise ValueError(
                f"Each cluster needs {FEWEST} observed curves, but n_samples={curves} and "
                f"n_clusters={self.n_clusters}. Ask for fewer clusters."
            )

    def _judge(
        self, values: np.ndarray, codes: np.ndarray, apart: np.ndarray, anchors: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each curve's merit, its best other cluster, and its relative depth."""
        depths = settled(self._depth.groups(values, codes)[1])
        member = codes[:, None] == np.arange(self.n_clusters)
        counts = np.tile(member[anchors].sum(axis=0), (len(codes), 1))
        counts[anchors] -= member[anchors]
        means = np.where(counts > 0, apart @ member[anchors] / counts.clip(1), apart.max())
        merits = self._merits(depths, means)
        rival = np.where(member, -np.inf, merits).argmax(axis=1)
        return merits[member], rival, (depths - _best_other(depths, 0))[member]

    def _merits(self, depths: np.ndarray, means: np.ndarray) -> np.ndarray:
        """The merit (curve, cluster) that each curve would have in each cluster."""
        other = -_best_other(-means, -means)
        silhouettes = (other - means) / np.maximum(np.maximum(other, means), 1e-300)
        return self.balance * (depths - _best_other(depths, 0)) + (1 - self.balance) * silhouettes

    def _assign(self, values: np.ndarray) -> np.ndarray:
        means = np.empty((len(values), len(self._groups)))
        for k, group in enumerate(self._groups):
            members = group.members[:: -(-len(group.members) // _ANCHORS)]
            for start in range(0, len(values), 1024):
                apart = self._distance.between(values[start : start + 1024], members)
                count = (~np.isnan(apart)).sum(axis=1)
                means[start : start + 1024, k] = np.where(
                    count, np.nansum(apart, axis=1) / count.clip(1), 1e200
                )
        merits = self._merits(settled(self._depths(values)), means)
        nearest = np.where(merits == merits.max(axis=1, keepdims=True), means, np.inf).argmin(
            axis=1
        )
        return np.where(means.min(axis=1) < 1e200, nearest, -1)

    def _per_curve(
        self, data: xr.DataArray, seen: np.ndarray, found: np.ndarray, blank: float, name: str
    ) -> Any:
        result = np.full(len(seen), blank, found.dtype)
        result[seen] = found
        if not self._labelled:
            return result
        attrs = {"long_name": name.replace("_", " "), "method": self._depth.name}
        return self._grid.per_curve(data, result, name, attrs)


def _best_other(scores: np.ndarray, alone: Any) -> np.ndarray:
    """For each column, the highest score in the other columns; ``alone`` if there are none."""
    if scores.shape[1] == 1:
        return np.broadcast_to(alone, scores.shape)
    ordered = np.sort(scores, axis=1)
    return np.where(scores == ordered[:, -1:], ordered[:, -2:-1], ordered[:, -1:])


def _first_partition(apart: np.ndarray, anchors: np.ndarray, k: int) -> np.ndarray:
    """Partition around medoids: a greedy start, then exchanges while one lowers the cost."""
    among = apart[anchors]
    medoids: list[int] = []
    turn = unchanged = 0
    while unchanged < k:
        slot, turn = turn % k, turn + 1
        others = [medoid for at, medoid in enumerate(medoids) if at != slot]
        cost = np.minimum(among, among[:, others].min(axis=1, initial=np.inf)[:, None]).sum(axis=0)
        cost[others] = np.inf
        if slot == len(medoids):
            medoids.append(int(cost.argmin()))
        elif cost.min() < cost[medoids[slot]] * (1 - 1e-12):
            medoids[slot], unchanged = int(cost.argmin()), 0
        else:
            unchanged += 1
    codes = apart[:, medoids].argmin(axis=1)
    for small in range(k):
        while (sizes := np.bincount(codes, minlength=k))[small] < FEWEST:
            codes[np.where(sizes[codes] > FEWEST, apart[:, medoids[small]], np.inf).argmin()] = (
                small
            )
    return codes
