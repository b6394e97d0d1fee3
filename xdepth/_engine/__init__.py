"""The one place that knows threads and dask.

Features describe work on a small tile of bare values; ``sweep`` and ``sweep_ranks`` run it over
whole arrays, eagerly on threads or as a lazy graph.
"""

from dask.base import tokenize

from .chunks import even_chunks
from .ecdfs import Ecdf, prepare_reference
from .fields import Axes, Field, Output, is_lazy, is_part
from .ranks import Ranks, sweep_ranks
from .sweep import each_problem, elementwise, sweep

__all__ = [
    "Axes",
    "Ecdf",
    "Field",
    "Output",
    "Ranks",
    "each_problem",
    "elementwise",
    "even_chunks",
    "is_lazy",
    "is_part",
    "prepare_reference",
    "sweep",
    "sweep_ranks",
    "tokenize",
]
