"""This package's own work on bare arrays."""
