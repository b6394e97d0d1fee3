"""From ``method=`` to depths, to an order of the curves, and to which of them are central."""

from collections.abc import Callable
from functools import cached_property, partial
from typing import Any

import numpy as np
import xarray as xr

from .._engine import Field, Output, Ranks, is_lazy, sweep
from .._frame import Frame
from .._frame.sample_weights import curve_weights
from .._frame.sides import within
from .._kernels.ranks.ranking import rank
from .integrated import mean_depth
from .method import Bound, Method, resolve


def depths_of(frame: Frame, method: Method | Bound, *, data: bool = False) -> Field:
    """The depths of the baseline's curves, or of the data's, against the baseline.

    The frame's weights and their relatives go to the method. For the baseline, depths already
    computed are accepted.
    """
    if data or not frame.fitted or isinstance(method, xr.DataArray):
        return _depths(frame, method, data)
    return frame.keep(partial(_depths, frame, method, data), "depths", method, *frame.options)


def _depths(frame: Frame, method: Method | Bound, data: bool) -> Field:
    data = data and frame.reference is not None
    if data or not isinstance(method, xr.DataArray):
        bound = resolve(method).using(**frame.options._asdict())
        formulas = bound.formulas() if frame.component is None else []
        roles_set = bound.options.keys() & {"sample", "reference", "component"}
        if formulas and not roles_set and frame.size >= max(each.least for each in formulas):
            # This skips a second round of checks and labels, a tenth of a boxplot's time.
            side = (frame if data else within(frame)).using(bound.options)
            return mean_depth(side, formulas, bound.name)
        pooled = set(frame.batch) <= {frame.component}
        roles = {"sample": None if pooled else frame.sample, "component": frame.component}
        if data:
            found = bound(frame.source, frame.grid, reference=frame.baseline, **roles)
            return frame.field(found, "curve", "depths from method=")
        method = bound(frame.baseline, frame.grid, **roles)
    missing = [name for name in frame.sample if name not in method.dims]
    if missing or set(frame.grid) & set(method.dims):
        raise ValueError(
            f"The depths in method= need one value per curve, along {frame.sample}, but have the "
            f"dimensions {method.dims}."
        )
    return Field(frame.field(method, "reference", "depths in method=").array, "curve")


class Order:
    """Curves in the order of ``depths_of``. Modified band depth settles ties.

    Under some depths most curves share one value. Nothing but the values tells, so that every way
    of naming a depth gives the same order.
    """

    def __init__(self, frame: Frame, method: Method | Bound, *, data: bool = False) -> None:
        self.frame, self._data = frame, data
        self.depth = depths_of(frame, method, data=data)
        #: The weights of these curves, if they are the sample's. Those of weight 0 have no place.
        self.weights = None if data and frame.reference is not None else curve_weights(frame)
        if self.weights is not None:
            self.depth = Field(np.where(self.weights.array > 0, self.depth.array, np.nan), "curve")
        self._plain = isinstance(method, str) and method == "mbd"

    @cached_property
    def fields(self) -> list[Field]:
        """The depths, followed by those that settle their ties unless they are these."""
        if self._plain:
            return [self.depth]
        return [self.depth, depths_of(self.frame, "mbd", data=self._data)]

    def decide(
        self, func: Callable[..., Any], fields: list[Field], outputs: list[Output], name: str
    ) -> list[Field]:
        """A sweep of ``func(*fields, *depths)``, which last returns if a tie touched a problem."""
        kinds = [*outputs, Output("problem", dtype=bool)]
        run = partial(sweep, func, outputs=kinds, axes=self.frame.axes, whole="problem", name=name)
        if not is_lazy(self.depth.array):
            *found, tied = run([*fields, self.depth])
            if self._plain or not (is_lazy(tied.array) or tied.array.any()):
                return found
        return run([*fields, *self.fields])[:-1]

    def central(self, fraction: float) -> Field:
        """``members`` as a field per curve; with weights, the deepest that make up the fraction."""
        weights = [] if self.weights is None else [self.weights]
        choose = partial(_heaviest if weights else _central, fraction)
        return self.decide(choose, weights, [Output("curve", dtype=bool)], "central")[0]


def rounded(depth: np.ndarray) -> np.ndarray:
    """Depths with the rounding noise of their sums removed, for ordering and comparing.

    Equal depths can differ in their last bits, in a way that depends on the chunks.
    """
    # Keep 40 bits. The odd offset keeps short binary fractions away from rounding's edges.
    exact = np.ascontiguousarray(depth, np.float64)
    short = ((exact.view(np.int64) + 0x987) & ~0xFFF).view(np.float64)
    # Just below 1 lie the depths 1 / (1 + distance) of tiny units, which need every bit.
    np.copyto(short, exact, where=(exact > 1 - 2.0**-20) & (exact < 1 - 2.0**-36))
    return short.reshape(np.shape(depth))


def places(depth: np.ndarray, second: np.ndarray | None = None) -> Ranks:
    """How many curves (problem, row) are less deep and deeper than each."""
    ranks = Ranks(*rank(rounded(depth)))
    if second is None:
        return ranks
    key = np.where(ranks.below < 0, np.nan, ranks.below + np.nan_to_num(rounded(second)) / 2)
    return Ranks(*rank(key))


def members(fraction: float, *depths: np.ndarray) -> np.ndarray:
    """The ⌈fraction × n⌉ deepest curves (problem, row), and any that tie with the last."""
    return _central(fraction, *depths)[0]


def _central(fraction: float, *depths: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    ranks = places(*depths)
    wanted = np.maximum(np.ceil(np.round(fraction * ranks.m, 9)), 1)  # 0.07 * 100 exceeds 7.
    chosen = (ranks.above >= 0) & (ranks.above < wanted[:, None])
    return chosen, chosen.sum(axis=1) > wanted


def _weight_above(ranks: Ranks, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The weight of the curves (problem, row) deeper than each, and of all that have a depth."""
    weights = np.where(ranks.above < 0, 0, weights)
    ordered = np.take_along_axis(weights, np.argsort(-ranks.below, axis=1, kind="stable"), axis=1)
    running = np.pad(ordered.cumsum(axis=1), [(0, 0), (1, 0)])
    return np.take_along_axis(running, ranks.above, axis=1), running[:, -1:]


def _heaviest(fraction: float, weights: np.ndarray, *depths: np.ndarray) -> tuple[np.ndarray, ...]:
    ranks = places(*depths)
    above, total = _weight_above(ranks, weights)
    chosen = (ranks.above >= 0) & (above < fraction * total * (1 - 1e-12))
    return chosen, chosen.sum(axis=1) > np.where(chosen, ranks.above, 0).max(axis=1) + 1
