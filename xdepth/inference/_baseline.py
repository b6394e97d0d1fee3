"""Where new curves stand among a baseline that is scored out of sample."""

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np
import xarray as xr

from .._frame import Weights
from .._frame.weighting import ratio
from .._kernels.robust import median_mad
from ..depths._method import Method, call, level
from ..depths.observed import pointwise

#: Depths that are means of pointwise values, so that matrix products compare all pairs of curves.
POINTWISE = ("mbd", "integrated", "fraiman_muniz", "total_variation")

#: The parts of the baseline, the most values scored at once, and the most for one tile's gaps.
_FOLDS, _BLOCK, _LIMIT = 10, 1 << 21, 1e9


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

    def __call__(
        self, tile: np.ndarray, baselines: np.ndarray, weights: np.ndarray | None = None
    ) -> list[np.ndarray]:
        counts = np.zeros((3, *tile.shape[:2]))
        for p in range(len(tile)):
            new, baseline = (v[p].reshape(v.shape[1], -1) for v in (tile, baselines))
            share = None if weights is None else weights[p]
            if self.by_points and share is not None:
                counts[:, p] = self._count_by_points(new, baseline, share)
                continue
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
        baseline = baseline[~np.isnan(baseline).all(axis=1)]
        counts, fold = np.zeros((3, len(new))), np.arange(len(baseline)) % _FOLDS
        for part in np.unique(fold) if len(baseline) >= 5 else ():
            scored, rest = np.concatenate([new, baseline[fold == part]]), baseline[fold != part]
            ours, theirs = (xr.DataArray(each, dims=("curve", "t")) for each in (scored, rest))
            depths = pointwise(ours, "t", method=self.method, reference=theirs).to_numpy()  # type: ignore[arg-type]
            shape = (len(scored), len(weights), -1)
            share = weights[:, None] * (~np.isnan(rest)).sum(axis=0).reshape(shape[1:])
            depths, far = depths.reshape(shape), _squares(scored, rest).reshape(shape)
            far = np.where(np.isnan(depths), np.nan, np.nan_to_num(far.clip(max=1e100)))
            held, step = slice(len(new), None), max(_BLOCK * _FOLDS // (4 * len(baseline)), 1)
            for start in range(0, len(new), step):
                rows = slice(start, min(start + step, len(new)))
                lead = _lead(depths[rows], depths[held], share)
                tied = lead == 0
                if tied.any():
                    lead[tied] = -_lead(far[rows], far[held], share)[tied]
                counts[:, rows] += [
                    each.sum(axis=1) for each in (lead > 0, lead == 0, lead == lead)
                ]
        return counts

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
                    theirs = np.sort(keys[rows][~np.isnan(keys[rows])])
                    less, most = theirs.searchsorted(ours), theirs.searchsorted(ours, "right")
                    counts += np.stack([less, most - less, 0 * less + len(theirs)]) * (ours == ours)
        return counts

    def _keys(self, curves: np.ndarray, sample: np.ndarray, weights: Weights) -> np.ndarray:
        """Complex numbers sort by their real parts, the depths, and then by the imaginary ones."""
        options = {"reference": self._curves(sample), "component": self.component}
        depth = call(self.method, self._curves(curves), self.dim, weights=weights, **options)
        return level(depth.to_numpy()) - 1j * level(_remoteness(curves, sample))

    def _curves(self, values: np.ndarray) -> xr.DataArray:
        values = values.reshape(-1, *self.blank.shape)
        return xr.DataArray(values, self.blank.coords, ("_curve", *self.blank.dims))


def _by_gaps(curves: np.ndarray) -> list[list[int]]:
    """The rows that share each pattern of gaps."""
    patterns: dict[bytes, list[int]] = {}
    for i, gaps in enumerate(np.isnan(curves)):
        patterns.setdefault(gaps.tobytes(), []).append(i)
    return list(patterns.values())


def _lead(ours: np.ndarray, theirs: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """For each pair of curves (curve, point, component), the first one's mean less the second's.

    The means run over the points that both have. Rounding gives 0, and no such point NaN.
    """
    first, second, parts = np.zeros((3, len(ours), len(theirs)))
    for a, b, weight in zip(ours.T, theirs.T, weights.T, strict=True):
        ours_seen, theirs_seen = (~np.isnan(a.T)) * weight, 1.0 * ~np.isnan(b)
        overlap = ours_seen @ theirs_seen
        inverse = np.nan_to_num(ratio(1.0, overlap))
        first += (np.nan_to_num(a.T) * weight) @ theirs_seen * inverse
        second += ours_seen @ np.nan_to_num(b) * inverse
        parts += overlap > 0
    lead = np.where(np.abs(first - second) > 1e-12 * (first + second), first - second, 0)
    return np.where(parts > 0, lead, np.nan)


def _squares(curves: np.ndarray, sample: np.ndarray) -> np.ndarray:
    """Squared distances from the sample's pointwise median, in its MADs."""
    with np.errstate(invalid="ignore", over="ignore"):
        median, mad, _ = median_mad(np.array(sample.T, order="C"))
        return np.square((curves - median) / np.where(mad > 0, mad, 1))


def _remoteness(curves: np.ndarray, sample: np.ndarray) -> np.ndarray:
    return np.nansum(_squares(curves, sample).clip(max=1e100), axis=1)
