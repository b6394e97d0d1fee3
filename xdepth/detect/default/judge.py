"""From traits to verdicts: fences from the sample, wider for curves that are seen less."""

import math
from functools import partial

import numpy as np

from ..._engine import Field, Output
from ..._kernels.robust import NORMAL, median_mad
from ._kernels import robust_fences
from ._kernels import traits as tr
from .kinds import name_kinds
from .layout import Layout
from .measure import frozen
from .views import Views

#: Per trait: the column with the weight that it rests on, the least scale that it is given, and
#: the shares of the false-alarm level that its lower and upper fence get.
_RULES = {
    tr.MAGNITUDE: (tr.SEEN, 0.005, 0.1, 0.1),
    tr.AMPLITUDE: (tr.SEEN_AMPLITUDE, 1e-6, 0.15, 0.15),
    tr.SPREAD: (tr.SEEN, 0.05, 0, 0.06),
    tr.LOCAL: (tr.SEEN, 0.1, 0, 0.05),
    tr.SWING: (tr.SEEN_SWING, 0.05, 0, 0.11),
    tr.NOISE: (tr.SEEN_NOISE, 0.06, 0.02, 0.1),
    tr.SPIKE: (tr.SEEN_NOISE, 0.1, 0, 0.03),
    tr.STUCK: (tr.SEEN_NOISE, 0.27, 0, 0.02),
    tr.PEAK: (tr.SEEN, 0.03, 0, 0.03),
    tr.JITTER: (tr.SEEN_JITTER, 0.06, 0, 0.03),
    tr.BEND: (tr.SEEN_BEND, 0.06, 0, 0.05),
}
_SEEN = [rule[0] for rule in _RULES.values()]
_FLOORS = np.array([rule[1] for rule in _RULES.values()])
_SHARES = np.array([rule[2:] for rule in _RULES.values()])
#: Seeing less of a curve makes a mean noisier, but cannot raise a maximum.
_AVERAGED = np.isin(range(tr.TRAITS), [tr.SPREAD, tr.SWING, tr.NOISE, tr.JITTER, tr.BEND])
_NOT_STUCK = np.arange(tr.TRAITS)[:, None] != tr.STUCK
_LINEAR = slice(tr.MAGNITUDE, tr.AMPLITUDE + 1)
_SHAPE = slice(tr.SPREAD, tr.SWING + 1)
#: A curve is too smooth only below about 0.4 of the usual noise, since calm is seldom a fault.
_CALM = 1.6
#: Second differences are too large only from 1.5 times the usual size, however long the curves.
_BENT = 0.8
#: A wild curve's level and amplitude get fences at most this many times as wide. Without a limit,
#: a curve in the wrong units would excuse itself.
_EXCUSED = 5


def judge(views: Views, sample: list[Field], data: list[Field], level: float) -> list[Field]:
    """The score and the index into ``KINDS`` of each curve of the data, from the traits."""
    terms = [Output("problem", (8, tr.TRAITS))]
    fit = partial(_limits, level)
    (limits,) = views.run(fit, [sample, views.left_out], terms, "problem", tile_size=1 << 15)
    results = [Output("curve"), Output("curve", dtype=np.int8)]
    scores, kinds = views.run(_verdict, [data, limits], results, "curve")
    return views.merge(scores, kinds)


