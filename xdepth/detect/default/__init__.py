"""The default outlier detector."""

__all__: list[str] = []
