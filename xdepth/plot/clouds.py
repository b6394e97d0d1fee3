"""Plots of points in the plane: the bagplot, and the contours of any depth."""

from collections.abc import Hashable, Sequence
from functools import partial
from typing import Any

import numpy as np
import xarray as xr

from .. import detect
from .._frame import Dims, Frame, checks, needs_one_variable
from .._frame.checks import count
from .._frame.units import units_of
from .._frame.values import numeric
from .._scoring.method import Method, resolve
from .._scoring.ordering import rounded
from ._facets import Col, Drawing, column, facets, panel_sample, per_panel
from ._lines import NAMED, flat, legend, name_points, names, rows_of, worst_first
from ._style import COLOURS, CROWD, GREY, label_text, pyplot, text

__all__ = ["bagplot", "contours"]


@needs_one_variable
def bagplot(
    data: xr.DataArray,
    dim: Hashable,
    *,
    factor: float = 3.0,
    method: Method = "halfspace",
    sample: Dims | None = None,
    reference: xr.DataArray | None = None,
    fence: bool = False,
    ax: Any = None,
    col: Col = None,
    col_wrap: int | None = None,
) -> Drawing:
    """Draw the median, the bag, the loop around the points within the fence, and the outliers.

    Chunked data is computed.

    Parameters
    ----------
    {points}
    {shared}
    factor : float, default 3
        How many times the bag is magnified, as in ``xdepth.bagplot``.
    fence : bool, default False
        Draw the fence too.
    ax, col, col_wrap : optional
        The axes to draw on; a dimension with a panel for each label; the panels in a row.

    Returns
    -------
    Drawing
        ``figure``, ``ax``, ``artists``, and as ``result`` the Dataset of ``xdepth.bagplot``.

    Examples
    --------
    >>> sorted(xdepth.datasets.point_cloud("normal", 50).depth.plot.bagplot("axis").artists)
    ['bag', 'center', 'loop', 'names', 'outliers', 'points']
    """
    col = column(data, dim, col)
    frame = _plane(data, dim, sample, reference, col)
    options: dict[str, Any] = {"factor": factor, "method": method, "sample": frame.sample}
    result = per_panel(col, detect.bagplot, frame.source, dim, reference=reference, **options)
    return facets(partial(_draw_bag, frame.grid[0], fence), frame.source, result, ax, col, col_wrap)


@needs_one_variable
def contours(
    data: xr.DataArray,
    dim: Hashable,
    *,
    method: Method = "halfspace",
    fraction: float | Sequence[float] = (0.25, 0.5, 0.75),
    resolution: int = 120,
    sample: Dims | None = None,
    reference: xr.DataArray | None = None,
    ax: Any = None,
    col: Col = None,
    col_wrap: int | None = None,
) -> Drawing:
    """Draw the regions that hold the deepest points. They need not be convex, or in one piece.

    The depth is taken on a grid. A region is where it reaches the level that this share of the
    sample reaches. With ``reference``, the regions are the reference's, under the data's points.
    Chunked data is computed.

    Parameters
    ----------
    {points}
    {shared}
    method : str or callable, default "halfspace"
        A depth of points, such as "weighted_halfspace".
    fraction : float or sequence of float, default (0.25, 0.5, 0.75)
        The share of the sample in each region.
    resolution : int, default 120
        Grid nodes along each axis.
    ax, col, col_wrap : optional
        The axes to draw on; a dimension with a panel for each label; the panels in a row.

    Returns
    -------
    Drawing
        ``figure``, ``ax``, ``artists``, and as ``result`` a Dataset: the ``surface`` of depths at
        the ``nodes``, and for each ``fraction`` its ``level`` and the region's ``area``.

    Examples
    --------
    >>> cloud = xdepth.datasets.point_cloud("square", 500)
    >>> cloud.depth.plot.contours("axis", fraction=0.5).result.area.round(1).values
    array([0.5])
    """
    col = column(data, dim, col)
    frame = _plane(data, dim, sample, reference, col)
    dim = frame.grid[0]
    shares = sorted({checks.share(share, "fraction") for share in np.ravel(fraction).tolist()})
    if not shares or count(resolution, "resolution") < 2:
        raise ValueError("Contours need at least one fraction, and a resolution of at least 2.")

    def regions(data: xr.DataArray, dim: Hashable, reference: Any) -> xr.Dataset:
        baseline = Frame(data, dim, sample=frame.sample, reference=reference).baseline.compute()
        if not frame.batch:
            return _regions(baseline, dim, method, shares, resolution)
        parts = [baseline.isel({col: i}) for i in range(data.sizes[col])]
        found = [_regions(part, dim, method, shares, resolution) for part in parts]
        return xr.concat(found, data[col], data_vars="all", coords="minimal", join="exact")

    result = per_panel(col, regions, frame.source, dim, reference=reference)
    return facets(partial(_draw_contours, dim), frame.source, result, ax, col, col_wrap)


def _plane(
    data: xr.DataArray,
    dim: Hashable,
    sample: Dims | None,
    reference: xr.DataArray | None,
    col: Hashable | None,
) -> Frame:
    sample = panel_sample(data, dim, col, sample, reference)
    frame = Frame(numeric(data).compute(), dim, sample=sample, reference=reference, least=3)
    if frame.points != 2 or len(frame.grid) > 1:
        raise ValueError(
            f"This plot needs two coordinates along one dimension, but {frame.grid} holds "
            f"{frame.points}. Select two."
        )
    if set(frame.batch) - {col}:
        raise ValueError(
            f"There are independent problems along {frame.batch}, and a panel shows one. Select "
            "one, or name a dimension as col=."
        )
    return frame


