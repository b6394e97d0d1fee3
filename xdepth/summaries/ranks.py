"""Where a curve stands among the curves of a sample."""

from collections.abc import Hashable
from functools import partial
from typing import Any

import numpy as np
import xarray as xr

from .._engine import Field, Output, Ranks, each_problem, elementwise, sweep, sweep_ranks
from .._frame import Dims, Frame, Phi, Weights, maps_over_variables
from .._frame.sample_weights import curve_weights
from .._frame.weighting import ratio
from .._reference import standing
from .._scoring.method import Method
from .._scoring.ordering import depths_of, rounded

#: The most baseline curves that ``depth_rank`` compares a curve with, pair by pair.
_RIVALS = 1999


@maps_over_variables
def depth_rank(
    data: xr.DataArray,
    dim: Dims,
    *,
    calibrated: bool = True,
    method: Method = "mbd",
    sample: Dims | None = None,
    reference: xr.DataArray | None = None,
    weights: Weights = None,
    phi: Phi = None,
    min_coverage: float | None = None,
    sample_weights: Any = None,
    component: Hashable | None = None,
) -> xr.DataArray:
    """The share of the sample that is no deeper than a curve.

    Unlike a depth, it means the same for every method and sample: with ``reference``, 0.05 says
    that a year is as unusual as the oddest 5% of the baseline.

    Against a reference, ordinary curves have uniform ranks, whether they belong to it or not. Each
    of its curves is scored without itself, and is recognised by its values if it is in the data
    too. The rank is ``(1 + c) / (1 + n)``, where c of the n other curves are no deeper. Two curves
    are compared at the coarser resolution, and on the points that both have: with gaps, a curve
    meets at most 1,999 of the baseline, spread evenly over its depths. ``control_chart`` gives the
    limits.

    Parameters
    ----------
    {shared}
    calibrated : bool, default True
        False gives the published form, ``#{i: D(X_i) ≤ D(x)} / n``. There a baseline curve counts
        itself and a new one does not, so against a few decades of daily values most ordinary years
        rank 0. It is quicker, and never holds a whole baseline in memory. Without a reference,
        both are this form. Only this form takes ``sample_weights``, and gives the share of the
        sample's weight.

    Returns
    -------
    DataArray
        From 0, less deep than the whole sample, to 1. NaN for a curve without a depth.

    References
    ----------
    Liu and Singh (1993), as in Vencálek's equation 1.2.

    Examples
    --------
    >>> baseline = xr.DataArray([[0], [1], [2], [3], [4]], dims=("year", "t"))
    >>> new = xr.DataArray([[2], [9]], dims=("year", "t"))
    >>> new.depth.depth_rank("t", reference=baseline).values
    array([1.        , 0.16666667])
    """
    frame = Frame.of(locals())
    attrs = {"long_name": "share of the sample that is no deeper", "method": method}
    options = frame.describe() | frame.options.described | {"calibrated": calibrated}
    if calibrated and reference is not None:
        if sample_weights is not None:
            raise ValueError(
                "Curves are not held out of a weighted reference. Pass calibrated=False, for the "
                "share of its weight that is no deeper, or leave out sample_weights."
            )
        if frame.size < 3:
            raise ValueError(
                "Holding a curve out takes a reference of three. Pass more, or calibrated=False."
            )
        frame = Frame.of(locals(), joint=True) if component is not None else frame
        counts = standing.standing(frame, method, least=3, rivals=_RIVALS)
        ranks = elementwise(standing.share, *(each.array for each in counts))
        return frame.label(Field(ranks, "curve"), "depth_rank", attrs | options)

    def levels(data: bool) -> Any:
        depth = depths_of(frame, method, data=data)
        return sweep(rounded, [depth], [Output("curve")], frame.axes, whole=None, name="level")[0][
            0
        ]

    own = Field(levels(True), "value")
    others = None if reference is None else Field(levels(False), "reference")
    kinds, axes, masses = [Output("value")], frame.axes, curve_weights(frame)
    if masses is None:
        (share,) = sweep_ranks(_no_deeper, own, others, [], kinds, axes, name="depth_rank")
    else:
        depths = (others or own).array  # They have no axis of components.
        mass = masses.array[tuple(map(slice, depths.shape))]
        fields = [own, Field(depths, "reference"), Field(mass, "reference")]
        run = partial(each_problem, _mass_no_deeper)
        (share,) = sweep(run, fields, kinds, axes, whole="problem", name="depth_rank")
    return frame.label(
        Field(share.array, "curve"), "depth_rank", attrs | options, without=component
    )


def _no_deeper(ranks: Ranks) -> np.ndarray:
    m = ranks.m[..., None]
    return np.where(ranks.above < 0, np.nan, ratio(m - ranks.above, m))


def _mass_no_deeper(ours: np.ndarray, theirs: np.ndarray, masses: np.ndarray) -> np.ndarray:
    theirs, masses = theirs[theirs == theirs], masses[theirs == theirs]
    order = np.argsort(theirs)
    totals = np.append(0, masses[order].cumsum())
    shares = ratio(totals[theirs[order].searchsorted(ours, "right")], totals[-1])
    return np.where(np.isnan(ours), np.nan, shares)
