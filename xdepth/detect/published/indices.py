"""MUOD: indices of shape, amplitude and magnitude from regressions between curves.

Each index is a mean over all pairs, yet linear in the other curve, so three mean curves stand for
the sample. A fragment's own mean and variance tell of its season more than of the curve. So each
curve is written as ``level + slope × median + residual`` where it is observed, and the moments over
the whole domain follow from those parts. On complete data that is an identity.
"""

from collections.abc import Hashable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import xarray as xr

from ..._engine import Field, Output, sweep
from ..._frame import Dims, Frame, Weighting, Weights, needs_one_variable
from ..._frame.weighting import ratio
from ..._kernels import regression
from ...depths._order import in_units, refuse_infinite
from ...depths._sides import both
from ._rules import (
    NOISE,
    Described,
    any_component,
    check_factor,
    median_and_scale,
    per_curve,
    report,
    upper_limit,
)

__all__ = ["muod"]


@needs_one_variable
def muod(
    data: xr.DataArray,
    dim: Dims,
    *,
    factor: float = 1.5,
    widen: bool = True,
    sample: Dims | None = None,
    reference: xr.DataArray | None = None,
    weights: Weights = None,
    component: Hashable | None = None,
) -> xr.Dataset:
    """Massive unsupervised outlier detection: odd shapes, amplitudes and magnitudes.

    Regress a curve on each sample curve. Its shape index is ``abs(mean correlation - 1)``, its
    amplitude index ``abs(mean slope - 1)`` and its magnitude index ``abs(mean intercept)``. Each is
    flagged above ``H3 + factor (H3 - H1)``, where H1 and H3 are its hinges in the sample. An
    intercept depends on the origin of the scale: far from 0, as in kelvins, it echoes the slope.

    With gaps, a curve's moments over the whole domain are estimated from its regression on the
    pointwise median where it is observed, weighted by ``weights × q``. Nothing is regressed on a
    constant curve, and its own correlation is 0. With ``reference``, the limits are the
    reference's. With ``component``, each is judged alone, and any can flag the curve.

    Parameters
    ----------
    {shared}
    factor : float, default 1.5
        The length of the whiskers.
    widen : bool, default True
        As in ``outliergram``. Coverage is here the share of the median's variation that is seen.

    Returns
    -------
    Dataset
        Per curve: ``outlier``, and ``shape_index``, ``shape_threshold`` and ``shape_outlier``,
        with the same three for ``amplitude`` and ``magnitude``.

    References
    ----------
    Azcorra, Chiroque, Cuevas and others (2018); Ojo, Fernández Anta, Lillo and Sguera (2022).

    Examples
    --------
    >>> x = np.linspace(0.9, 1.1, 12)[:, None] * np.sin(np.linspace(0, 6, 20))
    >>> x[5] *= 3
    >>> np.flatnonzero(xr.DataArray(x, dims=("curve", "t")).depth.muod("t").amplitude_outlier)
    array([5])
    """
    factor = check_factor(factor)
    frame = Frame(data, dim, sample=sample, reference=reference, component=component)
    if frame.points < 3:
        raise ValueError(f"muod needs at least 3 grid points, but {frame.grid} has {frame.points}.")
    weighting = Weighting(frame, weights)
    guide = _guide(frame, weighting)
    fit, others = both(frame, partial(_fit, guide))
    means = _mean_curves(frame, guide, others)
    found, usual = both(frame, lambda side: _indices(side, guide, means, fit, others, frame))

    flags = []
    variables: Described = {}
    for name, index in found.items():
        threshold = upper_limit(frame, usual[name], others.seen, factor).at(fit.seen, widen)
        size = abs(guide.mean) + np.sqrt(guide.variance) if name == "magnitude" else 1
        flags.append(index > threshold + 100 * NOISE * size)
        unit = {"units": in_units(frame, name)["units"]} if name == "magnitude" else {}
        variables |= {
            f"{name}_outlier": (any_component(frame, flags[-1]), {"long_name": f"odd {name}"}),
            f"{name}_index": (per_curve(index), {"long_name": f"{name} index"} | unit),
            f"{name}_threshold": (per_curve(threshold), {"long_name": f"{name} limit"} | unit),
        }
    attrs = {"long_name": "MUOD outliers", "factor": factor, "widen": widen} | weighting.attrs
    return report(frame, attrs, flags[0] | flags[1] | flags[2], variables)


class _Guide(NamedTuple):
    """The pointwise median less its mean, the weights, which sum to 1, and its moments."""

    curve: Any
    weights: Any
    mean: Any
    variance: Any

    def fields(self) -> list[Field]:
        points = [Field(self.curve, "point"), Field(self.weights, "point")]
        return [*points, Field(self.mean, "problem")]


