"""The depth of the regions that the contours of an ensemble of maps enclose."""

from collections.abc import Hashable
from functools import partial
from numbers import Real
from typing import Any

import numpy as np
import xarray as xr

from ..._engine import Field, Output, each_problem, sweep
from ..._frame import Dims, Frame, Phi, Weighting, Weights
from ..._frame.sides import compared
from ..._frame.weighting import Rule, average_components, ratio
from ..._kernels.clean import clean, gapless
from ..._scoring.record import DEPTHS, declare
from ._kernels.regions import areas, overlay, pack

__all__ = ["inclusion"]

#: Values in a tile. As regions they take a bit each.
_TILE = 1 << 23


@declare()
def inclusion(
    data: xr.DataArray,
    dim: Dims,
    *,
    isovalue: float | None = None,
    sample: Dims | None = None,
    reference: xr.DataArray | None = None,
    weights: Weights = None,
    phi: Phi = None,
    min_coverage: float | None = None,
    component: Hashable | None = None,
    component_weights: Any = None,
) -> xr.DataArray:
    """Epsilon inclusion depth: how far a region both lies in the others and contains them.

    For the region A of a member, it is the smaller of ``Σ area(A∩B) / area(A)`` and
    ``Σ area(A∩B) / area(B)`` over the other members B, divided by the number n of members. The
    time is linear in n. An empty region lies wholly in every other, so that ``0 / 0`` is 1.
    A copy of a member of the ``reference`` is that member, and is not compared with itself.

    With gaps, a member is compared on its own points with the members that are observed there,
    and ``area(B)`` is scaled up by the share of the ensemble's area that B's gaps hide.

    Parameters
    ----------
    {shared}
    isovalue : float, optional
        A member's region is where it lies above this value. Without it, the data must be the
        regions themselves: booleans, or 0 and 1.
    weights : {"equal", "trapezoid", "std", "volume"} or DataArray, optional
        The area of each grid point; by default from the spacing of the labels. On a grid of
        latitudes and longitudes, pass the cosine of the latitude.

    Returns
    -------
    DataArray
        From 0 to 1; high is typical.

    References
    ----------
    Chaves-de-Plaza and others (2024).

    Examples
    --------
    >>> da = xr.DataArray([[9, 0, 0, 0], [9, 9, 0, 0], [9, 9, 9, 9]], dims=("member", "x"))
    >>> da.depth.inclusion("x", isovalue=5).values.round(3)
    array([0.25, 0.5 , 0.25])
    """
    frame = DEPTHS["inclusion"].frame(locals())
    if isovalue is not None:
        if isinstance(isovalue, xr.DataArray | np.ndarray) and not isovalue.ndim:
            isovalue = float(isovalue)
        if not isinstance(isovalue, Real) or not np.isfinite(float(isovalue)):
            raise ValueError(
                f"isovalue must be one finite number, not {isovalue!r}. For a threshold that "
                "varies, subtract it from the data and pass isovalue=0."
            )
        isovalue = float(isovalue)  # numpy compares a Python float at the data's precision.
    weighting = Weighting(frame)
    scales = frame.keep(
        partial(_scales, frame, weighting, isovalue), "inclusion", isovalue, *frame.options
    )
    sides = [field._replace(raw=True) for field in compared(frame)]
    add = partial(_overlaps, isovalue, weighting.rule, len(sides))
    sums = _sum(frame, add, [scales, *sides, *weighting.fields], Output("curve", (5,)))
    (depth,) = sweep(
        _depth, [sums, scales, _is_member(frame)], [Output("curve")], frame.axes,
        whole="curve", name="inclusion",
    )  # fmt: skip
    attrs: dict[str, Any] = {"long_name": "epsilon inclusion depth", "isovalue": isovalue}
    attrs |= frame.describe() | weighting.attrs | {"component_weights": component_weights}
    return frame.label(average_components(frame, depth), "inclusion", attrs, without=component)


class _Regions:
    """A raw tile (problem, point, member) as bits: where each member is inside, and observed."""

    def __init__(self, values: np.ndarray, isovalue: float | None) -> None:
        values = values.mT
        self.points = values.shape[-1]
        self.seen: np.ndarray | None = None
        if not gapless(values):
            values = clean(values, np.result_type(values.dtype, np.float32))
            self.seen = pack(values == values)
        as_given = values.dtype == bool and isovalue is None
        inside = values if as_given else np.greater(values, isovalue or 0, order="C")
        if isovalue is None and not as_given and ((values < 0) | (inside & (values != 1))).any():
            raise ValueError(
                "inclusion needs isovalue=, the level of the contour, unless the data are regions: "
                "booleans, or 0 and 1. As a method, pass partial(xdepth.inclusion, isovalue=...)."
            )
        self.inside = pack(inside)

    def counts(self) -> tuple[np.ndarray, np.ndarray]:
        """How many members hold each point, and how many are observed there."""
        ones = np.ones(self.inside.shape[:2])
        held = overlay(self.inside, ones, self.points)
        if self.seen is None:
            return held, np.full(held.shape, float(self.inside.shape[1]))
        return held, overlay(self.seen, ones, self.points)

    def observed(self, weights: np.ndarray) -> np.ndarray:
        """The sum of the weights at each member's points."""
        if self.seen is None:
            return weights.sum(axis=1, keepdims=True).repeat(self.inside.shape[1], axis=1)
        return areas(self.seen, weights)


