"""Colour curves by a coordinate."""

import math
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from .._frame.dims import Names
from ._facets import Drawing
from ._groups import categories, curve_labels
from ._lines import key, legend
from ._scales import date_ticks
from ._style import COLOURS, GREY, axis_label, label_text, pyplot

#: The most categories that get a legend.
_LISTED = 12


class Hue:
    """One scale for all panels: a colour bar for numbers and dates, a legend for a few names.

    ``shades`` has a number for each curve, which ``colours`` takes.
    """

    def __init__(self, data: xr.DataArray, key: Any, grid: Names, cmap: Any) -> None:
        from matplotlib import colors, dates

        labels = curve_labels(data, key, grid, "hue")
        self.title, self.names, self.kind = axis_label(labels), None, labels.dtype.kind
        if self.kind in "iuf":
            numbers = labels.to_numpy()
        elif self.kind == "M":
            numbers = dates.date2num(labels.to_numpy())
        else:
            codes, self.names = categories(labels)
            numbers = np.where(codes < 0, np.nan, codes)
            if cmap is None and 0 < len(self.names) < len(COLOURS):
                cmap = colors.ListedColormap(COLOURS[: len(self.names)])
            elif cmap is None and len(self.names) <= _LISTED:
                cmap = "turbo"
        shades = xr.Variable(labels.dims, numbers)
        self.shades = xr.DataArray(
            shades.set_dims({k: n for k, n in data.sizes.items() if k not in grid})
        )
        norm = colors.Normalize(float(shades.min()), float(shades.max()))
        cmap = pyplot().get_cmap("viridis" if cmap is None else cmap).with_extremes(bad=GREY)
        self._scale = pyplot().cm.ScalarMappable(norm, cmap)

    def colours(self, shades: np.ndarray) -> np.ndarray:
        """RGBA; grey where the label is missing."""
        return self._scale.to_rgba(np.ma.masked_invalid(shades))

    def explain(self, drawing: Drawing) -> Drawing:
        """Add the legend or the colour bar beside the panels, and to their artists."""
        added = self._key(drawing.ax)
        for artists in np.ravel(drawing.artists):
            artists.update(added)
        return drawing

    def _key(self, axes: Any) -> dict[str, Any]:
        first, names = np.ravel(axes)[0], self.names
        if names is not None and len(names) <= _LISTED:
            pairs = zip(self.colours(np.arange(len(names))), map(label_text, names), strict=True)
            keys = [key(name, color=colour) for colour, name in pairs]
            listed = legend(np.ravel(axes)[-1], keys)
            listed.set_title(self.title, {"size": 9})
            return {"legend": listed}
        bar = first.figure.colorbar(self._scale, ax=axes, label=self.title, aspect=30)
        if names is not None:
            shown = np.arange(0, len(names), math.ceil(len(names) / _LISTED))
            bar.set_ticks(shown, labels=[label_text(names[i]) for i in shown])
        elif self.kind == "M":
            date_ticks(bar.ax.yaxis, pd.DatetimeIndex([]))
        else:
            bar.locator = pyplot().MaxNLocator(8, integer=self.kind != "f", steps=[1, 2, 5, 10])
        return {"colorbar": bar}
