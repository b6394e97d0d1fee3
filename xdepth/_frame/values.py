"""Check that an array holds numbers that can be ranked."""

import numpy as np
import xarray as xr

_PACKING = ("_FillValue", "missing_value", "scale_factor", "add_offset", "_Unsigned")


def numeric(data: xr.DataArray, owner: str = "data") -> xr.DataArray:
    """The array, decoded if it was opened without decoding; an error unless real and non-empty."""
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
    packing = {key: data.attrs[key] for key in _PACKING if key in data.attrs}
    if all(np.all(value != value) for value in packing.values()):
        return data
    packed = xr.Dataset({"packed": xr.Variable(data.dims, data.data, packing)})
    decoded = data.copy(deep=False, data=xr.decode_cf(packed)["packed"].data)
    decoded.attrs = {key: value for key, value in data.attrs.items() if key not in packing}
    return decoded


def same_units(data: xr.DataArray, other: xr.DataArray, what: str) -> None:
    """Refuse to compare numbers whose ``units`` differ."""
    ours, theirs = data.attrs.get("units"), other.attrs.get("units")
    if ours and theirs and str(ours).strip() != str(theirs).strip():
        raise ValueError(
            f"{what} are in {ours!r} in the data but in {theirs!r} in the reference. Convert one "
            "of them, or, if these are two spellings of one unit, make attrs['units'] agree."
        )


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
