"""Samples of maps: their boxplot, and their outliers."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
import xarray as xr

from .._frame import Frame
from .._frame.units import units_of
from .._kernels.clean import clean
from .._kernels.robust import median_mad
from ._abscissa import Abscissa
from ._facets import Drawing, panels
from ._lines import NAMED, flat, names, worst_first
from ._scales import around, called, compass, direction
from ._style import CROWD, axis_label, centred, difference_label

#: Outliers that get a map of their own beside the boxplot's four.
_BOXED = 4
#: A map this many times as wide as high gets a row to itself, with its colour bar beneath.
_STRIP = 3.5
_UNSEEN = "#D9D9D9"


def surface_boxplot(frame: Frame, box: xr.Dataset, ax: Any, col_wrap: int | None) -> Drawing:
    """Maps of the deepest field, the central region, and the outliers with the largest excess."""
    data, rows = frame.source, frame.rows
    flagged = worst_first(flat(box["outlier"], rows), flat(box["excess"], rows))
    count = len(flagged)
    room = _BOXED if ax is None else max(np.size(ax) - 4, 0)
    flagged = flagged[:room]
    share = f"central {100 * box.attrs['fraction']:g}%"
    maps = {
        "deepest": (box["deepest"], deepest_label(data, box["deepest"])),
        "central_width": (box["central_upper"] - box["central_lower"], f"{share}: width"),
        "central_lower": (box["central_lower"], f"{share}: lower edge"),
        "central_upper": (box["central_upper"], f"{share}: upper edge"),
    }
    for k, (at, label) in enumerate(zip(flagged, names(data, rows, flagged), strict=True), 1):
        title = f"outlier {k} of {count}: {label} (dots: beyond the fences)"
        maps[f"outlier_{k}"] = _member(frame, at, data), title

    edges = np.stack([box["central_lower"], box["central_upper"]])
    low, high = np.nanquantile(edges, [0.002, 0.998]) if np.isfinite(edges).any() else (0, 1)
    shared = centred(low, high, data) | {"extend": "both"}
    axes, artists = _panels(frame, ax, len(maps), col_wrap), {}
    for panel, (role, (field, title)) in zip(axes, maps.items(), strict=True):
        chart = Map(panel, frame, title)
        if role == "central_width":
            artists[role] = chart.shade(field, difference_label("width", data), cmap="cividis")
        else:
            artists[role] = chart.shade(field, axis_label(data), **shared)
        if role.startswith("outlier"):
            beyond = (field > box["fence_upper"]) | (field < box["fence_lower"])
            artists[f"{role}_beyond"] = chart.dot(beyond)
    return Drawing(axes[0].figure, axes, artists, box)


def departures(
    frame: Frame,
    found: xr.Dataset,
    flagged: np.ndarray,
    labels: Sequence[str],
    most: int,
    ax: Any,
    col_wrap: int | None,
) -> Drawing:
    """Maps of the sample's median, and of the first of the ``flagged`` less what was expected."""
    count = len(flagged)
    shown = flagged[: min(most if ax is None else np.size(ax) - 1, NAMED)]
    axes = _panels(frame, ax, len(shown) + 1, col_wrap)
    sample = clean(frame.baseline.transpose(*frame.grid, *frame.sample).to_numpy())
    shape = sample.shape[:2]
    median = xr.DataArray(median_mad(sample.reshape(*shape, -1))[0], dims=frame.grid)
    chart = Map(axes[0], frame, f"median; {count or 'no'} outlier{'s' * (count > 1)}")
    style = centred(float(median.min()), float(median.max()), frame.source)
    artists = {"median": chart.shade(median, axis_label(frame.source), **style)}
    less = difference_label("less the expected", frame.source)
    for k, (panel, at, label) in enumerate(zip(axes[1:], shown, labels, strict=False), 1):
        apart = _member(frame, at, frame.source) - _member(frame, at, found["expected"])
        reach = float(abs(apart).max())
        style = {"cmap": "RdBu_r", "vmin": -reach, "vmax": reach}
        artists[f"outlier_{k}"] = Map(panel, frame, label).shade(apart, less, **style)
    return Drawing(axes[0].figure, axes, artists, found)


def deepest_label(data: xr.DataArray, deepest: xr.DataArray) -> str:
    """The word "deepest", with the name of that curve unless it is a reference's."""
    rows = [name for name in data.dims if name not in deepest.dims]
    curve = deepest.to_numpy().ravel()
    seen = ~np.isnan(curve)
    values = data.transpose(*rows, *deepest.dims).to_numpy().reshape(-1, curve.size)
    same = np.flatnonzero((values == curve).sum(axis=1) == max(seen.sum(), 1))
    return f"deepest: {names(data, rows, same[:1])[0]}" if rows and same.size else "deepest"


