"""What all plots share: axes, colours, and labels that stay text."""

import textwrap
from typing import Any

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


def axes(ax: Any = None) -> Any:
    """The user's axes, or those of a new figure."""
    return pyplot().subplots(layout="constrained")[1] if ax is None else ax


def text(value: Any) -> str:
    """The user's text, which matplotlib must not read as mathematics."""
    return str(value).replace("$", r"\$")


def axis_label(array: xr.DataArray) -> str:
    """An array's name and units, in lines that fit beside a panel."""
    name = array.attrs.get("long_name") or array.attrs.get("standard_name") or array.name or ""
    units = units_of(array)
    label = f"{name} [{units}]" if units else str(name)
    return text(textwrap.fill(label, 40, break_long_words=False))
