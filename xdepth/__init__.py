"""Statistical depth for labelled curves, native to xarray.

Importing xdepth adds ``.depth`` and ``.xdepth`` to every DataArray and Dataset.
"""

import importlib as _importlib
import inspect as _inspect
from types import ModuleType as _ModuleType

from . import accessor as _accessor
from . import datasets as datasets
from . import plot as plot
from . import skfda as skfda
from .accessor import DepthAccessor as DepthAccessor
from .accessor import PlotAccessor as PlotAccessor
from ._reference import Reference as Reference
from .depths import *
from .detect import *
from .inference import *
from .invariant import *
from .prepare import *
from .skfda import *
from .summaries import *

__version__ = "0.1.0.dev0"

#: The functions. Star imports also bring in the names of submodules, which are not public.
__all__ = [name for name, value in globals().items() if _inspect.isfunction(value)]

_accessor.register(globals(), vars(plot))


def __dir__() -> list[str]:
    return [*__all__, "DepthAccessor", "PlotAccessor", "Reference", "classify", "datasets", "plot", "skfda"]


def __getattr__(name: str) -> _ModuleType:
    if name == "classify":  # It needs scikit-learn, so it loads on first use.
        return _importlib.import_module(".classify", __name__)
    raise AttributeError(f"module 'xdepth' has no attribute {name!r}")
