"""Samples with known classes."""

from collections.abc import Sequence
from string import ascii_lowercase
from typing import Literal

import numpy as np
import xarray as xr

from .._frame.checks import Seed, generator
from ._random import gaussian_process

__all__ = ["curve_classes", "fragment_classes", "vencalek_classes"]


def curve_classes(
    sizes: Sequence[int] = (50, 50), points: int = 50, *, shift: float = 2.0, rng: Seed = None
) -> xr.DataArray:
    """Complete Gaussian curves on [0, 1], in classes with different means.

    Class k, from 0, has the mean ``shift · sin(πkt)`` and the covariance ``exp(-5 |s - t|)``.

    Parameters
    ----------
    sizes : sequence of int
        The number of curves in each class, for up to 26 classes.
    points : int
    shift : float
    rng : int or Generator, optional
        The source of random numbers. The default is a fixed seed.

    Returns
    -------
    DataArray
        With dimensions (curve, t). The coordinate ``label`` is "a", "b" and so on.

    Examples
    --------
    >>> xdepth.datasets.curve_classes((5, 5, 10)).shape
    (20, 50)
    """
    t = np.linspace(0, 1, points)
    codes = np.repeat(np.arange(len(sizes)), sizes)
    noise = gaussian_process(np.exp(-5 * abs(t[:, None] - t)), len(codes), generator(rng))
    values = shift * np.sin(np.pi * codes[:, None] * t) + noise
    return xr.DataArray(values, _coords("curve", codes) | {"t": t}, ("curve", "t"), "x")


def fragment_classes(
    sizes: tuple[int, int] = (33, 32), points: int = 200, *, rng: Seed = None
) -> xr.DataArray:
    """Two classes of two-component curves on [0, 1], each observed on one stretch.

    Every stretch covers [0.7, 0.9]; it starts uniformly before that and ends uniformly after.
    Class "b" is raised by a bump around t = 0.6, of height 2.5 in the component "strong" and 1.25
    in "weak". So the classes differ most just outside the common domain. The noise has the
    covariance ``exp(-10 |s - t|)``.

    Parameters
    ----------
    sizes : (int, int)
    points : int
    rng : int or Generator, optional
        The source of random numbers. The default is a fixed seed.

    Returns
    -------
    DataArray
        With dimensions (curve, t, component) and the coordinate ``label``.

    Examples
    --------
    >>> xdepth.datasets.fragment_classes().shape
    (65, 200, 2)
    """
    rng = generator(rng)
    t = np.linspace(0, 1, points)
    codes = np.repeat([0, 1], sizes)
    noise = gaussian_process(np.exp(-10 * abs(t[:, None] - t)), 2 * len(codes), rng)
    bump = np.exp(-0.5 * ((t - 0.6) / 0.1) ** 2)[:, None] * [2.5, 1.25]
    values = noise.reshape(-1, 2, points).swapaxes(1, 2) + codes[:, None, None] * bump
    start, stop = rng.uniform([[0.0], [0.9]], [[0.7], [1.0]], (2, len(codes)))[..., None]
    values[(t < start) | (t > stop)] = np.nan
    coords = _coords("curve", codes) | {"t": t, "component": ["strong", "weak"]}
    return xr.DataArray(values, coords, ("curve", "t", "component"), "x")


def vencalek_classes(
    model: Literal["location", "dispersion", "skewed", "sectors"] = "location",
    sizes: tuple[int, int] = (1000, 1000),
    *,
    rng: Seed = None,
) -> xr.DataArray:
    """Two classes of points in the plane, from the simulations of Vencálek's section 3.7.

    Parameters
    ----------
    model : {"location", "dispersion", "skewed", "sectors"}
        N(0, I) against N((2, 0), I); N(0, 4I) against N((1, 0), I); N(0, I) against the skew
        normal with location (-2, -2) and shape (5, 5); or alternate eighths of the unit disc.
    sizes : (int, int)
    rng : int or Generator, optional
        The source of random numbers. The default is a fixed seed.

    Returns
    -------
    DataArray
        With dimensions (point, axis). The coordinate ``label`` is "a" or "b".

    Examples
    --------
    >>> xdepth.datasets.vencalek_classes("sectors", (30, 10)).shape
    (40, 2)
    """
    rng = generator(rng)
    codes = np.repeat([0, 1], sizes)
    values, second = rng.standard_normal((len(codes), 2)), codes == 1
    if model == "location":
        values[second] += 2, 0
    elif model == "dispersion":
        values = np.where(second[:, None], values + np.array([1, 0]), 2 * values)
    elif model == "skewed":
        kept = rng.standard_normal(len(codes)) < 5 * values.sum(axis=1)
        values[second] = np.where(kept[:, None], values, -values)[second] - 2
    elif model == "sectors":
        eighths = 2 * rng.integers(4, size=len(codes)) + second + rng.random(len(codes))
        angle, radius = eighths * np.pi / 4, np.sqrt(rng.random(len(codes)))
        values = radius[:, None] * np.stack([np.cos(angle), np.sin(angle)], axis=1)
    else:
        raise ValueError(
            f"model must be 'location', 'dispersion', 'skewed' or 'sectors', not {model!r}."
        )
    return xr.DataArray(
        values, _coords("point", codes) | {"axis": ["x", "y"]}, ("point", "axis"), "x"
    )


def _coords(dim: str, codes: np.ndarray) -> dict[str, object]:
    return {dim: np.arange(len(codes)), "label": (dim, np.array(list(ascii_lowercase))[codes])}
