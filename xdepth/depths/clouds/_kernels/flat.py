"""Run an affine invariant depth in the flat that the sample spans, in well-scaled coordinates."""

from collections.abc import Callable

import numpy as np

from ...._kernels.geometry.lattice import restore
from ...._kernels.geometry.span import robust_span, span, transform, trimmed_span
from ...._kernels.robust import median_unit

#: In these coordinates, where the sample's spread is near 1, closer positions are the same.
TOUCHING = 1e-9
#: A shorter sum of positions is rounding, and has no direction.
_VANISHED = 1e-6

#: The depths (n,) of complete points (n, K) in a complete sample (m, K) that spans all K > 0 axes.
OneProblem = Callable[[np.ndarray, np.ndarray], np.ndarray]


def within_flat(
    depth: OneProblem, points: np.ndarray, sample: np.ndarray, standard: bool = False
) -> np.ndarray:
    """Apply ``depth`` to each problem. Points off the sample's flat get 0.

    With ``standard``, the coordinates are the same for every affine image of the data, unless the
    sample is symmetric: see ``_standard_position``.
    """
    points, sample = restore(points, sample)
    flat = robust_span(sample)
    own, given = points is sample, sample
    points, off = flat.place(points)
    sample = points if own else flat.place(sample)[0]
    if standard:
        centre, matrix = _standard_position(sample, flat.rank, given)
        points = transform(points, centre, matrix)
        sample = points if own else transform(sample, centre, matrix)
    scored, seen = ~(np.isnan(points[..., 0]) | off), ~np.isnan(sample[..., 0])
    out = np.zeros(off.shape)
    for p, rank in enumerate(flat.rank):
        cloud = sample[p, seen[p], :rank]
        some = cloud if own and not off[p].any() else points[p, scored[p], :rank]
        out[p, scored[p]] = depth(some, cloud) if rank and len(some) else 1.0
    return out


def in_order(sample: np.ndarray) -> np.ndarray:
    """The sample in an order that neither its own order nor an affine map changes.

    Subsets drawn by position then give the same depths for both.
    """
    distance = span(sample).squared_distance(sample).astype(np.float32)
    order = np.lexsort([*sample.transpose(2, 0, 1), distance])
    return np.take_along_axis(sample, order[..., None], axis=1)


def _standard_position(
    sample: np.ndarray, rank: np.ndarray, given: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Whiten the inner three quarters of the sample, then turn it to axes of its own.

    A symmetric sample, such as a grid or a simplex, has too few of those. The rest then follow its
    ``given`` coordinates, whatever their origins and units, so that rounding does not choose them.
    """
    size = sample.shape[2]
    m = (~np.isnan(sample[..., 0])).sum(axis=1)
    last, fit = np.minimum(3 * m // 4 + rank, m - 1), span(sample)
    for _ in range(2):
        fit = trimmed_span(sample, fit, rank, last, 1 + 1e-7)
    placed = np.nan_to_num(fit.place(sample)[0])
    squared = np.einsum("pmk,pmk->pm", placed, placed)[..., None]
    # Sums with erratic weights that depend only on the radius move with the data.
    phase = np.log1p(squared) * (7 * np.arange(1, size + 1))
    sums = placed.mT @ ((np.abs(phase - np.rint(phase)) - 0.25) / (1 + squared))
    axes, triangle = np.linalg.qr(sums)
    lengths = np.diagonal(triangle, axis1=1, axis2=2)
    axes *= np.where(lengths < 0, -1.0, 1.0)[:, None]
    vanished = (np.abs(lengths) <= _VANISHED) & (np.arange(size) < rank[:, None])
    for p in np.flatnonzero(vanished.any(axis=1)):
        centre, spread = median_unit(given[p].T.copy())
        weights = np.nan_to_num((given[p] - centre) / spread) / (1 + squared[p])
        axes[p] = _first_axes(np.concatenate([sums[p].T, weights.T @ placed[p], np.eye(size)]))
    return fit.centre, fit.matrix @ axes


def _first_axes(vectors: np.ndarray) -> np.ndarray:
    """Orthonormal columns from the vectors in turn, leaving out those that add nothing."""
    axes = vectors[:0]
    for vector in vectors:
        least = _VANISHED * max(float(np.linalg.norm(vector)), 1.0)
        for _ in range(2):  # The second pass removes the rounding of the first.
            vector = vector - axes @ vector @ axes
        if (length := np.linalg.norm(vector)) > least:
            axes = np.vstack([axes, vector / length])
    return axes.T
