"""How a member and its candidates vary together."""

from functools import cache
from typing import NamedTuple

import numpy as np

from .._kernels import kriging
from .anomalies import spaced
from .candidates import CANDIDATES

#: Relations are learnt from this many values in each of these parts of the curve, such as seasons.
_LEARNT, _PHASES = 1000, 6
#: The ridge, as a share of what the best candidate lacks, and how many values a neighbour costs.
_RIDGE, _PRICE = 0.12, 10


class Relations(NamedTuple):
    """A member and its candidates: in each phase their covariances and means, the member first."""

    candidates: np.ndarray
    edges: np.ndarray
    covariances: np.ndarray
    means: np.ndarray
    #: The share of the remaining variance that a candidate must explain to be used.
    prices: np.ndarray

    @classmethod
    def of(
        cls, anomalies: np.ndarray, known: int, member: int, candidates: np.ndarray, rough: bool
    ) -> "Relations":
        """Each pair is measured where both are observed, so members may come and go.

        ``rough`` relations hold for the whole curve, and use fewer neighbours.
        """
        points, size = anomalies.shape[2], len(candidates) + 1
        phases = 1 if rough else min(_PHASES, points)
        edges = np.arange(phases + 1) * points // phases
        own, members = anomalies[member, :known], np.append(member, candidates)
        flat = anomalies.reshape(len(anomalies), -1)
        moments = np.empty((phases, 3 * size, 2 * size))
        for phase in range(phases):
            part = own[:, edges[phase] : edges[phase + 1]]
            at = np.flatnonzero(part == part)
            curve, point = np.divmod(at[spaced(len(at), _LEARNT)], part.shape[1])
            taken = np.empty((3, size, len(curve)), np.float32)
            kriging.gather(flat, members, curve * points + point + edges[phase], taken)
            rows = taken.reshape(3 * size, -1)
            moments[phase] = rows @ rows[: 2 * size].T
        # Each phase borrows from those beside it, and the more from all, the less it has.
        borrowed = _beside(phases) + min(300 / max(moments[:, 0, 0].sum(), 1), 1)
        moments = (borrowed / borrowed.max() @ moments.reshape(phases, -1)).reshape(moments.shape)

        counts = moments[:, :size, :size].clip(1e-9)
        means = moments[:, size : 2 * size, :size] / counts
        variances = (moments[:, 2 * size :, :size] / counts - means**2).clip(1e-8)
        products = moments[:, size : 2 * size, size:] / counts - means * means.swapaxes(1, 2)
        correlation = (products / np.sqrt(variances * variances.swapaxes(1, 2))).clip(-1, 1)
        # Two that were seldom seen together are taken to be as alike as the member lets them be.
        direct = correlation[:, 0]
        implied = np.minimum(direct[:, :, None], direct[:, None]).clip(0)
        sure = counts**2 / (counts**2 + 20**2)
        sure[:, 0] = sure[:, :, 0] = 1
        correlation = sure * correlation + (1 - sure) * implied
        diagonal = np.arange(size)
        correlation[:, diagonal, diagonal] = 1
        roots, vectors = np.linalg.eigh(correlation)
        correlation = (vectors * abs(roots)[:, None]) @ vectors.swapaxes(1, 2)
        lacking = 1 - direct[:, 1:].max(1, initial=0, keepdims=True)
        correlation[:, diagonal, diagonal] += _RIDGE * lacking + 1e-4

        # A candidate's spread and mean are carried over from the common times to all the member's.
        ratio = np.sqrt(variances[:, :, 0] / variances[:, 0])
        spread = (ratio * np.sqrt(variances[:, :1, 0])).clip(1e-4)
        centres = means[:, :, 0] - direct * ratio * (means[:, 0] - means[:, :1, 0])
        covariances = correlation * spread[:, :, None] * spread[:, None]
        prices = _PRICE / counts[:, 0] + 0.01 * rough
        return cls(candidates, edges, covariances, centres, prices)

    def predict(self, anomalies: np.ndarray, found: np.ndarray) -> np.ndarray:
        """Fill ``found`` as the kernel does. Returns the mean weights (curve, candidate)."""
        shares = np.zeros((anomalies.shape[1], CANDIDATES))
        kriging.predict(anomalies, *self, found, shares)
        return shares / anomalies.shape[2]


@cache
def _beside(phases: int) -> np.ndarray:
    apart = abs(np.arange(phases)[:, None] - np.arange(phases))
    return np.choose(np.minimum(apart, phases - apart).clip(0, 2), [1, 0.4, 0])
