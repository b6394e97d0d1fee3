"""Depths of points in a cloud."""

from .counting import halfspace, simplicial
from .distances import mahalanobis

__all__ = ["halfspace", "mahalanobis", "simplicial"]
