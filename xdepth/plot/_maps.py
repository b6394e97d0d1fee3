"""Samples of maps: their boxplot, and their outliers."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
import xarray as xr

from .._frame import Frame
from .._kernels.clean import clean
from .._kernels.robust import median_mad
from ._abscissa import Abscissa
from ._facets import Drawing, panels
from ._lines import NAMED, flat, names
from ._style import COLOURS, CROWD, axis_label

#: Outliers that get a map of their own, beside the boxplot's four and beside the median.
_BOXED, _FLAGGED = 4, 5
_EASTINGS = ("lon", "longitude", "rlon", "x")


def surface_boxplot(frame: Frame, box: xr.Dataset, ax: Any, col_wrap: int | None) -> Drawing:
    """Maps of the deepest field, the central region, and the outliers with the largest excess."""
    data, rows = frame.source, frame.rows
    flagged = np.flatnonzero(flat(box["outlier"], rows))
    count = len(flagged)
    room = _BOXED if ax is None else max(np.size(ax) - 4, 0)
    flagged = flagged[np.argsort(-flat(box["excess"], rows)[flagged], kind="stable")][:room]
    share = f"central {100 * box.attrs['fraction']:g}%"
    maps = {
        "deepest": (box["deepest"], deepest_label(data, box["deepest"])),
        "central_width": (box["central_upper"] - box["central_lower"], f"{share}: width"),
        "central_lower": (box["central_lower"], f"{share}: lower edge"),
        "central_upper": (box["central_upper"], f"{share}: upper edge"),
    }
    for k, (at, label) in enumerate(zip(flagged, names(data, rows, flagged), strict=True), 1):
        title = f"outlier {k} of {count}: {label} (dots: beyond the fences)"
        maps[f"outlier_{k}"] = _member(frame, at), title

    edges = np.stack([box["central_lower"], box["central_upper"]])
    low, high = np.nanquantile(edges, [0.002, 0.998]) if np.isfinite(edges).any() else (0, 1)
    shared = {"vmin": low, "vmax": high, "extend": "both"}
    axes, artists = _panels(ax, len(maps), col_wrap), {}
    for panel, (role, (field, title)) in zip(axes, maps.items(), strict=True):
        chart = _Map(panel, frame, title)
        style = {"cmap": "cividis"} if role == "central_width" else shared
        artists[role] = chart.shade(field, axis_label(data), **style)
        if role.startswith("outlier"):
            beyond = (field > box["fence_upper"]) | (field < box["fence_lower"])
            artists[f"{role}_beyond"] = chart.dot(beyond)
    return Drawing(axes[0].figure, axes, artists, box)


def departures(
    frame: Frame,
    found: xr.Dataset,
    flagged: np.ndarray,
    labels: Sequence[str],
    ax: Any,
    col_wrap: int | None,
) -> Drawing:
    """Maps of the sample's median, and of how the first of the ``flagged`` depart from it."""
    count = len(flagged)
    shown = flagged[: _FLAGGED if ax is None else min(np.size(ax) - 1, NAMED)]
    axes = _panels(ax, len(shown) + 1, col_wrap)
    sample = clean(frame.baseline.transpose(*frame.grid, *frame.sample).to_numpy())
    shape = sample.shape[:2]
    median = xr.DataArray(median_mad(sample.reshape(*shape, -1))[0], dims=frame.grid)
    chart = _Map(axes[0], frame, f"median; {count or 'no'} outlier{'s' * (count > 1)}")
    artists = {"median": chart.shade(median, axis_label(frame.source))}
    for k, (panel, at, label) in enumerate(zip(axes[1:], shown, labels, strict=False), 1):
        apart = _member(frame, at) - median
        reach = float(abs(apart).max())
        style: dict[str, Any] = {"cmap": "RdBu_r", "vmin": -reach, "vmax": reach}
        artists[f"outlier_{k}"] = _Map(panel, frame, label).shade(apart, "less the median", **style)
    return Drawing(axes[0].figure, axes, artists, found)


def deepest_label(data: xr.DataArray, deepest: xr.DataArray) -> str:
    """The word "deepest", with the name of that curve unless it is a reference's."""
    rows = [name for name in data.dims if name not in deepest.dims]
    curve = deepest.to_numpy().ravel()
    seen = ~np.isnan(curve)
    values = data.transpose(*rows, *deepest.dims).to_numpy().reshape(-1, curve.size)
    same = np.flatnonzero((values == curve).sum(axis=1) == max(seen.sum(), 1))
    return f"deepest: {names(data, rows, same[:1])[0]}" if rows and same.size else "deepest"


class _Map:
    """One panel, with east to the right if a dimension is known to run that way."""

    def __init__(self, ax: Any, frame: Frame, title: str) -> None:
        first = frame.source[frame.grid[0]]
        eastward = str(first.name).lower() in _EASTINGS or first.attrs.get("axis") == "X"
        self.ax = ax
        self.dims: Sequence[Hashable] = frame.grid[::-1] if eastward else frame.grid
        self.up = Abscissa(ax, frame.source, self.dims[0], vertical=True)
        self.across = Abscissa(ax, frame.source, self.dims[1])
        ax.set_title(title, fontsize=9)

    def shade(self, field: xr.DataArray, label: str, extend: str = "neither", **style: Any) -> Any:
        values = self._arrange(field)
        style |= {"shading": "nearest", "rasterized": True}
        mesh = self.ax.pcolormesh(self.across.x, self.up.x, values, **style)
        self.ax.figure.colorbar(mesh, ax=self.ax, label=label, extend=extend)
        return mesh

    def dot(self, marked: xr.DataArray) -> Any:
        j, i = np.nonzero(self._arrange(marked) > 0)
        x, y = self.across.x[i], self.up.x[j]
        size = np.clip(400 / max(len(x), 1), 4, 30)  # A lone dot must still be found.
        return self.ax.scatter(x, y, size, COLOURS[0], lw=0, rasterized=len(x) > CROWD)

    def _arrange(self, field: xr.DataArray) -> np.ndarray:
        return self.up.arrange(self.across.arrange(field.transpose(*self.dims)).T).T


def _panels(ax: Any, count: int, col_wrap: int | None) -> np.ndarray:
    return panels(ax, count, col_wrap or 2, (5.2, 2.7))


def _member(frame: Frame, at: np.integer) -> xr.DataArray:
    """The map at this flat position, with fill values as NaN."""
    where = np.unravel_index(at, [frame.source.sizes[name] for name in frame.rows])
    field = frame.source.isel(dict(zip(frame.rows, where, strict=True)), drop=True)
    return field.copy(data=clean(field.to_numpy()))
