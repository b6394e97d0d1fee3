"""The last step of every public call: a result that can be saved, and says where it lies."""

from collections.abc import Container, Hashable, Mapping
from typing import Any, TypeVar

import xarray as xr

from .._engine import even_chunks
from .results import Labels, coords_of

R = TypeVar("R")

#: How values are written. The rest of an encoding, such as chunks and codecs, fits only its file.
_PORTABLE = frozenset(
    {"units", "calendar", "dtype", "scale_factor", "add_offset", "_FillValue", "missing_value"}
    | {"_Unsigned", "_Encoding", "char_dim_name", "bounds", "climatology", "grid_mapping"}
)
_CELLS = ("bounds", "climatology")


def finished(result: R, source: xr.DataArray) -> R:
    """The result with even chunks, the source's ``grid_mapping``, and nothing stale."""
    if not isinstance(result, xr.DataArray | xr.Dataset):
        return result
    mapping, variables = grid_mapping(source), variables_of(result)
    if not mapping and not any(map(_suspect, variables.values())):
        return result
    variables = {name: _portable(variable, variables) for name, variable in variables.items()}
    coords = {name: variables.pop(name) for name in result.coords}
    if mapping and all(name in coords for name in mapping):
        where = "attrs" if "grid_mapping" in source.attrs else "encoding"
        for variable in variables.values():
            if not grid_mapping(variable):
                getattr(variable, where)["grid_mapping"] = getattr(source, where)["grid_mapping"]
    return rebuilt(result, variables | coords)


def rebuilt(result: Any, variables: Mapping[Hashable, xr.Variable]) -> Any:
    """A result with other variables in place of those that ``variables_of`` lists."""
    variables = dict(variables)
    labels = Labels({name: variables.pop(name) for name in result.coords}, dict(result.xindexes))
    if isinstance(result, xr.DataArray):
        return labels.array(variables[None], result.name)
    own = labels.dataset(variables, {})
    own.attrs = result.attrs
    return own


def grid_mapping(array: xr.DataArray | xr.Variable) -> list[str]:
    """The variables that CF's ``grid_mapping`` names, as in "crs" or "crs: x y"."""
    text = array.attrs.get("grid_mapping") or array.encoding.get("grid_mapping")
    return text.replace(":", " ").split() if isinstance(text, str) else []


def _portable(variable: xr.Variable, present: Container[Hashable]) -> xr.Variable:
    """A shallow copy, since the input may share the variable."""
    variable = variable.copy(deep=False)
    if hasattr(variable._data, "dask"):
        variable.data = even_chunks(variable.data)
    variable.encoding = {k: v for k, v in variable.encoding.items() if k in _PORTABLE}
    for notes in variable.attrs, variable.encoding:
        for key in _CELLS:
            if key in notes and str(notes[key]) not in present:
                del notes[key]
    return variable


def variables_of(result: xr.DataArray | xr.Dataset) -> Mapping[Hashable, xr.Variable]:
    """All variables and coordinates. A DataArray's own has the name None."""
    if isinstance(result, xr.Dataset):
        return result.variables
    return {**coords_of(result), None: result.variable}


def _suspect(variable: xr.Variable) -> bool:
    lazy = hasattr(variable._data, "dask")
    return lazy or bool(variable.encoding) or not variable.attrs.keys().isdisjoint(_CELLS)
