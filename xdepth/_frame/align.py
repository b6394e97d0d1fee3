"""Match another array to the data by label."""

from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr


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


def index_of(data: xr.DataArray | xr.Dataset, dim: Hashable) -> Any:
    """A dimension's labels as a pandas index, or None if it has none.

    Use it in place of ``indexes``, ``get_index`` and ``to_index``, which fail beside an index that
    is not pandas', or overlook a coordinate that has no index.
    """
    own = data.xindexes.get(dim)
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
