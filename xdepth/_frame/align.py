"""Match another array to the data by label."""

from collections.abc import Hashable, Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from .results import indexes_of


def align(
    other: xr.DataArray, data: xr.DataArray, dims: Iterable[Hashable], owner: str
) -> xr.DataArray:
    """``other`` at the data's labels along ``dims``; by position where either has no labels."""
    for dim in dims:
        ours, theirs = index_of(data, dim), index_of(other, dim)
        if ours is None or theirs is None:
            if other.sizes[dim] != data.sizes[dim]:
                raise ValueError(
                    f"{dim!r} has length {data.sizes[dim]} in the data but {other.sizes[dim]} in "
                    f"the {owner}. Give both the same length, or labels to match them by."
                )
        elif not ours.equals(theirs):
            other = other.isel({dim: positions(ours, theirs, dim, owner)})
    return other


def from_series(values: Any, data: xr.DataArray, dims: Sequence[Hashable], owner: str) -> Any:
    """A pandas Series whose index holds the data's labels along ``dims``, as a DataArray.

    Anything else is returned as it is, and so is a Series that only numbers its rows.
    """
    if not isinstance(values, pd.Series):
        return values
    theirs = values.index
    if theirs.nlevels > 1 and set(theirs.names) <= set(dims):
        return align(values.to_xarray(), data, theirs.names, owner)
    named = theirs.name in dims
    if not named and len(dims) != 1:
        return values
    dim = theirs.name if named else dims[0]
    ours = index_of(data, dim)
    if ours is not None and not ours.equals(theirs):
        if not named and not _holds_labels(theirs, ours, dim, owner):
            return values
        values = values.iloc[positions(ours, theirs, dim, owner)]
    return align(xr.DataArray(values.to_numpy(), dims=[dim]), data, [dim], owner)


def _holds_labels(theirs: pd.Index, ours: pd.Index, dim: Hashable, owner: str) -> bool:
    """Whether an index that is not named after the dimension is meant as its labels."""
    if theirs.nlevels != ours.nlevels:
        return False
    shared = theirs.unique().get_indexer(ours) >= 0
    if theirs.name is not None or theirs.dtype.kind not in "iu" or len(theirs) != len(ours):
        return bool(shared.any())
    default = isinstance(theirs, pd.RangeIndex) and theirs.start == 0 and theirs.step == 1
    if default and shared.all():
        raise ValueError(
            f"The {owner} is a Series with rows 0, 1, ..., and the data has these labels along "
            f"{dim!r} in another order. To match by label pass series.rename_axis({dim!r}), and "
            "by position series.to_numpy()."
        )
    # Cross-validation leaves row numbers that overlap labels such as 1, 2, ..., but trail them.
    return bool(shared.all() or (shared.any() and not default and not (theirs <= ours).all()))


def index_of(data: xr.DataArray | xr.Dataset, dim: Hashable) -> Any:
    """A dimension's labels as a pandas index, or None if it has none.

    Use it in place of ``indexes``, ``get_index`` and ``to_index``, which fail beside an index that
    is not pandas', or overlook a coordinate that has no index.
    """
    own = indexes_of(data).get(dim)
    if isinstance(own, xr.indexes.PandasIndex) and own.dim == dim:
        index = own.index
    else:
        labels = data.coords.variables.get(dim)
        if labels is None or labels.dims != (dim,):
            return None
        values = labels.to_numpy() if isinstance(labels.dtype, np.dtype) else labels.data
        index = xr.IndexVariable(labels.dims, values).to_index()
    if isinstance(index.dtype, pd.ArrowDtype) and index.dtype.kind in "mM":
        index = pd.Index(index.array.__arrow_array__().to_pandas(date_as_object=False), name=dim)
    return index


def positions(wanted: Any, index: Any, dim: Hashable, owner: str) -> np.ndarray | slice:
    """Where ``index`` has the ``wanted`` labels; a slice if that avoids a copy."""
    if not index.is_unique:
        raise ValueError(
            f"The {owner} has duplicate labels along {dim!r}: {some(index[index.duplicated()])}. "
            "They cannot be matched with the data's; use drop_duplicates."
        )
    found = index.get_indexer(wanted)
    if (found < 0).any():
        missing = [label for label, at in zip(wanted, found, strict=True) if at < 0]
        raise ValueError(
            f"The {owner} lacks labels that the data has along {dim!r}: {some(missing)}. "
            f"Select the labels they share, or reindex the {owner}."
        )
    return slice(found[0], found[-1] + 1) if (np.diff(found) == 1).all() else found


def some(labels: Any, limit: int = 5) -> str:
    """The first few labels, for an error message."""
    shown = ", ".join(str(label) for label in labels[:limit])
    return shown if len(labels) <= limit else f"{shown} and {len(labels) - limit} more"
