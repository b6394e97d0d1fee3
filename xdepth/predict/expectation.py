"""``expected``: each curve as the others and its context predict it."""

from collections.abc import Hashable

import xarray as xr

from .._frame import Dims, Frame, maps_over_variables
from .._frame.vocabulary import Context, Given
from .._model import explain
from .._scoring.aggregates import in_units


@maps_over_variables
def expected(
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
    """What each curve should have looked like, from the other curves and its context.

    A robust regression at each grid point allows for the calendar and the covariates. Odd curves
    get no weight in it, and each curve is predicted without itself, so ``data - expected`` keeps
    the whole of a fault, and suits any depth. Where neither helps, it is the median of the other
    curves. With a reference, drift stays at its last value. The cost is linear in the curves.

    Parameters
    ----------
    {shared}
    component : str, optional
        The dimension that holds the components of a multivariate curve. Each has its own model.

    Returns
    -------
    DataArray
        Like the data, with values in its gaps too. NaN where no other curve is observed. The
        attribute ``context_used`` names what any problem uses; a lazy result of dated curves,
        where that is not yet known, has only ``context_allowed``: what the labels permit.

    Examples
    --------
    >>> days = xr.date_range("2024-01-01", periods=70)
    >>> load = xr.DataArray(np.random.default_rng(0).normal(50, 1, (70, 24)), dims=("day", "hour"))
    >>> load = load.assign_coords(day=days)
    >>> load = load - 10 * (load.day.dt.weekday > 4)
    >>> usual = load.depth.expected("hour")
    >>> usual.context_used, usual.mean("hour").round().values[3:7].tolist()
    ('weekday', [50.0, 50.0, 40.0, 40.0])
    """
    frame = Frame.of(locals())
    model = explain(frame, context, given, neighbours)
    field = model.expected
    attrs = in_units(frame, "expected value")
    return frame.label(field, data.name, attrs | model.attrs | frame.describe())
