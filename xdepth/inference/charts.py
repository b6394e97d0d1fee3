"""Liu's control charts: new curves or points, ranked by depth against a baseline."""

from collections.abc import Hashable
from functools import cache, partial
from numbers import Integral
from typing import Literal

import numpy as np
import xarray as xr

from .._engine import Field, Output, elementwise, sweep
from .._frame import Dims, Frame, Weights, needs_one_variable
from .._frame.order import ascending
from .._frame.weighting import ratio
from .._reference import serial, standing
from .._scoring.method import Method
from . import _options

__all__ = ["control_chart"]


@needs_one_variable
def control_chart(
    data: xr.DataArray,
    dim: Dims,
    *,
    reference: xr.DataArray,
    chart: Literal["r", "Q", "S"] = "r",
    size: int = 5,
    level: float = 0.05,
    method: Method = "mbd",
    sample: Dims | None = None,
    weights: Weights = None,
    component: Hashable | None = None,
) -> xr.Dataset:
    """Watch a sequence of curves or points for a shift or a wider spread than a baseline's.

    Each has the rank ``r = (1 + c) / (1 + n)``, where c of the n baseline curves are no deeper.
    In control r is uniform, and low values are a sign of change:

    - the r chart signals where ``r <= level``, which takes a baseline of ``1/level - 1``;
    - the Q chart follows the mean of r in consecutive subgroups of ``size``;
    - the S chart follows the sum of ``r - 1/2`` over the first k, divided by its standard
      deviation, ``sqrt(k (1 + k/n) / 12)`` for independent curves. It is the quickest to find a
      small, lasting change.

    If the baseline is labelled by dates or years, the Q and S charts allow for the serial
    correlation of its ranks.

    The ranks are those of ``depth_rank``: the baseline's curves are held out, here and in the
    data, and curves are compared at the coarser resolution, on the points that both have. Equal
    depths, such as the zeros outside a hull, are ordered by distance from the median. Gaps are
    quick for the means of pointwise ranks, such as "mbd". Other depths take a pass over the
    baseline for each pattern of gaps.

    Parameters
    ----------
    data : DataArray
        The new curves, along one dimension, taken in the order of its labels.
    {shared}
    reference : DataArray
        The baseline: curves from the process in control.
    chart : {"r", "Q", "S"}, default "r"
        Which statistic to follow.
    size : int, default 5
        The curves in a subgroup of the Q chart. The last subgroup may be smaller.
    level : float, default 0.05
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
    level = _options.check_level(level)
    if not isinstance(size, Integral) or size < 1:
        raise ValueError(f"size is the number of curves in a subgroup, not {size!r}.")
    if reference is None:
        raise TypeError("control_chart needs reference=, the baseline to compare with.")
    frame = Frame.of(locals(), joint=True, least=5)
    if kind != "r" and len(frame.rows) != 1:
        raise ValueError(
            f"The {chart} chart follows curves along one dimension, not along {frame.rows}. Stack "
            "them, or keep independent problems apart with sample=."
        )
    if kind == "r" and level * (frame.size + 1) < 1 - 1e-9:
        raise ValueError(
            f"With a baseline of {frame.size}, no rank is below 1/{frame.size + 1}, so the chart "
            f"could never signal at level={level}. Raise level, or use a larger baseline."
        )
    order = np.arange(0)
    if kind != "r":
        order = np.arange(data.sizes[frame.rows[0]])[ascending(data[frame.rows[0]])]

    counts = standing.standing(frame, method, least=5)
    dated = None if kind == "r" else serial.time_order(frame.baseline, frame.sample)
    if dated is not None:
        learn = partial(_persistence, frame, method, dated)
        counts += frame.keep(learn, "persistence", method, *frame.options)
    outputs = [Output("curve"), Output("curve"), Output("curve", dtype=bool)]
    follow = partial(_follow, kind, int(size), level, order, dated)
    found = sweep(follow, counts, outputs, frame.axes, whole="problem", name="control_chart")

    statistic = {"r": "depth rank", "q": "mean depth rank", "s": "standardised sum of depth ranks"}
    described = {"statistic": statistic[kind], "limit": "control limit", "signal": "out of control"}
    variables = {
        name: frame.variable(field, {"long_name": text})
        for (name, text), field in zip(described.items(), found, strict=True)
    }
    attrs = {"long_name": "control chart", "chart": chart, "level": level, "method": method}
    attrs |= {"size": size if kind == "q" else None, "weights": weights}
    result = frame.dataset(variables, attrs)
    if kind == "q":
        result = result.isel({frame.rows[0]: np.sort(order[_ends(len(order), size)])})
    return result


def _persistence(frame: Frame, method: Method, dated: np.ndarray) -> list[Field]:
    """The baseline's own ranks, and the chance that they are independent."""
    prior, fields, kinds = partial(serial.prior, dated), [frame.sample_field], [Output("problem")]
    white = sweep(prior, fields, kinds, frame.axes, whole="problem", name="persistence")
    return [_own_ranks(frame, method), *white]


