"""Bind the public functions as methods of ``.depth`` and ``.xdepth``."""

import inspect
from collections.abc import Callable, Mapping
from functools import wraps
from typing import Any

import xarray as xr


class Methods:
    """Functions of one array or Dataset, as its methods."""

    __slots__ = ("_data",)

    def __init__(self, data: xr.DataArray | xr.Dataset) -> None:
        self._data = data

    @classmethod
    def bind(cls, namespace: Mapping[str, Any]) -> None:
        """Add every public function whose first parameter is ``data``."""
        for name, func in namespace.items():
            public = inspect.isfunction(func) and not name.startswith("_")
            if public and list(inspect.signature(func).parameters)[:1] == ["data"]:
                setattr(cls, name, _method(func))


class PlotAccessor(Methods):
    """The functions of ``xdepth.plot`` as methods."""

    __slots__ = ()


class _Plots:
    def __get__(self, accessor: Methods | None, owner: type) -> Any:
        return PlotAccessor if accessor is None else PlotAccessor(accessor._data)


class DepthAccessor(Methods):
    """xdepth's functions as methods: ``da.depth.mbd("t")`` is ``xdepth.mbd(da, "t")``."""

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

    def __get__(self, data: xr.DataArray | xr.Dataset | None, owner: type) -> Any:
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
