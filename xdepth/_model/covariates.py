"""``given=``: labelled covariates as numbers or codes, at the labels of the curves."""

from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from .._frame import Frame
from .._frame.align import index_of, some
from .._frame.values import numeric, unwrapped

#: Each category is a column of the regression, whose cost grows with their square.
_CATEGORIES = 50


def covariates(given: Any) -> dict[Hashable, tuple[xr.DataArray, int]]:
    """By name, each covariate as numbers, with how many categories they stand for, or 0."""
    if given is None:
        return {}
    if isinstance(given, xr.DataArray):
        named = {given.name or "given": given}
    elif isinstance(given, xr.Dataset) and given.data_vars:
        named = dict(given.data_vars)
    else:
        what = "an empty Dataset" if isinstance(given, xr.Dataset) else type(given).__name__
        raise TypeError(f"given is a DataArray or a Dataset of covariates, not {what}.")
    return {name: _encoded(name, unwrapped(array)) for name, array in named.items()}


def _encoded(name: Hashable, array: xr.DataArray) -> tuple[xr.DataArray, int]:
    if array.dtype.kind == "b":
        return array.astype(float), 2
    if array.dtype.kind in "iuf":
        return numeric(array, f"covariate {name!r}"), 0
    if array.dtype.kind in "mMc":
        raise TypeError(
            f"The covariate {name!r} holds {array.dtype}, not real numbers, text or booleans. "
            "Dates belong in a coordinate of the data, where context='auto' finds them."
        )
    flat = pd.Series(array.to_numpy().ravel())
    if isinstance(array.dtype, np.dtype) and flat.infer_objects().dtype.kind in "iuf":
        return array.astype(float), 0
    codes, labels = pd.factorize(flat.astype(str).where(flat.notna()), sort=True)
    if len(labels) > _CATEGORIES:
        raise ValueError(
            f"The covariate {name!r} has {len(labels)} categories ({some(labels)}), and at most "
            f"{_CATEGORIES} can be used. Group them, or leave their dimension out of sample=."
        )
    numbers = np.where(codes < 0, np.nan, codes).reshape(array.shape)
    return array.copy(data=numbers), max(len(labels), 1)


def at_labels(frame: Frame, name: Hashable, array: xr.DataArray, baseline: bool) -> xr.DataArray:
    """A covariate at the labels of the data or of its reference. Those it lacks are gaps."""
    like, owner = (frame.baseline, "reference") if baseline else (frame.source, "data")
    for dim in array.dims:
        ours, theirs = index_of(like, dim) if dim in like.dims else None, index_of(array, dim)
        if dim not in like.dims and dim in like.coords and not like[dim].ndim:
            ours = pd.Index(like[dim].to_numpy()[None])
        if ours is None or theirs is None:
            continue
        if not ours.equals(theirs):
            if not theirs.is_unique:
                raise ValueError(
                    f"The covariate {name!r} has duplicate labels along {dim!r}: "
                    f"{some(theirs[theirs.duplicated()])}. Use drop_duplicates."
                )
            at = theirs.get_indexer(ours)
            if (at < 0).all():
                raise ValueError(
                    f"The covariate {name!r} has none of the {owner}'s labels along {dim!r}: it "
                    f"has {some(theirs, 3)}, and the {owner} {some(ours, 3)}."
                )
            array = xr.DataArray(array.variable.isel({dim: at}), _other_labels(array, dim))
            array = array.where(xr.DataArray(at >= 0, dims=[dim])) if at.min() < 0 else array
        if dim not in like.dims:
            array = array.squeeze(dim)
    return array


def _other_labels(array: xr.DataArray, dim: Hashable) -> xr.Coordinates:
    return array.isel({dim: 0}, drop=True).coords.to_dataset().reset_coords(drop=True).coords
