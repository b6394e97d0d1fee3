"""A curve's nearest peers: how far they are, and what is usual among them."""

from typing import NamedTuple

import numpy as np

from ..._kernels.robust import median_mad
from .fences import Bulk

#: The share of a sample that a curve's distance is taken to.
_NEAR = 0.1
#: A group of this share of the sample, and of at least so many curves, is a regime.
_REGIME, _FEWEST = 0.13, 5
#: The most that one value adds to a point's variation, in squared typical departures.
_WILD = 25.0


def evenly(key: np.ndarray, most: int) -> np.ndarray:
    """Rows (problem, most) at even quantiles of their ``key``, then -1. NaN is never chosen.

    The same rows are chosen if the key changes sign.
    """
    order, count = np.argsort(key, kind="stable"), (~np.isnan(key)).sum(axis=1, keepdims=True)
    slots = np.arange(most)
    low = (2 * np.minimum(slots, most - 1 - slots) + 1) * count // (2 * most)
    at = np.where(count <= most, slots, np.where(2 * slots < most, low, count - 1 - low))
    return np.where(slots < count, np.take_along_axis(order, at, 1), -1)


def fingerprint(values: np.ndarray) -> np.ndarray:
    """A mean of each curve with uneven weights, so that rounded curves seldom tie."""
    weights = 1 + np.sin(np.arange(values.shape[2]) ** 2.0) / 2
    key = values @ weights / weights.sum()
    gappy = np.isnan(key)
    seen = ~np.isnan(values[gappy])
    with np.errstate(invalid="ignore"):
        key[gappy] = np.where(seen, values[gappy], 0) @ weights / (seen @ weights)
    return key


