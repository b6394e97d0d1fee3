"""The simulations of Elías, Jiménez, Paganoni and Sangalli (2022), sections 3.1 and 3.3."""

from collections.abc import Hashable
from typing import Literal

import numpy as np
import xarray as xr

from .._frame.checks import Seed, generator
from .._frame.dims import existing
from ._random import gaussian_process

__all__ = ["observe", "poifd_process"]


def poifd_process(
    n: int = 100, points: int = 201, *, magnitude: int = 0, shape: int = 0, rng: Seed = None
) -> xr.DataArray:
    """Complete Gaussian curves on [0, 1] around one random periodic mean.

    The mean has covariance ``3 exp(-2 sin²(π|s - t|) / 0.5²)`` and each curve's noise
    ``0.5 exp(-5 |s - t|)``.

    Parameters
    ----------
    n, points : int
        The numbers of clean curves and of grid points.
    magnitude, shape : int
        Outliers to append: curves shifted up or down by 2.5 to 4, and rougher curves.
    rng : int or Generator, optional
        The source of random numbers. The default is a fixed seed.

    Returns
    -------
    DataArray
        With dimensions (curve, t). The coordinate ``planted`` is "", "magnitude" or "shape".

    Examples
    --------
    >>> xdepth.datasets.poifd_process(10, magnitude=2).shape
    (12, 201)
    """
    rng = generator(rng)
    t = np.linspace(0, 1, points)
    lag = abs(t[:, None] - t)
    periodic = -2 * np.sin(np.pi * lag) ** 2
    values = gaussian_process(3 * np.exp(periodic / 0.5**2), 1, rng)
    values = values + gaussian_process(0.5 * np.exp(-5 * lag), n + magnitude + shape, rng)
    shifts = rng.choice([-1, 1], magnitude) * rng.uniform(2.5, 4, magnitude)
    values[n : n + magnitude] += shifts[:, None]
    values[n + magnitude :] += gaussian_process(2 * np.exp(periodic / 0.05**2), shape, rng)
    planted = np.repeat(["", "magnitude", "shape"], [n, magnitude, shape])
    coords = {"curve": np.arange(len(values)), "t": t, "planted": ("curve", planted)}
    return xr.DataArray(values, coords, ("curve", "t"), "x")


def observe(
    data: xr.DataArray,
    dim: Hashable = "t",
    *,
    pattern: Literal["sparse", "intervals", "common"] = "intervals",
    share: float = 0.5,
    intervals: int = 4,
    rng: Seed = None,
) -> xr.DataArray:
    """Hide part of each curve, completely at random.

    Parameters
    ----------
    data : DataArray
    dim : str
        The dimension that a curve runs along.
    pattern : {"sparse", "intervals", "common"}
        Keep scattered points, ``intervals`` separate stretches, or one stretch that always
        includes the middle of the grid.
    share : float
        The expected share that stays observed. The paper's recipe for intervals reaches a share
        only up to rounding and to about one half; here stretches and gaps have independent
        exponential lengths, each kind scaled to its share, so any share is met.
    intervals : int
    rng : int or Generator, optional
        The source of random numbers. The default is a fixed seed.

    Examples
    --------
    >>> da = xdepth.datasets.observe(xdepth.datasets.poifd_process(), pattern="sparse", share=0.1)
    >>> int(da.count("t").max())
    20
    """
    existing([dim], "dim", data)
    if not 0 < share <= 1:
        raise ValueError(f"share must be above 0 and at most 1, not {share!r}.")
    rng = generator(rng)
    size = data.sizes[dim]
    n = data.size // size
    t = (np.arange(size) + 0.5) / size
    if pattern == "sparse":
        seen = rng.permuted(np.tile(np.arange(size) < int(share * size + 1e-9), (n, 1)), axis=1)
    elif pattern == "intervals":
        lengths = np.empty((n, 2 * intervals + 1))
        lengths[:, 0::2] = (1 - share) * rng.dirichlet(np.ones(intervals + 1), n)
        lengths[:, 1::2] = share * rng.dirichlet(np.ones(intervals), n)
        seen = np.zeros((n, size), bool)
        for edge in lengths.cumsum(axis=1).T[:-1]:
            seen ^= t >= edge[:, None]
    elif pattern == "common":
        left, right = rng.uniform(max(share - 0.5, 0), min(share, 0.5), (2, n, 1))
        seen = (t >= 0.5 - left) & (t <= 0.5 + right)
        seen[:, size // 2] = True
    else:
        raise ValueError(f"pattern must be 'sparse', 'intervals' or 'common', not {pattern!r}.")
    layout = data.variable.transpose(..., dim)
    return data.where(xr.DataArray(seen.reshape(layout.shape), dims=layout.dims))
