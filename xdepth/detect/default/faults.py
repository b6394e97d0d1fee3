"""Checks for the faults that neighbours give away, on one member's curves (curve, point).

The general detector has to learn from one member's few curves what is odd. These checks know what
they look for, so they can use nearer fences.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri, stdtrit

from ..._model import point_sizes
from ._kernels import evidence, stretches
from .kinds import within

#: Shifts are sought in windows of these many blocks.
_BLOCKS, _WIDTHS = 32, (4, 8, 16, 32)
#: A fault has this many times the evidence that a quarter of the member's curves reach.
_UNUSUAL = 2.5
#: A shift is at least this many standard deviations of single values.
_SMALLEST = 0.7
#: Values are amounts, such as rain, if this share of them is at their least. The root of a total
#: is then off by at least that share.
_DRY, _CATCH = 0.1, 0.15
#: Local weather, such as a winter of fog, has longer tails than Student's law by this factor.
_HEAVY = 1.15
#: The mean size of ordinary residuals is 0.8 standard deviations, and seldom more than this.
_ORDINARY = 1.4
#: A spike is this many times the peak that a quarter of the member's curves reach.
_TALL = 1.5


class Finding(NamedTuple):
    """Per curve, the evidence for one kind of fault as a multiple of its fence, and its stretch."""

    kind: str
    ratio: np.ndarray
    first: np.ndarray
    last: np.ndarray


class Member:
    """One member's curves. The first ``known``, none of them empty, set the fences."""

    def __init__(
        self, values: np.ndarray, expected: np.ndarray, scales: np.ndarray, known: int, level: float
    ) -> None:
        self.values, self.expected, self.known, self.level = values, expected, known, level
        self.residuals = values - expected
        # About a standard deviation.
        self.scales = scales * (1.2 * point_sizes((self.residuals / scales)[None, :known])[0])
        self.z = self.residuals / self.scales

    def findings(self, explained: bool) -> Iterator[Finding]:
        """The most specific come first. Unless ``explained``, a shift may be the weather."""
        values, z, known = self.values, self.z, self.known
        steps, chance = np.diff(values, prepend=np.nan), np.log(z.shape[1] / (0.05 * self.level))
        yield _lasting("stuck", _repeats(values, steps, known), known, chance, 1)
        if (copies := _copies(values, steps, z, self.level)) is not None:
            yield _lasting("copied", copies, known, 4.5, 0)
        both = np.empty((2, *z.shape))
        evidence.mistimed(z, self.expected, self.scales, both)
        for gains in both:
            yield _lasting("mistimed", gains, known, 2 * chance, 0)
        if explained:
            floor = np.nanmin(values[:known])
            if np.count_nonzero(values[:known] == floor) > _DRY * np.isfinite(z[:known]).sum():
                yield _catches((values - floor).clip(0), self.expected - floor, known, self.level)
            yield _shifts(z, known, self.level)
            yield _spikes(values - self.expected[:known].mean(0), z, known, chance)

    def stretch(self, found: Finding, curve: int) -> tuple[np.ndarray, bool]:
        """A curve's observed points in a finding, and whether the others are of ordinary size."""
        z = self.z[curve]
        inside = within(found.first[curve], found.last[curve], len(z))
        return inside & (z == z), bool(np.nansum(abs(z[~inside]) - _ORDINARY) <= 0)


def _lasting(kind: str, gains: np.ndarray, known: int, chance: float, lead: int) -> Finding:
    """From each value's log likelihood ratio. The stretch starts ``lead`` points earlier."""
    found = np.empty((3, len(gains)))
    evidence.strongest(gains, found)
    total, first, last = found
    return Finding(kind, total / max(chance, _UNUSUAL * _usual(total[:known])), first - lead, last)


def _usual(amounts: np.ndarray, share: float = 0.75) -> float:
    """What this share of the amounts stay within."""
    return np.sort(amounts)[math.ceil(share * len(amounts)) - 1] if len(amounts) else np.nan


def _repeats(values: np.ndarray, steps: np.ndarray, known: int) -> np.ndarray:
    """How surprising it is that a value repeats. Bounds do not count, as no rain or no sun."""
    free = (values > np.nanmin(values[:known])) & (values < np.nanmax(values[:known]))
    repeats = (steps == 0) & free
    rate = (repeats[:known].sum() + 1) / ((free & (steps == steps))[:known].sum() + 2)
    gains = np.where(repeats, min(-np.log(rate), evidence.MOST), -np.inf)
    gains[steps != steps] = np.nan
    return gains


