"""The typical curves of a sample, and where a curve stands among them."""

from .ranks import depth_rank
from .typical import central_region, deepest, trimmed_mean

__all__ = ["central_region", "deepest", "depth_rank", "trimmed_mean"]
