"""What curves should have been."""

from .bands import prediction_band
from .expectation import expected
from .filling import fill, fill_band
from .nearest import analogues

__all__ = ["analogues", "expected", "fill", "fill_band", "prediction_band"]
