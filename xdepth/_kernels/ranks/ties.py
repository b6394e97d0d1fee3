"""A glance at how tied a sample is. It only chooses the way to rank it."""

from typing import NamedTuple

import numpy as np

from ..._compile.jit import kernel

#: The rows that are looked at, and the bits of the table that remembers their values.
_ROWS, _BITS = 1024, 12
#: Fibonacci hashing.
_GOLDEN = np.uint64(0x9E3779B97F4A7C15)


class Ties(NamedTuple):
    """The share of the values that repeat another, and of the distinct ones that are repeated."""

    tied: float
    rounded: float


def glance(values: np.ndarray) -> Ties:
    """At the start of a few columns of raw or clean values (column, row)."""
    with np.errstate(invalid="ignore"):  # Widening a signalling NaN.
        some = values[len(values) // 6 :: len(values) // 3 + 1, :_ROWS].astype(np.float64, "C")
    table = np.empty(1 << _BITS), np.empty(1 << _BITS, np.bool_)
    seen, repeats, repeated = _count(some, some.view(np.uint64), *table)
    return Ties(repeats / max(seen, 1), repeated / max(seen - repeats, 1))


@kernel
def _count(
    values: np.ndarray, bits: np.ndarray, held: np.ndarray, again: np.ndarray
) -> tuple[int, int, int]:
    seen = repeats = repeated = 0
    for c in range(values.shape[0]):
        for k in range(held.size):
            held[k] = np.nan
        for i in range(values.shape[1]):
            x, at = values[c, i], bits[c, i] * _GOLDEN >> np.uint64(64 - _BITS)
            same = held[at] == x
            seen, repeats, repeated = seen + (x == x), repeats + same, repeated + (same > again[at])
            held[at], again[at] = x, same
    return seen, repeats, repeated
