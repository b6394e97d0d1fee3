"""Curves as differences from their sample's pointwise median, ready for measuring distances."""

from functools import partial

import numpy as np

from ..._engine import Field, Output
from ..._frame.values import refuse_infinite
from .._kernels import distances
from ._domain import Domain


def centred(
    domain: Domain, name: str, weighted: bool = True, about: float | None = None
) -> tuple[Field, Field, Field]:
    """The data and the sample as ``_kernels.distances`` takes them, and the points' energy."""
    point = Output("point")
    sample = [domain.frame.sample_field]
    centre, spread = domain.sweep(distances.centre_and_spread, sample, [point] * 2, "sample")
    if about is not None:
        centre = centre.holding(np.full_like(centre.array, about))
    subtract = partial(_subtract, name, weighted)

    def step(values: Field) -> Field:
        fields = [values, centre, domain.weights]
        return domain.sweep(subtract, fields, [Output("value")], "curve")[0]._replace(raw=True)

    own, theirs = domain.both(step)
    (energy,) = domain.sweep(_energy, [domain.weights, spread], [point], "curve")
    return own, theirs, energy


def _energy(weights: np.ndarray, spread: np.ndarray) -> np.ndarray:
    return distances.energy(weights, np.minimum(spread, 1e150))


def _subtract(
    name: str, weighted: bool, values: np.ndarray, centre: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    idle = (weights == 0)[:, None]
    if idle.any():
        np.copyto(values, np.nan, where=idle)
    refuse_infinite(values, name, squared=True)
    refuse_infinite(np.where(idle[:, 0], 0, centre), name, squared=True)
    values -= centre[:, None]
    if weighted:
        values *= np.sqrt(weights / np.maximum(weights.sum(axis=1, keepdims=True), 1e-300))[:, None]
    if idle.any():
        np.copyto(values, 0, where=idle & (values == values).any(axis=2, keepdims=True))
    return values
