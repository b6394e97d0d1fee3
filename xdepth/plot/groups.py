"""Plots that compare groups of curves."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from .._frame import Dims, needs_one_variable
from .._frame.values import no_finer, numeric
from .._reference import Grid, GroupDepth, encode, labels_of
from .._reference.groups import observed
from .._scoring.method import Method
from ._cells import cell_edges
from ._facets import Drawing
from ._lines import legend
from ._style import COLOURS, CROWD, GREY, axes, axis_label, label_text, text

__all__ = ["dd", "domain_selection"]

_MESH = 400


@needs_one_variable
def dd(
    data: xr.DataArray,
    dim: Dims,
    *,
    group: Any = None,
    other: xr.DataArray | None = None,
    method: Method | tuple[Method, Method] | None = None,
    classes: Sequence[Any] | None = None,
    rule: Any = None,
    classifier: Any = None,
    component: Hashable | None = None,
    ax: Any = None,
) -> Drawing:
    """Plot depth against depth: in two classes, in two samples, or by two methods.

    Samples from one distribution lie along the diagonal. A shift pulls the deepest curves away
    from it, and a difference in spread bends it into an arc. No curve counts itself in its own
    class. This computes chunked data.

    Parameters
    ----------
    {shared}
    group : str, DataArray or array, optional
        The class of each curve, or the name of a coordinate that holds it.
    other : DataArray, optional
        A second sample on the same grid, in place of ``group``.
    method : str, callable or a pair of them, default "mbd"
        The depth. With a pair, the axes are the two depths of each curve in the whole sample.
    classes : pair of labels, optional
        The classes for the horizontal and the vertical axis; needed where there are more than two.
    rule : str or scikit-learn classifier, optional
        Shade the decision regions of a ``DDClassifier`` with this rule, fitted to the two classes.
    classifier : optional
        A fitted classifier of ``xdepth.classify``, in place of ``method`` and ``rule``. The data is
        scored against its training set. With two classes, its decision regions are shaded.

    Returns
    -------
    Drawing
        Its ``result`` holds the depths, along a last dimension ``class`` or ``depth_method``.

    References
    ----------
    Li, Cuesta-Albertos and Liu (2012), as in Vencálek's Definition 3.5.

    Examples
    --------
    >>> da = xdepth.datasets.curve_classes()
    >>> da.depth.plot.dd("t", group="label", rule="qda").result.sizes
    Frozen({'curve': 100, 'class': 2})
    """
    if isinstance(other, xr.DataArray):
        data = no_finer(numeric(data), numeric(other).dtype)
    grid = Grid(data, dim, component)
    values = grid.values(data)
    if other is not None and group is not None:
        raise ValueError("Pass group= or other=, not both.")
    labels = None if group is None else labels_of(data, grid.rows(data), group)
    if other is not None:
        if not isinstance(other, xr.DataArray):
            raise TypeError(f"other must be a DataArray, not {type(other).__name__}.")
        second = grid.values(grid.match(other))
        names = [str(data.name or "data"), str(other.name or "other")]
        names = ["data", "other"] if names[0] == names[1] else names
        labels, classes = np.repeat(names, [len(values), len(second)]), classes or names
        values = np.concatenate([values, second])

    if classifier is not None:
        if method is not None or rule is not None or other is not None:
            raise ValueError("A fitted classifier has its own depth and rule, and takes no other=.")
        depths = _scored_by(classifier, data, grid)
        name, known = classifier._depth.name, classifier.classes_
    elif isinstance(method, tuple | list):
        if len(method) != 2 or rule is not None:
            raise ValueError("To compare depths, pass exactly two, and no rule=.")
        pair = [GroupDepth(each, grid, None) for each in method]
        depths = np.stack([grid.depths(depth.bound, values) for depth in pair], axis=1)
        names = [depth.name for depth in pair]
        known = np.array(names if len(set(names)) == 2 else [f"{names[0]} {i}" for i in (1, 2)])
        name, classes = "", None
    elif labels is None:
        raise ValueError("A DD-plot needs group=, other=, classifier=, or a pair for method=.")
    else:
        depth = GroupDepth("mbd" if method is None else method, grid, 32)
        name, (known, depths, classifier) = (
            depth.name,
            _in_classes(depth, values, labels, classes, rule),
        )

    across, up = _pair(known, classes)
    ax, first = axes(ax), known[[across, up]].tolist() if name else []
    artists = _scatter(ax, depths[:, across], depths[:, up], labels, first)
    if name:
        top = 1.04 * (np.nanmax(depths[:, [across, up]], initial=0) or 1)
        ax.set(xlim=(-0.02 * top, top), ylim=(-0.02 * top, top), aspect="equal")
        artists["diagonal"] = ax.axline((0, 0), slope=1, color=GREY, linewidth=0.8, linestyle=":")
        if classifier is not None and len(known) == 2:
            artists |= _regions(ax, classifier, top, across)
    titles = [label_text(label) for label in known]
    by = group if isinstance(group, str) else getattr(group, "name", None)
    if by and "legend" in artists:
        artists["legend"].set_title(text(by), {"size": 9})
    if by and name and known.dtype.kind == "b":
        titles = [f"{text(by)} = {title}" for title in titles]
    titles = [f"{text(name)} in {title}" for title in titles] if name else titles
    ax.set(xlabel=titles[across], ylabel=titles[up])

    along = "class" if name else "depth_method"
    if other is None:
        result = grid.per_curve(data, depths, "class_depth", {"long_name": "depth"}, along)
    else:
        result = xr.DataArray(
            depths, {"sample": ("curve", labels)}, ("curve", along), "class_depth"
        )
    return Drawing(ax.figure, ax, artists, result.assign_coords({along: known}))


@needs_one_variable
def domain_selection(data: xr.DataArray, *, ax: Any = None) -> Drawing:
    """Plot the table of ``xdepth.classify.select_domain``, with a star on its least errors.

    Parameters
    ----------
    data : DataArray
        The table: a map of errors with ``component_weights``, and otherwise a line.
    ax : matplotlib Axes, optional

    Examples
    --------
    >>> da = xdepth.datasets.fragment_classes((20, 20), points=30)
    >>> error = xdepth.classify.select_domain(da, "t", group="label", component="component")
    >>> error.depth.plot.domain_selection().ax.get_xlabel()
    'min_coverage'
    """
    if set(data.dims) - {"component_weights"} != {"min_coverage"}:
        raise ValueError(
            f"domain_selection draws the table that xdepth.classify.select_domain returns, along "
            f"min_coverage, but this has the dimensions {data.dims}."
        )
    table = data.sortby("min_coverage").transpose(..., "min_coverage").compute()
    ax, x = axes(ax), table["min_coverage"].to_numpy()
    if table.ndim == 1:
        artists = {"errors": ax.plot(x, table, color=COLOURS[1], marker=".")[0]}
        y, label = table.to_numpy(), axis_label(table)
    else:
        label = axis_label(table["component_weights"])
        if table["component_weights"].dtype.kind == "f":
            table = table.sortby("component_weights")
            y = table["component_weights"].to_numpy()
        else:
            y = np.arange(len(table))
            ax.set_yticks(y, [text(mix) for mix in table["component_weights"].values])
        edges = cell_edges(x, lone=0.05), cell_edges(y, lone=0.05)
        mesh = ax.pcolormesh(*edges, table.to_numpy(), cmap="viridis_r")
        artists = {
            "errors": mesh,
            "colorbar": ax.figure.colorbar(mesh, ax=ax, label=axis_label(table)),
        }
    least = np.nonzero((table == table.min()).to_numpy())
    artists["least"] = ax.scatter(x[least[-1]], y[least[0]], 70, COLOURS[0], marker="*", zorder=3)
    ax.set(xlabel="min_coverage", ylabel=label)
    return Drawing(ax.figure, ax, artists, data)


def _pair(known: np.ndarray, classes: Sequence[Any] | None) -> list[int]:
    """The positions of the two classes on the axes."""
    choices = known.tolist()
    chosen = choices if classes is None else list(classes)
    if len(chosen) != 2 or chosen[0] == chosen[1] or any(c not in choices for c in chosen):
        raise ValueError(f"The axes show two classes: pass classes= with two of {choices}.")
    return [choices.index(label) for label in chosen]


def _in_classes(
    depth: GroupDepth,
    values: np.ndarray,
    labels: np.ndarray,
    classes: Sequence[Any] | None,
    rule: Any,
) -> tuple[np.ndarray, np.ndarray, Any]:
    """The two classes, every curve's depths in them, and the classifier that ``rule`` asks for."""
    seen = observed(values)
    known, found = encode(labels[seen])
    chosen = sorted(_pair(known, classes))
    codes = np.full(len(values), -1)
    codes[seen] = np.select([found == chosen[0], found == chosen[1]], [0, 1], -1)
    depths = depth.groups(values, codes)[1]
    if rule is None:
        return known[chosen], depths, None
    from ..classify import DDClassifier

    grid, inside = depth.grid, codes >= 0
    model = DDClassifier(rule, method=depth.bound, dim=grid.dim, component=grid.component)
    return known[chosen], depths, model.fit(grid.labelled(values[inside]), codes[inside])


