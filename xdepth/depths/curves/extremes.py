"""Depths that judge a curve by its most extreme points."""

from collections.abc import Callable, Hashable
from functools import partial
from typing import Any, Literal

import numpy as np
import xarray as xr

from ..._engine import Field, Output, Ranks, each_problem, is_lazy, sweep_ranks
from ..._frame import Dims, Frame, Phi, Weights
from ..._frame.cost import refusal
from ..._scoring.cloud import CloudDepth
from ..._scoring.method import cloud_marginal, highest_of_marginal
from ..._scoring.record import DEPTHS, declare
from ._domain import Domain, pairs, same
from ._kernels import extreme_pairs, extreme_ranks

__all__ = ["extremal", "extreme_rank_length", "infimal"]

_SIDES = {"both": extreme_ranks.NEARER, "low": extreme_ranks.LOW, "high": extreme_ranks.HIGH}


@declare(joint=True)
def extremal(
    data: xr.DataArray,
    dim: Dims,
    *,
    marginal: str | Callable[..., Any] | None = None,
    sample: Dims | None = None,
    reference: xr.DataArray | None = None,
    weights: Weights = None,
    phi: Phi = None,
    min_coverage: float | None = None,
    component: Hashable | None = None,
    component_weights: Any = None,
) -> xr.DataArray:
    """Extremal depth: the share of the sample that is at least as extreme as a curve.

    Where b and a of the m values lie strictly below and above a curve, its level is
    ``m - |a - b|``. Of two curves, the more extreme one reaches the lower level; if both reach the
    same, it spends more weight there; and so on upwards. One record outweighs any number of
    lesser departures.

    With gaps, two curves are compared on the points that both have, and each sample curve counts
    by the weight of those points. Levels are counts, so that a record is a record whatever m is;
    ``phi`` gives it less weight where few curves are observed.

    Parameters
    ----------
    {shared}
    marginal : str or callable, optional
        With ``component``, the point-cloud depth that gives the levels; by default the halfspace
        depth times m. A point needs all its components.

    Returns
    -------
    DataArray
        From 0 to 1; high is typical. Without ties and gaps, a rank divided by n.

    References
    ----------
    Narisetty and Nair (2016), as in Schücker's Definition 3.29.

    Examples
    --------
    >>> da = xr.DataArray([[0, 0, 0], [1, 1, 9], [2, 2, 2], [3, 3, 3]], dims=("curve", "t"))
    >>> da.depth.extremal("t").values
    array([0.25, 0.75, 1.  , 0.5 ])
    """
    frame = DEPTHS["extremal"].frame(locals())
    domain, cloud = Domain(frame), _cloud(frame, marginal)
    if cloud is None:
        levels = domain.ranked(partial(_levels, extreme_ranks.NEARER), np.float32)
    else:
        levels = _joint(domain, cloud, counted=cloud.name == "halfspace")
    depth = _standing(domain, "extremal", levels, 1.0)
    attrs = {"long_name": "extremal depth", "marginal": cloud and cloud.name}
    return domain.result(depth, "extremal", attrs)


@declare()
def extreme_rank_length(
    data: xr.DataArray,
    dim: Dims,
    *,
    side: Literal["both", "low", "high"] = "both",
    sample: Dims | None = None,
    reference: xr.DataArray | None = None,
    weights: Weights = None,
    phi: Phi = None,
    min_coverage: float | None = None,
    component: Hashable | None = None,
    component_weights: Any = None,
) -> xr.DataArray:
    """Extreme rank length depth: a curve's rank when curves are ordered by their extreme ranks.

    Each curve's pointwise mid-ranks, counted from the nearer end, are sorted and compared as words
    in a dictionary. If s sample curves are more extreme and e equally so, the depth is
    ``(s + (e + 1) / 2) / n``, and at most 1. On both sides, the order is that of ``extremal``.

    With gaps, two curves are compared on the points that both have, and each sample curve counts
    by the weight of those points.

    Parameters
    ----------
    {shared}
    side : {"both", "low", "high"}, default "both"
        Which values are extreme. "high" finds price spikes or heat waves, and ignores dips.

    Returns
    -------
    DataArray
        From 0 to 1; high is typical.

    References
    ----------
    Myllymäki, Mrkvička, Grabarnik, Seijo and Hahn (2017).

    Examples
    --------
    >>> da = xr.DataArray([[0, 0, 0], [1, 1, 9], [2, 2, 2], [3, 3, 3]], dims=("curve", "t"))
    >>> da.depth.extreme_rank_length("t", side="high").values
    array([1.  , 0.5 , 0.75, 0.25])
    """
    if side not in _SIDES:
        raise ValueError(f"side must be 'both', 'low' or 'high', not {side!r}.")
    frame = DEPTHS["extreme_rank_length"].frame(locals())
    domain = Domain(frame)
    levels = domain.ranked(partial(_levels, _SIDES[side]), np.float32)
    depth = _standing(domain, "extreme_rank_length", levels, 0.5)
    attrs = {"long_name": "extreme rank length depth", "side": side}
    return domain.result(depth, "extreme_rank_length", attrs)


