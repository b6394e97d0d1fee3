"""Import an optional dependency, or say how to install it."""

import importlib
from typing import Any


def require(module: str, extra: str) -> Any:
    """The module, which the given extra of xdepth provides."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise ImportError(
            f"This needs {error.name}, from xdepth's {extra!r} extra. In a clone of xdepth, run: "
            f'pip install ".[{extra}]"'
        ) from error
