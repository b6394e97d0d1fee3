"""Storage is not signal: compare curves at the coarser resolution.

Rounded values tie, and ties add to a depth, so curves in whole degrees look less dispersed than
the same curves in tenths. Values on one scale also get the very same bits here, whether they went
through float32, packing or a change of units. Tiles are (problem, curve, point, component).
"""

import math
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from .._engine import Field, Output, sweep
from .._frame import Frame
from ._kernels import resolution
from ._kernels.resolution import COARSER, EVIDENCE

#: A new curve's own scale is placed to one part in so many of its step.
_PARTS = 360


def pooled(frame: Frame, codes: Field, shifts: bool = False) -> Field:
    """The values of a joint frame, at the resolution of the coarsest group.

    With ``shifts``, curves that have that step already keep an offset of less than a step.
    """
    output = Output("value", frame.data.array.shape[frame.axes.ndim :])
    run, fields = partial(_pooled, shifts), [frame.data, codes]
    return sweep(run, fields, [output], frame.axes, whole="problem", name="resolution")[0]


def _pooled(shifts: bool, tile: np.ndarray, codes: np.ndarray) -> np.ndarray:
    values = _by_component(tile.reshape(*tile.shape[:3], -1))
    if (codes == codes[0]).all():
        _coarsen(values, codes[0], shifts)
    else:
        for some, labels in zip(np.split(values, len(codes)), codes, strict=True):
            _coarsen(some, labels, shifts)
    return _joined(values, len(tile)).reshape(tile.shape)


def _coarsen(values: np.ndarray, labels: np.ndarray, shifts: bool) -> None:
    spread = resolution.spreads(values)
    own, anchors = resolution.own_steps(values, spread)
    (step, support), origins = np.zeros((2, len(values))), np.zeros(values.shape[::2])
    order = np.argsort(labels, kind="stable")
    groups = np.split(order, np.flatnonzero(np.diff(labels[order])) + 1)
    evidence = EVIDENCE + int(2 * math.log2(len(groups)))  # Some of many look rounded by chance.
    for rows in groups:
        parts = [each.take(rows, axis=1) for each in (values, own, anchors)]
        found, at, curves = resolution.common_steps(parts[0], spread, parts[1], parts[2], evidence)
        own[:, rows] = np.fmax(parts[1], found[:, None] * ~(parts[1] > 0))
        coarser = (found > 1.001 * step) | ((found > 0.999 * step) & (curves > support))
        support[coarser] = curves[coarser]
        step[coarser], origins[coarser] = found[coarser], at[coarser]
    habit = resolution.habits(values, step, origins)
    finer = COARSER * own < step[:, None] if shifts else _fits(own, step)
    resolution.snap(values, step, origins, habit, finer)
    resolution.narrow(values, _narrowed(values, step, spread))


def _fits(own: np.ndarray, step: np.ndarray) -> np.ndarray:
    """The curves that can be rounded evenly to their problem's step."""
    return ~(COARSER * own >= step[:, None]) | (np.abs(own - step[:, None]) < 1e-3 * own)


