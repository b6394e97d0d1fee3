"""What curves should have been."""

from .bands import prediction_band
from .expectation import expected
from .nearest import analogues

__all__ = ["analogues", "expected", "prediction_band"]