def _regions(
    sample: xr.DataArray, dim: Hashable, method: Method, shares: list[float], resolution: int
) -> xr.Dataset:
    rows, points = rows_of(sample, dim)
    depth = rounded(flat(resolve(method)(sample, dim), rows))
    points, depth = points[~np.isnan(depth)], depth[~np.isnan(depth)]
    levels, nodes = np.full(len(shares), np.nan), np.full((resolution, 2), np.nan)
    if len(depth):
        levels = np.quantile(depth, np.round(1 - np.array(shares), 12), method="higher")
        # The grid spans the outermost region, so that a wild point cannot make it coarse.
        inside = points[depth >= levels[-1]]
        margin = 0.15 * np.where(np.ptp(inside, axis=0) > 0, np.ptp(inside, axis=0), 1)
        nodes = np.linspace(inside.min(axis=0) - margin, inside.max(axis=0) + margin, resolution)
    labels = {dim: sample[dim].variable} if dim in sample.coords else {}
    grid = xr.DataArray(np.stack(np.meshgrid(*nodes.T), -1), labels, ("_y", "_x", dim))
    surface = rounded(resolve(method)(grid, dim, reference=sample).to_numpy())
    area = (surface >= levels[:, None, None]).sum(axis=(1, 2)) * (nodes[1] - nodes[0]).prod()
    variables = {
        "surface": (("y_node", "x_node"), surface),
        "nodes": (("node", dim), nodes),
        "level": ("fraction", levels),
        "area": ("fraction", area),
    }
    return xr.Dataset(variables, labels | {"fraction": shares})


def _scatter(ax: Any, data: xr.DataArray, dim: Hashable, points: np.ndarray) -> Any:
    units = units_of(data)
    for label, setter in zip(data[dim].to_index(), (ax.set_xlabel, ax.set_ylabel), strict=True):
        name = label_text(label) if dim in data.coords else text(f"{dim} {label}")
        if dim in data.coords and data[dim].dtype.kind in "iufmM":  # Such a label names nothing.
            clear = data.name and (data[dim].dtype.kind == "M" or dim == "time_of_day")
            name = f"{text(data.name)} at " * bool(data.name) + (
                name if clear else f"{text(dim)} = {name}"
            )
        setter(f"{name} [{text(units)}]" if units else name)
    size = float(np.clip(3000 / max(len(points), 1), 1.5, 12))
    # A crowd would hide the regions, so it goes beneath them, and they show it through.
    colour, zorder = ("#333333", 3) if len(points) <= 1000 else ("#555555", 0.5)
    return ax.scatter(*points.T, size, colour, lw=0, zorder=zorder, rasterized=len(points) > CROWD)


def _draw_bag(
    dim: Hashable, fence: bool, ax: Any, data: xr.DataArray, result: xr.Dataset
) -> dict[str, Any]:
    from scipy.spatial import ConvexHull

    rows, points = rows_of(data, dim)
    outlier, score = flat(result["outlier"], rows), flat(result["score"], rows)
    outline = result["bag"].transpose("vertex", dim).to_numpy()
    loop = np.concatenate([outline, points[~outlier & ~np.isnan(score)]])
    if not np.isnan(outline).any():  # Joggling lets Qhull take points on one line.
        scaled = (loop - loop[0]) / np.where(np.ptp(loop, axis=0) > 0, np.ptp(loop, axis=0), 1)
        loop = loop[ConvexHull(scaled, qhull_options="QJ").vertices] if scaled.any() else loop
    flagged = worst_first(outlier, score)
    centre = result["center"].to_numpy()
    artists = {
        "loop": ax.fill(*loop.T, fc=(COLOURS[5], 0.22), ec=COLOURS[5], lw=0.8)[0],
        "bag": ax.fill(*outline.T, fc=("#7DB6E2", 0.85), ec=COLOURS[1], lw=1)[0],
        "points": _scatter(ax, data, dim, points[~outlier]),
        "outliers": ax.scatter(*points[flagged].T, 18, COLOURS[0], lw=0, zorder=4),
        "center": ax.plot(*centre, "P", ms=9, mfc="white", mec="black", zorder=5)[0],
    }
    if fence:
        ring = result["fence"].transpose(dim, "vertex").to_numpy()
        artists["fence"] = ax.fill(*ring, fill=False, ec=GREY, ls="--", lw=0.8)[0]
    named = flagged[:NAMED].tolist()
    artists["names"] = name_points(ax, points[named, 0], points[named, 1], names(data, rows, named))
    return artists


def _draw_contours(
    dim: Hashable, ax: Any, data: xr.DataArray, result: xr.Dataset
) -> dict[str, Any]:
    from matplotlib.patches import Patch

    shares, surface = result["fraction"].to_numpy(), result["surface"].to_numpy()
    x, y = result["nodes"].transpose(dim, "node").to_numpy()
    colours = pyplot().get_cmap("Blues")(np.linspace(0.7, 0.2, len(shares)), alpha=0.85)
    regions = [
        ax.contourf(x, y, surface, [bottom - 1e-9 * abs(bottom), np.inf], colors=[colour])
        for bottom, colour in zip(result["level"].values[::-1], colours[::-1], strict=True)
        if (surface >= bottom).any()
    ]
    ax.use_sticky_edges = False
    artists = {"regions": regions, "points": _scatter(ax, data, dim, rows_of(data, dim)[1])}
    keys = [
        Patch(fc=c, label=f"deepest {100 * s:g}%") for s, c in zip(shares, colours, strict=True)
    ]
    artists["legend"] = legend(ax, keys)
    return artists
