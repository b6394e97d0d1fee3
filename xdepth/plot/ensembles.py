"""The contour boxplot of an ensemble of maps."""

from collections.abc import Hashable
from functools import partial
from typing import Any

import numpy as np
import xarray as xr

from .._engine import Field, Output, sweep
from .._frame import Dims, Frame, Weights, checks, needs_one_variable
from .._frame.units import units_of
from .._frame.values import numeric
from .._kernels.clean import clean
from .._scoring.ordering import Order, rounded
from ..depths import inclusion
from ._facets import Drawing, facets, panel_sample, require_panels
from ._lines import flat, legend, names, worst_first
from ._maps import Map
from ._style import COLOURS, GREY, text

__all__ = ["contour_boxplot"]

_CENTRAL, _WHOLE, _UNSEEN = "#6FA8D2", "#D3E5F3", "#EEEEEE"
_OUTLYING = [COLOURS[k] for k in (0, 2, 3, 4)]
_DASHES = ["--", "-.", ":"]
_NAMED = len(_OUTLYING) * len(_DASHES)


@needs_one_variable
def contour_boxplot(
    data: xr.DataArray,
    dim: Dims,
    *,
    isovalue: float | None = None,
    fraction: float = 0.5,
    factor: float = 1.5,
    sample: Dims | None = None,
    weights: Weights = None,
    col: Hashable | None = None,
    col_wrap: int | None = None,
    ax: Any = None,
) -> Drawing:
    """Draw an ensemble's median contour, its 50% and 100% bands, and the outlying members.

    Members are ordered by ``inclusion``. A band is where some of its members lie above
    ``isovalue`` and some do not; the 100% band is that of all but the outliers. Places that no
    member has are grey. Chunked data is computed.

    Parameters
    ----------
    {shared}
    dim : sequence of str
        The two dimensions of a map.
    isovalue : float, optional
        The level of the contour. Without it, the data must be regions: booleans, or 0 and 1.
    fraction : float, default 0.5
        The share of the members in the inner band.
    factor : float, default 1.5
        An outlier's depth lies this many interquartile ranges below the lower quartile.
    col, col_wrap, ax
        As in ``rainbow``.

    Returns
    -------
    Drawing
        The ``figure``, ``ax``, ``artists`` by role, and as ``result`` a Dataset with each member's
        ``inclusion`` and whether it is the ``median``, ``central`` or an ``outlier``.

    References
    ----------
    Whitaker, Mirzargar and Kirby (2013); Chaves-de-Plaza and others (2024).

    Examples
    --------
    >>> x = xr.DataArray(np.arange(-9, 10), dims="x")
    >>> radius = xr.DataArray([5, 5.2, 5.6, 6, 6.2, 6.5, 2], dims="member")
    >>> height = radius - np.hypot(x.rename(x="y"), x)
    >>> drawn = height.depth.plot.contour_boxplot(("y", "x"), isovalue=0)
    >>> np.flatnonzero(drawn.result.outlier)
    array([6])
    """
    fraction, factor = checks.share(fraction, "fraction"), checks.positive(factor, "factor")
    sample, data = panel_sample(data, dim, col, sample, None), numeric(data).compute()
    frame = Frame(data, dim, sample=sample).using({"weights": weights})
    if len(frame.grid) != 2 or min(data.sizes[name] for name in frame.grid) < 2:
        raise ValueError(
            f"contour_boxplot draws maps, so dim must be two dimensions of at least two points, "
            f"not { ({name: data.sizes[name] for name in frame.grid}) }. For curves: boxplot."
        )
    require_panels(frame, col)
    depth = inclusion(data, dim, isovalue=isovalue, sample=sample, weights=weights).compute()
    order, flags = Order(frame, depth), [Output("curve", dtype=bool)]
    (outlier,) = sweep(
        partial(_outlying, factor), [order.depth], flags, frame.axes, whole="problem", name="fence"
    )
    central = Field(order.central(fraction).array & ~outlier.array, "curve")
    roles = {
        "median": (order.central(1 / frame.size), "is the deepest member"),
        "central": (central, "is a central member"),
        "outlier": (outlier, "is an outlying member"),
    }
    found = {
        key: frame.variable(field, {"long_name": name}) for key, (field, name) in roles.items()
    }
    attrs = {"isovalue": depth.attrs.get("isovalue"), "fraction": fraction, "factor": factor}
    result = frame.dataset({"inclusion": depth, **found}, attrs).compute()
    return facets(partial(_draw, frame), data, result, ax, col, col_wrap)


def _outlying(factor: float, depths: np.ndarray) -> np.ndarray:
    depths = rounded(depths)
    known = np.where(np.isnan(depths).all(axis=1, keepdims=True), 0, depths)
    low, high = np.nanquantile(known, [0.25, 0.75], axis=1, keepdims=True)
    return depths < low - factor * (high - low)


