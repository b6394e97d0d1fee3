"""Changes that last."""

from .breaks import changepoints

__all__ = ["changepoints"]
