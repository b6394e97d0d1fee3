"""Stepwise regression on a matrix of cross products, and with it the steps in one series."""

import math

import numpy as np

from ..._compile.jit import inner, kernel

#: A series has at most this many steps.
MOST = 12
#: Autocorrelation is drawn towards 0 as by this many independent values.
_DOUBT = 30


@inner
def pivot(matrix: np.ndarray, size: int, column: int) -> None:
    """Take a predictor into a regression, or out again (Goodnight 1979, made symmetric)."""
    inverse, own = 1 / matrix[column, column], matrix[column]
    for j in range(size):
        if j != column:
            row, ratio = matrix[j], own[j] * inverse
            for k in range(size):
                row[k] -= ratio * own[k]
    for j in range(size):
        matrix[j, column] = own[j] = own[j] * abs(inverse)
    own[column] = -inverse


@inner
def _free(matrix: np.ndarray, first: int, on: np.ndarray, least: int, j: int) -> bool:
    """Whether a step before value j leaves every regime its least length."""
    if j < least or j > len(on) - least or matrix[first + j, first + j] < 1e-9:
        return False
    taken = False
    for k in range(j - least + 1, j + least):
        taken |= on[k]
    return not taken


@inner
def _add_best(matrix: np.ndarray, first: int, on: np.ndarray, least: int) -> int:
    """Take in the step that explains most. Returns its place, or 0."""
    best, most = 0, 0.0
    for j in range(len(on)):
        if _free(matrix, first, on, least, j):
            gain = matrix[0, first + j] ** 2 / matrix[first + j, first + j]
            if gain > most:
                best, most = j, gain
    if best:
        on[best] = True
        pivot(matrix, len(matrix), first + best)
    return best


@inner
def _flip(matrix: np.ndarray, first: int, on: np.ndarray, j: int) -> None:
    on[j] = not on[j]
    pivot(matrix, len(matrix), first + j)


@inner
def _settle(matrix: np.ndarray, first: int, on: np.ndarray, least: int) -> None:
    """Move each step to where it fits best, given the others."""
    for j in range(len(on)):
        if on[j]:
            _flip(matrix, first, on, j)
            _add_best(matrix, first, on, least)


@inner
def _chance(matrix: np.ndarray, first: int, on: np.ndarray, least: int, height: float) -> float:
    """That the best free step reaches this normal score (James, James and Siegmund 1987)."""
    crossings, before = 0.0, 0
    for j in range(len(on)):
        if _free(matrix, first, on, least, j):
            k = first + j
            if before:
                alike = matrix[before, k] / math.sqrt(matrix[before, before] * matrix[k, k])
                apart = max(2 - 2 * alike, 0.0)
                crossings += apart * math.exp(-0.583 * height * math.sqrt(apart))
            before = k
    density = math.exp(-0.5 * height * height) / math.sqrt(2 * math.pi)
    return min(math.erfc(height / math.sqrt(2)) + max(height, 1.0) * density * crossings, 1.0)


@inner
def _autocorrelation(
    matrix: np.ndarray, columns: np.ndarray, weights: np.ndarray, on: np.ndarray
) -> float:
    """Of the residuals, at lag 1."""
    first = len(columns)
    height, before, lagged = matrix[0, first], 0.0, 0.0
    for j in range(len(on)):
        height += matrix[0, first + j] if on[j] else 0.0
        left = columns[0, j] - height
        for a in range(1, first):
            left -= matrix[0, a] * columns[a, j]
        left *= math.sqrt(weights[j])
        lagged, before = lagged + left * before, left
    return lagged / matrix[0, 0]


@inner
def _deviance(
    matrix: np.ndarray, columns: np.ndarray, weights: np.ndarray, on: np.ndarray, persistent: bool
) -> float:
    """Per degree of freedom. In a persistent series, each residual is predicted by the last."""
    lag = max(_autocorrelation(matrix, columns, weights, on), 0.0) if persistent else 0.0
    return math.log(matrix[0, 0] * (1 - lag * lag))


@kernel
def find_steps(
    columns: np.ndarray,
    weights: np.ndarray,
    least: int,
    level: float,
    persistent: bool,
    chances: np.ndarray,
) -> float:
    """The steps in ``columns[0]`` that are significant, beside the other columns and a constant.

    ``chances`` gets the p-value of a step before each value, or 1. The columns are of about unit
    size. Autocorrelated residuals raise the p-values; if the series may be ``persistent``, so does
    the autocorrelation that could stand in for a step. Returns a cost to compare columns by.
    """
    first, count = columns.shape
    size = first + count
    matrix = np.zeros((size, size))
    for j in range(count - 1, -1, -1):  # Column first + j is 1 from value j on.
        k, later = first + j, min(first + j + 1, size - 1)
        for a in range(first):
            matrix[a, k] = matrix[k, a] = matrix[a, later] + weights[j] * columns[a, j]
            for b in range(first):
                matrix[a, b] += weights[j] * columns[a, j] * columns[b, j]
        total = matrix[later, later] + weights[j]
        for a in range(first, k + 1):
            matrix[a, k] = matrix[k, a] = total
    matrix[0, 0] *= 1 + 1e-10
    for k in range(1, first + 1):
        matrix[k, k] += 1e-9
        pivot(matrix, size, k)

    # Steps can hide each other, so the search goes on a little beyond the best model.
    price = 3 - 2 * math.log(level) + 1.5 * persistent
    on, best = np.zeros(count, np.bool_), np.zeros(count, np.bool_)
    taken, kept = 0, 0
    lowest = (count - first) * _deviance(matrix, columns, weights, on, persistent)
    while taken < min(kept + 3, MOST, (count - first) // 3) and _add_best(matrix, first, on, least):
        taken += 1
        if taken > 1:
            _settle(matrix, first, on, least)
        deviance = _deviance(matrix, columns, weights, on, persistent)
        cost = (count - first) * deviance + price * taken
        if cost < lowest:
            lowest, kept = cost, taken
            for j in range(count):
                best[j] = on[j]
    for j in range(count):
        if on[j] and not best[j]:
            _flip(matrix, first, on, j)
    for j in range(count):
        if best[j] and not on[j]:
            _flip(matrix, first, on, j)

    while True:
        freedom, squares, worst = count - first - kept, matrix[0, 0], 0
        deviance = _deviance(matrix, columns, weights, on, persistent)
        lag = _autocorrelation(matrix, columns, weights, on)
        memory = min(max((lag + (first + 2 * kept) / count) * count / (count + _DOUBT), 0.0), 0.9)
        for j in range(count):
            chances[j] = 1.0
            if on[j]:
                _flip(matrix, first, on, j)
                gain = (matrix[0, 0] / squares - 1) * (1 - memory) / (1 + memory)
                without = _deviance(matrix, columns, weights, on, persistent)
                gain = min(gain, math.expm1(without - deviance))
                score = math.sqrt((freedom - 0.5) * math.log1p(max(gain, 0.0)))  # Wallace 1959.
                chances[j] = _chance(matrix, first, on, least, score)
                _flip(matrix, first, on, j)
                if worst == 0 or chances[j] > chances[worst]:
                    worst = j
        if worst == 0 or chances[worst] <= level:
            return count * deviance + price * kept
        _flip(matrix, first, on, worst)
        _settle(matrix, first, on, least)
        kept -= 1