class Map:
    """One panel, true to shape, with east to the right and depth downwards."""

    def __init__(self, ax: Any, frame: Frame, title: str) -> None:
        self.ax, self.dims = ax, _up_and_across(frame)
        self.up = Abscissa(ax, frame.source, self.dims[0], vertical=True)
        self.across = Abscissa(ax, frame.source, self.dims[1])
        ax.set_title(title, fontsize=9, y=1)  # A given height saves measuring the axes.
        aspect, self._wide = _shape(frame)
        if aspect:
            ax.set_aspect(aspect)

    def shade(self, field: xr.DataArray, label: str, extend: str = "neither", **style: Any) -> Any:
        values = self._arrange(field)
        style |= {"shading": "nearest", "rasterized": True}
        mesh = self.ax.pcolormesh(self.across.x, self.up.x, values, **style)
        self.ax.set_facecolor(_UNSEEN)  # White is no departure.
        strip = {"location": "bottom", "shrink": 0.4, "aspect": 40} if self._wide > _STRIP else {}
        bar = self.ax.figure.colorbar(mesh, ax=self.ax, extend=extend, **strip)
        bar.set_label(label, size=9)
        return mesh

    def dot(self, marked: xr.DataArray) -> Any:
        j, i = np.nonzero(self._arrange(marked) > 0)
        x, y = self.across.x[i], self.up.x[j]
        size = np.clip(400 / max(len(x), 1), 4, 30)  # A lone dot must still be found.
        return self.ax.scatter(
            x, y, size, "k", edgecolors="w", lw=size / 25, rasterized=len(x) > CROWD
        )

    def _arrange(self, field: xr.DataArray) -> np.ndarray:
        return self.up.arrange(self.across.arrange(field.transpose(*self.dims)).T).T


def stretch(latitudes: np.ndarray) -> float:
    """The aspect at which degrees are true to shape at the middle latitude."""
    middle = (np.nanmin(latitudes) + np.nanmax(latitudes)) / 2
    return float(1 / max(np.cos(np.deg2rad(middle)), 0.2))


def _up_and_across(frame: Frame) -> Sequence[Hashable]:
    def lean(name: Hashable) -> int:
        labels = frame.source[name]
        way, axis = compass(labels), labels.attrs.get("axis")
        if direction(labels):
            return -2
        across = way == "east" or axis == "X" or called(labels, "x|day")
        return 1 if across else -(way == "north" or axis == "Y")

    return sorted(frame.grid, key=lean)


def _shape(frame: Frame) -> tuple[float | None, float]:
    """The aspect of a map's axes if it has a true shape, and its width over its height."""
    up, across = (frame.source[name] for name in _up_and_across(frame))
    on_globe = compass(up) == "north" and compass(across) == "east"
    planar = called(up, "y|projection_y.*") and called(across, "x|projection_x.*")
    planar = (planar or units_of(up) is not None) and units_of(up) == units_of(across)
    numbers = up.dtype.kind in "iuf" and across.dtype.kind in "iuf"
    if (
        not (on_globe or (planar and numbers and not direction(up)))
        or min(up.size, across.size) < 2
    ):
        return None, 1.7
    aspect = stretch(up.to_numpy()) if on_globe else 1.0
    x = around(across.to_numpy()) if on_globe else across.to_numpy()
    return aspect, float(np.ptp(x) / (aspect * np.ptp(up.to_numpy())))


def _panels(frame: Frame, ax: Any, count: int, col_wrap: int | None) -> np.ndarray:
    wide = _shape(frame)[1]
    if wide > _STRIP:
        return panels(ax, count, col_wrap or 1, (10, 9 / wide + 1.35))
    height = min(3.6 / wide, 3.2)
    size = (max(height * wide, 1.6) + 1.7, height + 0.8)
    return panels(ax, count, col_wrap or (2 if wide > 0.8 else 3), size, "compressed")


def _member(frame: Frame, at: np.integer, maps: xr.DataArray) -> xr.DataArray:
    """The map at this flat position, with fill values as NaN."""
    where = np.unravel_index(at, [frame.source.sizes[name] for name in frame.rows])
    field = maps.isel(dict(zip(frame.rows, where, strict=True)), drop=True)
    return field.copy(data=clean(field.to_numpy()))
