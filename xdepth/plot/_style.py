"""What all plots share: axes, colours, and labels that stay text."""

import textwrap
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from .._extras import require
from .._frame.units import units_of

#: Okabe and Ito's palette, which stays distinct under colour blindness.
COLOURS = ("#D55E00", "#0072B2", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#F0E442")
GREY = "#9A9A9A"
#: More marks than this are saved as pixels, since a PDF or SVG of them is slow to write and open.
CROWD = 5000


def pyplot() -> Any:
    """matplotlib's pyplot, imported on first use."""
    return require("matplotlib.pyplot", "plot")


def axes(
    ax: Any = None, size: tuple[float, float] | None = None, layout: str = "constrained"
) -> Any:
    """The user's axes, or those of a new figure with room for a legend beside them."""
    if ax is not None:
        return ax
    width, height = pyplot().rcParams["figure.figsize"]
    return pyplot().subplots(figsize=size or (1.2 * width, 0.9 * height), layout=layout)[1]


def text(value: Any) -> str:
    """The user's text, which matplotlib must not read as mathematics."""
    return str(value).replace("$", r"\$")


def label_text(label: Any) -> str:
    """A coordinate's value as a reader would write it."""
    if isinstance(label, tuple):
        return ", ".join(map(label_text, label))
    if isinstance(label, pd.Period):
        return str(label)
    if isinstance(label, np.datetime64):
        label = pd.Timestamp(label)
    if hasattr(label, "strftime") and hasattr(label, "hour") and label is not pd.NaT:
        return label.strftime("%Y-%m-%d %H:%M" if label.hour or label.minute else "%Y-%m-%d")
    if isinstance(label, np.timedelta64 | timedelta) and not pd.isna(label):
        label = pd.Timedelta(label)
        if label.days == 0 and label == label.floor("min"):
            return "{:02}:{:02}".format(*divmod(label.seconds // 60, 60))
    if isinstance(label, float | np.floating):
        return f"{label:.7g}"
    return text(label.decode(errors="replace") if isinstance(label, bytes) else label)


def axis_label(array: xr.DataArray, width: int = 40, form: str = "{}") -> str:
    """An array's name, put into ``form``, and its units, in lines of ``width`` letters."""
    standard = str(array.attrs.get("standard_name", "")).replace("_", " ")
    name = str(array.attrs.get("long_name") or standard or array.name or "").strip()
    name = form.format(array.name or name if len(name) > 2 * width - 10 else name).lstrip(", ")
    units = units_of(array)
    label = f"{name} [{units}]" if units and units != "1" else name
    return text(textwrap.fill(label, width, break_long_words=False))


def difference_label(name: str, data: xr.DataArray) -> str:
    """A name with the data's units."""
    return axis_label(xr.DataArray(0, name=name, attrs={"units": units_of(data)}), 28)


def centred(low: float, high: float, array: xr.DataArray) -> dict[str, Any]:
    """The colour scale from ``low`` to ``high``: diverging about zero, if these are anomalies."""
    reach = max(-low, high)
    named = "anomal" in f"{array.name} {axis_label(array)}".lower()
    if reach > 0 and (named or min(-low, high) > 0.2 * reach):
        return {"cmap": "RdBu_r", "vmin": -reach, "vmax": reach}
    return {"vmin": low, "vmax": high}


def signed(number: Any, units: str | None) -> str:
    """Such as "−1,240 MW"."""
    rounded = float(f"{number:.3g}")
    digits = f"{abs(rounded):,.0f}" if 1000 <= abs(rounded) < 1e9 else f"{abs(rounded):g}"
    return f"{'−' if rounded < 0 else '+'}{digits} {text(units or '')}".strip()


@contextmanager
def directions_kept(ax: Any) -> Iterator[None]:
    """Axes that were inverted stay so, whatever sets their limits meanwhile."""
    inverted = [axis for axis in (ax.xaxis, ax.yaxis) if axis.get_inverted()]
    yield
    for axis in inverted:
        axis.set_inverted(True)
