"""The one road from labelled input to bare arrays and back."""

from .frame import Frame
from .public import maps_over_variables, needs_one_variable
from .vocabulary import Dims, Phi, Weights
from .weighting import Weighting

__all__ = [
    "Dims",
    "Frame",
    "Phi",
    "Weighting",
    "Weights",
    "maps_over_variables",
    "needs_one_variable",
]
