"""The functional boxplot's rule: fences around the central curves, and what lies beyond them."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ..._engine import Field, Output, sweep
from ..._frame import Frame, checks
from ..._frame.sides import rounding
from ..._frame.steps import bridged
from ..._frame.values import refuse_infinite
from ..._frame.weighting import grid_weights, ratio
from ..._scoring.aggregates import envelope, in_units, skim
from ._auto import automatic
from ._baseline import counted
from ._kernels.fences import judge
from ._rules import Described, per_curve


class Verdict(NamedTuple):
    """Per curve, whether it leaves the fences, and whether it is ever alone."""

    outside: Any
    alone: Any
    variables: Described


def enough(min_central: int | None, central: Any) -> Any:
    """How many of this many central curves must be observed for a fence."""
    wanted = np.clip(np.ceil(central / 2), 5, 10) if min_central is None else min_central
    return np.minimum(wanted, central)


def check_min_central(value: Any) -> int | None:
    """A count, or None for the default."""
    return None if value is None else checks.count(value, "min_central")


class Fences(NamedTuple):
    """Per point: the central curves' edges and count, the fences, and the weights."""

    region: list[Field]
    edges: list[Field]
    weights: Field
    #: Per problem.
    factor: Any


def fences_around(
    frame: Frame, chosen: Field, factor: Any, fraction: float, min_central: int | None
) -> Fences:
    """Around the ``chosen`` curves of the sample.

    ``factor`` has a number for each problem, or is None for the automatic one.
    """
    axes, weights = frame.axes, counted(frame, grid_weights(frame, masked=False))
    lower, upper, count = region = envelope(bridged(frame, frame.sample_field), chosen, axes)
    needed = enough(min_central, chosen.array.sum(tuple(axes.groups()[1]), keepdims=True))
    if factor is None:
        factor, least = automatic(frame, region, weights, needed, fraction)
    else:
        least = np.zeros_like(factor)
    reach = Field(np.where(count.array >= needed, factor, np.nan), "point")
    fields = [lower, upper, reach, Field(least, "problem")]
    edges = sweep(_widen, fields, [Output("point")] * 2, axes, whole=None, name="fences")
    return Fences(region, edges, weights, factor)


def fence_in(frame: Frame, around: Fences) -> Verdict:
    """Judge the data."""
    (lower, upper, count), fences, weights, factor = around
    outputs = [*[Output("curve")] * 4, Output("curve", combine=np.maximum)]
    hold = partial(judge, rounding(frame))
    sums = skim(hold, frame.data, [*fences, count, weights], outputs, frame.axes, "judge")
    seen, outside, unjudged, alone, excess = (field.array for field in sums)
    variables: Described = {
        "share_outside": (per_curve(ratio(outside, seen)), "share of the curve beyond the fences"),
        "share_unjudged": (per_curve(ratio(unjudged, seen)), "share of the curve without fences"),
        "excess": (
            per_curve(np.where(excess >= 0, excess, np.nan)),
            in_units(frame, "largest excess over the fences"),
        ),
        "central_lower": (lower, in_units(frame, "lower edge of the central region")),
        "central_upper": (upper, in_units(frame, "upper edge of the central region")),
        "fence_lower": (fences[0], in_units(frame, "lower fence")),
        "fence_upper": (fences[1], in_units(frame, "upper fence")),
        "central_count": (count, "number of central curves observed"),
        "factor": (Field(factor, "problem"), "distance of the fences, in central widths"),
    }
    return Verdict(outside > 0, alone > 0, variables)


def _widen(
    lower: np.ndarray, upper: np.ndarray, factor: np.ndarray, least: np.ndarray
) -> tuple[np.ndarray, ...]:
    refuse_infinite(np.stack([lower, upper]), "The fences")
    reach = factor * np.maximum(upper - lower, least[:, None])
    return lower - reach, upper + reach