def _narrowed(values: np.ndarray, step: np.ndarray, spread: np.ndarray) -> np.ndarray:
    """The problems without a step in which a tenth of the curves went through float32."""
    found = step == 0
    some = values[found, :, :: max(values.shape[2] // 16, 1)]
    with np.errstate(over="ignore"):
        kept, seen = (some.astype(np.float32) == some).sum(axis=2), (some == some).sum(axis=2)
    precise = np.fmax.reduce(np.abs(some), axis=(1, 2), initial=0) < 1e4 * spread[found]
    found[found] = precise & (10 * ((kept == seen) & (seen > 0)).sum(1) >= (seen > 0).sum(1))
    return found


class Stored:
    """Some problems' baselines, on the scale that they were stored at. The tile is changed."""

    def __init__(self, baseline: np.ndarray) -> None:
        values = _by_component(baseline)
        spread = self.spread = resolution.spreads(values)
        own, anchors = resolution.own_steps(values, spread)
        self.step, self.origins, _ = resolution.common_steps(values, spread, own, anchors, EVIDENCE)
        self.habit = resolution.habits(values, self.step, self.origins)
        self.narrow = _narrowed(values, self.step, spread)
        self.values = self._tidied(values, own, len(baseline))
        self._plain: Any = None
        self._coarser: dict[Any, Any] = {}

    def paired(self, new: np.ndarray, prepare: Callable[..., Any]) -> Iterator[tuple[Any, ...]]:
        """Each new curve with the baseline, at the coarser of their two resolutions.

        It yields an index (problem, curve) into ``new``, which of those curves are meant, the
        curves, and ``prepare(problems, baselines, a type that holds both sides)``, which is kept.
        No curve's treatment depends on the other new ones. ``new`` is changed.
        """
        ours = _by_component(new)
        own, anchors = resolution.own_steps(ours, self.spread)
        resolution.whole_numbers(ours, self.spread, own)
        new, coarser = self._tidied(ours, own, len(new)), own > COARSER * self.step[:, None]
        if coarser.any():
            coarser &= _plausible(own, self.step[:, None])
        pending = coarser.reshape(len(new), -1, own.shape[1]).any(axis=1)
        if not pending.all():
            if self._plain is None:
                kind = np.float32 if self.narrow.all() else np.float64
                self._plain = prepare(slice(None), self.values, kind)
            yield np.s_[:, :], ~pending, new, self._plain
        if not pending.any():
            return
        own = np.where(coarser, own, 0)
        with np.errstate(invalid="ignore", divide="ignore"):
            offset = np.where(coarser, np.rint(anchors / own * _PARTS) % _PARTS / _PARTS, 0)
        scales = np.stack([own, own * offset]).reshape(2, len(new), -1, own.shape[1])
        while pending.any():
            at = np.flatnonzero(pending.any(axis=1))
            first = scales[:, at, :, pending[at].argmax(axis=1)].swapaxes(0, 1)
            near = np.abs(scales[:, at] - first[..., None]) <= 1e-3 * first[0, ..., None]
            meant = pending[at] & near.all(axis=(0, 2))
            pending[at] &= ~meant
            rows, key = np.flatnonzero(meant.any(axis=0)), (at.tobytes(), first.tobytes())
            if (baseline := self._coarser.get(key)) is None:
                baseline = prepare(at, _snapped(self.values[at], *first), np.float64)
                self._coarser = {key: baseline}
            index = np.ix_(at, rows)
            yield index, meant[:, rows], _snapped(new[index], *first), baseline

    def _tidied(self, values: np.ndarray, own: np.ndarray, problems: int) -> np.ndarray:
        resolution.snap(values, self.step, self.origins, self.habit, _fits(own, self.step))
        resolution.narrow(values, self.narrow)
        return _joined(values, problems)


def _snapped(tile: np.ndarray, steps: np.ndarray, origins: np.ndarray) -> np.ndarray:
    """Curves rounded to the scale of each (problem, component)."""
    values = _by_component(tile)
    origins, habit = origins.reshape(-1, 1).repeat(tile.shape[2], axis=1), np.zeros(steps.size, int)
    resolution.snap(values, steps.ravel(), origins, habit, np.ones(values.shape[:2], bool))
    return _joined(values, len(tile))


def _plausible(steps: np.ndarray, finer: np.ndarray) -> np.ndarray:
    """Whether a single curve's step is one that people round to, and not, say, a ramp's slope."""
    with np.errstate(invalid="ignore", divide="ignore"):
        ratios = np.stack([steps / finer, steps, steps * 1.8, steps / 1.8])  # °F against °C
        leading = ratios / 10 ** np.floor(np.log10(ratios))
    return (np.abs(leading[..., None] - [1, 2, 2.5, 5, 10]) < 2e-3).any(axis=(0, -1))


def _by_component(tile: np.ndarray) -> np.ndarray:
    """Each component as a problem of its own, for each has its own resolution."""
    return np.ascontiguousarray(np.moveaxis(tile, 3, 1)).reshape(-1, *tile.shape[1:3])


def _joined(values: np.ndarray, problems: int) -> np.ndarray:
    return np.moveaxis(values.reshape(problems, -1, *values.shape[1:]), 1, 3)