class _Fit(NamedTuple):
    """Per curve: its regression on the guide, its variance, and its observed weight and share."""

    level: Any
    slope: Any
    variance: Any
    weight: Any
    seen: Any


def _guide(frame: Frame, weighting: Weighting) -> _Guide:
    median, _, m = (field.array for field in median_and_scale(frame, "muod"))
    total = partial(np.sum, axis=tuple(frame.axes.groups()[2]), keepdims=True)
    weights = weighting.fields[0].array * m * (m >= 2)
    weights = np.nan_to_num(ratio(weights, total(weights)))
    mean = total(weights * np.nan_to_num(median))
    curve = np.nan_to_num(median - mean)
    curve = curve * (total(weights * curve**2) > (NOISE * mean) ** 2)
    return _Guide(curve, weights, mean, total(weights * curve**2))


def _fit(guide: _Guide, frame: Frame) -> _Fit:
    fields, outputs = [frame.data, *guide.fields()], [Output("curve")] * 5
    found = sweep(_regress, fields, outputs, frame.axes, whole="curve", name="regress")
    level, slope, residual, weight, spread = (field.array for field in found)
    seen = np.where(guide.variance > 0, np.minimum(weight, ratio(spread, guide.variance)), weight)
    variance = slope**2 * guide.variance + residual
    variance = variance * (variance > (NOISE / 100 * (level + guide.mean)) ** 2)
    return _Fit(level, slope, variance, weight, np.where(np.isnan(level), 0, seen))


def _mean_curves(frame: Frame, guide: _Guide, fit: _Fit) -> tuple[Any, list[Any]]:
    """The mean of the centred sample curves times 1/sd, 1/variance and level/variance.

    Each is given as its residual part, along a last axis, and its multiple of the guide.
    """
    share = np.where(fit.variance > 0, fit.seen, 0)
    inverse = ratio(1, fit.variance)
    factors = [np.nan_to_num(share * f) for f in (np.sqrt(inverse), inverse, fit.level * inverse)]
    fields = [frame.sample_field, *guide.fields()]
    fields += map(per_curve, (fit.level, fit.slope, np.stack([*factors, share], axis=-1)))
    (sums,) = sweep(
        _pool, fields, [Output("point", (4,))], frame.axes, whole="curve", name="mean-curves"
    )
    total = partial(np.nansum, axis=tuple(frame.axes.groups()[1]), keepdims=True)
    slopes = [ratio(total(f * fit.slope), total(share)) for f in factors]
    return np.nan_to_num(ratio(sums.array[..., :3], sums.array[..., 3:])), slopes


def _indices(
    side: Frame, guide: _Guide, means: tuple[Any, list[Any]], fit: _Fit, others: _Fit, frame: Frame
) -> dict[str, Any]:
    fit = fit if side is frame else others
    fields = [side.data, *guide.fields(), per_curve(fit.level), per_curve(fit.slope)]
    fields.append(Field(means[0], "point"))
    (sums,) = sweep(
        _project, fields, [Output("curve", (3,))], side.axes, whole="curve", name="muod"
    )
    correlation, slope, offset = (
        ratio(sums.array[..., k], fit.weight * (fit.seen > 0)) + fit.slope * part * guide.variance
        for k, part in enumerate(means[1])
    )
    correlation = correlation / np.sqrt(np.where(fit.variance > 0, fit.variance, np.inf))
    intercept = fit.level - offset + guide.mean * (1 - slope)
    return {"shape": abs(correlation - 1), "amplitude": abs(slope - 1), "magnitude": abs(intercept)}


def _regress(values: np.ndarray, *guide: np.ndarray) -> list[np.ndarray]:
    curve, weights, mean = guide
    refuse_infinite(values, "muod")
    found = np.empty((5, *values.shape[:2]))
    regression.fit(values, curve, weights, mean, found)
    return list(found)


def _pool(values: np.ndarray, *tiles: np.ndarray) -> np.ndarray:
    curve, _, mean, level, slope, factors = tiles
    seen = ~np.isnan(values)
    regression.residuals(values, curve, mean, level, slope)
    return np.concatenate([values.mT @ factors[..., :3], seen.mT @ factors[..., 3:]], axis=2)


def _project(values: np.ndarray, *tiles: np.ndarray) -> np.ndarray:
    curve, weights, mean, level, slope, means = tiles
    regression.residuals(values, curve, mean, level, slope)
    return values @ (weights[..., None] * means)
