"""To and from scikit-fda, which is imported only when one of these is used."""

import typing as _typing

if _typing.TYPE_CHECKING:
    from ._typed import *
else:
    from .convert import from_fdata, to_fdatagrid, to_fdatairregular
    from .smoothing import to_fdatabasis

    __all__ = ["from_fdata", "to_fdatabasis", "to_fdatagrid", "to_fdatairregular"]

    def __dir__() -> list[str]:
        return [*__all__, "Depth"]

    def __getattr__(name: str) -> _typing.Any:
        if name == "Depth":
            from .estimator import Depth

            return Depth
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
