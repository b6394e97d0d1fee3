"""The published outlier detectors for curves."""

__all__: list[str] = []
