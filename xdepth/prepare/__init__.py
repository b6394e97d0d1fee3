"""From raw records to curves."""

from .folding import fold
from .gridding import to_grid

__all__ = ["fold", "to_grid"]
