"""Checks of the options that the tests and charts share."""

from collections.abc import Hashable
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from .._frame import Frame, checks
from .._frame.align import from_series


def choice(value: Any, name: str, *known: str) -> None:
    """Refuse a value that is not one of the known words."""
    if not isinstance(value, str) or value not in known:
        raise ValueError(f"{name} must be one of {list(known)}, not {value!r}.")


def check_level(level: Any) -> float:
    """A test's level."""
    if not isinstance(level, Real) or not 0 < float(level) < 1:
        raise ValueError(f"level is a probability between 0 and 1, such as 0.05, not {level!r}.")
    return float(level)


def groups(frame: Frame, group: Hashable | xr.DataArray) -> tuple[xr.DataArray, pd.Index]:
    """Each curve's group as a number, and the sorted labels that the numbers stand for."""
    data = frame.source
    if isinstance(group, pd.Series):
        group = from_series(group, data, frame.sample, "group")
        if isinstance(group, pd.Series) and len(frame.sample) == 1:
            group = xr.DataArray(group.to_numpy(), dims=frame.sample)
    if not isinstance(group, xr.DataArray):
        if not isinstance(group, Hashable):
            raise TypeError(
                f"group must be the name of a coordinate or a DataArray or Series, not "
                f"{type(group).__name__}. Name its dimension: xarray.DataArray(labels, dims=...)."
            )
        try:
            group = data[group]
        except (KeyError, AttributeError):
            known = list(dict.fromkeys([*data.coords, *data.dims]))
            raise ValueError(f"group={group!r} is not a coordinate. Choose from {known}.") from None
    codes, labels = pd.factorize(group.to_numpy().ravel(), sort=True)
    if (codes < 0).any():
        raise ValueError(
            f"group has {(codes < 0).sum()} missing labels. Drop those curves, or label them."
        )
    if "group" in data.dims and "group" not in group.dims:
        checks.vacant(data, "group")
    numbered = group.copy(deep=False, data=codes.reshape(group.shape).astype(np.float64))
    return numbered.reset_coords(drop=True).drop_attrs(deep=False), pd.Index(labels, name="group")
