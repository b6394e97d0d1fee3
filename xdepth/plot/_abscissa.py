"""The axis that curves run along."""

from collections.abc import Hashable
from typing import Any

import numpy as np
import xarray as xr

from .._frame.align import index_of
from .._frame.order import ascending
from .._frame.units import units_of
from ._scales import direction, scale
from ._style import label_text, text

#: A step this many times the steps beside it is a hole in the grid, which no line crosses.
_HOLE = 6


def spanned(chosen: np.ndarray) -> np.ndarray:
    """The points from the first chosen one to the last."""
    return np.maximum.accumulate(chosen) & np.maximum.accumulate(chosen[::-1])[::-1]


class Abscissa:
    """Label the x axis, or the y axis, of ``ax`` for a dimension of ``data``.

    Plot ``arrange(values)`` against ``x``: the points are then in order, and holes in the grid,
    such as the summer of a winter subset, stay open. Depth and pressure run down a y axis.
    """

    def __init__(
        self, ax: Any, data: xr.DataArray | xr.Dataset, dim: Hashable, vertical: bool = False
    ) -> None:
        labels = data[dim]
        order = np.arange(labels.size)[ascending(labels)]
        axis = ax.yaxis if vertical else ax.xaxis
        x, title, self._write = scale(axis, labels[order], data)
        axis.set_label_text(title)
        if vertical and direction(labels) == "down":
            axis.set_inverted(True)
        turned = np.argsort(x, kind="stable")
        x, self._order, self._labels = x[turned], order[turned], labels
        steps = np.diff(x)
        beside = np.fmax(np.r_[np.nan, steps][:-1], np.r_[steps, np.nan][1:])
        self._holes = np.flatnonzero((steps > _HOLE * beside) & (beside > 0)) + 1
        self.x = np.insert(x, self._holes, (x[self._holes - 1] + x[self._holes]) / 2)

    def arrange(self, values: Any) -> np.ndarray:
        """Values, with this dimension last, as floats that pair with ``x``."""
        values = np.asarray(values, np.float64)
        if (np.diff(self._order) != 1).any():
            values = values[..., self._order]
        return np.insert(values, self._holes, np.nan, axis=-1) if self._holes.size else values

    def between(self, first: Any, last: Any) -> np.ndarray:
        """Which points of ``x`` lie from one label to another; none if a label is missing."""
        labels = self._labels.to_numpy()
        return spanned(self.arrange((labels == first) | (labels == last)) == 1)

    def write(self, chosen: np.ndarray) -> str:
        """The range of some points of ``x`` as a reader would put it, such as "2 Mar to 9 Mar"."""
        ends = np.unique(np.flatnonzero(chosen)[[0, -1]])
        if self._write is not None:
            return " to ".join(map(self._write, self.x[ends]))
        at = self.arrange(range(self._labels.size))[ends].astype(int)
        index = index_of(self._labels, self._labels.dims[0])
        index = at if index is None else index[at]
        written = " to ".join(map(label_text, index))
        if units := units_of(self._labels):
            return f"{written} {text(units)}"
        return f"{text(self._labels.name)} {written}" if index.dtype.kind in "iuf" else written
