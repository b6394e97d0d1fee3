"""The depth of curves in a class, and of its members without themselves."""

from functools import partial, reduce
from numbers import Integral
from typing import Any

import numpy as np

from .._engine import Axes, Field, Output, Ranks, prepare_reference, sweep_ranks
from .._frame import Frame, Weighting
from .._frame.weighting import Rule, average_components, ratio
from .._scoring.marginals import Marginal
from .._scoring.method import Method, resolve
from .grid import Layout

_AXES = Axes(1, 1, 1)


class Depth:
    """A depth function with its options, on the grid of a training set.

    Attributes
    ----------
    name : str
    cloud : bool
        Whether it is one of the point-cloud depths.
    marginals : list of Marginal
        Its rank formulas; empty unless it is of the integrated family.
    """

    def __init__(self, method: Method, layout: Layout, folds: int | None, **options: Any) -> None:
        if folds is not None and (not isinstance(folds, Integral) or folds < 3):
            raise ValueError(f"folds must be None or an integer from 3, not {folds!r}.")
        frame = Frame(
            layout.labelled(np.zeros((2, *layout.shape))), layout.grid, component=layout.component
        )
        self.bound = resolve(method, frame).using(**options)
        self.layout, self.folds, self.options = layout, folds, self.bound.options
        if taken := [key for key in ("sample", "reference", "component") if key in self.options]:
            raise ValueError(
                f"method must not set {taken[0]}=. Each class in turn is the reference, and "
                "component= is given beside method=."
            )
        self.name = self.bound.name
        self.cloud = bool(self.bound.record and self.bound.record.kind == "clouds")
        self.marginals = self.bound.formulas(layout.component)
        self.weighs_by_spread = frame.using(self.options).options.by_spread
        self._weighed: tuple[Rule, np.ndarray, np.ndarray] | None = None

    def within(self, members: np.ndarray) -> "Class":
        """The class of these curves, ready to score others."""
        return RankedClass(self, members) if self.marginals else Class(self, members)

    def groups(self, values: np.ndarray, codes: np.ndarray) -> tuple[list["Class"], np.ndarray]:
        """The classes numbered from 0, and the depths (curve, class), no curve counting itself."""
        groups = [self.within(values[codes == k]) for k in range(codes.max() + 1)]
        depths, inside = np.empty((len(values), len(groups))), codes >= 0
        depths[inside] = held_out_depths(groups, codes[inside])
        if not inside.all():
            depths[~inside] = np.stack([group.score(values[~inside]) for group in groups], axis=1)
        return groups, depths

    def weigh(self, members: np.ndarray) -> tuple[Rule, np.ndarray, np.ndarray]:
        """The rule for coverage, and the weights of (component, point) and of the components."""
        whole = not np.isnan(members).all(axis=0).any()  # Spacing is that of the points it has.
        if self._weighed is not None and whole:
            return self._weighed
        layout, option = self.layout, self.options.get
        frame = Frame(layout.labelled(members), layout.grid, component=layout.component).using(
            self.options
        )
        weighting = Weighting(frame)
        full = (layout.components, *layout.shape[: len(layout.grid)])
        grid = weighting.fields[0].array.squeeze(frame.axes.batch)
        grid = np.broadcast_to(grid, full).reshape(layout.components, layout.points)
        weighed = weighting.rule, grid, component_shares(frame, option("component_weights"))
        if whole and not self.weighs_by_spread:
            self._weighed = weighed
        return weighed

    def __call__(self, values: np.ndarray, members: np.ndarray | None) -> np.ndarray:
        """The depth function itself, on bare values."""
        layout = self.layout
        reference = None if members is None else layout.labelled(members)
        options = {"reference": reference, "component": layout.component}
        dim = layout.grid[0] if len(layout.grid) == 1 else layout.grid
        return np.array(self.bound(layout.labelled(values), dim, **options), np.float64)


