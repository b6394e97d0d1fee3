"""To and from scikit-fda, which is imported only when one of these is used."""

from typing import TYPE_CHECKING, Any

from .convert import from_fdata, to_fdatagrid, to_fdatairregular
from .smoothing import to_fdatabasis

if TYPE_CHECKING:
    from .estimator import Depth as Depth

__all__ = ["from_fdata", "to_fdatabasis", "to_fdatagrid", "to_fdatairregular"]


def __getattr__(name: str) -> Any:
    if name == "Depth":
        from .estimator import Depth

        return Depth
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
