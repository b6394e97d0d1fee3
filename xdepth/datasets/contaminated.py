"""Samples of curves with planted outliers."""

from collections.abc import Callable

import numpy as np
import xarray as xr

from .._frame.checks import Seed, generator
from ._random import gaussian_process

__all__ = ["outlier_model"]

#: In the order of their numbers. The first nine are those of Ojo, Lillo and Fernández Anta.
MODELS = (
    *("shift", "spike", "step", "mirror", "roughness", "bump", "wave", "phase", "amplitude"),
    *("drift", "stuck", "smoothed", "glitch", "jitter", "season"),
)
NOISES = ("gaussian", "lognormal", "gamma", "student", "bursts", "rain", "smooth", "weather")


def outlier_model(
    model: int | str = 1,
    n: int = 200,
    points: int = 100,
    *,
    rate: float = 0.1,
    noise: str = "gaussian",
    rng: Seed = None,
) -> xr.DataArray:
    """Curves on [0, 1], some of them outliers of one kind.

    Models 1 to 9 are those of the R package fdaoutlier (Ojo, Lillo and Fernández Anta, 2023).
    The others imitate faulty instruments. Below, e is the noise, S a random sign and u a random
    place. A clean curve is ``4t + e`` except in models 4, 8 and 9.

    ==  =========  ================================================================
    1   shift      adds 8S
    2   spike      adds 8S on a twentieth of the domain
    3   step       adds 6S from u on
    4   mirror     ``30 t^1.5 (1-t)`` for ``30 t (1-t)^1.5``, both with less noise
    5   roughness  has larger, rougher noise
    6   bump       adds a Gaussian bump at u
    7   wave       adds ``2 sin(4π(t + u))``
    8   phase      ``2 sin(15πt + 2)`` for ``2 sin(15πt)``
    9   amplitude  is a larger or smaller sinusoid than the clean ones
    10  drift      adds ``10S (t - 1/2)``
    11  stuck      repeats one value on a fifth of the domain
    12  smoothed   has its noise averaged over a tenth of the domain
    13  glitch     adds 3S at one point
    14  jitter     adds white noise of standard deviation 0.25
    15  season     adds 4S on a quarter of the domain, with gradual edges
    ==  =========  ================================================================

    Parameters
    ----------
    model : int or str
        Its number or name.
    n, points : int
        The numbers of curves and of grid points.
    rate : float
        ``round(n * rate)`` curves are outliers.
    noise : str
        "gaussian" has covariance ``exp(-|s - t|)``. With g for that process, "lognormal" is
        ``exp(0.7 g)``; "gamma" is the mean of four squares of g; "student" is g times a factor
        per curve that makes it Student's t with 3 degrees of freedom; "bursts" has such
        heavy-tailed increments; "rain" is 0 at most points and skewed elsewhere; "smooth" has
        covariance ``exp(-(s - t)² / 0.1)``; and "weather" forgets within a few points.
    rng : int or Generator, optional
        The source of random numbers. The default is a fixed seed.

    Returns
    -------
    DataArray
        With dimensions (curve, t). The coordinate ``planted`` is the model's name or "", and
        ``affected`` (curve, t) marks where the anomaly of an outlier lies.

    Examples
    --------
    >>> da = xdepth.datasets.outlier_model("spike")
    >>> da.shape, int((da.planted == "spike").sum())
    ((200, 100), 20)
    """
    name = dict(enumerate(MODELS, 1)).get(model, model)  # type: ignore[arg-type]
    if name not in MODELS:
        raise ValueError(f"model must be from 1 to {len(MODELS)} or in {MODELS}, not {model!r}.")
    if noise not in NOISES:
        raise ValueError(f"noise must be one of {NOISES}, not {noise!r}.")
    if not 0 <= rate <= 1:
        raise ValueError(f"rate is a share from 0 to 1, not {rate!r}.")
    rng = generator(rng)
    t = np.linspace(0, 1, points)
    odd = rng.permutation(n) < round(n * rate)
    e = np.sqrt(0.3) * _noise(noise, t * 10 / 3, n, rng) if name == "mirror" else None
    clean, spoilt, where = _curves(name, t, _noise(noise, t, n, rng) if e is None else e, rng)
    coords = {
        "curve": np.arange(n),
        "t": t,
        "planted": ("curve", np.where(odd, name, "")),
        "affected": (("curve", "t"), odd[:, None] & where),
    }
    return xr.DataArray(np.where(odd[:, None], spoilt, clean), coords, ("curve", "t"), "x")


