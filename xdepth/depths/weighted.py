"""Vencálek's weighted halfspace depth."""

__all__: list[str] = []
