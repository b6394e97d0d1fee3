"""Penalised maximum likelihood for densities on [0, 1] whose logarithm is a cubic spline."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ..._compile.jit import inner, kernel

#: Newton steps allowed for one density. About six are usual.
_STEPS = 200


class Splines(NamedTuple):
    """The cubic B-splines on some breaks, in the forms that a fit needs."""

    breaks: np.ndarray
    #: (interval, spline, power): the four live splines as polynomials in the place within it.
    pieces: np.ndarray
    #: (interval, spline, node) and (interval, node): their values and the quadrature's weights.
    values: np.ndarray
    weights: np.ndarray
    #: Inner products of the second derivatives.
    roughness: np.ndarray
    #: The coefficients of the function x.
    centres: np.ndarray


def evaluate(breaks: np.ndarray, x: np.ndarray, derivative: int = 0) -> np.ndarray:
    """The cubic B-splines on ``breaks`` at ``x``, along a new last axis."""
    from scipy.interpolate import BSpline

    return BSpline(np.pad(breaks, 3, "edge"), np.eye(len(breaks) + 2), 3)(x, derivative)


@lru_cache(16)
def splines(knots: tuple[float, ...]) -> Splines:
    """Tabulate the basis. Lobatto's rule has nodes at the ends, so no mass escapes it there."""
    breaks = np.array(knots)
    widths = np.diff(breaks)
    count = max(10, int(np.ceil(80 * widths.max())))
    legendre = np.polynomial.Legendre.basis(count - 1)
    nodes = np.concatenate([[-1], legendre.deriv().roots().real, [1]])
    weights = widths[:, None] / (count * (count - 1) * legendre(nodes) ** 2)
    x = breaks[:-1, None] + widths[:, None] * (nodes + 1) / 2
    every, bends = evaluate(breaks, x), evaluate(breaks, x, 2)
    values = np.stack([every[i, :, i : i + 4].T for i in range(len(widths))])
    pieces = values @ np.linalg.pinv(np.vander((nodes + 1) / 2, 4, increasing=True)).T
    roughness = np.einsum("iq,iqa,iqb->ab", weights, bends, bends)
    centres = np.convolve(np.pad(breaks, 2, "edge"), np.ones(3) / 3, "valid")
    return Splines(breaks, pieces, np.ascontiguousarray(values), weights, roughness, centres)


