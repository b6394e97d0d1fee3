"""The outliergram."""

from collections.abc import Hashable, Sequence
from functools import partial
from typing import Any

import numpy as np
import xarray as xr

from ..._engine import Field, Output, Ranks, sweep, sweep_ranks
from ..._frame import Dims, Frame, Phi, Weights, needs_one_variable
from ..._frame.sides import compared, rounding
from ..._frame.values import refuse_infinite
from ..._frame.weighting import Rule, ratio
from ..._scoring.integrated import weighted_sums
from ..._scoring.marginals import Estimator, Marginal, marginal
from ._baseline import both, point_weights
from ._kernels import outliergram as kernels
from ._rules import NOISE, any_component, check_factor, per_curve, report, upper_limit

__all__ = ["outliergram"]


@needs_one_variable
def outliergram(
    data: xr.DataArray,
    dim: Dims,
    *,
    factor: float = 1.5,
    shift: bool = True,
    widen: bool = True,
    estimator: Estimator = "count",
    sample: Dims | None = None,
    reference: xr.DataArray | None = None,
    weights: Weights = None,
    phi: Phi = None,
    min_coverage: float | None = None,
    component: Hashable | None = None,
) -> xr.Dataset:
    """The outliergram: flag curves that cross many others, and so have an odd shape.

    A curve that keeps its rank lies on a parabola of ``mbd`` against ``mei``. Its distance below
    the parabola is twice the variance of its normalised mid-ranks ``(a + e/2) / m``, and in that
    form it holds with ties and gaps too. The variance runs over the curve's observed points,
    weighted by ``weights × phi(q)``. Distances above ``H3 + factor (H3 - H1)`` are flagged, where
    H1 and H3 are their hinges.

    A curve outside the sample crosses nothing. So each curve that passes beyond all others is
    then moved in by its largest excess, and held to the same limit. With ``reference``, the limit
    is the reference's. With ``component``, each is judged alone, and any can flag the curve.

    Parameters
    ----------
    {shared}
    factor : float, default 1.5
        The length of the whisker.
    shift : bool, default True
        Whether to run the second stage, which needs finite values.
    widen : bool, default True
        A fragment's score is noisy. For a curve with a share s < 1 of the median coverage, move
        the limit 1/√s times as far from the median score. Complete data is not affected.
    estimator : {"count", "ecdf"}, default "count"
        "ecdf" takes the ranks ``a / m``, as the R package fdaPOIFD does.

    Returns
    -------
    Dataset
        Per curve: ``outlier``; ``distance``, from 0 to 1/2, and its ``threshold``; ``shifted``,
        whether only the second stage flags it, and ``shifted_distance``, NaN unless it was moved;
        ``mean_rank`` and ``shifted_mean_rank``, from 0 at the top to 1; ``mei`` and ``mbd``.
        Per problem: ``limit``, the threshold before widening.

    References
    ----------
    Arribas-Gil and Romo (2014); Elías, Jiménez, Paganoni and Sangalli (2022), 3.3.

    Examples
    --------
    >>> x = np.arange(12.0)[:, None] + np.zeros(20)
    >>> x[5] = np.linspace(-1, 12, 20)
    >>> np.flatnonzero(xr.DataArray(x, dims=("curve", "t")).depth.outliergram("t").outlier)
    array([5])
    """
    factor = check_factor(factor)
    marginals = marginal("mei", estimator), marginal("mbd", estimator)
    tie = 0.5 if estimator == "count" else 0.0
    frame = Frame.of(locals())
    points, steps = point_weights(frame)
    (seen, height, distance, mei, mbd), others = both(
        frame, partial(_first_stage, points, marginals, tie), "outliergram", estimator
    )
    usual = others[0]
    if steps is not None:
        seen, usual = steps.coverage(seen, 0), steps.coverage(usual, 1)
    limit = upper_limit(frame, others[2], usual, factor)
    threshold = limit.at(seen, widen)
    first = distance > threshold + NOISE
    moved_height = moved = distance * np.nan
    if shift:
        side = np.where(first | np.isnan(distance), 0, np.where(height < -NOISE, -1, 1))
        moved_height, moved = _second_stage(frame, points, tie, side)
    second = moved > threshold + NOISE
    variables = {
        "shifted": (any_component(frame, second), "whether only the moved curve is flagged"),
        "distance": (per_curve(distance), "distance below the parabola"),
        "shifted_distance": (per_curve(moved), "distance below the parabola, once moved"),
        "threshold": (per_curve(threshold), "distance above which the curve is flagged"),
        "limit": (Field(limit.whisker, "problem"), "threshold at the usual coverage"),
        "mean_rank": (per_curve(height + 0.5), "mean share of the sample above"),
        "shifted_mean_rank": (per_curve(moved_height + 0.5), "mean share above, once moved"),
        "mei": (per_curve(mei), "modified epigraph index"),
        "mbd": (per_curve(mbd), "modified band depth"),
    }
    attrs = {"long_name": "outliergram", "factor": factor, "shift": shift, "widen": widen}
    attrs |= {"estimator": estimator}
    return report(frame, attrs, first | second, variables)


