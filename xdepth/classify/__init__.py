"""Classifiers and clustering by depth, as scikit-learn estimators."""

from .._extras import require as _require

_require("sklearn", "learn")

from .clustering import DepthClustering  # noqa: E402
from .dd import DDClassifier  # noqa: E402
from .density import DepthDensityClassifier, DepthNeighborsClassifier  # noqa: E402
from .maximal import DepthRankClassifier, MaxDepthClassifier  # noqa: E402
from .selection import select_domain  # noqa: E402

__all__ = [
    "DDClassifier",
    "DepthClustering",
    "DepthDensityClassifier",
    "DepthNeighborsClassifier",
    "DepthRankClassifier",
    "MaxDepthClassifier",
    "select_domain",
]
