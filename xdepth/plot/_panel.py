"""One panel of curves, with both axes labelled. Profiles stand upright in it."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
import xarray as xr

from ._abscissa import Abscissa
from ._lines import draw_band, draw_curves, draw_line, draw_named
from ._scales import direction
from ._style import GREY, axis_label

#: So many values tell a crowd's range, and a value this many ranges away is wild.
_SAMPLED, _WILD = 50_000, 5


class Panel(Abscissa):
    """Draws values that ``arrange`` has put in order, whichever way the curves run.

    Attributes
    ----------
    upright
        Whether ``dim`` is a depth, a pressure or a height, and so takes the y axis.
    value_axis
        matplotlib's axis of the values.
    cut
        Whether ``focus`` has left values outside.
    """

    def __init__(
        self, ax: Any, data: xr.DataArray, dim: Hashable, upright: bool | None = None
    ) -> None:
        # Densities of heights or pressures are no profiles.
        profile = "space" not in data.attrs and direction(data[dim]) is not None
        self.upright = profile if upright is None else upright
        super().__init__(ax, data, dim, self.upright)
        self.ax, self.value_axis = ax, ax.xaxis if self.upright else ax.yaxis
        self.value_axis.set_label_text(axis_label(data))
        if hasattr(numbers := self.value_axis.get_major_formatter(), "set_useOffset"):
            numbers.set_useOffset(False)
        self.cut = False
        ax.margins(**{"y" if self.upright else "x": 0.01})

    def xy(self, along: Any, values: Any) -> tuple[Any, Any]:
        """The pair in the order in which matplotlib takes it."""
        return (values, along) if self.upright else (along, values)

    def focus(
        self, values: np.ndarray, crowd: np.ndarray, named: np.ndarray, whole: bool = True
    ) -> np.ndarray:
        """Keep wild values from flattening the rest. Returns ``values``, cut just beyond the axis.

        The axis holds nearly all of the ``crowd``, and the ``named`` values: all if ``whole``, and
        otherwise those that are not wild. ``cut`` then says whether anything is left outside.
        """
        name = self.value_axis.axis_name
        free = getattr(self.ax, f"get_autoscale{name}_on")()
        some = crowd[:: crowd.size // _SAMPLED + 1]
        some, named = some[np.isfinite(some)], named[np.isfinite(named)]
        if not (free and some.size and self.value_axis.get_scale() == "linear"):
            return values
        low, high = np.quantile(some, [0.001, 0.999])
        if not whole:
            named = named[abs(named - (low + high) / 2) < _WILD * (high - low)]
        low, high = named.min(initial=low), named.max(initial=high)
        reach = np.fmax.reduce(values, None) - np.fmin.reduce(values, None)
        if not (high > low and reach > 3 * (high - low)):
            return values
        room, self.cut = (high - low) / 10, True
        self.ax.set(**{f"{name}bound": (low - room, high + room), f"autoscale{name}_on": False})
        return values.clip(low - 3 * room, high + 3 * room)

    def curves(self, values: np.ndarray, colours: Any = GREY, **style: Any) -> Any:
        """Many curves, as ``draw_curves``."""
        return draw_curves(self.ax, self.x, values, colours, upright=self.upright, **style)

    def line(self, values: np.ndarray, **style: Any) -> Any:
        """One curve, as ``draw_line``."""
        return draw_line(self.ax, self.x, values, upright=self.upright, **style)

    def named(self, values: np.ndarray, labels: Sequence[str]) -> list[Any]:
        """Flagged curves, as ``draw_named``."""
        return draw_named(self.ax, self.x, values, labels, upright=self.upright)

    def band(self, lower: np.ndarray, upper: np.ndarray, **style: Any) -> Any:
        """The area between two curves, as ``draw_band``."""
        return draw_band(self.ax, self.x, lower, upper, upright=self.upright, **style)

    def dots(self, values: np.ndarray, chosen: Any, size: float, colour: Any, **style: Any) -> Any:
        """Marks on the chosen points of a curve."""
        return self.ax.scatter(*self.xy(self.x[chosen], values[chosen]), size, colour, **style)

    def span(self, chosen: np.ndarray, **style: Any) -> Any:
        """Shade the panel from half a step before the chosen points to half a step after."""
        edges = np.r_[self.x[0], (self.x[1:] + self.x[:-1]) / 2, self.x[-1]]
        shade = self.ax.axhspan if self.upright else self.ax.axvspan
        return shade(edges[:-1][chosen][0], edges[1:][chosen][-1], **style)
