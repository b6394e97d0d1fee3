"""Fences for measures (problem, measure, curve), each of which is odd when it is large.

Every count here has soft edges, so that one curve more or less moves a fence only a little.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy.special import ndtri

from ..._kernels.robust import NORMAL, median_mad

#: The fewest curves that are given fences.
LEAST = 5
#: Beyond this many curves, the expected number of false alarms stays constant.
_LARGE = 200
#: In standard deviations: where the bulk ends, where the tail starts, and how much of it is read.
_BULK, _TAIL, _READ = 2.5, 1.25, 3.0
#: The mean excess of a normal value over ``_TAIL``, and how many values that is worth.
_EXCESS, _PRIOR = 0.479, 4
#: The places, in standard deviations, where a detached group is looked for.
#: Nearer than the second number, even normal values thin out slowly.
_PLACES, _SPARSE = np.geomspace(1.44, 4.75, 9), 2.1
#: Where an unbroken tail takes more than this share beyond a fence, that yields by this factor.
_CROWD, _YIELD = 0.03, 1.5


class Limits(NamedTuple):
    """What is known of each measure's fence beforehand. Distances are from the centre."""

    #: Its share of the false alarms.
    share: Any
    #: The fence is never nearer or farther than these.
    nearest: Any
    farthest: Any
    #: A heavy tail does not stretch it beyond this.
    ample: Any = np.inf
    #: What this share of a sample has is ordinary, coherent or not.
    common: Any = 0.22
    #: The evidence, in standard errors, that makes a group detached.
    proof: Any = 1.25
    #: It then has this many times as many values as lie just below it.
    heap: Any = 2.5


class Bulk(NamedTuple):
    """Where the ordinary values of each measure lie, with a last axis of length 1."""

    centre: np.ndarray
    scale: np.ndarray
    curves: np.ndarray


def bulk(x: np.ndarray, floor: np.ndarray | float) -> Bulk:
    """Three steps from the median and MAD to the moments of the values near them.

    The upper side counts most for the scale, since that is where the fence lies.
    """
    centre, mad, count = (part[..., None] for part in median_mad(x))
    scale = np.fmax(NORMAL * mad, floor)
    apart = np.fmin(x - centre, 1e30)
    for _ in range(3):
        kept = _soft(_BULK - abs(apart) / scale)
        total = _total(kept) + 1e-9
        shift = _total(kept * apart) / total
        centre, apart = centre + shift, apart - shift
        kept *= 0.3 + 0.7 * _soft(apart / scale)
        variance = _total(kept * apart * apart) / (_total(kept) + 1e-9)
        scale = np.fmax(1.02 * np.sqrt(variance * total / np.fmax(total - 1, 1)), floor)
    return Bulk(np.where(count >= LEAST, centre, np.nan), scale, count)


def reach(x: np.ndarray, usual: Bulk, limits: Limits, level: float, size: np.ndarray) -> np.ndarray:
    """How far above the centre the fence lies, for this false-alarm level and size of sample."""
    z = np.sort(np.fmax((x - usual.centre) / usual.scale, 0))[..., -(x.shape[-1] // 3 + 1) :]

    def exceeded_by(share: np.ndarray | float) -> np.ndarray:
        rank = np.maximum(share * usual.curves, 1).astype(int)
        return np.take_along_axis(z, -1 - rank.clip(max=z.shape[-1] - 1), -1)

    # The normal tail is stretched as far as the values just beyond the bulk are.
    excess, stretch = z - _TAIL, np.ones(1)
    for _ in range(2):
        read = _soft(2 * excess) * _soft(_READ * stretch - excess)
        stretch = ((_total(read * excess) / _EXCESS + _PRIOR) / (_total(read) + _PRIOR)).clip(1)
    normal = _student(-ndtri(level * limits.share * np.minimum(1, _LARGE / size)), usual.curves)
    far = np.minimum(_TAIL + (normal - _TAIL) * stretch, normal.clip(limits.ample / usual.scale))
    far = far.clip(limits.nearest / usual.scale, limits.farthest / usual.scale)
    before, at, after = (_total(_soft(2 * (z - far * k))) for k in (1 / _YIELD, 1, _YIELD))
    unbroken = ((before - at + 1) / (at - after + 1)).clip(0, 1)
    far = exceeded_by(_CROWD + level).clip(far, far * _YIELD**unbroken)

    # A tail thins out, so a place with clearly more values above it than just below is a fence too.
    places = _student(_PLACES, usual.curves)
    shoulder, beyond, remote = (
        _soft(3 * (z[..., None, :] - edge[..., None])).sum(axis=-1)
        for edge in (places - np.minimum(0.27 * places, 0.6), places, 1.7 * places)
    )
    heap = limits.heap * np.maximum(_SPARSE / _PLACES, 1) ** 2
    evidence = (beyond - remote - heap * (shoulder - beyond)) / np.sqrt(shoulder - remote + 2)
    doubt = (np.maximum(limits.proof, evidence.max(axis=-1, keepdims=True) - 1) - evidence).clip(
        0, 1
    )
    near = (places + (far - places) * doubt).min(axis=-1, keepdims=True)
    common = np.minimum(2 * exceeded_by(limits.common) - 1.5, limits.farthest / usual.scale)
    return np.maximum(usual.scale * np.maximum(np.minimum(far, near), common), limits.nearest)


def _student(normal: np.ndarray, count: np.ndarray) -> np.ndarray:
    """The quantile for a robust scale of so many values, by Wallace's (1959) formula."""
    df = np.maximum(count / 2, 4)
    return np.sqrt(df * np.expm1((normal * (8 * df + 3) / (8 * df + 1)) ** 2 / df))


def _soft(x: np.ndarray) -> np.ndarray:
    """Whether x is positive: from 0 at -1/2 to 1 at 1/2."""
    return (x + 0.5).clip(0, 1)


def _total(x: np.ndarray) -> np.ndarray:
    return np.einsum("...i->...", x)[..., None]
