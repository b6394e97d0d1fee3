"""Plots of densities, and of the results of ``ics`` and ``ics_outliers``."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
import xarray as xr

from .._frame import checks, needs_one_variable
from .._frame.align import align
from .._frame.dims import existing
from .._frame.spacing import places
from .._frame.values import numeric
from ..invariant import bayes_mean, inverse_clr
from ._facets import Col, Drawing, column, facets
from ._hue import Hue
from ._lines import NAMED, flat, legend, name_points, names, relabelled, rows_of
from ._panel import Panel
from ._style import COLOURS, GREY, axes, text

__all__ = ["densities", "eigendensities", "ics_distances", "ics_scores", "scree", "slope_densities"]


@needs_one_variable
def densities(
    data: xr.DataArray,
    dim: Hashable = "value",
    *,
    hue: Col = None,
    col: Col = None,
    col_wrap: int | None = None,
    cmap: Any = None,
    ax: Any = None,
) -> Drawing:
    """Draw densities, coloured by year or by another coordinate. Chunked data is computed.

    Parameters
    ----------
    data : DataArray
        Densities on a grid, such as one station's from :func:`xdepth.densities`.
    dim : str, default "value"
        The dimension that a density runs along.
    hue : str or DataArray, optional
        What to colour by, as in ``rainbow``; by default "year" if there is one.
    col, col_wrap : optional
        A dimension or a grouping, such as "decade", with a panel for each label; and the number of
        panels in a row.
    cmap : str or Colormap, optional
        By default "viridis", or distinct colours for a few names.
    ax : Axes, optional

    Examples
    --------
    >>> density = xdepth.datasets.warming_network(3, 10).depth.densities("day")
    >>> len(density.depth.plot.densities(col="station").ax)
    3
    """
    col = column(data, existing([dim], "dim", data), col)
    if hue is None and "year" in data.dims and "year" not in (dim, col):
        hue = "year"
    data = numeric(data).compute()
    scale = None if hue is None else Hue(data, hue, (dim,), cmap)

    def draw(ax: Any, part: xr.DataArray, shades: xr.DataArray) -> dict[str, Any]:
        panel, (rows, values) = Panel(ax, part, dim, upright=False), rows_of(part, dim)
        colours = GREY if scale is None else scale.colours(flat(shades, rows))
        return {"curves": panel.curves(panel.arrange(values), colours)}

    drawing = facets(draw, data, data if scale is None else scale.shades, ax, col, col_wrap)
    return (drawing if scale is None else scale.explain(drawing))._replace(result=data)


@needs_one_variable
def slope_densities(
    data: xr.DataArray,
    dim: Hashable = "value",
    *,
    outliers: xr.Dataset | None = None,
    label: Hashable | None = None,
    ax: Any = None,
) -> Drawing:
    """Draw slope densities and their mean against the line of no change. Chunked data is computed.

    Values at which a slope lies above the line gain on those at which it lies below. Thin vertical
    lines show where the mean crosses it.

    Parameters
    ----------
    data : DataArray
        The result of :func:`xdepth.density_trend`, or its :func:`xdepth.bayes_mean`.
    dim : str, default "value"
        The dimension that a density runs along.
    outliers : Dataset, optional
        The result of :func:`xdepth.ics_outliers`, or of another detector, for these slopes. The
        flagged ones are coloured, and the twelve farthest are named.
    label : str, optional
        A coordinate that names the slopes, if their own labels are codes.
    ax : Axes, optional

    Returns
    -------
    Drawing
        The ``figure``, ``ax``, ``artists`` by role, and the Bayes mean as ``result``.

    References
    ----------
    Mondon (2025), Figures 4, 5 and 13.

    Examples
    --------
    >>> density = xdepth.datasets.warming_network(20, 10).depth.densities("day")
    >>> density.depth.density_trend("year").depth.plot.slope_densities().artists["mean"].get_label()
    'mean of 20'
    """
    existing([dim], "dim", data)
    data = numeric(data).compute()
    rows, values = rows_of(data, dim)
    flagged = np.zeros(0, int)
    if outliers is not None:
        if not isinstance(outliers, xr.Dataset) or "outlier" not in outliers:
            raise TypeError(
                "outliers must be the Dataset that ics_outliers returns for the slopes."
            )
        if set(outliers["outlier"].dims) != set(rows):
            raise ValueError(f"outliers runs along {outliers['outlier'].dims}, the slopes {rows}.")
        size = next(name for name in ("distance", "score", "outlier") if name in outliers)
        flag, far = (
            flat(align(outliers[k], data, rows, "outliers"), rows) for k in ("outlier", size)
        )
        flagged = np.flatnonzero(flag)[np.argsort(-1.0 * far[flag], kind="stable")]

    mean, panel = bayes_mean(data, dim), Panel(ax := axes(ax), data, dim, upright=False)
    x, values, centre = panel.x, panel.arrange(values), panel.arrange(mean)
    # The slopes need not have integral 1 on this grid, if it is a part of theirs.
    values = values / np.trapezoid(values, x)[:, None]
    seen, level = np.flatnonzero(~np.isnan(values).any(axis=1)), 1 / np.ptp(x)
    others = np.setdiff1d(seen, flagged) if rows else seen[:0]
    title = f"mean of {len(seen):,}" if rows else "slope"
    at = np.flatnonzero(np.diff(centre > level))
    crossings = x[at] + np.diff(x)[at] * (level - centre[at]) / np.diff(centre)[at]
    artists = {
        "curves": panel.curves(values, "#CFCFCF", order=others),
        "mean": panel.line(centre, color="k", lw=2, zorder=5, label=title),
        "no_change": ax.axhline(level, color="k", lw=0.9, ls="--", zorder=4, label="no change"),
        "crossings": [ax.axvline(place, color=GREY, lw=0.6, zorder=0) for place in crossings[:6]],
        "outliers": panel.named(
            values[flagged], names(relabelled(data, label), rows, flagged[:NAMED])
        ),
    }
    keys = [artists["mean"], artists["no_change"], *artists["outliers"]]
    if len(others):
        rest = "slopes" if outliers is None else "not flagged"
        keys += ax.plot([], [], color="#CFCFCF", label=f"{len(others):,} {rest}")
    artists["legend"] = legend(ax, keys)
    return Drawing(ax.figure, ax, artists, mean)


def scree(data: xr.Dataset, *, ax: Any = None) -> Drawing:
    """Draw the generalised kurtoses, with the selected coordinates marked.

    Parameters
    ----------
    data : Dataset
        The result of :func:`xdepth.ics` or :func:`xdepth.ics_outliers`, for one problem.
    ax : Axes, optional

    Examples
    --------
    >>> density = xdepth.datasets.contaminated_samples("tail").depth.densities("draw")
    >>> density.depth.ics().depth.plot.scree().ax.get_ylabel()
    'generalised kurtosis'
    """
    result, ax = _one_problem(data, "kurtosis"), axes(ax)
    x, y = result.ic.values, result["kurtosis"].values
    artists = {"kurtosis": ax.plot(x, y, "o-", color=GREY)[0]}
    if "selected" in result and result.selected.any():
        chosen = result.selected.values
        artists["selected"] = ax.plot(x[chosen], y[chosen], "o", c=COLOURS[0], label="selected")[0]
        ax.legend(frameon=False)
    ax.set(xlabel="invariant coordinate", ylabel="generalised kurtosis")
    ax.locator_params(axis="x", integer=True)
    return Drawing(ax.figure, ax, artists, result)


def eigendensities(
    data: xr.Dataset,
    *,
    components: int | Sequence[int] | None = None,
    score: float = 3.0,
    ax: Any = None,
) -> Drawing:
    """Draw what each coordinate means: the centre, moved either way by its dual eigenfunction.

    In the Bayes space the curves are densities. Otherwise they are in the data's own terms.

    Parameters
    ----------
    data : Dataset
        The result of :func:`xdepth.ics` or :func:`xdepth.ics_outliers`, for one problem.
    components : int or sequence of int, optional
        How many leading coordinates, or which. By default those selected, else the first three.
    score : float, default 3
        The score of the curves that are drawn.
    ax : sequence of Axes, optional
        One for each coordinate.

    Examples
    --------
    >>> density = xdepth.datasets.contaminated_samples("tail").depth.densities("draw")
    >>> len(density.depth.ics().depth.plot.eigendensities(components=2).ax)
    2
    """
    result = _one_problem(data, "duals")
    if result.center.ndim != 1:
        raise ValueError(
            f"These functions run along {result.center.dims}, and the plot draws curves. Map "
            "one with result.duals.sel(ic=1).plot()."
        )
    if components is None:
        chosen = result.ic.values[result.selected.values] if "selected" in result else []
        components = list(chosen) or list(result.ic.values[:3])
    elif not isinstance(components, Sequence | np.ndarray):
        components = list(range(1, checks.count(components, "components") + 1))
    (dim,) = result.center.dims
    steps = xr.DataArray([0, score, -score], dims="ic_step")
    curves = result.center + steps * _coordinates(result.duals, components)
    bayes = result.attrs.get("space") == "bayes" and "gram" not in result.attrs
    curves = (inverse_clr(curves, dim) if bayes else curves).transpose("ic", "ic_step", dim)
    if not bayes:
        curves.attrs = result.center.attrs
    styles = [("centre", "k", ":"), (f"score {score:+g}", COLOURS[0], "-")]
    styles.append((f"score {-score:+g}", COLOURS[1], "-"))

    def draw(ax: Any, part: xr.DataArray, _: Any) -> dict[str, Any]:
        along = Panel(ax, part, dim, upright=False if bayes else None)
        lines = {
            name: along.line(values, color=colour, ls=dashes, label=name)
            for values, (name, colour, dashes) in zip(
                along.arrange(part.values), styles, strict=True
            )
        }
        ax.legend(frameon=False, fontsize=8)
        return lines

    return facets(draw, curves, curves, ax, "ic", None)


def ics_scores(
    data: xr.Dataset,
    *,
    components: tuple[int, int] = (1, 2),
    label: Hashable | None = None,
    ax: Any = None,
) -> Drawing:
    """Draw two invariant coordinates against each other, and name the farthest outliers.

    Parameters
    ----------
    data : Dataset
        The result of :func:`xdepth.ics` or :func:`xdepth.ics_outliers`, for one problem.
    components : (int, int), default (1, 2)
    label : str, optional
        A coordinate that names the samples, if their own labels are codes.
    ax : Axes, optional

    Examples
    --------
    >>> density = xdepth.datasets.contaminated_samples("tail").depth.densities("draw")
    >>> density.depth.ics_outliers().depth.plot.ics_scores().ax.get_xlabel()
    'invariant coordinate 1'
    """
    result = _one_problem(data, "scores")
    if np.shape(components) != (2,):
        raise ValueError(f"components must be two numbers, such as (1, 2), not {components!r}.")
    x, y = rows_of(_coordinates(result.scores, components), "ic")[1].T
    ax = axes(ax)
    ax.set_xlabel(f"invariant coordinate {components[0]}")
    ax.set_ylabel(f"invariant coordinate {components[1]}")
    return Drawing(ax.figure, ax, _points(ax, x, y, result, label), result)


def ics_distances(data: xr.Dataset, *, label: Hashable | None = None, ax: Any = None) -> Drawing:
    """Draw each sample's ICS distance with the cut-off, and name the farthest outliers.

    Parameters
    ----------
    data : Dataset
        The result of :func:`xdepth.ics_outliers`, for one problem.
    label : str, optional
        A coordinate that names the samples, if their own labels are codes.
    ax : Axes, optional

    Examples
    --------
    >>> density = xdepth.datasets.contaminated_samples("tail").depth.densities("draw")
    >>> sorted(density.depth.ics_outliers().depth.plot.ics_distances().artists)
    ['cutoff', 'names', 'outliers', 'points']
    """
    result, ax = _one_problem(data, "distance"), axes(ax)
    rows, limit = _rows(result), float(result.cutoff)
    y = flat(result.distance, rows)
    numbered = len(rows) == 1 and result[rows[0]].dtype.kind in "iuf"
    x = places(result.distance, rows[0]) if numbered else np.arange(len(y))
    ax.set_xlabel(text(", ".join(map(str, rows))) + ("" if numbered else " (position)"))
    ax.set_ylabel("squared ICS distance")
    line = None
    if np.isnan(limit):
        ax.set_title("No coordinate departs from normality")
    else:
        line = ax.axhline(limit, color="k", ls="--", lw=0.8, label=f"cut-off {limit:.3g}")
        legend(ax, [line])
    return Drawing(ax.figure, ax, _points(ax, x, y, result, label) | {"cutoff": line}, result)


def _one_problem(data: Any, needed: str) -> xr.Dataset:
    """The computed result, without the coordinates that chunked data turned out not to have."""
    if not isinstance(data, xr.Dataset) or needed not in data or "kurtosis" not in data:
        maker = "ics_outliers" if needed == "distance" else "ics or ics_outliers"
        raise TypeError(f"This plot takes the Dataset that {maker} returns. Call that first.")
    problems = [name for name in data["kurtosis"].dims if name != "ic"]
    if any(data.sizes[name] > 1 for name in problems):
        raise ValueError(f"The result holds separate problems along {problems}. Select one.")
    result = data.squeeze(problems).compute()
    return result.isel(ic=result["kurtosis"].notnull().values)


def _coordinates(array: xr.DataArray, numbers: Any) -> xr.DataArray:
    if not len(numbers) or not np.isin(numbers, array.ic).all():
        raise ValueError(f"components={numbers} must be among {array.ic.values.tolist()}.")
    return array.sel(ic=list(numbers))


def _rows(result: xr.Dataset) -> list[Hashable]:
    return [name for name in result.scores.dims if name != "ic"]


def _points(
    ax: Any, x: np.ndarray, y: np.ndarray, result: xr.Dataset, label: Hashable | None
) -> dict[str, Any]:
    if "outlier" not in result:
        return {"points": ax.scatter(x, y, 12, GREY)}
    rows = _rows(result)
    flagged = flat(result.outlier, rows).astype(bool)
    order = np.argsort(-flat(result.distance, rows))
    named = order[flagged[order]][:NAMED]
    shown = relabelled(result.distance, label)
    return {
        "points": ax.scatter(x[~flagged], y[~flagged], 12, GREY),
        "outliers": ax.scatter(x[flagged], y[flagged], 18, COLOURS[0]),
        "names": name_points(ax, x[named], y[named], names(shown, rows, named.tolist())),
    }
