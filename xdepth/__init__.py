"""Statistical depth for labelled curves, native to xarray.

Importing xdepth adds ``.depth`` and ``.xdepth`` to every DataArray and Dataset.
"""

import importlib as _importlib
import typing as _typing
from types import ModuleType as _ModuleType

__version__ = "0.1.0.dev0"

# Editors and type checkers read what `make stubs` writes from the live functions.
if _typing.TYPE_CHECKING:
    from ._typed import *
else:
    from . import accessor as _accessor
    from . import datasets as datasets
    from . import plot as plot
    from . import skfda as skfda
    from ._reference import Reference as Reference
    from .accessor import DepthAccessor as DepthAccessor
    from .accessor import PlotAccessor as PlotAccessor
    from .depths import *
    from .detect import *
    from .inference import *
    from .invariant import *
    from .predict import *
    from .prepare import *
    from .skfda import *
    from .summaries import *

    #: Star imports also bring in the names of submodules, which are not public.
    __all__ = [name for name, value in globals().items() if name[0] != "_" and callable(value)]

    _accessor.register(globals(), vars(plot))

    def __dir__() -> list[str]:
        return [*__all__, "classify", "datasets", "plot", "skfda"]

    def __getattr__(name: str) -> _ModuleType:
        if name == "classify":  # It needs scikit-learn, so it loads on first use.
            return _importlib.import_module(".classify", __name__)
        raise AttributeError(f"module 'xdepth' has no attribute {name!r}")
