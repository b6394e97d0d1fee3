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
from .explanation import Networked
from .fitting import Network

#: The share of the false alarms that is left to changes in spread.
_SPREAD = 0.2
_FOUND = (*[Result("curve", np.float64, np.nan)] * 3, Result("curve", np.int64, 0))


def changes(
    frame: Frame, context: Context, given: Given, neighbours: Hashable | None, level: float
) -> tuple[list[Field], dict[str, object]]:
    """Per curve, a change's p-value, shift and ratio of spreads, and the number of neighbours.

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
    network.learn(level * (1 - _SPREAD))
    steps, spreads = network.steps, network.spread_steps(level * _SPREAD)
    chance = np.where(steps.chances < 1, steps.chances / (1 - _SPREAD), 1)
    shift, growth = (np.diff(s.heights, prepend=s.heights[:, :1]) for s in (steps, spreads))
    seen = network.coverage > 0
    for member, curve in zip(*np.nonzero(spreads.chances < 1), strict=True):
        # A change in spread that is close to one in level is the same event.
        count = seen[member].cumsum()
        apart = np.where(steps.chances[member] < 1, abs(count - count[curve]), np.inf)
        at = apart.argmin() if apart.min() <= reach(count[-1]) else curve
        chance[member, at] = min(chance[member, at], spreads.chances[member, curve] / _SPREAD)
        moved, growth[member, curve] = growth[member, curve], 0
        growth[member, at] += moved
    found = chance, shift * np.nan_to_num(network.unit)[:, None], np.exp(growth)
    return [*(np.where(seen, each, np.nan) for each in found), network.neighbours]
