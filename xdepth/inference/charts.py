"""Liu's control charts: new curves or points, ranked by depth against a baseline."""

from collections.abc import Hashable
from dataclasses import dataclass
from functools import cache, partial
from numbers import Integral
from typing import Literal

import numpy as np
import xarray as xr

from .._engine import Output, sweep
from .._frame import Dims, Frame, Weights, needs_one_variable
from .._frame.order import ascending
from .._frame.weighting import grid_weights, ratio
from .._kernels.robust import median_mad
from ..depths import _order
from ..depths._method import Method, call, level
from . import _options

__all__ = ["control_chart"]

#: The parts of the baseline, and the most values that are scored at once.
_FOLDS, _BLOCK = 10, 1 << 21


@needs_one_variable
def control_chart(
    data: xr.DataArray,
    dim: Dims,
    *,
    reference: xr.DataArray,
    chart: Literal["r", "Q", "S"] = "r",
    size: int = 5,
    alpha: float = 0.05,
    method: Method = "mbd",
    sample: Dims | None = None,
    weights: Weights = None,
    component: Hashable | None = None,
) -> xr.Dataset:
    """Watch a sequence of curves or points for a shift or a wider spread than a baseline's.

    Each has the rank ``r = (1 + c) / (1 + n)``, where c of the n baseline curves are no deeper.
    In control r is uniform, and low values are a sign of change:

    - the r chart signals where ``r <= alpha``, which takes a baseline of ``1/alpha - 1``;
    - the Q chart follows the mean of r in consecutive subgroups of ``size``;
    - the S chart follows the sum of ``r - 1/2`` over the first k, divided by its standard
      deviation ``sqrt(k (1 + k/n) / 12)``. It is the quickest to find a small, lasting change.

    A baseline curve is deeper in its own sample than a new one would be, which would raise false
    alarms. So each tenth of the baseline is scored, with the new curves, against the other nine.
    Equal depths, such as the zeros outside a hull, are ordered by distance from the median. Two
    curves are compared on the points that both have, so gaps raise no alarm either. That takes
    a pass over the baseline for each pattern of gaps among the new curves.

    Parameters
    ----------
    data : DataArray
        The new curves, along one dimension, taken in the order of its labels.
    {shared}
    reference : DataArray
        The baseline: independent curves from the process in control.
    chart : {"r", "Q", "S"}, default "r"
        Which statistic to follow.
    size : int, default 5
        The curves in a subgroup of the Q chart. The last subgroup may be smaller.
    alpha : float, default 0.05
        The chance of a false signal at any one step, not over the whole chart.
    method : str or callable, default "mbd"
        The depth. For a cloud, name one such as "halfspace".

    Returns
    -------
    Dataset
        ``statistic``, its lower control ``limit``, and ``signal`` where it is at or below that.
        A subgroup has the label of its last curve. An unobserved curve is NaN and is skipped.

    References
    ----------
    Liu (1995), as in Vencálek's section 1.3.

    Examples
    --------
    >>> baseline = xr.DataArray(np.random.default_rng(0).normal(size=(99, 8)), dims=("day", "t"))
    >>> new = xr.DataArray(np.repeat([[0.0], [5.0]], 8, axis=1), dims=("day", "t"))
    >>> new.depth.control_chart("t", reference=baseline).statistic.values
    array([1.  , 0.01])
    """
    kind = chart.lower() if isinstance(chart, str) else chart
    _options.choice(kind, "chart", "r", "q", "s")
    alpha = _options.check_alpha(alpha)
    if not isinstance(size, Integral) or size < 1:
        raise ValueError(f"size is the number of curves in a subgroup, not {size!r}.")
    if reference is None:
        raise TypeError("control_chart needs reference=, the baseline to compare with.")
    roles = {"sample": sample, "reference": reference, "component": component}
    frame = Frame(data, dim, **roles, joint=True, least=5)  # type: ignore[arg-type]
    if kind != "r" and len(frame.rows) != 1:
        raise ValueError(
            f"The {chart} chart follows curves along one dimension, not along {frame.rows}. Stack "
            "them, or keep independent problems apart with sample=."
        )
    if kind == "r" and alpha * (frame.size + 1) < 1 - 1e-9:
        raise ValueError(
            f"With a baseline of {frame.size}, no rank is below 1/{frame.size + 1}, so the chart "
            f"could never signal at alpha={alpha}. Raise alpha, or use a larger baseline."
        )
    order = np.arange(0)
    if kind != "r":
        order = np.arange(data.sizes[frame.rows[0]])[ascending(data[frame.rows[0]])]

    along = (*frame.grid, *frame.extra)
    blank = xr.DataArray(np.zeros([data.sizes[name] for name in along], bool), dims=along)
    blank = blank.assign_coords({n: data[n].variable for n in along if n in data.indexes})
    named = weights if isinstance(weights, str) else None
    cloud = _options.for_clouds(method, frame)
    scorer = _Scorer(method, cloud, blank, frame.grid, component, named)
    assert frame.reference is not None
    fields = [frame.data, frame.reference]
    fields += [] if weights is None or named else [grid_weights(frame, weights)]
    counts = sweep(
        scorer, fields, [Output("curve")] * 3, frame.axes, whole="curve", name="baseline_rank"
    )
    outputs = [Output("curve"), Output("curve"), Output("curve", dtype=bool)]
    follow = partial(_follow, kind, int(size), alpha, order)
    found = sweep(follow, counts, outputs, frame.axes, whole="problem", name="control_chart")

    statistic = {"r": "depth rank", "q": "mean depth rank", "s": "standardised sum of depth ranks"}
    described = {"statistic": statistic[kind], "limit": "control limit", "signal": "out of control"}
    variables = {
        name: frame.label(field, name, {"long_name": text})
        for (name, text), field in zip(described.items(), found, strict=True)
    }
    attrs = {"long_name": "control chart", "chart": chart, "alpha": alpha, "method": method}
    attrs |= {"size": size if kind == "q" else None, "weights": weights}
    result = _order.dataset(frame, variables, attrs)
    if kind == "q":
        result = result.isel({frame.rows[0]: np.sort(order[_ends(len(order), size)])})
    return result


