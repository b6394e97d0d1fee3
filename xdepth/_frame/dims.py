"""Check the dimensions that a call names."""

from collections.abc import Hashable, Iterable
from itertools import combinations

import xarray as xr

from .vocabulary import Dims

Names = tuple[Hashable, ...]


def as_dims(dims: Dims | None) -> Names:
    """One name, several or none, as a tuple."""
    if dims is None:
        return ()
    if isinstance(dims, str) or not isinstance(dims, Iterable):
        return (dims,)
    return tuple(dims)


def existing(dims: Dims | None, keyword: str, data: xr.DataArray, owner: str = "data") -> Names:
    """The names that ``keyword`` gives, each a dimension of ``data``, and at least one."""
    names = as_dims(dims)
    if not names:
        raise ValueError(f"{keyword} names no dimension. Choose from {data.dims}.")
    for name in names:
        if name not in data.dims:
            hint = ""
            if name in data.coords and data[name].dims:
                hint = f" {name!r} is a coordinate along {data[name].dims}: name that, or unstack."
            raise ValueError(
                f"{keyword}={name!r} is not a dimension of the {owner}: it has {data.dims}.{hint}"
            )
    if len(set(names)) < len(names):
        raise ValueError(f"{keyword}={names} repeats a dimension. Name each once.")
    return names


def disjoint(**roles: Names) -> None:
    """Refuse a dimension that has two roles."""
    for (first, these), (second, those) in combinations(roles.items(), 2):
        for name in these:
            if name in those:
                raise ValueError(
                    f"{name!r} is in both {first} and {second}. A dimension can have only one role."
                )
