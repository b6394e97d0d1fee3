"""A few real curves that stand for the whole sample."""

import math
from collections.abc import Hashable, Mapping
from functools import partial
from typing import Any

import numpy as np
import xarray as xr

from .._engine import Field, Output, sweep
from .._frame import Dims, Frame, Weights, checks, needs_one_variable
from .._frame.cost import afford
from .._frame.sample_weights import curve_weights, without_weightless
from .._frame.steps import Course, courses, cover
from .._frame.values import refuse_infinite
from .._frame.weighting import component_shares, grid_weights
from ._kernels.selection import CANDIDATES, JUDGES, Sample, choose

_EXTREMES = {"max": 1, "min": -1}


@needs_one_variable
def representatives(
    data: xr.DataArray,
    dim: Dims,
    *,
    n: int = 1,
    keep: Any = None,
    sample: Dims | None = None,
    weights: Weights = None,
    sample_weights: Any = None,
    component: Hashable | None = None,
    component_weights: Any = None,
) -> xr.Dataset:
    """Choose n real curves that reproduce the sample's shapes and its distribution of values.

    Each curve joins the nearest representative, by the root mean square difference over shared
    points. The choice lowers that error together with the error of the duration curve. With
    ``n=1`` it is the curve whose level, spread and counts of extremes are the most ordinary, as
    for a typical meteorological year. Fragments join groups, but lead one only where whole curves
    run out. Components count in units of their standard deviation.

    Parameters
    ----------
    {shared}
    n : int, default 1
        How many curves to choose, including those kept.
    keep : "max", "min", label, mapping or a list of these, optional
        Curves to force in: those with the highest or lowest value of each component, or those
        that ``sel`` finds by a label or by a mapping from dimensions to labels. One that is never
        observed is passed over.

    Returns
    -------
    Dataset
        Per curve, ``weight``: how many curves it stands for, 0 unless it is chosen; and ``group``:
        from 0 to n − 1, roughly from low to high, or -1 if it is never observed. Where a problem
        has fewer than n observed curves, each stands for itself. ``sample_weights`` are scaled to
        a mean of 1 and summed; a curve of weight 0 is as if never observed.

    Examples
    --------
    >>> da = xr.DataArray([[0, 1], [1, 2], [2, 3], [8, 9]], dims=("day", "hour"))
    >>> found = da.depth.representatives("hour", n=2)
    >>> found.weight.values, found.group.values
    (array([0., 3., 0., 1.]), array([0, 0, 0, 1]))
    """
    frame = Frame.of(locals(), least=1)
    n = checks.count(n, "n")
    if n > frame.size:
        raise ValueError(f"n={n} is more than the {frame.size} curves along {frame.sample}.")
    signs, kept = _kept(frame, keep)
    parts = 1 if component is None else data.sizes[component]
    if (forced := int(kept.sum()) + len(signs) * parts) > n:
        raise ValueError(
            f"keep asks for up to {forced} curves, but n={n} includes them. Raise n, or keep fewer."
        )
    judges, candidates = (min(frame.size, max(most, 2 * n)) for most in (JUDGES, CANDIDATES))
    time = 0.2 * frame.points * parts * (frame.size * n + judges * candidates)
    time += 50 * candidates * n * (judges / 20 + 48 * parts)
    afford("representatives", frame, time / parts if n > 1 else 0, "Ask for fewer.")

    votes = curve_weights(frame)
    counted = frame if votes is None else without_weightless(frame, votes)
    votes = Field(np.ones((1,) * frame.axes.ndim), "curve") if votes is None else votes
    fields = [frame.data, grid_weights(counted), component_shares(frame), votes]
    fields = [_components_last(frame, field) for field in fields]
    fields.append(frame.field(kept, "curve", "keep"))
    weight, group = sweep(
        partial(_tile, courses(frame), n, signs),
        fields,
        [Output("curve"), Output("curve", dtype=np.int64)],
        frame.axes,
        whole="problem",
        name="representatives",
    )
    described = {
        "weight": (weight, "number of curves represented"),
        "group": (group, "group of the curve's representative"),
    }
    variables = {
        name: frame.variable(field, {"long_name": text}, without=component)
        for name, (field, text) in described.items()
    }
    options = {"n": n, "keep": None if keep is None else str(keep), "weights": weights}
    options["sample_weights"] = sample_weights
    return frame.dataset(variables, {"long_name": "representative curves"} | options)


