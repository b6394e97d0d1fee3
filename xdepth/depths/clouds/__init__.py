"""Depths of points in a cloud."""

__all__: list[str] = []
