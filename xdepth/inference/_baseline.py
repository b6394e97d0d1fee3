"""Where new curves stand among a baseline that is scored out of sample."""

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np
import xarray as xr

from .._frame import Weights
from .._frame.weighting import ratio
from .._kernels import duels
from .._kernels.ranks import rank_against
from .._kernels.robust import median_mad
from ..depths._marginals import marginal
from ..depths._method import Method, call, level

#: Depths that are means of pointwise values, so that matrix products compare all pairs of curves.
POINTWISE = ("mbd", "integrated", "fraiman_muniz", "total_variation")

#: The parts of the baseline, the most values scored at once, and the most for one tile's gaps.
_FOLDS, _BLOCK, _LIMIT = 10, 1 << 21, 1e9
#: The most values that all pairs of curves with gaps may compare: some 20 minutes of one core.
_PAIRED = 2e13
#: From this many curves in a part, sorting complete curves is quicker than comparing all pairs.
_SORTED = 100


@dataclass(frozen=True, eq=False)
class Scorer:
    """Counts the baseline curves that are less deep than a new one, as deep, and comparable."""

    method: Method
    cloud: bool
    #: Whether the method is one of ``POINTWISE``. The tiles then always come with weights.
    by_points: bool
    #: One curve, for its dimensions and labels.
    blank: xr.DataArray
    dim: tuple[Hashable, ...]
    component: Hashable | None
    #: Weights by name. Those given as numbers arrive with each tile.
    named: Weights
    #: The new curves of one problem, in all tiles.
    total: int

    def __call__(
        self, tile: np.ndarray, baselines: np.ndarray, weights: np.ndarray | None = None
    ) -> list[np.ndarray]:
        if self.by_points and weights is not None:
            return list(self._count_by_points(tile, baselines, weights))
        counts = np.zeros((3, *tile.shape[:2]))
        for p in range(len(tile)):
            new, baseline = (v[p].reshape(v.shape[1], -1) for v in (tile, baselines))
            share = None if weights is None else weights[p]
            patterns = _by_gaps(new)
            passes = (len(patterns) - 1) * _FOLDS * baseline.size
            if not self.cloud and passes + (len(_by_gaps(baseline)) - 1) * new.size > _LIMIT:
                raise ValueError(
                    "These curves have too many patterns of gaps for this method, which scores the "
                    f"baseline anew for each. Use one of {list(POINTWISE)}, without weights taken "
                    "from the sample, or a smaller baseline."
                )
            for rows in patterns:
                # A point that lacks a coordinate leaves no baseline, and so gets no rank.
                masked = np.where(np.isnan(new[rows[0]]), np.nan, baseline)
                unseen = np.isnan(masked)
                masked = masked[~(unseen.any(axis=1) if self.cloud else unseen.all(axis=1))]
                if len(masked) >= 5:
                    counts[:, p, rows] = self._count(new[rows], masked, share)
        return list(counts)

    def _count_by_points(
        self, new: np.ndarray, baseline: np.ndarray, weights: np.ndarray
    ) -> np.ndarray:
        new, baseline = (v.reshape(*v.shape[:3], -1).swapaxes(1, 3) for v in (new, baseline))
        n, size, depth = new.shape[3], baseline.shape[3], marginal(str(self.method))
        # Curves that are never observed go last, where they leave the others' parts as they are.
        empty = np.isnan(baseline).all(axis=(1, 2))
        if empty.any():
            order = np.argsort(empty, kind="stable")
            baseline = np.take_along_axis(baseline, order[:, None, None], 3)
        values = np.ascontiguousarray(np.concatenate([new, baseline], axis=3).reshape(-1, n + size))
        ordered = np.sort(values[:, n:])
        ranks, observed = rank_against(values, ordered.copy())
        counts, shape = np.zeros((3, len(new), n)), new.shape[:3]
        for part in range(min(size, _FOLDS)):
            rows = np.r_[:n, n + part : n + size : _FOLDS]
            scored, depths = ranks.take(rows, axis=1), np.empty((len(ranks), len(rows)))
            m, median, mad = duels.hold_out(ordered, observed, scored, n)
            depth.formula.evaluate(scored, m, depth.least, depth.order, depths)
            far = _squares(values.take(rows, axis=1), median, mad).reshape(*shape, -1)
            share = weights[:, None] * (m * (m >= depth.least)).reshape(shape)
            counts += self._compare(depths.reshape(far.shape), far, share, n)
        return counts * (size - empty.sum(axis=1, keepdims=True) >= 5)

    def _compare(
        self, depths: np.ndarray, far: np.ndarray, weights: np.ndarray, n: int
    ) -> np.ndarray:
        held = depths.shape[3] - n
        if held >= _SORTED:
            gaps, used = np.isnan(depths), (weights > 0)[..., None]
            empty = gaps.all(axis=(1, 2), keepdims=True)
            if not (gaps & used & ~empty).any():
                share = np.nan_to_num(ratio(weights, weights.sum(axis=2, keepdims=True)))
                depths[gaps] = 0
                first, second = (level(np.einsum("pct,pctn->pn", share, v)) for v in (depths, far))
                keys = np.where(
                    empty[:, 0, 0] | ~used.any(axis=(1, 2)), np.nan, first - 1j * second
                )
                return np.stack([_standing(row[:n], row[n:]) for row in keys], axis=1)
            if self.total * held * _FOLDS * self.blank.size > _PAIRED:
                raise ValueError(
                    f"Curves with gaps are compared in pairs, and {self.total:,} against about "
                    f"{held * _FOLDS:,} are out of reach. Use a smaller baseline: a few thousand "
                    "curves give precise ranks."
                )
        return duels.tally(depths, far, weights, n)

    def _count(
        self, new: np.ndarray, baseline: np.ndarray, weights: np.ndarray | None
    ) -> np.ndarray:
        counts, fold = np.zeros((3, len(new))), np.arange(len(baseline)) % _FOLDS
        share = self.named
        if weights is not None:
            sizes = self.blank.shape[: len(self.dim)]
            share = xr.DataArray(weights.reshape(sizes), dims=self.dim)
        for part in np.unique(fold):
            held, rest = baseline[fold == part], baseline[fold != part]
            patterns, step = _by_gaps(held), max(_BLOCK // new.size, 1)
            for start in range(0, len(patterns), step):
                some = patterns[start : start + step]
                masked = [np.where(np.isnan(held[rows[0]]), np.nan, new) for rows in some]
                keys = self._keys(np.concatenate([held, *masked]), rest, share)
                for rows, ours in zip(some, keys[len(held) :].reshape(len(some), -1), strict=True):
                    counts += _standing(ours, keys[rows])
        return counts

    def _keys(self, curves: np.ndarray, sample: np.ndarray, weights: Weights) -> np.ndarray:
        """Complex numbers sort by their real parts, the depths, and then by the imaginary ones."""
        options = {"reference": self._curves(sample), "component": self.component}
        depth = call(self.method, self._curves(curves), self.dim, weights=weights, **options)
        far = _squares(curves.T, *median_mad(sample.T)[:2]).sum(axis=0)
        return level(depth.to_numpy()) - 1j * level(far)

    def _curves(self, values: np.ndarray) -> xr.DataArray:
        values = values.reshape(-1, *self.blank.shape)
        return xr.DataArray(values, self.blank.coords, ("_curve", *self.blank.dims))


def equal_rows(table: np.ndarray) -> list[list[int]]:
    """The numbers of the rows, with equal rows together."""
    found: dict[bytes, list[int]] = {}
    for i, row in enumerate(table):
        found.setdefault(row.tobytes(), []).append(i)
    return list(found.values())


def _by_gaps(curves: np.ndarray) -> list[list[int]]:
    return equal_rows(np.isnan(curves))


def _standing(ours: np.ndarray, theirs: np.ndarray) -> np.ndarray:
    """How many of their keys are below each of ours, equal to it, and comparable."""
    theirs = np.sort(theirs[~np.isnan(theirs)])
    less, most = theirs.searchsorted(ours), theirs.searchsorted(ours, "right")
    return np.stack([less, most - less, 0 * less + len(theirs)]) * (ours == ours)


def _squares(columns: np.ndarray, median: np.ndarray, mad: np.ndarray) -> np.ndarray:
    """Squared distances (column, row) from the medians, in MADs. Gaps give 0."""
    with np.errstate(invalid="ignore", over="ignore"):
        away = columns - median[:, None]
        away /= np.where(mad > 0, mad, 1)[:, None]
        return np.fmax(np.square(away, out=away).clip(max=1e100, out=away), 0, out=away)
