"""Simulators."""

__all__: list[str] = []
