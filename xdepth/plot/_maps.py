"""The surface boxplot: a boxplot of maps, drawn as maps."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
import xarray as xr

from .._kernels.clean import clean
from ._abscissa import Abscissa
from ._facets import Drawing, panels
from ._lines import flat, names
from ._style import axis_label

#: Outliers that get a map of their own.
_SHOWN = 4
_EASTINGS = ("lon", "longitude", "rlon", "x")


def surface_boxplot(
    data: xr.DataArray, grid: Sequence[Hashable], box: xr.Dataset, ax: Any, col_wrap: int | None
) -> Drawing:
    """Maps of the deepest field, the central region, and the outliers with the largest excess."""
    first = data[grid[0]]
    eastward = str(first.name).lower() in _EASTINGS or first.attrs.get("axis") == "X"
    y, x = grid[::-1] if eastward else grid
    rows = [name for name in data.dims if name not in grid]
    flagged = np.flatnonzero(flat(box["outlier"], rows))
    count = len(flagged)
    room = _SHOWN if ax is None else max(np.size(ax) - 4, 0)
    flagged = flagged[np.argsort(-flat(box["excess"], rows)[flagged], kind="stable")][:room]
    share = f"central {100 * box.attrs['fraction']:g}%"
    maps = {
        "deepest": (box["deepest"], deepest_label(data, box["deepest"])),
        "central_width": (box["central_upper"] - box["central_lower"], f"{share}: width"),
        "central_lower": (box["central_lower"], f"{share}: lower edge"),
        "central_upper": (box["central_upper"], f"{share}: upper edge"),
    }
    for k, (at, label) in enumerate(zip(flagged, names(data, rows, flagged), strict=True), 1):
        where = np.unravel_index(at, [data.sizes[name] for name in rows])
        title = f"outlier {k} of {count}: {label}"
        maps[f"outlier_{k}"] = data.isel(dict(zip(rows, where, strict=True))), title

    edges = np.stack([box["central_lower"], box["central_upper"]])
    low, high = np.nanquantile(edges, [0.002, 0.998]) if np.isfinite(edges).any() else (0, 1)
    axes, artists = panels(ax, len(maps), col_wrap or 2, (5.2, 2.7)), {}
    for panel, (role, (field, title)) in zip(axes, maps.items(), strict=True):
        across, up = Abscissa(panel, data, x), Abscissa(panel, data, y, vertical=True)
        values = up.arrange(across.arrange(clean(field.transpose(y, x).to_numpy())).T).T
        style = {"cmap": "cividis"} if role == "central_width" else {"vmin": low, "vmax": high}
        artists[role] = panel.pcolormesh(across.x, up.x, values, shading="nearest", **style)
        extend = "neither" if role == "central_width" else "both"
        panel.figure.colorbar(artists[role], ax=panel, label=axis_label(data), extend=extend)
        if role.startswith("outlier"):
            beyond = (field > box["fence_upper"]) | (field < box["fence_lower"])
            marked = up.arrange(across.arrange(beyond.transpose(y, x)).T) > 0
            i, j = np.nonzero(marked)
            artists[f"{role}_beyond"] = panel.scatter(across.x[i], up.x[j], 4, "#D55E00", lw=0)
            title += " (dots: beyond the fences)"
        panel.set_title(title, fontsize=9)
    return Drawing(axes[0].figure, axes, artists, box)


def deepest_label(data: xr.DataArray, deepest: xr.DataArray) -> str:
    """The word "deepest", with the name of that curve unless it is a reference's."""
    rows = [name for name in data.dims if name not in deepest.dims]
    curve = deepest.to_numpy().ravel()
    seen = ~np.isnan(curve)
    values = data.transpose(*rows, *deepest.dims).to_numpy().reshape(-1, curve.size)
    same = np.flatnonzero((values == curve).sum(axis=1) == max(seen.sum(), 1))
    return f"deepest: {names(data, rows, same[:1])[0]}" if rows and same.size else "deepest"