@kernel
def summarise(
    samples: np.ndarray, low: float, high: float, breaks: np.ndarray, pieces: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Per row: the sum of each spline over its values, and how many are observed and outside.

    Values outside count at the nearer end. A row whose values are all equal has no sums.
    """
    rows, intervals = len(samples), len(pieces)
    sums = np.zeros((rows, intervals + 3))
    observed, outside = np.zeros(rows, np.int64), np.zeros(rows, np.int64)
    powers = np.empty((intervals, 4))
    scales = np.empty(intervals)
    for i in range(intervals):
        scales[i] = 1 / (breaks[i + 1] - breaks[i])
    scale = 1 / (high - low)
    for row in range(rows):
        powers[:] = 0
        least, most, seen, beyond = 1.0, 0.0, 0, 0
        for value in samples[row]:
            if value != value:
                continue
            seen += 1
            beyond += (value < low) | (value > high)
            x = min(max((value - low) * scale, 0.0), 1.0)
            least, most = min(least, x), max(most, x)
            i = min(int(x * intervals), intervals - 1)
            while x < breaks[i]:
                i -= 1
            while x > breaks[i + 1]:
                i += 1
            u = (x - breaks[i]) * scales[i]
            powers[i, 0] += 1
            powers[i, 1] += u
            powers[i, 2] += u * u
            powers[i, 3] += u * u * u
        observed[row], outside[row] = seen, beyond
        if least < most:
            for i in range(intervals):
                for a in range(4):
                    for k in range(4):
                        sums[row, i + a] += pieces[i, a, k] * powers[i, k]
    return sums, observed, outside


@kernel
def fit(
    sums: np.ndarray,
    penalties: np.ndarray,
    values: np.ndarray,
    weights: np.ndarray,
    roughness: np.ndarray,
    centres: np.ndarray,
) -> np.ndarray:
    """Minimise ``log ∫exp(W) - sums·c / N + penalty c'Rc`` for each row, by damped Newton steps.

    The coefficients c are fixed up to a constant. They are NaN where the steps do not converge.
    """
    rows, size = sums.shape
    out = np.full((rows, size), np.nan)
    mass = np.empty(weights.shape)
    c, trial, step = np.empty(size), np.empty(size), np.empty(size)
    target, gradient, means = np.empty(size), np.empty(size), np.empty(size)
    hessian = np.empty((size, size))
    for row in range(rows):
        # Beyond 1, W is straight to seven digits, and a larger penalty only adds rounding.
        count, penalty = sums[row].sum(), min(penalties[row], 1.0)
        for a in range(size):
            target[a] = sums[row, a] / count
        _start(target, centres, c)
        loss = _loss(c, target, penalty, values, weights, roughness, mass)
        for _ in range(_STEPS):
            _moments(mass, values, means, hessian)
            for a in range(size):
                gradient[a] = means[a] - target[a]
                for b in range(size):
                    bend = 2 * penalty * roughness[a, b]
                    gradient[a] += bend * c[b]
                    hessian[a, b] += bend
                hessian[a, a] += 1e-13 * (1 + hessian[a, a])
            gain = _solve(hessian, gradient, step)
            if gain < 1e-11:
                for a in range(size):
                    out[row, a] = c[a] - step[a]
                break
            length, new = 1.0, loss
            while length > 1e-12:
                for a in range(size):
                    trial[a] = c[a] - length * step[a]
                new = _loss(trial, target, penalty, values, weights, roughness, mass)
                if new <= loss - 1e-4 * length * gain or gain < 1e-7:
                    break
                length /= 2
            loss = new
            for a in range(size):
                c[a] = trial[a]
    return out


@inner
def _start(target: np.ndarray, centres: np.ndarray, c: np.ndarray) -> None:
    """A bell with the sample's mean and spread, and straight tails."""
    mean, variance = 0.0, 1e-4
    for a in range(len(c)):
        mean += target[a] * centres[a]
    for a in range(len(c)):
        variance += target[a] * (centres[a] - mean) ** 2
    for a in range(len(c)):
        z = abs(centres[a] - mean) / np.sqrt(variance)
        c[a] = -z * z / 2 if z < 3 else 4.5 - 3 * z


@inner
def _loss(
    c: np.ndarray,
    target: np.ndarray,
    penalty: float,
    values: np.ndarray,
    weights: np.ndarray,
    roughness: np.ndarray,
    mass: np.ndarray,
) -> float:
    """The objective per observation. ``mass`` receives the probability at each node."""
    intervals, nodes = weights.shape
    top, total, loss = -np.inf, 0.0, 0.0
    for i in range(intervals):
        for q in range(nodes):
            w = 0.0
            for a in range(4):
                w += c[i + a] * values[i, a, q]
            mass[i, q] = w
            top = max(top, w)
    for i in range(intervals):
        for q in range(nodes):
            mass[i, q] = weights[i, q] * np.exp(max(mass[i, q] - top, -200.0))
            total += mass[i, q]
    for i in range(intervals):
        for q in range(nodes):
            mass[i, q] *= 1 / total
    for a in range(len(c)):
        bend = 0.0
        for b in range(max(a - 3, 0), min(a + 4, len(c))):
            bend += roughness[a, b] * c[b]
        loss += c[a] * (penalty * bend - target[a])
    return loss + top + np.log(total)


@inner
def _moments(mass: np.ndarray, values: np.ndarray, means: np.ndarray, second: np.ndarray) -> None:
    """The splines' means and, in the lower triangle, their uncentred second moments.

    The Hessian is ``second - means·means'``. The splines sum to one and the gradient to zero, so
    ``second`` alone gives the same Newton step, and it is banded and regular.
    """
    means[:] = 0
    second[:] = 0
    for i in range(len(mass)):
        for a in range(4):
            for b in range(a + 1):
                total = 0.0
                for q in range(mass.shape[1]):
                    total += mass[i, q] * values[i, a, q] * values[i, b, q]
                second[i + a, i + b] += total
                means[i + a] += total
                if b < a:
                    means[i + b] += total


@inner
def _solve(matrix: np.ndarray, right: np.ndarray, out: np.ndarray) -> float:
    """Solve by Cholesky's method in place, with three subdiagonals. Returns ``right·out``."""
    size, gain = len(right), 0.0
    for a in range(size):
        first = max(a - 3, 0)
        for b in range(first, a + 1):
            rest = matrix[a, b]
            for k in range(first, b):
                rest -= matrix[a, k] * matrix[b, k]
            matrix[a, b] = rest * matrix[b, b] if b < a else 1 / np.sqrt(max(rest, 1e-14))
        rest = right[a]
        for k in range(first, a):
            rest -= matrix[a, k] * out[k]
        out[a] = rest * matrix[a, a]
        gain += out[a] ** 2
    for a in range(size - 1, -1, -1):
        rest = out[a]
        for k in range(a + 1, min(a + 4, size)):
            rest -= matrix[k, a] * out[k]
        out[a] = rest * matrix[a, a]
    return gain
