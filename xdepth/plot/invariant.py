"""Plots of the results of ``ics`` and ``ics_outliers``."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
import xarray as xr

from .._frame import checks
from .._frame.spacing import places
from ..invariant import inverse_clr
from ._facets import Drawing, facets
from ._lines import NAMED, flat, legend, name_points, names, relabelled, rows_of, worst_first
from ._panel import Panel
from ._style import COLOURS, GREY, axes, text

__all__ = ["eigendensities", "ics_distances", "ics_scores", "scree"]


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

    drawing = facets(draw, curves, curves, ax, "ic", None)
    for panel, number in zip(drawing.ax, components, strict=True):
        panel.set_title(f"invariant coordinate {number}", y=1)
    return drawing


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
    named = worst_first(flagged, flat(result.distance, rows))[:NAMED]
    shown = relabelled(result.distance, label)
    return {
        "points": ax.scatter(x[~flagged], y[~flagged], 12, GREY),
        "outliers": ax.scatter(x[flagged], y[flagged], 18, COLOURS[0]),
        "names": name_points(ax, x[named], y[named], names(shown, rows, named.tolist())),
    }
