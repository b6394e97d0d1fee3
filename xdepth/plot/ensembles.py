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
from ._lines import flat, full_names, key, legend, worst_first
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
    reference: xr.DataArray | None = None,
    weights: Weights = None,
    col: Hashable | None = None,
    col_wrap: int | None = None,
    ax: Any = None,
) -> Drawing:
    """Draw an ensemble's median contour, its 50% and 100% bands, and the outlying members.

    Members are ordered by ``inclusion``. A band is where some of its members lie above
    ``isovalue`` and some do not; the 100% band is that of all but the outliers. Places that no
    member has are grey. With ``reference``, the boxplot is the reference's, and the data's own
    contours, such as that of the verifying analysis, are drawn over it. Chunked data is computed.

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
        ``inclusion`` and whether it is the ``median``, ``central`` or an ``outlier``. With
        ``reference``, it has only the data's ``inclusion`` in that.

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
    sample, data = panel_sample(data, dim, col, sample, reference), numeric(data).compute()
    frame = Frame(data, dim, sample=sample, reference=reference).using({"weights": weights})
    if len(frame.grid) != 2 or min(data.sizes[name] for name in frame.grid) < 2:
        raise ValueError(
            f"contour_boxplot draws maps, so dim must be two dimensions of at least two points, "
            f"not { ({name: data.sizes[name] for name in frame.grid}) }. For curves: boxplot."
        )
    require_panels(frame, col)
    depths = partial(inclusion, dim=dim, isovalue=isovalue, sample=frame.sample, weights=weights)
    if reference is None:
        result = _ranked(frame, depths(data).compute(), fraction, factor)
        return facets(partial(_draw, frame), data, result, ax, col, col_wrap)
    ensemble = numeric(frame.baseline).compute()
    own = Frame(ensemble, dim, sample=frame.sample).using({"weights": weights})
    boxes = _ranked(own, depths(ensemble).compute(), fraction, factor)
    result = depths(data, reference=reference).compute().to_dataset()
    count = 1 if col is None else data.sizes[col]
    where = [{col: i} if col in own.batch else {} for i in range(count)]
    parts = [[each.isel(one) for one in where] for each in (ensemble, boxes)]

    def draw(ax: Any, new: xr.DataArray, _: Any, *box: Any) -> dict[str, Any]:
        return _draw(frame, ax, box[0], box[1], new)

    return facets(draw, data, result, ax, col, col_wrap, *parts)


def _ranked(frame: Frame, depth: xr.DataArray, fraction: float, factor: float) -> xr.Dataset:
    """The members' depths, and which are the median, central and outlying."""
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
    return frame.dataset({"inclusion": depth, **found}, attrs).compute()


def _outlying(factor: float, depths: np.ndarray) -> np.ndarray:
    depths = rounded(depths)
    known = np.where(np.isnan(depths).all(axis=1, keepdims=True), 0, depths)
    low, high = np.nanquantile(known, [0.25, 0.75], axis=1, keepdims=True)
    return depths < low - factor * (high - low)


def _maps_of(frame: Frame, data: xr.DataArray) -> tuple[list[Hashable], np.ndarray]:
    rows = [name for name in data.dims if name not in frame.grid]
    maps = data.transpose(*rows, *frame.grid).to_numpy()
    return rows, clean(maps, np.result_type(maps.dtype, np.float32)).reshape(-1, *maps.shape[-2:])


def _draw(
    frame: Frame, ax: Any, data: xr.DataArray, found: xr.Dataset, new: xr.DataArray | None = None
) -> dict[str, Any]:
    from matplotlib.patches import Patch

    chart, (rows, maps) = _Contours(ax, frame, found.attrs.get("isovalue")), _maps_of(frame, data)
    depth, median, central, outlier = (flat(found[name], rows) for name in found.data_vars)
    usual = ~outlier & ~np.isnan(depth)

    artists: dict[str, Any] = {"unobserved": chart.blank(np.isnan(maps).all(axis=0))}
    keys: list[Any] = []

    def line(values: np.ndarray, label: str, colour: str, dashes: str, width: float) -> Any:
        drawn = chart.line(values, colour, dashes, width)
        keys.append(key(label + " (no contour)" * (drawn is None), c=colour, ls=dashes, lw=width))
        return drawn

    def named(lines: np.ndarray, labels: list[str], rest: str, dashes: list[str]) -> list[Any]:
        """The lines that have labels in colour, and any others in grey."""
        styles = [(colour, each) for each in dashes for colour in _OUTLYING]
        drawn = [
            line(values, label, *style, 1.1)
            for values, label, style in zip(lines, labels, styles, strict=False)
        ]
        if more := len(lines) - len(drawn):
            keys.append(key(f"{more:,} {'more ' * bool(drawn)}{rest}", color=GREY, lw=0.5))
        return drawn + [chart.line(values, GREY, "-", 0.5) for values in lines[len(drawn) :]]

    for at in np.flatnonzero(median)[:1]:
        (name,) = full_names(data, rows, [at])
        artists["median"] = line(maps[at], f"median: {name}", "black", "-", 1.8)
    bands = ("central", central, found.attrs["fraction"], _CENTRAL), ("band", usual, 1, _WHOLE)
    for layer, (role, chosen, share, colour) in enumerate(bands):
        if chosen.any():
            artists[role] = chart.band(maps[chosen], colour)
            artists[role].set_zorder(1.2 - layer / 10)
            label = f"{100 * share:g}% band: {chosen.sum():,} members"
            keys.append(Patch(color=colour, label=label))

    worst = worst_first(outlier, -depth)
    labels = full_names(data, rows, worst[: _NAMED if new is None else 0])
    artists["outliers"] = named(maps[worst], [f"outlier: {k}" for k in labels], "outlying", _DASHES)
    if new is not None:
        rows, maps = _maps_of(frame, new)
        labels = full_names(new, rows, range(min(len(maps), _NAMED)))
        artists["contours"] = named(maps, labels, "maps", ["-", *_DASHES])
    elif not len(worst):
        keys.append(key("no outliers", ls=""))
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
