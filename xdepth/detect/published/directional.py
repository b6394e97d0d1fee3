"""The magnitude-shape plot's detector: directional outlyingness."""

from collections.abc import Hashable
from functools import partial
from typing import Any

import numpy as np
import xarray as xr

from ..._engine import Field, Output, sweep
from ..._frame import Dims, Frame, Phi, Weights, needs_one_variable
from ..._frame.checks import Seed, positive, seed
from ..._frame.sides import compared
from ..._frame.values import refuse_infinite
from ..._frame.weighting import ratio
from ..._kernels.geometry.mcd import mcd
from ..._scoring.method import cloud_marginal, resolve
from ..._scoring.ordering import rounded
from ._baseline import both, point_weights
from ._kernels.standard_sums import standard_sums
from ._rules import median_and_scale, per_curve, report, shortfall

__all__ = ["magnitude_shape"]


@needs_one_variable
def magnitude_shape(
    data: xr.DataArray,
    dim: Dims,
    *,
    cutoff: float | None = None,
    widen: bool = True,
    sample: Dims | None = None,
    reference: xr.DataArray | None = None,
    weights: Weights = None,
    phi: Phi = None,
    min_coverage: float | None = None,
    component: Hashable | None = None,
    directions: int = 200,
    rng: Seed = None,
) -> xr.Dataset:
    """Flag curves by the mean and the variance of their directional outlyingness.

    At each point the outlyingness is ``(x - median) / (1.4826 MAD)``. Where the MAD is 0, 1.2533
    times the mean absolute deviation stands in, and a point where all curves agree has no weight,
    unless they agree everywhere.

    For joint curves it is the projection outlyingness times the unit vector from the deepest
    sample point, and a point needs every component. The scores are its mean and
    variance over the curve's observed points, weighted by ``weights × phi(q)``.

    A curve is flagged if its squared distance from the sample's minimum covariance determinant
    fit to these exceeds the cutoff. The same data always gives the same fit. With ``reference``,
    the medians and the fit are the reference's.

    Parameters
    ----------
    {shared}
    cutoff : float, optional
        By default Hardin and Rocke's 99.3% point for the sample's size, such as 72 for 40 curves.
    widen : bool, default True
        A fragment's scores are noisy. For a curve with a share s < 1 of the median coverage,
        divide the cutoff by s. Complete data is not affected.
    directions : int, default 200
        How many projections to try at each point of joint curves.

    Returns
    -------
    Dataset
        Per curve: ``outlier``; ``mean_outlyingness``, by component for joint curves, which is
        positive above the sample; ``var_outlyingness``; and the squared ``distance`` with its
        ``threshold``. Per problem: ``cutoff``, the threshold before widening.

    References
    ----------
    Dai and Genton (2018, 2019); Hardin and Rocke (2005).

    Examples
    --------
    >>> x = np.random.default_rng(0).normal(size=(40, 30))
    >>> x[5] += 4
    >>> np.flatnonzero(xr.DataArray(x, dims=("curve", "t")).depth.magnitude_shape("t").outlier)
    array([5])
    """
    if cutoff is not None:
        cutoff = positive(cutoff, "cutoff")
    frame = Frame.of(locals(), joint=True, least=5)
    points, steps = point_weights(frame)
    if component is None:
        median, *rest = median_and_scale(frame, "Directional outlyingness")
        fields, outputs = [median, *rest, points], [Output("point")] * 2
        scale, used = sweep(_usable, fields, outputs, frame.axes, whole="problem", name="scale")
        moments, drawn = partial(_single, [median, scale, used]), None
    else:
        drawn = seed(rng)
        depth = cloud_marginal(resolve("projection").using(directions=directions, rng=drawn))
        moments = partial(_joint, depth, points)
    scores, others = both(frame, moments, "outlyingness", directions, drawn)
    if steps is not None:
        scores, others = steps.with_coverage(scores, 0), steps.with_coverage(others, 1)

    fields = [per_curve(scores), Field(others, "reference")]
    outputs = [Output("curve"), Output("curve"), Output("problem")]
    distance, threshold, limit = sweep(
        partial(_distances, cutoff, widen),
        fields,
        outputs,
        frame.axes,
        whole="problem",
        name="mcd",
        tile_size=4096,
    )
    mean = scores[..., 0] if component is None else scores[..., :-2]
    variables = {
        "mean_outlyingness": (per_curve(mean), "mean directional outlyingness"),
        "var_outlyingness": (per_curve(scores[..., -2]), "variance of directional outlyingness"),
        "distance": (distance, "squared robust distance"),
        "threshold": (threshold, "squared distance above which the curve is flagged"),
        "cutoff": (limit, "threshold at the usual coverage"),
    }
    attrs: dict[str, Any] = {"long_name": "magnitude-shape outliers", "cutoff": cutoff}
    attrs |= {"widen": widen, "directions": None if component is None else directions}
    return report(frame, attrs, distance.array > threshold.array, variables)


