"""To and from scikit-fda."""

from typing import Any

import numpy as np
import xarray as xr

from ._extras import require
from ._frame import Dims, Frame, needs_one_variable
from ._kernels.clean import clean

__all__ = ["from_fdata", "to_fdatagrid"]


@needs_one_variable
def to_fdatagrid(data: xr.DataArray, dim: Dims) -> Any:
    """The curves as a scikit-fda ``FDataGrid``, on an ascending grid. Computes chunked data.

    Parameters
    ----------
    {shared}

    Examples
    --------
    >>> da = xr.DataArray([[1.0, 2.0], [3.0, 4.0]], {"t": [0, 10]}, ("curve", "t"))
    >>> xdepth.from_fdata(da.depth.to_fdatagrid("t")).t.values
    array([ 0., 10.])
    """
    skfda = require("skfda", "fda")
    frame = Frame(data, dim, least=1)
    for name in frame.grid:
        labels = data[name].to_index()
        if labels.dtype.kind not in "iuf" or labels.hasnans or not labels.is_unique:
            raise ValueError(f"scikit-fda needs distinct numbers as the labels of {name!r}.")
    curves = frame.source.sortby([data[name] for name in frame.grid]).transpose(..., *frame.grid)
    grid = [curves[name].values.astype(float) for name in frame.grid]
    return skfda.FDataGrid(
        clean(curves.values).reshape(-1, *map(len, grid)),
        grid,
        argument_names=[str(name) for name in frame.grid],
        dataset_name=None if data.name is None else str(data.name),
        sample_names=list(data[frame.rows[0]].to_index()) if len(frame.rows) == 1 else None,
    )


def from_fdata(fdata: Any) -> xr.DataArray:
    """A scikit-fda ``FDataGrid`` as a DataArray with the dimension ``sample`` first."""
    if not isinstance(fdata, require("skfda", "fda").FDataGrid):
        raise TypeError(f"from_fdata takes an FDataGrid, not {type(fdata).__name__}.")
    default = ["t"] if fdata.dim_domain == 1 else [f"t{i}" for i in range(fdata.dim_domain)]
    grid = [name or other for name, other in zip(fdata.argument_names, default, strict=True)]
    coords = dict(zip(grid, fdata.grid_points, strict=True))
    if None not in fdata.sample_names:
        coords["sample"] = list(fdata.sample_names)
    dims = ("sample", *grid, "component")
    curves = xr.DataArray(np.array(fdata.data_matrix), coords, dims, fdata.dataset_name)
    return curves.squeeze("component") if fdata.dim_codomain == 1 else curves
