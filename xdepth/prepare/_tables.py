"""Time series as pandas holds them, and time dimensions that need no naming."""

from collections.abc import Callable, Hashable
from functools import wraps
from typing import Any, Concatenate, ParamSpec, Protocol, overload

import numpy as np
import pandas as pd
import xarray as xr

from .._frame.align import index_of, some

P = ParamSpec("P")


class OfSeries(Protocol[P]):
    """A function that gives a Dataset for a Dataset, and otherwise a DataArray."""

    __name__: str

    @overload
    def __call__(
        self, data: xr.DataArray | pd.Series | pd.DataFrame, *args: P.args, **kwargs: P.kwargs
    ) -> xr.DataArray: ...
    @overload
    def __call__(self, data: xr.Dataset, *args: P.args, **kwargs: P.kwargs) -> xr.Dataset: ...


def takes_time_series(func: Callable[Concatenate[xr.DataArray, P], xr.DataArray]) -> OfSeries[P]:
    """Let ``func(data, dim, ...)`` take pandas' objects too, and find the time dimension."""

    @wraps(func)
    def public(data: Any, dim: Hashable | None = None, **options: Any) -> Any:
        if isinstance(data, pd.Series | pd.DataFrame):
            data, dim = _from_pandas(data, dim)
        if dim is None and isinstance(data, xr.DataArray | xr.Dataset):
            dim = _time_dimension(data)
        return func(data, dim, **options)  # type: ignore[arg-type,call-arg]

    return public  # type: ignore[return-value]


def _dated(index: Any) -> bool:
    kinds = ("datetime64", "datetime", "date", "period")
    return index is not None and (isinstance(index, xr.CFTimeIndex) or index.inferred_type in kinds)


def _time_dimension(data: xr.DataArray | xr.Dataset) -> Hashable:
    labelled = [name for name in data.dims if name in data.coords]
    dated = [name for name in labelled if _dated(index_of(data[name], name))]
    if not dated and len(data.dims) > 1:
        raise ValueError(
            f"None of the dimensions {list(data.dims)} has dates. Give one its times, as in "
            "assign_coords(time=pandas.date_range(start, periods=n, freq='h')), or swap_dims to a "
            "coordinate that holds them."
        )
    dated = dated or list(data.dims)
    if len(dated) != 1:
        raise ValueError(f"Say with dim= which of the dimensions {dated} is time.")
    return dated[0]


def _from_pandas(table: Any, dim: Hashable | None) -> tuple[xr.DataArray, Hashable]:
    if isinstance(table, pd.DataFrame) and dim is not None and dim in table.columns:
        table = table.set_index(dim)
    index = table.index
    if index.nlevels > 1 or (table.ndim > 1 and table.columns.nlevels > 1):
        raise ValueError(
            "The table has several levels of labels. Make them dimensions with to_xarray() first."
        )
    if not _dated(index):
        columns = [k for k in getattr(table, "columns", ()) if _dated(pd.Index(table[k]))]
        raise TypeError(
            f"fold needs dates in the index, which has labels such as {index[:1].tolist()}. "
            + (
                f"Name the column of times: fold(table, {columns[0]!r})."
                if columns
                else "Convert the times with pandas.to_datetime(..., format=...), and make them "
                "the index."
            )
        )
    if dim in ("year", "week", "day") and dim != index.name:
        raise ValueError(f"The table has no column {dim!r}. Did you mean period={dim!r}?")
    dim = dim or index.name or "time"
    coords: dict[Hashable, Any] = {dim: index.rename(dim)}
    types = table.dtypes if table.ndim > 1 else pd.Series({table.name: table.dtype})
    if len(text := types.index[~types.map(pd.api.types.is_numeric_dtype).astype(bool)]):
        raise TypeError(
            f"The values of {some(text)} are not numbers. Select the columns that are, or convert "
            "them with pandas.to_numeric. Spread a long table first, with pivot()."
        )
    if table.ndim > 1:
        name = table.columns.name or "column"
        coords[name] = table.columns.to_numpy()
    plain = all(isinstance(dtype, np.dtype) and dtype.kind != "b" for dtype in types)
    values = table.to_numpy() if plain else table.to_numpy(float, na_value=np.nan)
    name = table.name if table.ndim == 1 else None
    return xr.DataArray(values, coords, tuple(coords), name, table.attrs), dim
