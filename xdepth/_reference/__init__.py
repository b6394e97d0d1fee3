"""Labelled groups of curves and the depth of a curve in each. It needs no scikit-learn."""

from .classes import encode, labels_of
from .grid import Layout
from .held_out import Depth

__all__ = ["Depth", "Layout", "encode", "labels_of"]
