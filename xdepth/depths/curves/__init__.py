"""Depths that judge a curve as a whole."""

__all__: list[str] = []
