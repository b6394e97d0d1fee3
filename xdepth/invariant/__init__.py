"""Densities in the Bayes space, and invariant coordinate selection."""

__all__: list[str] = []
