"""The random projection depth of curves, plain and with its tails corrected."""

import math
from collections.abc import Hashable
from functools import partial, reduce
from numbers import Integral
from typing import Any, Literal

import numpy as np
import xarray as xr

from ..._engine import Axes, Field, Output, is_lazy, sweep
from ..._frame import Dims, Phi, Weights, checks
from ..._frame.cost import refusal
from ..._frame.values import refuse_infinite
from ..._frame.weighting import ratio
from ..._kernels.clean import clean
from ..._scoring.record import DEPTHS, declare
from .._kernels.tails import LEAST_SIZE, Center, Tail, check_center, check_tail, tail_depth
from ._directions import Directions
from ._domain import Domain, each_problem, for_gaps, pairs
from ._kernels import projections

__all__ = ["random_projection"]

_NAME = "random_projection"
#: Projections that are held in memory at once, unless that leaves fewer than 50 directions.
_HELD = 1 << 24
#: The directions that measure the curves' sizes, for the index that all tails lean towards.
_PILOT = 32


@declare(
    cost=lambda frame, directions: 1200.0 * frame.points * directions,
    remedy="Pass fewer directions=, or coarsen the grid.",
    joint=True,
)
def random_projection(
    data: xr.DataArray,
    dim: Dims,
    *,
    reduce: Literal["mean", "min"] | None = None,
    directions: int = 1000,
    tail: Tail | None = None,
    center: Center = None,
    rng: int | np.random.Generator | None = None,
    sample: Dims | None = None,
    reference: xr.DataArray | None = None,
    weights: Weights = None,
    phi: Phi = None,
    min_coverage: float | None = None,
    component: Hashable | None = None,
    component_weights: Any = None,
) -> xr.DataArray:
    """Random projection depth: the halfspace depth of a curve's projections on random curves.

    A projection is the sum of ``weights × phi(q) × direction × curve``. The directions are
    Gaussian processes on the labels of ``dim``, with correlation ``exp(-5 |s - t| / extent)``.
    Where b, e and a of the n projections lie below, at and above the curve's, its depth in that
    direction is ``(min(a, b) + e) / n``.

    With gaps, each sample curve is put above or below the curve by the projection of their
    difference on the points that both have, and counts by the weight of those points. That takes
    a time of order n², where complete curves take n log n and stream over their chunks.

    With ``component``, each direction turns a curve into a point with one coordinate per
    component. Its depth is the least over the axes and 16 to 64 random mixtures of them, after
    scaling each by its spread.

    Parameters
    ----------
    {shared}
    reduce : {"mean", "min"}, optional
        How to combine the directions; by default the mean, but the minimum with ``tail``. The
        minimum gives 1/n to every curve that is the outermost in some direction.
    directions : int, default 1000
        How many directions to draw.
    tail : int or "auto", optional
        Replace the κ = ``tail`` outermost projections on each side by a generalised Pareto tail
        fitted to them. That tells the most extreme curves apart, and keeps the depth positive and
        decreasing beyond the sample. "auto" chooses κ for each side of each direction as ``hill``
        does. Gaps are refused, since partial projections differ in scale.
    center : float or "median", optional
        Use Hill's estimate about this centre for both sides instead. 0 is Schücker's form.

    Returns
    -------
    DataArray
        From 0 to about 1/2, or up to 1 with ties; high is typical.

    References
    ----------
    Cuevas, Febrero and Fraiman (2007) and Cuesta-Albertos and Nieto-Reyes (2008), as in Schücker's
    Definitions 3.13 and 3.41; his Definition 5.16 for ``tail``.

    Examples
    --------
    >>> da = xdepth.datasets.brown_resnick(200, 20)
    >>> plain = da.depth.random_projection("t", reduce="min")
    >>> corrected = da.depth.random_projection("t", tail="auto")
    >>> bool((plain == plain.min()).sum() > 5), int((corrected == corrected.min()).sum())
    (True, 1)
    """
    reduce = reduce or ("mean" if tail is None else "min")
    if reduce not in ("mean", "min"):
        raise ValueError(f"reduce must be 'mean' or 'min', not {reduce!r}.")
    if isinstance(directions, bool) or not isinstance(directions, Integral) or directions < 1:
        raise ValueError(f"directions is a positive number of directions, not {directions!r}.")
    frame = DEPTHS["random_projection"].frame(locals())
    check_center(center, tail is not None)
    if tail is not None:
        check_tail(tail, frame.size)
    domain = Domain(frame, complete=tail is not None)
    generator = checks.generator(rng)
    mixtures = projections.mixtures(1 if component is None else data.sizes[component], generator)
    lines = Directions(frame, int(directions), generator)

    def pairwise(needed: Field) -> Field:
        fields = [frame.data._replace(raw=True), needed], [frame.sample_field._replace(raw=True)]
        rows = max(min(frame.size // 4, 32), 8)
        return domain.against(partial(_pairwise, reduce, lines, mixtures), *fields, rows=rows)

    work = pairs(frame) * directions * (frame.points + 20 * (len(mixtures) - 1)) * mixtures.shape[1]
    remedy = "Pass min_coverage=1, fewer directions= or a smaller reference=, or use mbd."
    refused = refusal(f"{_NAME} of curves with gaps, pair by pair,", frame, 0.024 * work, remedy)
    if tail is not None:
        refused = f"tail= needs complete curves, and some have NaN. {for_gaps()}, without tail=."
    plain = partial(_stream, domain, lines, mixtures, reduce, tail, center)
    depth = domain.by_gaps(plain, pairwise, refused)
    attrs: dict[str, Any] = {
        "long_name": "random projection depth",
        "reduce": reduce,
        "directions": directions,
    }
    attrs |= {"tail": tail, "center": center, "rng": 0 if rng is None else rng}
    return domain.result(depth, _NAME, attrs)


def _stream(
    domain: Domain,
    lines: Directions,
    mixtures: np.ndarray,
    how: str,
    tail: Tail | None,
    center: Center,
) -> Field:
    """Project each chunk of complete curves, then rank the projections direction by direction."""
    frame = domain.frame
    components = frame.data.array.shape[frame.axes.ndim :]
    ends = [Output("point", components, combine=end) for end in (np.fmin, np.fmax)]
    low, high = domain.sweep(_range, [frame.sample_field], ends)
    # The value nearest zero takes an offset, as of kelvins, off the curves, and no outlier sets it.
    origin = Field(np.minimum(np.maximum(low.array, 0), high.array), "point")
    if center not in (None, "median"):
        origin, center = Field(np.full_like(origin.array, center), "point"), 0.0

    axes = Axes(frame.axes.batch, frame.axes.rows, 1)
    drop = (*[slice(None)] * (axes.ndim - 1), *[0] * frame.axes.grid)
    count = step = lines.count
    if not any(is_lazy(field.array) for field in (frame.data, origin, domain.weights)):
        curves = max(frame.data.array.size, frame.sample_field.array.size) // frame.points
        step = math.ceil(count / math.ceil(count / max(_HELD // curves, 50)))
    combine = np.add if how == "mean" else np.minimum
    outputs = [Output("curve", combine=combine), Output("problem", combine=np.maximum)]

    def project(some: slice, values: Field) -> Field:
        output = [Output("curve", (len(range(count)[some]), *components))]
        size = max(min(512 * frame.points, 1 << 22), frame.points) * math.prod(components)
        fields = [values, origin, domain.weights]
        (places,) = domain.sweep(partial(_project, lines, some), fields, output, "curve", size)
        return Field(places.array[drop], "value")

    common = Field(np.full((1,) * axes.ndim, np.nan), "problem")
    if tail is not None and center is None and frame.points * math.prod(components) > 1:
        pilot = [project(slice(_PILOT), frame.sample_field)]
        index = partial(each_problem, partial(_shared_index, tail))
        (common,) = sweep(index, pilot, [Output("problem")], axes, whole="problem", name="index")

    parts = []
    for start in range(0, count, step):
        own, theirs = domain.both(partial(project, slice(start, start + step)))
        fields = [own] if own is theirs else [own, theirs._replace(per="reference")]
        depths = partial(_depths, combine, tail, center, mixtures)
        part, m = sweep(depths, [common, *fields], outputs, axes, whole="sample", name="projected")
        parts.append(part.array)
    least = 2 if tail is None else LEAST_SIZE
    divisor = (
        (m.array >= least) * (m.array if tail is None else 1) * (count if how == "mean" else 1)
    )
    depth = ratio(reduce(combine, parts), divisor)
    return Field(depth[(..., *[None] * (frame.axes.grid - 1))], "curve")


def _range(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return np.fmin.reduce(values, axis=2), np.fmax.reduce(values, axis=2)


def _project(
    lines: Directions, some: slice, values: np.ndarray, origin: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    problems, rows, points = values.shape[:3]
    values = values.reshape(problems, rows, points, -1)
    origin, idle = origin.reshape(problems, 1, points, -1), (weights == 0)[:, None, :, None]
    if idle.any():
        np.copyto(values, 0, where=idle)
        origin = np.where(idle, 0, origin)
    refuse_infinite(values, _NAME, squared=True)
    refuse_infinite(origin, _NAME, squared=True)
    values -= origin
    values *= ratio(weights, weights.max(axis=1, keepdims=True))[:, None, :, None]
    curves = np.ascontiguousarray(values.transpose(0, 1, 3, 2)).reshape(-1, points)
    gappy = np.isnan(curves.sum(axis=1))
    curves[gappy] = 0
    used = weights > 0
    parts = [curves] if (used == used[0]).all() else np.split(curves, problems)
    found = [
        projections.project(part, lines.among(points)[:, some])
        for part, points in zip(parts, used, strict=False)
    ]
    out = np.concatenate(found) if len(found) > 1 else found[0]
    out = out.reshape(problems * rows, values.shape[3], -1)
    out[gappy.reshape(problems * rows, -1).any(axis=1)] = np.nan
    return out.transpose(0, 2, 1)


def _shared_index(tail: Tail, places: np.ndarray) -> float:
    return projections.shared_index(tail, places.swapaxes(0, 1))


def _depths(
    combine: np.ufunc,
    tail: Tail | None,
    center: Center,
    mixtures: np.ndarray,
    common: np.ndarray,
    *tiles: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    shape, joint = tiles[0].shape[:3], tiles[0].ndim == 4
    lines = [tile.reshape(-1, *tile.shape[2:]) for tile in tiles]
    first = tiles[-1][:, 0, :, 0] if joint else tiles[-1][:, 0]
    m = (first == first).sum(axis=1, dtype=float)
    commons = common.repeat(shape[1])
    fit = None if tail is None else partial(tail_depth, tail=tail, center=center, common=commons)
    if joint:
        depths = projections.joint_counts(lines[0], lines[-1], fit, mixtures)
    else:
        depths = projections.counts(lines[0], lines[-1], fit)
    return combine.reduce(depths.reshape(shape), axis=1), m


def _pairwise(
    how: str,
    directions: Directions,
    mixtures: np.ndarray,
    curves: np.ndarray,
    needed: np.ndarray,
    sample: np.ndarray,
    weights: np.ndarray,
) -> np.ndarray:
    out = np.full(len(curves), np.nan)
    if needed.any():
        curves, sample = (clean(a).reshape(*a.shape[:2], -1) for a in (curves, sample))
        for values in curves, sample:
            values[:, weights == 0] = np.nan
            refuse_infinite(values, _NAME, squared=True)
        lines = directions.among(weights > 0).astype(np.float32)
        for i in np.flatnonzero(needed):
            depths = projections.pairwise(curves[i], sample, weights, lines, mixtures)
            out[i] = depths.mean() if how == "mean" else depths.min()
    return out