def _scored_by(classifier: Any, data: xr.DataArray, grid: Grid) -> np.ndarray:
    if not hasattr(classifier, "training_labels_"):
        raise TypeError("classifier must be a fitted classifier of xdepth.classify; or pass rule=.")
    if classifier._labelled:
        grid = classifier._grid
        data = grid.match(data)
    values = grid.values(data)
    if values.shape[1:] != classifier._groups[0].members.shape[1:]:
        raise ValueError("The data is on another grid than the classifier's training set.")
    return classifier._depths(values)


def _scatter(
    ax: Any, x: np.ndarray, y: np.ndarray, labels: np.ndarray | None, first: list[Any]
) -> dict[str, Any]:
    style = {"s": np.clip(4000 / len(x), 3, 22), "linewidths": 0, "rasterized": len(x) > CROWD}
    if labels is None:
        return {"points": [ax.scatter(x, y, color=COLOURS[1], **style)]}
    shown = ~np.isnan(x + y)
    present = pd.unique(labels[shown]).tolist()
    order = [*first, *(label for label in present if label not in first)]
    points = []
    for at, label in enumerate(order):
        if label not in present:
            continue
        inside = shown & (labels == label)
        marks = {"color": COLOURS[at % len(COLOURS)], "marker": "o^sDv"[at % 5]}
        points.append(ax.scatter(x[inside], y[inside], label=label_text(label), **marks, **style))
    return {"points": points, "legend": legend(ax, points[:20])}


def _regions(ax: Any, classifier: Any, top: float, across: int) -> dict[str, Any]:
    """Shade where each of the two classes wins, in the colour of its points."""
    steps = np.linspace(top * 1e-6, top, _MESH)
    mesh = np.stack(np.meshgrid(steps, steps), axis=-1).reshape(-1, 2)
    scores = classifier._support(mesh[:, ::-1] if across else mesh)
    lead = np.sign(scores[:, 1 - across] - scores[:, across]).reshape(_MESH, _MESH)
    shades = {"colors": COLOURS[:2], "alpha": 0.13, "zorder": 0}
    return {"regions": ax.contourf(steps, steps, lead, [-2, 0, 2], **shades)}
