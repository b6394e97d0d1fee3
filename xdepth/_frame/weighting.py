"""How much each grid point and component counts: ``weights``, ``phi`` and their relatives."""

import math
from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from functools import partial
from numbers import Real
from typing import Any

import numpy as np
import xarray as xr

from .._engine import Field, Output, elementwise, is_lazy, is_part, sweep
from . import spread
from .align import from_series, index_of
from .frame import Frame
from .spacing import has_distances, spacing_among, spacing_of
from .values import numeric
from .vocabulary import Phi


class Weighting:
    """The weight of each grid point, ``weights × phi(q)``, for use inside a sweep.

    Pass ``fields`` to the sweep. In its tile function, ``rule(m, *their_tiles)`` gives the
    weights (problem, point), where ``m`` counts the observed reference values.
    """

    def __init__(self, frame: Frame, curve_weights: Field | None = None) -> None:
        weights, phi, min_coverage = frame.options[:3]
        if phi is not None and not callable(phi):
            raise TypeError(
                f"phi must be a function of the observed share, such as lambda q: 1, not "
                f"{type(phi).__name__}. Weights of grid points go in weights=."
            )
        if min_coverage is not None:
            if phi is not None:
                raise ValueError("min_coverage is a choice of phi: pass only one of them.")
            if not isinstance(min_coverage, Real) or not 0 <= min_coverage <= 1:
                raise ValueError(f"min_coverage is a share from 0 to 1, not {min_coverage!r}.")
        self.rule = Rule(phi, min_coverage)
        self.fields = [grid_weights(frame, masked=False)]
        if phi is not None or min_coverage:
            count = partial(observed_curves, frame, curve_weights)
            self.fields.append(count() if curve_weights else frame.keep(count, "observed"))
        self.attrs = frame.options.described | {
            "weights": "spacing" if weights is None else weights
        }


@dataclass(frozen=True)
class Rule:
    """The picklable part of a ``Weighting``."""

    phi: Phi
    min_coverage: float | None

    def __call__(
        self, m: np.ndarray, weights: np.ndarray, curves: np.ndarray | None = None
    ) -> np.ndarray:
        if curves is None:  # phi(q) = q, and the number of curves cancels in a mean.
            return weights * m
        q = m / np.where(curves > 0, curves, 1)[:, None]
        q[q > 1 - 1e-12] = 1  # Sums of weights are rounded.
        if self.phi is None:
            return weights * (
                q == 1 if self.min_coverage == 1 else np.maximum(q - self.min_coverage, 0)
            )
        shares, where = np.unique(q, return_inverse=True)
        factors = np.array([self.phi(share) if share else 0 for share in shares], np.float64)
        if not (np.isfinite(factors) & (factors >= 0)).all():
            raise ValueError("phi must return a finite, non-negative number for each q in (0, 1].")
        return weights * factors[where].reshape(q.shape)


def grid_weights(frame: Frame, masked: bool = True) -> Field:
    """``weights=`` as a field per point, on any scale, and 0 where no sample curve is observed.

    Unless ``masked``, the caller sees to those zeros, which can save a pass over the sample.
    """
    weights = frame.options.weights
    if weights is not None and not isinstance(weights, str):
        if not isinstance(weights, xr.DataArray):
            weights = _along(weights, frame.grid, frame.source, "weights")
        product = _checked(frame.field(numeric(weights, "weights"), "point", "weights"), "weights")
    elif weights not in (None, "equal", "trapezoid", "std", "volume"):
        raise ValueError(
            f"weights={weights!r} is unknown. Use 'equal', 'trapezoid', 'std', 'volume' or a "
            "DataArray, such as a coordinate: weights=da['area']."
        )
    elif weights == "equal":
        product = Field(np.ones((1,) * frame.axes.ndim), "point")
    else:
        product = frame.keep(partial(_spaced, frame, weights == "trapezoid"), "spacing", weights)
        if frame.options.by_spread:
            width = frame.keep(partial(spread.at_each_point, frame), weights)
            product = product.holding(product.array * width.array)
    return product.holding(product.array * frame.present.array) if masked else product


def _spaced(frame: Frame, trapezoid: bool) -> Field:
    """The weights that the labels of the sample's own points imply."""
    indexes = [index_of(frame.source, dim) for dim in frame.grid]
    ndim, source = frame.axes.ndim, frame.source
    product = np.array(1.0, ndmin=ndim)
    for axis, dim, index in zip(frame.axes.groups()[2], frame.grid, indexes, strict=True):
        along = spacing_of(index, source.shape[source.dims.index(dim)], dim, trapezoid)
        if along is not None:
            product = product * along.reshape(-1, *(1,) * (ndim - axis - 1))
    whole = Field(product, "point")  # If every point is present.
    if not (trapezoid or any(map(has_distances, indexes))):
        return whole
    used = frame.present
    if not is_lazy(used.array):
        regular = product.size == 1 and not trapezoid and len(indexes) == 1
        if used.array.size == 1 or _as_if_whole(used.array, frame.axes.grid, regular, indexes[0]):
            return whole
    weigh = partial(_spacing_tile, indexes, used.array.shape[-len(indexes) :], trapezoid)
    fields, per_point = [used._replace(raw=True), whole], [Output("point")]
    return sweep(weigh, fields, per_point, frame.axes, whole="problem", name="spacing")[0]


