"""Medians and median absolute deviations along the last axis, leaving out NaN.

One vectorised sort gives both: the distances from the median form two sorted runs, so any of
their order statistics takes a bisection.
"""

import numpy as np

from .._compile.jit import inner, kernel

#: The median absolute deviation times this estimates a normal distribution's standard deviation.
NORMAL = 1.482602218505602


def median_mad(values: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The median, the unscaled median absolute deviation, and the number of observed values.

    ``values`` are clean floats with the rows last, and are not changed. With nothing observed,
    both statistics are NaN. The deviation is 0 where more than half of the values are equal.
    """
    ordered = np.sort(values).reshape(-1, values.shape[-1])
    median, mad = np.empty((2, len(ordered)))
    observed = np.empty(len(ordered), np.int64)
    _median_mad(np.ascontiguousarray(ordered), median, mad, observed)
    shape = values.shape[:-1]
    return median.reshape(shape), mad.reshape(shape), observed.reshape(shape)


def median_scale(
    values: np.ndarray, of_median: float = NORMAL, of_mean: float = np.sqrt(np.pi / 2)
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """As ``median_mad``, with a scale that is 0 only if all values are equal.

    Where most are, as on dry days, the mean deviation stands in for the median one. By default
    both are multiplied so as to estimate a normal distribution's standard deviation. This is the
    spread that scores are measured in.
    """
    median, mad, m = median_mad(values)
    scale, tied = of_median * mad, mad == 0
    if tied.any():
        with np.errstate(invalid="ignore"):
            apart = np.nansum(abs(values[tied] - median[tied][:, None]), axis=-1)
        scale[tied] = of_mean * apart / m[tied]
    return median, scale, m


def median_unit(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The median, and a positive unit that brings the usual values near 1 for arithmetic.

    It is the MAD, without the ties at the median if that is 0. Unlike ``median_scale`` it
    estimates nothing, and one huge value cannot make it so large that the others' digits are lost.
    """
    centre, scale, _ = median_mad(values)
    floor = 2.0**-46 * np.abs(centre)  # Values this near differ by rounding alone.
    flat = ~(scale > floor)
    if flat.any():
        away = np.abs(values[flat] - centre[flat][:, None])
        typical, _, real = median_mad(np.where(away > floor[flat][:, None], away, np.nan))
        scale[flat] = np.where(real > 0, typical, np.abs(centre[flat]))
    return centre, np.where(scale > 0, scale, 1.0)


def hinges(values: np.ndarray, low_median: bool = False) -> np.ndarray:
    """Tukey's lower hinge, the median and his upper hinge of floats (..., row), as (3, ..., 1).

    The hinges are the medians of the halves, which share the middle value.
    """
    ordered = np.sort(values).reshape(-1, values.shape[-1])
    found = np.empty((3, len(ordered)))
    _hinges(np.ascontiguousarray(ordered), low_median, found)
    return found.reshape(3, *values.shape[:-1], 1)


@inner
def count_observed(ordered: np.ndarray) -> int:
    """How many values of a sorted column come before its NaNs."""
    low, high = 0, ordered.size
    while low < high:
        middle = (low + high) // 2
        if ordered[middle] == ordered[middle]:
            low = middle + 1
        else:
            high = middle
    return low


@inner
def sorted_median(ordered: np.ndarray, m: int) -> float:
    """The median of the first ``m`` values of a sorted column, for m above 0."""
    low, high = np.float64(ordered[(m - 1) // 2]), np.float64(ordered[m // 2])
    return low if low == high else 0.5 * low + 0.5 * high


@inner
def nearest_distance(ordered: np.ndarray, m: int, centre: float, k: int) -> float:
    """The ``k``-th smallest distance, from 1, between ``centre`` and the first ``m`` values."""
    low, high = 0, m - k
    while low < high:
        start = (low + high) // 2
        if centre - ordered[start] > ordered[start + k] - centre:
            low = start + 1
        else:
            high = start
    return max(abs(centre - ordered[low]), abs(ordered[low + k - 1] - centre))


@inner
def sorted_median_mad(ordered: np.ndarray, m: int) -> tuple[float, float]:
    """The median and unscaled MAD of the first ``m`` values of a sorted column, for m above 0."""
    centre = sorted_median(ordered, m)
    low = nearest_distance(ordered, m, centre, (m + 1) // 2)
    high = low if m % 2 else nearest_distance(ordered, m, centre, m // 2 + 1)
    return centre, 0.5 * low + 0.5 * high


@kernel
def _median_mad(
    ordered: np.ndarray, median: np.ndarray, mad: np.ndarray, observed: np.ndarray
) -> None:
    for c in range(ordered.shape[0]):
        column = ordered[c]
        m = observed[c] = count_observed(column)
        if m == 0:
            median[c] = mad[c] = np.nan
            continue
        median[c], mad[c] = sorted_median_mad(column, m)


@kernel
def _hinges(ordered: np.ndarray, low_median: bool, found: np.ndarray) -> None:
    for c in range(ordered.shape[0]):
        column = ordered[c]
        m = max(count_observed(column), 1)
        half = (m + 1) // 2
        found[0, c], found[2, c] = (
            sorted_median(column, half),
            sorted_median(column[m - half :], half),
        )
        found[1, c] = column[half - 1] if low_median else sorted_median(column, m)
