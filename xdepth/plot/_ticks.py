"""Ticks that suit the room and the zoom. Import this when drawing, since it needs matplotlib."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib import ticker


class Step(NamedTuple):
    """Ticks at ``places`` in each ``period``, and how to write them."""

    places: Any
    period: float
    write: Callable[[float], str]


class SteppedLocator(ticker.Locator):
    """The finest of some steps whose labels have room. ``write`` is the matching formatter."""

    def __init__(self, steps: Sequence[Step]) -> None:
        self.steps, self.step = steps, steps[-1]
        self._letters = [len(step.write(step.places[0] + 11 * step.period)) for step in steps]

    def __call__(self) -> Any:
        axis: Any = self.axis
        low, high = sorted(axis.get_view_interval())
        space = axis.get_tick_space()
        for step, letters in zip(self.steps, self._letters, strict=True):
            self.step = step
            # matplotlib counts room for labels of five characters along x.
            width = (letters + 1.5) / 5 if axis.axis_name == "x" else 1
            if (high - low) / step.period * len(step.places) <= max(space / width, 2):
                break
        turns = np.arange(np.floor(low / step.period) - 1, high / step.period + 1)
        ticks = np.add.outer(turns * step.period, step.places).ravel()
        return ticks[(ticks >= low) & (ticks <= high)]

    def write(self, x: float, _: Any = None) -> str:
        return self.step.write(x)


class AboveStrip(ticker.AutoLocator):
    """Leave out the ticks beside a strip along the start of the axis."""

    def __call__(self) -> Any:
        ticks, axis = np.asarray(super().__call__()), self.axis
        start, stop = axis.get_view_interval()  # type: ignore[union-attr]
        return ticks[(ticks - start) / (stop - start) > 0.125]
