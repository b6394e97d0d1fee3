"""From raw records to curves."""

__all__: list[str] = []
