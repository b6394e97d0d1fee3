"""The bagplot of a cloud in the plane."""

__all__: list[str] = []
