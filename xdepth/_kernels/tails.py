"""Hill's estimator, and the halfspace depth on a line with Pareto tails.

The formulas are (5.6), (5.12) and (5.20) of Schücker's thesis, applied to values centred at their
median and to both tails. Every array has one sample per row, with NaN for unobserved values.
"""

from numbers import Integral
from typing import Literal

import numpy as np

from .jit import kernel

Tail = int | Literal["auto"]

#: The lightest tail that is fitted. A bounded or saturated sample has an estimate near 0, with
#: which the depth would underflow just outside it; with this one it does so 1e15 times as far out.
LEAST_GAMMA = 0.05
#: The fewest values from which a tail is estimated.
LEAST_SIZE = 8
#: How many of its standard errors an estimate may lie from a later one on a stable stretch.
_STABLE = 1.5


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


def tail_depth(
    values: np.ndarray, sample: np.ndarray, tail: Tail, radii: np.ndarray | None = None
) -> np.ndarray:
    """The corrected depth (row, q) of finite ``values`` (row, q) in ``sample`` (row, n).

    Between the (κ+1)-th smallest and largest sample values it is the closed halfspace depth.
    Beyond, it is ``(κ/m) (d/u)^(-1/γ)``, where d and u are the distances of the value and of that
    threshold from the median. Where gaps leave m too small for κ, the largest possible κ is used.

    γ, and κ if "auto", come from each row's distances to its median. Pass ``radii`` (1 or row, n),
    such as the norms of centred points, to take them from those instead, as (5.13) does.
    """
    ordered = np.sort(np.ascontiguousarray(sample, np.float64))
    m = (ordered == ordered).sum(axis=1)
    middle = np.take_along_axis(ordered, np.stack([(m - 1) // 2, m // 2], axis=1), axis=1)
    centre = middle.mean(axis=1)
    kappa, gamma = _fit(abs(ordered - centre[:, None]) if radii is None else radii, tail)
    kappa, gamma = (np.broadcast_to(a, m.shape).copy() for a in (kappa, gamma))
    out = np.empty(values.shape)
    _evaluate(np.ascontiguousarray(values, np.float64), ordered, m, centre, kappa, gamma, out)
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
def _evaluate(
    values: np.ndarray,
    ordered: np.ndarray,
    m: np.ndarray,
    centre: np.ndarray,
    kappa: np.ndarray,
    gamma: np.ndarray,
    out: np.ndarray,
) -> None:
    for row in range(values.shape[0]):
        size, k, c, line = m[row], kappa[row], centre[row], ordered[row]
        if size < 2:
            out[row] = np.nan
            continue
        k = min(k, (size - 1) // 2)
        low, high = line[k], line[size - 1 - k]
        under, over, total = 0, 0, 0.0
        for j in range(size):
            under += line[j] < c
            over += line[j] > c
            total += abs(line[j] - c)
        typical = total / max(under + over, 1)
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
                reach = high - c if x > high else c - low
                if reach > 0:
                    mass, ratio = k, abs(x - c) / reach
                else:  # The threshold is tied with the median, so the tail starts there.
                    mass, ratio = over if x > high else under, 1 + abs(x - c) / typical
                out[row, i] = max(mass, 1) / size * ratio ** (-1 / gamma[row])
