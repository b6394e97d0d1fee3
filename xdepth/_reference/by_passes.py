"""Standing by any depth function: it is called for each fold and each pattern of gaps."""

from collections.abc import Hashable
from typing import NamedTuple, Self

import numpy as np
import xarray as xr

from .._engine import Field
from .._frame import Frame
from .._frame.align import index_of
from .._frame.cost import afford
from .._frame.weighting import grid_weights
from .._scoring.method import Bound
from .._scoring.ordering import rounded
from .held_out import dealt
from .identity import Known, equal_rows, near
from .ties import Spread

#: The parts of the baseline, the most values scored at once, and the dearer depths' nanoseconds
#: for each.
_FOLDS, _BLOCK, _VALUE = 10, 1 << 21, 1200


class Passes(NamedTuple):
    """The options of ``ByPasses``. ``blank`` is one curve, for its dimensions and labels."""

    method: Bound
    blank: xr.DataArray
    dim: tuple[Hashable, ...]
    component: Hashable | None
    dated: bool
    least: int

    @classmethod
    def of(cls, frame: Frame, method: Bound, dated: bool, least: int) -> tuple[Self, list[Field]]:
        """The options, and the weights if they are numbers, which may differ between problems."""
        data, along = frame.source, (*frame.grid, *frame.extra)
        labels = {name: data[name].variable for name in along if index_of(data, name) is not None}
        blank = xr.DataArray(np.zeros([data.sizes[name] for name in along], bool), labels, along)
        named = isinstance(frame.options.weights, str | None)
        weights = [] if named else [grid_weights(frame, masked=False)]
        return cls(method, blank, frame.grid, frame.component, dated, least), weights


class ByPasses:
    """Some problems' baselines. Curves are flat here: (curve, point × component)."""

    def __init__(
        self,
        plan: Passes,
        weights: np.ndarray | None,
        at: slice,
        baseline: np.ndarray,
        _: type,
    ) -> None:
        self.plan, self.known = plan, Known(baseline)
        self.methods = [plan.method] * len(baseline)
        if weights is not None:
            each = weights[at].reshape(-1, *plan.blank.shape[: len(plan.dim)])
            self.methods = [plan.method.using(weights=xr.DataArray(w, dims=plan.dim)) for w in each]

    def counts(self, new: np.ndarray, total: int) -> np.ndarray:
        """As ``ByPoints.counts``. The cost here lies in each tile's patterns, not in ``total``."""
        flat, own = new.reshape(*new.shape[:2], -1), self.known.twins(new)
        problems = zip(self.methods, flat, self.known.members, own, strict=True)
        return np.stack([self._in_problem(*problem) for problem in problems], axis=1)

    def _in_problem(
        self, method: Bound, new: np.ndarray, baseline: np.ndarray, own: np.ndarray
    ) -> np.ndarray:
        counts, patterns = np.zeros((3, len(new))), _by_gaps(new)
        if not method.for_clouds:
            values = (len(patterns) - 1) * _FOLDS * baseline.size
            values += (len(_by_gaps(baseline)) - 1) * new.size
            afford(
                f"{method.name} on so many patterns of gaps, each with a pass over the baseline,",
                None, _VALUE * values,
                "Use a mean of pointwise ranks such as 'mbd', without weights taken from the "
                "sample, a smaller baseline, or depth_rank(calibrated=False).",
            )  # fmt: skip
        for rows in map(np.array, patterns):
            # A point that lacks a coordinate leaves no baseline, and so gets no rank.
            masked = np.where(np.isnan(new[rows[0]]), np.nan, baseline)
            unseen = np.isnan(masked)
            kept = masked[~(unseen.any(axis=1) if method.for_clouds else unseen.all(axis=1))]
            if len(kept) < self.plan.least:
                continue
            members, others = rows[own[rows] >= 0], rows[own[rows] < 0]
            if len(members):  # Each counts itself, as all the others do.
                ours, theirs = new[members], masked[own[members]]
                ours = np.where(near(ours, theirs) | np.isnan(theirs), theirs, ours)
                found = self._meet(method, ours, kept, kept)
                counts[:, members] = found - [[0], [1], [1]] * (found[1] > 0)
            if len(others):
                spells = np.arange(len(kept)) * _FOLDS // len(kept)
                fold = spells if self.plan.dated else dealt(kept, _FOLDS)
                counts[:, others] = sum(
                    self._meet(method, new[others], kept[fold == k], kept[fold != k])
                    for k in np.unique(fold)
                )
        return counts

    def _meet(
        self, method: Bound, new: np.ndarray, rivals: np.ndarray, sample: np.ndarray
    ) -> np.ndarray:
        """The counts of curves among rivals, all scored against one sample."""
        counts = np.zeros((3, len(new)))
        patterns, step = _by_gaps(rivals), max(_BLOCK // new.size, 1)
        for start in range(0, len(patterns), step):
            some = patterns[start : start + step]
            masked = [np.where(np.isnan(rivals[rows[0]]), np.nan, new) for rows in some]
            keys = self._keys(method, np.concatenate([rivals, *masked]), sample)
            for rows, ours in zip(some, keys[len(rivals) :].reshape(len(some), -1), strict=True):
                theirs = np.sort(keys[rows][~np.isnan(keys[rows])])
                less, most = theirs.searchsorted(ours), theirs.searchsorted(ours, "right")
                counts += np.stack([less, most - less, 0 * less + len(theirs)]) * (ours == ours)
        return counts

    def _keys(self, method: Bound, curves: np.ndarray, sample: np.ndarray) -> np.ndarray:
        """Complex numbers sort by their real parts, the depths, and then by the imaginary ones."""
        options = {"reference": self._curves(sample), "component": self.plan.component}
        depth = method(self._curves(curves), self.plan.dim, **options)
        far = Spread(sample.T).squares(curves.T).sum(axis=0)
        return rounded(depth.to_numpy()) - 1j * rounded(far)

    def _curves(self, values: np.ndarray) -> xr.DataArray:
        blank = self.plan.blank
        return xr.DataArray(values.reshape(-1, *blank.shape), blank.coords, ("_curve", *blank.dims))


def _by_gaps(curves: np.ndarray) -> list[list[int]]:
    return equal_rows(np.isnan(curves))