class Class:
    """The members of a class, for any depth function."""

    def __init__(self, depth: Depth, members: np.ndarray) -> None:
        self.depth, self.members = depth, members

    def score(self, values: np.ndarray) -> np.ndarray:
        """The depths of other curves."""
        return self.depth(values, self.members)

    def held_out(self) -> np.ndarray:
        """Each member's depth among the others; in a large class, among the other folds."""
        depth, members, n = self.depth, self.members, len(self.members)
        if depth.bound.known == "halfspace" and not depth.options:
            own = depth(members, None)
            m = np.isfinite(own).sum()  # A point lies in each of its own halfspaces.
            return (np.rint(own * m) - 1) / max(m - 1, 1)
        # Folds by value are alike, and do not depend on the order of the curves.
        flat = members.reshape(n, -1)
        had = ~np.isnan(flat).all(axis=0)
        flat = flat[:, had] if had.any() else flat
        order = np.lexsort(flat.T[:: max(flat.shape[1] // 16, 1)])
        fold = np.argsort(order) % (depth.folds or n)
        own = np.empty(n)
        for k in range(fold.max() + 1):
            own[fold == k] = depth(members[fold == k], members[fold != k])
        return own


class RankedClass(Class):
    """The members of a class, sorted once, for a depth of the integrated family."""

    def __init__(self, depth: Depth, members: np.ndarray) -> None:
        super().__init__(depth, members)
        self.rule, self.grid, self.shares = depth.weigh(members)
        self.curves = (~np.isnan(members).all(axis=1)).sum(axis=0)
        self.ecdf = prepare_reference(Field(members.transpose(2, 0, 1), "reference"), _AXES)

    def score(self, values: np.ndarray) -> np.ndarray:
        return self._mean(values, 0)

    def held_out(self) -> np.ndarray:
        """Without a member, its counts below and above stay, and the sample is one smaller."""
        return self._mean(self.members, 1)

    def _mean(self, values: np.ndarray, less: int) -> np.ndarray:
        fields = [Field(self.grid[:, None], "point")]
        if self.rule.phi is not None or self.rule.min_coverage:
            fields.append(Field(self.curves[:, None, None] - less, "problem"))
        add = partial(_sums, self.depth.marginals, self.rule, less)
        data = Field(values.transpose(2, 0, 1), "value")
        kinds = [Output("curve", (len(self.depth.marginals), 2))]
        (found,) = sweep_ranks(add, data, self.ecdf, fields, kinds, _AXES, name="class-depth")
        totals, weights = found.array[:, :, 0].T
        return blend(reduce(np.minimum, ratio(totals, weights)), self.shares)


def held_out_depths(groups: list[Class], codes: np.ndarray) -> np.ndarray:
    """The depths (curve, class) of all the members, whose classes in order are ``codes``."""
    values = np.empty((len(codes), *groups[0].members.shape[1:]))
    for k, group in enumerate(groups):
        values[codes == k] = group.members
    depths = np.empty((len(codes), len(groups)))
    for k, group in enumerate(groups):
        depths[codes == k, k] = group.held_out()
        if len(groups) > 1:
            depths[codes != k, k] = group.score(values[codes != k])
    return depths


def observed(values: np.ndarray) -> np.ndarray:
    """Which curves have any value."""
    return ~np.isnan(values).all(axis=(1, 2))


def blend(depths: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """The mean of depths (..., component) over the components on which they are defined."""
    if shares.shape == (1,):
        return depths[..., 0]
    seen = ~np.isnan(depths)
    return ratio(np.where(seen, depths, 0) @ shares, seen @ shares)


def component_shares(frame: Frame, weights: Any) -> np.ndarray:
    """``component_weights=`` as one share per component: the means of the unit vectors."""
    if frame.component is None and weights is None:
        return np.ones(1)
    count = frame.source.sizes.get(frame.component, 1)
    units = np.eye(count).reshape(count, count, *(1,) * frame.axes.grid)
    return average_components(
        frame.using({"component_weights": weights}), Field(units, "curve")
    ).array.ravel()


def _sums(
    marginals: list[Marginal], rule: Rule, less: int, ranks: Ranks, *tiles: np.ndarray
) -> np.ndarray:
    m = np.maximum(ranks.m - less, 0)
    weights = rule(m, *tiles)
    sums = np.zeros((len(marginals), 2, ranks.counts.shape[0], ranks.counts.shape[2]))
    for depth, out in zip(marginals, sums, strict=True):
        depth.formula.accumulate(ranks.counts, m, weights, depth.least, depth.order, out)
    return sums.transpose(2, 3, 0, 1)
