"""What the published detectors share: their cut-off rule, and the form of their results."""

from collections.abc import Mapping
from functools import partial
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import xarray as xr

from ..._engine import Field, Output, elementwise, sweep
from ..._frame import Frame
from ..._frame.values import refuse_infinite
from ..._frame.weighting import ratio
from ..._kernels.robust import hinges, median_scale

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

    @classmethod
    def of(cls, score: np.ndarray, seen: np.ndarray, factor: float) -> "Limit":
        """The upper hinge of scores (..., row) plus ``factor`` times the hinges' distance."""
        low, median, high = hinges(score)
        usual = hinges(np.where(np.isnan(score), np.nan, seen), low_median=True)[1]
        return cls(median, high + factor * (high - low), usual)

    def at(self, seen: Any, widen: bool) -> Any:
        """The limit for curves with this coverage.

        A mean over a share s of the usual coverage is noisier by 1/√s, and so the limit moves
        that much further from the median.
        """
        return elementwise(_moved, *self, seen, widen)


def shortfall(seen: Any, usual: Any) -> Any:
    """Coverage as a share of the usual, at most 1, and NaN for none."""
    return np.where(seen > 0, np.minimum(ratio(seen, usual), 1), np.nan)


def upper_limit(frame: Frame, score: Any, seen: Any, factor: float) -> Limit:
    """The ``Limit`` of the sample's scores."""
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
    run = partial(sweep, describe, [frame.sample_field], outputs, frame.axes)
    return frame.keep(partial(run, whole="sample", name="median"), "median and scale")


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
    weighted = frame.options.described
    if weighted["weights"] is None:
        weighted["weights"] = "spacing"
    return frame.dataset(labelled, attrs | weighted)


def per_curve(array: Any) -> Field:
    """An array with one entry for each curve."""
    return Field(array, "curve")


def _moved(median: Any, whisker: Any, usual: Any, seen: Any, widen: bool) -> np.ndarray:
    share = shortfall(seen, usual) if widen else np.where(seen > 0, 1.0, np.nan)
    return whisker + (whisker - median) * (1 / np.sqrt(share) - 1)


def _whisker(factor: float, score: np.ndarray, seen: np.ndarray) -> list[np.ndarray]:
    return [part[:, 0] for part in Limit.of(score, seen, factor)]


def _median_and_scale(what: str, values: np.ndarray) -> tuple[np.ndarray, ...]:
    refuse_infinite(values, what)
    return median_scale(values, 1.4826)  # To the digits that the published scores use.