def _limits(level: float, layout: Layout, rows: np.ndarray, left_out: np.ndarray) -> np.ndarray:
    """Per problem and trait: centre, reach below and above, and the terms of ``_departures``."""
    rows[left_out > 0] = np.nan
    columns = np.ascontiguousarray(rows.swapaxes(1, 2))
    values = columns[:, : tr.TRAITS]
    seen = np.where(np.isnan(values), 0, columns[:, _SEEN])
    seen[frozen(values[:, tr.STUCK])[:, None] & _NOT_STUCK] = 0
    usual = _usual(seen)
    ample = (seen >= 0.499 * usual[..., None]) & (seen > 0)
    median, mad, _ = median_mad(np.where(ample, values, np.nan))
    variance = np.maximum(NORMAL * mad, _FLOORS) ** 2

    # Where whole curves are calm or wild, the other traits are read against a curve's own noise.
    by_chance = 0.1 + 4 / math.prod(layout.shape)
    volatile = np.nan_to_num(1 - by_chance / variance[:, [tr.NOISE] * tr.TRAITS]).clip(0)

    # The share of a trait's variance that grows as less is seen. For the two linear traits it
    # shows in how much the quarters of a curve disagree; the median of that χ²/3 is 0.79.
    growth = np.tile(_AVERAGED.astype(float), (len(values), 1))
    unsteady = columns[:, [tr.UNSTEADY, tr.UNSTEADY_AMPLITUDE]]
    unsteady = median_mad(np.where(ample[:, _LINEAR], unsteady, np.nan))[0] / 0.79
    whole = np.where(usual > 0, usual * variance, np.nan)
    growth[:, _LINEAR] = np.nan_to_num(unsteady / whole[:, _LINEAR], nan=1)
    # A mean of z-scores varies no more than one of them.
    most = np.full(usual.shape, np.inf)
    most[:, tr.MAGNITUDE] = np.fmax(1.5 / variance[:, tr.MAGNITUDE], 1)

    terms = np.stack([median, volatile, usual, growth, most], axis=1)
    apart = np.where(ample, _departures(rows, terms)[0].swapaxes(1, 2), np.nan)
    apart = np.sort(np.ascontiguousarray(apart).reshape(-1, apart.shape[-1]))
    limits = np.full((len(apart), 3), np.nan)
    floors, chances = np.tile(_FLOORS, len(rows)), np.tile(level * _SHARES, (len(rows), 1))
    robust_fences.fences(apart, floors, chances, robust_fences.SHAPES, limits)
    out = limits.reshape(-1, tr.TRAITS, 3).swapaxes(1, 2)
    out[:, 1, tr.NOISE] = np.maximum(out[:, 1, tr.NOISE], _CALM)
    # Curves that differ in one or two ways only tie their traits together, so that what is left
    # of one, given another, has hardly any bulk but a long tail.
    out[:, 2, _SHAPE] = np.maximum(out[:, 2, _SHAPE], 1.5 * volatile[:, _SHAPE])
    least = np.fmax(1.5 * np.sqrt(variance[:, tr.SPREAD]), 0.3)
    out[:, 2, tr.PEAK] = np.maximum(out[:, 2, tr.PEAK], least)
    out[:, 2, tr.JITTER :] = np.maximum(out[:, 2, tr.JITTER :], _BENT)
    return np.concatenate([out, terms], axis=1)


def _usual(seen: np.ndarray) -> np.ndarray:
    """How much is seen of the curve that a typical observation belongs to."""
    ordered = np.sort(seen)
    running = ordered.cumsum(axis=-1)
    at = (running < 0.4999 * running[..., -1:]).sum(axis=-1, keepdims=True)
    at = np.minimum(at, seen.shape[-1] - robust_fences.LEAST)
    return np.take_along_axis(ordered, at, -1)[..., 0]


def _departures(columns: np.ndarray, terms: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Traits less their medians, as if every curve were seen as usual; and its excess noise."""
    median, volatile, usual, growth, most = terms.transpose(1, 0, 2)[:, :, None]
    apart = columns[..., : tr.TRAITS] - median
    with np.errstate(divide="ignore", invalid="ignore"):
        lack = np.maximum(usual / columns[..., _SEEN] - 1, 0)
        widening = np.minimum(1 + growth * lack, most)
        volatile = volatile[..., 0]
        noise = apart[..., tr.NOISE] * volatile / (1 + 0.25 * (1 - volatile) * lack[..., tr.NOISE])
    noise = np.nan_to_num(noise)[..., None]
    apart[..., _SHAPE] -= noise
    return apart / np.sqrt(widening), noise


def _verdict(layout: Layout, columns: np.ndarray, limits: np.ndarray) -> tuple[np.ndarray, ...]:
    centre, below, above = limits[:, :3].transpose(1, 0, 2)[:, :, None]
    apart, noise = _departures(columns, limits[:, 3:])
    apart -= centre
    apart[..., _LINEAR] *= np.exp(-0.5 * noise).clip(1 / _EXCUSED, 1)
    scores = abs(apart) / np.where(apart < 0, below, above)
    score = np.fmax.reduce(scores, axis=-1)
    kind = np.zeros(score.shape, np.int8)
    odd = score > 1
    kind[odd] = name_kinds(columns[odd].T, np.nan_to_num(scores[odd]).T, apart[odd].T)
    return score, kind
