"""The default boxplot factor, read off the sample itself.

A curve's *reach* is its largest distance from the middle of the central region, in widths, so it
leaves the fences when that exceeds the factor plus a half. Size, roughness, skewness and gaps all
move the reach of the ordinary outer curves. But the ratio of its 99th percentile to their median
depends on little except the number k of central curves, and is about 1.75 + 3.4 / (k - 1).
Long tails, as of rain, need more. They show in the ratio of a curve's two largest distances, whose
logarithm estimates the tail index γ (Hill, 1975); the percentile is then about exp(5γ) medians out.
The constants were fitted to simulations; ``benchmarks/flagged.py`` measures how well they hold.
"""

from functools import partial
from typing import Any

import numpy as np

from ..._engine import Field, Output, sweep
from ..._frame import Frame
from ..._frame.sides import rounding
from ..._frame.weighting import ratio
from ..._scoring.aggregates import skim
from ._kernels import fences as kernels

PUBLISHED = 1.5
#: The fewest points of a curve whose two largest distances lie in its tail.
_TAIL = 20


def automatic(
    frame: Frame, region: list[Field], weights: Field, needed: Any, fraction: float
) -> tuple[Any, Any]:
    """Each problem's factor, and the least width that it applies to.

    ``region`` has the edges of the central curves and their count, of which fences need ``needed``.
    """
    axes, problem = frame.axes, Output("problem")
    run = partial(sweep, axes=axes, whole="problem")
    middle, inverse, least, central, points = run(
        partial(_yardstick, rounding(frame)),
        [*region, weights, Field(needed, "problem")],
        [Output("point")] * 2 + [problem] * 3,
        name="widths",
    )
    outputs = [Output("curve", (2,), combine=kernels.two_largest), Output("curve"), Output("curve")]
    reach = skim(kernels.reach, frame.sample_field, [middle, inverse], outputs, axes, "reach")
    tests = 1 if frame.component is None else frame.source.sizes[frame.component]
    rule, fields = partial(_factor, fraction, tests), [*reach, central, points, least]
    factor, least = run(rule, fields, [problem] * 2, name="factor")
    return factor.array, least.array


def _yardstick(eps: float, *tiles: np.ndarray) -> tuple[np.ndarray, ...]:
    lower, upper, count, weights, needed = tiles
    with np.errstate(invalid="ignore"):  # The fences refuse infinite edges.
        middle, width = lower / 2 + upper / 2, upper - lower
    fenced = (count >= np.maximum(needed, 2)[:, None]) & (weights > 0)
    # A few rounded values are now and then all equal, and no factor widens a width of 0.
    apart = fenced & (width > 4 * eps * abs(middle))
    least = np.where(apart.any(axis=1), width.min(axis=1, where=apart, initial=np.inf), 0)
    inverse = ratio(1, np.maximum(width, least[:, None]) * (fenced & (least > 0)[:, None]))
    # The points with the fewest central curves have the narrowest fences, so they count most.
    points, few = fenced.sum(axis=1), (fenced / np.maximum(count, 1)) ** 2
    return middle, inverse, least, ratio(points, np.vecdot(few, few)) ** 0.25, points


def _factor(fraction: float, tests: int, *tiles: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    largest, total, seen, central, points, least = tiles
    reach, second = np.moveaxis(largest, -1, 0)
    order = np.lexsort((seen, reach, seen == 0))
    parts = reach, second, total, seen
    reach, second, total, seen = (np.take_along_axis(part, order, 1) for part in parts)
    n, freedom = (seen > 0).sum(axis=1), central - 1
    inner = np.ceil(np.round(max(fraction, 0.5) * n, 9))
    seen = seen * (np.arange(seen.shape[1]) >= inner[:, None])
    multiple = 1.75 + 3.4 / freedom
    # Gross outliers must not widen their own fences, even if they are most of the outer curves.
    seen *= reach <= (2 * multiple * np.maximum(_quantile(reach, seen, 0.15), 0.5))[:, None]
    typical = np.sqrt(_quantile(reach, seen, 0.499) * _quantile(reach, seen, 0.501))
    # A lone outer curve has no peers: it is held to a bound for independent normal values.
    typical = np.where(n - inner == 1, np.minimum(typical, (20 * points) ** (1 / freedom)), typical)
    # Rough outer curves are inside the region most of the time, and their reaches differ less.
    mean = ratio(total.sum(axis=1, where=seen > 0), seen.sum(axis=1))
    multiple -= 1.2 * np.maximum(0.55 - mean, 0)
    # The five in the denominator shrink an index that rests on few curves.
    long = (seen >= _TAIL) & np.isfinite(reach)
    leaps = np.log(np.maximum(reach, 0.5)) - np.log(np.clip(second, 0.5, 1e300))
    multiple = np.maximum(multiple, np.exp(5 * leaps.sum(axis=1, where=long) / (long.sum(1) + 5)))
    multiple *= tests ** (0.1 + 0.6 / freedom)
    factor = np.fmax(np.round(multiple * typical - 0.5, 2), PUBLISHED)
    return factor, least * (factor > PUBLISHED)


def _quantile(ordered: np.ndarray, weights: np.ndarray, share: float) -> np.ndarray:
    running = weights.cumsum(axis=1)
    at = (running < share * running[:, -1:]).sum(axis=1)
    return np.where(running[:, -1] > 0, ordered[np.arange(len(at)), at], np.nan)
