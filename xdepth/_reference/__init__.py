"""A fitted reference: it scores new curves, and its own held out. It needs no scikit-learn."""

from .classes import encode, labels_of
from .grid import Grid
from .groups import Group, GroupDepth
from .reference import Reference

__all__ = ["Grid", "Group", "GroupDepth", "Reference", "encode", "labels_of"]