def rows_of(array: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Each problem's own rows of an array (problem, row, ...), and NaN for -1."""
    taken = array[np.arange(len(array))[:, None], rows]
    taken[rows < 0] = np.nan
    return taken


class Peers(NamedTuple):
    """The curves of each problem that distances are taken to."""

    rows: np.ndarray
    #: The weights (problem, 1, point), which add up to 1.
    weights: np.ndarray
    #: The values with 0 in their gaps: squared, and times -2 weights.
    squared: np.ndarray
    weighted: np.ndarray
    #: The gaps, and the points that have any.
    gaps: np.ndarray
    gappy: np.ndarray
    #: Each point's share of the peers' variation. A curve may be seen only where there is little.
    variation: np.ndarray

    @classmethod
    def of(cls, values: np.ndarray, rows: np.ndarray, weights: np.ndarray) -> "Peers":
        values = rows_of(values, rows)
        gaps = np.isnan(values)
        values[gaps] = 0
        weights, squared = weights[:, None] / weights.sum(axis=1)[:, None, None], values * values
        sizes = np.minimum(squared, _WILD).sum(axis=1, keepdims=True)
        sizes /= np.maximum(len(rows.T) - gaps.sum(axis=1, keepdims=True, dtype=np.int16), 1)
        sizes = 0.25 + sizes / (sizes @ weights.mT + 1e-300)
        values *= -2 * weights
        variation = weights * sizes / (sizes @ weights.mT)
        return cls(rows, weights, squared, values, gaps, gaps.any(axis=(0, 1)), variation)

    def squares(self, values: np.ndarray, own: np.ndarray) -> np.ndarray:
        """Mean squared differences (problem, curve, peer) on the points that both have.

        They are infinite for a curve's ``own`` row, and for peers that lack half of the curve.
        """
        missing = np.isnan(values)
        gappy = missing.any(axis=(0, 1)) | self.gappy
        at, whole = np.flatnonzero(gappy), self.weights * ~gappy
        if at.size:
            values = np.where(missing, 0, values)
        found = values @ self.weighted.mT
        found += np.square(values) @ whole.mT
        found += whole @ self.squared.mT
        if at.size:  # Only these points need a sum of their own for each pair.
            ours, weights = 1.0 - missing.take(at, 2), self.weights.take(at, 2)
            theirs = weights * ~self.gaps.take(at, 2)
            found += np.square(values.take(at, 2)) @ theirs.mT
            found += (ours * weights) @ self.squared.take(at, 2).mT
            base = whole.sum(axis=2, keepdims=True)
            have, shared = base + ours @ weights.mT, base + ours @ theirs.mT
            found *= have / (1 - (1 - ours) @ self.variation.take(at, 2).mT)
            found = np.where(shared > 0.4999 * have, found / shared, np.inf)
        p, i = np.nonzero(own >= 0)
        places = np.full((len(own), max(own.max(), self.rows.max()) + 2), -1)
        np.put_along_axis(places, self.rows, np.arange(self.rows.shape[1]), 1)
        j = places[p, own[p, i]]
        found[p[j >= 0], i[j >= 0], j[j >= 0]] = np.inf
        return found


def _ranked(squares: np.ndarray, share: float, least: int) -> tuple[np.ndarray, np.ndarray]:
    """The sorted distances, and how many of the finite ones make up this share."""
    count = (squares < np.inf).sum(axis=-1, keepdims=True)
    k = np.minimum(np.maximum(np.rint(share * count).astype(int), least), count // 2 + 1)
    return np.sort(squares), k


def _radius(squares: np.ndarray, share: float, least: int) -> np.ndarray:
    ordered, k = _ranked(squares, share, least)
    return np.take_along_axis(ordered, k - 1, -1).clip(0)


def _nearest(squares: np.ndarray, share: float, least: int) -> np.ndarray:
    """Which peers are within the radius. Ties are, whatever the rounding."""
    return squares < _radius(squares, share, least) * (1 + 1e-9) + 1e-12


def isolation(among: np.ndarray) -> np.ndarray:
    """How much farther than usual each peer must reach for a regime (problem, 1, peer).

    This is added to distances to it, so that curves with one fault do not vouch for each other.
    """
    radius = _radius(among, _REGIME, _FEWEST - 1).mT
    usual = median_mad(np.where(radius < np.inf, radius, np.nan))[0]
    return np.fmax(radius - usual[..., None], 0)


def distance(squares: np.ndarray) -> np.ndarray:
    """The root mean square distance to the nearest peers."""
    ordered, k = _ranked(squares, _NEAR, 2)
    sums = np.sqrt(ordered[..., : k.max()].clip(0)).cumsum(axis=-1)
    found = (np.take_along_axis(sums, k - 1, -1) / k)[..., 0]
    return np.where(found < np.inf, found, np.nan)


def surroundings(among: np.ndarray) -> np.ndarray:
    """Which peers are around each one, itself included: twice as many as make a regime."""
    return _nearest(among, 2 * _REGIME, 2 * _FEWEST - 2) | np.eye(among.shape[1], dtype=bool)


def allowances(around: np.ndarray, x: np.ndarray, usual: Bulk) -> np.ndarray:
    """How far each peer's regime lies above the bulk, in measures (problem, measure, peer).

    That is the median of its surroundings. It counts from 1.5 standard deviations, fully from 2.
    """
    apart, count = x - usual.centre, around.sum(axis=2)
    high = (apart > 1.5 * usual.scale).astype(np.float32) @ around.mT.astype(np.float32)
    p, m, j = np.nonzero(2 * high > np.maximum(count, 2 * _FEWEST - 1)[:, None])
    ordered = np.sort(np.where(around[p, j], np.fmax(apart[p, m], 0), np.inf))
    median, found = ordered[np.arange(len(p)), (count[p, j] - 1) // 2], np.zeros(x.shape)
    found[p, m, j] = np.minimum(4 * (median - 1.5 * usual.scale[p, m, 0]), median)
    return found


def allowed(squares: np.ndarray, allowance: np.ndarray) -> np.ndarray | float:
    """The mean allowance (problem, measure, curve) of each curve's nearest peers."""
    if not allowance.any():
        return 0.0
    near = _nearest(squares, _NEAR, 2)
    return allowance @ near.mT.astype(float) / np.maximum(near.sum(axis=2), 1)[:, None]
