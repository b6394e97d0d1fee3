"""``method=`` and ``marginal=``: from any way of naming a depth to its record and options."""

import inspect
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
import xarray as xr

from .._frame import Dims, Frame
from .._frame.dims import as_dims
from .cloud import CloudDepth
from .marginals import Marginal
from .record import DEPTHS, Depth, observer

Method = str | Callable[..., xr.DataArray] | xr.DataArray


@dataclass(frozen=True, eq=False)
class Bound:
    """A depth with its options. ``known`` names its record, unless it is the user's own."""

    func: Callable[..., xr.DataArray]
    known: str | None = None
    options: dict[str, Any] = field(default_factory=dict)

    @property
    def record(self) -> Depth | None:
        return DEPTHS.get(self.known or "")

    @property
    def name(self) -> str:
        return self.known or getattr(self.func, "__name__", "depth")

    @property
    def for_clouds(self) -> bool:
        """Whether it takes the data as points, and drops one that lacks a coordinate."""
        record, option = self.record, self.options.get
        if record is None or record.at_point is None:
            return False
        return record.kind == "clouds" or option("gaps") == "drop" or bool(option("standardize"))

    @property
    def highest(self) -> float:
        """Its greatest possible value; 1 for the user's own."""
        return self.record.ask(self.record.highest, self.options) if self.record else 1.0

    def formulas(self, component: Hashable | None = None) -> list[Marginal]:
        """Its rank formulas, if it is the least of their means, and otherwise none."""
        record = self.record
        if record is None or not set(self.options) <= set(record.defaults):
            return []
        if "sample_weights" in self.options:  # Formulas of counts alone would ignore them.
            return []
        return record.ask(record.formulas, self.options | {"component": component}) or []

    def using(self, **options: Any) -> "Bound":
        """With more options. Those that are None are left out, so that its own stand."""
        given = {key: value for key, value in options.items() if value is not None}
        return Bound(self.func, self.known, self.options | given)

    def __call__(self, data: xr.DataArray, dim: Dims, **options: Any) -> xr.DataArray:
        options = self.using(**options).options
        if self.record is None or not set(options) <= set(self.record.defaults):
            try:
                inspect.signature(self.func).bind(data, dim, **options)
            except TypeError as error:
                raise TypeError(f"method={self.name} cannot be used: {error}") from None
        return self.func(data, dim, **options)


def resolve(method: Method | Bound, frame: Frame | None = None) -> Bound:
    """The depth that a name, a function or a partial stands for.

    With a frame, a function that only passes its curves on to one of ours is seen through too.
    """
    if isinstance(method, Bound):
        return method
    if isinstance(method, xr.DataArray):
        raise TypeError("New curves are scored here, so method must be a name or a function.")
    if not callable(method):
        if not isinstance(method, str) or method not in DEPTHS:
            raise ValueError(f"method={method!r} is not a depth. Choose from {sorted(DEPTHS)}.")
        return Bound(DEPTHS[method].function, method)
    options: dict[str, Any] = {}
    while isinstance(method, partial) and not method.args:
        options = method.keywords | options
        method = method.func
    record = DEPTHS.get(getattr(method, "__name__", ""))
    if record and record.function is method:
        return Bound(method, record.name, options)
    own = Bound(method, None, options)
    return (frame and _wrapped(own, frame)) or own


def cloud_marginal(
    marginal: str | Callable[..., Any] | Bound, frame: Frame | None = None
) -> CloudDepth:
    """The bare form of a point-cloud depth. With a frame, wrappers are seen through."""
    if isinstance(marginal, CloudDepth):
        return marginal
    known = sorted(name for name, record in DEPTHS.items() if record.at_point)
    bound = resolve(marginal) if callable(marginal) or marginal in known else None
    if bound and not bound.known and frame:
        size = frame.source.sizes.get(frame.component, 1)
        bound = _wrapped(bound, Frame(xr.DataArray(np.zeros((2, size))), "dim_1"))
    record: Any = bound and bound.record
    if bound is None or record is None or record.name not in known:
        raise ValueError(
            f"marginal={marginal!r} is not a point-cloud depth. Choose from {known}: the name, "
            "the function, or a functools.partial of it with keyword options."
        )
    names = list(inspect.signature(record.at_point).parameters)
    if unknown := sorted(set(bound.options) - set(names)):
        raise TypeError(f"As a marginal, {record.name} takes the options {names}, not {unknown}.")
    return record.ask(record.at_point, bound.options)


def highest_of_marginal(marginal: Any) -> float:
    """The greatest value of a depth that is a mean or a minimum of this one."""
    return resolve(marginal or "halfspace").highest


class _OwnWork(BaseException):
    """The function does more than pass its curves on."""


def _wrapped(own: Bound, frame: Frame) -> Bound | None:
    """The depth that a function calls, if it does so alike on two trials and nothing else."""
    try:
        first, second = _trial(own, frame, 8, False), _trial(own, frame, 64, True)
        alike = first.known == second.known and first.options.keys() == second.options.keys()
        pairs = zip(first.options.values(), second.options.values(), strict=True)
        return first if alike and all(a is b or a == b for a, b in pairs) else None
    except (_OwnWork, Exception):  # Its own errors come when it is called in earnest.
        return None


def _trial(own: Bound, frame: Frame, size: int, against: bool) -> Bound:
    """Call it on random curves, with a stand-in for every depth that it may call in turn."""
    along = (*frame.grid, *as_dims(frame.component))
    like = frame.baseline.isel({name: 0 for name in frame.baseline.dims if name not in along})
    coords = {name: c.variable for name, c in like.coords.items() if c.dims}
    values = np.random.default_rng(size).random((2, size, *like.shape))
    data, sample = (xr.DataArray(v, coords, ("_curve", *like.dims)) for v in values)
    roles = {"reference": sample if against else None, "component": frame.component}
    answer, calls = data.isel(dict.fromkeys(along, 0), drop=True) + 0, []

    def stand_in(name: str, curves: Any, dim: Dims, **options: Any) -> xr.DataArray:
        passed = [options.pop(key, None) is role for key, role in roles.items()]
        if curves is not data or as_dims(dim) != frame.grid or not all(passed):
            raise _OwnWork
        calls.append(Bound(DEPTHS[name].function, name).using(**options))
        return answer.copy()

    token = observer.set(stand_in)
    try:
        result = own(data, frame.grid[0] if len(frame.grid) == 1 else frame.grid, **roles)
    finally:
        observer.reset(token)
    if len(calls) != 1 or not np.array_equal(result, answer):
        raise _OwnWork
    return calls[0]
