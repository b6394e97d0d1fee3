"""The functional boxplot."""

from collections.abc import Hashable
from typing import Any, Literal

import numpy as np
import xarray as xr

from ..._engine import Field, Output, sweep
from ..._frame import Dims, Frame, Phi, Weights, checks, needs_one_variable
from ..._frame.steps import covered_weight
from ..._frame.weighting import grid_weights
from ..._scoring import aggregates
from ..._scoring.method import Method
from ..._scoring.ordering import Order, depths_of, rounded
from ._adjust import factors
from ._baseline import kept
from ._fence import Fences, check_min_central, fence_in, fences_around
from ._rules import Described, any_component, report

__all__ = ["boxplot"]


@needs_one_variable
def boxplot(
    data: xr.DataArray,
    dim: Dims,
    *,
    factor: float | Literal["auto", "adjusted"] = "auto",
    fraction: float = 0.5,
    min_central: int | None = None,
    method: Method = "mbd",
    sample: Dims | None = None,
    reference: xr.DataArray | None = None,
    weights: Weights = None,
    phi: Phi = None,
    min_coverage: float | None = None,
    component: Hashable | None = None,
    rng: int | np.random.Generator | None = None,
) -> xr.Dataset:
    """The functional boxplot: flag curves that leave the fences around the central ones.

    At each point the central curves observed there span ``[L, U]``, as in ``central_region``, and
    the fences are ``L - factor (U - L)`` and ``U + factor (U - L)``. A curve is an outlier if it
    is strictly beyond one at any point where ``weights`` and ``phi`` are positive. For maps this is
    the surface boxplot. With ``reference``, the fences are the reference's. With ``component``, one
    depth chooses the central curves, each component has its own fences, and leaving any counts.

    Parameters
    ----------
    {shared}
    factor : float, "auto" or "adjusted", default "auto"
        A number gives the published rule, whose 1.5 flags many ordinary curves if the sample is
        small or rough. "auto" is 1.5 where that flags under about 1% of them. Elsewhere it is
        larger, by how far the sample's ordinary curves stray, and a width of 0 counts as the
        smallest positive one. "adjusted" is far slower: it simulates the factor that flags 0.7% of
        Gaussian curves with this sample's size, coverage and correlation along the curve.
    fraction : float, default 0.5
        The share of the sample that is central.
    min_central : int, optional
        Draw no fence where fewer central curves are observed, unless that is all of them. By
        default half of them, but at least 5 and at most 10. With 1, the rule is as published.

    Returns
    -------
    Dataset
        Per curve: ``outlier``; ``share_outside`` and ``share_unjudged``, the shares of its
        observed weight that are beyond the fences and that have none; ``excess``, its largest
        distance beyond them; ``domain_outlier``, whether it is observed where no central curve is,
        which does not make it an ``outlier``; ``curve_depth`` and ``central``. Per point:
        ``central_lower``, ``central_upper``, ``fence_lower``, ``fence_upper``, ``central_count``
        and the ``deepest`` curve. Per problem: the ``factor`` used.

    References
    ----------
    Sun and Genton (2011, 2012); Elías, Jiménez, Paganoni and Sangalli (2022), 3.3 and 8.1.

    Examples
    --------
    >>> levels = xr.DataArray([-9, -2, -1, -0.5, 0, 0.5, 1, 2, 4], dims="curve")
    >>> box = levels.expand_dims("t").depth.boxplot("t", factor=1.5)
    >>> box.fence_upper.values, box.excess.values
    (array([4.]), array([5., 0., 0., 0., 0., 0., 0., 0., 0.]))
    """
    fraction, min_central = checks.share(fraction, "fraction"), check_min_central(min_central)
    frame = Frame.of(locals())

    def prepare() -> tuple[Field, Field, Fences, Field]:
        order = Order(frame, method)
        chosen = order.central(fraction)
        reach = factors(frame, factor, order.depth, fraction, min_central, rng)
        seen, _ = covered_weight(frame, frame.sample_field, grid_weights(frame))
        median, _ = aggregates.typical(frame, frame.sample_field, order, seen)
        fences = fences_around(frame, chosen, reach, fraction, min_central)
        return order.depth, chosen, fences, median

    options = factor, fraction, min_central, method, rng
    depth, chosen, fences, median = kept(frame, prepare, "boxplot", *options)
    verdict = fence_in(frame, fences)
    variables: Described = {
        **verdict.variables,
        "domain_outlier": (
            any_component(frame, verdict.alone),
            "whether the curve is observed where no central curve is",
        ),
        "deepest": (median, aggregates.in_units(frame, "deepest curve")),
    }
    # A reference's own depths say nothing about the data's.
    if reference is None or not isinstance(method, xr.DataArray):
        if reference is not None:
            depth, others = depths_of(frame, method, data=True), depth
            chosen = _as_deep(frame, depth, others, chosen)
        variables["curve_depth"] = depth, "depth of the curve"
        variables["central"] = chosen, "whether the curve is central"
    attrs: dict[str, Any] = {"long_name": "functional boxplot", "factor": factor}
    attrs |= {"fraction": fraction, "min_central": min_central, "method": method}
    return report(frame, attrs, verdict.outside, variables)


def _as_deep(frame: Frame, depth: Field, others: Field, chosen: Field) -> Field:
    """Whether the data's curves are as deep as the last central curve of the reference."""
    rows = tuple(frame.axes.groups()[1])
    last = Field(np.where(chosen.array, others.array, np.inf).min(rows, keepdims=True), "problem")
    flags = [Output("curve", dtype=bool)]
    return sweep(_reaches, [depth, last], flags, frame.axes, whole=None, name="central")[0]


def _reaches(depth: np.ndarray, last: np.ndarray) -> np.ndarray:
    return rounded(depth) >= rounded(last)[:, None]
