"""Match another array to the data by label."""

from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np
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


def index_of(data: xr.DataArray, dim: Hashable) -> Any:
    """The pandas index along a dimension, or None."""
    return data.get_index(dim) if dim in data.xindexes else None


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
