"""What chosen curves amount to: their span, their sum, or the most typical of them."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from .._engine import Axes, Field, Output, is_lazy, sweep
from .._frame import Frame
from .._frame.values import refuse_infinite
from .._frame.weighting import ratio
from .._kernels.clean import clean
from .._kernels.row_sums import span, sum_rows
from .ordering import Order, places, rounded

#: A curve with less than this share of the largest coverage is a fragment.
WHOLE = 0.8


def envelope(values: Field, chosen: Field, axes: Axes) -> list[Field]:
    """The least and greatest observed value of the chosen curves at each point, and how many."""
    outputs = [
        Output("point", combine=np.fmin),
        Output("point", combine=np.fmax),
        Output("point", dtype=np.int64),
    ]
    return skim(span, values, [chosen], outputs, axes, "envelope")


def total(values: Field, chosen: Field, axes: Axes) -> list[Field]:
    """The sum of the observed values at each point, weighted by ``chosen``, and of the weights."""
    return skim(_total, values, [chosen], [Output("point")] * 2, axes, "total")


def typical(frame: Frame, values: Field, order: Order, seen: Field) -> list[Field]:
    """The deepest curve that is no fragment, per point, and its flat position, or -1."""
    axes = frame.axes
    if frame.component is not None:
        seen = seen.holding(seen.array.sum(axes.batch - 1, keepdims=True))
    outputs = [Output("curve", dtype=bool), Output("problem", dtype=np.int64)]
    chosen, at = order.decide(_first, [seen], outputs, "deepest")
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
    sums, count = sum_rows(values, chosen)
    if not np.isfinite(sums).all():
        refuse_infinite(values[chosen > 0], "A mean")
    return sums, count


def _first(seen: np.ndarray, depth: np.ndarray, *second: np.ndarray) -> tuple[np.ndarray, ...]:
    seen = np.where(np.isnan(depth), 0, seen)
    whole = ratio(seen, seen.max(axis=1, keepdims=True)) >= WHOLE - 1e-9
    key = places(depth, *second).below if second else rounded(depth)
    key = np.where(whole, key, -np.inf)
    at, tied = key.argmax(axis=1), (whole & (key == key.max(axis=1, keepdims=True))).sum(axis=1) > 1
    at[~whole.any(axis=1)] = -1
    return np.arange(depth.shape[1]) == at[:, None], at, tied


def _pick(values: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    rows = values[np.arange(len(values)), chosen.argmax(axis=1)]
    return np.where(chosen.any(axis=1, keepdims=True), clean(rows), np.nan)
