"""The compiled loops of the model."""
