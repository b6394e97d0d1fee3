"""Check that an array holds numbers that can be ranked."""

from functools import partial
from typing import Any

import numpy as np
import xarray as xr

from .._engine import is_lazy
from .._kernels.clean import rounded
from .units import quantity, units_of

_PACKING = ("_FillValue", "missing_value", "scale_factor", "add_offset", "_Unsigned")


def unwrapped(data: xr.DataArray) -> xr.DataArray:
    """The array with a pint quantity's units in ``attrs``, and NaN in masked dask blocks."""
    if type(data.variable._data) is np.ndarray:
        return data
    if quantity(data) is not None:
        data = data.copy(deep=False)
        # Labels with an index stay as they are, so that results still align with the input.
        others = [c for name, c in data.coords.variables.items() if name not in data.xindexes]
        for variable in data.variable, *others:
            if (held := quantity(variable)) is not None:
                variable.attrs["units"] = units_of(variable)
                variable.data = held.magnitude
    if isinstance(getattr(data.variable._data, "_meta", None), np.ma.MaskedArray):
        meta = np.empty((0,) * data.ndim, np.result_type(data.dtype, np.float32))
        data = data.copy(deep=False, data=data.data.map_blocks(_unmasked, meta=meta))
    return data


def _unmasked(block: np.ndarray) -> np.ndarray:
    return np.ma.filled(block.astype(np.result_type(block.dtype, np.float32)), np.nan)


def numeric(data: xr.DataArray, owner: str = "data") -> xr.DataArray:
    """The array, decoded if it was opened without decoding; an error unless real and non-empty."""
    data = unwrapped(data)
    dtype = data.dtype
    if dtype.kind == "c":
        raise TypeError(f"The {owner} is complex, so it has no order. Use abs() or .real.")
    if dtype.kind not in "biuf" or not isinstance(dtype, np.dtype) or dtype.itemsize > 8:
        what = "text" if dtype.kind in "UST" else "values"
        raise TypeError(
            f"The {owner} holds {what} of dtype {dtype}, but must be numeric: floats or integers "
            "of at most 64 bits, or booleans. Convert it, for example with .astype(float)."
        )
    if 0 in data.shape:
        empty = [name for name, size in data.sizes.items() if size == 0]
        raise ValueError(f"The {owner} is empty along {empty}. Check the selection that made it.")
    if len(set(data.dims)) < data.ndim:
        raise ValueError(f"The {owner} repeats a dimension in {data.dims}. Rename one.")
    packing = {key: value for key, value in data.attrs.items() if key in _PACKING}
    if not packing or all(np.all(value != value) for value in packing.values()):
        return data
    packed = xr.Dataset({"packed": xr.Variable(data.dims, data.data, packing)})
    decoded = data.copy(deep=False, data=xr.decode_cf(packed)["packed"].data)
    decoded.attrs = {key: value for key, value in data.attrs.items() if key not in packing}
    return decoded


def finer(dtype: np.dtype, other: np.dtype) -> bool:
    """Whether both are floats, and the first has more digits."""
    return dtype.kind == other.kind == "f" and dtype.itemsize > other.itemsize


def no_finer(data: xr.DataArray, other: np.dtype) -> xr.DataArray:
    """Floats at the precision of coarser ones, so that 0.1 equals 0.1. Integers stay exact."""
    if not finer(data.dtype, other):
        return data
    values: Any = data.data
    if is_lazy(values):
        meta = rounded(np.empty((0,) * data.ndim), other)
        values = values.map_blocks(partial(rounded, precision=other), meta=meta)
    else:
        values = rounded(data.to_numpy(), other)
    return data.copy(deep=False, data=values)


def refuse_infinite(values: np.ndarray, what: str, squared: bool = False) -> None:
    """Stop before arithmetic on an infinite value, or with ``squared`` on one whose square is."""
    if squared:
        found = np.fmax.reduce(values, None) > 1e150 or np.fmin.reduce(values, None) < -1e150
    else:
        found = np.isinf(values).any()
    if found:
        raise ValueError(
            f"{what} cannot be computed from infinite values{' or any beyond 1e150' * squared}. "
            "Mark them as unobserved with da.where(np.isfinite(da)), or clip them."
        )
