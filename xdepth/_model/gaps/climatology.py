"""The mean of few curves is rough by chance. A smoother one guides their gaps."""

from typing import NamedTuple

import numpy as np

from .predictor import Predictor
from .smoothing import Smoother

#: Among more curves than this, chance adds too little to the mean to matter.
_MANY = 150


class Climatology(NamedTuple):
    """Means (curve, value) of the process without each member, and in the last row with all."""

    means: np.ndarray
    #: What smoothing adds to them.
    changes: np.ndarray

    @classmethod
    def of(cls, predictor: Predictor, centre: np.ndarray, margin: int) -> "Climatology | None":
        """``centre`` (point, part) was taken off the curves. None if smoothing does not help."""
        process, (points, parts) = predictor.process, centre.shape
        if len(process.curves) > _MANY or predictor.grid.places.shape[1] > 1:
            return None
        means = np.vstack([process.mean - process.shifts[:, None] * process.curves, process.mean])
        weights = process.weights[:, None] * ~predictor.gaps
        errors = process.curves * weights / weights.sum(0).clip(1e-9)
        changes = np.zeros_like(means)
        for part in range(parts):
            own = slice(margin * parts + part, (margin + points) * parts, parts)
            rough = means[:, own] + centre[:, part]
            changes[:, own] = Smoother(rough[-1], np.ones(points), errors[:, own])(rough) - rough
        return cls(means, changes) if changes.any() else None

    def guides(self, usual: np.ndarray | None, members: np.ndarray) -> np.ndarray:
        """What the calendar expects of these members, or else the mean, less that roughness."""
        return (self.means[members] if usual is None else usual) + self.changes[members]