@declare(joint=True, highest=highest_of_marginal)
def infimal(
    data: xr.DataArray,
    dim: Dims,
    *,
    marginal: str | Callable[..., Any] | None = None,
    sample: Dims | None = None,
    reference: xr.DataArray | None = None,
    weights: Weights = None,
    phi: Phi = None,
    min_coverage: float | None = None,
    component: Hashable | None = None,
    component_weights: Any = None,
) -> xr.DataArray:
    """Infimal depth: the least of a curve's pointwise halfspace depths, ``(min(a, b) + e) / m``.

    Every curve that sets a record anywhere gets 1/n; ``extremal`` breaks those ties. Weights matter
    only where they are 0.

    A minimum over fewer points is larger. So with gaps, the curve and each sample curve take their
    minima over the points that both have. The depth is the ratio of the two sums, times the mean
    minimum of the sample curves, and at most 1.

    Parameters
    ----------
    {shared}
    marginal : str or callable, optional
        With ``component``, the point-cloud depth taken at each grid point; by default the halfspace
        depth. A point needs all its components.

    Returns
    -------
    DataArray
        From 0 to 1; high is typical.

    References
    ----------
    Mosler (2013).

    Examples
    --------
    >>> da = xr.DataArray([[0, 0, 0], [1, 1, 9], [2, 2, 2], [3, 3, 3]], dims=("curve", "t"))
    >>> da.depth.infimal("t").values
    array([0.25, 0.25, 0.5 , 0.25])
    """
    frame = DEPTHS["infimal"].frame(locals())
    domain, cloud = Domain(frame), _cloud(frame, marginal)
    joint = None if cloud is None else _joint(domain, cloud, counted=False)

    def plain() -> Field:
        least = [Output("curve", combine=np.fmin)]
        if joint is not None:
            return domain.sweep(_lowest, [joint[0]], least)[0]
        return sweep_ranks(
            _least,
            frame.data,
            frame.ranked_against,
            [domain.weights],
            least,
            frame.axes,
            name="infimal",
        )[0]

    def pairwise(needed: Field) -> Field:
        own, theirs = _keys(domain, joint or domain.ranked(_shares, np.float32), None)
        return domain.against(_infimum, [own, needed], [theirs], rows=256)

    depth = domain.by_gaps(plain, pairwise, _in_pairs("infimal", frame))
    attrs = {"long_name": "infimal depth", "marginal": cloud and cloud.name}
    return domain.result(depth, "infimal", attrs)


def _in_pairs(name: str, frame: Frame) -> str:
    """The refusal of gaps, if there are too many curves to compare pair by pair."""
    remedy = "Pass min_coverage=1 or a smaller reference=, or use mbd."
    time = 0.06 * pairs(frame) * frame.points
    return refusal(f"{name} of curves with gaps, pair by pair,", frame, time, remedy)


def _cloud(frame: Frame, marginal: Any) -> CloudDepth | None:
    if frame.component is None:
        if marginal not in (None, "halfspace"):
            raise ValueError("marginal= is the depth of a joint curve's points: pass component=.")
        return None
    cloud = cloud_marginal(marginal or "halfspace", frame)
    cloud.afford(frame)
    return cloud


