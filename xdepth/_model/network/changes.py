"""Where each series of curves changes for good, in level or in spread."""

from collections.abc import Hashable
from functools import partial

import numpy as np

from ..._engine import Field
from ..._frame import Frame
from ..._frame.order import ascending
from ..._frame.vocabulary import Context, Given
from ..dates import dates_of
from .arrangement import Result, Task
from .breaks import reach
from .explanation import SPREAD, Networked
from .fitting import Network

#: The share of the level for changes in shape. Where they are sought, the other tests leave it.
_SHAPE = 0.3
_FOUND = (*[Result("curve", np.float64, np.nan)] * 4, Result("curve", np.int64, 0))


def changes(
    frame: Frame, context: Context, given: Given, neighbours: Hashable | None, level: float
) -> tuple[list[Field], dict[str, object]]:
    """Per curve, a change's p-value, shift and ratio of spreads; the departure; the neighbours.

    The frame's sample has one dimension. The attributes of the options come too.
    """
    model, (along,) = Networked(frame, context, given, neighbours), frame.sample
    dates = dates_of(frame.source, frame.sample)[1]
    if dates is None or np.isnan(dates.days).any():
        times = np.argsort(np.arange(frame.size)[ascending(frame.source[along])]).astype(float)
    else:
        times = dates.days
    task = Task(partial(_find, level), _FOUND, model.timeline(times), model.order)
    return model.run(task, model.anomalies()[1], frame.axes), model.options


def _find(level: float, network: Network) -> list[np.ndarray]:
    network.learn(level * (1 - SPREAD))
    shapes, means = network.shape_steps(level * _SHAPE)
    network.finish(level * SPREAD)
    steps, spreads, seen = network.steps, network.spreads, network.coverage > 0
    chance = np.where(steps.chances < 1, steps.chances / (1 - SPREAD), 1)
    shift, wider = (np.diff(s.heights, prepend=s.heights[:, :1]) for s in (steps, spreads))
    growth = np.zeros_like(wider)
    for other, share in (shapes[0], _SHAPE / 2), (shapes[1], _SHAPE / 2), (spreads, SPREAD):
        for member, curve in zip(*np.nonzero(other.chances < 1), strict=True):
            # Changes of several kinds that are close together are one event.
            count = seen[member].cumsum()
            apart = np.where(chance[member] < 1, abs(count - count[curve]), np.inf)
            at = apart.argmin() if apart.min() <= reach(count[-1]) else curve
            if (own := other.chances[member, curve] / share) < chance[member, at]:
                # The clearer of them dates it.
                for each in chance, shift, growth:
                    each[member, [at, curve]] = each[member, [curve, at]]
                at, chance[member, curve] = curve, own
            growth[member, at] += wider[member, curve] * (other is spreads)
    for member, curve in zip(*np.nonzero((chance < 1) & (shift == 0)), strict=True):
        regime = (chance[member] < 1).cumsum()
        before, after = (
            means[member, seen[member] & (regime == regime[curve] - k)] for k in (1, 0)
        )
        shift[member, curve] = np.median(after) - np.median(before)
    unit = np.nan_to_num(network.unit)[:, None]
    found = chance, shift * unit, np.exp(growth), (means + steps.heights) * unit
    return [*(np.where(seen, each, np.nan) for each in found), network.neighbours]
