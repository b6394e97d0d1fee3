"""Checks of the options that many functions share."""

from collections.abc import Collection, Hashable
from numbers import Integral, Real
from typing import Any

import numpy as np
import xarray as xr

Seed = int | np.random.Generator | None


def count(value: Any, keyword: str, least: int = 1) -> int:
    """A whole number, by default a positive one."""
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        wanted = "a positive integer" if least == 1 else f"a whole number of at least {least}"
        raise ValueError(f"{keyword} is a count: {wanted}, not {value!r}.")
    return int(value)


def positive(value: Any, keyword: str) -> float:
    """A number above 0."""
    if isinstance(value, bool) or not isinstance(value, Real) or not float(value) > 0:
        raise ValueError(f"{keyword} must be a number above 0, not {value!r}.")
    return float(value)


def generator(rng: Seed) -> np.random.Generator:
    """``rng=`` as a Generator. None is a fixed seed."""
    return np.random.default_rng(0 if rng is None else rng)


def seed(rng: Seed) -> int:
    """One number, from which every tile draws the same values."""
    return int(generator(rng).integers(1 << 62))


def share(value: Any, keyword: str) -> float:
    """A share of the sample, above 0 and at most 1."""
    if not isinstance(value, Real) or not 0 < float(value) <= 1:
        raise ValueError(f"{keyword} is a share of the curves, above 0 and up to 1, not {value!r}.")
    return float(value)


def vacant(data: xr.DataArray, *names: Hashable, replacing: Collection[Hashable] = ()) -> None:
    """Refuse to give a result names that the data's dimensions or coordinates have.

    Those that lie along the dimensions in ``replacing`` leave with them.
    """
    along = {name: (name,) for name in data.dims}
    along |= {name: label.dims for name, label in data.coords.variables.items()}
    taken = {name for name in names if name in along and set(along[name]).isdisjoint(replacing)}
    if clash := [name for name in dict.fromkeys(names) if name in taken]:
        raise ValueError(
            f"The result needs the name{'s' * (len(clash) > 1)} {', '.join(map(repr, clash))}, "
            f"which the data uses. Rename first, as in rename({{{clash[0]!r}: 'old_{clash[0]}'}})."
        )
