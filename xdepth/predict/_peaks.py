"""The largest departures of curves with gaps, which would otherwise seem calmer than they are."""

import numpy as np

from .._compile.interrupt import checkpoint
from .._kernels.pairs import Curves, square_sums

#: Gaps are bridged from at most so many curves, for blocks of so many values.
_DONORS, _BLOCK = 128, 1 << 18
#: When curves are compared, departures of more spreads than this count as this many.
_FAR = 9


def spaced(keys: np.ndarray, most: int) -> np.ndarray:
    """At most so many rows, evenly spread over the keys."""
    count = min(len(keys), most)
    return np.argsort(keys)[((np.arange(count) + 0.5) * len(keys) / count).astype(int)]


def peaks_of(departures: np.ndarray) -> np.ndarray:
    """Each curve's largest departure, had it no gaps; NaN for a mere fragment."""
    seen = departures == departures
    peaks = np.fmax(np.fmax.reduce(departures, axis=1), -np.fmin.reduce(departures, axis=1))
    held = seen.sum(axis=1)
    enough = held >= max(np.median(held) / 2, 1)
    gappy = np.flatnonzero(enough & (held < 0.99 * seen.any(axis=0).sum()))
    if gappy.size:
        chosen = spaced(departures.sum(axis=1, where=seen)[enough], _DONORS)
        donors = departures[np.flatnonzero(enough)[chosen]]
        for rows in np.array_split(
            gappy, min(gappy.size * seen.shape[1] // _BLOCK + 1, gappy.size)
        ):
            checkpoint()
            peaks[rows] = np.fmax(peaks[rows], _hidden_peaks(departures[rows], donors))
    return np.where(enough, peaks, np.nan)


def _hidden_peaks(curves: np.ndarray, donors: np.ndarray) -> np.ndarray:
    """The largest departure in each curve's gaps, if it went on as the most similar donor did."""
    seen = curves == curves
    own, pool = (Curves.of(each.clip(-_FAR, _FAR), each == each) for each in (curves, donors))
    sums, shared = square_sums(own, pool, np.ones(curves.shape[1]))
    # The plain distance favours calm donors, and one relative to the sizes favours wild ones.
    sizes = own.squares.sum(1) / seen.sum(1), pool.squares.sum(1) / (donors == donors).sum(1)
    nearest = np.argsort(
        (sums + 1) / shared.clip(0.1) / np.sqrt(np.add.outer(*sizes) + 1e-9), axis=1
    )
    # How much of a departure is left at the next point.
    pairs = np.stack([donors[:, 1:], donors[:, :-1]]).clip(-_FAR, _FAR)
    both = (pairs == pairs).all(axis=0)
    persistence = 2 * pairs.prod(axis=0).sum(where=both) / ((pairs**2).sum(where=both) + 1e-300)

    curve, point = np.nonzero(~seen & (donors == donors).any(axis=0))
    edges, pulls = _bridges(seen, curve, point, np.clip(persistence, 0, 0.9999))
    peaks = np.zeros(len(curves))
    for donor in nearest.T:
        rows = donor[curve]
        found = donors[rows, point] + (pulls * (curves[curve, edges] - donors[rows, edges])).sum(0)
        left = found != found
        np.maximum.at(peaks, curve[~left], abs(found[~left]))
        curve, point, edges, pulls = (each[..., left] for each in (curve, point, edges, pulls))
        if not curve.size:
            break
    return peaks


def _bridges(
    seen: np.ndarray, curve: np.ndarray, point: np.ndarray, persistence: float
) -> tuple[np.ndarray, np.ndarray]:
    """The observed points on both sides of each hole, and their weights in an AR(1) process."""
    size = seen.shape[1]
    places, never = np.arange(size), 1 << 30
    before = np.maximum.accumulate(np.where(seen, places, -never), axis=1)
    after = np.minimum.accumulate(np.where(seen, places, never)[:, ::-1], axis=1)[:, ::-1]
    edges = np.stack([before[curve, point], after[curve, point]])
    kept = np.append(persistence**places, 0)[abs(edges - point).clip(max=size)]
    pulls = kept * (1 - kept[::-1] ** 2) / (1 - kept.prod(axis=0) ** 2)
    return np.where(abs(edges) == never, edges[::-1], edges), pulls