def _sum(
    frame: Frame, func: Any, fields: list[Field], output: Output, whole: Any = "sample"
) -> Field:
    return sweep(func, fields, [output], frame.axes, whole=whole, name="regions", tile_size=_TILE)[
        0
    ]


def _listed(frame: Frame, members: Any) -> Field:
    """A number for each member of the sample, along an extra axis that every tile gets whole."""
    batch = members.shape[: frame.axes.batch]
    return Field(members.reshape(*batch, *(1,) * (frame.axes.ndim - len(batch)), -1), "problem")


def _scales(frame: Frame, weighting: Weighting, isovalue: float | None) -> Field:
    """Each member's area over the mean area on its points: NaN without points."""
    fields = [frame.sample_field._replace(raw=True), *weighting.fields]
    sums = _sum(frame, partial(_areas, isovalue, weighting.rule), fields, Output("curve", (3,)))
    own, mean, seen = (sums.array[..., k] for k in range(3))
    return _listed(frame, np.where(own > 0, ratio(own, mean), ratio(own, seen)))


def _areas(isovalue: float | None, rule: Rule, values: np.ndarray, *tiles: np.ndarray) -> Any:
    members = _Regions(values, isovalue)
    held, m = members.counts()
    weights = rule(m, *tiles) * (m >= 2)
    mean = members.observed(weights * held / np.maximum(m, 1))
    return np.stack([areas(members.inside, weights), mean, members.observed(weights)], axis=-1)


def _overlaps(
    isovalue: float | None, rule: Rule, sides: int, scales: np.ndarray, *tiles: np.ndarray
) -> np.ndarray:
    regions = [_Regions(values, isovalue) for values in tiles[:sides]]
    own, members = regions[0], regions[-1]
    held, m = members.counts()
    weights = rule(m, *tiles[sides:]) * (m >= 2)
    each = weights / np.maximum(m, 1)
    shares = 1 / np.where(scales > 0, scales, np.inf)
    theirs = each * overlay(members.inside, shares, members.points)
    inside = [areas(own.inside, at) for at in (each * held, weights, theirs)]
    return np.stack([*inside, own.observed(theirs), own.observed(weights)], axis=-1)


def _depth(sums: np.ndarray, scales: np.ndarray, member: np.ndarray) -> np.ndarray:
    shared, area, covered, theirs, seen = np.moveaxis(sums, -1, 0)
    n = np.maximum((scales >= 0).sum(axis=1, keepdims=True), 1)
    empty = (scales == 0).sum(axis=1, keepdims=True) / n
    within = np.where(area > 0, ratio(shared, area), 1)
    around = empty + (1 - empty) * np.where(theirs > 0, ratio(covered, theirs), 1)
    return np.where(seen > 0, np.clip(np.minimum(within, around) - member / n, 0, 1), np.nan)


def _is_member(frame: Frame) -> Field:
    """Whether each map has the values of one in the sample."""
    if frame.reference is None:
        return Field(np.ones((1,) * frame.axes.ndim), "curve")
    shape = frame.data.array.shape[-frame.axes.grid :]
    draws = np.random.default_rng(0).integers(1 << 63, size=shape, dtype=np.uint64) | 1
    factors = Field(draws[(None,) * (frame.axes.ndim - len(shape))], "point", raw=True)

    def digests(values: Field) -> Field:
        fields = [values._replace(raw=True), factors]
        return _sum(frame, _digests, fields, Output("curve", dtype=np.uint64), None)

    known = frame.keep(lambda: _listed(frame, digests(frame.sample_field).array), "map digests")
    fields = [field._replace(raw=True) for field in (digests(frame.data), known)]
    return _sum(frame, partial(each_problem, np.isin), fields, Output("curve"), "curve")


def _digests(values: np.ndarray, factors: np.ndarray) -> np.ndarray:
    bits = (clean(values.mT) + 0.0).view(np.uint64)
    return np.einsum("pnt,pt->pn", bits ^ bits >> 32, factors)