def _first_stage(
    weights: Field, marginals: Sequence[Marginal], tie: float, frame: Frame
) -> tuple[Any, ...]:
    """Coverage, mean height, distance, and the marginals' means."""
    outputs = [Output("problem", combine=np.maximum), *[Output("curve")] * 7]
    tile = partial(_moments, marginals, tie)
    found = sweep_ranks(
        tile, frame.data, frame.ranked_against, [weights], outputs, frame.axes, name="outliergram"
    )
    most, mei, mei_weight, mbd, mbd_weight, seen, first, second = (f.array for f in found)
    seen = seen * (most >= 2)
    return seen, *_describe(seen, first, second), ratio(mei, mei_weight), ratio(mbd, mbd_weight)


def _second_stage(frame: Frame, weights: Field, tie: float, side: Any) -> tuple[Any, Any]:
    """Mean height and distance of the curves moved down (``side`` -1) or up (1), else NaN."""
    sides, axes = compared(frame), frame.axes
    outputs = [Output("curve", combine=np.maximum)] * 2
    over, under = sweep(_protrude, [weights, *sides], outputs, axes, whole="sample", name="excess")
    shifts = per_curve(side * np.where(side < 0, over.array, under.array))
    tile, outputs = partial(_shifted, tie, rounding(frame)), [Output("curve")] * 3
    sums = sweep(tile, [weights, shifts, *sides], outputs, axes, whole="sample", name="shifted")
    return _describe(*(field.array for field in sums))


def _describe(seen: Any, first: Any, second: Any) -> tuple[Any, Any]:
    height = ratio(first, seen)
    return height, 2 * np.maximum(ratio(second, seen) - height**2, 0)


def _moments(
    marginals: Sequence[Marginal], tie: float, ranks: Ranks, weights: np.ndarray
) -> list[np.ndarray]:
    rule, sums = Rule(None, None), np.zeros((3, ranks.counts.shape[0], ranks.counts.shape[2]))
    kernels.moments(ranks.counts, ranks.m, rule(ranks.m, weights), tie, sums)
    return [*weighted_sums(marginals, rule, ranks, weights), *sums]


def _protrude(weights: np.ndarray, *sides: np.ndarray) -> list[np.ndarray]:
    for values in sides:
        refuse_infinite(values, "The outliergram's second stage (shift=True)")
    found = np.zeros((2, sides[0].shape[0], sides[0].shape[2]))
    kernels.protrusion(sides[0], sides[-1], weights, found)
    return list(found)


def _shifted(
    tie: float, eps: float, weights: np.ndarray, shifts: np.ndarray, *sides: np.ndarray
) -> list[np.ndarray]:
    ordered, sums = np.sort(sides[-1]), np.zeros((3, *shifts.shape))
    m = ordered.shape[2] - np.isnan(ordered).sum(axis=2)
    kernels.shifted_moments(
        sides[0], ordered, m, shifts, weights * m, tie, eps, len(sides) == 1, sums
    )
    return list(sums)
