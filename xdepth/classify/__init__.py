"""Classifiers and clustering by depth, as scikit-learn estimators."""

import typing as _typing

from .._extras import require as _require

_require("sklearn", "learn")

if _typing.TYPE_CHECKING:
    from ._typed import *
else:
    from .clustering import DepthClustering
    from .dd import DDClassifier
    from .density import DepthDensityClassifier, DepthNeighborsClassifier
    from .maximal import DepthRankClassifier, MaxDepthClassifier
    from .selection import select_domain

    __all__ = [
        "DDClassifier",
        "DepthClustering",
        "DepthDensityClassifier",
        "DepthNeighborsClassifier",
        "DepthRankClassifier",
        "MaxDepthClassifier",
        "select_domain",
    ]
