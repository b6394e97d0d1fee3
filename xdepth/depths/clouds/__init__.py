"""Depths of points in a cloud."""

from .convex import majority, oja, peeling, zonoid
from .counting import halfspace, simplicial
from .distances import likelihood, lp, mahalanobis, projection
from .weighted import weighted_halfspace

__all__ = [
    "halfspace",
    "likelihood",
    "lp",
    "mahalanobis",
    "majority",
    "oja",
    "peeling",
    "projection",
    "simplicial",
    "weighted_halfspace",
    "zonoid",
]
