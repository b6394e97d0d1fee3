"""The typical curves of a sample, and where a curve stands among them."""

from .ranks import depth_rank
from .representatives import representatives
from .typical import central_region, deepest, trimmed_mean

__all__ = ["central_region", "deepest", "depth_rank", "representatives", "trimmed_mean"]
