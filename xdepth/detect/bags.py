"""The bagplot of a cloud in the plane."""

from functools import partial

import numpy as np
import xarray as xr

from .._engine import Field, Output, sweep
from .._frame import Dims, Frame, checks, needs_one_variable
from .._frame.values import refuse_infinite
from .._kernels.geometry import whitening
from .._kernels.geometry.lattice import restore
from .._scoring import aggregates
from .._scoring.method import Method
from .._scoring.ordering import depths_of, rounded
from ._kernels import bag

__all__ = ["bagplot"]

_VERTICES = 360


@needs_one_variable
def bagplot(
    data: xr.DataArray,
    dim: Dims,
    *,
    factor: float = 3.0,
    method: Method = "halfspace",
    sample: Dims | None = None,
    reference: xr.DataArray | None = None,
) -> xr.Dataset:
    """The bagplot: a boxplot for points in the plane.

    The bag holds the central half of the sample: it lies between the two exact regions of the
    halfspace depth that hold just under and just over half. The fence is the bag magnified about
    the Tukey median, and points strictly beyond it are outliers. Units do not matter.

    If ties leave the bag no area, the deepest region that has some takes its place. A sample on
    one line gets the interval between the medians of its two sides as its bag.

    Parameters
    ----------
    {points}
    {shared}
    factor : float, default 3
        How many times the bag is magnified.
    method : str, callable or DataArray, default "halfspace"
        With another depth, the bag is the convex hull of the deeper half of the sample, and the
        median is its deepest point.

    Returns
    -------
    Dataset
        Per point: ``outlier``; ``in_bag``; and ``score``, the magnification that the bag needs to
        reach it. Per problem: the ``center``, and the outlines ``bag`` and ``fence`` along
        ``vertex``. With fewer than three sample points, all are NaN or False.

    References
    ----------
    Rousseeuw, Ruts and Tukey (1999); Hubert, Rousseeuw and Segaert (2015) for the score.

    Examples
    --------
    >>> cloud = xdepth.datasets.point_cloud("square", 50)
    >>> cloud[7] = [3, 3]
    >>> np.flatnonzero(cloud.depth.bagplot("axis").outlier)
    array([7])
    """
    frame = Frame.of(locals(), least=3)
    if frame.points != 2 or len(frame.grid) > 1:
        raise ValueError(
            f"A bagplot needs two coordinates along one dimension, but {frame.grid} holds "
            f"{frame.points}. Select two, or use ics_outliers or outliers."
        )
    factor = checks.positive(factor, "factor")
    if factor < 1:
        raise ValueError(f"factor magnifies the bag, so it is at least 1, not {factor}.")
    checks.vacant(data, "vertex")
    fields = [frame.data, Field(frame.sample_field.array, "reference")]
    if not (isinstance(method, str) and method == "halfspace"):
        fields.append(Field(depths_of(frame, method).array, "reference"))
    outline, flag = Output("point", (_VERTICES,)), Output("curve", dtype=bool)
    outputs = {
        "outlier": (flag, {"long_name": "whether the point is beyond the fence"}),
        "in_bag": (flag, {"long_name": "whether the point is in the bag"}),
        "score": (Output("curve"), {"long_name": "bag distance"}),
        "center": (Output("point"), aggregates.in_units(frame, "depth median")),
        "bag": (outline, aggregates.in_units(frame, "outline of the bag")),
        "fence": (outline, aggregates.in_units(frame, "outline of the fence")),
    }
    kinds, run = [kind for kind, _ in outputs.values()], partial(_bags, factor)
    found = sweep(run, fields, kinds, frame.axes, whole="problem", name="bagplot", tile_size=2048)
    variables = {
        name: frame.variable(field, attrs, "vertex" if kind.extra else None)
        for (name, (kind, attrs)), field in zip(outputs.items(), found, strict=True)
    }
    attrs = {"long_name": "bagplot", "factor": factor, "method": method}
    return frame.dataset(variables, attrs)


def _bags(
    factor: float, points: np.ndarray, samples: np.ndarray, depths: np.ndarray | None = None
) -> list[np.ndarray]:
    for values in points, samples:
        refuse_infinite(values, "A bag")
    points, samples = restore(points, samples)
    score = np.full(points.shape[:2], np.nan)
    centre, outline = (
        np.full((len(points), 2), np.nan),
        np.full((len(points), 2, _VERTICES), np.nan),
    )
    used = ~np.isnan(samples).any(axis=2)
    if depths is not None:
        used &= ~np.isnan(depths[..., 0])
    live = np.flatnonzero(used.sum(axis=1) >= 3)
    spaces = whitening.fit_each(np.where(used[..., None], samples, np.nan)[live])
    for p, space in zip(live, spaces, strict=False):
        rows, seen = used[p], ~np.isnan(points[p]).any(axis=1)
        found = bag.fit(
            samples[p, rows], space, None if depths is None else rounded(depths[p, rows, 0])
        )
        score[p, seen] = found.distance(points[p, seen])
        centre[p], outline[p] = space.undo(found.centre), found.outline(_VERTICES).T
    fence = centre[..., None] + factor * (outline - centre[..., None])
    return [score > factor * (1 + 1e-6), score <= 1 + 1e-6, score, centre, outline, fence]
