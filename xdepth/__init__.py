"""Statistical depth for labelled curves, native to xarray.

Importing xdepth adds ``.depth`` and ``.xdepth`` to every DataArray and Dataset.
"""

from . import accessor as _accessor
from . import datasets as datasets
from . import skfda as skfda
from .depths import *
from .skfda import from_fdata as from_fdata
from .skfda import to_fdatagrid as to_fdatagrid

__version__ = "0.1.0.dev0"

_accessor.register(globals())
