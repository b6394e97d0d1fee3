"""How rare a curve's mean departure from a baseline is, and in which direction."""

from functools import partial
from numbers import Real
from typing import Literal

import numpy as np
import xarray as xr

from .._engine import Field, Output, sweep
from .._frame import Dims, Frame, Weights, needs_one_variable
from .._frame.align import index_of
from .._frame.cost import afford
from .._frame.steps import bridged
from .._frame.units import units_of
from .._frame.values import refuse_infinite
from .._frame.weighting import grid_weights
from .._model.dates import dates_of
from .._reference.identity import Known
from ._kernels.rarity import standings
from ._options import choice

__all__ = ["rarity"]

#: The tail's shape is uncertain too: at z, by this times z², and by at most this share of z.
_SHAPE, _MOST = 0.03, 0.15
#: For the shortest return period, the tail past its 1% point falls no faster than it does there.
_KNOWN, _HAZARD = 2.326, 2.665
_LEAST = 1e-300


@needs_one_variable
def rarity(
    data: xr.DataArray,
    dim: Dims,
    *,
    side: Literal["both", "high", "low"] = "both",
    trend: bool = False,
    confidence: float = 0.9,
    sample: Dims | None = None,
    reference: xr.DataArray | None = None,
    weights: Weights = None,
) -> xr.Dataset:
    """How far each curve lies above or below the baseline on average, and how rare that is.

    The baseline's curves are averaged over the points that the curve has, so a year in progress
    is compared with the same days of other years. Those with gaps there count for less, and a
    curve of the baseline is judged by the others alone. The means get a skewed distribution,
    which reaches beyond their range and allows for the error of its own fit. Where many values
    lie on a floor, as dry days do, a curve that never leaves it is as rare as in the baseline.
    Baseline curves on a coarser step are interpolated linearly within their steps.

    Parameters
    ----------
    {shared}
    side : {"both", "high", "low"}, default "both"
        The tail that counts. "both" doubles the smaller one.
    trend : bool, default False
        Judge each curve against the climate of its own time: a line through the baseline's 50
        nearest years, or dates. Both need a coordinate of those.
    confidence : float, default 0.9
        The chance that the interval holds the true return period.

    Returns
    -------
    Dataset
        Per curve, ``anomaly``: its weighted mean departure from the baseline's mean, or from the
        trend; ``probability``: the chance of one as far out; ``return_period``: the inverse of
        that, in curves, from ``return_period_lower`` to ``return_period_upper``. All but the
        first are NaN with fewer than three other curves, or four with a trend.

    References
    ----------
    Wilson and Hilferty (1931); Yeo and Johnson (2000).

    Examples
    --------
    >>> da = xr.DataArray(np.random.default_rng(0).normal(size=(31, 90)), dims=("year", "day"))
    >>> so_far = da[30].where(da.day < 40) - 0.6
    >>> found = so_far.depth.rarity("day", reference=da[:30], side="low")
    >>> bool(found.anomaly < 0), bool(found.return_period > 100)
    (True, True)
    """
    frame = Frame.of(locals(), least=4 if trend else 3)
    choice(side, "side", "both", "high", "low")
    if not isinstance(trend, bool | np.bool_):
        raise ValueError(f"trend is True or False, not {trend!r}.")
    if not isinstance(confidence, Real) or not 0 < float(confidence) < 1:
        raise ValueError(f"confidence lies between 0 and 1, such as 0.9, not {confidence!r}.")
    cost = frame.curves * frame.size * (60 + 100 * bool(trend) + 0.1 * frame.points)
    afford("rarity", frame, cost, "Pass a smaller reference=, or split the curves with sample=.")

    fields = [frame.data, grid_weights(frame, masked=False), *_times(frame, trend)]
    # Between the points of a coarser step, the few finer curves would be the whole baseline.
    baseline = frame.keep(partial(bridged, frame, frame.sample_field), "bridged").array
    if frame.reference is not None:
        fields += [Field(baseline, "reference"), _namesakes(frame)]
    elif baseline is not frame.data.array:
        fields += [Field(baseline, "reference"), _per_curve(frame, np.arange(frame.curves))]
    anomaly, probability, *periods = sweep(
        partial(_judge, side, bool(trend), float(confidence)), fields, [Output("curve")] * 5,
        frame.axes, whole="problem" if frame.reference is None else "curve", name="rarity",
    )  # fmt: skip
    names = {
        "probability": "chance of a mean departure as far out",
        "return_period": "return period, in curves",
        "return_period_lower": "lower limit of the return period",
        "return_period_upper": "upper limit of the return period",
    }
    about = {"long_name": "mean departure", "units": units_of(frame.source)}
    found = {"anomaly": frame.variable(anomaly, about)}
    for (key, name), field in zip(names.items(), [probability, *periods], strict=True):
        found[key] = frame.variable(field, {"long_name": name})
    attrs = {"side": side, "trend": bool(trend), "confidence": confidence, "weights": weights}
    return frame.dataset(found, attrs)


def _judge(
    side: str,
    trend: bool,
    confidence: float,
    curves: np.ndarray,
    weights: np.ndarray,
    when: np.ndarray,
    times: np.ndarray,
    *reference: np.ndarray,
) -> list[np.ndarray]:
    refuse_infinite(curves, "rarity")
    if not reference:
        baseline, own = curves, np.tile(np.arange(curves.shape[1]), (len(curves), 1))
    else:
        baseline, own = reference[0], np.ascontiguousarray(_own_rows(curves, *reference))
        refuse_infinite(baseline, "rarity")
    anomaly, *standing = standings(curves, baseline, weights, own, when, times, trend)
    chance, least, most = _chances(side, confidence, *standing)
    return [anomaly, chance, 1 / chance, 1 / most, 1 / least]


