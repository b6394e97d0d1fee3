"""Random building blocks of the simulators."""

import numpy as np


def gaussian_process(covariance: np.ndarray, n: int, rng: np.random.Generator) -> np.ndarray:
    """``n`` centred draws. The symmetric root allows a singular covariance, and is unique."""
    values, vectors = np.linalg.eigh(covariance)
    root = (vectors * np.sqrt(values.clip(0))) @ vectors.T
    return rng.standard_normal((n, len(values))) @ root
