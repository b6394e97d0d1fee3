"""Statistical depth for labelled curves, native to xarray.

Importing xdepth adds ``.depth`` and ``.xdepth`` to every DataArray and Dataset.
"""

import importlib as _importlib
from types import ModuleType as _ModuleType

from . import accessor as _accessor
from . import datasets as datasets
from . import plot as plot
from . import skfda as skfda
from .depths import *
from .detect import *
from .inference import *
from .invariant import *
from .prepare import *
from .skfda import *
from .summaries import *

__version__ = "0.1.0.dev0"

_accessor.register(globals(), vars(plot))


def __getattr__(name: str) -> _ModuleType:
    if name == "classify":  # It needs scikit-learn, so it loads on first use.
        return _importlib.import_module(".classify", __name__)
    raise AttributeError(f"module 'xdepth' has no attribute {name!r}")