def _chances(side: str, confidence: float, *standing: np.ndarray) -> np.ndarray:
    """The probability and its limits: a share that is counted, and a fitted tail of the rest."""
    from scipy.special import betaincinv, chdtri, ndtr, ndtri, stdtr

    n, below, above, z, leverage, free = standing
    fitted, miss = ~np.isnan(z), (1 - confidence) / 2
    # The limits of the true z-score add its errors of location, scale and shape in quadrature.
    degrees, at = np.unique(free, return_inverse=True)
    scales = np.sqrt(chdtri(degrees, [[1 - miss], [miss]]) / degrees)[:, at.reshape(z.shape)]
    far = np.abs(z)
    errors = ndtri(miss) ** 2 * (leverage + np.minimum(_SHAPE * far**2, _MOST * far) ** 2)
    inward, outward = np.sqrt(errors + (far * (scales - 1)) ** 2)
    beyond = stdtr(free, -far / np.sqrt(1 + leverage))
    past = np.maximum(far - inward - _KNOWN, 0)
    heavy = ndtr(inward + past - far) * np.exp(-_HAZARD * past)
    outer = np.stack([beyond, ndtr(-far - outward), heavy])
    inner = 1 - outer[[0, 2, 1]]

    def tail(count: np.ndarray, outside: np.ndarray) -> np.ndarray:
        """Its own count, and Clopper and Pearson's limits."""
        share = np.stack([np.where(fitted, count / n, (count + 1) / (n + 1))] * 3)
        some = (count >= 1) | ~fitted
        k, rest = count[some], (n - count)[some]
        share[1, some] = np.where(k == 0, 0, betaincinv(k, rest + 1, miss))
        share[2, some] = np.where(rest == 0, 1, betaincinv(k + 1, rest, 1 - miss))
        return np.where(fitted, share + (1 - share) * np.where(outside, outer, inner), share)

    low = tail(below, z < 0)
    high = np.where(fitted, 1 - low[[0, 2, 1]], tail(above, z >= 0))
    small = fitted & (z > 0) & (high < 1e-3)  # A difference from 1 would lose these.
    high = np.where(small, outer * (1 - below / n), high)
    chance, least, most = {"low": low, "high": high, "both": 2 * np.minimum(low, high)}[side]
    return np.clip([chance, np.minimum(least, chance), np.maximum(most, chance)], _LEAST, 1)


def _times(frame: Frame, trend: bool) -> list[Field]:
    """The time of each of the data's curves, and along an extra axis those of the baseline's."""
    when, times = np.zeros(frame.curves), np.zeros(frame.size)
    if trend:
        name, theirs = dates_of(frame.baseline, frame.sample)
        if theirs is None or np.ptp(theirs.days) == 0:
            raise ValueError(
                f"trend=True needs a coordinate of years or dates along {frame.sample}. "
                "Add one, as in assign_coords(year=...)."
            )
        ours = dates_of(frame.source, frame.rows, name)[1]
        if ours is None:
            raise ValueError(
                f"trend=True needs the data's curves to have a coordinate {name!r} too."
            )
        when, times = ours.days, theirs.days
        if np.isnan(when).any() or np.isnan(times).any():
            raise ValueError(f"trend=True needs a time for every curve, but {name!r} lacks some.")
    return [_per_curve(frame, when), Field(times[(None,) * frame.axes.ndim], "problem")]


def _namesakes(frame: Frame) -> Field:
    """The row of the baseline that has each curve's labels, or -1."""
    rows, labels = xr.Variable((), 0), frame.source.coords
    for name in frame.sample:
        theirs = index_of(frame.baseline, name)
        labelled = name in labels and set(labels[name].dims) <= set(frame.rows)
        if not labelled or theirs is None or not theirs.is_unique:
            return _per_curve(frame, np.full(frame.curves, -1))
        ours = labels[name].variable
        at = theirs.get_indexer(ours.to_numpy().ravel()).reshape(ours.shape)
        rows = rows * len(theirs) + xr.Variable(ours.dims, np.where(at < 0, np.nan, at))
    sizes = {name: frame.source.sizes[name] for name in frame.rows}
    return _per_curve(frame, rows.fillna(-1).set_dims(sizes).to_numpy())


def _per_curve(frame: Frame, values: np.ndarray) -> Field:
    shape = [frame.source.sizes[name] for name in frame.rows]
    return frame.field(xr.DataArray(values.reshape(shape), dims=frame.rows), "curve", "labels")


def _own_rows(curves: np.ndarray, baseline: np.ndarray, namesakes: np.ndarray) -> np.ndarray:
    """The row of the baseline that each curve is, or -1.

    A few values, or a dry spell, could be any curve's. Then its labels must agree too.
    """
    rows = namesakes.astype(np.int64)
    theirs = baseline[np.arange(len(rows))[:, None], rows]
    rows[~((curves == theirs) | np.isnan(curves)).all(axis=2)] = -1
    return rows if (rows >= 0).all() else np.where(rows < 0, Known(baseline).twins(curves), rows)
