"""Slopes of stations with different records, made comparable with each other."""

from collections.abc import Hashable
from functools import partial

import numpy as np

from .._engine import Field, Output, sweep
from .._frame import Frame
from .._frame.weighting import ratio
from .._kernels.bayes import exponential, log_ratio


def usable(count: np.ndarray, spread: np.ndarray, full: np.ndarray, share: float) -> np.ndarray:
    """Whether a record gives a slope. The spread of unbroken times grows as their number cubed."""
    return (count >= 3) & (spread >= max(share**3 - 1e-9, 1e-12) * full)


def comparable_slopes(
    frame: Frame, dim: Hashable, times: Field, weights: np.ndarray, share: float
) -> Field:
    """For a frame whose curves are stations over (dim, value): a slope density for each.

    The model is ``clr = a[station] + b[station]·t + g[t] + noise``. One streaming pass gives each
    station's own slope and the normal equations of g; a second, on those alone, corrects them.
    """
    steps, points = frame.source.sizes[dim], len(weights)
    outputs = [
        Output("curve", (points,)),
        Output("curve", (steps,)),
        Output("problem", (steps, steps)),
        Output("problem", (steps, points)),
    ]
    first, fields = partial(_own, weights, share), [frame.data, times]
    parts = sweep(first, fields, outputs, frame.axes, whole="curve", name="density_trend")
    second, fields = partial(_corrected, weights), [*parts, times]
    return sweep(second, fields, outputs[:1], frame.axes, whole="problem", name="network")[0]


def _spread(times: np.ndarray, seen: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The times that are seen, centred and otherwise zero, and their sum of squares."""
    times = np.where(seen, times, 0)
    centred = (times - (times.sum(-1) / np.maximum(seen.sum(-1), 1))[..., None]) * seen
    return centred, (centred**2).sum(-1)


def _own(
    weights: np.ndarray, share: float, tile: np.ndarray, times: np.ndarray
) -> tuple[np.ndarray, ...]:
    if np.isinf(times).any():
        raise ValueError("The covariate has infinite values. Mask them.")
    logs = log_ratio(tile.reshape(*tile.shape[:2], -1, len(weights)), weights)
    times = times[:, None]
    seen = ~np.isnan(logs[..., 0] + times)
    centred, spread = _spread(times, seen)
    kept = usable(seen.sum(-1), spread, _spread(times, ~np.isnan(times))[1], share)
    seen &= kept[..., None]
    logs[~seen] = 0
    for_mean = seen / np.maximum(seen.sum(-1, keepdims=True), 1)
    for_slope = centred * seen / np.where(kept, spread, 1)[..., None]
    means, slopes = np.moveaxis(np.stack([for_mean, for_slope], 2) @ logs, 2, 0)
    normal = np.eye(seen.shape[-1]) * seen.sum(1)[:, None] - seen.mT @ for_mean
    normal -= centred.mT @ for_slope
    return slopes, for_slope, normal, logs.sum(1) - seen.mT @ means - centred.mT @ slopes


def _corrected(
    weights: np.ndarray,
    slopes: np.ndarray,
    for_slope: np.ndarray,
    normal: np.ndarray,
    residuals: np.ndarray,
    times: np.ndarray,
) -> np.ndarray:
    # The least g has no mean and no trend, so complete records keep their own slopes.
    slopes -= for_slope @ (np.linalg.pinv(normal, 1e-10, hermitian=True) @ residuals)
    spread = ratio(1, (for_slope**2).sum(-1, keepdims=True))
    total = np.nansum(spread * slopes, 1, keepdims=True)
    common = ratio(total, np.nansum(spread, 1, keepdims=True))
    full = _spread(times, ~np.isnan(times))[1][:, None, None]
    return exponential(common + (slopes - common) * np.sqrt(spread / full), weights)
