"""``prediction_band``: where a new curve will lie."""

from collections.abc import Hashable
from functools import partial
from typing import Any

import numpy as np
import xarray as xr

from .._engine import Field, Output, sweep
from .._frame import Dims, Frame, needs_one_variable
from .._frame.order import ascending
from .._frame.values import refuse_infinite
from ._band import band
from ._conformal import checked_confidence, fewest, require_sample


@needs_one_variable
def prediction_band(
    data: xr.DataArray,
    dim: Dims,
    *,
    confidence: float = 0.9,
    pointwise: bool = False,
    sample: Dims | None = None,
    reference: xr.DataArray | None = None,
    component: Hashable | None = None,
) -> xr.Dataset:
    """A band that holds the whole of a new curve with the stated chance.

    It has its own width on each side and at each point, and is calibrated on the curves of the
    sample, each held out in turn. No distribution is assumed, only that the new curve is like
    them. Gaps in the sample are allowed for, and a wild curve does not widen the band. An extreme
    that a quarter of the curves reach, such as no output at night, is not passed.

    Parameters
    ----------
    {shared}
    confidence : float, default 0.9
        The chance. With n curves it can be at most n / (n + 1).
    pointwise : bool, default False
        Hold each value with that chance, and not the whole curve.
    reference : DataArray or Reference, optional
        Take the band from this sample, and say which of the data's curves leave it.
    component : str, optional
        The dimension that holds the components of a multivariate curve. The band holds them all.

    Returns
    -------
    Dataset
        ``lower`` and ``upper`` along ``dim``: NaN where no curve is observed, and in any of
        several problems that has too few curves. With a reference, also ``outside`` per curve.

    Examples
    --------
    >>> walks = np.random.default_rng(0).normal(size=(3000, 24)).cumsum(axis=1)
    >>> walks = xr.DataArray(walks, dims=("day", "hour"))
    >>> found = walks[1000:].depth.prediction_band("hour", reference=walks[:1000])
    >>> found.outside.mean().round(1).item()
    0.1
    """
    frame = Frame.of(locals(), joint=True)
    confidence = checked_confidence(confidence)
    require_sample(frame.size, confidence)
    pointwise = bool(pointwise)
    limits = frame.keep(
        partial(_limits, frame, confidence, pointwise), "band", confidence, pointwise
    )
    variables = {
        name: frame.variable(
            limit.holding(limit.array.copy()),
            {"long_name": f"{name} limit of the band", "units": data.attrs.get("units")},
            frame.extra,
        )
        for name, limit in zip(("lower", "upper"), limits, strict=True)
    }
    if reference is not None:
        flag = [Output("curve", dtype=bool, combine=np.logical_or)]
        (outside,) = sweep(
            _outside, [frame.data, *limits], flag, frame.axes, whole=None, name="out"
        )
        variables["outside"] = frame.variable(outside, {"long_name": "leaves the band"})
    attrs = {"long_name": "prediction band", "confidence": confidence, "pointwise": pointwise}
    return frame.dataset(variables, attrs)


def _limits(frame: Frame, confidence: float, pointwise: bool) -> list[Field]:
    source = frame.source
    places = np.arange(frame.points).reshape([source.sizes[name] for name in frame.grid])
    for axis, name in enumerate(frame.grid):
        places = places[(*[slice(None)] * axis, ascending(source[name]))]
    return sweep(
        partial(_tile, places, confidence, pointwise, not frame.batch),
        [frame.sample_field],
        [Output("point", tuple(source.sizes[name] for name in frame.extra))] * 2,
        frame.axes,
        whole="problem",
        name="prediction_band",
    )


def _tile(
    places: np.ndarray, confidence: float, pointwise: bool, alone: bool, values: np.ndarray
) -> Any:
    """``places`` holds each point's position in a curve, on the grid in ascending order."""
    refuse_infinite(values, "prediction_band", squared=True)
    limits = np.full((2, len(values), *values.shape[2:]), np.nan)
    for p, curves in enumerate(values):
        curves = curves.reshape(*curves.shape[:2], -1).swapaxes(1, 2)
        observed = ~np.isnan(curves).all(axis=(1, 2))
        if alone:
            require_sample(int(observed.sum()), confidence, "observed curves")
        if observed.sum() >= max(fewest(confidence), 2):
            curves = (curves if observed.all() else curves[observed]).take(places, axis=2)
            for limit, found in zip(limits, band(curves, confidence, pointwise), strict=True):
                limit[p].reshape(places.size, -1).T[:, places] = found
    return tuple(limits)


def _outside(values: np.ndarray, lower: np.ndarray, upper: np.ndarray) -> Any:
    beyond = (values < lower[:, :, None]) | (values > upper[:, :, None])
    return beyond.any(axis=(1, *range(3, beyond.ndim)))
