"""Where new curves stand among a baseline that is scored out of sample."""

import math
from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np
import xarray as xr

from .._engine import Field, Output, sweep
from .._frame import Frame, Weights
from .._frame.align import index_of
from .._frame.weighting import grid_weights, ratio
from .._kernels.ranks.ranking import rank, rank_against
from .._kernels.robust import median_mad
from .._scoring.marginals import Marginal
from .._scoring.method import Bound, Method, resolve
from .._scoring.ordering import rounded
from . import serial, storage
from ._kernels import comparisons
from .identity import twins

#: Depths that are means of pointwise values, so that matrix products compare all pairs of curves.
POINTWISE = ("mbd", "integrated", "fraiman_muniz", "total_variation", "mei", "mhi")

#: The parts of the baseline, the most values scored at once, and the most for one tile's gaps.
_FOLDS, _BLOCK, _LIMIT = 10, 1 << 21, 1e9
#: The most values that all pairs of curves with gaps may compare: some 20 minutes of one core.
_PAIRED = 2e13
#: From this many curves, sorting complete curves is quicker than comparing all pairs.
_SORTED = 200
#: In a larger baseline, a curve's neighbours in time add nothing to its depth.
_LONG = 5000


def standing(frame: Frame, method: Method, least: int, rivals: int | None = None) -> list[Field]:
    """For each curve of a joint frame, the counts of ``Scorer``, whose options these are."""
    data, along = frame.source, (*frame.grid, *frame.extra)
    labels = {name: data[name].variable for name in along if index_of(data, name) is not None}
    blank = xr.DataArray(np.zeros([data.sizes[name] for name in along], bool), labels, along)
    weights, bound = frame.options.weights, resolve(method, frame)
    named = weights if isinstance(weights, str) else None
    formulas = [] if frame.options.by_spread else bound.formulas(frame.component)
    name = len(formulas) == 1 and not bound.options.keys() & set(frame.options._fields)
    scorer = Scorer(
        bound, bound.for_clouds, formulas[0] if name else None, blank,
        frame.grid, frame.component, None if name else named, frame.curves,
        serial.time_order(frame.baseline, frame.sample), least, rivals or frame.size,
    )  # fmt: skip
    fields = [frame.data, frame.reference]
    if name or not (weights is None or named):
        fields.append(grid_weights(frame, masked=False))
    # Every tile prepares the baseline anew, so it needs enough curves to make up for that.
    tile = tile_size(frame, max(frame.size, (1 << 16) // frame.points))
    kinds = [Output("curve")] * 3
    return sweep(
        scorer, fields, kinds, frame.axes, whole="curve", name="baseline_rank", tile_size=tile
    )


def tile_size(frame: Frame, curves: int) -> int:
    """The size of tiles with so many curves of one problem, or with a few small problems."""
    n = frame.curves
    width = frame.points * math.prod(frame.source.sizes[name] for name in frame.extra)
    problems = (1 << 16) // ((n + frame.size) * width) if n <= curves else 0
    # With one curve a problem, the engine measures a tile by its references.
    return max(problems * (n if n > 1 else frame.size), min(n, curves), 1) * width


def share(less: np.ndarray, equal: np.ndarray, n: np.ndarray) -> np.ndarray:
    """The rank that these counts give."""
    return np.where(n > 0, (less + equal + 1) / (n + 1), np.nan)


@dataclass(frozen=True, eq=False)
class Scorer:
    """Counts the other baseline curves that are less deep than a curve, as deep, and comparable."""

    method: Bound
    cloud: bool
    #: The formula, if the method is one of ``POINTWISE``. The tiles then always come with weights.
    formula: Marginal | None
    #: One curve, for its dimensions and labels.
    blank: xr.DataArray
    dim: tuple[Hashable, ...]
    component: Hashable | None
    #: Weights by name. Those given as numbers arrive with each tile.
    named: Weights
    #: The new curves of one problem, in all tiles.
    total: int
    #: The baseline's curves from first to last, if they are dated.
    order: np.ndarray | None
    #: The fewest curves of a baseline, and the most that a curve meets where there are gaps.
    least: int
    rivals: int

    def __call__(
        self, tile: np.ndarray, baselines: np.ndarray, weights: np.ndarray | None = None
    ) -> list[np.ndarray]:
        tile, baselines = (v.reshape(*v.shape[:3], -1) for v in (tile, baselines))
        if self.order is not None and (np.diff(self.order) < 0).any():
            baselines = baselines[:, self.order]
        counts = np.zeros((3, *tile.shape[:2]))
        count = self._by_passes if self.formula is None else self._by_points
        for (p, i), meant, new, baseline in storage.paired(tile, baselines):
            some = None if weights is None else weights[np.arange(len(tile))[p].ravel()]
            counts[:, p, i] += count(new, baseline, twins(new, baseline), some) * meant
        return list(counts)

    def _by_points(
        self, new: np.ndarray, baseline: np.ndarray, own: np.ndarray, weights: np.ndarray | None
    ) -> np.ndarray:
        assert weights is not None and self.formula is not None
        n, size = new.shape[1], baseline.shape[1]
        values = np.empty((len(new), new.shape[3], new.shape[2], n + size))
        values[..., :n], values[..., n:] = new.swapaxes(1, 3), baseline.swapaxes(1, 3)
        depths, m = _held_out(self.formula, values, n, self.order is not None)
        weights = weights[:, None] * m * (m > self.formula.least)
        p, i = np.nonzero(own >= 0)
        if len(p):  # A member stands as it does in the baseline.
            ours, theirs = np.s_[p, ..., i], np.s_[p, ..., n + own[p, i]]
            same = _same(values[ours], values[theirs])
            for each in depths, values:
                each[ours] = np.where(same, each[theirs], each[ours])

        present = ~np.isnan(baseline).all(axis=(2, 3))
        counts, met = self._compare(depths, values, weights, n, own)
        counts[1:] -= met & (counts[1] > 0)
        return counts * (present.sum(axis=1, keepdims=True) >= self.least)

    def _compare(
        self, depths: np.ndarray, values: np.ndarray, weights: np.ndarray, n: int, own: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The counts, and which curves have met themselves."""
        size, met = depths.shape[3] - n, own >= 0
        if size < _SORTED:
            counts = comparisons.tally(depths, depths, weights, n)
            tied = (counts[1] > met).any(axis=1)
            if tied.any():
                counts[:, tied] = comparisons.tally(
                    depths[tied], _far(values[tied], n), weights[tied], n
                )
            return counts, met

        far, gaps, used = _far(values, n), np.isnan(depths), (weights > 0)[..., None]
        empty = (gaps | ~used).all(axis=(1, 2), keepdims=True)
        part = np.nan_to_num(ratio(weights, weights.sum(axis=2, keepdims=True)))
        if not (gaps & used & ~empty).any():
            depths[gaps] = 0
            first, second = (rounded(np.einsum("pct,pctn->pn", part, v)) for v in (depths, far))
            keys = np.where(empty[:, 0, 0], np.nan, first - 1j * second)
            return np.stack([_standing(row[:n], row[n:]) for row in keys], axis=1), met
        if self.total * min(size, self.rivals) * self.blank.size > _PAIRED:
            raise ValueError(
                f"Curves with gaps are compared in pairs, and {self.total:,} against {size:,} are "
                "out of reach. Use a smaller baseline: a few thousand curves give precise ranks."
            )
        if size <= self.rivals:
            return comparisons.tally(depths, far, weights, n), met
        counts = np.empty((3, *own.shape))
        for p in range(len(own)):  # The rivals are spread evenly over the baseline's depths.
            sums = (np.nan_to_num(depths[p, ..., n:]), ~gaps[p, ..., n:])
            means = ratio(*(np.einsum("ct,ctn->n", part[p], v) for v in sums))
            ranked = np.argsort(rounded(means))[: max(np.isfinite(means).sum(), 1)]
            at = (np.arange(self.rivals) + 0.5) / self.rivals * len(ranked)
            rivals = ranked[np.unique(at.astype(int))]
            some = (v[p, None].take(np.r_[:n, n + rivals], axis=3) for v in (depths, far))
            counts[:, p] = comparisons.tally(next(some), next(some), weights[p, None], n)[:, 0]
            met[p] = np.isin(own[p], rivals)
        return counts, met

    def _by_passes(
        self, tile: np.ndarray, baselines: np.ndarray, own: np.ndarray, weights: np.ndarray | None
    ) -> np.ndarray:
        counts = np.zeros((3, *tile.shape[:2]))
        for p in range(len(tile)):
            new, baseline = (v[p].reshape(v.shape[1], -1) for v in (tile, baselines))
            part = self.named
            if weights is not None:
                sizes = self.blank.shape[: len(self.dim)]
                part = xr.DataArray(weights[p].reshape(sizes), dims=self.dim)
            patterns = _by_gaps(new)
            passes = (len(patterns) - 1) * _FOLDS * baseline.size
            if not self.cloud and passes + (len(_by_gaps(baseline)) - 1) * new.size > _LIMIT:
                raise ValueError(
                    "These curves have too many patterns of gaps for this method, which scores the "
                    f"baseline anew for each. Use one of {list(POINTWISE)}, without weights taken "
                    "from the sample, a smaller baseline, or depth_rank(calibrated=False)."
                )
            for rows in map(np.array, patterns):
                # A point that lacks a coordinate leaves no baseline, and so gets no rank.
                masked = np.where(np.isnan(new[rows[0]]), np.nan, baseline)
                unseen = np.isnan(masked)
                kept = masked[~(unseen.any(axis=1) if self.cloud else unseen.all(axis=1))]
                if len(kept) < self.least:
                    continue
                members, others = rows[own[p, rows] >= 0], rows[own[p, rows] < 0]
                if len(members):  # Each counts itself, as all the others do.
                    ours, theirs = new[members], masked[own[p, members]]
                    ours = np.where(_same(ours, theirs) | np.isnan(theirs), theirs, ours)
                    found = self._meet(ours, kept, kept, part)
                    counts[:, p, members] = found - [[0], [1], [1]] * (found[1] > 0)
                if len(others):
                    fold = np.arange(len(kept))
                    fold = fold % _FOLDS if self.order is None else fold * _FOLDS // len(kept)
                    counts[:, p, others] = sum(
                        self._meet(new[others], kept[fold == k], kept[fold != k], part)
                        for k in np.unique(fold)
                    )
        return counts

    def _meet(
        self, new: np.ndarray, rivals: np.ndarray, sample: np.ndarray, weights: Weights
    ) -> np.ndarray:
        """The counts of curves among rivals, all scored against one sample."""
        counts = np.zeros((3, len(new)))
        patterns, step = _by_gaps(rivals), max(_BLOCK // new.size, 1)
        for start in range(0, len(patterns), step):
            some = patterns[start : start + step]
            masked = [np.where(np.isnan(rivals[rows[0]]), np.nan, new) for rows in some]
            keys = self._keys(np.concatenate([rivals, *masked]), sample, weights)
            for rows, ours in zip(some, keys[len(rivals) :].reshape(len(some), -1), strict=True):
                counts += _standing(ours, keys[rows])
        return counts

    def _keys(self, curves: np.ndarray, sample: np.ndarray, weights: Weights) -> np.ndarray:
        """Complex numbers sort by their real parts, the depths, and then by the imaginary ones."""
        options = {"reference": self._curves(sample), "component": self.component}
        depth = self.method(self._curves(curves), self.dim, weights=weights, **options)
        far = _squares(curves.T, *median_mad(sample.T)[:2]).sum(axis=0)
        return rounded(depth.to_numpy()) - 1j * rounded(far)

    def _curves(self, values: np.ndarray) -> xr.DataArray:
        values = values.reshape(-1, *self.blank.shape)
        return xr.DataArray(values, self.blank.coords, ("_curve", *self.blank.dims))


def _held_out(
    depth: Marginal, values: np.ndarray, n: int, dated: bool
) -> tuple[np.ndarray, np.ndarray]:
    """The pointwise depths of n new curves and then of the baseline's, and the baseline's size.

    ``values`` are (problem, component, point, curve). Without a member, its counts below and above
    stay, and the sample is one smaller. A new curve gets its mean depth in all those samples.
    """

    def evaluate(counts: np.ndarray, m: np.ndarray) -> np.ndarray:
        out = np.empty(counts.shape)
        depth.formula.evaluate(counts, m, depth.least, depth.order, out)
        return out

    flat = values.reshape(-1, values.shape[3])
    size, depths = flat.shape[1] - n, np.empty(flat.shape)
    own: np.ndarray = np.empty((len(flat), size), np.int64)
    m: np.ndarray = np.empty(len(flat), np.int64)
    for block in _blocks(flat):
        own[block], m[block] = rank(flat[block, n:].copy())
        counts, sizes = rank_against(flat[block, :n].copy(), flat[block, n:].copy())
        depths[block, n:] = evaluate(own[block], sizes - 1)
        if depth.formula.name in ("pairs", "epigraph", "hypograph"):  # Means already.
            depths[block, :n] = evaluate(counts, np.where(sizes > depth.least, sizes, 0))
        else:
            below, above = counts.view(np.int32)[:, 0::2], counts.view(np.int32)[:, 1::2]
            total = (sizes[:, None] - below - above) * evaluate(counts, sizes - 1)
            total += below * evaluate(counts - (below > 0), sizes - 1)
            total += above * evaluate(counts - (above > 0) * (1 << 32), sizes - 1)
            depths[block, :n] = total / np.maximum(sizes, 1)[:, None]
    own, m = own.reshape(len(values), -1, size), m.reshape(len(values), -1)
    by_problem = depths.reshape(*m.shape, -1)
    # A member's neighbours in time resemble it, and a new curve has no such help.
    reach = comparisons.reaches(own, 2.5) if dated and size <= _LONG else np.zeros(1, int)
    for steps in np.unique(reach[reach > 0]):
        p = reach == steps
        left, sizes = comparisons.without_neighbours(own[p].reshape(-1, size), m[p].ravel(), steps)
        apart = evaluate(left.reshape(-1, 1), sizes.ravel()).reshape(own[p].shape)
        by_problem[p, :, n:] = np.where(np.isnan(apart), by_problem[p, :, n:], apart)
    return depths.reshape(values.shape), m.reshape(values.shape[:3])


def _same(ours: np.ndarray, theirs: np.ndarray) -> np.ndarray:
    with np.errstate(over="ignore"):
        near = (ours.astype(np.float32) == theirs) | (theirs.astype(np.float32) == ours)
    return near | (ours == theirs)


def _far(values: np.ndarray, n: int) -> np.ndarray:
    """``_squares`` from the baseline, which follows n new curves."""
    flat = values.reshape(-1, values.shape[3])
    far = np.empty(flat.shape)
    for block in _blocks(flat):
        far[block] = _squares(flat[block], *median_mad(flat[block, n:])[:2])
    return far.reshape(values.shape)


def _blocks(columns: np.ndarray) -> list[slice]:
    step = max((1 << 18) // columns.shape[1], 1)
    return [slice(start, start + step) for start in range(0, len(columns), step)]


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
