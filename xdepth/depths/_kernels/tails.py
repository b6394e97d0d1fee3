"""The extreme-value index, and the halfspace depth on a line with Pareto tails.

Each side gets a tail of its own from ``pareto``. With a centre, the formulas are instead (5.6),
(5.12) and (5.20) of Schücker's thesis. Every array has one sample per row, NaN where unobserved.
"""

from numbers import Integral, Real
from typing import Literal

import numpy as np

from ..._compile.jit import inner, kernel
from . import pareto

Tail = int | Literal["auto"]
Center = float | Literal["median"] | None

#: The lightest tail that is extrapolated. A bounded or saturated sample has an estimate below 0,
#: with which the depth would be 0 just outside it; with this one it underflows only very far out.
LEAST_GAMMA = 0.05
#: The fewest values from which a tail is estimated.
LEAST_SIZE = 8
#: How many of its standard errors an estimate may lie from a later one on a stable stretch.
_STABLE = 1.5
#: Up to this κ every estimate of a path is computed; beyond, they are 5% apart and interpolated.
_EXACT = 250


def check_center(center: Center, used: bool = True) -> None:
    """Refuse a ``center=`` that is no centre, or that nothing would use."""
    if center is None:
        return
    if not used:
        raise ValueError("center= is the centre of a Pareto tail: pass tail= too.")
    if not (center == "median" if isinstance(center, str) else _finite(center)):
        raise ValueError(
            f"center is a number or 'median', not {center!r}. For any other centre, subtract it "
            "from the data and pass center=0."
        )


def _finite(number: object) -> bool:
    return isinstance(number, Real) and abs(float(number)) < np.inf


def check_tail(tail: Tail, size: int) -> None:
    """Refuse a ``tail=`` that a sample of this size cannot support."""
    if size < LEAST_SIZE:
        raise ValueError(
            f"A tail cannot be estimated from {size} observations: at least {LEAST_SIZE} are "
            "needed, and hundreds to trust it."
        )
    if isinstance(tail, str) and tail == "auto":
        return
    if isinstance(tail, bool) or not isinstance(tail, Integral) or not 1 <= tail < size // 2:
        raise ValueError(
            f"tail is the number of points in each tail, from 1 to {size // 2 - 1} for a sample "
            f"of {size}, or 'auto'; not {tail!r}."
        )


def hill(sizes: np.ndarray, most: int) -> np.ndarray:
    """Estimates (row, κ - 1) of γ for κ up to ``most``; NaN where the threshold is not positive."""
    top = -np.sort(-sizes)[:, : most + 1]
    logs = np.log(np.where(top > 0, top, np.nan))
    logs -= logs[:, :1].copy()
    return np.maximum(logs[:, :-1].cumsum(axis=1) / np.arange(1, most + 1) - logs[:, 1:], 0)


def choose(gamma: np.ndarray, m: np.ndarray) -> np.ndarray:
    """The κ at which each row's first stable stretch ends, between √m / 2 and m / 4.

    This is Lepski's rule: κ grows for as long as its estimate stays within sampling error of all
    the estimates from fewer points. ``m`` counts the observed values of each row.
    """
    kappa = np.empty(len(gamma), np.int64)
    _choose(np.ascontiguousarray(gamma), m.astype(np.int64), _STABLE, kappa)
    return kappa


def indices(sample: np.ndarray, most: int) -> tuple[np.ndarray, np.ndarray]:
    """The upper tail's γ (row, κ - 1) for κ up to ``most``, and the automatic κ of each row."""
    ordered = np.sort(np.ascontiguousarray(sample, np.float64))
    path, kappa = np.full((len(ordered), most), np.nan), np.ones(len(ordered), np.int64)
    _indices(ordered, (ordered == ordered).sum(axis=1), path, kappa)
    return path, kappa


def common_index(radii: np.ndarray, tail: Tail) -> tuple[float, int]:
    """γ and κ of the distances (n,) of a cloud's points from its middle."""
    return _index(np.sort(radii), 0 if tail == "auto" else int(tail))


