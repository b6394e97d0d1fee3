"""From raw records to curves."""

from .folding import fold
from .gridding import to_grid
from .unfolding import unfold

__all__ = ["fold", "to_grid", "unfold"]