def _noise(kind: str, t: np.ndarray, n: int, rng: np.random.Generator) -> np.ndarray:
    def markov(rate: float, draw: Callable[..., np.ndarray] = rng.standard_normal) -> np.ndarray:
        values = draw((len(t), n))
        for j, memory in enumerate(np.exp(-rate * np.diff(t)), 1):
            values[j] = memory * values[j - 1] + np.sqrt(1 - memory**2) * values[j]
        return values.T

    recipes: dict[str, Callable[[], np.ndarray]] = {
        "gaussian": lambda: markov(1),
        "lognormal": lambda: np.exp(0.7 * markov(1)),
        "gamma": lambda: np.mean([markov(1) ** 2 for _ in range(4)], axis=0),
        "student": lambda: markov(1) / np.sqrt(rng.chisquare(3, (n, 1))),
        "bursts": lambda: markov(1, lambda shape: rng.standard_t(3, shape) / np.sqrt(3)),
        "rain": lambda: (markov(len(t)) - 0.5).clip(0) ** 2,
        "smooth": lambda: gaussian_process(np.exp(-((t[:, None] - t) ** 2) / 0.1), n, rng),
        "weather": lambda: markov(len(t) / 3),
    }
    return recipes[kind]()


def _curves(
    name: str, t: np.ndarray, e: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Every curve clean, every curve spoilt, and where the two differ materially."""
    from scipy.ndimage import uniform_filter1d

    n = len(e)
    sign, u = rng.choice([-1, 1], (n, 1)), rng.random((n, 1))
    wide, narrow = 0.1 + 0.8 * u, 0.25 + 0.5 * u
    clean, where = 4 * t + e, np.ones(e.shape, bool)
    match name:
        case "shift":
            spoilt = clean + 8 * sign
        case "spike":
            where = (wide <= t) & (t <= wide + 0.05)
            spoilt = clean + 8 * sign * where
        case "step":
            where = t >= wide
            spoilt = clean + 6 * sign * where
        case "mirror":
            clean, spoilt = 30 * t * (1 - t) ** 1.5 + e, 30 * t**1.5 * (1 - t) + e
        case "roughness":
            spoilt = 4 * t + gaussian_process(5 * np.exp(-2 * abs(t[:, None] - t) ** 0.5), n, rng)
        case "bump":
            where = abs(t - narrow) <= 0.2
            bump = np.exp(-50 * (t - narrow) ** 2) / np.sqrt(0.02 * np.pi)
            spoilt = clean + sign * (1.8 - bump)
        case "wave":
            spoilt = clean + 2 * np.sin(4 * np.pi * (t + narrow))
        case "phase":
            clean, spoilt = (2 * np.sin(15 * np.pi * t + shift) + e for shift in (0, 2))
        case "amplitude":
            waves = np.stack([np.sin(2 * np.pi * t), np.cos(2 * np.pi * t)])
            other = np.where(sign > 0, rng.uniform(9, 10.5, (n, 2)), rng.uniform(1.5, 2.5, (n, 2)))
            clean, spoilt = rng.uniform(3, 8, (n, 2)) @ waves + e, other @ waves + e
        case "drift":
            spoilt = clean + 10 * sign * (t - 0.5)
        case "stuck":
            where = (0.8 * u <= t) & (t <= 0.8 * u + 0.2)
            spoilt = np.where(where, clean[np.arange(n), where.argmax(axis=1), None], clean)
        case "smoothed":
            spoilt = 4 * t + uniform_filter1d(e, max(len(t) // 10, 2), mode="nearest")
        case "glitch":
            where = np.arange(len(t)) == (u * len(t)).astype(int)
            spoilt = clean + 3 * sign * where
        case "jitter":
            spoilt = clean + 0.25 * rng.standard_normal(e.shape)
        case _:
            where = abs(t - narrow) <= 0.125
            spoilt = clean + 4 * sign * ((0.15 - abs(t - narrow)) / 0.05).clip(0, 1)
    return clean, spoilt, where
