"""From depths to the centre of a sample: which curves are central, and what they span."""

from collections.abc import Callable
from functools import partial
from numbers import Real
from typing import Any

import numpy as np
import xarray as xr

from .._engine import Axes, Field, Output, Ranks, is_lazy, sweep
from .._frame import Frame, Weighting, Weights
from .._frame.weighting import ratio
from .._kernels.clean import clean
from .._kernels.fences import span
from .._kernels.ranks import rank
from ._integrate import integrate
from ._marginals import marginal
from ._method import Method, call, level, sample_depths
from ._sides import within

#: Depths under which most curves can share one value. Modified band depth settles their ties.
_COARSE = ("band", "half_region", "halfspace", "infimal", "peeling", "simplicial_band")

#: A curve with less than this share of the largest coverage is a fragment.
WHOLE = 0.8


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


def envelope(values: Field, chosen: Field, axes: Axes) -> list[Field]:
    """The least and greatest observed value of the chosen curves at each point, and how many."""
    outputs = [
        Output("point", combine=np.fmin),
        Output("point", combine=np.fmax),
        Output("point", dtype=np.int64),
    ]
    return skim(span, values, [chosen], outputs, axes, "envelope")


def total(values: Field, chosen: Field, axes: Axes) -> list[Field]:
    """The sum of the chosen curves' observed values at each point, and how many there are."""
    outputs = [Output("point"), Output("point", dtype=np.int64)]
    return sweep(_total, [values, chosen], outputs, axes, whole=None, name="total")


def observed_weight(values: Field, weights: Field, axes: Axes) -> Field:
    """The weight of the points at which each curve is observed."""
    return sweep(_seen, [values, weights], [Output("curve")], axes, whole=None, name="coverage")[0]


def typical(frame: Frame, values: Field, order: list[Field], seen: Field) -> list[Field]:
    """The deepest curve that is no fragment, per point, and its flat position, or -1."""
    axes = frame.axes
    if frame.component is not None:
        seen = seen.holding(seen.array.sum(axes.batch - 1, keepdims=True))
    outputs = [Output("curve", dtype=bool), Output("problem", dtype=np.int64)]
    chosen, at = sweep(_first, [seen, *order], outputs, axes, whole="problem", name="deepest")
    return [*skim(_pick, values, [chosen], [Output("point", combine=np.fmin)], axes, "pick"), at]


def skim(
    func: Callable[..., Any],
    values: Field,
    fields: list[Field],
    outputs: list[Output],
    axes: Axes,
    name: str,
) -> list[Field]:
    """A sweep that is too light to pay for copies: ``func`` gets raw (problem, row, point) tiles.

    They may hold parts of curves, so that chunks need not move.
    """
    fields = [values._replace(raw=True), *fields]
    if any(is_lazy(field.array) for field in fields):
        return sweep(partial(_by_curve, func), fields, outputs, axes, whole=None, name=name)
    return sweep(func, fields, outputs, axes, whole="curve", name=name, tile_size=1 << 20)


def in_units(frame: Frame, what: str) -> dict[str, Any]:
    """The attributes of a result that is measured as the data is."""
    attrs = frame.source.attrs
    subject = attrs.get("long_name") or frame.source.name
    return {"long_name": f"{what} of {subject}" if subject else what, "units": attrs.get("units")}


def _by_curve(func: Callable[..., Any], values: np.ndarray, *tiles: np.ndarray) -> Any:
    return func(values.transpose(0, 2, 1), *tiles)


def _total(values: np.ndarray, chosen: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    used = ~np.isnan(values) & (chosen > 0)[:, None]
    values = np.where(used, values, 0)
    refuse_infinite(values, "A mean")
    return values.sum(axis=2), used.sum(axis=2)


def _seen(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    gaps = np.isnan(values)
    if gaps.any():
        return np.einsum("pt,ptn->pn", weights, ~gaps)
    return weights.sum(axis=1, keepdims=True).repeat(values.shape[2], axis=1)


def _first(seen: np.ndarray, depth: np.ndarray, *second: np.ndarray) -> tuple[np.ndarray, ...]:
    seen = np.where(np.isnan(depth), 0, seen)
    whole = ratio(seen, seen.max(axis=1, keepdims=True)) >= WHOLE - 1e-9
    key = places(depth, *second).below if second else level(depth)
    at = np.where(whole, key, -np.inf).argmax(axis=1)
    at[~whole.any(axis=1)] = -1
    return np.arange(depth.shape[1]) == at[:, None], at


def _pick(values: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    rows = values[np.arange(len(values)), chosen.argmax(axis=1)]
    return np.where(chosen.any(axis=1, keepdims=True), clean(rows), np.nan)


def refuse_infinite(values: np.ndarray, what: str) -> None:
    """Stop before arithmetic on an infinite value."""
    if np.isinf(values).any():
        raise ValueError(
            f"{what} cannot be computed from infinite values. Mark them as unobserved with "
            "da.where(np.isfinite(da)), or clip them."
        )
