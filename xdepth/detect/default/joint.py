"""Multivariate curves as channels: each component, and what the others leave unexplained of it."""

from functools import partial

import numpy as np

from ..._engine import Axes, Field, Output, sweep
from ..._frame import Frame
from ..._frame.values import refuse_infinite
from ..._kernels.robust import median_mad
from .kinds import KINDS
from .measure import floored, location


def channels(frame: Frame, weights: Field) -> tuple[Field, Field | None, Field, Axes]:
    """The sample, the data if it differs, and the weights, with channels as a last batch axis."""
    axes, sample = frame.axes, frame.sample_field
    d = sample.array.shape[-1]
    run = partial(sweep, axes=axes, name="outliers-joint")
    per_point = Output("point", (d,))
    centre, scale, m = run(_location, [sample], [per_point] * 3, whole="sample")
    (scale,) = run(_floored, [centre, scale, m], [per_point], whole="problem")
    pairs = [Output("curve", (d, d))]
    (products,) = run(_products, [sample, centre, scale, weights], pairs, whole="curve")
    (mix,) = run(_regressions, [products], [Output("problem", (d, d))], whole="problem")

    def spread(field: Field) -> Field:
        both = [Output("value", (2 * d,))]
        (result,) = run(_channels, [field, centre, scale, mix], both, whole="curve")
        return result.holding(np.moveaxis(result.array, -1, axes.batch))

    data = None if frame.reference is None else spread(frame.data)
    weights = weights.holding(np.expand_dims(weights.array, axes.batch))
    return spread(sample), data, weights, axes._replace(batch=axes.batch + 1)


def combine(score: Field, kind: Field, axes: Axes) -> list[Field]:
    """Each curve's largest score over the channels, and its kind."""
    fields = [field.holding(np.moveaxis(field.array, axes.batch, -1)) for field in (score, kind)]
    results = [Output("curve"), Output("curve", dtype=np.int8)]
    return sweep(_combine, fields, results, axes, whole="curve", name="outliers-combine")


def _combine(scores: np.ndarray, kinds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    score = np.fmax.reduce(scores, axis=-1)
    worst = np.nan_to_num(scores[..., : scores.shape[-1] // 2]).argmax(axis=-1, keepdims=True)
    kind = np.take_along_axis(kinds, worst, -1)[..., 0]
    return score, np.where((kind == 0) & (score > 1), KINDS.index("dependence"), kind)


def _complete(values: np.ndarray) -> np.ndarray:
    refuse_infinite(values, "outliers")
    return np.where(np.isnan(values).any(axis=-1, keepdims=True), np.nan, values)


def _location(values: np.ndarray) -> tuple[np.ndarray, ...]:
    return location(np.ascontiguousarray(_complete(values).swapaxes(2, 3)))


def _floored(*tiles: np.ndarray) -> np.ndarray:
    return floored(*(tile.swapaxes(1, 2) for tile in tiles))[0].swapaxes(1, 2)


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
