"""Slopes of stations with different records, made comparable with each other."""

from collections.abc import Hashable
from functools import partial

import numpy as np

from .._engine import Field, Output, sweep
from .._frame import Frame
from .._frame.weighting import ratio
from ._kernels.log_densities import exponential, log_ratio


def usable(count: np.ndarray, spread: np.ndarray, full: np.ndarray, share: float) -> np.ndarray:
    """Whether a record gives a slope. The spread of unbroken times grows as their number cubed."""
    return (count >= 3) & (spread >= max(share**3 - 1e-9, 1e-12) * full)


def comparable_slopes(
    frame: Frame, dim: Hashable, times: Field, weights: np.ndarray, share: float
) -> Field:
    """For a frame whose curves are stations over (dim, value): a slope density for each.

    The model is ``clr = a[station] + b[station]·t + g[t] + noise``. One streaming pass gives each
    station's own slope and sums up what the lines leave; a second, on those alone, corrects them.
    """
    steps, points = frame.source.sizes[dim], len(weights)
    outputs = [
        Output("curve", (points,)),
        Output("curve", (2, steps)),
        Output("curve"),
        Output("problem", (steps, points)),
    ]
    first, fields = partial(_own, weights, share), [frame.data, times]
    parts = sweep(first, fields, outputs, frame.axes, whole="curve", name="density_trend")
    second, fields = partial(_corrected, weights), parts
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
    design = np.stack([for_mean, for_slope], 2)
    means, slopes = np.moveaxis(design @ logs, 2, 0)
    squares = np.einsum("pstv,pstv->psv", logs, logs)
    squares -= seen.sum(-1)[..., None] * means**2 + spread[..., None] * slopes**2
    return slopes, design, squares @ weights, logs.sum(1) - seen.mT @ means - centred.mT @ slopes


def _departures(design: np.ndarray, residuals: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The least g that fits, and its degrees of freedom.

    The normal matrix is diagonal but for two directions per station, so a long ``dim`` is cheap.
    """
    root = np.sqrt(np.maximum((design[:, :, 0] > 0).sum(1), 1))[..., None]
    lines = design.reshape(len(design), -1, design.shape[-1]).mT
    lines = lines / np.maximum(np.linalg.norm(lines, axis=1, keepdims=True), 1e-300) / root
    if lines.shape[1] <= lines.shape[2]:
        shares, axes = np.linalg.eigh(lines @ lines.mT)
    else:
        axes, sizes, _ = np.linalg.svd(lines, full_matrices=False)
        shares = sizes**2
    free = shares < 1 - 1e-10
    gain = np.where(free, shares / np.where(free, 1 - shares, 1), 0)[..., None]
    scaled = residuals / root
    shared = (scaled + axes @ (gain * (axes.mT @ scaled))) / root
    # The least g has no mean and no trend, so complete records keep their own slopes.
    idle = axes * ~free[:, None] / root
    shared -= idle @ (np.linalg.pinv(idle, 1e-10) @ shared)
    return shared, design[:, :, 0].any(1).sum(1) - (~free).sum(1)


def _corrected(
    weights: np.ndarray,
    slopes: np.ndarray,
    design: np.ndarray,
    squares: np.ndarray,
    residuals: np.ndarray,
) -> np.ndarray:
    shared, fitted = _departures(design, residuals)
    slopes -= design[:, :, 1] @ shared
    freedom = np.maximum((design[:, :, 0] > 0).sum(-1) - 2, 0).sum(1) - fitted
    left = np.maximum(squares.sum(1) - (shared * residuals).sum(1) @ weights, 0)
    spread = ratio(1, (design[:, :, 1] ** 2).sum(-1))
    common = ratio(np.nansum(spread[..., None] * slopes, 1), np.nansum(spread, 1)[:, None])[:, None]
    # A slope differs from the network's by noise and by a true part, and only the noise is scaled.
    noise = (left / np.maximum(freedom, 1))[:, None] / spread
    beyond = np.ma.masked_invalid((slopes - common) ** 2 @ weights - noise)
    variance = noise + np.ma.median(beyond, axis=1).filled(0).clip(0)[:, None]
    share = np.where(variance == 0, 1, ratio(np.fmin.reduce(variance, 1)[:, None], variance))
    return exponential(common + (slopes - common) * np.sqrt(share)[..., None], weights)
