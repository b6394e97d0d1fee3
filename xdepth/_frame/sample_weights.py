"""``sample_weights=``: how much each curve of the sample counts."""

from functools import partial
from typing import Any

import numpy as np
import xarray as xr

from .._engine import Field, is_lazy
from .align import from_series, index_of, some
from .frame import Frame
from .presence import is_observed
from .sides import with_sides
from .values import numeric

_NAME = "sample_weights"


def curve_weights(frame: Frame) -> Field | None:
    """The weight of each sample curve, at most 1. It pairs with ``frame.sample_field``."""
    given, baseline = frame.options.sample_weights, frame.baseline
    if given is None:
        return None
    if isinstance(given, str):
        if given not in baseline.coords:
            raise ValueError(f"{_NAME}={given!r} is no coordinate of {list(baseline.coords)}.")
        given = baseline[given]
    given = from_series(given, baseline, frame.sample, _NAME)
    if not isinstance(given, xr.DataArray):
        shape = tuple(baseline.sizes[name] for name in frame.sample)
        if np.shape(given) != shape:
            raise ValueError(
                f"{_NAME} has shape {np.shape(given)}, but the sample has {shape} along "
                f"{frame.sample}. Pass a number for each curve, or a DataArray."
            )
        given = xr.DataArray(np.asarray(given), dims=frame.sample)
    if along := [name for name in given.dims if name in frame.grid]:
        raise ValueError(f"{_NAME} weighs whole curves, but varies along {along}. Use weights=.")
    weights = frame.field(numeric(given, _NAME), "reference", _NAME).array
    dims = frame.dims("reference")[: -len(frame.grid)]
    check = partial(_checked, [(name, index_of(baseline, name)) for name in dims])
    meta = np.empty((0,) * weights.ndim)
    weights = (
        weights.rechunk(-1).map_blocks(check, meta=meta) if is_lazy(weights) else check(weights)
    )
    shape = frame.sample_field.array.shape[: frame.axes.ndim - frame.axes.grid]
    return Field(np.broadcast_to(weights, shape + (1,) * frame.axes.grid), "curve")


def without_weightless(frame: Frame, weights: Field) -> Frame:
    """The frame to weigh grid points by: in its sample, the curves of weight 0 are unobserved."""
    sample, rows = frame.sample_field.array, tuple(frame.axes.groups()[1])
    if not is_lazy(weights.array) and weights.array.all():
        return frame
    if not (is_lazy(weights.array) or is_lazy(sample) or frame.options.by_spread):
        head = (*[slice(None)] * frame.axes.batch, slice(16))  # A few curves often have each point.
        if (is_observed(sample[head], sample.ndim) & (weights.array[head] > 0)).any(rows).all():
            return frame
    counted = Field(np.where(weights.array > 0, sample, np.nan), "reference")
    return with_sides(frame, frame.data, counted)


def _checked(labels: list[tuple[Any, Any]], weights: np.ndarray) -> np.ndarray:
    weights = weights.astype(np.float64)
    wrong = np.argwhere(~(np.isfinite(weights) & (weights >= 0)))
    if len(wrong):
        varying = [axis for axis in range(len(labels)) if weights.shape[axis] > 1]
        names = [
            " ".join(
                f"{name}={at[axis] if index is None else index[at[axis]]}"
                for axis in varying
                for name, index in [labels[axis]]
            )
            for at in wrong
        ]
        raise ValueError(
            f"{_NAME} must be finite and not negative, but is {weights[tuple(wrong[0])]} or the "
            f"like for {some(names) or 'every curve'}. To leave a curve out, give it weight 0."
        )
    if not weights.any():
        raise ValueError(f"{_NAME} is all zero. At least one must be positive.")
    return weights / weights.max()
