"""The prediction band of one sample.

The band is a centre, less and plus a multiple of a spread for each side (Diquigiovanni, Fontana
and Vantini 2022). The multiple is the conformal quantile of the curves' largest departures, each
from the centre and the spreads of the other curves (the jackknife; Barber and others 2021).
"""

import numpy as np

from .._compile.interrupt import checkpoint
from .._kernels.pairs import Curves, square_sums
from ._conformal import conformal_quantile
from ._smoothing import Smoother

#: Smoothing is chosen on so many curves, and gaps are bridged from so many.
_JUDGES, _DONORS = 32, 128
#: The values in a block of curves, which then stays in the cache.
_BLOCK = 1 << 15
#: Every point gets this share of the mean spread. Where the spread is small, room is cheap.
_FLOOR = 0.2
#: Each side's spread borrows from the other as if that added so many curves.
_SYMMETRY = 8
#: When curves are compared, departures of more spreads than this count as this many.
_FAR = 9


def band(values: np.ndarray, confidence: float, pointwise: bool) -> tuple[np.ndarray, np.ndarray]:
    """The limits (component, *grid) for curves (curve, component, *grid), none of them empty."""
    limits = np.full((2, *values.shape[1:]), np.nan)
    present = ~np.isnan(values).all(axis=0)
    fits = {k: _Fit(values[:, k], present[k]) for k in range(len(present)) if present[k].any()}
    parts = [fit.held_out() for fit in fits.values()]
    departures = parts[0] if len(parts) == 1 else np.concatenate(parts, axis=1)
    if pointwise:
        sizes = abs(departures)
        multiple = conformal_quantile(sizes, confidence, axis=0)
        if np.isnan(multiple).any():  # Points with few values share the others' calibration.
            multiple[np.isnan(multiple)] = conformal_quantile(sizes.ravel(), confidence)
    else:
        multiple = np.full(departures.shape[1], conformal_quantile(_peaks(departures), confidence))
    multiples = np.split(multiple, np.cumsum([part.shape[1] for part in parts]))
    for (k, fit), own in zip(fits.items(), multiples, strict=False):
        limits[:, k, present[k]] = fit.limits(own)
    return limits[0], limits[1]