@dataclass(frozen=True, eq=False)
class _Scorer:
    """Counts the baseline curves that are less deep than a new one, as deep, and comparable."""

    method: Method
    cloud: bool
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
            for rows in _by_gaps(new):
                # A point that lacks a coordinate leaves no baseline, and so gets no rank.
                masked = np.where(np.isnan(new[rows[0]]), np.nan, baseline)
                unseen = np.isnan(masked)
                masked = masked[~(unseen.any(axis=1) if self.cloud else unseen.all(axis=1))]
                if len(masked) >= 5:
                    counts[:, p, rows] = self._count(new[rows], masked, share)
        return list(counts)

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


def _remoteness(curves: np.ndarray, sample: np.ndarray) -> np.ndarray:
    """The mean square distance from the sample's pointwise median, in its MADs."""
    with np.errstate(invalid="ignore", over="ignore"):
        median, mad, _ = median_mad(np.array(sample.T, order="C"))
        squares = np.square((curves - median) / np.where(mad > 0, mad, 1))
        return np.nansum(squares, axis=1).clip(max=1e300) / curves.shape[1]


def _follow(
    kind: str,
    size: int,
    alpha: float,
    order: np.ndarray,
    less: np.ndarray,
    equal: np.ndarray,
    n: np.ndarray,
) -> list[np.ndarray]:
    from scipy.special import ndtri

    seen = n > 0
    if kind == "r":
        rank = np.where(seen, (less + equal + 1) / (n + 1), np.nan)
        return [rank, np.full(rank.shape, alpha), rank <= alpha * (1 + 1e-12)]
    # Sums need a mean of exactly one half, which mid-ranks have.
    excess = np.where(seen, (less + (equal + 1) / 2) / (n + 1) - 0.5, 0)
    parts = np.stack([excess, seen, ratio(seen, n + ~seen)])[..., order].cumsum(axis=-1)
    statistic, limit = np.full((2, *n.shape), np.nan)
    if kind == "s":
        total, k, inverse = parts
        statistic[:, order] = ratio(total, np.sqrt(k * (1 + inverse) / 12))
        statistic[~seen], limit[:] = np.nan, ndtri(alpha)
    else:
        ends = _ends(len(order), size)
        total, k, inverse = np.diff(parts[..., ends], prepend=0)
        reach = np.vectorize(_mean_of_uniforms, [float])(k.round().astype(int), alpha) - 0.5
        statistic[:, order[ends]] = 0.5 + ratio(total, k)
        limit[:, order[ends]] = 0.5 + reach * np.sqrt(1 + inverse)
    return [statistic, limit, statistic <= limit]


def _ends(count: int, size: int) -> np.ndarray:
    return np.minimum(np.arange(size, count + size, size), count) - 1


@cache
def _mean_of_uniforms(k: int, alpha: float) -> float:
    """Its quantile at ``alpha``."""
    from scipy import stats

    if k > 100:
        return stats.norm.ppf(alpha, 0.5, (12 * k) ** -0.5)
    return stats.irwinhall.ppf(alpha, k) / k if k else np.nan
