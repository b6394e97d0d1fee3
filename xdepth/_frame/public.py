"""Decorators for public functions: what a Dataset means to them, and their shared help."""

import inspect
from collections.abc import Callable, Hashable
from functools import cache, wraps
from typing import Any, Concatenate, ParamSpec, Protocol, TypeVar, overload

import xarray as xr

from .._engine.progress import Progress
from .blocks import by_blocks, register
from .dims import as_dims
from .finish import finished, grid_mapping
from .fitted import Fitted
from .values import unwrapped
from .vocabulary import fill_docstring

P = ParamSpec("P")
R = TypeVar("R")


class Mapped(Protocol[P]):
    """A function that gives a DataArray for a DataArray and a Dataset for a Dataset."""

    __name__: str

    @overload
    def __call__(self, data: xr.DataArray, *args: P.args, **kwargs: P.kwargs) -> xr.DataArray: ...
    @overload
    def __call__(self, data: xr.Dataset, *args: P.args, **kwargs: P.kwargs) -> xr.Dataset: ...


def maps_over_variables(func: Callable[Concatenate[xr.DataArray, P], xr.DataArray]) -> Mapped[P]:
    """Publish ``func(data, dim, ...)``; on a Dataset it maps over the variables with curves."""

    @wraps(func)
    def public(data: Any, *args: Any, **kwargs: Any) -> Any:
        if not isinstance(data, xr.Dataset):
            return _run(func, data, args, kwargs)
        if not args and "dim" not in kwargs:
            raise TypeError(f"{func.__name__}() needs dim, the dimension that a curve runs along.")
        mappings = {name for v in data.variables.values() for name in grid_mapping(v)}
        if mappings := mappings & set(data.data_vars):
            data = data.set_coords(mappings)
        results = {}
        for name in _curve_variables(data, args[0] if args else kwargs["dim"], kwargs):
            options = {key: _for_variable(value, key, name) for key, value in kwargs.items()}
            try:
                results[name] = public(data[name], *args, **options)
            except (TypeError, ValueError) as error:
                error.add_note(f"This concerns the variable {name!r}.")
                raise
        return xr.Dataset(results)

    register(func)
    public.__doc__ = fill_docstring(func)
    return public


def needs_one_variable(func: Callable[P, R]) -> Callable[P, R]:
    """Publish ``func(data, ...)``, whose result cannot be one variable of a Dataset."""

    @wraps(func)
    def public(data: Any, *args: Any, **kwargs: Any) -> Any:
        if isinstance(data, xr.Dataset):
            raise TypeError(
                f"{func.__name__} takes one variable, not a Dataset. Select one as ds[name] from "
                f"{list(data.data_vars)}, or join several with ds.to_dataarray('variable') and "
                "pass component='variable'."
            )
        return _run(func, data, args, kwargs)

    register(func)
    public.__doc__ = fill_docstring(func)
    return public  # type: ignore[return-value]


def _run(func: Any, data: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    """Every public call on one array passes here."""
    if isinstance(reference := kwargs.get("reference"), Fitted):
        kwargs = reference.fill_in(args[0] if args else kwargs.get("dim"), kwargs, _keywords(func))
    with Progress(func.__name__):
        return finished(by_blocks(func, (_checked(data, func), *args), kwargs), data)


@cache
def _keywords(func: Callable[..., Any]) -> frozenset[str]:
    return frozenset(inspect.signature(func).parameters)


def _checked(data: Any, func: Callable[..., Any]) -> xr.DataArray:
    if not isinstance(data, xr.DataArray):
        raise TypeError(
            f"{func.__name__} takes a DataArray, not {type(data).__name__}. Name the axes first: "
            "xarray.DataArray(values, dims=('curve', 't')). Or cut a time series of pandas into "
            "curves: xdepth.fold(series, period='day')."
        )
    return unwrapped(data)


def _curve_variables(data: xr.Dataset, dim: Any, options: dict[str, Any]) -> list[Hashable]:
    """Leave out text, cell bounds, and variables that lack a dimension that the call names."""
    needed = {*as_dims(dim), *as_dims(options.get("component"))}
    if options.get("reference") is None:
        needed.update(as_dims(options.get("sample")))
    bounds = {v.attrs.get("bounds", v.encoding.get("bounds")) for v in data.variables.values()}
    names = [
        name
        for name, variable in data.data_vars.items()
        if needed <= set(variable.dims) and variable.dtype.kind in "biufc" and name not in bounds
    ]
    if not names:
        raise ValueError(
            f"No numeric variable has the dimensions {sorted(needed, key=str)}. The variables "
            f"are { ({name: v.dims for name, v in data.data_vars.items()}) }."
        )
    # Beside samples of curves, a lone curve, such as their weights, has nothing to compare with.
    if options.get("reference") is None:
        return [name for name in names if set(data[name].dims) != needed] or names
    return names


def _for_variable(value: Any, keyword: str, name: Hashable) -> Any:
    if not isinstance(value, xr.Dataset) or keyword == "given":
        return value
    if name not in value.data_vars:
        raise ValueError(f"{keyword} lacks the variable {name!r}; it has {list(value.data_vars)}.")
    return value[name]
