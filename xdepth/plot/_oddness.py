"""Which number of a result says how odd a curve is, and the colours that show it."""

from collections.abc import Hashable
from typing import Any

import numpy as np
import xarray as xr

from .._frame.values import numeric
from ._scales import called
from ._style import centred, pyplot

#: What a detector's result calls its score, in order of preference.
_SCORES = ("score", "distance", "anomaly", "departure", "excess", "curve_depth", "outlier")


def scores_of(data: Any, variable: Hashable | None) -> tuple[xr.DataArray, xr.DataArray]:
    """The numbers to show, and which of their curves are flagged."""
    flags = None
    if isinstance(data, xr.Dataset):
        flags = data.get("outlier", data.get("change"))
        variable = variable or next((name for name in _SCORES if name in data), None)
        if variable not in data.data_vars:
            raise ValueError(f"Name what to show as variable=, one of {list(data.data_vars)}.")
        data = data[variable]
    elif not isinstance(data, xr.DataArray):
        raise TypeError(f"This plot takes a Dataset or a DataArray, not {type(data).__name__}.")
    if flags is None or not set(flags.dims) <= set(data.dims):
        flags = xr.zeros_like(data, bool)
    both = xr.Dataset({"_shown": numeric(data), "_flags": flags.broadcast_like(data)}).compute()
    return both["_shown"].astype(float).rename(data.name), both["_flags"] == 1


def colours_of(shown: xr.DataArray) -> tuple[dict[str, Any], xr.DataArray]:
    """The colour scale, on which odd is dark, and a number that grows with oddness."""
    finite = shown.values[np.isfinite(shown.values)]
    low, high = np.quantile(finite, [0.005, 0.995]) if finite.size else (0, 1)
    style = centred(low, high, shown)
    if low < 0 < high and (shown.name == "excess" or "cmap" in style):
        return centred(-max(-low, high), max(-low, high), shown), abs(shown)
    if called(shown, ".*(depth|probability|p.?value).*"):
        return {"vmin": low, "vmax": high, "cmap": "YlOrRd_r"}, -shown
    if shown.name == "score":  # Quiet up to the fence at 1, and warm beyond.
        from matplotlib.colors import ListedColormap

        halves = ("PuBu", 0.04, 0.5), ("YlOrRd", 0.45, 1)
        shades = [pyplot().get_cmap(name)(np.linspace(a, b, 64)) for name, a, b in halves]
        return {"vmin": 0, "vmax": 2, "cmap": ListedColormap(np.vstack(shades))}, shown
    return {"vmin": low, "vmax": high, "cmap": "YlOrRd"}, shown
