"""The default outlier detector."""

from .detector import outliers

__all__ = ["outliers"]
