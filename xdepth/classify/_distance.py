"""The distance between curves, for what depth cannot decide."""

from collections.abc import Sequence

import numpy as np

from .._reference import GroupDepth
from ._mean_squares import mean_squares

#: Infinite values stand this many scales away, where their squares are still finite.
_FAR = 1e100


class Distance:
    """The root mean square difference over shared points.

    Each component, or each coordinate of a point cloud, is in units of its mean absolute
    deviation in the training set. A depth of the integrated family lends its weights.
    """

    def __init__(
        self, depth: GroupDepth, training: np.ndarray, shares: np.ndarray | None = None
    ) -> None:
        seen = np.isfinite(training)
        filled = np.where(seen, training, 0)
        count = seen.sum(axis=0)
        spread = (abs(filled - filled.sum(axis=0) / np.maximum(count, 1)) * seen).sum(axis=0)
        if not depth.cloud:
            spread, count = spread.sum(axis=0), count.sum(axis=0)
        self.scale = np.where(spread > 0, spread, 1) / np.maximum(count, 1)
        self.weights = np.ones(training[0].size)
        if depth.marginals:
            shares = depth.shares if shares is None else shares
            self.weights = (depth.weigh(training).T * shares).ravel()

    def between(self, values: np.ndarray, others: np.ndarray) -> np.ndarray:
        """Distances (value, other); NaN where two curves share no point."""
        return self._to(values, self._scaled(others).T.copy())

    def nearest(self, values: np.ndarray, classes: Sequence[np.ndarray]) -> np.ndarray:
        """Distances (value, class) to each class's nearest curve; inf if none is comparable."""
        out = np.empty((len(values), len(classes)))
        for k, members in enumerate(classes):
            columns, step = self._scaled(members).T.copy(), max((1 << 20) // len(members), 1)
            for start in range(0, len(values), step):
                apart = self._to(values[start : start + step], columns)
                out[start : start + step, k] = np.fmin.reduce(apart, axis=1, initial=np.inf)
        return out

    def _to(self, values: np.ndarray, columns: np.ndarray) -> np.ndarray:
        return np.sqrt(mean_squares(self._scaled(values), columns, self.weights))

    def _scaled(self, values: np.ndarray) -> np.ndarray:
        return np.ascontiguousarray(
            (values / self.scale).clip(-_FAR, _FAR).reshape(len(values), -1)
        )
