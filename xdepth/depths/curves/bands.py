"""Depths that ask whether one curve stays on one side of another all the time."""

from collections.abc import Callable, Hashable, Sequence
from functools import partial
from typing import Any

import numpy as np
import xarray as xr

from ..._engine import Field, Ranks
from ..._frame import Dims, Frame, Phi, Weights, maps_over_variables
from ..._kernels import bands
from ._domain import FOR_GAPS, Domain, afford

__all__ = ["band", "half_region"]


@maps_over_variables
def band(
    data: xr.DataArray,
    dim: Dims,
    *,
    order: int = 2,
    sample: Dims | None = None,
    reference: xr.DataArray | None = None,
    weights: Weights = None,
    phi: Phi = None,
    min_coverage: float | None = None,
    component: Hashable | None = None,
    component_weights: Any = None,
) -> xr.DataArray:
    """Band depth: the share of pairs of curves that enclose a curve all the time.

    A band is the closed pointwise envelope of its curves, so ties are inside, the two may swap
    sides, and a sample curve lies in the bands that it spans. The count is exact. Rough curves
    lie in few bands but their own, so that most get the same depth, 2/n; ``mbd`` has no such flaw.

    Gaps are refused, because a curve with fewer points has fewer chances to leave a band. Points
    that no curve has and curves that are never observed are not gaps, and ``min_coverage=1``
    keeps the points that all curves have. Weights matter only where they are 0.

    Parameters
    ----------
    {shared}
    order : {2, 3}, default 2
        With 3, add the share of triples. That takes a time of order n⁴, and is refused beyond
        about 1,800 curves of 365 points.

    Returns
    -------
    DataArray
        From 0 to ``order - 1``; high is typical.

    References
    ----------
    López-Pintado and Romo (2009), as in Schücker's Definition 3.22.

    Examples
    --------
    >>> da = xr.DataArray([[0, 0], [1, 4], [2, 2], [3, 1], [4, 3]], dims=("curve", "t"))
    >>> da.depth.band("t").values
    array([0.4, 0.4, 0.6, 0.5, 0.4])
    """
    if order not in (2, 3):
        raise ValueError(f"order must be 2 or 3, not {order!r}. mbd takes any order.")
    order = int(order)
    frame = Frame(data, dim, sample=sample, reference=reference, component=component, least=order)
    domain = Domain(frame, weights, phi, min_coverage)
    work = domain.pairs * max(frame.points, 32) * (frame.size**2 if order == 3 else 1)
    remedy = f"Use mbd(order={order}), or score the curves against a smaller reference=."
    afford(f"band(order={order})", work, 4e15 if order == 3 else 4e12, remedy)
    depth = _count(domain, "band", ("pairs", "triples")[: order - 1], 128 if order == 2 else 8)
    attrs = {"long_name": "band depth", "order": order}
    return domain.result(depth, "band", attrs, component_weights)


@maps_over_variables
def half_region(
    data: xr.DataArray,
    dim: Dims,
    *,
    sample: Dims | None = None,
    reference: xr.DataArray | None = None,
    weights: Weights = None,
    phi: Phi = None,
    min_coverage: float | None = None,
    component: Hashable | None = None,
    component_weights: Any = None,
) -> xr.DataArray:
    """Half-region depth: the smaller of the shares of curves wholly above and wholly below.

    Ties count on both sides, so a sample curve counts itself. Rough curves all cross, and then
    all get 1/n; ``modified_half_region`` has no such flaw.

    Gaps are refused, because a curve with fewer points has fewer chances to cross another. Points
    that no curve has and curves that are never observed are not gaps, and ``min_coverage=1``
    keeps the points that all curves have. Weights matter only where they are 0.

    Parameters
    ----------
    {shared}

    Returns
    -------
    DataArray
        From 0 to 1; high is typical.

    References
    ----------
    López-Pintado and Romo (2011), as in Schücker's Definition 3.17.

    Examples
    --------
    >>> da = xr.DataArray([[0, 0], [1, 4], [2, 2], [3, 1], [4, 3]], dims=("curve", "t"))
    >>> da.depth.half_region("t").values
    array([0.2, 0.2, 0.4, 0.4, 0.2])
    """
    frame = Frame(data, dim, sample=sample, reference=reference, component=component)
    domain = Domain(frame, weights, phi, min_coverage)
    remedy = "Use modified_half_region, or score the curves against a smaller reference=."
    afford("half_region", domain.pairs * frame.points, 4e13, remedy)
    depth = _count(domain, "half_region", ("half_region",), 256)
    attrs = {"long_name": "half-region depth"}
    return domain.result(depth, "half_region", attrs, component_weights)


def _count(domain: Domain, name: str, counters: Sequence[str], rows: int) -> Field:
    dtype = np.int16 if domain.frame.size < 1 << 14 else np.int32
    own, sample = domain.ranked(partial(_codes, dtype), dtype)
    return domain.against(partial(_bands, name, counters), [own], [sample], rows=rows)


def _codes(dtype: Any, ranks: Ranks, weights: np.ndarray) -> np.ndarray:
    out = np.empty(ranks.counts.shape, dtype)
    bands.encode(ranks.counts, ranks.m, out)
    return out


def _bands(
    name: str, counters: Sequence[str], curves: np.ndarray, sample: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    depth = np.full(len(curves), np.nan)
    points = np.flatnonzero(weights)
    if not points.size:
        return depth
    points = bands.scatter(sample.T, points)
    _, sample = _complete(name, sample.T[points])
    seen, curves = _complete(name, curves.T[points])
    if sample.shape[1] > len(counters):
        curves, shares = np.ascontiguousarray(curves.T), np.empty((len(counters), seen.sum()))
        for counter, out in zip(counters, shares, strict=True):
            count: Callable[..., None] = getattr(bands, counter)
            count(curves, sample, out)
        depth[seen] = shares.sum(axis=0)
    return depth


def _complete(name: str, codes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Which of the curves (point, curve) are observed, and those."""
    seen = codes.min(axis=0) != bands.UNOBSERVED
    if not seen.all():
        if (codes[:, ~seen] != bands.UNOBSERVED).any():
            raise ValueError(
                f"{name} needs complete curves, and some have NaN: it would rank short curves as "
                f"deep. {FOR_GAPS}"
            )
        codes = codes[:, seen]
    return seen, np.ascontiguousarray(codes)