def tail_depth(
    values: np.ndarray,
    sample: np.ndarray,
    tail: Tail,
    center: Center | np.ndarray = None,
    radii: np.ndarray | None = None,
    common: float | np.ndarray = np.nan,
) -> np.ndarray:
    """The corrected depth (row, q) of finite ``values`` (row, q) in ``sample`` (row, n).

    Between the (κ+1)-th smallest and largest sample values it is the closed halfspace depth, and
    beyond each a fitted tail. Where gaps leave m too small for κ, the largest possible κ is used.
    A side's γ moves by up to two standard errors towards a ``common`` one, or its row's.

    With a ``center``, which may be one per row, both tails are ``(κ/m) (d/u)^(-1/γ)``, where d and
    u are the distances of the value and of the threshold from it. γ, and κ if "auto", then come
    from each row's distances, or from ``radii`` (1, n) as in (5.13).
    """
    ordered = np.sort(np.ascontiguousarray(sample, np.float64))
    m = (ordered == ordered).sum(axis=1)
    sides, out = np.empty((len(m), 2, 6)), np.empty(values.shape)
    if center is None:
        _own_sides(ordered, m, 0 if tail == "auto" else int(tail), np.zeros(len(m)) + common, sides)
    else:
        middle = np.take_along_axis(ordered, np.stack([(m - 1) // 2, m // 2], axis=1), axis=1)
        centre = middle.mean(axis=1) if isinstance(center, str) else np.zeros(len(m)) + center
        kappa, gamma = _fit(abs(ordered - centre[:, None]) if radii is None else radii, tail)
        kappa, gamma = (np.broadcast_to(a, m.shape).copy() for a in (kappa, gamma))
        _centred_sides(ordered, m, centre, kappa, gamma, sides)
    _evaluate(np.ascontiguousarray(values, np.float64), ordered, m, sides, out)
    return out


def _fit(sizes: np.ndarray, tail: Tail) -> tuple[np.ndarray, np.ndarray]:
    m = (sizes == sizes).sum(axis=1)
    if tail == "auto":
        path = hill(sizes, max(sizes.shape[1] // 4, 1))
        kappa = choose(path, m)
    else:
        path = hill(sizes, tail)
        kappa = np.clip(m // 2 - 1, 1, tail)
    # Ties at the median leave no positive threshold: the last estimate that has one stands in.
    last = np.clip((path == path).sum(axis=1), 1, kappa) - 1
    return kappa, np.fmax(path[np.arange(len(path)), last], LEAST_GAMMA)


@kernel
def _choose(gamma: np.ndarray, m: np.ndarray, stable: float, kappa: np.ndarray) -> None:
    for row in range(gamma.shape[0]):
        most = max(min(m[row] // 4, gamma.shape[1]), 1)
        least = min(max(int(np.sqrt(m[row]) / 2), 2), most)
        low, high = 0.0, np.inf
        kappa[row] = least
        for k in range(least, most + 1):
            g = gamma[row, k - 1]
            if not low <= g <= high:
                break
            kappa[row] = k
            if g > 0:  # An estimate from k points has the standard error γ / √k.
                error = stable / np.sqrt(k)
                low = max(low, g / (1 + error))
                high = min(high, g / (1 - error)) if error < 1 else high


@kernel
def _index(line: np.ndarray, tail: int) -> tuple[float, int]:
    kappa = _size(line, tail)
    return pareto.fit(pareto.excesses(line, kappa)[1])[0], kappa


@inner
def _size(line: np.ndarray, tail: int) -> int:
    """κ, where 0 asks for the automatic one."""
    return min(tail or pareto.choose(line), max(line.size // 2 - 1, 1), (line.size - 1) // 2)


@kernel
def _indices(ordered: np.ndarray, m: np.ndarray, path: np.ndarray, kappa: np.ndarray) -> None:
    for row in range(len(ordered)):
        line, last = ordered[row, : m[row]], 0
        most = min(path.shape[1], m[row] // 2 - 1)
        if most > 0:
            kappa[row] = pareto.choose(line)
        while last < most:
            k = min(last + 1 if last < _EXACT else last + last // 20, most)
            k = kappa[row] if last < kappa[row] < k else k
            gamma = path[row, k - 1] = pareto.fit(pareto.excesses(line, k)[1])[0]
            for j in range(last + 1, k):
                path[row, j - 1] = gamma + (path[row, last - 1] - gamma) * (k - j) / (k - last)
            last = k


@inner
def _typical(line: np.ndarray, centre: float) -> float:
    """The mean distance of the values that are not at the centre."""
    total, count = 0.0, 0
    for x in line:
        total += abs(x - centre)
        count += x != centre
    return total / max(count, 1)


@inner
def _mirrored(line: np.ndarray) -> np.ndarray:
    out = np.empty(line.size)
    for j in range(line.size):
        out[j] = -line[line.size - 1 - j]
    return out


@inner
def _store(
    side: np.ndarray, edge: float, origin: float, mass: int, theta: float, gamma: float
) -> None:
    """A tail: beyond ``edge``, ``mass`` values fall off from ``origin``. The low one is negated."""
    side[0], side[1], side[2], side[3], side[4] = edge, origin, max(mass, 1), theta, gamma
    side[5] = np.inf


@kernel
def _own_sides(
    ordered: np.ndarray, m: np.ndarray, tail: int, commons: np.ndarray, sides: np.ndarray
) -> None:
    for row in range(len(ordered)):
        for side in range(2 if m[row] > 1 else 0):
            line = ordered[row, : m[row]] if side else _mirrored(ordered[row, : m[row]])
            kappa, common = _size(line, tail), commons[row]
            origin, over = pareto.excesses(line, kappa)
            knee = np.inf
            if over.size:
                own, theta = pareto.fit(over)
                margin = 2 * pareto.error(own, over.size)
                gamma = min(max(common, own - margin), own + margin) if common == common else own
                if common != common and abs(own) > 1e-7 and own < LEAST_GAMMA:
                    knee = over[-1]  # A light tail holds as far as the sample goes.
                else:
                    gamma = max(gamma, LEAST_GAMMA)
                theta = theta if gamma == own else pareto.rate(over, gamma)
            else:  # The sample ends in a tie, so only its bulk has a scale.
                gamma, theta = LEAST_GAMMA, 1 / _typical(line, origin)
            _store(
                sides[row, side], line[line.size - 1 - over.size], origin, over.size, theta, gamma
            )
            sides[row, side, 5] = knee


@kernel
def _centred_sides(
    ordered: np.ndarray,
    m: np.ndarray,
    centre: np.ndarray,
    kappa: np.ndarray,
    gamma: np.ndarray,
    sides: np.ndarray,
) -> None:
    for row in range(len(ordered)):
        for side in range(2 if m[row] > 1 else 0):
            line = ordered[row, : m[row]] if side else _mirrored(ordered[row, : m[row]])
            mass = min(kappa[row], (line.size - 1) // 2)
            edge = line[line.size - 1 - mass]
            reach = edge - (centre[row] if side else -centre[row])
            if reach <= 0:  # The threshold does not pass the centre, so the bulk gives the scale.
                mass, reach = pareto.excesses(line, mass)[1].size, _typical(line, edge)
            _store(sides[row, side], edge, edge, mass, 1 / reach, gamma[row])


@kernel
def _evaluate(
    values: np.ndarray, ordered: np.ndarray, m: np.ndarray, sides: np.ndarray, out: np.ndarray
) -> None:
    for row in range(values.shape[0]):
        size, line = m[row], ordered[row]
        if size < 2:
            out[row] = np.nan
            continue
        low, high = -sides[row, 0, 0], sides[row, 1, 0]
        for i in range(values.shape[1]):
            x = values[row, i]
            if x != x:
                out[row, i] = np.nan
            elif low <= x <= high:
                below, span = 0, size
                while span > 1:
                    half = span >> 1
                    below += half * (line[np.uint64(below + half - 1)] < x)
                    span -= half
                upto = below
                if line[below] == x:
                    upto, span = below + 1, size - below
                    if upto < size and line[upto] == x:
                        while span > 1:
                            half = span >> 1
                            upto += half * (line[np.uint64(upto + half - 1)] <= x)
                            span -= half
                out[row, i] = min(upto, size - below) / size
            else:
                side = int(x > high)
                beyond = max((x if side else -x) - sides[row, side, 1], 0.0)
                theta, gamma, knee = sides[row, side, 3], sides[row, side, 4], sides[row, side, 5]
                base = 1 + theta * min(beyond, knee)
                out[row, i] = sides[row, side, 2] / size * base ** (-1 / gamma)
                if beyond > knee:
                    further = LEAST_GAMMA * theta / (gamma * base) * (beyond - knee)
                    out[row, i] *= (1 + further) ** (-1 / LEAST_GAMMA)
