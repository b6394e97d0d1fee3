"""The two sides of a call with ``reference=``: the data, and the sample that it is held against."""

import copy
from typing import Any

import numpy as np

from .._engine import Field, Output, sweep
from .frame import Frame
from .order import ascending


def within(frame: Frame) -> Frame:
    """The frame with the sample in the place of the data. It is for sweeps, not for labels."""
    if frame.reference is None:
        return frame
    own = copy.copy(frame)
    own.data, own.reference = frame.sample_field, None
    return own


def compared(frame: Frame) -> list[Field]:
    """The data, followed by the reference if there is one."""
    return [frame.data] if frame.reference is None else [frame.data, frame.reference]


def rounding(frame: Frame) -> float:
    """The relative error of stored values, which a shift or a difference can expose."""
    dtypes = [a.dtype for a in (frame.source, frame.baseline) if a.dtype.kind == "f"]
    single = any(dtype.itemsize == 4 for dtype in dtypes)
    return float(np.finfo(np.float32).eps if single else 4 * np.finfo(np.float64).eps)


def in_order(frame: Frame, field: Field) -> Field:
    """A field with its grid points from first to last, however the data stores them."""
    array = field.array
    for axis, name in zip(frame.axes.groups()[2], frame.grid, strict=True):
        if array.shape[axis] > 1 and name in frame.source.coords:
            array = array[(*[slice(None)] * axis, ascending(frame.source[name]))]
    return field.holding(array)


def with_sides(frame: Frame, data: Field, reference: Field | None) -> Frame:
    """The frame with other curves, and without what was prepared from its sample."""
    own = copy.copy(frame)
    own.data, own.reference, own._kept = data, reference, None
    vars(own).pop("present", None)
    return own


def only_at(frame: Frame, points: Any) -> Frame:
    """The frame with both sides unobserved but at these points."""

    def thinned(side: Field) -> Field:
        # Outside a sweep, all the chunks would wait in memory until the points are known.
        fields = [Field(side.array, "value", raw=True), Field(points, "point", raw=True)]
        outputs = [Output("value", dtype=np.result_type(side.array.dtype, np.nan))]
        (kept,) = sweep(_where, fields, outputs, frame.axes, whole="curve", name="thinned")
        return side.holding(kept.array)

    sides = list(map(thinned, compared(frame)))
    return with_sides(frame, sides[0], None if frame.reference is None else sides[1])


def _where(values: np.ndarray, points: np.ndarray) -> np.ndarray:
    return np.where(points[:, None], values, np.nan)
