"""Bind the public functions as methods of ``.depth`` and ``.xdepth``."""

import inspect
from collections.abc import Callable, Mapping
from functools import wraps
from typing import Any, Generic, TypeVar

import xarray as xr

T = TypeVar("T", xr.DataArray, xr.Dataset)


def is_method(func: Any) -> bool:
    """Whether this is a function whose first parameter is ``data``."""
    return inspect.isfunction(func) and list(inspect.signature(func).parameters)[:1] == ["data"]


class Methods(Generic[T]):
    """Functions of one array or Dataset, as its methods."""

    __slots__ = ("_data",)

    def __init__(self, data: T) -> None:
        self._data: T = data

    @classmethod
    def bind(cls, namespace: Mapping[str, Any]) -> None:
        """Add every public function whose first parameter is ``data``."""
        for name, func in namespace.items():
            if is_method(func) and not name.startswith("_"):
                setattr(cls, name, _method(func))


class PlotAccessor(Methods[T]):
    """The functions of ``xdepth.plot`` as methods."""

    __slots__ = ()


class _Plots:
    def __get__(self, accessor: Methods | None, owner: type) -> Any:
        return PlotAccessor if accessor is None else PlotAccessor(accessor._data)


class DepthAccessor(Methods[T]):
    """xdepth's functions as methods: ``da.depth.mbd("t")`` is ``xdepth.mbd(da, "t")``.

    Editors and type checkers cannot see what is added to xarray's classes. For them, write
    ``xdepth.DepthAccessor(da)``, which is the same as ``da.depth``.
    """

    __slots__ = ()
    plot = _Plots()


def _method(func: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(func)
    def method(self: Methods, *args: Any, **kwargs: Any) -> Any:
        return func(self._data, *args, **kwargs)

    return method


class _Entry:
    """The accessor, unless the object has a coordinate, variable or attribute of this name.

    xarray's own registration would hide the user's ``depth``, and cache what it found.
    """

    def __init__(self, name: str) -> None:
        self.name = name

    def __get__(self, data: T | None, owner: type) -> Any:
        if data is None:
            return DepthAccessor
        try:
            return data.__getattr__(self.name)
        except AttributeError:
            return DepthAccessor(data)


def register(functions: Mapping[str, Any], plots: Mapping[str, Any]) -> None:
    """Give DataArray and Dataset the accessor, with the functions of these namespaces."""
    DepthAccessor.bind(functions)
    PlotAccessor.bind(plots)
    for owner in xr.DataArray, xr.Dataset:
        for name in "depth", "xdepth":
            setattr(owner, name, _Entry(name))
