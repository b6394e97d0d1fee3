"""From raw records to curves."""

from .folding import fold

__all__ = ["fold"]
