"""What all the classifiers share: labels, priors, and the cases that depth leaves open."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np
import xarray as xr
from sklearn.base import ClassifierMixin
from sklearn.metrics import accuracy_score
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import (
    assert_all_finite,
    check_consistent_length,
    check_is_fitted,
    column_or_1d,
)

from .._frame.align import index_of
from .._reference import encode, labels_of
from .._reference.classes import keep_missing
from .._reference.groups import depths_in, members_of, observed
from .._reference.identity import Known
from .._scoring.ordering import rounded
from ._distance import Distance
from ._estimator import DepthEstimator, is_labelled

Priors = Literal["equal", "empirical"] | Mapping[Any, float] | np.ndarray | list[float] | None

_SHARED = """
outsiders : {"nearest", "deepest", "error"}, default "nearest"
    For a curve of zero depth in every class: take the class of the nearest training curve, or
    of the nearest of the classes' deepest curves, or raise an error. Distance also settles ties.
missing_label : optional
    The prediction for a curve that cannot be compared with any training curve, such as one that
    is never observed. By default "" among text, None among objects and NaN among floats. Integers
    and booleans have no such value, so there the default is an error.

Attributes
----------
classes_, priors_ : ndarray
training_labels_ : ndarray
    The classes of the observed training curves, which are the rows of ``training_depths_``."""


@dataclass(repr=False, eq=False, kw_only=True)
class DepthClassifier(ClassifierMixin, DepthEstimator):
    """A classifier whose rule sees a curve's depth in each class."""

    priors: Priors = None
    outsiders: Literal["nearest", "deepest", "error"] = "nearest"
    missing_label: Any = None

    _shared_help = DepthEstimator._shared_help + _SHARED
    _default_priors = "empirical"
    #: Whether the rule needs the training depths. With some depths they are most of a fit's time.
    _learns = True

    def fit(self, X: Any, y: Any) -> Self:
        """Learn the classes. This computes chunked data, and keeps a copy of it.

        Parameters
        ----------
        X : DataArray or 2-D array
            The curves. Those that are never observed are left out.
        y : array, Series, DataArray or str
            The class of each curve, or the name of a coordinate that holds it. A DataArray,
            or a Series whose index holds the labels of the curves, is matched by label.
        """
        if y is None:
            raise ValueError(
                f"{type(self).__name__} requires y to be passed, but the target y is None."
            )
        if self.outsiders not in ("nearest", "deepest", "error"):
            raise ValueError(
                f"outsiders must be 'nearest', 'deepest' or 'error', not {self.outsiders!r}."
            )
        self.__dict__.pop("classes_", None)  # A fit that fails leaves the estimator unfitted.
        data, values = self._read(X)
        labels = (
            self._labels(data, y) if self._labelled else column_or_1d(keep_missing(y), warn=True)
        )
        if len(labels) != len(values):
            check_consistent_length(values, labels)
        seen = observed(values)
        values, labels = values[seen], labels[seen]
        if labels.dtype.kind in "fc" and not np.isnan(labels).any():
            assert_all_finite(labels, input_name="y")
            check_classification_targets(labels)
        classes, codes = encode(labels)
        self.priors_ = class_priors(self.priors, self._default_priors, classes, codes)
        self.training_labels_, self._codes = labels, codes
        self._distance = Distance(self._depth, values)
        self._regroup([values[codes == k] for k in range(len(classes))])
        self._training_depths: np.ndarray | None = None
        if self._learns or self._depth.marginals or self.outsiders == "deepest":
            depths = self.training_depths_
            for k, label in enumerate(classes):
                if np.isnan(depths[codes == k, k]).all():
                    raise ValueError(
                        f"No curve of class {label} has a depth among the others: too few of them "
                        "are observed together. Lower min_coverage, or use more curves."
                    )
            usable = ~np.isnan(depths).all(axis=1)
            self._learn(settled(depths[usable]), codes[usable])
        else:
            self._groups[0].score(values[:1])  # Options that the depth refuses fail now.
        self.classes_ = classes
        return self

    @property
    def training_depths_(self) -> np.ndarray:
        """The depths (curve, class) of the observed training curves, none counting itself."""
        if self._training_depths is None:
            shape = -1, self._grid.points, self._grid.components
            self._training_depths = depths_in(
                self._groups, self._known.members.reshape(shape), self._codes
            )
        return self._training_depths

    def predict(self, X: Any) -> Any:
        """The class of each curve: labelled for a DataArray, and lazy if that is chunked."""
        self._check_fitted()
        dtype = self._choices().dtype
        return self._apply(type(self)._predict, X, "predicted", "predicted class", dtype)

    def depths(self, X: Any) -> Any:
        """The depth of each curve in each class, along a last dimension ``class``.

        Here and in prediction, a curve that equals just one training curve is taken to be that
        curve, and does not count itself.
        """
        self._check_fitted()
        along = "class", self.classes_
        return self._apply(type(self)._depths, X, "class_depth", "depth in the class", along=along)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The share of the observed curves whose class is predicted right. It computes."""
        self._check_fitted()
        if is_labelled(X):
            codes = self._apply(type(self)._winners, X, "predicted", "class", np.intp)
            labels = labels_of(X, codes.dims, y)
            if sample_weight is not None:
                sample_weight = labels_of(X, codes.dims, sample_weight)
        else:
            codes, labels = self._apply(type(self)._winners, X, "", ""), column_or_1d(y)
            check_consistent_length(codes, labels, sample_weight)
        codes = np.asarray(codes).ravel()
        seen = codes >= 0
        if not seen.any():
            raise ValueError("None of these curves is observed, so there is nothing to score.")
        weights = None if sample_weight is None else np.asarray(sample_weight)[seen]
        return float(
            accuracy_score(labels[seen], self.classes_[codes[seen]], sample_weight=weights)
        )

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "classes_")

    def _check_fitted(self) -> None:
        if not self.__sklearn_is_fitted__():
            check_is_fitted(self)

    def _regroup(self, members: list[np.ndarray]) -> None:
        super()._regroup(members)
        self._known = Known(members_of(self._groups, self._codes)[None])

    def _depths(self, values: np.ndarray) -> np.ndarray:
        """A training curve gets its training depths: counting itself would mislead the rule."""
        rows = self._known.copies(values[None])[0]
        if rows.max() < 0:
            return super()._depths(values)
        depths = self.training_depths_[rows]
        if rows.min() < 0:
            depths[rows < 0] = super()._depths(values[rows < 0])
        return depths

    def _learn(self, depths: np.ndarray, codes: np.ndarray) -> None:
        """Fit the rule to the training set's depths (curve, class), which have no NaN."""

    def _support(self, depths: np.ndarray) -> np.ndarray:
        """The rule: a non-negative score (curve, class), highest for the class it chooses."""
        raise NotImplementedError

    def _labels(self, data: xr.DataArray, y: Any) -> np.ndarray:
        return labels_of(data, self._grid.rows(data), y)

    def _scores(self, values: np.ndarray) -> np.ndarray:
        """The rule's scores with its open cases settled; NaN for a curve beyond comparing."""
        depths = settled(self._depths(values))
        scores, open_ = undecided(self._support(depths), depths)
        if open_.any():
            if self.outsiders == "error" and (
                count := (~depths.any(axis=1) & observed(values)).sum()
            ):
                raise ValueError(
                    f"{count} curves have zero depth in every class. To give them a class by "
                    "distance, set outsiders='nearest' or 'deepest'."
                )
            apart = self._distance.nearest(values[open_], self._landmarks())
            scores[open_] = by_distance(scores[open_], apart, self.priors_)
        return scores

    def _landmarks(self) -> list[np.ndarray]:
        if self.outsiders != "deepest":
            return [group.members for group in self._groups]
        landmarks = []
        for k, group in enumerate(self._groups):
            # A fragment is easily the deepest, and may share no point with a new curve.
            count = (~np.isnan(group.members)).sum(axis=(1, 2))
            own = settled(self.training_depths_[self._codes == k, k])
            own = np.where(count >= 0.8 * count.max(), own, -1)
            landmarks.append(group.members[own == own.max()])
        return landmarks

    def _winners(self, values: np.ndarray) -> np.ndarray:
        scores = self._scores(values)
        return np.where(np.isnan(scores[:, 0]), -1, scores.argmax(axis=1))

    def _choices(self) -> np.ndarray:
        """The classes, followed by the label of a curve that has none, if there is such a label."""
        classes, missing = self.classes_, self.missing_label
        if missing is None:
            if classes.dtype.kind in "biu":
                return classes
            blank = {"U": "", "S": b""}.get(classes.dtype.kind)
            return np.append(classes, np.array(blank, classes.dtype))
        mixed = isinstance(missing, str) != (classes.dtype.kind == "U")
        return np.append(
            classes.astype(object) if mixed else classes,
            np.array(missing, object if mixed else None),
        )

    def _predict(self, values: np.ndarray) -> np.ndarray:
        winners, choices = self._winners(values), self._choices()
        if len(choices) == len(self.classes_) and (count := (winners < 0).sum()):
            raise ValueError(
                f"{count} curves are never observed, or share no point with the training set, and "
                f"labels of dtype {choices.dtype} cannot say so. Set missing_label=, such as -1."
            )
        return choices[winners]

    def _proba(self, values: np.ndarray) -> np.ndarray:
        scores = self._scores(values)
        return scores / scores.sum(axis=1, keepdims=True)

    def _predict_proba(self, X: Any) -> Any:
        self._check_fitted()
        along = "class", self.classes_
        return self._apply(type(self)._proba, X, "probability", "class probability", along=along)


