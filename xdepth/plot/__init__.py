"""Plots, also methods of ``da.depth.plot``. They compute chunked data, and need matplotlib."""

import typing as _typing

if _typing.TYPE_CHECKING:
    from ._typed import *
else:
    from .bands import *
    from .boxplots import *
    from .changes import *
    from .charts import *
    from .clouds import *
    from .distributions import *
    from .ensembles import *
    from .flagged import *
    from .gaps import *
    from .groups import *
    from .invariant import *
    from .overviews import *
    from .rainbows import *
    from .scores import *
    from .stations import *
    from .tails import *
    from .typical import *
