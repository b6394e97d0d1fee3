"""What the published detectors share: their cut-off rule, and the form of their results."""

from collections.abc import Mapping
from functools import partial
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import xarray as xr

from ..._engine import Field, Output, sweep
from ..._frame import Frame
from ..._frame.weighting import ratio
from ..._kernels.robust import median_mad
from ...depths._order import refuse_infinite

#: Fields by name, each with its long name or its attributes.
Described = dict[str, tuple[Field, str | dict[str, Any]]]

#: Scores of order 1 that differ by less than this are equal but for rounding.
NOISE = 1e-11


class Limit(NamedTuple):
    """A boxplot rule for scores, as arrays per problem."""

    median: Any
    whisker: Any
    #: The median coverage of the curves that set the rule.
    usual: Any

    def at(self, seen: Any, widen: bool) -> Any:
        """The limit for curves with this coverage.

        A mean over a share s of the usual coverage is noisier by 1/√s, and so the limit moves
        that much further from the median.
        """
        share = shortfall(seen, self.usual) if widen else np.where(seen > 0, 1.0, np.nan)
        return self.whisker + (self.whisker - self.median) * (share**-0.5 - 1)


def shortfall(seen: Any, usual: Any) -> Any:
    """Coverage as a share of the usual, at most 1, and NaN for none."""
    return np.where(seen > 0, np.minimum(ratio(seen, usual), 1), np.nan)


def upper_limit(frame: Frame, score: Any, seen: Any, factor: float) -> Limit:
    """The upper hinge of the sample's scores plus ``factor`` times the hinges' distance."""
    fields = [Field(score, "curve"), Field(seen, "curve")]
    rule, outputs = partial(_whisker, factor), [Output("problem")] * 3
    found = sweep(rule, fields, outputs, frame.axes, whole="problem", name="limit")
    return Limit(*(field.array for field in found))


def check_factor(value: Any, name: str = "factor") -> float:
    """A number of widths."""
    if not isinstance(value, Real) or not 0 <= float(value) < np.inf:
        raise ValueError(f"{name} must be a finite number, at least 0, not {value!r}.")
    return float(value)


def median_and_scale(frame: Frame, what: str) -> list[Field]:
    """The sample's median, robust standard deviation and count at each point."""
    outputs, describe = [Output("point")] * 3, partial(_median_and_scale, what)
    return sweep(describe, [frame.sample_field], outputs, frame.axes, whole="sample", name="median")


def any_component(frame: Frame, flags: Any) -> Field:
    """Flags per curve, raised if they are for any component."""
    joined = frame.component in frame.batch
    return Field(flags.any(frame.axes.batch - 1, keepdims=True) if joined else flags, "curve")


def report(
    frame: Frame,
    attrs: dict[str, Any],
    outlier: Any,
    variables: Mapping[str, tuple[Field, str | dict[str, Any]]],
) -> xr.Dataset:
    """A detector's result, from its flags and other fields with their long name or attributes."""
    flags = any_component(frame, outlier), "whether the curve is an outlier"
    labelled = {}
    for name, (field, about) in {"outlier": flags, **variables}.items():
        about = {"long_name": about} if isinstance(about, str) else about
        pooled = frame.component in frame.batch and field.array.shape[frame.axes.batch - 1] == 1
        extra = frame.extra if field.array.ndim > frame.axes.ndim else None
        labelled[name] = frame.variable(field, about, extra, frame.component if pooled else None)
    return frame.dataset(labelled, attrs)


def per_curve(array: Any) -> Field:
    """An array with one entry for each curve."""
    return Field(array, "curve")


def _whisker(factor: float, score: np.ndarray, seen: np.ndarray) -> tuple[np.ndarray, ...]:
    unscored = np.isnan(score)
    last = np.maximum(score.shape[1] - 1 - unscored.sum(axis=1, keepdims=True), 0)
    # Tukey's hinges are the medians of the halves, which share the middle value.
    half = last // 2
    at = np.hstack([half // 2, (half + 1) // 2, half, last - half])
    picked = np.take_along_axis(np.sort(score), np.hstack([at, last - at[:, :2]]), axis=1)
    low, median, high = (picked[:, 0::2] / 2 + picked[:, 1::2] / 2).T
    usual = np.take_along_axis(np.sort(np.where(unscored, np.nan, seen)), half, axis=1)[:, 0]
    return median, high + factor * (high - low), usual


def _median_and_scale(what: str, values: np.ndarray) -> tuple[np.ndarray, ...]:
    refuse_infinite(values, what)
    median, mad, m = median_mad(values)
    scale = 1.4826 * mad  # To the digits that the published scores use.
    flat = mad == 0
    if flat.any():  # Most values are equal. The mean deviation still sees the others.
        total = np.nansum(abs(values[flat] - median[flat][:, None]), axis=1)
        scale[flat] = np.sqrt(np.pi / 2) * total / m[flat]
    return median, scale, m
