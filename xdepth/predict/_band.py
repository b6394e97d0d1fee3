"""The prediction band of one sample.

The band is a centre, less and plus a multiple of a spread for each side (Diquigiovanni, Fontana
and Vantini 2022). Held out in turn, each curve needs some multiple to lie in the band of the
others, and the limits are the conformal quantiles of those bands (jackknife+; Barber and others
2021).
"""

import numpy as np

from .._compile.interrupt import checkpoint
from .._model.gaps.smoothing import Smoother
from ._conformal import conformal_quantile
from ._peaks import peaks_of, spaced

#: Smoothing is chosen on so many curves.
_JUDGES = 32
#: Only the curves within so many ranks of the quantile of the multiples can set a limit.
_NEAR = 20
#: The values in a block of curves, which then stays in the cache.
_BLOCK = 1 << 15
#: Every point gets this share of the mean spread. Where the spread is small, room is cheap.
_FLOOR = 0.2
#: Each side's spread borrows from the other as if that added so many curves.
_SYMMETRY = 8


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
        multiples = np.split(multiple, np.cumsum([part.shape[1] for part in parts]))
        for (k, fit), own in zip(fits.items(), multiples, strict=False):
            limits[:, k, present[k]] = fit.pointwise_limits(own)
    elif conformal_quantile(peaks := peaks_of(departures), confidence) >= 0:
        order = np.argsort(peaks)[: np.count_nonzero(peaks == peaks)]
        rank = int(conformal_quantile(np.arange(len(order)), confidence))
        first = max(rank - _NEAR, 0)
        rows = order[first : rank + _NEAR]
        for k, fit in fits.items():
            limits[:, k, present[k]] = fit.limits(rows, peaks[rows], rank - first)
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
        self._judges = spaced(levels, _JUDGES)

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

    def held_out(self) -> np.ndarray:
        """Each value's departure (curve, point) from the other curves' centre, in their spreads."""
        found = np.empty(self.values.shape)
        for rows in self._blocks():
            centre, below, above = self._without(rows)
            residuals = self.values[rows] - centre
            found[rows] = residuals / np.where(residuals < 0, below, above)
        found[:, self.counts == 1] = np.nan
        return found.reshape(len(found), -1) if self.present.all() else found[:, self.present]

    def limits(self, rows: np.ndarray, peaks: np.ndarray, rank: int) -> np.ndarray:
        """Each of these curves needs a band about the others. Take the limits of this rank."""
        centre, below, above = (each[:, self.present].T for each in self._without(rows))
        reaches = np.sort([peaks * below - centre, peaks * above + centre])[..., rank]
        return self._in_units(-reaches[0], reaches[1])

    def pointwise_limits(self, multiple: np.ndarray) -> np.ndarray:
        """The band with this multiple of the spreads at each point that is present."""
        multiples = np.zeros(self.present.shape)
        multiples[self.present] = multiple
        spreads = self._spreads(self.sums[0, 2], self.sums[1, 2], self.counts)
        below, above = (spreads * self.smooth_spread(multiples))[:, self.present]
        return self._in_units(self.centre[self.present] - below, self.centre[self.present] + above)

    def _in_units(self, lower: np.ndarray, upper: np.ndarray) -> np.ndarray:
        slack = 1e-14 * self.largest * np.array([[-1], [1]])  # A tie with the limit is inside.
        return np.clip(np.stack([lower, upper]) * self.unit + self.origin + slack, *self.bounds)

    def _without(self, rows: slice | np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For each of these curves, the centre and the two spreads of the others."""
        seen = self.seen[rows]
        others = self.counts - seen
        shift = self.smooth_centre((self.mean - self.tamed[rows]) * seen / np.maximum(others, 1))
        squares = [
            second - 2 * shift * first + shift**2 * count - (side - shift) ** 2 * (side != 0)
            for (count, first, second), side in zip(self.sums, self._sides(rows), strict=True)
        ]
        below, above = self._spreads(squares[0], squares[1], others)
        return self.centre + shift, below, above

    def _blocks(self) -> list[slice]:
        step = max(_BLOCK // self.present.size, 1)
        return [slice(start, start + step) for start in range(0, len(self.values), step)]

    def _sides(self, rows: slice | np.ndarray) -> tuple[np.ndarray, np.ndarray]:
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
    close = 1e-3 * unit
    return lows[0] - close * (room > 0) if room <= close else -np.inf
