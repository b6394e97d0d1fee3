"""Prepare rounded data for geometry: points that are collinear as recorded must stay so.

Decimals are not exact in binary. In double precision a tolerance far below any instrument's
resolution absorbs that. Single precision is too coarse for this, so its lattice is restored first.
"""

from typing import NamedTuple

import numpy as np

from ..._compile.jit import inner, kernel
from ..robust import median_unit

#: Positions that differ by less than this share of the sample's spread are the same.
RESOLUTION = 2.0**-40
#: A few roundings in double precision, and in single precision, relative to the value.
DOUBLE, SINGLE = 2.0**-50, 2.0**-22


class Scaled(NamedTuple):
    """Points and sample, with each coordinate centred and divided by its spread."""

    points: np.ndarray
    #: The sample as (problems, K, m), its observed points first.
    columns: np.ndarray
    counts: np.ndarray
    #: For each point, how far rounding may have moved its differences from the sample.
    noise: np.ndarray


def scaled(points: np.ndarray, sample: np.ndarray) -> Scaled:
    """Remove the units, in a way that outliers do not disturb."""
    points, sample = restore(points, sample)
    columns, counts = pack(sample)
    centre, scale = median_unit(columns)
    offset = np.where(_whole(columns), 0, np.abs(centre) / scale)
    points = (points - centre[:, None]) / scale[:, None]
    noise = RESOLUTION + DOUBLE * (np.abs(points) + offset[:, None]).max(axis=2)
    return Scaled(points, (columns - centre[..., None]) / scale[..., None], counts, noise)


def pack(sample: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The sample as (problems, K, m) with its observed points first, and their number."""
    missing = np.isnan(sample[..., 0])
    if missing.any():
        order = np.argsort(missing, axis=1, kind="stable")
        sample = np.take_along_axis(sample, order[..., None], axis=1)
    return np.array(sample.transpose(0, 2, 1), order="C"), sample.shape[1] - missing.sum(axis=1)


@inner
def rounding(column: np.ndarray) -> float:
    """The relative precision to which one coordinate of a sample was stored."""
    double = fraction = False
    for i in range(len(column)):
        x = column[i]
        double |= abs(np.float32(x) - x) > 0
        fraction |= abs(np.rint(x) - x) > 0
    return SINGLE / 4 if fraction and not double else DOUBLE


def restore(points: np.ndarray, sample: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Copies in which single-precision values lie on the sample's lattice, if it has one."""
    ordered = np.array(sample.transpose(0, 2, 1), order="C")
    ordered.sort()
    mended = _restored(sample, ordered)
    return (mended if points is sample else _restored(points, ordered)), mended


def _restored(values: np.ndarray, ordered: np.ndarray) -> np.ndarray:
    values = np.array(values, order="C")
    _snap(values, ordered)
    return values


def _whole(columns: np.ndarray) -> np.ndarray:
    return ~(np.abs(np.rint(columns) - columns) > 0).any(axis=-1)


@inner
def _fits(column: np.ndarray, origin: float, step: float, slack: float) -> bool:
    for x in column:  # noqa: SIM110
        if not abs(x - origin - np.rint((x - origin) / step) * step) <= slack:
            return False
    return True


@inner
def _lattice(column: np.ndarray) -> tuple[float, float, float]:
    """The origin, step and slack of a sorted column's lattice. The step is 0 without one."""
    single = True
    for x in column:
        single &= np.float32(x) == x
    size = max(abs(column[0]), abs(column[-1]))
    slack = SINGLE * size
    step = 1.0
    while size > 0 and step > 8 * slack:
        if (step <= size or step == 1) and _fits(
            column, 0.0, step, slack if single else DOUBLE * size
        ):
            return 0.0, step, slack
        step /= 10
    gap = np.inf
    for i in range(1, column.size if single else 0):
        if column[i] - column[i - 1] > 2 * slack:
            gap = min(gap, column[i] - column[i - 1])
    # Packed or converted values have any step. It is refined on the way up the column.
    for parts in range(1, 5):
        step = gap / parts
        if 32 * slack < step < np.inf:
            for x in column:
                steps = np.rint((x - column[0]) / step)
                step = (x - column[0]) / steps if steps > 0 else step
            if _fits(column, column[0], step, slack):
                return column[0], step, slack
    return 0.0, 0.0, 0.0


@kernel
def _snap(values: np.ndarray, ordered: np.ndarray) -> None:
    for p in range(values.shape[0]):
        m = ordered.shape[2]
        while m and np.isnan(ordered[p, 0, m - 1]):
            m -= 1
        for k in range(values.shape[2] if m else 0):
            origin, step, slack = _lattice(ordered[p, k, :m])
            for i in range(values.shape[1] if step else 0):
                x = values[p, i, k]
                nearest = origin + np.rint((x - origin) / step) * step
                if np.float32(x) == x and abs(x - nearest) <= slack and (origin or x != np.rint(x)):
                    values[p, i, k] = nearest
