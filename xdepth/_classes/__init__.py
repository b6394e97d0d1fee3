"""Labelled groups of curves and the depth of a curve in each. It needs no scikit-learn."""

from .labels import encode, labels_of
from .layout import Layout
from .scoring import Depth

__all__ = ["Depth", "Layout", "encode", "labels_of"]
