"""How much room there is at each depth of a class.

Both estimates give *probes*: depths, each with the logarithm of the volume that it stands for.
The volume of any range of depths is the sum over the probes in it.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import special, stats

from .._kernels.robust import median_mad
from .._reference import Group
from ._distance import Distance

_PROBES = 4096
#: Degrees of freedom of the t distribution that probes come from, to reach beyond the class.
_FREEDOM = 3


class Probes(NamedTuple):
    """Depths in ascending order, and the logarithms of their volumes."""

    depths: np.ndarray
    logs: np.ndarray


def lebesgue(groups: Sequence[Group], distance: Distance) -> list[Probes]:
    """Volumes in the space of the points, by importance sampling on a fixed Sobol sequence."""
    shape = groups[0].members.shape[1:]
    size = int(np.prod(shape))
    uniform = stats.qmc.Sobol(size + 1, seed=0).random(_PROBES).clip(1e-12, 1 - 1e-12)
    unit = special.ndtri(uniform[:, 1:]) / np.sqrt(
        stats.chi2.ppf(uniform[:, :1], _FREEDOM) / _FREEDOM
    )
    # Up to a constant that all classes share, this is minus the log density of the probes.
    logs = (_FREEDOM + size) / 2 * np.log1p((unit**2).sum(axis=1) / _FREEDOM)
    found = []
    for group in groups:
        points = (group.members / distance.scale).reshape(-1, size)
        points = points[np.isfinite(points).all(axis=1)]
        if len(points) < 2:
            raise ValueError("Volumes need at least two complete, finite points in each class.")
        # A few wild points must not spread the probes thin.
        centre, (low, high) = np.median(points, axis=0), np.quantile(points, [0.05, 0.95], axis=0)
        points = points.clip(2 * low - centre, 2 * high - centre)
        variances, axes = np.linalg.eigh(np.atleast_2d(np.cov(points.T)))
        lengths = np.sqrt(variances.clip(1e-12 * (variances.max() or 1)))
        probes = centre + unit @ (axes * lengths) @ axes.T
        depths = np.nan_to_num(group.score(probes.reshape(-1, *shape) * distance.scale))
        order = np.argsort(depths, kind="stable")
        found.append(Probes(depths[order], logs[order] + np.log(lengths).sum()))
    return found


def balls(
    groups: Sequence[Group], distance: Distance, depths: np.ndarray, codes: np.ndarray
) -> list[Probes]:
    """Volumes for curves, whose space has none of its own.

    A central region that holds j training curves, of any class, counts as the ball around the
    class's pointwise median that holds j. Its volume is its radius to the power of an effective
    dimension: that of the chi-squared distribution whose spread the members' squared radii have.
    """
    radii, ratios = [], []
    for k, group in enumerate(groups):
        centre = median_mad(group.members.transpose(1, 2, 0).copy())[0][None]
        radius = np.concatenate([distance.between(g.members, centre)[:, 0] for g in groups])
        radii.append(np.where(np.isnan(radius), np.inf, radius))
        own = radii[k][np.sort(codes) == k]
        own = own[(own > 0) & (own < 1e50)]
        ratios.append(np.log(own) - np.log(own).mean() if len(own) else own)
    spread = np.concatenate(ratios)
    # The logarithm of a chi variable with p degrees of freedom has a variance near 1 / (2p - 2).
    variance = (spread**2).mean() if len(spread) else 0.0
    power = min(1 + 1 / max(2 * variance, 1e-6), groups[0].members[0].size)
    found = []
    for k, radius in enumerate(radii):
        finite = radius[np.isfinite(radius)]
        outer = power * np.log(np.sort(radius.clip(1e-12, max(finite.max(), 1e-12))))
        steps = -np.expm1(-np.diff(outer, prepend=-np.inf))
        logs = outer + np.log(steps.clip(1e-6))
        found.append(Probes(np.sort(depths[:, k]), logs[::-1]))
    return found
