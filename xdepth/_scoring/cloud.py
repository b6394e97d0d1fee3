"""From a depth on bare arrays to a labelled, lazy function that uses every core."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import xarray as xr

from .._engine import Axes, Field, Output, sweep
from .._frame import Frame
from .._frame.cost import afford

#: Nanoseconds of one core: what a tile should take.
_TILE = 1e7
#: Random directions, and random simplices, where some are needed and no count is given.
DIRECTIONS, SIMPLICES = 1000, 20_000
#: The most points in a tile, unless one problem has more.
_POINTS = 1 << 16
#: The projected values in a part of the directions.
_PROJECTED = 1 << 17
_MARGINAL = (
    " Options go in the marginal, as in marginal=functools.partial(xdepth.halfspace, "
    "directions=1000), and marginal='mahalanobis' is quick at any size."
)


@dataclass(frozen=True)
class CloudDepth:
    """A point-cloud depth with its options bound, as a picklable function of bare arrays.

    Called with points (p, n, K) and a sample (p, m, K), or None for the points themselves, it
    returns depths (p, n). A point with a NaN gets NaN and is left out of the sample.

    Attributes
    ----------
    func
        Takes points and a sample: C-ordered float64, not to be changed, and the same object if
        the points are the sample. Missing points are NaN in every coordinate, and every problem
        has at least one sample point. A point's depth must not depend on the other points.
    attrs
        ``long_name`` and the options, for the result.
    cost
        Roughly the nanoseconds that one point takes, given m and K. It sets the size of tiles,
        and what is refused.
    split
        Whether one problem's points are worth spreading over the cores. They are not if most of
        the work goes into the sample, whatever the number of points: see ``least_over``.
    remedy
        What to do instead of a computation that is out of reach.
    ordinal
        Whether only the order matters when K is 1, so that infinite values are accepted there.
    accepts
        Raises an error if the options do not suit a sample of m points in K dimensions.
    """

    name: str
    func: Callable[[np.ndarray, np.ndarray], np.ndarray]
    attrs: dict[str, Any] = field(default_factory=dict)
    cost: Callable[[int, int], float] | None = None
    split: bool = True
    remedy: str = "Use fewer points, or a smaller reference=."
    ordinal: bool = False
    accepts: Callable[[int, int], None] | None = None

    def __call__(self, points: np.ndarray, sample: np.ndarray | None = None) -> np.ndarray:
        points, missing = self._complete(points)
        sample, absent = (points, missing) if sample is None else self._complete(sample)
        live = ~(missing.all(axis=1) | absent.all(axis=1))
        depths = np.full(missing.shape, np.nan)
        if live.all():
            depths[:] = self.func(points, sample)
        elif live.any():
            some = points[live]
            depths[live] = self.func(some, some if sample is points else sample[live])
        depths[missing] = np.nan
        return depths

    def time(self, m: int, size: int) -> float:
        """Roughly the nanoseconds that one point takes against m points in ``size`` dimensions."""
        return 100.0 + (self.cost(m, size) if self.cost else 0.0)

    def afford(self, frame: Frame, joint: bool = True) -> None:
        """Refuse a call that is out of reach. Joint curves have a cloud at every grid point."""
        n, m, components = frame.curves, frame.size, frame.source.sizes.get(frame.component, 1)
        size, clouds = (components, frame.points) if joint else (frame.points, 1)
        if self.accepts:
            self.accepts(m, size)
        # Points beyond a sample's worth only repeat the work, and can be spread.
        worth = min(n, max(m, 1000)) if self.split else m
        what = f"{n:,} {'curves' if joint else 'points'} against {m:,} in {size} dimensions"
        what += f" at {clouds:,} grid points" * joint
        afford(
            f"{self.name} depth of {what}", frame,
            clouds * worth * self.time(m, size), self.remedy + _MARGINAL * joint, max(n / worth, 1),
        )  # fmt: skip

    def _complete(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        points = np.require(points, np.float64, ["C", "W"])
        if np.isfinite(points).all():
            return points, np.zeros(points.shape[:2], bool)
        missing = np.isnan(points).any(axis=2)
        points = np.where(missing[..., None], np.nan, points)
        if not (self.ordinal and points.shape[2] == 1) and np.isinf(points).any():
            raise ValueError(
                f"{self.name} depth does arithmetic on the coordinates, but some are infinite. "
                "Mask them with data.where(np.isfinite(data)), or clip them."
            )
        return points, missing


def linear(m: int, size: int, pair: float, fixed: float = 0.0) -> float:
    """A ``cost``: nanoseconds for each sample point and ``fixed`` more, in a few dimensions."""
    return (pair * m + fixed) * max(size / 5, 1)


def least_over(
    func: Callable[[np.ndarray], np.ndarray], directions: np.ndarray, n: int, m: int
) -> np.ndarray:
    """The least of the n values that ``func`` gives for parts of the directions, on free cores.

    This spreads a depth whose work goes into projecting and sorting its m sample points.
    """
    step = max(_PROJECTED // (n + m), 8)
    if step >= len(directions):
        return func(directions)
    (least,) = sweep(
        lambda part: func(part[0, :, 0])[None],
        [Field(directions[None, :, None], "value", raw=True)],
        [Output("problem", (n,), combine=np.minimum)],
        Axes(1, 1, 1),
        whole="curve",
        name="directions",
        tile_size=step * directions[0].size,
    )
    return least.array.ravel()


def score(depth: CloudDepth, frame: Frame) -> xr.DataArray:
    """The labelled depths of the frame's points, whose coordinates lie along its grid."""
    n, m, size = frame.curves, frame.size, frame.points
    depth.afford(frame, joint=False)
    points = min(int(_TILE / depth.time(m, size)), _POINTS)
    # Every tile prepares the sample anew, so it needs enough points to make up for that.
    if depth.split:
        points = max(points, min(128, math.ceil(n / 16)))
    else:
        points = max(points, min(n, _POINTS), m)
    fields = [frame.data]
    if frame.reference is not None:
        fields.append(frame.reference)
    elif points < n:
        fields.append(Field(frame.data.array, "reference"))
    (depths,) = sweep(
        depth,
        fields,
        [Output("curve")],
        frame.axes,
        whole="curve" if len(fields) == 2 else "problem",
        name=depth.name,
        tile_size=points * size,
    )
    return frame.label(depths, depth.name, {**depth.attrs, **frame.describe()})
