"""What the point-cloud depths share: checks of their options, and the help on their first two."""

from collections.abc import Callable
from numbers import Integral, Real
from typing import Any, TypeVar

import numpy as np

F = TypeVar("F", bound=Callable[..., Any])

Seed = int | np.random.Generator | None

#: Random directions, and random simplices, where some are needed and no count is given.
DIRECTIONS, SIMPLICES = 1000, 20_000

_POINTS = """data : DataArray
        The points. One with a missing coordinate has depth NaN and is left out of the sample.
    dim : str or sequence of str
        The dimension that holds a point's coordinates.
    sample : str or sequence of str, optional
        The dimensions whose points are compared with each other; by default all the others.
        Dimensions left over index independent problems."""


def about_points(func: F) -> F:
    """Replace the line ``{points}`` of a docstring by the help on data, dim and sample."""
    if func.__doc__:
        # Python 3.13 removes a docstring's indentation, and earlier versions keep it.
        indented = "\n    {points}" in func.__doc__
        text = _POINTS if indented else _POINTS.replace("\n    ", "\n")
        func.__doc__ = func.__doc__.replace("{points}", text)
    return func


def count(value: Any, keyword: str) -> int:
    """A positive whole number."""
    if isinstance(value, bool) or not isinstance(value, Integral) or value < 1:
        raise ValueError(f"{keyword} is a count: a positive integer, not {value!r}.")
    return int(value)


def positive(value: Any, keyword: str) -> float:
    """A number above 0."""
    if isinstance(value, bool) or not isinstance(value, Real) or not float(value) > 0:
        raise ValueError(f"{keyword} must be a number above 0, not {value!r}.")
    return float(value)


def seed(rng: Seed) -> int:
    """One number, from which every tile draws the same values."""
    return int(np.random.default_rng(0 if rng is None else rng).integers(1 << 62))
