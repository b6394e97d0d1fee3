"""MUOD: indices of shape, amplitude and magnitude from regressions between curves.

Each index is a mean over all pairs, yet linear in the other curve, so three mean curves stand for
the sample. A fragment's own mean and variance tell of its season more than of the curve. So each
curve is written as ``level + slope × median + residual`` where it is observed, and the moments over
the whole domain follow from those parts. On complete data that is an identity.
"""

from collections.abc import Hashable
from functools import partial
from typing import NamedTuple

import numpy as np
import xarray as xr

from ..._engine import Field, Output, is_lazy, sweep
from ..._frame import Dims, Frame, Phi, Weights, needs_one_variable
from ..._frame.sides import compared, within
from ..._frame.values import refuse_infinite
from ..._frame.weighting import ratio
from ..._kernels.clean import gapless, readable
from ..._scoring.aggregates import in_units
from ._baseline import both, kept, point_weights
from ._kernels import muod as kernels
from ._rules import (
    NOISE,
    Described,
    Limit,
    any_component,
    check_factor,
    median_and_scale,
    per_curve,
    report,
)

__all__ = ["muod"]

_KINDS = "shape", "amplitude", "magnitude"
#: The passes need no copy of a tile, and so little time that small tiles would not pay.
_TILE = 1 << 21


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
    phi: Phi = None,
    min_coverage: float | None = None,
    component: Hashable | None = None,
) -> xr.Dataset:
    """Massive unsupervised outlier detection: odd shapes, amplitudes and magnitudes.

    Regress a curve on each sample curve. Its shape index is ``abs(mean correlation - 1)``, its
    amplitude index ``abs(mean slope - 1)`` and its magnitude index ``abs(mean intercept)``. Each is
    flagged above ``H3 + factor (H3 - H1)``, where H1 and H3 are its hinges in the sample. An
    intercept depends on the origin of the scale: far from 0, as in kelvins, it echoes the slope.

    With gaps, a curve's moments over the whole domain are estimated from its regression on the
    pointwise median where it is observed, weighted by ``weights × phi(q)``. Nothing is regressed
    on a constant curve, and its own correlation is 0. With ``reference``, the limits are the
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
    frame = Frame.of(locals())
    if frame.points < 3:
        raise ValueError(f"muod needs at least 3 grid points, but {frame.grid} has {frame.points}.")
    gaps = any(is_lazy(side.array) or not gapless(side.array) for side in compared(frame))
    points, steps = point_weights(frame, gaps)
    guide = _guide(frame, points, gaps)
    (fits, *_), (sample_fits, *sums) = both(frame, partial(_fit, guide), "muod", gaps)
    if steps is not None:
        fits = fits.holding(steps.with_coverage(fits.array, 0))
        sample_fits = sample_fits.holding(steps.with_coverage(sample_fits.array, 1))
    fields = [_indices(frame, guide, fits, sums), fits]
    if reference is not None:
        own = partial(_indices, within(frame), guide, sample_fits, sums)
        others = kept(frame, own, "muod indices", gaps, steps is None), sample_fits
        fields += [Field(field.array, "reference") for field in others]
    outputs = [Output("curve", (3,)), Output("curve", (3,), bool)]
    rule = partial(_judge, factor, widen)
    limits, flags = sweep(
        rule, _raw(guide.origin, *fields), outputs, frame.axes, whole="problem", name="limits"
    )

    variables: Described = {}
    for k, name in enumerate(_KINDS):
        flag, index, limit = (field.array[..., k] for field in (flags, fields[0], limits))
        unit = {"units": in_units(frame, name)["units"]} if name == "magnitude" else {}
        variables |= {
            f"{name}_outlier": (any_component(frame, flag), {"long_name": f"odd {name}"}),
            f"{name}_index": (per_curve(index), {"long_name": f"{name} index"} | unit),
            f"{name}_threshold": (per_curve(limit), {"long_name": f"{name} limit"} | unit),
        }
    attrs = {"long_name": "MUOD outliers", "factor": factor, "widen": widen}
    return report(frame, attrs, flags.array.any(axis=-1), variables)


def _raw(*fields: Field) -> list[Field]:
    return [field._replace(raw=True) for field in fields]


class _Guide(NamedTuple):
    """The pointwise median less its mean, the weights, which sum to 1, and that mean."""

    curve: Field
    weights: Field
    origin: Field


def _guide(frame: Frame, weights: Field, gaps: bool) -> _Guide:
    """Complete curves give the same indices with any guide, so they are spared the median."""
    fields = [weights]
    if gaps:
        median, _, m = median_and_scale(frame, "muod")
        fields += [median, m]
    else:
        shape = frame.data.array.shape
        flat = [1 if axis in frame.axes.groups()[1] else n for axis, n in enumerate(shape)]
        fields += [Field(np.full(flat, value), "point") for value in (0.0, frame.size)]
    outputs = [Output("point"), Output("point"), Output("problem")]
    return _Guide(*sweep(_centre, fields, outputs, frame.axes, whole="problem", name="guide"))


def _centre(weights: np.ndarray, median: np.ndarray, m: np.ndarray) -> tuple[np.ndarray, ...]:
    weights = weights * m * (m >= 2)
    weights /= np.maximum(weights.sum(axis=1, keepdims=True), 1e-300)
    origin = np.vecdot(weights, np.where(m > 0, median, 0))
    curve = np.where(m > 0, median - origin[:, None], 0)
    curve *= (np.vecdot(weights, curve**2) > (NOISE * origin) ** 2)[:, None]
    return curve, weights, origin


def _fit(guide: _Guide, frame: Frame) -> list[Field]:
    """Each curve's regression on the guide, and the sums that make the sample's mean curves."""
    fields = [*_raw(frame.data), *guide]
    outputs = [Output("curve", (5,)), Output("point", (4,)), Output("problem", (4,))]
    return sweep(
        _regress, fields, outputs, frame.axes, whole="curve", name="regress", tile_size=_TILE
    )


def _regress(
    values: np.ndarray, guide: np.ndarray, weights: np.ndarray, origin: np.ndarray
) -> tuple[np.ndarray, ...]:
    problems, rows, points = values.shape
    fits = np.empty((problems, rows, 5))
    residuals, slopes = np.zeros((problems, 4, points)), np.zeros((problems, 4))
    if not kernels.fit(readable(values), guide, weights, origin, fits, residuals, slopes):
        refuse_infinite(values, "muod")
    return fits, residuals.mT, slopes


def _indices(frame: Frame, guide: _Guide, fits: Field, sums: list[Field]) -> Field:
    fields, output = [*_raw(frame.data), *guide, fits, *sums], Output("curve", (3,))
    return sweep(
        _project, fields, [output], frame.axes, whole="curve", name="muod", tile_size=_TILE
    )[0]


def _project(values: np.ndarray, *tiles: np.ndarray) -> np.ndarray:
    guide, weights, origin, fits, residuals, slopes = tiles
    lines = residuals.mT[:, :3] * (weights / np.maximum(residuals[..., 3], 1e-300))[:, None]
    along = ratio(slopes[:, :3] * np.vecdot(weights, guide**2)[:, None], slopes[:, 3:])
    indices = np.empty((len(values), 3, values.shape[1]))
    kernels.project(readable(values), guide, origin, fits, lines.copy(), along, indices)
    return indices.mT


def _judge(
    factor: float, widen: bool, origin: np.ndarray, *tiles: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Limits and flags (problem, row, 3), from the indices and fits of the data and the sample."""
    indices, fits = tiles[:2]
    usual, others = (tile.reshape(*tile.shape[:2], -1) for tile in tiles[-2:])
    rule = Limit.of(usual.mT, others[:, None, :, kernels.SEEN], factor)
    limits = rule.at(fits[:, None, :, kernels.SEEN], widen)
    level, _, variance, _, _ = fits.transpose(2, 0, 1)
    noise = np.full(limits.shape, 100 * NOISE)
    noise[:, 2] *= abs(level + origin[:, None]) + np.sqrt(variance)
    return limits.mT, (indices.mT > limits + noise).mT