def hardin_rocke(n: int, p: int, quantile: float = 0.993) -> float:
    """A quantile of n normal points' squared distances from their tightest half, in p dimensions.

    It is a scaled F quantile, whose degrees of freedom m follow from Croux and Haesbroeck's
    asymptotic variance with Hardin and Rocke's correction. That is still far too wide under 100
    points. Adding 4 to m brings it within 4% of the peers' simulated tables at 40 and 200 points.
    """
    from scipy.special import chdtr, chdtri, fdtri

    kept = min((n + p + 1) // 2, n - 1) / n
    q = chdtri(p, 1 - kept)
    c2, c3, scale = -chdtr(p + 2, q) / 2, -chdtr(p + 4, q) / 2, kept / chdtr(p + 2, q)
    b1 = -2 * scale * c3 / kept
    b2 = 0.5 + scale / kept * (c3 - q / p * (c2 + kept / 2))
    variance = kept * b1**2 * ((1 - kept) * (scale * q / p - 1) ** 2 - 1)
    variance -= 2 * c3 * scale**2 * (3 * (b1 - p * b2) ** 2 + (p + 2) * b2 * (2 * b1 - p * b2))
    m = 2 * n * (b1 * (b1 - p * b2) * kept) ** 2 / variance
    m = max(m * np.exp(0.725 - 0.00663 * p - 0.078 * np.log(n)) + 4, p + 1)
    return float(scale * p * m / (m - p + 1) * fdtri(p, m - p + 1, quantile))


def _usable(
    median: np.ndarray, scale: np.ndarray, m: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Scales and weights. Identical curves get a scale of rounding, since no point has another."""
    used = weights * m * (scale > 0)
    identical = ~used.any(axis=1, keepdims=True) & (m > 1)
    rounding = np.spacing(np.fmax(abs(median), 1e-50))
    return np.where(identical, rounding, scale), np.where(identical, weights * m, used)


def _single(points: list[Field], frame: Frame) -> Any:
    """The scores of plain curves, as ``_scores`` gives them."""
    outputs = [Output("curve", (4,))]
    (sums,) = sweep(_sums, [frame.data, *points], outputs, frame.axes, whole=None, name="outlying")
    return _finish(frame, sums, unbiased=True)


def _joint(depth: Any, weights: Field, frame: Frame) -> Any:
    outputs = [Output("curve", (frame.data.array.shape[-1] + 3,))]
    tile, fields = partial(_joint_sums, depth), [weights, *compared(frame)]
    (sums,) = sweep(
        tile, fields, outputs, frame.axes, whole="sample", name="outlying", tile_size=1 << 13
    )
    return _finish(frame, sums, unbiased=False)


def _finish(frame: Frame, sums: Field, unbiased: bool) -> Any:
    outputs, finish = [Output("curve", (sums.array.shape[-1] - 1,))], partial(_scores, unbiased)
    return sweep(finish, [sums], outputs, frame.axes, whole=None, name="scores")[0].array


def _scores(unbiased: bool, sums: np.ndarray) -> np.ndarray:
    """The means, the variance and the weight, from sums of values, squares, w and w²."""
    weight = sums[..., -2:-1]
    mean, square = ratio(sums[..., :-3], weight), ratio(sums[..., -3:-2], weight)
    variance = square - (mean**2).sum(axis=-1, keepdims=True)
    variance *= variance > 1e-12 * square
    if unbiased:
        variance /= np.maximum(1 - ratio(sums[..., -1:], weight**2), 1e-12)
    return np.concatenate([mean, abs(variance), weight], axis=-1)


def _sums(
    values: np.ndarray, median: np.ndarray, scale: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    refuse_infinite(values, "Directional outlyingness")
    sums = np.zeros((4, values.shape[0], values.shape[2]))
    standard_sums(values, median, scale, weights, sums)
    return np.moveaxis(sums, 0, -1)


def _joint_sums(depth: Any, weights: np.ndarray, *sides: np.ndarray) -> np.ndarray:
    for side in sides:
        refuse_infinite(side, "Directional outlyingness")
    values, sample = (side.reshape(-1, *side.shape[2:]) for side in (sides[0], sides[-1]))
    own = depth(sample, None)
    outlying = ratio(1, own if len(sides) == 1 else depth(values, sample)) - 1
    own = rounded(own)
    deepest = (own == np.fmax.reduce(own, axis=1, keepdims=True))[..., None]
    centre = ratio(np.where(deepest, sample, 0).sum(axis=1), deepest.sum(axis=1))
    away = values - centre[:, None]
    length = np.linalg.norm(away, axis=2)
    vectors = away * (outlying / np.where(length > 0, length, np.inf))[..., None]
    m = (~np.isnan(own)).sum(axis=1)
    used = (weights.ravel() * m * (m > 1))[:, None] * ~np.isnan(outlying)
    vectors = np.nan_to_num(vectors)
    terms = np.dstack([vectors, (vectors**2).sum(axis=2), np.ones_like(used), used])
    return (terms * used[..., None]).reshape(*sides[0].shape[:3], -1).sum(axis=1)


def _distances(
    cutoff: float | None, widen: bool, scores: np.ndarray, others: np.ndarray
) -> tuple[np.ndarray, ...]:
    distance, threshold = np.full((2, *scores.shape[:2]), np.nan)
    limits = np.full(len(scores), np.nan)
    for p, (rows, sample) in enumerate(zip(scores, others[:, :, 0], strict=True)):
        sample, seen = sample[sample[:, -1] > 0], rows[:, -1] > 0
        n, size = len(sample), sample.shape[1] - 1
        if n >= size + 3:
            distance[p, seen] = mcd(sample[:, :-1]).squared_distance(rows[seen, :-1])
            limits[p] = cutoff or hardin_rocke(n, size)
            usual = np.median(sample[:, -1]) if widen else np.finfo(float).tiny
            threshold[p] = limits[p] / shortfall(np.minimum(rows[:, -1], usual), usual)
    return distance, threshold, limits
