"""The bivariate distributions of Vencálek's section 2.7."""

from collections.abc import Callable

import numpy as np
import xarray as xr

from .._frame.checks import Seed, generator

__all__ = ["point_cloud"]


def point_cloud(shape: str = "normal", n: int = 2500, *, rng: Seed = None) -> xr.DataArray:
    """Simulated points in the plane, with the dimensions ``point`` and ``axis``.

    Parameters
    ----------
    shape : str, default "normal"
        ===============  ==================================================================
        "normal"         standard normal
        "square"         uniform on [-1/2, 1/2]²
        "cross"          uniform on two bars, 8 long and 2 wide (the thesis gives no sizes)
        "bow_tie"        uniform on the part of the disc of radius 3 where ``|y| <= |x|``
        "exponential"    two independent standard exponentials
        "fan"            x is standard exponential, and y normal with mean and variance x
        "mixture"        the two crossing normals of his Figure 2.18, equally likely
        ===============  ==================================================================
    n : int, default 2500
        The number of points.
    rng : int or Generator, optional
        The source of random numbers. The default is a fixed seed.

    Examples
    --------
    >>> dict(xdepth.datasets.point_cloud("cross", 100).sizes)
    {'point': 100, 'axis': 2}
    """
    if shape not in _SHAPES:
        raise ValueError(f"shape={shape!r} is unknown. Choose from {list(_SHAPES)}.")
    values = _SHAPES[shape](generator(rng), n)
    coords = {"point": np.arange(n), "axis": ["x", "y"]}
    return xr.DataArray(values, coords, ("point", "axis"), shape, {"source": "simulated"})


def _cross(rng: np.random.Generator, n: int) -> np.ndarray:
    cells = [(x, y) for x in range(-4, 4) for y in range(-4, 4) if {x, y} & {-1, 0}]
    return rng.choice(cells, n) + rng.random((n, 2))


def _bow_tie(rng: np.random.Generator, n: int) -> np.ndarray:
    radius = 3 * np.sqrt(rng.random(n)) * rng.choice([-1, 1], n)
    angle = rng.uniform(-np.pi / 4, np.pi / 4, n)
    return np.stack([radius * np.cos(angle), radius * np.sin(angle)], axis=1)


def _fan(rng: np.random.Generator, n: int) -> np.ndarray:
    x = rng.exponential(size=n)
    return np.stack([x, rng.normal(x, np.sqrt(x))], axis=1)


def _mixture(rng: np.random.Generator, n: int) -> np.ndarray:
    a, b = -0.9 * np.sqrt(3), 0.8 * np.sqrt(2)
    first = rng.multivariate_normal([1, 0], [[3, a], [a, 1]], n, method="cholesky")
    second = rng.multivariate_normal([-2, 2], [[2, b], [b, 1]], n, method="cholesky")
    return np.where(rng.random((n, 1)) < 0.5, first, second)


_SHAPES: dict[str, Callable[[np.random.Generator, int], np.ndarray]] = {
    "normal": lambda rng, n: rng.standard_normal((n, 2)),
    "square": lambda rng, n: rng.uniform(-0.5, 0.5, (n, 2)),
    "cross": _cross,
    "bow_tie": _bow_tie,
    "exponential": lambda rng, n: rng.exponential(size=(n, 2)),
    "fan": _fan,
    "mixture": _mixture,
}
