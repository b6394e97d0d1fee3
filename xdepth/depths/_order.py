"""From depths to an order of the curves, and to which of them are central."""

from functools import partial
from numbers import Real
from typing import Any

import numpy as np
import xarray as xr

from .._engine import Axes, Field, Output, Ranks, sweep
from .._frame import Frame, Weighting, Weights
from .._kernels.ranks import rank
from ._integrate import integrate
from ._marginals import marginal
from ._method import Method, call, level, sample_depths
from ._sides import within

#: Depths under which most curves can share one value. Modified band depth settles their ties.
_COARSE = ("band", "half_region", "halfspace", "infimal", "peeling", "simplicial_band")


def depths_of(frame: Frame, method: Method, weights: Weights, *, data: bool = False) -> Field:
    """The depths of the baseline's curves, or of the data's, against the baseline."""
    if isinstance(method, str) and method == "mbd" and frame.component is None:
        # The default skips a second round of checks and labels, a tenth of a boxplot's time.
        side = frame if data else within(frame)
        return integrate(side, Weighting(frame, weights), [marginal(method)], method)[0]
    if not data or frame.reference is None:
        return sample_depths(frame, method, weights=weights)
    pooled = set(frame.batch) <= {frame.component}
    options = {"sample": None if pooled else frame.sample, "component": frame.component}
    found = call(
        method, frame.source, frame.grid, reference=frame.baseline, weights=weights, **options
    )
    return frame.field(found, "curve", "depths from method=")


def ordered(frame: Frame, method: Method, weights: Weights, *, data: bool = False) -> list[Field]:
    """As ``depths_of``, followed by the depths that settle ties if ``method`` needs any."""
    if isinstance(method, xr.DataArray):
        name = method.name
    else:
        name = getattr(getattr(method, "func", method), "__name__", method)
    methods = [method, "mbd"] if name in _COARSE else [method]
    return [depths_of(frame, each, weights, data=data) for each in methods]


def check_share(value: Any, name: str) -> float:
    """A share of the sample, above 0 and at most 1."""
    if not isinstance(value, Real) or not 0 < float(value) <= 1:
        raise ValueError(f"{name} is a share of the curves, above 0 and up to 1, not {value!r}.")
    return float(value)


def places(depth: np.ndarray, second: np.ndarray | None = None) -> Ranks:
    """How many curves (problem, row) are less deep and deeper than each."""
    ranks = Ranks(*rank(level(depth)))
    if second is None:
        return ranks
    key = np.where(ranks.below < 0, np.nan, ranks.below + np.nan_to_num(level(second)) / 2)
    return Ranks(*rank(key))


def members(fraction: float, depth: np.ndarray, second: np.ndarray | None = None) -> np.ndarray:
    """The ⌈fraction × n⌉ deepest curves (problem, row), and any that tie with the last."""
    ranks = places(depth, second)
    wanted = np.maximum(np.ceil(np.round(fraction * ranks.m, 9)), 1)  # 0.07 * 100 exceeds 7.
    return (ranks.above >= 0) & (ranks.above < wanted[:, None])


def central(order: list[Field], fraction: float, axes: Axes) -> Field:
    """``members`` as a field per curve."""
    choose, chosen = partial(members, fraction), [Output("curve", dtype=bool)]
    return sweep(choose, order, chosen, axes, whole="problem", name="central")[0]
