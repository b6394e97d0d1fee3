"""The depth of each curve of a sample among the others."""

from collections.abc import Sequence
from functools import partial, reduce
from numbers import Integral
from typing import Any

import numpy as np

from .._engine import Field, Output, Ranks, sweep_ranks
from .._frame import Frame, Weighting
from .._frame.weighting import Rule, average_components, ratio
from .._scoring.integrated import weighted_sums
from .._scoring.marginals import Marginal
from .._scoring.method import Bound
from .grid import Grid


def held_out(frame: Frame, bound: Bound, folds: int | None) -> Field:
    """The depths of a frame's curves, which are its baseline too, none counting itself."""
    check(bound, folds)
    if formulas := bound.formulas(frame.component):
        frame = frame.using(bound.options)
        return average_components(frame, means(frame, formulas, Weighting(frame), less=1))

    grid, baseline = Grid(frame.baseline, frame.grid, frame.component), frame.baseline
    rows = [*(name for name in frame.batch if name != frame.component), *frame.sample]
    values = grid.values(baseline.transpose(*rows, ...))
    problems = values.reshape(-1, frame.size, *values.shape[1:])
    depths = np.stack([_in_folds(grid, bound, members, folds) for members in problems])
    shape = [baseline.sizes[name] if name in rows else 1 for name in frame.dims("value")]
    return Field(depths.reshape(shape), "curve")


def means(frame: Frame, formulas: Sequence[Marginal], weighting: Weighting, less: int) -> Field:
    """The least of the formulas' means along each curve, in a baseline that is ``less`` smaller."""
    add = partial(_sums, formulas, weighting.rule, less)
    kinds = [Output("curve")] * (2 * len(formulas))
    sums = sweep_ranks(
        add, frame.data, frame.ranked_against, weighting.fields, kinds, frame.axes, name="means"
    )
    pairs = zip(sums[::2], sums[1::2], strict=True)
    return Field(reduce(np.minimum, [ratio(a.array, b.array) for a, b in pairs]), "curve")


def check(bound: Bound, folds: Any) -> None:
    """Refuse options with which curves cannot be held out."""
    if folds is not None and (not isinstance(folds, Integral) or folds < 3):
        raise ValueError(f"folds must be None or an integer from 3, not {folds!r}.")
    if taken := [key for key in ("sample", "reference", "component") if key in bound.options]:
        raise ValueError(
            f"method must not set {taken[0]}=. The other curves are the reference, and "
            "component= is given beside method=."
        )


def pointwise(formula: Marginal, counts: np.ndarray, m: np.ndarray) -> np.ndarray:
    """The depths for counts (..., curve) among m values (...); NaN where they are undefined.

    A member's counts below and above are the same without it, so m - 1 holds it out.
    """
    depths, flat = np.empty(counts.shape), (m.size, -1)
    formula.formula.evaluate(
        counts.reshape(flat), m.ravel(), formula.least, formula.order, depths.reshape(flat)
    )
    return depths


def dealt(members: np.ndarray, folds: int) -> np.ndarray:
    """Each curve's fold. Dealt by value, folds are alike and ignore the order of the curves."""
    flat = members.reshape(len(members), -1)
    had = ~np.isnan(flat).all(axis=0)
    flat = flat[:, had] if had.any() else flat
    return np.argsort(np.lexsort(flat.T[:: max(flat.shape[1] // 16, 1)])) % folds


def _sums(
    formulas: Sequence[Marginal], rule: Rule, less: int, ranks: Ranks, *tiles: np.ndarray
) -> list[np.ndarray]:
    others, curves = Ranks(ranks.counts, np.maximum(ranks.m - less, 0)), tiles[1:]
    return weighted_sums(formulas, rule, others, tiles[0], *(n - less for n in curves))[1:]


def _in_folds(grid: Grid, bound: Bound, members: np.ndarray, folds: int | None) -> np.ndarray:
    n = len(members)
    if bound.known == "halfspace" and not bound.options:
        own = grid.depths(bound, members)
        m = np.isfinite(own).sum()  # A point lies in each of its own halfspaces.
        return (np.rint(own * m) - 1) / max(m - 1, 1)
    fold, own = dealt(members, folds or n), np.empty(n)
    for k in range(fold.max() + 1):
        own[fold == k] = grid.depths(bound, members[fold == k], grid.labelled(members[fold != k]))
    return own