class _Fit:
    """The centre and the two spreads of curves (curve, *grid), on the points that any has."""

    def __init__(self, values: np.ndarray, present: np.ndarray) -> None:
        for axis in range(present.ndim):  # Labels that no curve has are not even neighbours.
            used = np.moveaxis(present, axis, 0).reshape(present.shape[axis], -1).any(axis=1)
            if not used.all():
                values, present = values.compress(used, axis + 1), present.compress(used, axis)
        self.present, self.seen = present, values == values
        self.counts = counts = self.seen.sum(axis=0)
        n = len(values)
        lows, highs = (f.reduce(values.reshape(n, -1), axis=1) for f in (np.fmin, np.fmax))
        self.origin, fences = _fences(values, counts)
        self.unit = np.ptp(fences) or np.nanmax(highs) - np.nanmin(lows) or 1.0
        self.bounds = _bound(lows, self.unit), -_bound(-highs, self.unit)
        self.largest = abs(fences).max()

        self.values = (values - self.origin) / self.unit
        self.tamed = np.clip(self.values, *(fences - self.origin) / self.unit)
        np.copyto(self.tamed, 0, where=~self.seen)
        levels = self.tamed.reshape(n, -1).sum(axis=1) / self.seen.reshape(n, -1).sum(1).clip(1)
        self._judges = _spaced(levels, _JUDGES)

        self.mean = self.tamed.sum(axis=0) / counts.clip(1)
        self.smooth_centre = self._smoother(self.mean, self.tamed[self._judges])
        self.centre = self.smooth_centre(self.mean)
        #: For each side, the sums of the residuals' powers 0, 1 and 2.
        self.sums = np.zeros((2, 3, *present.shape))
        for rows in self._blocks():
            for sums, side in zip(self.sums, self._sides(rows), strict=True):
                sums += (side != 0).sum(axis=0), side.sum(axis=0), (side * side).sum(axis=0)
        variance = self.sums[:, 2].sum(axis=0) / counts.clip(1)
        self.smooth_spread = self._smoother(variance, (self.tamed[self._judges] - self.centre) ** 2)

    def limits(self, multiple: np.ndarray) -> np.ndarray:
        """The band with this multiple of the spreads at each point that is present."""
        multiples = np.zeros(self.present.shape)
        multiples[self.present] = multiple
        below, above = self._spreads(self.sums[0, 2], self.sums[1, 2], self.counts)
        limits = self.centre + np.stack([-below, above]) * self.smooth_spread(multiples)
        limits = limits[:, self.present]
        slack = 1e-14 * self.largest * np.array([[-1], [1]])  # A tie with the limit is inside.
        return np.clip(limits * self.unit + self.origin + slack, *self.bounds)

    def held_out(self) -> np.ndarray:
        """Each value's departure (curve, point) from the other curves' centre, in their spreads."""
        found = np.empty(self.values.shape)
        for rows in self._blocks():
            seen = self.seen[rows]
            others = self.counts - seen
            shift = (self.mean - self.tamed[rows]) * seen / others.clip(1)
            shift = self.smooth_centre(shift)
            squares = [
                second - 2 * shift * first + shift**2 * count - (side - shift) ** 2 * (side != 0)
                for (count, first, second), side in zip(self.sums, self._sides(rows), strict=True)
            ]
            below, above = self._spreads(squares[0], squares[1], others)
            residuals = self.values[rows] - self.centre - shift
            found[rows] = residuals / np.where(residuals < 0, below, above)
        found[:, self.counts == 1] = np.nan
        return found.reshape(len(found), -1) if self.present.all() else found[:, self.present]

    def _blocks(self) -> list[slice]:
        step = max(_BLOCK // self.present.size, 1)
        return [slice(start, start + step) for start in range(0, len(self.values), step)]

    def _sides(self, rows: slice) -> tuple[np.ndarray, np.ndarray]:
        checkpoint()
        residuals = (self.tamed[rows] - self.centre) * self.seen[rows]
        return np.minimum(residuals, 0), np.maximum(residuals, 0)

    def _smoother(self, mean: np.ndarray, judges: np.ndarray) -> Smoother:
        scale = len(self.values) / len(judges) / (self.counts * (self.counts - 1)).clip(1)
        errors = (judges - mean) * self.seen[self._judges] * np.sqrt(scale)
        return Smoother(mean, self.counts, errors)

    def _spreads(self, below: np.ndarray, above: np.ndarray, counts: np.ndarray) -> np.ndarray:
        """The spreads (side, ..., *grid), from each side's sum of squares over so many curves."""
        grid = tuple(range(-self.present.ndim, 0))
        squares = np.stack([below, above]).clip(0)
        # A point with few values leans on the mean over all points.
        usual = squares.sum(grid, keepdims=True) / counts.sum(grid, keepdims=True).clip(1)
        lacking = 1 - self.counts / self.counts.max()
        squares = self.smooth_spread((squares + lacking * usual) / (counts + lacking).clip(1))
        squares += (squares[::-1] - squares) * (_SYMMETRY / (self.counts.max() + 2 * _SYMMETRY))
        spreads = np.sqrt(squares.clip(0), out=squares)
        spreads += _FLOOR * np.sqrt(usual.mean(axis=0)) + 1e-9
        return spreads


def _fences(values: np.ndarray, counts: np.ndarray) -> tuple[float, np.ndarray]:
    """A typical value, and at each point the limits beyond which a value bends no estimate."""
    ordered = np.sort(np.moveaxis(values, 0, -1))
    tail = np.minimum(1 + counts // 20, (counts - 1) // 2).clip(0)
    ranks = np.stack([tail, counts - 1 - tail], axis=-1).clip(0)
    low, high = np.moveaxis(np.take_along_axis(ordered, ranks, -1), -1, 0)
    origin, width = np.median(low[counts > 0]), high - low
    reach = np.where(counts > 2, np.fmax(width, np.median(width[counts > 0])) / 2, 0)
    return origin, np.where(counts > 0, [low - reach, high + reach], origin)


def _bound(lows: np.ndarray, unit: float) -> float:
    """The bound, such as no rain, that many of the curves' lowest values all but reach; or -inf."""
    lows = np.sort(lows[lows == lows])
    many = max(len(lows) // 4, 4)
    room = lows[many] - lows[0] if many < len(lows) else np.inf
    return lows[0] - room if room <= 1e-3 * unit else -np.inf


def _spaced(keys: np.ndarray, most: int) -> np.ndarray:
    """At most so many rows, evenly spread over the keys."""
    count = min(len(keys), most)
    return np.argsort(keys)[((np.arange(count) + 0.5) * len(keys) / count).astype(int)]


def _peaks(departures: np.ndarray) -> np.ndarray:
    """Each curve's largest departure, had it no gaps; NaN for a mere fragment."""
    seen = departures == departures
    peaks = np.fmax(np.fmax.reduce(departures, axis=1), -np.fmin.reduce(departures, axis=1))
    held = seen.sum(axis=1)
    enough = held >= max(np.median(held) / 2, 1)
    gappy = np.flatnonzero(enough & (held < 0.99 * seen.any(axis=0).sum()))
    if gappy.size:
        chosen = _spaced(departures.sum(axis=1, where=seen)[enough], _DONORS)
        donors = departures[np.flatnonzero(enough)[chosen]]
        for rows in np.array_split(gappy, -(-gappy.size * seen.shape[1] // (8 * _BLOCK))):
            checkpoint()
            peaks[rows] = np.fmax(peaks[rows], _hidden_peaks(departures[rows], donors))
    return np.where(enough, peaks, np.nan)


def _hidden_peaks(curves: np.ndarray, donors: np.ndarray) -> np.ndarray:
    """The largest departure in each curve's gaps, if it went on as the most similar donor did."""
    seen = curves == curves
    own, pool = (Curves.of(each.clip(-_FAR, _FAR), each == each) for each in (curves, donors))
    sums, shared = square_sums(own, pool, np.ones(curves.shape[1]))
    nearest = np.argsort((sums + 1) / shared.clip(0.1), axis=1)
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
