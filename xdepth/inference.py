"""Tests and charts that stand on depth."""

__all__: list[str] = []
