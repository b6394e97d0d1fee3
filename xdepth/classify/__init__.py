"""Classifiers and clustering by depth, as scikit-learn estimators."""

__all__: list[str] = []
