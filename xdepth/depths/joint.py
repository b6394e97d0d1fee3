"""Band depths of multivariate curves."""

__all__: list[str] = []
