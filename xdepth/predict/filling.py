"""``fill`` and ``fill_band``: what the missing values should have been."""

from collections.abc import Hashable
from functools import partial

import numpy as np
import xarray as xr

from .._engine import is_part
from .._frame import Dims, Frame, maps_over_variables, needs_one_variable
from .._frame.vocabulary import Context, Given
from .._model.gaps.filler import Filler, Targets
from ._conformal import checked_confidence, conformal_quantile, fewest, require_sample
from ._gaps import estimate, model_of

#: A sample's own bands take about so many held-out errors in all, but each gap at least so many.
_ERRORS, _PER_GAP = 300_000, 199
#: So many settle the coverage of a gap in new curves to within a point.
_PER_NEW_GAP = 1199


@maps_over_variables
def fill(
    data: xr.DataArray,
    dim: Dims,
    *,
    context: Context = "auto",
    given: Given = None,
    neighbours: Hashable | None = None,
    sample: Dims | None = None,
    reference: xr.DataArray | None = None,
    component: Hashable | None = None,
) -> xr.DataArray:
    """Predict the missing values from each curve's own, from the sample and from the context.

    What covariates and neighbours leave of a curve is continued into its gaps by the covariance of
    the sample, and corrected by the most similar curves, the calendar and the curves next in time.
    How much each of these counts is chosen on values that are hidden for the purpose. Odd curves
    get little weight. A forecast is a curve whose end is missing. The cost is linear in the curves.

    Parameters
    ----------
    {shared}
    component : str, optional
        The dimension that holds the components of a multivariate curve. Each informs the others.

    Returns
    -------
    DataArray
        Like the data, whose observed values are untouched. A point that no curve of the sample
        has stays NaN, and so does a curve with neither values nor context. The calendar alone
        fills no curve before the sample's first or after its last, unless that is a ``reference``.

    Examples
    --------
    >>> t = np.linspace(0, 3, 30)
    >>> da = xr.DataArray(np.arange(20)[:, None] + np.sin(t), {"t": t}, ("curve", "t"))
    >>> gappy = da.where((da.curve != 4) | (da.t < 2))
    >>> bool(abs(gappy.depth.fill("t") - da).max() < 0.01)
    True
    """
    frame = Frame.of(locals(), joint=True)
    model = model_of(frame, context, given, neighbours)
    (filled,) = estimate(frame, model, neighbours, _filled, 1)
    attrs = {"long_name": f"filled {data.name or 'values'}"} | frame.source.attrs
    attrs |= model.attrs | frame.describe()
    return frame.label(filled, data.name, attrs, frame.extra)


@needs_one_variable
def fill_band(
    data: xr.DataArray,
    dim: Dims,
    *,
    confidence: float = 0.9,
    pointwise: bool = False,
    context: Context = "auto",
    given: Given = None,
    neighbours: Hashable | None = None,
    sample: Dims | None = None,
    reference: xr.DataArray | None = None,
    component: Hashable | None = None,
) -> xr.Dataset:
    """``fill``, with a band that holds all of a curve's missing values with a stated chance.

    Each gap is made in the curves of the sample, which are then predicted without themselves.
    Their errors give the band its shape, its skew and, by conformal calibration, its width. It is
    wider for curves whose observed values foretell larger errors.

    Parameters
    ----------
    {shared}
    confidence : float, default 0.9
        The chance that the band holds. 0.9 needs 9 other curves with values in the gap.
    pointwise : bool, default False
        Hold each missing value with that chance, not all of a curve's at once.
    component : str, optional
        The dimension that holds the components of a multivariate curve. The band holds for all.

    Returns
    -------
    Dataset
        ``filled``, ``lower`` and ``upper``, like the data and equal to it where it is observed.
        The limits are NaN in a gap that too few curves have values in.

    Examples
    --------
    >>> walks = np.random.default_rng(0).normal(size=(200, 24)).cumsum(axis=1)
    >>> da = xr.DataArray(walks, dims=("day", "hour"))
    >>> today = da[0].where(da.hour < 10)
    >>> band = today.depth.fill_band("hour", reference=da[1:])
    >>> bool(((band.lower <= da[0]) & (da[0] <= band.upper)).all())
    True
    """
    frame = Frame.of(locals(), joint=True)
    confidence = checked_confidence(confidence)
    alone = frame.reference is None
    others = frame.keep(partial(_observed_curves, frame), "observed curves") - alone
    require_sample(max(others, 0), confidence, "other curves" if alone else "curves")
    model = model_of(frame, context, given, neighbours)
    fields = estimate(frame, model, neighbours, partial(_banded, confidence, pointwise, alone), 3)
    units = {"units": data.attrs.get("units")}
    names = {"filled": "filled values", "lower": "lower limit", "upper": "upper limit"}
    variables = {
        name: frame.variable(field, {"long_name": long} | units, frame.extra)
        for (name, long), field in zip(names.items(), fields, strict=True)
    }
    options = {"confidence": confidence, "pointwise": pointwise}
    return frame.dataset(variables, options | model.attrs)


def _observed_curves(frame: Frame) -> int:
    """The most that a problem has, as far as is known without computing."""
    values, (_, rows, grid) = frame.sample_field.array, frame.axes.groups()
    if is_part(values):
        return frame.size
    seen = (values == values).any(tuple(range(grid.start, values.ndim)))
    return int(seen.sum(tuple(rows)).max(initial=0))


def _banded(
    confidence: float,
    pointwise: bool,
    alone: bool,
    filler: Filler,
    targets: Targets,
    rows: np.ndarray,
) -> np.ndarray:
    found = _filled(filler, targets, rows).repeat(3, 0)
    filled, lower, upper = found
    most = _PER_NEW_GAP
    if alone:
        gaps = len({each.tobytes() for each in targets.curves.gaps[rows]})
        most = max(_ERRORS // max(gaps, 1), _PER_GAP)
    most = max(most, 20 * fewest(confidence))
    for spread in filler.calibration.spreads(targets.curves, rows, filler.wanted(), most):
        scores = spread.scores if pointwise else spread.scores.max(1, keepdims=True)
        reach, at = conformal_quantile(scores, confidence, 0), (spread.rows[:, None], spread.gap)
        lower[at] = np.minimum(spread.centre - reach * spread.below, filled[at])
        upper[at] = np.maximum(spread.centre + reach * spread.above, filled[at])
    return found


def _filled(filler: Filler, targets: Targets, rows: np.ndarray) -> np.ndarray:
    return filler.blend.predict(targets.curves, rows)[None]
