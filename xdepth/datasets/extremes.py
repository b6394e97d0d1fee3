"""The heavy-tailed and varying-amplitude processes of Schücker's sections 4.3, 8.1 and 8.2."""

from collections.abc import Callable

import numpy as np
import xarray as xr

from .._frame.checks import Seed, generator
from ._random import gaussian_process

__all__ = ["brown_resnick", "extremal_t", "varying_amplitude"]


def brown_resnick(
    n: int = 1000, points: int = 100, *, length: float = 3, smooth: float = 0.7, rng: Seed = None
) -> xr.DataArray:
    """Brown-Resnick curves on [0, 10]: max-stable, with unit Fréchet margins.

    They are simulated exactly, through extremal functions (Dombry, Engelke and Oesting, 2016).

    Parameters
    ----------
    n, points : int
        The numbers of curves and of grid points.
    length, smooth : float
        The semivariogram is ``(lag / length) ** smooth``, with ``smooth`` at most 2.
    rng : int or Generator, optional
        The source of random numbers. The default is a fixed seed.

    Returns
    -------
    DataArray
        With dimensions (curve, t).

    Examples
    --------
    >>> xdepth.datasets.brown_resnick(10, 20).shape
    (10, 20)
    """
    variogram = _variogram(points, length, smooth)

    def peaking_at(k: int, noise: np.ndarray) -> np.ndarray:
        return np.exp(noise - noise[:, k, None] - variogram[k])

    covariance = variogram[0] + variogram[0, :, None] - variogram
    return _max_stable(n, covariance, peaking_at, generator(rng))


def extremal_t(
    n: int = 1000,
    points: int = 100,
    *,
    length: float = 3,
    smooth: float = 0.7,
    df: float = 4,
    rng: Seed = None,
) -> xr.DataArray:
    """Extremal-t curves on [0, 10] (Opitz, 2013): max-stable, with unit Fréchet margins.

    They are simulated exactly, through extremal functions (Dombry, Engelke and Oesting, 2016).

    Parameters
    ----------
    n, points : int
        The numbers of curves and of grid points.
    length, smooth : float
        The correlation is ``exp(-(lag / length) ** smooth)``, with ``smooth`` at most 2.
    df : float
        The degrees of freedom. More of them make extremes less dependent.
    rng : int or Generator, optional
        The source of random numbers. The default is a fixed seed.

    Returns
    -------
    DataArray
        With dimensions (curve, t).

    Examples
    --------
    >>> xdepth.datasets.extremal_t(10, 20).shape
    (10, 20)
    """
    if not df > 0:
        raise ValueError(f"df must be positive, not {df!r}.")
    source = generator(rng)
    rho = np.exp(-_variogram(points, length, smooth))

    def peaking_at(k: int, noise: np.ndarray) -> np.ndarray:
        scale = np.sqrt(source.chisquare(df + 1, (len(noise), 1)))
        return np.maximum(rho[k] + (noise - rho[k] * noise[:, k, None]) / scale, 0) ** df

    return _max_stable(n, rho, peaking_at, source)


def varying_amplitude(
    n: int = 800, points: int = 100, *, peak: float = 16, rng: Seed = None
) -> xr.DataArray:
    """Gaussian curves on [0, 10] that spread out widely near their right end.

    They are drawn from a Gaussian process regression through (0, -1), (4, 0), (7, 3) and (10, 0),
    with covariance ``0.4 exp(-(s - t)² / 2)`` plus a noise whose variance depends on t. The thesis
    does not give that variance; here it is ``0.01 + peak exp(-2 (t - 9)²)``.

    Parameters
    ----------
    n, points : int
        The numbers of curves and of grid points.
    peak : float
        The largest variance of the noise. At 0 the noise is the same everywhere.
    rng : int or Generator, optional
        The source of random numbers. The default is a fixed seed.

    Returns
    -------
    DataArray
        With dimensions (curve, t).

    Examples
    --------
    >>> spread = xdepth.datasets.varying_amplitude().std("curve")
    >>> round(float(spread.idxmax()))
    9
    """
    if not peak >= 0:
        raise ValueError(f"peak is a variance, so it cannot be {peak!r}.")
    t = np.concatenate([[0, 4, 7, 10], np.linspace(0, 10, points)])
    joint = 0.4 * np.exp(-((t[:, None] - t) ** 2) / 2)
    joint += np.diag(0.01 + peak * np.exp(-2 * (t - 9) ** 2))
    gain = np.linalg.solve(joint[:4, :4], joint[:4, 4:]).T
    noise = gaussian_process(joint[4:, 4:] - gain @ joint[:4, 4:], n, generator(rng))
    return _curves(gain @ [-1, 0, 3, 0] + noise)


def _variogram(points: int, length: float, smooth: float) -> np.ndarray:
    if not (length > 0 and 0 < smooth <= 2):
        raise ValueError(f"length must be positive and smooth in (0, 2], not {length}, {smooth}.")
    t = np.linspace(0, 10, points)
    return (abs(t[:, None] - t) / length) ** smooth


def _max_stable(
    n: int,
    covariance: np.ndarray,
    peaking_at: Callable[[int, np.ndarray], np.ndarray],
    rng: np.random.Generator,
) -> xr.DataArray:
    """At each point in turn, draw the storms that could set the maximum there, largest first."""
    values, noise = np.zeros((n, len(covariance))), np.empty((0, len(covariance)))
    for k in range(len(covariance)):
        rows, arrival = np.arange(n), rng.standard_exponential(n)
        while (live := 1 / arrival > values[rows, k]).any():
            rows, arrival = rows[live], arrival[live]
            if len(noise) < len(rows):
                noise = gaussian_process(covariance, max(10 * n, len(covariance) * 10), rng)
            storms = peaking_at(k, noise[: len(rows)]) / arrival[:, None]
            noise = noise[len(rows) :]
            new = (storms[:, :k] < values[rows, :k]).all(axis=1)
            values[rows[new]] = np.maximum(values[rows[new]], storms[new])
            arrival += rng.standard_exponential(len(rows))
    return _curves(values)


def _curves(values: np.ndarray) -> xr.DataArray:
    coords = {"curve": np.arange(len(values)), "t": np.linspace(0, 10, values.shape[1])}
    return xr.DataArray(values, coords, ("curve", "t"), "x")