def settled(depths: np.ndarray) -> np.ndarray:
    """Depths as rules see them: free of rounding noise, and zero where undefined."""
    return rounded(np.where(depths > 0, depths, 0))


def undecided(scores: np.ndarray, depths: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The scores, equal for a curve of zero depth everywhere, and which curves have no one best."""
    blank = ~(depths.any(axis=-1) & scores.any(axis=-1))
    scores = np.where(np.expand_dims(blank, -1), 1.0, rounded(scores))
    return scores, (scores == scores.max(axis=-1, keepdims=True)).sum(axis=-1) > 1


def by_distance(scores: np.ndarray, apart: np.ndarray, priors: np.ndarray) -> np.ndarray:
    """Share out the scores of the tied best classes by inverse squared distance.

    Between equal distances the larger prior wins. Without any distance the scores are NaN.
    """
    tied = scores == scores.max(axis=1, keepdims=True)
    near = (1 / (rounded(apart).clip(1e-75, 1e120) ** 2) * (1 + 1e-9 * priors)) * tied
    share = near / near.sum(axis=1, keepdims=True) * tied.sum(axis=1, keepdims=True)
    lost = np.isinf(apart).all(axis=1, keepdims=True)
    return np.where(lost, np.nan, np.where(tied, scores * share, scores))


def class_priors(
    priors: Priors, default: str, classes: np.ndarray, codes: np.ndarray
) -> np.ndarray:
    """``priors=`` as one probability per class."""
    given: Any = default if priors is None else priors
    if isinstance(given, str):
        if given not in ("equal", "empirical"):
            raise ValueError(f"priors must be 'equal', 'empirical' or numbers, not {given!r}.")
        given = np.bincount(codes) if given == "empirical" else np.ones(len(classes))
    if isinstance(given, xr.DataArray) and given.ndim == 1 and given.dims[0] in given.coords:
        given = dict(zip(index_of(given, given.dims[0]), given.to_numpy(), strict=True))
    if hasattr(given, "keys"):
        if lacking := [label for label in classes.tolist() if label not in given]:
            raise ValueError(f"priors lacks the classes {lacking}. Give a number for each.")
        given = [given[label] for label in classes.tolist()]
    shares = np.asarray(given, np.float64)
    if shares.shape != classes.shape or not (np.isfinite(shares) & (shares > 0)).all():
        raise ValueError(
            f"priors needs one positive number for each of the classes {classes.tolist()}, but is "
            f"{priors!r}."
        )
    return shares / shares.sum()