def _draw(frame: Frame, ax: Any, data: xr.DataArray, found: xr.Dataset) -> dict[str, Any]:
    from matplotlib.lines import Line2D
    from matplotlib.patches import Patch

    rows = [name for name in data.dims if name not in frame.grid]
    chart = _Contours(ax, frame, found.attrs.get("isovalue"))
    maps = data.transpose(*rows, *frame.grid).to_numpy()
    maps = clean(maps, np.result_type(maps.dtype, np.float32)).reshape(-1, *maps.shape[-2:])
    depth, median, central, outlier = (flat(found[key], rows) for key in found.data_vars)
    usual = ~outlier & ~np.isnan(depth)

    artists: dict[str, Any] = {"unobserved": chart.blank(np.isnan(maps).all(axis=0))}
    keys: list[Any] = []
    bands = ("band", usual, 1, _WHOLE), ("central", central, found.attrs["fraction"], _CENTRAL)
    for role, chosen, share, colour in bands:
        if chosen.any():
            artists[role] = chart.band(maps[chosen], colour)
            label = f"{100 * share:g}% band: {chosen.sum():,} members"
            keys.insert(0, Patch(color=colour, label=label))

    def line(at: Any, role: str, colour: str, dashes: str, width: float) -> tuple[Any, Any]:
        drawn = chart.line(maps[at], colour, dashes, width)
        (name,) = names(data, rows, [at])
        name = f"{text(rows[0])} {name}" if name.isdigit() else name
        label = f"{role}: {name}" + " (no contour)" * (drawn is None)
        return drawn, Line2D([], [], color=colour, ls=dashes, lw=width, label=label)

    worst = worst_first(outlier, -depth)
    artists["outliers"] = [chart.line(maps[at], GREY, "-", 0.5) for at in worst[_NAMED:]]
    for k, at in enumerate(worst[:_NAMED]):
        turn, hue = divmod(k, len(_OUTLYING))
        drawn, key = line(at, "outlier", _OUTLYING[hue], _DASHES[turn], 1.1)
        artists["outliers"].insert(k, drawn)
        keys.append(key)
    if len(worst) > _NAMED:
        keys.append(
            Line2D([], [], color=GREY, lw=0.5, label=f"{len(worst) - _NAMED:,} more outliers")
        )
    if not len(worst):
        keys.append(Line2D([], [], ls="", label="no outliers"))
    for at in np.flatnonzero(median)[:1]:
        artists["median"], key = line(at, "median", "black", "-", 1.8)
        keys.insert(0, key)
    artists["legend"] = legend(ax, keys)
    artists["legend"].set_title(chart.name, {"size": 9})
    artists["legend"].set_alignment("left")
    artists["legend"].set_bbox_to_anchor((1.02, 1))  # Clear of the last tick's label.
    return artists


class _Contours(Map):
    """A map, true to shape, of where fields cross a level."""

    def __init__(self, ax: Any, frame: Frame, isovalue: float | None) -> None:
        super().__init__(ax, frame, ax.get_title())
        data, self.grid = frame.source, frame.grid
        self.level = 0.5 if isovalue is None else isovalue
        name = data.attrs.get("long_name") or data.name
        level = "" if isovalue is None else f"{isovalue:g} {units_of(data) or ''}".strip()
        self.name = text(" = ".join(str(part) for part in (name, level) if part))
        x, y = self.across.x, self.up.x
        ax.set(xlim=x[[0, -1]], ylim=y[[0, -1]])
        alike = units_of(data[self.dims[0]]) == units_of(data[self.dims[1]])
        if ax.get_aspect() == "auto" and alike and 0.1 <= np.ptp(x) / np.ptp(y) <= 10:
            ax.set_aspect("equal")

    def _over(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The height above the level. What is at the level, at its own precision, is outside."""
        above = self._arrange(xr.DataArray(values - self.level, dims=self.grid))
        reach = np.abs(above[np.isfinite(above)]).max(initial=0) or 1
        return self.across.x, self.up.x, np.where(above == 0, -1e-9, above / reach).clip(-2, 2)

    def line(self, values: np.ndarray, colour: str, dashes: str, width: float) -> Any:
        x, y, above = self._over(values)
        if not ((above > 0).any() and (above < 0).any()):
            return None
        return self.ax.contour(x, y, above, [0], colors=colour, linestyles=dashes, linewidths=width)

    def band(self, members: np.ndarray, colour: str) -> Any:
        """The union less the intersection. Clipping one by the other keeps it smooth where thin."""
        union = self.ax.contourf(*self._over(np.fmax.reduce(members)), [0, 3], colors=colour)
        outside = self.ax.contourf(*self._over(np.fmin.reduce(members)), [-3, 0])
        (path,) = outside.get_paths()
        union.set_clip_path(path, outside.get_transform())
        union.set_visible(len(path) > 0)
        outside.remove()
        return union

    def blank(self, unseen: np.ndarray) -> Any:
        if not unseen.any():
            return None
        marked = self._arrange(xr.DataArray(unseen, dims=self.grid))
        return self.ax.contourf(self.across.x, self.up.x, marked, [0.01, 2], colors=_UNSEEN)
