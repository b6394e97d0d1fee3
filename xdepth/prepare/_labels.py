"""Replace one dimension of a labelled array by others."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from contextvars import ContextVar
from functools import wraps
from typing import Any, TypeVar

import numpy as np
import xarray as xr

from .._engine import is_lazy
from .._frame.checks import vacant
from .._frame.dims import existing
from .._frame.results import Labels
from .._frame.values import numeric

F = TypeVar("F", bound=Callable[..., Any])
#: The Dataset whose variables are being prepared.
_DATASET: ContextVar[xr.Dataset | None] = ContextVar("dataset", default=None)


def together(func: F) -> F:
    """Let ``in_memory`` see all of a Dataset's variables, so that they get the same columns."""

    @wraps(func)
    def public(data: Any, *args: Any, **kwargs: Any) -> Any:
        token = _DATASET.set(data if isinstance(data, xr.Dataset) else None)
        try:
            return func(data, *args, **kwargs)
        finally:
            _DATASET.reset(token)

    return public  # type: ignore[return-value]


def in_dataset() -> bool:
    """Whether the array at hand is one variable of a Dataset."""
    return _DATASET.get() is not None


def in_memory(data: xr.DataArray, dim: Hashable) -> list[xr.DataArray]:
    """The arrays whose gaps may shape the result: none if any is chunked."""
    arrays = [data]
    if (dataset := _DATASET.get()) is not None:
        along = (v for v in dataset.data_vars.values() if dim in v.dims)
        arrays = [numeric(variable) for variable in along if variable.dtype.kind in "iuf"]
    return [] if any(is_lazy(array.data) for array in arrays) else arrays


def one_dimension(data: xr.DataArray, dim: Any, owner: str) -> Hashable:
    """The single dimension that ``dim`` names."""
    if isinstance(dim, str) and dim not in data.dims and dim in data.coords and data[dim].ndim == 1:
        raise ValueError(
            f"{dim!r} is a coordinate, not a dimension. Make it one with "
            f"swap_dims({{{data[dim].dims[0]!r}: {dim!r}}})."
        )
    names = existing(dim, "dim", data)
    if len(names) > 1:
        raise ValueError(f"{owner} works along one dimension, not {names}.")
    return names[0]


def floating(dtype: np.dtype) -> np.dtype:
    """The dtype of a result: float32 where that holds the data's values, else float64."""
    return np.result_type(dtype, np.float32).newbyteorder("=")


def relabel(
    data: xr.DataArray,
    dim: Hashable,
    values: Any,
    new: Sequence[Hashable],
    coords: Mapping[Hashable, xr.Variable],
) -> xr.DataArray:
    """``values`` labelled like the data, but with the dimensions ``new`` where ``dim`` was."""
    kept = Labels.of(data, set(data.dims) - {dim})
    vacant(data, *coords, replacing=[dim])
    axis = data.dims.index(dim)
    variable = xr.Variable((*data.dims[:axis], *new, *data.dims[axis + 1 :]), values, data.attrs)
    return kept.adding(coords).array(variable, data.name)
