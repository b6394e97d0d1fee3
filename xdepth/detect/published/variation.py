"""Outliers by total variation depth and its shape part."""

from collections.abc import Hashable
from functools import partial
from typing import Any, Literal

import numpy as np
import xarray as xr

from ..._engine import Output, is_lazy, sweep
from ..._frame import Dims, Frame, Phi, Weighting, Weights, checks, needs_one_variable
from ..._frame.sides import only_at
from ..._frame.weighting import ratio
from ..._scoring.integrated import integrate
from ..._scoring.marginals import marginal
from ..._scoring.ordering import members
from ..._scoring.shape import step_scores, step_weighting
from .._coarser import coarser
from ._adjust import factors
from ._baseline import both
from ._fence import check_min_central, fence_in, fences_around
from ._rules import NOISE, any_component, check_factor, per_curve, report, upper_limit

__all__ = ["tvd_outliers"]

#: The fewest curves on one step that set a limit for shapes.
_PEERS = 5


@needs_one_variable
def tvd_outliers(
    data: xr.DataArray,
    dim: Dims,
    *,
    shape_factor: float = 1.5,
    factor: float | Literal["auto", "adjusted"] = "auto",
    fraction: float = 0.5,
    min_central: int | None = None,
    widen: bool = True,
    sample: Dims | None = None,
    reference: xr.DataArray | None = None,
    weights: Weights = None,
    phi: Phi = None,
    min_coverage: float | None = None,
    component: Hashable | None = None,
    rng: int | np.random.Generator | None = None,
) -> xr.Dataset:
    """Flag odd shapes by shape variation, then odd magnitudes by a total variation boxplot.

    A shape outlier's modified ``shape_variation`` is below both the sample's mean and
    ``H1 - shape_factor (H3 - H1)``, where H1 and H3 are the hinges. The other curves meet a
    ``boxplot`` whose central curves are the deepest by ``total_variation`` that are no shape
    outliers. Gaps are treated as in those functions. With ``reference``, all limits are the
    reference's. With ``component``, each component is judged alone, and any can flag the curve.

    Parameters
    ----------
    {shared}
    shape_factor : float, default 1.5
        The length of the whisker for shapes. Its authors use 3, and fdaoutlier 1.5.
    factor, fraction, min_central
        As in ``boxplot``.
    widen : bool, default True
        As in ``outliergram``: move the shape limit out for curves with little coverage.

    Returns
    -------
    Dataset
        Per curve: ``outlier``, ``shape_outlier``, ``magnitude_outlier``, ``shape_variation``, its
        ``threshold``, and ``total_variation``; also the shares, excess, central region, fences
        and ``factor`` of ``boxplot``.

    References
    ----------
    Huang and Sun (2019).

    Examples
    --------
    >>> x = np.linspace(0, 10, 60)[:, None] + np.linspace(0, 1, 20)
    >>> x[5, ::2] += 4
    >>> found = xr.DataArray(x, dims=("curve", "t")).depth.tvd_outliers("t")
    >>> np.flatnonzero(found.shape_outlier)
    array([5])
    """
    shape_factor = check_factor(shape_factor, "shape_factor")
    fraction, min_central = checks.share(fraction, "fraction"), check_min_central(min_central)
    frame = Frame.of(locals())
    weighting, formula = Weighting(frame), [marginal("total_variation")]
    depth, others = both(
        frame, lambda side: integrate(side, weighting, formula, "tvd")[0].array, "tvd"
    )
    (score, threshold), (scores, own) = _shapes(frame, shape_factor, widen)
    odd, excluded = score < threshold - NOISE, scores < own - NOISE

    fields, flags = [per_curve(np.where(excluded, -1, others))], [Output("curve", dtype=bool)]
    choose = partial(members, fraction)
    (chosen,) = sweep(choose, fields, flags, frame.axes, whole="problem", name="central")
    chosen = per_curve(chosen.array & ~excluded)
    reach = factors(frame, factor, per_curve(others), fraction, min_central, rng)
    verdict = fence_in(frame, fences_around(frame, chosen, reach, fraction, min_central))
    beyond = verdict.outside & ~odd
    variables = {
        "shape_outlier": (any_component(frame, odd), "whether the shape is odd"),
        "magnitude_outlier": (any_component(frame, beyond), "whether only the magnitude is odd"),
        "shape_variation": (per_curve(score), "modified shape variation"),
        "threshold": (per_curve(threshold), "shape variation below which the curve is flagged"),
        "total_variation": (per_curve(depth), "total variation depth"),
    }
    attrs = {"long_name": "total variation outliers", "shape_factor": shape_factor, "widen": widen}
    attrs |= {"factor": factor, "fraction": fraction, "min_central": min_central}
    return report(frame, attrs, odd | beyond, {**variables, **verdict.variables})


def _shapes(frame: Frame, factor: float, widen: bool) -> list[Any]:
    """The scores and their thresholds, of the data and of the sample.

    Longer steps score lower, so curves on a coarser step have limits of their own. If they are too
    few for that, they are compared with all curves at the points of their step.
    """
    rows, steps = tuple(frame.axes.groups()[1]), coarser(frame)

    def judged(shapes: Any, peers: Any) -> list[Any]:
        scores, coverages = shapes[1]
        own = np.where(peers, scores, np.nan)
        limit = upper_limit(frame, -own, coverages, factor)
        mean = ratio(np.nansum(own, rows, keepdims=True), peers.sum(rows, keepdims=True))
        return [(score, np.minimum(-limit.at(seen, widen), mean)) for score, seen in shapes]

    shapes: Any = _scores(frame)
    scored = shapes[1][1] > 0
    if steps is None:
        return judged(shapes, scored)
    shapes = [(score, steps.coverage(seen, side)) for side, (score, seen) in enumerate(shapes)]
    coarse, fine = scored & steps.coarse[1], scored & ~steps.coarse[1]
    few = coarse.sum(rows, keepdims=True) < _PEERS
    longer = judged(shapes, coarse & ~few)
    shorter = judged(shapes, fine | scored & (fine.sum(rows, keepdims=True) < _PEERS))
    if is_lazy(points := steps.points.array & few) or points.any():
        thinned = _scores(only_at(frame, points))
        longer = _either([few, few], judged(thinned, thinned[1][1] > 0), longer)
    return _either(steps.coarse, longer, shorter)


def _scores(frame: Frame) -> tuple[Any, Any]:
    return both(frame, partial(step_scores, step_weighting(frame), True), "shape variation")


def _either(flags: Any, these: list[Any], those: list[Any]) -> list[Any]:
    sides = zip(flags, these, those, strict=True)
    return [[np.where(flag, *pair) for pair in zip(*side, strict=True)] for flag, *side in sides]
