"""Ticks that suit the room and the zoom. Import this when drawing, since it needs matplotlib."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib import ticker


class Rung(NamedTuple):
    """Ticks at ``places`` in each ``period``, and how to write them."""

    places: Any
    period: float
    write: Callable[[float], str]


class Ladder(ticker.Locator):
    """The finest of some rungs whose labels have room. ``write`` is the matching formatter."""

    def __init__(self, rungs: Sequence[Rung]) -> None:
        self.rungs, self.rung = rungs, rungs[-1]

    def __call__(self) -> Any:
        axis: Any = self.axis
        low, high = sorted(axis.get_view_interval())
        space = axis.get_tick_space()
        for rung in self.rungs:
            self.rung = rung
            # matplotlib counts room for labels of five characters along x.
            last = rung.places[0] + rung.period * np.floor(high / rung.period)
            longest = max(len(rung.write(last - k * rung.period)) for k in (0, 1))
            width = (longest + 1.5) / 5 if axis.axis_name == "x" else 1
            if (high - low) / rung.period * len(rung.places) <= max(space / width, 2):
                break
        turns = np.arange(np.floor(low / rung.period) - 1, high / rung.period + 1)
        ticks = np.add.outer(turns * rung.period, rung.places).ravel()
        return ticks[(ticks >= low) & (ticks <= high)]

    def write(self, x: float, _: Any = None) -> str:
        return self.rung.write(x)


class AboveStrip(ticker.AutoLocator):
    """Leave out the ticks beside a strip along the start of the axis."""

    def __call__(self) -> Any:
        ticks, axis = np.asarray(super().__call__()), self.axis
        start, stop = axis.get_view_interval()  # type: ignore[union-attr]
        return ticks[(ticks - start) / (stop - start) > 0.125]