def _joint(domain: Domain, cloud: CloudDepth, counted: bool) -> tuple[Field, Field]:
    """The pointwise depths of the data and of the sample; ``counted`` multiplies them by m."""
    frame = domain.frame
    size = frame.source.sizes[frame.component]
    points = max(min(int(1e7 / cloud.time(frame.size, size)), 1 << 16), frame.size)

    def step(values: Field) -> Field:
        among = [frame.reference] if frame.reference and values is frame.data else []
        depths, fields = partial(_pointwise, cloud, counted), [values, domain.weights, *among]
        return domain.sweep(depths, fields, [Output("value")], "sample", points * size)[0]

    return domain.both(step)


def _pointwise(
    cloud: CloudDepth, counted: bool, values: np.ndarray, weights: np.ndarray, *among: np.ndarray
) -> np.ndarray:
    out, used = np.full(values.shape[:3], np.nan), weights > 0
    clouds = [tile[used] for tile in (values, *among)]
    if used.any():
        depths = cloud(*clouds)
        m = (clouds[-1] == clouds[-1]).all(axis=2).sum(axis=1, keepdims=True)
        out[used] = np.rint(depths * m) if counted else depths
    return out


def _levels(how: int, ranks: Ranks, weights: np.ndarray) -> np.ndarray:
    out = np.empty(ranks.counts.shape, np.float32)
    extreme_ranks.levels(ranks.counts, ranks.m, weights, how, out)
    return out


def _shares(ranks: Ranks, weights: np.ndarray) -> np.ndarray:
    return _levels(extreme_ranks.HALF, ranks, weights) / np.maximum(ranks.m, 1)[..., None]


def _least(ranks: Ranks, weights: np.ndarray) -> np.ndarray:
    return _lowest(_shares(ranks, weights))


def _lowest(depths: np.ndarray) -> np.ndarray:
    return np.fmin.reduce(depths, axis=1)


def _keys(domain: Domain, levels: tuple[Field, Field], most: int | None) -> tuple[Field, Field]:
    dtype = extreme_ranks.key_dtype(most, domain.frame.points)

    def step(field: Field) -> Field:
        fields, output = [field._replace(raw=True)], [Output("value", dtype=dtype)]
        (keys,) = domain.sweep(partial(extreme_ranks.keys, dtype), fields, output, "curve", 3 << 16)
        return keys._replace(raw=True)

    own = step(levels[0])
    return own, own if levels[1] is levels[0] else step(levels[1])


def _standing(domain: Domain, name: str, levels: tuple[Field, Field], tie: float) -> Field:
    own, theirs = _keys(domain, levels, None if domain.frame.extra else 2 * domain.frame.size)
    output = [Output("problem", (domain.frame.size,), np.int64)]
    arrange = partial(each_problem, extreme_ranks.arrange)
    (order,) = domain.sweep(arrange, [theirs, domain.weights], output, "problem")
    share = partial(_share, tie, _in_pairs(name, domain.frame))
    order = order._replace(raw=True)
    if own is theirs and not is_lazy(order.array) and (order.array[..., 0] >= 0).all():
        # The order says nearly all, which leaves no work to share out.
        fields = [own, own, domain.weights, order]
        return domain.sweep(partial(each_problem, share), fields, [Output("curve")], "problem")[0]
    return domain.against(share, [own], [theirs], [order], rows=1024)


def _share(
    tie: float,
    refused: str,
    curves: np.ndarray,
    sample: np.ndarray,
    weights: np.ndarray,
    order: np.ndarray,
) -> np.ndarray:
    quick = extreme_ranks.sortable(curves, weights, order)
    rest = extreme_ranks.observed(curves) & ~quick
    if refused and rest.any():
        raise ValueError(refused)
    if order[0] >= 0 and same(curves, sample):
        shares = extreme_ranks.own_standing(sample, weights, order)
    else:
        shares = np.full((2, len(curves)), np.nan)
        if quick.any():
            shares[:, quick] = extreme_ranks.standing(curves[quick], sample, weights, order)
        if rest.any():
            shares[:, rest] = extreme_pairs.standing(curves[rest], sample, weights)
    more, equal = shares
    n = max(int(extreme_ranks.observed(sample).sum()), 1)
    return np.minimum(more + tie * equal + (1 - tie) / n, 1)


def _infimum(
    curves: np.ndarray, needed: np.ndarray, sample: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    out = np.full(len(curves), np.nan)
    if needed.any():
        out[needed] = extreme_pairs.infimum(curves[needed], sample)
    return out
