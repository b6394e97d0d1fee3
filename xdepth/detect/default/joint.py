"""Multivariate curves as channels: each component, and what the others leave unexplained of it."""

from functools import partial

import numpy as np

from ..._engine import Axes, Field, Output, sweep
from ..._frame import Frame
from ..._frame.values import refuse_infinite
from ..._frame.weighting import grid_weights
from ..._kernels.robust import median_mad, median_scale
from .kinds import KINDS
from .passes import Sides


def channels(frame: Frame, sides: Sides) -> Sides:
    """The sides with channels as a last batch axis."""
    axes, sample = frame.axes, sides.sample[0]
    d = sample.array.shape[-1]
    run = partial(sweep, axes=axes, name="outliers-joint")

    def fit() -> list[Field]:
        per_point, pairs = Output("point", (d,)), [Output("curve", (d, d))]
        centre, scale, m = run(_location, [sample], [per_point] * 3, whole="sample")
        (scale,) = run(_floored, [centre, scale, m], [per_point], whole="problem")
        weights = grid_weights(frame, masked=False)
        (products,) = run(_products, [sample, centre, scale, weights], pairs, whole="curve")
        (mix,) = run(_regressions, [products], [Output("problem", (d, d))], whole="problem")
        return [centre, scale, mix]

    def spread(fields: list[Field]) -> list[Field]:
        both = [Output("value", (2 * d,))]
        found = [run(_channels, [field, *terms], both, whole="curve")[0] for field in fields]
        return [each.holding(np.moveaxis(each.array, -1, axes.batch)) for each in found]

    terms = frame.keep(fit, "outliers-joint", *sides.key)
    return sides._replace(
        sample=frame.keep(partial(spread, sides.sample), "outliers-channels", *sides.key),
        data=sides.data and spread(sides.data),
        expected=spread(sides.expected),
        axes=axes._replace(batch=axes.batch + 1),
    )


def combine(fields: list[Field], axes: Axes) -> list[Field]:
    """The verdicts of the channels as one score and kind, and the rest for each component."""
    fields = [Field(np.moveaxis(f.array, axes.batch, -1), f.per, raw=True) for f in fields]
    d = fields[0].array.shape[-1] // 2
    outputs = [Output(f.per, (d,) * (k > 1), f.array.dtype) for k, f in enumerate(fields)]
    return sweep(_combine, fields, outputs, axes, whole="curve", name="outliers-combine")


def _combine(scores: np.ndarray, kinds: np.ndarray, *others: np.ndarray) -> list[np.ndarray]:
    d, score = scores.shape[-1] // 2, np.fmax.reduce(scores, axis=-1)
    worst = np.nan_to_num(scores[..., :d]).argmax(axis=-1, keepdims=True)
    kind = np.take_along_axis(kinds, worst, -1)[..., 0]
    together = (kind == 0) & (score > 1)
    own = [each[..., :d] for each in others]
    if len(own) > 3:
        own[-1] = np.where(together[..., None, None], others[-1][..., d:], own[-1])
    return [score, np.where(together, KINDS.index("dependence"), kind), *own]


def _complete(values: np.ndarray) -> np.ndarray:
    refuse_infinite(values, "outliers")
    return np.where(np.isnan(values).any(axis=-1, keepdims=True), np.nan, values)


def _location(values: np.ndarray) -> tuple[np.ndarray, ...]:
    return median_scale(np.ascontiguousarray(_complete(values).swapaxes(2, 3)))


def _floored(centre: np.ndarray, scale: np.ndarray, m: np.ndarray) -> np.ndarray:
    """Scales of at least a tenth of the component's typical one."""
    typical = median_mad(np.where((m > 1) & (scale > 0), scale, np.nan).swapaxes(1, 2))[0]
    typical = np.fmax(typical, 1e-12 * np.fmax.reduce(abs(centre), axis=1))
    return np.fmax(scale, 0.1 * np.where(typical > 0, typical, 1)[:, None])


def _standardised(values: np.ndarray, centre: np.ndarray, scale: np.ndarray) -> np.ndarray:
    return ((values - centre[:, None]) / scale[:, None]).clip(-1e60, 1e60)


def _products(
    values: np.ndarray, centre: np.ndarray, scale: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """Each curve's mean products of standardised components."""
    z = _standardised(_complete(values), centre, scale)
    w = np.where(np.isnan(z[..., :1]), 0, weights[:, None, :, None])
    z = np.nan_to_num(z)
    with np.errstate(invalid="ignore"):
        return (z * w).swapaxes(2, 3) @ z / w.sum(axis=2, keepdims=True)


def _regressions(products: np.ndarray) -> np.ndarray:
    """The matrix that takes components to the residual of each, given the others.

    Correlations are Gnanadesikan and Kettenring's, from medians over the curves.
    """
    products = np.moveaxis(products, 1, -1)
    squares = np.einsum("piin->pin", products)
    size = np.sqrt(np.fmax(median_mad(squares)[0], 1e-12))
    products = products / (size[:, :, None] * size[:, None])[..., None]
    squares = np.einsum("piin->pin", products)
    both = squares[:, :, None] + squares[:, None]
    together, apart = (median_mad(both + sign * products)[0] for sign in (2, -2))
    correlation = np.nan_to_num((together - apart) / np.maximum(together + apart, 1e-12))
    values, vectors = np.linalg.eigh(correlation)
    # The floor keeps the inverse finite where components are collinear, or too many to estimate.
    floor = np.maximum(-2 * values[:, :1], 1e-3)
    precision = (vectors / np.maximum(values, floor)[:, None]) @ vectors.swapaxes(1, 2)
    return precision / np.einsum("pii->pi", precision)[:, None] / size[:, :, None]


def _channels(
    values: np.ndarray, centre: np.ndarray, scale: np.ndarray, mix: np.ndarray
) -> np.ndarray:
    values = _complete(values)
    z = _standardised(values, centre, scale)
    # Term by term, so that a curve's residuals do not depend on the tile that it is in.
    left = sum(z[..., j, None] * mix[:, None, None, j] for j in range(z.shape[-1]))
    return np.concatenate([values, left], axis=-1)
