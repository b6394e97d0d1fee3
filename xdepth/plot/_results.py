"""A result that the user already has, fitted to the curves that are to be drawn."""

from typing import Any, cast

import xarray as xr

from .. import predict
from .._frame.align import align


def recorded(result: xr.Dataset, role: str) -> list[str]:
    """The dimensions that had a role, such as "sample", in the call that made a result."""
    return str(result.attrs[role]).split(", ") if role in result.attrs else []


def matching(result: Any, data: xr.DataArray, maker: str, needed: str) -> xr.Dataset:
    """The computed part of ``maker``'s result that has the data's labels, in the data's order."""
    if not isinstance(result, xr.Dataset) or needed not in result:
        raise TypeError(f"result must be the Dataset that {maker} returns.")
    chosen = [k for k in result.dims if k in data.coords and not data[k].ndim]
    shared = [*chosen, *set(result.dims) & set(data.dims)]
    part: Any = align(cast(Any, result), data.expand_dims(chosen), shared, "result").squeeze(chosen)
    if extra := [name for name in part[needed].dims if name not in data.dims]:
        raise ValueError(f"The result runs along {extra}, and the data does not. Select in both.")
    curve = recorded(result, "dim") + recorded(result, "component")
    if lacking := [name for name in data.dims if name not in (*part.dims, *curve)]:
        raise ValueError(f"The data runs along {lacking}, and the result does not. Select in both.")
    return part.compute()


def completed(
    whole: xr.Dataset,
    part: xr.Dataset,
    data: xr.DataArray,
    roles: dict[str, Any],
    model: dict[str, Any],
) -> xr.Dataset:
    """A ``matching`` part of the default detector's result, with the expected curves."""
    if "expected" in part:
        return part
    said, passed = whole.attrs, roles | model
    lacking = [
        f"{k}=" for k in ("reference", "given", "component") if k in said and passed[k] is None
    ]
    together = recorded(whole, "neighbours")
    together += recorded(whole, "sample") if "reference" not in said else []
    lacking += [f"every {k}" for k in together if whole.sizes.get(k) != data.sizes.get(k)]
    if lacking or "dim" not in said:
        raise ValueError(
            "The result has no expected curves. Call outliers with detail=True"
            + f", or pass this plot what that call had: {', '.join(lacking)}" * bool(lacking)
            + "."
        )
    passed |= {
        "sample": recorded(whole, "sample"),
        "neighbours": said.get("neighbours"),
        "context": None if said.get("context") == "none" else "auto",
    }
    return part.assign(expected=predict.expected(data, recorded(whole, "dim"), **passed).compute())