def _own_ranks(frame: Frame, method: Method) -> Field:
    """The baseline's ranks among itself, along an extra axis of each problem."""
    baseline, roles = frame.baseline, {"sample": frame.sample, "component": frame.component}
    own = Frame(baseline, frame.grid, reference=baseline, joint=True, **roles)  # type: ignore[arg-type]
    counts = standing.standing(own.using(frame.options._asdict()), method, least=5, rivals=200)
    ranks = counts[0].holding(elementwise(standing.share, *(each.array for each in counts)))
    series = own.label(ranks, "rank", {}).drop_vars(frame.sample, errors="ignore")
    series = series.squeeze([name for name in frame.sample if series.sizes[name] == 1])
    (along,) = set(series.dims) & set(frame.sample)
    return frame.field(series.rename({along: "_member"}), "problem", "baseline", "_member")


def _follow(
    kind: str,
    size: int,
    level: float,
    order: np.ndarray,
    dated: np.ndarray | None,
    less: np.ndarray,
    equal: np.ndarray,
    n: np.ndarray,
    *baseline: np.ndarray,
) -> list[np.ndarray]:
    from scipy.special import ndtri

    seen = n > 0
    if kind == "r":
        rank = standing.share(less, equal, n)
        return [rank, np.full(rank.shape, level), rank <= level * (1 + 1e-12)]
    # Sums need a mean of exactly one half, which mid-ranks have.
    excess = np.where(seen, (less + (equal + 1) / 2) / (n + 1) - 0.5, 0)
    parts = np.stack([excess, seen, ratio(seen, n + ~seen)])[..., order].cumsum(axis=-1)
    statistic, limit = np.full((2, *n.shape), np.nan)

    def variance(k: np.ndarray, inverse: np.ndarray) -> np.ndarray:
        """Of a sum of k ranks, over k/12: their own share, and that of the baseline's errors."""
        if not baseline:
            return 1 + inverse
        own, white = baseline
        factors = serial.inflation(own[:, dated], max(len(order), own.shape[1]), white)
        ours = np.take_along_axis(factors, k.round().astype(int), axis=1)
        return ours + inverse * factors[:, own.shape[1], None]

    if kind == "s":
        total, k, inverse = parts
        statistic[:, order] = ratio(total, np.sqrt(k * variance(k, inverse) / 12))
        statistic[~seen], limit[:] = np.nan, ndtri(level)
    else:
        ends = _ends(len(order), size)
        total, k, inverse = np.diff(parts[..., ends], prepend=0)
        reach = np.vectorize(_mean_of_uniforms, [float])(k.round().astype(int), level) - 0.5
        statistic[:, order[ends]] = 0.5 + ratio(total, k)
        limit[:, order[ends]] = 0.5 + reach * np.sqrt(variance(k, inverse))
    return [statistic, limit, statistic <= limit]


def _ends(count: int, size: int) -> np.ndarray:
    return np.minimum(np.arange(size, count + size, size), count) - 1


@cache
def _mean_of_uniforms(k: int, level: float) -> float:
    """Its quantile at ``level``."""
    from scipy import stats

    if k > 100:
        return stats.norm.ppf(level, 0.5, (12 * k) ** -0.5)
    return stats.irwinhall.ppf(level, k) / k if k else np.nan