def _copies(
    values: np.ndarray, steps: np.ndarray, z: np.ndarray, level: float
) -> np.ndarray | None:
    """1 where values recur too exactly for chance, and fit worse than at their other place."""
    at = np.flatnonzero((values == values) & (steps != 0))
    changes, curve = values.ravel()[at], at // values.shape[1]
    returns = ((changes[2:] == changes[:-2]) & (curve[2:] == curve[:-2])).sum()
    surprise = min(np.log((len(at) + 2) / (returns + 1)), 4)
    length = int(np.ceil(1.3 * np.log(max(len(at), 1) ** 2 / level) / surprise))
    if length > min(values.shape[1], len(at)):
        return None
    bits, count = changes.view(np.uint64), len(at) - length + 1
    bits, keys = bits ^ bits >> np.uint64(32), np.zeros(count, np.uint64)
    for k in range(length):
        keys *= 0x9E3779B97F4A7C15
        keys += bits[k : k + count]
    starts = np.flatnonzero(curve[:count] == curve[length - 1 :])
    if np.diff(np.sort(keys[starts])).all():
        return None

    starts = starts[np.argsort(keys[starts], kind="stable")]
    same = np.flatnonzero(np.diff(keys[starts]) == 0)
    pairs = np.stack([starts[same], starts[same + 1]])
    pairs = pairs[:, np.argsort(pairs[0])]
    # Pairs of windows that follow each other make one pair of stretches.
    begins = np.flatnonzero((np.diff(pairs, prepend=-2) != 1).any(0))
    first, stop = pairs[:, begins], pairs[:, np.append(begins[1:], len(same)) - 1] + length
    squares = np.append(0, np.fmin(np.nan_to_num(z.ravel()[at]) ** 2, 25).cumsum())
    misfit = (squares[stop] - squares[first]) / (stop - first)
    worse = misfit > 1.1 * np.maximum(misfit[::-1], 1)
    edges = np.zeros(values.size + 1)
    np.add.at(edges, at[first[worse]], 1)
    np.add.at(edges, at[stop[worse] - 1] + 1, -1)
    copied = edges[:-1].cumsum().reshape(values.shape) > 0
    return np.where(values == values, np.where(copied, 1.0, -1.0), np.nan)


def _spikes(anomalies: np.ndarray, z: np.ndarray, known: int, chance: float) -> Finding:
    """Values far from the neighbours and, the same way, from the member's usual curve.

    Local weather, such as an inversion, is seldom both.
    """
    both = np.sqrt(np.fmax(z * anomalies / (1.2 * point_sizes(anomalies[None, :known])[0]), 0))
    peaks = both.max(1)
    low, high = -_usual(-peaks[:known]), _usual(peaks[:known])
    # Where peaks vary widely, as with rain, their tail is long.
    fence = max(np.sqrt(2 * chance) - 0.5, high * np.fmax(_TALL, (high / max(low, 1)) ** 1.85))
    found = np.empty((3, len(z)))
    evidence.strongest(both - 0.5 * fence, found)
    return Finding("spike", (peaks / fence) ** 2, found[1], found[2])


def _shifts(z: np.ndarray, known: int, level: float) -> Finding:
    """Windows whose mean is far out."""
    z = z.clip(-evidence.MOST, evidence.MOST)
    ratios = []
    for windows in _windows(z):
        root = np.sqrt(windows.seen)
        ratios.append(windows.fenced(abs(windows.total) / root, _SMALLEST * root, known, level))
    ratio, ends = np.fmax.reduce(ratios), np.zeros((len(z), 3))
    found = ends[ratio > 1]
    stretches.scan(z[ratio > 1], np.zeros(len(found)), found)
    ends[ratio > 1] = found
    return Finding("magnitude", ratio**2, ends[:, 0], ends[:, 1])


def _catches(amounts: np.ndarray, due: np.ndarray, known: int, level: float) -> Finding:
    """Windows whose total is far from what was due, as in a blocked rain gauge."""
    due = np.where(amounts == amounts, due.clip(0), np.nan)
    # A few wet days more or less prove nothing.
    ratios, few = [], np.sqrt(3 * amounts[:known].mean(where=amounts[:known] > 0))
    for got, wanted in zip(_windows(amounts), _windows(due), strict=True):
        root = np.sqrt(wanted.total)
        least = np.maximum(_CATCH * root, few)
        ratios.append(got.fenced(abs(np.sqrt(got.total) - root), least, known, level))
    # The stretch is the likeliest to have half or twice its due, by Poisson's law.
    lost, gained = np.empty((2, 3, len(due)))
    for factor, found in (0.5, lost), (2, gained):
        evidence.strongest(amounts * np.log(factor) - due * (factor - 1), found)
    _, first, last = np.where(lost[0] > gained[0], lost, gained)
    return Finding("magnitude", np.fmax.reduce(ratios) ** 2, first, last)


class _Windows(NamedTuple):
    """The count and sum (curve, window) of the observed values, and how many fit in a curve."""

    seen: np.ndarray
    total: np.ndarray
    separate: float

    def fenced(self, sizes: np.ndarray, least: np.ndarray, known: int, level: float) -> np.ndarray:
        """Each curve's largest size, as a multiple of a fence that the known curves' sizes set."""
        ample = 2 * self.seen[:known] > self.seen[:known].max()
        scale = _usual(sizes[:known][ample], 0.8) / ndtri(0.9)
        freedom = max(0.6 * self.separate * ample.sum() / ample.shape[1], 2)
        chance = 0.5 * level / len(_WIDTHS) / (2.5 * self.separate - 1.5)
        fence = np.maximum(-_HEAVY * scale * stdtrit(freedom, chance), least)
        return np.fmax.reduce(sizes / fence, 1)


def _windows(values: np.ndarray) -> Iterator[_Windows]:
    blocks = min(_BLOCKS, values.shape[1])
    totals = np.zeros((2, len(values), blocks + 1))
    evidence.window_sums(values, np.arange(blocks + 1) * values.shape[1] // blocks, totals)
    for width in {max(each * blocks // _BLOCKS, 1) for each in _WIDTHS}:
        count, total = totals[..., width:] - totals[..., :-width]
        yield _Windows(count, total, blocks / width)
