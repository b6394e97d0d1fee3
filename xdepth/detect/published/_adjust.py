"""The boxplot factor that flags 0.7% of clean curves, after Sun and Genton (2012).

They simulate from a robust covariance matrix, which few curves cannot pin down and maps make too
large. The boxplot is blind to each point's location and scale, so only the correlation matters.
Here that is the mean cosine spectrum of the standardised curves, which pools along the curve.
"""

import math
from functools import partial
from typing import Any

import numpy as np

from ..._engine import Field, Output, Ranks, each_problem, sweep
from ..._frame import Frame
from ..._frame.checks import seed
from ..._frame.sides import in_order
from ..._frame.weighting import Rule, ratio
from ..._kernels.ranks.ranking import rank
from ..._kernels.row_sums import span
from ..._scoring.integrated import weighted_sums
from ..._scoring.marginals import marginal
from ..._scoring.ordering import members
from ._baseline import counted
from ._fence import enough
from ._rules import check_factor, median_and_scale

#: The share of normal values beyond the whiskers of an ordinary boxplot.
LEVEL = 0.007
#: Curves to simulate for a problem, values to hold at once, and values to simulate in all.
_CURVES, _BATCH, _BUDGET = 5000, 1 << 19, 20_000_000


def factors(
    frame: Frame, given: Any, depth: Field, fraction: float, min_central: int | None, rng: Any
) -> Any:
    """The factor for each problem: the given number, the adjusted one, or None for "auto"."""
    if isinstance(given, str) and given == "auto":
        return None
    if not (isinstance(given, str) and given == "adjusted"):
        problems = frame.data.array.shape[: frame.axes.batch]
        number = check_factor(given, "factor, unless it is 'auto' or 'adjusted',")
        return np.full(problems + (1,) * (frame.axes.rows + frame.axes.grid), number)
    axes, shape = frame.axes, tuple(frame.source.sizes[name] for name in frame.grid)
    median, scale, m = median_and_scale(frame, "The adjusted factor")
    fields = [frame.sample_field, median, scale, counted(frame, m)]
    *fields, m = (in_order(frame, field) for field in fields)
    (power,) = sweep(
        partial(_spectrum, shape), fields, [Output("point")], axes, whole="curve", name="spectrum"
    )
    n = Field((~np.isnan(depth.array)).sum(tuple(axes.groups()[1]), keepdims=True), "problem")
    level = LEVEL / (1 if frame.component is None else frame.source.sizes[frame.component])
    rule = partial(each_problem, partial(_factor, shape, fraction, min_central, level, seed(rng)))
    (factor,) = sweep(
        rule, [power, m, n], [Output("problem")], axes, whole="problem", name="adjust", tile_size=1
    )
    return factor.array


def _spectrum(
    shape: tuple[int, ...], values: np.ndarray, median: np.ndarray, scale: np.ndarray
) -> np.ndarray:
    from scipy.fft import dctn

    z = np.clip(ratio(values - median[:, None], scale[:, None]), -3, 3)
    # A gap holds the last value, so that its edges do not count as roughness.
    seen = ~np.isnan(z)
    last = np.where(seen, np.arange(z.shape[2]), seen.argmax(axis=2, keepdims=True))
    z = np.nan_to_num(np.take_along_axis(z, np.maximum.accumulate(last, axis=2), axis=2))
    cosines = dctn(z.reshape(*z.shape[:2], *shape), axes=range(-len(shape), 0), norm="ortho")
    return (cosines**2).sum(axis=1).reshape(median.shape)


def _factor(
    shape: tuple[int, ...],
    fraction: float,
    min_central: int | None,
    level: float,
    seed: int,
    power: np.ndarray,
    m: np.ndarray,
    curves: float,
) -> float:
    from scipy.fft import idctn

    if curves < 3 or not power.any():
        return 1.5
    total = max(min(_CURVES, _BUDGET // power.size), 300)
    # A sample too large to simulate gets the factor of a smaller one, which errs on the wide side.
    n = int(min(curves, total, max(_BUDGET // 4 // power.size, 50)))
    gaps = np.arange(n) >= np.round(m * n / curves)[:, None]
    samples = math.ceil(total / n)
    step = max(_BATCH // (n * power.size), 1)
    rng, amplitude, needed = np.random.default_rng(seed), np.sqrt(power).reshape(*shape, 1), []
    for start in range(0, samples, step):
        noise = rng.standard_normal((min(step, samples - start), *shape, n)) * amplitude
        x = idctn(noise, axes=range(1, 1 + len(shape)), norm="ortho").reshape(-1, power.size, n)
        x[:, gaps] = np.nan
        needed.append(_least_factors(x, fraction, min_central))
    return float(np.quantile(np.concatenate(needed), 1 - level))


def _least_factors(x: np.ndarray, fraction: float, min_central: int | None) -> np.ndarray:
    """The factor at which each curve of samples (sample, point, row) comes inside the fences."""
    counts, m = rank(x.reshape(-1, x.shape[2]))
    ranks = Ranks(counts.reshape(x.shape), m.reshape(x.shape[:2]))
    _, total, weight = weighted_sums(
        [marginal("mbd")], Rule(None, None), ranks, np.ones(x.shape[:2])
    )
    chosen = members(fraction, ratio(total, weight))
    lower, upper, count = (part[..., None] for part in span(x.mT, chosen))
    fenced = count >= enough(min_central, chosen.sum(axis=1))[:, None, None]
    beyond = ratio(np.maximum(x - upper, lower - x), (upper - lower) * fenced)
    return np.fmax.reduce(beyond, axis=1, initial=0).ravel()