def _kept(frame: Frame, keep: Any) -> tuple[tuple[int, ...], xr.DataArray]:
    """The signs of the extremes to keep, and whether each curve is kept by its label."""
    source, rows = frame.source, frame.rows
    shape = [source.sizes[name] for name in rows]
    labels = source.coords.to_dataset()
    coords = labels.drop_dims([name for name in labels.dims if name not in rows]).coords
    places = xr.DataArray(np.arange(math.prod(shape)).reshape(shape), coords, rows)
    kept, signs = np.zeros(places.size, bool), set()
    several = isinstance(keep, list | tuple | set | range)
    for item in keep if several else [] if keep is None else [keep]:
        if isinstance(item, str) and item in _EXTREMES:
            signs.add(_EXTREMES[item])
            continue
        if not isinstance(item, Mapping) and len(rows) != 1:
            raise ValueError(f"The curves lie along {rows}, so keep needs a mapping of labels.")
        try:
            kept[places.sel(item if isinstance(item, Mapping) else {rows[0]: item})] = True
        except (KeyError, IndexError, TypeError, ValueError) as error:
            raise ValueError(
                f"keep takes 'max', 'min' or labels along {rows}, and {item!r} is none of those."
            ) from error
    return tuple(sorted(signs)), xr.DataArray(kept.reshape(shape), dims=rows)


def _components_last(frame: Frame, field: Field) -> Field:
    """Components move from the problems to an extra axis, where each has gaps of its own."""
    array = field.array[..., None]
    if frame.component is not None:
        array = array.swapaxes(frame.axes.batch - 1, array.ndim - 1)
    return field.holding(array)


def _tile(
    grid: list[Course],
    n: int,
    signs: tuple[int, ...],
    values: np.ndarray,
    weights: np.ndarray,
    shares: np.ndarray,
    votes: np.ndarray,
    kept: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    refuse_infinite(values, "representatives")
    weight, group = np.zeros(values.shape[:2]), np.full(values.shape[:2], -1)
    for p in range(len(values)):
        w = np.broadcast_to(weights[p], values.shape[2:]).T
        curves, counts = np.ascontiguousarray(values[p].swapaxes(1, 2)), w * shares[p, :, None] > 0
        curves[:, ~counts] = np.nan
        seen, vote = ~np.isnan(curves), votes[p].mean(axis=1)
        rows = np.flatnonzero(seen.any(axis=(1, 2)) & (vote > 0))
        if not rows.size:
            continue
        w = w / np.maximum(w.sum(axis=1, keepdims=True), 1e-300)
        covered = np.einsum("cit,ct->ic", cover(grid, seen.swapaxes(0, 1), counts), w)
        w = w * shares[p, :, None]
        used = counts.any(axis=1)
        curves = curves[np.ix_(rows, used)]
        found = Sample(
            curves, w[used] / w.sum(), covered[np.ix_(rows, used)], vote[rows] / vote[rows].mean()
        )
        rows = rows[found.order]
        forced = kept[p, rows] > 0
        for sign in signs:
            peaks = np.fmax.reduce(sign * curves, axis=2)[found.order]
            for peak, whole in zip(peaks.T, found.covered.T.round(9), strict=True):
                forced[np.where(peak == np.nanmax(peak), whole + forced, -1).argmax()] = True
        chosen, group[p, rows] = choose(found, n, forced)
        weight[p, rows[chosen]] = np.bincount(group[p, rows], found.votes)
    return weight, group
