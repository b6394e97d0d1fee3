"""``method=``: the depth that a summary, detector, test or classifier stands on."""

import inspect
from collections.abc import Callable
from typing import Any

import numpy as np
import xarray as xr

from .. import depths
from .._engine import Field
from .._frame import Frame

Method = str | Callable[..., xr.DataArray] | xr.DataArray


def resolve(method: Method) -> Callable[..., xr.DataArray]:
    """The depth function that a name or callable stands for."""
    if isinstance(method, xr.DataArray):
        raise TypeError("New curves are scored here, so method must be a name or a function.")
    if callable(method):
        return method
    known = {
        name: func
        for name, func in vars(depths).items()
        if inspect.isfunction(func) and name not in ("coverage", "pointwise", "hill")
    }
    if not isinstance(method, str) or method not in known:
        raise ValueError(f"method={method!r} is not a depth. Choose from {sorted(known)}.")
    return known[method]


def call(method: Method, data: xr.DataArray, dim: Any, **options: Any) -> xr.DataArray:
    """The depths of ``data``. Options that are None are not passed, so a partial's own stand."""
    func = resolve(method)
    given = {key: value for key, value in options.items() if value is not None}
    try:
        inspect.signature(func).bind(data, dim, **given)
    except TypeError as error:
        raise TypeError(
            f"method={getattr(func, '__name__', func)} cannot be used: {error}"
        ) from None
    return func(data, dim, **given)


def sample_depths(frame: Frame, method: Method, **options: Any) -> Field:
    """The depth of each curve of ``frame.baseline`` within it, as a field per curve.

    It pairs with ``frame.sample_field``. Depths already computed are accepted.
    """
    if not isinstance(method, xr.DataArray):
        pooled = set(frame.batch) <= {frame.component}
        sample = None if pooled else frame.sample
        options |= {"sample": sample, "component": frame.component}
        method = call(method, frame.baseline, frame.grid, **options)
    missing = [name for name in frame.sample if name not in method.dims]
    if missing or set(frame.grid) & set(method.dims):
        raise ValueError(
            f"The depths in method= need one value per curve, along {frame.sample}, but have the "
            f"dimensions {method.dims}."
        )
    return Field(frame.field(method, "reference", "depths in method=").array, "curve")


def level(depth: np.ndarray) -> np.ndarray:
    """Depths with the rounding noise of their sums removed, for ordering and comparing.

    Equal depths can differ in their last bits, in a way that depends on the chunks.
    """
    # Keep 40 bits. The odd offset keeps short binary fractions away from rounding's edges.
    exact = np.ascontiguousarray(depth, np.float64)
    rounded = ((exact.view(np.int64) + 0x987) & ~0xFFF).view(np.float64)
    # Just below 1 lie the depths 1 / (1 + distance) of tiny units, which need every bit.
    np.copyto(rounded, exact, where=(exact > 1 - 2.0**-20) & (exact < 1 - 2.0**-36))
    return rounded.reshape(np.shape(depth))
