"""The typical curves of a sample."""

__all__: list[str] = []
