"""The shape part of total variation depth."""

__all__: list[str] = []
