"""Class labels, from the forms that users have them in."""

from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from .._frame.align import align, from_series, some

#: The fewest curves in a class: one to hold out, and two to score it against.
FEWEST = 3


def labels_of(data: xr.DataArray, rows: tuple[Any, ...], labels: Any) -> np.ndarray:
    """One label per curve, from a coordinate's name, a DataArray, a Series or a plain array."""
    sizes = {name: data.sizes[name] for name in rows}
    labels = from_series(labels, data, rows, "array of labels")
    if isinstance(labels, str):
        if labels not in data.coords:
            raise ValueError(
                f"The labels {labels!r} are not a coordinate of the data, which has "
                f"{list(data.coords)}. Name one of those, or pass the labels themselves."
            )
        labels = data[labels]
    elif isinstance(labels, xr.DataArray) and set(labels.dims) <= set(rows):
        labels = align(labels, data, labels.dims, "array of labels")
    if isinstance(labels, xr.DataArray):
        if not set(labels.dims) <= set(rows):
            raise ValueError(
                f"The labels vary along {labels.dims}, but the curves are indexed by {rows}. "
                "Give one label per curve."
            )
        plain = xr.Variable(labels.dims, labels.to_numpy())
        return (plain if plain.dims == rows else plain.set_dims(sizes)).to_numpy().ravel()
    if np.shape(labels) != tuple(sizes.values()):
        raise ValueError(
            f"The labels have shape {np.shape(labels)}, but the curves are indexed by {sizes}. "
            "Give one label per curve, as an array, a DataArray or a coordinate's name."
        )
    return keep_missing(labels).ravel()


def keep_missing(labels: Any) -> np.ndarray:
    """Labels as an array, in which a NaN among text has not become the text "nan"."""
    plain = np.asarray(labels)
    if plain.dtype.kind == "U" and isinstance(labels, list | tuple):
        objects = np.asarray(labels, object)
        return objects if pd.isna(objects).any() else plain
    return plain


def encode(labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The sorted classes, and the position among them of each observed curve's label."""
    if missing := int(pd.isna(labels).sum()):
        raise ValueError(
            f"{missing} of the {len(labels)} curves have a label that is NaN or missing. Label "
            "those curves, or leave them out."
        )
    if labels.dtype.kind == "T":  # Strings of any length, which the engine's arrays cannot hold.
        labels = np.array(labels.tolist())
    classes, codes = np.unique(labels, return_inverse=True)
    if len(classes) < 2:
        raise ValueError(
            f"At least two classes are needed, but the observed curves have {len(classes)} class: "
            f"{some(classes)}. To compare curves with one sample, use a depth with reference=."
        )
    sizes = np.bincount(codes)
    if sizes.min() < FEWEST:
        small = [f"{c} has {n}" for c, n in zip(classes, sizes, strict=True) if n < FEWEST]
        raise ValueError(
            f"Each class needs at least {FEWEST} observed curves, but class {some(small)}. Merge "
            "small classes or leave them out."
        )
    return classes, codes
