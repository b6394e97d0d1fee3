"""Depths that ask whether one curve stays on one side of another all the time."""

from collections.abc import Hashable
from functools import partial
from typing import Any

import numpy as np
import xarray as xr

from ..._engine import Ranks
from ..._frame import Dims, Frame, Phi, Weights
from ..._kernels.clean import clean, exact_dtype, gapless
from ..._scoring.record import DEPTHS, declare
from ._domain import Domain, for_gaps, pairs, same
from ._kernels import bands, half_regions

__all__ = ["band", "half_region"]

_SMALLER = "Use {}, or score the curves against a smaller reference=."


def _band_cost(frame: Frame, order: int) -> float:
    return pairs(frame) * max(frame.points, 32) * (3e-4 * frame.size**2 if order == 3 else 0.3)


@declare(
    cost=_band_cost,
    remedy=_SMALLER.format("mbd or mbd(order=3)"),
    gaps=False,
    highest=lambda order: order - 1,
)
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
    keeps the points that all curves have. Weights matter only where they are 0. Curves on
    different regular steps, such as hours and quarter-hours, are compared on the coarsest.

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
    frame = DEPTHS["band"].frame(locals(), least=order)
    domain = Domain(frame, complete=True)
    dtype = np.int16 if frame.size < 1 << 14 else np.int32
    own, theirs = domain.ranked(partial(_codes, dtype), dtype)
    depth = domain.against(partial(_band, order), [own], [theirs], rows=128 if order == 2 else 8)
    attrs = {"long_name": "band depth", "order": order}
    return domain.result(depth, "band", attrs)


@declare(
    cost=lambda frame: 0.006 * pairs(frame) * frame.points,
    remedy=_SMALLER.format("modified_half_region"),
    gaps=False,
)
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
    keeps the points that all curves have. Weights matter only where they are 0. Curves on
    different regular steps, such as hours and quarter-hours, are compared on the coarsest.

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
    frame = DEPTHS["half_region"].frame(locals())
    domain = Domain(frame, complete=True)
    own, theirs = domain.both(lambda values: values._replace(raw=True))
    depth = domain.against(_half_region, [own], [theirs], rows=half_regions.BLOCK)
    attrs = {"long_name": "half-region depth"}
    return domain.result(depth, "half_region", attrs)


def _codes(dtype: Any, ranks: Ranks, weights: np.ndarray) -> np.ndarray:
    out = np.empty(ranks.counts.shape, dtype)
    bands.encode(ranks.counts, ranks.m, out)
    return out


def _band(order: int, curves: np.ndarray, sample: np.ndarray, weights: np.ndarray) -> np.ndarray:
    depth = np.full(len(curves), np.nan)
    if not weights.any():
        return depth
    points = bands.telling(sample.T, np.flatnonzero(weights))
    curves, sample = curves.T[points], sample.T[points]
    seen, known = (_whole("band", codes.T == bands.UNOBSERVED) for codes in (curves, sample))
    curves = np.ascontiguousarray(curves.T[seen])
    sample = np.ascontiguousarray(sample if known.all() else sample[:, known])
    if sample.shape[1] >= order:
        shares = np.empty((order - 1, len(curves)))
        for count, out in zip((bands.pairs, bands.triples), shares, strict=False):
            count(curves, sample, out)
        depth[seen] = shares.sum(axis=0)
    return depth


def _half_region(curves: np.ndarray, sample: np.ndarray, weights: np.ndarray) -> np.ndarray:
    depth, dtype = np.full(len(curves), np.nan), exact_dtype(curves.dtype, sample.dtype)
    if not weights.any():
        return depth

    def complete(values: np.ndarray) -> tuple[np.ndarray | slice, np.ndarray]:
        values = values if weights.all() else values[:, weights > 0]
        if gapless(values):
            return slice(None), np.require(values, dtype, ["C", "A", "W"])
        values = clean(values, dtype)
        seen = _whole("half_region", np.isnan(values))
        return seen, values[seen]

    itself = same(curves, sample)
    seen, curves = complete(curves)
    depth[seen] = half_regions.half_region(curves, curves if itself else complete(sample)[1])
    return depth


def _whole(name: str, missing: np.ndarray) -> np.ndarray:
    """Which curves (curve, point) are observed. Those must be complete."""
    seen = np.asarray(~missing.any(axis=1))
    if not missing[~seen].all():
        raise ValueError(
            f"{name} needs complete curves, and some have NaN: it would rank short curves as "
            f"deep. {for_gaps()}."
        )
    return seen