def _as_if_whole(used: np.ndarray, grid: int, regular: bool, index: Any) -> bool:
    """Whether problems have all points or none, or none that is alone on a regular grid."""
    if regular and (index.is_monotonic_increasing or index.is_monotonic_decreasing):
        beside = np.zeros_like(used)
        beside[..., 1:] = used[..., :-1]
        beside[..., :-1] |= used[..., 1:]
        return not (used > beside).any()
    points = tuple(range(-grid, 0))
    return bool((used.all(points) == used.any(points)).all())


def _spacing_tile(
    indexes: list[Any], shape: tuple[int, ...], trapezoid: bool, used: np.ndarray, whole: np.ndarray
) -> np.ndarray:
    grid, product = used.reshape(-1, *shape), np.ones((len(used), *shape))
    for axis, index in enumerate(indexes, 1):
        others = tuple(i for i in range(1, grid.ndim) if i != axis)
        along: Any = grid.any(others, keepdims=True)
        weights = spacing_among(index, along.reshape(len(along), -1), trapezoid)
        product *= weights.reshape(along.shape)
    return np.where(used, product.reshape(used.shape), whole)  # New curves may have other points.


def observed_curves(frame: Frame, weights: Field | None = None) -> Field:
    """How many of each problem's sample curves are observed anywhere, or their weight."""
    seen = Output("curve", dtype=bool, combine=np.logical_or)
    (ever,) = sweep(_seen, [frame.sample_field], [seen], frame.axes, whole=None, name="observed")
    counted = ever.array if weights is None else ever.array * weights.array
    return Field(counted.sum(axis=tuple(frame.axes.groups()[1]), keepdims=True), "problem")


def component_shares(frame: Frame) -> Field:
    """``component_weights=`` as a field per problem, on any scale."""
    weights = frame.options.component_weights
    if frame.component is None:
        if weights is not None:
            raise ValueError("component_weights needs component=, the dimension that they weigh.")
        return Field(np.ones((1,) * frame.axes.ndim), "problem")
    if weights is None:
        weights = np.ones(frame.source.sizes[frame.component])
    if isinstance(weights, Mapping):
        weights = xr.DataArray(list(weights.values()), [(frame.component, list(weights))])
    elif not isinstance(weights, xr.DataArray):
        weights = _along(weights, (frame.component,), frame.source, "component_weights")
    field = frame.field(numeric(weights, "component_weights"), "problem", "component_weights")
    return _checked(field, "component_weights")


def average_components(frame: Frame, depth: Field) -> Field:
    """POIFD's equation 4, over the components on which each curve has a depth."""
    if frame.component is None and frame.options.component_weights is None:
        return depth
    seen = component_shares(frame).array * ~np.isnan(depth.array)
    over: dict[str, Any] = {"axis": frame.axes.batch - 1, "keepdims": True}
    return depth.holding(ratio(np.nansum(seen * depth.array, **over), seen.sum(**over)))


def ratio(total: Any, weight: Any) -> Any:
    """A weighted mean from its two sums: NaN, without a warning, where nothing has weight."""
    return elementwise(_divide, total, weight)


def _divide(total: Any, weight: Any) -> np.ndarray:
    return total / np.where(weight > 0, weight, np.nan)


def _seen(values: np.ndarray) -> np.ndarray:
    """A point of a joint curve needs every component."""
    gaps = np.isnan(values)
    return ~(gaps.any(axis=3) if gaps.ndim == 4 else gaps).all(axis=1)


def _along(values: Any, dims: tuple[Hashable, ...], data: xr.DataArray, owner: str) -> xr.DataArray:
    values = from_series(values, data, dims, owner)
    if isinstance(values, xr.DataArray):
        return values
    if len(dims) > 1 or np.shape(values) != (data.sizes[dims[0]],):
        count = math.prod(data.sizes[dim] for dim in dims)
        raise ValueError(
            f"{owner} has shape {np.shape(values)}, but there are {count} places along {dims}. "
            "Pass a DataArray, or for one dimension a number per place."
        )
    return xr.DataArray(np.asarray(values), dims=dims)


def _checked(field: Field, owner: str) -> Field:
    scaled = partial(_scaled, owner)
    if is_lazy(field.array):
        meta = np.empty((0,) * field.array.ndim)
        return field.holding(field.array.rechunk(-1).map_blocks(scaled, meta=meta))
    return field.holding(scaled(field.array))


def _scaled(owner: str, weights: np.ndarray) -> np.ndarray:
    if not np.isfinite(weights).all():
        raise ValueError(
            f"{owner} has NaN or infinite values. To leave a place out, use fillna(0)."
        )
    weights = weights.astype(np.float64)
    # In float32, the cosine of a pole's latitude is -4e-8.
    if (weights < -1e-7 * weights.max()).any():
        raise ValueError(f"{owner} must not be negative, but has {weights.min()}. Use clip(0).")
    if not weights.any():
        if is_part(weights):  # Other blocks have the positive ones.
            return weights
        raise ValueError(f"{owner} is all zero. At least one must be positive.")
    return weights.clip(0) / weights.max()
