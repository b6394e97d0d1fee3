"""Groups of bare curves (curve, point, component) on one grid, each a fitted reference."""

from functools import cached_property
from typing import Any

import numpy as np

from .._frame import Frame, Weighting
from .._frame.weighting import component_shares, ratio
from .._scoring.method import Method, resolve
from . import held_out
from .grid import Grid
from .reference import Reference


class GroupDepth:
    """A depth with its options, on the grid of a training set.

    Attributes
    ----------
    name : str
    cloud : bool
        Whether it is one of the point-cloud depths.
    marginals : list of Marginal
        Its rank formulas; empty unless it is of the integrated family.
    shares : ndarray
        With those, the weights of the components.
    """

    def __init__(self, method: Method, grid: Grid, folds: int | None, **options: Any) -> None:
        frame = grid.frame(np.zeros((2, *grid.shape)))
        self.bound = resolve(method, frame).using(**options)
        held_out.check(self.bound, folds)
        self.grid, self.folds, self.name = grid, folds, self.bound.name
        self.cloud = bool(self.bound.record and self.bound.record.kind == "clouds")
        self.marginals = self.bound.formulas(grid.component)
        self._shared: Weighting | None = None
        if self.marginals:
            self.shares = unit_shares(frame, self.bound.options.get("component_weights"))

    def groups(self, values: np.ndarray, codes: np.ndarray) -> tuple[list["Group"], np.ndarray]:
        """The groups numbered from 0, and the depths (curve, group), no curve counting itself."""
        groups = [Group(self, values[codes == k]) for k in range(codes.max() + 1)]
        return groups, depths_in(groups, values, codes)

    def weighting(self, frame: Frame) -> Weighting:
        """That of a group. Groups that have every point share it, unless it depends on them."""
        options = frame.options
        own = options.by_spread or options.phi or options.min_coverage
        if own or not frame.present.array.all():
            return Weighting(frame)
        self._shared = self._shared or Weighting(frame)
        return self._shared

    def weigh(self, members: np.ndarray) -> np.ndarray:
        """The weights (component, point) in a group of these curves."""
        grid = self.grid
        frame = grid.frame(members).using(self.bound.options)
        weights = Weighting(frame).fields[0].array.squeeze(frame.axes.batch)
        weights = np.broadcast_to(weights, (grid.components, *grid.shape[: len(grid.dim)]))
        return weights.reshape(grid.components, grid.points)


class Group:
    """The ``Reference`` of one class or cluster, for bare curves."""

    def __init__(self, depth: GroupDepth, members: np.ndarray) -> None:
        self.depth, grid = depth, depth.grid
        self.reference = Reference(grid.labelled(members), grid.dim, component=grid.component)

    @property
    def members(self) -> np.ndarray:
        grid = self.depth.grid
        return self.reference.array.data.reshape(-1, grid.points, grid.components)

    def score(self, values: np.ndarray) -> np.ndarray:
        """The depths of other curves."""
        depth, grid = self.depth, self.depth.grid
        if not depth.marginals:
            return grid.depths(depth.bound, values, self.reference.array)
        curves = values.reshape(-1, *grid.shape)
        frame = self._frame.holding(
            curves if grid.component is None else np.moveaxis(curves, -1, 0)
        )
        return self._blended(frame, less=0)

    def held_out(self) -> np.ndarray:
        """Each member's depth among the others; in a large group, among the other folds."""
        if self.depth.marginals:
            return self._blended(self._frame, less=1)
        return held_out.held_out(self._frame, self.depth.bound, self.depth.folds).array.ravel()

    def _blended(self, frame: Frame, less: int) -> np.ndarray:
        depths = held_out.means(frame, self.depth.marginals, self._weighting, less).array
        return blend(depths.reshape(len(self.depth.shares), -1).T, self.depth.shares)

    @cached_property
    def _frame(self) -> Frame:
        array, grid = self.reference.array, self.depth.grid
        frame = Frame(array, grid.dim, reference=array, component=grid.component, least=1)
        return frame.using(self.depth.bound.options)

    @cached_property
    def _weighting(self) -> Weighting:
        return self.depth.weighting(self._frame)

    def __getstate__(self) -> dict[str, Any]:
        return {"depth": self.depth, "reference": self.reference}


def depths_in(groups: list[Group], values: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """The depths (curve, group) of curves that are, in order, the members that ``codes`` say."""
    depths = np.empty((len(codes), len(groups)))
    for k, group in enumerate(groups):
        depths[codes == k, k] = group.held_out()
        if (codes != k).any():
            depths[codes != k, k] = group.score(values[codes != k])
    return depths


def members_of(groups: list[Group], codes: np.ndarray) -> np.ndarray:
    """All the groups' curves, in the order of ``codes``."""
    values = np.empty((len(codes), *groups[0].members.shape[1:]))
    for k, group in enumerate(groups):
        values[codes == k] = group.members
    return values


def observed(values: np.ndarray) -> np.ndarray:
    """Which curves have any value."""
    return ~np.isnan(values).all(axis=(1, 2))


def blend(depths: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """The mean of depths (..., component) over the components on which they are defined."""
    if shares.shape == (1,):
        return depths[..., 0]
    seen = ~np.isnan(depths)
    return ratio(np.where(seen, depths, 0) @ shares, seen @ shares)


def unit_shares(frame: Frame, weights: Any) -> np.ndarray:
    """The ``component_shares`` of a single problem under these weights, summing to 1."""
    shares = component_shares(frame.using({"component_weights": weights})).array.ravel()
    shares = np.broadcast_to(shares, frame.source.sizes.get(frame.component, 1))
    return shares / shares.sum()
