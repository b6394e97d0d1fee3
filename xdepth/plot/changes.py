"""A series of curves with the lasting changes that ``changepoints`` finds in it."""

from collections.abc import Hashable
from typing import Any

import numpy as np
import xarray as xr

from .. import detect
from .._frame import Dims
from .._frame.units import units_of
from ._abscissa import Abscissa
from ._facets import Drawing, outer_labels, panels
from ._lines import full_names, key, legend, names, relabelled, rows_of
from ._results import recorded
from ._style import COLOURS, CROWD, GREY, axes, axis_label, directions_kept, signed, text

__all__ = ["changepoints"]

#: The most series that are drawn, unless the user brings the axes.
_DRAWN = 4
_CHANGE: dict[str, Any] = {"color": COLOURS[0], "lw": 0.9, "ls": "--"}
_SHOWN = "departure", "change", "shift", "spread_ratio", "pvalue"


def changepoints(
    data: xr.DataArray | xr.Dataset,
    dim: Dims | None = None,
    *,
    label: Hashable | None = None,
    col_wrap: int | None = None,
    ax: Any = None,
    **options: Any,
) -> Drawing:
    """Draw a series with its lasting changes, their dates and sizes. Chunked data is computed.

    Each curve is a dot at its mean departure from what was expected, and each regime a line at
    its median. Of more than four series, those with the clearest changes are drawn. For others,
    select them in the result of ``xdepth.changepoints``, and draw that.

    Parameters
    ----------
    data : DataArray or Dataset
        The curves, or what ``xdepth.changepoints`` returned.
    dim : str or sequence of str
        The dimension that a curve runs along; not for a result.
    label : str, optional
        A coordinate that names the series, if their own labels are codes.
    col_wrap : int, optional
        Panels in a row.
    ax : Axes, or an array of them, optional
        As many series are drawn as there are axes.
    **options
        Passed to ``xdepth.changepoints``: ``along``, ``neighbours``, ``level`` and so on.

    Returns
    -------
    Drawing
        The ``figure``, ``ax``, ``artists`` by role, and the detector's Dataset as ``result``. With
        several panels, ``ax`` and ``artists`` have an entry for each.

    Examples
    --------
    >>> tasmax = xdepth.datasets.station_network(12, 30, faults=0)
    >>> tasmax.loc["S003", 2010:] += 1
    >>> found = tasmax.depth.changepoints("day", along="year", neighbours="station")
    >>> found.sel(station="S003").depth.plot.changepoints().ax.get_title()
    'S003'
    """
    found = _result(data, dim, options)
    (along,) = (name for name in found.dims if str(name) in recorded(found, "along"))
    series = relabelled(found["departure"], label)
    rows = [name for name in series.dims if name != along]
    table = [rows_of(found[name].transpose(*series.dims), along)[1] for name in _SHOWN]
    clearest = np.fmin.reduce(table[-1], axis=1)
    changed, most = int((clearest < 1).sum()), _DRAWN if ax is None else np.size(ax)
    chosen = np.arange(len(clearest))
    if len(chosen) > most:
        chosen = np.argsort(clearest, kind="stable")[: min(changed, most) or most]

    own = ax is None
    ax = axes() if own and len(chosen) == 1 else ax
    row = panels(ax, len(chosen), col_wrap or 1, (8.5, 2.4))
    titles = full_names(series, rows, chosen) if rows else [_selected(series, label)]
    artists = []
    for panel, at, title in zip(row, chosen, titles, strict=True):
        with directions_kept(panel):
            artists.append(_draw(panel, series, along, [each[at] for each in table[:-1]]))
        panel.set_title(title, y=1)
    if own:
        outer_labels(row)
        if len(chosen) < len(clearest):
            said = f"{changed:,} of {np.count_nonzero(~np.isnan(clearest)):,} series change"
            row[0].figure.suptitle(said + "; these most clearly" * (changed > len(chosen)))
    if len(row) == 1:
        marks: Any = (
            key("each curve", color=GREY, marker=".", ls=""),
            key("median", color=COLOURS[1]),
        )
        marks += (key("change", **_CHANGE) if clearest[chosen[0]] < 1 else key("no change", ls=""),)
        artists[0]["legend"] = legend(row[0], marks)
        return Drawing(row[0].figure, row[0], artists[0], found)
    return Drawing(row[0].figure, row, artists, found)


def _result(data: Any, dim: Dims | None, options: dict[str, Any]) -> xr.Dataset:
    if not (isinstance(data, xr.Dataset) and set(_SHOWN) <= set(data.data_vars)):
        if dim is None:
            raise TypeError("This plot takes curves and their dim, or what changepoints returns.")
        return detect.changepoints(data, dim, **options).compute()
    if options:
        raise ValueError(f"A result is drawn as it is, so {list(options)} would have no effect.")
    if not set(recorded(data, "along")) & set(map(str, data.dims)):
        raise ValueError("The result has lost the dimension that attrs['along'] names.")
    return data.compute()


def _selected(series: xr.DataArray, label: Hashable | None) -> str:
    """The name that selecting a series has left: its first label in words, if it has one."""
    left = [v for v in series.coords.values() if not v.ndim and v.dtype.kind in "OUST"]
    left = left if label is None else [series[label]]
    return text(left[0].item()) if left and not left[0].ndim else ""


def _draw(ax: Any, series: xr.DataArray, along: Hashable, columns: list[np.ndarray]) -> Any:
    axis = Abscissa(ax, series, along)
    x, (departure, change, shift, ratio) = axis.x, axis.arrange(columns)
    seen, starts = ~np.isnan(departure), np.flatnonzero(change == 1)
    ax.set_ylabel(axis_label(series, 24))
    ax.set_ymargin(0.3)
    size = float(np.clip(2000 / len(x), 3, 16))
    artists: dict[str, Any] = {
        "points": ax.scatter(x[seen], departure[seen], size, GREY, lw=0, rasterized=len(x) > CROWD),
        "regimes": [],
        "changes": [],
        "names": [],
    }
    regime = np.cumsum(change == 1)
    for number in np.unique(regime[seen]):
        inside = seen & (regime == number)
        level = np.full(2, np.median(departure[inside]))
        artists["regimes"] += ax.plot(x[inside][[0, -1]], level, color=COLOURS[1], lw=1.8)
    dates = names(series, [along], axis.arrange(np.arange(series.sizes[along]))[starts])
    for k, (at, date) in enumerate(zip(starts.tolist(), dates, strict=True)):
        place = (x[at] + x[max(at - 1, 0)]) / 2
        artists["changes"].append(ax.axvline(place, **_CHANGE))
        slight = ratio[at] != 1 and abs(shift[at]) < 0.02 * np.ptp(departure[seen])
        sizes = [] if slight else [signed(shift[at], units_of(series))]
        sizes += [f"spread ×{ratio[at]:.2g}"] if ratio[at] != 1 else []
        artists["names"].append(_note(ax, place, "\n".join([date, *sizes]), low=bool(k % 2)))
    return artists


def _note(ax: Any, x: float, words: str, low: bool) -> Any:
    """Words on a vertical line, at its top or its foot."""
    return ax.text(
        x,
        0.02 if low else 0.98,
        words,
        transform=ax.get_xaxis_transform(),
        ha="center",
        va="bottom" if low else "top",
        size=7,
        bbox={"fc": "w", "alpha": 0.85, "lw": 0, "pad": 1},
        in_layout=False,
    )
